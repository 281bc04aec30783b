"""Input that the document forbids is refused, and a refusal leaves no trace."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.discovery import Client, Draft, Field, Instance, Resource
from restwright.discovery.drafting import generate
from restwright.discovery.fields import FREE_FIELD
from restwright.discovery.views import kinds, list_step, view
from restwright.probes.case import Case, expect
from restwright.probes.updates import expect_untouched, plain_fields, prepared
from restwright.probes.writing import data_fields, is_mark, is_readable, new_values
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Step, at
from restwright.spec import Operation, is_json
from restwright.values import Unique, edge_values, invalid_values

_MAX_FIELDS = 12


@dataclass(frozen=True)
class Breach:
    field: Field
    keyword: str  # the one that the value breaks
    value: Any


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    for operation in filter(client.works, dict.fromkeys([client.creator(resource), *resource.updates])):
        refuses = _updates if operation in resource.updates else _creations
        title = f"{operation.name} refuses values out of bounds"
        yield Case(title, refuses(client, resource, operation, malformed=False), resource, 1)
        title = f"{operation.name} refuses malformed bodies"
        yield Case(title, refuses(client, resource, operation, malformed=True), resource, 4)


def operation_cases(client: Client) -> Iterator[Case]:
    """Inputs whose effect cannot be read back. Here only a crash is a fault."""
    graph = client.graph
    covered = {operation for resource in client.memory.traits for operation in (*resource.creators, *resource.updates)}
    for operation in filter(client.works, graph.operations.values()):
        resource = graph.subject(operation)
        if operation not in covered and operation.method != "DELETE" and (graph.is_read(operation) or resource):
            yield Case(f"{operation.name} copes with odd input", _odd_input(client, operation), resource, 4)


def _breaches(client: Client, resource: Resource, operation: Operation, malformed: bool) -> list[Breach]:
    found = []
    for field in data_fields(client, operation, client.shared.get(resource))[:_MAX_FIELDS]:
        if field.schema is FREE_FIELD:
            continue
        for keyword, value in invalid_values(field.schema, client.values.rng):
            if (keyword == "type") == malformed:
                found.append(Breach(field, keyword, value))
        if malformed and field.required:
            found.append(Breach(field, "required", MISSING))
            if not field.schema.nullable:
                found.append(Breach(field, "null", None))
    if operation.body and not is_json(operation.body.type):  # in a form, everything is text
        return [b for b in found if b.field.schema.type != "string" or b.keyword not in ("type", "null")]
    return found


def _creations(client: Client, resource: Resource, creator: Operation, malformed: bool) -> Episode[None]:
    context = None  # what a refused request referred to is still unused
    draft = outcome = None
    for breach in _breaches(client, resource, creator, malformed):
        draft = yield from client.draft(creator, context, {breach.field.place: breach.value}, stem="invalid")
        if draft is None:
            return
        outcome = yield from _send_invalid(client, resource, draft, breach, None)
        context = None if outcome.ok else draft.context
    if draft and outcome and outcome.refused:
        yield from _left_nothing(client, resource, draft, outcome)


def _updates(client: Client, resource: Resource, update: Operation, malformed: bool) -> Episode[None]:
    state = None
    for breach in _breaches(client, resource, update, malformed):
        state = state or (yield from prepared(client, resource))
        if state is None:
            return
        # Valid changes ride along, to show whether a refused update is applied in part.
        watched = [field for field in plain_fields(client, update, state.instance) if field is not breach.field][:2]
        values = new_values(client, update, watched, state.old) | {breach.field.place: breach.value}
        draft = yield from client.draft(update, state.instance, values, stem="invalid")
        if draft is None:
            return
        outcome = yield from _send_invalid(client, resource, draft, breach, state.instance)
        after = (yield from view(client, state.instance, stem="after")) if outcome.refused else None
        if after:
            if is_readable(client, resource, breach.field):
                watched.append(breach.field)
            expect_untouched(after, state.before, watched, outcome.name, update)
            outcome = yield after.step
        if not after or outcome.failures:  # the record has changed
            state = None


def _send_invalid(
    client: Client, resource: Resource, draft: Draft, breach: Breach, instance: Instance | None
) -> Episode[Outcome]:
    """Coercing or ignoring bad input is a matter of taste. Storing it is not."""
    field, step = breach.field, draft.name
    accepted = f"A value of {field.name} that breaks `{breach.keyword}` was accepted"
    if breach.keyword in ("required", "null") or not is_readable(client, resource, field):
        expect(
            draft.step,
            "invalid-input-tolerated",
            f"{step}.refused",
            f"{accepted}.",
            given=f"{step}.status < 500",
            ground="convention",
            cause=breach.keyword,
        )
        return (yield draft.step)

    def expect_not_stored(on: Step, claim: str, control: str) -> None:
        expect(
            on,
            "invalid-input-accepted",
            claim,
            f"{accepted} and stored.",
            given=control,
            ground="schema",
            blame=draft.operation,
            field=field.name,
            habit=resource.kind,
        )

    sent, echoed = at(f"{step}.request", field.place), client.memory.traits[resource].in_answer(step, field.name)
    expect_not_stored(draft.step, f"{step}.refused", f"{step}.refused or {step}.ok and {echoed} == {sent}")
    outcome = yield draft.step
    if not outcome.ok or outcome.value(echoed) is not MISSING:
        return outcome
    instance = instance or (yield from client.made(draft, outcome))
    if instance is None:
        return outcome
    instance.after.append(step)
    seen = yield from view(client, instance)
    if seen:
        expect_not_stored(seen.step, f"{at(seen.record, [field.name])} != {sent}", f"{step}.status < 500")
        yield seen.step
    return outcome


def _left_nothing(client: Client, resource: Resource, draft: Draft, refused: Outcome) -> Episode[None]:
    """A refused creation is not in the list."""
    fields = [field for field in data_fields(client, draft.operation) if is_readable(client, resource, field)]
    mark = next((field for field in fields if is_mark(dig(draft.step.body, field.place[1:]))), None)
    sibling = client.shared.get(resource)
    if not mark or not sibling or "list" not in kinds(client.memory.traits[resource]):
        return
    step = yield from list_step(client, sibling)
    if step is None:
        return
    expect(
        step,
        "refused-write-applied",
        f"find({step.name}.items, {mark.name!r}, {at(f'{refused.name}.request', mark.place)}) is missing",
        f"A refused {resource.label} was created all the same.",
        given=f"{refused.name}.refused",
        blame=draft.operation,
    )
    yield step


def _odd_input(client: Client, operation: Operation) -> Episode[None]:
    fields, on = data_fields(client, operation), None
    if client.graph.is_read(operation):
        fields = [field for field in client.graph.fields(operation) if field.place[0] == "query"] + fields
        fields = [field for field in fields if client.graph.fixed(operation, field) is MISSING]
    else:
        subject = client.graph.subject(operation)
        on = (yield from client.create(subject)) if subject else None
        if on is None:
            return
    for field in fields[:_MAX_FIELDS]:
        for value in _odd_values(client, operation, field):
            draft = yield from client.draft(operation, on, {field.place: value})
            if draft:
                yield draft.step


def _odd_values(client: Client, operation: Operation, field: Field) -> Iterator[Any]:
    rng = client.values.rng
    if not field.required:
        yield generate(field, client.memory.recipes[operation], client.values, False)
    for _, value in invalid_values(field.schema, rng)[:1]:
        yield Unique.of("??????", rng) if isinstance(value, dict) and not field.in_body else value
    yield from edge_values(field.schema, field.name, rng)[:1]
