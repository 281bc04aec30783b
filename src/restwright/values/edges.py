"""The values that break real code: valid ones on the edge, and invalid ones just past it."""

import random
from collections.abc import Iterator
from typing import Any

from restwright.readers.forms import date_kind
from restwright.spec import Schema
from restwright.values.markers import RelativeDate, Unique, plain
from restwright.values.valid import Values, number_range
from restwright.words import singular

LONGEST_TEXT = 5000
_OFFSET = "-09:30"  # hardly that of the service itself, so a dropped offset shows
_UNICODE = "Zoë 東京 🙂 ??????"
_PUNCTUATION = 'O\'Neil "q" a+b & 5\\% ??????'


def edge_values(schema: Schema, name: str, rng: random.Random) -> list[Any]:
    """Valid values, those most likely to be mishandled first."""
    found: list[Any] = []
    for value in _edges(schema, name, rng):
        if value not in found and schema.accepts(plain(value)):
            found.append(value)
    return found


def _edges(schema: Schema, name: str, rng: random.Random) -> Iterator[Any]:
    if schema.enum:
        yield from reversed(schema.enum[:8])
    elif schema.type == "boolean":
        yield from (True, False)
    elif schema.type in ("integer", "number"):
        low, high = number_range(schema)
        yield from (0, 19.99) if schema.type == "number" else (0,)
        yield from (bound for bound in (low, high) if bound is not None and abs(bound) < 2**31)
    elif schema.type == "array":
        yield []
        yield from _several(schema.items, singular(name), rng)
    elif kind := date_kind(name, schema):
        yield RelativeDate.of(400, kind == "date-time", _OFFSET if schema.get("format") == "date-time" else "")
    elif schema.type == "string" and not schema.get("format"):
        yield Unique.of(_UNICODE, rng)
        yield Unique.of(_PUNCTUATION, rng)
        if 0 < (longest := schema.get("maxLength", 0)) <= LONGEST_TEXT:
            yield Unique.of("??????".ljust(longest, "x")[:longest], rng)
        yield ""


def _several(item: Schema, name: str, rng: random.Random) -> Iterator[list[Any]]:
    """A list of different members: code that keeps only the first or the last is right about a list of one."""
    if item.type in ("string", "integer", "number"):
        values, members = Values(rng.getrandbits(32)), list[Any]()
        while len(members) < 3 and (member := values.other(item, name or "item", *members)) is not None:
            members.append(member)
        yield from [members] if len(members) > 1 else ()


def invalid_values(schema: Schema, rng: random.Random) -> list[tuple[str, Any]]:
    """Pairs of a keyword and a value that breaks it."""
    return [(keyword, value) for keyword, value in _breaches(schema, rng) if not schema.accepts(plain(value))]


def _breaches(schema: Schema, rng: random.Random) -> Iterator[tuple[str, Any]]:
    if schema.enum:
        yield "enum", "unlisted" if schema.type == "string" else 9871
    elif schema.type in ("integer", "number"):
        low, high = number_range(schema)
        if low is not None and abs(low) < 2**31:
            yield "minimum", low - 1
        if high is not None and abs(high) < 2**31:
            yield "maximum", high + 1
    elif schema.type == "string":
        if (longest := schema.get("maxLength", LONGEST_TEXT)) < LONGEST_TEXT:
            yield "maxLength", Unique.of("??????".ljust(longest + 1, "x")[: longest + 1], rng)
        if 0 < (shortest := schema.get("minLength", 0)) < LONGEST_TEXT:
            yield "minLength", "x" * (shortest - 1)
        if schema.get("format") in ("date", "date-time", "email", "uuid"):
            yield "format", Unique.of("malformed??????", rng)
        elif "pattern" in schema.flat:
            yield "pattern", Unique.of("! ??? ~", rng)
    elif schema.type == "array" and schema.get("minItems"):
        yield "minItems", []
    if schema.type:
        yield "type", {"unexpected": 1} if schema.type == "string" else "unexpected"
