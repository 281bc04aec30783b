"""A read that worked, and crashes for good after a write, is that write's fault."""

from dataclasses import dataclass, replace

from restwright.engine.proof import Failure, Prover, is_read
from restwright.engine.recall import Recall
from restwright.probes.responses import is_crash
from restwright.runner import Outcome, Tape
from restwright.scenario import Scenario, Step
from restwright.scenario.model import LOCATIONS

_MAX_SUSPECTS = 3


@dataclass
class Blame:
    write: str
    failure: Failure
    is_shown: bool  # on a restored service; otherwise the write is only the likeliest of those in between


class Damage:
    def __init__(self, prover: Prover, recall: Recall) -> None:
        self._prover, self._recall = prover, recall
        self._worked: dict[str, Outcome] = {}  # each read's latest success
        self.broken: set[str] = set()  # reads that stay damaged

    def see(self, outcome: Outcome) -> None:
        if outcome.ok and is_read(outcome.step) and outcome.step.user == "first":
            self._worked[outcome.step.operation] = outcome
            self.broken.discard(outcome.step.operation)

    async def blame(self, failure: Failure, tape: Tape) -> Blame | None:
        """None unless a request that once succeeded crashes even now, after the episode's clean-up."""
        crash = failure.outcomes[-1]
        worked = self._worked.get(crash.step.operation)
        suspects = self._suspects(worked, crash, tape) if worked else []
        if not worked or not suspects:
            return None
        sent = {location: worked.view["request"][location] for location in LOCATIONS}
        read = replace(worked.step, name=crash.name, after=[], checks=[failure.check], until="", pages=None, **sent)
        if not await self._prover.reproduce(Scenario(failure.scenario.title, [read])):
            return None
        stories = {suspect: self._recall.after(failure.scenario, [suspect.name], tape) for suspect in suspects}
        for suspect, story in stories.items():
            if not await self._prover.reset():
                break
            shown = await self._prover.reproduce(story)
            if shown:
                await self._prover.reset()
                return Blame(suspect.step.operation, shown, is_shown=True)
        likeliest = suspects[0]
        again = await self._prover.reproduce(stories[likeliest])
        if again is None:
            return None
        self.broken.add(crash.step.operation)
        return Blame(likeliest.step.operation, again, is_shown=False)

    def _suspects(self, worked: Outcome, crash: Outcome, tape: Tape) -> list[Outcome]:
        """The writes in between under the same root, the likeliest first: those that failed, and so were not undone."""
        since = [outcome for outcome in self._recall.outcomes if outcome.serial > worked.serial and outcome.ok]
        if not since:  # the whole service is down
            return []
        removed = tuple(_address(outcome) for outcome in since if outcome.step.method == "DELETE")
        if _address(worked).startswith(removed):  # it is no longer the same question
            return []
        writes = [
            outcome
            for outcome in reversed(self._recall.on(tape))
            if worked.serial < outcome.serial < crash.serial
            and not is_read(outcome.step)
            and outcome.status not in (401, 403, 404)
            and _root(outcome.step) == _root(crash.step)
        ]
        writes.sort(
            key=lambda write: (write.ok, not is_crash(write.status), write.step.template != crash.step.template)
        )
        return writes[:_MAX_SUSPECTS]


def _address(outcome: Outcome) -> str:
    url = outcome.exchange.url if outcome.exchange else ""
    return url.partition("?")[0].rstrip("/") + "/"


def _root(step: Step) -> str:
    """The path up to its first variable."""
    return step.template.partition("{")[0].rstrip("/")
