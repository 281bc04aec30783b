"""Strings that remember how they were made, so that a recorded scenario can make them anew."""

import random
from datetime import UTC, datetime, timedelta
from typing import Self

from restwright.words import fill_template


class Unique(str):
    """One filling of a template such as `maple??????`."""

    template: str

    @classmethod
    def of(cls, template: str, rng: random.Random) -> Self:
        value = cls(fill_template(template, rng))
        value.template = template
        return value


class RelativeDate(str):
    """A date, or noon UTC on that date, some days from today."""

    days: int
    with_time: bool
    offset: str  # such as +05:30: the same instant, as a clock there shows it

    @classmethod
    def of(cls, days: int, with_time: bool, offset: str = "") -> Self:
        noon = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0) + timedelta(days)
        if not with_time:
            value = cls(noon.date().isoformat())
        elif offset:
            value = cls(noon.astimezone(datetime.strptime(offset, "%z").tzinfo).isoformat())
        else:
            value = cls(f"{noon.date()}T12:00:00Z")
        value.days = days
        value.with_time = with_time
        value.offset = offset
        return value

    @property
    def expression(self) -> str:
        if not self.with_time:
            return f"today({self.days})"
        return f"noon({self.days}, {self.offset!r})" if self.offset else f"noon({self.days})"


def plain(value: object) -> object:
    """The same data with ordinary strings, which is all that the validator takes."""
    if isinstance(value, dict):
        return {key: plain(child) for key, child in value.items()}
    if isinstance(value, list):
        return [plain(child) for child in value]
    return str(value) if isinstance(value, str) else value
