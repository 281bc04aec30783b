"""A request about several records of one kind does to each what it does to the first."""

from restwright.explorer.accusing import accuse
from restwright.explorer.intents import part_at
from restwright.explorer.judges.change import Change
from restwright.explorer.judges.states import named_states
from restwright.explorer.records import Move
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.scenario.sameness import same


def judge_batch(world: World, move: Move, changes: list[Change]) -> None:
    form = world.forms.of(move.operation)
    if not form.is_action or move.outcome.status in (202, 207):
        return
    by_record = {change.record.number: change for change in changes if change.before}
    listed = [(spot, by_record[link.record]) for spot, link in move.intent.links() if link.record in by_record]
    listed = [
        (spot, change) for spot, change in listed if change.record.resource is form.home and int in map(type, spot)
    ]
    for spot, change in listed:
        item = part_at(move.outcome.view["request"], spot[:-1])
        for name, sent in item.items() if isinstance(item, dict) and isinstance(spot[-1], str) else ():
            if name not in change.after.data or name == spot[-1]:
                continue
            if same(change.new(name), sent):
                world.experience.counts["kept in a batch", move.operation, name] += name in change.fields
            elif name not in change.fields and not change.has_effect and _reports_a_failure(move):
                break
            elif name not in change.fields and (
                change.has_effect or world.experience.times("kept in a batch", move.operation, name)
            ):
                accuse(
                    world,
                    "lost-write",
                    f"same({change.after.of(name)}, {move.sent((*spot[:-1], name))})",
                    f"The {name} of one record in the batch was accepted but does not read back.",
                    given=f"{move.name}.ok and {change.after.shows}",
                    ground="guess",
                    blame=move.operation,
                    field=name,
                )
    members = [change for spot, change in listed if isinstance(spot[-1], int)]
    if len(members) > 1 and not _reports_a_failure(move):
        _judge_members(world, move, members)


def _reports_a_failure(move: Move) -> bool:
    return effects.reports_failures(move.outcome.body)


def _judge_members(world: World, move: Move, members: list[Change]) -> None:
    """Two records in the same state come out of a batch in the same state."""
    done = next((change for change in members if change.has_effect), None)
    spared = next((change for change in members if not change.has_effect), None)
    if not (done and spared and done.before and spared.before) or world.dependents(spared.record):
        return
    resource = done.record.resource
    if list(named_states(world, resource, done.before.data)) != list(named_states(world, resource, spared.before.data)):
        return
    differing = [name for name in done.fields if done.old(name) == spared.old(name)]
    if done.is_removal:
        claim, given = f"not ({spared.after.shows})", done.after.absent
    elif differing:
        claim, given = f"not {spared.kept(differing[0])}", f"not {done.kept(differing[0])}"
    else:
        return
    summary = f"It changes one {resource.label} of a batch, and silently passes over another that is just like it."
    accuse(
        world, "lost-write", claim, summary, given=f"{move.name}.ok and {given}", ground="guess", blame=move.operation
    )
