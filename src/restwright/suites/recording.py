"""A loopback proxy in front of one origin, which records what test code sends and receives.

with Recorder("http://127.0.0.1:8000/v1") as recorder:
    run_pytest(["tests"], folder, {"API_URL": recorder.url})
recorder.exchanges
"""

import asyncio
import json
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Self
from urllib.parse import unquote_plus, urlsplit

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from restwright.config import Config
from restwright.errors import RestwrightError
from restwright.runner.secrets import REDACTED, Secrets
from restwright.runner.tls import tls_context
from restwright.scenario import Exchange
from restwright.spec.references import origin_of

REFUSED = 599  # the proxy's own answer, which no test mistakes for the service's
CREDENTIAL_HEADER = re.compile(r".*(auth|cookie|token|api.?key|access.?key|secret|session|signature|jwt).*", re.I)
_SECRET_FIELD = r"[\w.-]*(?:password|passwd|passphrase|secret|token|api.?key|jwt)"
_SECRET_VALUE = re.compile(rf'"{_SECRET_FIELD}"\s*:\s*"([^"\\]+)"|(?:^|[?&]){_SECRET_FIELD}=([^&\s]+)', re.I)
_NOT_FORWARDED = re.compile(
    r"host|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|content-length|accept-encoding"
)
_COOKIE_SCOPE = re.compile(r";\s*(secure\b|domain=[^;]*)", re.I)
_MOST_BYTES = 64 * 2**20  # forwarded
_KEPT_BYTES = 2**20  # recorded
_LONGEST_LINE = 2**16  # of a head; aiohttp's own limit is below the size of some tokens


class Recorder:
    """Forwards to the origin of `url` and nowhere else, whatever a request names. It follows no redirect.

    `config` gives the certificates and the proxy for reaching the service. `refuse` may give a reason not to forward
    a request. `listener` takes each exchange instead of `raw`.
    """

    def __init__(
        self,
        url: str,
        *,
        config: Config | None = None,
        max_requests: int | None = None,
        timeout: float = 30,
        refuse: Callable[[Exchange], str | None] | None = None,
        listener: Callable[[Exchange], None] | None = None,
    ) -> None:
        self.raw: list[Exchange] = []  # as sent, with credentials: never show or store these
        self.refused: list[tuple[Exchange, str]] = []
        self.requests = 0
        self.secrets = Secrets()
        self._origin, self._base = origin_of(url), urlsplit(url).path.rstrip("/")
        self._max_requests, self._timeout, self._refuse = max_requests, timeout, refuse
        self._tls, self._proxy = (tls_context(config.tls), config.proxy) if config else (None, None)
        self._listener = listener or self.raw.append
        self._own, self._answers = "", 0

    @property
    def url(self) -> str:
        """The base URL to hand to the tests."""
        return self._own + self._base

    @property
    def exchanges(self) -> list[Exchange]:
        """What was recorded, with the service's own addresses and without credentials. `operation` is empty."""
        for exchange in self.raw:
            learn_secrets(exchange, self.secrets)
        return [redacted(exchange, self.secrets) for exchange in self.raw]

    def require_traffic(self, variable: str, output: str = "") -> None:
        """Raises if the tests went past the proxy, or did not run."""
        if self.requests and not self._answers:
            raise RestwrightError(f"The service at {self._origin} does not answer.", "Start it, or correct --url.")
        if not self.requests:
            tail = "\n".join(output.strip().splitlines()[-15:])
            raise RestwrightError(
                "No request was captured." + f" The tests ended with:\n{tail}" * bool(tail),
                f"The tests must take their base URL from the environment variable {variable}, which is set to a "
                f'recording proxy: os.environ["{variable}"] in Python, System.getenv("{variable}") in Java. '
                "If they read another variable, name it with --url-variable.",
            )

    def __enter__(self) -> Self:
        listening = socket.create_server(("127.0.0.1", 0))
        self._own = f"http://127.0.0.1:{listening.getsockname()[1]}"
        self._loop, self._done = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=[self._serve(listening)], daemon=True
        )
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()
        self._loop.close()

    async def _serve(self, listening: socket.socket) -> None:
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._tls or True),
            proxy=self._proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=self._timeout),
            skip_auto_headers=("Content-Type", "Accept", "User-Agent"),
            max_field_size=_LONGEST_LINE,
        ) as self._session:
            server = web.Server(
                self._handle,
                access_log=None,
                auto_decompress=False,
                max_line_size=_LONGEST_LINE,
                max_field_size=_LONGEST_LINE,
            )
            runner = web.ServerRunner(server, shutdown_timeout=1)
            await runner.setup()
            await web.SockSite(runner, listening).start()
            await self._done.wait()
            await runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        # The addresses that the tests were given lead to the proxy, and the service knows only its own.
        headers = CIMultiDict((k, _moved(v, self._own, self._origin)) for k, v in _end_to_end(request.headers))
        url = f"{self._origin}/{request.rel_url.raw_path_qs.removeprefix('/')}"
        exchange = Exchange("", request.method, url, request_headers=dict(headers), started=time.time())
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        content = await _read(request.content)
        if content and "json" in request.content_type:
            content = _moved_in_json(content, self._own, self._origin)
        exchange.request_body = content[:_KEPT_BYTES] if content else None
        if reason := "the request is too large" if content is None else self._objection(exchange):
            self.refused.append((exchange, reason))
            return web.Response(status=REFUSED, text=f"restwright did not forward this request: {reason}.")
        self.requests += 1
        try:
            return await self._forward(exchange, headers, content or None)
        except (TimeoutError, aiohttp.ClientError, ValueError) as error:
            exchange.error = "timeout" if isinstance(error, TimeoutError) else "dropped"
            return web.Response(status=REFUSED, text=f"restwright got no complete answer from {self._origin}.")
        finally:
            exchange.seconds = time.time() - exchange.started
            self._listener(exchange)

    def _objection(self, exchange: Exchange) -> str | None:
        if self._max_requests is not None and self.requests >= self._max_requests:
            return "--max-requests is spent"
        return self._refuse(exchange) if self._refuse else None

    async def _forward(self, exchange: Exchange, headers: CIMultiDict[str], body: bytes | None) -> web.Response:
        async with self._session.request(
            exchange.method, URL(exchange.url, encoded=True), headers=headers, data=body, allow_redirects=False
        ) as response:
            if (content := await _read(response.content)) is None:
                raise ValueError("too large")
        self._answers += 1
        exchange.status = response.status
        exchange.headers = {name.lower(): ", ".join(response.headers.getall(name)) for name in response.headers}
        _set_text(exchange, content[:_KEPT_BYTES].decode("utf-8-sig", errors="replace"))
        # Links and cookies must lead back to the proxy, or the requests that follow them would go unseen.
        if "json" in exchange.media_type:
            content = _moved_in_json(content, self._origin, self._own)
        answer = CIMultiDict(
            (name, _COOKIE_SCOPE.sub("", v) if name.lower() == "set-cookie" else _moved(v, self._origin, self._own))
            for name, v in _end_to_end(response.headers)
            if name.lower() != "content-encoding"
        )
        if exchange.method == "HEAD" and "content-length" in exchange.headers:
            answer["Content-Length"] = response.headers["Content-Length"]
        return web.Response(status=response.status, reason=response.reason, headers=answer, body=content or None)


