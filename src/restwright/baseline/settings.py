"""Putting back a setting that a sequence wrote.

Under `--writes any` a step may change what every later record depends on, such as a default currency. A fresh instance
would not have that change, so each sequence must leave such a setting as it found it.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from restwright.discovery import Graph
from restwright.runner import Outcome, Stop
from restwright.scenario import Step

Perform = Callable[[Step], Awaitable[Outcome]]


class SettingsKeeper:
    def __init__(self, graph: Graph, perform: Perform) -> None:
        self._graph = graph
        self._perform = perform
        self._earlier: dict[tuple[str, str], Any] = {}  # by user and path, the setting as it was
        self._writes: dict[tuple[str, str], Step] = {}

    async def perform(self, step: Step) -> Outcome:
        read = f"GET {step.template}"
        is_setting = step.method in ("PUT", "PATCH") and not step.path and read in self._graph.operations
        if not is_setting:
            return await self._perform(step)
        key = (step.user, step.template)
        if key not in self._earlier:
            self._earlier[key] = (await self._perform(Step("setting_before", read, step.user))).body
        outcome = await self._perform(step)
        if outcome.ok:
            self._writes[key] = step
        return outcome

    async def put_back(self) -> None:
        earlier, writes = self._earlier, self._writes
        self._earlier, self._writes = {}, {}
        for key, write in writes.items():
            inputs = [
                field.place[1] for field in self._graph.fields(self._graph.operations[write.operation]) if field.in_body
            ]
            body = _fields_of(earlier[key], set(inputs))
            if body:
                step = Step("setting_restored", write.operation, write.user, body=body, media_type=write.media_type)
                with suppress(Stop):  # the next request meets the same limit
                    await self._perform(step)


def _fields_of(shown: Any, inputs: set[str]) -> dict[str, Any]:
    """What an answer shows of these inputs, in whatever envelope."""
    if not isinstance(shown, dict):
        return {}
    found = {name: value for name, value in shown.items() if name in inputs}
    return found or next(filter(None, (_fields_of(child, inputs) for child in shown.values())), {})
