"""Where the value of an input might come from, the likeliest source first.

Names only raise a score. Whatever has the right type stays a candidate, so that the search goes on when they mislead.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from restwright.discovery.client import Client
from restwright.discovery.creations import linked_place, variable_schema
from restwright.discovery.fields import Field
from restwright.discovery.offers import Offer
from restwright.discovery.ordering import needs
from restwright.discovery.places import EACH
from restwright.discovery.resources import Resource, Slot
from restwright.discovery.sources import Answered, Listed, MadeUp, Record, Source
from restwright.readers.keys import fits, key_places, may_be_a_key, part_at, record_place, strangeness
from restwright.readers.lists import documents_a_list
from restwright.readers.names import KEY_WORDS, names_a_person
from restwright.readers.references import catalogue_names, likeness, names_kind, resemblance
from restwright.readers.refusals import misses_a_record
from restwright.scenario import at
from restwright.spec import Operation, Schema
from restwright.spec.shapes import collection_of, shared_prefix
from restwright.words import noun, snake

STRONG = 0.85  # a score that is worth trying before any refusal
Scored = tuple[float, Source]
_BY_TYPE = 0.2
_NAMED = 0.9
_IN_CATALOGUE = 1.15  # above a field of the same name in some other record
_MOST = 14
_FEW_OPERATIONS = 60  # in a service this small, every answer is near


def candidates(client: Client, operation: Operation, field: Field, said: str = "") -> list[Scored]:
    """`said` is the text of a refusal, which may name what is wanted."""
    slot = slot_of(client, operation, field)
    wanted = _wanted(field, slot)
    prose = f"{field.description} {said}"
    found = [
        *_linked(client, operation, field),
        *((0.8, source) for source in client.memory.lessons.sources(field)),
        *_records(client, operation, field, wanted, said),
        *_people(client, operation, field, wanted),
        *_listed(client, operation, slot),
        *_catalogued(client, operation, field),
        *_offered(client, operation, field, wanted, prose),
    ]
    if slot or field.place in client.graph.sources(operation):
        has_example = bool(field.schema.flat.keys() & {"examples", "default"})
        found.append((0.8 if has_example else 0.55, MadeUp()))
    best: dict[Source, float] = {}
    for score, source in sorted(found, key=lambda scored: -scored[0]):
        best.setdefault(source, score)
    return [(score, source) for source, score in best.items()][:_MOST]


def slot_of(client: Client, operation: Operation, field: Field) -> Slot | None:
    slots = client.graph.slots[operation] if field.place[0] == "path" else []
    return next((slot for slot in slots if field.name in slot.variables), None)


def _wanted(field: Field, slot: Slot | None) -> str:
    """The input's name, with what it belongs to if that name is only `id` or the like."""
    if snake(field.name) not in KEY_WORDS:
        return field.name
    if slot:
        return f"{slot.resource.name}_{field.name}"
    outer = [key for key in field.place[1:-1] if key != EACH]
    return f"{noun(outer[-1])}_{field.name}" if outer else field.name


def _linked(client: Client, operation: Operation, field: Field) -> Iterator[Scored]:
    for producer, link in client.graph.links_to(operation):
        expression = link.parameters.get(field.name) or link.parameters.get(f"{field.place[0]}.{field.name}", "")
        if client.works(producer) and producer not in client.graph.creates:
            yield from ((1.3, Answered(producer.name, place)) for place in linked_place(expression))


def _records(client: Client, operation: Operation, field: Field, wanted: str, said: str) -> Iterator[Scored]:
    graph = client.graph
    prose = f"{field.description} {said}"
    namesake = graph.namesake(operation, field)
    slot = slot_of(client, operation, field)
    current = slot.resource if slot else graph.referent(operation, field.place)
    around = {slot.resource for slot in graph.slots[operation]}
    for resource in client.memory.traits:
        if not client.creator(resource) or (slot and resource is not current and resource in around):
            continue
        if slot and resource is not current and client.creator(slot.resource):
            continue
        score = max(resemblance(wanted, prose, resource.name, resource.variables), _BY_TYPE)
        if resource is namesake or (not slot and misses_a_record(said) and names_kind(said, resource.name)):
            score = max(score, _NAMED)
        if _has_same_form(field.one, resource):
            score += 0.2
        if slot:
            score += _is_called_alike(client, operation, field, resource)
        if resource.parent:
            score += 0.1 if resource.parent in around else -0.1
        if resource is graph.creates.get(operation):
            score *= 0.5
        if resource is current:
            score = 1.0
        strays = _stray_numbers(client, operation, field, client.memory.traits[resource].sample)
        if resource is not current and (by_key := record_by_key(client, resource, field)).at:
            yield score * 0.95, by_key
        yield from _identifiers(client, resource, field.one, score, resource is current, strays)


