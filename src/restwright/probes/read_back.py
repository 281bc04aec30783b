"""Checking that each view of a record shows what was written."""

from collections.abc import Iterable

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.places import Place
from restwright.discovery.views import Kind, View, kinds, view
from restwright.facts import SERVICE
from restwright.facts.behaviour import OMITS_ZERO
from restwright.facts.structure import LAG
from restwright.probes.case import expect, field_subject
from restwright.probes.writing import Write, is_readable, record_schema
from restwright.readers.forms import date_kind, is_clock_or_duration
from restwright.readers.keys import record_place
from restwright.readers.prose import names
from restwright.readers.prose.writes import is_conditional
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Ground, at
from restwright.spec import Schema

_PLAIN_FIELDS = 14
_MANY_SPELLINGS = ("time", "duration", "time-delta", "ipv6")


def settle(client: Client, seen: View, written: Outcome, condition: str = "") -> None:
    """After a 202, or where reads lag, wait for the condition. By default it is that the view's checks hold."""
    if written.status == 202 or client.facts.value(LAG, SERVICE):
        seen.step.until = condition or " and ".join([seen.shows, *(check.expect for check in seen.step.checks)])


def read_back(
    client: Client, instance: Instance, written: Write, views: Iterable[Kind] | None = None
) -> Episode[View | None]:
    """Check that each view shows what was written. Returns the first view."""
    resource, traits = instance.resource, client.memory.traits[instance.resource]
    echo = dig(written.outcome.body, record_place(written.outcome.body, resource.name))
    fields = [field for field in written.fields if is_readable(client, resource, field, echo)]
    is_new = written.outcome is instance.outcome
    # After an update of the field by which a list is searched for the record, it would not be found there.
    renamed = not is_new and any(field.name == traits.identity for field in written.fields)
    first: View | None = None
    for kind in views or kinds(traits):
        seen = None if renamed and kind != "item" else (yield from view(client, instance, kind))
        if seen is None:
            continue
        if first:
            expect_agreement(seen, first, written, fields, resource)
            yield seen.step
            continue
        first = seen
        for field in fields:
            expect_stored(client, seen, written, field, (field.name,), resource)
            for part in _parts(field, record_schema(client, resource).at((field.name,))):
                expect_stored(client, seen, written, part, (field.name, part.name), resource)
        if is_new:
            _expect_found(seen, written, resource)
        settle(client, seen, written.outcome)
        outcome = yield seen.step
        _learn(client, resource, seen, outcome, [field for field in fields if _is_zero(written, field)])
    return first


def _learn(client: Client, resource: Resource, seen: View, outcome: Outcome, zeros: list[Field]) -> None:
    """Which fields keep what is written, and which are left out when they are zero."""
    passed = [verdict.check for verdict in outcome.verdicts if verdict.result == "passed"]
    client.memory.traits[resource].writable |= {check.field for check in passed if check.name == "lost-write"}
    failed = {verdict.check.field for verdict in outcome.failures}
    record = outcome.value(seen.record) if outcome.ok else None
    for field in zeros:
        if isinstance(record, dict) and field.name not in record and field.name not in failed:
            evidence = "Neither the answer to the write nor a read showed it, or any other such value."
            client.facts.confirm(OMITS_ZERO, field_subject(resource, field.name), True, evidence)


def _parts(field: Field, shown: Schema) -> list[Field]:
    """The scalars in a small object that the document has in both the request and the response."""
    if is_conditional(field.description):
        return []
    inner = [
        Field((*field.place, name), child, False, child.description) for name, child in field.schema.properties.items()
    ]
    plain = [f for f in inner if f.is_scalar and not (f.looks_like_id or f.is_secret or f.schema.get("writeOnly"))]
    return [part for part in plain if shown.at((part.name,)).type == part.schema.type]


def _expect_found(seen: View, written: Write, resource: Resource) -> None:
    on_its_own = seen.kind == "item"
    answered = f"{seen.name}.status < 500" if on_its_own else seen.reliable
    expect(
        seen.step,
        "lost-record",
        f"{seen.name}.ok" if on_its_own else seen.shows,
        f"A new {resource.label} cannot be read back.",
        given=f"{written.name}.ok and {answered}",
        blame=written.draft.operation,
    )


