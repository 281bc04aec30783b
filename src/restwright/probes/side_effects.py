"""What creating a record does to its relatives, cancelling or deleting it takes back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.discovery import Client, Instance, Resource
from restwright.discovery.views import View, view
from restwright.probes.case import Case, a, expect, field_subject, rule
from restwright.probes.deletion import remove
from restwright.probes.writing import volatile
from restwright.readers.prose import names
from restwright.readers.prose.writes import gives_back
from restwright.runner import Episode
from restwright.scenario import at
from restwright.spec import Operation
from restwright.words import noun


@dataclass
class Look:
    seen: View
    record: dict[str, Any]

    def at(self, key: str) -> str:
        return at(self.seen.record, [key])


@dataclass
class Moved:
    """The amounts and flags of a relative that a creation changed."""

    relative: Instance
    before: Look
    between: Look
    keys: list[str]


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator = client.creator(resource)
    if not creator or not (resource.parent or client.graph.referents(creator)):
        return
    undoing = [action for action in resource.actions if names.undoes(client.graph.shapes[action][-1])]
    for undo in filter(client.works, [*undoing, resource.delete]):
        title = f"{undo.name} takes back what creating {a(resource)} did to others"
        yield Case(title, _restores(client, creator, undo), resource, 2)


def _look(client: Client, relatives: list[Instance], stem: str, after: list[str]) -> Episode[dict[Instance, Look]]:
    looks = {}
    for relative in relatives:
        seen = yield from view(client, relative, stem=f"{relative.resource.name}_{stem}")
        if seen is None:
            continue
        seen.step.after += after
        record = (yield seen.step).value(seen.record)
        if isinstance(record, dict):
            looks[relative] = Look(seen, record)
    return looks


def _has_amounts(client: Client, instance: Instance) -> bool:
    traits = client.memory.traits.get(instance.resource)
    sample = traits.sample if traits else {}
    return any(isinstance(value, int | float) and key != "id" for key, value in sample.items())


def _create(client: Client, creator: Operation) -> Episode[tuple[Instance, list[Moved]] | None]:
    draft = yield from client.draft(creator, recipe=client.memory.recipes[creator].copy(fresh=True))
    if draft is None:
        return None
    relatives = [relative for relative in draft.context.values() if _has_amounts(client, relative)]
    before = yield from _look(client, relatives[-4:], "before", [])
    if not before:
        return None
    draft.step.after += [look.seen.name for look in before.values()]
    outcome = yield draft.step
    instance = yield from client.made(draft, outcome)
    if instance is None:
        return None
    between = yield from _look(client, list(before), "between", [instance.name])
    instance.after += [look.seen.name for look in between.values()]
    moved = []
    for relative, look in between.items():
        old, ignored = before[relative].record, volatile(client, relative.resource)
        changed = [key for key in old if isinstance(old[key], int | float) and look.record.get(key) != old[key]]
        keys = [key for key in changed if key not in ignored and not names.only_grows(key)]
        if keys:
            moved.append(Moved(relative, before[relative], look, keys))
    return (instance, moved) if moved else None


def _restores(client: Client, creator: Operation, undo: Operation) -> Episode[None]:
    made = yield from _create(client, creator)
    if made is None:
        return
    instance, moves = made
    if undo is instance.resource.delete:
        is_undone = bool((yield from remove(client, instance)))
    else:
        outcome = yield from client.call(undo, instance)
        is_undone = bool(outcome and outcome.ok)
    if not is_undone:
        return
    restored: dict[Instance, tuple[View, list[str]]] = {}
    for moved in moves:
        seen = yield from view(client, moved.relative, stem=f"{moved.relative.resource.name}_after")
        if seen is None:
            continue
        for key in moved.keys:
            _expect_restored(client, instance, undo, moved, seen, key)
        outcome = yield seen.step
        passed = [verdict.check for verdict in outcome.verdicts if verdict.result == "passed"]
        keys = [check.field for check in passed if check.name == "not-restored"]
        if keys:
            restored[moved.relative] = seen, keys
    if restored:
        yield from _restores_once(client, instance, undo, restored)


def _expect_restored(client: Client, undone: Instance, undo: Operation, moved: Moved, seen: View, key: str) -> None:
    resource, relative = undone.resource, moved.relative.resource
    # The creation has shown that the field counts such records, and the deletion that this one is gone.
    counts_them = undo is resource.delete and resource.name in noun(key)
    on_hand = names.is_on_hand(key)
    if not (counts_them or on_hand or isinstance(moved.before.record[key], bool)):
        return
    promise = gives_back(undo) if on_hand else ""
    fact = None
    if on_hand and not counts_them and (promise or undo is not resource.delete):
        statement = f"What {a(resource)} takes from it comes back when that is undone."
        fact = rule(client, field_subject(relative, key), statement, promise)
    then = moved.before.at(key)
    expect(
        seen.step,
        "not-restored",
        f"{at(seen.record, [key])} == {then}",
        f"The {relative.label}'s {key} is not restored when the {resource.label} is undone.",
        given=f"{undone.after[-1]}.ok and {seen.shows} and {moved.between.at(key)} != {then}",
        ground="consistency" if counts_them or fact else "guess",
        blame=undo,
        field=key,
        quote=promise,
        fact=fact,
    )


def _restores_once(
    client: Client, instance: Instance, undo: Operation, restored: dict[Instance, tuple[View, list[str]]]
) -> Episode[None]:
    """Whether a repeat is refused or tolerated, it gives nothing more back."""
    draft = yield from client.draft(undo, instance, recipe=client.without_preludes(undo), stem="again")
    if draft is None:
        return
    draft.step.after += [seen.name for seen, _ in restored.values()]
    yield draft.step
    for relative, (once, keys) in restored.items():
        twice = yield from view(client, relative, stem=f"{relative.resource.name}_finally")
        if twice is None:
            continue
        for key in keys:
            expect(
                twice.step,
                "restored-twice",
                f"{at(twice.record, [key])} == {at(once.record, [key])}",
                f"Undoing {a(instance.resource)} again changes the {relative.resource.label}'s {key} again.",
                given=f"{draft.name}.status < 500 and {once.shows} and {twice.shows}",
                blame=undo,
                field=key,
            )
        yield twice.step
