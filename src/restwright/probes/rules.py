"""Business rules about a record's fields and actions: uniqueness, ordered pairs, limits and periods."""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.views import identity_of, view
from restwright.facts import Fact
from restwright.facts.behaviour import FOLLOWS, REPEATS, UNIQUE
from restwright.probes.case import Case, a, beliefs, believe, expect, field_subject
from restwright.probes.writing import create_with, data_fields
from restwright.readers.forms import date_kind, is_identifying
from restwright.readers.prose import rules as said
from restwright.runner import Episode
from restwright.scenario import MISSING, at, ref
from restwright.spec import Operation
from restwright.values import RelativeDate

_MAX_REPEATS = 10


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator = client.creator(resource)
    if creator:
        yield from _cases_of_uniqueness(client, resource, creator)
        yield from _cases_of_order(client, resource, creator)
        yield from _cases_of_limits(client, resource)
        yield from _cases_of_periods(client, resource, creator)


def _cases_of_uniqueness(client: Client, resource: Resource, creator: Operation) -> Iterator[Case]:
    for field in data_fields(client, creator):
        if field.schema.type != "string" or field.schema.enum:
            continue
        subject = field_subject(resource, field.name)
        readings = list(said.uniqueness(subject, creator, field.name, field.description))
        is_key = resource in client.shared and client.is_key(client.shared[resource], field)
        if is_key:
            # Two records cannot have one address. But if nothing else tells them apart, the second may be the first.
            is_sure = client.memory.traits[resource].identity != field.name
            readings.append(
                Fact(UNIQUE, subject, True, "name", "It is the key.", "confirmed" if is_sure else "proposed")
            )
        fact = next(iter(beliefs(client, UNIQUE, subject, readings)), None)
        if fact or (field.required and is_identifying(field.name, field.schema)):
            title = f"No two {resource.label} records have the same {field.name}"
            yield Case(title, _unique(client, resource, creator, field, fact, is_key), resource, 1)


def _unique(
    client: Client, resource: Resource, creator: Operation, field: Field, fact: Fact | None, is_key: bool
) -> Episode[None]:
    """Without a fact either answer is right, but a unique index often answers with a crash."""
    fresh = client.values.other(field.schema, field.name, *field.schema.get("examples", ()))
    made = yield from create_with(client, resource, {field.place: fresh})
    if made is None or made[0].sent(field.place) is MISSING:
        return
    first, taken = made[0], made[1].sent(field)
    parents = resource.parents_in(first.context)
    draft = yield from client.draft(creator, parents, {field.place: ref(taken)}, stem="twin")
    if draft is None:
        return
    if fact:
        expect(
            draft.step,
            "duplicate-accepted",
            f"{draft.name}.refused",
            f"A second {resource.label} with the same {field.name} was created.",
            given=f"{draft.name}.refused or {_is_duplicate(client, draft.name, first, field, taken, is_key)}",
            field=field.name,
            fact=fact,
        )
    twin = yield draft.step
    if is_key or not (twin.refused or (fact and fact.origin != "name")):
        return
    for update in filter(client.works, resource.updates):
        yield from _unique_after_update(client, first, update, field.name, taken, "" if fact else twin.name, fact)


def _is_duplicate(client: Client, twin: str, first: Instance, field: Field, taken: str, is_key: bool) -> str:
    """Answering with the existing record, or with one whose value was made different, keeps the rule too."""
    traits = client.memory.traits[first.resource]
    key, value = traits.in_answer(twin, traits.identity), traits.in_answer(twin, field.name)
    is_new = f"{twin}.status == 201"
    if not is_key or traits.identity != field.name:
        is_new = f"({is_new} if {key} is missing else {key} != {identity_of(first, traits)})"
    return f"{twin}.ok and {is_new} and ({value} is missing or same({value}, {taken}))"


def _unique_after_update(
    client: Client, first: Instance, update: Operation, name: str, taken: str, refused_twin: str, fact: Fact | None
) -> Episode[None]:
    """It rests on the fact, or else on the refusal of a second creation."""
    resource = first.resource
    field = next((field for field in data_fields(client, update) if field.name == name), None)
    other = field and (yield from client.create(resource, resource.parents_in(first.context)))
    if not field or not other:
        return
    written = yield from client.call(update, other, {field.place: ref(taken)})
    seen = yield from view(client, other)
    if not written or not seen:
        return
    is_taken = f"lower({at(seen.record, [name])}) == lower({taken})"
    control = f"{seen.shows} and ({written.name}.refused or {written.name}.ok and {is_taken})"
    expect(
        seen.step,
        "duplicate-accepted",
        f"lower({at(seen.record, [name])}) != lower({taken})",
        f"An update gave a second {resource.label} the same {name}.",
        given=f"{control} and {refused_twin}.refused" if refused_twin else control,
        blame=update,
        field=name,
        fact=fact,
    )
    yield seen.step


