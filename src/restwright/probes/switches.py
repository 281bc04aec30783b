"""Actions that switch a record: closing it blocks what the document says it blocks, and an inverse restores it."""

from collections.abc import Iterator
from typing import Any

from restwright.discovery import Client, Instance, Resource
from restwright.discovery.views import View, kinds, view
from restwright.probes.case import Case, a, believe, expect
from restwright.probes.writing import data_fields, volatile
from restwright.readers.prose import names
from restwright.readers.prose.states import ban_while, refuses_for_a_state
from restwright.runner import Episode
from restwright.scenario import Ground, at
from restwright.spec import Operation
from restwright.words import words


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if not kinds(client.memory.traits[resource]):
        return
    for closing in filter(client.works, [resource.delete, *resource.actions]):
        if closing is resource.delete or names.closes(client.graph.shapes[closing][-1]):
            title = f"After {closing.name}, documented refusals hold"
            yield Case(title, _closed(client, resource, closing), resource, 2)
    for action, inverse in _inverse_pairs(client, resource):
        title = f"{inverse.name} undoes {action.name}"
        yield Case(title, _there_and_back(client, resource, action, inverse), resource, 2)


def _look(client: Client, instance: Instance, stem: str = "read") -> Episode[tuple[View, dict[str, Any]] | None]:
    seen = yield from view(client, instance, stem=stem)
    if seen is None:
        return None
    outcome = yield seen.step
    record = outcome.value(seen.record)
    return (seen, record) if outcome.ok and isinstance(record, dict) else None


def _closed(client: Client, resource: Resource, closing: Operation) -> Episode[None]:
    """A record that is archived or closed refuses the writes that are documented to fail for that reason."""
    additions = [creator for child in client.graph.children(resource) for creator in child.creators[:1]]
    writes = filter(client.works, [*resource.updates, *resource.actions, *additions])
    guarded = [operation for operation in writes if operation is not closing and refuses_for_a_state(operation)]
    instance = (yield from client.create(resource)) if guarded else None
    first = instance and (yield from _look(client, instance, "before"))
    if not instance or not first:
        return
    yield from client.call(closing, instance)
    second = yield from _look(client, instance, "closed")
    if not second or second[0].kind != "item":
        return
    after, record = second
    for key, value in record.items():
        state = _state_word(key, value)
        if state and value != first[1].get(key):
            for operation in guarded:
                yield from _refused(client, instance, operation, state, f"{at(after.record, [key])} == {value!r}")


def _state_word(key: str, value: Any) -> str:
    """`is_archived: true` and `status: archived` both say archived."""
    word = "".join(words(key)[-1:]) if value is True else value if names.is_the_state(key) else ""
    return word if isinstance(word, str) and word.isalpha() else ""


def _refused(client: Client, instance: Instance, operation: Operation, state: str, is_so: str) -> Episode[None]:
    ban = believe(client, ban_while(operation, instance.resource.label, state))
    draft = ban and (yield from client.draft(operation, instance))
    if not draft:
        return
    expect(
        draft.step,
        "forbidden-transition",
        f"{draft.name}.refused",
        f"{a(instance.resource).capitalize()} that is {state} still takes this write.",
        given=f"{is_so} and {draft.name}.status < 500",
        field=f"when {state}",
        fact=ban,
    )
    yield draft.step


def _inverse_pairs(client: Client, resource: Resource) -> Iterator[tuple[Operation, Operation]]:
    actions = list(filter(client.works, resource.actions))
    doing = {client.graph.shapes[action][-1]: action for action in actions if action.method != "DELETE"}
    deleting = {client.graph.shapes[action][-1]: action for action in actions if action.method == "DELETE"}
    for verb, action in doing.items():
        inverse = next(filter(None, map(doing.get, names.inverses(verb))), deleting.get(verb))
        if inverse and not action.body_required:
            yield action, inverse


def _act(client: Client, instance: Instance, action: Operation) -> Episode[bool]:
    draft = yield from client.draft(action, instance, recipe=client.without_preludes(action))
    if draft is None:
        return False
    outcome = yield draft.step
    instance.after.append(draft.name)
    return outcome.ok


def _there_and_back(client: Client, resource: Resource, action: Operation, inverse: Operation) -> Episode[None]:
    instance = yield from client.create(resource)
    first = instance and (yield from _look(client, instance))
    if not instance or not first:
        return
    is_done = yield from _act(client, instance, action)
    second = (yield from _look(client, instance)) if is_done else None
    is_undone = second and (yield from _act(client, instance, inverse))
    last = (yield from view(client, instance)) if is_undone else None
    if not second or not last:
        return
    (before, old), (between, switched) = first, second
    written = {field.name for field in data_fields(client, resource.creators[0]) if field.is_scalar}
    for key in sorted(old.keys() - volatile(client, resource)):
        then = at(before.record, [key])
        control = f"{instance.after[-1]}.ok and {last.shows}"
        ground: Ground = "guess"
        if isinstance(old[key], int) and switched.get(key) != old[key]:
            summary = f"Undoing the action does not restore {key}."
            control += f" and {at(between.record, [key])} != {then}"
            ground = "consistency" if isinstance(old[key], bool) else "guess"
        elif key in written and switched.get(key) == old[key]:
            summary = f"Undoing the action also changes {key}."
        else:
            continue
        claim = f"{at(last.record, [key])} == {then}"
        expect(last.step, "not-restored", claim, summary, given=control, ground=ground, blame=inverse, field=key)
    yield last.step
