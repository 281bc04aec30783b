"""The sorts of valid value that an input can take. Conditional faults hide behind one of them."""

import random
from collections.abc import Iterator
from typing import Any

from restwright.scenario import ref
from restwright.spec import Schema
from restwright.values import Unique
from restwright.values.markers import plain
from restwright.values.valid import number_range

_LONGEST_TEXT = 5000
_TEXTS = {
    "unicode": ["Zoë 東京 🙂 ??????", "Ångström Straße ??????"],
    "punctuation": ['O\'Neil, "q" a+b & 5\\% ??????', "a_b/c <d> ??????"],
    "capitals": ["Mixed Case ??????", "UPPER^^^^^^"],
    "digits": ["00########"],
    "lines": ["one ??????\ntwo"],
}
_NUMBERS: dict[str, list[float]] = {
    "zero": [0],
    "one": [1],
    "units": [2, 3, 4, 5, 7, 9],
    "tens": [10, 12, 25, 33, 48, 99],
    "hundreds": [100, 120, 250, 333, 999],
    "thousands": [1000, 1999, 12500, 100000],
    "cents": [19.99, 0.29, 1.15, 4.35, 8.2, 0.07],  # each loses a cent if it is cut off after multiplying by 100
}
# The hour at which a span starts and ends, and its offset from UTC. The last two cross midnight in UTC.
_CLOCKS = {
    "utc": ("09:00:00", "10:00:00", "Z"),
    "offset": ("10:30:00", "12:00:00", "+02:00"),
    "evening": ("21:00:00", "23:30:00", "-08:00"),
    "night": ("01:00:00", "03:00:00", "+05:30"),
}
CALENDARS = (*_CLOCKS, "days", "past")


def variants(schema: Schema, rng: random.Random) -> dict[str, list[Any]]:
    """Valid values of a scalar, by the name of their sort."""
    found = {
        sort: [value for value in values if schema.accepts(plain(value))] for sort, values in _candidates(schema, rng)
    }
    return {sort: values for sort, values in found.items() if values}


def is_decimal_text(schema: Schema) -> bool:
    """Money is often a string of digits."""
    if schema.type != "string" or schema.enum:
        return False
    return schema.get("format") == "decimal" or (schema.accepts("12.50") and not schema.accepts("ab.cd"))


def is_numeric(schema: Schema) -> bool:
    is_a_number = schema.type in ("integer", "number") or _is_whole_text(schema)
    return (is_a_number and not schema.enum) or is_decimal_text(schema)


def _is_whole_text(schema: Schema) -> bool:
    """64 bits do not fit into every client's numbers."""
    return schema.type == "string" and schema.get("format") in ("int64", "uint64")


def as_number(value: float, schema: Schema) -> Any:
    """A number in the form that a schema asks for."""
    if _is_whole_text(schema):
        return str(int(value))
    if schema.type == "string":
        return f"{value:.2f}"
    return int(value) if value == int(value) else round(value, 2)


def moment(kind: str, calendar: str, day: int, is_end: bool) -> Any:
    """One end of a short span that starts on a day counted from today."""
    start, end, offset = _CLOCKS.get(calendar, _CLOCKS["utc"])
    if calendar == "past":
        day = -day - 10
    if is_end and (kind == "date" or calendar == "days"):
        day += 2 + day % 5
    if kind == "date":
        return ref(f"today({day})")
    return ref(f"today({day}) + 'T{end if is_end else start}{offset}'")


def _candidates(schema: Schema, rng: random.Random) -> Iterator[tuple[str, list[Any]]]:
    if schema.enum:
        yield from ((f"={member}", [member]) for member in schema.enum[:24])
    elif schema.type == "boolean":
        yield from (("true", [True]), ("false", [False]))
    elif is_numeric(schema):
        yield from ((sort, [as_number(n, schema) for n in numbers]) for sort, numbers in _NUMBERS.items())
        for sort, bound in zip(("least", "most"), number_range(schema), strict=True):
            if bound and abs(bound) < 2**31:
                yield sort, [as_number(bound, schema)]
    elif schema.type == "string" and not schema.get("format"):
        yield from ((sort, [Unique.of(text, rng) for text in texts]) for sort, texts in _TEXTS.items())
        yield "empty", [""]
        longest = schema.get("maxLength", 300)
        if 6 < longest <= _LONGEST_TEXT:
            yield "longest", [Unique.of("??????".ljust(longest, "x"), rng)]
