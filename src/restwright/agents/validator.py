"""The validator: reads a plan's transcript against its prose. It is trusted only after it passes an exam."""

import asyncio
from typing import Any, Literal

from pydantic import model_validator

from restwright.agents import exam, vetting
from restwright.agents.answers import Answer
from restwright.agents.briefing import describe_all, introduce, recount
from restwright.agents.claims import EXPECTATION
from restwright.agents.gateway import Gateway
from restwright.agents.losses import Losses
from restwright.agents.plans import Plan
from restwright.agents.story import Story
from restwright.runner import Outcome
from restwright.scenario import Check, judge
from restwright.scenario.language import substitute


class Judgement(Answer):
    step: int = 0
    reason: str
    verdict: Literal["as_expected", "bad_request", "consequence", "service_wrong"]
    expect: str = ""
    culprit: int = 0
    quote: str = ""


class Judgements(Answer):
    judgements: list[Judgement]

    @model_validator(mode="before")
    @classmethod
    def _accept_a_single_one(cls, data: Any) -> Any:
        """A user's own prompt may show one judgement as its example."""
        return {"judgements": [data]} if isinstance(data, dict) and "verdict" in data else data


class Validator:
    def __init__(self, gateway: Gateway, losses: Losses) -> None:
        self._gateway, self._losses = gateway, losses
        self._examining = asyncio.Lock()
        self.trusted: bool | None = None
        """None until the exam has been taken."""
        self.score = (0, 0)
        """Right answers, and cases asked."""

    async def judge(self, plan: Plan, story: Story, names: list[str]) -> list[Judgement]:
        """What is to be said of these steps. A complaint has a failed check, or an `expect` that its step fails."""
        if not names or self._gateway.settings.judge == "never" or not await self._is_trusted():
            return []
        numbers = {int(name.removeprefix("step")): name for name in names}
        earlier = [f"{name}: {recount(outcome)}" for name, outcome in story.steps.items() if name not in names]
        question = {
            "service": introduce(story.session.api),
            "operation": describe_all(story.session.graph, plan.operations),
            "plan": plan.title,
            "step": [f"{name}: {plan.steps[number - 1]}" for number, name in numbers.items()],
        }
        seen = {
            "so_far": [*story.filled_in(), *earlier],
            "exchange": transcript(story, names),
        }
        objected = False

        def check(answer: Judgements) -> None:
            """It gets one chance to mend a complaint. After that, a bad one no longer costs the others."""
            nonlocal objected
            if len(numbers) == 1:
                for judgement in answer.judgements:
                    judgement.step = min(numbers)
            usable = []
            for judgement in (judgement for judgement in answer.judgements if judgement.step in numbers):
                try:
                    usable.append(_vetted(judgement, story))
                except ValueError as error:
                    if not objected and self._gateway.settings.reasks:
                        objected = True
                        raise ValueError(f"in step {judgement.step}, {error}") from None
                    operation = plan.steps[judgement.step - 1].operation
                    self._losses.add("dropped", judgement.reason, str(error), operation)
            answer.judgements = usable

        identity = [question, story.gist()]
        answer = await self._gateway.ask("validator", Judgements, question | seen, check=check, identity=identity)
        return answer.judgements if answer else []

    async def _is_trusted(self) -> bool:
        async with self._examining:
            if self.trusted is None:
                await self._take_exam()
        return bool(self.trusted)

    async def _take_exam(self) -> None:
        answer = await self._gateway.ask("validator", Judgements, exam.QUESTION)
        if answer is None:  # no answer is no wrong answer: it is asked again when it is next needed
            return
        right = exam.score({judgement.step for judgement in answer.judgements if judgement.verdict == "service_wrong"})
        self.score, self.trusted = (right, exam.CASES), right >= exam.PASS_MARK
        if not self.trusted:
            self._gateway.notify(f"The judge got {right} of {exam.CASES} known cases right, and is not used.")


def failed_claims(outcome: Outcome) -> list[Check]:
    return [verdict.check for verdict in outcome.failures if verdict.check.name == EXPECTATION]


def transcript(story: Story, names: list[str]) -> list[str]:
    """These steps' exchanges, each with the checks that it failed."""
    return [line for name in names for line in _with_checks(name, story)]


def _with_checks(name: str, story: Story) -> list[str]:
    outcome = story.steps[name]
    written = {step.name: name for name, step in story.steps.items()}
    lines = [f"{name}: {recount(outcome)}"]
    for verdict in outcome.failures:
        if verdict.check.name == EXPECTATION:
            expect = substitute(verdict.check.expect, written)
            lines.append(f"  failed check: {expect} (expected {verdict.expected}, got {verdict.actual})")
        elif verdict.check.severity == "bug":
            lines.append(f"  already reported: {verdict.check.summary}")
    return lines


def _vetted(judgement: Judgement, story: Story) -> Judgement:
    name = f"step{judgement.step}"
    outcome = story.steps[name]
    if judgement.verdict != "service_wrong":
        return judgement
    if not judgement.expect.strip() and (outcome.failures or not (outcome.ok or outcome.refused)):
        judgement.expect = ""
        return judgement
    steps = list(story.steps)
    expect = judgement.expect.strip() or ("response.refused" if outcome.ok else "response.ok")
    if outcome.ok and not judgement.expect.strip() and outcome.step.effect.kind == "read":
        raise ValueError("`expect` must say what a correct answer is")
    judgement.expect = vetting.claim(expect, name, steps[: steps.index(name)])
    result = judge(Check("", judgement.expect), story.sequence.scope).result
    if result != "failed":
        raise ValueError(f"`expect` must be false for this response, but its result is: {result}")
    return judgement
