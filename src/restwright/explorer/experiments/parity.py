"""What a creation refuses, for whatever reason, cannot be had by making a plain record and updating it."""

from dataclasses import replace
from typing import Any

from restwright.discovery import Field
from restwright.explorer.accusing import accuse
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Place, part_at, with_links
from restwright.explorer.planning import plan
from restwright.explorer.records import Move
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.runner import Episode
from restwright.scenario import MISSING, ref
from restwright.scenario.sameness import same

_RULES = (400, 409, 422)


def by_update(world: World, refused: Move, is_novel: bool = False) -> Episode[None]:
    """Each sort of refusal gets two tries, unless the caller knows that this one is of a new sort."""
    form, exchange = world.forms.of(refused.operation), refused.outcome.exchange
    if form.creates is None or exchange is None or exchange.status not in _RULES:
        return
    wording = exchange.text.count(" "), tuple(name for name in refused.body if name in exchange.text)
    if is_novel or world.experience.count("by update", refused.operation, wording) < 2:
        for update in [other for other in world.forms.about(form.creates) if _sets_the_same(other, form, refused)][:3]:
            yield from _try_update(world, refused, update, exchange.text)


def _try_update(world: World, refused: Move, update: Form, message: str) -> Episode[None]:
    """Make the record with other values in the fields that the update takes, and then give it the refused ones."""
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
    # A record cannot be made for yesterday, but may well be edited when it is.
    shown = [name for name in move.body if name in look.data and name in refused.body]
    if (
        shown
        and all(same(look.data[name], refused.body[name]) for name in shown)
        and not effects.refuses_the_past(message)
    ):
        name = next((name for name in shown if name in message), "")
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
