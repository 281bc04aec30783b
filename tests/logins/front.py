"""The demo service behind a front of the test's making, and a way to send single requests through the transport."""

import asyncio
import threading
from contextlib import contextmanager

from aiohttp import web

from restwright.api import run_with
from restwright.config import Config
from restwright.demo.service import GuestHouse
from restwright.runner import Budget, Target
from restwright.runner.encoding import Request
from restwright.runner.transport import Transport


class Server:
    """Answers every request with `await handler(request)`, and can be stopped and started again on its port."""

    def __init__(self, handler, tls=None):
        self.seen, self.port, self._handler, self._tls = [], 0, handler, tls
        self._loop, self._runner = asyncio.new_event_loop(), None
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.call(self.start())
        return self

    def __exit__(self, *_):
        self.call(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    @property
    def document(self):
        return f"{self.url}/openapi.yaml"

    def call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def start(self):
        self._runner = web.ServerRunner(
            web.Server(self._handle, request_factory=self._request, access_log=None), shutdown_timeout=0.01
        )
        await self._runner.setup()
        self._site = web.TCPSite(self._runner, "127.0.0.1", self.port, ssl_context=self._tls)
        await self._site.start()
        self.port = self._runner.addresses[0][1]

    async def die(self):
        await self._site.stop()
        for connection in self._runner.server.connections:
            connection.force_close()

    async def _close(self):
        await self._runner.cleanup()
        for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def _request(self, *parts):
        return web.Request(*parts, self._loop)  # unlike the default, it can be routed

    async def _handle(self, request):
        self.seen.append(f"{request.method} {request.path}")
        return await self._handler(request)


@contextmanager
def guest_house(front, faults=(), tls=None):
    """`await front(request, house)` answers each request; `house(request, user)` passes it on to the demo service."""
    house = GuestHouse(faults)
    application = house.application()
    application.freeze()

    async def pass_on(request, user=None):
        request = request.clone(headers={"Authorization": f"Bearer demo-token-{user}"}) if user else request
        return await application._handle(request)

    with Server(lambda request: front(request, pass_on), tls) as server:
        server.house = house
        yield server


def run(server, **settings):
    """The report of a run, and what it told the user on the way."""
    events = []
    report = run_with(server.document, Config.model_validate({"explore": False} | settings), [events.append])
    return report, " ".join(event.text for event in events if type(event).__name__ == "Notice")


class Caller:
    """Sends requests such as `GET /a` through one transport."""

    def __init__(self, url, api=None, **settings):
        self.url, self.budget, self._loop = url, Budget(1000), asyncio.Runner()
        config = Config.model_validate(settings | {"url": url})
        self.transport = Transport(Target.of(api, config) if api else Target(url, "", "own"), config, self.budget)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait(self.transport.close())
        self._loop.close()

    def __call__(self, operation, role="first", purpose="explore", query="", headers=None):
        method, path = operation.replace("{id}", "1").split()
        return self.wait(self.transport.send(operation, Request(method, path, query, headers or {}), role, purpose))

    def wait(self, work):
        return self._loop.run(work)


def answer(status=200, headers=None, **body):
    return web.json_response(body, status=status, headers=headers)
