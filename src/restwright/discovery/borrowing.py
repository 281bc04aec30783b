"""Taking the values of a request from the answers to others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from restwright.discovery.fields import Field
from restwright.discovery.graph import Graph
from restwright.discovery.instances import Context, Instance
from restwright.discovery.keys import value_expression
from restwright.discovery.places import is_present
from restwright.discovery.recipes import Prelude
from restwright.discovery.sources import Answered, Listed
from restwright.readers.keys import (
    Location,
    fits,
    is_path_of,
    key_places,
    may_be_a_key,
    part_at,
    record_place,
    scalars,
    strangeness,
)
from restwright.readers.lists import items_place
from restwright.readers.names import is_precondition
from restwright.runner import Episode, Outcome
from restwright.scenario import MISSING, Role, at, ref
from restwright.spec import Operation, Schema
from restwright.spec.shapes import shared_prefix
from restwright.words import snake

if TYPE_CHECKING:
    from restwright.discovery.building import Builder
    from restwright.discovery.client import Client


def common_variables(graph: Graph, ours: Operation, theirs: Operation) -> Iterator[tuple[str, str]]:
    """The variables of two paths that name the same records, under the name that each path gives them."""
    pairs: dict[str, str] = {}
    for slot, twin in zip(graph.slots[ours], graph.slots[theirs], strict=False):
        if slot.shape == twin.shape:
            pairs.update(zip(slot.variables, twin.variables, strict=False))
    # Between neighbours, a variable of the same name is the same, unless each has a resource of its own.
    has_own_resource = [name for slot in graph.slots[ours] if slot.resource.creators for name in slot.variables]
    if shared_prefix(graph.shapes[ours], graph.shapes[theirs]):
        for name in ours.variables:
            if name in theirs.variables and name not in has_own_resource and name not in pairs.values():
                pairs.setdefault(name, name)
    yield from pairs.items()


def ask(builder: Builder, operation: Operation, context: Context, how: Prelude) -> Episode[Outcome | None]:
    """Send another request about the records of the one that is being built."""
    values = dict(how.values)
    user = how.user
    client, draft = builder.client, builder.draft
    is_about_another = context != {r: i for r, i in draft.context.items() if r in context}
    for ours, theirs in () if is_about_another else common_variables(builder.graph, builder.operation, operation):
        if ours in draft.step.path:
            values.setdefault(("path", theirs), draft.step.path[ours])
    recipe = client.memory.recipes[operation]
    if not builder.graph.is_read(operation):
        inputs = builder.graph.inputs(operation)
        recipe = recipe.copy(fresh=True)
        recipe.extra |= {place: inputs[place] for place in how.send if place in inputs}
    is_plain = not (builder.done or how.values or how.send or builder.graph.is_read(operation)) and user == "first"
    other = yield from client.draft(
        operation,
        context,
        values,
        user=user,
        recipe=recipe,
        depth=builder.depth + 1,
        done=builder.done,
    )
    if other is None:
        return None
    other.step.after += draft.step.after
    outcome = yield other.step
    draft.context.update(other.context | draft.context)
    if outcome.refused and is_plain:
        client.memory.lapsed[operation] = None
    if operation in builder.graph.creates and (instance := client.instance(other, outcome)):
        builder.made_first[instance.resource] = instance
    if user == "first":
        draft.answers[operation.name] = outcome
    return outcome


def borrow(builder: Builder, field: Field, source: Listed | Answered, resource: str) -> Episode[Any]:
    """The value for an input, or `MISSING`. `resource` is what the records of a list are called."""
    name = source.listed if isinstance(source, Listed) else source.answer
    user = source.user if isinstance(source, Answered) else "first"
    answer = yield from _answer(builder, name, user)
    if answer is None or not answer.ok:
        return MISSING
    if isinstance(source, Answered):
        expression = value_expression(answer.name, source.at, field.one)
    else:
        places = keys_in_list(answer.body, field.key_name, resource, field.one, source.item)
        if source.rank >= len(places):
            return MISSING
        expression = at(f"{answer.name}.body", places[source.rank])
        if field.place[0] == "path" and is_path_of(answer.value(expression), resource):
            expression = f"last_segment({expression})"
    return _typed(answer, expression, field.one)


def _typed(outcome: Outcome, expression: str, schema: Schema) -> Any:
    value = outcome.value(expression)
    if value is MISSING or value is None:
        return MISSING
    if schema.type == "string" and type(value) is int:
        return ref(f"str({expression})")
    if schema.type in ("integer", "number") and isinstance(value, str):
        return ref(f"number({expression})")
    return ref(expression)


def _answer(builder: Builder, name: str, user: Role) -> Episode[Outcome | None]:
    graph, memory = builder.graph, builder.client.memory
    operation = graph.operations.get(name)
    if operation is None:
        return None
    lasting = memory.lasting_answers.get((operation, user))
    if lasting:
        return lasting
    if user == "first" and name in builder.draft.answers:
        return builder.draft.answers[name]
    made = graph.creates.get(operation)
    context = {resource: instance for resource, instance in builder.draft.context.items() if resource is not made}
    outcome = yield from ask(builder, operation, context, Prelude(name, user=user))
    # A catalogue that no request can change is read once.
    if outcome and outcome.ok and graph.at(graph.shapes[operation]).keys() == {"GET"} and not outcome.step.needs():
        items = graph.items_of(graph.shapes[operation])
        if items and not (items.creators or items.delete or items.updates or items.actions):
            outcome.kept = True
            memory.lasting_answers[operation, user] = outcome
    return outcome


def keys_in_list(page: Any, wanted: str, resource: str, schema: Schema, index: int = 0) -> list[Location]:
    """The places that may hold the key of one item of a list, the likeliest first."""
    where = items_place(page, resource)
    items = None if where is None else part_at(page, where)
    if where is None or not items or index >= len(items):
        return []
    position: Location = (*where, index % len(items))
    item = items[index]
    if not isinstance(item, dict):
        return [position] if fits(item, schema) else []
    envelope = record_place(item, resource)
    named = [(*envelope, *place) for place in key_places(part_at(item, envelope), wanted, resource, schema)]
    others = [(place, value) for place, value in scalars(item) if may_be_a_key(value, schema)]
    others.sort(key=lambda pair: (len(pair[0]), strangeness(pair[1]) > 2))
    return [(*position, *place) for place in dict.fromkeys([*named, *(place for place, _ in others)])]


def identifier(builder: Builder, instance: Instance, field: Field, place: str) -> Episode[Any]:
    """The value by which an input names an own record. It may be one that only a read shows."""
    if place:
        expression = value_expression(instance.name, place, field.one)
        value = _typed(instance.outcome, expression, field.one)
    else:
        source = instance.source(field.key_name, field.one)
        value = MISSING if source is None else ref(source)
    read = instance.resource.read
    if value is not MISSING or not builder.client.works(read):
        return value
    shown = yield from builder.client.call(read, instance)
    if shown is None or not shown.ok:
        return MISSING
    if place:
        return _typed(shown, value_expression(shown.name, place, field.one), field.one)
    envelope = record_place(shown.body, instance.resource.name)
    places = key_places(part_at(shown.body, envelope), field.key_name, instance.resource.name, field.one)
    return next((ref(at(f"{shown.name}.body", (*envelope, *place))) for place in places), MISSING)


def repeat_record(builder: Builder) -> Episode[None]:
    """Fill in what a change must repeat of its record: the key, a version, or with `echo` all of it."""
    graph, draft = builder.graph, builder.draft
    if builder.recipe.echo:
        yield from _echo(builder)
    subject = graph.subject(builder.operation)
    target = draft.context.get(subject) if subject else None
    if target is None or graph.creates.get(builder.operation) not in (None, subject):
        return
    for field in graph.fields(builder.operation, builder.form):
        if field.place[0] == "path" or not is_present(vars(draft.step), field.place):
            continue
        if field.place in builder.sources or builder.is_given(field.place):
            continue
        value = MISSING
        if field.is_precondition:
            value = yield from present_version(builder.client, target, field)
        elif field.in_body and builder.operation in target.resource.updates and is_key(target, field):
            value = builder.client.key_of(target, field) if snake(field.name) == "id" else target.keys[-1]
        if value is not MISSING:
            draft.set(field.place, value)


def _echo(builder: Builder) -> Episode[None]:
    read = builder.graph.at(builder.graph.shapes[builder.operation]).get("GET")
    shown = (yield from _answer(builder, read.name, "first")) if read else None
    if shown is None or not shown.ok:
        return
    subject = builder.graph.subject(builder.operation)
    envelope = record_place(shown.body, subject.name if subject else "")
    record = part_at(shown.body, envelope)
    if not isinstance(record, dict):
        builder.draft.set(("body",), ref(f"{shown.name}.body"))
        return
    places = {f.name: f.place for f in builder.graph.fields(builder.operation, builder.form) if f.in_body}
    for name, value in record.items():
        if value is not None and (name in places or not places):
            builder.draft.set(places.get(name, ("body", name)), ref(at(f"{shown.name}.body", (*envelope, name))))


def is_key(instance: Instance, field: Field) -> bool:
    """Whether a body field is the one that the record's address is made from."""
    if snake(field.name) == "id":
        return True
    return any(key["$"].endswith(at("", [field.name])) for key in instance.keys[-1:])


def present_version(client: Client, instance: Instance, field: Field) -> Episode[Any]:
    """The record's version or ETag, from a new read."""
    read = (yield from client.call(instance.resource.read, instance)) if instance.resource.read else None
    if read is None or not read.ok:
        return MISSING
    if field.place[0] == "headers":
        return ref(f"{read.name}.headers.etag") if "etag" in read.view["headers"] else MISSING
    envelope = record_place(read.body, instance.resource.name)
    record = part_at(read.body, envelope)
    for name in (field.name, snake(field.name).rpartition("_")[2]):
        for place in key_places(record, name, "", field.schema):
            if is_precondition(place[-1]):
                return ref(at(f"{read.name}.body", (*envelope, *place)))
    return MISSING
