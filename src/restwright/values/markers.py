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

    @classmethod
    def of(cls, days: int, with_time: bool) -> Self:
        day = (datetime.now(UTC) + timedelta(days)).date().isoformat()
        value = cls(f"{day}T12:00:00Z" if with_time else day)
        value.days, value.with_time = days, with_time
        return value


def plain(value: object) -> object:
    """The same data with ordinary strings, which is all that the validator takes."""
    if isinstance(value, dict):
        return {key: plain(child) for key, child in value.items()}
    if isinstance(value, list):
        return [plain(child) for child in value]
    return str(value) if isinstance(value, str) else value
