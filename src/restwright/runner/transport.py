"""The one place where requests leave the program."""

import asyncio
import json
import time
from collections.abc import Callable

import aiohttp
from yarl import URL

from restwright.config import Config
from restwright.runner.budget import Budget, Purpose, Stop
from restwright.runner.encoding import Request
from restwright.runner.target import Target
from restwright.runner.users import Users
from restwright.scenario import Exchange, Role

_RECONNECT_PAUSES = (0.2, 0.5, 1.0, 2.0)


class Transport:
    """Follows no redirect and keeps no cookie, so no answer can steer a later request."""

    def __init__(self, target: Target, config: Config, budget: Budget) -> None:
        self.users = Users(config)
        self.listeners: list[Callable[[Exchange], None]] = []
        self._target, self._config, self._budget = target, config, budget
        self._answered = False
        self._session = aiohttp.ClientSession(
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=config.timeout),
            headers={"User-Agent": "restwright", "Accept": "application/json, */*;q=0.8"},
            skip_auto_headers=("Content-Type",),
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(self, operation: str, request: Request, role: Role, purpose: Purpose) -> Exchange:
        self._budget.spend(purpose, may_create=request.method in ("POST", "PUT"))
        exchange = Exchange(operation, request.method, self._url(request), role, request.headers, request.body)
        for pause in (*(_RECONNECT_PAUSES if self._answered else ()), None):
            try:
                await self._perform(self.users.sign(request, role), exchange)
                break
            except aiohttp.ClientConnectorError as error:  # nothing was sent, so trying again is safe
                if pause is None:
                    raise Stop(
                        "service_lost", f"Cannot connect to {self._target.origin}: {error.strerror or error}."
                    ) from None
                await asyncio.sleep(pause)
        self._answered = True
        for listener in self.listeners:
            listener(exchange)
        return exchange

    def _url(self, request: Request) -> str:
        return self._target.url + request.path + (f"?{request.query}" if request.query else "")

    async def _perform(self, request: Request, exchange: Exchange) -> None:
        exchange.started = time.time()
        redact, content = self.users.secrets.redact, bytearray()
        try:
            async with self._session.request(
                request.method,
                URL(self._url(request), encoded=True),
                headers=request.headers,
                data=request.body,
                allow_redirects=False,
            ) as response:
                while chunk := await response.content.readany():
                    content += chunk
                    if len(content) > self._config.max_response_bytes:
                        exchange.error = "too large"
                        break
                exchange.status = response.status
                exchange.headers = {
                    name.lower(): "[redacted]" if name.lower() == "set-cookie" else redact(value)
                    for name, value in response.headers.items()
                }
                if content and not exchange.error:
                    _read_body(exchange, redact(_decoded(content, response.charset)))
        except aiohttp.ClientConnectorError:
            raise
        except TimeoutError:
            exchange.error = "timeout"
        except aiohttp.ClientError:
            exchange.error = "dropped"
        exchange.seconds = time.time() - exchange.started


def _decoded(content: bytearray, charset: str | None) -> str:
    try:
        return content.decode(charset or "utf-8-sig", errors="replace")
    except (LookupError, ValueError):
        return content.decode(errors="replace")


def _read_body(exchange: Exchange, text: str) -> None:
    exchange.text = exchange.body = text
    if "json" in exchange.media_type or text.lstrip()[:1] in ("{", "["):
        try:
            exchange.body, exchange.is_json = json.loads(text, parse_constant=str), True
        except (ValueError, RecursionError):
            return
