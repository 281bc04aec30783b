"""Records belong to their own parent, and `Location` is true."""

import re
from collections.abc import Iterator
from dataclasses import replace

from restwright.discovery import Client, Instance, Resource
from restwright.discovery.instances import record_place
from restwright.discovery.lists import items_place
from restwright.discovery.shapes import HOLE
from restwright.discovery.views import identity_of, kinds, list_step, view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import survival_is_clear
from restwright.probes.phrases import quote
from restwright.probes.updates import plain_fields
from restwright.probes.writing import new_values
from restwright.runner import Episode
from restwright.scenario import at, ref
from restwright.spec import Operation
from restwright.words import noun

_NOT_ITS_OWN = r"recommend|suggest|similar|related|available|eligible|could|can |may |\ball\b.*\b(visible|access)"


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator, parent = client.creator(resource), resource.parent
    if creator is None:
        return
    nested = parent and parent in client.memory.traits and any(slot.resource is parent for slot in resource.slots)
    if parent and nested and kinds(client.memory.traits[resource]):
        yield Case(
            f"{a(resource).capitalize()} cannot be reached through another {parent.label}",
            _wrong_parent(client, resource, parent),
            resource,
            1,
        )
    for target in dict.fromkeys(client.graph.referents(creator)):
        for listed in filter(client.works, target.views if client.memory.traits[resource].identity else []):
            below = client.graph.shapes[listed][len(target.shape) :]
            if [*map(noun, below)] == [resource.name] and not quote(_NOT_ITS_OWN, listed.prose):
                title = f"{listed.name} lists the {target.label}'s own {resource.label} records"
                yield Case(title, _listed_under(client, resource, target, listed), resource, 2)
    yield Case(f"The Location of a new {resource.label} leads to it", _location(client, resource), resource, 3)


def _wrong_parent(client: Client, resource: Resource, parent: Resource) -> Episode[None]:
    instance = yield from client.create(resource)
    stranger = instance and (yield from client.create(parent, parent.parents_in(instance.context)))
    if not instance or not stranger or (before := (yield from view(client, instance, stem="before"))) is None:
        return
    old, traits = (yield before.step).value(before.record), client.memory.traits[resource]
    astray = instance.family | {parent: stranger}
    if (
        traits.listed
        and (step := (yield from list_step(client, replace(instance, context=astray))))
        and resource.listing
        and parent in (slot.resource for slot in client.graph.slots[resource.listing])
    ):
        claim = f"find({step.name}.items, {traits.identity!r}, {identity_of(instance, traits)}) is missing"
        expect(step, "wrong-parent", claim, f"The {resource.label} is listed under another {parent.label}.")
        yield step
    for operation in filter(client.works, [resource.read, *resource.updates, resource.delete]):
        if operation in resource.creators or quote("ignored", *(p.description for p in operation.parameters)):
            continue
        fields = plain_fields(client, operation, instance) if operation in resource.updates else []
        if (
            draft := (yield from client.draft(operation, astray, new_values(client, operation, fields[:1], old)))
        ) is None:
            return
        draft.step.after.append(before.name)
        if operation is resource.read:
            shown = traits.in_answer(draft.name, traits.identity)
            control = f"{draft.name}.refused or {shown} == {at(before.record, [traits.identity])}"
            expect(
                draft.step,
                "wrong-parent",
                f"{draft.name}.refused",
                f"The {resource.label} can be read through another {parent.label}.",
                given=control,
            )
        outcome = yield draft.step
        if operation is not resource.read and (after := (yield from view(client, instance, stem="after"))):
            kept = [f"{at(after.record, [f.name])} == {at(before.record, [f.name])}" for f in fields[:1]]
            verb = "deleted" if operation is resource.delete else "changed"
            summary = f"The {resource.label} can be {verb} through another {parent.label}."
            control = survival_is_clear(before, outcome, after)
            expect(
                after.step, "wrong-parent", " and ".join([after.shows, *kept]), summary, given=control, blame=operation
            )
            if (yield after.step).failures:
                return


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
    if (theirs := (yield from client.draft(listed, owners[1], stem="their_list"))) is None:
        return
    theirs.step.after.append(records[1].name)
    shown, traits = (yield theirs.step), client.memory.traits[resource]
    place = items_place(shown.body, resource.name) if shown.ok else None
    if place is None or (ours := (yield from client.draft(listed, owners[0], stem="listing"))) is None:
        return
    ours.step.after += [record.name for record in records]

    def entry(step: str, record: Instance) -> str:
        return f"find({at(f'{step}.body', place)}, {traits.identity!r}, {identity_of(record, traits)})"

    summary = f"The {resource.label} is listed under another {target.label}."
    control = f"{ours.name}.ok and {entry(theirs.name, records[1])} is not missing"
    expect(ours.step, "wrong-parent", f"{entry(ours.name, records[1])} is missing", summary, given=control)
    yield ours.step


def _location(client: Client, resource: Resource) -> Episode[None]:
    instance, traits = client.shared.get(resource), client.memory.traits[resource]
    if not instance or not resource.read or traits.envelope is None or traits.identity not in instance.data:
        return
    segments = str(instance.outcome.view["headers"].get("location", "")).partition("?")[0].rstrip("/").split("/")
    if len(segments) < 2 or resource.shape[-2:-1] in ((), (HOLE,)) or instance.outcome.status == 202:
        return
    if (draft := (yield from client.draft(resource.read, instance))) is None:
        return
    if segments[-2] != resource.shape[-2]:
        # Only documented operations are called, so all that can be said is that the address is not one of them.
        if not any(segments[-2] in shape for shape in client.graph.shapes.values()):
            claim = f"matches({instance.name}.headers.location, {f'/{re.escape(resource.shape[-2])}/[^/]+/?$'!r})"
            summary = f"The Location of a new {resource.label} is not an address that the document has."
            expect(draft.step, "wrong-location", claim, summary, ground="guess", blame=client.creator(resource))
            yield draft.step
        return
    draft.set(("path", resource.read.variables[-1]), ref(f"last_segment({instance.name}.headers.location)"))
    shown = at(f"{draft.name}.body", (*record_place(instance.outcome.body, resource.name), traits.identity))
    claim = f"{draft.name}.ok and {shown} == {at(instance.record, [traits.identity])}"
    expect(
        draft.step,
        "wrong-location",
        claim,
        f"The Location of a new {resource.label} does not lead to it.",
        blame=client.creator(resource),
    )
    yield draft.step
