"""What is created reads back: every field, through every view, with the values that break real code."""

from collections.abc import Iterator
from typing import Any

from restwright.discovery import Client, Draft, Field, Resource
from restwright.discovery.fields import envelope_of
from restwright.discovery.places import Place
from restwright.discovery.styles import styles_of
from restwright.discovery.views import kinds, view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import remove_and_verify
from restwright.probes.read_back import read_back
from restwright.probes.writing import create_with, data_fields, record_schema, write
from restwright.readers.forms import is_identifying
from restwright.readers.prose import names
from restwright.runner import Episode
from restwright.scenario import at
from restwright.spec import Media, Operation, is_json
from restwright.values import edge_values

_EDGE_ROWS = ("Unicode and low values", "punctuation and further bounds", "long and high values", "empty values")


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator = client.creator(resource)
    if creator is None or not kinds(client.memory.traits[resource]):
        return
    yield Case(f"A new {resource.label} reads back as it was sent", _full_record(client, resource), resource, 0)
    for row, contents in enumerate(_EDGE_ROWS):
        title = f"A new {resource.label} keeps {contents}"
        yield Case(title, _edges(client, resource, creator, row), resource, 1 if row < 1 else 3)
    for media in creator.bodies[1:]:
        is_other_json = is_json(media.type) and "patch" not in media.type and not is_json(creator.bodies[0].type)
        if "form" in media.type or is_other_json:
            title = f"A new {resource.label} sent as {media.type} reads back"
            yield Case(title, _other_media(client, resource, creator, media), resource, 3)
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates])):
        title = f"{operation.method} cannot set read-only fields of {a(resource)}"
        yield Case(title, _read_only(client, resource, operation), resource, 2)
    title = f"Write-only fields of {a(resource)} are never shown"
    yield Case(title, _write_only(client, resource, creator), resource, 2)


def edge_row(client: Client, fields: list[Field], row: int) -> dict[Place, Any]:
    """Each field's n-th edge value."""
    values = {}
    for field in fields:
        edges = edge_values(field.schema, field.name, client.values.rng)
        if field.required or is_identifying(field.name, field.schema):
            edges = [edge for edge in edges if edge != ""]
        if row < len(edges):
            values[field.place] = edges[row]
    return values


def _full_record(client: Client, resource: Resource) -> Episode[None]:
    made = yield from create_with(client, resource)
    if made:
        yield from read_back(client, *made)


def _edges(client: Client, resource: Resource, creator: Operation, row: int) -> Episode[None]:
    values = edge_row(client, data_fields(client, creator, client.shared.get(resource)), row)
    if not values:
        return
    made = yield from create_with(client, resource, values)
    if made is None:
        return
    instance, written = made
    views = kinds(client.memory.traits[resource])
    seen = yield from read_back(client, instance, written, views[:1] if row else views[:2])
    if seen and resource.delete:  # a removal can depend on the values too
        yield from remove_and_verify(client, instance, [seen])


def _other_media(client: Client, resource: Resource, creator: Operation, media: Media) -> Episode[None]:
    def switch(draft: Draft) -> None:
        draft.step.media_type = media.type
        draft.step.styles = styles_of(draft.operation, media)

    if not all(field.is_scalar for field in client.graph.fields(creator) if field.in_body and field.required):
        return
    made = yield from create_with(client, resource, {}, adjust=switch)
    if made:
        yield from read_back(client, *made, views=kinds(client.memory.traits[resource])[:1])


def _read_only_values(client: Client, resource: Resource, operation: Operation) -> dict[Field, Any]:
    writable = {field.name for field in client.graph.fields(operation) if field.in_body}
    values: dict[Field, Any] = {}
    for name, schema in record_schema(client, resource).properties.items():
        field = Field((*envelope_of(operation), name), schema)
        if not schema.get("readOnly") or not field.is_scalar or name in writable:
            continue
        if field.looks_like_id or field.is_precondition:
            continue
        usual = client.memory.traits[resource].sample.get(name)
        if not schema.enum:
            values[field] = 7771 if field.is_number else client.values.other(schema, name, usual)
        elif len(schema.enum) > 2 and schema.enum[-1] != usual:  # a state moves by itself, but hardly to the last one
            values[field] = schema.enum[-1]
    return {field: value for field, value in values.items() if value is not None}


def _read_only(client: Client, resource: Resource, operation: Operation) -> Episode[None]:
    values = _read_only_values(client, resource, operation)
    if not values or not operation.body:
        return
    instance = (yield from client.create(resource)) if operation in resource.updates else None
    written = yield from write(client, operation, instance, {field.place: value for field, value in values.items()})
    if written is None:
        return
    instance = instance or (yield from client.made(written.draft, written.outcome))
    seen = instance and (yield from view(client, instance))
    if not seen:
        return
    for field, value in values.items():
        echoed = written.outcome.value(client.memory.traits[resource].in_answer(written.name, field.name))
        expect(
            seen.step,
            "read-only-written",
            f"{at(seen.record, [field.name])} != {written.sent(field)}",
            f"The read-only {field.name} took the value that the client sent.",
            given=f"{written.name}.ok and {seen.shows} and {written.sent(field)} is not missing",
            ground="guess" if names.is_state(field.name) and echoed != value else "schema",
            blame=operation,
            field=field.name,
            habit=resource.kind,
        )
    yield seen.step


def _write_only(client: Client, resource: Resource, creator: Operation) -> Episode[None]:
    texts = [f for f in client.graph.fields(creator) if f.in_body and f.schema.type == "string" and not f.schema.enum]
    hidden = [field for field in texts if field.schema.get("writeOnly") or names.is_password(field.name)]
    if not hidden:
        return
    values = {f.place: client.values.other(f.schema, f.name, *f.schema.get("examples", ())) for f in hidden}
    made = yield from create_with(client, resource, values)
    if made is None:
        return
    instance, written = made
    for kind in kinds(client.memory.traits[resource]):
        seen = yield from view(client, instance, kind)
        if seen is None:
            continue
        for field in hidden:
            expect(
                seen.step,
                "write-only-shown",
                f"{at(seen.record, [field.name])} != {written.sent(field)}",
                f"The secret {field.name} can be read back.",
                given=f"{seen.shows} and {written.sent(field)}",
                ground="schema" if field.schema.get("writeOnly") else "guess",
                field=field.name,
                habit=f"{resource.kind} {field.name}",
            )
        yield seen.step
