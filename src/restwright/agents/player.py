"""Playing a plan: the loop of scheduler, executor and runner, and then the validator's and the critic's word."""

import asyncio
from dataclasses import dataclass, field, replace
from pathlib import Path

from restwright.agents.background import Background
from restwright.agents.briefing import one_line
from restwright.agents.claims import EXPECTATION, Expectation, told_apart, verdict_on
from restwright.agents.critic import Critic
from restwright.agents.executor import Executor, Order
from restwright.agents.gateway import Gateway
from restwright.agents.losses import Losses
from restwright.agents.memory import ExecutionMemory
from restwright.agents.plans import Plan
from restwright.agents.prompting import compact
from restwright.agents.records import digest
from restwright.agents.scheduler import Scheduler
from restwright.agents.settling import settle
from restwright.agents.story import Story
from restwright.agents.validator import Validator, failed_claims, transcript
from restwright.agents.vetting import reads_nothing
from restwright.discovery import Draft
from restwright.discovery.refusals import error_text
from restwright.engine.session import Session
from restwright.runner import Outcome
from restwright.scenario import Check, Finding, Scenario
from restwright.scenario.sketch import Sketch

NO_TURN = "the run ended before it did"


@dataclass
class Played:
    plan: Plan
    scenario: Scenario | None = None
    """What was sent, with every check that was decided, failed ones too. None if the plan got stuck."""
    problem: str = NO_TURN
    """Why it got stuck."""
    findings: list[Finding] = field(default_factory=list)
    reached: list[str] = field(default_factory=list)
    """The operations of the steps that were carried out."""
    remarks: list[str] = field(default_factory=list)
    """On steps that did not test what they were meant to."""

    def __str__(self) -> str:
        result = "passed" if self.scenario else "could not be finished"
        if self.findings:
            result = "raised a question"
        return f"{self.plan.title} ({', '.join(self.plan.operations)}): {result}"


@dataclass
class _Attempt:
    order: Order
    sketch: Sketch
    draft: Draft
    outcome: Outcome


class _Stuck(Exception):
    """The plan cannot go on."""


