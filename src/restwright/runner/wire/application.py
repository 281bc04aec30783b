"""An ASGI or WSGI application, served in this process.

It gets a thread and an event loop of its own, as it would in a server. So a handler that blocks cannot stop the
run's clocks, and one lifespan covers both the download of the document and the run.
"""

import asyncio
import inspect
import threading
import warnings
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Self, TypeVar, cast

from restwright.errors import RestwrightError

T = TypeVar("T")
Message = dict[str, Any]
Asgi = Callable[[Message, Callable[[], Awaitable[Message]], Callable[[Message], Awaitable[None]]], Awaitable[None]]
_LIFESPAN_SECONDS = 120
_LAST_SECONDS = 5
hung_up: ContextVar[threading.Event] = ContextVar("set once nobody waits for this request's answer")


class Application:
    """A context manager, within which `asgi` can be called through `submit`."""

    def __init__(self, app: Any) -> None:
        self._threads: Executor | None = None
        self.asgi = self._as_asgi(app)
        self.state: dict[str, Any] = {}  # what the lifespan leaves for each request
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="restwright application", daemon=True)
        self._events: asyncio.Queue[Message] = asyncio.Queue()
        self._replies: asyncio.Queue[Message] = asyncio.Queue()
        self._lifespan: Future[None]

    def __enter__(self) -> Self:
        self._thread.start()
        self._lifespan = self.submit(self._live())
        try:
            self._announce("startup")
        except BaseException:
            self._stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._announce("shutdown")
        except RestwrightError as error:  # it must not cost the report
            warnings.warn(error.message, stacklevel=2)
        finally:
            self._stop()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _as_asgi(self, app: Any) -> Asgi:
        """ASGI takes three arguments and WSGI two."""
        is_async = callable(app) and any(map(inspect.iscoroutinefunction, (app, app.__call__)))
        if not is_async and _takes(app, 2):
            from a2wsgi import WSGIMiddleware

            adapter = WSGIMiddleware(_until_hung_up(app), send_queue_size=0)
            self._threads = adapter.executor
            return cast(Asgi, adapter)
        if _takes(app, 3):
            return cast(Asgi, app)
        raise RestwrightError(
            f"app is {type(app).__name__}, which is no ASGI or WSGI application.",
            "Give the application itself, such as app=create_app() or app=get_wsgi_application().",
        )

    async def _live(self) -> None:
        """By the ASGI standard, an application that raises here, as Django does, simply has no lifespan."""
        scope = {"type": "lifespan", "asgi": {"version": "3.0", "spec_version": "2.0"}, "state": self.state}
        with suppress(Exception, SystemExit):
            await self.asgi(scope, self._events.get, self._replies.put)
        self._replies.put_nowait({"type": "over"})

    def _announce(self, phase: str) -> None:
        async def exchange() -> Message:
            self._events.put_nowait({"type": f"lifespan.{phase}"})
            return await self._replies.get()

        if phase == "shutdown" and self._lifespan.done():
            return
        try:
            reply = self.submit(exchange()).result(_LIFESPAN_SECONDS)
        except TimeoutError:
            raise RestwrightError(f"The application's {phase} took over {_LIFESPAN_SECONDS} s.") from None
        if reply["type"].endswith("failed"):
            raise RestwrightError(f"The application's {phase} failed: {reply.get('message', '').strip()}")

    def _stop(self) -> None:
        async def end_tasks() -> None:
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        wait([self.submit(end_tasks())], _LAST_SECONDS)
        if self._threads:
            # A WSGI thread hands its last chunk to the loop, and would wait for ever if that had stopped.
            ending = threading.Thread(target=self._threads.shutdown, kwargs={"cancel_futures": True}, daemon=True)
            ending.start()
            ending.join(_LAST_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(_LAST_SECONDS)
        if not self._thread.is_alive():  # a handler may be blocking it for good
            self._loop.close()


def _takes(app: Any, arguments: int) -> bool:
    try:
        inspect.signature(app).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return True


def _until_hung_up(wsgi: Any) -> Any:
    """A thread cannot be cancelled, so an endless body has to be ended from within."""

    def application(environ: Any, start_response: Any) -> Iterator[bytes]:
        body = wsgi(environ, start_response)
        try:
            for chunk in body:
                if hung_up.get().is_set():
                    return
                yield chunk
        finally:
            if hasattr(body, "close"):
                body.close()

    return application
