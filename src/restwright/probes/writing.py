"""Writing every field of a record and reading it back: the steps that several families share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from restwright.discovery import Client, Draft, Field, Instance, Resource
from restwright.discovery.drafting import Context, generate, is_optional_data
from restwright.discovery.fields import Place
from restwright.discovery.instances import record_place
from restwright.discovery.recipes import blamed
from restwright.discovery.views import Kind, View, kinds, view
from restwright.probes.case import expect
from restwright.probes.phrases import quote
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Ground, at
from restwright.spec import Operation, Schema
from restwright.values.strings import date_kind
from restwright.words import mentions, noun, vocabulary

STATE_WORDS = vocabulary("status state stage phase")
_PLAIN_FIELDS = 14
_TAGS = vocabulary("tag label keyword category topic")
_MANAGED = vocabulary("created updated modified timestamp owner author creator")
_MOVING = vocabulary("updated modified version revision etag last seen accessed view views visits hits")
_CONDITIONAL = (
    r"\b(only|ignored?|if|unless|when|requires?|deprecated|cannot|can't|immutable|computed|overrid\w+|default)\b"
)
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
        if value == taken or value == {} or (field.schema.type == "boolean" and taken is None):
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
    refers = (
        operation in client.graph.creates
        and not recipe.fresh
        and any(f.required for f in client.graph.references(operation))
    )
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
    fields = [f for f in data_fields(client, creator) if not f.required and not _restricts(f)]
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


def _restricts(field: Field) -> bool:
    """A record that starts out archived or closed would refuse what the probes then ask of it."""
    return mentions(
        field.name, STATE_WORDS | vocabulary("archived locked closed deleted disabled hidden draft visibility public")
    )


def settle(seen: View, written: Outcome, condition: str) -> None:
    """After a 202 the change may take a moment to show."""
    if written.status == 202:
        seen.step.until = condition


def read_back(
    client: Client, instance: Instance, written: Write, views: Iterable[Kind] | None = None
) -> Episode[View | None]:
    """Check that each view shows what was written. Returns the first view."""
    resource, traits = instance.resource, client.memory.traits[instance.resource]
    wrap = record_place(written.outcome.body, resource.name)
    echo, echoed = dig(written.outcome.body, wrap), at(f"{written.name}.body", wrap)
    fields = [field for field in written.fields if is_readable(client, resource, field, echo)]
    first: View | None = None
    for kind in views or kinds(traits):
        if (seen := (yield from view(client, instance, kind))) is None:
            continue
        if first is None:
            for field in fields:
                _expect_stored(client, seen, written, field, at(echoed, [field.name]), resource)
            if written.outcome is instance.outcome:
                summary = f"A new {resource.label} cannot be read back."
                control = f"{written.name}.ok and " + (f"{seen.name}.status < 500" if kind == "item" else seen.reliable)
                expect(
                    seen.step,
                    "lost-record",
                    f"{seen.name}.ok" if kind == "item" else seen.shows,
                    summary,
                    given=control,
                    blame=written.draft.operation,
                )
            settle(seen, written.outcome, " and ".join([seen.shows, *(check.expect for check in seen.step.checks)]))
        else:
            _expect_agreement(seen, first, written, fields, resource)
        verdicts = (yield seen.step).verdicts
        traits.writable |= {v.check.field for v in verdicts if v.result == "passed" and v.check.name == "lost-write"}
        first = first or seen
    return first


def _expect_stored(client: Client, seen: View, written: Write, field: Field, echoed: str, resource: Resource) -> None:
    stored, sent, operation = at(seen.record, [field.name]), written.sent(field), written.draft.operation
    claim, control = f"same({stored}, {sent})", f"{written.name}.ok and {seen.shows}"
    doubtful = quote(_CONDITIONAL, field.description) or not field.schema.type or mentions(field.name, STATE_WORDS)
    # In a large body, or a list of free words, a field that never sticks probably depends on something unsaid.
    intricate = len(client.graph.fields(operation)) > _PLAIN_FIELDS or (
        field.schema.type == "array" and noun(field.name) not in _TAGS
    )
    doubtful = doubtful or (intricate and field.name not in client.memory.traits[resource].writable)
    # Zero often stands for "not given", unless the document names it as a bound or gives another default.
    sent_zero = field.is_number and dig(written.outcome.view["request"], field.place) == 0
    doubtful = doubtful or (sent_zero and not field.schema.flat.keys() & {"minimum", "default"})
    ground: Ground = (
        "guess" if doubtful or field.schema.type == "object" or field.schema.items.type == "object" else "consistency"
    )
    summary = f"The {resource.label}'s {field.name} was accepted but does not read back."
    answered = dig(written.outcome.body, record_place(written.outcome.body, resource.name))
    if isinstance(answered, dict) and field.name in answered and (ground == "guess" or _is_exotic(written, field)):
        # The service's own answer is the witness. Where that openly shows another value, it may have its reasons:
        # escaping, a slug, a state that only it may set. Text that is cut short has none.
        cut = f" or {stored} and {stored} in {sent} and len({sent}) < 100" if ground != "guess" else ""
        control, ground = f"{control} and (same({echoed}, {sent}){cut})", "consistency"
    expect(seen.step, "lost-write", claim, summary, given=control, ground=ground, blame=operation, field=field.name)


def _is_exotic(written: Write, field: Field) -> bool:
    value = dig(written.outcome.view["request"], field.place)
    named = mentions(field.name, {"slug", "path", "handle", "url"})
    return isinstance(value, str) and not field.schema.enum and (named or not value.isascii() or "&" in value)


def _expect_agreement(seen: View, first: View, written: Write, fields: list[Field], resource: Resource) -> None:
    place = "its list" if seen.kind == "list" else "its parent"
    summary = f"The {resource.label} can be read, but is not in {place}."
    # A flag, a state or a date may take a record out of a list on purpose.
    if not any(_restricts(f) or f.schema.type == "boolean" or date_kind(f.name, f.schema) for f in written.fields):
        expect(seen.step, "missing-from-list", seen.shows, summary, given=f"{seen.reliable} and {first.shows}")
    for field in fields:
        here, there = at(seen.record, [field.name]), at(first.record, [field.name])
        summary = f"The {resource.label}'s {field.name} in {place} differs from the one read on its own."
        control = f"{first.shows} and {here} is not missing and {there} is not missing"
        expect(seen.step, "views-disagree", f"same({here}, {there})", summary, given=control, field=field.name)
