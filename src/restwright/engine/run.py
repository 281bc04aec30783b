"""One run from start to report."""

import os
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Protocol, runtime_checkable

from restwright.config import Config
from restwright.engine import exploring, schedule
from restwright.engine.events import Event, Exchanged, Listener, Notice, PhaseBegan, Started
from restwright.engine.knowledge import save_facts
from restwright.engine.rule_checks import RuleChecks, rules_for
from restwright.engine.session import Session
from restwright.engine.tally import Tally
from restwright.errors import RestwrightError
from restwright.facts import Facts
from restwright.runner import Budget, Runner, Stop, Target, selected
from restwright.runner.journal import JOURNALS, pending_notices
from restwright.scenario import Exchange, Report
from restwright.scenario.rules import Rules
from restwright.spec import Api

_LATER_SHARE = 0.4  # of what discovery leaves, kept from the probes for other sources and the explorer
_MANY_OPERATIONS = 50  # with fewer, the probes finish before the explorer begins
_MOST_OVERDRAFT = 25
_FOR_CONCLUSIONS = 40  # requests


class Source(Protocol):
    """Proposes tests of its own, after discovery and the built-in probes."""

    name: str

    def explore(self, session: Session) -> Awaitable[None]: ...


@runtime_checkable
class Assistant(Source, Protocol):
    """A source that also has work before discovery, before the probes, and at the end."""

    def prepare(self, session: Session) -> Awaitable[None]: ...

    def assist(self, session: Session) -> Awaitable[None]: ...

    def conclude(self, session: Session) -> Awaitable[None]: ...


def default_requests(operations: int, config: Config) -> int:
    return (500 + 50 * operations) * config.rounds


