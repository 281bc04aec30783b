"""Choosing, for a number of requests, the steps that show the most behaviours."""

import heapq
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from restwright.baseline.capture import Captured
from restwright.baseline.portability import Portable
from restwright.readers.generated import masked
from restwright.scenario import is_ref

Behaviour = tuple[int, Hashable]  # with its weight
_LONGEST_MERGE = 30
_FIXTURE_SHARE = 0.3  # episodes with the same fixtures are played together, so each bears only a part of their cost


@dataclass(eq=False)
class Candidate:
    """An episode, or several that share their fixtures."""

    set_up: list[Portable]
    steps: list[Portable]
    is_intact: bool  # it is what was explored: no fixture is shared, and no write is left out
    shows: dict[Portable, set[Behaviour]] = field(default_factory=dict)

    @property
    def everything(self) -> list[Portable]:
        return [*self.set_up, *self.steps]


def candidate(episode: Captured, ported: list[Portable]) -> Candidate:
    inside = set(episode.outcomes)
    steps = [portable for portable in ported if portable.original in inside]
    set_up = [portable for portable in ported if portable.original not in inside]
    kept = {portable.original for portable in steps}
    lost_a_write = any(one.ok and one.step.effect.kind != "read" for one in inside - kept)
    found = Candidate(set_up, steps, not set_up and not episode.fixtures and not lost_a_write)
    history: list[Portable] = []
    for portable in steps:
        found.shows[portable] = set(_behaviours(portable, history))
        if episode.is_explored:
            found.shows[portable].add((1, portable))
        history.append(portable)
    if steps and episode.title:
        found.shows[steps[-1]].add((4, episode.title))
    return found


def cost(steps: list[Portable]) -> int:
    """Requests, with those that remove what the steps create."""
    return len(steps) + sum(bool(one.original.step.creates and one.original.step.creates.undo) for one in steps)


class Selector:
    """A greedy cover: next comes the episode with the most new behaviour for each request."""

    def __init__(self, candidates: list[Candidate]) -> None:
        self._covered: set[Behaviour] = set()
        self._queue = [(-self._offer(one)[0], number, one) for number, one in enumerate(candidates)]
        heapq.heapify(self._queue)

    @property
    def is_exhausted(self) -> bool:
        return not self._queue

    def take(self, requests: float) -> list[Candidate]:
        chosen = []
        while self._queue and requests > 0:
            _, number, one = heapq.heappop(self._queue)
            worth, steps = self._offer(one)
            if not worth:
                continue
            if self._queue and worth < -self._queue[0][0]:  # its worth has fallen since it was queued
                heapq.heappush(self._queue, (-worth, number, one))
                continue
            self._covered.update(*(one.shows[portable] for portable in steps))
            chosen.append(Candidate(one.set_up, steps, one.is_intact))
            requests -= cost(steps) + _FIXTURE_SHARE * cost(one.set_up)
        return _merged(chosen)

    def _offer(self, one: Candidate) -> tuple[float, list[Portable]]:
        """The steps that are worth playing, and their worth for each request."""
        new: set[Behaviour] = set()
        wanted: set[str] = set()
        follows_news = False
        for portable in one.steps:
            gain = one.shows[portable] - self._covered - new
            new |= gain
            if portable.writes:
                follows_news = bool(gain)
            # The reads after a new write show what it did. One that finds a new record is needed to remove it.
            if gain or follows_news or portable.step.creates:
                wanted.add(portable.name)
        steps: list[Portable] = []
        for portable in reversed(one.steps):
            if portable.name in wanted or (steps and portable.changes_state):
                steps.append(portable)
                wanted |= portable.step.needs()
        steps.reverse()
        price = cost(steps) + _FIXTURE_SHARE * cost(one.set_up)
        return (sum(weight for weight, _ in new) / price if new else 0), steps


def _merged(chosen: list[Candidate]) -> list[Candidate]:
    merged: list[Candidate] = []
    growing: dict[frozenset[str], Candidate] = {}
    for one in chosen:
        fixtures = frozenset(portable.name for portable in one.set_up)
        host = growing.get(fixtures) if fixtures else None
        if host and len(host.steps) + len(one.steps) <= _LONGEST_MERGE:
            host.steps = sorted([*host.steps, *one.steps], key=lambda portable: portable.original.serial)
        else:
            growing[fixtures] = one
            merged.append(one)
    return merged


def _behaviours(portable: Portable, history: list[Portable]) -> Iterator[Behaviour]:
    step, outcome = portable.step, portable.original
    answered = (step.operation, outcome.status)
    yield 8, (answered, step.user)
    inputs = [pair for place in ("path", "query", "headers", "body") for pair in _leaves(getattr(step, place), place)]
    for name, value in inputs:
        yield 3, (answered, name)
        yield 1, (answered, name, value)
    for pair in combinations(sorted(step.query), 2):
        yield 2, (answered, pair)
    for verdict in outcome.verdicts:
        yield 3, (step.operation, verdict.check.name, verdict.check.field)
    for name, value in _leaves(outcome.body, "answer"):
        if outcome.refused and isinstance(value, str):
            yield 3, (answered, "".join(filter(str.isalpha, value))[:40])
        elif value is None or isinstance(value, bool) or value == "empty":
            yield 1, (answered, name, value)
    writes = [(one.step.operation, one.original.ok) for one in history if one.writes]
    done = [operation for operation, ok in writes if ok]
    yield 3, (answered, "after", *writes[-1:])
    yield 1, (answered, "after", *done[-2:], "in turn")
    yield 2, (answered, "again", min(done.count(step.operation), 3))
    about = step.needs()
    yield 3, (answered, "in state", frozenset(_touching(about, history)))


def _touching(names: set[str], history: list[Portable]) -> Iterator[str]:
    """The operations that have changed the records with these names."""
    for earlier in history:
        if earlier.writes and earlier.original.ok and earlier.step.needs() & names:
            yield earlier.step.operation


def _leaves(value: Any, name: str, depth: int = 3) -> Iterator[tuple[str, Hashable]]:
    """The scalars of a request or an answer, without what is particular to one playing."""
    if is_ref(value):
        expression = value["$"]
        yield name, "unique" if expression.startswith("unique(") else "".join(filter(str.isalpha, expression))
    elif isinstance(value, dict) and depth:
        for key, child in value.items():
            yield from _leaves(child, f"{name}.{key}", depth - 1)
    elif isinstance(value, list) and depth:
        yield f"{name}[]", min(len(value), 3) or "empty"
        for child in value[:2]:
            yield from _leaves(child, name, depth - 1)
    elif isinstance(value, str):
        yield name, masked(value[:200])
    elif isinstance(value, int | float | None):
        yield name, value
