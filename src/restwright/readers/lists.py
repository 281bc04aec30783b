"""How a list may be wrapped, paged and counted, from the names of its parameters and of the parts of a page."""

from dataclasses import dataclass
from typing import Any

from restwright.facts.structure import PagingData
from restwright.scenario import Exchange
from restwright.scenario.exchange import links_in
from restwright.spec import Operation, Parameter, Schema
from restwright.words import mentions, noun, snake, vocabulary, words

Place = tuple[str, ...]
LINK_HEADER = ("headers", "link")
_WRAPPERS = vocabulary("data item result content record value entry row element list hit")
_SIZES = vocabulary("limit per_page page_size pagesize perpage size max_results count top take page_limit")
_OFFSETS = vocabulary("offset skip start page_offset")
_NUMBERS = vocabulary("page page_number page_no page_num page_index")
_AMBIGUOUS = vocabulary("size count top start")  # beside a plainer name, these are filters
_CURSORS = vocabulary("cursor token after continuation marker")
_TOTALS = vocabulary("total total_count total_items total_elements total_results total_records count")


@dataclass(frozen=True)
class PageReading:
    paging: PagingData
    link: Place = ()  # where the address of the next page may be, if no parameter is known to select it
    total: Place = ()  # where the number of matches is, from `body` or `headers` on
    size_in_use: Place = ()  # where a page says which size the service has applied


def is_paging(parameter: Parameter) -> bool:
    return _is_among(parameter, _SIZES | _OFFSETS | _NUMBERS) or _ends_in_cursor(parameter.name)


def _is_among(parameter: Parameter, names: frozenset[str]) -> bool:
    """A `size` that is small, medium or large is a filter."""
    return snake(parameter.name) in names and all(str(member).isdecimal() for member in parameter.schema.enum)


def _ends_in_cursor(name: str) -> bool:
    return not _CURSORS.isdisjoint(words(name)[-1:])


def documents_a_list(operation: Operation) -> bool:
    """Whether the answer is a list, or an envelope that is little more than one."""
    answer = operation.returns
    if answer.type == "array":
        return True
    lists = [child for child in answer.properties.values() if _holds_records(child)]
    has_texts = sum(child.type == "string" and not child.nullable for child in answer.properties.values()) > 2
    return len(lists) == 1 and not has_texts


def _holds_records(schema: Schema) -> bool:
    return schema.type == "array" and schema.items.type in ("object", "")


def items_place(body: Any, name: str, depth: int = 0) -> Place | None:
    """Where the records of a page are."""
    if isinstance(body, list):
        return ()
    if not isinstance(body, dict) or depth > 1:
        return None
    for key in sorted(body, key=lambda key: (noun(key) not in {*_WRAPPERS, name}, not body[key])):
        inner = items_place(body[key], name, depth + 1)
        if inner is not None:
            return (key, *inner)
    return None


def read_page(operation: Operation, page: Exchange) -> PageReading:
    query = [parameter for parameter in operation.parameters if parameter.location == "query"]
    query.sort(key=lambda parameter: snake(parameter.name) in _AMBIGUOUS)
    size = _first_among(query, _SIZES)
    offset = _first_among(query, _OFFSETS)
    number = _first_among(query, _NUMBERS)
    cursor = next((p for p in query if _ends_in_cursor(p.name) and not p.schema.get("format")), None)
    places = places_beside_items(operation, page)
    following = next((p for p in places if mentions(p[-1], {"next"}) and not mentions(p[-1], {"has"})), ())

    paging = PagingData(kind="none")
    link: Place = ()
    if offset and offset.schema.type == "integer":
        paging = PagingData(kind="offset", parameter=offset.name)
    elif number:
        paging = PagingData(kind="number", parameter=number.name)
        first = number.schema.get("default", number.schema.get("minimum"))
        if first is not None:
            paging["first"] = 0 if first == 0 else 1
    elif cursor and following and _ends_in_cursor(following[-1]):
        paging = PagingData(kind="cursor", parameter=cursor.name, next=list(following))
    else:
        link = following or (LINK_HEADER if LINK_HEADER in places else ())
        if cursor and link:
            paging["parameter"] = cursor.name
    if size:
        paging["size"] = size.name

    total = _total(operation, places, bool(following), is_paged=bool(size or offset or number or cursor))
    in_use = next((p for p in places if size and _plain(p) == snake(size.name) and p != total), ())
    return PageReading(paging, link, total, in_use)


def _first_among(parameters: list[Parameter], names: frozenset[str]) -> Parameter | None:
    return next((parameter for parameter in parameters if _is_among(parameter, names)), None)


def _plain(place: Place) -> str:
    return snake(place[-1]).removeprefix("x_")


def _total(operation: Operation, places: list[Place], has_next: bool, is_paged: bool) -> Place:
    total = next((p for p in places if _plain(p) in _TOTALS and (p[-1] != "count" or has_next)), ())
    # In a list that has no pages, a bare `total` may as well be an amount.
    is_said_to_count = mentions(operation.returns.at(total[1:]).description, {"number", "count"})
    return () if total[-1:] == ("total",) and not (is_paged or is_said_to_count) else total


def places_beside_items(operation: Operation, page: Exchange) -> list[Place]:
    """Where a page has, or is documented to have, something beside its items."""
    body = page.body if isinstance(page.body, dict) else {}
    places: list[Place] = []
    for key in dict.fromkeys([*body, *operation.returns.properties]):
        if not isinstance(body.get(key), dict | list):
            places.append(("body", key))
    for key, child in body.items():
        if isinstance(child, dict):
            places += [("body", key, inner) for inner in child]
    # A Link header may be about anything, such as a profile or a deprecation.
    shown = [name for name, value in page.headers.items() if name != "link" or "next" in links_in(value)]
    documented = [name.lower() for response in operation.responses.values() for name in response.headers]
    exposed = page.headers.get("access-control-expose-headers", "").lower().replace(" ", "").split(",")
    promised = [name for name in exposed if "next" in name or name == "link"]
    return places + [("headers", name) for name in [*shown, *documented, *promised]]
