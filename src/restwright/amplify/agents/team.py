"""What the single agent and the several agents share: the model, the tools, and the order of work."""

from abc import ABC, abstractmethod
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from restwright.agents.answers import Shape
from restwright.agents.gateway import Gateway
from restwright.amplify.agents.executor import Executor, Feedback
from restwright.amplify.agents.retriever import Retriever
from restwright.amplify.samples import sample_files, takes_uploads
from restwright.amplify.workshop import Workshop
from restwright.coverage import text
from restwright.discovery import Graph
from restwright.files import write_text
from restwright.runner import Stop
from restwright.spec import Operation
from restwright.suites.naming import behaviour

_PROMPTS = Path(__file__).with_name("prompts")
_EXAMPLES = 2
_REMEMBERED = 8
_EXCERPT = 300
_INDISPENSABLE = frozenset({"amplify_single", "amplify_planner", "amplify_writer"})  # without one, no test is written


class Team(ABC):
    def __init__(self, shop: Workshop) -> None:
        self.shop = shop
        self.gateway = Gateway(
            shop.config.model,
            redact=shop.secrets.redact,
            notify=shop.options.notify,
            halt=lambda: "the run was interrupted" if shop.interrupted.is_set() else None,
        )
        self.graph = Graph((checklist.operation for checklist in shop.coverage.checklists.values()), shop.config.hints)
        self.retriever = Retriever(self.graph)
        self._setbacks: dict[Operation, list[str]] = defaultdict(list)
        self._samples = "(none)"

    @abstractmethod
    async def cover(self, operation: Operation) -> None:
        """Write tests for the gaps of one operation."""

    async def extend(self) -> bool:
        shop = self.shop
        if shop.summary.rounds == 1:
            self._furnish()
        # Operations that were never called come first, in case the budget ends.
        for operation in sorted(self.graph.operations.values(), key=lambda op: -len(shop.coverage.missing(op.name))):
            if not shop.coverage.missing(operation.name) or (
                shop.target.writes == "none" and not self.graph.is_read(operation)
            ):
                continue
            try:
                await self.cover(operation)
            finally:
                self.executor.give_up()
                shop.summary.model = self.gateway.report()
            if shop.interrupted.is_set():
                raise Stop("interrupted", "Interrupted.")
            if self.gateway.stopped or not _INDISPENSABLE.isdisjoint(self.gateway.given_up):
                shop.summary.stop_reason = "model"
                return False
        return True

    def _furnish(self) -> None:
        shop, self.executor = self.shop, Executor(self.shop)
        for name, source in shop.credentials.supply(shop.suite.bridge(shop.out), shop.out, sign_up=False).items():
            write_text(shop.out / name, source)
        if takes_uploads(shop.api):
            files = sample_files(shop.out / shop.suite.samples)
            for path, content in files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            self._samples = ", ".join(path.name for path in files)

    async def ask(self, agent: str, shape: type[Shape], inputs: dict[str, Any], **options: Any) -> Shape | None:
        return await self.gateway.ask(f"amplify_{agent}", shape, inputs, folder=_PROMPTS, **options)

    def execute(self, operation: Operation, code: str) -> Feedback:
        feedback = self.executor.submit(behaviour(operation.name), code)
        self._setbacks[operation] += [f"{name} {reason}" for name, reason in feedback.dropped.items()]
        counts = (len(feedback.kept), len(feedback.dropped), len(feedback.errors))
        self.shop.options.notify(f"  {operation.name}: " + "{} kept, {} dropped, {} to repair".format(*counts))
        return feedback

    @cached_property
    def traffic(self) -> list[str]:
        """For each operation, the first request of the user's tests that succeeded."""
        lines: dict[str, str] = {}
        for exchange in self.shop.baseline.exchanges:
            match = self.shop.router.match(exchange.method, exchange.url)
            if match and exchange.ok:
                name = match[0].name
                sent = (exchange.request_body or b"").decode(errors="replace")
                lines.setdefault(name, f"{name} {sent[:_EXCERPT]} -> {exchange.status} {exchange.text[:_EXCERPT]}")
        return list(lines.values())

    def task(self, operation: Operation) -> dict[str, Any]:
        """This is how coverage, and what went wrong in earlier rounds, reaches the planning."""
        gaps = defaultdict(list)
        for item in self.shop.coverage.missing(operation.name):
            gaps[item.criterion].append(item.label)
        lines = [
            f"{text.label(c)}: {', '.join(labels)}" for c, labels in gaps.items() if c != "status_class" and any(labels)
        ]
        return {
            "operation": operation.name,
            "gaps": lines or "a first call",
            "setbacks": self._setbacks[operation][-_REMEMBERED:],
        }

    def style(self, operation: Operation) -> dict[str, Any]:
        """What a writer needs to write as the suite does."""
        shop, suite = self.shop, self.shop.suite
        segments = [segment for segment in operation.path.split("/") if segment and "{" not in segment]
        nearest = sorted(suite.files.items(), key=lambda file: -sum(segment in file[1] for segment in segments))
        used = {path: source for path, source in suite.helpers.items() if path.stem == "conftest"}
        for _ in range(2):  # what the examples name, and what that names in turn
            known = "".join([*(source for _, source in nearest[:_EXAMPLES]), *used.values()])
            used |= {path: source for path, source in suite.helpers.items() if path.stem in known}
        return {
            "conventions": f"{suite.conventions()} The base URL is in the variable {shop.options.url_variable}.",
            "examples": [f"{suite.label(path)}:\n{source}" for path, source in nearest[:_EXAMPLES]],
            "helpers": [f"{suite.label(path)}:\n{source}" for path, source in used.items()],
            "logins": shop.credentials.logins.users or "(none)",
            "samples": self._samples,
        }
