"""Keeping track of records with as few reads as will do, for an exploration that judges nothing."""

from typing import Any

from restwright.explorer.intents import Intent, part_at
from restwright.explorer.judges.change import Change, change_of
from restwright.explorer.judges.states import Situation, learn_states, state_of
from restwright.explorer.records import Look, Move, Record
from restwright.explorer.world import World
from restwright.readers.keys import record_place
from restwright.runner import Episode
from restwright.scenario import at

_MAX_RELATIVES = 5
_FRAGILE = ("unicode", "punctuation", "longest", "null", "zero", "false", "empty", "evening")  # sorts of value
_SHOWN_SHARE = 0.9  # of a record's fields, which an answer must have to stand for a read


def last_looks(world: World, intent: Intent) -> Episode[dict[Record, Look]]:
    """What is known of the records that a write concerns. Only what has been read before can turn out stale."""
    subject = world.subject_of(intent)
    if subject and world.experience.count("read first", intent.operation) < 1:
        yield from world.look(subject, "before")
    concerned = world.concerned([world.records[number] for number in intent.records])
    for record in concerned:
        if record.look is None and len(record.history) == 1:  # it was made only as set-up
            record.look = record.living = _shown(world, record.history[0], record)
    return {record: record.look for record in concerned if record.look and record.look.data}


def glance(world: World, move: Move, before: dict[Record, Look], old: dict[Record, Situation]) -> Episode[list[Change]]:
    """After a write: its record, and those relatives that it may well have changed."""
    target, changes = move.target, []
    relatives = [record for record in before if record is not target][:_MAX_RELATIVES]
    if not move.outcome.ok:
        relatives = []
    situation = old.get(move.subject) if move.subject else None
    for record in [*filter(None, [target]), *relatives]:
        relation = (move.operation, record.resource, record in move.named)
        theirs = old[record].coarse if record in old and move.subject and move.subject.deleted else None
        is_new = not world.experience.count("glanced", *relation, situation and situation.coarse, theirs)
        if record is target:
            after = yield from _look_at_target(world, move, record, is_new)
        elif is_new or (
            world.experience.times("changes", move.operation, record.resource)
            and not world.experience.times("keeps state", *relation, old[record].values)
        ):
            after = yield from world.look(record, "after")
        else:
            continue
        if after is None:
            continue
        change = change_of(world, move, record, before.get(record), after)
        changes.append(change)
        if after.data and move.outcome.ok:
            learn_states(world, change)
        if change.fields:
            world.experience.count("changes", move.operation, record.resource)
        if record in old and state_of(world, record).values == old[record].values:
            world.experience.count("keeps state", *relation, old[record].values)
    return changes


def _look_at_target(world: World, move: Move, record: Record, is_new: bool) -> Episode[Look | None]:
    """An answer may echo what was not stored, so each new sort of input is read back."""
    sorts = [*((place, "") for place in move.places), *(pair for pair in move.intent.choices if pair[1] in _FRAGILE)]
    counts = [world.experience.count("read back", move.operation, *sort) for sort in sorts]
    shown = _shown(world, move, record) if move.outcome.ok else None
    if move.made and not shown and not is_new and 0 not in counts and record.data:
        return None
    if shown is None or is_new or 0 in counts:
        return (yield from world.look(record, "after"))
    record.look = record.living = shown
    record.unseen = []
    return shown


def _shown(world: World, move: Move, record: Record) -> Look | None:
    """The record as the answer to a write gives it."""
    place = record_place(move.outcome.body, record.resource.name)
    data: Any = part_at(move.outcome.body, place)
    traits = world.client.memory.traits.get(record.resource)
    if not isinstance(data, dict) or traits is None or record.deleted or record.is_pending:
        return None
    is_whole = len(data.keys() & traits.sample.keys()) >= _SHOWN_SHARE * len(traits.sample)
    if not is_whole or data.get(traits.identity) != record.data.get(traits.identity):
        return None
    return Look(move.outcome, at(f"{move.name}.body", place), data, "", world.clock)
