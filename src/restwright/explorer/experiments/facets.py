"""A part of a record with an address of its own, such as its settings: what is put there is read there."""

from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.drawing import learn_from
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent
from restwright.explorer.judges.change import is_empty
from restwright.explorer.planning import plan
from restwright.explorer.records import Look, Move
from restwright.explorer.routes import approach
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.readers.keys import part_at, record_place
from restwright.readers.prose import names, writes
from restwright.runner import Episode
from restwright.scenario import Ground, at
from restwright.scenario.sameness import same
from restwright.spec import Operation

_WRITES = 10


def read_of(world: World, form: Form) -> Operation | None:
    if not (form.is_action and form.path and form.data and form.operation.method in ("PUT", "PATCH")):
        return None
    read = world.graph.at(world.graph.shapes[form.operation]).get("GET")
    return read if world.client.works(read) else None


def write_and_read(world: World, operation: Operation) -> Episode[None]:
    read = read_of(world, world.forms.of(operation))
    first = yield from approach(world, operation)
    subject = first and world.subject_of(first)
    if not (read and first and subject):
        return
    reading = Intent(read, subject.owner, first.path)
    before = yield from _look(world, reading)
    for _ in range(_WRITES):
        intent = yield from plan(world, operation, subject)
        move = intent and (yield from world.play(intent))
        after = move and (yield from _look(world, reading))
        if not move or not after:
            continue
        learn_from(world, move)
        if move.outcome.ok and move.outcome.status != 202:
            _judge_write(world, move, before, after)
        elif move.outcome.refused and before:
            _judge_refusal(world, move, before, after)
        before = after


def _look(world: World, intent: Intent) -> Episode[Look | None]:
    move = yield from world.play(intent, "read")
    if move is None or not move.outcome.ok:
        return None
    place = record_place(move.outcome.body)
    data = part_at(move.outcome.body, place)
    return Look(move.outcome, at(f"{move.name}.body", place), data, "", world.clock) if isinstance(data, dict) else None


def _judge_write(world: World, move: Move, before: Look | None, after: Look) -> None:
    operation, given = move.operation, f"{move.name}.ok and {after.shows}"
    answered: Any = part_at(move.outcome.body, record_place(move.outcome.body))
    old = before.data if before else {}
    for field in world.forms.of(operation).data:
        name = field.name
        if name not in after.data or writes.is_conditional(field.description) or field.schema.get("writeOnly"):
            continue
        now, sent = after.data[name], move.body.get(name)
        if sent is not None and same(now, sent):
            world.experience.counts["kept", operation, name] += now != old.get(name)
        elif sent is not None and sent != "":
            is_echoed = isinstance(answered, dict) and name in answered and same(answered[name], sent)
            if is_echoed or (now == old.get(name) and world.experience.times("kept", operation, name)):
                claim, summary = (
                    f"same({after.of(name)}, {move.sent(field.place)})",
                    f"{name} was accepted but does not read back.",
                )
                ground: Ground = "consistency" if is_echoed else "guess"
                accuse(world, "lost-write", claim, summary, given=given, ground=ground, blame=operation, field=name)
        elif before and name not in move.body and operation.method == "PATCH" and not is_empty(old.get(name)):
            is_reset = now != old[name] and (is_empty(now) or now == field.schema.get("default", False))
            if is_reset and not effects.speaks_of(operation, name):
                claim, summary = (
                    f"{after.of(name)} == {before.of(name)}",
                    f"An update that did not mention {name} changed it.",
                )
                accuse(
                    world, "update-clobbers", claim, summary, given=given, ground="guess", blame=operation, field=name
                )


def _judge_refusal(world: World, move: Move, before: Look, after: Look) -> None:
    for name, sent in move.body.items():
        is_applied = name in after.data and after.data[name] == sent != before.data.get(name)
        if is_applied and not names.moves_by_itself(name):
            claim, summary = f"{after.of(name)} == {before.of(name)}", f"A refused request still changed {name}."
            given = f"{move.name}.refused and {before.shows} and {after.shows}"
            accuse(world, "refused-write-applied", claim, summary, given=given, blame=move.operation)
