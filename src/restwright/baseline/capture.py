"""A session that keeps the episodes which are played in it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from restwright.baseline.further_reads import FurtherReads
from restwright.baseline.further_writes import FurtherWrites
from restwright.baseline.settings import SettingsKeeper
from restwright.engine import Session
from restwright.runner import Outcome, Stop
from restwright.scenario import Step


@dataclass(eq=False)
class Captured:
    title: str
    outcomes: list[Outcome]
    fixtures: list[Outcome]  # of earlier episodes, which it needs


class CapturingSession(Session):
    """Each episode is kept together with a few further requests to its records."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.captured: list[Captured] = []
        self._further_writes = FurtherWrites(self.client)
        self._further_reads = FurtherReads(self.client)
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
        added: list[Outcome] = []
        try:
            for series in self._further_writes.after(sent, everything):
                await self._send(series, added, until_refused=True)
            await self._send(self._further_reads.after(sent + added, everything), added)
            await self._send(self._further_writes.removals(sent, everything), added)
            await self._settings.put_back()
        finally:
            if sent:
                self.captured.append(Captured(title, sent + added, fixtures))
            await super().conclude(title, outcomes + added, source)

    async def _send(self, steps: Iterable[Step], outcomes: list[Outcome], until_refused: bool = False) -> None:
        for step in steps:
            if self.runner.budget.left < 2 or self.runner.budget.interrupted:
                return
            outcomes.append(await self.perform(step))
            if until_refused and not outcomes[-1].ok:
                return
