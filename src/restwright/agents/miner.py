"""The rule miner: reads the descriptions once, for invariants and for ideas that take several requests to test."""

import asyncio

from restwright.agents.answers import Answer
from restwright.agents.briefing import describe_all, introduce, verified
from restwright.agents.gateway import Gateway
from restwright.agents.losses import Losses
from restwright.agents.prompting import count_tokens
from restwright.agents.watching import Watcher
from restwright.engine.session import Session
from restwright.scenario.rules import Invariant

_MAX_CALLS = 8


class Rule(Answer):
    says: str
    operation: str
    given: str = ""
    expect: str
    quote: str = ""


class Template(Answer):
    """A rule that takes several requests to test. The generator makes a plan of it."""

    says: str
    operations: list[str]
    quote: str = ""


class Mined(Answer):
    rules: list[Rule] = []  # noqa: RUF012 - pydantic copies it
    templates: list[Template] = []  # noqa: RUF012


class Miner:
    def __init__(self, gateway: Gateway, session: Session, losses: Losses) -> None:
        self._gateway, self._session, self._losses = gateway, session, losses
        self.watcher = Watcher(session)
        self.templates: list[Template] = []
        self._unread: list[list[str]] | None = None

    async def mine(self) -> None:
        """Read what the gateway's limit allows now. Another call reads the rest."""
        if self._unread is None:
            self._unread = self._begin()
        if not self._unread or not self._gateway.may_call():
            return
        batches, self._unread = self._unread, []
        answers = await asyncio.gather(*map(self._read, batches))
        for names, mined in zip(batches, answers, strict=True):
            if mined:
                self._take(mined)
            elif not self._gateway.may_call():
                self._unread.append(names)

    def _take(self, mined: Mined) -> None:
        graph = self._session.graph
        for rule in mined.rules:
            given = f"response.ok and ({rule.given})" if rule.given.strip() else "response.ok"
            try:
                invariant = Invariant(name=rule.says, operation=rule.operation, expect=rule.expect, given=given)
                self.watcher.add(invariant, rule.quote)
            except ValueError as error:
                self._losses.add("dropped", rule.says, str(error), rule.operation)
        for template in mined.templates:
            operations = [name for name in template.operations if name in graph.operations]
            quote = verified(template.quote, self._session.api, graph.operations.values())
            if operations:
                self.templates.append(Template(says=template.says, operations=operations, quote=quote))
            else:
                self._losses.add("dropped", template.says, "it names no operation under test")

    def _begin(self) -> list[list[str]]:
        batches = self._batches()
        if beyond := sum(map(len, batches[_MAX_CALLS:])):
            self._session.not_checked.append(
                f"the descriptions of {beyond} operations for rules (narrow with --include)"
            )
        return batches[:_MAX_CALLS]

    def _batches(self) -> list[list[str]]:
        """Operations in the order of the document, so that related ones are read together."""
        graph, room = self._session.graph, self._gateway.context_tokens("miner") // 2
        batches: list[list[str]] = []
        used = room
        for name, text in zip(graph.operations, describe_all(graph, graph.operations), strict=True):
            used += count_tokens(text)
            if used > room:
                batches.append([])
                used = count_tokens(text)
            batches[-1].append(name)
        return batches

    async def _read(self, names: list[str]) -> Mined | None:
        inputs = {"service": introduce(self._session.api), "operations": describe_all(self._session.graph, names)}
        return await self._gateway.ask("miner", Mined, inputs)