def _end_to_end(headers: MultiMapping[str]) -> list[tuple[str, str]]:
    """RFC 9110: `Connection` names further headers that are for one hop only."""
    named = {name.strip().lower() for name in ",".join(headers.getall("Connection", ())).split(",")}
    return [(k, v) for k, v in headers.items() if k.lower() not in named and not _NOT_FORWARDED.fullmatch(k.lower())]


def _moved(text: str, old: str, new: str) -> str:
    """With addresses at one origin moved to another."""
    return re.sub(re.escape(old) + r"(?![\w.:-])", lambda _: new, text)


def _moved_in_json(content: bytes, old: str, new: str) -> bytes:
    text = _moved(content.decode(errors="surrogateescape"), old, new)
    return _moved(text, old.replace("/", "\\/"), new).encode(errors="surrogateescape")  # JSON may escape a slash


async def _read(stream: aiohttp.StreamReader) -> bytes | None:
    content = bytearray()
    while chunk := await stream.readany():
        content += chunk
        if len(content) > _MOST_BYTES:
            return None
    return bytes(content)


def _set_text(exchange: Exchange, text: str) -> None:
    if text:
        exchange.text, exchange.body, exchange.is_json = text, text, False
        with suppress(ValueError, RecursionError):
            if "json" in exchange.media_type or text.lstrip()[:1] in ("{", "["):
                exchange.body, exchange.is_json = json.loads(text, parse_constant=str), True


def learn_secrets(exchange: Exchange, secrets: Secrets) -> None:
    """Credential headers, and the fields that are named like a password or a token."""
    for name, value in exchange.request_headers.items():
        if CREDENTIAL_HEADER.fullmatch(name):
            secrets.add_header(name, value)
    for text in (exchange.url, (exchange.request_body or b"").decode(errors="replace"), exchange.text):
        for quoted, encoded in _SECRET_VALUE.findall(text[:20_000]):
            secrets.add(quoted or unquote_plus(encoded))


def redacted(exchange: Exchange, secrets: Secrets) -> Exchange:
    def hidden(name: str, value: str) -> str:
        if name.lower() == "cookie":  # the names are parameters, which coverage counts
            return re.sub(r"=[^;]*", f"={REDACTED}", value)
        return REDACTED if CREDENTIAL_HEADER.fullmatch(name) else secrets.redact(value)

    body = exchange.request_body and secrets.redact(exchange.request_body.decode(errors="surrogateescape"))
    copy = replace(
        exchange,
        url=secrets.redact(exchange.url),
        request_headers={name: hidden(name, value) for name, value in exchange.request_headers.items()},
        request_body=body.encode(errors="surrogateescape") if body else None,
        headers={k: REDACTED if k == "set-cookie" else secrets.redact(v) for k, v in exchange.headers.items()},
    )
    _set_text(copy, secrets.redact(exchange.text))
    return copy
