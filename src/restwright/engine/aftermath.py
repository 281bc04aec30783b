"""The second look, after clean-up: what is really left, and which existing records differ."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from restwright.discovery import Client, Resource
from restwright.discovery.removal import removal_step
from restwright.engine.survey import Collection, Reading, Sighting, Surveyor
from restwright.facts.behaviour import BUSY
from restwright.readers.dangers import moves_by_itself
from restwright.runner import Runner, Stop, Tape
from restwright.runner.content import Mark, leaves, named_leaves
from restwright.runner.lanes import for_each
from restwright.runner.ledger import Entry
from restwright.scenario import resolve
from restwright.scenario.model import LOCATIONS
from restwright.spec import Operation
from restwright.spec.model import VARIABLE

SETTLING = 1.1  # seconds: enough for a clock in a record to move, and for most delayed deletions
_SAMPLE = 3
_MAX_TEXTS = 20
_ALLOWANCE = 12  # requests for one collection


class Aftermath:
    def __init__(self, client: Client, runner: Runner, surveyor: Surveyor) -> None:
        self._client = client
        self._runner = runner
        self._ledger = runner.ledger
        self._own = runner.guard.own
        self._surveyor = surveyor
        self._accounted: set[str] = set()  # creations whose collections were seen whole, before and after
        self._keyless: list[Entry] = []  # those whose answers gave no address
        self._shown: set[str] = set()  # the entries that a list has shown to be there

    async def examine(self, before: dict[Collection, Reading], disturbed: list[str]) -> None:
        """What is found counts even if the service or the budget ends halfway."""
        after: dict[Collection, Reading] = {}
        volatile: dict[Collection, set[str]] = {}
        self._keyless = [entry for entry in self._ledger.open.values() if "#" in entry.path]
        try:
            await self._look(before, after, volatile)
        except Stop as stop:
            if stop.reason != "max_requests":
                raise
        finally:
            answered = {place: after[place] for place in before if place in after and after[place].is_answered}
            for collection, reading in answered.items():
                self._note_newcomers(collection, before[collection], reading)
                found = await self._differing(collection, before[collection], reading, volatile.get(collection))
                disturbed += [address for address in found if address not in disturbed]
            await self._drop_the_gone()

    async def _look(
        self, before: dict[Collection, Reading], after: dict[Collection, Reading], volatile: dict[Collection, set[str]]
    ) -> None:
        answered = [collection for collection, reading in before.items() if reading.is_answered]
        await self._surveyor.read_all(dict.fromkeys(answered, _ALLOWANCE), "clean", after)
        unsettled = [place for place in answered if self._is_unsettled(place, before[place], after[place])]
        strays = []
        for collection in reversed(unsettled):
            strays += await self._remove_strays(collection, before[collection], after[collection])
        await self._remove_those_held_up_by(strays, after)
        if unsettled:
            await asyncio.sleep(SETTLING)

        async def read_again(collection: Collection) -> None:
            again = await self._surveyor.read(collection, "clean", _ALLOWANCE)
            if again.is_answered:
                volatile[collection] = set().union(*_changes(after[collection], again).values())
                after[collection] = again

        await for_each(unsettled, read_again, self._runner.workers)

    def _is_unsettled(self, collection: Collection, before: Reading, after: Reading) -> bool:
        """A new record may yet go by itself, or with another that is still to be removed."""
        strays = [seen for seen in _newcomers(before, after) if seen.address not in self._ledger.open]
        return bool(_changes(before, after)) or (bool(strays) and collection.is_creatable)

    def _enter(self, seen: Sighting, entry: Entry) -> None:
        """A record that a list shows takes the place of what the ledger knew of it."""
        for keyless in self._keyless:
            is_same = keyless.address == seen.address and seen.keys
            if keyless.path in self._ledger.open and (is_same or (keyless.mark and keyless.mark.is_on(seen.record))):
                self._ledger.discard(keyless.path)
                break
        if self._was_deleted(seen):
            self._ledger.created -= 1
        self._ledger.add(entry)

    def _is_ours(self, seen: Sighting) -> bool:
        return self._was_deleted(seen) or bool(self._own.unique_in(seen.record))

    async def _remove_strays(self, collection: Collection, before: Reading, after: Reading) -> list[Sighting]:
        """Those that a refused write, a lost answer or one without a key has made. Returns those that are gone."""
        resource = collection.resource
        if resource is None or resource.delete is None:
            return []
        removed = []
        variables = VARIABLE.findall(resource.location)
        for seen in _newcomers(before, after):
            is_known = seen.address in self._ledger.open or self._was_deleted(seen)
            if is_known or len(seen.keys) != len(variables) or not self._was_written_by_us(resource, seen):
                continue
            undo = removal_step(self._client.graph, resource, dict(zip(variables, seen.keys, strict=True)))
            if undo is None or not (before.is_whole or self._is_past_the_old(resource, seen)):
                continue
            undo = replace(undo, **{location: resolve(getattr(undo, location), {}) for location in LOCATIONS})
            entry = Entry(seen.address, undo, Mark.of(self._own.unique_in(seen.record), seen.record))
            self._enter(seen, entry)
            await self._runner.cleaner.remove(entry, undo, Tape())
            if entry.path not in self._ledger.open:  # the budget may end before the list is read again
                after.sightings = {key: other for key, other in after.sightings.items() if other is not seen}
                removed.append(seen)
        return removed

    async def _remove_those_held_up_by(self, strays: list[Sighting], after: dict[Collection, Reading]) -> None:
        """A record that a stray referred to may have been refused its removal for that reason."""
        named = {str(value) for seen in strays for value in leaves(seen.record)}
        for entry in reversed(list(self._ledger.open.values())):
            if entry.undo and entry.failure and entry.path.rpartition("/")[2] in named:
                await self._runner.cleaner.remove(entry, entry.undo, Tape())
                for reading in after.values() if entry.path not in self._ledger.open else ():
                    reading.sightings = {k: seen for k, seen in reading.sightings.items() if seen.address != entry.path}

    def _was_deleted(self, seen: Sighting) -> bool:
        entry = self._ledger.closed.get(seen.address)
        return entry is not None and (entry.mark is None or entry.mark.is_on(seen.record))

    def _was_written_by_us(self, resource: Resource, seen: Sighting) -> bool:
        """A record that merely refers to one of ours may be anyone's."""
        if self._own.is_unique(seen.keys[-1]):
            return True
        graph = self._client.graph
        inputs = {
            field.name
            for creator in resource.creators
            for field in graph.fields(creator)
            if field not in graph.references(creator)
        }
        return any(name in inputs and self._own.unique_in(value) for name, value in named_leaves(seen.record))

    def _is_past_the_old(self, resource: Resource, seen: Sighting) -> bool:
        """Where a list was not read to its end, a newcomer may be an old record that an upsert has changed."""
        key, numbering = seen.keys[-1], self._own.numberings.get(resource.kind)
        return self._own.is_unique(key) or (numbering is not None and type(key) is int and key > numbering.first)

    def _note_newcomers(self, collection: Collection, before: Reading, after: Reading) -> None:
        resource = collection.resource
        if resource is None or after.is_single:
            return
        is_exact = before.is_whole and after.is_whole and not collection.is_numbered
        # With nobody else at work, whatever is new is the run's doing.
        is_all_ours = is_exact and collection.is_creatable and not self._do_others_write(resource, before, after)
        for seen in _newcomers(before, after):
            path = seen.address if seen.keys else f"{seen.address}#seen{len(self._shown)}"
            is_ours = self._is_ours(seen) if resource.creators else any(map(self._own.is_unique, seen.keys[-1:]))
            if path not in self._ledger.open and (is_ours or is_all_ours):
                self._enter(seen, Entry(path, None))
            self._shown.add(path)
        if is_exact:
            self._accounted |= {creator.name for creator in resource.creators}

    def _do_others_write(self, resource: Resource, before: Reading, after: Reading) -> bool:
        """One sign is a text that a client must supply, and that the run never sent. A default would repeat."""
        if self._own.others_write or self._client.facts.of_kind(BUSY):
            return True
        fields = (field for creator in resource.creators for field in self._client.graph.fields(creator))
        required = {field.name for field in fields if field.required and field.in_body}
        strays = [seen for seen in _newcomers(before, after) if seen.address not in self._ledger.open]
        leaves = (leaf for seen in strays if not self._is_ours(seen) for leaf in named_leaves(seen.record))
        texts = Counter(value for name, value in leaves if name in required and isinstance(value, str))
        single = [text for text, times in texts.items() if times == 1]
        return not all(map(self._own.may_have_written, single[:_MAX_TEXTS]))

    async def _drop_the_gone(self) -> None:
        """An action or a cascade may have removed what the ledger still holds."""
        unseen = defaultdict(list)
        for entry in self._ledger.open.values():
            if entry.path not in self._shown and not entry.undo:
                unseen[entry.operation].append(entry)
        graph = self._client.graph
        for name, entries in unseen.items():
            creator = graph.operations.get(name)
            if creator and creator in graph.creates:
                for entry in await self._gone_among(entries, creator, graph.creates[creator]):
                    self._ledger.remove(entry.path, with_children=True)

    async def _gone_among(self, entries: list[Entry], creator: Operation, resource: Resource) -> list[Entry]:
        if resource.read and "#" not in entries[0].path:
            return await self._read_as_gone(entries, resource)
        traits = self._client.memory.traits.get(resource)
        if creator.name in self._accounted and (resource.location or (traits and traits.listed)):
            return [entry for entry in entries if not self._ledger.parents_of(entry.path)]
        if "201" in creator.responses:
            return []
        # It was as likely a search, or an action on a name of our choosing.
        is_unseeable = not (resource.read or resource.listing) and creator.path.endswith("}")
        if is_unseeable or creator.name in self._accounted:
            self._runner.books.newness.doubts[creator.name] += len(entries)
            for entry in entries:
                self._ledger.discard(entry.path)
        return []

    async def _read_as_gone(self, entries: list[Entry], resource: Resource) -> list[Entry]:
        """Where there are too many to read, those that were read stand for the others if all of them are gone."""
        verdicts: dict[Entry, bool | None] = {}
        with suppress(Stop):
            for entry in entries:
                verdicts[entry] = await self._surveyor.is_gone(resource, _keys_in(resource, entry.path))
                if len(verdicts) >= _SAMPLE and len(set(verdicts.values())) == 1:
                    break
        if verdicts and all(verdicts.values()):
            return entries
        return [entry for entry, is_gone in verdicts.items() if is_gone]

    async def _differing(
        self, collection: Collection, before: Reading, after: Reading, volatile: set[str] | None
    ) -> list[str]:
        found = []
        for identity, fields in _changes(before, after).items():
            address = after.sightings[identity].address
            is_tester = address in self._runner.guard.existing.testers or after.is_single
            if any(not moves_by_itself(name, is_tester) for name in fields - (volatile or set())):
                found.append(address)
        for identity, seen in before.sightings.items():
            if identity not in after.sightings and await self._has_vanished(collection, after, seen):
                found.append(seen.address)
        return found

    async def _has_vanished(self, collection: Collection, after: Reading, seen: Sighting) -> bool:
        """A record may also have moved to a page that was not read, or dropped out of a feed of the latest."""
        if collection.is_creatable and after.is_whole:
            return True
        if collection.resource and collection.resource.read:
            with suppress(Stop):
                return bool(await self._surveyor.is_gone(collection.resource, seen.keys))
        return False

    def doubts(self) -> Iterator[str]:
        """The creations that may have left a record of which the report does not know."""
        books = self._runner.books
        lost = {loss.operation: None for loss in books.losses if not self._went_with_its_parent(loss.path)}
        unproven = [operation for operation, number in books.newness.doubts.items() if number > 0]
        for operations, cause in ((lost, "an answer was lost"), (unproven, "nothing shows that one was made")):
            unaccounted = [operation for operation in operations if operation not in self._accounted]
            if unaccounted:
                yield f"whether a record is left behind by {', '.join(unaccounted)} ({cause})"

    def _went_with_its_parent(self, path: str) -> bool:
        records = (self._own.at(path[:end]) for end, character in enumerate(path) if character == "/")
        return any(record and record.is_deleted for record in records)


def _newcomers(before: Reading, after: Reading) -> list[Sighting]:
    return [seen for identity, seen in after.sightings.items() if identity not in before.sightings]


def _changes(before: Reading, after: Reading) -> dict[str, set[str]]:
    """For each record that differs, the names of the fields. The order within a list does not count."""
    changes = {}
    for identity, old in before.sightings.items():
        new = after.sightings.get(identity)
        if new and new.record != old.record:
            was, now = Counter(named_leaves(old.record)), Counter(named_leaves(new.record))
            changes[identity] = {name for name, _ in (was - now) + (now - was)}
    return changes


def _keys_in(resource: Resource, path: str) -> tuple[Any, ...]:
    literals = VARIABLE.split(resource.location.rstrip("/"))[::2]
    match = re.fullmatch("([^/]+)".join(map(re.escape, literals)), path)
    return tuple(map(unquote, match.groups())) if match else ()
