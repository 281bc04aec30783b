"""Knowing whether it is still the service that answers.

A gateway whose service is gone answers 404, a redirect or an empty 200, and so does the service to a bad request.
No number of such answers tells the two apart. A *landmark* does: a read that worked before, sent again as it was.
"""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from restwright.runner.addresses import ReadsByAddress
from restwright.runner.budget import Purpose, Stop
from restwright.runner.delivery import NOT_IDEMPOTENT, Delivery
from restwright.runner.target import Target
from restwright.runner.wire import RawRequest, RawResponse
from restwright.scenario import Role
from restwright.spec.model import SAFE_METHODS

Send = Callable[[RawRequest, Role, Purpose], Awaitable[RawResponse]]
DENIALS = frozenset({302, 303, 401, 403})
_DOUBTFUL = DENIALS | {301, 307, 308, 404, 405, 410}
_LANDMARKS_ASKED = 5
_FIRST_SURVEY = 16  # doubtful answers in a row; each later survey comes at twice the number
_LONG_STREAK = 32
_RELAPSES = 8


def is_blank(response: RawResponse) -> bool:
    """A success of the kind that a catch-all gives: nothing, or a web page."""
    return response.status == 200 and not response.error and (not response.content or "html" in response.media_type)


def _is_doubtful(response: RawResponse) -> bool:
    return response.status in _DOUBTFUL or is_blank(response)


@dataclass(eq=False)
class _Landmark:
    request: RawRequest  # without credentials
    is_fixed: bool  # it names no record, so no removal can take it away
    is_public: bool | None = None


@dataclass(frozen=True)
class _Doubt:
    operation: str
    role: Role
    status: int
    media_type: str


