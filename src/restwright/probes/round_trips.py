"""What is created reads back: every field, through every view, with the values that break real code."""

from collections.abc import Iterator
from typing import Any

from restwright.discovery import Client, Draft, Field, Resource
from restwright.discovery.fields import Place, envelope_of, styles_of
from restwright.discovery.views import kinds, view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import remove_and_verify
from restwright.probes.read_back import read_back
from restwright.probes.writing import STATE_WORDS, create_with, data_fields, record_schema, write
from restwright.runner import Episode
from restwright.scenario import Ground, at
from restwright.spec import Media, Operation, is_json
from restwright.values import edge_values
from restwright.values.strings import is_identifying
from restwright.words import mentions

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
        if "form" in media.type or (
            is_json(media.type) and "patch" not in media.type and not is_json(creator.bodies[0].type)
        ):
            yield Case(
                f"A new {resource.label} sent as {media.type} reads back",
                _other_media(client, resource, media),
                resource,
                3,
            )
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates])):
        yield Case(
            f"{operation.method} cannot set read-only fields of {a(resource)}",
            _read_only(client, resource, operation),
            resource,
            2,
        )
    yield Case(
        f"Write-only fields of {a(resource)} are never shown", _write_only(client, resource, creator), resource, 2
    )


def edge_row(client: Client, fields: list[Field], row: int) -> dict[Place, Any]:
    """Each field's n-th edge value."""
    values = {}
    for field in fields:
        edges = edge_values(field.schema, field.name, client.values.rng)
        edges = [
            edge for edge in edges if edge != "" or not (field.required or is_identifying(field.name, field.schema))
        ]
        if row < len(edges):
            values[field.place] = edges[row]
    return values


def _full_record(client: Client, resource: Resource) -> Episode[None]:
    if made := (yield from create_with(client, resource)):
        yield from read_back(client, *made)


def _edges(client: Client, resource: Resource, creator: Operation, row: int) -> Episode[None]:
    values = edge_row(client, data_fields(client, creator, client.shared.get(resource)), row)
    if values and (made := (yield from create_with(client, resource, values))):
        seen = yield from read_back(client, *made, views=kinds(client.memory.traits[resource])[: 1 if row else 2])
        if seen and resource.delete:  # a removal can depend on the values too
            yield from remove_and_verify(client, made[0], [seen])


def _other_media(client: Client, resource: Resource, media: Media) -> Episode[None]:
    def switch(draft: Draft) -> None:
        draft.step.media_type, draft.step.styles = media.type, styles_of(draft.operation, media)

    creator = client.creator(resource)
    flat = creator and all(f.is_scalar for f in client.graph.fields(creator) if f.in_body and f.required)
    if flat and (made := (yield from create_with(client, resource, {}, adjust=switch))):
        yield from read_back(client, *made, views=kinds(client.memory.traits[resource])[:1])


def _read_only(client: Client, resource: Resource, operation: Operation) -> Episode[None]:
    traits, envelope = client.memory.traits[resource], envelope_of(operation)
    writable = {field.name for field in client.graph.fields(operation) if field.in_body}
    fields = [
        Field((*envelope, name), s)
        for name, s in record_schema(client, resource).properties.items()
        if s.get("readOnly")
    ]
    values: dict[Place, Any] = {}
    for field in fields:
        if field.is_scalar and not (field.looks_like_id or field.is_precondition or field.name in writable):
            usual = traits.sample.get(field.name)
            value = 7771 if field.is_number else client.values.other(field.schema, field.name, usual)
            if field.schema.enum:  # a state moves on by itself, but hardly straight to the last one
                value = field.schema.enum[-1] if len(field.schema.enum) > 2 and field.schema.enum[-1] != usual else None
            values |= {} if value is None else {field.place: value}
    if not values or not operation.body:
        return
    instance = (yield from client.create(resource)) if operation in resource.updates else None
    if (written := (yield from write(client, operation, instance, values))) is None:
        return
    if (instance := instance or (yield from client.made(written.draft, written.outcome))) and (
        seen := (yield from view(client, instance))
    ):
        for field in (field for field in fields if field.place in values):
            echoed = written.outcome.value(traits.in_answer(written.name, field.name))
            summary = f"The read-only {field.name} took the value that the client sent."
            claim = f"{at(seen.record, [field.name])} != {written.sent(field)}"
            expect(
                seen.step,
                "read-only-written",
                claim,
                summary,
                given=f"{written.name}.ok and {seen.shows}",
                ground="guess" if mentions(field.name, STATE_WORDS) and echoed != values[field.place] else "schema",
                blame=operation,
                field=field.name,
            )
        yield seen.step


def _write_only(client: Client, resource: Resource, creator: Operation) -> Episode[None]:
    fields = [f for f in client.graph.fields(creator) if f.in_body and f.schema.type == "string" and not f.schema.enum]
    hidden = [f for f in fields if f.schema.get("writeOnly") or "password" in f.name.lower()]
    values = {
        field.place: client.values.other(field.schema, field.name, *field.schema.get("examples", ()))
        for field in hidden
    }
    if not hidden or (made := (yield from create_with(client, resource, values))) is None:
        return
    for kind in kinds(client.memory.traits[resource]):
        if seen := (yield from view(client, made[0], kind)):
            for field in hidden:
                claim, summary = (
                    f"{at(seen.record, [field.name])} != {made[1].sent(field)}",
                    f"The secret {field.name} can be read back.",
                )
                ground: Ground = "schema" if field.schema.get("writeOnly") else "guess"
                expect(
                    seen.step,
                    "write-only-shown",
                    claim,
                    summary,
                    given=f"{seen.shows} and {made[1].sent(field)}",
                    ground=ground,
                    field=field.name,
                )
            yield seen.step
