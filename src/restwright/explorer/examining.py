"""One judged step: look at the records that a request concerns, send it, look again, and call the judges."""

from dataclasses import dataclass, field

from restwright.discovery import Draft
from restwright.explorer.drawing import learn_from
from restwright.explorer.glancing import glance, last_looks
from restwright.explorer.intents import Intent, part_at
from restwright.explorer.judges import (
    access,
    bans,
    batches,
    endings,
    formulas,
    invariants,
    side_effects,
    states,
    stored,
)
from restwright.explorer.judges.change import Change, change_of
from restwright.explorer.records import Look, Move, Record
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.runner import Episode

_MAX_WATCHED = 4


@dataclass
class Examined:
    move: Move
    changes: list[Change] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.move.outcome.ok

    @property
    def has_effect(self) -> bool:
        return self.ok and (self.move.made is not None or any(change.has_effect for change in self.changes))

    def of(self, record: Record | None) -> Change | None:
        return next((change for change in self.changes if change.record is record), None)


def examine(world: World, intent: Intent, stem: str = "", is_ordinary: bool = True) -> Episode[Examined | None]:
    """A request that is not ordinary is expected to be refused: nothing is learned from it about how to succeed."""
    subject = world.subject_of(intent)
    if subject and world.forms.of(intent.operation).is_update and world.experience.judges:
        yield from world.current(subject)  # discovery may need a read too, and this one then serves
    draft = yield from world.draft(intent, stem)
    if draft is None:
        return None
    if not world.experience.judges:
        return (yield from _follow(world, intent, draft, is_ordinary))
    is_read = world.forms.of(intent.operation).is_read
    hidden = yield from access.hidden_records(world, intent)
    before = {} if is_read else (yield from _look_before(world, intent))
    old_states = {record: states.state_of(world, record) for record in before}
    concerned = world.concerned([world.records[number] for number in intent.records])
    move = yield from world.send(intent, draft)
    examined = Examined(move)
    if move.outcome.blocked:
        learn_from(world, move)
        return examined
    if not is_read and (move.outcome.ok or _deserves_a_look(world, move)):
        yield from _look_after(world, examined, before)
        _judge(world, examined, concerned)
    yield from access.judge_access(world, move, hidden, examined.changes)
    if is_ordinary:
        learn_from(world, move)
        bans.judge_states(world, move, before, examined.changes)
        _remember(world, examined, old_states)
    else:
        move.idle = True
    return examined


def _follow(world: World, intent: Intent, draft: Draft, is_ordinary: bool) -> Episode[Examined]:
    """The same without a judge: only what the next steps must know is looked at."""
    is_read = world.forms.of(intent.operation).is_read
    before = {} if is_read else (yield from last_looks(world, intent))
    old_states = {record: states.state_of(world, record) for record in before}
    move = yield from world.send(intent, draft)
    examined = Examined(move)
    if not is_read and not move.outcome.blocked and (move.outcome.ok or _is_a_new_refusal(world, move)):
        examined.changes = yield from glance(world, move, before, old_states)
    if is_ordinary:
        learn_from(world, move)
        _remember(world, examined, old_states)
    else:
        move.idle = True
    return examined


def _is_a_new_refusal(world: World, move: Move) -> bool:
    text = move.outcome.exchange.text if move.outcome.exchange else ""
    is_about_the_state = move.outcome.status != 422 and move.subject is not None
    return is_about_the_state and not world.experience.count(
        "refusal", move.operation, move.outcome.status, text.count(" ")
    )


def settle(world: World) -> Episode[None]:
    """Look at the records that only refused requests of one operation have concerned since they were last seen."""
    for record in reversed(world.records):
        before, refused = record.look, record.unseen
        if not before or not refused or any(m.outcome.ok or m.operation is not refused[0].operation for m in refused):
            continue
        if world.has_written_since(before):
            continue
        after = (yield from world.look(record, "after")) if record in refused[-1].named else None
        if after:
            change = change_of(world, refused[-1], record, before, after)
            if change.has_effect:
                after.outcome.step.after += [move.name for move in refused[-12:]]
                side_effects.judge_refusal(world, change)


