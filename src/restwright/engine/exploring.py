"""Spending the rest of the budget on the explorer's episodes."""

import os
from collections.abc import Callable
from contextlib import closing

from restwright.engine import schedule
from restwright.engine.events import Gained
from restwright.engine.session import Session
from restwright.explorer import Explored, Explorer, Turn
from restwright.runner import Stop
from restwright.runner.lanes import for_each

SOURCE = "explorer"
_INTERVAL = 1000  # requests between two reports of what was gained
_MAX_LASTING = 30  # records that cannot be removed, of one operation, unless any write is allowed
_ROUND = 400  # requests of each lane. Twice in a round, the lanes wait for each other
_WRITING_SHARE = 0.8  # of a round


async def explore(session: Session, on_episode: Callable[[Explored], None] | None = None, judges: bool = True) -> None:
    """Returns when the requests are used up, or nothing is left to try. For a baseline it `judges` nothing."""
    try:
        with closing(_Driver(session, on_episode, judges)) as driver:
            await driver.run()
    except Stop as stop:
        if stop.reason != "max_requests":
            raise


class _Driver:
    def __init__(self, session: Session, on_episode: Callable[[Explored], None] | None, judges: bool) -> None:
        self._session, self._on_episode = session, on_episode
        operations = [op for op in session.graph.operations.values() if not session.reach.is_sweeping(op)]
        may_write = session.runner.target.writes != "none"
        aims = [op for op in operations if any(rule.applies_to(op.name) for rule in session.rules.rule)]
        self._explorer = Explorer(session.client, operations, session.config.seed, may_write, aims, judges)
        self._start = session.runner.budget.used
        self._reported = Gained(0, 0, self._findings())  # the totals at the last report
        self._catch_up_at = _INTERVAL
        self._followed = len(session.followed)  # operations that were unreached until something else made them succeed

    def close(self) -> None:
        self._explorer.close()

    async def run(self) -> None:
        if self._session.runner.is_crowded:
            while await self._play_round():
                pass
            return
        while (turn := self._explorer.next_turn()) is not None:
            await self._play(turn)
            await self._catch_up()

    async def _catch_up(self) -> None:
        if self._requests() >= self._catch_up_at or len(self._session.followed) > self._followed:
            self._catch_up_at, self._followed = self._requests() * 2 + _INTERVAL, len(self._session.followed)
            await schedule.catch_up(self._session)
            self._explorer.refresh()

    async def _play_round(self) -> bool:
        """All lanes write, each on records of its own, and then all read: a list must hold still to be compared."""
        left = self._session.runner.budget.left
        rounds = max(1, round(left / (_ROUND * self._session.config.workers)))
        wrote = await self._play_together(only_reads=False, floor=left - left / rounds * _WRITING_SHARE)
        read = await self._play_together(only_reads=True, floor=left - left / rounds)
        return wrote or read

    async def _play_together(self, only_reads: bool, floor: float) -> bool:
        """Until only `floor` requests are left. Returns whether there was anything to send."""
        budget, experience = self._session.runner.budget, self._explorer.experience
        workers = self._session.config.workers
        used = budget.used
        self._explorer.start_afresh()

        async def lane(_: int) -> None:
            while not experience.is_hurried:
                experience.is_hurried = budget.left <= floor  # this lane now waits for the others
                turn = None if experience.is_hurried else self._explorer.next_turn(only_reads)
                if turn is None:
                    return
                await self._play(turn)

        await for_each(range(workers), lane, workers)
        has_sent = budget.used > used
        await self._catch_up()
        return has_sent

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
