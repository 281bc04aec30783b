"""What might have to be done first, so that a request finds its records in the state that it needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.discovery.client import Client
from restwright.discovery.drafting import generate, is_optional_data
from restwright.discovery.fields import recorded
from restwright.discovery.ordering import is_sweeping, needs
from restwright.discovery.places import Place, is_present
from restwright.discovery.recipes import Prelude, Ranked, Recipe
from restwright.discovery.refusals import Refusal
from restwright.discovery.resources import Resource
from restwright.discovery.sources import Record
from restwright.readers.prose.names import is_state
from restwright.readers.references import is_spoken_of, names_kind
from restwright.readers.refusals import refuses_the_form
from restwright.spec import Operation
from restwright.spec.shapes import HOLE, shared_prefix
from restwright.words import words

_MOST_MEMBERS = 5
_MOST_NEIGHBOURS = 4
_NEARBY = 1.5  # the highest cost worth trying in a container, where nearly everything is a possible prelude
_LARGE_AMOUNT = 100_000
_MOST_STEPS_AWAY = 3  # from a record of the request to one that was made for it, and so on
_MOST_RELATIVES = 8
_STEP_AWAY = 1.5
_PAYMENT_REQUIRED = 402


@dataclass(frozen=True)
class _Target:
    """A record of the request whose state may matter."""

    resource: Resource
    named_by: Place  # empty if the path names it
    distance: float
    is_dependent: bool = False  # it is made for a record of the request, by the prelude that acts on it


def preludes(client: Client, operation: Operation, recipe: Recipe, refusal: Refusal) -> list[Ranked]:
    found = list(_at_same_address(client, operation))
    targets = _targets(client, operation, recipe, refusal)
    said = f"{refusal.text} {operation.prose}"
    related = [*targets, *_relatives(client, operation, targets, said)]
    for target in related:
        limit = _NEARBY if client.graph.is_container(target.resource) else float("inf")
        for cost, change in _on_record(client, operation, target, said):
            if cost <= limit:
                found.append((cost + target.distance, change))
    found += _on_no_record(client, operation, refusal, {target.resource for target in related})
    if not targets:
        found += _neighbours(client, operation)
    new = [(cost, change) for cost, change in found if not set(change.before) & set(recipe.before)]
    if recipe.before:  # one line may not be enough
        new.append((4.0, Recipe(before=recipe.before[-1:] * 2)))
    return sorted(new, key=lambda ranked: ranked[0])


def is_about_state(client: Client, operation: Operation, recipe: Recipe, refusal: Refusal) -> bool:
    """Whether the service has found the run's records, and objects to them and not to any other input."""
    if refusal.trouble == "missing" or not 400 <= refusal.status < 500:
        return False
    targets = _targets(client, operation, recipe, refusal)
    if refusal.blamed:
        is_key_refused = any(map(refuses_the_form, refusal.blamed.values()))
        return refusal.blamed.keys() <= {target.named_by for target in targets} and not is_key_refused
    is_named = any(names_kind(refusal.text, target.resource.name) for target in targets)
    return bool(targets) and (is_named or refusal.trouble == "state")


def possible_preludes(client: Client, operation: Operation, recipe: Recipe, refusal: Refusal) -> list[Operation]:
    """The writes to the records of a request, whether or not they have been reached."""
    graph = client.graph
    writes = (other for t in _targets(client, operation, recipe, refusal) for other in graph.concerning(t.resource))
    return [
        other for other in writes if other is not operation and not graph.is_read(other) and other.method != "DELETE"
    ]


def _targets(client: Client, operation: Operation, recipe: Recipe, refusal: Refusal) -> list[_Target]:
    graph = client.graph
    made = graph.creates.get(operation)
    owned = [slot.resource for slot in graph.slots[operation] if client.creator(slot.resource)]
    inner = [resource for resource in reversed(owned) if resource is not made]
    targets = [_Target(resource, (), 3.0 * depth) for depth, resource in enumerate(inner[:2])]
    for place, source in (graph.sources(operation) | recipe.sources).items():
        resource = graph.resource(source.record) if isinstance(source, Record) else None
        if resource and client.creator(resource) and is_present(refusal.request, place):
            targets.append(_Target(resource, place, 0.5 * len(targets)))
    return targets


