"""Reproducing a failure on fresh records, and ruling out its innocent explanations: lag, and other clients."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from restwright.discovery import Graph
from restwright.engine.renewing import with_new_values
from restwright.facts import SERVICE
from restwright.facts.behaviour import BUSY
from restwright.facts.structure import LAG
from restwright.readers.prose.writes import may_lag
from restwright.runner import Outcome, Runner
from restwright.scenario import Check, Scenario, Step, Verdict

PATIENCE = 1.5  # the seconds that a write is given to show in reads; twice that where the document speaks of lag
_RACE_ATTEMPTS = 8
_CRASH_ATTEMPTS = 2
_QUIET_ATTEMPTS = 3
_MAX_RESETS = 12
Reset = Callable[[], Awaitable[bool]]  # restores the service; False if there is no way to


@dataclass
class Failure:
    """A scenario whose last step has the one check, and a run of it in which that check failed."""

    scenario: Scenario
    outcomes: list[Outcome]
    verdict: Verdict
    needs_other_fields: bool = False  # it was seen to depend on optional fields that the check does not name

    @property
    def check(self) -> Check:
        return self.verdict.check


@dataclass
class Proof:
    """The counts include the first time that it failed."""

    failure: Failure
    reproduced: int = 1
    attempts: int = 1
    excused: bool = False  # the service was right after all

    @property
    def holds(self) -> bool:
        return self.reproduced > 1 and not self.excused


def is_read(step: Step) -> bool:
    return step.effect.kind == "read"


class Prover:
    def __init__(self, runner: Runner, graph: Graph, reset: Reset | None = None) -> None:
        self.runner, self.graph, self._facts = runner, graph, graph.facts
        self._reset, self._resets = reset, 0
        self._prompt: set[str] = set()  # reads for which waiting has made no difference

    async def reset(self) -> bool:
        if self._reset is None or self._resets >= _MAX_RESETS:
            return False
        self._resets += 1
        return await self._reset()

    async def reproduce(self, scenario: Scenario) -> Failure | None:
        return _failure_in(scenario, await self.runner.replay(scenario, "prove"))

    async def prove(self, proof: Proof, contexts: list[Scenario]) -> None:
        """The wider scenarios in `contexts` are tried if the failure's own does not bring it back."""
        alone = proof.failure.scenario
        for scenario in (alone, *contexts):
            proof.attempts = 1
            await self._repeat(proof, self._patient(scenario, self._facts.value(LAG, SERVICE, 0)))
            if proof.holds or proof.excused:
                return
        last = alone.steps[-1]
        if _compares_answers(proof.failure.check):
            is_lag = self._facts.value(LAG, SERVICE) and _reads_after_writing(alone)
            proof.excused = bool(is_lag or (last.pages and self._facts.value(BUSY, last.operation)))

    async def _repeat(self, proof: Proof, scenario: Scenario) -> None:
        """A race is tried a fixed number of times, which gives its rate. A crash gets a second chance."""
        check = proof.failure.check
        is_race = any(step.copies > 1 for step in scenario.steps)
        for _ in range(_RACE_ATTEMPTS if is_race else _CRASH_ATTEMPTS if check.ground == "crash" else 1):
            scenario, outcomes = await self._attempt(scenario, check)
            if outcomes is None:
                proof.excused = True
                return
            proof.attempts += 1
            if failure := _failure_in(scenario, outcomes):
                proof.failure = failure
                proof.reproduced += 1
                if not is_race:
                    return

    async def _attempt(self, scenario: Scenario, check: Check) -> tuple[Scenario, list[Outcome] | None]:
        """What the run left in the service may be in the way of the set-up. New values may help, or else a reset."""
        is_watched = scenario.steps[-1].pages and _compares_answers(check)
        replay = self._replay_undisturbed if is_watched else self._replay
        outcomes = await replay(scenario)
        while outcomes and _is_refused_early(scenario, outcomes):
            renewed = with_new_values(scenario, outcomes[-1].name, self.graph)
            if renewed == scenario:
                return scenario, await replay(scenario) if await self.reset() else outcomes
            scenario = renewed
            outcomes = await replay(scenario)
        return scenario, outcomes

    async def _replay(self, scenario: Scenario) -> list[Outcome] | None:
        return await self.runner.replay(scenario, "prove")

    async def _replay_undisturbed(self, scenario: Scenario) -> list[Outcome] | None:
        """Read the list before and after the reads that the check compares. None if it changed each time."""
        steps = scenario.steps
        first = _first_final_list(steps)
        watch = replace(steps[first], checks=[], until="")
        # A read of several pages may be torn, so it cannot be its own control.
        watched = [
            *steps[:first],
            replace(watch, name="list_before"),
            *steps[first:],
            replace(watch, name="list_after"),
        ]

        async def replay() -> list[Outcome] | None:
            outcomes = await self.runner.replay(replace(scenario, steps=watched), "prove")
            if len(outcomes) < len(watched) or _holds_the_same(outcomes[first], outcomes[-1]):
                return [*outcomes[:first], *outcomes[first + 1 : len(steps) + 1]]
            return None

        # Holding up the other workers is dear, so it is first tried among them.
        outcomes = await replay() if self.runner.is_crowded else None
        if outcomes is not None:
            return outcomes
        async with self.runner.floor.alone():
            for _ in range(_QUIET_ATTEMPTS):
                outcomes = await replay()
                if outcomes is not None:
                    return outcomes
                evidence = "It changed between two reads, with no write of the run."
                self._facts.confirm(BUSY, watch.operation, True, evidence)
        return None

    async def rule_out_workers(self, proof: Proof, uncut: Failure) -> None:
        """The failure must come back while the other workers rest. They may also have misled the cutting of it."""
        if not self.runner.is_crowded or not _compares_answers(uncut.check):
            return
        reproduced, proof.reproduced = proof.reproduced, 1  # it is unproven if the run ends now
        is_race = any(step.copies > 1 for step in uncut.scenario.steps)
        scenarios = [proof.failure.scenario] * (_RACE_ATTEMPTS if is_race else 1)
        if uncut.scenario != proof.failure.scenario:
            scenarios.append(uncut.scenario)
        for scenario in scenarios:
            async with self.runner.floor.alone():
                scenario, outcomes = await self._attempt(scenario, uncut.check)
            failure = _failure_in(scenario, outcomes or [])
            if failure:
                proof.failure = replace(failure, needs_other_fields=proof.failure.needs_other_fields)
                proof.reproduced = reproduced
                return

    async def rule_out_lag(self, proof: Proof) -> None:
        """Try once more with time for each write to show. If the check then passes, the service only lags."""
        scenario = proof.failure.scenario
        read = scenario.steps[-1].operation
        if not _compares_answers(proof.failure.check) or not _reads_after_writing(scenario):
            return
        if read in self._prompt or self._facts.value(LAG, SERVICE):
            return
        operation = self.graph.operations.get(read)
        seconds = PATIENCE * (2 if operation and may_lag(operation) else 1)
        patient = self._patient(scenario, seconds)
        outcomes = await self.runner.replay(patient, "prove")
        if _failure_in(patient, outcomes):
            self._prompt.add(read)
        elif len(outcomes) == len(patient.steps) and not outcomes[-1].blocked:
            # A fault that comes and goes must not pass for lag.
            proof.excused = bool(await self.reproduce(scenario))
            if proof.excused:
                self._facts.settle(LAG, SERVICE, seconds, f"{read} showed a write only after a pause.")

    @staticmethod
    def _patient(scenario: Scenario, seconds: float) -> Scenario:
        """Each read that follows a write waits first."""
        steps = scenario.steps[:1]
        for step in scenario.steps[1:]:
            waits = is_read(step) and not is_read(steps[-1]) and seconds > step.pause
            steps.append(replace(step, pause=seconds) if waits else step)
        return replace(scenario, steps=steps)


