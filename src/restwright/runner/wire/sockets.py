"""The wire over TCP, with TLS and a proxy if the config asks for them."""

import os
import re
from contextvars import ContextVar
from typing import Any
from weakref import WeakSet

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http_exceptions import ContentEncodingError
from yarl import URL

from restwright.config import Config
from restwright.runner.tls import tls_context
from restwright.runner.wire.base import DEFAULT_HEADERS, Wire
from restwright.runner.wire.messages import RawRequest, RawResponse

_LONGEST_HEADER = 2**16
_MOST_HEADERS = 2000
_IDLE_SECONDS = 1  # less than any common server waits, so that no request meets a connection that is just closing
_BODILESS_HEAD = re.compile(rb"HTTP/1\.[01] [23]04\b.*?\r\n\r\n", re.DOTALL)
_ANNOUNCES_BODY = re.compile(rb"\n(content-length: *[1-9]|transfer-encoding:)", re.IGNORECASE)
_awaited: ContextVar[RawResponse] = ContextVar("the response that this task waits for")


class SocketWire(Wire):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._tls = tls_context(config.tls)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._after_crash = False  # some servers then close the connection without saying so

    async def close(self) -> None:
        await super().close()
        for session in self._sessions.values():
            await session.close()

    async def _carry(self, request: RawRequest, response: RawResponse, fresh: bool) -> None:
        _awaited.set(response)
        try:
            await self._perform(request, response, self._session(fresh or self._after_crash))
        except (aiohttp.ClientError, UnicodeError) as error:
            self._note_failure(response, error)
        self._after_crash = response.status >= 500

    async def _perform(self, request: RawRequest, response: RawResponse, session: aiohttp.ClientSession) -> None:
        try:
            url = URL(request.url, encoded=True)
        except ValueError:
            raise aiohttp.InvalidURL("") from None
        may_get_type = request.method != "GET" and "Content-Type" not in request.headers
        async with session.request(
            request.method,
            url,
            headers=request.headers,
            data=request.body,
            allow_redirects=False,
            skip_auto_headers=("Content-Type",) if may_get_type else None,
        ) as arriving:
            response.begin(arriving.status, arriving.headers.items())
            while not arriving.content.at_eof():
                if not self.take(response, await arriving.content.readany()):
                    return

    def _note_failure(self, response: RawResponse, error: Exception) -> None:
        if not response.connected:
            response.fail("unreachable")
            response.cause = _why_unreachable(error, bool(self._config.proxy))
        elif isinstance(error.__cause__, ContentEncodingError):
            response.fail("unreadable", keep_status=True)
        elif isinstance(error, aiohttp.ClientResponseError):
            response.fail("unreadable")
        else:
            response.fail("dropped")

    def _session(self, fresh: bool) -> aiohttp.ClientSession:
        if fresh not in self._sessions:
            lifetime = {"force_close": True} if fresh else {"keepalive_timeout": _IDLE_SECONDS}
            self._sessions[fresh] = aiohttp.ClientSession(
                connector=_Connector(ssl=self._tls or True, **lifetime),
                proxy=self._config.proxy,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                headers=DEFAULT_HEADERS,
                max_line_size=_LONGEST_HEADER,
                max_field_size=_LONGEST_HEADER,
                max_headers=_MOST_HEADERS,
            )
        return self._sessions[fresh]


class _Connector(aiohttp.TCPConnector):
    """Notes which connection a request got. aiohttp's tracing could tell too, at twice the cost of a request."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._used: WeakSet[ResponseHandler] = WeakSet()

    async def connect(self, req: aiohttp.ClientRequest, traces: Any, timeout: aiohttp.ClientTimeout) -> Connection:
        response = _awaited.get()
        if response.connected:  # aiohttp wants to repeat the request, unseen by the budget
            raise aiohttp.ClientConnectionError
        connection = await super().connect(req, traces, timeout)
        response.connected = True
        response.reused = connection.protocol in self._used
        if connection.protocol is not None and not response.reused:
            self._used.add(connection.protocol)
            _ignore_forbidden_bodies(connection.protocol)
        return connection


def _ignore_forbidden_bodies(protocol: ResponseHandler) -> None:
    """A 204 or 304 has no body. The parser takes one for the start of a broken answer, and then loses the status."""
    parse = protocol.data_received

    def data_received(data: bytes) -> None:
        head = _BODILESS_HEAD.match(data)
        if head and (head.end() < len(data) or _ANNOUNCES_BODY.search(data)):
            protocol.force_close()
            data = head[0]
        parse(data)

    protocol.data_received = data_received  # type: ignore[method-assign]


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
        case aiohttp.InvalidURL() | UnicodeError():
            return "the address is not valid"
    return "the connection was closed"
