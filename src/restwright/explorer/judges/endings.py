"""What becomes of a record that is deleted or cancelled, of what it took from others, and of what depends on it."""

from restwright.explorer.accusing import accuse
from restwright.explorer.intents import parts
from restwright.explorer.judges.change import Change, amount
from restwright.explorer.judges.states import named_states
from restwright.explorer.world import Record, World
from restwright.readers import effects
from restwright.readers.prose import names, writes


def judge_deletion(world: World, change: Change, changes: list[Change]) -> None:
    move, resource = change.move, change.record.resource
    if change.is_removal:
        world.experience.count("removes", move.operation)
        for other in changes:
            if change.record in other.record.links and other.after.data:
                _judge_dependent(world, change, other)
    is_usually_hard = world.experience.times("removes", move.operation) and not writes.deletes_softly(move.operation)
    if not change.has_effect and is_usually_hard:
        summary = f"The {resource.label} is still there after it was deleted."
        given = f"{move.name}.ok and {move.name}.status != 202"
        accuse(world, "delete-ignored", f"not ({change.after.shows})", summary, given=given, blame=move.operation)


def _judge_dependent(world: World, deletion: Change, dependent: Change) -> None:
    """It is still there, and still names the deleted record. That is right for a record of the past."""
    move, gone, record = deletion.move, deletion.record, dependent.record
    identity = world.client.memory.traits[gone.resource].identity
    key = deletion.old(identity)
    stem = gone.resource.name.rpartition("_")[2][:5]
    spots = [
        spot for spot, value in parts(dependent.after.data) if value == key and key is not None and spot != ("id",)
    ]
    spot = next((spot for spot in spots if len(str(key)) > 8 or stem in str(spot).lower()), None)
    states = [state.word for state in named_states(world, record.resource, dependent.after.data)]
    if spot is None or any(map(effects.is_over, states)) or effects.keeps_dependents(move.operation):
        return
    if _is_closed(dependent) or (not states and effects.is_ledger_entry(record.resource.name)):
        return
    refusal = move.operation.responses.get("409")
    promise = effects.deals_with_dependents(move.operation) or (refusal.description if refusal else "")
    is_required = any(link.input.required for _, link in record.history[0].intent.links() if link.record == gone.number)
    if deletion.before and (promise or not is_required):
        accuse(
            world,
            "deleted-in-use" if refusal else "orphan",
            f"not ({dependent.after.shows}) or {dependent.after.of(*spot)} != {deletion.before.of(identity)}",
            f"A {record.resource.label} is left with the {gone.resource.label} that was deleted.",
            given=f"{move.name}.ok and {deletion.after.absent}",
            ground="guess",
            blame=move.operation,
            field=record.resource.name,
            quote=promise,
        )


def _is_closed(change: Change) -> bool:
    """Without a state, a time such as `returned_at` tells that it is over."""
    return any(value and effects.is_over(name.partition("_")[0]) for name, value in change.after.data.items())


def note_takings(changes: list[Change]) -> None:
    """Remember what a write to one record did to the others."""
    for change in changes:
        target = change.move.target
        if target and change.record is not target and change.before and change.after.data:
            target.effects.setdefault(change.record, {})[change.move] = change.before, change.after


def judge_restoration(world: World, change: Change) -> None:
    """Over its whole life, a record that ends cancelled or deleted has taken nothing."""
    record, move = change.record, change.move
    states = [
        state for state in named_states(world, record.resource, change.after.data) if state.field in change.fields
    ]
    if not change.is_removal and not any(effects.gives_back(state.word) for state in states):
        return
    for other, seen in record.effects.items():
        if move not in seen or not _was_always_watched(world, record, other):
            continue
        for name in world.experience.habits[other.resource].computed:
            steps = [
                (amount(after.data.get(name)) or 0) - (amount(before.data.get(name)) or 0)
                for before, after in seen.values()
            ]
            habit = ("restores", record.resource, other.resource, name)
            if not any(steps) or names.only_grows(name) or names.moves_by_itself(name) or effects.is_mean(name):
                continue
            if abs(sum(steps)) < 0.005:
                world.experience.count(*habit)
            elif not _was_used(record) and (world.experience.times(*habit) or effects.is_stock(name)):
                moves = [
                    f"number({after.of(name)} or 0) - number({before.of(name)} or 0)" for before, after in seen.values()
                ]
                accuse(
                    world,
                    "not-restored",
                    f"{' + '.join(moves)} == 0",
                    f"The {other.resource.label}'s {name} is not restored when the {record.resource.label} is undone.",
                    given=f"{move.name}.ok",
                    ground="guess",
                    blame=move.operation,
                    field=name,
                )


def _was_always_watched(world: World, record: Record, other: Record) -> bool:
    """No write that may have moved the other's figures on this record's behalf went unseen."""
    times = world.experience.times
    for move in world.moves:
        is_its_own = move.outcome.ok and (move.target is record or record in move.named)
        relation = (move.operation, other.resource, other in move.named)
        is_harmless = times("watched", *relation) and not times("changes", *relation)
        if is_its_own and move not in record.effects[other] and not is_harmless:
            return False
    return True


def _was_used(record: Record) -> bool:
    """What was shipped or completed before it ended may well not come back."""
    return any(effects.is_consumption(move.operation) for move in record.history[1:-1])
