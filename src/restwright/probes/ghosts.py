"""Ids that never existed. Each is random, and is seen to be absent before a write names it."""

from collections.abc import Iterator
from typing import Any

from restwright.discovery import Client, Field, Resource
from restwright.probes.case import Case, a, expect
from restwright.runner import Episode, Outcome
from restwright.scenario import at, ref
from restwright.spec import Operation
from restwright.values.strings import UUID_TEMPLATE


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if client.works(resource.read):
        yield Case(
            f"{a(resource).capitalize()} that never existed is refused cleanly",
            _requests(client, resource),
            resource,
            2,
        )
    if creator := client.creator(resource):
        for field, target in client.graph.references(creator).items():
            # Where a record can be deleted, a reference to a deleted one is the sharper test.
            if (
                field.in_body
                and field.required
                and field.looks_like_id
                and client.works(target.read)
                and not client.works(target.delete)
            ):
                title = f"{creator.name} refuses a {field.name} that never existed"
                yield Case(title, _reference(client, creator, field, target), resource, 2)


def _ghost(client: Client, resource: Resource) -> Episode[tuple[Outcome, Any] | None]:
    """A read that finds nothing, and the key that it asked for."""
    read, known = resource.read, client.shared.get(resource)
    if (
        not read
        or not known
        or not known.keys
        or (draft := (yield from client.draft(read, known, stem="absent"))) is None
    ):
        return None
    usual, name = known.outcome.value(known.keys[-1]["$"]), read.variables[-1]
    template = UUID_TEMPLATE if len(str(usual)) == len(UUID_TEMPLATE) else "%" * len(str(usual))
    draft.set(
        ("path", name),
        ref("int(unique('2########'))" if str(usual).isdecimal() else f"unique({template.ljust(8, '%')!r})"),
    )
    outcome = yield draft.step
    return (outcome, ref(at(f"{outcome.name}.request.path", [name]))) if outcome.status in (404, 410) else None


def _requests(client: Client, resource: Resource) -> Episode[None]:
    """Any answer but a crash is right."""
    known, ghost = client.shared.get(resource), (yield from _ghost(client, resource))
    if not known or not resource.read:
        return
    if draft := (yield from client.draft(resource.read, known, stem="malformed")):
        draft.set(("path", resource.read.variables[-1]), ref("unique('x-??????')"))
        yield draft.step
    patches = [update for update in resource.updates if update.method == "PATCH"]  # a PUT might create it
    lists = [child.listing for child in client.graph.children(resource)[:2]]
    for operation in filter(client.works, [*patches, *resource.actions[:3], *lists, resource.delete]):
        slot = next((slot for slot in client.graph.slots[operation] if slot.shape == resource.shape), None)
        recipe = client.without_preludes(operation)
        if ghost and slot and (draft := (yield from client.draft(operation, known, recipe=recipe))):
            draft.set(("path", slot.variables[-1]), ghost[1])
            yield draft.step


def _reference(client: Client, creator: Operation, field: Field, target: Resource) -> Episode[None]:
    ghost = (yield from _ghost(client, target)) if field.is_scalar else None
    if ghost and (draft := (yield from client.draft(creator, None, {field.place: ghost[1]}, stem="dangling"))):
        summary = f"A value of {field.name} that names no {target.label} was accepted."
        control = f"{ghost[0].name}.refused and {draft.name}.status < 500"
        expect(draft.step, "dangling-reference", f"{draft.name}.refused", summary, given=control, field=field.name)
        yield draft.step