def expect_stored(client: Client, seen: View, written: Write, field: Field, key: Place, resource: Resource) -> None:
    """The view shows what was sent in the field. `key` is where the field is in the record."""
    if written.value(field) is MISSING:
        return
    name = ".".join(key)
    wrap = record_place(written.outcome.body, resource.name)
    stored = at(seen.record, key)
    echoed = at(f"{written.name}.body", (*wrap, *key))
    sent = written.sent(field)
    if field.schema.type == "string" and field.schema.get("format") == "decimal":
        sent = f"number({sent})"
    control = f"{written.name}.ok and {seen.shows}"
    ground: Ground = "guess" if _may_be_overruled(client, resource, written, field) else "consistency"
    is_echoed = dig(written.outcome.body, (*wrap, key[0])) is not MISSING
    if is_echoed and (ground == "guess" or _is_exotic(written, field)):
        # The service's own answer is the witness. Where that openly shows another value, it may have its reasons:
        # escaping, a slug, a state that only it may set. Text that is cut short or garbled has none.
        witness = f"same({echoed}, {sent})"
        if ground != "guess" and not names.is_rewritten(field.name):
            cut_short = f"{stored} in {sent} and len({sent}) < 100"
            witness += f" or {stored} and ({cut_short} or '?' in {stored} or '\\ufffd' in {stored})"
        control += f" and ({witness})"
        ground = "consistency"
    if field.schema.type == "string" and key[0] not in client.memory.traits[resource].sample:
        shown_elsewhere = f"any({seen.record}[key] == {sent} for key in {seen.record})"
        control += f" and ({stored} is not missing or not {sent} or not {shown_elsewhere})"  # under another name
    if _is_zero(written, field):
        if client.facts.value(OMITS_ZERO, field_subject(resource, name)):
            control += f" and {stored} not in [null, missing]"
        else:  # a service that leaves zeros out does so in the answer to the write too
            control += f" and ({stored} is not missing or {echoed} is not missing)"
    claim = f"same({stored}, {sent})"

    def expect_claim(given: str, ground: Ground) -> None:
        expect(
            seen.step,
            "lost-write",
            claim,
            f"The {resource.label}'s {name} was accepted but does not read back.",
            given=given,
            ground=ground,
            blame=written.draft.operation,
            field=name,
            habit=field_subject(resource, name),
        )

    if field.schema.type != "number" and field.schema.get("format") != "decimal":
        expect_claim(control, ground)
        return
    # A service may keep fewer places than it is sent, if it does so openly. Losing all of them is worth a question.
    gap = f"abs({stored} - {sent})"
    is_open = f"({echoed} is missing or same({echoed}, {stored}))"
    is_rounded = f"{stored} not in [null, missing] and not {claim} and {gap} <= 0.5 and {is_open}"
    expect_claim(f"{control} and not ({is_rounded})", ground)
    expect_claim(f"{control} and {is_rounded} and {gap} > 0.05", "guess")


def _may_be_overruled(client: Client, resource: Resource, written: Write, field: Field) -> bool:
    """Whether a correct service might not show what was sent."""
    schema = field.schema
    if is_conditional(field.description) or names.is_state(field.name) or schema.get("format") in _MANY_SPELLINGS:
        return True
    if is_clock_or_duration(written.value(field)) or _is_filled_by_the_service(client, resource, written, field):
        return True
    if written.repeats(field):  # such as a version tag, which the update then moves on
        return True
    if schema.type in ("", "object") or schema.items.type == "object":
        return True
    # Zero often stands for "not given", unless the document names it as a bound or gives another default.
    if field.is_number and written.value(field) == 0 and not schema.flat.keys() & {"minimum", "default"}:
        return True
    # In a large body, or a list of free words, a field that never sticks probably depends on something unsaid.
    is_large = len(client.graph.fields(written.draft.operation)) > _PLAIN_FIELDS
    is_free_list = schema.type == "array" and not names.holds_tags(field.name)
    return (is_large or is_free_list) and field.name not in client.memory.traits[resource].writable


def _is_filled_by_the_service(client: Client, resource: Resource, written: Write, field: Field) -> bool:
    """A checksum or a finishing time: free text that a new record has unasked, and that no write has yet set."""
    traits, schema = client.memory.traits[resource], field.schema
    if written.draft.operation not in resource.creators or field.required or field.name in traits.writable:
        return False
    is_free_text = schema.type == "string" and not schema.enum and "default" not in schema.flat
    return is_free_text and bool(traits.sample.get(field.name))


def _is_zero(written: Write, field: Field) -> bool:
    return bool(written.value(field) == 0)  # false is 0 too


def _is_exotic(written: Write, field: Field) -> bool:
    value = written.value(field)
    is_odd = isinstance(value, str) and (not value.isascii() or "&" in value)
    return not field.schema.enum and (is_odd or names.is_rewritten(field.name))


def expect_agreement(seen: View, first: View, written: Write, fields: list[Field], resource: Resource) -> None:
    """A further view has the record, and shows these fields as the first one did."""
    place = "its list" if seen.kind == "list" else "its parent"
    if not any(map(_may_hide, written.fields)):
        summary = f"The {resource.label} can be read, but is not in {place}."
        expect(seen.step, "missing-from-list", seen.shows, summary, given=f"{seen.reliable} and {first.shows}")
    for field in fields:
        here, there = at(seen.record, [field.name]), at(first.record, [field.name])
        expect(
            seen.step,
            "views-disagree",
            f"same({here}, {there})",
            f"The {resource.label}'s {field.name} in {place} differs from the one read on its own.",
            given=f"{first.shows} and {here} is not missing and {there} is not missing",
            field=field.name,
            habit=seen.step.operation,
        )


def _may_hide(field: Field) -> bool:
    """A flag, a state or a date may take a record out of a list on purpose."""
    return names.restricts(field.name) or field.schema.type == "boolean" or bool(date_kind(field.name, field.schema))