class Run:
    """`execute` does a whole run. `open` gives the same session, clean-up and report to other work."""

    def __init__(
        self,
        api: Api,
        config: Config,
        *,
        sources: Sequence[Source] = (),
        listeners: Sequence[Listener] = (),
        rules: Rules | None = None,
        facts: Facts | None = None,
        probes: bool = True,
        journals: Path | None = JOURNALS,
    ) -> None:
        self.api = api
        self.config = config
        self.target = Target.of(api, config)
        self.operations = selected(api, config)
        self.budget = Budget(config.max_requests or default_requests(len(self.operations), config), config.max_time)
        self.budget.used = api.downloads if api.origin == self.target.origin else 0
        self.stop: Stop | None = None  # why the work ended early
        self._rules = rules_for(api, config, rules)
        self._facts = facts
        self._sources = sources
        self._listeners = listeners
        self._probes = probes
        self._journals = journals
        self._tally = Tally(self.operations, self.target)
        self._session: Session
        self._rule_checks: RuleChecks | None = None

    def interrupt(self) -> None:
        """Stop after the request in flight, then clean up. Safe to call from a signal handler or another thread."""
        self.budget.interrupt()

    def abandon(self) -> None:
        """As `interrupt`, but give up the clean-up too. The report is still made, and the journal stays."""
        self.budget.abandon()

    async def execute(self) -> Report:
        async with self.open() as session:
            await self.test(session)
        return self.report()

    @asynccontextmanager
    async def open(self, session_type: type[Session] = Session) -> AsyncIterator[Session]:
        """A session that is cleaned up at the end. A `Stop` or a fault inside the block ends it, and is reported."""
        async with Runner(self.target, self.config, self.budget, self._journals) as runner:
            session = self._session = session_type(self.api, self.config, self._rules, runner, self._emit, self._facts)
            runner.transport.listeners.append(self._on_exchange)
            runner.warn = lambda text: self._emit(Notice(text))
            self._tally.start()
            self._emit(Started(self.api, self.target, len(self.operations), self.budget.limit, runner.users.names))
            for text in pending_notices(self._journals):
                self._emit(Notice(text))
            with self.noting_stops():
                yield session
            if not self.stop or self.stop.reason in ("max_requests", "max_time"):
                with self.noting_stops():
                    await runner.transport.confirm_tested()
            await self._clean_up(session)
        self._save_facts(session)
        self._tally.finish()

    def report(self) -> Report:
        """The report so far. It is complete once the session is closed."""
        silent_rules = self._rule_checks.unfinished() if self._rule_checks else []
        return self._tally.report(self._session, self.stop, silent_rules)

    async def test(self, session: Session) -> None:
        """All the work of a run: discovery, the rules, the probes and the other sources."""
        sweeping = sum(map(session.reach.is_sweeping, session.graph.operations.values()))
        # Creations that are sent at once, and removals that must be repeated, can overdraw a limit.
        overdraft = min(self.budget.limit // 40, _MOST_OVERDRAFT) if sweeping else 0
        with self.noting_stops(), self.holding_back(3 * sweeping + overdraft):
            await self.discover(session)
            await self.probe(session)
        if not self.stop or self.stop.reason == "max_requests":
            await session.remove_fixtures()
            self.budget.kept_for_proof = 0  # proofs may have spent it, and would else take what was held back
            await schedule.sweep(session)

    async def discover(self, session: Session) -> None:
        """Find out how each operation can be made to succeed, and play the rules' scenarios."""
        self._emit(PhaseBegan("discovering"))
        await session.census.take()
        self._rule_checks = self._rule_checks or RuleChecks(session)
        assistants = [source for source in self._sources if isinstance(source, Assistant)]
        for assistant in assistants:
            await assistant.prepare(session)
        await schedule.discover(session)
        await session.runner.transport.confirm_logins()
        await self._rule_checks.play()
        for assistant in assistants:
            await assistant.assist(session)

    async def probe(self, session: Session) -> None:
        """The probes, the other sources, and then the explorer, which spends what is left."""
        explores = self._probes and self.config.explore
        if self._probes:
            self._emit(PhaseBegan("probing"))
            shares = self._sources or (explores and len(self.operations) > _MANY_OPERATIONS)
            with self.holding_back(int(self.budget.left * _LATER_SHARE) if shares else 0):
                await schedule.probe(session)
                await session.runner.transport.confirm_logins()
        for source in self._sources:
            self._emit(PhaseBegan(source.name))
            await source.explore(session)
        assistants = [source for source in self._sources if isinstance(source, Assistant)]
        if explores:
            self._emit(PhaseBegan("exploring"))
            with self.holding_back(_FOR_CONCLUSIONS if assistants else 0):
                await exploring.explore(session)
        for assistant in assistants:
            await assistant.conclude(session)

    async def _clean_up(self, session: Session) -> None:
        self._emit(PhaseBegan("cleaning up"))
        with self.noting_stops():
            await session.remove_fixtures()
        with self.noting_stops():
            await session.runner.sweep()
        with self.noting_stops():
            await session.census.look_again()

    def _save_facts(self, session: Session) -> None:
        try:
            save_facts(session)
        except RestwrightError as error:
            session.warnings.append(error.message)

    @contextmanager
    def holding_back(self, requests: int) -> Iterator[None]:
        """Keep requests for later work; running out of the rest ends only this part."""
        self.budget.limit -= requests
        try:
            yield
        except Stop as stop:
            if stop.reason != "max_requests":
                raise
            self.stop = stop
        finally:
            self.budget.limit += requests

    @contextmanager
    def noting_stops(self) -> Iterator[None]:
        """A `Stop` or a fault of restwright ends only this block, and becomes the report's `stop_reason`."""
        try:
            yield
        except Exception as error:
            if not isinstance(error, Stop) and os.environ.get("RESTWRIGHT_DEBUG"):
                raise
            stop = error if isinstance(error, Stop) else Stop("internal_error", f"restwright failed: {error!r}.")
            if not self.stop or self.stop.reason in ("max_requests", "max_time"):
                self.stop = stop
                if stop.detail:
                    self._emit(Notice(stop.detail))

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def _on_exchange(self, exchange: Exchange) -> None:
        self._tally.add(exchange)
        self._emit(Exchanged(exchange))
