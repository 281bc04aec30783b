"""A model's invariants, held against every exchange of the run."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from restwright.agents import vetting
from restwright.agents.briefing import one_line, recount, verified
from restwright.engine.session import Session
from restwright.facts import Fact
from restwright.facts.taught import INVARIANT
from restwright.runner import Outcome
from restwright.scenario import Check, Scenario, Step, judge
from restwright.scenario.rules import Invariant

_EXAMPLES = 2  # failures of one rule that are kept for proof


@dataclass
class Watched:
    invariant: Invariant
    quote: str
    held: int = 0
    broken: int = 0
    reported: bool = False
    examples: list[Scenario] = field(default_factory=list)

    @property
    def applied(self) -> bool:
        return bool(self.held or self.broken)

    def check_for(self, step: Step) -> Check:
        return replace(self.invariant.check_for(step, "guess"), name="mined-rule", quote=self.quote)


class Watcher:
    """It begins with the invariants that a model left in the facts."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.rules: list[Watched] = []
        for fact in session.facts.of_kind(INVARIANT):
            with suppress(ValueError):
                self.add(Invariant(**fact.value | {"operation": fact.subject}), fact.evidence)
        session.runner.observers.append(self._observe)

    def add(self, invariant: Invariant, quote: str = "") -> None:
        """A ValueError says why the rule cannot be used."""
        session = self._session
        if not any(map(invariant.applies_to, session.graph.operations)):
            raise ValueError(f"{invariant.operation} is not among the operations under test")
        vetting.claim(invariant.expect, "response", [])
        vetting.expression(invariant.given or "true", ["request", "response"])
        invariant = invariant.model_copy(update={"name": one_line(invariant.name, 160).rstrip(".")})
        if any(rule.invariant == invariant for rule in self.rules):
            return
        quote = verified(quote, session.api, session.graph.operations.values())
        self.rules.append(Watched(invariant, quote))
        value = invariant.model_dump(exclude={"operation"})
        session.facts.add(Fact(INVARIANT, invariant.operation, value, "model", quote))

    async def prove(self) -> dict[str, list[str]]:
        """Play again the exchanges that broke a rule. Returns the id of each new finding, with its evidence."""
        found = {}
        for rule in self.rules:
            while rule.examples and not rule.reported:
                scenario = rule.examples.pop(0)
                outcomes = await self._session.play_scenario(scenario, "model")
                id = scenario.steps[-1].checks[0].id
                if id in self._session.findings.by_id:
                    rule.reported = True
                    found[id] = [*map(recount, outcomes), f"  failed check: {rule.invariant.expect}"]
        return found

    def _observe(self, outcome: Outcome) -> list[Check]:
        """Failures are only noted here: a guess must not spend the probes' requests, or spoil what they record."""
        tape = self._session.tape
        if tape.outcomes.get(outcome.name) is not outcome:  # it is part of a proof
            return []
        for rule in self.rules:
            if not rule.invariant.applies_to(outcome.step.operation):
                continue
            check = rule.check_for(outcome.step)
            result = judge(check, outcome.scope).result
            if result == "passed":
                rule.held += 1
            elif result == "failed" and not vetting.reads_nothing(check.expect, outcome):
                rule.broken += 1
                if rule.broken <= _EXAMPLES:
                    rule.examples.append(tape.scenario(rule.invariant.name, [replace(outcome.step, checks=[check])]))
        return []
