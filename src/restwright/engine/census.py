"""Reading what exists before the first write, so that the guard can spare it and the report can say what changed."""

import asyncio
import heapq
from collections.abc import Iterator
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from restwright.config import Config
from restwright.discovery import Client, Resource
from restwright.engine.aftermath import Aftermath
from restwright.engine.reset import run_reset
from restwright.engine.survey import MOST_REQUESTS, Collection, Reading, Surveyor
from restwright.engine.terms import Terms
from restwright.readers.dangers import names_a_login
from restwright.runner import Runner
from restwright.runner.content import leaves, small_number
from restwright.runner.execution import MAX_LASTING
from restwright.runner.existing import Existing
from restwright.scenario import MISSING
from restwright.spec import Operation

_SHARE = 1 / 16  # of the budget, for each of the two looks
_MAX_REQUESTS = 300
_MAX_SPARE = 30  # requests for making sure of what the second look finds
_Queued = tuple[int, bool, int, Collection]  # its turn comes first


class Census:
    def __init__(self, client: Client, runner: Runner, config: Config) -> None:
        self.disturbed: list[str] = []
        self._client = client
        self._graph = client.graph
        self._runner = runner
        self._config = config
        self._surveyor = Surveyor(client.graph, runner)
        self._aftermath = Aftermath(client, runner, self._surveyor)
        self._readings: dict[Collection, Reading] = {}
        self._unread: set[Resource | None] = set()
        self._allowance = min(_MAX_REQUESTS, int(runner.budget.limit * _SHARE))
        self._reserved = 0
        self._is_taken = runner.target.writes == "none"
        self._lock = asyncio.Lock()
        runner.guard.selection.document = Terms(client.graph)
        runner.guard.spared = set(_given_keys(config))
        runner.before_writing = self.take

    async def take(self) -> None:
        """Only the first call reads. The others wait for it."""
        async with self._lock:
            if not self._is_taken:
                await self._read_all()
                self._is_taken = True
            self._runner.before_writing = None

    async def look_again(self) -> None:
        """After clean-up: put the ledger right, and find the existing records that differ."""
        self._reserve(0)
        await self._aftermath.examine(self._readings, self.disturbed)

    async def reset(self) -> bool:
        """Have the user's command restore the service. False if there is none."""
        if not await run_reset(self._config, self._runner):
            return False
        self._client.forget_fixtures()
        await self._runner.cleaner.recheck(trusts_unread=False)
        # The next write waits for a new census, since the restored data may not be what the run began with.
        self._is_taken = self._runner.target.writes == "none"
        self._runner.before_writing = self.take
        self._runner.guard.selection.existing = Existing()
        self._readings = {}
        return True

    def gaps(self) -> Iterator[str]:
        """Phrases for the report's `not_checked`."""
        yield from self._aftermath.doubts()
        if self._runner.ledger.journal.problem:
            yield f"clean-up after a kill ({self._runner.ledger.journal.problem})"
        if self._unread:
            yield f"changes to existing records beyond the {self._allowance} requests that were spent on reading them"
        for operation in self._runner.ledger.lasting:
            if self._runner.room_for(operation) < 1:
                yield f"more of {operation} (it made {MAX_LASTING} records that cannot be removed; see --writes any)"

    def _reserve(self, requests: int) -> None:
        self._runner.budget.owed += requests - self._reserved
        self._reserved = requests

    async def _read_all(self) -> None:
        """The top of every kind comes first, then what lies under the first record of each, and so on."""
        budget, serials = self._runner.budget, count()
        start = budget.used
        self._readings, self._unread = {}, set()
        queue = [(0, not top.is_creatable, next(serials), top) for top in self._tops()]
        heapq.heapify(queue)
        while queue and budget.used - start < self._allowance:
            turns, shares = self._next_reads(queue, self._allowance - (budget.used - start))
            readings: dict[Collection, Reading] = {}
            await self._surveyor.read_all(shares, "explore", readings)
            for collection, turn in turns.items():
                self._readings[collection] = self._without_own(readings[collection])
                for index, child in self._below(collection, readings[collection]):
                    heapq.heappush(queue, (turn + 1 + index, not child.is_creatable, next(serials), child))
        self._unread = {item[-1].resource for item in queue}
        cost = budget.used - start
        spare = min(_MAX_SPARE, budget.limit // 50)
        self._reserve(cost + spare if cost else 0)
        self._inform(self._runner.guard.existing)

    def _next_reads(self, queue: list[_Queued], left: int) -> tuple[dict[Collection, int], dict[Collection, int]]:
        """The turns and the allowances of as many collections as can be read at once, with no smaller share for any."""
        turns: dict[Collection, int] = {}
        shares: dict[Collection, int] = {}
        unclaimed, tops = left, sum(item[0] == 0 for item in queue)
        while queue and len(turns) < self._config.workers:
            share = max(left // max(tops, 1), min(left, 2))
            unclaimed -= min(share, MOST_REQUESTS)
            if turns and unclaimed < 0:
                break
            turn, _, _, collection = heapq.heappop(queue)
            turns[collection], shares[collection] = turn, share
        return turns, shares

    def _without_own(self, reading: Reading) -> Reading:
        """Some of the run's records may have outlived a reset."""
        own = self._runner.guard.own
        reading.sightings = {
            identity: seen
            for identity, seen in reading.sightings.items()
            if own.at(seen.address) is None and not own.unique_in(seen.record)
        }
        return reading

    def _tops(self) -> Iterator[Collection]:
        for resource in self._graph.resources:
            lister = self._lister(resource)
            parents = self._given(lister) if lister else None
            if lister and parents is not None:
                yield Collection(lister, resource, parents)
            elif resource.creators and resource.read and len(resource.read.variables) == 1 and _is_counted(resource):
                yield Collection(resource.read, resource)
        listings = {resource.listing for resource in self._graph.resources}
        for operation, shape in self._graph.shapes.items():
            is_single = operation.method == "GET" and not operation.variables and operation not in listings
            if is_single and self._graph.at(shape).keys() & {"PUT", "PATCH"}:
                yield Collection(operation)

    def _lister(self, resource: Resource) -> Operation | None:
        """Its list, or else a search that takes an empty request."""
        if resource.listing or not resource.location:
            return resource.listing
        for operation, shape in self._graph.shapes.items():
            is_search = operation.method == "POST" and shape[:-1] == resource.shape[:-1]
            if is_search and self._graph.is_read(operation) and operation.returns.type == "array":
                return operation
        return None

    def _given(self, operation: Operation) -> tuple[Any, ...] | None:
        """The values of its variables, if the config or the document gives them all."""
        fields = {field.name: field for field in self._graph.fields(operation) if field.place[0] == "path"}
        values = []
        for name in operation.variables:
            value = self._graph.fixed(operation, fields[name]) if name in fields else MISSING
            if value is MISSING and name in fields and fields[name].schema.enum:
                value = fields[name].schema.enum[0]
            if value is MISSING:
                return None
            values.append(value)
        return tuple(values)

    def _below(self, collection: Collection, reading: Reading) -> Iterator[tuple[int, Collection]]:
        for child in self._graph.resources if reading.sightings else ():
            lister = child.listing
            if lister is None or self._given(lister) is not None or child is collection.resource:
                continue
            if self._graph.subject(lister) is collection.resource:
                for index, sighting in enumerate(list(reading.sightings.values())[: self._allowance]):
                    if len(sighting.keys) == len(lister.variables):
                        yield index, Collection(lister, child, sighting.keys)

    def _inform(self, existing: Existing) -> None:
        existing.is_surveyed = True
        counted = set()
        for collection, reading in self._readings.items():
            if reading.is_single:
                existing.singles.add(self._surveyor.path_of(collection))
            elif collection.resource:
                self._note(existing, collection, collection.resource, reading)
                if any(small_number(key) for sighting in reading.sightings.values() for key in sighting.keys[-1:]):
                    counted.add(collection.resource)
        for resource in self._graph.resources:
            if self._is_whole(resource):
                existing.whole.add(resource.kind)
            elif resource.creators:
                existing.partial.add(resource.kind)
                if resource in counted or _is_counted(resource):
                    existing.uncounted.add(resource.kind)

    def _note(self, existing: Existing, collection: Collection, resource: Resource, reading: Reading) -> None:
        sightings = reading.sightings.values()
        records = [seen.record for seen in sightings if isinstance(seen.record, dict)]
        is_nested = bool(collection.parents) and self._given(collection.operation) is None
        for seen in sightings:
            if _is_tester(seen.record, self._runner.guard.logins):
                existing.testers.add(seen.address)
            if seen.keys:
                existing.addresses.add(seen.address)
            if seen.keys and resource.creators:
                existing.add_key(resource.kind, seen.keys[-1], is_nested)
        if resource.creators:
            existing.add_records(resource.kind, records, is_nested)

    def _readings_of(self, resource: Resource) -> list[tuple[Collection, Reading]]:
        return [pair for pair in self._readings.items() if pair[0].resource is resource]

    def _is_whole(self, resource: Resource, depth: int = 0) -> bool:
        """Whether every record of a kind was seen."""
        readings = self._readings_of(resource)
        if resource in self._unread or not all(reading.is_whole for _, reading in readings):
            return False
        if any(self._given(top.operation) is not None or top.is_numbered for top, _ in readings):
            return True
        parent = (resource.listing and self._graph.subject(resource.listing)) or resource.parent
        if parent is None or depth > len(self._graph.resources) or not self._is_whole(parent, depth + 1):
            return False
        return len(readings) == sum(len(reading.sightings) for _, reading in self._readings_of(parent))


def _is_counted(resource: Resource) -> bool:
    """Whether the document says that its key is a whole number."""
    operation = resource.read or resource.delete
    key = operation.parameter("path", operation.variables[-1]) if operation and operation.variables else None
    return key is not None and key.schema.type == "integer"


def _is_tester(record: Any, logins: set[str]) -> bool:
    fields = record.items() if isinstance(record, dict) else ()
    return any(isinstance(value, str) and value in logins and names_a_login(name) for name, value in fields)


def _given_keys(config: Config) -> Iterator[str]:
    yield from map(str, leaves(config.hints.values))
    for user in config.users.values():
        for address in (user.login and user.login.url, user.oauth2 and user.oauth2.token_url):
            if address:
                yield from urlsplit(address).path.split("/")
