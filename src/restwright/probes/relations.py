"""Records belong to their own parent, references lead somewhere, and `Location` is true."""

import re
from collections.abc import Iterator
from dataclasses import replace

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.instances import record_place
from restwright.discovery.shapes import HOLE
from restwright.discovery.views import identity_of, kinds, list_step, view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import absent, remove, survival_is_clear
from restwright.probes.phrases import quote
from restwright.probes.updates import expect_untouched, plain_fields
from restwright.probes.writing import is_readable, new_values
from restwright.runner import Episode
from restwright.scenario import MISSING, Ground, at, ref
from restwright.spec import Operation
from restwright.words import mentions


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
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates, *resource.actions])):
        for field, target in client.graph.references(operation).items():
            if field.in_body and client.works(target.delete) and target in client.memory.traits and field.name != "id":
                title = f"{operation.name} refuses a {field.name} that names a deleted {target.label}"
                yield Case(
                    title,
                    _dangling(client, resource, operation, field, target),
                    resource,
                    1 if operation is creator else 2,
                )
            if (
                field.in_body
                and target.parent
                and (promise := quote(rf"same {target.parent.label}", field.description))
            ):
                title = f"{operation.name} refuses a {field.name} of another {target.parent.label}"
                yield Case(title, _foreign(client, resource, operation, field, target, promise), resource, 2)
    direct = set(client.graph.references(creator).values())
    for target in dict.fromkeys(client.graph.referents(creator)):
        if target not in direct and client.works(target.delete) and target in client.memory.traits:
            title = f"{creator.name} refuses a part that names a deleted {target.label}"
            yield Case(title, _dangling_part(client, creator, target), resource, 1)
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


def _subject(client: Client, resource: Resource, operation: Operation) -> Episode[Instance | None]:
    """The record that an operation works on; for a creation, its parent if it has one."""
    if operation is not client.creator(resource):
        return (yield from client.create(resource))
    return (yield from client.fixture(resource.parent)) if resource.parent else None


def _dangling(
    client: Client, resource: Resource, operation: Operation, field: Field, target: Resource
) -> Episode[None]:
    subject = yield from _subject(client, resource, operation)
    parents = target.parents_in(subject.family if subject else {})
    if not field.required and not (
        yield from _takes_a_living_one(
            client, resource, operation, field, subject, (yield from client.create(target, parents))
        )
    ):
        return
    if (doomed := (yield from client.create(target, parents))) is None or (
        key := client.key_of(doomed, field)
    ) is MISSING:
        return
    updating = subject if operation in resource.updates else None
    others = plain_fields(client, operation, updating)[:2] if updating else []
    values = new_values(client, operation, others, updating.data if updating else None) | {field.place: key}
    # Whatever else the request needs is set up first, while the record still exists.
    draft = yield from client.draft(
        operation,
        (subject.family if subject else {}) | ({} if target is resource else {target: doomed}),
        values,
        stem="dangling",
    )
    if draft is None or (gone := (yield from remove(client, doomed))) is None:
        return
    before = updating and (yield from view(client, updating, stem="before"))
    if before:
        yield before.step
        draft.step.after.append(before.name)
    step, traits = draft.name, client.memory.traits[resource]
    # Dropping the reference is as good as refusing it.
    stored, sent = traits.in_answer(step, field.name), at(f"{step}.request", field.place)
    kept = f" and same({stored}, {sent})" if field.name in traits.sample and not field.required else ""
    control = f"{absent(gone)} and ({step}.refused or {step}.ok{kept})"
    # A name may create what it names, and the ids given to an action may only select.
    binding = not mentions(field.name, {"name"}) and (operation not in resource.actions or field.is_scalar)
    ground: Ground = "consistency" if binding and (field.required or field.name in traits.sample) else "guess"
    expect(
        draft.step,
        "dangling-reference",
        f"{step}.refused",
        f"A value of {field.name} that names a deleted {target.label} was accepted.",
        given=control,
        ground=ground,
        field=field.name,
    )
    if (
        (yield draft.step).refused
        and updating
        and before
        and (after := (yield from view(client, updating, stem="after")))
    ):
        expect_untouched(after, before, others, step, operation)
        yield after.step


def _dangling_part(client: Client, creator: Operation, target: Resource) -> Episode[None]:
    doomed = yield from client.create(target)
    draft = doomed and (yield from client.draft(creator, doomed, stem="dangling"))
    if doomed and draft and f"{doomed.name}." in str(draft.step.body) and (gone := (yield from remove(client, doomed))):
        summary, control = (
            f"A part that names a deleted {target.label} was accepted.",
            f"{absent(gone)} and {draft.name}.status < 500",
        )
        expect(draft.step, "dangling-reference", f"{draft.name}.refused", summary, given=control, field=target.name)
        yield draft.step


def _takes_a_living_one(
    client: Client,
    resource: Resource,
    operation: Operation,
    field: Field,
    subject: Instance | None,
    target: Instance | None,
) -> Episode[bool]:
    """The control: with a record that exists the request succeeds, and the reference reads back."""
    if target is None or (key := client.key_of(target, field)) is MISSING:
        return False
    if (draft := (yield from client.draft(operation, subject, {field.place: key}))) is None:
        return False
    outcome = yield draft.step
    holder = (yield from client.made(draft, outcome)) if operation is client.creator(resource) else subject
    if outcome.ok and holder and operation not in resource.actions and is_readable(client, resource, field):
        holder.after.append(outcome.name)
        if seen := (yield from view(client, holder)):
            claim = f"same({at(seen.record, [field.name])}, {at(f'{outcome.name}.request', field.place)})"
            summary = f"The {resource.label}'s {field.name} was accepted but does not read back."
            expect(
                seen.step,
                "lost-write",
                claim,
                summary,
                given=f"{outcome.name}.ok and {seen.shows}",
                blame=operation,
                field=field.name,
            )
            yield seen.step
    return outcome.ok


def _foreign(
    client: Client, resource: Resource, operation: Operation, field: Field, target: Resource, promise: str
) -> Episode[None]:
    subject = yield from _subject(client, resource, operation)
    elsewhere = target.parent and (yield from client.create(target.parent))
    stranger = elsewhere and (yield from client.create(target, elsewhere))
    if stranger and (
        draft := (yield from client.draft(operation, subject, {field.place: client.key_of(stranger, field)}))
    ):
        summary = f"A value of {field.name} that belongs elsewhere was accepted."
        expect(
            draft.step,
            "foreign-reference",
            f"{draft.name}.refused",
            summary,
            given=f"{draft.name}.status < 500",
            ground="prose",
            field=field.name,
            quote=promise,
        )
        yield draft.step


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
