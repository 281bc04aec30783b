"""Reading the records of one collection."""

from dataclasses import dataclass, field, replace
from typing import Any

from restwright.discovery import Graph, Resource
from restwright.discovery.lists import learn_listing
from restwright.discovery.removal import least_request
from restwright.readers.keys import is_path_of, key_places, record_place
from restwright.runner import Outcome, Runner, Tape
from restwright.runner.budget import Purpose
from restwright.runner.encoding import fill_path
from restwright.runner.lanes import for_each
from restwright.runner.pages import dig
from restwright.scenario import Inconclusive
from restwright.scenario.functions import FUNCTIONS
from restwright.spec import Operation, Schema
from restwright.spec.model import VARIABLE

_MAX_PAGES = 10
MOST_REQUESTS = 1 + _MAX_PAGES  # for one collection
_MAX_PROBES = 6  # numbers that are tried where there is no list
_ABSENT = (404, 410)


@dataclass(frozen=True, eq=False)
class Collection:
    """Where records can be seen: a list, records that are read by number, or a single one such as the settings."""

    operation: Operation
    resource: Resource | None = None
    parents: tuple[Any, ...] = ()  # the values of the operation's variables

    @property
    def is_creatable(self) -> bool:
        return self.resource is not None and bool(self.resource.creators)

    @property
    def is_numbered(self) -> bool:
        return self.resource is not None and self.operation is self.resource.read


@dataclass
class Sighting:
    address: str  # as it is spelled in the report
    keys: tuple[Any, ...]  # the values of the address's variables; the id of a record that has no address
    record: Any


@dataclass
class Reading:
    sightings: dict[str, Sighting] = field(default_factory=dict)  # by what tells the records apart
    is_whole: bool = False
    is_answered: bool = False
    is_single: bool = False  # it is one object, such as the settings


