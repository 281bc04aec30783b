"""What was sent is stored, and what a write answers is what a read then shows."""

import re
from collections.abc import Iterator
from typing import Any

from restwright.dates import has_clock, has_zone
from restwright.discovery import Field
from restwright.explorer.accusing import accuse
from restwright.explorer.intents import Spot, part_at, parts
from restwright.explorer.judges.change import Change, is_empty, is_steady
from restwright.explorer.records import Move, Record
from restwright.explorer.world import World
from restwright.probes.writing import is_readable
from restwright.readers import effects
from restwright.readers.attributes import fields_of, fields_place
from restwright.readers.forms import is_clock_or_duration
from restwright.readers.prose import names, writes
from restwright.scenario import MISSING, Ground, at
from restwright.scenario.sameness import same
from restwright.scenario.values import is_number

_PLAIN = re.compile(r"[a-z0-9]+")


def judge_stored(world: World, change: Change) -> None:
    move, record = change.move, change.record
    echo = echo_of(world, move, record)
    for field in readable_fields(world, move, record):
        sent, stored = part_at(move.outcome.view["request"], field.place), change.after.data.get(field.name, MISSING)
        if _matches(stored, sent):
            _note_kept(world, change, field, sent)
        elif sent is None:
            _judge_null(world, change, field)
        elif not writes.is_conditional(field.description) or echo is not None:
            for spot in _lost_parts(stored, sent):
                _judge_part(world, change, field, spot, echo)
    if echo is not None and move.outcome.status != 202:
        _judge_echo(world, change, echo)


def readable_fields(world: World, move: Move, record: Record) -> list[Field]:
    """The inputs of a move that a read of the record should show."""
    form, notes = world.forms.of(move.operation), world.experience.notes
    key = ("readable", move.operation, record.resource)
    if key not in notes:
        inputs = [f for f in form.fields.values() if f.in_body and not (f.is_precondition or f.is_secret)]
        shown = world.schema_of(record.resource)
        notes[key] = [f for f in inputs if is_readable(world.client, record.resource, f, record.data, shown)]
    return [field for field in notes[key] if field.name in move.body]


def echo_of(world: World, move: Move, record: Record) -> Spot | None:
    """Where the answer to a write shows the record's fields, if it does."""
    traits, body = world.client.memory.traits[record.resource], move.outcome.body
    if not isinstance(body, dict) or traits.identity not in record.data:
        return None
    for place in ((), *((name,) for name in body)):
        shown = part_at(body, place)
        if isinstance(shown, dict) and shown.get(traits.identity) == record.data[traits.identity]:
            fields = fields_of(shown)
            is_the_record = len(fields.keys() & record.data.keys()) >= 0.8 * len(fields)
            return (*place, *fields_place(shown)) if is_the_record else None
    return None


def _matches(stored: Any, sent: Any) -> bool:
    return bool(stored == sent or (stored is MISSING and not sent) or same(stored, sent))


def _note_kept(world: World, change: Change, field: Field, sent: Any) -> None:
    record = change.record
    if is_empty(sent):
        record.written.discard(field.name)
    else:
        record.written.add(field.name)
    if change.before is None or field.name in change.fields:
        world.experience.count("cleared" if sent is None else "kept", change.move.operation, field.name)
        world.experience.count("cleared" if sent is None else "kept", record.resource, field.name)
        world.experience.counts["cleared", change.move.operation] += sent is None and change.before is not None


def _lost_parts(stored: Any, sent: Any) -> Iterator[Spot]:
    """The scalars in a value that are not stored. Keys that the record does not show at all are taken to be hidden."""
    if not any(isinstance(part, dict) for _, part in parts(sent)):
        yield ()
    elif isinstance(sent, dict) and isinstance(stored, dict):
        for name in sent.keys() & stored.keys():
            if not _matches(stored[name], sent[name]):
                yield from ((name, *spot) for spot in _lost_parts(stored[name], sent[name]))
    elif isinstance(sent, list) and isinstance(stored, list) and len(sent) == len(stored):
        for index, item in enumerate(sent):
            for name in item if isinstance(item, dict) else ():
                shown = [other[name] for other in stored if isinstance(other, dict) and name in other]
                if shown and not any(_matches(value, item[name]) for value in shown):
                    yield index, name
    else:
        yield ()


def _judge_part(world: World, change: Change, field: Field, spot: Spot, echo: Spot | None) -> None:
    move, inner = change.move, (field.name, *spot)
    sent = part_at(move.outcome.view["request"], (*field.place, *spot))
    stored = part_at(change.after.data, inner)
    asked, given = move.sent((*field.place, *spot)), f"{move.name}.ok and {change.after.shows}"
    ground: Ground = "consistency"
    if echo is not None and sent is not None and _matches(part_at(move.outcome.body, (*echo, *inner)), sent):
        given += f" and same({at(f'{move.name}.body', (*echo, *inner))}, {asked})"
    elif _is_suspect(world, change, field, spot, stored, sent):
        ground = "consistency" if _keeps_the_clock(stored, sent) else "guess"
    else:
        return
    name = ".".join(key for key in inner if isinstance(key, str))
    summary = f"The {change.record.resource.label}'s {name} was accepted but does not read back."
    claim = f"same({change.after.of(*inner)}, {asked})"
    accuse(world, "lost-write", claim, summary, given=given, ground=ground, blame=move.operation, field=name)


