"""What a user may not read, that user can neither see through another operation nor change."""

from dataclasses import replace

from restwright.explorer.accusing import accuse
from restwright.explorer.intents import Intent, parts
from restwright.explorer.judges.change import Change, amount, is_empty
from restwright.explorer.records import Look, Move, Record
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.readers.prose import access
from restwright.runner import Episode
from restwright.scenario import Ground

_MIN_REFUSING = 2  # other operations on the resource that turn another user away, before one that does not is odd


def hidden_records(world: World, intent: Intent) -> Episode[dict[Record, Look]]:
    """Those of a request's records that its user is refused, each with the read that shows it."""
    hidden = {}
    for record in (world.records[number] for number in reversed(intent.records)):
        is_open = world.experience.times("open", record.resource) > 3 + world.experience.times(
            "hidden", record.resource
        )
        if record.owner == intent.user or intent.user == "anonymous" or not record.is_live or is_open:
            continue
        look = yield from world.peek(record, intent.user, "item", stem="denied")
        if look and look.outcome.status in (403, 404):
            world.experience.count("hidden", record.resource)
            hidden[record] = look
            break
        world.experience.count("open", record.resource)
    return hidden


def judge_access(world: World, move: Move, hidden: dict[Record, Look], changes: list[Change]) -> Episode[None]:
    operation, user = move.operation, move.intent.user
    owner = move.named[-1].owner if move.named else "first"
    if move.outcome.status == 403:
        world.experience.count("forbids", operation)
    if not move.outcome.ok:
        return
    if user == "anonymous":
        if operation.secured and ("401" in operation.responses or not world.forms.of(operation).is_read):
            summary = "The document demands credentials, but none are needed."
            accuse(world, "no-credentials-needed", f"not {move.name}.ok", summary, ground="schema", blame=operation)
        return
    for record, denied in hidden.items():
        if world.forms.of(operation).is_read:
            yield from _judge_read(world, move, record, denied)
        else:
            yield from _judge_write(world, move, record, denied, changes)
    if not hidden and move.intent.path and (move.made or any(change.has_effect for change in changes)):
        _judge_by_description(world, move, is_owner=user == owner)
        if user != owner:
            _judge_lone_permission(world, move)


def _judge_read(world: World, move: Move, record: Record, denied: Look) -> Episode[None]:
    """An empty answer gives nothing away, and one that anybody gets is public on purpose."""
    operation, body = move.operation, move.outcome.body
    if record.number not in move.intent.path or not operation.secured or access.is_open(operation):
        return
    lists = [part for spot, part in parts(body) if isinstance(part, list) and len(spot) < 3]
    if is_empty(body) or (lists and not any(lists) and len(str(body)) < 120):
        return
    rightful = yield from world.play(replace(move.intent, user=record.owner), "rightful")
    if rightful is None or not rightful.outcome.ok:
        return
    is_addressed = any(slot.shape == record.resource.shape for slot in world.graph.slots[operation])
    accuse(
        world,
        "foreign-read",
        f"not {move.name}.ok",
        f"Another user can read this of a {record.resource.label} that they cannot see.",
        given=f"{denied.name}.refused and ({move.name}.refused or {move.name}.body == {rightful.name}.body)",
        ground="consistency" if is_addressed else "guess",  # a code or a token may be meant to be passed on
        blame=operation,
    )


def _judge_write(world: World, move: Move, record: Record, denied: Look, changes: list[Change]) -> Episode[None]:
    if not move.made and not any(change.has_effect for change in changes):
        return
    given = f"{denied.name}.refused"
    if not record.is_gone:  # joining or accepting an invitation makes it visible
        still = yield from world.peek(record, move.intent.user, "item", stem="denied")
        if still is None or not still.outcome.refused:
            return
        given += f" and {still.name}.refused"
    on_path = record.number in move.intent.path
    own = next((change for change in changes if change.record is record), None)
    loses = own and any((amount(own.new(name)) or 0) < (amount(own.old(name)) or 0) for name in own.fields)
    if not on_path and not loses and sum(other.resource is record.resource for other in move.named) > 1:
        return  # one may well pay into an account that one cannot see
    is_edit = on_path and not world.forms.of(move.operation).is_action
    ground: Ground = "consistency" if is_edit or loses or (on_path and own and own.has_effect) else "guess"
    accuse(
        world,
        "foreign-write",
        f"not {move.name}.ok",
        f"Another user can {'change' if on_path else 'make use of'} a {record.resource.label} that they cannot see.",
        given=given,
        ground=ground,
        blame=move.operation,
        field="" if on_path else record.resource.name,
    )


def _judge_lone_permission(world: World, move: Move) -> None:
    """Its siblings are for the owner alone, and it documents a 403 that it has never given."""
    form, times = world.forms.of(move.operation), world.experience.times
    if not move.intent.path or "403" not in move.operation.responses or times("forbids", move.operation):
        return
    if not times("owner may", move.operation) or form.subject is None:
        return
    siblings = [other for other in world.forms.about(form.subject) if other.subject is form.subject]
    refusing = [other.operation.name for other in siblings if times("forbids", other.operation)]
    if len(refusing) >= (_MIN_REFUSING if form.is_action or form.creates else 1):
        accuse(
            world,
            "foreign-write",
            f"not {move.name}.ok",
            f"Another user can do this to a {form.subject.label}, although {refusing[0]} is refused to them.",
            ground="guess",
            blame=move.operation,
            quote=move.operation.responses["403"].description,
        )


def _judge_by_description(world: World, move: Move, is_owner: bool) -> None:
    subject = move.subject
    promise = effects.bars_the_owner(move.operation) if is_owner else effects.is_for_the_owner(move.operation)
    if subject is None or not promise or "second" not in world.client.roles:
        return
    # "The owner" may be that of a parent, who is another user than the one who made this record.
    if effects.speaks_of_its_maker(promise) or len({record.owner for record in world.concerned([subject])}) == 1:
        who = "The user who made" if is_owner else "Another user than the one who made"
        claim, summary = f"not {move.name}.ok", f"{who} the {subject.resource.label} can do this to it."
        accuse(world, "foreign-write", claim, summary, ground="guess", blame=move.operation, quote=promise)
