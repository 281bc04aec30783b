"""Playing a sequence on fresh records, and removing them again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from restwright.baseline.model import Recorded
from restwright.baseline.observation import Observation, Observer, status_of
from restwright.baseline.settings import SettingsKeeper
from restwright.discovery.removal import removal_step
from restwright.engine import Session
from restwright.runner import Claim, Outcome, Tape
from restwright.scenario import Creation, Step


@dataclass(frozen=True)
class Cue:
    """A step to play, and the status that the rest of its sequence counts on."""

    step: Step
    status: int | str | None = None
    borrows: bool = False


def cues_of(steps: Sequence[Recorded]) -> list[Cue]:
    return [Cue(recorded.step, recorded.status, recorded.borrows) for recorded in steps]


class Player:
    def __init__(self, session: Session, catalogues: Collection[str] = ()) -> None:
        self.session = session
        self.catalogues = catalogues

    def observer(self, most_others: int = 25) -> Observer:
        return Observer(self.session.api, self.session.runner.target.base_path, self.catalogues, most_others)

    async def play(self, cues: Sequence[Cue], most_others: int = 25) -> list[Observation]:
        """It ends after a write with another status than its cue's, since the records are then in another state.

        What a step does is worked out anew from the document, so a file cannot talk the guard into a write.
        """
        session = self.session
        tape = Tape()
        aside = session.tape, session.runner.observers  # the checks of a run have no say here
        session.tape, session.runner.observers = tape, []
        observer = self.observer(most_others)
        settings = SettingsKeeper(session.graph, partial(Session.perform, session))
        outcomes: list[Outcome] = []
        observations = []
        try:
            for cue in cues:
                outcome = await settings.perform(replace(cue.step, creates=None))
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


def _alters_state(cue: Cue, outcome: Outcome) -> bool:
    was_ok = isinstance(cue.status, int) and cue.status < 300
    return outcome.step.effect.kind != "read" and was_ok != outcome.ok
