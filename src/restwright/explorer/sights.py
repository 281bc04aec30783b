"""Reads of any operation, and the lists and records that can be made out in their answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, final

from restwright.discovery.lists import Listing, learn_listing
from restwright.explorer.intents import Intent, Spot, part_at
from restwright.explorer.world import World
from restwright.readers.attributes import fields_of, place_in
from restwright.readers.terms import promises_more
from restwright.runner import Episode, Outcome
from restwright.scenario import at, ref
from restwright.spec import Operation
from restwright.words import noun

_MAX_ITEMS = 300  # of one list, that are searched for a record


@final
@dataclass(eq=False)
class Sight:
    intent: Intent
    outcome: Outcome
    listing: Listing | None  # if the answer is a list

    @property
    def operation(self) -> Operation:
        return self.intent.operation

    @property
    def name(self) -> str:
        return self.outcome.name

    @property
    def items(self) -> list[Any]:
        items: list[Any] = self.outcome.view.get("items", [])
        return items

    @property
    def complete(self) -> str:
        """The expression for `is_complete`."""
        body = self.outcome.body if self.listing and self.listing.paging.kind == "none" else None
        flag = next(filter(promises_more, body), None) if isinstance(body, dict) else None
        return f"({self.name}.ok and not {at(f'{self.name}.body', [flag])})" if flag else f"{self.name}.complete"

    @property
    def is_complete(self) -> bool:
        """It is a list, and nothing of it is on a page that was not read."""
        if self.listing is None:
            return False
        paging = self.listing.paging
        if paging.parameter and ("query", paging.parameter) in self.intent.values:
            return False
        if paging.kind == "none" and isinstance(self.outcome.body, dict):
            flags = [value for name, value in self.outcome.body.items() if promises_more(name)]
            if flags:
                return not any(flags) and len(self.items) < (paging.size or _MAX_ITEMS)
        if not self.outcome.view.get("complete"):
            return False
        return paging.kind != "none" or not paging.size or len(self.items) != paging.size


def listing_of(world: World, operation: Operation) -> Listing | None:
    listing: Listing | None = world.experience.notes.get(("listing", operation))
    return listing


def see(
    world: World, intent: Intent, stem: str = "", pages: int = 1, size: int = 0, after: Sequence[str] = ()
) -> Episode[Sight | None]:
    """Send a read. A list is asked for in pages of `size`, by default the largest, and followed for `pages` of them."""
    draft = yield from world.draft(intent, stem)
    if draft is None:
        return None
    draft.step.after += after
    listing = listing_of(world, intent.operation)
    if listing:
        query = {listing.size.name: size} if size and listing.size else listing.query
        draft.step.query = query | draft.step.query
        if size and listing.paging.kind == "number":  # some services page only when they are given a page
            draft.step.query.setdefault(listing.paging.parameter, listing.paging.first)
        draft.step.pages = replace(listing.paging, size=size or listing.paging.size, max_pages=pages)
    outcome = yield from world.read(draft.step)
    if outcome.ok and ("listing", intent.operation) not in world.experience.notes:
        world.experience.notes["listing", intent.operation] = _learn(world, intent.operation, outcome)
        if listing_of(world, intent.operation):
            return (yield from see(world, intent, stem, pages, size, after))
    return Sight(intent, outcome, listing if "items" in outcome.view else None)


def see_the_end(world: World, start: Sight) -> Episode[Sight | None]:
    """The last page of a long list, where its newest records are likely to be."""
    listing = start.listing
    total = part_at(start.outcome.view, listing.total) if listing and listing.total else None
    size = len(start.items)
    if (
        listing is None
        or listing.paging.kind not in ("offset", "number")
        or not isinstance(total, int)
        or not 0 < size < total
    ):
        return None
    count = f"int({at(start.name, listing.total)})"
    last = (
        f"{count} - {size}"
        if listing.paging.kind == "offset"
        else f"int(({count} - 1) / {size}) + {listing.paging.first}"
    )
    return (yield from see(world, start.intent.with_value(("query", listing.paging.parameter), ref(last)), "end"))


def _learn(world: World, operation: Operation, outcome: Outcome) -> Listing | None:
    """A record that holds a list is not one."""
    for resource, traits in world.client.memory.traits.items():
        if resource.listing is operation and traits.listing:
            return traits.listing
    subject = world.graph.subject(operation)
    if (subject and subject.read is operation) or not outcome.exchange:
        return None
    listing = learn_listing(operation, outcome.exchange, noun(operation.path.rpartition("/")[2]))
    if listing and listing.first_page_is_a_guess:
        return replace(listing, paging=replace(listing.paging, kind="none"))
    return listing


@dataclass
class Sighting:
    """An object in an answer that has a record's key."""

    expression: str
    whole: dict[str, Any]
    place: Spot  # of the object, or of the list that holds it
    is_listed: bool
    is_embedded: bool  # it is part of another record, which may hold it as it once was

    @cached_property
    def data(self) -> dict[str, Any]:
        return fields_of(self.whole)

    def of(self, name: str) -> str:
        return at(self.expression, place_in(self.whole, (name,)))


def sightings(sight: Sight, key: str, value: Any, expression: str) -> Iterator[Sighting]:
    """`expression` gives the key's value."""
    items = sight.listing.paging.items if sight.listing else None

    def search(part: Any, place: Spot) -> Iterator[Sighting]:
        here = at(f"{sight.name}.body", place)
        if isinstance(part, list):
            found = [item for item in part[:_MAX_ITEMS] if isinstance(item, dict) and item.get(key) == value]
            if len(found) == 1:
                yield Sighting(f"find({here}, {key!r}, {expression})", found[0], place, True, place != items)
        elif isinstance(part, dict):
            if part.get(key) == value:
                yield Sighting(
                    here, part, place, False, len(place) > 0 and key in part_at(sight.outcome.body, place[:-1])
                )
            for name, child in part.items() if len(place) < 2 else ():
                if isinstance(child, dict | list):
                    yield from search(child, (*place, name))

    return search(sight.outcome.body, ())
