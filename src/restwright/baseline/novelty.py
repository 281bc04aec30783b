"""Doing each thing once."""

from collections.abc import Hashable


class Novelty:
    def __init__(self) -> None:
        self._seen: set[Hashable] = set()

    def is_new(self, *what: Hashable) -> bool:
        """True the first time only."""
        is_new = what not in self._seen
        self._seen.add(what)
        return is_new
