"""Whether a stored value is the one that was sent.

The list of what a service may do to a value is closed, so that a lost write is never taken for a habit.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count
from typing import Any

from restwright.dates import is_date, is_day
from restwright.scenario.values import MISSING, NUMERAL, Inconclusive, equal, is_number, number, text

_MAX_COMPARISONS = 200_000
_SECONDS = re.compile(r".{11}\d\d:\d\d:\d\d(?:\.(\d+))?")
_WIDEST_OFFSET = timedelta(hours=14)
_OFFSET_STEP = timedelta(minutes=15)


def same(stored: Any, sent: Any) -> bool:
    """Up to trimming, case, rounding, set order and the form of a time.

    An object may gain keys, and an empty text, list or object may be left out. Zero and false may not.
    """
    return _same(stored, sent, count())


def changed(after: Any, before: Any, ignored: Any = ()) -> list[str]:
    """The keys whose values differ between two readings of a record. Ignored keys are left out at any depth."""

    def without(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without(child) for key, child in value.items() if key not in ignored}
        if isinstance(value, list):
            return [without(child) for child in value]
        return value

    def alike(ours: Any, theirs: Any) -> bool:
        if equal(ours, theirs):
            return True
        return isinstance(ours, list) and same(ours, theirs) and same(theirs, ours)

    if not isinstance(after, dict) or not isinstance(before, dict):
        raise Inconclusive("only objects can be compared key by key")
    after, before = without(after), without(before)
    return [key for key in before | after if not alike(after.get(key), before.get(key))]


def _same(stored: Any, sent: Any, comparisons: Iterator[int]) -> bool:
    if next(comparisons) > _MAX_COMPARISONS:
        raise Inconclusive("the values are too large to compare")
    if equal(stored, sent):
        return True
    if stored is None or stored is MISSING:
        return sent in (None, MISSING, "", [], {})
    if sent is None:
        return not stored
    if isinstance(sent, dict):
        if not isinstance(stored, dict):
            return False
        return all(_same(stored.get(key, MISSING), value, comparisons) for key, value in sent.items())
    if isinstance(sent, list):
        return isinstance(stored, list) and _same_members(stored, sent, comparisons)
    if sent is MISSING or isinstance(stored, dict | list):
        return False
    return _same_scalar(stored, sent)


def _same_members(stored: list[Any], sent: list[Any], comparisons: Iterator[int]) -> bool:
    if not all(any(_same(ours, theirs, comparisons) for ours in stored) for theirs in sent):
        return False
    return all(any(_same(ours, theirs, comparisons) for theirs in sent) for ours in stored)


def _same_scalar(stored: Any, sent: Any) -> bool:
    ours, theirs = _bare(stored), _bare(sent)
    if (is_number(stored) or is_number(sent)) and NUMERAL.fullmatch(ours) and NUMERAL.fullmatch(theirs):
        places = len(ours.partition(".")[2].rstrip("0"))
        # Rounding to a whole number is a loss; half a unit of the last place allows every way of rounding.
        return abs(number(ours) - number(theirs)) <= Decimal(5).scaleb(-max(places, 2) - 1)
    if is_date(ours) and is_date(theirs):
        try:
            return _same_time(ours.upper(), theirs.upper())
        except (ValueError, OverflowError):  # a form that is not ISO 8601
            return ours[:10] == theirs[:10]
    return ours == theirs


def _bare(value: Any) -> str:
    return text(value).strip().strip("#/").casefold()


def _same_time(stored: str, sent: str) -> bool:
    ours, theirs = datetime.fromisoformat(stored), datetime.fromisoformat(sent)
    apart = abs(_instant(ours) - _instant(theirs))
    if is_day(stored):
        return ours.date() in (theirs.date(), _instant(theirs).date())
    if is_day(sent):  # a day may be stored as any time of it, or as its midnight in another zone
        return apart < timedelta(1)
    precision = _precision(stored)
    if apart < precision:
        return True
    if ours.tzinfo and theirs.tzinfo:
        return False
    # A time without an offset is in the service's own zone. But the clock as it was sent means a dropped offset.
    if theirs.tzinfo and abs(ours - theirs.replace(tzinfo=None)) < precision:
        return False
    beyond = apart % _OFFSET_STEP
    return apart <= _WIDEST_OFFSET and min(beyond, _OFFSET_STEP - beyond) < precision


def _instant(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _precision(time: str) -> timedelta:
    """The unit of its last digit. Zeros at the end of a fraction may only be padding."""
    seconds = _SECONDS.match(time)
    if seconds is None:
        return timedelta(minutes=1)
    digits = len((seconds[1] or "")[:6].rstrip("0"))
    return timedelta(microseconds=10 ** (6 - digits))
