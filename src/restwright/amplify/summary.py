"""What an amplification did."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from restwright.coverage import text

DROPPED = {
    "runtime_errors": "had a runtime error",
    "wrong_expectations": "had a wrong expectation",
    "weakened": "weakened an assertion, or asserted a contradiction",
    "unstable": "did not do the same twice",
    "redundant": "added no coverage and no check",
    "not_run": "were not run",
}
_COUNTS = ("generated", "kept", "passed", "xfailed", "repaired", *DROPPED)


@dataclass
class Summary:
    agents: str
    out: str = ""
    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)
    gaps: dict[str, Any] = field(default_factory=dict)
    tests: Counter[str] = field(default_factory=Counter)
    contradictions: dict[str, str] = field(default_factory=dict)  # by test
    known: int = 0  # of those, how many the config lists under [[known]]
    variables: list[str] = field(default_factory=list)  # that the new tests read
    notes: list[str] = field(default_factory=list)
    rounds: int = 0
    requests: int = 0
    seconds: float = 0.0
    stop_reason: str = "done"  # or max_requests, model, interrupted, service_lost, login_lost, internal_error
    model: dict[str, Any] = field(default_factory=dict)

    @property
    def counts(self) -> dict[str, int]:
        tests = self.tests | Counter(kept=self.tests["passed"] + self.tests["xfailed"])
        tests["generated"] = sum(tests[kind] for kind in ("kept", *DROPPED))
        return {kind: tests[kind] for kind in _COUNTS}

    @property
    def exit_status(self) -> int:
        if self.stop_reason in ("interrupted", "internal_error"):
            return 130 if self.stop_reason == "interrupted" else 4
        if len(self.contradictions) > self.known:
            return 1
        in_vain = not self.counts["kept"] and bool(self.gaps.get("missing"))
        return 3 if in_vain or self.stop_reason in ("service_lost", "login_lost") else 0

    def to_json(self) -> dict[str, Any]:
        facts = {name: value for name, value in vars(self).items() if name != "gaps"}
        return {"format": 1, **facts, "tests": self.counts, **self.gaps}

    def lines(self) -> list[str]:
        counts = self.counts
        lines = [*text.table({"before": self.before, "after": self.after}), ""]
        lines.append(
            f"Tests: {counts['generated']} generated, {counts['kept']} kept: {counts['passed']} passing, "
            f"{counts['xfailed']} expected to fail" + f"; {counts['repaired']} after repair" * bool(counts["repaired"])
        )
        lines += [f"  dropped {counts[kind]} that {reason}" for kind, reason in DROPPED.items() if counts[kind]]
        if self.contradictions:
            lines += ["", "The service contradicts its document:"]
            lines += [f"  {test}: {reason}" for test, reason in self.contradictions.items()]
        lines += ["", *self.notes, *self.model.get("summary", ["No model: 0 tokens, $0, 0 Wh."])]
        lines.append(
            f"Took {self.seconds:.0f} s and {self.requests} requests, in {self.rounds} round{'s' * (self.rounds != 1)}."
        )
        if counts["kept"]:
            lines.append(f"The new tests are in {self.out}. They read {', '.join(self.variables)}.")
            if Path(self.out, "requirements.txt").is_file():
                lines.append("They need the packages of requirements.txt there.")
        return lines
