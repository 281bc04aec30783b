"""Several records of one kind side by side: their list under many queries, and one updated to be like another."""

from dataclasses import replace
from typing import Any

from restwright.dates import is_date
from restwright.discovery import Resource
from restwright.explorer.examining import examine
from restwright.explorer.experiments.stage import refreshed
from restwright.explorer.intents import Intent, Place
from restwright.explorer.planning import create, plan
from restwright.explorer.records import Record
from restwright.explorer.roaming.lists import lists_of
from restwright.explorer.roaming.queries import ask_about
from restwright.explorer.roaming.reads import read_after_refusals
from restwright.explorer.roaming.roam import step
from restwright.explorer.routes import approach
from restwright.explorer.sights import see
from restwright.explorer.world import World
from restwright.readers import selectors
from restwright.runner import Episode
from restwright.scenario import ref

_RECORDS = 5
_MOVES = 3
_QUERIES_PER_PARAMETER = 4
_MAX_QUERIES = 36
_MAX_COPIED = 4  # fields


def crowd(world: World, resource: Resource) -> Episode[None]:
    intent = yield from approach(world, resource.creators[0])
    move = intent and (yield from world.play(intent))
    first = move.made if move else None
    if first is None:
        return
    shared, has_room = _shared_texts(world, first), True
    for index in range(_RECORDS - 1):
        near = first if (has_room and index < _RECORDS - 2) or first.parents else None  # the last has other relatives
        made = yield from _another(world, first, near, shared)
        if made is None and shared:
            shared = {}
            made = yield from _another(world, first, near, shared)
        if made is None and near and not first.parents:  # what it names may have room for only one
            has_room = False
            made = yield from _another(world, first, None, shared)
        if made is None or world.is_full:
            break
    yield from _liken(world, world.live(resource))
    yield from _scatter(world, resource)
    for form in lists_of(world, resource):
        if not form.path or first.parents:  # the first read shows how the list pages
            yield from see(world, Intent(form.operation, first.owner, first.path[: len(form.path)]))
    yield from ask_about(world, min(_QUERIES_PER_PARAMETER * parameters_of(world, resource), _MAX_QUERIES), resource)


def parameters_of(world: World, resource: Resource) -> int:
    """How many its lists have."""
    return sum(place[0] != "path" for form in lists_of(world, resource) for place in form.fields)


def _another(world: World, first: Record, near: Record | None, shared: dict[Place, Any]) -> Episode[Record | None]:
    anchor = near.links[-1] if near and near.links else None
    made = yield from create(world, first.resource, anchor, first.owner, richness=0.8, values=shared)
    return made


def _shared_texts(world: World, first: Record) -> dict[Place, Any]:
    """A text that all the records have lets a search or a filter pick them out from whatever else there is."""
    listing, creation = first.resource.listing, first.history[0]
    texts = {place[-1]: place for place, value in creation.intent.values.items() if "unique(" in str(value)}
    for parameter in listing.parameters if listing else ():
        if selectors.is_search(parameter.name, parameter.schema):
            searched = selectors.searched_fields(parameter.description, [first.data])[0] or list(texts)
        else:
            searched = [parameter.name]
        for name in searched:
            if name in texts and isinstance(creation.body.get(name), str):
                return {texts[name]: ref(creation.sent(texts[name]))}
    return {}


def _liken(world: World, records: list[Record]) -> Episode[None]:
    """A text that must be unique, or a time that must be free, is taken over from another record by an update."""
    if len(records) < 2:
        return
    model, record = records[-2], records[-1]
    creation = model.history[0]
    for update in filter(world.client.works, record.resource.updates):
        inputs = {field.name: field.place for field in world.forms.of(update).data}
        sent = {place[-1]: place for place in creation.places if place[-1] in inputs}
        dates = [name for name in sent if is_date(creation.body.get(name))]
        texts = [name for name in sent if "unique(" in str(creation.intent.values.get(sent[name]))]
        groups = [names for names in [dates, *([name] for name in texts)] if names]
        groups.sort(key=lambda names: world.experience.times("likened", update, *names))
        for names in groups[:_MAX_COPIED]:
            intent = yield from plan(world, update, record, richness=0)
            if intent and world.experience.count("likened", update, *names) < 2:
                values = {inputs[name]: ref(creation.sent(sent[name])) for name in names}
                intent = yield from refreshed(world, intent)
                yield from examine(world, replace(intent, values=intent.values | values), "alike", is_ordinary=False)
                yield from read_after_refusals(world, intent)


def _scatter(world: World, resource: Resource) -> Episode[None]:
    """Bring some of the records into other states, and delete one."""
    forms = [form for form in world.forms.about(resource) if world.client.works(form.operation)]
    actions = [form for form in forms if form.subject is resource and form.is_action]
    records = world.live(resource)
    world.rng.shuffle(actions)
    for form, record in zip(actions[:_MOVES], records[1:], strict=False):
        yield from step(world, form, record)
    if len(records) > 3 and world.client.works(resource.delete):
        yield from step(world, world.forms.of(resource.delete), records[-2])
