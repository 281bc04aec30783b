"""Deleted means gone: from every view, for later writes, and with its children."""

from collections.abc import Callable, Iterator

from restwright.discovery import Client, Draft, Instance, Resource
from restwright.discovery.views import View, kinds, view
from restwright.probes.case import Case, a, expect
from restwright.probes.phrases import quote
from restwright.probes.read_back import settle
from restwright.probes.writing import volatile
from restwright.runner import Episode, Outcome
from restwright.scenario import Ground, literal
from restwright.spec import Operation

_SOFT = (
    r"archiv|soft|deactivat|disabl|trash|\bmark(s|ed)?\b|cancel|schedul|asynchron|eventually|reset|revert"
    r"|(stay|remain)s? (readable|visible|available)"
)
_UPSERT = r"creat|upsert|restor|insert"


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if not client.works(resource.delete):
        return
    yield Case(f"A deleted {resource.label} is gone", _gone(client, resource), resource, 0)
    yield Case(f"Deleting {a(resource)} leaves the others alone", _bystander(client, resource), resource, 2)
    for update in filter(client.works, resource.updates):
        if update not in resource.creators and "201" not in update.responses and not quote(_UPSERT, update.prose):
            yield Case(
                f"{update.method} does not bring back a deleted {resource.label}",
                _stays_gone(client, resource, update),
                resource,
                2,
            )
    for child in client.graph.children(resource):
        if client.creator(child) and child in client.memory.traits:
            yield Case(
                f"Deleting {a(resource)} leaves no {child.label} behind", _orphan(client, resource, child), resource, 2
            )


def absent(seen: View) -> str:
    """The expression that says that a view does not have the record."""
    return f"{seen.name}.refused" if seen.kind == "item" else f"{seen.reliable} and {seen.record} is missing"


def survival_is_clear(before: View, attempt: Outcome, after: View) -> str:
    """The control for asking whether a record came through an attempt on it."""
    return f"{before.shows} and {attempt.name}.status < 500 and ({after.shows} or {absent(after)})"


def remove(client: Client, instance: Instance) -> Episode[View | None]:
    """Delete a record. Returns the view that shows it to be gone, if it is gone and not just marked."""
    deleted = instance.resource.delete and (yield from client.call(instance.resource.delete, instance))
    if not deleted or not deleted.ok or (seen := (yield from view(client, instance, stem="gone"))) is None:
        return None
    settle(seen, deleted, absent(seen))
    return seen if (yield seen.step).holds(absent(seen)) else None


def remove_and_verify(
    client: Client, instance: Instance, before: list[View], adjust: Callable[[Draft], None] | None = None
) -> Episode[Outcome | None]:
    resource = instance.resource
    if not resource.delete or (draft := (yield from client.draft(resource.delete, instance))) is None:
        return None
    if adjust:
        adjust(draft)
    if not (deleted := (yield draft.step)).ok:
        return None
    instance.after.append(deleted.name)
    soft, first = quote(_SOFT, resource.delete.prose), None
    for earlier in before:
        if (seen := (yield from view(client, instance, earlier.kind, stem="after"))) is None:
            continue
        gone = f"{seen.name}.refused" if seen.kind == "item" else f"{seen.record} is missing"
        # A tombstone or an archived record differs from the living one; only an untouched record is a fault.
        untouched = f"changed({seen.record}, {earlier.record}, {volatile(client, resource)!r}) == []"
        control = f"{deleted.name}.ok and {earlier.shows} and ({gone} or {untouched})"
        if first:
            summary = f"A deleted {resource.label} is gone when read on its own, but is still listed."
            expect(seen.step, "deleted-still-listed", gone, summary, given=f"{control} and {absent(first)}")
        elif not soft:
            ground: Ground = "guess" if deleted.status == 202 else "consistency"
            expect(
                seen.step,
                "delete-ignored",
                gone,
                f"The {resource.label} is still there after it was deleted.",
                given=control,
                ground=ground,
                blame=resource.delete,
            )
        settle(seen, deleted, gone)
        yield seen.step
        first = first or seen
    return deleted


def _gone(client: Client, resource: Resource) -> Episode[None]:
    if (instance := (yield from client.create(resource))) is None:
        return
    before = []
    for kind in kinds(client.memory.traits[resource]):
        if seen := (yield from view(client, instance, kind, stem="before")):
            yield seen.step
            before.append(seen)
    if (yield from remove_and_verify(client, instance, before)) and resource.delete:
        yield from client.call(resource.delete, instance, stem="delete_again")  # any answer but a crash is right


def _bystander(client: Client, resource: Resource) -> Episode[None]:
    kept = yield from client.create(resource)
    doomed = kept and (yield from client.create(resource, resource.parents_in(kept.context)))
    if (
        not kept
        or not doomed
        or not resource.delete
        or (before := (yield from view(client, kept, stem="before"))) is None
    ):
        return
    yield before.step
    deleted = yield from client.call(resource.delete, doomed)
    if deleted and kept.keys != doomed.keys and (after := (yield from view(client, kept, stem="after"))):
        distinct = f"{literal(kept.keys)} != {literal(doomed.keys)}"
        summary = f"Deleting one {resource.label} removed another."
        expect(
            after.step,
            "bystander-changed",
            after.shows,
            summary,
            given=f"{distinct} and {survival_is_clear(before, deleted, after)}",
            blame=resource.delete,
        )
        yield after.step


def _stays_gone(client: Client, resource: Resource, update: Operation) -> Episode[None]:
    instance = yield from client.create(resource)
    draft = instance and (yield from client.draft(update, instance))
    if not instance or not draft or (gone := (yield from remove(client, instance))) is None:
        return
    draft.step.after.append(gone.name)
    written = yield draft.step
    if seen := (yield from view(client, instance, stem="after")):
        control = f"{absent(gone)} and {written.name}.status != 201 and {seen.name}.status < 500"
        expect(
            seen.step,
            "deleted-comes-back",
            absent(seen),
            f"An update brought a deleted {resource.label} back.",
            given=control,
            # HTTP lets a PUT create, so it takes a documented 404 to say that this one does not.
            ground="guess" if update.method == "PUT" and "404" not in update.responses else "consistency",
            blame=update,
        )
        yield seen.step


def _orphan(client: Client, resource: Resource, child: Resource) -> Episode[None]:
    parent = yield from client.create(resource)
    instance = parent and (yield from client.create(child, parent))
    if not parent or not instance:
        return
    parent.after.append(instance.name)
    creator = client.creator(child)
    late = creator and (yield from client.draft(creator, parent, stem="late"))
    gone = yield from remove(client, parent)
    nested = any(slot.resource is resource for slot in child.slots)
    if gone and nested and (seen := (yield from view(client, instance, "item", stem="after"))):
        summary = f"The {child.label} can still be read under its deleted {resource.label}."
        expect(
            seen.step,
            "orphan",
            f"not {seen.name}.ok",
            summary,
            given=absent(gone),
            blame=resource.delete,
            field=child.name,
        )
        yield seen.step
    if (
        gone
        and late
        and any(slot.resource is resource for slot in client.graph.slots[late.operation])
        and late.operation.method == "POST"
    ):
        summary = f"{a(child).capitalize()} can be added to a deleted {resource.label}."
        expect(
            late.step,
            "dangling-reference",
            f"{late.name}.refused",
            summary,
            given=f"{absent(gone)} and {late.name}.status < 500",
            field=resource.name,
        )
        yield late.step
