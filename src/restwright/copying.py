"""Copies of dataclasses, for the code that runs for every request."""

from typing import Any, TypeVar

T = TypeVar("T")


def altered(original: T, /, **changes: Any) -> T:
    """As `dataclasses.replace`, several times faster. The class must have no slots and compute nothing when made."""
    copy = object.__new__(type(original))
    vars(copy).update(vars(original), **changes)
    return copy
