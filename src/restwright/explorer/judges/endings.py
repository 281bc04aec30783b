"""What becomes of a record that is deleted or cancelled, of what it took from others, and of what depends on it."""

from restwright.explorer.accusing import accuse
from restwright.explorer.intents import parts
from restwright.explorer.judges.change import Change, amount, is_figure
from restwright.explorer.judges.states import named_states
from restwright.explorer.records import Look, Move, Record
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.readers.prose import writes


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
    if spot is None or any(map(terms.is_over, states)) or effects.keeps_dependents(move.operation):
        return
    if _is_closed(dependent) or (not states and terms.is_ledger_entry(record.resource.name)):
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
    return any(value and terms.is_over(name.partition("_")[0]) for name, value in change.after.data.items())


def note_effects(changes: list[Change]) -> None:
    """Remember what a write to a record, or to a part of it, did to the others."""
    for change in changes:
        target = change.move.target
        for record in target.lineage if target and change.before and change.after.data else ():
            if change.before and record not in change.record.lineage:
                record.effects.setdefault(change.record, {})[change.move] = change.before, change.after


def judge_restoration(world: World, change: Change) -> None:
    """Over its whole life, a record that ends cancelled or deleted has taken nothing."""
    record, move = change.record, change.move
    if not record.links and not any(record in other.parents for other in world.records):
        return  # neither it nor a part of it refers to anything that it could have taken from
    states = [
        state for state in named_states(world, record.resource, change.after.data) if state.field in change.fields
    ]
    if not change.is_removal and not any(terms.gives_back(state.word) for state in states):
        return
    for other in [other for other, seen in record.effects.items() if move in seen and record not in other.links]:
        periods = [] if _was_repriced(world, record, other) else _periods(world, record, other, move)
        for name in world.experience.habits[other.resource].computed if periods else ():
            if not is_figure(name, other.data.get(name)) or terms.is_mean(name):
                continue
            if not all(amount(look.data.get(name)) is not None for period in periods for look in period):
                continue
            steps = [(amount(after.data[name]) or 0) - (amount(before.data[name]) or 0) for before, after in periods]
            habit = ("restores", record.resource, other.resource, name)
            if abs(sum(steps)) < 0.005:
                world.experience.counts[habit] += any(steps)
            elif not _was_used(record) and (
                world.experience.times(*habit) or terms.is_stock(name) or terms.is_usage(name)
            ):
                moves = [f"number({after.of(name)}) - number({before.of(name)})" for before, after in periods]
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


def _was_repriced(world: World, record: Record, other: Record) -> bool:
    """Something else that the record refers to was edited meanwhile, so its share of the other may have changed."""
    edits = [move for link in record.links if link is not other for move in link.history]
    since = record.instance.outcome.serial
    return any(move.outcome.serial > since and world.forms.of(move.operation).is_update for move in edits)


def _periods(world: World, record: Record, other: Record, last: Move) -> list[tuple[Look, Look]]:
    """Looks at the other record before and after all that was done on this one's behalf; none if some went unseen."""
    seen, times = record.effects[other], world.experience.times
    done = [move for move in world.moves if move.outcome.ok and move is not other.history[0]]
    own = [move for move in done if record in move.named or (move.target and record in move.target.lineage)]

    def is_harmless(move: Move) -> bool:
        relation = (move.operation, other.resource, other in move.named)
        return times("spares", *relation) >= 2 and not times("changes", *relation)

    if all(move in seen or is_harmless(move) for move in own):
        return list(seen.values())
    later = done[sum(move.outcome.serial < other.instance.outcome.serial for move in done) :]
    if all(
        move in own or ((is_harmless(move) or move.made) and other not in world.concerned(move.named)) for move in later
    ):
        made = other.as_made
        return [(made, seen[last][0]), seen[last]]
    return []


def _was_used(record: Record) -> bool:
    """What was shipped or completed before it ended may well not come back."""
    return any(effects.is_consumption(move.operation) for move in record.history[1:-1])
