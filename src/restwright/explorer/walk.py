"""The walk: valid requests on own records, each chosen for how little it has been tried in the present state."""

from collections.abc import Hashable
from dataclasses import replace

from restwright.explorer.examining import examine, settle
from restwright.explorer.experiments.parity import by_update
from restwright.explorer.forms import Form
from restwright.explorer.judges.states import state_of
from restwright.explorer.planning import create, plan
from restwright.explorer.records import Move, Record
from restwright.explorer.reviewing import review
from restwright.explorer.routes import follow
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.spec import Operation

_MAX_MOVES = 14
_MAX_RECORDS = 9
_RECENT = 5  # the records among which the next step is looked for


def walk(world: World) -> Episode[None]:
    """Start at an operation or a state that few walks have started at, and go on from there."""
    goal = _goal(world)
    routes = world.experience.routes.get(goal)
    if routes:
        yield from follow(world, world.rng.choice(routes), varied=world.rng.random() < 0.6)
    elif isinstance(goal, Operation):
        yield from step(world, world.forms.of(goal), None)
    reviewed = None
    for _ in range(_MAX_MOVES):
        choice = None if world.is_full else next_step(world, _recent(world))
        if choice is None:
            break
        move = yield from step(world, *choice)
        if move and move.outcome.ok and move.target and _deserves_a_review(world, move, reviewed):
            reviewed = move.target
            yield from review(world, move.target)
    yield from settle(world)


def aim(world: World, operation: Operation) -> Episode[None]:
    """Send an operation again and again while the records that it shows gain values, children and states."""
    form = world.forms.of(operation)
    resource = form.subject or form.home
    record = (yield from create(world, resource, richness=0.9)) if resource else None
    for _ in range(_MAX_MOVES // 2):
        choice = next_step(world, world.concerned([record]), only_actions=True) if record else None
        if world.is_full or (record and record.is_gone):
            return
        if choice:
            yield from step(world, *choice)
        intent = yield from plan(world, operation, record)
        if intent:
            yield from examine(world, intent)


def _goal(world: World) -> Hashable:
    experience = world.experience
    writes = [operation for operation in world.forms.operations if not world.forms.of(operation).is_read]
    goals = [*writes, *(goal for goal in experience.routes if not isinstance(goal, Operation))]
    weights = [_promise(world, goal) / (1 + experience.times("started", goal)) ** 2 for goal in goals]
    goal = world.rng.choices(goals, weights)[0] if goals else None
    experience.count("started", goal)
    return goal


def _promise(world: World, goal: Hashable) -> float:
    if not isinstance(goal, Operation):
        return 0.5
    return 1 if world.client.works(goal) or goal in world.experience.routes else 0.3


def _deserves_a_review(world: World, move: Move, reviewed: Record | None) -> bool:
    """A view that was read before a write is the one that may be stale after it."""
    assert move.target
    is_warm = reviewed is not None and reviewed in world.concerned([move.target])
    return world.experience.is_due("review", move.operation, is_warm, always=4)


def step(world: World, form: Form, record: Record | None) -> Episode[Move | None]:
    experience, operation = world.experience, form.operation
    keys = _situations(world, form, record) if record else []
    for key in keys:
        experience.count(*key)
    intent = yield from plan(world, operation, record)
    if intent is None:
        experience.weigh(operation, False)
        return None
    other = world.other_user(intent.user)
    if other and intent.records and world.rng.random() < _share_of_strangers(world, operation):
        intent = replace(intent, user=other)
    if world.client.memory.recipes[operation].before and world.rng.random() < 0.5:
        intent = replace(intent, prepared=True)
    examined = yield from examine(world, intent)
    if examined is None:
        return None
    if form.creates and not examined.ok:
        yield from by_update(world, examined.move)
    outcome, is_stranger = examined.move.outcome, intent.user == other
    if outcome.ok or outcome.status == 403 or (is_stranger and outcome.status == 404):
        experience.weigh((operation, "user", is_stranger), outcome.ok)
    if keys and not is_stranger and outcome.status not in (400, 422):
        experience.weigh(keys[0], outcome.ok)
    experience.weigh(operation, outcome.ok, 5 if outcome.blocked else 0.2)
    return examined.move


def _share_of_strangers(world: World, operation: Operation) -> float:
    """Some operations, such as an approval, are for anyone but the owner."""
    owner, stranger = (world.experience.odds((operation, "user", is_stranger)) for is_stranger in (False, True))
    return max(0.12 * stranger, (1 - owner) * stranger, 0.02)


def _recent(world: World) -> list[Record]:
    named = [record for move in reversed(world.moves) for record in (move.made, *reversed(move.named)) if record]
    return [record for record in dict.fromkeys(named) if not any(other.is_gone for other in record.lineage)][:_RECENT]


def next_step(world: World, records: list[Record], only_actions: bool = False) -> tuple[Form, Record] | None:
    """An operation for one of the records, the first of which are preferred."""
    experience = world.experience
    choices, weights = [], []
    for rank, record in enumerate(records):
        if record.deleted and not record.look:
            continue
        for form in world.forms.about(record.resource):
            if form.is_read or (only_actions and (form.is_deletion or form.creates is record.resource)):
                continue
            if form.creates and len(world.records) >= _MAX_RECORDS and not only_actions:
                continue
            first, *others = _situations(world, form, record)
            novelty = experience.odds(first) ** 1.5 / (1 + experience.times(*first)) ** 0.7
            novelty += sum(0.3 * experience.odds(first) / (1 + experience.times(*key)) ** 2 for key in others)
            is_ending = form.is_deletion or form.creates is record.resource
            choices.append((form, record))
            weights.append(novelty * experience.odds(form.operation) * (0.35 if is_ending else 1) / (1 + rank / 2))
    return world.rng.choices(choices, weights)[0] if choices else None


def _situations(world: World, form: Form, record: Record) -> list[tuple[Hashable, ...]]:
    """The operation in the record's state, and then with each of the features that the record has."""
    if record.features is None or record.features[0] != len(world.outcomes):
        enums = world.forms.choices(record.resource)
        data = record.data
        features = [(name, data[name]) for name in enums if isinstance(data.get(name), str | bool | int)]
        above = [state_of(world, other) for other in record.links[-2:]]
        record.features = len(world.outcomes), [state_of(world, record), *features, *above]
    return [("tried", form.operation, feature) for feature in record.features[1]]
