"""One hostile value at a time, in a request that is otherwise valid.

A crash shows by itself. Beyond that, a value that breaks the schema must not be stored, and what one operation
refuses for a field, the others that write the same field refuse too.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.hostile import Hostile, hostile_keys, hostile_values
from restwright.explorer.intents import Intent, Spot, last_name, part_at, parts
from restwright.explorer.planning import plan
from restwright.explorer.records import Move
from restwright.explorer.routes import approach
from restwright.explorer.world import World
from restwright.probes.case import expect
from restwright.readers import effects
from restwright.runner import Episode
from restwright.scenario import MISSING, Ground, Step, at, is_ref
from restwright.scenario.values import is_number
from restwright.spec import Operation, Schema, is_json
from restwright.values.markers import plain
from restwright.words import noun

_MAX_INPUTS = 40
_BOUNDS = frozenset({"negative", "minimum", "maximum", "maxLength", "enum", "format", "pattern", "impossible"})
_KEYWORDS = _BOUNDS | {"type", "null", "required", "minLength", "minItems"}
_KEYWORD_FOR = {"negative": "minimum", "zero": "minimum", "huge": "maximum", "impossible": "format"}
_MATTERS_OF_TASTE = frozenset({"zero", "empty", "blank", "long", "very long", "minLength", "huge"})


@dataclass(frozen=True)
class Input:
    spot: Spot
    schema: Schema
    required: bool
    is_key: bool = False

    @property
    def name(self) -> str:
        return last_name(self.spot)


def fuzz_trials(world: World, form: Form) -> list[tuple[int, Trial]]:
    """Each with its rank."""
    trials: list[tuple[int, Trial]] = []
    for input in list(_inputs(world, form))[:_MAX_INPUTS]:
        for hostile in _values(world, form, input):
            trials.append((hostile.rank, partial(_fuzz, input=input, hostile=hostile)))
    if form.operation.body and is_json(form.operation.body.type) and ("body",) not in form.fields:
        whole = Input(("body",), Schema(), True)
        for rank, value in ((1, {}), (2, []), (2, None), (3, "text")):
            trials.append((rank, partial(_fuzz, input=whole, hostile=Hostile("body", value))))
    return trials


def _inputs(world: World, form: Form) -> Iterator[Input]:
    for place, field in form.fields.items():
        if place[0] == "path" and not form.is_read and place not in form.keys:
            continue  # any other value may be that of a record which is not ours
        is_key = place in form.keys or place in form.references or (field.looks_like_id and not form.is_read)
        yield Input(place, field.schema, field.required, is_key and field.schema.type != "array")
        if place[0] == "body":
            yield from _inner(place, field.schema, is_key, form.inner_references.get(place, {}))


def _inner(spot: Spot, schema: Schema, is_key: bool, references: Any) -> Iterator[Input]:
    if len(spot) > 4:
        return
    if schema.type == "array":
        yield Input((*spot, 1), schema.items, False, is_key)  # the second item: the first may already be applied
        yield from _inner((*spot, 1), schema.items, False, references)
    for name, child in schema.properties.items():
        if not child.get("readOnly"):
            yield Input((*spot, name), child, name in schema.required, name in references or noun(name).endswith("_id"))
            yield from _inner((*spot, name), child, False, {})


def _values(world: World, form: Form, input: Input) -> list[Hostile]:
    location = str(input.spot[0])
    if input.is_key:
        found = hostile_keys(input.schema.type == "integer", not form.is_read)
        if location == "body":
            found += [Hostile("null", None, 1), Hostile("type", {"a": []}, 2), Hostile("required", MISSING, 2)]
        return [replace(hostile, rank=hostile.rank + 2 * (location == "path")) for hostile in found]
    found = hostile_values(input.schema, input.name, location, input.required, world.rng)
    if input.schema.type == "array":
        found.append(Hostile("duplicates", MISSING, 0))
    known = {hostile.sort for hostile in found}
    for sibling in _siblings(world, form, input):  # a bound that only the sibling's schema has
        others = hostile_values(sibling, input.name, location, False, world.rng)
        found += [hostile for hostile in others if hostile.sort in _BOUNDS - known]
    return found if location not in ("headers", "cookies") else [replace(h, rank=h.rank + 1) for h in found]


def _siblings(world: World, form: Form, input: Input) -> Iterator[Schema]:
    for other in world.forms.about(form.home) if form.home and input.spot[0] == "body" else ():
        if other is not form and other.home is form.home and not other.is_read:
            yield from (f.schema for f in other.data if f.name == input.name and f.schema.type == input.schema.type)


def _fuzz(world: World, intent: Intent, input: Input, hostile: Hostile) -> Episode[None]:
    experience, operation = world.experience, intent.operation
    if hostile.is_huge and experience.times("too slow", operation):
        return
    move = yield from _send(world, intent, input, hostile)
    if move is None or move.outcome.blocked:
        return
    if move.outcome.exchange and (move.outcome.exchange.error == "timeout" or move.outcome.exchange.seconds > 2):
        experience.count("too slow", operation)
    if world.forms.of(operation).is_read or input.spot[0] != "body" or input.is_key:
        return
    stored = yield from _stored(world, move, input)
    if stored:
        _judge_stored(world, move, input, hostile, stored)
    elif move.outcome.ok:
        _judge_accepted(world, move, input, hostile)
    if hostile.sort in ("least", "most") and move.outcome.status in (400, 422):
        yield from _judge_edge(world, intent, move, input, hostile)
    if hostile.sort in _BOUNDS | _MATTERS_OF_TASTE and (stored or move.outcome.status in (400, 422)):
        _compare_with_siblings(world, move, input, hostile)


def _send(world: World, intent: Intent, input: Input, hostile: Hostile) -> Episode[Move | None]:
    intent = yield from _with_holder(world, intent, input)
    value = hostile.value
    if hostile.sort == "duplicates":
        members = intent.values.get(tuple(map(str, input.spot)))
        first = members[0] if isinstance(members, list) and members else None
        value = [world.client.values.valid(input.schema.items, input.name) if first is None else first] * 2
    is_direct = input.spot[0] == "path" or value is MISSING or input.spot == ("body",)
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


def _expect_refusal(step: Step, input: Input, hostile: Hostile) -> None:
    """Where the schema plainly rules a value out. To coerce or ignore it is a matter of taste."""
    keyword = _KEYWORD_FOR.get(hostile.sort, hostile.sort)
    if hostile.sort not in _KEYWORDS or is_ref(hostile.value):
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
    form = world.forms.of(intent.operation)
    place = next((place for place in form.fields if input.spot[: len(place)] == place), None)
    if place is None or (place == input.spot and input.schema.type != "array"):
        return intent
    value = intent.values.get(place)
    if not value or (isinstance(value, list) and len(value) < 2):
        near = world.records[intent.records[-1]] if intent.records else None
        other = yield from plan(world, intent.operation, near, intent.user, richness=0.01, including=place)
        value = other.values.get(place) if other else None
    return intent.with_value(place, value) if value else intent


def _stored(world: World, move: Move, input: Input) -> Episode[str]:
    """The expression for the place where the service now shows the very value that was sent, or nothing."""
    sent = part_at(move.outcome.view["request"], input.spot)
    if not move.outcome.ok:
        return ""
    look = (yield from world.look(move.target, "after")) if move.target else None
    if sent is MISSING or sent is None:
        return ""
    shown = [(look.record, look.data)] if look else []
    if not look or world.forms.of(move.operation).is_action:
        shown.append((f"{move.name}.body", move.outcome.body))
    for expression, data in shown:
        for spot, value in parts(data):
            is_named = [key for key in spot if isinstance(key, str)][-1:] == [input.name]
            if (is_named and value == sent and type(value) is type(sent)) or (
                is_named and is_number(value) and is_number(sent) and value == sent
            ):
                return at(expression, spot)
    if look and is_number(sent) and is_number(look.data.get(input.name)):
        _judge_overflow(world, move, input, look.of(input.name), look.data[input.name], sent)
    return ""


def _judge_overflow(world: World, move: Move, input: Input, stored: str, value: float, sent: float) -> None:
    if abs(value - sent) in (2**16, 2**32, 2**64):
        summary = f"A value of {input.name} that does not fit was accepted, and wraps around."
        claim = f"abs({stored} - {move.sent(input.spot)}) not in [{2**16}, {2**32}, {2**64}]"
        accuse(world, "lost-write", claim, summary, given=f"{move.name}.ok", blame=move.operation, field=input.name)


def _judge_stored(world: World, move: Move, input: Input, hostile: Hostile, stored: str) -> None:
    sent = part_at(move.outcome.view["request"], input.spot)
    claim, given = f"not {move.name}.ok or {stored} != {move.sent(input.spot)}", f"{move.name}.status < 500"
    body = move.operation.body
    if not input.schema.accepts(sent) and body and is_json(body.type) and not _is_lenient(input, hostile, sent):
        keyword = next((violation.keyword for violation in input.schema.violations(sent, "request")), hostile.sort)
        summary = f"A value of {input.name} that breaks `{keyword}` was accepted and stored."
        accuse(
            world,
            "invalid-input-accepted",
            claim,
            summary,
            given=given,
            ground="schema",
            blame=move.operation,
            field=input.name,
        )
    elif hostile.sort == "negative" and _must_be_positive(move, input):
        summary = f"A negative {input.name} was accepted and stored."
        accuse(
            world,
            "invalid-input-accepted",
            claim,
            summary,
            given=given,
            ground="guess",
            blame=move.operation,
            field=input.name,
        )


def _is_lenient(input: Input, hostile: Hostile, sent: Any) -> bool:
    """An empty value often stands for none, and formats are seldom meant to the letter."""
    if sent in ("", [], {}):
        return not input.schema.flat.keys() & {"minLength", "minItems"}
    is_format = bool(input.schema.get("format")) and isinstance(sent, str) and "maxLength" not in input.schema.flat
    return hostile.sort in ("surrogate", "other form") or (is_format and hostile.sort not in ("format", "impossible"))


def _must_be_positive(move: Move, input: Input) -> bool:
    is_signed = effects.may_be_negative(input.schema.description, move.operation.prose, move.operation.path)
    return effects.is_amount(input.name) and not is_signed and input.schema.get("minimum", 0) >= 0


def _judge_accepted(world: World, move: Move, input: Input, hostile: Hostile) -> None:
    """An action does not store its amount, but works with it."""
    if not world.forms.of(move.operation).is_action or hostile.sort not in ("negative", "minimum", "maximum"):
        return
    if not input.schema.accepts(hostile.value) and (effects.is_amount(input.name) or input.required):
        accuse(
            world,
            "invalid-input-accepted",
            f"not {move.name}.ok",
            f"A value of {input.name} that its schema rules out was accepted.",
            given=f"{move.name}.status < 500",
            ground="guess",
            blame=move.operation,
            field=input.name,
        )


def _judge_edge(world: World, intent: Intent, refused: Move, input: Input, hostile: Hostile) -> Episode[None]:
    """The bound itself is allowed. If the value next to it is taken, no other rule is in the way."""
    step = 1 if hostile.sort == "least" else -1
    if isinstance(hostile.value, int):
        inside: Any = hostile.value + step
    elif hasattr(hostile.value, "template"):
        inside = type(hostile.value).of(hostile.value.template[:-1], world.rng)
    else:
        return
    near = yield from _send(world, intent, input, Hostile("inside", inside))
    if near and near.outcome.ok and input.schema.accepts(plain(inside)):
        summary = f"The {hostile.sort} that the schema allows for {input.name} is refused, and the next value is not."
        claim, given = f"not {refused.name}.refused", f"{near.name}.ok"
        accuse(
            world,
            "valid-input-refused",
            claim,
            summary,
            given=given,
            ground="guess",
            blame=intent.operation,
            field=input.name,
        )


def _compare_with_siblings(world: World, move: Move, input: Input, hostile: Hostile) -> None:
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
        if is_new and world.experience.count("compared", lenient[0], input.name, hostile.sort in _BOUNDS) < 1:
            world.experience.follow_ups.append(partial(_confirm, strict=strict, lenient=lenient, hostile=hostile))
    answers[move.operation] = move.outcome.ok, input


def _confirm(
    world: World, strict: tuple[Operation, Input], lenient: tuple[Operation, Input], hostile: Hostile
) -> Episode[None]:
    """Both in one scenario, with the proof that the value alone is what the first refuses."""
    intent = yield from approach(world, strict[0])
    refused = intent and (yield from _send(world, intent, strict[1], hostile))
    if not intent or not refused or not refused.outcome.refused:
        return
    usual = world.client.values.valid(strict[1].schema, strict[1].name)
    control = yield from _send(world, intent, strict[1], Hostile("usual", usual))
    other = yield from approach(world, lenient[0])
    accepted = other and (yield from _send(world, other, lenient[1], hostile))
    stored = accepted and (yield from _stored(world, accepted, lenient[1]))
    if not control or not accepted or not stored:
        return
    is_action = world.forms.of(strict[0]).is_action  # its amount may only share a name with the record's
    if (is_action and hostile.sort not in _BOUNDS) or _is_allowed(lenient[1], hostile):
        return
    if hostile.sort in ("empty", "blank") and not strict[1].required:  # in an update, that may be how to clear it
        return
    ground: Ground = "consistency" if hostile.sort in _BOUNDS and not is_action else "guess"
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
    keyword = _KEYWORD_FOR.get(hostile.sort, hostile.sort)
    return keyword in input.schema.flat and not is_ref(hostile.value) and input.schema.accepts(plain(hostile.value))
