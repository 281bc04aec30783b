"""Updates take effect, touch nothing else, can be repeated, and respect preconditions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.views import View, kinds, view
from restwright.probes.case import Case, a, expect
from restwright.probes.phrases import quote
from restwright.probes.read_back import CONDITIONAL, read_back, settle
from restwright.probes.round_trips import edge_row
from restwright.probes.writing import (
    STATE_WORDS,
    create_with,
    data_fields,
    is_readable,
    new_values,
    record_schema,
    restricts,
    volatile,
    write,
)
from restwright.runner import Episode
from restwright.scenario import MISSING, Ground, at, ref
from restwright.spec import Operation
from restwright.words import mentions

_OMITTED = r"(omitted|left out|not (sent|given|provided|specified|included))"
_RESETS = rf"{_OMITTED}.*\b(default|cleared|reset|removed|null)"
_KEEPS = rf"{_OMITTED}.*\b(keep|kept|unchanged|retain|preserved)|only the .* (are|will be) (changed|updated)"
_NULL_KEEPS = r"\bnull\b.*\b(ignor|unchanged|keep|kept|retain|no effect|not (be )?(chang|updat))|non-null"
_NULL_CLEARS = r"\bnull\b.*\b(clear|remove|unset|erase)|\b(clear|remove|unset|erase).*\bnull\b"


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if not kinds(client.memory.traits[resource]):
        return
    for update in filter(client.works, resource.updates):
        subject = f"{update.method} on {a(resource)}"
        yield Case(f"{subject} reads back", _takes_effect(client, resource, update), resource, 0)
        verb = "keeps" if _keeps_the_rest(update) else "resets"
        for which, depth in ((0, 1), (-1, 3)):
            yield Case(
                f"{subject} {verb} the fields that it leaves out" + ", whichever it changes" * bool(which),
                _rest(client, resource, update, which),
                resource,
                depth,
            )
        yield Case(f"{subject} can set empty and edge values", _edges(client, resource, update), resource, 2)
        yield Case(f"{subject} clears the fields that it sets to null", _clears(client, resource, update), resource, 2)
        yield Case(f"{subject} can be repeated and leaves others alone", _repeat(client, resource, update), resource, 3)
        for field in client.graph.fields(update):
            if field.is_precondition and (
                not field.in_body
                or field.required
                or field.schema.get("writeOnly")
                or field.description
                or "expected" in field.name.lower()
            ):
                yield Case(
                    f"{subject} is refused with a stale {field.name}",
                    _stale(client, resource, update, field),
                    resource,
                    1,
                )


def prepared(client: Client, resource: Resource) -> Episode[tuple[Instance, View, Any] | None]:
    """A record with a value in every field, a view of it, and what that view showed."""
    made = yield from create_with(client, resource)
    instance = made[0] if made else (yield from client.create(resource))
    if instance is None or (before := (yield from view(client, instance, stem="before"))) is None:
        return None
    record = (yield before.step).value(before.record)
    return (instance, before, record) if isinstance(record, dict) else None


def plain_fields(client: Client, update: Operation, instance: Instance) -> list[Field]:
    """Fields whose change should have no side effect, free text first."""
    fields = [
        f for f in data_fields(client, update, instance) if is_readable(client, instance.resource, f, instance.data)
    ]
    return sorted(
        (f for f in fields if not mentions(f.name, STATE_WORDS) and f.schema.type != "boolean"),
        key=lambda f: not f.is_free_text,
    )


def expect_untouched(after: View, before: View, fields: list[Field], refused: str, operation: Operation) -> None:
    """A refused write leaves these fields as they were."""
    if fields:
        claim = " and ".join(_as_before(after, before, f, refused) for f in fields)
        control = f"{refused}.refused and {before.shows} and {after.shows}"
        expect(
            after.step,
            "refused-write-applied",
            claim,
            "A refused request still changed the record.",
            given=control,
            blame=operation,
        )


def _as_before(after: View, before: View, field: Field, write: str) -> str:
    """A number may drift by itself, so only taking the value of the write counts against it."""
    now, unchanged = (
        at(after.record, [field.name]),
        f"{at(after.record, [field.name])} == {at(before.record, [field.name])}",
    )
    return f"({unchanged} or {now} != {at(f'{write}.request', field.place)})" if field.is_number else unchanged


def _takes_effect(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    if state := (yield from prepared(client, resource)):
        instance, _, old = state
        values = new_values(client, update, data_fields(client, update, instance), old)
        if written := (yield from write(client, update, instance, values, learn=True)):
            yield from read_back(client, instance, written)


def _edges(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    if (state := (yield from prepared(client, resource))) is None:
        return
    fields = [f for f in data_fields(client, update, state[0]) if not mentions(f.name, STATE_WORDS)]
    rows = [edge_row(client, fields, row) for row in range(4)]
    empty = {place: value for row in rows for place, value in row.items() if not value}
    for values in filter(None, (empty, {place: value for place, value in rows[0].items() if value is not True})):
        if written := (yield from write(client, update, state[0], values)):
            yield from read_back(client, state[0], written, kinds(client.memory.traits[resource])[:1])


def _clears(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    shown, offered = record_schema(client, resource), data_fields(client, update)
    nullable = [
        field
        for field in offered
        if field.schema.nullable
        and shown.at((field.name,)).nullable
        and "default" not in field.schema.flat
        and not quote(_NULL_KEEPS, field.description, update.prose)
    ]
    if not nullable or (state := (yield from prepared(client, resource))) is None:
        return
    instance, before, old = state
    fields = [f for f in nullable if old.get(f.name) and is_readable(client, resource, f) and not restricts(f)]
    written = fields and (yield from write(client, update, instance, {field.place: None for field in fields}))
    if not written or (after := (yield from view(client, instance, stem="after"))) is None:
        return
    # Where every field may be null, that is often only a framework's way to say "not given".
    meant = "merge-patch" in str(written.draft.step.media_type) or not all(f.schema.nullable for f in offered)
    for field in fields:
        now, then = (at(seen.record, [field.name]) for seen in (after, before))
        promise = quote(_NULL_CLEARS, field.description, update.prose)
        ground: Ground = "schema" if meant and not quote(CONDITIONAL, field.description) else "guess"
        control = f"{written.name}.ok and {written.sent(field)} == null and {after.shows}"
        expect(
            after.step,
            "null-ignored",
            f"same({now}, null)",
            f"The {resource.label}'s {field.name} was set to null but keeps its value.",
            given=f"{control} and {now} in [null, missing, {then}]",
            ground="prose" if promise else ground,
            blame=update,
            field=field.name,
            quote=promise,
        )
    settle(after, written.outcome, " and ".join([after.shows, *(check.expect for check in after.step.checks)]))
    yield after.step


def _keeps_the_rest(update: Operation) -> bool:
    return not quote(_RESETS, update.prose) and bool(update.method == "PATCH" or quote(_KEEPS, update.prose))


def _rest(client: Client, resource: Resource, update: Operation, which: int) -> Episode[None]:
    """Change one field, and look at the others."""
    resets = quote(_RESETS, update.prose)
    keeps = _keeps_the_rest(update)
    if (
        not (keeps or resets or quote(r"\breplaces?\b", update.prose))
        or (state := (yield from prepared(client, resource))) is None
    ):
        return
    instance, before, old = state
    if len(fields := plain_fields(client, update, instance)) <= abs(which):
        return
    written = yield from write(client, update, instance, new_values(client, update, [fields[which]], old))
    if written is None or (after := (yield from view(client, instance, stem="after"))) is None:
        return
    skipped = {*(field.name for field in written.fields), *volatile(client, resource), "slug", "path"}
    known = [*client.graph.fields(resource.creators[0]), *client.graph.fields(update)] if keeps else fields
    for field in {
        f.name: f for f in known if f.in_body and f.name in old and f.name not in skipped and not f.is_precondition
    }.values():
        now, then = at(after.record, [field.name]), at(before.record, [field.name])
        control = f"{written.name}.ok and {before.shows} and {after.shows} and {written.sent(field)} is missing"
        usual = field.schema.get("default", client.memory.traits[resource].sample.get(field.name))
        if keeps:
            if field.is_number:  # it may drift by itself; a clobbered one goes back to where a new record starts
                control += f" and (not {now} or {now} in [{then}, {usual!r}])"
            summary = f"An update that did not mention {field.name} changed it."
            expect(
                after.step,
                "update-clobbers",
                f"same({now}, {then})",
                summary,
                given=control,
                blame=update,
                field=field.name,
                quote=quote(_KEEPS, update.prose),
            )
        elif not usual or "default" in field.schema.flat:
            summary = f"A replacement that left out {field.name} kept its old value."
            control += f" and (same({now}, {usual!r}) or {now} == {then})"
            expect(
                after.step,
                "replace-keeps",
                f"same({now}, {usual!r})",
                summary,
                given=control,
                ground="prose" if resets else "guess",
                blame=update,
                field=field.name,
                quote=resets,
            )
    yield after.step


def _repeat(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    bystander, state = (yield from prepared(client, resource)), (yield from prepared(client, resource))
    if not bystander or not state:
        return
    instance, _, old = state
    fields, ignored = plain_fields(client, update, instance), volatile(client, resource)
    written = yield from write(client, update, instance, new_values(client, update, fields, old))
    if not written or not fields or (once := (yield from view(client, instance, stem="once"))) is None:
        return
    yield once.step
    again = yield replace(
        written.draft.step, name=client.name("again"), body=ref(f"{written.name}.request.body"), after=[once.name]
    )
    for seen_instance, earlier, name, summary in (
        (instance, once, "not-idempotent", "Sending the same update again changed the record again."),
        (bystander[0], bystander[1], "bystander-changed", f"Updating one {resource.label} changed another."),
    ):
        if seen := (yield from view(client, seen_instance, stem="after")):
            claim = " and ".join(_as_before(seen, earlier, f, written.name) for f in fields if f.name not in ignored)
            ground: Ground = "guess" if name == "not-idempotent" and update.method != "PUT" else "consistency"
            expect(
                seen.step,
                name,
                claim or "true",
                summary,
                given=f"{again.name}.ok and {earlier.shows} and {seen.shows}",
                ground=ground,
                blame=update,
            )
            yield seen.step


def _stale(client: Client, resource: Resource, update: Operation, field: Field) -> Episode[None]:
    if (state := (yield from prepared(client, resource))) is None:
        return
    instance, _, old = state
    fields = plain_fields(client, update, instance)
    if (stale := (yield from client.precondition(instance, field))) is MISSING or not fields:
        return
    first = yield from write(
        client, update, instance, new_values(client, update, fields[:1], old) | {field.place: stale}
    )
    current = yield from client.precondition(instance, field)
    before = yield from view(client, instance, stem="before")
    if not first or current is MISSING or not before:
        return
    values = new_values(client, update, fields, (yield before.step).value(before.record))
    if draft := (yield from client.draft(update, instance, values | {field.place: stale}, stem="stale")):
        control = f"{first.name}.ok and {stale['$']} != {current['$']} and {draft.name}.status < 500"
        expect(
            draft.step,
            "stale-write-accepted",
            f"{draft.name}.refused",
            f"An update with an outdated {field.name} was accepted.",
            given=control,
            field=field.name,
        )
        yield draft.step
        if after := (yield from view(client, instance, stem="after")):
            expect_untouched(after, before, fields, draft.name, update)
            yield after.step
