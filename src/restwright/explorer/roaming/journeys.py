"""Trials of writes, made on the way.

Most trials are refused, and leave the records as they were. So one pass through a workflow serves the trials of all
its steps, where each would else need a set-up of its own.
"""

from collections.abc import Iterator
from dataclasses import replace

from restwright.explorer.examining import examine
from restwright.explorer.experiments.capacities import capacity_trials
from restwright.explorer.experiments.company import company_trials
from restwright.explorer.experiments.misuse import misuse_trials
from restwright.explorer.experiments.references import reference_trials
from restwright.explorer.experiments.repeats import repeat_trials
from restwright.explorer.experiments.rivals import rival_trials
from restwright.explorer.experiments.stage import Trial, refreshed
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Route
from restwright.explorer.planning import plan
from restwright.explorer.records import Move
from restwright.explorer.roaming.bursts import at_once
from restwright.explorer.roaming.edges import breach_trials, edge_trials
from restwright.explorer.roaming.members import member_trials, note_hindrance, with_rare_members
from restwright.explorer.roaming.neighbours import neighbour_trials
from restwright.explorer.roaming.reads import read_after_refusals, read_figures
from restwright.explorer.roaming.roam import go_on
from restwright.explorer.roaming.supplies import amounts_of, supplied, was_cured
from restwright.explorer.routes import note_obstacle, on_free_days
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.spec import Operation

Ranked = tuple[int, Trial]
_MAX_TRIALS = 25  # at one step
_MAX_CREATED = 6  # by the trials at one step
_MAX_MISSES = 6  # journeys to one operation that did not get there
_MOVES_AFTER = 10


class Journeys:
    def __init__(self) -> None:
        self._waiting: dict[Operation, list[Ranked]] = {}
        self._repeated: set[Ranked] = set()
        self._highest_rank = 2  # in this round

    def destinations(self, world: World) -> Iterator[Operation]:
        """The operation whose trials have the lowest rank, and of those the one furthest away."""
        while True:
            writes = [
                op for op in world.forms.operations if not world.graph.is_read(op) and self._is_within_reach(world, op)
            ]
            ranks = {op: self._trials(world, op)[0][0] for op in writes if self._trials(world, op)}
            if not ranks or min(ranks.values()) > self._highest_rank:
                self._highest_rank += 1
                return
            routes = world.experience.routes
            yield min(ranks, key=lambda op: (ranks[op], -min(map(len, routes.get(op, [()]))), world.rng.random()))

    def travel(self, world: World, destination: Operation) -> Episode[None]:
        yield from read_figures(world)
        waiting = self._trials(world, destination)
        left = len(waiting)
        routes = world.experience.routes.get(destination)
        if routes and world.experience.times("missed", destination) % 3 != 2:
            yield from self._follow(world, world.rng.choice(routes), waiting[0][0])
        else:
            intent = yield from plan(world, destination, richness=0)
            if intent:
                yield from self._step(world, replace(intent, prepared=True), waiting[0][0])
        if len(waiting) == left:
            world.experience.count("missed", destination)
        yield from go_on(world, _MOVES_AFTER)

    def _is_within_reach(self, world: World, operation: Operation) -> bool:
        is_reached = operation in world.experience.routes or world.client.works(operation)
        return is_reached and world.experience.times("missed", operation) < _MAX_MISSES

    def _trials(self, world: World, operation: Operation) -> list[Ranked]:
        if operation not in self._waiting:
            form = world.forms.of(operation)
            # Within a rank, those come first that are likely to be refused.
            refused = [*breach_trials(world, form), *reference_trials(world, form), *misuse_trials(world, form)]
            refused += [(rank, read_after_refusals) for rank in {rank for rank, _ in refused} if form.is_update]
            likely_accepted = (_dearer_trials, neighbour_trials, edge_trials, member_trials)
            accepted = [pair for trials in likely_accepted for pair in trials(world, form)]
            self._waiting[operation] = sorted([*refused, *accepted], key=lambda pair: pair[0])
        return self._waiting[operation]

    def _follow(self, world: World, route: Route, rank: int) -> Episode[None]:
        numbers: dict[int, int] = {}
        route = on_free_days(world, with_rare_members(world, route))
        for leg in route:
            # A set-up that is dear is not made again for the next rank.
            move = yield from self._step(world, leg.intent.moved(numbers), rank + (rank < 2 and len(numbers) > 1))
            if move is None:
                note_obstacle(world, leg.intent)
                note_hindrance(world, route)
                return
            if leg.made is not None and move.made:
                numbers[leg.made] = move.made.number

    def _step(self, world: World, intent: Intent, rank: int) -> Episode[Move | None]:
        """The trials, and then the request itself. Returns the move with which the journey can go on."""
        form, waiting = world.forms.of(intent.operation), self._trials(world, intent.operation)
        start = len(world.moves)
        tried: list[Ranked] = []
        done: list[Move] = []
        while waiting and waiting[0][0] <= rank and len(tried) < _MAX_TRIALS and _has_room(world, form, done):
            tried.append(waiting.pop(0))
            yield from tried[-1][1](world, (yield from refreshed(world, intent)))
            if world.is_full:
                self._put_back(waiting, tried[-1:])
            if not all(world.records[number].is_live for number in intent.records):
                return None
            moves = [move for move in world.moves[start:] if move.operation is intent.operation]
            done = [move for move in moves if move.outcome.ok and move.intent.path == intent.path]
            intent = replace(intent, prepared=intent.prepared and not moves)
        if done and form.is_action and not amounts_of(form):  # a later step may count on this one's amount
            return done[0]
        examined = yield from examine(world, intent)
        if examined and not done and was_cured(world, examined.move):
            examined = yield from supplied(world, intent, examined.move)
        if examined and examined.ok:
            if done:
                world.experience.count("repeats", intent.operation)
            return examined.move
        if not done:  # something else was in the way, so the trials have shown nothing
            self._put_back(waiting, tried)
        return next(reversed(done), None)

    def _put_back(self, waiting: list[Ranked], trials: list[Ranked]) -> None:
        waiting[:0] = [pair for pair in trials if pair not in self._repeated]
        self._repeated.update(trials)


def _has_room(world: World, form: Form, done: list[Move]) -> bool:
    """Whether the records can take another trial, after those that have succeeded."""
    can_repeat = form.is_update or not form.needs or world.experience.times("repeats", form.operation)
    is_used_up = done and (not can_repeat or (form.creates and len(done) >= _MAX_CREATED))
    return not (world.is_full or is_used_up)


def _dearer_trials(world: World, form: Form) -> Iterator[Ranked]:
    """Those that use up their records, or make others."""
    if form.needs and form.is_action:
        yield 0, at_once
    for trials in (repeat_trials, capacity_trials, rival_trials, company_trials):
        yield from ((rank if rank >= 0 else 2, trial) for rank, trial in trials(world, form))
