"""A record with room for two takes no third, by a creation or in any other way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any

from restwright.discovery import Field, Resource
from restwright.explorer.accusing import accuse
from restwright.explorer.examining import examine
from restwright.explorer.experiments.parity import by_update
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Place
from restwright.explorer.planning import create, plan
from restwright.explorer.records import Move, Record
from restwright.explorer.routes import duplicate
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.runner import Episode
from restwright.values.valid import number_range


@dataclass(frozen=True)
class _Room:
    """A number of the holder that may limit the records which name it."""

    holder: Resource
    place: Place  # the input that names the holder; empty if the path does
    capacity: Field
    share: int  # what each record takes: half of the capacity


def capacity_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    holders: dict[Place, Resource] = {(): form.path[-1]} if form.path else {}
    for place, holder in (holders | form.references).items() if form.creates else ():
        creator = world.client.creator(holder)
        fields = world.forms.of(creator).data if creator else []
        for capacity in [field for field in fields if field.is_number and terms.is_capacity(field.name)][:2]:
            share = max(1, ceil(number_range(capacity.schema)[0] or 0))
            if capacity.schema.accepts(2 * share) and (share == 1 or _amounts(form, share)):
                yield 0, partial(_fill, room=_Room(holder, place, capacity, share))


def _amounts(form: Form, share: int) -> dict[Place, Any]:
    fields = [field for field in form.data if field.required and terms.is_amount(field.name)]
    return {field.place: share for field in fields if field.schema.accepts(share)}


def _fill(world: World, intent: Intent, room: _Room) -> Episode[None]:
    form, capacity = world.forms.of(intent.operation), room.capacity
    near = world.records[intent.path[-1]] if intent.path else None
    holder = yield from create(world, room.holder, near, richness=0.2, values={capacity.place: 2 * room.share})
    first = holder and (yield from _first(world, form, holder, room))
    second = holder and first and first.outcome.ok and (yield from _another(world, first, holder))
    third = holder and first and second and second.outcome.ok and (yield from _another(world, first, holder))
    if not (holder and first and second and third and form.creates):
        return
    if third.outcome.refused:
        yield from by_update(world, third, is_novel=True)
        yield from _shrink(world, holder, room, third)
    elif effects.limits_them(capacity.name, capacity.description, form.creates.label):
        stated = holder.history[0].sent(capacity.place)
        accuse(
            world,
            "limit-exceeded",
            f"not {third.name}.ok",
            f"The {room.holder.label} takes a third {form.creates.label}, although its {capacity.name} is for two.",
            given=f"{first.name}.ok and {second.name}.ok and {stated} == {2 * room.share}",
            ground="guess",
            blame=intent.operation,
            field=capacity.name,
        )


def _first(world: World, form: Form, holder: Record, room: _Room) -> Episode[Move | None]:
    intent = yield from plan(world, form.operation, holder, richness=0, including=room.place)
    if intent is None or holder.number not in intent.records:
        return None
    return (yield from world.play(replace(intent, values=intent.values | _amounts(form, room.share))))


def _another(world: World, first: Move, holder: Record) -> Episode[Move | None]:
    """Whatever else it names is new each time, as one person takes only one seat."""
    numbers = {number: number for number in first.intent.records}
    for number in set(numbers) - set(holder.path):
        other = yield from duplicate(world, world.records[number])
        numbers[number] = other.number if other else number
    return (yield from world.play(first.intent.moved(numbers)))


def _shrink(world: World, holder: Record, room: _Room, overflow: Move) -> Episode[None]:
    """A full record has refused one more. Then its capacity cannot be lowered either."""
    capacity = room.capacity
    for form in [other for other in world.forms.about(holder.resource) if other.is_update][:2]:
        input = next((field for field in form.data if field.name == capacity.name), None)
        intent = yield from plan(world, form.operation, holder, richness=0)
        if input is None or intent is None or terms.is_supply(capacity.name):
            continue
        # The texts show whether a refused update is applied in part.
        texts = tuple(field for field in form.data if field.is_free_text)[:2]
        made_with = {place: value for place, value in holder.history[0].intent.values.items() if place in form.fields}
        values = intent.values | (made_with if form.operation.method == "PUT" else {}) | {input.place: room.share}
        lowered = yield from examine(world, replace(intent, values=values, usual=texts), is_ordinary=False)
        change = lowered.of(holder) if lowered and lowered.ok else None
        if change and change.old(capacity.name) == 2 * room.share and change.new(capacity.name) == room.share:
            accuse(
                world,
                "limit-exceeded",
                f"not {change.move.name}.ok",
                f"The {capacity.name} of a full {holder.resource.label} can be lowered.",
                given=f"{overflow.name}.refused",
                ground="guess",
                blame=form.operation,
                field=capacity.name,
            )
