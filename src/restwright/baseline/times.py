"""Dates and times of an answer, as relations that hold on another day."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from restwright.dates import DATE_OR_MOMENT, has_zone

PAST = "the past"
_STEP = 10  # minutes; a time ahead is rounded to these
_YEAR = 366 * 86400
_WIDEST_ZONE = timedelta(hours=14)


def parse_time(text: str) -> datetime | None:
    """An ISO date or time. One without a zone is taken as UTC."""
    if DATE_OR_MOMENT.fullmatch(text):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def kind_of_time(text: str) -> str:
    if len(text) == len("2000-01-01"):
        return "date"
    return "time" if has_zone(text) else "local time"


@dataclass(frozen=True)
class Clock:
    """When an answer came. Dates that were sent count from our clock, and the service's own from its clock."""

    ours: datetime
    theirs: datetime
    is_told: bool = True  # the answer said what time it is at the service

    @classmethod
    def of(cls, started: float, headers: Mapping[str, str]) -> "Clock":
        ours = datetime.fromtimestamp(started, UTC)
        with suppress(ValueError, OverflowError):
            return cls(ours, parsedate_to_datetime(headers.get("date", "")).replace(tzinfo=UTC))
        return cls(ours, ours, is_told=False)

    def is_epoch(self, number: float) -> bool:
        """Whether a number reads as a time within two years, in seconds or a thousandth, and so on, of one."""
        now = self.ours.timestamp()
        return any(abs(number - now * scale) < 2 * _YEAR * scale for scale in (1, 10**3, 10**6, 10**9))

    def relations(self, text: str, moment: datetime, sent: Collection[datetime]) -> tuple[set[str], set[str]]:
        """What to expect of this time from now on, and what else it would pass for."""
        is_date = kind_of_time(text) == "date"
        calendar = {moment.date().isoformat() if is_date else moment.isoformat(), *self._from_today(text, moment)}
        # A time without a zone may be the present, somewhere.
        slack = _WIDEST_ZONE if kind_of_time(text) == "local time" else timedelta(minutes=_STEP)
        is_past = moment <= max(self.ours, self.theirs, self.theirs.astimezone().replace(tzinfo=UTC)) + slack
        steps = round((moment - self.theirs) / timedelta(minutes=_STEP))
        ahead = [f"in {(steps + shift) * _STEP} minutes" for shift in (0, -1, 1)]
        excuses = {*calendar, *ahead, *([PAST] if is_past or not self.is_told else [])}
        if moment in sent and moment.date() != self.ours.date():
            return calendar, excuses
        if is_past:
            return {PAST}, excuses
        return (calendar if is_date else {*calendar, ahead[0]}), excuses

    def unshifted(self, text: str, moment: datetime, shift: int) -> set[str]:
        """What a time would be, if it comes from a date that was moved `shift` days away from today."""
        distance = moment - self.ours
        if abs(distance.days) < shift - 1:
            return set()
        return self._from_today(text, moment - timedelta(shift if distance.days > 0 else -shift))

    def _from_today(self, text: str, moment: datetime) -> set[str]:
        clock = "" if kind_of_time(text) == "date" else f" at {moment:%H:%M:%S}"
        todays = (self.ours, self.theirs, self.theirs.astimezone())
        return {f"today({(moment.date() - now.date()).days}){clock}" for now in todays}
