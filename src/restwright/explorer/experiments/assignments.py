"""A write does not set the fields of a record that are not among its inputs."""

from typing import Any

from restwright.dates import has_clock
from restwright.explorer.accusing import accuse
from restwright.explorer.intents import Intent
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.readers.prose import names
from restwright.runner import Episode
from restwright.scenario import MISSING, ref
from restwright.spec import Schema

_MAX_FIELDS = 8


def assign_the_rest(world: World, intent: Intent) -> Episode[None]:
    form = world.forms.of(intent.operation)
    traits = world.client.memory.traits.get(form.home) if form.home else None
    inputs = [place for place in form.fields if place[0] == "body" and len(place) > 1]
    if form.home is None or traits is None or not inputs:
        return
    subject = world.subject_of(intent) if not form.creates else None
    before = subject and (yield from world.current(subject))
    usual, schema = before.data if before else world.sample_of(form.home), world.schema_of(form.home)
    offered = {place[-1] for place in inputs}
    made_with = [f for creator in form.home.creators for f in world.forms.of(creator).fields.values()]
    offered |= {f.name for f in made_with if not effects.is_fixed(f.description, intent.operation.prose)}
    others = {name: _other(name, value, schema.at((name,))) for name, value in usual.items() if name not in offered}
    others = dict([(name, value) for name, value in others.items() if value is not MISSING][:_MAX_FIELDS])
    places = {name: (*inputs[0][:-1], name) for name in others}
    for name, value in others.items():
        intent = intent.with_value(places[name], value)
    move = (yield from world.play(intent, "assigning")) if others else None
    if move is None or not move.outcome.ok or move.target is None:
        return
    move.idle = True
    after = yield from world.look(move.target, "after")
    sent = {name: move.outcome.value(move.sent(place)) for name, place in places.items()}
    taken = [name for name in others if after and after.data.get(name) == sent[name]]
    # A flag or a state may have come to that value as the request's own effect.
    taken = [name for name in taken if type(sent[name]) is not bool and not (form.is_action and names.is_state(name))]
    for name in sorted(taken, key=lambda name: not schema.at((name,)).get("readOnly"))[:1]:
        assert after
        is_marked = schema.at((name,)).get("readOnly")
        accuse(
            world,
            "read-only-written",
            f"{after.of(name)} != {move.sent(places[name])}",
            f"The {name}, which is no input of this operation, took the value that the client sent.",
            given=f"{move.name}.status < 500 and {after.shows}",
            ground="schema" if is_marked else "guess",
            blame=intent.operation,
            field=name,
        )


def _other(name: str, value: Any, schema: Schema) -> Any:
    """A value that the field would not come to have by itself. Keys are left alone: another may be someone's."""
    if names.is_id(name) or names.moves_by_itself(name) or names.is_rewritten(name):
        return MISSING
    if schema.enum:
        return next((member for member in reversed(schema.enum) if member != value), MISSING)
    if type(value) in (int, float):
        return 987654
    if isinstance(value, str) and names.is_managed(name):
        return "2001-02-03T04:05:06Z" if has_clock(value) else ref("unique('??????????')")
    return MISSING
