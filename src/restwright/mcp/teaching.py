"""What an agent teaches: rules, scenarios and facts. All have the origin `model`, which is no approval."""

import json
from typing import Any

from pydantic import TypeAdapter

from restwright.agents import vetting
from restwright.agents.claims import Expectation
from restwright.engine import schedule
from restwright.errors import RestwrightError
from restwright.facts import KINDS, Fact
from restwright.facts.file import fact_from
from restwright.mcp.desk import Desk, as_mistake
from restwright.scenario import is_ref
from restwright.scenario.rules import Invariant, as_toml, nearest_tip
from restwright.scenario.sketch import ScenarioRule

_INPUT = "an input, such as `POST /pets body.owner`"
_FIELD = "a field of a resource, such as `/pets/{} name`"
_LIST = "an operation that lists, such as `GET /pets`"
# Each with its subject. Left out is whatever the write guard relies on: what only reads, what creates, and keys.
_TEACHABLE = {
    "fixed": _INPUT,
    "source": _INPUT,
    "unique": _FIELD,
    "minimum": _FIELD,
    "maximum": _FIELD,
    "follows": _FIELD,
    "filter": "a query parameter, such as `GET /pets query.max_age`",
    "paging": _LIST,
    "repeats": "an operation",
}


async def teach(
    desk: Desk, rules: list[Invariant], scenarios: list[ScenarioRule], facts: list[dict[str, Any]], lines: list[str]
) -> None:
    if not (rules or scenarios or facts):
        lines += _kinds()
    for rule in rules:
        with as_mistake(f"The rule “{rule.name}”: "):
            desk.watcher.add(rule)
        lines.append(f"The rule “{rule.name}” is checked from now on.")
    for entry in facts:
        with as_mistake("A fact cannot be used: "):
            lines.append(f"Proposed: {desk.session.facts.add(_fact(desk, entry)).sentence}")
    if facts:
        for operation in desk.session.graph.operations.values():
            desk.session.graph.reconsider(operation)
        await schedule.catch_up(desk.session)
    for scenario in scenarios:
        await _play(desk, scenario, lines)


def _teachable() -> list[str]:
    return [name for name in _TEACHABLE if name in KINDS]


def _kinds() -> list[str]:
    lines = ["The kinds of fact:"]
    for name in _teachable():
        schema = TypeAdapter(KINDS[name].value_type).json_schema()
        lines.append(f"- {name}: its subject is {_TEACHABLE[name]}, and its value fits {json.dumps(schema)}")
    return lines


def _fact(desk: Desk, entry: dict[str, Any]) -> Fact:
    if entry.keys() != {"kind", "subject", "value"}:
        raise ValueError("give kind, subject and value")
    name, subject = str(entry["kind"]), str(entry["subject"])
    if name not in _teachable():
        raise ValueError(f"`{name}` cannot be taught; these can: {', '.join(_teachable())}")
    subjects = _subjects(desk)
    if subject not in subjects:
        raise RestwrightError(f"there is no `{subject}`.", nearest_tip(subject, subjects))
    value = fact_from(entry, "It").value
    for _, leaf in vetting.leaves_of(value):
        if is_ref(leaf):
            vetting.expression(leaf["$"], ())
    if objection := vetting.foreign_host([value], {}):
        raise ValueError(objection)
    return Fact(KINDS[name], subject, value, "model", "Taught through MCP.")


def _subjects(desk: Desk) -> list[str]:
    graph = desk.session.graph
    subjects = list(graph.operations)
    for name, operation in graph.operations.items():
        subjects += [f"{name} {'.'.join(field.place)}" for field in graph.fields(operation)]
    for creator, resource in graph.creates.items():
        subjects += [f"{resource.kind} {field.name}" for field in graph.fields(creator) if field.in_body]
    return subjects


async def _play(desk: Desk, scenario: ScenarioRule, lines: list[str]) -> None:
    await desk.end_sequence(lines)
    lines.append(f"The scenario “{scenario.name}”:")
    try:
        decided = await _follow(desk, scenario, lines)
    finally:
        await desk.end_sequence(lines)
    if decided:
        lines.append(f"If the user agrees with it, this goes into the rules file:\n{as_toml(scenario)}")


async def _follow(desk: Desk, scenario: ScenarioRule, lines: list[str]) -> bool:
    """Whether it held or was broken."""
    for sketch in desk.vetted(scenario.steps):
        verdict = await desk.send_one(sketch, lines)
        if verdict and verdict.result == "failed":
            lines.append(await desk.report(Expectation(sketch.name, sketch.expect, scenario.name)))
            return True
        went_well = verdict.result == "passed" if verdict else desk.story.steps[sketch.name].ok
        if not went_well:
            lines.append(f"It ends at {sketch.name} without a verdict.")
            return False
    lines.append("It holds.")
    return True
