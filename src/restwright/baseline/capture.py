"""A session that keeps the episodes which are played in it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from restwright.baseline.settings import SettingsKeeper
from restwright.engine import Session, exploring
from restwright.runner import Outcome, Stop
from restwright.scenario import Step


@dataclass(eq=False)
class Captured:
    title: str
    outcomes: list[Outcome]
    fixtures: list[Outcome]  # of earlier episodes, which it needs
    is_explored: bool  # its steps were chosen for being new


class CapturingSession(Session):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.captured: list[Captured] = []
        self._settings = SettingsKeeper(self.graph, super().perform)

    async def perform(self, step: Step) -> Outcome:
        return await self._settings.perform(step)

    async def conclude(self, title: str, outcomes: list[Outcome], source: str) -> None:
        if self.client.memory.unlocated:
            with suppress(Stop):  # the next request meets the same limit
                await self.drive(self.client.fixtures.locate(outcomes), outcomes)
        sent = [outcome for outcome in outcomes if outcome.exchange and outcome.name in self.tape.outcomes]
        everything = self.tape.with_needs(outcome.name for outcome in sent)
        fixtures = [outcome for outcome in everything if outcome not in sent]
        try:
            await self._settings.put_back()
        finally:
            if sent:
                self.captured.append(Captured(title, sent, fixtures, is_explored=source == exploring.SOURCE))
            await super().conclude(title, outcomes, source)