class Surveyor:
    def __init__(self, graph: Graph, runner: Runner) -> None:
        self._graph = graph
        self._runner = runner

    async def read(self, collection: Collection, purpose: Purpose, allowance: int) -> Reading:
        """It takes at most `allowance` requests."""
        if collection.resource is None:
            return await self._read_single(collection, purpose)
        if collection.is_numbered:
            return await self._read_by_number(collection, collection.resource, purpose, allowance)
        return await self._read_list(collection, collection.resource, purpose, allowance)

    async def read_all(
        self, allowances: dict[Collection, int], purpose: Purpose, readings: dict[Collection, Reading]
    ) -> None:
        """Each reading is put into `readings` as it arrives, so that a `Stop` loses none."""

        async def read(collection: Collection) -> None:
            readings[collection] = await self.read(collection, purpose, allowances[collection])

        await for_each(allowances, read, self._runner.workers)

    async def is_gone(self, resource: Resource, keys: tuple[Any, ...]) -> bool | None:
        """None if no read can say."""
        outcome = await self._ask(resource.read, keys, "clean") if resource.read else None
        if outcome is None or not (outcome.ok or outcome.status in _ABSENT):
            return None
        return not outcome.ok

    def path_of(self, collection: Collection) -> str:
        operation = collection.operation
        return fill_path(operation.path, dict(zip(operation.variables, collection.parents, strict=False))).rstrip("/")

    async def _ask(self, operation: Operation, keys: tuple[Any, ...], purpose: Purpose) -> Outcome | None:
        step = least_request(self._graph, operation, "census")
        if step is None or len(keys) != len(operation.variables):
            return None
        step.path = dict(zip(operation.variables, keys, strict=True))
        if self._runner.guard.is_write(step):
            return None
        return await self._runner.send(step, Tape(), purpose)

    async def _read_single(self, collection: Collection, purpose: Purpose) -> Reading:
        outcome = await self._ask(collection.operation, collection.parents, purpose)
        if outcome is None or not outcome.ok or not isinstance(outcome.body, dict):
            return Reading()
        return self._single(collection, outcome.body)

    def _single(self, collection: Collection, body: Any) -> Reading:
        path = self.path_of(collection)
        return Reading({path: Sighting(path, (), body)}, is_whole=True, is_answered=True, is_single=True)

    async def _read_by_number(
        self, collection: Collection, resource: Resource, purpose: Purpose, allowance: int
    ) -> Reading:
        """Two numbers in a row that hold nothing are taken for the end."""
        reading, misses = Reading(), 0
        for number in range(1, min(_MAX_PROBES, allowance) + 1):
            outcome = await self._ask(collection.operation, (number,), purpose)
            if outcome is None or not (outcome.ok or outcome.status in _ABSENT):
                break
            reading.is_answered = True
            misses = 0 if outcome.ok else misses + 1
            if outcome.ok:
                address = _address(resource, (number,))
                record = dig(outcome.body, record_place(outcome.body, resource.name))
                reading.sightings[address] = Sighting(address, (number,), record)
            if misses == 2:
                reading.is_whole = True
                break
        return reading

    async def _read_list(self, collection: Collection, resource: Resource, purpose: Purpose, allowance: int) -> Reading:
        page = await self._ask(collection.operation, collection.parents, purpose)
        if page is None or page.exchange is None or not page.ok:
            return Reading(is_answered=page is not None and page.status == 404)  # as some say "empty"
        listing = learn_listing(collection.operation, page.exchange, resource.name)
        if listing is None:
            is_empty = page.body is None or page.body == {} or page.status == 204
            if not is_empty and _is_one_object(collection.operation, resource, page.body):
                return self._single(collection, page.body)
            return Reading(is_whole=is_empty, is_answered=is_empty)
        items = list(dig(page.body, listing.paging.items))
        # With no way to page, a round number of records may be a silent limit.
        is_whole = not items or (listing.paging.kind == "none" and (len(items) < 10 or len(items) % 5 != 0))
        can_page = listing.paging.kind != "none" or listing.size is not None
        if items and can_page and allowance > 1 and collection.operation.method == "GET":
            paging = replace(listing.paging, max_pages=min(_MAX_PAGES, allowance - 1))
            step = replace(page.step, query=page.step.query | listing.query, pages=paging)
            pages = await self._runner.send(step, Tape(), purpose)
            items += pages.view.get("items", [])
            is_whole = pages.view.get("complete", False)
        sightings = dict(self._sighting(collection, resource, item) for item in items)
        total = dig(page.view, listing.total) if listing.total else None
        if str(total).isdecimal():
            is_whole = int(str(total)) <= len(sightings)
        return Reading(sightings, is_whole, is_answered=True)

    def _sighting(self, collection: Collection, resource: Resource, item: Any) -> tuple[str, Sighting]:
        path = self.path_of(collection)
        id = _key(item, "id", resource)
        keys = self._keys(collection, resource, item)
        if keys:
            address = _address(resource, keys) or path
        else:
            keys = () if id is None else (id,)
            address = "/".join([path, *map(str, keys)])
        identity = (keys or item) if id is None else (id, keys[:-1])
        return repr(identity), Sighting(address, keys, item)

    def _keys(self, collection: Collection, resource: Resource, item: Any) -> tuple[Any, ...]:
        variables = VARIABLE.findall(resource.location)
        above = self._graph.shapes[collection.operation][:-1]
        shares_path = bool(variables) and resource.shape[: len(above)] == above
        keys = list(collection.parents[: len(variables) - 1]) if shares_path else []
        keys += [_key(item, name, resource) for name in variables[len(keys) :]]
        learned = self._runner.books.key_fields.get(resource.kind)
        if keys and isinstance(item, dict) and type(item.get(learned)) in (str, int):
            keys[-1] = item[learned]
        return () if None in keys else tuple(keys)


def _is_one_object(listing: Operation, resource: Resource, body: Any) -> bool:
    """Whether what was taken for a collection is not one. An envelope may hold null in place of an empty list."""
    documented = [listing.returns, *listing.returns.properties.values()]
    holds_lists = any(schema.type == "array" for schema in documented)
    says_created = any("201" in creator.responses for creator in resource.creators)
    return isinstance(body, dict) and not (resource.location or holds_lists or says_created)


def _key(item: Any, name: str, resource: Resource) -> Any:
    if not isinstance(item, dict):
        return item if type(item) in (str, int) else None
    key = next((dig(item, place) for place in key_places(item, name, resource.name, Schema())), None)
    return FUNCTIONS["last_segment"](key) if is_path_of(key, resource.name) else key


def _address(resource: Resource, keys: tuple[Any, ...]) -> str:
    try:
        values = dict(zip(VARIABLE.findall(resource.location), keys, strict=True))
        return fill_path(resource.location, values).rstrip("/")
    except Inconclusive:
        return ""
