"""The state of a record, and writes that go through although it should rule them out."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.forms import Form
from restwright.explorer.judges.change import Change, is_empty
from restwright.explorer.judges.invariants import amount
from restwright.explorer.variants import is_numeric
from restwright.explorer.world import Look, Move, Record, World
from restwright.probes.writing import record_schema
from restwright.readers import effects, restrictions
from restwright.readers.prose import names
from restwright.readers.prose.states import States

_MAX_STATE_FIELDS = 5
_WORD = re.compile(r"[A-Za-z][A-Za-z_ -]{0,23}")
_CONFLICTS = (400, 403, 409, 422, 423)


def state_of(world: World, record: Record) -> Hashable:
    """Records in one state are expected to behave alike."""
    data = record.data
    values = tuple(abstract(data.get(name)) for name in world.experience.habits[record.resource].states)
    dependents = frozenset(other.resource.kind for other in world.dependents(record))
    return record.resource.kind, values, dependents, record.deleted is not None


def abstract(value: Any) -> Hashable:
    if isinstance(value, bool) or (isinstance(value, str) and _WORD.fullmatch(value) and len(value) < 16):
        return value
    held = amount(value)
    return not is_empty(value) if held is None else held > 0


def learn_states(world: World, change: Change) -> None:
    """A field tells the state if something other than an update of that field changes it."""
    record, move = change.record, change.move
    habits, is_update = world.experience.habits[record.resource], world.forms.of(move.operation).is_update
    for name in change.fields:
        if name not in move.body:
            habits.computed.add(name)
            record.written.discard(name)
        is_switch = isinstance(change.new(name), bool) and name in _flags(change.after.data, change.before)
        tells = (
            names.is_state(name)
            or is_switch
            or (not is_update and abstract(change.old(name)) != abstract(change.new(name)))
        )
        if (
            not tells
            or name in habits.states
            or (name in move.body and isinstance(change.new(name), str) and " " in change.new(name))
        ):
            continue
        if names.is_state(name):
            habits.states.insert(0, name)
        elif len(habits.states) < _MAX_STATE_FIELDS and not (name in move.body and isinstance(change.new(name), str)):
            habits.states.append(name)


def _flags(data: dict[str, Any], before: Look | None) -> set[str]:
    both = [data, before.data if before else {}]
    return {name for seen in both for name, value in seen.items() if restrictions.flag_states(name, value)}


def named_states(world: World, record: Record, data: dict[str, Any]) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Each field that says in a word what state the record is in, that word, and the words for all its states."""
    for name, value in data.items():
        if isinstance(value, str) and names.is_state(name) and _WORD.fullmatch(value):
            known = world.experience.notes.setdefault(("states", record.resource, name), {})
            if not known:
                known |= dict.fromkeys(map(str, record_schema(world.client, record.resource).at((name,)).enum))
            known[value] = None
            yield name, value, tuple(known)[:20]
        elif value is True or value is False or name in world.experience.habits[record.resource].computed:
            for word in restrictions.flag_states(name, value):
                yield name, word, (word, name.removeprefix("is_")) if value is False else (word,)


def judge_states(world: World, move: Move, before: dict[Record, Look], changes: list[Change]) -> None:
    """`before` has the records that the write named, and their parents, as they were."""
    form = world.forms.of(move.operation)
    effective = move.made is not None or any(change.has_effect for change in changes)
    for record, look in before.items():
        if record not in move.named:
            continue
        for name, state, states in named_states(world, record, look.data):
            situation = (record.resource, name, state)
            if not move.outcome.ok:
                if move.outcome.status in _CONFLICTS and _blames_the_state(move, state):
                    world.experience.count("refused in", move.operation, situation)
                continue
            world.experience.count("accepted in", move.operation, situation)
            if not effective:
                continue
            sentence = _ban(world, form, move, record, name, state, states)
            reason = "" if sentence else _doubt(world, form, move, record, situation, changes)
            if sentence or reason:
                accuse(
                    world,
                    "forbidden-transition",
                    f"not {move.name}.ok",
                    f"It succeeds although the {record.resource.label} is {state}{reason}.",
                    given=f"{look.shows} and {_as_then(look, name)}",
                    ground="guess",
                    blame=move.operation,
                    field=state,
                    quote=sentence,
                    cause=move.operation.name,
                )
                return


def _as_then(look: Look, name: str) -> str:
    value = look.data[name]
    if isinstance(value, bool):
        return f"{look.of(name)} == {str(value).lower()}"
    return f"{look.of(name)} == {value!r}" if names.is_state(name) else f"{look.of(name)} not in [null, missing]"


def _blames_the_state(move: Move, state: str) -> bool:
    text = move.outcome.exchange.text.lower() if move.outcome.exchange else ""
    return move.outcome.status in (409, 423) or state.lower() in text


