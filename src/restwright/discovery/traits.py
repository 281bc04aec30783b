"""Learning a resource's traits from its first record."""

from dataclasses import replace

from restwright.discovery.client import Client
from restwright.discovery.fields import Field
from restwright.discovery.instances import Instance
from restwright.discovery.lists import learn_listing
from restwright.discovery.memory import Traits
from restwright.discovery.paging import learn_paging
from restwright.discovery.views import identity_of, list_step
from restwright.facts import SERVICE
from restwright.facts.structure import ENVELOPE, LAG, VOLATILE
from restwright.readers.keys import IDS, key_places, place_by_content, record_place
from restwright.readers.names import ADDRESSES
from restwright.runner import Episode
from restwright.runner.pages import dig
from restwright.scenario import MISSING
from restwright.scenario.functions import FUNCTIONS, find
from restwright.spec import Schema


def learn_traits(client: Client, instance: Instance) -> Episode[None]:
    traits = client.memory.traits[instance.resource] = Traits(sample=instance.data)
    keys = instance.keys or (instance.creation.keys[:1] if instance.creation else [])
    traits.key = instance.outcome.value(keys[-1]["$"]) if keys else None
    yield from _learn_read(client, instance, traits)
    traits.identity = _identity(client, instance, traits)
    if traits.identity:
        traits.echoes_identity = instance.data.get(traits.identity) == traits.sample[traits.identity]
        yield from _learn_list(client, instance, traits)
        yield from _learn_embedding(client, instance, traits)


def _learn_read(client: Client, instance: Instance, traits: Traits) -> Episode[None]:
    resource, facts = instance.resource, client.facts
    draft = (yield from client.draft(resource.read, instance)) if resource.read and instance.keys else None
    if draft is None:
        return
    draft.step.pause = facts.value(LAG, SERVICE, 0.0)
    if instance.outcome.status == 202:
        draft.step.until = f"{draft.name}.ok"
    first = yield draft.step
    if not first.ok:
        return
    client.memory.recipes[draft.operation].proven = True
    place = facts.value(ENVELOPE, draft.operation.name)
    if place is None:
        sent = instance.sent(("body",))
        place = place_by_content(
            first.body, set(instance.data or (sent if isinstance(sent, dict) else ())), resource.name
        )
    envelope = record_place(first.body, resource.name) if 0 in place else tuple(map(str, place))
    record = dig(first.body, envelope)
    if not isinstance(record, dict):
        return
    facts.confirm(ENVELOPE, draft.operation.name, list(envelope), "The fields of a new record were there.")
    traits.envelope = envelope
    traits.sample = record
    if facts.best(VOLATILE, resource.kind) is None:
        second = yield replace(draft.step, name=client.name("read"), until="", pause=0.0)
        again = dig(second.body, envelope)
        moved = FUNCTIONS["changed"](again, record) if isinstance(again, dict) else []
        facts.confirm(VOLATILE, resource.kind, moved, "A new record was read twice.")
    traits.volatile = set(facts.value(VOLATILE, resource.kind))


def _identity(client: Client, instance: Instance, traits: Traits) -> str:
    """The field that tells records apart: an id, else what holds the key, else the record's address or name."""
    record, resource = traits.sample, instance.resource
    named = [place[0] for place in key_places(record, "id", resource.name, Schema()) if len(place) == 1]
    holding_key = [name for name, value in record.items() if traits.key is not None and str(value) == str(traits.key)]
    ids = [name for name in named if name.lower().endswith(IDS)]
    if ids or holding_key:
        return (ids or holding_key)[0]
    # A name tells records apart only until it is changed.
    changeable = {field.name for update in resource.updates for field in client.graph.fields(update)}
    if named and (named[0] not in changeable or client.is_key(instance, Field(("body", named[0]), Schema()))):
        return named[0]
    addresses = [name for name in ADDRESSES if isinstance(record.get(name), str) and name not in changeable]
    return next(iter(addresses + named), "")


def _learn_list(client: Client, instance: Instance, traits: Traits) -> Episode[None]:
    operation = instance.resource.listing
    page = (yield from client.call(operation, instance, stem="listing")) if operation else None
    if operation is None or page is None or page.exchange is None or not page.ok:
        return
    if all(client.creator(slot.resource) for slot in client.graph.slots[operation]):
        client.memory.recipes[operation].proven = True
    paging = yield from learn_paging(client, instance, operation, page)
    traits.listing = learn_listing(operation, page.exchange, instance.resource.name, paging)
    key = instance.outcome.value(identity_of(instance, traits))
    if traits.listing is None or key is MISSING:
        return
    traits.listed = bool(find(dig(page.body, traits.listing.paging.items), traits.identity, key))
    step = None if traits.listed else (yield from list_step(client, instance))
    if step:
        whole = yield step
        traits.listed = bool(find(whole.view.get("items", []), traits.identity, key))


def _learn_embedding(client: Client, instance: Instance, traits: Traits) -> Episode[None]:
    """Whether the record also shows in a list inside its parent."""
    parent = instance.resource.parent
    outer = client.memory.traits.get(parent) if parent else None
    if not parent or not parent.read or not outer or outer.envelope is None:
        return
    is_named = instance.resource.name[:4]
    lists = [name for name, value in outer.sample.items() if isinstance(value, list)]
    lists = [n for n in lists if is_named in n.lower() or (not outer.sample[n] and not instance.resource.listing)]
    read = (yield from client.call(parent.read, instance)) if lists else None
    for name in lists if read else ():
        items = dig(read.body, (*outer.envelope, name)) if read else None
        if isinstance(items, list) and find(items, traits.identity, traits.sample[traits.identity]):
            traits.embedded = (*outer.envelope, name)
