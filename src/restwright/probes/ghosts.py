"""Ids that never existed. Each is random, and is seen to be absent before a write names it."""

from collections.abc import Iterator
from typing import Any

from restwright.discovery import Client, Field, Instance, Resource
from restwright.facts import Fact
from restwright.probes.case import Case, a, believe, expect
from restwright.readers.forms import UUID_TEMPLATE
from restwright.readers.prose.rules import must_exist
from restwright.runner import Episode, Outcome
from restwright.scenario import at, ref
from restwright.spec import Operation


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if client.works(resource.read):
        title = f"{a(resource).capitalize()} that never existed is refused cleanly"
        yield Case(title, _requests(client, resource, resource.read), resource, 2)
    creator = client.creator(resource)
    if creator is None:
        return
    for field, target in client.graph.references(creator).items():
        # Where a record can be deleted, a reference to a deleted one is the sharper test.
        if not (field.in_body and field.required and field.looks_like_id) or client.works(target.delete):
            continue
        fact = believe(client, must_exist(target.kind, creator, target.name))
        if fact and client.works(target.read):
            title = f"{creator.name} refuses a {field.name} that never existed"
            yield Case(title, refer_to_ghost(client, creator, None, field, target, fact), resource, 2)


def _ghost(client: Client, resource: Resource) -> Episode[tuple[Outcome, Any] | None]:
    """A read that finds nothing, and the key that it asked for."""
    read, known = resource.read, client.shared.get(resource)
    if not read or not known or not known.keys:
        return None
    draft = yield from client.draft(read, known, stem="absent")
    if draft is None:
        return None
    name = read.variables[-1]
    draft.set(("path", name), ref(_random_key(str(known.outcome.value(known.keys[-1]["$"])))))
    outcome = yield draft.step
    if outcome.status not in (404, 410):
        return None
    return outcome, ref(at(f"{outcome.name}.request.path", [name]))


def _random_key(usual: str) -> str:
    if usual.isdecimal():
        return "int(unique('2########'))"
    template = UUID_TEMPLATE if len(usual) == len(UUID_TEMPLATE) else "%" * max(len(usual), 8)
    return f"unique({template!r})"


def _requests(client: Client, resource: Resource, read: Operation) -> Episode[None]:
    """Any answer but a crash is right."""
    known = client.shared.get(resource)
    if known is None:
        return
    ghost = yield from _ghost(client, resource)
    malformed = yield from client.draft(read, known, stem="malformed")
    if malformed:
        malformed.set(("path", read.variables[-1]), ref("unique('x-??????')"))
        yield malformed.step
    if ghost is None:
        return
    patches = [update for update in resource.updates if update.method == "PATCH"]  # a PUT might create it
    lists = [child.listing for child in client.graph.children(resource)[:2]]
    for operation in filter(client.works, [*patches, *resource.actions[:3], *lists, resource.delete]):
        slot = next((slot for slot in client.graph.slots[operation] if slot.shape == resource.shape), None)
        draft = slot and (yield from client.draft(operation, known, recipe=client.without_preludes(operation)))
        if slot and draft:
            draft.set(("path", slot.variables[-1]), ghost[1])
            yield draft.step


def refer_to_ghost(
    client: Client, operation: Operation, on: Instance | None, field: Field, target: Resource, fact: Fact
) -> Episode[None]:
    """A refusal also confirms the fact that such references are checked."""
    ghost = (yield from _ghost(client, target)) if field.is_scalar else None
    if ghost is None:
        return
    lookup, key = ghost
    draft = yield from client.draft(operation, on, {field.place: key}, stem="dangling")
    if draft is None:
        return
    control = f"{draft.name}.status < 500"
    if not field.required:  # dropping the reference is as good as refusing it
        control = f"{draft.name}.refused"
    expect(
        draft.step,
        "dangling-reference",
        f"{draft.name}.refused",
        f"A value of {field.name} that names no {target.label} was accepted.",
        given=f"{lookup.name}.refused and {control}",
        ground="consistency",
        field=field.name,
        fact=fact,
    )
    yield draft.step
