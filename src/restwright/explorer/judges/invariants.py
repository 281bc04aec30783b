"""What should be true of a record whichever write came last."""

from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.judges.change import Change, amount, is_empty
from restwright.explorer.world import World
from restwright.probes.writing import record_schema
from restwright.readers import effects
from restwright.readers.prose import names, writes
from restwright.scenario import Ground, Inconclusive
from restwright.scenario.values import date, is_number, number
from restwright.spec import Schema

_LEAST_SUPPORT = 8  # records that were numbered differently, before a repeat is worth a question


def judge_invariants(world: World, change: Change) -> None:
    fields = change.fields if change.before else list(change.after.data)
    _judge_supplies(world, change, fields)
    if change.record is change.move.target:
        _judge_spans(world, change, fields)
        _judge_duplicates(world, change, fields)
        _judge_version(world, change)


def _judge_supplies(world: World, change: Change, fields: list[str]) -> None:
    move, resource = change.move, change.record.resource
    for name in fields:
        if (amount(change.new(name)) or 0) >= 0 or (amount(change.old(name)) or 0) < 0 or name in move.body:
            continue
        described = record_schema(world.client, resource).at((name,)).description
        if (effects.is_supply(name) or name.endswith(("ount", "otal"))) and not effects.may_be_negative(described):
            accuse(
                world,
                "limit-exceeded",
                f"number({change.after.of(name)}) >= 0",
                f"The {resource.label}'s {name} fell below zero.",
                given=f"{move.name}.ok and {change.after.shows}",
                ground="guess",
                blame=move.operation,
                field=name,
            )


def _judge_spans(world: World, change: Change, fields: list[str]) -> None:
    resource, notes = change.record.resource, world.experience.notes
    if ("spans", resource) not in notes:
        notes["spans", resource] = list(effects.spans(change.after.data))
    for start, end in notes["spans", resource]:
        if start not in fields and end not in fields:
            continue
        is_reversed = _is_reversed(change.new(start), change.new(end))
        if (
            is_reversed
            and not _is_reversed(change.old(start), change.old(end))
            and {start, end} <= change.record.written
        ):
            form = "number" if is_number(change.new(start)) else "date"
            accuse(
                world,
                "order-not-enforced",
                f"{form}({change.after.of(end)}) >= {form}({change.after.of(start)})",
                f"The {resource.label}'s {end} comes before its {start}.",
                given=f"{change.move.name}.ok and {change.after.shows}",
                ground="guess",
                blame=change.move.operation,
                field=end,
            )


def _is_reversed(start: Any, end: Any) -> bool:
    try:
        return number(end) < number(start) if is_number(start) else date(end) < date(start)
    except (Inconclusive, TypeError, ValueError):
        return False


def _judge_duplicates(world: World, change: Change, fields: list[str]) -> None:
    """A number or code that the service gives out is given out once."""
    record, experience = change.record, world.experience
    peers = [r for r in world.live(record.resource) if r is not record and r.look and r.parents == record.parents]
    if change.before or not peers:
        return
    for name in fields:
        value = change.new(name)
        if name in change.move.body or is_empty(value) or not names.only_grows(name) or effects.is_amount(name):
            continue
        twin = next((peer for peer in peers if peer.data.get(name) == value), None)
        if twin is None:
            experience.count("distinct", record.resource, name)
        elif experience.count("shared", record.resource, name) * 4 + _LEAST_SUPPORT <= experience.times(
            "distinct", record.resource, name
        ):
            assert twin.look
            accuse(
                world,
                "duplicate-accepted",
                f"{change.after.of(name)} != {twin.look.of(name)}",
                f"A new {record.resource.label} got the {name} that another one has.",
                given=f"{twin.look.shows} and {change.after.shows}",
                ground="guess",
                blame=change.move.operation,
                field=name,
                after=[move.name for move in world.moves if move.outcome.ok and move.target in world.records][-12:],
            )


def _judge_version(world: World, change: Change) -> None:
    """A client that holds the old version must be able to tell that the record has changed."""
    before, after, move = change.before, change.after, change.move
    content = [name for name in change.fields if name in move.body or names.is_state(name)]
    if before is None or not content or writes.is_conditional(_version_schema(world, change).description):
        return
    tag = before.outcome.view["headers"].get("etag")
    marks: list[tuple[str, str, str, bool]] = []
    if tag:
        is_same = tag == after.outcome.view["headers"].get("etag")
        marks.append(("ETag", f"{before.name}.headers.etag", f"{after.name}.headers.etag", is_same))
    for name in filter(before.data.__contains__, ("version", "revision", "etag", "lock_version", "lockVersion")):
        if name not in change.record.written:
            marks.append((name, before.of(name), after.of(name), change.old(name) == change.new(name)))
    for name, old, new, is_same in marks:
        if not is_same:
            world.experience.count("versioned", change.record.resource, name)
        elif world.experience.times("versioned", change.record.resource, name) >= 3:
            ground: Ground = "consistency" if name == "ETag" and not str(tag).startswith("W/") else "guess"
            accuse(
                world,
                "version-unchanged",
                f"{new} != {old}",
                f"The {change.record.resource.label}'s {content[0]} changed, and its {name} did not.",
                given=f"{move.name}.ok and {change.both_show} and not {change.kept(content[0])}",
                ground=ground,
                blame=move.operation,
                cause=f"{change.record.resource.kind} {name}",
            )


def _version_schema(world: World, change: Change) -> Schema:
    return record_schema(world.client, change.record.resource).at(("version",))
