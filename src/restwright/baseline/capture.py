"""A session that keeps the episodes which are played in it."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from restwright.baseline.settings import SettingsKeeper
from restwright.engine import Session
from restwright.runner import Outcome, Stop
from restwright.scenario import Creation, Step
from restwright.spec import Operation
from restwright.spec.model import VARIABLE

_MOST_LOOKS = 6


@dataclass(eq=False)
class Captured:
    title: str
    outcomes: list[Outcome]
    fixtures: list[Outcome]  # of earlier episodes, which it needs


class CapturingSession(Session):
    """A write may show its effect only elsewhere, so after a new kind of write this reads the records involved."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.captured: list[Captured] = []
        self._looked: set[Hashable] = set()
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
        looks: list[Outcome] = []
        try:
            for step in self._looks_after(sent, everything):
                if self.runner.budget.left > 0 and not self.runner.budget.interrupted:
                    looks.append(await self.perform(step))
            await self._settings.put_back()
        finally:
            if sent:
                self.captured.append(Captured(title, sent + looks, fixtures))
            self.tape.forget(looks)
            await super().conclude(title, outcomes, source)

    def _looks_after(self, sent: list[Outcome], everything: list[Outcome]) -> Iterator[Step]:
        writes = [outcome for outcome in sent if outcome.step.effect.kind != "read"]
        if not writes:
            return
        last = writes[-1]
        read_since = [(one.step.operation, one.step.path) for one in sent if one.serial > last.serial]
        before = next((write.step.operation for write in reversed(writes[:-1]) if write.ok), "")
        inputs = frozenset(last.step.body) if last.ok and isinstance(last.step.body, dict) else None
        looks = 0
        for read, path, is_item in self._views(everything):
            novelty = (read.name, last.step.operation, last.status, *((before, inputs) if is_item else ()))
            is_worth_it = is_item or last.ok
            if is_worth_it and novelty not in self._looked and looks < _MOST_LOOKS:
                self._looked.add(novelty)
                if (read.name, path) not in read_since:
                    looks += 1
                    step = self.client.blank(read).step
                    step.path = path
                    yield step

    def _views(self, outcomes: list[Outcome]) -> list[tuple[Operation, dict[str, Any], bool]]:
        """The reads of each created record, with their paths: first those of the record itself, then the others."""
        views: list[tuple[Operation, dict[str, Any], bool]] = []
        for outcome in reversed(outcomes):
            creation = outcome.step.creates
            if creation and creation.location and outcome.ok and outcome.own:
                views += self._views_of(creation)
        return sorted(views, key=lambda view: not view[2])

    def _views_of(self, creation: Creation) -> Iterator[tuple[Operation, dict[str, Any], bool]]:
        home = VARIABLE.sub("{}", creation.location)
        keys = [creation.path.get(name) for name in VARIABLE.findall(creation.location)]
        for read in self.graph.operations.values():
            if read.method != "GET" or not self.client.works(read):
                continue
            shape = VARIABLE.sub("{}", read.path)
            is_below = f"{shape}/".startswith(f"{home.rstrip('/')}/") and len(read.variables) == len(keys)
            is_its_list = shape.rstrip("/") == home.rstrip("/").rpartition("/")[0]
            needs_input = any(p.required and p.location != "path" for p in read.parameters)
            if (is_below or is_its_list) and not needs_input:
                yield read, dict(zip(read.variables, keys, strict=False)), shape == home
