"""The values that a read's parameters can take from the episode's own records."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.dates import is_date
from restwright.discovery import Field
from restwright.explorer.forms import Form
from restwright.explorer.intents import Link, Place, part_at
from restwright.explorer.judges.change import amount
from restwright.explorer.lists.orders import query_of
from restwright.explorer.lists.survey import name_of
from restwright.explorer.records import Record
from restwright.explorer.sights import listing_of
from restwright.explorer.world import World
from restwright.readers import selectors
from restwright.readers.lists import is_paging
from restwright.readers.prose.orders import orders
from restwright.scenario import MISSING, ref
from restwright.spec import Schema

ORDER, PAGES = "order", "pages"
_MAX_MEMBERS = 12
_PAGE = 2


@dataclass
class Option:
    """One way to use a parameter, or two that go together."""

    name: str
    sort: str
    values: dict[Place, Any]
    keeps: int = 0  # if it leaves only records of the episode, whatever else there is: how many
    bars: bool = False  # it keeps out the record that it is made for
    page_size: int = 0  # if the pages are to be followed
    direction: str = ""  # of an order

    @property
    def arranges(self) -> bool:
        return self.name in (ORDER, PAGES)


def options_for(world: World, form: Form, record: Record, is_listed: bool) -> Iterator[Option]:
    """Unless `is_listed`, the read shows something about the record, and not the record."""
    query = [parameter for parameter in form.operation.parameters if parameter.location == "query"]
    taken = {parameter.name for parameter in query if is_paging(parameter)}
    for order in orders(query, record.data):
        taken |= order.query.keys()
        yield Option(ORDER, str(order.query), query_of(order), direction=order.direction)
    yield from _pages(world, form, record if is_listed else None)
    for input in _inputs(form):
        if input.name not in taken and not selectors.takes_a_key(input.name, input.schema):
            yield from _selections(world, form, input, record)


def _inputs(form: Form) -> Iterator[Field]:
    for input in form.fields.values():
        if input.place[0] in ("query", "body"):
            shapes = [schema for schema in (input.schema, *input.schema.variants) if schema.properties]
            inner = shapes[0].properties.items() if shapes else ()  # as in `created[gte]`
            yield from [Field((*input.place, name), child) for name, child in inner] or [input]


def _pages(world: World, form: Form, item: Record | None) -> Iterator[Option]:
    listing = listing_of(world, form.operation)
    if listing is None or listing.size is None:
        return
    yield Option(PAGES, "all", {}, page_size=_PAGE)
    size: dict[Place, Any] = {("query", listing.size.name): _PAGE}
    paging = listing.paging
    if paging.kind in ("offset", "number"):
        second = paging.first + 1 if paging.kind == "number" else 1
        yield Option(PAGES, "second", size | {("query", paging.parameter): second})
    for input in form.fields.values():
        if item and item.instance.keys and selectors.takes_a_key(input.name, input.schema):
            is_early = sum(other.number > item.number for other in world.live(item.resource)) > _PAGE
            yield Option(PAGES, f"{input.name} {is_early}", size | {input.place: item.instance.keys[-1]})


def _selections(world: World, form: Form, input: Field, record: Record) -> Iterator[Option]:
    name = name_of(input)
    peers = [one for one in world.records if one.resource is record.resource]

    def option(sort: str, value: Any, keeps: int = 0, bars: bool = False) -> Option:
        return Option(name, sort, {input.place: [value] if input.schema.type == "array" else value}, keeps, bars)

    def sharing(field: str) -> int:
        return sum(one.data.get(field) == record.data.get(field) for one in peers)

    selector = next(iter(selectors.selectors(name, input.schema, input.description, [record.data])), None)
    members = [True, False] if input.one.type == "boolean" else input.one.enum[:_MAX_MEMBERS]
    if members:
        held = part_at(record.data, selector.place) if selector else MISSING
        related = [value for one in world.concerned([record]) for value in one.data.values() if value in members]
        for member in members:
            is_unseen = bool(related) and member not in related and not isinstance(member, bool)
            yield option(str(member), member, bars=held != member if type(held) is type(member) else is_unseen)
        if input.schema.type == "array" and len(members) > 1:
            yield Option(name, "several", {input.place: members[:3]})
    elif input.place in form.references:
        for one in [one for one in world.records if one.resource is form.references[input.place]]:
            keeps = max(sum(one in world.concerned([peer])[: 1 + len(peer.links)] for peer in peers), 1)
            is_related = one in world.concerned([record])
            yield option(f"own {is_related}", Link(one.number, input), keeps, bars=not is_related)
    elif selectors.is_search(input.name, input.schema):
        for field, source in own_texts(record).items():
            yield option(field, ref(source), sharing(field))
            yield option("upper", ref(f"{source}.upper()"), keeps=1)
    elif selector:
        for one in [record, *[one for one in peers if one is not record][-1:]]:
            source = _value_of(one, selector, input.one)
            is_unique = selector.relation in ("==", "contains") and selector.place[0] in own_texts(one)
            if source:
                keeps = sharing(selector.place[0]) if is_unique else 0
                yield option(f"own {one is record}", ref(source), keeps, bars=one is not record)


def own_texts(record: Record) -> dict[str, str]:
    """The fields that still hold a unique text of the record's creation, each with its expression."""
    creation, texts = record.history[0], {}
    for place, value in creation.intent.values.items():
        sent = creation.body.get(place[-1])
        is_kept = isinstance(sent, str) and sent.lower() == str(record.data.get(place[-1])).lower()
        is_unique = "unique(" in str(value) or ".request.body" in str(value)
        if is_kept and is_unique and place[0] == "body" and len(str(sent)) < 80:
            texts[place[-1]] = creation.sent(place)
    return texts


def _value_of(record: Record, selector: selectors.Selector, schema: Schema) -> str:
    """The expression for a record's value in the form that a parameter takes; empty if it has none."""
    look = record.living or record.as_made
    spot: tuple[str | int, ...] = (*selector.place, 0) if selector.relation == "has" else selector.place
    value = part_at(look.data, spot)
    source = look.of(*spot)
    if value in (MISSING, None, "") or isinstance(value, dict | list):
        return ""
    if is_date(value) and schema.get("format") == "date":
        return f"{source}[:10]"
    if schema.type in ("integer", "number") and isinstance(value, str):
        return f"number({source})" if amount(value) is not None else ""
    return source if schema.accepts(value) or schema.accepts(str(value)) else ""
