"""The critic: argues for the service against each complaint, which is then ranked, demoted or merged."""

from itertools import takewhile
from typing import Literal

from restwright.agents.answers import Answer
from restwright.agents.background import headline
from restwright.agents.briefing import describe_all, introduce, one_line
from restwright.agents.gateway import Gateway
from restwright.agents.losses import Losses
from restwright.engine.session import Session
from restwright.scenario import Finding

Harm = Literal["high", "medium", "low"]
# A question's rank is the sum of those that apply. The other three together cannot outweigh a step of harm.
HARM: dict[Harm, float] = {"high": 0.7, "medium": 0.35, "low": 0.0}
_REPRODUCED, _QUOTED, _UPHELD = 0.1, 0.05, 0.15
_MAX_KNOWN = 60


class Defence(Answer):
    argument: str
    quote: str = ""
    verdict: Literal["service_right", "unsure", "service_wrong"]
    harm: Harm = "medium"
    same_as: str = ""


def rank(finding: Finding, harm: Harm, upheld: bool = False) -> float:
    merits = {_REPRODUCED: finding.reproduced > 1, _QUOTED: bool(finding.quote), _UPHELD: upheld}
    return round(HARM[harm] + sum(weight for weight, applies in merits.items() if applies), 2)


class Critic:
    def __init__(self, gateway: Gateway, session: Session, losses: Losses) -> None:
        self._gateway, self._session, self._losses = gateway, session, losses
        self._seen: dict[str, Finding] = {}

    async def review(self, id: str, evidence: list[str]) -> Finding | None:
        """The finding with this id, unless it is merged with another. `evidence` are the exchanges that showed it."""
        finding = self._session.findings.by_id.get(id)
        if finding is None or self._seen.get(id) is finding or finding.ground != "guess":
            return finding
        self._seen[id] = finding
        if finding.reproduced < 2:
            finding.summary += " It did not happen again." if finding.attempts > 1 else " It is not proven."
        known = self._known_before(finding)
        defence = await self._ask(finding, evidence, list(known.values()))
        if defence is None:
            finding.rank = rank(finding, "medium")
            finding.summary += " No critic reviewed it."
            return finding
        argument = one_line(defence.argument, 300)
        finding.rank = rank(finding, defence.harm, defence.verdict == "service_wrong")
        if defence.verdict == "service_right":
            self._losses.add("demoted", f"{id}: {finding.summary}", argument, finding.operation)
            finding.severity, finding.rank = "enhancement", 0
            finding.summary += f" The critic found for the service: {argument}"
            return finding
        if defence.same_as in known and self._merge(finding, defence.same_as):
            return None
        finding.summary += f" Critic: {argument}"
        return finding

    def _known_before(self, finding: Finding) -> dict[str, str]:
        """Only earlier findings, so that two cannot be merged into each other."""
        earlier = takewhile(lambda other: other is not finding, self._session.findings.by_id.values())
        lines = {other.id: headline(other) for other in earlier if other.severity != "enhancement"}
        lines |= {entry.id: f"{entry.id} dismissed: {entry.reason}" for entry in self._session.rules.dismissed}
        return dict(list(lines.items())[-_MAX_KNOWN:])

    def _merge(self, finding: Finding, id: str) -> bool:
        findings = self._session.findings.by_id
        other = findings.get(id)
        is_dismissed = any(entry.id == id for entry in self._session.rules.dismissed)
        if not is_dismissed and (other is None or other.severity == "enhancement"):
            return False
        if other and finding.operation not in (other.operation, *other.related_operations):
            other.related_operations.append(finding.operation)
        findings.pop(finding.id, None)
        self._losses.add("merged", finding.summary, f"the critic took it for the fault of {id}", finding.operation)
        return True

    async def _ask(self, finding: Finding, evidence: list[str], known: list[str]) -> Defence | None:
        session, steps = self._session, finding.scenario.steps
        complaint = [finding.scenario.title, finding.summary]
        question = {
            "service": introduce(session.api),
            "operations": describe_all(session.graph, [step.operation for step in reversed(steps)]),
        }
        identity = [question, complaint, steps[-1].checks[0].expect, [(step.operation, step.status) for step in steps]]
        particulars = [f"At the last step it expected {finding.expected}; got {finding.actual}."]
        if finding.quote:
            particulars.append(f"The tester quotes the document: {finding.quote}")
        inputs = question | {"complaint": [*complaint, *particulars], "evidence": evidence, "known": known}
        return await self._gateway.ask("critic", Defence, inputs, identity=identity)
