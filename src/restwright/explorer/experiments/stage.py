"""Running an operation's trials one after another on the same records, for as long as those can be used."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from restwright.explorer.accusing import accuse
from restwright.explorer.examining import settle
from restwright.explorer.intents import Intent, parts
from restwright.explorer.planning import plan
from restwright.explorer.records import Move
from restwright.explorer.routes import approach
from restwright.explorer.sights import see
from restwright.explorer.world import World
from restwright.probes.writing import is_mark
from restwright.runner import Episode
from restwright.spec import Operation

Trial = Callable[[World, Intent], Episode[None]]
"""Gets a request that would succeed as it is."""


def stage(world: World, operation: Operation, trials: deque[Trial], at_most: int) -> Episode[None]:
    intent: Intent | None = None
    for _ in range(at_most):
        if not trials or world.is_full:
            break
        trial = trials.popleft()
        intent = intent or (yield from approach(world, operation))
        if intent is None:
            world.experience.weigh(operation, False)
            return
        earlier = len(world.moves)
        yield from trial(world, (yield from refreshed(world, intent)))
        done = [move for move in world.moves[earlier:] if move.outcome.ok and move.operation is operation]
        if done and intent.prepared:
            intent = replace(intent, prepared=not _can_repeat(world, operation))
        if (done and not _can_repeat(world, operation)) or not all(world.records[n].is_live for n in intent.records):
            intent = None
    yield from settle(world)
    yield from _look_at_the_list(world, operation)


def _can_repeat(world: World, operation: Operation) -> bool:
    return world.forms.of(operation).is_update or bool(world.experience.times("repeats", operation))


def refreshed(world: World, intent: Intent) -> Episode[Intent]:
    """An update gets new values, since only a change shows whether a refused one was applied in part."""
    subject = world.subject_of(intent)
    if subject is None or not world.forms.of(intent.operation).is_update:
        return intent
    other = yield from plan(world, intent.operation, subject, intent.user, richness=0)
    if other is None:
        return intent
    form, odds = world.forms.of(intent.operation), world.experience.odds
    plain = [f for f in form.data if (f.is_free_text or f.is_number) and not world.client.is_key(subject.instance, f)]
    riders = [field for field in plain if odds((intent.operation, field.place)) > 0.7]
    return replace(other, usual=(*other.usual, *world.rng.sample(riders, min(len(riders), 3))))


def _look_at_the_list(world: World, operation: Operation) -> Episode[None]:
    """The list still works, and has nothing that was refused."""
    form = world.forms.of(operation)
    moves = [move for move in world.moves if move.operation is operation]
    listing = form.home.listing if form.home else None
    if not moves or not world.client.works(listing):
        return
    needed = world.forms.of(listing).path
    path = tuple(number for number in moves[-1].intent.path if world.records[number].resource in needed)
    if len(path) < len(needed) or not all(world.records[number].is_live for number in path):
        return
    intent = Intent(listing, moves[-1].intent.user if moves[-1].intent.user != "anonymous" else "first", path)
    suspects = [move.name for move in moves[-10:] if move.outcome.ok or move.outcome.status >= 500]
    sight = yield from see(world, intent, "listing", pages=2, after=suspects)
    if sight is None or not sight.outcome.ok:
        return
    shown = str(sight.items)
    accepted = str([move.outcome.view["request"] for move in world.moves if move.outcome.ok])
    for move in moves:
        if not move.outcome.ok and move.outcome.status not in (0, 402, 408, 502, 503, 504) and not form.is_update:
            _judge_trace(world, move, shown, accepted, sight.name)


def _judge_trace(world: World, move: Move, shown: str, accepted: str, listing: str) -> None:
    """`shown` is the text of the list, and `accepted` that of the requests that succeeded."""
    how = "was refused" if move.outcome.refused else "crashed"
    for spot, value in parts(move.outcome.step.body, ("body",)):
        if is_mark(value):
            mark = move.outcome.value(move.sent(spot))
            if isinstance(mark, str) and len(mark) >= 8 and repr(mark) in shown and repr(mark) not in accepted:
                claim = f"{move.sent(spot)} not in str({listing}.items)"
                summary = f"A request that {how} left a record behind all the same."
                accuse(
                    world, "refused-write-applied", claim, summary, given=f"not {move.name}.ok", blame=move.operation
                )
                return
