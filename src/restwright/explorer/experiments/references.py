"""A reference to a record that is deleted, belongs elsewhere, is another user's, is the request's own, or changes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from restwright.explorer.accusing import accuse
from restwright.explorer.examining import Examined, examine
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Link, Place, Spot, last_name, part_at, parts
from restwright.explorer.planning import create, with_input
from restwright.explorer.records import Record
from restwright.explorer.reviewing import review
from restwright.explorer.routes import approach, copy_of, duplicate, remove
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.readers.prose import names
from restwright.runner import Episode
from restwright.scenario import at
from restwright.spec import Operation

Swap = Callable[[World, Intent, Spot, Link], Episode[None]]


def reference_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    for place in [] if form.is_read else dict.fromkeys([*form.references, *form.inner_references]):
        for swap in (_deleted_reference, _foreign_reference, _strangers_reference, _own_reference):
            yield 0, partial(_with_reference, place=place, swap=swap)
        if form.is_update:
            yield 1, partial(_with_reference, place=place, swap=_changed_reference)


def _with_reference(world: World, intent: Intent, place: Place, swap: Swap) -> Episode[None]:
    """Give the request this reference, if it lacks it, and let `swap` try another record in its place."""
    if not any(spot[: len(place)] == place for spot, _ in intent.links()):
        intent = yield from with_input(world, intent, place)
    links = [(spot, link) for spot, link in intent.links() if spot[: len(place)] == place]
    if links and links[-1][0][1:] != ("id",):
        yield from swap(world, intent, *links[-1])


def _swapped(world: World, intent: Intent, spot: Spot, link: Link, record: Record) -> Episode[Examined | None]:
    swapped = intent.with_value(spot, replace(link, record=record.number))
    return (yield from examine(world, swapped, "misled", is_ordinary=False))


def _where_kept(examined: Examined, spot: Spot) -> str:
    """The expression that says that the service has kept the reference; nothing if it does not show it."""
    move, change = examined.move, examined.of(examined.move.target)
    sent = part_at(move.outcome.view["request"], spot)
    stem = last_name(spot)[:4].lower()
    expression, data = (change.after.record, change.after.whole) if change else (f"{move.name}.body", move.outcome.body)
    for place, value in parts(data):
        if value == sent and (stem in str(place).lower() or len(str(sent)) > 8):
            return f"{at(expression, place)} == {move.sent(spot)}"
    return ""


def _changed_reference(world: World, intent: Intent, spot: Spot, link: Link) -> Episode[None]:
    """A record moves from one holder to another, whose lists and figures must both follow."""
    subject = world.subject_of(intent)
    other = subject and (yield from duplicate(world, world.records[link.record]))
    if not subject or not other:
        return
    for number in (link.record, other.number):
        moved = yield from examine(world, intent.with_value(spot, replace(link, record=number)))
        if moved is None or not moved.ok:
            return
        yield from review(world, subject, intent.operation)


def _deleted_reference(world: World, intent: Intent, spot: Spot, link: Link) -> Episode[None]:
    original = world.records[link.record]
    doomed = (yield from duplicate(world, original)) if world.client.works(original.resource.delete) else None
    gone = doomed and (yield from remove(world, doomed))
    if not doomed or not doomed.deleted or doomed.is_pending:
        return
    if not gone:  # it is only marked, which is a state like any other
        yield from examine(world, intent.with_value(spot, replace(link, record=doomed.number)))
        return
    examined = yield from _swapped(world, intent, spot, link, doomed)
    if examined is None or not examined.ok:
        return
    kept, form = _where_kept(examined, spot), world.forms.of(intent.operation)
    is_single = len(spot) == 2 and link.input.required
    if kept or (is_single and examined.has_effect):
        name = examined.move.name
        is_sure = kept and not names.refers_by_name(link.input.name) and (is_single or not form.is_action)
        accuse(
            world,
            "dangling-reference",
            f"not ({name}.ok and {kept or 'true'})",
            f"A value of {last_name(spot)} that names a deleted {doomed.resource.label} was accepted.",
            given=gone.absent,
            ground="consistency" if is_sure else "guess",
            blame=intent.operation,
            field=last_name(spot),
        )


def _foreign_reference(world: World, intent: Intent, spot: Spot, link: Link) -> Episode[None]:
    """A record that is like the right one, but belongs to another of what the request's other records share."""
    original = world.records[link.record]
    others = world.concerned([world.records[number] for number in intent.records if number != link.record])
    shared = next((record for record in reversed(original.links) if record in others), None)
    elsewhere = shared and (yield from duplicate(world, shared))
    stray = shared and elsewhere and (yield from duplicate(world, original, {shared.number: elsewhere.number}))
    examined = stray and (yield from _swapped(world, intent, spot, link, stray))
    if not shared or not examined:
        return
    form = world.forms.of(intent.operation)
    rule = ("stays within", form.home, last_name(spot), shared.resource)
    if examined.move.outcome.refused:
        world.experience.notes.setdefault(rule, intent.operation)
    is_kept_elsewhere = world.experience.notes.get(rule, intent.operation) is not intent.operation
    promise = effects.same_parent(shared.resource.label, link.input.description, intent.operation)
    is_expected = promise or is_kept_elsewhere or (shared in original.parents and not effects.moves(intent.operation))
    if examined.has_effect and is_expected and _where_kept(examined, spot):
        accuse(
            world,
            "foreign-reference",
            f"not {examined.move.name}.ok",
            f"A value of {last_name(spot)} that belongs to another {shared.resource.label} was accepted.",
            ground="guess",
            blame=intent.operation,
            field=last_name(spot),
            quote=promise,
        )
    elif examined.has_effect and not is_expected and not world.experience.count("doubted", *rule, intent.operation):
        world.experience.follow_ups.append(
            partial(_again, intent.operation, tuple(map(str, spot[:2])), _foreign_reference)
        )


