"""A long walk among related records, which tries every write in each situation that is new to it."""

from dataclasses import replace

from restwright.explorer.examining import Examined, examine
from restwright.explorer.experiments.repeats import exact
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent
from restwright.explorer.judges.change import amount, is_figure
from restwright.explorer.judges.states import Situation
from restwright.explorer.planning import plan
from restwright.explorer.records import Move, Record
from restwright.explorer.roaming.atlas import Standing, State, atlas_of, kin, standing_of
from restwright.explorer.roaming.bursts import create_at_once
from restwright.explorer.roaming.members import note_hindrance, with_rare_members
from restwright.explorer.roaming.neighbours import beside_late_values, on_nearby_days
from restwright.explorer.roaming.reads import read_figures, read_first, read_views, take_stock
from restwright.explorer.roaming.supplies import supplied, was_cured
from restwright.explorer.routes import follow
from restwright.explorer.variants import as_number, is_numeric
from restwright.explorer.walk import recent
from restwright.explorer.world import World
from restwright.readers import terms
from restwright.runner import Episode
from restwright.spec import Operation

_MAX_MOVES = 32
_MAX_RECORDS = 10
_MAX_SHIFTED = 2  # bookings of one operation
_MAX_SUPPLIED = 2  # times for one write in one state
_MAX_CANDIDATES = 8  # records among which the next step is looked for
_LONGEST_STREAK = 5
_LONGEST_STREAK_OF_ACTIONS = 12  # they leave nothing to remove
_STALE = 0.6  # the promise below which the records have little more to show


def roam(world: World) -> Episode[None]:
    yield from read_figures(world)
    goal = _goal(world)
    routes = world.experience.routes.get(goal)
    if routes:
        is_varied = world.rng.random() < 0.5
        route = world.rng.choice(routes) if is_varied else with_rare_members(world, world.rng.choice(routes))
        if (yield from follow(world, route, is_varied)) is None:
            note_hindrance(world, route)
        for record in recent(world)[:2]:
            yield from world.current(record)
    elif isinstance(goal, Operation):
        move = yield from step(world, world.forms.of(goal), None)
        for record in move.named[-2:] if move else ():
            yield from world.current(record)
    yield from go_on(world, _MAX_MOVES)


def go_on(world: World, moves: int) -> Episode[None]:
    for _ in range(moves):
        choice = None if world.is_full else _next_step(world)
        if choice is None:
            break
        form, record = choice
        state = standing_of(world, record).state
        move = yield from step(world, form, record)
        if move and move.outcome.ok:
            yield from _follow_up(world, move, has_moved_on=standing_of(world, record).state != state)
    yield from take_stock(world)
    yield from _tear_down(world)
    yield from create_at_once(world)


def _tear_down(world: World) -> Episode[None]:
    """The clean-up is due in any case. As steps, its deletions show what they do to the records that stay."""
    for record in reversed(world.records):
        delete = record.resource.delete
        if not record.is_live or delete is None or delete not in world.forms.operations:
            continue
        holders = record.links[-2:]
        fellows = [other for one in holders for other in world.dependents(one) if other.resource is record.resource]
        is_last = set(fellows) <= {record}
        states = [standing_of(world, one).state for one in (record, *holders)]
        if not world.experience.count("torn down", delete, is_last, *states):
            move = yield from step(world, world.forms.of(delete), record)
            for holder in holders if move and move.outcome.ok else ():
                if holder.unseen and world.experience.times("changes", delete, holder.resource):
                    yield from world.look(holder, "after")


def _goal(world: World) -> Operation | Situation | None:
    """A write that no walk has made succeed, a state with untried writes, or else the end of a long way."""
    experience, atlas = world.experience, atlas_of(world)
    weights: dict[Operation | Situation, float] = {}
    for operation in world.forms.operations:
        routes = experience.routes.get(operation)
        if routes:
            weights[operation] = 0.1 * min(map(len, routes))
        elif not world.graph.is_read(operation):
            weights[operation] = (
                3 + len(world.client.memory.recipes[operation].before) if world.client.works(operation) else 0.2
            )
    for goal in experience.routes:
        if isinstance(goal, Situation):
            weights[goal] = 0.05 + atlas.untried(world, State(goal.resource, goal.coarse))
    chances = [(weight / (1 + experience.times("started", goal))) ** 2 for goal, weight in weights.items()]
    chosen = world.rng.choices(list(weights), chances)[0] if weights else None
    experience.count("started", chosen)
    return chosen


def _next_step(world: World) -> tuple[Form, Record] | None:
    records = recent(world)
    relatives = kin(world, records[0]) if records else []
    records += [record for record in relatives if record.is_live and record not in records]
    atlas, choices, weights = atlas_of(world), [], []
    is_crowded = len(world.records) >= _MAX_RECORDS
    for rank, record in enumerate(records[:_MAX_CANDIDATES]):
        standing = standing_of(world, record)
        for form in world.forms.about(record.resource) if record.look or not record.deleted else ():
            if not form.is_read and record.resource in form.needs and not (form.creates and is_crowded):
                choices.append((form, record))
                promise = atlas.promise(world, form, standing) * world.experience.odds(form.operation)
                weights.append(promise / (1 + rank / 8))
    if not choices or max(weights) < _STALE:
        return None
    return world.rng.choices(choices, [weight**4 for weight in weights])[0]


