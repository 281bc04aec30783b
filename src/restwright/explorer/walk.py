"""The walk: valid requests on own records, each chosen for how little it has been tried in the present state."""

import math
from collections.abc import Hashable
from dataclasses import replace

from restwright.explorer.examining import examine, settle
from restwright.explorer.experiments.parity import by_update
from restwright.explorer.experiments.traces import leaves_no_trace
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent
from restwright.explorer.judges.states import Situation, state_of
from restwright.explorer.planning import create, plan
from restwright.explorer.records import Move, Record
from restwright.explorer.reviewing import review
from restwright.explorer.routes import follow
from restwright.explorer.variants import as_number, is_numeric
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.spec import Operation

_MAX_MOVES = 18
_MAX_RECORDS = 9
_RECENT = 5  # the records among which the next step is looked for
_UNTRIED = 4  # how much more an operation is worth in a state in which it has never been tried


def walk(world: World) -> Episode[None]:
    """Start at an operation or a state that few walks have started at, and go on from there."""
    goal = _goal(world)
    routes = world.experience.routes.get(goal)
    if routes:
        yield from follow(world, world.rng.choice(routes), varied=world.rng.random() < 0.6)
        for record in recent(world)[:2]:
            yield from world.current(record)
    elif isinstance(goal, Operation):
        yield from step(world, world.forms.of(goal), None)
    for _ in range(_MAX_MOVES):
        choice = None if world.is_full else next_step(world, recent(world))
        if choice is None:
            break
        move = yield from step(world, *choice)
        if move and move.outcome.ok and move.target:
            yield from review(world, move.target, move.operation)
    yield from settle(world)


