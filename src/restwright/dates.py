"""What dates and times look like in ISO 8601. The patterns capture nothing, so that they can be part of others."""

import re
from typing import Any

DATE = re.compile(r"\d{4}-\d\d-\d\d")
CLOCK = re.compile(r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?")
ZONE = re.compile(r"(?:Z|[+-]\d\d:?\d\d)")
LOCAL_MOMENT = re.compile(rf"{DATE.pattern}[T ]{CLOCK.pattern}")
DATE_OR_MOMENT = re.compile(rf"{DATE.pattern}(?:[T ]{CLOCK.pattern}{ZONE.pattern}?)?")
_FINAL_ZONE = re.compile(rf"{ZONE.pattern}$")


def is_date(value: Any) -> bool:
    """A text that starts with a date, whatever follows."""
    return isinstance(value, str) and DATE.match(value) is not None


def is_day(value: Any) -> bool:
    """A date and nothing else."""
    return isinstance(value, str) and DATE.fullmatch(value) is not None


def has_clock(value: Any) -> bool:
    """A text that starts with a date and a time of day."""
    return isinstance(value, str) and LOCAL_MOMENT.match(value) is not None


def has_zone(moment: str) -> bool:
    return _FINAL_ZONE.search(moment) is not None
