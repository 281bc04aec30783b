"""The wire into an application that runs in this process."""

import asyncio
import logging
import threading
from concurrent.futures import Future
from urllib.parse import unquote, urlsplit

from restwright.config import Config
from restwright.config.users import overlaid
from restwright.runner.wire.application import Application, Message, hung_up
from restwright.runner.wire.base import DEFAULT_HEADERS, Wire
from restwright.runner.wire.messages import RawRequest, RawResponse
from restwright.runner.wire.tracebacks import LoggedExceptions, describe, raised

_AFTERMATH_SECONDS = 1.0  # for what follows a whole answer: a commit, a background task, an exception raised again


class InProcessWire(Wire):
    def __init__(self, config: Config, application: Application) -> None:
        super().__init__(config)
        self._application = application
        self._log = LoggedExceptions(logging.ERROR)
        logging.getLogger().addHandler(self._log)

    async def close(self) -> None:
        await super().close()
        logging.getLogger().removeHandler(self._log)

    async def _carry(self, request: RawRequest, response: RawResponse, fresh: bool) -> None:
        response.connected = True
        visit = _Visit(self, request, response)
        serving = self._application.submit(visit.serve(self._application))
        try:
            await asyncio.shield(asyncio.wrap_future(visit.ended))
        finally:
            visit.hung_up.set()
            if not visit.is_answered:
                serving.cancel()


class _Visit:
    """One request. Its methods run in the application's thread."""

    def __init__(self, wire: Wire, request: RawRequest, response: RawResponse) -> None:
        self.ended: Future[None] = Future()
        self.hung_up = threading.Event()
        self.is_answered = False
        self._wire = wire
        self._request = request
        self._response = response
        self._was_read = False
        self._disconnected = asyncio.Event()

    async def serve(self, application: Application) -> None:
        logged: list[BaseException] = []
        raised.set(logged)
        hung_up.set(self.hung_up)
        try:
            await application.asgi(self._scope() | {"state": dict(application.state)}, self._receive, self._send)
        except (Exception, SystemExit) as error:
            self._end(error)
        else:
            self._end(logged[-1] if logged and self._response.status == 500 else None)

    def _scope(self) -> Message:
        request = self._request
        url = urlsplit(request.url)
        headers = overlaid({"Host": url.netloc, **DEFAULT_HEADERS}, request.headers)
        if request.body is not None:
            headers["Content-Length"] = str(len(request.body))
        return {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.3"},
            "http_version": "1.1",
            "method": request.method,
            "scheme": url.scheme,
            "path": unquote(url.path),
            "raw_path": url.path.encode(),
            "root_path": "",
            "query_string": url.query.encode(),
            "headers": [(name.lower().encode(), value.strip().encode()) for name, value in headers.items()],
            "client": ("127.0.0.1", 50000),
            "server": (url.hostname, url.port or (443 if url.scheme == "https" else 80)),
        }

    async def _receive(self) -> Message:
        if not self._was_read:
            self._was_read = True
            return {"type": "http.request", "body": self._request.body or b"", "more_body": False}
        await self._disconnected.wait()
        return {"type": "http.disconnect"}

    async def _send(self, message: Message) -> None:
        response = self._response
        if self.ended.done() or self.hung_up.is_set():
            await asyncio.sleep(0)  # so that an endless stream can be cancelled
        elif message["type"] == "http.response.start":
            pairs = ((name.decode("latin-1"), value.decode("latin-1")) for name, value in message.get("headers", ()))
            response.begin(message["status"], pairs)
        elif message["type"] == "http.response.body":
            has_body = self._request.method != "HEAD" and response.status not in (204, 304)
            if has_body and not self._wire.take(response, message.get("body", b"")):
                self._end(None)
            elif not message.get("more_body"):
                self.is_answered = True
                self._disconnected.set()
                asyncio.get_running_loop().call_later(_AFTERMATH_SECONDS, self._end, None)

    def _end(self, error: BaseException | None) -> None:
        if self.ended.done() or self.hung_up.is_set():
            return
        response = self._response
        if error:
            response.status = 500
            response.headers = {"content-type": "text/plain; charset=utf-8"}
            response.content = bytearray(describe(error).encode(errors="backslashreplace"))
        elif not self.is_answered and not response.error:
            response.fail("dropped")
        self.ended.set_result(None)
