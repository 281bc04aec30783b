"""The state that a record is in."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from restwright.discovery import Resource
from restwright.explorer.judges.change import Change, amount, is_empty
from restwright.explorer.records import Look, Record
from restwright.explorer.world import World
from restwright.readers import restrictions
from restwright.readers.prose import names

_MAX_STATE_FIELDS = 5
_MAX_STATES = 20
_WORD = re.compile(r"[A-Za-z][A-Za-z_ -]{0,23}")


@dataclass(frozen=True)
class State:
    """What one field of a record says in a word: `status` may say `sent`, and `archived_at` says `archived`."""

    resource: Resource
    field: str
    word: str

    def holds_in(self, look: Look) -> str:
        """The expression that says that a look shows it."""
        value = look.data[self.field]
        if isinstance(value, bool):
            return f"{look.of(self.field)} == {str(value).lower()}"
        if names.is_state(self.field):
            return f"{look.of(self.field)} == {value!r}"
        return f"{look.of(self.field)} not in [null, missing]"


class Situation(NamedTuple):
    """Records in one situation are expected to behave alike."""

    resource: Resource
    values: tuple[Hashable, ...]  # of the fields that tell its state
    dependents: frozenset[Resource]
    is_deleted: bool

    @property
    def coarse(self) -> Hashable:
        """Only the main state."""
        return (
            self.resource,
            self.values[:1],
            tuple(value for value in self.values if isinstance(value, str)),
            self.is_deleted,
        )


def state_of(world: World, record: Record) -> Situation:
    data = record.data
    values = tuple(abstract(data.get(name)) for name in world.experience.habits[record.resource].states)
    dependents = frozenset(other.resource for other in world.dependents(record))
    return Situation(record.resource, values, dependents, record.deleted is not None)


def abstract(value: Any) -> Hashable:
    """A flag or a word as it is, and of anything else only whether there is some."""
    if isinstance(value, bool) or (isinstance(value, str) and len(value) < 16 and _WORD.fullmatch(value)):
        return value
    held = amount(value)
    return not is_empty(value) if held is None else held > 0


def learn_states(world: World, change: Change) -> None:
    record = change.record
    habits = world.experience.habits[record.resource]
    if not habits.states:
        habits.states += filter(names.is_state, change.after.data)
    for name in change.fields:
        if name not in change.move.body:
            habits.computed.add(name)
            record.written.discard(name)
        if name in habits.states:
            continue
        if names.is_state(name):
            habits.states.insert(0, name)
        elif len(habits.states) < _MAX_STATE_FIELDS and _tells_the_state(world, change, name):
            habits.states.append(name)


def _tells_the_state(world: World, change: Change, name: str) -> bool:
    """A flag such as `locked`, or whatever an action makes into something of another kind."""
    old, new = change.old(name), change.new(name)
    if isinstance(new, bool) and (restrictions.flag_states(name, old) or restrictions.flag_states(name, new)):
        return True
    is_given_text = name in change.move.body and isinstance(new, str)
    return not world.forms.of(change.move.operation).is_update and not is_given_text and abstract(old) != abstract(new)


def named_states(world: World, resource: Resource, data: dict[str, Any]) -> Iterator[State]:
    computed = world.experience.habits[resource].computed
    for name, value in data.items():
        if isinstance(value, str) and names.is_state(name) and _WORD.fullmatch(value):
            _known_words(world, resource, name)[value] = None
            yield State(resource, name, value)
        elif isinstance(value, bool) or name in computed:
            yield from (State(resource, name, word) for word in restrictions.flag_states(name, value))


def rival_words(world: World, state: State) -> tuple[str, ...]:
    """The words for all the states that the same field can tell."""
    if names.is_state(state.field):
        return tuple(_known_words(world, state.resource, state.field))[:_MAX_STATES]
    return tuple(dict.fromkeys([state.word, *restrictions.flag_words(state.field)]))


def _known_words(world: World, resource: Resource, field: str) -> dict[str, None]:
    words = world.experience.habits[resource].words
    if field not in words:
        words[field] = dict.fromkeys(map(str, world.schema_of(resource).at((field,)).enum))
    return words[field]
