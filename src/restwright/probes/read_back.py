"""Checking that each view of a record shows what was written."""

from collections.abc import Iterable

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.fields import Place
from restwright.discovery.instances import record_place
from restwright.discovery.views import Kind, View, kinds, view
from restwright.probes.case import expect
from restwright.probes.phrases import quote
from restwright.probes.writing import STATE_WORDS, Write, is_readable, record_schema, restricts
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Ground, at
from restwright.spec import Schema
from restwright.values.strings import date_kind
from restwright.words import mentions, noun, vocabulary

_PLAIN_FIELDS = 14
_TAGS = vocabulary("tag label keyword category topic")
_REWRITTEN = vocabulary("slug path handle url phone mobile position order rank index key")
_MANY_SPELLINGS = ("time", "duration", "time-delta", "ipv6")
CONDITIONAL = (
    r"\b(only|ignored?|if|unless|when|requires?|deprecated|cannot|can't|immutable|computed|overrid\w+|always"
    r"|returned as|whole|nearest|clamp\w*|normali[sz]\w*|saniti[sz]\w*|mask\w*|convert\w*|truncat\w*|generat\w*)\b"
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
    echo = dig(written.outcome.body, record_place(written.outcome.body, resource.name))
    fields = [field for field in written.fields if is_readable(client, resource, field, echo)]
    # After an update of the field by which a list is searched for the record, it would not be found there.
    renamed = written.outcome is not instance.outcome and any(f.name == traits.identity for f in written.fields)
    first: View | None = None
    for kind in views or kinds(traits):
        if kind != "item" and renamed:
            continue
        if (seen := (yield from view(client, instance, kind))) is None:
            continue
        if first is None:
            for field in fields:
                for part in [field, *_parts(field, record_schema(client, resource).at((field.name,)))]:
                    _expect_stored(client, seen, written, part, part.place[len(field.place) - 1 :], resource)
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


def _parts(field: Field, shown: Schema) -> list[Field]:
    """The scalars in a small object that the document has in both the request and the response."""
    inner = [
        Field((*field.place, name), child, False, child.description) for name, child in field.schema.properties.items()
    ]
    plain = [f for f in inner if f.is_scalar and not (f.looks_like_id or f.is_secret or f.schema.get("writeOnly"))]
    return [f for f in plain if shown.at((f.name,)).type == f.schema.type and not quote(CONDITIONAL, field.description)]


def _expect_stored(client: Client, seen: View, written: Write, field: Field, key: Place, resource: Resource) -> None:
    """`key` is where the field is in the record."""
    if dig(written.outcome.view["request"], field.place) is MISSING:
        return
    wrap = record_place(written.outcome.body, resource.name)
    stored, echoed, sent = at(seen.record, key), at(f"{written.name}.body", (*wrap, *key)), written.sent(field)
    if field.schema.type == "string" and field.schema.get("format") == "decimal":
        sent = f"number({sent})"
    claim, control, operation = (
        f"same({stored}, {sent})",
        f"{written.name}.ok and {seen.shows}",
        written.draft.operation,
    )
    doubtful = quote(CONDITIONAL, field.description) or not field.schema.type or mentions(field.name, STATE_WORDS)
    doubtful = doubtful or field.schema.get("format") in _MANY_SPELLINGS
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
    summary = f"The {resource.label}'s {'.'.join(key)} was accepted but does not read back."
    answered = dig(written.outcome.body, wrap)
    if isinstance(answered, dict) and key[0] in answered and (ground == "guess" or _is_exotic(written, field)):
        # The service's own answer is the witness. Where that openly shows another value, it may have its reasons:
        # escaping, a slug, a state that only it may set. Text that is cut short or garbled has none.
        damaged = (
            f" or {stored} and ({stored} in {sent} and len({sent}) < 100 or '?' in {stored} or '\\ufffd' in {stored})"
        )
        cut = damaged if ground != "guess" and not mentions(field.name, _REWRITTEN) else ""
        control, ground = f"{control} and (same({echoed}, {sent}){cut})", "consistency"
    control += f" and ({sent} or {stored} is not missing or {echoed} is not missing)"  # zero may be left out
    expect(seen.step, "lost-write", claim, summary, given=control, ground=ground, blame=operation, field=".".join(key))


def _is_exotic(written: Write, field: Field) -> bool:
    value = dig(written.outcome.view["request"], field.place)
    odd = isinstance(value, str) and (not value.isascii() or "&" in value)
    return not field.schema.enum and (odd or mentions(field.name, _REWRITTEN))


def _expect_agreement(seen: View, first: View, written: Write, fields: list[Field], resource: Resource) -> None:
    place = "its list" if seen.kind == "list" else "its parent"
    summary = f"The {resource.label} can be read, but is not in {place}."
    # A flag, a state or a date may take a record out of a list on purpose.
    if not any(restricts(f) or f.schema.type == "boolean" or date_kind(f.name, f.schema) for f in written.fields):
        expect(seen.step, "missing-from-list", seen.shows, summary, given=f"{seen.reliable} and {first.shows}")
    for field in fields:
        here, there = at(seen.record, [field.name]), at(first.record, [field.name])
        summary = f"The {resource.label}'s {field.name} in {place} differs from the one read on its own."
        control = f"{first.shows} and {here} is not missing and {there} is not missing"
        expect(seen.step, "views-disagree", f"same({here}, {there})", summary, given=control, field=field.name)
