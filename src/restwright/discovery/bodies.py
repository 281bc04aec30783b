"""Moves that decide a whole body at once.

Where several things must be right together and the refusal is the same for each, no single change gets further.
"""

from collections.abc import Iterator

from restwright.discovery.candidates import STRONG, candidates
from restwright.discovery.client import Client
from restwright.discovery.fields import Field
from restwright.discovery.inventing import is_date
from restwright.discovery.places import Place
from restwright.discovery.recipes import Recipe
from restwright.discovery.sources import MadeUp, Source
from restwright.spec import Operation
from restwright.words import noun

_MOST_SIBLINGS = 2


def like_a_sibling(client: Client, operation: Operation, inputs: dict[Place, Field]) -> Iterator[Recipe]:
    """What the search has found for other operations whose body has the same schema."""
    name = _schema_name(operation)
    others = client.graph.operations.values() if name else ()
    siblings = [other for other in others if _schema_name(other) == name and client.works(other)]
    places = {place for place in inputs if place[0] == "body"}
    for sibling in siblings[:_MOST_SIBLINGS]:
        theirs = client.memory.recipes[sibling]
        yield Recipe(
            extra={place: inputs[place] for place in theirs.extra if place in places},
            amounts=theirs.amounts & places,
            constraints={place: form for place, form in theirs.constraints.items() if place in places},
            sources={place: source for place, source in theirs.sources.items() if place in places},
        )


def _schema_name(operation: Operation) -> str:
    return operation.body.schema.name if operation.body else ""


def whole_record(client: Client, operation: Operation, body: list[Field]) -> Iterator[Recipe]:
    """All that a client would fill in, and nothing that the service may set: the record's own key, and dates."""
    made = client.graph.creates.get(operation)
    own_keys = {"id", f"{made.name}_id"} if made else {"id"}
    fields = [f for f in body if noun(f.name) not in own_keys and not is_date(f, {}) and not f.is_precondition]
    whole = Recipe(extra={field.place: field for field in fields if not field.required})
    yield whole
    # Then with the values that the service itself offers under the same names.
    texts = [f for f in fields if f.one.type == "string" and not f.one.enum]
    for field in [f for f in texts if f.place not in client.graph.sources(operation)]:
        for score, source in candidates(client, operation, field)[:1]:
            if score >= STRONG and not isinstance(source, MadeUp):
                whole = whole.plus(Recipe(sources={field.place: source}))
    yield whole


def own_secret(client: Client, operation: Operation, body: list[Field]) -> Iterator[Recipe]:
    """A secret is right only together with what it belongs to. An own creation may have had them all."""
    fields = [field for field in body if field.required or field.one.type == "string"]
    is_action = operation.method == "POST" and operation not in client.graph.creates
    if not is_action or not any(field.is_secret for field in fields):
        return
    for creator in filter(client.works, client.graph.creates):
        by_name = {offer.name: offer.source for offer in client.memory.offers.of(creator)}
        if all(field.name in by_name for field in fields):
            sources: dict[Place, Source] = {field.place: by_name[field.name] for field in fields}
            yield Recipe(extra={field.place: field for field in fields if not field.required}, sources=sources)
