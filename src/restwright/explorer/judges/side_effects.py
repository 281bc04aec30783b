"""A write changes what it is about, and nothing else. One that is refused changes nothing at all."""

from typing import Any

from restwright.dates import is_date
from restwright.discovery import Field
from restwright.explorer.accusing import accuse
from restwright.explorer.judges.change import Change, is_empty
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.readers.keys import part_at, record_place
from restwright.readers.prose import names, writes
from restwright.scenario import Ground, at
from restwright.scenario.sameness import same
from restwright.scenario.values import is_number


def judge_refusal(world: World, change: Change) -> None:
    move, record = change.move, change.record
    if not change.has_effect or change.before is None or move.outcome.status in (0, 402, 408, 502, 503, 504):
        return
    # A service may count failed attempts, or note why the last one failed.
    telling = [name for name in change.fields if name in record.written or name in move.body or terms.is_supply(name)]
    if change.is_removal:
        claim, given = change.after.shows, change.before.shows
    else:
        claim, given = " and ".join(map(change.kept, telling or change.fields)), change.both_show
    how = "was refused" if move.outcome.refused else "crashed"
    accuse(
        world,
        "refused-write-applied",
        claim,
        f"A request that {how} still changed the {record.resource.label}.",
        given=f"not {move.name}.ok and {given}",
        ground="consistency" if telling or change.is_removal else "guess",
        blame=move.operation,
    )


def judge_rehearsal(world: World, change: Change, flag: str) -> None:
    if change.fields:
        accuse(
            world,
            "refused-write-applied",
            " and ".join(map(change.kept, change.fields)),
            f"A request with {flag} still changed the {change.record.resource.label}.",
            given=f"{change.move.name}.ok and {change.both_show}",
            ground="guess",
            blame=change.move.operation,
            field=flag,
        )


def judge_subject(world: World, change: Change) -> None:
    """Fields that the write did not mention."""
    move, record = change.move, change.record
    form = world.forms.of(move.operation)
    offered = {field.name: field for field in form.fields.values() if field.in_body}
    is_whole = move.operation.method == "PUT" and not writes.keeps_the_rest(move.operation)
    for name in change.fields:
        if name in move.body and name in offered and form.is_update:
            _judge_merge(world, change, offered[name])
        if name in move.body or (name in offered and (is_whole or writes.resets_the_rest(move.operation))):
            continue
        if form.is_update:
            ground = _ground_in_update(world, change, name, is_whole)
        else:
            is_lost = name in record.written and _is_reset(world, change, name) and not names.is_state(name)
            is_meant = effects.may_clear(move.operation) or effects.speaks_of(move.operation, name)
            is_data = not isinstance(change.old(name), bool) and not (
                is_number(change.old(name)) and change.new(name) == 0
            )
            ground = "guess" if is_lost and is_data and not is_meant and not form.is_deletion else None
        if ground:
            summary = f"{'An update' if form.is_update else 'An action'} that did not mention {name} changed it."
            given = f"{move.name}.ok and {change.both_show}"
            accuse(
                world,
                "update-clobbers",
                change.kept(name),
                summary,
                given=given,
                ground=ground,
                blame=move.operation,
                field=name,
            )
            return


def _judge_merge(world: World, change: Change, field: Field) -> None:
    """An object is replaced whole, unless the document says that it is merged."""
    move, name = change.move, field.name
    old, new, sent = change.old(name), change.new(name), move.body[name]
    if not (change.before and isinstance(old, dict) and isinstance(new, dict) and isinstance(sent, dict) and sent):
        return
    left_out = [key for key, value in old.items() if key not in sent and not is_empty(value)]
    lost = [key for key in left_out if is_empty(new.get(key))]
    promise = effects.merges(field.description, move.operation.prose, str(move.outcome.step.media_type))
    if lost and promise:
        accuse(
            world,
            "update-clobbers",
            f"{change.after.of(name, lost[0])} == {change.before.of(name, lost[0])}",
            f"An update of {name} drops the keys that it leaves out.",
            given=f"{move.name}.ok and {change.both_show}",
            ground="guess",
            blame=move.operation,
            field=name,
            quote=promise,
        )


def _ground_in_update(world: World, change: Change, name: str, is_whole: bool) -> Ground | None:
    move, record, old = change.move, change.record, change.old(name)
    if terms.marks_birth(name) and not is_empty(old):
        return "guess"
    if not _is_reset(world, change, name) or names.follows_a_rename(name):
        return None
    described = world.schema_of(record.resource).at((name,)).description
    if effects.speaks_of(move.operation, name) or writes.is_conditional(described):
        return None
    # A new state, kind or owner may take other fields with it, and a new amount what is computed from it.
    sent = [move.body[other] for other in change.fields if other in move.body]
    form = world.forms.of(move.operation)
    is_plain = all(
        field.is_free_text or (field.is_number and field in form.data and not is_number(old))
        for field in form.fields.values()
        if field.in_body and field.name in change.fields and field.name in move.body
    )
    if name in record.written and not names.is_state(name):
        switches = any(names.is_state(other) for other in change.fields)
        return None if switches else "consistency" if is_plain and not is_whole and all(sent) else "guess"
    is_announced = isinstance(old, str) and effects.speaks_of(move.operation, str(change.new(name)))
    is_derived = any(isinstance(value, str) and not value for value in sent) or not all(sent)
    return "guess" if is_plain and not is_announced and not is_derived and not is_number(old) else None


