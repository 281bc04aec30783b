"""What each write is known to do in each state, and so which write is worth sending next."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from restwright.discovery import Resource
from restwright.explorer.forms import Form
from restwright.explorer.judges.states import abstract, state_of
from restwright.explorer.records import Move, Record
from restwright.explorer.world import World
from restwright.readers.prose.names import is_state
from restwright.spec import Operation

_UNTRIED = 3.0  # the promise of a write in a state in which it has never been tried
_PRESSING = 2.5
_WELL_WORN = 40  # successes of one write, by which its promise is halved
_MAX_RELATIVES = 6
_LOOK_AHEAD = 2  # writes


class State(NamedTuple):
    """The main state of a record, such as its status."""

    resource: Resource
    name: Hashable


class Standing(NamedTuple):
    """A record as a write finds it."""

    state: State
    words: list[str]  # for that state
    around: list[Hashable]  # the states and numbers of its relatives
    details: list[Hashable]  # its flags and choices, and what was done to it
    events: list[Hashable]  # what has come about around it since it was made


def standing_of(world: World, record: Record) -> Standing:
    """Whatever may decide a write's answer, each on its own."""
    habits = world.experience.habits
    around: list[Hashable] = []
    for other in world.concerned([record])[1:_MAX_RELATIVES]:
        flags = [name for name in world.forms.choices(other.resource) if isinstance(other.data.get(name), bool)]
        around += [(other.resource, name, other.data[name]) for name in flags]
        around.append(state_of(world, other).coarse)
    kinds = [other.resource for other in world.dependents(record)]
    around += [(kind, min(kinds.count(kind), 2)) for kind in kinds]
    names = [*habits[record.resource].states, *world.forms.choices(record.resource)]
    details: list[Hashable] = [(name, abstract(record.data.get(name))) for name in names]
    details += [(move.operation, move.intent.user == record.owner) for move in record.history[1:]]
    words = [value for name, value in record.data.items() if is_state(name) and isinstance(value, str)]
    state = State(record.resource, state_of(world, record).coarse)
    events = [state_of(world, other).coarse for other in kin(world, record) if _is_later(other, record)]
    return Standing(state, words, *(list(dict.fromkeys(features)) for features in (around, details, events)))


def kin(world: World, record: Record) -> list[Record]:
    """Its relatives, and the records of other kinds that belong to those."""
    near = world.concerned([record])[1:]
    further = [other for one in near for other in world.dependents(one) if other.resource is not record.resource]
    return [other for other in dict.fromkeys([*near, *further]) if other is not record]


def _is_later(other: Record, record: Record) -> bool:
    """Whether one record was made or changed after another was made."""
    return other.history[-1].outcome.serial > record.history[0].outcome.serial


class Atlas:
    def __init__(self) -> None:
        self._tries: Counter[tuple[Operation, State]] = Counter()
        self._successes: Counter[tuple[Operation, State]] = Counter()
        self._all_successes: Counter[Operation] = Counter()
        self._met: set[tuple[Operation, State, Hashable]] = set()
        self._followed: set[tuple[Operation, Hashable]] = set()  # the events after which a write has been tried
        self._barred: set[tuple[Operation, State]] = set()  # the refusal names the state
        self._refused: set[tuple[Operation, State, frozenset[Hashable]]] = set()
        self._leads: defaultdict[State, dict[Operation, set[State]]] = defaultdict(dict)
        self._reached: set[tuple[Operation, Resource]] = set()

    def has_succeeded(self, operation: Operation, state: State) -> bool:
        return self._successes[operation, state] > 0

    def note(self, world: World, move: Move, standing: Standing) -> None:
        operation, state = move.operation, standing.state
        self._tries[operation, state] += 1
        self._met.update((operation, state, feature) for feature in (*standing.around, *standing.details))
        self._followed.update((operation, event) for event in standing.events)
        if move.outcome.ok:
            self._successes[operation, state] += 1
            self._all_successes[operation] += 1
            self._reached.add((operation, state.resource))
            after = move.target and standing_of(world, move.target).state
            if after and after != state and move.target and not move.target.is_gone:
                self._leads[state].setdefault(operation, set()).add(after)
            return
        self._refused.add((operation, state, frozenset(standing.around)))
        if move.outcome.exchange and any(word.lower() in move.outcome.exchange.text.lower() for word in standing.words):
            self._barred.add((operation, state))

    def is_pressing(self, operation: Operation, standing: Standing) -> bool:
        """Whether something has happened that may now forbid a write, as sending an order freezes its lines."""
        is_new = any((operation, event) not in self._followed for event in standing.events)
        return is_new and self.has_succeeded(operation, standing.state)

    def promise(self, world: World, form: Form, standing: Standing) -> float:
        operation, state = form.operation, standing.state
        tries, successes = self._tries[operation, state], self._successes[operation, state]
        if not tries:
            return _UNTRIED / 3 if form.is_deletion else _UNTRIED
        if self.is_pressing(operation, standing):
            return _PRESSING
        if (operation, state, frozenset(standing.around)) in self._refused:
            return 0
        news_around = sum((operation, state, feature) not in self._met for feature in standing.around)
        if not successes:
            # Something other than the state may be in its way, unless another state is known to let it through.
            is_closed = (operation, state) in self._barred or (
                (operation, state.resource) in self._reached and tries > 1
            )
            if is_closed or not news_around:
                return 0
            is_familiar = (operation, state.resource) in self._reached or form.is_deletion
            return _UNTRIED / (1 + tries / 5) / (4 if is_familiar else 1)
        if form.is_update:
            return 0.3 * math.sqrt(news_around) + 0.5 / (1 + successes)
        news = news_around + 0.3 * sum((operation, state, feature) not in self._met for feature in standing.details)
        ahead = [self._frontier(world, after, _LOOK_AHEAD) for after in self._leads[state].get(operation, ())]
        promise = 0.8 * math.sqrt(news) + 2 / (1 + successes) + max(ahead, default=0) / (1 + successes / 6)
        is_an_end = form.is_deletion or (bool(ahead) and not form.creates and not self._goes_on(state, operation))
        promise /= 1 + (self._all_successes[operation] / _WELL_WORN) ** 2
        return promise * (0.4 if is_an_end and not any(ahead) else 1) * (0.5 if not ahead else 1)

    def untried(self, world: World, state: State) -> int:
        writes = [
            form for form in world.forms.about(state.resource) if state.resource in form.needs and not form.is_read
        ]
        return sum(not self._tries[form.operation, state] for form in writes)

    def _frontier(self, world: World, state: State, depth: int) -> float:
        """How much is still untried in a state, or a few writes beyond it."""
        beyond = [after for states in self._leads[state].values() for after in states] if depth else []
        return max(
            [min(self.untried(world, state), 3) * 0.6, *(0.8 * self._frontier(world, one, depth - 1) for one in beyond)]
        )

    def _goes_on(self, state: State, operation: Operation) -> bool:
        return any(self._leads[after] for after in list(self._leads[state][operation]))


def atlas_of(world: World) -> Atlas:
    atlas: Atlas = world.experience.notes.setdefault("atlas", Atlas())
    return atlas
