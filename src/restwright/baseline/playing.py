"""Playing a sequence on fresh records, and removing them again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from restwright.baseline.calendar import Calendar, moved
from restwright.baseline.model import Recorded
from restwright.baseline.observation import Observation, Observer, status_of
from restwright.baseline.settings import SettingsKeeper
from restwright.discovery.removal import removal_step
from restwright.engine import Session
from restwright.runner import Claim, Outcome, Tape
from restwright.scenario import Creation, Step

_CONFLICTS = (400, 409, 422)


@dataclass(frozen=True)
class Cue:
    """A step to play, and the status that the rest of its sequence counts on."""

    step: Step
    status: int | str | None = None
    borrows: bool = False
    consults: bool = False


def cues_of(steps: Sequence[Recorded]) -> list[Cue]:
    return [Cue(recorded.step, recorded.status, recorded.borrows) for recorded in steps]


class Player:
    def __init__(self, session: Session, catalogues: Collection[str] = ()) -> None:
        self.session = session
        self.catalogues = catalogues
        self.clashes: list[Observation] = []  # refusals that other days have overcome
        self._calendar = Calendar(session.config.seed)

    def observer(self, most_others: int = 25, shift: int = 0) -> Observer:
        return Observer(self.session.api, self.session.runner.target.base_path, self.catalogues, most_others, shift)

    async def play(self, cues: Sequence[Cue], most_others: int = 25) -> list[Observation]:
        """It ends after a write with another status than its cue's, since the records are then in another state.

        If that write may only have found its dates taken, the sequence is played again on other days.
        """
        steps = [cue.step for cue in cues]
        observations = await self._play(cues, most_others, self._calendar.usual_shift(steps))
        while observations and _may_be_booked(cues[len(observations) - 1], observations[-1].outcome):
            refused = steps[len(observations) - 1]
            shift = self._calendar.another_shift(refused)
            if not shift:
                break
            shifted = await self._play(cues, most_others, shift)
            reached = shifted[len(observations) - 1 :]
            has_helped = bool(reached) and reached[0].outcome.ok
            self._calendar.note(refused, shift, has_helped)
            if has_helped:
                self.clashes.append(observations[-1])
                observations = shifted
        return observations

    async def _play(self, cues: Sequence[Cue], most_others: int, shift: int) -> list[Observation]:
        """What a step does is worked out anew from the document, so a file cannot talk the guard into a write."""
        session = self.session
        tape = Tape()
        aside = session.tape, session.runner.observers  # the checks of a run have no say here
        session.tape, session.runner.observers = tape, []
        observer = self.observer(most_others, shift)
        settings = SettingsKeeper(session.graph, partial(Session.perform, session))
        outcomes: list[Outcome] = []
        observations = []
        try:
            for cue in cues:
                outcome = await settings.perform(replace(moved(cue.step, shift), creates=None))
                outcomes.append(outcome)
                if cue.step.creates and outcome.ok and outcome.step.effect.kind == "read":
                    self._claim(outcome, cue.step.creates, tape)
                observations.append(observer.observe(outcome, cue.borrows))
                if cue.status is not None and cue.status != status_of(outcome) and _alters_state(cue, outcome):
                    break
        finally:
            try:
                await settings.put_back()
                await session.runner.undo(outcomes, tape)
            finally:
                session.tape, session.runner.observers = aside
        return observations

    def _claim(self, finder: Outcome, recorded: Creation, tape: Tape) -> None:
        """A list or a job gives the key of a record that an earlier step created. Its removal is built anew."""
        graph, runner = self.session.graph, self.session.runner
        needed = tape.with_needs(replace(finder.step, creates=recorded).needs())
        for outcome in reversed(needed):
            resource = graph.creates.get(graph.operations[outcome.step.operation])
            if resource and resource.kind == recorded.kind and recorded.path.keys() >= set(resource.variables):
                undo = removal_step(graph, resource, recorded.path)
                runner.claim(Claim(outcome, None), tape)
                runner.claim(Claim(finder, replace(recorded, location=resource.location, undo=undo)), tape)
                return


def _may_be_booked(cue: Cue, outcome: Outcome) -> bool:
    return outcome.status in _CONFLICTS and _alters_state(cue, outcome)


def _alters_state(cue: Cue, outcome: Outcome) -> bool:
    was_ok = isinstance(cue.status, int) and cue.status < 300
    return outcome.step.effect.kind != "read" and was_ok != outcome.ok