def _relatives(client: Client, operation: Operation, targets: list[_Target], said: str) -> list[_Target]:
    """The records that those of the request belong or refer to, and those that can be made for them."""
    graph = client.graph
    seen = {graph.creates.get(operation), *(target.resource for target in targets)}
    found: list[_Target] = []
    level = targets
    for step in range(_MOST_STEPS_AWAY):
        further = []
        for target in level:
            creator = client.creator(target.resource)
            if creator is None or graph.is_container(target.resource):
                continue
            below = [graph.creates.get(other) for other in graph.concerning(target.resource) if client.works(other)]
            above = needs(graph, creator) if step == 0 else []
            for resource in (*below, *above):
                if resource is None or resource in seen or not client.creator(resource) or graph.is_container(resource):
                    continue
                seen.add(resource)
                away = 0.0 if names_kind(said, resource.name) else _STEP_AWAY * (1 if resource in below else 3)
                further.append(_Target(resource, target.named_by, target.distance + away, resource in below))
        found += further
        level = [target for target in further if target.is_dependent]
    return sorted(found, key=lambda target: target.distance)[:_MOST_RELATIVES]


def _on_no_record(client: Client, operation: Operation, refusal: Refusal, named: set[Resource]) -> list[Ranked]:
    """A write that names no record may change the caller's own state, as paying money in does."""
    graph = client.graph
    found = []
    for other in graph.shapes if 400 <= refusal.status < 500 and refusal.trouble != "missing" else ():
        if not _is_usable(client, other, operation) or needs(graph, other) or is_sweeping(graph, other):
            continue
        made = graph.creates.get(other)
        if made in named:
            continue
        amounts = _large_amounts(client, other)
        if is_spoken_of("".join(graph.shapes[other][-1:]), refusal.text):
            cost = 0.0 if amounts else 2.0
        elif made and (made.delete or made.updates):  # such a record does nothing until it is named
            continue
        elif amounts:
            cost = 0.0 if refusal.status == _PAYMENT_REQUIRED else 8.0
        else:
            cost = 10.0
        found.append((cost, Recipe(before=(Prelude(other.name, values=tuple(amounts.items())),))))
    return sorted(found, key=lambda ranked: ranked[0])[:_MOST_NEIGHBOURS]


def _at_same_address(client: Client, operation: Operation) -> Iterator[Ranked]:
    """What is read or removed must have been put there."""
    here = client.graph.at(client.graph.shapes[operation])
    for method in ("PUT", "POST"):
        if operation.method not in ("PUT", "POST") and client.works(here.get(method)):
            yield 0.0, _first(here[method])


def _neighbours(client: Client, operation: Operation) -> Iterator[Ranked]:
    shapes = client.graph.shapes
    writes = [other for other in shapes if _is_usable(client, other, operation)]
    writes.sort(key=lambda other: -shared_prefix(shapes[other], shapes[operation]))
    for rank, other in enumerate(writes[:_MOST_NEIGHBOURS]):
        yield 2.0 + rank, _first(other)


def _is_usable(client: Client, other: Operation, operation: Operation) -> bool:
    is_write = not client.graph.is_read(other) and other.method != "DELETE"
    return other is not operation and is_write and client.works(other)


def _on_record(client: Client, operation: Operation, target: _Target, said: str) -> Iterator[Ranked]:
    graph, resource = client.graph, target.resource
    shape = graph.shapes[operation]
    additions = []
    for other in graph.concerning(resource):
        if not _is_usable(client, other, operation) or graph.creates.get(other) is resource:
            continue
        theirs = graph.shapes[other]
        cost = 2.0 if graph.subject(other) is resource or other in graph.creates else 3.0
        if not target.named_by and shared_prefix(shape, theirs) > len(resource.shape):
            cost = 0.5
        elif graph.is_read(operation) and other not in graph.creates:
            cost += 1.0
        if any(is_spoken_of(word, said) for word in _words_for(client, other, resource)):
            cost -= 1.5
        elif other is resource.closer:
            cost += 2.0
        if other in graph.creates:
            additions.append(Prelude(other.name, target.named_by))
        if other not in resource.updates:
            yield cost, _first(other, target.named_by)
        yield from _with_other_values(client, other, target, cost + 1.0, said)
    if target.is_dependent:
        return
    if len(additions) > 1:
        yield 3.0, Recipe(before=tuple(additions[:_MOST_MEMBERS]), fresh=True)
    yield from _filled_in(client, target, said)
    creator = client.creator(resource)
    for cost, values in _switches(client, creator, said) if creator else ():
        yield cost + 3.5, Recipe(made_with={resource.kind: values}, fresh=True)
    if client.works(resource.delete) and operation in resource.actions:  # to restore it
        yield 5.0, _first(resource.delete)


