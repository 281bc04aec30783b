"""A proxy that counts what a tester reaches, so that no tester's own account of itself is needed."""

import asyncio
import json
import logging
import posixpath
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any, TextIO
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from aiohttp.http import HttpProcessingError
from yarl import URL

from benchmarks.services import Service

_METHODS = {"get", "put", "post", "delete", "patch", "head", "options", "trace"}
_PER_HOP = {"connection", "keep-alive", "transfer-encoding", "content-length", "expect", "upgrade"}
_LOGGED_BYTES = 2000

# Testers send malformed HTTP on purpose, such as a NUL in a header. It gets a 400 here, is not counted, and is no news.
logging.getLogger("aiohttp.server").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
)


class Routes:
    """The operations of a document, and which of them a request calls."""

    def __init__(self, document: dict[str, Any], base_path: str, exclude: Iterable[str]) -> None:
        self._exclude = list(map(re.compile, exclude))
        # As in a router, /repos/search wins over /repos/{name}, and /{id}.diff over /{id}.
        templates = sorted(
            document["paths"], key=lambda t: [("{" in s, s.endswith("}"), -s.count("{")) for s in t.split("/")]
        )
        self._routes = [
            (_pattern(base_path + t), t, {key.upper() for key in document["paths"][t] if key in _METHODS})
            for t in templates
        ]
        names = (f"{method} {template}" for _, template, methods in self._routes for method in methods)
        self.operations = {name for name in names if not self._excluded(name)}
        self._base_path = base_path

    def name(self, method: str, path: str) -> str:
        """A method or a path that the document lacks is named as if it were there."""
        matches = [(template, methods) for pattern, template, methods in self._routes if pattern.fullmatch(path)]
        documented = [template for template, methods in matches if method in methods]
        return f"{method} {(documented or [t for t, _ in matches] or [path.removeprefix(self._base_path)])[0]}"

    def blocks(self, method: str, path: str) -> bool:
        """A service may decode and tidy a path before routing it, so that form is tried too."""
        return any(self._excluded(self.name(method, p)) for p in {path, posixpath.normpath(unquote(path))})

    def _excluded(self, name: str) -> bool:
        return any(pattern.search(name) for pattern in self._exclude)


def _pattern(template: str) -> re.Pattern[str]:
    pieces = re.split(r"\{(\w[^{}]*)\}", template)
    # Only a variable such as {filepath} spans segments.
    return re.compile(
        "".join((".+" if p.endswith("path") else "[^/]+") if i % 2 else re.escape(p) for i, p in enumerate(pieces))
    )


@dataclass
class Tally:
    origin: str = ""  # of the proxy
    requests: int = 0  # blocked ones included
    blocked: int = 0
    reached: set[str] = field(default_factory=set)  # operations that answered 2xx
    overdrawn: Event = field(default_factory=Event)  # a request came after the budget was spent


@contextmanager
def counting(service: Service, routes: Routes, budget: int, log: TextIO) -> Iterator[Tally]:
    """Forward `budget` requests, writing each to `log` as a line of JSON. Later ones are dropped and not counted."""
    tally = Tally()

    async def handle(request: web.BaseRequest, session: aiohttp.ClientSession) -> web.StreamResponse:
        if tally.requests >= budget:
            tally.overdrawn.set()
            return _dropped(request)
        tally.requests += 1
        path, body = request.rel_url.raw_path, await request.content.read()
        name = routes.name(request.method, path)
        if routes.blocks(request.method, path):
            tally.blocked += 1
            answer = web.Response(status=405, body=b"Excluded from the benchmark.", headers={"Allow": ""})
        else:
            answer = await _forward(session, service.origin, request, body)
        status = 0 if answer is None else answer.status
        if 200 <= status < 300 and name in routes.operations:
            tally.reached.add(name)
        user = next((u for u, value in service.users.items() if value == request.headers.get("Authorization")), None)
        entry = {"operation": name, "url": request.raw_path, "user": user, "status": status}
        bodies = {"request": body, "response": (answer.body if status else None) or b""}
        print(json.dumps(entry | {k: v[:_LOGGED_BYTES].decode(errors="replace") for k, v in bodies.items()}), file=log)
        return _dropped(request) if answer is None else answer

    async def open_session() -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            # A reused connection that the service has just closed would look like a crash.
            connector=aiohttp.TCPConnector(force_close=True),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        )

    with _event_loop() as run:
        session = run(open_session())
        try:
            with _listening(run, lambda request: handle(request, session)) as origin:
                tally.origin = origin
                yield tally
        finally:
            run(session.close())


async def _forward(
    session: aiohttp.ClientSession, origin: str, request: web.BaseRequest, body: bytes
) -> web.Response | None:
    """The Host header stays, so the links in an answer lead back to the proxy."""
    url = URL(origin + request.rel_url.raw_path_qs, encoded=True)
    try:
        async with session.request(
            request.method, url, headers=_end_to_end(request.headers), data=body or None, allow_redirects=False
        ) as answer:
            return web.Response(status=answer.status, headers=_end_to_end(answer.headers), body=await answer.read())
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return None


def _end_to_end(headers: Any) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in _PER_HOP]


def _dropped(request: web.BaseRequest) -> web.Response:
    if request.transport:
        request.transport.abort()
    return web.Response()


Run = Callable[[Any], Any]
Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


@contextmanager
def serving(handler: Handler) -> Iterator[str]:
    """The origin of a loopback server that runs in a thread."""
    with _event_loop() as run, _listening(run, handler) as origin:
        yield origin


@contextmanager
def _event_loop() -> Iterator[Run]:
    loop = asyncio.new_event_loop()
    (thread := Thread(target=loop.run_forever, daemon=True)).start()
    try:
        yield lambda work: asyncio.run_coroutine_threadsafe(work, loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@contextmanager
def _listening(run: Run, handler: Handler) -> Iterator[str]:
    async def start() -> web.ServerRunner:
        # Generous limits, and bodies as they came: what is too long or malformed is for the service to say.
        server = web.Server(handler, access_log=None, max_line_size=2**20, max_field_size=2**20, auto_decompress=False)
        await (runner := web.ServerRunner(server, shutdown_timeout=1)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return runner

    runner = run(start())
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        run(runner.cleanup())
