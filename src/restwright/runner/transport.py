"""The one place where requests leave the program: signed, delivered, and returned without credentials.

A request passes the user's `LoginKeeper`, then `Delivery`, then the `Wire`. Its answer passes the `ServiceWatch`.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from restwright.config import Config
from restwright.runner.budget import Budget, Purpose, Stop
from restwright.runner.delivery import Delivery, fetch
from restwright.runner.encoding import Request
from restwright.runner.hooks import Hooks
from restwright.runner.keeper import LoginKeeper
from restwright.runner.pages import dig
from restwright.runner.secrets import REDACTED, Secrets
from restwright.runner.tally import Tally
from restwright.runner.target import Target
from restwright.runner.users import Users
from restwright.runner.watch import ServiceWatch
from restwright.runner.wire import RawRequest, RawResponse, SocketWire, wire_to_service
from restwright.scenario import MISSING, Exchange, Role
from restwright.spec.references import origin_of

_DEEPEST = 100  # levels of JSON; what reads a body is recursive
_UNREAD = {
    "too large": "it is larger than max_response_bytes",
    "too deep": f"it is nested more than {_DEEPEST} levels deep",
    "unreadable": "its compression is broken",
    "stream": "it is an endless stream",
}
_parse_json = json.JSONDecoder(parse_constant=str).decode


class Transport:
    """Follows no redirect and keeps only a login's cookies, so no answer can steer a later request."""

    def __init__(self, target: Target, config: Config, budget: Budget) -> None:
        self.users = Users(config, target.parameters)
        self.hooks = Hooks(config.hooks, self.users.secrets)
        self.listeners: list[Callable[[Exchange], None]] = []
        self._target = target
        self._wire = wire_to_service(config)
        self._wire_to_logins = SocketWire(config)
        self._delivery = Delivery(self._wire, target, config, budget, self.hooks)
        self._keepers = {account: LoginKeeper(account, target.url, self._deliver) for account in self.users.accounts}
        has_credentials = self.users.has("invalid") or self.hooks.signs
        self._watch = ServiceWatch(target, self._send_as, self._delivery, has_credentials)
        self._tally = Tally(
            target, lambda raw, purpose: self._send_as(raw, "first", purpose), self.users.has("invalid")
        )
        self._unread: dict[str, str] = {}

    async def close(self) -> None:
        await self._wire.close()
        await self._wire_to_logins.close()

    def objection(self, operation: str, purpose: Purpose) -> str:
        """Why the operation is no longer called; empty if it is."""
        return self._delivery.objection(operation, purpose)

    def gaps(self) -> list[str]:
        """What went unchecked because of the service's or a login's behaviour."""
        doubts = filter(None, (keeper.doubt() for keeper in self._keepers.values()))
        bodies = (f"a body of {operation} ({_UNREAD[error]})" for operation, error in self._unread.items())
        return [*doubts, *self._delivery.gaps(), *bodies]

    @property
    def outages(self) -> int:
        """How often the service has gone away and come back."""
        return self._delivery.outages

    def controls(self) -> list[str]:
        """Paths that were read, for a later process to pass to `is_itself`."""
        return self._watch.controls()

    async def is_itself(self, purpose: Purpose, controls: Iterable[str] = ()) -> bool | None:
        """Whether the service answers now, and not a gateway in its place. None if no read can say."""
        return await self._watch.is_itself(purpose, controls)

    async def confirm_service(self, purpose: Purpose) -> None:
        """Raise `Stop` if the latest answers were not the service's own."""
        with _as_far_as_the_budget_goes():
            await self._watch.confirm(purpose)

    async def confirm_logins(self) -> None:
        """Raise `Stop` if going on is pointless: a user has never been accepted, or a catch-all answers."""
        await self._tally.confirm_not_catch_all("explore")
        keepers = list(self._keepers.values())[:2]
        reads = {operation: read for keeper in keepers for operation, read in keeper.reads.items()}
        for keeper in keepers:
            await keeper.confirm(reads, is_first=keeper is keepers[0])

    async def confirm_tested(self) -> None:
        """At the end of testing: raise `Stop` with the cause if the service did not let itself be tested."""
        await self.confirm_service("prove")
        await self._tally.confirm_not_catch_all("prove")
        account = self.users.account("first")
        if account and account.has_credentials:
            with _as_far_as_the_budget_goes():
                await self._keepers[account].confirm_admitted()
        self._tally.confirm_tested()

    async def send(self, operation: str, request: Request, role: Role, purpose: Purpose) -> Exchange:
        base = self._target.url if request.base_path is None else self._target.origin + request.base_path
        url = f"{base}{request.path}?{request.query}" if request.query else base + request.path
        raw = RawRequest(request.method, url, request.headers, request.body, operation)
        response = await self._send_as(raw, role, purpose)
        if raw.method == "DELETE" and response.ok:
            deleted = (base + request.path).rstrip("/")
            self._watch.forget_under(deleted)
            for keeper in self._keepers.values():
                keeper.forget_reads_under(deleted)
        # A 401 is expected without credentials, and with them it is their keeper's business.
        if response.status != 401 or (role == "first" and not self._keepers):
            response = await self._watch.review(raw, role, purpose, response)

        exchange = Exchange(operation, request.method, url, role, request.headers, request.body)
        _fill(exchange, response, self.users.secrets)
        if request.success and exchange.ok:
            exchange.declined = dig(exchange.body, request.success.place) not in (MISSING, request.success.value)
        if exchange.status and exchange.error:
            self._unread[operation] = exchange.error
        if role == "first" and await self._tally.add(raw, response, purpose):
            exchange.declined = True
            exchange.error = "catch-all"
        for listener in self.listeners:
            listener(exchange)
        return exchange

    async def _send_as(self, request: RawRequest, role: Role, purpose: Purpose) -> RawResponse:
        request = self.users.with_parameters(request)
        account = self.users.account(role)
        if account is None:
            return await self._deliver(replace(request, user="user") if role == "first" else request, purpose)
        keeper = self._keepers[account]
        if role == "invalid":
            await keeper.be_logged_in(purpose)  # which cookies there are is known only then
            return await self._deliver(account.wrong_credentials(request).sign(request, None), purpose)
        return await keeper.send(request, purpose)

    async def _deliver(self, request: RawRequest, purpose: Purpose) -> RawResponse:
        origin = self._target.origin
        if request.url.startswith(f"{origin}/") or origin_of(request.url) == origin:
            return await self._delivery.deliver(request, purpose)
        return (await fetch(self._wire_to_logins, request))[-1]  # a login server that the config names


