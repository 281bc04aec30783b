"""Where an input is in a request."""

import re
from collections.abc import Iterator
from typing import Any

from restwright.scenario import is_ref
from restwright.spec import Operation

Place = tuple[str, ...]  # such as ("query", "limit") or ("body", "lines", EACH, "product")
EACH = "*"  # every item of a list
BODY: Place = ("body",)
_DOT = re.compile(r"(?<!\\)\.")


def spell(place: Place) -> str:
    if place[0] != "body":
        return ".".join(place)
    return ".".join(part.replace(".", "\\.") for part in place)


def place_of(spelled: str) -> Place:
    location, _, name = spelled.partition(".")
    if location != "body":
        return location, name
    return tuple(part.replace("\\.", ".") for part in _DOT.split(spelled))


def subject_of(operation: Operation, place: Place) -> str:
    """How a fact names an input."""
    return f"{operation.name} {spell(place)}"


def is_within(place: Place, outer: Place) -> bool:
    return place[: len(outer)] == outer


def holders(value: Any, keys: Place) -> Iterator[dict[str, Any]]:
    """The objects that lie at these keys of a value, one for each item of the lists on the way."""
    if not keys:
        if isinstance(value, dict) and not is_ref(value):
            yield value
    elif keys[0] == EACH and isinstance(value, list):
        for item in value:
            yield from holders(item, keys[1:])
    elif isinstance(value, dict) and keys[0] in value:
        yield from holders(value[keys[0]], keys[1:])


def is_present(request: dict[str, Any], place: Place) -> bool:
    return any(place[-1] in holder for holder in holders(request, place[:-1]))
