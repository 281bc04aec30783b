"""Copies of one request, sent at once, have the outcome that they have one after another.

The same set-up is made twice. On one the copies go in turn, which shows what the service means to allow.
"""

from dataclasses import replace

from restwright.explorer.accusing import accuse
from restwright.explorer.experiments.repeats import exact
from restwright.explorer.intents import Intent, Route
from restwright.explorer.judges.change import amount, differences
from restwright.explorer.routes import follow
from restwright.explorer.variants import as_number, is_numeric
from restwright.explorer.world import Look, Move, Record, World
from restwright.readers import effects
from restwright.runner import Episode
from restwright.spec import Operation

_COPIES = 4


def race(world: World, operation: Operation, drains: bool = False) -> Episode[None]:
    """If it `drains`, each copy asks for most of what a related record holds."""
    routes = world.experience.routes.get(operation)
    if not routes:
        return
    route = world.rng.choice(routes)
    serial = yield from _set_up(world, route, drains)
    first = serial and (yield from world.play(serial, "first"))
    if not serial or not first or not first.outcome.ok:
        return
    moves = [first]
    while len(moves) < _COPIES and moves[-1].outcome.ok:
        move = yield from world.play(exact(first), "next")
        if move is None or not (move.outcome.ok or move.outcome.refused):
            return
        moves.append(move)
    in_turn = yield from _looks(world, first)
    if moves[-1].outcome.ok and not _accumulates(world, first, in_turn):
        return
    intent = yield from _set_up(world, route, drains)
    draft = intent and (yield from world.draft(intent, "race"))
    if not intent or not draft:
        return
    draft.step.copies = _COPIES
    raced = yield from world.send(intent, draft)
    if raced.outcome.ok:
        yield from _judge(world, moves, in_turn, raced)


def _set_up(world: World, route: Route, drains: bool) -> Episode[Intent | None]:
    numbers = yield from follow(world, route[:-1])
    if numbers is None:
        return None
    intent = route[-1].intent.moved(numbers)
    form = world.forms.of(intent.operation)
    intent = replace(intent, usual=(*intent.usual, *(f for f in form.fields.values() if f.is_precondition)))
    if not drains:
        return intent
    field = next((f for f in form.data if is_numeric(f.schema) and (f.required or effects.is_amount(f.name))), None)
    for record in world.concerned([world.records[number] for number in intent.records])[:3]:
        look = yield from world.current(record)
        supplies = (
            [amount(v) for n, v in look.data.items() if effects.is_supply(n) or effects.is_pool(n)] if look else []
        )
        held = next(filter(None, supplies), 0)
        if field and held >= 1:
            return intent.with_value(field.place, as_number(int(held * 0.6) + 1, field.schema))
    return None


def _looks(world: World, move: Move) -> Episode[list[tuple[Record, Look | None]]]:
    looks = []
    for record in [
        record
        for record in world.concerned(move.named)
        if not record.history[0].named or record in move.named or any(record in named.links for named in move.named)
    ][:3]:
        looks.append((record, (yield from world.look(record, "after"))))
    return looks


def _accumulates(world: World, move: Move, looks: list[tuple[Record, Look | None]]) -> bool:
    """Whether there is a figure that the copies may lose each other's changes to."""
    for record, look in looks:
        changed = differences(world, record, record.instance.data, look.data) if look else []
        if any(amount(record.data.get(name)) is not None and name not in move.body for name in changed):
            return True
    return False


def _judge(world: World, moves: list[Move], in_turn: list[tuple[Record, Look | None]], raced: Move) -> Episode[None]:
    allowed, successes = sum(move.outcome.ok for move in moves), raced.outcome.view.get("successes", 0)
    control = " and ".join(f"{move.name}.{'ok' if move.outcome.ok else 'refused'}" for move in moves)
    is_harmless = raced.operation.method == "DELETE"  # twice gone is gone, unless a figure shows otherwise
    if successes > allowed and not is_harmless:
        summary = f"Sent {_COPIES} times at once, it succeeds more often than the {allowed} that it does in turn."
        accuse(world, "race", f"{raced.name}.successes <= {allowed}", summary, given=control, blame=raced.operation)
        return
    if successes != allowed and not is_harmless:
        return
    at_once = yield from _looks(world, raced)
    for (record, expected), (_, found) in zip(in_turn, at_once, strict=False):
        if not (expected and found and expected.data and found.data):
            continue
        computed = world.experience.habits[record.resource].computed
        for name in differences(world, record, expected.data, found.data):
            if name in computed and amount(found.data.get(name)) is not None:
                summary = (
                    f"Sent {_COPIES} times at once, it leaves the {record.resource.label}'s {name} other than in turn."
                )
                given = f"{control} and {expected.shows} and {found.shows}"
                given += "" if is_harmless else f" and {raced.name}.successes == {allowed}"
                accuse(
                    world,
                    "race",
                    f"{found.of(name)} == {expected.of(name)}",
                    summary,
                    given=given,
                    blame=raced.operation,
                )
                return
