"""What the tools do to the session. Each returns text for the agent, or raises `RestwrightError` for its mistake."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from restwright.agents import vetting
from restwright.agents.background import Background, headline
from restwright.agents.briefing import describe, introduce, one_line, recount
from restwright.agents.claims import Expectation, told_apart, verdict_on
from restwright.agents.critic import Harm, rank
from restwright.agents.story import Story
from restwright.agents.watching import Watcher
from restwright.engine import Run, Session
from restwright.engine.rule_names import checked, operation_named
from restwright.errors import RestwrightError
from restwright.runner import Outcome
from restwright.scenario import Check, Inconclusive, OperationResult, Verdict, evaluate, judge
from restwright.scenario.evaluation import show
from restwright.scenario.language import substitute
from restwright.scenario.rules import check_references, nearest_tip
from restwright.scenario.sketch import Sketch

_WIDTH = 20_000  # of one answer; `check` reaches whatever lies beyond
_OBSTACLES = 40
_DESCRIBED_IN_FULL = 40  # operations; a larger API is listed by name


class Desk:
    def __init__(self, run: Run, session: Session) -> None:
        self.session = session
        self.story = Story(session)  # the open sequence
        self.watcher = Watcher(session)
        self._run = run
        self._background = Background(session)

    def status(self) -> str:
        report, budget = self._run.report(), self._run.budget
        reached = sum(result.succeeded for result in report.operations)
        lines = [
            f"{report.title} at {report.url}. Requests: {budget.used} used, {max(budget.left, 0)} left.",
            f"Users: {', '.join([*report.users, 'anonymous'])}. Writes: {report.writes}.",
            f"Reached {reached} of {len(report.operations)} operations.",
        ]
        lines += _obstacles(report.operations)
        lines.append(f"Findings: {len(report.findings)}.")
        lines += [f"- {headline(finding)}" for finding in report.findings]
        lines += [f"Not checked: {gap}" for gap in report.not_checked]
        lines += [f"Taught rule “{r.invariant.name}”: held {r.held}, broken {r.broken}." for r in self.watcher.rules]
        if self.story.steps:
            lines.append(f"The open sequence has the steps {', '.join(self.story.steps)}.")
        return "\n".join(lines)

    def describe(self, names: list[str]) -> str:
        graph = self.session.graph
        chosen = [self._under_test(name) for name in names]
        parts = [] if chosen else [introduce(self.session.api), self._background.permission()]
        if not chosen and len(graph.operations) > _DESCRIBED_IN_FULL:
            index = [f"{name} {one_line(operation.prose, 80)}" for name, operation in graph.operations.items()]
            return "\n".join([*parts, "Name operations to see them in full.", *index])
        for name in chosen or graph.operations:
            [sample] = self._background.samples([name])
            parts.append(f"{describe(graph, graph.operations[name])}\nSeen: {sample}")
        return "\n\n".join(parts)

    async def send(self, steps: list[Sketch], lines: list[str]) -> None:
        """Adds to `lines` as it goes, so that the agent sees what was sent even if the budget ends halfway."""
        for sketch in self.vetted(steps):
            await self.send_one(sketch, lines)

    async def send_one(self, sketch: Sketch, lines: list[str]) -> Verdict | None:
        """The verdict on the step's `expect`, if it has one."""
        story, sent_before = self.story, len(self.story.sent)
        values = story.linked(self.session.graph.operations[sketch.operation], sketch.values())
        linked = Sketch.of(sketch.operation, values, sketch.name, sketch.user)
        draft, outcome = await story.send(linked, must_succeed=not sketch.expect)
        await story.keep(linked, draft, outcome)
        lines += [*story.filled_in(sent_before), f"{sketch.name}: {recount(outcome, _WIDTH)}"]
        lines += [f"  built-in check failed: {verdict.check.summary}" for verdict in _serious_failures(outcome)]
        if not sketch.expect or outcome.blocked:
            return None
        verdict = judge(Check("", story.sequence.on_tape(sketch.expect, outcome.name)), outcome.scope)
        lines.append(f"  expect {_wording(verdict)}")
        if verdict.result == "failed" and verdict.check.expect == f"{outcome.name}.refused":
            story.surprises.add(sketch.name)
        return verdict

    def vetted(self, steps: list[Sketch]) -> list[Sketch]:
        """The steps, each with a name. One mistake refuses them all, before any is sent."""
        graph, earlier, vetted = self.session.graph, list(self.story.steps), []
        for number, sketch in enumerate(steps, 1):
            with as_mistake(f"Step {number} of this call: "):
                sketch = checked(sketch, self.session.api, self.session.config)
                sketch.name = sketch.name or f"step{len(earlier) + 1}"
                operation = graph.operations[self._under_test(sketch.operation)]
                check_references(sketch, earlier)
                vetting.permit(sketch, graph.fields(operation), earlier, bool(operation.body))
            earlier.append(sketch.name)
            vetted.append(sketch)
        return vetted

    def check(self, expression: str, step: str) -> str:
        step = self._step_named(step)
        with as_mistake():
            vetting.expression(expression, ["response", "request", *self.story.steps])
        expression = substitute(expression, {"response": step, "request": f"{step}.request"})
        scope = self.story.sequence.scope
        try:
            value = evaluate(expression, scope)
        except Inconclusive as reason:
            return f"It has no value: {reason}."
        if isinstance(value, bool):
            return f"It {_wording(judge(Check('', expression), scope))}"
        return show(value, _WIDTH)

    async def report(self, expectation: Expectation, harm: Harm = "medium", distinct: bool = False) -> str:
        story, findings = self.story, self.session.findings.by_id
        step = expectation.step = self._step_named(expectation.step)
        outcome, names = story.steps[step], list(story.steps)
        earlier = names[: names.index(step)]
        if outcome.blocked:
            raise RestwrightError(f"{step} was not sent: {outcome.blocked}.")
        if expectation.culprit:
            self._step_named(expectation.culprit)
        with as_mistake():
            expectation.expect = vetting.claim(expectation.expect, step, earlier)
        verdict = verdict_on(story, expectation)
        if verdict.result != "failed":
            raise RestwrightError(f"`expect` {_wording(verdict)}", "Give what a correct service would make true.")
        if expectation.expect in (f"{step}.ok", f"{step}.refused"):
            story.surprises.add(step)
        if outcome.status >= 500 and _serious_failures(outcome):
            return "merged: a built-in check reports this crash when the sequence ends."
        check = told_apart(verdict.check, self.session) if distinct else verdict.check
        if any(entry.id == check.id for entry in self.session.rules.dismissed):
            return f"dismissed: the user has answered {check.id}, and found the service right."
        if check.id in findings:
            return f"merged: {headline(findings[check.id])}\nIf yours is another fault, report it with distinct=true."
        return await self._prove(check, outcome, [story.steps[name] for name in earlier], expectation.says, harm)

    async def _prove(self, check: Check, outcome: Outcome, earlier: list[Outcome], title: str, harm: Harm) -> str:
        after = [*outcome.step.after, *(step.name for step in earlier if step.ok)]
        last = replace(outcome.step, checks=[check], after=list(dict.fromkeys(after)))
        scenario = self.session.tape.scenario(one_line(title, 160).rstrip("."), [last])
        outcomes = await self.session.play_scenario(scenario, "model")
        finding = self.session.findings.by_id.get(check.id)
        if finding is None:
            advice = "Use unique() for what must be unique, and refer to earlier steps in place of copying from them."
            replayed = [recount(again, 300) for again in outcomes]
            return "\n".join([f"unproven: it did not fail again on fresh records. {advice} The replay:", *replayed])
        finding.rank = rank(finding, harm)
        return f"new: question {finding.id}, reproduced on fresh records in {len(finding.scenario.steps)} steps."

    async def end_sequence(self, lines: list[str], learn: bool = True) -> None:
        """Remove its records, prove what the built-in checks saw, and keep the steps that unlocked an operation."""
        story, self.story = self.story, Story(self.session)
        with self.telling_findings(lines):
            await self.session.conclude("The service answers as its document says", story.sent, "model")
            if learn:
                unlocked = await story.unlock()
                lines += [f"{name} is now reachable for the probes." for name in unlocked]
                await self.watcher.prove()

    async def probe(self, lines: list[str]) -> None:
        await self.end_sequence(lines)
        with self.telling_findings(lines):
            with self._run.holding_back(self._run.budget.left // 2):  # the agent has ideas of its own
                await self._run.probe(self.session)
            await self.watcher.prove()

    @contextmanager
    def telling_findings(self, lines: list[str]) -> Iterator[None]:
        known = set(self.session.findings.by_id)
        try:
            yield
        finally:
            lines += [f"Found: {headline(f)}" for f in self.session.findings.ranked() if f.id not in known]

    def _under_test(self, name: str) -> str:
        operation = operation_named(name, self.session.api)
        if operation.name not in self.session.graph.operations:
            raise RestwrightError(f"{operation.name} is not among the operations under test.")
        return operation.name

    def _step_named(self, name: str) -> str:
        names = list(self.story.steps)
        if not names:
            raise RestwrightError("The open sequence has no step.", "Call `send` first.")
        if name and name not in names:
            raise RestwrightError(f"The open sequence has no step `{name}`.", nearest_tip(name, names))
        return name or names[-1]


@contextmanager
def as_mistake(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except (ValueError, RestwrightError) as error:
        raise RestwrightError(f"{prefix}{error}") from None


def _obstacles(results: list[OperationResult]) -> list[str]:
    """The root causes, those that block the most first."""
    unreached = [result for result in results if not result.succeeded]
    blocked = Counter(result.blocked_by for result in unreached)
    roots = [result for result in unreached if result.blocked_by in (None, result.operation)]
    roots.sort(key=lambda root: -blocked[root.operation])
    lines = []
    for root in roots[:_OBSTACLES]:
        others = f" It blocks {blocked[root.operation]} more." if blocked[root.operation] else ""
        lines.append(f"- {root.operation}: {root.reason}{others}")
    if len(lines) < len(unreached):
        lines.append("`describe` says of any other operation why it has not succeeded.")
    return lines


def _serious_failures(outcome: Outcome) -> list[Verdict]:
    return [verdict for verdict in outcome.failures if verdict.check.severity != "enhancement"]


def _wording(verdict: Verdict) -> str:
    if verdict.result == "failed":
        return f"fails: expected {verdict.expected}, got {verdict.actual}."
    return "holds." if verdict.result == "passed" else f"has no value: {verdict.actual}."
