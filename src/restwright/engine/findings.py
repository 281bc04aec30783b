"""From failed checks to findings: merged, proven, and marked as known or dismissed."""

from collections import Counter
from dataclasses import replace
from datetime import date

from restwright.config import Config
from restwright.discovery import Graph
from restwright.engine.events import Found, Listener
from restwright.engine.proof import Failure, reproduce, shrink
from restwright.runner import Outcome, Runner, Stop, Tape
from restwright.scenario import Finding, Verdict
from restwright.scenario.rules import Rules

_MAX_PROOFS = 3  # for a failure that keeps coming back but does not reproduce
_ORDER = {"bug": 0, "question": 1, "enhancement": 2}


class Findings:
    def __init__(self, runner: Runner, graph: Graph, config: Config, rules: Rules, emit: Listener) -> None:
        self.by_id: dict[str, Finding] = {}
        self._runner, self._graph, self._emit = runner, graph, emit
        self._known = {known.id for known in config.known if not known.expires or known.expires >= date.today()}
        self._dismissed = {entry.id for entry in rules.dismissed}
        self._proofs: Counter[str] = Counter()

    def ranked(self) -> list[Finding]:
        return sorted(self.by_id.values(), key=lambda f: (_ORDER[f.severity], -f.rank, f.operation, f.check))

    async def consider(self, verdict: Verdict, history: list[Outcome], tape: Tape, title: str, source: str) -> None:
        """`history` is the episode up to the step whose check failed."""
        check = verdict.check
        if check.id in self._dismissed:
            return
        if earlier := self.by_id.get(check.id):
            if check.operation not in (earlier.operation, *earlier.related_operations):
                earlier.related_operations.append(check.operation)
            stronger = _ORDER[check.severity] < _ORDER[earlier.severity]
            if not stronger or self._proofs[check.id] >= _MAX_PROOFS:
                return
        self._proofs[check.id] += 1
        last = replace(history[-1].step, checks=[check])
        alone = tape.scenario(title, [last])
        failure = Failure(alone, [tape.outcomes[step.name] for step in alone.steps], verdict)
        proof, attempts = None, 1
        if check.severity != "enhancement":
            # It may need more than the steps that it names: another write, or a read that filled a cache.
            earlier_steps = [o.name for o in history[:-1] if o.ok]
            in_context = tape.scenario(title, [replace(last, after=list(dict.fromkeys(last.after + earlier_steps)))])
            try:
                for scenario in (alone, in_context)[: 1 + (len(in_context.steps) > len(alone.steps))]:
                    proof, attempts = await reproduce(self._runner, scenario), 2
                    if proof:
                        failure = await shrink(self._runner, self._graph, proof)
                        break
            except Stop:  # the next request of the run meets the same limit, and ends it
                attempts = 1
        finding = self._describe(failure, "rule" if check.ground == "accepted" else source)
        finding.reproduced, finding.attempts = 1 + bool(proof), attempts
        if check.severity == "bug" and not proof:
            finding.severity = "question"
            finding.summary += " It did not happen again." if attempts > 1 else " The run ended before it was proven."
        elif check.name == "lost-write" and check.ground != "accepted" and failure.needs_other_fields:
            finding.severity, finding.ground = "question", "guess"
            finding.summary += " That happens only together with other fields, which may overrule it."
        if not earlier or _ORDER[finding.severity] < _ORDER[earlier.severity]:
            self.by_id[finding.id] = finding
            self._emit(Found(finding))

    def _describe(self, failure: Failure, source: str) -> Finding:
        check = failure.verdict.check
        steps = [
            replace(step, status=o.status) for step, o in zip(failure.scenario.steps, failure.outcomes, strict=True)
        ]
        scenario = replace(failure.scenario, steps=steps).tidied()
        return Finding(
            id=check.id,
            check=check.name,
            severity=check.severity,
            ground=check.ground,
            source=source,
            status="known" if check.id in self._known else "new",
            operation=check.operation,
            related_operations=list({steps[-1].operation} - {check.operation}),
            summary=check.summary or f"This does not hold: {scenario.steps[-1].checks[0].expect}",
            scenario=scenario,
            subject=check.field,
            expected=failure.verdict.expected,
            actual=failure.verdict.actual,
            quote=check.quote,
            evidence=[o.evidence(step.name) for step, o in zip(scenario.steps, failure.outcomes, strict=True)],
        )
