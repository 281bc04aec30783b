"""One attempt at one request, bounded in time and size. It follows no redirect, keeps no cookie and never repeats."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from types import SimpleNamespace

import aiohttp
from aiohttp.http_exceptions import ContentEncodingError
from yarl import URL

from restwright.config import Config
from restwright.runner.tls import tls_context

_STREAM_SECONDS = 0.5
_STREAMS = ("text/event-stream", "multipart/x-mixed-replace")
_TICK = 0.25
_LONGEST_HEADER = 2**16
_TROUBLES = {
    "timeout": "got no answer in time",
    "dropped": "had its connection dropped",
    "unreadable": "got an answer that cannot be read",
    "too large": "got an answer that is too large",
    "stream": "got an endless stream",
}


@dataclass(slots=True)
class Call:
    """A request as it is sent, credentials included."""

    method: str
    url: str = field(repr=False)  # percent-encoded
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = field(default=None, repr=False)


@dataclass(slots=True)
class Answer:
    """A response as it arrived, credentials included."""

    status: int = 0
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # names in lower case
    cookies: list[str] = field(default_factory=list, repr=False)  # each Set-Cookie header
    content: bytes = field(default=b"", repr=False)
    charset: str | None = None
    error: str = ""  # "unreachable", or a key of _TROUBLES
    cause: str = ""  # why it was unreachable
    connected: bool = False
    reused: bool = False  # the connection had carried an earlier request
    started: float = 0.0
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_stale(self) -> bool:
        """The server may have closed an idle connection, or left bytes on it, which says nothing of this request."""
        return self.error in ("dropped", "unreadable") and self.reused and not self.headers

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks to be left alone for."""
        if not (value := self.headers.get("retry-after", "").strip()):
            return None
        try:
            if value.replace(".", "", 1).isdecimal():
                return float(value)
            # Against the server's clock, since ours may differ.
            now = parsedate_to_datetime(self.headers["date"]).timestamp() if "date" in self.headers else time.time()
            return max(parsedate_to_datetime(value).timestamp() - now, 0)
        except (ValueError, OverflowError):
            return None

    @property
    def text(self) -> str:
        try:
            return self.content.decode(self.charset or "utf-8", errors="replace").removeprefix("\ufeff")
        except (LookupError, ValueError):
            return self.content.decode(errors="replace")

    def describe(self) -> str:
        """What happened, to follow the name of a request."""
        if self.error == "unreachable":
            return f"could not connect: {self.cause}"
        return _TROUBLES.get(self.error) or f"answered {self.status}"


