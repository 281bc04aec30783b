"""Settling by experiment how a list pages, where its names say nothing or leave it open."""

from typing import Any

from restwright.discovery.client import Client
from restwright.discovery.instances import Instance
from restwright.discovery.places import Place
from restwright.facts import Fact
from restwright.facts.structure import PAGING, PagingData
from restwright.readers.lists import is_paging, items_place, places_beside_items, read_page
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import at, ref
from restwright.spec import Operation

_ENOUGH_RECORDS = 3
_MOST_PARAMETERS = 5


def learn_paging(client: Client, instance: Instance, listing: Operation, page: Outcome) -> Episode[PagingData | None]:
    """None if the answer is no list."""
    items = items_place(page.body, instance.resource.name)
    if items is None or page.exchange is None:
        return None
    known = client.facts.best(PAGING, listing.name)
    if known and known.status == "confirmed":
        settled: PagingData = known.value
        return settled
    reading = read_page(listing, page.exchange)
    paging = reading.paging.copy()
    experiment = _Experiment(client, instance, listing, items)
    if paging["kind"] == "number" and "first" not in paging:
        paging["first"] = yield from experiment.first_page(paging["parameter"], page)
    is_open = "size" not in paging or (paging["kind"] == "none" and not reading.link)
    if is_open and experiment.unknown("integer"):
        yield from experiment.complete(paging, page)
    if paging == reading.paging:
        client.facts.add(Fact(PAGING, listing.name, paging, "name", "Its parameters are named so."))
    else:
        client.facts.confirm(PAGING, listing.name, paging, "Those values gave the expected records.")
    return paging


class _Experiment:
    def __init__(self, client: Client, instance: Instance, listing: Operation, items: Place) -> None:
        self._client = client
        self._instance = instance
        self._listing = listing
        self._items = items
        self._last: Outcome | None = None

    def unknown(self, kind: str) -> list[str]:
        """The query parameters of a type that no name explains."""
        optional = [p for p in self._listing.parameters if p.location == "query" and not p.required]
        return [p.name for p in optional if p.schema.type == kind and not p.schema.enum and not is_paging(p)][
            :_MOST_PARAMETERS
        ]

    def _page(self, query: dict[str, Any]) -> Episode[list[Any]]:
        values: dict[Place, Any] = {("query", name): value for name, value in query.items()}
        self._last = yield from self._client.call(self._listing, self._instance, values, stem="listing")
        items = dig(self._last.body, self._items) if self._last and self._last.ok else None
        return items if isinstance(items, list) else []

    def first_page(self, parameter: str, usual: Outcome) -> Episode[int]:
        shown = dig(usual.body, self._items)
        numbered = yield from self._page({parameter: 1})
        return 0 if shown and not any(_is_alike(item, shown[0]) for item in numbered) else 1

    def complete(self, paging: PagingData, usual: Outcome) -> Episode[None]:
        """A size gives the first records. With a size of one, what selects a page gives the second."""
        whole = dig(usual.body, self._items)
        if len(whole) < _ENOUGH_RECORDS:
            resource = self._instance.resource
            for _ in range(_ENOUGH_RECORDS - len(whole)):
                yield from self._client.create(resource, resource.parents_in(self._instance.context))
            whole = yield from self._page({})
        if len(whole) < _ENOUGH_RECORDS:
            return
        for name in self.unknown("integer") if "size" not in paging else ():
            if (yield from self._gives({name: 1}, whole[:1])) and (yield from self._gives({name: 2}, whole[:2])):
                paging["size"] = name
                break
        if "size" in paging and paging["kind"] == "none":
            yield from self._find_selector(paging, whole)

    def _find_selector(self, paging: PagingData, whole: list[Any]) -> Episode[None]:
        size = paging["size"]
        for name in [name for name in self.unknown("integer") if name != size]:
            if (yield from self._gives({size: 1, name: 1}, whole[1:2])):
                skips_records = yield from self._gives({size: 2, name: 1}, whole[1:3])
                paging.update({"kind": "offset"} if skips_records else {"kind": "number", "first": 0})
            elif (yield from self._gives({size: 1, name: 2}, whole[1:2])):
                paging.update({"kind": "number", "first": 1})
            else:
                continue
            paging["parameter"] = name
            return
        yield from self._find_cursor(paging, whole)

    def _find_cursor(self, paging: PagingData, whole: list[Any]) -> Episode[None]:
        yield from self._page({paging["size"]: 1})
        first = self._last
        if first is None or first.exchange is None:
            return
        places = [place for place in places_beside_items(self._listing, first.exchange) if place[0] == "body"]
        for place in [place for place in places if isinstance(dig(first.view, place), str)][:2]:
            for name in self.unknown("string"):
                if (yield from self._gives({paging["size"]: 1, name: ref(at(first.name, place))}, whole[1:2])):
                    paging.update({"kind": "cursor", "parameter": name, "next": list(place)})
                    return

    def _gives(self, query: dict[str, Any], expected: list[Any]) -> Episode[bool]:
        items = yield from self._page(query)
        return items == expected


def _is_alike(one: Any, other: Any) -> bool:
    """Whether two items may be one record, although a counter or a time has moved."""
    if not isinstance(one, dict) or not isinstance(other, dict):
        return bool(one == other)
    return sum(one.get(name) != value for name, value in other.items()) <= len(other) // 5