def _again(operation: Operation, place: Place, swap: Swap, world: World) -> Episode[None]:
    """Once more, now that a sibling may have shown the rule."""
    intent = yield from approach(world, operation)
    if intent:
        yield from _with_reference(world, intent, place, swap)


def _strangers_reference(world: World, intent: Intent, spot: Spot, link: Link) -> Episode[None]:
    other, resource = world.other_user(intent.user), world.records[link.record].resource
    if other is None or world.experience.times("open", resource) > 2:
        return
    numbers = yield from copy_of(world, world.records[link.record], other)
    theirs = world.records[numbers[link.record]] if numbers and link.record in numbers else None
    if theirs:
        yield from _swapped(world, intent, spot, link, theirs)


def _own_reference(world: World, intent: Intent, spot: Spot, link: Link) -> Episode[None]:
    """A record names itself, or one that names it."""
    original = world.records[link.record]
    twin = next(
        (
            world.records[n]
            for n in intent.records
            if n != link.record and world.records[n].resource is original.resource
        ),
        None,
    )
    if twin is None or (
        sum(other[:2] == spot[:2] for other, _ in intent.links()) > 1 and twin.number not in intent.path
    ):
        return
    examined = yield from _swapped(world, intent, spot, link, twin)
    label, field = twin.resource.label, last_name(spot)
    if examined and examined.has_effect:
        claim, summary = f"not {examined.move.name}.ok", f"The {label} that {field} names can be the very same {label}."
        accuse(world, "self-reference", claim, summary, ground="guess", blame=intent.operation, field=field)
    elif (
        examined
        and examined.move.outcome.refused
        and intent.path[-1:] == (twin.number,)
        and terms.is_hierarchy(f"{field} {intent.operation.path}")
    ):
        yield from _cycle(world, intent, spot, link, [twin, original])


def _cycle(world: World, intent: Intent, spot: Spot, link: Link, ring: list[Record]) -> Episode[None]:
    """Three records in a ring: code that looks only one step ahead does not see it."""
    third = yield from create(world, ring[0].resource, ring[0], richness=0)
    ring = [*ring, third] if third else ring
    moves = []
    for record, following in zip(ring, [*ring[1:], ring[0]], strict=True):
        step = replace(
            intent.with_value(spot, replace(link, record=following.number)), path=(*intent.path[:-1], record.number)
        )
        move = yield from world.play(step)
        if move is None or not move.outcome.ok:
            return
        moves.append(move)
    summary = (
        f"Through {last_name(spot)}, {ring[0].resource.label} records can form a ring, although none can name itself."
    )
    accuse(
        world,
        "self-reference",
        f"not {moves[-1].name}.ok",
        summary,
        given=" and ".join(f"{move.name}.ok" for move in moves[:-1]),
        ground="guess",
        blame=intent.operation,
        field=last_name(spot),
    )
