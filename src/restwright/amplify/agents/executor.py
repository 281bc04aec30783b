"""The local executor: runs a file that a model wrote, sorts its tests, and keeps those that deserve it."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from restwright.amplify.agents.contradictions import contradiction
from restwright.amplify.summary import DROPPED
from restwright.amplify.workshop import Recording, Workshop
from restwright.coverage import Item
from restwright.files import write_text
from restwright.scenario import Exchange
from restwright.suites.running import Result

_WORST_FIRST = ("error", "failed", "xpassed", "skipped", "xfailed", "passed")
_FENCE = re.compile(r"^```\w*\n(.*?)(?:^```|\Z)", re.S | re.M)
_WHOLE_FILE = "(the file)"


@dataclass
class Feedback:
    kept: list[str] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)  # why, by test
    errors: dict[str, str] = field(default_factory=dict)  # runtime errors that may still be repaired
    broken: str = ""  # the source with only those tests

    def lines(self) -> list[str]:
        return [
            *(f"{name}: kept" for name in self.kept),
            *(f"{name}: dropped, it {reason}" for name, reason in self.dropped.items()),
            *(f"{name}: runtime error\n{message}" for name, message in self.errors.items()),
        ]


def unfenced(code: str) -> str:
    code = code.replace("\r\n", "\n").replace("\r", "\n")
    return (match[1] if (match := _FENCE.search(code)) else code).strip() + "\n"


class Executor:
    def __init__(self, shop: Workshop) -> None:
        self._shop, self._suite, self._tally = shop, shop.suite, shop.summary.tests
        self._failures: Counter[str] = Counter()  # runtime errors of each test that is still open
        self._originals: dict[str, str] = {}  # those tests as they first ran
        self._checks: set[tuple[str, int, str]] = set()
        for path, source in self._suite.files.items():
            for result in (r for r in shop.baseline.finished.results if path.stem in r.id):
                self._checks |= self._checks_of(self._tests_in(source).get(result.name, ""), result, shop.baseline)

    def weakened(self, source: str) -> list[str]:
        """The repaired tests that claim less than they did, or have a new way around their assertions."""
        suite = self._suite
        return [
            name
            for name, test in self._tests_in(source).items()
            if (old := self._originals.get(name))
            and (suite.claims(old) - suite.claims(test) or suite.escapes(test) > suite.escapes(old))
        ]

    def lost(self, source: str) -> list[str]:
        """The tests under repair that the source no longer has. A new name would hide a weaker assertion."""
        return [name for name in self._originals if (tests := self._tests_in(source)) and name not in tests]

    def give_up(self) -> None:
        """Count the tests that still have a runtime error as dropped."""
        self._tally["runtime_errors"] += len(self._failures)
        self._failures.clear()
        self._originals.clear()

    def submit(self, stem: str, code: str) -> Feedback:
        names = (self._suite.named(stem + f"_{n}" * (n > 1), unfenced(code)) for n in count(1))
        taken = {path.name for path in self._suite.files}
        file, source = next((f, s) for f, s in names if not (self._shop.out / f).exists() and f not in taken)
        feedback = Feedback()
        try:
            if not (tests := self._suite.tests_in(source)):
                raise SyntaxError("the file holds no test")
        except SyntaxError as error:
            self._error(feedback, _WHOLE_FILE, f"SyntaxError: {error}")
            feedback.broken = source
            return feedback
        unparsed = self._failures.pop(_WHOLE_FILE, 0)
        self._failures += Counter(dict.fromkeys(tests, unparsed))
        for name in tests:
            if name in self.weakened(source):
                self._drop(feedback, name, "weakened")
            elif self._failures[name] > self._shop.options.repairs:
                self._drop(feedback, name, "runtime_errors")
        source = self._suite.without(source, feedback.dropped)
        if remaining := self._suite.tests_in(source):
            if not self._shop.options.approve(source):
                for name in remaining:
                    self._drop(feedback, name, "not_run")
                return feedback
            try:
                self._try(file, source, feedback)
            finally:
                if not feedback.kept:
                    (self._shop.out / file).unlink(missing_ok=True)
        feedback.broken = self._suite.without(source, remaining.keys() - feedback.errors.keys())
        return feedback

    def _try(self, file: str, source: str, feedback: Feedback) -> None:
        shop, suite, tests = self._shop, self._suite, self._suite.tests_in(source)
        recording, results = self._run(file, source)
        covered, checks, keep = set(shop.coverage.covered), set(self._checks), dict[str, str]()
        for name, test in tests.items():
            if (result := results.get(name)) is None:  # it did not compile, so nothing was learned of the service
                problems = [r.message for r in recording.finished.results if "::" not in r.id]
                self._error(feedback, name, "".join(problems) or _complaint(recording))
                continue
            reason = self._contradicted(result, recording)
            gain, claims = self._shown(result, recording) - covered, self._checks_of(test, result, recording)
            if result.verdict == "error" and not reason:
                self._originals.setdefault(name, test)
                self._error(feedback, name, result.message)
            elif result.verdict not in ("passed", "failed", "error") or (reason and result.verdict == "passed"):
                self._drop(feedback, name, "weakened", reason)
            elif result.verdict == "failed" and not reason:
                self._drop(feedback, name, "wrong_expectations", result.message)
            elif not claims or not (gain or claims - checks):
                self._drop(feedback, name, "redundant")
            else:
                keep[name], covered, checks = reason, covered | gain, checks | claims
        source = suite.without(source, tests.keys() - keep.keys())
        for name in filter(keep.get, keep):
            source = suite.expecting_failure(source, name, keep[name])
        self._confirm(file, source, keep, feedback)

    def _confirm(self, file: str, source: str, keep: dict[str, str], feedback: Feedback) -> None:
        """The second run, of the file as it will be kept. `keep` gives the reason for each expected failure."""
        while keep:
            recording, results = self._run(file, source)
            unstable = [
                name for name in keep if name not in results or results[name].verdict not in ("passed", "xfailed")
            ]
            if not unstable:
                break
            for name in unstable:
                del keep[name]
                self._drop(feedback, name, "unstable")
            source = self._suite.without(source, unstable)
        for name, reason in keep.items():
            feedback.kept.append(name)
            self._tally["xfailed" if reason else "passed"] += 1
            self._tally["repaired"] += bool(self._close(name))
            self._checks |= self._checks_of(self._suite.tests_in(source)[name], results[name], recording)
            if reason:
                self._shop.summary.contradictions[f"{file}::{name}"] = reason
        for exchange in recording.exchanges if keep else ():
            self._shop.coverage.add(exchange)

    def _run(self, file: str, source: str) -> tuple[Recording, dict[str, Result]]:
        write_text(self._shop.out / file, source)
        recording = self._shop.record(partial(self._suite.run_beside, self._shop.out, file))
        results: dict[str, Result] = {}
        for case in sorted(recording.finished.results, key=lambda case: _WORST_FIRST.index(case.verdict)):
            result = results.setdefault(case.name, case)  # the cases of a parametrised test stand or fall together
            result.started, result.ended = min(result.started, case.started), max(result.ended, case.ended)
        return recording, results

    def _contradicted(self, result: Result, recording: Recording) -> str:
        """Why the last request of the test's body contradicts the document, if the test is about that."""
        last = _last(result, recording)
        found = last and contradiction(last, self._shop.coverage.router)
        if not last or not found:
            return ""
        if found.field:  # a test need not look at every field
            return found.reason if result.verdict != "passed" and found.field in result.message else ""
        return found.reason if result.verdict != "error" else ""

    def _shown(self, result: Result, recording: Recording) -> set[Item]:
        return set[Item]().union(*map(self._shop.coverage.shown, result.own(recording.exchanges)))

    def _checks_of(self, test: str, result: Result, recording: Recording) -> set[tuple[str, int, str]]:
        """Its claims, each with the operation and the status that it was made about."""
        last = _last(result, recording)
        match = last and self._shop.coverage.router.match(last.method, last.url)
        return {(match[0].name, last.status, claim) for claim in self._suite.claims(test)} if last and match else set()

    def _tests_in(self, source: str) -> dict[str, str]:
        try:
            return self._suite.tests_in(source)
        except SyntaxError:
            return {}

    def _error(self, feedback: Feedback, name: str, message: str) -> None:
        self._failures[name] += 1
        feedback.errors[name] = "as above" if message[-1200:] in feedback.errors.values() else message[-1200:]

    def _drop(self, feedback: Feedback, name: str, kind: str, detail: str = "") -> None:
        self._tally[kind] += 1
        self._close(name)
        feedback.dropped[name] = DROPPED[kind] + f": {detail[-300:]}" * bool(detail)

    def _close(self, name: str) -> int:
        self._originals.pop(name, None)
        return self._failures.pop(name, 0)


def _last(result: Result, recording: Recording) -> Exchange | None:
    return next((e for e in reversed(result.own(recording.exchanges)) if e.started <= result.judged), None)


def _complaint(recording: Recording) -> str:
    if recording.finished.timed_out:
        return "The tests did not end in time."
    compiler = [line for line in recording.finished.output.splitlines() if ".java" in line or "symbol:" in line]
    return "\n".join(dict.fromkeys(compiler))[:1200] or recording.finished.output
