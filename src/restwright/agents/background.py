"""What a run knows beyond the document, as text for a model: its users, real answers, and what it has found."""

from collections.abc import Iterable

from restwright.agents.briefing import one_line, recount, shown
from restwright.engine.session import Session
from restwright.runner import Outcome
from restwright.scenario import Check, Finding

_SHARED_WIDTH, _OWN_WIDTH = 1500, 500  # existing data can be known in no other way, so more of it is shown
_MAX_FINDINGS = 60
_WRITES = {
    "none": "Nothing may be written: use reads only, on the data that the service already has.",
    "own": "Only records that the test itself creates may be changed. Existing data may be read.",
    "any": "Change only records that the test itself creates, wherever the service lets you create them.",
}


class Background:
    """Make it before discovery, whose exchanges are the samples."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._samples: dict[str, str] = {}
        session.runner.observers.append(self._observe)

    def samples(self, operations: Iterable[str]) -> list[str]:
        """For each operation the first exchange that succeeded, or else why none did."""
        client, lines = self._session.client, []
        for name in dict.fromkeys(operations):
            if name in self._samples:
                lines.append(self._samples[name])
            elif operation := client.graph.operations.get(name):
                lines.append(f"{name} has not succeeded yet: {'; '.join(client.memory.failures[operation][:3])}")
        return lines

    def roles(self) -> list[str]:
        names = self._session.runner.users.names
        return [*(role for role in self._session.client.roles if role != "invalid"), *names[2:]]

    def users(self) -> list[str]:
        session, lines = self._session, []
        names = dict(zip(("first", "second"), session.runner.users.names, strict=False))
        for role in self.roles():
            line = f"{role} (configured as {names[role]})" if role in names else role
            if profile := session.client.memory.profiles.get(role):
                line += f": {shown(profile.body, 300)}"
            lines.append(line)
        return [*lines, self.permission()]

    def permission(self) -> str:
        return _WRITES[self._session.runner.target.writes]

    def found(self) -> list[str]:
        findings = [finding for finding in self._session.findings.ranked() if finding.severity != "enhancement"]
        return [headline(finding) for finding in findings[:_MAX_FINDINGS]]

    def _observe(self, outcome: Outcome) -> list[Check]:
        if outcome.ok and outcome.step.operation not in self._samples:
            is_shared = outcome.step.effect.kind == "read" and not outcome.own
            self._samples[outcome.step.operation] = recount(outcome, _SHARED_WIDTH if is_shared else _OWN_WIDTH)
        return []


def headline(finding: Finding) -> str:
    return f"{finding.id} {finding.severity} at {finding.operation}: {one_line(finding.summary, 220)}"