def _ban(world: World, form: Form, move: Move, record: Record, name: str, state: str, states: tuple[str, ...]) -> str:
    """The sentence that rules out the move in this state, or nothing."""
    target = next((value for value in move.body.values() if isinstance(value, str) and value in states), "")
    key = ("ban", move.operation, record.resource, name, state, target, len(states))
    if key not in world.experience.notes:
        world.experience.notes[key] = _read_ban(world, form, record, name, state, states, target)
    sentence: str = world.experience.notes[key]
    # A sentence that names some of the inputs restricts only those.
    inputs = [field.name for field in form.fields.values() if field.in_body and not names.is_state(field.name)]
    limited = [name for name in inputs if name.lower() in sentence.lower()] if sentence and form.is_update else []
    return sentence if not limited or any(name in move.body for name in limited) else ""


def _read_ban(
    world: World, form: Form, record: Record, name: str, state: str, states: tuple[str, ...], target: str
) -> str:
    operation, resource = form.operation, record.resource
    schema = record_schema(world.client, resource)
    is_subject = resource is form.subject
    if target and is_subject:
        about = [field.description for field in form.fields.values() if field.schema.enum]
        text = "\n\n".join([operation.prose, *about, schema.at((name,)).description, schema.description])
        return States(list(states)).forbids_move(text, state, target)
    if effects.is_harmless_to_repeat(operation):
        return ""
    rivals = [kind for kind in [*form.needs, *form.path] if kind is not resource and _has_state(world, kind, states)]
    own = restrictions.own_ban(operation, state, states, resource.label.split()[-1] if rivals else "")
    is_edit = form.is_update or (resource in form.path and form.home is not resource and not form.is_action)
    if own or (not is_subject and not is_edit and not form.creates):
        return own
    neighbours = [other.operation.prose for other in world.forms.about(resource) if other.subject is resource]
    texts = [schema.description, schema.at((name,)).description, *neighbours, world.client.description]
    cues = restrictions.cues_of(operation, form.is_update and is_subject, form.is_deletion and is_subject)
    cues += restrictions.cues_of(operation, True, False) if is_edit and form.is_update else ()
    return restrictions.ban_elsewhere(texts, state, cues)


def _has_state(world: World, resource: Any, states: tuple[str, ...]) -> bool:
    if resource not in world.client.memory.traits:
        return False
    properties = record_schema(world.client, resource).properties.values()
    return any(member in states for schema in properties for member in schema.enum)


def _doubt(world: World, form: Form, move: Move, record: Record, situation: Any, changes: list[Change]) -> str:
    """Why the move is surprising although the document does not rule it out, as the end of a sentence."""
    times, (resource, name, state) = world.experience.times, situation
    siblings = (
        [other for other in world.forms.about(form.home) if _is_sibling(form, other, resource)] if form.home else []
    )
    locked = [
        other.operation.name
        for other in siblings
        if times("refused in", other.operation, situation) and not times("accepted in", other.operation, situation)
    ]
    if siblings and len(locked) == len(siblings) and not any(map(names.restricts, move.body)):
        is_twin = any(
            other.is_update == form.is_update and bool(other.creates) == bool(form.creates) for other in siblings
        )
        if is_twin or len(siblings) > 1:
            return f", for which {locked[0]} is refused"
    if not effects.is_retired(state) or effects.is_aftercare(move.operation) or form.is_deletion or form.is_update:
        return ""
    moved = [field for change in changes for field in change.fields if field == name or amount(change.new(field))]
    takes_state = any(field.schema.enum for field in form.data if field.required)
    refuses = any(str(code) in move.operation.responses for code in (409, 422, 423))
    if refuses and not takes_state and (moved or record is not move.subject) and not form.is_read:
        return " " if record is move.subject or form.creates else ""
    return ""


def _is_sibling(form: Form, other: Form, locking: Any) -> bool:
    """Whether both edit the same kind of record, and both name the record whose state may lock them."""
    if other is form or other.is_read or other.home is not form.home or other.is_action or form.is_action:
        return False
    if form.home is locking:
        return form.is_update and other.is_update
    return locking in other.path and locking in form.path


def judge_repeat(world: World, move: Move, changes: list[Change]) -> None:
    """An action that brings a record into a state has nothing left to do in that state."""
    form = world.forms.of(move.operation)
    own = next((change for change in changes if change.record is move.subject and change.before), None)
    if own is None or own.before is None or any(is_numeric(field.schema) for field in form.data) or form.is_update:
        return
    for name, state, _ in named_states(world, own.record, own.after.data):
        if name in own.fields:
            world.experience.count("leads to", move.operation, name, state)
        elif world.experience.times("leads to", move.operation, name, state) and not names.is_state(
            " ".join(own.fields)
        ):
            for change in changes:
                moved = [n for n in change.fields if amount(change.new(n)) is not None and effects.is_supply(n)]
                if moved and change.before:
                    accuse(
                        world,
                        "restored-twice",
                        change.kept(moved[0]),
                        f"Repeated on a {own.record.resource.label} that is already {state}, it changes the "
                        f"{change.record.resource.label}'s {moved[0]} again.",
                        given=f"{move.name}.ok and {change.both_show} and {_as_then(own.before, name)}",
                        ground="guess",
                        blame=move.operation,
                        field=moved[0],
                    )
