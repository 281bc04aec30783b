"""One run from start to report."""

import os
import time
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol, runtime_checkable

from restwright.config import Config
from restwright.coverage import Coverage
from restwright.engine import schedule
from restwright.engine.events import Event, Exchanged, Listener, Notice, PhaseBegan, Started
from restwright.engine.session import Session
from restwright.runner import Budget, Runner, Stop, Target, selected
from restwright.runner.ledger import JOURNALS
from restwright.scenario import Exchange, OperationResult, Report
from restwright.scenario.rules import Rules, load_rules
from restwright.spec import Api, Operation

_SOURCES_SHARE = 0.4  # of what discovery leaves, kept from the probes for the other sources


class Source(Protocol):
    """Proposes tests of its own, after discovery and the built-in probes."""

    name: str

    def explore(self, session: Session) -> Awaitable[None]: ...


@runtime_checkable
class Assistant(Source, Protocol):
    """A source that also has work before discovery, and between discovery and the probes."""

    def prepare(self, session: Session) -> Awaitable[None]: ...

    def assist(self, session: Session) -> Awaitable[None]: ...


class Run:
    def __init__(
        self,
        api: Api,
        config: Config,
        *,
        sources: Sequence[Source] = (),
        listeners: Sequence[Listener] = (),
        rules: Rules | None = None,
        probes: bool = True,
        journals: Path | None = JOURNALS,
    ) -> None:
        self.api, self.config = api, config
        self.target = Target.of(api, config)
        self._operations = selected(api, config)
        self._rules = rules or load_rules(config.rules)
        self._sources, self._listeners, self._probes, self._journals = sources, listeners, probes, journals
        self._budget = Budget(
            config.max_requests or (500 + 50 * len(self._operations)) * config.rounds, config.max_time
        )
        self._budget.used = api.downloads if api.origin == self.target.origin else 0
        self._succeeded: set[str] = set()
        self._coverage = Coverage(self._operations, self.target.base_path)
        self._stop: Stop | None = None

    def interrupt(self) -> None:
        """Stop after the request in flight, then clean up. Safe to call from a signal handler or another thread."""
        self._budget.interrupt()

    async def execute(self) -> Report:
        started, clock = datetime.now(UTC), time.monotonic()
        async with Runner(self.target, self.config, self._budget, self._journals) as runner:
            session = Session(self.api, self.config, self._rules, runner, self._emit)
            runner.transport.listeners.append(self._on_exchange)
            self._emit(Started(self.api, self.target, len(self._operations), self._budget.limit, runner.users.names))
            await self._test(session)
            self._emit(PhaseBegan("cleaning up"))
            with self._noting_stops():
                await session.remove_fixtures()
            with self._noting_stops():
                await runner.sweep()
        report = self._report(session)
        report.started, report.seconds = started.isoformat(timespec="seconds"), round(time.monotonic() - clock, 2)
        return report

    async def _test(self, session: Session) -> None:
        with (
            self._noting_stops(),
            self._holding_back(2 * sum(map(session.reach.is_sweeping, session.graph.operations.values()))),
        ):
            self._emit(PhaseBegan("discovering"))
            assistants = [source for source in self._sources if isinstance(source, Assistant)]
            for assistant in assistants:
                await assistant.prepare(session)
            await schedule.discover(session)
            await session.runner.transport.confirm_logins()
            for assistant in assistants:
                await assistant.assist(session)
            for accepted in self._rules.accepted:
                scenario = accepted.load()
                if len(await session.play_scenario(scenario, "rule")) < len(scenario.steps):
                    session.not_checked.append(f"rule {accepted.id} (its scenario could not be set up)")
            if self._probes:
                self._emit(PhaseBegan("probing"))
                with self._holding_back(int(self._budget.left * _SOURCES_SHARE) if self._sources else 0):
                    await schedule.probe(session)
                    await session.runner.transport.confirm_logins()
            for source in self._sources:
                self._emit(PhaseBegan(source.name))
                await source.explore(session)
        if not self._stop or self._stop.reason == "max_requests":
            with self._noting_stops():
                await session.remove_fixtures()
                await schedule.sweep(session)

    @contextmanager
    def _holding_back(self, requests: int) -> Iterator[None]:
        """Keep requests for later work; running out of the rest ends only this part."""
        self._budget.limit -= requests
        try:
            yield
        except Stop as stop:
            if stop.reason != "max_requests":
                raise
            self._stop = stop
        finally:
            self._budget.limit += requests

    @contextmanager
    def _noting_stops(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not isinstance(error, Stop) and os.environ.get("RESTWRIGHT_DEBUG"):
                raise
            stop = error if isinstance(error, Stop) else Stop("internal_error", f"restwright failed: {error!r}.")
            if not self._stop or self._stop.reason == "max_requests":
                self._stop = stop
                if stop.detail:
                    self._emit(Notice(stop.detail))

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def _on_exchange(self, exchange: Exchange) -> None:
        if exchange.ok:
            self._succeeded.add(exchange.operation)
        self._coverage.add(exchange)
        self._emit(Exchanged(exchange))

    def _report(self, session: Session) -> Report:
        ledger, redact = session.runner.ledger, session.runner.users.secrets.redact
        results = [self._result(operation, session) for operation in self._operations]
        reason = "interrupted" if self._budget.interrupted else self._stop.reason if self._stop else "done"
        return Report(
            seed=self.config.seed,
            requests=self._budget.used,
            stop_reason=reason,
            not_checked=[*self._gaps(session, results), *dict.fromkeys(session.not_checked)],
            operations=results,
            findings=session.findings.ranked(),
            title=self.api.title,
            document=redact(self.api.source),
            url=self.target.url,
            writes=self.target.writes,
            users=session.runner.users.names,
            created=ledger.created,
            removed=ledger.created - len(ledger.open),
            left=[path.partition("#")[0] for path in ledger.open],
            fail_on=self.config.fail_on,
            coverage=self._coverage.to_json(),
            model=session.model_usage,
            passed=list(session.passed.values()),
        )

    def _result(self, operation: Operation, session: Session) -> OperationResult:
        if operation.name in self._succeeded:
            return OperationResult(operation.name, True)
        failures = session.client.memory.failures[operation]
        answers = [failure for failure in failures if failure.startswith("answered")]
        reason = operation.problem or next(iter(answers or failures), "the run stopped before its turn")
        return OperationResult(operation.name, False, reason)

    def _gaps(self, session: Session, results: list[OperationResult]) -> Iterator[str]:
        if self._stop and self._stop.detail:
            yield f"whatever was still to come ({self._stop.detail.rstrip('.')})"
        yield from session.runner.transport.gaps()
        undecided = (rule.name for rule in self._rules.rule if rule.name not in session.decided_rules)
        yield from (f"rule “{name}” (it never gave a verdict)" for name in undecided)
        if (users := len(session.runner.users.names)) < 2:
            yield f"access between users ({'one user' if users else 'no user'} configured)"
        writes = sum(not session.graph.is_read(operation) for operation in session.graph.operations.values())
        if self.target.writes == "none" and writes:
            yield f"{writes} operations that write, and every check that needs a record of its own (--writes none)"
        elif held := sum("--writes any" in (result.reason or "") for result in results):
            yield f"{held} of the operations, which change what the run did not create (--writes own)"
        if self._stop and self._stop.reason in ("max_requests", "max_time"):
            yield f"the remaining probes (raise --{self._stop.reason.replace('_', '-')})"
