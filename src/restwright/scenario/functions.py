"""The functions and methods of the check language."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from itertools import pairwise
from typing import Any
from urllib.parse import unquote, urlsplit

from restwright.scenario.sameness import changed, same
from restwright.scenario.values import (
    MISSING,
    Inconclusive,
    Members,
    amount,
    date,
    equal,
    is_number,
    number,
    text,
    whole,
)
from restwright.spec.schema import compile_schema

__all__ = ["FUNCTIONS", "METHODS", "MISSING", "Inconclusive", "changed", "equal", "find", "is_number", "same", "today"]

_MAX_RANGE = 100_000


def today(days: Any = 0) -> str:
    return (datetime.now(UTC) + timedelta(whole(days))).date().isoformat()


def noon(days: Any = 0, offset: str = "Z") -> str:
    """Noon UTC on a day, written in an offset such as `+05:30`."""
    moment = f"{today(days)}T12:00:00"
    if offset == "Z":
        return f"{moment}Z"
    zone = datetime.strptime(offset, "%z").tzinfo
    return date(moment).astimezone(zone).isoformat()


def rounded(value: Any, places: Any = 0) -> Decimal:
    return number(value).quantize(Decimal(1).scaleb(-whole(places)), ROUND_HALF_UP)


def find(items: Any, key: str, value: Any) -> Any:
    """The first item whose key has this value, or `missing`."""
    if not isinstance(items, list):
        raise Inconclusive("there is no list to search")
    wanted = text(value)
    for item in items:
        if isinstance(item, dict) and key in item and text(item[key]) == wanted:
            return item
    return MISSING


def distinct(items: Any) -> list[Any]:
    return list({repr(item): item for item in items}.values())


def ascending(items: Any) -> bool:
    return all(left <= right for left, right in pairwise(items))


def conforms(value: Any, schema: Any) -> bool:
    return value is MISSING or bool(_validator(json.dumps(schema)).is_valid(value))


@lru_cache(maxsize=512)
def _validator(schema: str) -> Any:
    return compile_schema(json.loads(schema))


def _range(*bounds: Any) -> list[int]:
    numbers = range(*map(whole, bounds))
    if len(numbers) > _MAX_RANGE:
        raise Inconclusive("the range is too long")
    return list(numbers)


def _affixes(wanted: Any) -> Any:
    return tuple(wanted) if isinstance(wanted, list) else wanted


def _count(within: Any, wanted: Any) -> int:
    if isinstance(within, list):
        return sum(equal(item, wanted) for item in within)
    return str.count(within, wanted)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda value: abs(number(value)),
    "all": all,
    "any": any,
    "ascending": ascending,
    "bool": bool,
    "changed": changed,
    "conforms": conforms,
    "date": date,
    "descending": lambda items: ascending(list(items)[::-1]),
    "distinct": distinct,
    "enumerate": lambda items: [[index, item] for index, item in enumerate(items)],
    "find": find,
    "float": amount,
    "int": whole,
    "last_segment": lambda url: unquote(urlsplit(str.strip(url)).path.rstrip("/").rpartition("/")[2]),
    "len": len,
    "list": list,
    "lower": str.lower,
    # The validator's engine bounds backtracking; Python's does not.
    "matches": lambda value, pattern: conforms(str.strip(value, ""), {"pattern": pattern}),
    "max": max,
    "min": min,
    "noon": noon,
    "now": lambda: datetime.now(UTC),
    "number": number,
    "range": _range,
    "reversed": lambda items: list(items)[::-1],
    "round": rounded,
    "same": same,
    "set": Members,
    "sorted": lambda items, *, reverse=False: sorted(items, reverse=bool(reverse)),
    "str": text,
    "sum": lambda items: sum(map(amount, items), Decimal(0)),
    "today": today,
    "trim": str.strip,
    "zip": lambda *lists: [list(row) for row in zip(*lists, strict=False)],
}
METHODS: dict[str, Callable[..., Any]] = {
    "count": _count,
    "endswith": lambda value, wanted: str.endswith(value, _affixes(wanted)),
    "get": lambda holder, key, default=None: holder.get(key, default),
    "items": lambda holder: [[key, value] for key, value in dict.items(holder)],
    "keys": lambda holder: list(dict.keys(holder)),
    "lower": str.lower,
    "split": lambda value, separator=None: str.split(value, separator),
    "startswith": lambda value, wanted: str.startswith(value, _affixes(wanted)),
    "strip": str.strip,
    "upper": str.upper,
    "values": lambda holder: list(dict.values(holder)),
}
