"""What creating a record does to its relatives, cancelling or deleting it takes back."""

from collections.abc import Iterator
from typing import Any

from restwright.discovery import Client, Instance, Resource
from restwright.discovery.views import View, view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import remove
from restwright.probes.phrases import quote
from restwright.probes.writing import volatile
from restwright.runner import Episode
from restwright.scenario import Ground, at
from restwright.spec import Operation
from restwright.words import mentions, noun, vocabulary

_UNDOES = vocabulary("cancel return refund void release revoke withdraw")
_ON_HAND = vocabulary("available stock remaining free left balance reserved occupied inventory")
_RUNNING = vocabulary("next last number sequence lifetime ever size")
_PROMISE = r"\b(back (in|to|into)|restor|releas|refund|restock|credit(ed|s)|frees?\b|returned to)"


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator = client.creator(resource)
    if creator and (resource.parent or client.graph.referents(creator)):
        undoing = [action for action in resource.actions if mentions(client.graph.shapes[action][-1], _UNDOES)]
        for undo in filter(client.works, [*undoing, resource.delete]):
            yield Case(
                f"{undo.name} takes back what creating {a(resource)} did to others",
                _restores(client, resource, creator, undo),
                resource,
                2,
            )


def _look(client: Client, relatives: list[Instance], after: str = "") -> Episode[dict[Instance, tuple[View, Any]]]:
    looks = {}
    for relative in relatives:
        if seen := (
            yield from view(client, relative, stem=f"{relative.resource.name}_{'between' if after else 'before'}")
        ):
            seen.step.after += [after] * bool(after)
            if isinstance(record := (yield seen.step).value(seen.record), dict):
                looks[relative] = seen, record
    return looks


def _restores(client: Client, resource: Resource, creator: Operation, undo: Operation) -> Episode[None]:
    if (draft := (yield from client.draft(creator, recipe=client.memory.recipes[creator].copy(fresh=True)))) is None:
        return
    counting = [
        i
        for i in draft.context.values()
        if any(isinstance(v, int | float) and k != "id" for k, v in client.memory.traits[i.resource].sample.items())
    ]
    if not (before := (yield from _look(client, counting[-4:]))):
        return
    draft.step.after += [seen.name for seen, _ in before.values()]
    if (instance := (yield from client.made(draft, (yield draft.step)))) is None:
        return
    between = yield from _look(client, list(before), instance.name)
    moved = {
        relative: [
            key
            for key, value in before[relative][1].items()
            if isinstance(value, int | float)
            and record.get(key) != value
            and key not in volatile(client, relative.resource)
            and not mentions(key, _RUNNING)
        ]
        for relative, (_, record) in between.items()
    }
    instance.after += [seen.name for seen, _ in between.values()]
    if not any(moved.values()):
        return
    done = (
        (yield from remove(client, instance)) if undo is resource.delete else (yield from client.call(undo, instance))
    )
    if not done:
        return
    undone, promise = instance.after[-1], quote(_PROMISE, undo.prose)
    restored: dict[Instance, tuple[View, list[str]]] = {}
    for relative, keys in moved.items():
        if keys and (seen := (yield from view(client, relative, stem=f"{relative.resource.name}_after"))):
            for key in keys:
                then, meanwhile = (at(look[relative][0].record, [key]) for look in (before, between))
                counts_them = undo is resource.delete and resource.name in noun(key)
                on_hand = mentions(key, _ON_HAND)
                ground: Ground = (
                    "prose"
                    if promise and on_hand
                    else "consistency"
                    if counts_them or (on_hand and undo is not resource.delete)
                    else "guess"
                )
                if ground != "guess" or on_hand or isinstance(before[relative][1][key], bool):
                    summary = (
                        f"The {relative.resource.label}'s {key} is not restored when the {resource.label} is undone."
                    )
                    control = f"{undone}.ok and {seen.shows} and {meanwhile} != {then}"
                    expect(
                        seen.step,
                        "not-restored",
                        f"{at(seen.record, [key])} == {then}",
                        summary,
                        given=control,
                        ground=ground,
                        blame=undo,
                        field=key,
                        quote=promise * on_hand,
                    )
            verdicts = (yield seen.step).verdicts
            if keys := [v.check.field for v in verdicts if v.check.name == "not-restored" and v.result == "passed"]:
                restored[relative] = seen, keys
    if restored:
        yield from _restores_once(client, instance, undo, restored)


def _restores_once(
    client: Client, instance: Instance, undo: Operation, restored: dict[Instance, tuple[View, list[str]]]
) -> Episode[None]:
    """Whether a repeat is refused or tolerated, it gives nothing more back."""
    if (draft := (yield from client.draft(undo, instance, recipe=client.without_preludes(undo), stem="again"))) is None:
        return
    draft.step.after += [seen.name for seen, _ in restored.values()]
    yield draft.step
    for relative, (once, keys) in restored.items():
        if twice := (yield from view(client, relative, stem=f"{relative.resource.name}_finally")):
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
