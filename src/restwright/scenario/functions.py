"""The values and functions of the check language."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from itertools import count, pairwise
from typing import Any
from urllib.parse import unquote, urlsplit

from restwright.spec.schema import compile_schema


class Inconclusive(Exception):
    """The expression has no value for this data, so it proves nothing either way."""


class _Missing:
    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "missing"


MISSING: Any = _Missing()
_MAX_COMPARISONS = 200_000
_MAX_DIGITS = 400
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMERAL = re.compile(r"-?\d{1,40}(\.\d{1,40})?")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def number(value: Any) -> Decimal:
    """Arithmetic is decimal, so that 0.1 + 0.2 is 0.3."""
    if is_number(value) or (isinstance(value, str) and _NUMERAL.fullmatch(value)):
        return Decimal(str(value))
    raise Inconclusive(f"{value!r:.60} is not a number")


def whole(value: Any) -> int:
    if (exact := number(value)).adjusted() > _MAX_DIGITS:  # converting takes time in the square of the digits
        raise Inconclusive("the number is too large")
    return int(exact)


def equal(left: Any, right: Any) -> bool:
    if is_number(left) and is_number(right):
        return left == right or number(left) == number(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(value, right[key]) for key, value in left.items())
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def date(value: Any) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def today(days: Any = 0) -> str:
    return (datetime.now(UTC) + timedelta(whole(days))).date().isoformat()


def text(value: Any) -> str:
    if value is MISSING:
        raise Inconclusive("the value is missing")
    return value if isinstance(value, str) else str(value) if is_number(value) else json.dumps(value)


def rounded(value: Any, places: Any = 0) -> Decimal:
    return number(value).quantize(Decimal(1).scaleb(-whole(places)), ROUND_HALF_UP)


def same(stored: Any, sent: Any) -> bool:
    """Whether a stored value is the one sent, up to trimming, case, rounding, set order and date form.

    An object may gain keys, and an empty value may be left out. The list is closed, so that a lost write is
    never taken for a habit of the service.
    """
    return _same(stored, sent, count())


def _same(stored: Any, sent: Any, comparisons: Iterator[int]) -> bool:
    if next(comparisons) > _MAX_COMPARISONS:
        raise Inconclusive("the values are too large to compare")
    if equal(stored, sent) or (not sent and stored in (None, MISSING)) or (sent is None and not stored):
        return True
    if isinstance(sent, dict):
        return isinstance(stored, dict) and all(_same(stored.get(k, MISSING), v, comparisons) for k, v in sent.items())
    if isinstance(sent, list):
        return (
            isinstance(stored, list)
            and all(any(_same(ours, theirs, comparisons) for ours in stored) for theirs in sent)
            and all(any(_same(ours, theirs, comparisons) for theirs in sent) for ours in stored)
        )
    if stored in (None, MISSING) or sent in (None, MISSING) or isinstance(stored, dict | list):
        return False
    ours, theirs = (text(value).strip().strip("#/").casefold() for value in (stored, sent))
    if (is_number(stored) or is_number(sent)) and _NUMERAL.fullmatch(ours) and _NUMERAL.fullmatch(theirs):
        places = len(ours.partition(".")[2].rstrip("0"))
        # Rounding to a whole number is a loss; half a unit of the last place allows every way of rounding.
        return abs(number(ours) - number(theirs)) <= Decimal(5).scaleb(-max(places, 2) - 1)
    if _DATE.match(ours) and _DATE.match(theirs):
        try:
            return abs(date(ours.upper()) - date(theirs.upper())) < timedelta(1)
        except ValueError:
            return ours[:10] == theirs[:10]
    return ours == theirs


def changed(after: Any, before: Any, ignored: Any = ()) -> list[str]:
    """The keys whose values differ between two readings of a record. Ignored keys are left out at any depth."""

    def without(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without(child) for key, child in value.items() if key not in ignored}
        return [without(child) for child in value] if isinstance(value, list) else value

    def alike(ours: Any, theirs: Any) -> bool:
        return equal(ours, theirs) or (isinstance(ours, list) and same(ours, theirs) and same(theirs, ours))

    if not isinstance(after, dict) or not isinstance(before, dict):
        raise Inconclusive("only objects can be compared key by key")
    after, before = without(after), without(before)
    return [key for key in before | after if not alike(after.get(key), before.get(key))]


def find(items: Any, key: str, value: Any) -> Any:
    """The first item whose key has this value, or `missing`."""
    if not isinstance(items, list):
        raise Inconclusive("there is no list to search")
    wanted = text(value)
    return next(
        (item for item in items if isinstance(item, dict) and key in item and text(item[key]) == wanted), MISSING
    )


def distinct(items: Any) -> list[Any]:
    return list({repr(item): item for item in items}.values())


def ascending(items: Any) -> bool:
    return all(left <= right for left, right in pairwise(items))


@lru_cache(maxsize=512)
def _validator(schema: str) -> Any:
    return compile_schema(json.loads(schema))


def conforms(value: Any, schema: Any) -> bool:
    return value is MISSING or bool(_validator(json.dumps(schema)).is_valid(value))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda value: abs(number(value)),
    "all": all,
    "any": any,
    "ascending": ascending,
    "changed": changed,
    "conforms": conforms,
    "date": date,
    "descending": lambda items: ascending(list(items)[::-1]),
    "distinct": distinct,
    "find": find,
    "int": whole,
    "last_segment": lambda url: unquote(urlsplit(str.strip(url)).path.rstrip("/").rpartition("/")[2]),
    "len": len,
    "lower": str.lower,
    # The validator's engine bounds backtracking; Python's does not.
    "matches": lambda value, pattern: conforms(str.strip(value, ""), {"pattern": pattern}),
    "max": max,
    "min": min,
    "noon": lambda days=0: f"{today(days)}T12:00:00Z",
    "number": number,
    "round": rounded,
    "same": same,
    "sorted": sorted,
    "str": text,
    "sum": lambda items: sum(map(number, items), Decimal(0)),
    "today": today,
    "trim": str.strip,
}
