"""Learning a resource's traits from its first record."""

from dataclasses import replace
from typing import Any

from restwright.discovery.client import Client
from restwright.discovery.creations import is_linked, possible_creations
from restwright.discovery.fields import Field
from restwright.discovery.graph import ADDRESSES
from restwright.discovery.instances import Instance, key_places, record_place
from restwright.discovery.lists import learn_listing
from restwright.discovery.memory import Traits
from restwright.discovery.removal import path_for
from restwright.discovery.views import identity_of, list_step
from restwright.runner import Claim, Episode
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Creation
from restwright.scenario.functions import changed, find
from restwright.spec import Schema


def learn_traits(client: Client, instance: Instance) -> Episode[None]:
    traits = client.memory.traits[instance.resource] = Traits(sample=instance.data)
    yield from _learn_address(client, instance, traits)
    record = traits.sample
    keys = [place[0] for place in key_places(record, "id", instance.resource.name, Schema()) if len(place) == 1]
    # A name tells records apart only until it is changed, so the record's own address comes before it.
    changeable = {field.name for update in instance.resource.updates for field in client.graph.fields(update)}
    if not keys or (keys[0] in changeable and not client.is_key(instance, Field(("body", keys[0]), Schema()))):
        keys[:0] = [key for key in ADDRESSES if isinstance(record.get(key), str) and key not in changeable]
    if keys:
        traits.identity = keys[0]
        traits.echoes_identity = instance.data.get(keys[0]) == record[keys[0]]
        yield from _learn_list(client, instance, traits)
        yield from _learn_embedding(client, instance, traits)


def _learn_address(client: Client, instance: Instance, traits: Traits) -> Episode[None]:
    """Find the key by reading the record back. A wrong guess could make the clean-up delete another's record."""
    read, made = instance.resource.read, instance.outcome
    options = possible_creations(client.graph, made) or list(filter(None, [made.step.creates]))
    if read is None or not options[0].location:
        return
    strangers = False
    for index, creation in enumerate(options):
        if (draft := (yield from client.draft(read, instance))) is None:
            return
        draft.step.path = path_for(read, creation)
        draft.step.until = f"{draft.name}.ok" if made.status == 202 else ""
        first = yield draft.step
        wrap = record_place(first.body, instance.resource.name)
        record = dig(first.body, wrap)
        if first.ok and _is_another(record, instance) and (index or not is_linked(client.graph, made)):
            strangers = True
        elif first.ok:
            traits.key = index
            client.memory.recipes[read].proven = True
            if index:
                yield Claim(made, creation)
            if isinstance(record, dict):
                traits.envelope, traits.sample = wrap, record
                second = dig((yield replace(draft.step, name=client.name("read"), until="")).body, wrap)
                traits.volatile = set(changed(second, record)) if isinstance(second, dict) else set()
            return
    if strangers:
        traits.key = -1
        yield Claim(made, Creation(options[0].kind))


def _is_another(record: Any, instance: Instance) -> bool:
    if instance.outcome.step.effect.kind != "create":  # the answer of a job, not the record
        return False
    shared = [
        key
        for key in ("id", "uuid", "name", "title")
        if isinstance(record, dict) and key in record and key in instance.data
    ]
    return bool(shared) and all(record[key] != instance.data[key] for key in shared[:1])


def _learn_list(client: Client, instance: Instance, traits: Traits) -> Episode[None]:
    operation = instance.resource.listing
    page = operation and (yield from client.call(operation, instance, stem="listing"))
    if not operation or not page or not page.exchange or not page.ok:
        return
    client.memory.recipes[operation].proven = True
    if (listing := learn_listing(operation, page.exchange, instance.resource.name)) is None:
        return
    if listing.first_page_is_a_guess:
        draft = yield from client.draft(operation, instance, {("query", listing.paging.parameter): 1}, stem="listing")
        usual, numbered = (
            dig(page.body, listing.paging.items),
            draft and dig((yield draft.step).body, listing.paging.items),
        )
        ids = [item[traits.identity] for item in usual if isinstance(item, dict) and traits.identity in item]
        if ids and isinstance(numbered, list) and not any(find(numbered, traits.identity, id) for id in ids):
            listing = replace(listing, paging=replace(listing.paging, first=0))
    traits.listing, key = listing, instance.outcome.value(identity_of(instance, traits))
    if key is MISSING:
        return
    traits.listed = bool(find(dig(page.body, listing.paging.items), traits.identity, key))
    if not traits.listed and (step := (yield from list_step(client, instance))):
        traits.listed = bool(find((yield step).view.get("items", []), traits.identity, key))


def _learn_embedding(client: Client, instance: Instance, traits: Traits) -> Episode[None]:
    parent = instance.resource.parent
    outer = client.memory.traits.get(parent) if parent else None
    if not parent or not parent.read or not outer or outer.envelope is None:
        return
    lists = [
        key
        for key, value in outer.sample.items()
        if (isinstance(value, list) and instance.resource.name[:4] in key.lower())
        or (value == [] and not instance.resource.listing)
    ]
    if lists and (read := (yield from client.call(parent.read, instance))):
        for key in lists:
            items = dig(read.body, (*outer.envelope, key))
            if isinstance(items, list) and find(items, traits.identity, traits.sample[traits.identity]):
                traits.embedded = (*outer.envelope, key)