def _is_suspect(world: World, change: Change, field: Field, spot: Spot, stored: Any, sent: Any) -> bool:
    """The service openly shows another value. That is worth a question if it keeps this field at other times."""
    move, times = change.move, world.experience.times
    form = world.forms.of(move.operation)
    if sent is None or names.is_state(field.name) or writes.is_conditional(field.schema.at(spot).description):
        return False
    if is_clock_or_duration(sent):
        return False
    if writes.is_conditional(field.description) or any(place[0] == "query" for place in move.places):
        return False
    if effects.speaks_of(move.operation, field.name) and writes.is_conditional(move.operation.description):
        return False
    if times("kept", move.operation, field.name) < 2:
        # An action's input may only share its name with a field; a sibling that never keeps it is another matter.
        is_sibling = (form.is_update or form.creates) and times("kept", change.record.resource, field.name) >= 3
        if not is_sibling or len(form.fields) > 14:
            return False
    was = part_at(change.before.data, (field.name, *spot)) if change.before else MISSING
    if form.is_action and isinstance(sent, list):  # it may add to the list
        return not isinstance(stored, list) or not all(any(same(ours, item) for ours in stored) for item in sent)
    if form.is_action and stored != was:
        return False
    if sent == "" or (is_number(sent) and names.is_rewritten(field.name)):
        return False
    if is_number(sent) and is_number(stored) and stored == round(sent, 1):
        return False
    if is_empty(stored) or stored == was or not isinstance(sent, str | list) or field.schema.at(spot).enum:
        return True
    if isinstance(sent, list):
        return all(not isinstance(item, str) or _PLAIN.fullmatch(item) for item in sent) and len(stored) < len(sent)
    if has_clock(sent):
        return _keeps_the_clock(stored, sent)
    return isinstance(stored, str) and not names.is_rewritten(field.name) and _is_damaged(stored, sent)


def _keeps_the_clock(stored: Any, sent: Any) -> bool:
    """The offset was replaced, and the time of day kept: another instant."""
    return has_clock(sent) and has_clock(stored) and stored[:16] == sent[:16] and has_zone(stored)


def _is_damaged(stored: str, sent: str) -> bool:
    garbled = "\ufffd" in stored or "Ã" in stored or ("?" in stored and "?" not in sent)
    return garbled or sent.startswith(stored) or (sent.isdecimal() and stored == sent.lstrip("0"))


def _judge_null(world: World, change: Change, field: Field) -> None:
    """An update that clears one field with null clears the others too."""
    move = change.move
    if not change.before or field.name in change.fields or not world.experience.times("cleared", move.operation):
        return
    if writes.null_keeps(move.operation, field.description) or not field.schema.nullable:
        return
    shown = world.sample_of(change.record.resource).get(field.name, MISSING)
    if is_empty(shown):  # a new record does without it
        accuse(
            world,
            "null-ignored",
            f"same({change.after.of(field.name)}, null)",
            f"The {change.record.resource.label}'s {field.name} was set to null but keeps its value.",
            given=f"{move.name}.ok and {move.sent(field.place)} == null and {change.after.shows}",
            ground="guess",
            blame=move.operation,
            field=field.name,
        )


def _judge_echo(world: World, change: Change, echo: Spot) -> None:
    move, record = change.move, change.record
    answered = part_at(move.outcome.body, echo)
    for name, value in answered.items():
        stored = change.after.data.get(name, MISSING)
        if stored == value or stored is MISSING or isinstance(value, dict) or not is_steady(world, record, name):
            continue
        if same(stored, value) or (name in move.body and same(value, move.body[name])):
            continue
        # If neither shows the old value, the service may be working on it; an answer may also leave things out.
        unsaved = change.before is not None and stored == change.old(name) and not is_empty(value)
        outdated = change.before is not None and value == change.old(name) and name in move.body
        if not (unsaved or outdated or (is_number(value) and is_number(stored))):
            continue
        if unsaved and is_empty(stored) and not world.experience.times("shown", record.resource, name):
            continue  # such as a secret that is shown only once
        accuse(
            world,
            "views-disagree",
            f"same({change.after.of(name)}, {at(f'{move.name}.body', (*echo, name))})",
            f"The {record.resource.label}'s {name} in the answer to a write differs from the one read right after it.",
            given=f"{move.name}.ok and {change.after.shows}",
            ground="consistency" if (unsaved and not is_empty(stored)) or outdated else "guess",
            blame=move.operation,
            field=name,
        )
        return
    for name in change.fields:
        world.experience.counts["shown", record.resource, name] |= not is_empty(change.new(name))
