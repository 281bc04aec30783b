"""Unlocking an operation with steps that a person or a model wrote, so that probes and the explorer can use it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from restwright.discovery import Client, Draft, Instance
from restwright.discovery.instances import Context
from restwright.discovery.places import Place
from restwright.discovery.recipes import Recipe
from restwright.engine import schedule
from restwright.engine.rule_steps import Sequence
from restwright.engine.session import Session
from restwright.errors import RestwrightError
from restwright.facts import Fact, Origin
from restwright.facts.taught import SET_UP
from restwright.runner import Episode, Outcome
from restwright.scenario import MISSING, Role
from restwright.scenario.language import expressions_in, names
from restwright.scenario.sketch import Sketch


async def learn_from(session: Session, played: list[tuple[Sketch, Outcome]], origin: Origin) -> list[str]:
    """Unlock the operations that succeeded in these steps and nowhere else. Returns their names."""
    unlocked = []
    for index, (sketch, outcome) in enumerate(played):
        if not outcome.ok or session.client.works(session.graph.operations[sketch.operation]):
            continue
        steps = _leading_to(sketch, played[:index])
        for candidate in ([_on_its_own(sketch)], steps) if len(steps) > 1 else (steps,):
            if await unlock(session, candidate, origin):
                unlocked.append(sketch.operation)
                break
    if unlocked:
        await schedule.catch_up(session)
    return unlocked


async def recall(session: Session) -> None:
    """Use the set-ups that the facts hold, for what is still unreached."""
    unlocked = False
    for fact in session.facts.of_kind(SET_UP):
        operation = session.graph.operations.get(fact.subject)
        if operation is None or session.client.works(operation):
            continue
        with suppress(ValidationError, RestwrightError):  # the operation is then reported as unreached
            steps = [Sketch.model_validate(step) for step in fact.value]
            if steps and all(step.operation in session.graph.operations for step in steps):
                unlocked |= await unlock(session, steps, fact.origin)
    if unlocked:
        await schedule.catch_up(session)


async def unlock(session: Session, steps: list[Sketch], origin: Origin) -> bool:
    """Whether the last step succeeds after the others. If so, that is how its operation is called from now on."""
    operation = session.graph.operations[steps[-1].operation]
    recipe = session.client.without_preludes(operation)
    if len(steps) == 1 and not steps[0].user:
        values = steps[0].values()
        recipe.omit |= {place for place, value in values.items() if value is MISSING}
        recipe.values |= {place: value for place, value in values.items() if value is not MISSING}
    else:
        recipe.set_up = _SetUp(session.client, session.runner.users.names, steps)
    source = "model" if origin == "model" else "rule"
    if not await session.play(f"{operation.name} succeeds", session.reach.adopt(operation, recipe), source):
        return False
    written = [step.model_dump(exclude={"expect"}, exclude_defaults=True) for step in steps]
    session.facts.add(Fact(SET_UP, operation.name, written, origin, "It succeeded after these steps.", "confirmed"))
    return True


def _leading_to(last: Sketch, earlier: list[tuple[Sketch, Outcome]]) -> list[Sketch]:
    """A step, after the writes that succeeded before it and the reads that they take values from."""
    steps = [last]
    for sketch, outcome in reversed(earlier):
        wrote = outcome.ok and outcome.step.effect.kind != "read"
        if wrote or any(sketch.name in later.needs() for later in steps):
            steps.insert(0, sketch)
    return steps


def _on_its_own(sketch: Sketch) -> Sketch:
    """Often the values are all that was lacking, and then each use costs no further request."""
    values = {place: value for place, value in sketch.values().items() if not any(map(names, expressions_in(value)))}
    return Sketch.of(sketch.operation, values)


@dataclass
class _SetUp:
    """A recipe's `set_up`: it plays the earlier steps, and drafts the last."""

    client: Client
    users: list[str]
    steps: list[Sketch]

    def __call__(
        self, on: Instance | Context | None, values: Mapping[Place, Any], user: Role, recipe: Recipe
    ) -> Episode[Draft | None]:
        *earlier, last = self.steps
        given = on.family if isinstance(on, Instance) else dict(on or {})
        stand_ins = self._stand_ins(given)
        sequence = Sequence(self.client, self.users)
        sequence.context.update(given)
        for index, sketch in enumerate(earlier):
            if record := stand_ins.get(index):
                sequence.played.append((sketch, record.outcome))
                continue
            draft = yield from sequence.draft(sketch, must_succeed=True)
            if draft is None:
                return None
            # A refusal ends nothing: the caller's record may have been through this step already.
            outcome = yield draft.step
            yield from sequence.keep(sketch, draft, outcome)
        sequence.context.update(given)
        if user != "first":
            last = last.model_copy(update={"user": user})
        return (yield from sequence.draft(last, must_succeed=False, values=values))

    def _stand_ins(self, given: Context) -> dict[int, Instance]:
        """The caller's records, each in the place of a step that would create one: the step that the path names."""
        graph, last = self.client.graph, self.steps[-1]
        in_path = Sketch(operation=last.operation, path=last.path).needs()
        found = {}
        for resource, record in given.items():
            creations = [
                (sketch.name in in_path, index)
                for index, sketch in enumerate(self.steps[:-1])
                if graph.creates.get(graph.operations[sketch.operation]) is resource
            ]
            if creations:
                found[max(creations)[1]] = record
        return found
