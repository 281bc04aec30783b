"""Setting up: back to where an operation succeeds, copies of records, and records that are gone."""

from dataclasses import replace

from restwright.explorer.drawing import learn_from
from restwright.explorer.intents import Intent, Route
from restwright.explorer.planning import create, plan
from restwright.explorer.records import Look, Move, Record
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.scenario import Role
from restwright.spec import Operation
from restwright.values.markers import further_from_today

_MOST_WEEKS = 40


def follow(world: World, route: Route, varied: bool = False) -> Episode[dict[int, int] | None]:
    """Repeat a route's writes; if `varied`, with other values. Returns the new number of each of its records."""
    numbers: dict[int, int] = {}
    for leg in on_free_days(world, route):
        intent = leg.intent.moved(numbers)
        move = (yield from _play_varied(world, intent)) if varied else None
        if move is None or not move.outcome.ok:
            move = yield from world.play(intent)
        if move is None or not move.outcome.ok:
            note_obstacle(world, intent)
            return None
        if leg.made is not None and move.made:
            numbers[leg.made] = move.made.number
    return numbers


def on_free_days(world: World, route: Route) -> Route:
    """A booking that was left behind keeps its day, so a route that has met one moves by some weeks."""
    if not any(world.experience.times("booked", leg.intent.operation) for leg in route):
        return route
    days = 7 * world.rng.randint(1, _MOST_WEEKS)
    return tuple(
        replace(leg, intent=replace(leg.intent, values=further_from_today(leg.intent.values, days))) for leg in route
    )


def note_obstacle(world: World, refused: Intent) -> None:
    if further_from_today(refused.values, 1) != refused.values and not world.experience.judges:
        world.experience.count("booked", refused.operation)


def approach(world: World, operation: Operation, route: Route | None = None) -> Episode[Intent | None]:
    """Set everything up for a request that should succeed. Returns it, not yet sent."""
    form = world.forms.of(operation)
    if form.path and form.home and form.home.listing is operation and world.client.creator(form.home):
        filled = yield from _with_an_item(world, operation, form.home.creators[0])
        if filled:
            return filled
    routes = world.experience.routes.get(operation)
    if route is None and routes:
        route = world.rng.choice(routes)
    numbers = (yield from follow(world, route[:-1])) if route else None
    if route and numbers is not None:
        return route[-1].intent.moved(numbers)
    intent = yield from plan(world, operation, richness=0)
    return intent and replace(intent, prepared=True)


def _with_an_item(world: World, listing: Operation, creator: Operation) -> Episode[Intent | None]:
    """An empty list gives nothing away, whoever reads it and under whichever parent."""
    creation = yield from approach(world, creator)
    move = creation and (yield from world.play(creation))
    parents = move.made.parents if move and move.made else []
    if not parents or parents[-1].resource is not world.forms.of(listing).path[-1]:
        return None
    return Intent(listing, parents[-1].owner, parents[-1].path)


def duplicate(world: World, record: Record, numbers: dict[int, int] | None = None) -> Episode[Record | None]:
    """Another record like this one. `numbers` replaces some of the records that its creation named."""
    unchanged = {other.number: other.number for other in world.records}
    intent = record.history[0].intent.moved(unchanged | (numbers or {}))
    move = yield from world.play(intent)
    later = further_from_today(intent.values, 7 * _MOST_WEEKS)
    if move and move.outcome.refused and later != intent.values:  # the original has taken these days
        move = yield from world.play(replace(intent, values=later))
    if move and move.made:
        return move.made
    near = world.records[next(iter(numbers.values()))] if numbers else record
    return (yield from create(world, record.resource, near, record.owner, richness=0.2))


def copy_of(world: World, record: Record, user: Role) -> Episode[dict[int, int] | None]:
    """A user's own copy of a record, with all that was done to it. Returns the new number of each record."""
    last = next(move for move in reversed(world.moves) if move.outcome.ok and record in (move.made, *move.named))
    return (
        yield from follow(
            world, tuple(replace(leg, intent=replace(leg.intent, user=user)) for leg in world.route_to(last))
        )
    )


def _play_varied(world: World, intent: Intent) -> Episode[Move | None]:
    form = world.forms.of(intent.operation)
    if not form.data or not intent.values:
        return None
    near = world.records[intent.records[-1]] if intent.records else None
    other = yield from plan(world, intent.operation, near, intent.user)
    if other is None:
        return None
    kept = {place: value for place, value in intent.values.items() if intent.has_a_link_in(place)}
    move = yield from world.play(replace(other, path=intent.path, values=other.values | kept, prepared=intent.prepared))
    if move:
        learn_from(world, move)
    return move


def remove(world: World, record: Record) -> Episode[Look | None]:
    """Delete a record. Returns the read that shows it to be gone, if it is gone and not just marked."""
    delete = record.resource.delete
    if not world.client.works(delete):
        return None
    yield from world.current(record)
    move = yield from world.play(Intent(delete, record.owner, record.path))
    look = (yield from world.look(record, "gone")) if move and move.outcome.ok else None
    return look if look and look.absent else None
