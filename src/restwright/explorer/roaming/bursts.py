"""A write sent several times at once. How many copies succeed, and what they leave, is the same on every day."""

from restwright.explorer.experiments.races import COPIES, set_up
from restwright.explorer.intents import Intent
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.spec import Operation

_MAX_LOOKS = 3


def at_once(world: World, intent: Intent) -> Episode[None]:
    """Of a creation, only if it is known to refuse a repeat."""
    if not world.forms.of(intent.operation).creates or world.experience.times("streak ends", intent.operation):
        yield from _burst(world, intent)


def _burst(world: World, intent: Intent) -> Episode[None]:
    draft = yield from world.draft(intent, "race")
    if draft is None:
        return
    draft.step.copies = COPIES
    move = yield from world.send(intent, draft)
    world.is_spent = move.made is not None and move.outcome.view.get("successes", 1) > 1
    for record in world.concerned(move.named)[:_MAX_LOOKS]:
        yield from world.look(record, "after")


def drain(world: World, operation: Operation) -> Episode[None]:
    """Each copy asks for most of what a related record holds."""
    routes = world.experience.routes.get(operation)
    intent = (yield from set_up(world, min(routes, key=len), drains=True)) if routes else None
    if intent:
        yield from _burst(world, intent)
