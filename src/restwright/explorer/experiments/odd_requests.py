"""A request that is valid but for one value, and where that value then shows."""

from dataclasses import dataclass
from typing import Any

from restwright.discovery import Field
from restwright.discovery.styles import is_file, is_whole_file
from restwright.explorer.accusing import accuse
from restwright.explorer.forms import Form
from restwright.explorer.hostile import Hostile
from restwright.explorer.intents import Intent, Link, Spot, last_name, part_at, parts
from restwright.explorer.planning import with_input
from restwright.explorer.records import Move
from restwright.explorer.world import World
from restwright.probes.case import expect
from restwright.readers.keys import record_place
from restwright.runner import Episode
from restwright.scenario import MISSING, Step, at, is_ref
from restwright.scenario.values import equal, is_number
from restwright.spec import Operation, Schema
from restwright.values.markers import plain

BOUNDS = frozenset({"negative", "minimum", "maximum", "maxLength", "enum", "format", "pattern", "impossible"})
KEYWORD_FOR = {"negative": "minimum", "zero": "minimum", "huge": "maximum", "impossible": "format"}
_SLOW = 2  # seconds
_WORD_SIZES = [2**16, 2**32, 2**64]
_BREACHES = BOUNDS | {"type", "null", "required", "minLength", "minItems"}


@dataclass(frozen=True)
class Input:
    spot: Spot
    schema: Schema
    required: bool
    is_key: bool = False

    @property
    def name(self) -> str:
        return last_name(self.spot)


def bare_body(form: Form) -> Field | None:
    """The body, where it is one text or number and no file."""
    media = form.operation.body
    if media is None or is_whole_file(media):
        return None
    field = Field(("body",), media.schema, required=True)
    return field if field.is_scalar and not (field.schema.enum or is_file(field.schema)) else None


def send_odd(world: World, intent: Intent, input: Input, hostile: Hostile) -> Episode[Move | None]:
    intent = yield from _with_holder(world, intent, input)
    value = hostile.value
    if hostile.sort == "duplicates":
        value = _with_a_double(world, intent, input)
    # A read's own value for a variable saves the request that would fetch the usual one.
    is_in_path_of_write = input.spot[0] == "path" and not world.forms.of(intent.operation).is_read
    is_direct = is_in_path_of_write or value is MISSING or input.spot == ("body",)
    is_direct = is_direct and not any(isinstance(key, int) for key in input.spot)
    intent = intent if is_direct else intent.with_value(input.spot, value)
    draft = yield from world.draft(intent, "odd")
    if draft is None:
        return None
    if is_direct:
        draft.set(tuple(map(str, input.spot)), value)
    if input.spot[0] == "body":
        _expect_refusal(draft.step, input, hostile)
    move = yield from world.send(intent, draft)
    move.idle = True
    return move


def _with_a_double(world: World, intent: Intent, input: Input) -> list[Any]:
    """A member twice, and then another, which must move up if the double is dropped."""
    members = intent.values.get(tuple(map(str, input.spot)))
    is_drawn_anew = input.schema.items.type == "string" and not any(
        isinstance(part, Link) for _, part in parts(members)
    )
    if not isinstance(members, list) or not members or is_drawn_anew:  # a unique text would differ from itself
        members = [plain(world.client.values.valid(input.schema.items, input.name)) for _ in range(2)]
    return [members[0], *members[:2]]


def note_slowness(world: World, move: Move) -> None:
    exchange = move.outcome.exchange
    if exchange and (exchange.error == "timeout" or exchange.seconds > _SLOW):
        world.experience.count("too slow", move.operation)


def is_too_slow(world: World, operation: Operation) -> bool:
    """Whether it may take a huge number for an amount of work."""
    return bool(world.experience.times("too slow", operation))


def _expect_refusal(step: Step, input: Input, hostile: Hostile) -> None:
    """Where the schema plainly rules a value out. To coerce or ignore it is a matter of taste."""
    keyword = KEYWORD_FOR.get(hostile.sort, hostile.sort)
    if hostile.sort not in _BREACHES or is_ref(hostile.value):
        return
    if hostile.value is MISSING:
        is_allowed = not input.required
    else:
        is_allowed = input.schema.accepts(plain(hostile.value)) or (hostile.value is None and not input.required)
    if not is_allowed:
        summary = f"A value of {input.name} that breaks `{keyword}` was accepted."
        given = f"{step.name}.status < 500"
        expect(
            step,
            "invalid-input-tolerated",
            f"{step.name}.refused",
            summary,
            given=given,
            ground="convention",
            cause=keyword,
        )


def _with_holder(world: World, intent: Intent, input: Input) -> Episode[Intent]:
    """A request with a valid list or object around the input, and two items in a list."""
    place = next(
        (place for place in world.forms.of(intent.operation).fields if input.spot[: len(place)] == place), None
    )
    if place is None or (place == input.spot and input.schema.type != "array"):
        return intent
    value = intent.values.get(place)
    if not value or (isinstance(value, list) and len(value) < 2):
        return (yield from with_input(world, intent, place))
    return intent


def where_stored(world: World, move: Move, input: Input) -> Episode[str]:
    """The expression for the place where the service now shows the very value that was sent, or nothing."""
    if not move.outcome.ok:
        return ""
    sent, target = part_at(move.outcome.view["request"], input.spot), move.target
    is_action = world.forms.of(move.operation).is_action
    had_it = target is not None and not move.made and target.data.get(input.name, MISSING) == sent
    look = (yield from world.look(target, "after")) if target else None
    if sent is MISSING or sent is None or had_it:
        return ""
    shown = [(look.record, look.whole)] if look else []
    if not look or is_action:
        wrap = record_place(move.outcome.body)
        shown.append((at(f"{move.name}.body", wrap), part_at(move.outcome.body, wrap)))
    names = [key for key in input.spot if isinstance(key, str)]
    for expression, data in shown:
        for spot, value in parts(data):
            own = [key for key in spot if isinstance(key, str)]
            if own and own == names[-len(own) :] and equal(value, sent):
                return at(expression, spot)
    if look and is_number(sent) and is_number(look.data.get(input.name)):
        _judge_overflow(world, move, input, look.of(input.name), look.data[input.name] - sent)
    return ""


def _judge_overflow(world: World, move: Move, input: Input, stored: str, difference: float) -> None:
    if abs(difference) in _WORD_SIZES:
        summary = f"A value of {input.name} that does not fit was accepted, and wraps around."
        claim = f"abs({stored} - {move.sent(input.spot)}) not in {_WORD_SIZES}"
        accuse(world, "lost-write", claim, summary, given=f"{move.name}.ok", blame=move.operation, field=input.name)
