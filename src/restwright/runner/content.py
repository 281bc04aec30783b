"""Looking into requests and answers, and recognising a record by what it holds."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from restwright.scenario import MISSING

SMALL = 10**6  # a counter may have handed out any whole number below this
_OPAQUE = 20  # a key this long, such as a UUID, is given to no other record
_SELECTION = re.compile(r"\w+(\.[\w-]+|\['[^']*'\]|\[-?\d+\])*")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def leaves(value: Any, path: list[str] | None = None) -> Iterator[Any]:
    """The scalars in a value, or in the part of it at `path`. Lists are looked through."""
    if isinstance(value, list):
        for child in value:
            yield from leaves(child, path)
    elif isinstance(value, dict):
        if path:
            yield from leaves(value.get(path[0], MISSING), path[1:])
            return
        for child in value.values():
            if isinstance(child, (list, dict)):
                yield from leaves(child)
            elif child is not MISSING:
                yield child
    elif not path and value is not MISSING:
        yield value


def named_leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The scalars in a value, each with the name of the field that holds it."""
    if isinstance(value, list):
        for child in value:
            yield from named_leaves(child, name)
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from named_leaves(child, key)
    elif value is not MISSING:
        yield name, value


def records_in(body: Any, depth: int = 2) -> Iterator[dict[str, Any]]:
    """The records of a list, in whatever envelope."""
    if isinstance(body, list):
        yield from (item for item in body if isinstance(item, dict))
    elif isinstance(body, dict) and depth:
        for child in body.values():
            yield from records_in(child, depth - 1)


def route_of(expression: str) -> list[str]:
    """The names in an expression that only selects, such as `pet.body.tags[0].id`. Empty for any other."""
    if not _SELECTION.fullmatch(expression):
        return []
    return [name for name in re.findall(r"[^.\[\]']+", expression) if not name.lstrip("-").isdecimal()]


def small_number(value: Any) -> int:
    """The value as a key that a counter may have given, such as 3, 3.0 or "3". It is 0 if it cannot be one."""
    if isinstance(value, str):
        value = int(value) if len(value) < 10 and value.isdecimal() else 0
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return int(value) if is_whole and 0 < value < SMALL else 0


def is_opaque(text: str) -> bool:
    return len(text) >= _OPAQUE and " " not in text and any(map(str.isdigit, text))


def squashed(value: Any) -> str:
    """What is left of a text after a service has changed its case or made a slug of it."""
    return _NOT_ALPHANUMERIC.sub("", str(value)).casefold()


def holds_any(value: Any, texts: Iterable[str]) -> bool:
    wanted = list(map(squashed, texts))
    if not wanted:
        return False
    content = str(value)
    # Most often a text is there as it was sent, and the whole value need not be squashed.
    return any(map(content.__contains__, wanted)) or any(map(squashed(content).__contains__, wanted))


@dataclass
class Mark:
    """What tells a record from whichever other is given its address later."""

    texts: list[str] = field(default_factory=list)  # unique values that were written to it
    digests: list[int] = field(default_factory=list)  # of each field as last seen, for a record that holds no such text
    is_shown: bool = False  # an answer has shown it, so a record that lacks it is another

    @classmethod
    def of(cls, texts: list[str], answer: Any) -> "Mark":
        if holds_any(answer, texts):
            return cls(texts, is_shown=True)
        digests = _digests(answer)
        return cls(texts, sorted(digests) if len(digests) > 1 else [])  # a key alone tells nothing

    def add(self, later: "Mark") -> None:
        self.texts += later.texts
        self.digests = later.digests or self.digests
        self.is_shown = later.is_shown

    def is_on(self, record: Any) -> bool:
        return holds_any(record, self.texts) or (bool(self.digests) and _digests(record).issuperset(self.digests))


def _digests(record: Any) -> set[int]:
    return {zlib.crc32(ascii(pair).encode()) for pair in named_leaves(record)}
