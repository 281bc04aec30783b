"""A write sent several times at once. How many copies succeed, and what they leave, is the same on every day."""

from dataclasses import replace

from restwright.explorer.experiments.races import COPIES, set_up
from restwright.explorer.intents import Intent
from restwright.explorer.roaming.atlas import atlas_of, standing_of
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.spec import Operation
from restwright.values.markers import further_from_today

_MAX_LOOKS = 3
_MAX_TRIES = 3
_OTHER_DAYS = 63


def at_once(world: World, intent: Intent) -> Episode[None]:
    draft = yield from world.draft(intent, "race")
    if draft is None:
        return
    draft.step.copies = COPIES
    move = yield from world.send(intent, draft)
    for record in [one for one in world.concerned(move.named) if one is not move.made][:_MAX_LOOKS]:
        yield from world.look(record, "after")
    world.is_spent = move.made is not None and move.outcome.view.get("successes", 1) > 1


def create_at_once(world: World) -> Episode[None]:
    """One of the episode's creations again, on other days. It comes last, since nothing can follow several copies."""
    experience, atlas = world.experience, atlas_of(world)
    for record in reversed(world.records):
        creation = record.history[0]
        operation = creation.operation
        states = [standing_of(world, one).state for one in creation.named if one.is_live]
        is_open = len(states) == len(creation.named) and all(atlas.has_succeeded(operation, one) for one in states)
        is_due = not experience.times("burst made", operation) and experience.times("burst", operation) < _MAX_TRIES
        if is_open and is_due:
            experience.count("burst", operation)
            values = further_from_today(creation.intent.values, _OTHER_DAYS)
            yield from at_once(world, replace(creation.intent, values=values, prepared=False))
            if world.moves[-1].outcome.ok:
                experience.count("burst made", operation)
            return


def drain(world: World, operation: Operation) -> Episode[None]:
    """Each copy asks for most of what a related record holds."""
    routes = world.experience.routes.get(operation)
    intent = (yield from set_up(world, min(routes, key=len), drains=True)) if routes else None
    if intent:
        yield from at_once(world, intent)
