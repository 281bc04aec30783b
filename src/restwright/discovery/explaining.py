"""Telling the user why an operation was not reached, and what the service needs that its document does not say."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from restwright.discovery.client import Client
from restwright.discovery.fields import Field
from restwright.discovery.ordering import needs
from restwright.discovery.places import is_present, spell
from restwright.discovery.reach import Reach
from restwright.discovery.recipes import Recipe
from restwright.discovery.refusals import Refusal
from restwright.discovery.resources import Resource
from restwright.discovery.sources import MadeUp, source_data
from restwright.facts.structure import SOURCE, describe_source
from restwright.spec import Operation

_BLANKS = {"integer": "1", "number": "1.0", "boolean": "true", "array": "[]", "object": "{}"}


@dataclass(frozen=True)
class Obstacle:
    reason: str
    blocked_by: str | None = None  # the operation at the root of it, if that is another
    hint: str | None = None  # lines for the config


def obstacle(client: Client, reach: Reach, operation: Operation) -> Obstacle:
    if operation.problem or operation.name not in client.graph.operations:
        return Obstacle(operation.problem or "it cannot be sent")
    leads = reach.search(operation).leads
    lacking = _lacking(client, operation)
    is_about_it = not leads or leads[0].refusal.trouble == "missing"
    if lacking and is_about_it:
        creator = lacking.creators[0]
        reason = f"it needs its own {lacking.label}, and {creator.name} did not succeed"
        root = _root(client, creator)
        refusals = client.memory.failures[root]
        is_withheld = bool(refusals) and not reach.search(root).leads[0].refusal.status
        return Obstacle(f"{reason} ({refusals[0]})" if is_withheld and "--writes" in refusals[0] else reason, root.name)
    if not leads:
        return Obstacle("the run stopped before its turn")
    answered = [lead for lead in leads if lead.refusal.status] or leads
    first = answered[0].refusal
    furthest = max(answered, key=lambda lead: lead.depth).refusal
    reason = first.text if furthest is first else f"{first.text}; at best it {furthest.text}"
    return Obstacle(reason, hint=_hint(client, operation, furthest))


def _lacking(client: Client, operation: Operation) -> Resource | None:
    made = client.graph.creates.get(operation)
    unmade = (r for r in needs(client.graph, operation) if r.creators and not client.creator(r) and r is not made)
    return next(unmade, None)


def _root(client: Client, operation: Operation) -> Operation:
    chain = [operation]
    while (lacking := _lacking(client, chain[-1])) and lacking.creators[0] not in chain:
        chain.append(lacking.creators[0])
    return chain[-1]


def _hint(client: Client, operation: Operation, refusal: Refusal) -> str | None:
    graph = client.graph
    inputs = graph.inputs(operation)
    if refusal.status in (401, 403, 405, 501) or (not refusal.status and not refusal.blamed):
        return None
    suspects = [inputs[place] for place in refusal.blamed if place in inputs]
    if not suspects and refusal.trouble == "missing":
        slots = [slot for slot in graph.slots[operation] if not client.creator(slot.resource)]
        suspects = [inputs["path", name] for slot in slots for name in slot.variables]
    if not suspects and refusal.trouble != "state":
        suspects = [f for f in graph.fields(operation) if f.place[0] != "path" and is_present(refusal.request, f.place)]
    if not suspects:
        return None
    first = suspects[0]
    if first.place[0] != "path" and refusal.trouble == "missing" and first.place not in graph.sources(operation):
        return f'[hints.references]\n{_key(operation, first)} = "POST /…"  # what creates the record that it names'
    lines = [f"{_key(operation, field)} = {_blank(field)}  # a value that the service takes" for field in suspects[:3]]
    return "\n".join(["[hints.values]", *lines])


def _key(operation: Operation, field: Field) -> str:
    return json.dumps(f"{operation.name} {field.name}", ensure_ascii=False)


def _blank(field: Field) -> str:
    return _BLANKS.get(field.schema.type, '"…"')


def gaps(client: Client) -> Iterator[str]:
    for operation, recipe in client.memory.recipes.items():
        if recipe.proven:
            yield from (f"{operation.name} {gap}" for gap in _gaps_of(client, operation, recipe))


def _gaps_of(client: Client, operation: Operation, recipe: Recipe) -> Iterator[str]:
    graph = client.graph
    documented = graph.inputs(operation)
    form = graph.form(operation)
    if form.like and not form.patch:
        yield f"takes the fields that {form.like} shows, which its body does not list"
    for place in recipe.extra:
        status = "is marked as optional" if place in documented else "is not documented"
        yield f"needs `{spell(place)}`, which {status}"
    for place in sorted(recipe.omit):
        if place in documented and documented[place].required:
            yield f"refuses `{spell(place)}`, which is marked as required"
    for place, learned in recipe.constraints.items():
        is_a_choice = place in documented and documented[place].one.enum
        if learned.get("unique") and operation in graph.creates:
            yield f"takes each value of `{spell(place)}` only once"
        elif learned.get("full"):
            yield f"needs fields of `{spell(place)}` that are marked as optional"
        elif learned != {"maximum": 1} and learned.keys().isdisjoint({"branch", "unique"}) and not is_a_choice:
            yield f"takes only some values of `{spell(place)}`, such as those with {json.dumps(learned)}"
    for place, source in recipe.sources.items():
        fact = graph.facts.best(SOURCE, f"{operation.name} {spell(place)}")
        if fact and fact.origin == "experiment" and not isinstance(source, MadeUp):
            yield f"needs `{spell(place)}` to be {describe_source(source_data(source))}"
