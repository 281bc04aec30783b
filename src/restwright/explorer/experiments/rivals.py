"""Two like records share a third one, whose state an action on either of them changes."""

from collections.abc import Iterator
from dataclasses import replace

from restwright.explorer.accusing import accuse
from restwright.explorer.examining import Examined, examine
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent
from restwright.explorer.judges.states import State, named_states
from restwright.explorer.records import Look, Record
from restwright.explorer.routes import approach, duplicate
from restwright.explorer.world import World
from restwright.readers import terms
from restwright.runner import Episode


def rival_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    """For the actions and deletions of records that are linked to one with a state."""
    creator = world.client.creator(form.subject) if form.subject else None
    if creator and (form.is_action or form.is_deletion):
        habits = [world.experience.habits[resource] for resource in world.forms.of(creator).needs]
        if any(habit.states for habit in habits):
            yield 1, _rival
        needed = filter(None, map(world.client.creator, world.forms.of(creator).needs))
        if form.is_action and any(terms.is_ceiling(f.name) for other in needed for f in world.forms.of(other).data):
            yield 1, _rival_for_the_last_place


def _rival_for_the_last_place(world: World, intent: Intent) -> Episode[None]:
    """The same set-up, with room for one wherever a record has a capacity."""
    routes = world.experience.routes.get(intent.operation)
    if not routes:
        return
    route = []
    for leg in min(routes, key=len):
        fields = world.forms.of(leg.intent.operation).data
        room = {field.place: 1 for field in fields if terms.is_ceiling(field.name) and field.schema.accepts(1)}
        route.append(replace(leg, intent=replace(leg.intent, values=leg.intent.values | room)))
    crowded = yield from approach(world, intent.operation, tuple(route))
    if crowded:
        yield from _rival(world, crowded)


def _rival(world: World, intent: Intent) -> Episode[None]:
    subject = world.subject_of(intent)
    twin = subject and (yield from duplicate(world, subject))
    if not subject or not twin:
        return
    numbers = {record.number: record.number for record in world.records} | {subject.number: twin.number}
    for move in [move for move in world.moves if move.outcome.ok and subject in move.named]:
        repeated = yield from world.play(move.intent.moved(numbers))
        if repeated is None or not repeated.outcome.ok:
            return
    before = {}
    for record in subject.links:
        before[record] = yield from world.current(record)
    first = yield from examine(world, intent)
    if first is None or not first.ok:
        return
    for record, then in before.items():
        now = yield from world.current(record)
        for state in named_states(world, record.resource, now.data) if now and then else ():
            if now and then and then.data.get(state.field) != now.data[state.field]:
                if now.data[state.field] == record.as_made.data.get(state.field):
                    _judge_release(world, first, twin, state, then, now)
                elif record not in subject.parents and terms.is_taken(state.word):
                    yield from _judge_second(world, first, replace(intent, prepared=False).moved(numbers), state, now)
                return
    yield from examine(world, replace(intent, prepared=False).moved(numbers), "rival")


def _judge_release(world: World, first: Examined, twin: Record, state: State, then: Look, now: Look) -> None:
    """The third record is back where it began, although what moved it holds for the twin as much as for the first."""
    accuse(
        world,
        "outdated-value",
        f"{now.of(state.field)} == {then.of(state.field)}",
        f"The {state.resource.label} is {state.word} again, although another such {twin.resource.label} is untouched.",
        given=f"{first.move.name}.ok and {twin.history[-1].name}.ok and {now.shows}",
        ground="guess",
        blame=first.move.operation,
        field=state.field,
    )


def _judge_second(world: World, first: Examined, intent: Intent, state: State, look: Look) -> Episode[None]:
    second = yield from examine(world, intent, "rival")
    if second and second.has_effect:
        accuse(
            world,
            "forbidden-transition",
            f"not {second.move.name}.ok",
            f"It succeeds a second time for the {state.resource.label} that it has left {state.word}.",
            given=f"{first.move.name}.ok and {state.holds_in(look)}",
            ground="guess",
            blame=intent.operation,
            cause=intent.operation.name,
        )
