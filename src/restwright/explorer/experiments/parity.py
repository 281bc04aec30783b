"""What a creation refuses, for whatever reason, cannot be had by making a plain record and updating it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from restwright.discovery import Field
from restwright.explorer.accusing import accuse
from restwright.explorer.examining import examine
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Place, part_at, with_links
from restwright.explorer.planning import create, plan
from restwright.explorer.records import Move, Record
from restwright.explorer.routes import duplicate
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.runner import Episode
from restwright.scenario import MISSING, ref
from restwright.scenario.sameness import same

_RULES = (400, 409, 422)
_ROOM = 2  # the capacity that is tried


def by_update(world: World, refused: Move) -> Episode[None]:
    """Make the record with other values in the fields that an update takes, and then give it the refused ones."""
    form, exchange = world.forms.of(refused.operation), refused.outcome.exchange
    if form.creates is None or exchange is None or exchange.status not in _RULES:
        return
    updates = [other for other in world.forms.about(form.creates) if _sets_the_same(other, form, refused)]
    wording = exchange.text.count(" "), tuple(name for name in refused.body if name in exchange.text)
    if not updates or world.experience.count("by update", refused.operation, wording) >= 2 * len(updates):
        return
    update = updates[world.experience.times("by update", refused.operation, wording) % len(updates)]
    places = {place[-1]: place for place in update.fields if place[0] == "body"}
    moved = [place for place in refused.intent.values if place[0] == "body" and place[-1] in places]
    near = world.records[refused.intent.path[-1]] if refused.intent.path else None
    plain = yield from plan(world, refused.operation, near, refused.intent.user, richness=0)
    if plain is None or not moved:
        return
    fixed = {place: value for place, value in refused.intent.values.items() if place not in moved}
    base = yield from world.play(replace(plain, user=refused.intent.user, values=plain.values | fixed), "plain")
    if base is None or base.made is None:
        return
    values = {places[place[-1]]: _as_refused(refused, place, update.fields[places[place[-1]]]) for place in moved}
    move = yield from world.play(Intent(update.operation, base.intent.user, base.made.path, values))
    look = (yield from world.look(base.made, "after")) if move and move.outcome.ok else None
    if move is None or look is None:
        return
    move.idle = True
    shown = [name for name in move.body if name in look.data and name in refused.body]
    if shown and all(same(look.data[name], refused.body[name]) for name in shown) and not _is_about_the_past(refused):
        name = next((name for name in shown if name in exchange.text), "")
        accuse(
            world,
            "invalid-input-accepted",
            f"not {move.name}.ok",
            f"It stores what {refused.operation.name} refuses{f' for {name}' if name else ''}.",
            given=f"{refused.name}.refused and {base.name}.ok and {look.shows}",
            ground="guess",
            blame=update.operation,
            field=name,
        )


def _sets_the_same(form: Form, creation: Form, refused: Move) -> bool:
    """An update, or an action that moves the record to another of those that its creation names."""
    if form.subject is not creation.creates or form.is_read or form.creates:
        return False
    return form.is_update or any(place[-1] in refused.body for place in form.references)


def _as_refused(refused: Move, place: Place, input: Field) -> Any:
    value = refused.intent.values[place]
    if any(spot[: len(place)] == place for spot, _ in refused.intent.links()):
        return with_links(value, lambda link: replace(link, input=input) if link.input.place == place else link)
    return MISSING if part_at(refused.outcome.view["request"], place) is MISSING else ref(refused.sent(place))


def _is_about_the_past(refused: Move) -> bool:
    """A record cannot be made for yesterday, but may well be edited when it is."""
    return effects.refuses_the_past(refused.outcome.exchange.text if refused.outcome.exchange else "")


def capacity_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    """For each record that a creation names, and each number by which that record may limit them."""
    holders: dict[Place, Any] = {(): form.path[-1]} if form.path else {}
    for place, resource in (holders | form.references).items() if form.creates else ():
        creator = world.client.creator(resource)
        numbers = [f for f in world.forms.of(creator).data if f.is_number] if creator else []
        for field in [f for f in numbers if f.schema.accepts(_ROOM) and terms.is_capacity(f.name)][:2]:
            yield 0, partial(_fill, place=place, capacity=field)


def _fill(world: World, intent: Intent, place: Place, capacity: Field) -> Episode[None]:
    form = world.forms.of(intent.operation)
    resource = form.references[place] if place else form.path[-1]
    near = world.records[intent.path[-1]] if intent.path else None
    holder = yield from create(world, resource, near, richness=0.2, values={capacity.place: _ROOM})
    if holder is None:
        return
    moves: list[Move] = []
    for _ in range(_ROOM + 1):
        move = yield from _add_to(world, form, holder, place, moves)
        if move is None or not move.outcome.ok:
            break
        moves.append(move)
    if move and not move.outcome.ok and len(moves) == _ROOM:
        yield from by_update(world, move)
        yield from _shrink(world, holder, capacity, move)
    elif len(moves) > _ROOM and effects.limits_them(
        capacity.name, capacity.description, form.creates.label if form.creates else ""
    ):
        accuse(
            world,
            "limit-exceeded",
            f"not {moves[-1].name}.ok or {holder.history[0].sent(capacity.place)} > {_ROOM}",
            f"A {resource.label} with a {capacity.name} of {_ROOM} takes a third.",
            given=" and ".join(f"{move.name}.ok" for move in moves[:-1]),
            ground="guess",
            blame=intent.operation,
            field=capacity.name,
        )


def _add_to(world: World, form: Form, holder: Record, place: Place, earlier: list[Move]) -> Episode[Move | None]:
    """One more record for the holder. Whatever else it names is new each time, as one person takes only one seat."""
    if earlier:
        numbers = {number: number for number in earlier[0].intent.records}
        for number in set(numbers) - set(holder.path):
            other = yield from duplicate(world, world.records[number])
            numbers[number] = other.number if other else number
        return (yield from world.play(earlier[0].intent.moved(numbers)))
    intent = yield from plan(world, form.operation, holder, richness=0, including=place)
    if intent is None or holder.number not in intent.records:
        return None
    amounts = {f.place: 1 for f in form.data if terms.is_amount(f.name) and f.required and f.schema.accepts(1)}
    return (yield from world.play(replace(intent, values=intent.values | amounts)))


def _shrink(world: World, holder: Record, capacity: Field, overflow: Move) -> Episode[None]:
    """A full record has refused one more. Then its capacity cannot be lowered either."""
    for form in [other for other in world.forms.about(holder.resource) if other.is_update][:2]:
        input = next((field for field in form.data if field.name == capacity.name), None)
        intent = yield from plan(world, form.operation, holder, richness=0)
        if input is None or intent is None or terms.is_supply(capacity.name):
            continue
        # The texts show whether a refused update is applied in part.
        texts = tuple(field for field in form.data if field.is_free_text)[:2]
        made_with = {place: value for place, value in holder.history[0].intent.values.items() if place in form.fields}
        values = intent.values | (made_with if form.operation.method == "PUT" else {}) | {input.place: 1}
        lowered = yield from examine(world, replace(intent, values=values, usual=texts), is_ordinary=False)
        change = lowered.of(holder) if lowered and lowered.ok else None
        if change and change.old(capacity.name) == _ROOM and change.new(capacity.name) == 1:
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
