"""The same request by another user, under another parent, or about a record that is deleted."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from restwright.explorer.accusing import accuse
from restwright.explorer.examining import examine
from restwright.explorer.experiments.assignments import assign_the_rest
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, parts
from restwright.explorer.judges.change import is_empty
from restwright.explorer.routes import approach, duplicate, remove
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.readers.prose import writes
from restwright.runner import Episode
from restwright.scenario import Ground, Role


def misuse_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    """Each with its rank. Those that are likely to use up the records come last."""
    operation = form.operation
    if form.needs and "second" in world.client.roles:
        yield 0, partial(_as_user, user="second")
    if operation.secured and (form.needs or not form.is_read):
        yield 2, partial(_as_user, user="anonymous")
    if (
        len(form.path) > 1
        and not (form.creates and form.subject is form.creates)
        and not writes.ignores_a_parameter(operation)
    ):
        yield from ((0, partial(_under_another_parent, level=level)) for level in range(2, len(form.path) + 1))
    if form.home and form.operation.body and (form.creates or form.is_update or form.subject is form.home):
        yield 1, assign_the_rest
    if form.path and not form.is_deletion:
        yield from ((1, partial(_after_deletion, level=level)) for level in range(1, min(len(form.path), 2) + 1))


def _as_user(world: World, intent: Intent, user: Role) -> Episode[None]:
    other = world.other_user(intent.user) if user == "second" else user
    if other:
        intent = yield from _undone(world, intent)
        yield from examine(world, replace(intent, user=other), other, is_ordinary=False)


def _undone(world: World, intent: Intent) -> Episode[Intent]:
    """An action such as `pin` shows no effect on a record that it has dealt with, so it gets a new one."""
    subject = world.subject_of(intent)
    is_done = subject is not None and any(move.operation is intent.operation for move in subject.history)
    if is_done and world.forms.of(intent.operation).is_action:
        return (yield from approach(world, intent.operation)) or intent
    return intent


def _under_another_parent(world: World, intent: Intent, level: int) -> Episode[None]:
    if len(intent.path) < level:
        return
    intent = yield from _undone(world, intent)
    right, child = world.records[intent.path[-level]], world.records[intent.path[-1]]
    wrong = yield from duplicate(world, right)
    if wrong is None:
        return
    path = tuple(wrong.number if number == right.number else number for number in intent.path)
    astray = yield from examine(world, replace(intent, path=path), "astray", is_ordinary=False)
    if astray is None or not astray.ok:
        return
    name, given = astray.move.name, ""
    if world.forms.of(intent.operation).is_read:
        rightful = yield from world.play(intent, "rightful")
        if rightful is None or not _has_content(rightful.outcome.body):
            return
        given = f"{name}.refused or {name}.body == {rightful.name}.body"
    else:
        own = astray.of(child)
        if not astray.move.made and not (own and own.has_effect):
            return
    summary = f"The {child.resource.label} can be reached through another {right.resource.label}."
    accuse(world, "wrong-parent", f"not {name}.ok", summary, given=given, blame=intent.operation)


def _has_content(body: object) -> bool:
    lists = [part for spot, part in parts(body) if isinstance(part, list) and len(spot) < 3]
    return not is_empty(body) and (not lists or any(lists) or len(str(body)) > 200)


def _after_deletion(world: World, intent: Intent, level: int) -> Episode[None]:
    form = world.forms.of(intent.operation)
    may_create = intent.operation.method == "PUT" and world.experience.judges
    if len(intent.path) < level or may_create or effects.is_aftercare(intent.operation):
        return
    record = world.records[intent.path[-level]]
    gone = yield from remove(world, record)
    if not record.deleted or record.is_pending:
        return
    late = yield from examine(world, intent, "late", is_ordinary=gone is None and not form.is_read)
    if gone is None or late is None or not late.ok or effects.shows_the_past(intent.operation):
        return
    name, label = late.move.name, record.resource.label
    if form.is_read:
        marks = [value for other in world.records for value in other.data.values() if isinstance(value, str)]
        if any(len(mark) > 9 and mark[4] != "-" and repr(mark) in str(late.move.outcome.body) for mark in marks):
            summary = f"What belongs to a deleted {label} can still be read here."
            ground: Ground = (
                "consistency" if level > 1 and form.subject and intent.operation is form.subject.read else "guess"
            )
            accuse(
                world,
                "orphan",
                f"not {name}.ok",
                summary,
                given=gone.absent,
                ground=ground,
                blame=intent.operation,
                cause=record.resource.kind,
            )
    elif intent.operation.method != "DELETE":
        summary = f"It succeeds on a deleted {label}."
        ground = "consistency" if late.move.made else "guess"
        accuse(
            world,
            "dangling-reference",
            f"not {name}.ok",
            summary,
            given=gone.absent,
            ground=ground,
            blame=intent.operation,
            field=record.resource.name,
        )
