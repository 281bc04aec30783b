"""What every wire does: it bounds a request in time and size, follows no redirect and keeps no cookie."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from restwright.config import Config
from restwright.runner.wire.messages import RawRequest, RawResponse

# A proxy that compresses an answer weakens its ETag, which then matches no If-Match.
DEFAULT_HEADERS = {"User-Agent": "restwright", "Accept": "application/json, */*;q=0.8", "Accept-Encoding": "identity"}
_STREAMS = (
    "text/event-stream",
    "multipart/x-mixed-replace",
    "application/x-ndjson",
    "application/jsonl",
    "application/json-seq",
    "application/stream+json",
)
_STREAM_SECONDS = 0.5
_TICK = 0.1

Limit = Callable[[], float]
"""The seconds that a request may take. They may shrink while it is under way."""


class Wire(ABC):
    def __init__(self, config: Config) -> None:
        self._config = config
        self._under_way: dict[asyncio.Timeout, tuple[RawResponse, float, Limit | None]] = {}
        self._watch: asyncio.TimerHandle | None = None  # one timer for all requests is cheaper than one for each

    @abstractmethod
    async def _carry(self, request: RawRequest, response: RawResponse, fresh: bool) -> None:
        """Send the request and fill in the response, also with what went wrong."""

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()

    async def send(self, request: RawRequest, *, fresh: bool = False, limit: Limit | None = None) -> RawResponse:
        """`fresh` takes a new connection."""
        response = RawResponse(started=time.time())
        began = time.monotonic()
        deadline = asyncio.timeout(None)
        self._under_way[deadline] = (response, began, limit)
        if self._watch is None:
            self._watch = asyncio.get_running_loop().call_later(_TICK, self._end_overdue)
        try:
            async with deadline:
                await self._carry(request, response, fresh)
        except TimeoutError:
            _note_timeout(response)
        finally:
            del self._under_way[deadline]
        response.seconds = time.monotonic() - began
        return response

    def take(self, response: RawResponse, chunk: bytes) -> bool:
        """Add to the body. Returns whether there is room for more."""
        response.content += chunk
        if len(response.content) > self._config.max_response_bytes:
            response.fail("too large", keep_status=True)
        return not response.error

    def _end_overdue(self) -> None:
        now = time.monotonic()
        for deadline, (response, began, limit) in self._under_way.items():
            seconds = limit() if limit else self._config.timeout
            if _is_declared_stream(response):
                seconds = min(seconds, response.seconds + _STREAM_SECONDS)
            else:
                response.seconds = now - began  # so that a stream's time counts from its head
            if now - began >= seconds and not deadline.expired():
                deadline.reschedule(0)
        self._watch = asyncio.get_running_loop().call_later(_TICK, self._end_overdue) if self._under_way else None


def _is_declared_stream(response: RawResponse) -> bool:
    return response.media_type in _STREAMS and "content-length" not in response.headers


def _note_timeout(response: RawResponse) -> None:
    # Under any media type, a success that has brought whole lines and names no length is a feed that stays open.
    has_lines = response.content.endswith(b"\n") and not response.content.isspace()
    is_feed = response.ok and has_lines and "content-length" not in response.headers
    if not response.connected:
        response.fail("unreachable")
        response.cause = "the attempt timed out"
    elif is_feed or _is_declared_stream(response):
        response.fail("stream", keep_status=True)
    else:
        response.fail("timeout")
