"""Playing a plan: the loop of scheduler, executor, runner and validator, which leaves a recorded scenario."""

import ast
import asyncio
from dataclasses import dataclass, field, replace
from pathlib import Path

from restwright.agents.briefing import one_line, verified
from restwright.agents.critic import Critic
from restwright.agents.executor import Executor, Order
from restwright.agents.gateway import Gateway
from restwright.agents.memory import ExecutionMemory
from restwright.agents.plans import Plan
from restwright.agents.prompting import compact
from restwright.agents.records import digest
from restwright.agents.scheduler import MAX_RETRIES, Scheduler
from restwright.agents.story import EXPECTATION, Story
from restwright.agents.validator import Validator
from restwright.agents.vetting import foreign_host, reads_nothing
from restwright.discovery.drafting import Draft
from restwright.discovery.recipes import error_text
from restwright.engine.session import Session
from restwright.runner import Claim, Outcome
from restwright.scenario import Check, Finding, Scenario, judge
from restwright.scenario.language import parse


@dataclass
class Played:
    plan: Plan
    scenario: Scenario | None = None
    """What was sent, with every check that was decided, failed ones too. None if the plan got stuck."""
    problem: str = ""
    """Why it got stuck."""
    findings: list[Finding] = field(default_factory=list)
    reached: list[str] = field(default_factory=list)
    """The operations of the steps that were carried out."""

    def __str__(self) -> str:
        result = "raised a question" if self.findings else "passed" if self.scenario else "could not be finished"
        return f"{self.plan.title} ({', '.join(self.plan.operations)}): {result}"


class _Stuck(Exception):
    """The plan cannot go on, through no fault of the service."""


