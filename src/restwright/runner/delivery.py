"""Getting an answer from a service that may throttle, hang, restart or die.

When a request fails, a *control* (a read that worked before) tells a fault of that operation from an outage.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from time import monotonic

from restwright.config import Config
from restwright.runner.budget import Budget, Purpose, Stop
from restwright.runner.target import Target
from restwright.runner.wire import Answer, Call, Wire

LONGEST_THROTTLE = 120  # seconds that one request waits for a rate limit, in all
_UNAVAILABLE = (502, 503, 504)
_STUCK_IN_A_ROW = 4  # this many operations, with no answer between them, are the service and not a coincidence
_HURRIED_SECONDS = 2.0  # for a request, once the run is ending
_HURRIED_CLEANING_SECONDS = 5.0
_LAST_TRIES = 2  # for clean-up, once the service is lost


def is_throttled(answer: Answer) -> bool:
    return answer.status == 429 or (answer.status == 503 and answer.retry_after is not None)


def _is_down(answer: Answer) -> bool:
    return answer.status == 0 or answer.status in _UNAVAILABLE


class Delivery:
    def __init__(self, wire: Wire, target: Target, config: Config, budget: Budget) -> None:
        self._wire, self._origin, self._config, self._budget = wire, target.origin, config, budget
        self._knock = Call("HEAD", f"{target.url}/")  # any answer to it is a sign of life
        self._reads: dict[str, Call] = {}  # the latest that worked, for each operation
        self._next_turn = 0.0  # by the user's rate
        self._quiet_until = 0.0  # by the service's wish
        self._reached = False
        self._met_stale = False
        self._answering: set[str] = set()
        self._timeouts: Counter[str] = Counter()
        self._declining: dict[str, int] = {}  # operations that answer 429 or 503 while the service is up
        self._stuck: set[str] = set()
        self._outages = 0
        self._lost: Stop | None = None
        self._last_tries = _LAST_TRIES

    def objection(self, operation: str, purpose: Purpose) -> str:
        """Why an operation is left alone. Each hang costs a whole timeout, so only a few are borne."""
        allowed = (3 if operation in self._answering else 1) + (2 if purpose == "prove" else 0)
        if purpose == "clean" or self._timeouts[operation] < allowed:
            return ""
        return f"it did not answer within {self._config.timeout:g} s"

    def gaps(self) -> Iterator[str]:
        for operation in self._timeouts:
            if reason := self.objection(operation, "explore"):
                yield f"the rest of {operation} ({reason})"
        if self._outages:
            yield "records from before the service went away and came back (it may have lost them)"

    async def deliver(self, name: str, call: Call, purpose: Purpose) -> Answer:
        """The service's answer to this request. Raises `Stop` if the service is lost."""
        if self._lost:
            return await self._despite_loss(call, purpose, self._lost)
        answer = await self._attempt(call, purpose)
        if _is_down(answer) and not is_throttled(answer) and self._declining.get(name) != answer.status:
            answer = await self._outlast_outage(name, call, answer, purpose)
        if is_throttled(answer) and name not in self._declining:
            answer = await self._outlast_throttle(name, call, answer, purpose)
        self._note(name, call, answer)
        return answer

    def _note(self, name: str, call: Call, answer: Answer) -> None:
        if answer.error == "timeout" or is_throttled(answer):
            self._timeouts[name] += answer.error == "timeout"
            self._stuck.add(name)
            if len(self._stuck) >= _STUCK_IN_A_ROW:
                raise self._lose(f"{len(self._stuck)} operations in a row were not served; {name} {answer.describe()}.")
        elif answer.status == 407 and self._config.proxy:
            raise self._lose("The proxy answered 407. Give its credentials as proxy = http://NAME:PASSWORD@HOST.")
        elif answer.status:
            self._stuck.clear()
            self._answering.add(name)
            if answer.ok:
                self._declining.pop(name, None)
            if answer.ok and name.startswith("GET ") and not answer.error:
                self._reads.pop(name, None)
                self._reads[name] = call
        if answer.status in _UNAVAILABLE or is_throttled(answer):
            self._declining[name] = answer.status

    def _control(self, suspect: str) -> Call:
        """The latest read of another operation, since the suspect may have broken for good."""
        others = (self._reads[name] for name in reversed(self._reads) if name != suspect)
        return next(others, self._reads.get(suspect, self._knock))

    async def _outlast_outage(self, name: str, call: Call, answer: Answer, purpose: Purpose) -> Answer:
        if not self._reached:
            raise self._lose(f"Cannot connect to {self._origin}: {answer.cause}.")
        began = monotonic()
        for tries in count():
            if not _is_down(control := await self._attempt(self._control(name), purpose)):
                break
            if monotonic() >= (deadline := began + self._patience(purpose)):
                raise self._lose(self._account_of_loss(name, answer, control))
            await self._wait(min(monotonic() + 0.1 * 2**tries, monotonic() + 2, deadline), purpose)
        if answer.error == "timeout" or (tries == 0 and answer.error != "unreachable"):
            return answer
        self._outages += bool(self._answering)
        if (answer := await self._attempt(call, purpose)).error == "unreachable":
            raise self._lose(f"Cannot connect to {self._origin}: {answer.cause}.")
        return answer

    def _account_of_loss(self, name: str, answer: Answer, control: Answer) -> str:
        story = f"{name} {answer.describe()}, and then a control request {control.describe()}."
        if self._answering:
            return f"{self._origin} stopped serving: {story}"
        wants_tls = answer.error == "dropped" and not self._config.tls.cert
        tip = "a client certificate (tls.cert)" if self._origin.startswith("https") else "https://"
        return f"{self._origin} does not serve: {story}" + (f" It may want {tip}." if wants_tls else "")

    async def _outlast_throttle(self, name: str, call: Call, answer: Answer, purpose: Purpose) -> Answer:
        waited = 0.0
        for tries in count():
            backoff = 0.25 * 2**tries
            pause = max(answer.retry_after or 0, backoff if tries or answer.retry_after is None else 0)
            patience = self._patience(purpose) if self._budget.interrupted else LONGEST_THROTTLE
            hopeless = (waited := waited + pause) > patience
            if (hopeless or tries >= 2) and not is_throttled(await self._attempt(self._control(name), purpose)):
                break
            if hopeless:
                wish = f"asks for a pause of {answer.retry_after:.0f} s" if answer.retry_after else "does not let up"
                raise self._lose(f"{self._origin} answers {answer.status} and {wish}. Try later, with a low --rate.")
            self._quiet_until = max(self._quiet_until, monotonic() + pause)
            if not is_throttled(answer := await self._attempt(call, purpose)):
                break
        return await self._outlast_outage(name, call, answer, purpose) if not answer.status else answer

    async def _despite_loss(self, call: Call, purpose: Purpose, loss: Stop) -> Answer:
        """Only clean-up goes on, and only while it is served."""
        if purpose == "clean" and self._last_tries > 0:
            answer = await self._attempt(call, purpose)
            if not _is_down(answer) and not is_throttled(answer):
                return answer
            self._last_tries -= 1
        raise loss

    def _lose(self, detail: str) -> Stop:
        self._lost = self._lost or Stop("service_lost", detail)
        return self._lost

    def _patience(self, purpose: Purpose) -> float:
        """The timeout, which is shorter once the run is ending."""
        if not (self._lost or self._budget.interrupted):
            return self._config.timeout
        cleaning = purpose == "clean" and not self._lost
        return min(self._config.timeout, _HURRIED_CLEANING_SECONDS if cleaning else _HURRIED_SECONDS)

    async def _attempt(self, call: Call, purpose: Purpose) -> Answer:
        # A POST that is sent again may be done twice, so it risks a stale connection only until one has been met.
        answer = await self._send(call, purpose, fresh=self._met_stale and call.method in ("POST", "PATCH"))
        if answer.is_stale and (again := await self._send(call, purpose, fresh=True)).connected:
            self._met_stale |= bool(again.status)
            return again
        return answer

    async def _send(self, call: Call, purpose: Purpose, fresh: bool) -> Answer:
        while (turn := max(self._next_turn, self._quiet_until)) > monotonic():
            await self._wait(turn, purpose)
        if self._config.rate:
            self._next_turn = monotonic() + 1 / self._config.rate
        self._budget.spend(purpose, may_create=call.method in ("POST", "PUT"))
        answer = await self._wire.send(call, fresh=fresh, limit=lambda: self._patience(purpose))
        self._reached |= answer.connected
        self._budget.used -= not answer.connected  # nothing was sent
        return answer

    async def _wait(self, until: float, purpose: Purpose) -> None:
        """Sleep, but not through Ctrl-C or the end of the run's time."""
        while (left := until - monotonic()) > 0:
            self._budget.spend(purpose)  # only to see that the run may go on
            self._budget.used -= 1
            if self._budget.interrupted and self._quiet_until - monotonic() > self._patience(purpose):
                raise self._lose(f"{self._origin} asks for a pause, so clean-up is left to `restwright clean`.")
            await asyncio.sleep(min(left, 0.1))


async def fetch(wire: Wire, call: Call, sent: Callable[[], None] = lambda: None) -> Answer:
    """A request outside a run's budget, such as one to a login server."""
    for retries in count():
        answer = await wire.send(call, fresh=True)
        if answer.connected:
            sent()
        if (pause := pause_before_retry(answer, retries)) is None:
            break
        await asyncio.sleep(pause)
    return answer


def pause_before_retry(answer: Answer, retries: int) -> float | None:
    """None if the failure will not pass, or not soon."""
    pause = answer.retry_after or 0.25 * 4.0**retries
    return pause if answer.status in (429, *_UNAVAILABLE) and retries < 2 and pause <= 30 else None
