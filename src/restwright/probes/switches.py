"""Actions that switch a record: closing it blocks what the document says it blocks, and an inverse restores it."""

from collections.abc import Iterator

from restwright.discovery import Client, Resource
from restwright.discovery.views import View, kinds, view
from restwright.probes.case import Case, a, expect
from restwright.probes.phrases import quote, refusals
from restwright.probes.writing import STATE_WORDS, data_fields, volatile
from restwright.runner import Episode
from restwright.scenario import at
from restwright.spec import Operation
from restwright.words import mentions, snake, words


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if not kinds(client.memory.traits[resource]):
        return
    for closing in filter(client.works, [resource.delete, *resource.actions]):
        if closing is resource.delete or mentions(
            client.graph.shapes[closing][-1], {"archive", "close", "lock", "freeze"}
        ):
            yield Case(
                f"After {closing.name}, documented refusals hold", _closed(client, resource, closing), resource, 2
            )
    for action, inverse in _inverse_pairs(client, resource):
        yield Case(
            f"{inverse.name} undoes {action.name}", _there_and_back(client, resource, action, inverse), resource, 2
        )


def _closed(client: Client, resource: Resource, closing: Operation) -> Episode[None]:
    """A record that is archived or closed refuses the writes that are documented to fail for that reason."""
    writes = [
        *resource.updates,
        *resource.actions,
        *(c for child in client.graph.children(resource) for c in child.creators[:1]),
    ]
    writes = [
        op
        for op in writes
        if op is not closing and client.works(op) and quote(r"\b(is|was|been) \w+ed\b", *refusals(op))
    ]
    instance = (yield from client.create(resource)) if writes else None
    if not instance or (before := (yield from view(client, instance, stem="before"))) is None:
        return
    old = (yield before.step).value(before.record)
    yield from client.call(closing, instance)
    if (after := (yield from view(client, instance, stem="closed"))) is None:
        return
    new = (yield after.step).value(after.record)
    for key, value in new.items() if isinstance(new, dict) and isinstance(old, dict) and after.kind == "item" else ():
        word = (
            words(key)[-1] if value is True else value if isinstance(value, str) and snake(key) in STATE_WORDS else ""
        )
        for operation in writes if word.isalpha() and value != old.get(key) else ():
            ban = quote(rf"\b{resource.label} (is|was|has been) {word}\b", *refusals(operation))
            if ban and (draft := (yield from client.draft(operation, instance))):
                control = f"{at(after.record, [key])} == {value!r} and {draft.name}.status < 500"
                expect(
                    draft.step,
                    "forbidden-transition",
                    f"{draft.name}.refused",
                    f"{a(resource).capitalize()} that is {word} still takes this write.",
                    given=control,
                    ground="prose",
                    field=f"when {word}",
                    quote=ban,
                )
                yield draft.step


def _inverse_pairs(client: Client, resource: Resource) -> Iterator[tuple[Operation, Operation]]:
    opposites = {
        "enable": "disable",
        "activate": "deactivate",
        "pause": "resume",
        "close": "reopen",
        "archive": "restore",
    }
    actions = {(client.graph.shapes[op][-1], op.method == "DELETE"): op for op in resource.actions if client.works(op)}
    for (verb, deletes), action in actions.items():
        candidates = ((f"un{verb}", False), (opposites.get(verb, ""), False), (verb, True))
        if (
            not deletes
            and not action.body_required
            and (inverse := next(filter(None, map(actions.get, candidates)), None))
        ):
            yield action, inverse


def _there_and_back(client: Client, resource: Resource, action: Operation, inverse: Operation) -> Episode[None]:
    if (instance := (yield from client.create(resource))) is None:
        return
    looks: list[tuple[View, dict[str, object]]] = []
    for operation in (None, action, inverse):
        if operation:
            draft = yield from client.draft(operation, instance, recipe=client.without_preludes(operation))
            if not draft or not (yield draft.step).ok:
                return
            instance.after.append(draft.name)
        if (seen := (yield from view(client, instance))) is None:
            return
        for key, value in looks[0][1].items() if operation is inverse else ():
            if (
                isinstance(value, bool | int)
                and looks[1][1].get(key) != value
                and key not in volatile(client, resource)
            ):
                then = at(looks[0][0].record, [key])
                control = f"{instance.after[-1]}.ok and {seen.shows} and {at(looks[1][0].record, [key])} != {then}"
                summary = f"Undoing the action does not restore {key}."
                expect(
                    seen.step,
                    "not-restored",
                    f"{at(seen.record, [key])} == {then}",
                    summary,
                    given=control,
                    ground="consistency" if isinstance(value, bool) else "guess",
                    blame=inverse,
                    field=key,
                )
        if operation is inverse:
            written = [
                f.name for f in data_fields(client, resource.creators[0]) if f.is_scalar and f.name in looks[0][1]
            ]
            for key in (
                key
                for key in written
                if looks[1][1].get(key) == looks[0][1][key] and key not in volatile(client, resource)
            ):
                claim, control = (
                    f"{at(seen.record, [key])} == {at(looks[0][0].record, [key])}",
                    f"{instance.after[-1]}.ok and {seen.shows}",
                )
                expect(
                    seen.step,
                    "not-restored",
                    claim,
                    f"Undoing the action also changes {key}.",
                    given=control,
                    ground="guess",
                    blame=inverse,
                    field=key,
                )
        if not isinstance(record := (yield seen.step).value(seen.record), dict):
            return
        looks.append((seen, record))