def step(world: World, form: Form, record: Record | None) -> Episode[Move | None]:
    experience, operation = world.experience, form.operation
    standing = standing_of(world, record) if record else None
    is_pressing = form.is_update and standing is not None and atlas_of(world).is_pressing(operation, standing)
    intent = yield from plan(world, operation, record, richness=1 if is_pressing else None)
    examined = None
    if intent and record and operation in experience.routes:
        if standing and atlas_of(world).has_succeeded(operation, standing.state):
            yield from read_first(world, record, operation)
        yield from beside_late_values(world, intent)
    if intent:
        intent = replace(intent, prepared=record is None or intent.prepared)
        examined = (yield from _as_a_stranger(world, intent, standing)) if standing else None
    if intent and not (examined and examined.ok):
        examined = yield from examine(world, intent)
    if intent and examined and not examined.ok and _blames_an_input(examined.move):
        modest = yield from _modest(world, intent, record)
        examined = (yield from examine(world, modest)) if modest else examined
    if intent and examined and standing and _may_lack_supplies(world, examined.move, standing):
        examined = (yield from supplied(world, intent, examined.move)) or examined
    if examined is None or examined.move.outcome.blocked:
        experience.weigh(operation, False, 2)
        return None
    if standing:
        atlas_of(world).note(world, examined.move, standing)
    if examined.move.outcome.status == 403:
        experience.count("forbidden", operation)
    experience.weigh(operation, True)
    return examined.move


def _as_a_stranger(world: World, intent: Intent, standing: Standing) -> Episode[Examined | None]:
    """The other user goes first, once in each state that lets a write through. An approval may be only theirs."""
    experience, operation = world.experience, intent.operation
    other = world.other_user(intent.user)
    is_open = atlas_of(world).has_succeeded(operation, standing.state)
    is_due = is_open and not experience.count("stranger", operation, standing.state)
    if other is None or not (is_due or experience.times("forbidden", operation)):
        return None
    return (yield from examine(world, replace(intent, user=other), other))


def _may_lack_supplies(world: World, move: Move, standing: Standing) -> bool:
    """So it was before, or else the write has never succeeded and its refusal does not blame the state."""
    if was_cured(world, move):
        return True
    exchange, experience = move.outcome.exchange, world.experience
    if exchange is None or exchange.status not in (400, 402, 409, 422) or move.operation in experience.routes:
        return False
    if any(word.lower() in exchange.text.lower() for word in standing.words):
        return False
    return experience.count("supplied", move.operation, standing.state) < _MAX_SUPPLIED


def _blames_an_input(move: Move) -> bool:
    exchange = move.outcome.exchange
    data = [place[-1] for place in move.places if place[0] == "body" and not move.intent.has_a_link_in(place)]
    if exchange is None or not data:
        return False
    has_amounts = any(amount(value) for value in move.body.values())
    is_named = exchange.status in (400, 422) and any(name in exchange.text for name in data)
    return is_named or (has_amounts and exchange.status in (402, 422))


def _modest(world: World, intent: Intent, record: Record | None) -> Episode[Intent | None]:
    """The plainest request, with amounts well within what its records hold: only the state can be in its way."""
    plain = yield from plan(world, intent.operation, record or _last_named(world, intent), intent.user, richness=0)
    if plain is None:
        return None
    held = [
        amount(value) for n in plain.records for name, value in world.records[n].data.items() if is_figure(name, value)
    ]
    share = max(min((figure for figure in held if figure and figure > 10), default=0) // 3, 1)
    for field in world.forms.of(intent.operation).data:
        if is_numeric(field.schema) and (field.required or field.place in intent.values):
            value = next(
                (n for n in (as_number(share, field.schema), as_number(1, field.schema)) if field.schema.accepts(n)),
                None,
            )
            plain = plain if value is None else plain.with_value(field.place, value)
        elif field.schema.enum and field.place in intent.values:
            plain = plain.with_value(field.place, intent.values[field.place])
    return replace(plain, prepared=intent.prepared and not plain.records)


def _last_named(world: World, intent: Intent) -> Record | None:
    return world.records[intent.records[0]] if intent.records else None


def _follow_up(world: World, move: Move, has_moved_on: bool) -> Episode[None]:
    if move.target:
        yield from read_views(world, move.target, move.operation)
    form = world.forms.of(move.operation)
    if not form.is_update and not form.is_deletion and not has_moved_on:
        yield from _streak(world, move)
    if move.subject and has_moved_on:
        yield from _retry_earlier(world, move, move.subject)


def _streak(world: World, move: Move) -> Episode[None]:
    """The same again until it is refused, which is where limits are."""
    experience, operation = world.experience, move.operation
    may_end = experience.times("streak ends", operation)
    longest = _LONGEST_STREAK if move.made else _LONGEST_STREAK_OF_ACTIONS
    given = [value for record in move.named for value in record.history[0].body.values()]
    limit = max((value for value in given if type(value) is int and 0 < value <= longest), default=0)
    if not move.named or experience.count("streak", operation, limit > 0) >= (3 if may_end or limit else 2):
        return
    for _ in range(limit or (_LONGEST_STREAK if may_end else 1)):
        again = None if world.is_full else (yield from examine(world, replace(move.intent, prepared=False), "again"))
        if again is None or not again.ok:
            if experience.count("streak ends", operation) < _MAX_SHIFTED and move.made:
                yield from on_nearby_days(world, move)
            return
        experience.count("repeats", operation)


def _retry_earlier(world: World, move: Move, record: Record) -> Episode[None]:
    """A request that arrives a second time, after its record has moved on."""
    experience = world.experience
    for earlier in [one for one in record.history if one is not move][-3:]:
        is_keyed = any(terms.is_idempotency_key(place[-1]) for place in earlier.places)
        was_refused = earlier.made is record and experience.times("streak ends", earlier.operation)
        if (is_keyed or was_refused) and not experience.count("retried", earlier.operation, move.operation, is_keyed):
            yield from examine(world, exact(earlier), "retry", is_ordinary=False)
