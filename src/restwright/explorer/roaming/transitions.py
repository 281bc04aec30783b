"""An update that sets a state stands for several actions, each with its own rights and side effects."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.explorer.examining import examine
from restwright.explorer.forms import Form
from restwright.explorer.intents import Place
from restwright.explorer.planning import create, plan
from restwright.explorer.routes import approach
from restwright.explorer.world import World
from restwright.readers.prose.names import is_state
from restwright.runner import Episode

_MAX_STATES = 6


def transitions(form: Form) -> Iterator[tuple[Place, Any]]:
    for field in form.data if form.is_update and form.path else ():
        if is_state(field.name):
            yield from ((field.place, state) for state in field.schema.enum[:_MAX_STATES] if state is not None)


def move_alone(world: World, form: Form, place: Place, state: Any) -> Episode[None]:
    """On a record with all its fields set, an update that names only the state. The other user tries first."""
    resource = form.path[-1]
    record = yield from create(world, resource, richness=1)
    if record is None:
        usual = yield from approach(world, form.operation)
        record = world.subject_of(usual) if usual else None
    plain = record and (yield from plan(world, form.operation, record, richness=0))
    if not record or not plain:
        return
    optional = {field.place for field in form.data if not field.required}
    values = {other: value for other, value in plain.values.items() if other not in optional}
    intent = replace(plain, values=values | {place: state})
    for user in filter(None, [world.other_user(record.owner), record.owner]):
        yield from examine(world, replace(intent, user=user), "move", is_ordinary=user == record.owner)
    yield from world.look(record, "after")
