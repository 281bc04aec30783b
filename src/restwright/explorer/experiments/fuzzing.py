"""One hostile value at a time. A crash shows by itself, and a value that breaks the schema must not be stored."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.experiments.odd_requests import (
    BOUNDS,
    Input,
    bare_body,
    is_too_slow,
    note_slowness,
    send_odd,
    where_stored,
)
from restwright.explorer.experiments.siblings import compare_with_siblings
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.hostile import Hostile, hostile_keys, hostile_values
from restwright.explorer.intents import Intent, Spot, part_at
from restwright.explorer.records import Move
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.runner import Episode
from restwright.scenario import MISSING, Ground
from restwright.spec import Schema, is_json
from restwright.values.markers import plain
from restwright.words import noun

_MAX_INPUTS = 40


def fuzz_trials(world: World, form: Form) -> list[tuple[int, Trial]]:
    """Each with its rank."""
    trials: list[tuple[int, Trial]] = []
    for input, hostile in odd_values(world, form):
        trials.append((hostile.rank, partial(_fuzz, input=input, hostile=hostile)))
    if form.operation.body and is_json(form.operation.body.type) and ("body",) not in form.fields:
        whole = Input(("body",), Schema(), True)
        for rank, value in ((1, {}), (2, []), (2, None), (3, "text")):
            trials.append((rank, partial(_fuzz, input=whole, hostile=Hostile("body", value))))
    return trials


def odd_values(world: World, form: Form) -> Iterator[tuple[Input, Hostile]]:
    for input in list(_inputs(world, form))[:_MAX_INPUTS]:
        yield from ((input, hostile) for hostile in _values(world, form, input))


def _inputs(world: World, form: Form) -> Iterator[Input]:
    for place, field in form.fields.items():
        if place[0] == "path" and not form.is_read and place not in form.keys:
            continue  # any other value may be that of a record which is not ours
        is_key = place in form.keys or place in form.references or (field.looks_like_id and not form.is_read)
        yield Input(place, field.schema, field.required, is_key and field.schema.type != "array")
        if place[0] == "body":
            yield from _inner(place, field.schema, is_key, form.inner_references.get(place, {}))
    whole = bare_body(form)
    if whole and form.operation.body and is_json(form.operation.body.type):
        yield Input(whole.place, whole.schema, required=False)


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
        found += [hostile for hostile in others if hostile.sort in BOUNDS - known]
    return found if location not in ("headers", "cookies") else [replace(h, rank=h.rank + 1) for h in found]


def _siblings(world: World, form: Form, input: Input) -> Iterator[Schema]:
    for other in world.forms.about(form.home) if form.home and input.spot[0] == "body" else ():
        if other is not form and other.home is form.home and not other.is_read:
            yield from (f.schema for f in other.data if f.name == input.name and f.schema.type == input.schema.type)


def _fuzz(world: World, intent: Intent, input: Input, hostile: Hostile) -> Episode[None]:
    operation = intent.operation
    if hostile.is_huge and is_too_slow(world, operation):
        return
    move = yield from send_odd(world, intent, input, hostile)
    if move is None or move.outcome.blocked:
        return
    note_slowness(world, move)
    if world.forms.of(operation).is_read or input.spot[0] != "body" or input.is_key:
        return
    stored = yield from where_stored(world, move, input)
    if stored:
        _judge_stored(world, move, input, hostile, stored)
    elif move.outcome.ok:
        _judge_accepted(world, move, input, hostile)
    if hostile.sort in ("least", "most") and move.outcome.status in (400, 422):
        yield from _judge_edge(world, intent, move, input, hostile)
    if stored or move.outcome.status in (400, 422):
        compare_with_siblings(world, move, input, hostile)


def _judge_stored(world: World, move: Move, input: Input, hostile: Hostile, stored: str) -> None:
    sent, body = part_at(move.outcome.view["request"], input.spot), move.operation.body
    ground: Ground = "guess"
    promise = ""
    if not input.schema.accepts(sent) and body and is_json(body.type) and not _is_lenient(input, hostile, sent):
        keyword = next((violation.keyword for violation in input.schema.violations(sent, "request")), hostile.sort)
        ground, what = "schema", f"A value of {input.name} that breaks `{keyword}`"
    elif hostile.sort in ("past", "future"):
        promise = effects.must_be("future" if hostile.sort == "past" else "past", input.schema.description)
        what = promise and f"A value of {input.name} in the {hostile.sort}"
    else:
        what = f"A negative {input.name}" if hostile.sort == "negative" and _must_be_positive(move, input) else ""
    if what:
        accuse(
            world,
            "invalid-input-accepted",
            f"not {move.name}.ok or {stored} != {move.sent(input.spot)}",
            f"{what} was accepted and stored.",
            given=f"{move.name}.status < 500",
            ground=ground,
            blame=move.operation,
            field=input.name,
            quote=promise,
        )


def _is_lenient(input: Input, hostile: Hostile, sent: Any) -> bool:
    """An empty value often stands for none, and formats are seldom meant to the letter."""
    if sent in ("", [], {}):
        return not input.schema.flat.keys() & {"minLength", "minItems"}
    is_format = bool(input.schema.get("format")) and isinstance(sent, str) and "maxLength" not in input.schema.flat
    return hostile.sort in ("surrogate", "other form") or (is_format and hostile.sort not in ("format", "impossible"))


def _must_be_positive(move: Move, input: Input) -> bool:
    is_signed = effects.may_be_negative(input.schema.description, move.operation.prose, move.operation.path)
    return terms.is_amount(input.name) and not is_signed and input.schema.get("minimum", 0) >= 0


def _judge_accepted(world: World, move: Move, input: Input, hostile: Hostile) -> None:
    """An action does not store its amount, but works with it."""
    if not world.forms.of(move.operation).is_action or hostile.sort not in ("negative", "minimum", "maximum"):
        return
    if not input.schema.accepts(hostile.value) and (terms.is_amount(input.name) or input.required):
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
    near = yield from send_odd(world, intent, input, Hostile("inside", inside))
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