def _words_for(client: Client, other: Operation, resource: Resource) -> list[str]:
    """What a write is called, and the state in which it has left a record."""
    shape = client.graph.shapes[other]
    called = [word for word in shape[len(resource.shape) :] or shape[-1:] if word != HOLE]
    offers = client.memory.offers.of(other) if other in resource.actions else []
    states = [offer.value for offer in offers if is_state(offer.name) and isinstance(offer.value, str)]
    sample = client.memory.traits[resource].sample if resource in client.memory.traits else {}
    return called + [state for state in states if state not in sample.values()]


def _filled_in(client: Client, target: _Target, said: str) -> Iterator[Ranked]:
    """The record may need a field that it can be created without: first those that are spoken of, then all."""
    graph, resource = client.graph, target.resource
    update = next(filter(client.works, resource.updates), None)
    writer = update or client.creator(resource)
    if writer is None:
        return
    optional = [f for f in graph.fields(writer) if f.in_body and not f.required and not f.is_precondition]
    optional = [f for f in optional if not f.schema.enum and f.schema.type != "boolean"]
    usable = [
        f for f in optional if is_optional_data(graph, writer, f) or (update and f.place in graph.sources(writer))
    ]
    named = [f for f in usable if any(is_spoken_of(word, said) for word in words(f.name)[:2])]
    for cost, fields in ((0.3, named), (3.0, usable)):
        if fields and update:
            prelude = Prelude(update.name, target.named_by, send=tuple(field.place for field in fields))
            yield cost, Recipe(before=(prelude,), fresh=True)
        elif fields:
            recipe = client.memory.recipes[writer]
            values = {field.place: recorded(generate(field, recipe, client.values, True)) for field in fields}
            yield cost, Recipe(made_with={resource.kind: values}, fresh=True)


def _with_other_values(client: Client, other: Operation, target: _Target, cost: float, said: str) -> Iterator[Ranked]:
    for extra, values in _switches(client, other, said):
        yield cost + extra, _first(other, target.named_by, values)
    fields = [field for field in client.graph.fields(other) if field.in_body]
    for field in fields:  # a state may be reached only through those before it
        members = field.schema.enum[1:_MOST_MEMBERS]
        for end in range(2, len(members) + 1) if other not in client.graph.creates else ():
            path = tuple(Prelude(other.name, target.named_by, ((field.place, member),)) for member in members[:end])
            yield cost + 2.0 + 0.5 * end, Recipe(before=path, fresh=True)
    if amounts := _large_amounts(client, other):
        yield cost + 2.5, _first(other, target.named_by, amounts)
    if "second" in client.roles and other in target.resource.actions:
        yield cost + 4.0, Recipe(before=(Prelude(other.name, target.named_by, user="second"),), fresh=True)


def _large_amounts(client: Client, operation: Operation) -> dict[Place, Any]:
    graph = client.graph
    return {
        field.place: min(field.schema.get("maximum", _LARGE_AMOUNT), _LARGE_AMOUNT)
        for field in graph.fields(operation)
        if field.in_body and field.is_number and not graph.may_be_a_key(operation, field) and not field.looks_like_id
    }


def _switches(client: Client, operation: Operation, said: str) -> Iterator[tuple[float, dict[Place, Any]]]:
    """Each other value of a flag or an enum in its body."""
    count = 0
    for field in client.graph.fields(operation):
        members = field.schema.enum or ([True, False] if field.schema.type == "boolean" else [])
        for member in members[:_MOST_MEMBERS] if field.in_body else ():
            count += 1
            is_mentioned = member is not False and is_spoken_of(member if isinstance(member, str) else field.name, said)
            yield -1.5 if is_mentioned else 0.4 * count, {field.place: member}


def _first(operation: Operation, on: Place = (), values: dict[Place, Any] | None = None) -> Recipe:
    return Recipe(before=(Prelude(operation.name, on, tuple((values or {}).items())),), fresh=True)