def _failure_in(scenario: Scenario, outcomes: list[Outcome]) -> Failure | None:
    verdicts = outcomes[-1].verdicts if len(outcomes) == len(scenario.steps) else []
    return Failure(scenario, outcomes, verdicts[0]) if verdicts and verdicts[0].result == "failed" else None


def _is_refused_early(scenario: Scenario, outcomes: list[Outcome]) -> bool:
    return len(outcomes) < len(scenario.steps) and outcomes[-1].refused


def _compares_answers(check: Check) -> bool:
    """A crash, or an answer that breaks its schema, is wrong whenever it happens."""
    return check.ground not in ("crash", "schema") or check.name == "null-ignored"


def _reads_after_writing(scenario: Scenario) -> bool:
    return is_read(scenario.steps[-1]) and not all(map(is_read, scenario.steps))


def _first_final_list(steps: list[Step]) -> int:
    """The position of the first read of the last step's list that no write follows."""
    first = len(steps) - 1
    for index in reversed(range(len(steps))):
        if not is_read(steps[index]):
            break
        if steps[index].pages and steps[index].operation == steps[-1].operation:
            first = index
    return first


def _holds_the_same(before: Outcome, after: Outcome) -> bool:
    """Whether two reads of a list have the same records. Their fields may move, as a count of views does."""
    old, new = before.view.get("items", []), after.view.get("items", [])
    key = _distinguishing_key(old)
    if len(old) != len(new) or (key and _values(old, key) != _values(new, key)):
        return False
    return bool(before.view.get("complete", True)) or _counts(before) == _counts(after)


def _distinguishing_key(items: list[Any]) -> str | None:
    keys = sorted(items[0], key=lambda key: key != "id") if items and isinstance(items[0], dict) else []
    return max(keys, key=lambda key: len(_values(items, key)), default=None)


def _values(items: list[Any], key: str) -> set[str]:
    return {repr(item.get(key)) for item in items if isinstance(item, dict)}


def _counts(page: Outcome) -> list[Any]:
    """What the first page may say about the records beyond those that were read."""
    numbers = [value for value in page.body.values() if type(value) is int] if isinstance(page.body, dict) else []
    return [*numbers, page.view["headers"].get("x-total-count")]
