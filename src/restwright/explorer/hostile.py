"""The values that make services crash, the most telling first."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.explorer.variants import as_number, is_numeric
from restwright.readers.forms import UUID_TEMPLATE, date_kind
from restwright.scenario import MISSING, ref
from restwright.spec import Schema
from restwright.values import Unique, invalid_values
from restwright.values.valid import number_range

_LONG = "??????".ljust(300, "x")
_UNICODE_KEY = "??????é東🙂"
_WRONG_TYPES: dict[str, list[Any]] = {
    "string": [12345678901, ["x"], {"a": 1}, True],
    "integer": ["abc", 1.5, [1], {"a": 1}],
    "number": ["abc", [1], "NaN", {"a": 1}],
    "boolean": ["maybe", 2, []],
    "array": ["abc", {"a": 1}, [None], [[]], 7654321098],
    "object": ["abc", [], 7654321098],
    "": [[], {"a": None}, 7654321098],
}


@dataclass(frozen=True)
class Hostile:
    sort: str
    value: Any
    rank: int = 1  # every input gets its values of rank 0 before any gets those of rank 1
    is_huge: bool = False  # a service may take it for an amount of work


def hostile_values(schema: Schema, name: str, location: str, required: bool, rng: random.Random) -> list[Hostile]:
    found = list(_by_type(schema, name, rng))
    found += [Hostile(keyword, value, 0) for keyword, value in invalid_values(schema, rng) if keyword != "type"]
    if location == "body":
        found.append(Hostile("null", None, 0))
        wrong = _WRONG_TYPES.get(schema.type, [])
        found += [Hostile("type", value, 1 + min(index, 2)) for index, value in enumerate(wrong)]
    elif schema.type in ("integer", "number", "boolean"):
        found += [
            Hostile("type", "abc"),
            Hostile("empty", "", 2),
            Hostile("type", "1.5e400", 3),
            Hostile("type", "²", 3),
        ]
    if location == "query" and schema.type != "array":
        found.append(Hostile("twice", ["1", "2"], 3))
    if required and location != "path":
        found.append(Hostile("required", MISSING))
    distinct: dict[str, Hostile] = {}
    for hostile in found:
        distinct.setdefault(repr(getattr(hostile.value, "template", hostile.value)), hostile)
    return list(distinct.values())


def hostile_keys(is_number: bool, writes: bool) -> list[Hostile]:
    """For a key in a path or a reference. In a write it must be one that no record can have."""
    found = [
        Hostile("unknown", ref("int(unique('2########'))" if is_number else f"unique({UUID_TEMPLATE!r})"), 0),
        Hostile("malformed", ref("unique('x-??????')")),
        Hostile("huge", 2**63 + 11),
        Hostile("negative", -987654321, 2),
        Hostile("nul", ref("unique('??????') + '\\x00é'"), 2),
        Hostile("long", ref(f"unique({_LONG!r})"), 3),
    ]
    if not is_number:
        found.append(Hostile("unicode", ref(f"unique({_UNICODE_KEY!r})"), 2))
    return found if writes else [*found, Hostile("zero", 0, 2), Hostile("special", "%'\"[(*\\", 2)]


def new_keys(rng: random.Random) -> list[Hostile]:
    """For a key that the client chooses. Each still passes for one segment of a path, so its record can be removed."""
    templates = {"long": _LONG, "unicode": _UNICODE_KEY, "special": "??????' (x)"}
    return [Hostile(sort, Unique.of(template, rng)) for sort, template in templates.items()]


def _by_type(schema: Schema, name: str, rng: random.Random) -> Iterator[Hostile]:
    if is_numeric(schema):
        yield from _numbers(schema)
    elif kind := date_kind(name, schema):
        yield from _dates(kind)
    elif schema.type == "array":
        yield Hostile("empty", [], 0)
    elif schema.type == "object":
        yield Hostile("empty", {})
        yield Hostile("odd keys", {"": None, "a.b": {"$c": []}}, 2)
    elif schema.enum and schema.type == "string":
        yield Hostile("enum", str(schema.enum[0]).swapcase(), 2)
        yield Hostile("empty", "", 2)
    elif schema.type in ("string", ""):
        yield from _texts(schema, rng)


def _numbers(schema: Schema) -> Iterator[Hostile]:
    yield Hostile("negative", as_number(-1, schema), 0)
    yield Hostile("zero", as_number(0, schema), 0)
    low, high = number_range(schema)
    for sort, bound in (("least", low), ("most", high)):
        if bound and abs(bound) < 2**31:
            yield Hostile(sort, as_number(bound, schema))
    bounded = high is not None and high < 2**31 - 1  # then one value past the bound says it all
    for value, rank in ((2**31 - 1, 1), (2**63, 1), (2**31, 2), (2**63 - 1, 2), (-(2**31) - 1, 3), (-(2**63), 3)):
        yield Hostile("huge", as_number(value, schema), 3 if bounded else rank, is_huge=True)
    if schema.type != "integer":
        yield Hostile("tiny", "0.001" if schema.type == "string" else 1e-9, 2)
        yield Hostile("huge", "1e400" if schema.type == "string" else 1e308, 2, is_huge=True)


def _dates(kind: str) -> Iterator[Hostile]:
    clock = "" if kind == "date" else "T12:00:00Z"
    yield Hostile("impossible", f"2031-02-30{clock}", 0)
    yield Hostile("past", ref(f"today(-400) + {clock!r}"))
    yield Hostile("future", ref(f"today(400) + {clock!r}"))
    yield Hostile("leap day", f"2032-02-29{clock}")
    yield Hostile("month end", f"2031-12-31{clock}", 2)
    yield Hostile("last", "9999-12-31" + (clock and "T23:59:59-12:00"), 2, is_huge=True)
    yield Hostile("first", "0001-01-01" + (clock and "T00:00:00+14:00"), 2, is_huge=True)
    yield Hostile("other form", ref("today(9) + 'T12:00:00'"), 0 if clock else 2)
    yield Hostile("other form", ref("today(9)" if clock else "noon(9)"), 2)
    yield Hostile("empty", "", 2)


def _texts(schema: Schema, rng: random.Random) -> Iterator[Hostile]:
    yield Hostile("empty", "", 0)
    yield Hostile("special", Unique.of("??????'\"\\%_[(*{\\\\", rng), 0)
    yield Hostile("nul", ref("unique('??????') + '\\x00'"))
    yield Hostile("blank", "   ")
    yield Hostile("unicode", Unique.of("??????İß🙂\u202e", rng))
    longest = schema.get("maxLength", 2**31)
    if longest > 5000:
        yield Hostile("long", Unique.of(_LONG, rng))
        yield Hostile("very long", Unique.of("??????".ljust(5000, "x"), rng), 2)
    elif longest > 6:
        yield Hostile("most", Unique.of("??????".ljust(longest, "x"), rng))
    yield Hostile("surrogate", ref("unique('??????') + '\\ud83d'"), 3)
    yield Hostile("line break", Unique.of("???\r\n???", rng), 3)
    yield Hostile("numeral", "-1", 3)
