"""The one place where requests leave the program: signed, delivered, and returned without credentials."""

import json
from collections.abc import Callable
from typing import Any

from restwright.config import Config
from restwright.runner.budget import Budget, Purpose
from restwright.runner.delivery import Delivery, fetch
from restwright.runner.encoding import Request
from restwright.runner.pages import dig
from restwright.runner.secrets import REDACTED, Secrets
from restwright.runner.standing import Standing
from restwright.runner.target import Target
from restwright.runner.users import Users
from restwright.runner.wire import Answer, Call, Wire
from restwright.scenario import MISSING, Exchange, Role
from restwright.spec.references import origin_of

_DEEPEST = 100  # levels of JSON; what reads a body is recursive
_UNREAD = {
    "too large": "it is larger than max_response_bytes",
    "too deep": f"it is nested more than {_DEEPEST} levels deep",
    "unreadable": "its compression is broken",
    "stream": "it is an endless stream",
}


class Transport:
    """Follows no redirect and keeps only a login's cookies, so no answer can steer a later request."""

    def __init__(self, target: Target, config: Config, budget: Budget) -> None:
        self.users = Users(config)
        self.listeners: list[Callable[[Exchange], None]] = []
        self._target, self._wire = target, Wire(config)
        self._delivery = Delivery(self._wire, target, config, budget)
        self._unread: dict[str, str] = {}
        self._standings = {account: Standing(account, target.url, self._deliver) for account in self.users.accounts[:2]}

    async def close(self) -> None:
        await self._wire.close()

    def objection(self, operation: str, purpose: Purpose) -> str:
        """Why the operation is no longer called; empty if it is."""
        return self._delivery.objection(operation, purpose)

    def gaps(self) -> list[str]:
        """What went unchecked because of the service's or a login's behaviour."""
        doubts = filter(None, (standing.doubt() for standing in self._standings.values()))
        bodies = (f"a body of {operation} ({_UNREAD[error]})" for operation, error in self._unread.items())
        return [*doubts, *self._delivery.gaps(), *bodies]

    async def confirm_logins(self) -> None:
        """Raise `Stop` if the requests so far show that a user's credentials have never been accepted."""
        reads = {name: call for standing in self._standings.values() for name, call in standing.reads.items()}
        for standing in self._standings.values():
            await standing.confirm(reads)

    async def send(self, operation: str, request: Request, role: Role, purpose: Purpose) -> Exchange:
        base = self._target.url if request.base_path is None else self._target.origin + request.base_path
        url = base + request.path + (f"?{request.query}" if request.query else "")
        call = Call(request.method, url, request.headers, request.body)
        if (account := self.users.account(role)) is None:
            answer = await self._deliver(operation, call, purpose)
        elif role == "invalid":
            await self._standings[account].be_logged_in(purpose)  # which cookies there are is known only then
            answer = await self._deliver(operation, account.wrong_credentials().sign(call), purpose)
        else:
            answer = await self._standings[account].send(operation, call, purpose)
        if call.method == "DELETE" and answer.ok:
            for standing in self._standings.values():
                standing.forget_reads_under(url)
        exchange = Exchange(operation, request.method, url, role, request.headers, request.body)
        _fill(exchange, answer, self.users.secrets)
        if request.success and exchange.ok:
            exchange.declined = dig(exchange.body, request.success.place) not in (MISSING, request.success.value)
        if exchange.status and exchange.error:
            self._unread[operation] = exchange.error
        for listener in self.listeners:
            listener(exchange)
        return exchange

    async def _deliver(self, name: str, call: Call, purpose: Purpose) -> Answer:
        if call.url.startswith(f"{self._target.origin}/") or origin_of(call.url) == self._target.origin:
            return await self._delivery.deliver(name, call, purpose)
        return await fetch(self._wire, call)  # a login server that the config names


def _fill(exchange: Exchange, answer: Answer, secrets: Secrets) -> None:
    exchange.status, exchange.error = answer.status, answer.error
    exchange.started, exchange.seconds = answer.started, answer.seconds
    exchange.headers = {
        name: REDACTED if name == "set-cookie" else secrets.redact(value) for name, value in answer.headers.items()
    }
    if not (text := answer.text):
        return
    exchange.text = masked = secrets.redact(text)
    if "json" not in exchange.media_type and text.lstrip()[:1] not in ("{", "["):
        exchange.body = masked
        return
    try:
        body = json.loads(text, parse_constant=str)
        if text.count("[") + text.count("{") > _DEEPEST and _is_too_deep(body):
            raise RecursionError
    except RecursionError:
        exchange.error = "too deep"
    except ValueError:
        exchange.body = masked
    else:
        exchange.body, exchange.is_json = body, True
        # JSON has many ways to escape a character, so a secret may show only once the text is parsed.
        if (masked != text or "\\u" in text) and (safe := secrets.redact_json(body)) != body:
            exchange.body, exchange.text = safe, secrets.redact(json.dumps(safe, ensure_ascii=False))


def _is_too_deep(body: Any) -> bool:
    level = [body] if isinstance(body, dict | list) else []
    for _ in range(_DEEPEST):
        children = (node.values() if isinstance(node, dict) else node for node in level)
        if not (level := [child for group in children for child in group if type(child) in (dict, list)]):
            return False
    return True