@contextmanager
def _as_far_as_the_budget_goes() -> Iterator[None]:
    try:
        yield
    except Stop as stop:
        if stop.reason not in ("max_requests", "max_time", "interrupted"):
            raise


def _fill(exchange: Exchange, response: RawResponse, secrets: Secrets) -> None:
    exchange.status = response.status
    exchange.error = response.error
    exchange.resent = response.resent
    exchange.started = response.started
    exchange.seconds = response.seconds
    exchange.headers = secrets.redact_headers(response.headers)
    if response.cookies:
        exchange.headers["set-cookie"] = REDACTED
    text = response.text
    if not text:
        return
    exchange.text = secrets.redact(text)
    if "json" not in response.media_type and text.lstrip()[:1] not in ("{", "["):
        exchange.body = exchange.text
        return
    try:
        body = _parse_json(text)
        if text.count("[") + text.count("{") > _DEEPEST and _is_too_deep(body):
            raise RecursionError
    except RecursionError:
        exchange.error = "too deep"
        return
    except ValueError:
        exchange.body = exchange.text
        return
    exchange.body = body
    exchange.is_json = True
    # JSON has many ways to escape a character, so a secret may show only once the text is parsed.
    if exchange.text != text or secrets.may_be_escaped_in(text):
        exchange.body = secrets.redact_json(body)
        if exchange.body != body:
            exchange.text = secrets.redact(json.dumps(exchange.body, ensure_ascii=False))


def _is_too_deep(body: Any) -> bool:
    level = [body] if isinstance(body, dict | list) else []
    for _ in range(_DEEPEST):
        children = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for group in children for child in group if type(child) in (dict, list)]
        if not level:
            return False
    return True
