"""How a list is wrapped, paged and counted."""

from dataclasses import dataclass
from typing import Any

from restwright.discovery.places import Place
from restwright.facts.structure import PagingData
from restwright.readers.lists import items_place, read_page
from restwright.scenario import Exchange, Paging
from restwright.spec import Operation, Parameter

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


def learn_listing(operation: Operation, page: Exchange, name: str, known: PagingData | None = None) -> Listing | None:
    """What one page shows. What is `known` of its parameters overrules their names."""
    items = items_place(page.body, name)
    if items is None:
        return None
    reading = read_page(operation, page)
    paging = known or reading.paging
    size = operation.parameter("query", paging.get("size", ""))
    largest = int(min(size.schema.get("maximum", _LARGEST_PAGE), _LARGEST_PAGE)) if size else 0
    follows_links = paging["kind"] == "none" and reading.link
    walk = Paging(
        items,
        "link" if follows_links else paging["kind"],
        paging.get("parameter", ""),
        paging.get("first", 1),
        reading.link if follows_links else tuple(paging.get("next", ())),
        largest,
    )
    is_a_guess = paging["kind"] == "number" and "first" not in paging
    return Listing(walk, size, reading.total, is_a_guess, reading.size_in_use)
