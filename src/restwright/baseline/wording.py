"""A confirmed change as a finding, with before and after."""

from dataclasses import replace
from typing import Any

from restwright.baseline import places
from restwright.baseline.changes import CHECKS, HARMLESS, Change, Occurrence
from restwright.baseline.claims import claim
from restwright.baseline.items import digest
from restwright.baseline.model import ANY_KIND, Expected
from restwright.baseline.observation import Observation
from restwright.baseline.reading import Reading
from restwright.engine.gate import CHANGE
from restwright.scenario import MISSING, Check, Finding, Ground, Scenario
from restwright.scenario.evaluation import show

_WHO = {"first": "The first user", "second": "Another user", "anonymous": "A request without a login"}
_KINDS = {"text": "a text", "object": "an object", "empty": "no body", "null": "null", ANY_KIND: "a value"}
_ALSO = 5


def finding_for(change: Change, shown: Occurrence, observations: list[Observation], tries: int) -> Finding:
    """`shown` is the difference at the last of the observations."""
    ground: Ground = "convention" if change.check in HARMLESS else "consistency"
    summary = _summary(change.check, shown)
    others = list(dict.fromkeys(places.field_name(one.occurrences[0].difference.place) for one in change.consequences))
    others = [name for name in others if name not in ("body", places.field_name(shown.difference.place))]
    if others:
        summary += f" With it changed: {', '.join(others[:_ALSO])}{' and more' * (len(others) > _ALSO)}."
    subject = "" if shown.difference.place == places.STATUS else places.shown(shown.difference.place)
    steps = [replace(one.outcome.step, checks=[]) for one in observations]
    if expression := claim(shown.difference, shown.observation):
        steps[-1].checks = [Check(change.check, expression, summary, ground, operation=shown.operation, field=subject)]
    operations = [one.operation for part in (change, *change.consequences) for one in part.occurrences]
    before, after = _before_and_after(shown)
    return Finding(
        id=change.id,
        check=change.check,
        severity="enhancement" if change.check in HARMLESS else "bug",
        ground=ground,
        source="baseline",
        status="new",
        operation=shown.operation,
        related_operations=[name for name in dict.fromkeys(operations) if name != shown.operation],
        summary=summary,
        scenario=Scenario(f"{shown.operation} answers as it did in the baseline", steps),
        subject=subject,
        expected=before,
        actual=after,
        reproduced=tries,
        attempts=tries,
        rank=len(CHECKS) - CHECKS.index(change.check),
        evidence=[one.outcome.evidence() for one in observations],
        cause=f"{CHANGE}{digest(change.key)}",
    )


def _summary(check: str, shown: Occurrence) -> str:
    place, outcome = shown.difference.place, shown.observation.outcome
    name = "The body" if places.field_name(place) == "body" else f"`{places.field_name(place)}`"
    listed = "The list" if name == "The body" else f"The list {name}"
    who = _WHO.get(outcome.step.user, "A request with other credentials")
    if places.law(place):
        return f"The list is no longer {places.law(place)}."
    if place == places.SUCCESSES:
        return f"Sent {outcome.step.copies} times at once, it succeeds another number of times."
    return {
        "changed-access": f"{who} is now {'let in' if outcome.ok else 'kept out'}.",
        "exposed-field": f"{name} is now in the answer, although it is write-only.",
        "now-crashes": "A request that was handled now crashes.",
        "now-refused": "A request that succeeded is now refused.",
        "now-accepted": "A request that was refused now succeeds.",
        "changed-status": "The status has changed.",
        "dropped-field": f"{name} is no longer in the answer.",
        "changed-type": f"{name} has another type or format.",
        "changed-value": f"{name} has another value.",
        "changed-list": f"{listed} holds other items.",
        "changed-order": f"{listed} is in another order.",
        "new-field": f"{name} is new in the answer.",
        "reworded-message": "A message is worded differently.",
        "mended-crash": "A request that crashed is now handled.",
    }[check]


def _before_and_after(shown: Occurrence) -> tuple[str, str]:
    difference, outcome = shown.difference, shown.observation.outcome
    expected, actual = difference.expected, difference.actual
    if difference.how == "status":
        assert expected and actual and outcome.exchange
        said = "" if outcome.ok else " ".join(outcome.exchange.text.split())[:160]
        return str(expected.value), f"{actual.value or 'no answer'} {said}".strip()
    if law := places.law(difference.place):
        return law, "not so"
    if places.is_item(difference.place) and not (expected and actual):
        return ("listed", "not listed") if expected else ("not listed", "listed")
    if expected and actual and places.last(difference.place) == places.OTHERS:
        return f"{expected.value} existing records", f"{actual.value}"
    if actual and places.last(difference.place) in (places.MEMBERS, places.OTHERS_ORDER):
        order = expected.relations[:1] if expected else ()
        return next(iter(order), "different"), show(actual.raw)
    return _expected_text(expected, shown.observation), _actual_text(actual)


def _expected_text(expected: Expected | None, observation: Observation) -> str:
    if expected is None:
        return "absent"
    if expected.value is not MISSING:
        return show(_spelt_out(expected.value, observation))
    if expected.relations:
        return " or ".join(expected.relations[:2])
    return _KINDS.get(expected.kind, f"a {expected.kind}")


def _spelt_out(value: Any, observation: Observation) -> Any:
    if isinstance(value, list):
        return [_spelt_out(child, observation) for child in value]
    return observation.symbols.spelt_out(value) if isinstance(value, str) else value


def _actual_text(actual: Reading | None) -> str:
    if actual is None:
        return "absent"
    return "no body" if actual.kind == "empty" else show(actual.raw)