class ServiceWatch:
    def __init__(self, target: Target, send: Send, delivery: Delivery, has_credentials: bool) -> None:
        self._target = target
        self._send = send
        self._delivery = delivery
        self._has_credentials = has_credentials
        self._landmarks: dict[str, _Landmark] = {}  # by operation
        self._addresses = ReadsByAddress()
        self._worked: set[str] = set()
        self._has_written = False
        self._streak: list[_Doubt] = []  # the doubtful answers since the last one that was not
        self._surveyed = 0  # how many of them a landmark has vouched for
        self._usual: set[_Doubt] = set()  # those of streaks that ended
        self._looks: set[tuple[int, str]] = set()  # each new status or media type is worth one survey
        self._media_types: set[str] = set()  # those that the service itself uses

    def controls(self) -> list[str]:
        """Paths that a later process can ask, to see whether the service is there."""
        urls = [landmark.request.url for landmark in self._landmarks.values() if landmark.is_fixed]
        return [url.removeprefix(self._target.url) for url in urls if url.startswith(self._target.url)][:3]

    def forget_under(self, address: str) -> None:
        """What was deleted is no landmark any more. The list that it was in still is."""
        landmarks = filter(None, map(self._landmarks.get, self._addresses.take_under(address)))
        self._forget([landmark for landmark in landmarks if landmark.request.is_under(address)])

    async def review(self, request: RawRequest, role: Role, purpose: Purpose, response: RawResponse) -> RawResponse:
        """The response, or a later one if the service was away for a moment. Raises `Stop` if it stays away."""
        if not self._note(request, role, response):
            return response
        if self._delivery.loss:
            raise self._delivery.loss
        if not self._is_survey_due(request, role, response):
            return response
        try:
            was_away = await self._outlast(purpose)
        except Stop as stop:
            if stop.reason in ("service_lost", "login_lost"):
                raise
            return response  # the next request meets the same limit
        may_be_done = request.method in NOT_IDEMPOTENT and response.status < 400
        if was_away and not may_be_done:
            response = await self._send(request, role, purpose)
            self._note(request, role, response)
        return response

    async def confirm(self, purpose: Purpose) -> None:
        """Raise `Stop` if the latest answers were not the service's. It costs nothing if they plainly were."""
        if self._delivery.loss:
            raise self._delivery.loss
        if len(self._streak) > self._surveyed:
            await self._outlast(purpose)

    async def is_itself(self, purpose: Purpose, controls: Iterable[str]) -> bool | None:
        for path in controls:
            request = RawRequest("GET", self._target.url + path, operation=f"GET {path}")
            self._landmarks.setdefault(request.operation, _Landmark(request, is_fixed=True))
            self._addresses.add(request)
        try:
            served, missing = await self._survey(purpose)
        except Stop as stop:
            return False if stop.reason in ("service_lost", "login_lost") else None
        return False if missing else served or None

    def _note(self, request: RawRequest, role: Role, response: RawResponse) -> bool:
        """Returns whether the response is doubtful."""
        if response.ok and role == "first":
            self._worked.add(request.operation)
        if response.ok and request.method not in SAFE_METHODS:
            self._has_written = True
        if _is_doubtful(response) and not (response.ok and request.method == "HEAD"):
            self._streak.append(_Doubt(request.operation, role, response.status, response.media_type))
            return True
        if 0 < response.status < 500:
            self._end_streak()
            self._media_types.add(response.media_type)
        if response.ok and role == "first" and request.method == "GET" and response.content:
            self._note_read(request)
        return False

    def _end_streak(self) -> None:
        if self._streak:
            self._usual.update(self._streak)
            self._media_types.update(doubt.media_type for doubt in self._streak)
            self._streak.clear()
            self._surveyed = 0

    def _note_read(self, request: RawRequest) -> None:
        operation = request.operation
        known = self._landmarks.get(operation)
        if known and known.is_fixed:
            return
        is_fixed = "{" not in operation and "?" not in request.url
        if is_fixed:  # unless it was missing before, as a list is that answers 404 when it is empty
            is_fixed = not any(doubt.operation == operation and doubt.role == "first" for doubt in self._usual)
        self._landmarks[operation] = _Landmark(request, is_fixed, known.is_public if known else None)
        self._addresses.add(request)

    def _is_survey_due(self, request: RawRequest, role: Role, response: RawResponse) -> bool:
        look = (response.status, response.media_type)
        if look not in self._looks and self._landmarks:
            self._looks.add(look)
            return True
        landmark = self._landmarks.get(request.operation)
        if role == "first" and landmark and landmark.is_fixed and landmark.request == request:
            return True
        return len(self._streak) >= max(_FIRST_SURVEY, 2 * self._surveyed)

    async def _outlast(self, purpose: Purpose) -> bool:
        """Wait for the service if it is away. Returns whether it was."""
        streak = list(self._streak)  # other workers may change it meanwhile
        served, missing = await self._survey(purpose)
        if served or not self._is_outage(streak, missing):
            self._surveyed = len(self._streak)
            return False
        async for tries in self._delivery.patiently(purpose):
            if tries and (await self._survey(purpose))[0]:
                self._delivery.outages += 1
                self._end_streak()
                return True
        raise self._delivery.lose(self._account_of_loss(streak[-1], missing))

    async def _survey(self, purpose: Purpose) -> tuple[bool, list[_Landmark]]:
        """Whether a landmark is served, or else those that are missing although nothing can have removed them."""
        may_be_shut_out = self._has_credentials and any(
            doubt.role == "first" and doubt.status in DENIALS for doubt in self._streak[-1:]
        )
        serves_the_public = False
        failed: list[_Landmark] = []
        for landmark in self._landmarks_to_ask():
            if landmark.is_public and not failed:
                return True, []
            response = await self._send(landmark.request, "first", purpose)
            if _is_doubtful(response):
                failed.append(landmark)
            elif not response.ok:
                self._forget([landmark])
            elif may_be_shut_out and await self._is_public(landmark, purpose):
                serves_the_public = True
            else:
                self._forget(failed)
                return True, []
        missing = [landmark for landmark in failed if landmark.is_fixed or not self._has_written]
        self._forget(landmark for landmark in failed if landmark not in missing)
        return serves_the_public and not missing, missing

    def _landmarks_to_ask(self) -> list[_Landmark]:
        """The most telling first: those that need a login, that cannot be removed, and that seem to be failing."""
        failing = {doubt.operation for doubt in self._streak[-2:]}

        def rank(landmark: _Landmark) -> tuple[bool, bool, bool]:
            return bool(landmark.is_public), not landmark.is_fixed, landmark.request.operation not in failing

        return sorted(self._landmarks.values(), key=rank)[:_LANDMARKS_ASKED]

    async def _is_public(self, landmark: _Landmark, purpose: Purpose) -> bool:
        if landmark.is_public is None:
            response = await self._send(landmark.request, "anonymous", purpose)
            landmark.is_public = response.ok and not is_blank(response)
        return landmark.is_public

    def _forget(self, landmarks: Iterable[_Landmark]) -> None:
        for landmark in landmarks:
            self._landmarks.pop(landmark.request.operation, None)

    def _is_outage(self, streak: list[_Doubt], missing: list[_Landmark]) -> bool:
        """One missing landmark may be one broken route, so it takes a second sign."""
        relapses = [
            doubt
            for doubt in streak
            if doubt.role == "first" and doubt.operation in self._worked and "{" not in doubt.operation
            if doubt not in self._usual and doubt.status != 200
        ]
        if not missing:
            return len(streak) >= _LONG_STREAK and len(relapses) >= _RELAPSES
        failing = {landmark.request.operation for landmark in missing} | {doubt.operation for doubt in relapses}
        is_stranger = streak[-1].media_type not in self._media_types
        is_widespread = len(streak) >= _FIRST_SURVEY and len({doubt.operation for doubt in streak}) > 2
        return len(failing) > 1 or is_stranger or is_widespread

    def _account_of_loss(self, latest: _Doubt, missing: list[_Landmark]) -> str:
        example = f", such as {missing[0].request.operation}," if missing else ""
        answer = "an empty 200 or a web page" if latest.status == 200 else str(latest.status)
        tip = "Check that it is running, and that a gateway in front of it still leads to it."
        if latest.status in DENIALS and self._has_credentials:
            tip += f" If that is its answer to an expired login, give the user logged_out = [{latest.status}]."
        return f"{self._target.origin} stopped serving: requests that worked{example} now get {answer}. {tip}"