def record_by_key(client: Client, resource: Resource, field: Field) -> Record:
    """An own record by its key. Where the input's name asks for no id, it would otherwise get the record's name."""
    traits, shared = client.memory.traits.get(resource), client.shared.get(resource)
    usual = shared.source(field.key_name, field.one) if shared else None
    if not (traits and shared and usual) or field.place[0] == "path" or shared.outcome.value(usual) == traits.key:
        return Record(resource.kind)
    name = next((name for name, value in traits.sample.items() if value == traits.key), None)
    is_usable = name is not None and isinstance(traits.key, str) and fits(traits.key, field.one)
    return Record(resource.kind, at("body", (*(traits.envelope or ()), name or "")) if is_usable else "")


def _stray_numbers(client: Client, operation: Operation, field: Field, values: Mapping[str, Any]) -> set[str]:
    """A count or a price of an own record, put in the path of a write, would name somebody else's record."""
    slot = slot_of(client, operation, field)
    if not slot or client.graph.is_read(operation) or not client.creator(slot.resource):
        return set()
    keys = {*KEY_WORDS, snake(field.name), *(f"{snake(slot.resource.name)}_{word}" for word in KEY_WORDS)}
    return {name for name, value in values.items() if isinstance(value, int) and snake(name) not in keys}


def _is_called_alike(client: Client, operation: Operation, field: Field, resource: Resource) -> float:
    """In `/mail/send/{name}`, the variable is probably that of `/mail/templates/{name}`."""
    shape = client.graph.shapes[operation]
    common = shared_prefix(shape, resource.shape)
    if field.name not in resource.variables or not common:
        return 0.0
    return 0.65 * min(1.0, common / max(len(resource.shape) - 2, 1)) + 0.01 * common + 0.02 * bool(resource.delete)


def _has_same_form(schema: Schema, resource: Resource) -> bool:
    theirs = variable_schema(resource, resource.variables[-1]) if resource.variables else Schema()
    return any(schema.get(keyword) and schema.get(keyword) == theirs.get(keyword) for keyword in ("format", "pattern"))


def _identifiers(
    client: Client, resource: Resource, schema: Schema, score: float, is_current: bool, strays: set[str]
) -> Iterator[Scored]:
    """A record may have a slug, a name and a UUID, and operations differ in which they take."""
    traits = client.memory.traits[resource]
    others = [name for name, value in traits.sample.items() if may_be_a_key(value, schema) and value != traits.key]
    others = [name for name in others if name not in strays]
    others.sort(key=lambda name: (snake(name) not in KEY_WORDS, strangeness(traits.sample[name])))
    if is_current:  # its usual identifier has been tried
        others.insert(min(1, len(others)), traits.identity)
    elif fits(traits.key, schema):
        yield score, Record(resource.kind)
    else:
        score *= 1.3
    if schema.get("format") == "uri":
        yield score * 0.9, Record(resource.kind, "headers.location")
    names = [name for name in dict.fromkeys(others) if name]
    for rank, name in enumerate(names[: 4 if score > 0.5 else 1]):
        yield score * (0.7 - 0.1 * rank), Record(resource.kind, at("body", (*(traits.envelope or ()), name)))


def _people(client: Client, operation: Operation, field: Field, wanted: str) -> Iterator[Scored]:
    """The testers themselves. A write, such as following or inviting, usually needs the other one."""
    is_person = names_a_person(wanted)
    prefers = "first" if client.graph.is_read(operation) else "second"
    for role, profile in client.memory.profiles.items():
        envelope = record_place(profile.body, "user")
        key = "id" if field.looks_like_id or field.one.type == "integer" else "login"
        if field.one.get("format") == "email":
            key = "email"
        places = list(key_places(part_at(profile.body, envelope), key, "user", field.one))
        for rank, place in enumerate(places[:2]):
            score = (1.15 if is_person else 0.25) - 0.1 * (role != prefers) - 0.4 * rank
            yield score, Answered(profile.step.operation, at("body", (*envelope, *place)), role)


def _listed(client: Client, operation: Operation, slot: Slot | None) -> Iterator[Scored]:
    listing = client.graph.at(collection_of(slot.shape)).get("GET") if slot else None
    if not slot or not listing or listing is operation or client.creator(slot.resource):
        return
    if not client.works(listing) and client.memory.failures[listing]:
        return
    yield 1.02, Listed(listing.name)
    yield 0.75, Listed(listing.name, rank=1)
    yield 0.65, Listed(listing.name, item=-1)
    yield 0.5, Listed(listing.name, rank=2)
    yield 0.4, Listed(listing.name, item=1)


