"""What became of steps."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from restwright.scenario import MISSING, Evidence, Exchange, Inconclusive, Scenario, Step, Verdict, evaluate


@dataclass(eq=False)
class Outcome:
    step: Step
    exchange: Exchange | None = None  # with pages, that of the first
    blocked: str = ""  # why the request was not sent
    vetoed: tuple[str, ...] = ()  # the input for whose value it was not, if that is why
    redirected: bool = False  # it created a record and answered 303, as its document says
    view: dict[str, Any] = field(default_factory=dict)  # what expressions see under the step's name
    verdicts: list[Verdict] = field(default_factory=list)
    own: bool = False  # it concerns only what this run created
    kept: bool = False  # a shared fixture: it outlives its episode, and so does what it needs
    serial: int = 0
    deletions_before: int = 0  # how many of the run's records were known to be deleted when it was sent
    scope: dict[str, Any] = field(default_factory=dict, repr=False)  # that of its tape
    twins: list["Outcome"] = field(default_factory=list, repr=False)  # the other copies of a step that has some

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def status(self) -> int:
        return self.exchange.status if self.exchange else 0

    @property
    def ok(self) -> bool:
        return self.exchange is not None and (self.exchange.ok or self.redirected)

    @property
    def refused(self) -> bool:
        if self.exchange and self.exchange.declined:
            return True
        return 400 <= self.status < 500 and self.status not in (408, 429)

    @property
    def body(self) -> Any:
        return self.exchange.body if self.exchange else MISSING

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.result == "failed"]

    def value(self, expression: str) -> Any:
        """The value of an expression about this and earlier steps; `MISSING` if it has none."""
        try:
            return evaluate(expression, self.scope)
        except Inconclusive:
            return MISSING

    def holds(self, expression: str) -> bool:
        return bool(self.value(expression))

    def evidence(self, name: str | None = None) -> Evidence:
        sent = self.exchange or Exchange(self.step.operation, self.step.method, "")
        content = sent.request_body
        body = None if content is None else content.decode(errors="replace")
        response = sent.text[:2000] or sent.error or self.blocked
        evidence = Evidence(
            name or self.name, sent.user, sent.method, sent.url, sent.status, sent.request_headers, body, response
        )
        if content and body and body.encode() != content:  # it is not UTF-8
            evidence.request_base64 = b64encode(content).decode()
        return evidence


class Tape:
    """The outcomes that later steps may refer to."""

    def __init__(self) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self.scope: dict[str, Any] = {}

    def add(self, outcome: Outcome) -> None:
        self.outcomes[outcome.name] = outcome
        self.scope[outcome.name], outcome.scope = outcome.view, self.scope

    def with_needs(self, names: Iterable[str]) -> list[Outcome]:
        """These outcomes and all that they need, in the order in which they happened."""
        found: dict[str, Outcome] = {}
        todo = list(names)
        while todo:
            if (name := todo.pop()) not in found and name in self.outcomes:
                found[name] = self.outcomes[name]
                todo += found[name].step.needs()
        return sorted(found.values(), key=lambda outcome: outcome.serial)

    def scenario(self, title: str, steps: list[Step]) -> Scenario:
        """These steps, after whatever else they need. The added steps lose their checks."""
        given = {step.name: step for step in steps}
        todo = set[str]().union(*(step.needs() for step in steps))
        while todo:
            if (name := todo.pop()) not in given and name in self.outcomes:
                given[name] = replace(self.outcomes[name].step, checks=[])
                todo |= given[name].needs()
        last = 2**62  # a step that is not on the tape, such as a removal
        order = {name: self.outcomes[name].serial if name in self.outcomes else last for name in given}
        return Scenario(title, sorted(given.values(), key=lambda step: order[step.name]))

    def release(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Of an episode's outcomes, those that no shared fixture needs."""
        for needed in self.with_needs(outcome.name for outcome in outcomes if outcome.kept):
            needed.kept = True
        return [outcome for outcome in outcomes if not outcome.kept]

    def forget(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            self.outcomes.pop(outcome.name, None)
            self.scope.pop(outcome.name, None)
