"""Doing jobs side by side, but for those that would disturb each other."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Iterable, Set
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

T = TypeVar("T")
_MOST_PASSED = 500  # jobs that a later one may overtake, which bounds the search for it


@dataclass(eq=False)
class Job:
    """It waits until no earlier job that `holds` any of what it `awaits` is unfinished."""

    run: Callable[[], Awaitable[object]]
    holds: Set[Hashable] = frozenset()
    awaits: Set[Hashable] = frozenset()


async def run_jobs(jobs: Iterable[Job], workers: int) -> None:
    """After an error no job starts. Those under way finish their requests and clean-up before it is passed on."""
    if workers == 1:
        for job in jobs:
            await job.run()
        return
    waiting = deque(jobs)
    running: dict[asyncio.Future[object], Job] = {}
    errors: list[BaseException] = []
    try:
        while running or (waiting and not errors):
            for job in [] if errors else _ready(waiting, running.values(), workers - len(running)):
                waiting.remove(job)
                running[asyncio.ensure_future(job.run())] = job
            finished, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for task in finished:
                del running[task]
            errors += filter(None, [task.exception() for task in finished])
    finally:  # tasks remain only if this one was cancelled
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    if errors:
        raise errors[0]


def _ready(waiting: Iterable[Job], running: Iterable[Job], room: int) -> list[Job]:
    held: set[Hashable] = set().union(*(job.holds for job in running))
    ready: list[Job] = []
    for position, job in enumerate(waiting):
        if len(ready) == room or position > _MOST_PASSED:
            break
        if held.isdisjoint(job.awaits):
            ready.append(job)
        held |= job.holds
    return ready


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[object]], workers: int) -> None:
    await run_jobs([Job(partial(work, item)) for item in items], workers)
