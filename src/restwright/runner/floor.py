"""Letting one worker have the service to itself for a while."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_is_admitted = ContextVar("this task holds the floor, or is within a step", default=False)


class Floor:
    def __init__(self) -> None:
        self._steps = 0  # that are under way
        self._is_claimed = False
        self._holder = asyncio.Lock()
        self._quiet = asyncio.Event()

    async def step(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do it once no other worker holds the floor. What a step itself needs, such as a read first, never waits."""
        if _is_admitted.get():
            return await work()
        while self._is_claimed:
            async with self._holder:
                pass
        self._steps += 1
        _is_admitted.set(True)
        try:
            return await work()
        finally:
            _is_admitted.set(False)
            self._steps -= 1
            if not self._steps:
                self._quiet.set()

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """The other workers finish the step that they are at, and send nothing until the block ends."""
        if _is_admitted.get():
            yield
            return
        async with self._holder:
            self._is_claimed = True
            _is_admitted.set(True)
            try:
                while self._steps:
                    self._quiet.clear()
                    await self._quiet.wait()
                yield
            finally:
                _is_admitted.set(False)
                self._is_claimed = False
