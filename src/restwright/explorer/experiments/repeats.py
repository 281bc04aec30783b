"""The same request again: later, with the same idempotency key, with an outdated version, or many times at once."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from restwright.discovery import Field
from restwright.explorer.accusing import accuse
from restwright.explorer.examining import Examined, examine
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Link, Place, Spot, parts
from restwright.explorer.judges.change import amount, differences, is_figure
from restwright.explorer.planning import plan
from restwright.explorer.records import Look, Move, Record
from restwright.explorer.routes import approach, duplicate
from restwright.explorer.variants import as_number, is_numeric
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.readers.forms import UUID_TEMPLATE
from restwright.readers.prose import names, states
from restwright.runner import Episode
from restwright.scenario import MISSING, ref


def repeat_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    if form.is_read:
        return
    if not form.is_update and not form.is_deletion:
        yield -1, _again
        if effects.limit_on_repeats(form.operation) and form.needs:
            yield 1, _past_the_limit
        for field in form.data if form.needs else ():
            if is_numeric(field.schema) and (field.required or terms.is_amount(field.name)):
                yield 1, partial(_too_much, field=field)
    for field in form.fields.values():
        if terms.is_idempotency_key(field.name):
            yield 0, partial(_same_key, place=field.place)
        elif field.is_precondition and form.path and (not field.in_body or field.required or field.description):
            yield 0, partial(_outdated, field=field)


def exact(move: Move) -> Intent:
    """The very request of a move: values that are made anew each time stay as they were."""

    def as_sent(value: Any, spot: Spot) -> Any:
        if not any(isinstance(part, Link) for _, part in parts(value)):
            return ref(move.sent(spot))
        if isinstance(value, dict):
            return {key: as_sent(child, (*spot, key)) for key, child in value.items()}
        if isinstance(value, list):
            return [as_sent(child, (*spot, index)) for index, child in enumerate(value)]
        return value

    values = {place: as_sent(move.intent.values.get(place), place) for place in move.places}
    return replace(move.intent, values=values, usual=(), prepared=False)


def _again(world: World, intent: Intent) -> Episode[None]:
    operation, experience = intent.operation, world.experience
    first = yield from examine(world, intent)
    if first is None or not first.ok:
        return
    second = yield from examine(world, replace(first.move.intent, prepared=False), "again")
    if second is None or not second.ok:
        return
    experience.count("repeats", operation)
    once, twice = first.of(first.move.subject), second.of(first.move.subject)
    refusal = operation.responses.get("409")
    if not (once and twice and refusal and second.has_effect) or effects.is_harmless_to_repeat(operation):
        return
    switched = {name for name in once.fields if names.is_state(name) or once.new(name) is True}
    goes_in_steps = any(is_numeric(field.schema) or field.schema.enum for field in world.forms.of(operation).data)
    if switched and switched.isdisjoint(twice.fields) and not goes_in_steps and states.refuses_a_repeat(operation):
        accuse(
            world,
            "forbidden-transition",
            f"not {second.move.name}.ok",
            "It takes effect a second time, on a record that it has already dealt with.",
            given=f"{first.move.name}.ok",
            ground="guess",
            blame=operation,
            quote=refusal.description,
            cause=operation.name,
        )


def _past_the_limit(world: World, intent: Intent) -> Episode[None]:
    """Repeat a request once more often than its description allows, on the same records."""
    stated = effects.limit_on_repeats(intent.operation)
    fresh = yield from approach(world, intent.operation)
    if stated is None or fresh is None or not fresh.records:
        return
    limit, sentence = stated
    form = world.forms.of(intent.operation)
    holder = world.records[fresh.path[-1]] if fresh.path else _holder(world, fresh, sentence)
    if holder is None or any(field.name.lower() in sentence.lower() for field in form.data):
        return
    moves: list[Move] = []
    for _ in range(limit + 1):
        numbers = {number: number for number in fresh.records}
        for number in fresh.records if moves else ():
            if world.records[number] not in holder.lineage:  # such as the thing that is booked: another one each time
                other = yield from duplicate(world, world.records[number])
                numbers[number] = other.number if other else number
        move = yield from world.play(replace(fresh.moved(numbers), prepared=fresh.prepared and not moves))
        if move is None or not move.outcome.ok:
            return
        moves.append(move)
    accuse(
        world,
        "limit-exceeded",
        f"not {moves[-1].name}.ok",
        f"It succeeds {limit + 1} times for one {holder.resource.label}.",
        given=" and ".join(f"{move.name}.ok" for move in moves[:-1]),
        ground="guess",
        blame=intent.operation,
        quote=sentence,
    )


def _holder(world: World, intent: Intent, sentence: str) -> Record | None:
    """The record that a sentence about a limit speaks of."""
    named = [world.records[number] for number in intent.records]
    return next((record for record in named if record.resource.label.split()[-1] in sentence.lower()), None)


def _too_much(world: World, intent: Intent, field: Field) -> Episode[None]:
    """If an amount may not exceed a figure of a related record, then neither may two amounts together."""
    related = world.concerned([world.records[number] for number in intent.records])[:2]
    figures: dict[float, tuple[Look, str]] = {}
    for record in related:
        look = yield from world.current(record)
        for name, value in look.data.items() if look else ():
            held = amount(value)
            if look and held and held >= 1 and is_figure(name, value):
                figures.setdefault(held, (look, name))
    for held in sorted(figures, reverse=True)[:4]:
        more, everything = as_number(held + 1, field.schema), as_number(held, field.schema)
        if not field.schema.accepts(more) or not field.schema.accepts(everything):
            continue
        excess = yield from examine(world, intent.with_value(field.place, more), "excess", is_ordinary=False)
        look, name = figures[held]
        if excess is None or excess.ok:
            if excess and held == max(figures) and effects.takes_back(intent.operation):
                summary = f"Its {field.name} may exceed the {name}, and every other amount that is there."
                claim = (
                    f"not {excess.move.name}.ok or number({excess.move.sent(field.place)}) <= number({look.of(name)})"
                )
                accuse(
                    world, "limit-exceeded", claim, summary, ground="guess", blame=intent.operation, field=field.name
                )
            return
        intent = replace(intent, prepared=False)
        most = as_number(held - 1, field.schema) if held >= 3 else everything
        first = yield from examine(world, intent.with_value(field.place, most))
        if first is None or not first.ok:
            continue
        second = yield from examine(world, first.move.intent, "again", is_ordinary=False)
        is_dated = any("today(" in str(value) for value in intent.values.values())
        if (
            second
            and second.has_effect
            and (
                terms.is_supply(name) or effects.takes_back(intent.operation) or (terms.is_pool(name) and not is_dated)
            )
        ):
            summary = f"One {field.name} above the {name} is refused, but two that together exceed it are not."
            given = f"{excess.move.name}.refused and {first.move.name}.ok"
            claim = f"not {second.move.name}.ok"
            accuse(
                world,
                "limit-exceeded",
                claim,
                summary,
                given=given,
                ground="guess",
                blame=intent.operation,
                field=field.name,
            )
        return


def _same_key(world: World, intent: Intent, place: Place) -> Episode[None]:
    keyed = intent.with_value(place, ref(f"unique({UUID_TEMPLATE!r})"))
    first = yield from examine(world, keyed, is_ordinary=False)
    if first is None or not first.ok:
        return
    second = yield from world.play(exact(first.move), "again")
    if second and second.outcome.ok:
        yield from _judge_replay(world, first, second, place[-1])
    yield from _key_for_another_request(world, first.move, place)
    yield from _key_of_another_user(world, first.move, place)


def _judge_replay(world: World, first: Examined, second: Move, name: str) -> Episode[None]:
    made, twin = first.move.made, second.made
    claims = []
    if made and twin and made.instance.keys:
        claims.append((f"{twin.instance.keys[-1]['$']} == {made.instance.keys[-1]['$']}", "makes a second record"))
    for change in first.changes:
        twice = (yield from world.look(change.record, "after")) if change.before and change.fields else None
        if twice and twice.data:
            moved = differences(world, change.record, change.after.data, twice.data)
            claims += [(f"{twice.of(field)} == {change.after.of(field)}", "takes effect again") for field in moved[:1]]
    given = f"{first.move.name}.ok and {second.name}.ok"
    for claim, effect in claims:
        summary = f"A request that repeats its {name} {effect}."
        if accuse(world, "not-idempotent", claim, summary, given=given, blame=second.operation, field=name):
            return


def _key_for_another_request(world: World, first: Move, place: Place) -> Episode[None]:
    intent = first.intent
    form = world.forms.of(intent.operation)
    promise = effects.refuses_another_body(intent.operation, form.fields[place].description)
    inputs = [field for field in form.data if field.name in first.body] if promise else []
    for field in inputs[:3]:
        value = world.client.values.other(field.schema, field.name, first.body[field.name])
        move = yield from world.play(exact(first).with_value(field.place, value), "differing")
        if value is not None and move and move.outcome.ok:
            summary = f"A used {place[-1]} is accepted for a request with another {field.name}."
            claim, given = f"not {move.name}.ok", f"{first.name}.ok"
            accuse(
                world,
                "not-idempotent",
                claim,
                summary,
                given=given,
                ground="guess",
                blame=intent.operation,
                quote=promise,
            )
            return


def _key_of_another_user(world: World, first: Move, place: Place) -> Episode[None]:
    """Two users may happen to choose the same key."""
    other = world.other_user(first.intent.user)
    if other is None or first.made is None or not first.made.instance.keys:
        return
    move = yield from world.play(replace(exact(first), user=other), other)
    denied = (yield from world.peek(first.made, other, "item", "denied")) if move and move.outcome.ok else None
    if move and denied and denied.outcome.refused:
        accuse(
            world,
            "foreign-read",
            f"{move.name}.body != {first.name}.body",
            f"Another user who sends the same {place[-1]} is given a record that they may not read.",
            given=f"{first.name}.ok and {denied.name}.refused",
            blame=first.operation,
            field=place[-1],
        )


def _outdated(world: World, intent: Intent, field: Field) -> Episode[None]:
    subject = world.subject_of(intent)
    update = subject and next(filter(world.client.works, subject.resource.updates), None)
    if subject is None or not update:
        return
    old = yield from world.client.precondition(subject.instance, field)
    change = yield from plan(world, update, subject, richness=0)
    changed = change and (yield from world.play(change))
    new = yield from world.client.precondition(subject.instance, field)
    if old is MISSING or new is MISSING or not changed:
        return
    stale = yield from examine(world, intent.with_value(field.place, old), "stale", is_ordinary=False)
    if stale and stale.has_effect:
        accuse(
            world,
            "stale-write-accepted",
            f"not {stale.move.name}.ok",
            f"A request with an outdated {field.name} was accepted.",
            given=f"{changed.name}.ok and {old['$']} != {new['$']}",
            ground="guess" if field.in_body and not world.forms.of(intent.operation).is_update else "consistency",
            blame=intent.operation,
            field=field.name,
        )
