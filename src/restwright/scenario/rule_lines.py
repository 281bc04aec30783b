"""The line of the rules file on which a key stands. No TOML parser keeps it."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

Location = Sequence[str | int]  # such as ("scenario", 0, "steps", 2, "user")
_MARK = "restwright_mark"


def line_of(text: str, location: Location) -> int:
    """For a key that is not there, the line of the table that lacks it. 0 if there is none either."""
    with suppress(LookupError, TypeError):
        value = _at(tomllib.loads(text), location)
        if isinstance(location[-1], int):
            location = [*location, next(iter(value))]
        if line := _line_of_key(text, location[:-1], str(location[-1])):
            return line
    return line_of(text, location[:-1]) if len(location) > 1 else 0


def _line_of_key(text: str, table: Location, key: str) -> int:
    """Rename each occurrence in turn, and see whether the new name turns up in that table."""
    for match in re.finditer(rf"(?<![\w-]){re.escape(key)}(?=[\"']?\s*[=.\]])", text):
        marked = text[: match.start()] + _MARK + text[match.end() :]
        with suppress(ValueError, LookupError, TypeError):
            if _MARK in _at(tomllib.loads(marked), table):
                return text.count("\n", 0, match.start()) + 1
    return 0


def _at(data: Any, location: Location) -> Any:
    for key in location:
        data = data[key]
    return data
