"""How a list is wrapped, paged and counted."""

from dataclasses import dataclass
from typing import Any

from restwright.discovery.fields import Place
from restwright.scenario import Exchange, Paging
from restwright.spec import Operation, Parameter
from restwright.words import noun, snake, vocabulary, words

_WRAPPERS = vocabulary("data item result content record value entry row element list hit")
_SIZES = vocabulary("limit per_page page_size pagesize perpage size max_results count top take page_limit")
_OFFSETS = vocabulary("offset skip start page_offset")
_NUMBERS = vocabulary("page page_number page_no page_num page_index")
_AMBIGUOUS = vocabulary("size count top start")  # beside a plainer name, these are filters
_CURSORS = vocabulary("cursor token after continuation marker")
_TOTALS = vocabulary("total total_count total_items total_elements total_results total_records count")
_LARGEST_PAGE = 100


@dataclass(frozen=True)
class Listing:
    paging: Paging
    size: Parameter | None = None  # sets the page size
    total: Place = ()  # where the number of matches is, from `body` or `headers` on
    first_page_is_a_guess: bool = False
    size_in_use: Place = ()  # where a page says which size the service has applied

    @property
    def query(self) -> dict[str, Any]:
        """Asks for large pages."""
        return {self.size.name: self.paging.size} if self.size else {}


def is_paging(parameter: Parameter) -> bool:
    return _is_among(parameter, _SIZES | _OFFSETS | _NUMBERS) or not _CURSORS.isdisjoint(words(parameter.name)[-1:])


def _is_among(parameter: Parameter, names: frozenset[str]) -> bool:
    """A `size` that is small, medium or large is a filter."""
    return snake(parameter.name) in names and all(str(member).isdecimal() for member in parameter.schema.enum)


def items_place(body: Any, name: str, depth: int = 0) -> Place | None:
    if isinstance(body, list):
        return ()
    if not isinstance(body, dict) or depth > 1:
        return None
    for key in sorted(body, key=lambda key: noun(key) not in {*_WRAPPERS, name}):
        if (inner := items_place(body[key], name, depth + 1)) is not None:
            return (key, *inner)
    return None


def learn_listing(operation: Operation, page: Exchange, name: str) -> Listing | None:
    if (items := items_place(page.body, name)) is None:
        return None
    query = [p for p in operation.parameters if p.location == "query"]
    query.sort(key=lambda p: snake(p.name) in _AMBIGUOUS)
    size, offset, number = (
        next((p for p in query if _is_among(p, names)), None) for names in (_SIZES, _OFFSETS, _NUMBERS)
    )
    cursor = next(
        (p for p in query if not _CURSORS.isdisjoint(words(p.name)[-1:]) and not p.schema.get("format")), None
    )
    places = _places(page, operation)
    following = next((place for place in places if "next" in words(place[-1]) and "has" not in words(place[-1])), None)
    total = next(
        (p for p in places if snake(p[-1]).removeprefix("x_") in _TOTALS and (p[-1] != "count" or following)), ()
    )
    # In a list that has no pages, a bare `total` may as well be an amount.
    counts = operation.returns.at(total[1:]).description.lower()
    if total[-1:] == ("total",) and not (size or offset or number or cursor or "number" in counts or "count" in counts):
        total = ()
    in_use = next(
        (p for p in places if size and snake(p[-1]).removeprefix("x_") == snake(size.name) and p != total), ()
    )
    largest = int(min(size.schema.get("maximum", _LARGEST_PAGE), _LARGEST_PAGE)) if size else 0
    if offset and offset.schema.type == "integer":
        paging = Paging(items, "offset", offset.name, size=largest)
    elif number:
        first = number.schema.get("default", number.schema.get("minimum"))
        paging = Paging(items, "number", number.name, 0 if first == 0 else 1, size=largest)
        return Listing(paging, size, total, first is None, in_use)
    elif cursor and following and not _CURSORS.isdisjoint(words(following[-1])):
        paging = Paging(items, "cursor", cursor.name, next=following, size=largest)
    elif following or ("headers", "link") in places:
        paging = Paging(
            items, "link", cursor.name if cursor else "", next=following or ("headers", "link"), size=largest
        )
    else:
        paging = Paging(items, size=largest)
    return Listing(paging, size, total, size_in_use=in_use)


def _places(page: Exchange, operation: Operation) -> list[Place]:
    """Where a page has, or is documented to have, something beside its items."""
    body = page.body if isinstance(page.body, dict) else {}
    places: list[Place] = [
        ("body", key) for key in [*body, *operation.returns.properties] if not isinstance(body.get(key), dict | list)
    ]
    places += [("body", key, inner) for key, child in body.items() if isinstance(child, dict) for inner in child]
    documented = [name.lower() for response in operation.responses.values() for name in response.headers]
    exposed = page.headers.get("access-control-expose-headers", "").lower().replace(" ", "").split(",")
    return places + [("headers", name) for name in [*page.headers, *documented, *(h for h in exposed if "next" in h)]]
