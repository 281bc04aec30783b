"""The response validator: a judge for what code cannot decide, trusted only after it passes a test."""

import asyncio
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

from restwright.agents import vetting
from restwright.agents.answers import Answer
from restwright.agents.briefing import describe_all, names_a_record, recount
from restwright.agents.gateway import Gateway
from restwright.agents.story import Story
from restwright.discovery import Graph
from restwright.runner import Outcome
from restwright.runner.pages import dig
from restwright.scenario import Check, judge

_SAMPLES = 2  # exchanges whose content the test is made from, each once true and once corrupted


class Judgement(Answer):
    reason: str
    verdict: Literal["as_expected", "bad_request", "service_wrong"]
    expect: str = ""
    quote: str = ""


@dataclass(frozen=True)
class _Case:
    outcome: Outcome
    expected: str
    right: bool
    about: str  # what the case is, without values that differ between runs
    body: Any = None


class Validator:
    def __init__(self, gateway: Gateway, graph: Graph) -> None:
        self._gateway, self._graph = gateway, graph
        self._samples: dict[str, Outcome] = {}
        self._testing = asyncio.Lock()
        self.trusted: bool | None = None
        """None until the test has been taken."""
        self.score = (0, 0)
        """Right answers, and cases asked."""

    def observe(self, outcome: Outcome) -> list[Check]:
        if outcome.ok and outcome.step.operation not in self._samples and next(_facts(outcome), None):
            self._samples[outcome.step.operation] = outcome
        return []

    async def judge(self, story: Story, number: int, outcome: Outcome) -> Judgement | None:
        """A complaint comes with `expect`, an expression that this response fails."""
        if self._gateway.settings.judge == "never" or not await self._is_trusted(outcome):
            return None
        alias, step = f"step{number}", story.plan.steps[number - 1]
        scope = story.scope | {alias: outcome.view}

        def check(answer: Judgement) -> None:
            if answer.verdict == "service_wrong":
                answer.expect = vetting.claim(
                    answer.expect or ("" if outcome.ok else "response.ok"), alias, story.passed
                )
                if (result := judge(Check("", answer.expect), scope).result) != "failed":
                    raise ValueError(f"`expect` must be false for this response, but the check {result}")

        identity = [str(step), story.told(stable=True), recount(outcome, stable=story.made)]
        return await self._ask(outcome, f"{alias}: {step}", story.told(), recount(outcome), identity, check)

    async def _ask(
        self,
        outcome: Outcome,
        step: str,
        so_far: list[str],
        exchange: str,
        identity: Any,
        check: Callable[[Judgement], None] = lambda answer: None,
    ) -> Judgement | None:
        operation = describe_all(self._graph, [outcome.step.operation])
        inputs = {"operation": operation, "so_far": so_far, "step": step, "exchange": exchange}
        return await self._gateway.ask("validator", Judgement, inputs, check=check, identity=[operation, identity])

    async def _is_trusted(self, latest: Outcome) -> bool:
        async with self._testing:
            if self.trusted is None:
                await self._test(list(self._cases(latest)))
        return bool(self.trusted)

    async def _test(self, cases: list[_Case]) -> None:
        for asked, case in enumerate(cases, 1):
            step = f"step1: {case.outcome.step.operation} Expected: {case.expected}"
            exchange = recount(case.outcome, case.body)
            if (answer := await self._ask(case.outcome, step, [], exchange, [case.about, case.right])) is None:
                return  # no answer is no wrong answer: the test goes on when the judge is next needed
            self.trusted = None if (answer.verdict == "as_expected") == case.right else False
            self.score = (asked - (self.trusted is False), asked)
            if self.trusted is False:
                self._gateway.notify("The judge got a case with a known answer wrong, and is not used.")
                return
        self.trusted = True

    def _cases(self, latest: Outcome) -> Iterator[_Case]:
        samples = list(self._samples.values())[:_SAMPLES]
        for outcome in samples:
            place, value = next(_facts(outcome))
            corrupted = deepcopy(outcome.body)
            dig(corrupted, place[:-1])[place[-1]] = "something else" if isinstance(value, str) else value * 2 + 13
            expected = f"It succeeds, and {'.'.join(map(str, place))} in the answer is {value!r}."
            yield _Case(outcome, expected, False, str(place), corrupted)
            yield _Case(outcome, expected, True, str(place))
        outcome = next(iter(samples), latest)
        yield _Case(outcome, "It is refused with a 4xx status.", outcome.refused, f"refused {outcome.status}")
        yield _Case(outcome, "It succeeds with a 2xx status.", outcome.ok, f"succeeds {outcome.status}")


def _facts(outcome: Outcome) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Plain values near the top of a response, which a prompt is sure to show."""
    for count, (place, value) in enumerate(vetting.leaves_of(outcome.body)):
        if count == 12:
            return
        plain = type(value) in (int, float, str) and 0 < len(str(value)) <= 60
        if (
            plain
            and 0 < len(place) <= 3
            and all(key in (0, str(key)) for key in place)
            and not names_a_record(str(place[-1]))
        ):
            yield place, value
