"""A model's claim about a step as a check: its controls, the operation that it blames, and the id of its finding."""

import ast
import re
from dataclasses import dataclass, replace
from typing import Any

from restwright.agents.briefing import one_line, verified
from restwright.agents.story import Story
from restwright.engine.session import Session
from restwright.runner import Outcome
from restwright.scenario import Check, Verdict, judge
from restwright.scenario.language import expressions_in, names, parse, substitute

EXPECTATION = "expectation"
_OF_EVERY_STEP = ("body", "request", "ok", "refused")


@dataclass
class Expectation:
    step: str
    expect: str  # in the model's names for the steps
    says: str
    quote: str = ""
    subject: str | None = None  # the input or field concerned; by default the first field that `expect` reads
    culprit: str = ""  # the step whose operation is at fault, where the model knows


def verdict_on(story: Story, expectation: Expectation) -> Verdict:
    outcome = story.steps[expectation.step]
    earlier = _before(story, expectation.step)
    expect = story.sequence.on_tape(expectation.expect, outcome.name)
    operations = [story.session.graph.operations[step.step.operation] for step in story.steps.values()]
    about_status = bool(re.search(rf"\b{outcome.name}\.(ok|refused|status)\b", expect))
    controls = [step for name, step in earlier.items() if _is_control(name, story, outcome, expect, about_status)]
    if not about_status:
        controls.append(outcome)
    check = Check(
        EXPECTATION,
        expect,
        f"Expected: {one_line(expectation.says, 400).rstrip('.')}.",
        "guess",
        given=" and ".join(filter(None, map(_as_it_went, controls))),
        operation=_blamed(story, expectation, list(earlier.values())),
        field=_subject(expect) if expectation.subject is None else expectation.subject,
        quote=verified(expectation.quote, story.session.api, operations),
    )
    on_success = outcome.ok and expect != f"{outcome.name}.refused"
    return judge(_identified(check, story, expectation.step, on_success), outcome.scope)


def told_apart(check: Check, session: Session) -> Check:
    """Two claims of one form may still be about different faults. The second then gets an id of its own."""
    earlier = session.findings.by_id.get(check.id)
    if earlier is None or earlier.ground != "guess" or earlier.summary.startswith(check.summary):
        return check
    return replace(check, cause=f"{check.cause}\n{check.summary}")


def _before(story: Story, step: str) -> dict[str, Outcome]:
    steps = list(story.steps.items())
    return dict(steps[: list(story.steps).index(step)])


def _is_control(name: str, story: Story, outcome: Outcome, expect: str, about_status: bool) -> bool:
    """Proof cuts any step that is no control. A claim rests on every write, and on a read that may fill a cache."""
    earlier = story.steps[name]
    if earlier.name in names(expect):
        return True
    if name in story.surprises:  # it would go otherwise once its own fault is fixed
        return False
    if earlier.step.effect.kind != "read":
        return earlier.ok or not about_status  # a claim about data may be that a refusal changed nothing
    return earlier.step.operation == outcome.step.operation


def _as_it_went(outcome: Outcome) -> str:
    if outcome.ok:
        return f"{outcome.name}.ok"
    return f"{outcome.name}.refused" if outcome.refused else ""


def _writes(outcomes: list[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.step.effect.kind != "read"]


def _blamed(story: Story, expectation: Expectation, earlier: list[Outcome]) -> str:
    if expectation.culprit in story.steps:
        return story.steps[expectation.culprit].step.operation
    outcome = story.steps[expectation.step]
    writes = [write for write in _writes(earlier) if write.ok]
    # A plain read of one record only shows what the last write did to it.
    is_plain_read = outcome.step.method == "GET" and outcome.step.template.endswith("}")
    if is_plain_read and writes and expectation.subject is None:
        return writes[-1].step.operation
    return outcome.step.operation


def _subject(expect: str) -> str:
    fields = [node for node in ast.walk(parse(expect)) if isinstance(node, ast.Attribute)]
    fields = [node for node in fields if node.attr not in _OF_EVERY_STEP]
    return min(fields, key=lambda node: (node.col_offset, -len(ast.unparse(node)))).attr if fields else ""


def _identified(check: Check, story: Story, step: str, on_success: bool) -> Check:
    """The id rests on the form of the claim and of what led to it, and not on the model's wording or numbers."""
    outcome = story.steps[step]
    led_to_it = [*_writes(list(_before(story, step).values()))[-1:], outcome]
    operations = [write.step.operation for write in led_to_it[:-1]]
    coarse = replace(check, cause="\n".join([outcome.step.operation, check.field, str(on_success), *operations]))
    if coarse.id in _stored_ids(story.session):  # the id of format 1, under which a user has answered it
        return coarse
    form = [_form_of(request, story) for request in led_to_it]
    anonymous = substitute(check.expect, dict.fromkeys(names(check.expect), "step"))
    claim = re.sub(r"""'[^']*'|"[^"]*"|\b\d[\d.]*""", "_", anonymous)
    return replace(check, cause="\n".join([coarse.cause, repr(form), claim, check.quote]))


def _stored_ids(session: Session) -> set[str]:
    entries: list[Any] = [*session.rules.accepted, *session.rules.dismissed, *session.config.known]
    return {entry.id for entry in entries}


def _form_of(outcome: Outcome, story: Story) -> list[Any]:
    """Who sent it, which inputs the model gave, and which of them name the same record."""
    sketch = next(sketch for sketch, played in story.sequence.played if played is outcome)
    records: dict[str, int] = {}
    form: list[Any] = [outcome.step.user]
    for place, value in sorted(sketch.values().items()):
        named = sorted({name for expression in expressions_in(value) for name in names(expression)})
        form.append((place, [records.setdefault(name, len(records)) for name in named]))
    return form
