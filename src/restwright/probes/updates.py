"""Updates take effect, touch nothing else, can be repeated, and respect preconditions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.views import View, kinds, view
from restwright.probes.case import Case, a, believe, expect
from restwright.probes.read_back import read_back, settle
from restwright.probes.round_trips import edge_row
from restwright.probes.writing import (
    Write,
    create_with,
    data_fields,
    is_readable,
    new_values,
    record_schema,
    volatile,
    write,
)
from restwright.readers.prose import names
from restwright.readers.prose import writes as said
from restwright.runner import Episode
from restwright.scenario import MISSING, Ground, at, ref
from restwright.spec import Operation


@dataclass
class Prepared:
    """A record with a value in every field, a view of it, and what that view showed."""

    instance: Instance
    before: View
    old: dict[str, Any]


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if not kinds(client.memory.traits[resource]):
        return
    for update in filter(client.works, resource.updates):
        subject = f"{update.method} on {a(resource)}"
        yield Case(f"{subject} reads back", _takes_effect(client, resource, update), resource, 0)
        title = f"{subject} {'keeps' if _keeps_the_rest(update) else 'resets'} the fields that it leaves out"
        yield Case(title, _rest(client, resource, update, 0), resource, 1)
        yield Case(f"{title}, whichever it changes", _rest(client, resource, update, -1), resource, 3)
        yield Case(f"{subject} can set empty and edge values", _edges(client, resource, update), resource, 2)
        yield Case(f"{subject} clears the fields that it sets to null", _clears(client, resource, update), resource, 2)
        yield Case(f"{subject} can be repeated and leaves others alone", _repeat(client, resource, update), resource, 3)
        for field in filter(_guards_against_staleness, client.graph.fields(update)):
            title = f"{subject} is refused with a stale {field.name}"
            yield Case(title, _stale(client, resource, update, field), resource, 1)


def _guards_against_staleness(field: Field) -> bool:
    """An optional `version` that nothing is said about may only be there because reads and writes share a schema."""
    if not field.is_precondition:
        return False
    is_explained = field.schema.get("writeOnly") or field.description or names.is_expected_version(field.name)
    return bool(not field.in_body or field.required or is_explained)


def prepared(client: Client, resource: Resource) -> Episode[Prepared | None]:
    made = yield from create_with(client, resource)
    instance = made[0] if made else (yield from client.create(resource))
    before = instance and (yield from view(client, instance, stem="before"))
    if not instance or not before:
        return None
    settle(client, before, instance.outcome)
    outcome = yield before.step
    record = outcome.value(before.record)
    return Prepared(instance, before, record) if outcome.ok and isinstance(record, dict) else None


def plain_fields(client: Client, update: Operation, instance: Instance) -> list[Field]:
    """Fields whose change should have no side effect, free text first."""
    fields = [
        field
        for field in data_fields(client, update, instance)
        if is_readable(client, instance.resource, field, instance.data)
        and not names.is_state(field.name)
        and field.schema.type != "boolean"
    ]
    return sorted(fields, key=lambda field: not field.is_free_text)


def expect_untouched(after: View, before: View, fields: list[Field], refused: str, operation: Operation) -> None:
    """A refused write leaves these fields as they were."""
    if fields:
        expect(
            after.step,
            "refused-write-applied",
            " and ".join(_as_before(after, before, field, refused) for field in fields),
            "A refused request still changed the record.",
            given=f"{refused}.refused and {before.shows} and {after.shows}",
            blame=operation,
        )


def _as_before(after: View, before: View, field: Field, write: str) -> str:
    """A number may drift by itself, so only taking the value of the write counts against it."""
    now = at(after.record, [field.name])
    unchanged = f"{now} == {at(before.record, [field.name])}"
    return f"({unchanged} or {now} != {at(f'{write}.request', field.place)})" if field.is_number else unchanged


def _takes_effect(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    state = yield from prepared(client, resource)
    if state is None:
        return
    values = new_values(client, update, data_fields(client, update, state.instance), state.old)
    written = yield from write(client, update, state.instance, values, learn=True)
    if written:
        yield from read_back(client, state.instance, written)


def _edges(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    state = yield from prepared(client, resource)
    if state is None:
        return
    fields = [field for field in data_fields(client, update, state.instance) if not names.is_state(field.name)]
    rows = [edge_row(client, fields, row) for row in range(4)]
    empty = {place: value for row in rows for place, value in row.items() if not value}
    odd = {place: value for place, value in rows[0].items() if value is not True}
    for values in filter(None, (empty, odd)):
        written = yield from write(client, update, state.instance, values)
        if written:
            yield from read_back(client, state.instance, written, kinds(client.memory.traits[resource])[:1])


def _clears(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    shown, offered = record_schema(client, resource), data_fields(client, update)
    nullable = [
        field
        for field in offered
        if field.schema.nullable
        and shown.at((field.name,)).nullable
        and "default" not in field.schema.flat
        and is_readable(client, resource, field)
        and not names.restricts(field.name)
        and not said.null_keeps(update, field.description)
    ]
    state = (yield from prepared(client, resource)) if nullable else None
    fields = [field for field in nullable if state and state.old.get(field.name)]
    if state is None or not fields:
        return
    written = yield from write(client, update, state.instance, {field.place: None for field in fields})
    after = yield from view(client, state.instance, stem="after")
    if written is None or after is None:
        return
    # Where every field may be null, that is often only a framework's way to say "not given".
    is_meant = "merge-patch" in str(written.draft.step.media_type) or not all(f.schema.nullable for f in offered)
    for field in fields:
        now, then = at(after.record, [field.name]), at(state.before.record, [field.name])
        promise = believe(client, said.null_clears(update, field.description))
        ground: Ground = "prose" if promise else "guess"
        if is_meant and (promise or not said.is_conditional(field.description)):
            ground = "schema"
        sent_null = f"{written.name}.ok and {written.sent(field)} == null"
        expect(
            after.step,
            "null-ignored",
            f"same({now}, null)",
            f"The {resource.label}'s {field.name} was set to null but keeps its value.",
            given=f"{sent_null} and {after.shows} and {now} in [null, missing, {then}]",
            ground=ground,
            blame=update,
            field=field.name,
            quote=promise.evidence if promise else "",
            habit=update.name,
            fact=promise if ground == "prose" else None,
        )
    settle(client, after, written.outcome)
    yield after.step


def _keeps_the_rest(update: Operation) -> bool:
    return not said.resets_the_rest(update) and bool(update.method == "PATCH" or said.keeps_the_rest(update))


def _rest(client: Client, resource: Resource, update: Operation, which: int) -> Episode[None]:
    """Change one field, and look at the others."""
    keeps = _keeps_the_rest(update)
    if not (keeps or said.resets_the_rest(update) or said.replaces(update)):
        return
    state = yield from prepared(client, resource)
    fields = plain_fields(client, update, state.instance) if state else []
    if state is None or len(fields) <= abs(which):
        return
    written = yield from write(client, update, state.instance, new_values(client, update, [fields[which]], state.old))
    after = yield from view(client, state.instance, stem="after")
    if written is None or after is None:
        return
    if keeps:
        fields = [*client.graph.fields(resource.creators[0]), *client.graph.fields(update)]
    skipped = {*(field.name for field in written.fields), *volatile(client, resource)}
    for field in {field.name: field for field in fields if field.in_body}.values():
        may_move = field.name in skipped or field.is_precondition or names.follows_a_rename(field.name)
        if field.name in state.old and not may_move:
            expect_left_out = _expect_kept if keeps else _expect_reset
            expect_left_out(client, state, written, after, field)
    yield after.step


def _left_out(state: Prepared, written: Write, after: View, field: Field) -> str:
    return f"{written.name}.ok and {state.before.shows} and {after.shows} and {written.sent(field)} is missing"


def _at_first(client: Client, resource: Resource, field: Field) -> Any:
    """The value that a new record has."""
    return field.schema.get("default", client.memory.traits[resource].sample.get(field.name))


def _expect_kept(client: Client, state: Prepared, written: Write, after: View, field: Field) -> None:
    update = written.draft.operation
    now, then = at(after.record, [field.name]), at(state.before.record, [field.name])
    control = _left_out(state, written, after, field)
    if field.is_number:  # it may drift by itself; a clobbered one goes back to where a new record starts
        control += f" and (not {now} or {now} in [{then}, {_at_first(client, state.instance.resource, field)!r}])"
    promise = said.keeps_the_rest(update)
    expect(
        after.step,
        "update-clobbers",
        f"same({now}, {then})",
        f"An update that did not mention {field.name} changed it.",
        given=control,
        ground="consistency",
        blame=update,
        field=field.name,
        quote=promise.evidence if promise else "",
        habit=update.name,
        fact=None if update.method == "PATCH" else believe(client, promise),
    )


def _expect_reset(client: Client, state: Prepared, written: Write, after: View, field: Field) -> None:
    update = written.draft.operation
    usual = _at_first(client, state.instance.resource, field)
    if usual and "default" not in field.schema.flat:
        return
    now, then = at(after.record, [field.name]), at(state.before.record, [field.name])
    is_reset = f"same({now}, {usual!r})"
    promise = believe(client, said.resets_the_rest(update))
    expect(
        after.step,
        "replace-keeps",
        is_reset,
        f"A replacement that left out {field.name} kept its old value.",
        given=f"{_left_out(state, written, after, field)} and ({is_reset} or {now} == {then}) and {then} != {usual!r}",
        ground="prose" if promise else "guess",
        blame=update,
        field=field.name,
        habit=update.name,
        fact=promise,
    )


def _repeat(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    bystander = yield from prepared(client, resource)
    state = yield from prepared(client, resource)
    if not bystander or not state:
        return
    fields = plain_fields(client, update, state.instance)
    written = yield from write(client, update, state.instance, new_values(client, update, fields, state.old))
    once = yield from view(client, state.instance, stem="once")
    steady = [field for field in fields if field.name not in volatile(client, resource)]
    if not written or not once or not steady:
        return
    yield once.step
    same_body = ref(f"{written.name}.request.body")
    again = yield replace(written.draft.step, name=client.name("again"), body=same_body, after=[once.name])

    def unchanged(instance: Instance, earlier: View, name: str, summary: str, ground: Ground) -> Episode[None]:
        seen = yield from view(client, instance, stem="after")
        if seen:
            claim = " and ".join(_as_before(seen, earlier, field, written.name) for field in steady)
            control = f"{again.name}.ok and {earlier.shows} and {seen.shows}"
            expect(seen.step, name, claim, summary, given=control, ground=ground, blame=update)
            yield seen.step

    summary = "Sending the same update again changed the record again."
    ground: Ground = "consistency" if update.method == "PUT" else "guess"
    yield from unchanged(state.instance, once, "not-idempotent", summary, ground)
    summary = f"Updating one {resource.label} changed another."
    yield from unchanged(bystander.instance, bystander.before, "bystander-changed", summary, "consistency")


def _stale(client: Client, resource: Resource, update: Operation, field: Field) -> Episode[None]:
    state = yield from prepared(client, resource)
    if state is None:
        return
    instance = state.instance
    fields = plain_fields(client, update, instance)
    stale = yield from client.precondition(instance, field)
    if stale is MISSING or not fields:
        return
    values = new_values(client, update, fields[:1], state.old)
    first = yield from write(client, update, instance, values | {field.place: stale})
    current = yield from client.precondition(instance, field)
    before = yield from view(client, instance, stem="before")
    if not first or current is MISSING or not before:
        return
    shown = yield before.step
    values = new_values(client, update, fields, shown.value(before.record))
    draft = yield from client.draft(update, instance, values | {field.place: stale}, stem="stale")
    if draft is None:
        return
    expect(
        draft.step,
        "stale-write-accepted",
        f"{draft.name}.refused",
        f"An update with an outdated {field.name} was accepted.",
        given=f"{first.name}.ok and {stale['$']} != {current['$']} and {draft.name}.status < 500",
        field=field.name,
    )
    yield draft.step
    after = yield from view(client, instance, stem="after")
    if after:
        expect_untouched(after, before, fields, draft.name, update)
        yield after.step