class Player:
    """Several plans may be played at once. Their model calls overlap, but each has the service to itself."""

    def __init__(self, gateway: Gateway, session: Session, background: Background, losses: Losses) -> None:
        self._gateway, self._session, self._losses = gateway, session, losses
        roots = sorted({name.split("/")[1] for name in session.api.operations if "/" in name})
        file = Path(gateway.settings.folder, "memory", f"{digest([session.api.title, roots])}.json")
        self.memory = ExecutionMemory(file, gateway.redact)
        self.executor = Executor(gateway, session, background, self.memory, losses)
        self.validator = Validator(gateway, losses)
        self.critic = Critic(gateway, session, losses)
        self._turn = asyncio.Lock()
        self._previous_is_done: asyncio.Event | None = None
        self._judges_each_step = gateway.settings.judge == "every-step"

    async def play(self, played: Played) -> None:
        plan, story = played.plan, Story(self._session)
        try:
            problem = await self._carry_out(played, story)
            if not self._judges_each_step:
                await self._validate(played, story, list(story.steps))
            played.problem = problem or _unexplained_refusal(story)
            played.reached = [outcome.step.operation for outcome in story.steps.values()]
            if not played.problem:
                steps = [replace(outcome.step, checks=_decided(outcome)) for outcome in story.steps.values()]
                played.scenario = self._session.tape.scenario(plan.title, steps).tidied()
        finally:
            async with self._turn:
                self._tell_claims_apart(story)
                await self._session.conclude(plan.title, story.sent, "model")
        await self._review(played, story)
        async with self._turn:
            await story.unlock()

    async def _carry_out(self, played: Played, story: Story) -> str:
        """Why the plan got stuck; empty if it did not."""
        plan = played.plan
        if unknown := [name for name in plan.operations if name not in self._session.graph.operations]:
            return f"{unknown[0]} is not among the operations under test"
        if not plan.steps:
            return "it has no steps"
        # Plans run in their own order, not in that of the model's answers, so that one seed gives the same values.
        previous, done = self._previous_is_done, asyncio.Event()
        self._previous_is_done = done
        try:
            orders = await self.executor.build(plan, story, 1, [])
            if previous:
                await previous.wait()
            if not orders:
                return "step 1: the model built no request"
            async with self._turn:
                await self._follow(played, story, orders)
        except _Stuck as stuck:
            return str(stuck)
        finally:
            done.set()
        return ""

    async def _follow(self, played: Played, story: Story, orders: dict[int, Order]) -> None:
        plan, scheduler = played.plan, Scheduler()
        scheduler.add(plan)
        failures: list[_Attempt] = []
        while not scheduler.terminated:
            number, _ = scheduler.retrieve()
            if failures or number not in orders:  # after a failure, later steps assumed the first request
                orders = await self.executor.build(plan, story, number, [failure.outcome for failure in failures])
            order = orders.get(number)
            if order and failures:
                order.refused = failures[0].order.refused  # a retry cannot make a refusal right
            if failures and (order is None or _same_request(order, failures[-1].order)):
                await self._accept_failure(played, story, failures[-1], insisted=order is not None)
            elif order is None:
                raise _Stuck(f"step {number}: the model built no request")
            else:
                attempt = await self._send(plan, story, order)
                if self._needs_retry(attempt, story):
                    failures.append(attempt)
                    scheduler.update(passed=False)
                    if scheduler.failed:
                        await self._accept_failure(played, story, attempt, insisted=False)
                    continue
                await self._keep(played, story, attempt)
            failures = []
            scheduler.update(passed=True)

    async def _send(self, plan: Plan, story: Story, order: Order) -> _Attempt:
        sketch = self.executor.sketch(order, plan)
        draft, outcome = await story.send(sketch, must_succeed=not order.refused)
        return _Attempt(order, sketch, draft, outcome)

    def _needs_retry(self, attempt: _Attempt, story: Story) -> bool:
        outcome = attempt.outcome
        crashed = outcome.status >= 500 and any(verdict.check.severity == "bug" for verdict in outcome.failures)
        if outcome.ok or crashed or (outcome.refused and attempt.order.refused):
            return False
        sent = compact({value.name: value.value for value in attempt.order.values})
        self.memory.reflect(outcome.step.operation, f"{one_line(sent, 160)} {_failure(outcome)}")
        return True

    async def _accept_failure(self, played: Played, story: Story, attempt: _Attempt, insisted: bool) -> None:
        """The refusal goes to the validator. The plan goes on only if the model stands by its request."""
        outcome = attempt.outcome
        if not outcome.blocked:
            await self._keep(played, story, attempt)
        if outcome.blocked or not insisted:
            raise _Stuck(f"step {attempt.order.step}: {_failure(outcome)}")

    async def _keep(self, played: Played, story: Story, attempt: _Attempt) -> None:
        order, outcome, name = attempt.order, attempt.outcome, attempt.sketch.name
        await story.keep(attempt.sketch, attempt.draft, outcome)
        as_planned = outcome.refused if order.refused else outcome.ok
        for expectation in _expectations(played.plan, order, outcome):
            verdict = verdict_on(story, expectation)
            misread = verdict.result == "failed" and reads_nothing(verdict.check.expect, outcome)
            if misread or verdict.result == "inconclusive":
                why = f"`{expectation.expect}` does not fit the answer"
                self._losses.add("dropped", expectation.says, why, outcome.step.operation)
            else:
                outcome.verdicts.append(verdict)
        if not as_planned:
            story.surprises.add(name)
        elif outcome.ok and not outcome.failures:
            self.executor.remember(outcome)
        if self._judges_each_step:
            await self._validate(played, story, [name])

    async def _validate(self, played: Played, story: Story, names: list[str]) -> None:
        judgements = await self.validator.judge(played.plan, story, names)
        for name in names:
            about_it = [judgement for judgement in judgements if f"step{judgement.step}" == name]
            settle(story, name, about_it, self._losses)
            for judgement in about_it:
                if judgement.verdict == "bad_request":
                    played.remarks.append(f"{name}: {judgement.reason}")
                    self.memory.reflect(story.steps[name].step.operation, judgement.reason)

    def _tell_claims_apart(self, story: Story) -> None:
        for outcome in story.steps.values():
            for index, verdict in enumerate(outcome.verdicts):
                if verdict.check.name == EXPECTATION and verdict.result == "failed":
                    outcome.verdicts[index] = replace(verdict, check=told_apart(verdict.check, self._session))

    async def _review(self, played: Played, story: Story) -> None:
        names = list(story.steps)
        reviews: dict[str, list[str]] = {}  # the evidence for each id
        for count, outcome in enumerate(story.steps.values(), 1):
            for check in failed_claims(outcome):
                reviews.setdefault(check.id, [*story.filled_in(), *transcript(story, names[:count])])
        findings = await asyncio.gather(*(self.critic.review(id, evidence) for id, evidence in reviews.items()))
        played.findings = [finding for finding in findings if finding and finding.severity != "enhancement"]
        failures = [verdict.check for outcome in story.sent for verdict in outcome.failures]
        if played.scenario and not story.surprises and all(check.severity == "enhancement" for check in failures):
            self._session.passed.add(played.scenario)


def _expectations(plan: Plan, order: Order, outcome: Outcome) -> list[Expectation]:
    """A step's checks apply only if it went as planned. A crash is for the built-in checks to report."""
    step, name = plan.steps[order.step - 1], f"step{order.step}"
    claims = [Expectation(name, claim.expect, claim.says or step.expected, claim.quote) for claim in order.checks]
    if not order.refused:
        return claims if outcome.ok else []
    says = f"a refusal of “{(step.description or step.title).rstrip('.')}”. {step.expected}"
    quote = next((claim.quote for claim in order.checks if claim.quote), "")
    refusal = Expectation(name, f"{name}.refused", says, quote, order.subject)
    if outcome.refused:
        return [refusal, *claims]
    return [refusal] if outcome.ok else []


def _unexplained_refusal(story: Story) -> str:
    for name, outcome in story.steps.items():
        if name in story.surprises and not outcome.ok and not outcome.failures:
            return f"step {name.removeprefix('step')}: {_failure(outcome)}"
    return ""


def _same_request(one: Order, other: Order) -> bool:
    return (one.user, one.values) == (other.user, other.values)


def _failure(outcome: Outcome) -> str:
    return f"was not sent: {outcome.blocked}" if outcome.blocked else error_text(outcome)


def _decided(outcome: Outcome) -> list[Check]:
    checks = [v.check for v in outcome.verdicts if v.check.name == EXPECTATION]
    if outcome.ok and not outcome.failures and not outcome.step.creates:
        success = Check(EXPECTATION, f"{outcome.name}.ok", "Expected: success.", operation=outcome.step.operation)
        checks.insert(0, success)
    return checks
