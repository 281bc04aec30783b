"""The values of the check language: JSON, `missing`, decimal numbers, times and sets."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

NUMERAL = re.compile(r"-?\d{1,40}(\.\d{1,40})?")
_MAX_DIGITS = 400
_NUMBERS = (int, float, Decimal)


class Inconclusive(Exception):
    """The expression has no value for this data, so it proves nothing either way."""


class _Missing:
    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "missing"


MISSING: Any = _Missing()


class Members(list[Any]):
    """A set. Its members are distinct and in a fixed order, so that two sets are equal as lists are."""

    def __init__(self, items: Iterable[Any] = ()) -> None:
        by_identity = {identity(item): item for item in items}
        super().__init__(by_identity[key] for key in sorted(by_identity))

    @property
    def identities(self) -> set[str]:
        return set(map(identity, self))


class Headers(dict[str, Any]):
    """Its names are found in any case."""

    def get(self, name: Any, default: Any = None) -> Any:
        wanted = str(name).lower()
        in_any_case = next((value for key, value in self.items() if key.lower() == wanted), default)
        return super().get(name, in_any_case)

    def __contains__(self, name: object) -> bool:
        return self.get(name, MISSING) is not MISSING


def identity(value: Any) -> str:
    """A text that equal values have in common, and others do not."""
    if is_number(value):
        return str(number(value).as_integer_ratio())
    if isinstance(value, list):
        return f"[{','.join(map(identity, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key!r}:{identity(value[key])}' for key in sorted(value))}}}"
    return repr(value.astimezone(UTC) if isinstance(value, datetime) else value)


def is_number(value: Any) -> bool:
    return isinstance(value, _NUMBERS) and not isinstance(value, bool)


def number(value: Any) -> Decimal:
    """Arithmetic is decimal, so that 0.1 + 0.2 is 0.3."""
    if is_number(value) or (isinstance(value, str) and NUMERAL.fullmatch(value)):
        return Decimal(str(value))
    raise Inconclusive(f"{value!r:.60} is not a number")


def amount(value: Any) -> Decimal:
    """As `number`, but true counts as 1 and false as 0."""
    return Decimal(value) if isinstance(value, bool) else number(value)


def whole(value: Any) -> int:
    exact = amount(value)
    if exact.adjusted() > _MAX_DIGITS:  # converting takes time in the square of the digits
        raise Inconclusive("the number is too large")
    return int(exact)


def date(value: Any) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is MISSING:
        raise Inconclusive("the value is missing")
    return str(value) if is_number(value) else json.dumps(value)


def equal(left: Any, right: Any) -> bool:
    if isinstance(left, str) or right is MISSING or right is None:
        return bool(left == right)
    if is_number(left) and is_number(right):
        return left == right or (type(left) is not type(right) and number(left) == number(right))
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(value, right[key]) for key, value in left.items())
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def part(value: Any, key: Any) -> Any:
    """`value[key]`, or `missing`."""
    if isinstance(value, dict):
        return value.get(key, MISSING)
    if isinstance(value, list | str) and is_number(key) and -len(value) <= key < len(value):
        return value[int(key)]
    return MISSING


def as_json(value: Any) -> Any:
    """For `json.dumps`: the form of a value that JSON does not have."""
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if not isinstance(value, Decimal):
        return None
    is_whole = value.is_finite() and value == value.to_integral_value() and value.adjusted() < 30
    return int(value) if is_whole else float(value)
