"""Strings that remember how they were made, so that a recorded scenario can make them anew."""

import random
import re
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from restwright.words import fill_template

_NOON = 12

DAY = re.compile(r"\b(today|noon)\((-?\d+)")  # in an expression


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


def further_from_today(value: Any, days: int) -> Any:
    """An input with each of its dates, but for today, so many days further into the future or the past."""

    def move(day: re.Match[str]) -> str:
        offset = int(day[2])
        return f"{day[1]}({offset + days * ((offset > 0) - (offset < 0))}"

    if isinstance(value, dict) and isinstance(value.get("$"), str):
        return {"$": DAY.sub(move, value["$"])}
    if isinstance(value, dict):
        return {key: further_from_today(child, days) for key, child in value.items()}
    return [further_from_today(child, days) for child in value] if isinstance(value, list) else value
