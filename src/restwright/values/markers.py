"""Strings that remember how they were made, so that a recorded scenario can make them anew."""

import random
from datetime import UTC, datetime, timedelta
from typing import Self

from restwright.words import fill_template

_NOON = 12


class Unique(str):
    """One filling of a template such as `maple??????`."""

    template: str

    @classmethod
    def of(cls, template: str, rng: random.Random) -> Self:
        value = cls(fill_template(template, rng))
        value.template = template
        return value


class RelativeDate(str):
    """A date, or an hour of that date in UTC, some days from today."""

    days: int
    with_time: bool
    hour: int
    offset: str  # such as +05:30: the same instant, as a clock there shows it

    @classmethod
    def of(cls, days: int, with_time: bool, offset: str = "", hour: int = _NOON) -> Self:
        """Only noon can be written with an `offset`."""
        moment = datetime.now(UTC).replace(hour=hour, minute=0, second=0, microsecond=0) + timedelta(days)
        if not with_time:
            value = cls(moment.date().isoformat())
        elif offset:
            value = cls(moment.astimezone(datetime.strptime(offset, "%z").tzinfo).isoformat())
        else:
            value = cls(f"{moment.date()}T{hour:02}:00:00Z")
        value.days = days
        value.with_time = with_time
        value.hour = hour
        value.offset = offset
        return value

    @property
    def expression(self) -> str:
        if not self.with_time:
            return f"today({self.days})"
        if self.hour != _NOON:
            return f"today({self.days}) + 'T{self.hour:02}:00:00Z'"
        return f"noon({self.days}, {self.offset!r})" if self.offset else f"noon({self.days})"


def plain(value: object) -> object:
    """The same data with ordinary strings, which is all that the validator takes."""
    if isinstance(value, dict):
        return {key: plain(child) for key, child in value.items()}
    if isinstance(value, list):
        return [plain(child) for child in value]
    return str(value) if isinstance(value, str) else value
