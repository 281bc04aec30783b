"""Writing every field of a record: the steps that several families share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from restwright.discovery import Client, Draft, Field, Instance, Resource
from restwright.discovery.drafting import Context, generate, is_optional_data
from restwright.discovery.fields import Place
from restwright.discovery.recipes import blamed
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, at
from restwright.spec import Operation, Schema
from restwright.words import mentions, vocabulary

STATE_WORDS = vocabulary("status state stage phase")
_MANAGED = vocabulary("created updated modified timestamp owner author creator")
_MOVING = vocabulary("updated modified version revision etag last seen accessed view views visits hits")
_JSON_TYPES: dict[type, str] = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


@dataclass
class Write:
    draft: Draft
    outcome: Outcome
    fields: list[Field]  # those of its body that were given a value

    @property
    def name(self) -> str:
        return self.outcome.name

    def sent(self, field: Field) -> str:
        return at(f"{self.name}.request", field.place)


def data_fields(client: Client, operation: Operation, instance: Instance | None = None) -> list[Field]:
    """The body fields that are the client's to choose. An update leaves out the key, which would move the record."""
    recipe, graph = client.memory.recipes[operation], client.graph
    return [
        field
        for field in graph.fields(operation)
        if is_optional_data(graph, operation, field)
        and field.place not in recipe.omit
        and field.place not in recipe.values
        and field.name not in graph.hints.values
        and f"{operation.name} {field.name}" not in graph.hints.values
        and not mentions(field.name, _MANAGED)
        and not (instance and client.is_key(instance, field))
    ]


def record_schema(client: Client, resource: Resource) -> Schema:
    """What the document says that a record looks like."""
    traits = client.memory.traits[resource]
    if resource.read and traits.envelope is not None:
        return resource.read.returns.at(traits.envelope)
    if resource.listing and traits.listing:
        return resource.listing.returns.at(traits.listing.paging.items).items
    return resource.creators[0].returns


def volatile(client: Client, resource: Resource) -> list[str]:
    traits = client.memory.traits[resource]
    return sorted({*traits.volatile, *(name for name in traits.sample if mentions(name, _MOVING))})


def is_readable(client: Client, resource: Resource, field: Field, echo: Any = None) -> bool:
    """Whether a read should show the field in the form in which it was written."""
    traits, shown = client.memory.traits[resource], record_schema(client, resource).properties.get(field.name)
    if (
        field.schema.get("writeOnly")
        or field.name in traits.volatile
        or field.schema.get("format") in ("binary", "byte")
    ):
        return False
    if shown and (
        any(map(shown.get, ("readOnly", "writeOnly", "deprecated"))) or "deprecated" in shown.description.lower()
    ):
        return False
    if "base64" in field.description.lower():
        return False
    echo = echo if len(record_schema(client, resource).properties) < 2 else None
    seen = traits.sample.get(field.name, echo.get(field.name, MISSING) if isinstance(echo, dict) else MISSING)
    kind = field.schema.type.replace("integer", "number")
    if shown and shown.type:
        return shown.type.replace("integer", "number") == kind and shown.items.type == field.schema.items.type
    return seen is not MISSING and _JSON_TYPES.get(type(seen)) == kind


def new_values(client: Client, operation: Operation, fields: Iterable[Field], old: Any = None) -> dict[Place, Any]:
    """A value for each field that differs from its old one, or from its default."""
    values = {}
    for field in fields:
        taken = old.get(field.name) if isinstance(old, dict) else field.schema.get("default", False)
        value = generate(field, client.memory.recipes[operation], client.values, False)
        if value == taken or field.schema.type == "object" or (field.schema.type == "boolean" and taken is None):
            value = client.values.other(field.schema, field.name, taken)
        if value is not None:
            values[field.place] = value
    return values


def write(
    client: Client,
    operation: Operation,
    on: Instance | Context | None,
    values: dict[Place, Any],
    *,
    learn: bool = False,
    fresh: bool = False,
    adjust: Callable[[Draft], None] | None = None,
) -> Episode[Write | None]:
    """Send as many of the values as the service takes. With `learn`, the refused ones are not offered again."""
    recipe, values = client.memory.recipes[operation], dict(values)
    fields = {field.place: field for field in client.graph.fields(operation)}
    refers = operation in client.graph.creates and not recipe.fresh and bool(client.graph.referents(operation))
    wanted, retried = set(values), False
    for _ in range((5 if learn else 2) + refers):
        if (
            draft := (yield from client.draft(operation, on, values, recipe=recipe.copy(fresh=fresh or recipe.fresh)))
        ) is None:
            return None
        if adjust:
            adjust(draft)
        outcome = yield draft.step
        if outcome.ok:
            recipe.fresh |= retried and values.keys() == wanted
            if isinstance(on, Instance) and operation not in client.graph.creates.keys() - on.resource.updates:
                on.after.append(outcome.name)
            return Write(
                draft,
                outcome,
                [f for f in data_fields(client, operation) if dig(outcome.view["request"], f.place) is not MISSING],
            )
        if client.learns_mail_domain(outcome):
            addressed = [fields[place] for place, value in values.items() if "@" in str(value) and place in fields]
            values |= new_values(client, operation, addressed)
            continue
        offered = [fields[place] for place in values if place in fields]
        optional = [field for field in offered if not field.required and field.place not in recipe.extra]
        if refers and not fresh:  # the record that it refers to may be used up
            fresh = retried = True
            continue
        suspects = (
            list(blamed(offered, outcome))
            or [f for f in optional if not f.is_scalar]
            or [f for f in optional if not f.is_free_text][::2]
            or optional[::-2]
        )
        if outcome.blocked or not suspects:
            return None
        for field in suspects:
            del values[field.place]
            if learn and field in optional:
                recipe.omit.add(field.place)
    return None


def create_with(
    client: Client,
    resource: Resource,
    values: dict[Place, Any] | None = None,
    on: Context | None = None,
    adjust: Callable[[Draft], None] | None = None,
    fresh: bool = False,
) -> Episode[tuple[Instance, Write] | None]:
    """A new record with these values; by default, with a value in every field."""
    if (creator := client.creator(resource)) is None:
        return None
    fields = [f for f in data_fields(client, creator) if not f.required and not restricts(f)]
    made = yield from write(
        client,
        creator,
        on,
        new_values(client, creator, fields) if values is None else values,
        learn=values is None,
        fresh=fresh,
        adjust=adjust,
    )
    instance = made and (yield from client.made(made.draft, made.outcome))
    return (instance, made) if made and instance else None


def restricts(field: Field) -> bool:
    """A record that starts out archived or closed would refuse what the probes then ask of it."""
    return mentions(
        field.name, STATE_WORDS | vocabulary("archived locked closed deleted disabled hidden draft visibility public")
    )