def _cases_of_order(client: Client, resource: Resource, creator: Operation) -> Iterator[Case]:
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates])):
        fields = [
            field for field in data_fields(client, operation) if date_kind(field.name, field.schema) or field.is_number
        ]
        about = {field.name: field.description for field in fields}
        for first, second in permutations(fields, 2):
            if first.schema.type != second.schema.type:
                continue
            subject = field_subject(resource, second.name)
            for fact in beliefs(
                client, FOLLOWS, subject, said.order(subject, operation, first.name, second.name, about)
            ):
                if fact.value == first.name:
                    title = f"{operation.name} refuses a {second.name} before its {first.name}"
                    yield Case(title, _reversed(client, resource, operation, first, second, fact), resource, 1)


def _reversed(
    client: Client, resource: Resource, operation: Operation, first: Field, second: Field, fact: Fact
) -> Episode[None]:
    early: Any = 3
    late: Any = 9
    if kind := date_kind(first.name, first.schema):
        early, late = (RelativeDate.of(days, kind == "date-time") for days in (10, 20))
    elif not all(field.schema.accepts(value) for field in (first, second) for value in (early, late)):
        return
    subject = (yield from client.create(resource)) if operation in resource.updates else None
    control = yield from client.call(operation, subject, {first.place: early, second.place: late})
    if not control or not control.ok:
        return
    draft = yield from client.draft(operation, subject, {first.place: late, second.place: early}, stem="reversed")
    if draft is None:
        return
    expect(
        draft.step,
        "order-not-enforced",
        f"{draft.name}.refused",
        f"A value of {second.name} that comes before {first.name} was accepted.",
        given=f"{draft.name}.status < 500",
        field=second.name,
        fact=fact,
    )
    yield draft.step


def _cases_of_limits(client: Client, resource: Resource) -> Iterator[Case]:
    additions = [creator for child in client.graph.children(resource) for creator in child.creators[:1]]
    for operation in filter(client.works, [*resource.actions, *additions]):
        readings = said.repeat_limit(operation, client.graph.shapes[operation][-1], resource.label)
        for fact in beliefs(client, REPEATS, operation.name, readings)[:1]:
            if fact.value <= _MAX_REPEATS:
                title = f"{operation.name} is refused after {fact.value} times"
                yield Case(title, _limit(client, resource, operation, fact), resource, 1)


def _limit(client: Client, resource: Resource, operation: Operation, fact: Fact) -> Episode[None]:
    instance = yield from client.create(resource)
    if instance is None:
        return
    done = []
    for _ in range(fact.value):
        outcome = yield from client.call(operation, instance)
        if not outcome or not outcome.ok:
            return
        done.append(f"{outcome.name}.ok")
    draft = yield from client.draft(operation, instance, stem="once_more")
    if draft is None:
        return
    expect(
        draft.step,
        "limit-exceeded",
        f"{draft.name}.refused",
        f"It succeeds {fact.value + 1} times on one {resource.label}.",
        given=" and ".join([*done, f"{draft.name}.status < 500"]),
        fact=fact,
    )
    yield draft.step


def _cases_of_periods(client: Client, resource: Resource, creator: Operation) -> Iterator[Case]:
    fields = data_fields(client, creator)
    if any(date_kind(field.name, field.schema) for field in fields):  # the client may choose the start too
        return
    for field in fields:
        period = said.period(
            field_subject(resource, field.name), field.description, client.memory.traits[resource].sample
        )
        if field.schema.type == "integer" and period and believe(client, period[1]):
            title = f"The {field.name} of {a(resource)} sets its date"
            yield Case(title, _period(client, resource, creator, field, *period), resource, 1)


def _period(
    client: Client, resource: Resource, creator: Operation, field: Field, date_field: str, fact: Fact
) -> Episode[None]:
    """The default period comes first: if that sets the date, the service has shown what the field means."""
    default = field.schema.get("default", 0)
    others = [days for days in (5, 25, 45) if field.schema.accepts(days) and abs(days - default) > 2]
    for days in filter(None, [default, *others[:1]]):
        made = yield from create_with(client, resource, {field.place: days}, fresh=True)
        seen = made and (yield from view(client, made[0]))
        if not made or not seen:
            return
        period = f"round(date({at(seen.record, [date_field])}) - date(today()))"
        expect(
            seen.step,
            "derived-value",
            f"{period} in [{made[1].sent(field)} + slack for slack in [-1, 0, 1]]",  # for time zones
            f"The {date_field} is not {field.name} from today.",
            given=seen.shows,
            blame=creator,
            field=date_field,
            fact=fact,
        )
        yield seen.step
