"""Rules about amounts: bounds stated in prose, stocks that cannot be overdrawn, sums that are added, and overlaps."""

from collections.abc import Iterator

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.fields import body_schema
from restwright.discovery.places import Place
from restwright.discovery.views import View, view
from restwright.facts import Fact
from restwright.facts.behaviour import MAXIMUM, MINIMUM
from restwright.probes.case import Case, a, beliefs, believe, expect, field_subject
from restwright.probes.writing import data_fields, record_schema
from restwright.readers.prose import names
from restwright.readers.prose import rules as said
from restwright.runner import Episode
from restwright.runner.pages import dig
from restwright.scenario import at, ref
from restwright.spec import Operation


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator = client.creator(resource)
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates, *resource.actions])):
        numbers = [field for field in data_fields(client, operation) if field.is_number]
        for field in numbers:
            for value, fact in _beyond_bounds(client, resource, operation, field):
                title = f"{operation.name} refuses {value} for {field.name}"
                yield Case(title, _out_of_bounds(client, resource, operation, field, value, fact), resource, 2)
        if operation in resource.actions and len(numbers) == 1:
            title = f"{operation.name} changes {a(resource)} by its amount"
            yield Case(title, _amount(client, resource, operation, numbers[0]), resource, 2)
    if creator is None:
        return
    for place in _quantities(client, creator):
        for target, key in _supplies(client, creator):
            title = f"{creator.name} cannot take more than the {target.label}'s {key}"
            yield Case(title, _oversell(client, resource, creator, place, target, key), resource, 2)
    if overlap := believe(client, said.no_overlap(creator)):
        title = f"Two {resource.label} records cannot overlap"
        yield Case(title, _overlap(client, resource, creator, overlap), resource, 1)


def _quantities(client: Client, creator: Operation) -> Iterator[Place]:
    """Where a creation says how many it takes, also in the lines of an order."""
    for field in client.graph.fields(creator):
        if field.is_number and names.is_quantity(field.name):
            yield field.place
        elif client.graph.nested_references(creator, field):
            for name, part in field.schema.items.properties.items():
                if part.type == "integer" and not part.get("readOnly") and names.is_quantity(name):
                    yield (*field.place, name)


def _supplies(client: Client, creator: Operation) -> Iterator[tuple[Resource, str]]:
    for target in filter(client.memory.traits.__contains__, client.graph.referents(creator)):
        for key, value in client.memory.traits[target].sample.items():
            if type(value) is int and names.is_supply(key):
                yield target, key


def _oversell(
    client: Client, resource: Resource, creator: Operation, place: Place, target: Resource, key: str
) -> Episode[None]:
    body = body_schema(creator)
    about = body.at(place[1:]).description, body.at((place[1], 0, place[-1])).description
    fact = believe(client, said.no_overselling(field_subject(target, key), creator, *about))
    source = fact and (yield from client.create(target))
    draft = source and (yield from client.draft(creator, source))
    before = source and (yield from view(client, source, stem="before"))
    if not source or not draft or not before:
        return
    supply = at(before.record, [key])
    holder = dig({"body": draft.step.body}, place[:-1])
    holder = holder[0] if holder and isinstance(holder, list) else holder
    if not isinstance(holder, dict):
        return
    holder[place[-1]] = ref(f"{supply} + 1")
    yield before.step
    outcome = yield draft.step
    after = yield from view(client, source, stem="after")
    if after is None:
        return
    left = at(after.record, [key])
    expect(
        after.step,
        "refused-write-applied",
        f"{left} == {supply}",
        f"A refused {resource.label} still changed the {target.label}'s {key}.",
        given=f"{outcome.name}.refused and {after.shows}",
        blame=creator,
        field=key,
    )
    expect(
        after.step,
        "limit-exceeded",
        f"{outcome.name}.refused",
        f"{a(resource).capitalize()} can take more than the {target.label}'s {key}.",
        # If the supply does not move, the creation only notes a wish, as a basket does.
        given=f"{outcome.name}.refused or {outcome.name}.ok and {left} < {supply}",
        blame=creator,
        field=key,
        fact=fact,
    )
    yield after.step