class Wire:
    def __init__(self, config: Config) -> None:
        self._config, self._tls = config, tls_context(config.tls)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._after_crash = False  # some servers then close the connection without saying so

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def send(self, call: Call, *, fresh: bool = False, limit: Callable[[], float] | None = None) -> Answer:
        """`fresh` takes a new connection. `limit()` may shorten the timeout while the request is under way."""
        answer, loop = Answer(started=time.time()), asyncio.get_running_loop()
        began = loop.time()
        watcher: asyncio.TimerHandle

        def watch() -> None:
            nonlocal watcher
            seconds = limit() if limit else self._config.timeout
            if loop.time() - began < (_STREAM_SECONDS if answer.error == "stream" else seconds):
                watcher = loop.call_later(_TICK, watch)
            else:
                deadline.reschedule(0)

        watcher = loop.call_later(min(_TICK, self._config.timeout), watch)
        try:
            async with asyncio.timeout(None) as deadline:
                await self._perform(call, answer, fresh or self._after_crash)
        except (TimeoutError, aiohttp.ClientError, UnicodeError) as error:
            self._note_failure(answer, error)
        finally:
            watcher.cancel()
        answer.seconds, self._after_crash = loop.time() - began, answer.status >= 500
        return answer

    async def _perform(self, call: Call, answer: Answer, fresh: bool) -> None:
        try:
            url = URL(call.url, encoded=True)
        except ValueError:
            raise aiohttp.InvalidURL("") from None
        async with self._session(fresh).request(
            call.method, url, headers=call.headers, data=call.body, allow_redirects=False, trace_request_ctx=answer
        ) as response:
            answer.status, answer.charset = response.status, response.charset
            answer.headers = _joined(response.headers)
            answer.cookies = response.headers.getall("set-cookie", [])
            if response.content_type in _STREAMS:
                answer.error = "stream"  # until it ends
            chunks, room = [], self._config.max_response_bytes
            while chunk := await response.content.readany():
                chunks.append(chunk)
                if (room := room - len(chunk)) < 0:
                    answer.error = "too large"
                    return
            answer.content, answer.error = b"".join(chunks), ""

    def _note_failure(self, answer: Answer, error: Exception) -> None:
        if not answer.connected:
            answer.error, answer.cause = "unreachable", _why_unreachable(error, bool(self._config.proxy))
        elif isinstance(error.__cause__, ContentEncodingError):
            answer.error = "unreadable"
        elif answer.error != "stream":
            malformed = isinstance(error, aiohttp.ClientResponseError)
            answer.status = 0
            answer.error = "timeout" if isinstance(error, TimeoutError) else "unreadable" if malformed else "dropped"

    def _session(self, fresh: bool) -> aiohttp.ClientSession:
        if fresh not in self._sessions:
            tracing = aiohttp.TraceConfig()
            tracing.on_connection_create_end.append(_on_connection)
            tracing.on_connection_reuseconn.append(_on_connection)
            self._sessions[fresh] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=self._tls or True, force_close=fresh),
                proxy=self._config.proxy,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                headers={"User-Agent": "restwright", "Accept": "application/json, */*;q=0.8"},
                skip_auto_headers=("Content-Type",),
                trace_configs=[tracing],
                middlewares=(_never_repeat,),
                max_line_size=_LONGEST_HEADER,
                max_field_size=_LONGEST_HEADER,
            )
        return self._sessions[fresh]


async def _on_connection(_: aiohttp.ClientSession, context: SimpleNamespace, event: object) -> None:
    answer: Answer = context.trace_request_ctx
    answer.connected, answer.reused = True, isinstance(event, aiohttp.TraceConnectionReuseconnParams)


async def _never_repeat(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """After these two errors aiohttp would repeat an idempotent request, unseen by the budget."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError from error


def _joined(headers: Mapping[str, str]) -> dict[str, str]:
    """A repeated header means the same as one with commas. Bytes that are not UTF-8 are read as Latin-1."""
    joined: dict[str, str] = {}
    for name, value in headers.items():
        name = name.lower()
        if not value.isascii() and not value.isprintable():
            value = value.encode(errors="surrogateescape").decode("latin-1")
        joined[name] = f"{joined[name]}, {value}" if joined.get(name, value) != value else value
    return joined


def _why_unreachable(error: Exception, proxied: bool) -> str:
    """In our own words: those of aiohttp may quote an address with its credentials."""
    match error:
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "").rstrip(".")
            return f"its certificate is not trusted ({reason}); name its authority in tls.ca"
        case aiohttp.ClientSSLError():
            reason = getattr(error.os_error, "reason", None) or "no reason given"
            return f"the TLS handshake failed ({reason}); check https:// against http://, and tls.cert"
        case aiohttp.ClientHttpProxyError():
            return f"the proxy answered {error.status}"
        case aiohttp.ClientConnectorDNSError():
            return f"the name {error.host} is not known"
        case aiohttp.ClientConnectorError():
            reason = os.strerror(error.errno).lower() if error.errno else "the connection failed"
            return f"the proxy is not reachable ({reason})" if proxied and error.errno else reason
        case TimeoutError():
            return "the attempt timed out"
        case aiohttp.InvalidURL() | UnicodeError():
            return "the address is not valid"
    return "the connection was closed"
