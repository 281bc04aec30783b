"""The run's latest steps. What a failure needs may have been done by an episode that is over."""

from collections import deque
from dataclasses import replace

from restwright.engine.proof import is_read
from restwright.runner import Outcome, Tape
from restwright.scenario import Scenario

_REMEMBERED = 400  # outcomes
_MAX_CONTEXT = 30  # steps


class Recall:
    def __init__(self) -> None:
        self.outcomes: deque[Outcome] = deque(maxlen=_REMEMBERED)

    def on(self, tape: Tape) -> list[Outcome]:
        """Without those of proofs, which have tapes of their own."""
        return [outcome for outcome in self.outcomes if outcome.scope is tape.scope]

    def after(self, scenario: Scenario, earlier: list[str], tape: Tape) -> Scenario:
        """The scenario with these steps before its last, each with what it needs."""
        known = Tape()
        known.outcomes = {outcome.name: outcome for outcome in self.on(tape)} | tape.outcomes
        last = scenario.steps[-1]
        wanted = [name for name in earlier if _is_complete(name, known)][-_MAX_CONTEXT:]
        return known.scenario(scenario.title, [replace(last, after=list(dict.fromkeys([*last.after, *wanted])))])

    def contexts(self, alone: Scenario, history: list[Outcome], tape: Tape) -> list[Scenario]:
        """Wider scenarios, for a failure that its own steps do not bring back.

        The first has the whole episode: another write, even a refused one, or a read that filled a cache. The second
        has whatever else was done to the shared records that it uses.
        """
        *before, failed = history
        episode = [o.name for o in before if o.ok or (o.exchange and not is_read(o.step))]
        touched, writes = {step.name for step in alone.steps if step.creates}, []
        for outcome in self.on(tape):
            is_earlier_write = outcome.serial < failed.serial and outcome.ok and not is_read(outcome.step)
            # Another worker's write in the midst of the episode would make a correct service fail its check.
            is_intrusion = outcome.serial > history[0].serial and outcome not in history
            if is_earlier_write and not is_intrusion and outcome.step.needs() & touched:
                touched.add(outcome.name)
                writes.append(outcome.name)
        wider = [self.after(alone, episode, tape)]
        if set(writes) - set(episode):
            wider.append(self.after(alone, writes, tape))
        return [scenario for scenario in wider if len(scenario.steps) > len(alone.steps)]


def _is_complete(name: str, known: Tape) -> bool:
    """Whether all that the step needs is still remembered."""
    return all(outcome.step.needs() <= known.outcomes.keys() for outcome in known.with_needs([name]))
