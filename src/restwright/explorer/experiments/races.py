"""Copies of one request, sent at once, have the outcome that they have one after another.

The same set-up is made twice. On one the copies go in turn, which shows what the service means to allow.
"""

from dataclasses import dataclass, replace

from restwright.explorer.accusing import accuse, all_done
from restwright.explorer.experiments.repeats import exact
from restwright.explorer.intents import Intent, Route
from restwright.explorer.judges.change import amount, is_figure
from restwright.explorer.records import Look, Move, Record
from restwright.explorer.routes import follow
from restwright.explorer.variants import as_number, is_numeric
from restwright.explorer.world import World
from restwright.readers import terms
from restwright.runner import Episode
from restwright.runner.content import named_leaves
from restwright.spec import Operation

COPIES = 4
_MAX_COMPARED = 3

Looks = list[tuple[Record, Look]]
Amount = tuple[str, str, float | None]  # with its operation and its input


@dataclass
class _InTurn:
    moves: list[Move]  # up to the first that is refused
    looks: Looks
    amounts: set[Amount]  # that went into it

    @property
    def successes(self) -> int:
        return sum(move.outcome.ok for move in self.moves)

    @property
    def went_so(self) -> str:
        return " and ".join(f"{move.name}.{'ok' if move.outcome.ok else 'refused'}" for move in self.moves)


def race(world: World, operation: Operation, drains: bool = False) -> Episode[None]:
    """If it `drains`, each copy asks for most of what a related record holds."""
    routes = world.experience.routes.get(operation)
    if not routes:
        return
    route = world.rng.choice(routes)
    serial = yield from _in_turn(world, route, drains)
    if serial is None or not _has_something_to_lose(world, serial):
        return
    start = len(world.outcomes)
    intent = yield from set_up(world, route, drains)
    draft = (yield from world.draft(intent, "race")) if intent else None
    if intent is None or draft is None:
        return
    draft.step.copies = COPIES
    raced = yield from world.send(intent, draft)
    successes = raced.outcome.view.get("successes", 0)
    is_removal = operation.method == "DELETE"  # twice gone is gone, unless a figure shows otherwise
    if successes > serial.successes and not is_removal:
        summary = (
            f"Sent {COPIES} times at once, it succeeds more often than the {serial.successes} that it does in turn."
        )
        claim = f"{raced.name}.successes <= {serial.successes}"
        accuse(world, "race", claim, summary, given=serial.went_so, blame=operation)
    elif _amounts_since(world, start) != serial.amounts:
        return  # discovery has prepared the two set-ups with other amounts, so their figures differ anyway
    elif successes == serial.successes or (successes and is_removal):
        yield from _compare_figures(world, serial, raced, _in_turn(world, route, drains))


def _in_turn(world: World, route: Route, drains: bool) -> Episode[_InTurn | None]:
    start = len(world.outcomes)
    intent = yield from set_up(world, route, drains)
    first = intent and (yield from world.play(intent, "first"))
    if not first or not first.outcome.ok:
        return None
    moves = [first]
    while len(moves) < COPIES and moves[-1].outcome.ok:
        move = yield from world.play(exact(first), "next")
        if move is None or not (move.outcome.ok or move.outcome.refused):
            return None
        moves.append(move)
    looks = yield from _looks(world, first)
    return _InTurn(moves, looks, _amounts_since(world, start))


def _amounts_since(world: World, start: int) -> set[Amount]:
    found: set[Amount] = set()
    for outcome in filter(lambda outcome: outcome.ok, world.outcomes[start:]):
        operation = world.graph.operations[outcome.step.operation]
        keys = {field.name for field in world.graph.references(operation)}
        for name, value in named_leaves(outcome.view["request"]["body"]):
            if is_figure(name, value) and name not in keys:
                found.add((operation.name, name, amount(value)))
    return found


def set_up(world: World, route: Route, drains: bool) -> Episode[Intent | None]:
    numbers = yield from follow(world, route[:-1])
    if numbers is None:
        return None
    intent = route[-1].intent.moved(numbers)
    form = world.forms.of(intent.operation)
    intent = replace(intent, usual=(*intent.usual, *(f for f in form.fields.values() if f.is_precondition)))
    if not drains:
        return intent
    field = next((f for f in form.data if is_numeric(f.schema) and (f.required or terms.is_amount(f.name))), None)
    for record in _related(world, [world.records[number] for number in intent.records]) if field else ():
        yield from world.current(record)
        supplies = [amount(v) for name, v in record.data.items() if terms.is_supply(name) or terms.is_pool(name)]
        held = next(filter(None, supplies), 0)
        if field and held >= 1:
            return intent.with_value(field.place, as_number(int(held * 0.6) + 1, field.schema))
    return None


def _related(world: World, named: list[Record]) -> list[Record]:
    """Without what the request itself makes, so that the list is the same however often it succeeds."""
    last = max((record.number for record in named), default=-1)
    made_by_it = {
        move.made for move in world.moves[-COPIES:] if move.named == named and move.made and move.made.number > last
    }
    return [record for record in world.concerned(named) if record not in made_by_it][:_MAX_COMPARED]


def _looks(world: World, move: Move) -> Episode[Looks]:
    looks = []
    for record in _related(world, move.named):
        if any(is_figure(name, value) for name, value in record.data.items()):
            look = yield from world.look(record, "after")
            looks += [(record, look)] if look and look.data else []
    return looks


def _has_something_to_lose(world: World, serial: _InTurn) -> bool:
    """A copy is refused, or the copies add up in some figure."""
    if serial.successes < COPIES:
        return True
    sent = serial.moves[0].body
    return any(
        is_figure(name, value) and name not in sent and value != record.as_made.data.get(name)
        for record, look in serial.looks
        for name, value in look.data.items()
    )


def _compare_figures(world: World, serial: _InTurn, raced: Move, again: Episode[_InTurn | None]) -> Episode[None]:
    """`again` repeats the copies in turn, which tells a lost update from a figure that differs anyway."""
    at_once = yield from _looks(world, raced)
    if [record.resource for record, _ in at_once] != [record.resource for record, _ in serial.looks]:
        return
    for index, ((record, expected), (_, found)) in enumerate(zip(serial.looks, at_once, strict=True)):
        name = next(
            (n for n, value in expected.data.items() if is_figure(n, value) and found.data.get(n) != value), None
        )
        if name is None:
            continue
        control = yield from again
        if control and index < len(control.looks):
            given = [
                all_done(world),
                serial.went_so,
                found.shows,
                f"{control.looks[index][1].of(name)} == {expected.of(name)}",
            ]
            given += [] if raced.operation.method == "DELETE" else [f"{raced.name}.successes == {serial.successes}"]
            accuse(
                world,
                "race",
                f"{found.of(name)} == {expected.of(name)}",
                f"Sent {COPIES} times at once, it leaves the {record.resource.label}'s {name} other than in turn.",
                given=" and ".join(given),
                blame=raced.operation,
            )
        return
