"""Records that stay until the end of the run, so that lists have something varied to be read against."""

from dataclasses import dataclass, replace

from restwright.discovery import Resource
from restwright.explorer.planning import create
from restwright.explorer.records import Record
from restwright.explorer.routes import approach, remove
from restwright.explorer.walk import next_step, step
from restwright.explorer.world import World
from restwright.runner import Episode

_RECORDS = 7
_MOVES = 8


@dataclass
class Stock:
    records: list[Record]
    writes: list[str]  # the steps that made them what they are

    def lend(self, world: World) -> None:
        """Give an episode that only reads its own copies of the records."""
        copies = {record: replace(record, look=None, living=None, unseen=[], effects={}) for record in self.records}
        for copy in copies.values():
            copy.parents = [copies[parent] for parent in copy.parents]
            copy.links = [copies[link] for link in copy.links]
        world.records = list(copies.values())


def fill(world: World, resource: Resource) -> Episode[Stock | None]:
    """Records under the same parents, with different values and in different states. One is deleted again."""
    first = yield from create(world, resource, richness=0.9)
    if first is None:
        intent = yield from approach(world, resource.creators[0])
        move = intent and (yield from world.play(intent))
        first = move and move.made
    if not first:
        return None
    parent = first.parents[-1] if first.parents else None
    for _ in range(_RECORDS - 1):
        made = (
            None
            if world.is_full
            else (yield from create(world, resource, parent, richness=world.rng.choice((0.5, 0.9))))
        )
        if made is None:
            break
    for _ in range(_MOVES):
        members = world.live(resource)
        choice = next_step(world, world.rng.sample(members, min(len(members), 2)), only_actions=True)
        if choice and not world.is_full:
            yield from step(world, *choice)
    spare = [record for record in world.live(resource) if not world.dependents(record)]
    if len(spare) > 4:
        yield from remove(world, spare[1])
    done = [move.outcome for move in world.moves if move.outcome.ok]
    for outcome in done:
        outcome.kept = True
    return Stock(world.records, [outcome.name for outcome in done])
