"""The rule miner: reads the descriptions once; code then holds every exchange against what it proposed."""

import asyncio
from dataclasses import dataclass, field, replace

from pydantic import Field

from restwright.agents import vetting
from restwright.agents.answers import Answer
from restwright.agents.briefing import describe_all, introduce, one_line, verified
from restwright.agents.critic import Critic
from restwright.agents.gateway import Gateway
from restwright.agents.prompting import count_tokens
from restwright.engine.session import Session
from restwright.runner import Outcome
from restwright.scenario import Check, Scenario, Step, judge
from restwright.scenario.rules import Invariant

_MAX_CALLS = 8
_EXAMPLES = 2  # failures of one rule that are kept for proof


class Rule(Answer):
    says: str
    operation: str
    given: str = ""
    expect: str
    quote: str = ""


class Template(Answer):
    """A rule that takes several requests to test. The generator makes a plan of it."""

    says: str
    operations: list[str] = Field(max_length=6)
    quote: str = ""


class Mined(Answer):
    rules: list[Rule] = Field(default=[], max_length=12)
    templates: list[Template] = Field(default=[], max_length=6)


@dataclass
class Watched:
    invariant: Invariant
    quote: str
    held: int = 0
    broken: int = 0
    reported: bool = False
    examples: list[Scenario] = field(default_factory=list)

    def check_for(self, step: Step) -> Check:
        return replace(self.invariant.check_for(step, "guess"), name="mined-rule", quote=self.quote)


class Miner:
    def __init__(self, gateway: Gateway, session: Session) -> None:
        self._gateway, self._session = gateway, session
        self.rules: list[Watched] = []
        self.templates: list[Template] = []
        self._unread: list[list[str]] | None = None

    async def mine(self) -> None:
        """Read what the gateway's limit allows now. Another call reads the rest."""
        if self._unread is None:
            self._unread = self._begin()
        if not self._unread or not self._gateway.may_call():
            return
        batches, self._unread = self._unread, []
        for names, mined in zip(batches, await asyncio.gather(*map(self._read, batches)), strict=True):
            if mined is None:
                self._unread += [] if self._gateway.may_call() else [names]
                continue
            for rule in mined.rules:
                given = f"response.ok and ({rule.given})" if rule.given else "response.ok"
                name = one_line(rule.says, 160).rstrip(".")
                invariant = Invariant(name=name, operation=rule.operation, expect=rule.expect, given=given)
                self.rules.append(Watched(invariant, self._quote(rule.quote)))
            self.templates += [t.model_copy(update={"quote": self._quote(t.quote)}) for t in mined.templates]

    async def prove(self, critic: Critic) -> None:
        """Play the exchanges that broke a rule again, now as scenarios with that rule as their check."""
        for rule in self.rules:
            while rule.examples and not rule.reported:
                scenario = rule.examples.pop(0)
                await self._session.play_scenario(scenario, "model")
                id = scenario.steps[-1].checks[0].id
                if id in self._session.findings.by_id:
                    rule.reported = True
                    await critic.review(id)

    def _begin(self) -> list[list[str]]:
        self._session.runner.observers.append(self._observe)
        batches = self._batches()
        if beyond := sum(map(len, batches[_MAX_CALLS:])):
            self._session.not_checked.append(
                f"the descriptions of {beyond} operations for rules (narrow with --include)"
            )
        return batches[:_MAX_CALLS]

    def _batches(self) -> list[list[str]]:
        """Operations in the order of the document, so that related ones are read together."""
        graph, room = self._session.graph, self._gateway.context_tokens("miner") // 3
        batches: list[list[str]] = []
        used = room
        for name, text in zip(graph.operations, describe_all(graph, graph.operations), strict=True):
            if (used := used + count_tokens(text)) > room:
                batches.append([])
                used = count_tokens(text)
            batches[-1].append(name)
        return batches

    async def _read(self, names: list[str]) -> Mined | None:
        def check(answer: Mined) -> None:
            problems, usable = [], []
            for rule in answer.rules:
                try:
                    usable.append(_vetted(rule, names))
                except ValueError as error:
                    problems.append(error)
            if problems and not usable:
                raise problems[0]
            answer.rules = usable
            answer.templates = [template for template in answer.templates if set(template.operations) & set(names)]

        inputs = {"service": introduce(self._session.api), "operations": describe_all(self._session.graph, names)}
        return await self._gateway.ask("miner", Mined, inputs, check=check)

    def _quote(self, quote: str) -> str:
        return verified(quote, self._session.api, self._session.graph.operations.values())

    def _observe(self, outcome: Outcome) -> list[Check]:
        """Failures are only noted here: a guess must not spend the probes' requests, or spoil what they record."""
        tape = self._session.tape
        for rule in self.rules if tape.outcomes.get(outcome.name) is outcome else ():
            if rule.invariant.operation == outcome.step.operation:
                result = judge(check := rule.check_for(outcome.step), outcome.scope).result
                rule.held += result == "passed"
                if result == "failed" and not vetting.reads_nothing(check.expect, outcome):
                    rule.broken += 1
                    if rule.broken <= _EXAMPLES:
                        rule.examples.append(
                            tape.scenario(rule.invariant.name, [replace(outcome.step, checks=[check])])
                        )
        return []


def _vetted(rule: Rule, operations: list[str]) -> Rule:
    if rule.operation not in operations:
        raise ValueError(f"{rule.operation} is not one of: {', '.join(operations)}")
    vetting.claim(rule.expect, "response", [])
    rule.expect = vetting.expression(rule.expect, ["request", "response"])
    rule.given = rule.given.strip() and vetting.expression(rule.given, ["request", "response"])
    vetting.expression(f"response.ok and ({rule.given or 'true'})", ["request", "response"])
    return rule
