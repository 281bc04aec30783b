"""A finding as it grows during a run: further failures join it, and its severity follows the facts."""

from dataclasses import replace

from restwright.engine.proof import Proof
from restwright.engine.ranking import harm_of
from restwright.facts import Facts
from restwright.facts.severity import severity_of
from restwright.scenario import Check, Finding, Ground, Severity
from restwright.scenario.check import digest

_NAMED_FIELDS = 8


class Entry:
    def __init__(self, check: Check, proof: Proof, source: str, cause: str = "") -> None:
        """`check` gives the finding its id, its operation and its summary."""
        failure = proof.failure
        # The explorer takes the write's own answer as its witness, which no other field can overrule.
        is_lost_write = check.name == "lost-write" and check.ground != "accepted" and source != "explorer"
        if is_lost_write and failure.needs_other_fields:
            doubt = "That happens only together with other fields, which may overrule it."
            check = replace(check, ground="guess", summary=f"{check.summary} {doubt}")
        self.check, self.is_proven = check, proof.holds
        self._fields: list[str] = []  # those of the failures that joined it
        steps = [
            replace(step, status=o.status) for step, o in zip(failure.scenario.steps, failure.outcomes, strict=True)
        ]
        scenario = replace(failure.scenario, steps=steps).tidied()
        self.finding = Finding(
            id=check.id,
            check=check.name,
            severity=check.severity,
            ground=check.ground,
            source="rule" if check.ground == "accepted" else source,
            status="new",
            operation=check.operation,
            related_operations=list({steps[-1].operation} - {check.operation}),
            summary=(check.summary or f"This does not hold: {scenario.steps[-1].checks[0].expect}") + _say(proof),
            scenario=scenario,
            subject=check.field,
            expected=failure.verdict.expected,
            actual=failure.verdict.actual,
            quote=check.quote,
            reproduced=proof.reproduced,
            attempts=proof.attempts,
            rank=harm_of(check.name),
            evidence=[o.evidence(step.name) for step, o in zip(scenario.steps, failure.outcomes, strict=True)],
            cause=digest(check.name, cause or check.habit or check.id),
        )

    def weigh(self, facts: Facts) -> Severity | None:
        """Apply the severity policy. None if the finding rests on something that is not so."""
        severity = severity_of(self.check, facts, self.is_proven)
        if severity:
            self.finding.severity, self.finding.ground = severity, self._ground(severity)
        return severity

    def _ground(self, severity: Severity) -> Ground:
        check = self.check
        if check.basis is None or check.ground == "accepted" or not self.is_proven:
            return check.ground
        if check.quote and (check.ground == "prose" or severity == "question"):
            return "prose"
        return "consistency" if severity == "bug" else "guess"

    def join(self, id: str, operations: list[str], field: str = "") -> None:
        finding = self.finding
        if id not in (finding.id, *finding.aliases):
            finding.aliases.append(id)
        for operation in operations:
            if operation not in (finding.operation, *finding.related_operations):
                finding.related_operations.append(operation)
        if field and field not in (finding.subject, *self._fields):
            told = finding.summary.removesuffix(self._say_fields())
            self._fields.append(field)
            finding.summary = told + self._say_fields()

    def absorb(self, weaker: "Entry") -> None:
        finding = weaker.finding
        for id in (finding.id, *finding.aliases):
            self.join(id, [finding.operation, *finding.related_operations])

    def _say_fields(self) -> str:
        more = " and others" if len(self._fields) > _NAMED_FIELDS else ""
        return f" The same goes for {', '.join(self._fields[:_NAMED_FIELDS])}{more}." if self._fields else ""


def _say(proof: Proof) -> str:
    if proof.failure.check.severity != "bug":
        return ""
    if not proof.holds:
        return " It did not happen again." if proof.attempts > 1 else " The run ended before it was proven."
    return f" It happened in {proof.reproduced} of {proof.attempts} tries." if proof.attempts > 2 else ""
