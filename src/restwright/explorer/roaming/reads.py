"""Reads that show what the writes of an episode did."""

from dataclasses import replace

from restwright.explorer.intents import Intent
from restwright.explorer.judges.change import amount
from restwright.explorer.judges.states import state_of
from restwright.explorer.records import Record
from restwright.explorer.reviewing import views_of
from restwright.explorer.roaming.atlas import kin
from restwright.explorer.roaming.lists import lists_of, summaries
from restwright.explorer.roaming.queries import ask_about
from restwright.explorer.sights import listing_of, see
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.spec import Operation

_MAX_VIEWS = 3  # after one write
_MAX_SUMMARIES = 2
_MAX_LAST_READS = 12
_MAX_QUERIES = 6


def read_figures(world: World) -> Episode[None]:
    """Of a figure over all data, such as a balance, only a difference holds. So it is read first and last."""
    for intent in _figures(world):
        yield from see(world, intent)


def _figures(world: World) -> list[Intent]:
    plain = [form for form in summaries(world) if not any(field.required for field in form.fields.values())]
    return [Intent(form.operation) for form in plain if not listing_of(world, form.operation)][:_MAX_SUMMARIES]


def read_first(world: World, record: Record, write: Operation) -> Episode[None]:
    """Before a write that should succeed: only a view that has been read can turn out stale."""
    if world.experience.count("primed", write):
        return
    read_before = {outcome.step.operation for outcome in world.outcomes}
    views = [intent for intent in _around(world, record) if not listing_of(world, intent.operation)]
    for intent in [intent for intent in views if intent.operation.name not in read_before][:_MAX_VIEWS]:
        yield from see(world, intent)


def read_views(world: World, record: Record, write: Operation) -> Episode[None]:
    """Each view once after each kind of write, and once more where the episode has read it before."""
    read_before = {outcome.step.operation for outcome in world.outcomes}
    views = [*_around(world, record), *_own_lists(world, record)]
    views.sort(key=lambda intent: bool(listing_of(world, intent.operation)))
    reads = 0
    for intent in views:
        may_be_stale = intent.operation.name in read_before and not listing_of(world, intent.operation)
        if reads < _MAX_VIEWS and not world.experience.count("viewed", intent.operation, write, may_be_stale):
            reads += 1
            yield from see(world, intent)


def read_after_refusals(world: World, intent: Intent) -> Episode[None]:
    subject = world.subject_of(intent)
    if subject and subject.unseen and world.forms.of(intent.operation).is_update:
        yield from world.look(subject, "after")


def take_stock(world: World) -> Episode[None]:
    """At the end: whatever a write may have changed unseen, and the lists in which the records now stand."""
    limit = len(world.outcomes) + _MAX_LAST_READS
    records = list(reversed(world.records))
    for record in records:
        if record.is_gone or len(world.outcomes) >= limit:
            continue
        if _follows_new_writes(world, record) or _may_have_changed(world, record):
            yield from world.look(record, "finally")
    for record in records:
        situation = state_of(world, record)
        for intent in (
            [*_below(world, record), *_summaries(world, record), *_own_lists(world, record)]
            if not record.is_gone
            else ()
        ):
            is_due = len(world.outcomes) < limit and world.experience.is_due(
                "seen", intent.operation, situation, always=1
            )
            if is_due and world.experience.times("seen", intent.operation, situation) < 3:
                yield from see(world, intent)
        yield from _read_as_others(world, record)
    yield from read_figures(world)
    yield from ask_about(world, _MAX_QUERIES)


def _follows_new_writes(world: World, record: Record) -> bool:
    """Each kind of record is read once after each write to its kin, and after each number that an update sets."""
    since = (record.look.outcome if record.look else record.history[0].outcome).serial
    relatives = kin(world, record)
    is_new = False
    for move in world.moves:
        if move.outcome.ok and move.outcome.serial > since and move.subject in relatives:
            numbers = [name for name, value in move.body.items() if amount(value) is not None]
            for name in ["", *numbers]:
                is_new |= not world.experience.count("read after", move.operation, name, state_of(world, record).coarse)
    return is_new


def _may_have_changed(world: World, record: Record) -> bool:
    """By a write that is known to change such records, or by one on this record whose effect nothing has shown."""
    is_known = (
        world.experience.times("changes", move.operation, record.resource) for move in record.unseen if move.outcome.ok
    )
    return any(is_known) or any(move.subject is record for move in record.unseen)


def _read_as_others(world: World, record: Record) -> Episode[None]:
    """The other user reads it in each state, and each view of it. Somebody without a login reads each view."""
    views = [Intent(record.resource.read, path=record.path)] if world.client.works(record.resource.read) else []
    other = world.other_user(record.owner)
    for intent in [*views, *_below(world, record)] if not record.is_gone else ():
        operation = intent.operation
        state = state_of(world, record).coarse if operation is record.resource.read else bool(world.dependents(record))
        if other and not world.experience.count("seen by another", operation, state):
            yield from world.play(replace(intent, user=other), other)
        if operation.secured and not world.experience.count("seen by anyone", operation):
            yield from world.play(replace(intent, user="anonymous"), "anonymous")


def _below(world: World, record: Record) -> list[Intent]:
    views = [intent for intent in views_of(world, record) if intent.operation is not record.resource.read]
    return [replace(intent, user=record.owner) for intent in views if intent.path]


def _around(world: World, record: Record) -> list[Intent]:
    """The views of a record and of those that it belongs to, and a few that belong to none, such as a balance."""
    holders = [record, *record.links[-2:], *(link for other in record.links[-2:] for link in other.links[-1:])]
    views = [intent for holder in dict.fromkeys(holders) if not holder.is_gone for intent in _below(world, holder)]
    return views + _summaries(world, record)


def _summaries(world: World, record: Record) -> list[Intent]:
    forms = summaries(world)
    return [Intent(form.operation, record.owner) for form in world.rng.sample(forms, min(len(forms), _MAX_SUMMARIES))]


def _own_lists(world: World, record: Record) -> list[Intent]:
    forms = [form for form in lists_of(world, record.resource) if not form.operation.variables]
    return [Intent(form.operation, record.owner) for form in forms]
