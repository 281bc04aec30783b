"""Which borrowed values are the keys of records that the run could make itself."""

from typing import Any

from restwright.discovery.candidates import record_by_key
from restwright.discovery.client import Client
from restwright.discovery.fields import Field
from restwright.discovery.places import Place
from restwright.discovery.resources import Resource
from restwright.discovery.sources import Answered, Listed, Source
from restwright.readers.names import KEY_WORDS
from restwright.readers.references import catalogue_names, key_prefix
from restwright.spec import Operation
from restwright.words import snake


def own_sources(client: Client, operation: Operation) -> dict[Place, Source]:
    """An own record for each input of a write that now takes such a key from a read."""
    graph, recipe = client.graph, client.memory.recipes[operation]
    inputs = graph.inputs(operation) | recipe.extra
    found: dict[Place, Source] = {}
    for place, source in recipe.sources.items() if not graph.is_read(operation) else ():
        if place[0] != "path" and place in inputs and isinstance(source, Listed | Answered):
            kind = _kind_of(client, operation, inputs[place], source)
            if kind and client.creator(kind) and kind is not graph.creates.get(operation):
                found[place] = record_by_key(client, kind, inputs[place])
    return found


def _kind_of(client: Client, operation: Operation, field: Field, source: Listed | Answered) -> Resource | None:
    graph = client.graph
    producer = graph.operations.get(source.listed if isinstance(source, Listed) else source.answer)
    if producer is None or not graph.is_read(producer) or producer.name in _profiles(client):
        return None
    shape = graph.shapes[producer]
    if isinstance(source, Listed):
        return graph.items_of(shape)
    offer = next((offer for offer in client.memory.offers.of(producer) if offer.source == source), None)
    if offer is None:
        return None
    shown = offer.holder if snake(offer.name) in KEY_WORDS else offer.name
    kinds = (graph.named(name, shape) for name in catalogue_names(shown, "") + catalogue_names(field.name, ""))
    kind = _kind_by_value(client, offer.value) or next(filter(None, kinds), None)
    # A part of the answer about a record that the request names anyway is the run's own already.
    return None if any(slot.resource is kind for slot in graph.slots[operation]) else kind


def _kind_by_value(client: Client, value: Any) -> Resource | None:
    """The kind that has shown this key, or the only one whose keys begin so. A small number could be any kind's."""
    if not isinstance(value, str) or value.isdecimal():
        return None
    traits = client.memory.traits
    for kind in traits:
        offers = client.memory.offers.of(kind.listing) if kind.listing else []
        if any(offer.name == traits[kind].identity and offer.value == value for offer in offers):
            return kind
    alike = [kind for kind in traits if key_prefix(value) and key_prefix(str(traits[kind].key)) == key_prefix(value)]
    return alike[0] if len(alike) == 1 else None


def _profiles(client: Client) -> set[str]:
    return {profile.step.operation for profile in client.memory.profiles.values()}
