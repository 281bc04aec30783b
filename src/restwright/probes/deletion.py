"""Deleted means gone: from every view, for later writes, and with its children."""

from collections.abc import Callable, Iterator

from restwright.discovery import Client, Draft, Instance, Resource
from restwright.discovery.views import View, kinds, view
from restwright.probes.case import Case, a, expect
from restwright.probes.read_back import settle
from restwright.probes.writing import volatile
from restwright.readers.prose.writes import deletes_softly, may_create
from restwright.runner import Episode, Outcome
from restwright.scenario import literal
from restwright.spec import Operation


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    delete = resource.delete
    if not client.works(delete):
        return
    yield Case(f"A deleted {resource.label} is gone", _gone(client, resource, delete), resource, 0)
    yield Case(f"Deleting {a(resource)} leaves the others alone", _bystander(client, resource, delete), resource, 2)
    for update in filter(client.works, resource.updates):
        if update not in resource.creators and not may_create(update):
            title = f"{update.method} does not bring back a deleted {resource.label}"
            yield Case(title, _stays_gone(client, resource, update), resource, 2)
    for child in client.graph.children(resource):
        creator = client.creator(child)
        if creator and child in client.memory.traits:
            title = f"Deleting {a(resource)} leaves no {child.label} behind"
            yield Case(title, _orphan(client, resource, child, creator), resource, 2)


def absent(seen: View) -> str:
    """The expression that says that a view does not have the record."""
    return f"{seen.name}.refused" if seen.kind == "item" else f"{seen.reliable} and {seen.record} is missing"


def survival_is_clear(before: View, attempt: Outcome, after: View) -> str:
    """The control for asking whether a record came through an attempt on it."""
    return f"{before.shows} and {attempt.name}.status < 500 and ({after.shows} or {absent(after)})"


def remove(client: Client, instance: Instance) -> Episode[View | None]:
    """Delete a record. Returns the view that shows it to be gone, if it is gone and not just marked."""
    if instance.resource.delete is None:
        return None
    deleted = yield from client.call(instance.resource.delete, instance)
    if not deleted or not deleted.ok:
        return None
    seen = yield from view(client, instance, stem="gone")
    if seen is None:
        return None
    settle(client, seen, deleted, absent(seen))
    outcome = yield seen.step
    return seen if outcome.holds(absent(seen)) else None


def remove_and_verify(
    client: Client, instance: Instance, before: list[View], adjust: Callable[[Draft], None] | None = None
) -> Episode[Outcome | None]:
    """Delete a record, and check each of the views that showed it before."""
    resource, delete = instance.resource, instance.resource.delete
    draft = delete and (yield from client.draft(delete, instance))
    if not delete or not draft:
        return None
    if adjust:
        adjust(draft)
    deleted = yield draft.step
    if not deleted.ok:
        return None
    instance.after.append(deleted.name)
    first = None
    for earlier in before:
        seen = yield from view(client, instance, earlier.kind, stem="after")
        if seen is None:
            continue
        gone = f"{seen.name}.refused" if seen.kind == "item" else f"{seen.record} is missing"
        # A tombstone or an archived record differs from the living one; only an untouched record is a fault.
        untouched = f"changed({seen.record}, {earlier.record}, {volatile(client, resource)!r}) == []"
        control = f"{deleted.name}.ok and {earlier.shows} and ({gone} or {untouched})"
        if first:
            summary = f"A deleted {resource.label} is gone when read on its own, but is still listed."
            expect(seen.step, "deleted-still-listed", gone, summary, given=f"{control} and {absent(first)}")
        elif not deletes_softly(delete):
            expect(
                seen.step,
                "delete-ignored",
                gone,
                f"The {resource.label} is still there after it was deleted.",
                given=control,
                ground="guess" if deleted.status == 202 else "consistency",
                blame=delete,
            )
        settle(client, seen, deleted, gone)
        yield seen.step
        first = first or seen
    return deleted


def _gone(client: Client, resource: Resource, delete: Operation) -> Episode[None]:
    instance = yield from client.create(resource)
    if instance is None:
        return
    before = []
    for kind in kinds(client.memory.traits[resource]):
        seen = yield from view(client, instance, kind, stem="before")
        if seen:
            settle(client, seen, instance.outcome)
            yield seen.step
            before.append(seen)
    deleted = yield from remove_and_verify(client, instance, before)
    if deleted:
        yield from client.call(delete, instance, stem="delete_again")  # any answer but a crash is right


def _bystander(client: Client, resource: Resource, delete: Operation) -> Episode[None]:
    kept = yield from client.create(resource)
    if kept is None:
        return
    doomed = yield from client.create(resource, resource.parents_in(kept.context))
    before = yield from view(client, kept, stem="before")
    if doomed is None or before is None:
        return
    yield before.step
    deleted = yield from client.call(delete, doomed)
    after = yield from view(client, kept, stem="after")
    if not deleted or not after or kept.keys == doomed.keys:
        return
    expect(
        after.step,
        "bystander-changed",
        after.shows,
        f"Deleting one {resource.label} removed another.",
        given=f"{literal(kept.keys)} != {literal(doomed.keys)} and {survival_is_clear(before, deleted, after)}",
        blame=delete,
    )
    yield after.step


def _stays_gone(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    instance = yield from client.create(resource)
    draft = instance and (yield from client.draft(update, instance))
    if not instance or not draft:
        return
    gone = yield from remove(client, instance)
    if gone is None:
        return
    draft.step.after.append(gone.name)
    written = yield draft.step
    seen = yield from view(client, instance, stem="after")
    if seen is None:
        return
    expect(
        seen.step,
        "deleted-comes-back",
        absent(seen),
        f"An update brought a deleted {resource.label} back.",
        given=f"{absent(gone)} and {written.name}.status != 201 and {seen.name}.status < 500",
        # HTTP lets a PUT create, so it takes a documented 404 to say that this one does not.
        ground="guess" if update.method == "PUT" and "404" not in update.responses else "consistency",
        blame=update,
    )
    yield seen.step


def _orphan(client: Client, resource: Resource, child: Resource, creator: Operation) -> Episode[None]:
    parent = yield from client.create(resource)
    instance = parent and (yield from client.create(child, parent))
    if not parent or not instance:
        return
    parent.after.append(instance.name)
    late = yield from client.draft(creator, parent, stem="late")
    gone = yield from remove(client, parent)
    if gone is None:
        return
    is_nested = any(slot.resource is resource for slot in child.slots)
    seen = (yield from view(client, instance, "item", stem="after")) if is_nested else None
    if seen:
        expect(
            seen.step,
            "orphan",
            f"not {seen.name}.ok",
            f"The {child.label} can still be read under its deleted {resource.label}.",
            given=absent(gone),
            blame=resource.delete,
            field=child.name,
            habit=resource.kind,
        )
        yield seen.step
    if late and creator.method == "POST" and any(slot.resource is resource for slot in client.graph.slots[creator]):
        expect(
            late.step,
            "dangling-reference",
            f"{late.name}.refused",
            f"{a(child).capitalize()} can be added to a deleted {resource.label}.",
            given=f"{absent(gone)} and {late.name}.status < 500",
            field=resource.name,
        )
        yield late.step
