"""What kind of test a recorded scenario is. Its steps and checks say so; its title is never read."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from restwright.scenario import Check, Scenario, Step
from restwright.spec import Api, Operation, Schema
from restwright.workbench.review.changes import shape
from restwright.workbench.review.inputs import inputs_of

# These look at every exchange, so they say nothing of what a scenario is about.
_OF_ANY_EXCHANGE = {
    "crash": "{} does not crash",
    "no-answer": "{} answers in time",
    "response-schema": "{} answers as its schema says",
    "media-type": "{} answers with the documented media type",
    "derived-value": "{} answers with values that agree",
    "rule": "{} keeps the project's rules",
}


def is_refused(step: Step) -> bool:
    return 400 <= (step.status or 0) < 500


def claims(scenario: Scenario) -> list[tuple[Step, Check]]:
    """The checks that the scenario was written for."""
    return [(step, check) for step in scenario.steps for check in step.checks if check.name not in _OF_ANY_EXCHANGE]


def earned_title(scenario: Scenario, shows_a_bug: bool = False) -> str:
    """A probe's title says what it set out to test. If it never came to that, the title says what was tested."""
    last = scenario.steps[-1]
    if shows_a_bug:
        check = last.checks[0] if last.checks else None
        if check and check.name in _OF_ANY_EXCHANGE:
            return _OF_ANY_EXCHANGE[check.name].format(last.operation) + f" ({check.field})" * bool(check.field)
        return scenario.title
    if claims(scenario):
        return scenario.title
    if is_refused(last):
        return f"{last.operation} answers {last.status} to a request that it cannot serve"
    return f"{last.operation} succeeds"


def classify(scenario: Scenario, api: Api) -> tuple[str | None, str]:
    """The operation under test, or None for a system scenario, and the category.

    Creations that only set the scene and reads that only verify do not make a scenario a system one.
    """
    steps = scenario.steps
    acting = [s for s in steps if s.effect.kind == "change" or (s.effect.kind == "create" and _must_fail(s))]
    blamed = Counter(check.operation or step.operation for step, check in claims(scenario))
    if blamed and len({step.operation for step in acting}) > 1:
        return None, "misordered" if any(map(_must_fail, acting)) else "valid"
    used = {step.operation for step in steps}
    subject = next((name for name, _ in blamed.most_common() if name in used), steps[-1].operation)
    own = [step for step in steps if step.operation == subject]
    if any(_must_fail(step) or step.user != "first" for step in [*own, *acting]):
        return subject, "negative"
    operation = api.operations.get(subject)
    return subject, "edge" if blamed and operation and any(_at_an_edge(s, operation) for s in own) else "positive"


def _must_fail(step: Step) -> bool:
    """In a scenario that shows a bug, the service accepted what a check says that it must refuse."""
    refusals = (f"{step.name}.refused", f"not {step.name}.ok")
    return is_refused(step) or any(check.expect.startswith(refusals) for check in step.checks)


def fingerprint(scenario: Scenario) -> Hashable:
    """The same for two recordings of one test, whatever their titles and values."""
    last = scenario.steps[-1]
    sent = {(shape(step.operation), step.user, is_refused(step)) for step in scenario.steps}
    checked = {(shape(step.operation), check.name, check.field) for step, check in claims(scenario)}
    return (frozenset(sent), frozenset(checked)) if checked else (shape(last.operation), last.user, is_refused(last))


def _at_an_edge(step: Step, operation: Operation) -> bool:
    schemas = operation.body.schema.properties if operation.body else {}
    return any(_is_edge(value, schemas.get(name, Schema())) for name, value in inputs_of({"body": step.body}))


def _is_edge(value: Any, schema: Schema) -> bool:
    if isinstance(value, str):
        return not value or not value.isascii() or len(value) == schema.get("maxLength")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value == schema.get("maximum") or (value <= 0 and value == schema.get("minimum"))
    return value is None or value == []
