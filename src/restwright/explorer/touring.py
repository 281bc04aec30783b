"""Records from any list, whoever made them, each read on its own and through its other views."""

from typing import Any

from restwright.discovery import Resource
from restwright.explorer.accusing import accuse
from restwright.explorer.browsing import intent_for
from restwright.explorer.intents import Intent, Place, part_at
from restwright.explorer.judges import agreement
from restwright.explorer.judges.tallies import Holder, judge_figures
from restwright.explorer.lists.survey import key_of
from restwright.explorer.records import Look
from restwright.explorer.sights import Sight, see, sightings
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.readers.keys import record_place
from restwright.runner import Episode
from restwright.scenario import at, ref
from restwright.spec import Operation

_RECORDS = 3  # of a list, in one episode
_MAX_VIEWS = 5
_MAX_OVERVIEWS = 8


def tour(world: World, resource: Resource) -> Episode[None]:
    if not world.client.works(resource.listing):
        return
    listing = yield from see(world, intent_for(world, world.forms.of(resource.listing)), "listing", pages=2)
    key = key_of(listing.items) if listing else None
    if listing is None or key is None:
        return
    below = [op for op in world.forms.operations if world.graph.subject(op) is resource and world.client.works(op)]
    views = [op for op in below if world.graph.is_read(op) and op is not resource.listing]
    for index in world.rng.sample(range(len(listing.items)), min(len(listing.items), _RECORDS)):
        views.sort(key=lambda view: (view is not resource.read, world.rng.random()))
        sights = []
        for view in views[:_MAX_VIEWS]:
            sight = yield from _see_item(world, view, listing, index)
            if sight and sight.outcome.ok:
                sights.append(sight)
        _judge_item(world, resource, listing, index, key, sights)
        for sight in sights:
            yield from _cross_check(world, sight)


def overview(world: World) -> Episode[None]:
    """Figures about the whole service, against its top-level lists."""
    forms = [form for form in world.forms.overviews() if world.client.works(form.operation)]
    sights = []
    for form in world.rng.sample(forms, min(len(forms), _MAX_OVERVIEWS)):
        sight = yield from see(world, Intent(form.operation), pages=3)
        if sight and sight.outcome.ok:
            sights.append(sight)
            yield from _cross_check(world, sight)
    judge_figures(world, None, sights)


def _see_item(world: World, view: Operation, listing: Sight, index: int) -> Episode[Sight | None]:
    """The view's last variable comes from the item, and those before it from the list's own path."""
    *outer, variable = view.variables
    name = terms.key_field(variable, listing.items[index])
    if name is None or len(outer) > len(listing.operation.variables):
        return None
    values: dict[Place, Any] = {("path", variable): ref(at(f"{listing.name}.items", (index, name)))}
    for ours, theirs in zip(outer, listing.operation.variables, strict=False):
        values["path", ours] = ref(at(f"{listing.name}.request.path", [theirs]))
    intent = Intent(view, listing.intent.user, listing.intent.path if outer else (), values)
    return (yield from see(world, intent, pages=2))


def _look(resource: Resource, sight: Sight | None) -> Look | None:
    if sight is None or not sight.outcome.ok:
        return None
    place = record_place(sight.outcome.body, resource.name)
    data = part_at(sight.outcome.body, place)
    return Look(sight.outcome, at(f"{sight.name}.body", place), data, "", 0) if isinstance(data, dict) else None


def _judge_item(world: World, resource: Resource, listing: Sight, index: int, key: str, sights: list[Sight]) -> None:
    item, listed = listing.items[index], at(f"{listing.name}.items", [index])
    own = next((sight for sight in sights if sight.operation is resource.read), None)
    look = _look(resource, own)
    others = [sight for sight in sights if sight is not own]
    if own and look and look.data.get(key) == item[key]:
        judge_figures(world, Holder(own.operation, look.record, look.whole), others)
        for sight in [listing, *others]:
            agreement.judge_other_form(world, resource, look, sight)
            sighting = agreement.sighting_of(world, resource, look, key, sight)
            if sighting and sighting.is_listed:
                agreement.judge_agreement(world, resource, look, sight, sighting)
    else:
        judge_figures(world, Holder(listing.operation, listed, item), others)
    for sight in filter(lambda sight: effects.suggests_others(sight.operation), others):
        itself = next(sightings(sight, key, item[key], at(listed, [key])), None)
        if itself and itself.is_listed and len(itself.data.keys() & item.keys()) >= 0.7 * len(itself.data):
            claim, summary = f"{itself.expression} is missing", f"The {resource.label} is suggested for itself."
            given = f"{sight.name}.ok"
            accuse(world, "self-reference", claim, summary, given=given, ground="guess", blame=sight.operation)


def _cross_check(world: World, sight: Sight) -> Episode[None]:
    """Read one item of any list on its own, if it looks like a record with an address."""
    key = key_of(sight.items)
    resource = _kind_of(world, sight) if key else None
    if key is None or resource is None or resource.read is None:
        return
    own = yield from _see_item(world, resource.read, sight, world.rng.randrange(len(sight.items)))
    look = _look(resource, own)
    sighting = agreement.sighting_of(world, resource, look, key, sight) if look else None
    if look and sighting:
        agreement.judge_agreement(world, resource, look, sight, sighting)


def _kind_of(world: World, sight: Sight) -> Resource | None:
    """The top-level resource whose records have the fields of the list's items."""
    notes, fields = world.experience.notes, sight.items[0].keys()
    if ("kind", sight.operation) not in notes:
        shared = {
            resource: len(fields & resource.read.returns.properties.keys())
            for resource in world.graph.resources
            if world.client.works(resource.read) and len(resource.read.variables) == 1
        }
        best = max(shared, key=shared.__getitem__, default=None)
        notes["kind", sight.operation] = best if best and shared[best] >= max(3, 0.8 * len(fields)) else None
    kind: Resource | None = notes["kind", sight.operation]
    return kind
