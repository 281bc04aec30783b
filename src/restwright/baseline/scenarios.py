"""A baseline as scenarios with checks, for an exported suite."""

from collections.abc import Iterator
from dataclasses import replace

from restwright.baseline import places
from restwright.baseline.claims import equality
from restwright.baseline.model import NOISE, Answer, Baseline, Recorded, Sequence
from restwright.discovery import Graph
from restwright.scenario import Check, Scenario, at
from restwright.scenario.language import expressions_in

_MOST_TITLED = 3


def scenarios_of(baseline: Baseline) -> list[Scenario]:
    """Each step checks its status and what is steady in the sequence's own records.

    Nothing that rests on existing data is checked, since a suite cannot tell whether that data is the same.
    """
    graph = Graph(baseline.api.operations.values())
    scenarios = []
    for sequence in baseline.sequences:
        steps = []
        for recorded in sequence:
            effect = graph.effect(baseline.api.operations[recorded.step.operation])
            status = recorded.status if isinstance(recorded.status, int) else None
            steps.append(replace(recorded.step, effect=effect, status=status, checks=list(_checks(recorded, sequence))))
        scenarios.append(Scenario(_title(sequence), steps))
    return scenarios


def _title(sequence: Sequence) -> str:
    """Named after its last requests, since the first ones only set it up."""
    writes = [one for one in sequence if one.step.method != "GET" and one.step.creates is None]
    operations = list(dict.fromkeys(one.step.operation for one in writes or sequence[-1:]))
    return f"{', '.join(operations[-_MOST_TITLED:])} behaves as recorded"


def _checks(recorded: Recorded, sequence: Sequence) -> Iterator[Check]:
    name, status = recorded.step.name, recorded.status
    if isinstance(status, int) and status >= 500:
        return
    expect = f"{name}.status == {status}" if isinstance(status, int) else f"{name}.refused"
    yield Check("changed-status", expect, "The status has changed.", "consistency")
    if not recorded.succeeded:
        return
    expressions = {"body": f"{name}.body"}
    for place, expected in recorded.answer.items():
        around = expressions.get(places.parent(place))
        if around is None or expected.kind == NOISE or places.is_about_list(place):
            continue
        where = (
            _item(place, around, recorded.answer, sequence)
            if places.is_item(place)
            else at(around, [places.field_name(place)])
        )
        if where is None or "{" in places.last(place):
            continue
        expressions[place] = where
        claim = None if expected.existing else equality(where, expected)
        if claim and claim != f"{where} == {where}":
            field = places.shown(place)
            yield Check("changed-value", claim, f"`{field}` has another value.", "consistency", field=field)


def _item(place: str, items: str, answer: Answer, sequence: Sequence) -> str | None:
    """Only of a list within an own record: in any other, the item may be on another page."""
    around = places.parent(place)
    if answer[around].existing or answer[place].existing:
        return None
    label = places.label(place)
    for recorded in sequence:
        if recorded.step.name == label and recorded.step.creates:
            for key in expressions_in(recorded.step.creates.keys):
                field = key.rpartition(".")[2]
                if places.of_key(place, field) in answer:
                    return f"find({items}, {field!r}, {key})"
    siblings = [one for one in answer if places.parent(one) == around and places.is_item(one)]
    order = answer.get(f"{around}/{places.ORDER}")
    if any(answer[sibling].existing for sibling in siblings):
        return None
    if len(siblings) == 1:
        return at(items, [0])
    return at(items, [order.value.index(label)]) if order and order.value and label in order.value else None