def _catalogued(client: Client, operation: Operation, field: Field) -> Iterator[Scored]:
    """The list of a kind that cannot be created, if the input is called after it. It may lie under an own record."""
    graph = client.graph
    names = catalogue_names(field.name, field.description) if field.place[0] != "path" else []
    around = set(needs(graph, operation))
    for other, shape in graph.shapes.items() if names else ():
        if other.method != "GET" or other is operation or not shape or noun(shape[-1]) not in names:
            continue
        items = graph.items_of(shape)
        is_near = all(slot.resource in around for slot in graph.slots[other])
        if is_near and documents_a_list(other) and client.works(other) and not (items and items.creators):
            yield _IN_CATALOGUE, Listed(other.name)
            yield 0.7, Listed(other.name, rank=1)
            yield 0.6, Listed(other.name, item=-1)


def _offered(client: Client, operation: Operation, field: Field, wanted: str, prose: str) -> Iterator[Scored]:
    graph = client.graph
    near = _near(client, operation)
    offers = dict.fromkeys(client.memory.offers.named(wanted))
    offers.update(dict.fromkeys(offer for producer in near for offer in client.memory.offers.of(producer)))
    is_patterned = bool(field.one.get("pattern") or field.one.get("format") == "uuid")
    # A write that names an existing record spends or changes what is not the run's.
    is_key = field.looks_like_id or graph.may_be_a_key(operation, field) or field.place in graph.sources(operation)
    referent = graph.referent(operation, field.place) or graph.namesake(operation, field)
    wants_own = (is_key or referent) and not graph.is_read(operation) and not client.memory.borrows_freely
    has_own = bool(referent and referent.creators)
    scored = []
    for offer in offers:
        if offer.operation is operation or not client.works(offer.operation) or not _has_type(offer, field):
            continue
        if _stray_numbers(client, operation, field, {offer.name: offer.value}):
            continue
        is_foreign = _shows_existing_records(client, offer.operation)
        is_about_own = any(client.creator(slot.resource) for slot in graph.slots[offer.operation])
        if wants_own and graph.is_read(offer.operation) and not is_about_own and (is_foreign or has_own):
            continue
        score = max(likeness(name, offer.name, offer.holder, prose) for name in {wanted, field.name})
        if is_patterned:
            score += 0.25
        elif not score and not (field.place[0] == "path" or field.is_number or offer.name in KEY_WORDS):
            score = 0.05 - 0.01 * strangeness(offer.value)
        score = max(score, 0.02) + 0.1 * near.get(offer.operation, -1.0)
        if not graph.is_read(offer.operation):
            score *= 0.8
        if is_foreign and not graph.is_read(operation):
            score *= 0.5
        scored.append((score - 0.01 * offer.source.at.count("."), offer))
    seen = set()
    for score, offer in sorted(scored, key=lambda pair: -pair[0]):
        if (offer.name, offer.value) not in seen:
            seen.add((offer.name, offer.value))
            yield score, offer.source


def _has_type(offer: Offer, field: Field) -> bool:
    if field.one.type != "integer" and offer.value == 0:
        return field.is_number
    if offer.source.at.startswith("headers") and field.place[0] != "headers" and not field.is_precondition:
        return False
    if field.is_number and not field.looks_like_id and field.place[0] != "path":
        return not isinstance(offer.value, str) or offer.value.replace(".", "", 1).isdecimal()
    if field.place[0] == "path":
        return may_be_a_key(offer.value, field.one)
    return fits(offer.value, field.one) and (field.one.type != "string" or field.one.accepts(str(offer.value)))


def _near(client: Client, operation: Operation) -> dict[Operation, float]:
    """The operations that concern the same records, each with its nearness from 0 to 1."""
    graph = client.graph
    shape = graph.shapes[operation]
    slots = graph.slots[operation]
    depth = len(slots[-2].shape) if len(slots) > 1 else len(shape) - 2
    near = dict.fromkeys(graph.shapes, 0.0) if len(graph.shapes) <= _FEW_OPERATIONS else {}
    for other, theirs in graph.shapes.items():
        common = shared_prefix(shape, theirs)
        if common > max(depth, 0) or (slots and theirs == slots[-1].shape):
            near[other] = common / max(len(shape), len(theirs))
    for resource in (*(slot.resource for slot in slots), *graph.referents(operation)):
        if resource.read:
            near[resource.read] = 1.0
    return near


def _shows_existing_records(client: Client, operation: Operation) -> bool:
    """Whether it is the list of a kind of record that can be created."""
    items = client.graph.items_of(client.graph.shapes[operation])
    return items is not None and items.listing is operation and bool(items.creators)