class Player:
    """Several plans may be played at once: their model calls overlap, and their requests take turns."""

    def __init__(self, gateway: Gateway, session: Session) -> None:
        self._gateway, self._session, self._graph = gateway, session, session.graph
        service = digest(
            [session.api.title, sorted({name.split("/")[1] for name in session.api.operations if "/" in name})]
        )
        self.memory = ExecutionMemory(Path(gateway.settings.folder, "memory", f"{service}.json"), gateway.redact)
        self.executor = Executor(gateway, session.client, self.memory)
        self.validator = Validator(gateway, session.graph)
        self.critic = Critic(gateway, session)
        self._turn = asyncio.Lock()  # a proof must have the service to itself
        session.runner.observers.append(self.validator.observe)

    async def play(self, plan: Plan) -> Played:
        story, played = Story(plan, self._session.runner.guard.made), Played(plan)
        try:
            await self._follow(story)
            steps = [replace(o.step, checks=_decided(o)) for o in story.passed.values()]
            played.scenario = self._session.tape.scenario(plan.title, steps).tidied()
        except _Stuck as stuck:
            played.problem = str(stuck)
        finally:
            async with self._turn:
                await self._session.conclude(plan.title, story.sent, "model")
        played.reached = [outcome.step.operation for outcome in story.passed.values()]
        failures = [verdict.check for outcome in story.sent for verdict in outcome.failures]
        for id in dict.fromkeys(check.id for check in failures if check.name == EXPECTATION):
            played.findings += filter(None, [await self.critic.review(id)])
        if played.scenario and all(check.severity == "enhancement" for check in failures):
            self._session.passed.setdefault(plan.title, played.scenario)
        return played

    async def _follow(self, story: Story) -> None:
        if unknown := [name for name in story.plan.operations if name not in self._graph.operations]:
            raise _Stuck(f"{unknown[0]} is not among the operations under test")
        if not story.plan.steps:
            raise _Stuck("it has no steps")
        scheduler, orders, attempts = Scheduler(), dict[int, Order](), list[Outcome]()
        scheduler.add(story.plan)
        while not scheduler.terminated:
            number, step = scheduler.retrieve()
            repeated = False
            if attempts or number not in orders:
                if not (built := await self.executor.build(story, number, attempts)):
                    raise _Stuck(
                        f"step {number}: {error_text(attempts[-1]) if attempts else 'the model built no request'}"
                    )
                if attempts:  # a retry may change the request, never the expectation
                    request = {"values": built[number].values, "user": built[number].user}
                    built = {number: orders[number].model_copy(update=request)}
                    repeated = built[number] == orders[number]
                orders = built  # after a retry, later steps are built anew: they assumed the first request
            order = orders[number]
            order.refused = order.refused if step.refused is None else step.refused
            outcome, draft = await self._send(story, order)
            last_try = repeated or scheduler.retries == MAX_RETRIES
            if reflection := await self._validate(story, order, outcome, last_try):
                sent = compact({value.name: value.value for value in order.values})
                self.memory.reflect(step.operation, f"{one_line(sent, 160)} {reflection}")
                _retract(outcome)
                attempts.append(outcome)
                scheduler.update(passed=False)
                if scheduler.failed or repeated:
                    raise _Stuck(f"step {number}: {reflection}")
                continue
            self._note(story, order, outcome, draft)
            attempts = []
            scheduler.update(passed=True)
            if outcome.ok == order.refused or not (outcome.ok or outcome.refused):
                scheduler.abandon()  # the later steps expect a state that the service is not in

    async def _send(self, story: Story, order: Order) -> tuple[Outcome, Draft]:
        """Whatever the model left out, the built-in client fills in, setting up records where it must."""
        client = self._session.client
        operation = self._graph.operations[story.plan.steps[order.step - 1].operation]
        values, recipe = self.executor.inputs(order, story), client.memory.recipes[operation]
        if objection := foreign_host(values.values(), story.scope):
            draft = client.blank(operation)
            return Outcome(draft.step, blocked=objection), draft
        unasked = {f.place for f in self._graph.fields(operation) if not f.required and f.place not in recipe.extra}
        recipe = recipe.copy(before=(), omit=recipe.omit | unasked if values else recipe.omit)
        episode = client.draft(operation, story.context, values, user=order.user, recipe=recipe)
        async with self._turn:
            try:
                move = next(episode)
                while True:
                    if isinstance(move, Claim):
                        move = episode.send(self._session.runner.claim(move, self._session.tape))
                    else:
                        story.sent.append(await self._session.perform(move))
                        move = episode.send(story.sent[-1])
            except StopIteration as end:
                if (draft := end.value) is None:
                    (draft := client.blank(operation, order.user)).update(values)
            step = draft.step.renamed(story.names)
            step.after = list(dict.fromkeys([*step.after, *(write.name for write in story.writes)]))
            step.checks = self._checks(story, order, step.name)
            story.sent.append(outcome := await self._session.perform(step))
        return outcome, draft

    def _checks(self, story: Story, order: Order, name: str) -> list[Check]:
        step = story.plan.steps[order.step - 1]
        if order.refused:
            quote = next(filter(None, (self._quote(story, claim.quote) for claim in order.checks)), "")
            says = f"a refusal of “{(step.description or step.title).rstrip('.')}”. {step.expected}"
            return [story.check(name, order.step, f"{name}.refused", says, order.subject, quote, on_success=False)]
        return [self._claim(story, order.step, name, c.expect, c.says or step.expected, c.quote) for c in order.checks]

    def _claim(
        self, story: Story, number: int, name: str, expect: str, says: str, quote: str, ok: bool = True
    ) -> Check:
        check = story.check(name, number, expect, says, _subject(expect), self._quote(story, quote), on_success=ok)
        operation = self._graph.operations[story.plan.steps[number - 1].operation]
        # A plain read of one record only shows what the last write did to it.
        shows = operation.method == "GET" and operation.path.endswith("}") and story.writes
        return replace(check, operation=story.writes[-1].step.operation) if shows else check

    def _quote(self, story: Story, quote: str) -> str:
        return verified(quote, self._session.api, (self._graph.operations[name] for name in story.plan.operations))

    async def _validate(self, story: Story, order: Order, outcome: Outcome, last_try: bool) -> str:
        """A reflection if the request must be built again; else empty. A complaint stays as a failed check."""
        if outcome.blocked:
            return f"was not sent: {outcome.blocked}"
        if not (outcome.ok or outcome.refused):
            _retract(outcome)  # the built-in checks report a crash
            crashed = any(verdict.check.severity == "bug" for verdict in outcome.failures)
            return "" if crashed else error_text(outcome)
        outcome.verdicts = [
            replace(v, result="inconclusive")
            if v.check.name == EXPECTATION and v.result == "failed" and reads_nothing(v.check.expect, outcome)
            else v
            for v in outcome.verdicts
        ]
        results = {verdict.result for verdict in outcome.verdicts if verdict.check.name == EXPECTATION}
        denied = outcome.refused and not order.refused
        unread = (
            order.needs_reading or "inconclusive" in results or (not results and outcome.step.effect.kind == "read")
        )
        doubtful = last_try if denied else unread and "failed" not in results
        every = self._gateway.settings.judge == "every-step"
        judgement = await self.validator.judge(story, order.step, outcome) if doubtful or every else None
        if judgement and judgement.verdict == "service_wrong":
            if "failed" not in results:
                says = f"{story.plan.steps[order.step - 1].expected.rstrip('.')}. {judgement.reason}"
                check = self._claim(
                    story, order.step, outcome.name, judgement.expect, says, judgement.quote, outcome.ok
                )
                outcome.verdicts.append(
                    judge(replace(check, operation=check.operation or outcome.step.operation), outcome.scope)
                )
            return ""
        if judgement and judgement.verdict == "bad_request":
            return f"{error_text(outcome) if denied else f'answered {outcome.status}'}. {judgement.reason}"
        return error_text(outcome) if denied else ""

    def _note(self, story: Story, order: Order, outcome: Outcome, draft: Draft) -> None:
        alias = f"step{order.step}"
        story.passed[alias] = outcome
        # Shared fixtures stay out of the context, or a later step would change them.
        story.context |= {kind: record for kind, record in draft.context.items() if not record.outcome.kept}
        if draft.operation in self._graph.creates and (record := self._session.client.instance(draft, outcome)):
            story.records[alias] = story.context[record.resource] = record
        if failed := [verdict for verdict in outcome.failures if verdict.check.name == EXPECTATION]:
            self.memory.reflect(outcome.step.operation, f"{failed[0].check.summary} Got: {failed[0].actual}")
        elif outcome.ok:
            self.executor.remember(outcome)


def _retract(outcome: Outcome) -> None:
    outcome.verdicts = [verdict for verdict in outcome.verdicts if verdict.check.name != EXPECTATION]


def _decided(outcome: Outcome) -> list[Check]:
    checks = [v.check for v in outcome.verdicts if v.check.name == EXPECTATION and v.result != "inconclusive"]
    if outcome.ok and not outcome.failures and not outcome.step.creates:
        checks.insert(
            0, Check(EXPECTATION, f"{outcome.name}.ok", "Expected: success.", operation=outcome.step.operation)
        )
    return checks


def _subject(expect: str) -> str:
    """The field that a check is about: the first one that it reads."""
    fields = [node for node in ast.walk(parse(expect)) if isinstance(node, ast.Attribute)]
    fields = [node for node in fields if node.attr not in ("body", "request", "ok", "refused")]
    return min(fields, key=lambda node: (node.col_offset, -len(ast.unparse(node)))).attr if fields else ""