def _beyond_bounds(
    client: Client, resource: Resource, operation: Operation, field: Field
) -> Iterator[tuple[int, Fact]]:
    """Those of the schema are the business of `validation`."""
    # The fields of an action are its own, even where they have the name of one of the record's.
    subject = (
        f"{operation.name} body.{field.name}" if operation in resource.actions else field_subject(resource, field.name)
    )
    readings = list(said.bounds(subject, operation, field.name, field.description))
    for kind, beyond in ((MAXIMUM, 1), (MINIMUM, -1)):
        for fact in beliefs(client, kind, subject, readings)[:1]:
            if kind.name not in field.schema.flat:
                yield fact.value + beyond, fact


def _out_of_bounds(
    client: Client, resource: Resource, operation: Operation, field: Field, value: int, fact: Fact
) -> Episode[None]:
    draft = yield from client.draft(operation, None, {field.place: value})
    if draft is None:
        return
    stored = client.memory.traits[resource].in_answer(draft.name, field.name)
    expect(
        draft.step,
        "limit-exceeded",
        f"{draft.name}.refused",
        f"A value of {field.name} beyond its documented bound was stored.",
        given=f"{draft.name}.refused or {stored} == {at(f'{draft.name}.request', field.place)}",
        field=field.name,
        fact=fact,
    )
    yield draft.step


def _look(client: Client, instance: Instance, stem: str) -> Episode[tuple[View, dict[str, float]] | None]:
    """A view that has been sent, and the amounts in it."""
    seen = yield from view(client, instance, stem=stem)
    if seen is None:
        return None
    record = (yield seen.step).value(seen.record)
    if not isinstance(record, dict):
        return None
    return seen, {key: value for key, value in record.items() if type(value) in (int, float) and not names.is_id(key)}


def _amount(client: Client, resource: Resource, action: Operation, amount: Field) -> Episode[None]:
    """Do it twice, since adding to zero and replacing look alike. Then ask for more than there is."""
    instance = yield from client.create(resource)
    first = instance and (yield from client.call(action, instance))
    look = (yield from _look(client, instance, "before")) if instance and first and first.ok else None
    if not instance or not look:
        return
    before, old = look
    done = yield from client.call(action, instance)
    after = yield from view(client, instance, stem="after")
    if not done or not after:
        return
    transfer = said.transfer(action, amount.name, list(old))
    target = transfer and transfer.target
    if transfer and target and believe(client, transfer.rule):
        change = f"{'+' if transfer.adds else '-'} {at(f'{done.name}.request', amount.place)}"
        expect(
            after.step,
            "derived-value",
            f"same({at(after.record, [target])}, {at(before.record, [target])} {change})",
            f"The {target} did not change by the {amount.name}.",
            given=f"{done.name}.ok and {after.shows}",
            blame=action,
            field=target,
            fact=transfer.rule,
        )
    outcome = yield after.step
    for key in old:
        new = outcome.value(at(after.record, [key]))
        if type(new) in (int, float) and (key == target or new != old[key]):
            takes = bool(transfer and not transfer.adds) or new < old[key]
            yield from _overdraw(client, instance, action, amount, key, at(after.record, [key]), takes)


def _overdraw(
    client: Client, instance: Instance, action: Operation, amount: Field, key: str, balance: str, takes: bool
) -> Episode[None]:
    about = record_schema(client, instance.resource).at((key,)).description
    fact = believe(client, said.never_negative(field_subject(instance.resource, key), action, about))
    if fact is None:
        return
    excess = f"{balance} + 1" if takes else f"0 - ({balance} + 1)"
    overdraft = yield from client.call(action, instance, {amount.place: ref(excess)})
    last = yield from view(client, instance, stem="after")
    if not overdraft or not last:
        return
    expect(
        last.step,
        "limit-exceeded",
        f"{at(last.record, [key])} >= 0",
        f"The {key} went below zero.",
        given=f"{overdraft.name}.status < 500",
        blame=action,
        field=key,
        fact=fact,
    )
    yield last.step


def _overlap(client: Client, resource: Resource, creator: Operation, fact: Fact) -> Episode[None]:
    first = yield from client.create(resource)
    draft = first and (yield from client.draft(creator, first.context, stem="twin"))
    if not first or not draft:
        return
    draft.step.body = ref(f"{first.name}.request.body")
    traits = client.memory.traits[resource]
    is_another = f"{traits.in_answer(draft.name, traits.identity)} != {at(first.record, [traits.identity])}"
    expect(
        draft.step,
        "duplicate-accepted",
        f"{draft.name}.refused",
        f"The same {resource.label} was accepted twice.",
        given=f"{draft.name}.refused or {draft.name}.ok and {is_another}",
        fact=fact,
    )
    yield draft.step
