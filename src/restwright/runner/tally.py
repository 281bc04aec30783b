"""What the first user's answers add up to. A service can answer every request and still leave nothing tested."""

from collections.abc import Awaitable, Callable

from restwright.runner.budget import Purpose, Stop
from restwright.runner.delivery import UNAVAILABLE, is_throttled
from restwright.runner.target import Target
from restwright.runner.watch import is_blank
from restwright.runner.wire import RawRequest, RawResponse
from restwright.spec.model import SAFE_METHODS

Send = Callable[[RawRequest, Purpose], Awaitable[RawResponse]]
_NOWHERE = "/restwright-no-such-address"
_RELAPSES = 5
_TIPS = {
    401: "Give credentials with -H or in the config.",
    403: "Give credentials with -H or in the config, or check the rights of those that are given.",
    404: "Check the address and the base path (--url, --base-path).",
}
_REDIRECT_TIP = "Redirects are not followed: give the final address with --url, or credentials if it is a login page."


class Tally:
    def __init__(self, target: Target, send: Send, has_credentials: bool) -> None:
        self._target = target
        self._send = send
        self._has_credentials = has_credentials
        self._first: RawResponse | None = None
        self._is_uniform = True  # every answer so far is the same as the first
        self._is_catch_all: bool | None = None  # an address that cannot exist gets that answer too
        self._statuses: dict[str, set[int]] = {}  # by operation
        self._worked: set[str] = set()
        self._writers: set[str] = set()  # the writes that worked
        self._never_served: dict[str, int] = {}  # writes that were unavailable and never worked, with their status
        self._unserved: list[tuple[str, int]] = []  # the same answers to any write, since the last one that worked

    async def add(self, request: RawRequest, response: RawResponse, purpose: Purpose) -> bool:
        """Returns whether the response is merely that of a catch-all."""
        operation = request.operation
        self._statuses.setdefault(operation, set()).add(response.status)
        if self._is_uniform and request.method != "HEAD":
            self._first = self._first or response
            self._is_uniform = _is_same(response, self._first)
            if self._is_uniform and is_blank(response) and purpose != "clean" and await self._catches_all(purpose):
                return True
        if response.ok:
            self._worked.add(operation)
        if request.method not in SAFE_METHODS:
            self._add_write(operation, response)
        return False

    def _add_write(self, operation: str, response: RawResponse) -> None:
        if response.ok:
            self._writers.add(operation)
            self._never_served.pop(operation, None)
            self._unserved.clear()
        elif response.status in UNAVAILABLE or is_throttled(response):
            self._unserved.append((operation, response.status))
            if operation not in self._writers:
                self._never_served[operation] = response.status

    async def confirm_not_catch_all(self, purpose: Purpose) -> None:
        if not (self._is_uniform and self._first and self._first.ok):
            return
        # An empty list can be the true answer to every read, but not to a write as well.
        is_odd = is_blank(self._first) or (bool(self._writers) and len(self._worked) > 2)
        if is_odd and await self._catches_all(purpose):
            raise Stop(
                "service_lost",
                f"{self._target.url} gives the same {self._first.status} to every request, even for an address that "
                "does not exist, so nothing was tested. Check the address and the base path (--url, --base-path).",
            )

    def confirm_tested(self) -> None:
        """Raises `Stop` with the cause, if the service kept the run from testing it."""
        self._confirm_writes_were_served()
        statuses = set[int]().union(*self._statuses.values())
        if len(statuses) == 1 and len(self._statuses) > 1:
            status = statuses.pop()
            tip = _REDIRECT_TIP if 300 <= status < 400 else _TIPS.get(status)
            if tip:
                raise Stop("service_lost", f"{self._target.url} answered {status} to every request. {tip}")
        denied = {name: max(seen) for name, seen in self._statuses.items() if seen <= {401, 403}}
        if not self._has_credentials and not self._writers and len(denied) > max(len(self._worked), 1):
            operation, status = next(iter(denied.items()))
            raise Stop(
                "login_lost",
                f"Most operations need a login: {operation} and {len(denied) - 1} more answered {status}. {_TIPS[401]}",
            )

    def _confirm_writes_were_served(self) -> None:
        """A search or a login is a write by its method, and may work when no real one does. Bad input may get a 502."""
        relapses = [(operation, status) for operation, status in self._unserved if operation in self._writers]
        relapsed = {operation for operation, _ in relapses}
        if len(self._never_served) > len(self._writers):
            story = "does not take writes"
            operation, status = next(iter(self._never_served.items()))
        elif len(relapses) >= _RELAPSES and len(relapsed) >= min(len(self._writers), 2):
            story = "stopped taking writes"
            operation, status = relapses[0]
        else:
            return
        tip = "Try later, with a low --rate." if status in (403, 429) else "Check whether it is read-only or degraded."
        raise Stop("service_lost", f"{self._target.origin} {story}: {operation} answered {status}. {tip}")

    async def _catches_all(self, purpose: Purpose) -> bool:
        if self._is_catch_all is None and self._first:
            control = RawRequest("GET", self._target.url + _NOWHERE, operation=f"GET {_NOWHERE}")
            try:
                self._is_catch_all = _is_same(await self._send(control, purpose), self._first)
            except Stop:  # the run's next request meets the same end, and the answer in hand must not be lost
                return False
        return bool(self._is_catch_all)


def _is_same(one: RawResponse, other: RawResponse) -> bool:
    """A web page may differ each time, by a nonce or by the address that it repeats."""
    return one.status == other.status and (one.content == other.content or (is_blank(one) and is_blank(other)))
