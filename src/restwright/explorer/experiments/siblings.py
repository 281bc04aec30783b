"""What one operation refuses for a field, the others that write the same field refuse too."""

from collections.abc import Hashable
from functools import partial

from restwright.explorer.accusing import accuse
from restwright.explorer.experiments.odd_requests import BOUNDS, KEYWORD_FOR, Input, send_odd, where_stored
from restwright.explorer.hostile import Hostile
from restwright.explorer.records import Move
from restwright.explorer.routes import approach
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.scenario import Ground, is_ref
from restwright.spec import Operation
from restwright.values.markers import plain
from restwright.words import noun

_MATTERS_OF_TASTE = frozenset({"zero", "empty", "blank", "long", "very long", "minLength", "huge", "future"})


def compare_with_siblings(world: World, move: Move, input: Input, hostile: Hostile) -> None:
    """Note that a value was stored or refused. If a sibling did the other, plan an episode that shows both."""
    if hostile.sort not in BOUNDS | _MATTERS_OF_TASTE:
        return
    form = world.forms.of(move.operation)
    holders = [key for key in input.spot[1:-1] if isinstance(key, str)]
    home = world.graph.named(noun(holders[-1]), world.graph.shapes[move.operation]) if holders else None
    value = getattr(hostile.value, "template", hostile.value)
    key: Hashable = ("answers", home or form.home, input.name, repr(value))
    answers: dict[Operation, tuple[bool, Input]] = world.experience.notes.setdefault(key, {})
    for other, (accepted, theirs) in answers.items():
        is_new = (home or form.home) and other is not move.operation and accepted != move.outcome.ok
        pair = [(other, theirs), (move.operation, input)]
        strict, lenient = pair[::-1] if accepted else pair
        if is_new and world.experience.count("compared", lenient[0], input.name, hostile.sort in BOUNDS) < 1:
            world.experience.follow_ups.append(partial(_confirm, strict=strict, lenient=lenient, hostile=hostile))
    answers[move.operation] = move.outcome.ok, input


def _confirm(
    world: World, strict: tuple[Operation, Input], lenient: tuple[Operation, Input], hostile: Hostile
) -> Episode[None]:
    """Both in one scenario, with the proof that the value alone is what the first refuses."""
    intent = yield from approach(world, strict[0])
    refused = intent and (yield from send_odd(world, intent, strict[1], hostile))
    if not intent or not refused or not refused.outcome.refused:
        return
    usual = world.client.values.valid(strict[1].schema, strict[1].name)
    control = yield from send_odd(world, intent, strict[1], Hostile("usual", usual))
    other = yield from approach(world, lenient[0])
    accepted = other and (yield from send_odd(world, other, lenient[1], hostile))
    stored = accepted and (yield from where_stored(world, accepted, lenient[1]))
    if not control or not accepted or not stored:
        return
    is_action = world.forms.of(strict[0]).is_action  # its amount may only share a name with the record's
    if (is_action and hostile.sort not in BOUNDS) or _is_allowed(lenient[1], hostile):
        return
    if hostile.sort in ("empty", "blank") and not strict[1].required:  # in an update, that may be how to clear it
        return
    ground: Ground = "consistency" if hostile.sort in BOUNDS and not is_action else "guess"
    accuse(
        world,
        "invalid-input-accepted",
        f"not {accepted.name}.ok or {stored} != {accepted.sent(lenient[1].spot)}",
        f"A value of {lenient[1].name} that {strict[0].name} refuses was accepted and stored.",
        given=f"{refused.name}.refused and {control.name}.ok and {accepted.name}.status < 500",
        ground=ground,
        blame=lenient[0],
        field=lenient[1].name,
    )


def _is_allowed(input: Input, hostile: Hostile) -> bool:
    """Whether the schema has a bound of its own on that side, and the value is within it."""
    keyword = KEYWORD_FOR.get(hostile.sort, hostile.sort)
    return keyword in input.schema.flat and not is_ref(hostile.value) and input.schema.accepts(plain(hostile.value))
