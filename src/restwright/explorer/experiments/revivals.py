"""A record that is deleted or put away, and then brought back, has what the client wrote into it."""

from restwright.discovery import Resource
from restwright.explorer.accusing import accuse
from restwright.explorer.examining import examine
from restwright.explorer.intents import Intent
from restwright.explorer.judges.change import differences, is_empty
from restwright.explorer.planning import plan
from restwright.explorer.records import Move, Record
from restwright.explorer.routes import remove
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.readers.prose import names
from restwright.runner import Episode
from restwright.spec import Operation


def retire(world: World, record: Record) -> Episode[None]:
    """By an action such as `cancel` or `archive`, or else by deleting it."""
    retiring = next(filter(effects.retires, _actions(world, record.resource)), None)
    intent = (yield from plan(world, retiring, record, richness=0)) if retiring else None
    if intent:
        yield from world.play(intent)
    else:
        yield from remove(world, record)


def revive(world: World, record: Record) -> Episode[Move | None]:
    operation = reviver(world, record.resource)
    return (yield from world.play(Intent(operation, record.owner, record.path))) if operation else None


def reviver(world: World, resource: Resource) -> Operation | None:
    return next(filter(effects.revives, _actions(world, resource)), None)


def _actions(world: World, resource: Resource) -> list[Operation]:
    return [form.operation for form in world.forms.about(resource) if form.subject is resource and form.is_action]


def there_and_back(world: World, creator: Operation) -> Episode[None]:
    intent = yield from plan(world, creator, richness=1)
    made = (yield from examine(world, intent)) if intent else None
    record = made.move.made if made else None
    before = record.look if record else None
    if record is None or before is None:
        return
    written = set(record.written)
    yield from retire(world, record)
    back = yield from revive(world, record)
    after = (yield from world.look(record, "after")) if back and back.outcome.ok else None
    if back is None or after is None or not after.data:
        return
    changed = [name for name in differences(world, record, before.data, after.data) if name in written]
    lost = [name for name in changed if is_empty(after.data.get(name)) and not names.restricts(name)]
    for name in [name for name in lost if not effects.speaks_of(back.operation, name)][:1]:
        accuse(
            world,
            "not-restored",
            f"{after.of(name)} == {before.of(name)}",
            f"The {record.resource.label} comes back without its {name}.",
            given=f"{back.name}.ok and {before.shows} and {after.shows}",
            ground="guess",
            blame=back.operation,
            field=name,
        )
