"""What should be true of a record whichever write came last."""

from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.judges.change import Change, amount, is_empty
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.readers.prose import names, writes
from restwright.scenario import Ground, Inconclusive
from restwright.scenario.values import date, is_number, number

_LEAST_SUPPORT = 8  # records that were numbered differently, before a repeat is worth a question


def judge_invariants(world: World, change: Change) -> None:
    fields = change.fields if change.before else list(change.after.data)
    _judge_supplies(world, change, fields)
    _judge_ceiling(world, change)
    if change.record is change.move.target:
        _judge_spans(world, change, fields)
        _judge_duplicates(world, change, fields)
    _judge_version(world, change)


def _judge_supplies(world: World, change: Change, fields: list[str]) -> None:
    move, resource = change.move, change.record.resource
    for name in fields:
        if (amount(change.new(name)) or 0) >= 0 or (amount(change.old(name)) or 0) < 0 or name in move.body:
            continue
        described = world.schema_of(resource).at((name,)).description
        if (terms.is_supply(name) or name.endswith(("ount", "otal"))) and not effects.may_be_negative(described):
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


def _judge_ceiling(world: World, change: Change) -> None:
    """More is in use than there is room for, and that was not so before."""
    record, look = change.record, change.after
    ceilings = [name for name in look.data if terms.is_ceiling(name) and amount(look.data[name])]
    for name in filter(terms.is_usage, look.data) if len(ceilings) == 1 and change.fields else ():
        ceiling = ceilings[0]
        is_over = (amount(change.new(name)) or 0) > (amount(change.new(ceiling)) or 0)
        was_over = (amount(change.old(name)) or 0) > (amount(change.old(ceiling)) or 0)
        if is_over and not was_over and name in world.experience.habits[record.resource].computed:
            accuse(
                world,
                "limit-exceeded",
                f"number({look.of(name)}) <= number({look.of(ceiling)})",
                f"The {record.resource.label}'s {name} exceeds its {ceiling}.",
                given=f"{change.move.name}.ok and {look.shows}",
                ground="guess",
                blame=change.move.operation,
                field=ceiling,
            )


def _judge_spans(world: World, change: Change, fields: list[str]) -> None:
    resource, notes = change.record.resource, world.experience.notes
    if ("spans", resource) not in notes:
        notes["spans", resource] = list(terms.spans(change.after.data))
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
        if name in change.move.body or is_empty(value) or not names.only_grows(name) or terms.is_amount(name):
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
    if before is None or not change.fields:
        return
    # What is computed from other records need not move a version. It does change the representation.
    own = (
        [name for name in change.fields if name in move.body or names.is_state(name)]
        if change.record is move.target
        else []
    )
    tag = before.outcome.view["headers"].get("etag")
    if tag and (own or not tag.startswith("W/")):
        is_sure = bool(own) and not tag.startswith("W/")
        old, new = f"{before.name}.headers.etag", f"{after.name}.headers.etag"
        _expect_new(world, change, "ETag", old, new, (own or change.fields)[0], "consistency" if is_sure else "guess")
    schema = world.schema_of(change.record.resource)
    for name in filter(terms.is_version, before.data) if own else ():
        if name not in change.record.written and not writes.is_conditional(schema.at((name,)).description):
            _expect_new(world, change, name, before.of(name), after.of(name), own[0], "guess")


def _expect_new(world: World, change: Change, mark: str, old: str, new: str, changed: str, ground: Ground) -> None:
    resource, outcome = change.record.resource, change.after.outcome
    if outcome.value(old) != outcome.value(new):
        world.experience.count("versioned", resource, mark)
    elif world.experience.times("versioned", resource, mark) >= 3:
        accuse(
            world,
            "version-unchanged",
            f"{new} != {old}",
            f"The {resource.label}'s {changed} changed, and its {mark} did not.",
            given=f"{change.move.name}.ok and {change.both_show} and not {change.kept(changed)}",
            ground=ground,
            blame=change.move.operation,
            cause=f"{resource.kind} {mark}",
        )
