"""The critic: argues for the service against each reproduced complaint, which is then ranked or withdrawn."""

from typing import Literal

from restwright.agents.answers import Answer
from restwright.agents.briefing import describe_all, introduce, one_line, verified
from restwright.agents.gateway import Gateway
from restwright.engine.session import Session
from restwright.scenario import Finding

_REPRODUCED, _QUOTED, _UPHELD = 0.3, 0.4, 0.3  # a question's rank is the sum of those that apply


class Defence(Answer):
    argument: str
    quote: str = ""
    verdict: Literal["service_right", "unsure", "service_wrong"]


class Critic:
    def __init__(self, gateway: Gateway, session: Session) -> None:
        self._gateway, self._session = gateway, session
        self._seen: dict[str, Finding] = {}
        self.withdrawn: list[dict[str, str]] = []

    async def review(self, id: str) -> Finding | None:
        """The finding with this id, unless it is withdrawn."""
        session = self._session
        finding = session.findings.by_id.get(id)
        if finding is None or self._seen.get(id) is finding or finding.ground != "guess":
            return finding
        self._seen[id] = finding
        finding.rank = _QUOTED * bool(finding.quote)
        if finding.reproduced < 2:
            finding.summary += " It did not happen again." if finding.attempts > 1 else " It is not proven."
            return finding
        steps, check = finding.scenario.steps, finding.scenario.steps[-1].checks[0]
        names = [step.operation for step in reversed(steps)]
        question = {
            "service": introduce(session.api),
            "operations": describe_all(session.graph, names),
            "complaint": [finding.scenario.title, finding.summary, f"The last step fails: {check.expect}"],
        }
        evidence = [
            f"{e.step}: {step.operation} as {e.user} {e.url.removeprefix(session.runner.target.url)} "
            f"{one_line(e.request_body or '', 400)} -> {e.status} {one_line(e.response, 800)}"
            for step, e in zip(steps, finding.evidence, strict=False)
        ]
        identity = [question, [(step.operation, step.status) for step in steps]]
        defence = await self._gateway.ask("critic", Defence, question | {"evidence": evidence}, identity=identity)
        finding.rank = round(
            finding.rank + _REPRODUCED + _UPHELD * bool(defence and defence.verdict == "service_wrong"), 2
        )
        if defence is None:
            finding.summary += " No critic reviewed it."
            return finding
        argument = one_line(defence.argument, 300)
        cited = verified(defence.quote, session.api, (session.api.operations[name] for name in names))
        # An argument alone does not outweigh a sentence of the document.
        if defence.verdict == "service_right" and (cited or not finding.quote):
            session.findings.by_id.pop(id, None)
            self.withdrawn.append({"operation": finding.operation, "summary": finding.summary, "argument": argument})
            return None
        finding.summary += f" Critic: {argument}"
        return finding
