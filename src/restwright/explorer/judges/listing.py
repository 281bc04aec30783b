"""A list has the records that belong in it, and no others."""

from collections.abc import Hashable, Iterator
from typing import Any

from restwright.dates import is_date
from restwright.discovery import Resource
from restwright.explorer.accusing import accuse
from restwright.explorer.judges.agreement import is_a_snapshot
from restwright.explorer.judges.states import abstract
from restwright.explorer.records import Look, Record
from restwright.explorer.sights import Sight, Sighting
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.readers.prose import names, writes
from restwright.scenario.functions import today

_SHORT_WORD = 10  # letters; a text that is longer, or has others, is not one of a few choices


def judge_deleted(world: World, resource: Resource, living: Look, gone: Look, sight: Sight, sighting: Sighting) -> None:
    """A tombstone differs from the living record, and so does a new record that got its id."""
    is_its_place = world.client.memory.traits[resource].embedded == sighting.place or not sighting.is_embedded
    if effects.shows_the_past(sight.operation):
        return
    if not is_its_place and (not sighting.is_listed or is_a_snapshot(sight, sighting)):
        return
    steady = [name for name in sighting.data if not names.moves_by_itself(name)]
    if all(name in living.data and sighting.data[name] == living.data[name] for name in steady):
        accuse(
            world,
            "deleted-still-listed",
            f"not {sight.name}.ok or {sighting.expression} is missing",
            f"A deleted {resource.label} is gone when read on its own, but is still shown here.",
            given=f"{living.shows} and {gone.absent}",
            ground="consistency" if is_its_place and sighting.is_listed else "guess",
            blame=sight.operation,
        )


def judge_membership(
    world: World, record: Record, look: Look, holder: Record | None, sight: Sight, is_listed: bool
) -> None:
    """A list that has shown records just like this one shows it too, and under the record that it belongs to."""
    experience, label, operation = world.experience, record.resource.label, sight.operation
    key = world.client.memory.traits[record.resource].identity
    entry = f"find({sight.name}.items, {key!r}, {look.of(key)})"
    link = _link_to(world, record, holder) if holder else ""
    belongs = holder is None or holder in record.parents or (bool(link) and _names(world, record.data[link], holder))
    follows_the_link = link and experience.times("lists own", operation, link) >= 2 and writes.lists_its_own(operation)
    if holder and is_listed and not belongs and follows_the_link and not effects.shows_the_past(operation):
        summary = f"The {label} is listed under a {holder.resource.label} that its {link} does not name."
        given = f"{look.shows} and {sight.name}.ok"
        accuse(world, "wrong-parent", f"{entry} is missing", summary, given=given, ground="guess", blame=operation)
    if not belongs or record.deleted:
        return
    likeness = hash((operation, record.resource, *(tuple(_features(other.data)) for other in record.lineage)))
    if is_listed:
        experience.count("lists own", operation, link)
        experience.count("lists", likeness)
    elif sight.is_complete and experience.times("lists", likeness) and all(other.is_live for other in record.links):
        accuse(
            world,
            "missing-from-list",
            f"{entry} is not missing",
            f"The {label} can be read, but is not in a list that shows others like it.",
            given=f"{look.shows} and {sight.complete}",
            ground="guess",
            blame=operation,
        )


def _link_to(world: World, record: Record, holder: Record) -> str:
    """The one field in which the record names one of the holder's kind, or nothing."""
    references = world.forms.of(record.history[0].operation).references
    fields = [place[-1] for place, kind in references.items() if kind is holder.resource]
    return fields[0] if len(fields) == 1 and isinstance(record.data.get(fields[0]), str | int) else ""


def _names(world: World, value: Any, holder: Record) -> bool:
    identity = holder.data.get(world.client.memory.traits[holder.resource].identity)
    return value == identity or (isinstance(value, str) and value in holder.data.values())


def _features(data: dict[str, Any]) -> Iterator[tuple[str, Hashable]]:
    """What a list may rightly choose its records by."""
    now = today()
    for name, value in data.items():
        if is_date(value):
            yield name, value[:10] < now
        elif isinstance(value, str) and not names.is_state(name) and len(value) > _SHORT_WORD:
            yield name, True
        else:
            yield name, abstract(value)
