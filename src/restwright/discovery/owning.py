"""Which borrowed values are the keys of records that the run could make itself."""

from restwright.discovery.client import Client
from restwright.discovery.fields import Field
from restwright.discovery.places import Place
from restwright.discovery.resources import Resource
from restwright.discovery.sources import Answered, Listed, Record, Source
from restwright.readers.names import KEY_WORDS
from restwright.readers.references import catalogue_names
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
                found[place] = Record(kind.kind)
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
    kind = next(filter(None, kinds), None)
    # A part of the answer about a record that the request names anyway is the run's own already.
    return None if kind in (slot.resource for slot in graph.slots[operation]) else kind


def _profiles(client: Client) -> set[str]:
    return {profile.step.operation for profile in client.memory.profiles.values()}
