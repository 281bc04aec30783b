"""The execution memory: values that worked and reflections on what did not, kept between runs."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from restwright.agents.briefing import one_line
from restwright.agents.ranking import ranked
from restwright.errors import RestwrightError
from restwright.files import write_text

BEST_VALUES = 10
_MAX_VALUES, _MAX_REFLECTIONS = 1000, 5  # in all; for each operation


class _Stored(BaseModel):
    format: Literal[1] = 1
    values: list[tuple[str, str, str]] = []  # operation, input, value
    reflections: dict[str, list[str]] = {}


class ExecutionMemory:
    """A file that cannot be read, such as that of a newer version, is left as it is, and the memory starts empty."""

    def __init__(self, path: Path, redact: Callable[[str], str] = str) -> None:
        self._path, self._redact, self._stored = path, redact, _Stored()
        self.unreadable = False
        try:
            self._stored = _Stored.model_validate_json(path.read_bytes())
        except (OSError, ValueError):
            self.unreadable = path.exists()

    def remember(self, operation: str, name: str, value: str) -> None:
        if len(value) <= 200 and value.isprintable() and self._redact(value) == value:
            entry = (operation, name, value)
            self._stored.values = [*(old for old in self._stored.values if old != entry), entry][-_MAX_VALUES:]

    def reflect(self, operation: str, reflection: str) -> None:
        text = one_line(self._redact(reflection), 400)
        kept = [old for old in self._stored.reflections.get(operation, []) if old != text]
        self._stored.reflections[operation] = [*kept, text][-_MAX_REFLECTIONS:]

    def values(self, query: str) -> list[str]:
        """The best by BM25, from any operation; of equally good ones, the latest."""
        entries = self._stored.values[::-1]
        texts = (f"{name} {name} {operation} {value}" for operation, name, value in entries)
        best = ranked(query, texts, ignored=("body", "query", "path"))
        return list(dict.fromkeys(f"{entries[index][1]}: {entries[index][2]}" for index in best))[:BEST_VALUES]

    def reflections(self, operation: str) -> list[str]:
        return [f"{operation}: {text}" for text in self._stored.reflections.get(operation, [])]

    def save(self) -> None:
        if not self.unreadable and self._stored != _Stored():
            with suppress(RestwrightError):
                write_text(self._path, self._stored.model_dump_json(indent=1))