def _look_before(world: World, intent: Intent) -> Episode[dict[Record, Look]]:
    """Records that this operation has never been seen to change are watched ever more seldom."""
    experience, operation = world.experience, intent.operation
    named = [world.records[number] for number in intent.records]
    subject, concerned = world.subject_of(intent), world.concerned(named)
    is_deletion = world.forms.of(operation).is_deletion
    watched = [subject] if subject else []
    for record in concerned:
        relation = (operation, record.resource, record in named)
        has_state = record in named and bool(experience.habits[record.resource].states)
        is_likely = experience.times("changes", *relation) and experience.is_due("likely", *relation, always=12)
        is_at_stake = subject is not None and (record in subject.effects or (is_deletion and subject in record.links))
        if record is not subject and (
            has_state or is_likely or is_at_stake or experience.is_due("watched", *relation, always=3)
        ):
            watched.append(record)
    looks = {}
    for record in [record for record in watched if not record.is_gone][:_MAX_WATCHED]:
        looks[record] = yield from world.current(record)
    home = world.forms.of(operation).home
    bystanders = [record for record in world.records if record.resource is home and record not in concerned]
    bystanders = [record for record in bystanders if record.is_live]
    if bystanders and experience.is_due("bystander", operation, always=3):
        record = world.rng.choice(bystanders)
        looks[record] = record.look if world.has_just_seen(record) else (yield from world.look(record, "before"))
    return {record: look for record, look in looks.items() if look and look.data}


def _deserves_a_look(world: World, move: Move) -> bool:
    text = move.outcome.exchange.text if move.outcome.exchange else ""
    return world.experience.is_due("refusal", move.operation, move.outcome.status, text.count(" "), always=3)


def _look_after(world: World, examined: Examined, before: dict[Record, Look]) -> Episode[None]:
    move = examined.move
    for record in [*filter(None, [move.made]), *before]:
        is_clear = move.outcome.ok or all(other.operation is move.operation for other in record.unseen)
        after = yield from world.look(record, "after")
        if after and is_clear:
            examined.changes.append(change_of(world, move, record, before.get(record), after))


def _judge(world: World, examined: Examined, concerned: list[Record]) -> None:
    move, changes = examined.move, examined.changes
    request = move.outcome.view["request"]
    rehearsal = next((p[-1] for p in move.places if terms.rehearses(p[-1]) and part_at(request, p) is True), "")
    for change in changes:
        if not move.outcome.ok:
            side_effects.judge_refusal(world, change)
        elif rehearsal:
            side_effects.judge_rehearsal(world, change, rehearsal)
        else:
            _judge_change(world, examined, change, change.record in concerned)
    if move.outcome.ok and not rehearsal:
        _judge_together(world, examined)


def _judge_together(world: World, examined: Examined) -> None:
    """What only several records together can show."""
    move, changes = examined.move, examined.changes
    own, made = examined.of(move.subject), examined.of(move.made)
    bans.judge_repeat(world, move, changes)
    batches.judge_batch(world, move, changes)
    endings.note_effects(changes)
    if own and own.before:
        endings.judge_restoration(world, own)
    if own and effects.copies(move.operation):
        side_effects.judge_copy(world, own)
    if made is None:
        return
    kinds = [change.record.resource for change in changes]
    for change in changes:
        if change is not made and kinds.count(change.record.resource) == 1:
            formulas.judge_transfer(world, made, change)


def _judge_change(world: World, examined: Examined, change: Change, is_concerned: bool) -> None:
    move, record = change.move, change.record
    is_update = world.forms.of(move.operation).is_update  # one that answers 201 has made another record
    if record.deleted is move:
        endings.judge_deletion(world, change, examined.changes)
    elif record is move.target and change.after.data and (move.made or move.outcome.status != 201 or not is_update):
        stored.judge_stored(world, change)
        if change.before:
            side_effects.judge_subject(world, change)
    elif change.before:
        side_effects.judge_relative(world, change, is_concerned)
    if change.after.data:
        invariants.judge_invariants(world, change)
        formulas.judge_formulas(world, change)
        states.learn_states(world, change)
    if change.before:
        world.experience.count(
            "changes" if change.fields else "spares", move.operation, record.resource, record in move.named
        )


def _remember(world: World, examined: Examined, old_states: dict[Record, states.Situation]) -> None:
    """Keep the way to an operation's success, and to each state that a record came into."""
    move, experience = examined.move, world.experience
    subject = move.subject or next(reversed(move.named), None)
    world.notice(
        move.operation.name, old_states.get(subject) if subject else None, move.intent.user, move.outcome.status
    )
    if not examined.ok:
        return
    if not move.named or move.intent.user == move.named[-1].owner:
        experience.count("owner may", move.operation)
    reached = [
        states.state_of(world, change.record)
        for change in examined.changes
        if change.after.data and states.state_of(world, change.record) != old_states.get(change.record)
    ]
    route = world.route_to(move)
    was_not_watched = not experience.judges and not examined.changes
    is_needless = world.forms.of(move.operation).is_update or not (examined.has_effect or was_not_watched)
    move.idle = not reached and is_needless and bool(old_states)
    for goal in (move.operation, *reached):
        experience.keep_route(goal, route)
