"""Records belong to their own parent, and `Location` is true."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.discovery import Client, Instance, Resource
from restwright.discovery.views import View, identity_of, kinds, list_step, view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import survival_is_clear
from restwright.probes.updates import plain_fields
from restwright.probes.writing import new_values
from restwright.readers.keys import record_place
from restwright.readers.lists import items_place
from restwright.readers.prose.writes import ignores_a_parameter, lists_its_own
from restwright.runner import Episode
from restwright.scenario import at, ref
from restwright.spec import Operation
from restwright.spec.shapes import HOLE
from restwright.words import noun


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator, parent, traits = client.creator(resource), resource.parent, client.memory.traits[resource]
    if creator is None:
        return
    is_nested = any(slot.resource is parent for slot in resource.slots)
    if parent and is_nested and parent in client.memory.traits and kinds(traits):
        title = f"{a(resource).capitalize()} cannot be reached through another {parent.label}"
        yield Case(title, _wrong_parent(client, resource, parent), resource, 1)
    for target in dict.fromkeys(client.graph.referents(creator)):
        for listed in filter(client.works, target.views):
            below = [noun(part) for part in client.graph.shapes[listed][len(target.shape) :]]
            if traits.identity and below == [resource.name] and lists_its_own(listed):
                title = f"{listed.name} lists the {target.label}'s own {resource.label} records"
                yield Case(title, _listed_under(client, resource, target, listed), resource, 2)
    yield Case(f"The Location of a new {resource.label} leads to it", _location(client, resource), resource, 3)


def _wrong_parent(client: Client, resource: Resource, parent: Resource) -> Episode[None]:
    instance = yield from client.create(resource)
    stranger = instance and (yield from client.create(parent, parent.parents_in(instance.context)))
    before = instance and (yield from view(client, instance, stem="before"))
    if not instance or not stranger or not before:
        return
    old = (yield before.step).value(before.record)
    astray = replace(instance, context=instance.context | {parent: stranger})
    yield from _not_listed(client, astray, parent)
    for operation in filter(client.works, [resource.read, *resource.updates, resource.delete]):
        if operation in resource.creators or ignores_a_parameter(operation):
            continue
        if operation is resource.read:
            yield from _not_read(client, astray, parent, operation, before)
            continue
        is_intact = yield from _not_changed(client, instance, astray, operation, before, old)
        if not is_intact:
            return


def _not_listed(client: Client, astray: Instance, parent: Resource) -> Episode[None]:
    resource, traits = astray.resource, client.memory.traits[astray.resource]
    slots = client.graph.slots[resource.listing] if resource.listing else []
    if not traits.listed or parent not in (slot.resource for slot in slots):
        return
    step = yield from list_step(client, astray)
    if step:
        claim = f"find({step.name}.items, {traits.identity!r}, {identity_of(astray, traits)}) is missing"
        expect(step, "wrong-parent", claim, f"The {resource.label} is listed under another {parent.label}.")
        yield step


def _not_read(client: Client, astray: Instance, parent: Resource, read: Operation, before: View) -> Episode[None]:
    resource, traits = astray.resource, client.memory.traits[astray.resource]
    draft = yield from client.draft(read, astray.family)
    if draft is None:
        return
    draft.step.after.append(before.name)
    is_ours = f"{traits.in_answer(draft.name, traits.identity)} == {at(before.record, [traits.identity])}"
    expect(
        draft.step,
        "wrong-parent",
        f"{draft.name}.refused",
        f"The {resource.label} can be read through another {parent.label}.",
        given=f"{draft.name}.refused or {is_ours}",
        habit=resource.kind,
    )
    yield draft.step


def _not_changed(
    client: Client, instance: Instance, astray: Instance, operation: Operation, before: View, old: Any
) -> Episode[bool]:
    """Returns whether the record is still as it was."""
    resource = instance.resource
    fields = plain_fields(client, operation, instance)[:1] if operation in resource.updates else []
    draft = yield from client.draft(operation, astray.family, new_values(client, operation, fields, old))
    after = yield from view(client, instance, stem="after")
    if not draft or not after or not resource.parent:
        return False
    draft.step.after.append(before.name)
    attempt = yield draft.step
    kept = [f"{at(after.record, [field.name])} == {at(before.record, [field.name])}" for field in fields]
    verb = "deleted" if operation is resource.delete else "changed"
    expect(
        after.step,
        "wrong-parent",
        " and ".join([after.shows, *kept]),
        f"The {resource.label} can be {verb} through another {resource.parent.label}.",
        given=survival_is_clear(before, attempt, after),
        blame=operation,
        habit=resource.kind,
    )
    outcome = yield after.step
    return not outcome.failures


def _listed_under(client: Client, resource: Resource, target: Resource, listed: Operation) -> Episode[None]:
    """A record refers to its owner, and the owner has a list of such records."""
    owners, records = [], []
    for _ in range(2):
        owner = yield from client.create(target)
        record = owner and (yield from client.create(resource, owner))
        if not owner or not record or owner.name not in record.outcome.step.needs():
            return
        owners.append(owner)
        records.append(record)
    # The first read shows where the items are, and the second owner's list is the control.
    theirs = yield from client.draft(listed, owners[1], stem="their_list")
    ours = yield from client.draft(listed, owners[0], stem="listing")
    if theirs is None or ours is None:
        return
    theirs.step.after.append(records[1].name)
    shown = yield theirs.step
    place = items_place(shown.body, resource.name) if shown.ok else None
    if place is None:
        return
    traits = client.memory.traits[resource]

    def their_record_in(step: str) -> str:
        return f"find({at(f'{step}.body', place)}, {traits.identity!r}, {identity_of(records[1], traits)})"

    ours.step.after += [record.name for record in records]
    summary = f"The {resource.label} is listed under another {target.label}."
    control = f"{ours.name}.ok and {their_record_in(theirs.name)} is not missing"
    expect(ours.step, "wrong-parent", f"{their_record_in(ours.name)} is missing", summary, given=control)
    yield ours.step


def _location(client: Client, resource: Resource) -> Episode[None]:
    instance, traits = client.shared.get(resource), client.memory.traits[resource]
    if not instance or not resource.read or traits.envelope is None or traits.identity not in instance.data:
        return
    segments = str(instance.outcome.view["headers"].get("location", "")).partition("?")[0].rstrip("/").split("/")
    if len(segments) < 2 or resource.shape[-2:-1] in ((), (HOLE,)) or instance.outcome.status == 202:
        return
    draft = yield from client.draft(resource.read, instance)
    if draft is None:
        return
    location, creator = f"{instance.name}.headers.location", client.creator(resource)
    if segments[-2] == resource.shape[-2]:
        draft.set(("path", resource.read.variables[-1]), ref(f"last_segment({location})"))
        shown = at(f"{draft.name}.body", (*record_place(instance.outcome.body, resource.name), traits.identity))
        claim = f"{draft.name}.ok and {shown} == {at(instance.record, [traits.identity])}"
        summary = f"The Location of a new {resource.label} does not lead to it."
        expect(draft.step, "wrong-location", claim, summary, blame=creator)
        yield draft.step
    elif not any(segments[-2] in shape for shape in client.graph.shapes.values()):
        # Only documented operations are called, so all that can be said is that the address is not one of them.
        address = f"/{re.escape(resource.shape[-2])}/[^/]+/?$"
        summary = f"The Location of a new {resource.label} is not an address that the document has."
        expect(
            draft.step, "wrong-location", f"matches({location}, {address!r})", summary, ground="guess", blame=creator
        )
        yield draft.step