def _is_reset(world: World, change: Change, name: str) -> bool:
    """It went from a value to none, or back to where a new record starts."""
    new, resource = change.new(name), change.record.resource
    if is_empty(change.old(name)):
        return False
    default = world.schema_of(resource).at((name,)).get("default")
    return is_empty(new) or new in (default, world.sample_of(resource).get(name))


def judge_relative(world: World, change: Change, is_concerned: bool) -> None:
    """A record that the write was not about. It is concerned if it is linked to one that the write named."""
    move, record = change.move, change.record
    form, target = world.forms.of(move.operation), move.target
    given = f"{move.name}.ok and {change.both_show}"
    if change.is_removal and not is_concerned and change.before:
        summary = f"A request about other records removed this {record.resource.label}."
        given = f"{move.name}.ok and {change.before.shows}"
        accuse(world, "bystander-changed", change.after.shows, summary, given=given, blame=move.operation)
        return
    if record in move.named and (form.is_action or form.creates):
        lost = [n for n in change.fields if n in record.written and _is_text(change.old(n)) and is_empty(change.new(n))]
        damaged = [name for name in lost if not effects.speaks_of(move.operation, name)]
    elif form.is_deletion and is_concerned:
        damaged = []
    else:
        damaged = [name for name in change.fields if name in record.written and _is_text(change.old(name))]
        damaged = [name for name in damaged if not _names_a_state_or_record(world, change, name)]
    if damaged:
        is_peer = target is not None and target.resource is record.resource
        if is_peer or not is_concerned or is_empty(change.new(damaged[0])):
            summary = f"A request about another record changed this {record.resource.label}'s {damaged[0]}."
            ground: Ground = "guess" if is_concerned else "consistency"
            claim = change.kept(damaged[0])
            accuse(world, "bystander-changed", claim, summary, given=given, ground=ground, blame=move.operation)
    elif form.is_update and target in record.links and target not in record.parents:
        _judge_history(world, change)


def _is_text(value: Any) -> bool:
    return isinstance(value, str | dict) or (isinstance(value, list) and all(isinstance(item, str) for item in value))


def _names_a_state_or_record(world: World, change: Change, name: str) -> bool:
    creator = world.client.creator(change.record.resource)
    references = world.forms.of(creator).references if creator else {}
    is_reference = names.is_id(name) or any(place[-1] == name for place in references)
    return is_reference or names.is_state(name) or isinstance(change.old(name), dict)


def _judge_history(world: World, change: Change) -> None:
    """An order keeps the prices at which it was placed."""
    move, resource = change.move, change.record.resource
    schema = world.schema_of(resource)
    amounts = [name for name in change.fields if is_number(change.old(name)) and not terms.is_supply(name)]
    if not amounts or any(isinstance(value, str) and same(value, "draft") for value in change.after.data.values()):
        return
    texts = [move.operation.prose, schema.description, *(schema.at((name,)).description for name in amounts)]
    promise = effects.snapshot(*texts, *(creator.prose for creator in resource.creators))
    if promise or terms.is_ledger_entry(resource.name):
        assert move.target
        accuse(
            world,
            "history-rewritten",
            change.kept(amounts[0]),
            f"Changing the {move.target.resource.label} changed the {amounts[0]} of an earlier {resource.label}.",
            given=f"{move.name}.ok and {change.both_show}",
            ground="guess",
            blame=move.operation,
            field=resource.name,
            quote=promise,
        )


def judge_copy(world: World, original: Change) -> None:
    """The copy that an answer shows has what the client wrote into the original."""
    move, before, resource = original.move, original.before, original.record.resource
    place = record_place(move.outcome.body, resource.name)
    copy = part_at(move.outcome.body, place)
    if before is None or not isinstance(copy, dict):
        return
    written = [name for name in sorted(original.record.written) if name not in move.body and name in copy]
    lost = [name for name in written if is_empty(copy[name]) and not is_empty(original.old(name))]
    # Dates, owners and states are often reset on purpose.
    lost = [
        name
        for name in lost
        if not (names.is_id(name) or is_date(original.old(name)) or effects.speaks_of(move.operation, name))
    ]
    if lost and len(lost) < len(written):
        accuse(
            world,
            "lost-write",
            f"same({at(f'{move.name}.body', (*place, lost[0]))}, {before.of(lost[0])})",
            f"A copy of the {resource.label} lacks its {lost[0]}.",
            given=f"{move.name}.ok and {move.name}.status != 202 and {before.shows}",
            ground="guess",
            blame=move.operation,
            field=lost[0],
        )
