"""Spending the rest of the budget on the explorer's episodes."""

import asyncio
import os
from collections.abc import Callable, Iterator

from restwright.engine import schedule
from restwright.engine.events import Gained
from restwright.engine.session import Session
from restwright.explorer import Explored, Explorer, Turn
from restwright.runner import Stop

SOURCE = "explorer"
_INTERVAL = 1000  # requests between two reports of what was gained
_MAX_LASTING = 30  # records that cannot be removed, of one operation, unless any write is allowed
_WRITING_TURNS, _READING_TURNS = 12, 5  # of each lane, before the lanes wait for each other


async def explore(session: Session, on_episode: Callable[[Explored], None] | None = None) -> None:
    """Returns when the requests are used up, or nothing is left to try."""
    try:
        await _Driver(session, on_episode).run()
    except Stop as stop:
        if stop.reason != "max_requests":
            raise


class _Driver:
    def __init__(self, session: Session, on_episode: Callable[[Explored], None] | None) -> None:
        self._session, self._on_episode = session, on_episode
        operations = [op for op in session.graph.operations.values() if not session.reach.is_sweeping(op)]
        may_write = session.runner.target.writes != "none"
        aims = [op for op in operations if any(rule.applies_to(op.name) for rule in session.rules.rule)]
        self._explorer = Explorer(session.client, operations, session.config.seed, may_write, aims)
        self._start = session.runner.budget.used
        self._reported = Gained(0, 0, self._findings())  # the totals at the last report
        self._catch_up_at = _INTERVAL
        self._followed = len(session.followed)  # operations that were unreached until something else made them succeed

    async def run(self) -> None:
        while (first := self._explorer.next_turn()) is not None:
            await self._play_together(self._turns_like(first))
            if self._requests() >= self._catch_up_at or len(self._session.followed) > self._followed:
                self._catch_up_at, self._followed = self._requests() * 2 + _INTERVAL, len(self._session.followed)
                await schedule.catch_up(self._session)
                self._explorer.refresh()

    def _turns_like(self, first: Turn) -> Iterator[Turn]:
        """Lanes either all write, each on records of its own, or all read: a list must hold still to be compared."""
        yield first
        workers = self._session.config.workers
        for _ in range(workers * (_READING_TURNS if first.only_reads else _WRITING_TURNS) - 1 if workers > 1 else 0):
            turn = self._explorer.next_turn(first.only_reads)
            if turn is None:
                return
            yield turn

    async def _play_together(self, turns: Iterator[Turn]) -> None:
        async def lane() -> None:
            for turn in turns:
                await self._play(turn)

        # Every lane is left to finish its request and its clean-up before a stop is passed on.
        lanes = [lane() for _ in range(self._session.config.workers)]
        for result in await asyncio.gather(*lanes, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result

    async def _play(self, turn: Turn) -> None:
        self._inform()
        try:
            await self._session.play("", self._explorer.episode(turn, self._on_episode), SOURCE)
        except Stop:
            raise
        except Exception as error:
            # One episode that trips over an odd answer must not cost the user the rest of the run.
            if os.environ.get("RESTWRIGHT_DEBUG"):
                raise
            self._session.faults.append(
                f"a part of the explorer's {turn.source.name} (a fault of restwright: {error!r})"
            )
        finally:
            self._report()

    def _inform(self) -> None:
        """Tell the explorer what is already found, and which creations have left their share of records."""
        runner, experience = self._session.runner, self._explorer.experience
        findings = [f for f in self._session.findings.by_id.values() if f.severity != "enhancement"]
        experience.reported = {(finding.check, finding.operation) for finding in findings}
        if runner.target.writes != "any":
            experience.spared = {name for name, left in runner.ledger.lasting.items() if left >= _MAX_LASTING}

    def _report(self) -> None:
        last = self._reported
        if self._requests() - last.requests >= _INTERVAL:
            now = Gained(last.requests + _INTERVAL, len(self._explorer.experience.behaviours), self._findings())
            self._session.emit(Gained(now.requests, now.behaviours - last.behaviours, now.findings - last.findings))
            self._reported = now

    def _requests(self) -> int:
        return self._session.runner.budget.used - self._start

    def _findings(self) -> int:
        return sum(finding.severity != "enhancement" for finding in self._session.findings.by_id.values())
