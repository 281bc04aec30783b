"""Getting an answer from a service that may throttle, hang, restart or die.

When a request fails, a *control* (a read that worked before) tells a fault of that operation from an outage.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from itertools import count
from time import monotonic

from restwright.config import Config
from restwright.runner.budget import Budget, Purpose, Stop
from restwright.runner.hooks import Hooks
from restwright.runner.target import Target
from restwright.runner.wire import RawRequest, RawResponse, Wire

LONGEST_THROTTLE = 120  # seconds that one request waits for a rate limit, in all
UNAVAILABLE = (502, 503, 504)
NOT_IDEMPOTENT = ("POST", "PATCH")
_STUCK_IN_A_ROW = 4  # this many operations, with no answer between them, are the service and not a coincidence
_HURRIED_SECONDS = 2.0  # for a request, once the run is ending
_HURRIED_CLEANING_SECONDS = 5.0
_LAST_TRIES = 2  # for clean-up, once the service is lost
_STREAMS_BORNE = 6  # of one operation; each costs the time that it is listened to


def is_throttled(response: RawResponse) -> bool:
    if response.status == 403 and response.headers.get("x-ratelimit-remaining") == "0":
        return True
    return response.status == 429 or (response.status in (403, 503) and response.retry_after is not None)


def _is_down(response: RawResponse) -> bool:
    return response.status == 0 or response.status in UNAVAILABLE


class Delivery:
    def __init__(self, wire: Wire, target: Target, config: Config, budget: Budget, hooks: Hooks) -> None:
        self._wire = wire
        self._origin = target.origin
        self._config = config
        self._budget = budget
        self._hooks = hooks
        self._knock = RawRequest("HEAD", f"{target.url}/")  # any answer to it is a sign of life
        self._reads: dict[str, RawRequest] = {}  # the latest that worked, for each operation
        self._next_turn = 0.0  # by the user's rate
        self._quiet_until = 0.0  # by the service's wish
        self._reached = False
        self._met_stale = False
        self._answering: set[str] = set()
        self._timeouts: Counter[str] = Counter()
        self._streams: Counter[str] = Counter()
        self._declining: dict[str, int] = {}  # operations that answer 429 or 503 while the service is up
        self._stuck: set[str] = set()
        self._resent: set[str] = set()
        self._last_tries = _LAST_TRIES
        self.outages = 0
        self.loss: Stop | None = None

    def objection(self, operation: str, purpose: Purpose) -> str:
        """Why an operation is left alone. Each hang costs a whole timeout, so only a few are borne."""
        if purpose == "clean":
            return ""
        if purpose == "explore" and self._streams.get(operation, 0) >= _STREAMS_BORNE:
            return "it is an endless stream"
        borne = 3 if operation in self._answering else 1
        if purpose == "prove":
            borne += 2
        if self._timeouts.get(operation, 0) >= borne:
            return f"it did not answer within {self._config.timeout:g} s"
        return ""

    def gaps(self) -> Iterator[str]:
        for operation in self._timeouts:
            if reason := self.objection(operation, "explore"):
                yield f"the rest of {operation} ({reason})"
        for operation in sorted(self._resent):
            yield f"whether {operation} was carried out twice (its connection closed, and it was sent again)"
        if self.outages:
            yield "records from before the service went away and came back (it may have lost them)"

    async def deliver(self, request: RawRequest, purpose: Purpose) -> RawResponse:
        """The service's answer to this request. Raises `Stop` if the service is lost."""
        if self.loss:
            return await self._despite_loss(request, purpose, self.loss)
        operation = request.operation
        response = await self._attempt(request, purpose)
        if _is_down(response) and not is_throttled(response) and self._declining.get(operation) != response.status:
            response = await self._outlast_outage(request, response, purpose)
        if is_throttled(response) and operation not in self._declining:
            response = await self._outlast_throttle(request, response, purpose)
        self._note(request, response)
        if len(self._stuck) >= _STUCK_IN_A_ROW:
            await self._confirm_progress(request, response, purpose)
        return response

    def lose(self, detail: str) -> Stop:
        self.loss = self.loss or Stop("service_lost", detail)
        return self.loss

    async def patiently(self, purpose: Purpose) -> AsyncIterator[int]:
        """Counts from 0, at growing intervals, for as long as an outage is waited for."""
        began = monotonic()
        for tries in count():
            yield tries
            deadline = began + self._patience(purpose)
            if monotonic() >= deadline:
                return
            pause = min(0.1 * 2**tries, 2)
            await self._wait(min(monotonic() + pause, deadline), purpose)

    def _note(self, request: RawRequest, response: RawResponse) -> None:
        operation = request.operation
        throttled = is_throttled(response)
        if response.error == "timeout":
            self._timeouts[operation] += 1
            self._stuck.add(operation)
        elif throttled:
            self._stuck.add(operation)
        elif response.status == 407 and self._config.proxy:
            raise self.lose("The proxy answered 407. Give its credentials as proxy = http://NAME:PASSWORD@HOST.")
        elif response.status:
            self._stuck.clear()
            self._answering.add(operation)
        if response.error == "stream":
            self._streams[operation] += 1
        if throttled or response.status in UNAVAILABLE:
            self._declining[operation] = response.status
        elif response.ok:
            self._declining.pop(operation, None)
            if operation.startswith("GET ") and not response.error:
                self._reads.pop(operation, None)
                self._reads[operation] = request

    async def _confirm_progress(self, request: RawRequest, response: RawResponse, purpose: Purpose) -> None:
        """Bad input can hang one operation after another. They then still serve what they served before."""
        story = f"{len(self._stuck)} operations in a row were not served; {request.operation} {response.describe()}."
        earlier = next((read for operation, read in self._reads.items() if operation in self._stuck), None)
        if earlier is None or not (await self._attempt(earlier, purpose)).ok:
            raise self.lose(story)
        self._stuck.clear()

    def _control(self, suspect: RawRequest, tries: int = 0) -> RawRequest:
        """A recent read of another operation. They take turns, since any one may have broken for good."""
        others = [read for operation, read in reversed(self._reads.items()) if operation != suspect.operation]
        if others:
            return others[tries % len(others)]
        return self._reads.get(suspect.operation, self._knock)

    async def _outlast_outage(self, request: RawRequest, response: RawResponse, purpose: Purpose) -> RawResponse:
        if not self._reached:
            raise self.lose(f"Cannot connect to {self._origin}: {response.cause}.")
        async for tries in self.patiently(purpose):
            control = await self._attempt(self._control(request, tries), purpose)
            if not _is_down(control):
                break
        else:
            raise self.lose(self._account_of_loss(request, response, control))
        was_sent = response.error != "unreachable"
        if response.error == "timeout" or (was_sent and tries == 0):
            return response
        if self._answering:
            self.outages += 1
        if was_sent and request.method in NOT_IDEMPOTENT:  # it may have been carried out
            return response
        response = await self._attempt(request, purpose)
        if response.error == "unreachable":
            raise self.lose(f"Cannot connect to {self._origin}: {response.cause}.")
        return response

    def _account_of_loss(self, request: RawRequest, response: RawResponse, control: RawResponse) -> str:
        story = f"{request.operation} {response.describe()}, and then a control request {control.describe()}."
        if self._answering:
            return f"{self._origin} stopped serving: {story}"
        if response.error == "dropped" and not self._config.tls.cert:
            wanted = "a client certificate (tls.cert)" if self._origin.startswith("https") else "https://"
            story += f" It may want {wanted}."
        return f"{self._origin} does not serve: {story}"

    async def _outlast_throttle(self, request: RawRequest, response: RawResponse, purpose: Purpose) -> RawResponse:
        waited = 0.0
        for tries in count():
            wish = response.retry_after
            backoff = 0.25 * 2**tries
            pause = wish if wish is not None and tries == 0 else max(wish or 0, backoff)
            waited += pause
            hopeless = waited > (self._patience(purpose) if self._budget.interrupted else LONGEST_THROTTLE)
            if hopeless or tries >= 2:
                control = await self._attempt(self._control(request), purpose)
                if not is_throttled(control):  # the limit is this operation's own
                    break
            if hopeless:
                demand = f"asks for a pause of {wish:.0f} s" if wish else "does not let up"
                raise self.lose(f"{self._origin} answers {response.status} and {demand}. Try later, with a low --rate.")
            self._quiet_until = max(self._quiet_until, monotonic() + pause)
            response = await self._attempt(request, purpose)
            if not is_throttled(response):
                break
        if response.status:
            return response
        return await self._outlast_outage(request, response, purpose)

    async def _despite_loss(self, request: RawRequest, purpose: Purpose, loss: Stop) -> RawResponse:
        """Only clean-up goes on, and only while it is served."""
        if purpose == "clean" and self._last_tries > 0:
            response = await self._attempt(request, purpose)
            if not _is_down(response) and not is_throttled(response):
                return response
            self._last_tries -= 1
        raise loss

    def _patience(self, purpose: Purpose) -> float:
        """The timeout, which is shorter once the run is ending."""
        if self._budget.abandoned:
            return 0
        if not (self.loss or self._budget.interrupted):
            return self._config.timeout
        cleaning = purpose == "clean" and not self.loss
        return min(self._config.timeout, _HURRIED_CLEANING_SECONDS if cleaning else _HURRIED_SECONDS)

    async def _attempt(self, request: RawRequest, purpose: Purpose) -> RawResponse:
        # A POST that is sent again may be done twice, so it risks a stale connection only until one has been met.
        is_risky = request.method in NOT_IDEMPOTENT
        response = await self._send(request, purpose, fresh=is_risky and self._met_stale)
        if not response.is_stale:
            return response
        again = await self._send(request, purpose, fresh=True)
        if not again.connected:
            return response
        if again.status:
            self._met_stale = True
        if is_risky and again.ok:
            again.resent = True
            self._resent.add(request.operation)
        return again

    async def _send(self, request: RawRequest, purpose: Purpose, fresh: bool) -> RawResponse:
        while (turn := max(self._next_turn, self._quiet_until)) > monotonic():
            await self._wait(turn, purpose)
        if self._config.rate:
            self._next_turn = monotonic() + 1 / self._config.rate
        request = self._hooks.prepare(request)  # for each attempt, since a signature may hold the time or a nonce
        self._spend(purpose, may_create=request.method in ("POST", "PUT"))
        response = await self._wire.send(request, fresh=fresh, limit=lambda: self._patience(purpose))
        if response.connected:
            self._reached = True
        else:
            self._budget.used -= 1  # nothing was sent
        return response

    def _spend(self, purpose: Purpose, may_create: bool = False) -> None:
        if self._budget.abandoned:
            raise Stop("interrupted")
        self._budget.spend(purpose, may_create)

    async def _wait(self, until: float, purpose: Purpose) -> None:
        """Sleep, but not through Ctrl-C or the end of the run's time."""
        while (left := until - monotonic()) > 0:
            self._spend(purpose)  # only to see that the run may go on
            self._budget.used -= 1
            if self._budget.interrupted and self._quiet_until - monotonic() > self._patience(purpose):
                raise self.lose(f"{self._origin} asks for a pause, so clean-up is left to `restwright clean`.")
            await asyncio.sleep(min(left, 0.1))


async def fetch(wire: Wire, request: RawRequest) -> list[RawResponse]:
    """A request outside a run's budget, such as one to a login server. Returns every attempt's response."""
    responses = []
    for retries in range(3):
        response = await wire.send(request, fresh=True)
        responses.append(response)
        pause = response.retry_after or 0.25 * 4.0**retries
        may_pass = is_throttled(response) or response.status in UNAVAILABLE
        if not may_pass or retries == 2 or pause > 30:
            break
        await asyncio.sleep(pause)
    return responses