def aim(world: World, operation: Operation) -> Episode[None]:
    """Send an operation again and again while the records that it shows gain values, children and states."""
    form = world.forms.of(operation)
    resource = form.subject or form.home
    record = (yield from create(world, resource, richness=0.9)) if resource else None
    for _ in range(_MAX_MOVES // 2):
        if world.is_full or (record and record.is_gone):
            return
        choice = next_step(world, world.concerned([record]), only_actions=True) if record else None
        if choice:
            yield from step(world, *choice)
        intent = yield from plan(world, operation, record)
        if intent:
            yield from examine(world, intent)


def _goal(world: World) -> Hashable:
    experience = world.experience
    writes = [operation for operation in world.forms.operations if not world.graph.is_read(operation)]
    goals: list[Operation | Situation] = [*writes, *(goal for goal in experience.routes if isinstance(goal, Situation))]
    weights = [_promise(world, goal) / (1 + experience.times("started", goal)) ** 2 for goal in goals]
    goal = world.rng.choices(goals, weights)[0] if goals else None
    experience.count("started", goal)
    return goal


def _promise(world: World, goal: Operation | Situation) -> float:
    """A state is worth more for each operation not yet tried in it, and an operation if no walk has met it."""
    experience = world.experience
    if isinstance(goal, Situation):
        writes = [form.operation for form in world.forms.about(goal.resource) if not form.is_read]
        return 0.3 + sum(not experience.times("tried", operation, goal.coarse) for operation in writes[:20])
    if goal in experience.routes:
        return 0.7
    return 4 if world.client.works(goal) else 0.3


def step(world: World, form: Form, record: Record | None) -> Episode[Move | None]:
    experience, operation = world.experience, form.operation
    features = _features(world, record) if record else []
    is_untried = bool(features) and not experience.times("tried", operation, features[0])
    for feature in features:
        experience.count("tried", operation, feature)
    intent = yield from plan(world, operation, record)
    if intent is None:
        experience.weigh(operation, False)
        return None
    intent = _modest(form, intent) if is_untried and not form.is_update else intent
    other = world.other_user(intent.user)
    if other and intent.records and world.rng.random() < _share_of_strangers(world, operation):
        intent = replace(intent, user=other)
    if world.client.memory.recipes[operation].before and (record is None or world.rng.random() < 0.3):
        intent = replace(intent, prepared=True)
    examined = yield from examine(world, intent)
    if examined is None:
        return None
    outcome, is_stranger = examined.move.outcome, intent.user == other
    if outcome.ok or outcome.status == 403 or (is_stranger and outcome.status == 404):
        experience.weigh((operation, "user", is_stranger), outcome.ok)
    if features and (is_stranger or intent.prepared or _blames_an_input(examined.move)):
        experience.counts["tried", operation, features[0]] -= world.rng.random() < 0.7  # that said little of the state
    elif features:
        experience.weigh((operation, features[1]), outcome.ok)
    experience.weigh(operation, outcome.ok, 5 if outcome.blocked else 0.1)
    if form.creates and not examined.ok:
        yield from leaves_no_trace(world, examined.move)
        yield from by_update(world, examined.move)
    return examined.move


def _modest(form: Form, intent: Intent) -> Intent:
    """With the least amounts, so that nothing but the state can be in the way."""
    least = {
        field.place: as_number(1, field.schema) for field in form.data if field.required and is_numeric(field.schema)
    }
    return replace(intent, values=intent.values | {p: n for p, n in least.items() if form.fields[p].schema.accepts(n)})


def _blames_an_input(move: Move) -> bool:
    exchange = move.outcome.exchange
    return exchange is not None and exchange.status in (400, 422) and any(name in exchange.text for name in move.body)


def _share_of_strangers(world: World, operation: Operation) -> float:
    """Some operations, such as an approval, are for anyone but the owner."""
    owner, stranger = (world.experience.odds((operation, "user", is_stranger)) for is_stranger in (False, True))
    return max(0.12 * stranger, (1 - owner) * stranger, 0.04)


def recent(world: World) -> list[Record]:
    named = [record for move in reversed(world.moves) for record in (move.made, *reversed(move.named)) if record]
    named[1:1] = named[0].links[-1:] if named else []
    return [record for record in dict.fromkeys(named) if not any(other.is_gone for other in record.lineage)][:_RECENT]


def next_step(world: World, records: list[Record], only_actions: bool = False) -> tuple[Form, Record] | None:
    """An operation for one of the records, the first of which are preferred."""
    choices, weights = [], []
    is_crowded = len(world.records) >= _MAX_RECORDS and not only_actions
    for rank, record in enumerate(records):
        features = _features(world, record)
        for form in world.forms.about(record.resource) if record.look or not record.deleted else ():
            leaves_it = form.is_deletion or form.creates is record.resource
            if not (form.is_read or (leaves_it and only_actions) or (form.creates and is_crowded)):
                choices.append((form, record))
                weights.append(_novelty(world, form.operation, features) * (0.35 if leaves_it else 1) / (1 + rank / 2))
    return world.rng.choices(choices, weights)[0] if choices else None


def _novelty(world: World, operation: Operation, features: list[Hashable]) -> float:
    """Each state is tried once, whatever the odds. Beyond that, what is likely to be refused is worth little."""
    experience = world.experience
    coarse, exact, *others = (experience.times("tried", operation, feature) for feature in features)
    novelty = 1 / (1 + exact) + sum(1.5 / (1 + tries) ** 3 for tries in others)
    novelty *= math.pow(experience.odds((operation, features[1])), 1.5)
    if not coarse:
        novelty += _UNTRIED
    return novelty * experience.odds(operation)


def _features(world: World, record: Record) -> list[Hashable]:
    """Its state in a word, its exact state, each choice that it was made with, and the states of its relatives."""
    situation, data = state_of(world, record), record.data
    choices = [(name, data.get(name)) for name in world.forms.choices(record.resource)]
    above = [state_of(world, other).coarse for other in record.links[-2:]]
    below = [("with", state_of(world, other).coarse) for other in world.dependents(record)[-2:]]
    return [situation.coarse, situation, *(pair for pair in choices if isinstance(pair[1], str | int)), *above, *below]
