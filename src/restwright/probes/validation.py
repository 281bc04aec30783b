"""Input that the document forbids is refused, and a refusal leaves no trace."""

from collections.abc import Iterator
from typing import Any

from restwright.discovery import Client, Draft, Field, Instance, Resource
from restwright.discovery.drafting import generate
from restwright.discovery.fields import FREE_FIELD
from restwright.discovery.views import kinds, list_step, view
from restwright.probes.case import Case, expect
from restwright.probes.updates import expect_untouched, plain_fields, prepared
from restwright.probes.writing import data_fields, is_readable, new_values
from restwright.runner import Episode, Outcome
from restwright.scenario import MISSING, at
from restwright.spec import Operation, is_json
from restwright.values import Unique, edge_values, invalid_values

_MAX_FIELDS = 12
Breach = tuple[Field, str, Any]


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator = client.creator(resource)
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates])):
        yield Case(
            f"{operation.name} refuses values out of bounds",
            _writes(client, resource, operation, False),
            resource,
            1,
        )
        yield Case(
            f"{operation.name} refuses malformed bodies", _writes(client, resource, operation, True), resource, 4
        )


def operation_cases(client: Client) -> Iterator[Case]:
    """Inputs whose effect cannot be read back. Here only a crash is a fault."""
    graph = client.graph
    covered = {operation for resource in client.memory.traits for operation in (*resource.creators, *resource.updates)}
    for operation in filter(client.works, graph.operations.values()):
        resource = graph.subject(operation)
        if operation not in covered and operation.method != "DELETE" and (graph.is_read(operation) or resource):
            yield Case(f"{operation.name} copes with odd input", _odd_input(client, operation), resource, 4)


def _breaches(client: Client, fields: list[Field], malformed: bool) -> list[Breach]:
    found: list[Breach] = []
    for field in (field for field in fields[:_MAX_FIELDS] if field.schema is not FREE_FIELD):
        found += [
            (field, k, v) for k, v in invalid_values(field.schema, client.values.rng) if (k == "type") == malformed
        ]
        if malformed and field.required:
            found += [(field, "required", MISSING)] + [(field, "null", None)] * (not field.schema.nullable)
    return found


def _writes(client: Client, resource: Resource, operation: Operation, malformed: bool) -> Episode[None]:
    breaches = _breaches(client, data_fields(client, operation, client.shared.get(resource)), malformed)
    if operation.body and not is_json(operation.body.type):  # in a form, everything is text
        breaches = [
            breach for breach in breaches if breach[0].schema.type != "string" or breach[1] not in ("type", "null")
        ]
    updating, state, reuse = operation in resource.updates, None, None
    for field, keyword, value in breaches:
        if updating and state is None and (state := (yield from prepared(client, resource))) is None:
            return
        # Valid changes ride along, to show whether a refused update is applied in part.
        others = [f for f in plain_fields(client, operation, state[0]) if f is not field][:2] if state else []
        values = new_values(client, operation, others, state[2] if state else None) | {field.place: value}
        if (
            draft := (yield from client.draft(operation, state[0] if state else reuse, values, stem="invalid"))
        ) is None:
            return
        outcome = yield from _send_invalid(
            client, resource, draft, (field, keyword, value), state[0] if state else None
        )
        reuse = None if outcome.ok else draft.context
        if state and outcome.refused and (after := (yield from view(client, state[0], stem="after"))):
            expect_untouched(
                after, state[1], [*others, *[field] * is_readable(client, resource, field)], outcome.name, operation
            )
            state = None if (yield after.step).failures else state
        elif outcome.refused and (field, keyword, value) == breaches[-1]:
            yield from _left_nothing(client, resource, draft, outcome)
        elif not outcome.refused:
            state = None


def _send_invalid(
    client: Client, resource: Resource, draft: Draft, breach: Breach, instance: Instance | None
) -> Episode[Outcome]:
    field, keyword, _ = breach
    step, sent = draft.name, at(f"{draft.name}.request", field.place)
    summary = f"A value of {field.name} that breaks `{keyword}` was accepted"
    expect(
        draft.step,
        "invalid-input-tolerated",
        f"{step}.refused",
        f"{summary}.",
        given=f"{step}.status < 500",
        ground="convention",
        cause=keyword,
    )
    if keyword in ("required", "null") or not is_readable(client, resource, field):
        return (yield draft.step)
    # Coercing or ignoring bad input is a matter of taste. Storing it is not.
    stored, summary = client.memory.traits[resource].in_answer(step, field.name), f"{summary} and stored."
    draft.step.checks.clear()
    expect(
        draft.step,
        "invalid-input-accepted",
        f"{step}.refused",
        summary,
        given=f"{step}.refused or {step}.ok and {stored} == {sent}",
        ground="schema",
        field=field.name,
    )
    outcome = yield draft.step
    if (
        outcome.ok
        and outcome.value(stored) is MISSING
        and (instance := instance or (yield from client.made(draft, outcome)))
    ):
        instance.after.append(step)
        if seen := (yield from view(client, instance)):
            claim = f"{at(seen.record, [field.name])} != {sent}"
            expect(
                seen.step,
                "invalid-input-accepted",
                claim,
                summary,
                given=f"{step}.status < 500",
                ground="schema",
                blame=draft.operation,
                field=field.name,
            )
            yield seen.step
    return outcome


def _left_nothing(client: Client, resource: Resource, draft: Draft, refused: Outcome) -> Episode[None]:
    """A refused creation is not in the list."""
    marks = [
        f
        for f in data_fields(client, draft.operation)
        if "unique(" in str(draft.step.body.get(f.name)) and is_readable(client, resource, f)
    ]
    sibling = client.shared.get(resource)
    if (
        marks
        and sibling
        and "list" in kinds(client.memory.traits[resource])
        and (step := (yield from list_step(client, sibling)))
    ):
        claim = (
            f"find({step.name}.items, {marks[0].name!r}, {at(f'{refused.name}.request', marks[0].place)}) is missing"
        )
        expect(
            step,
            "refused-write-applied",
            claim,
            f"A refused {resource.label} was created all the same.",
            given=f"{refused.name}.refused",
            blame=draft.operation,
        )
        yield step


def _odd_input(client: Client, operation: Operation) -> Episode[None]:
    reads, rng = client.graph.is_read(operation), client.values.rng
    fields = [f for f in client.graph.fields(operation) if f.place[0] == "query" and reads] + data_fields(
        client, operation
    )
    subject = client.graph.subject(operation)
    on = None if reads or not subject else (yield from client.create(subject))
    if not reads and on is None:
        return
    for field in fields[:_MAX_FIELDS]:
        usual = generate(field, client.memory.recipes[operation], client.values, False)
        odd = [value for _, value in invalid_values(field.schema, rng)[:1]] + edge_values(
            field.schema, field.name, rng
        )[:1]
        if not field.in_body:
            odd = [Unique.of("??????", rng) if isinstance(value, dict) else value for value in odd]
        for value in [usual] * (not field.required) + odd:
            if draft := (yield from client.draft(operation, on, {field.place: value})):
                yield draft.step
