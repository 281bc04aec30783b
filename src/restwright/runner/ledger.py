"""What a run created and has yet to remove, with a journal on disk that survives a kill."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from restwright.errors import RestwrightError
from restwright.files import read_text
from restwright.runner.budget import Budget
from restwright.scenario import Step
from restwright.scenario.report import from_json, to_json

JOURNALS = Path(".restwright/journals")
FORMAT = 1


@dataclass(eq=False)
class Entry:
    path: str
    undo: Step | None  # with plain values, so that it needs no other step
    attempts: int = 0


class Ledger:
    def __init__(self, url: str, budget: Budget, folder: Path | None) -> None:
        self.open: dict[str, Entry] = {}
        self.created = 0
        self.journal: Path | None = folder and folder / f"{time.time_ns()}-{os.getpid()}.jsonl"
        self._closed: dict[str, Entry] = {}
        self._url, self._budget = url, budget
        self._file: IO[str] | None = None

    def add(self, entry: Entry) -> None:
        if entry.path not in self.open:
            self.open[entry.path] = entry
            self.created += self._closed.pop(entry.path, None) is None or entry.attempts == 0
            self._budget.owed += entry.undo is not None
            if entry.undo:
                self._write({"created": entry.path, "undo": to_json(entry.undo)})

    def resume(self, journal: Path, entries: list[Entry]) -> None:
        """Take over the journal of a run that was killed."""
        self.open = {entry.path: entry for entry in entries}
        self.journal, self._file = journal, journal.open("a", encoding="utf-8", buffering=1)
        print(file=self._file)  # its last line may be cut short

    def revive(self, path: str) -> None:
        """A record that was removed is there after all."""
        if (entry := self._closed.get(path)) and entry.attempts < 2:
            entry.attempts += 1
            self.add(entry)

    def give_up(self, entry: Entry) -> None:
        """Nothing more can be done for it, although it is still there."""
        if entry.undo:
            self._budget.owed -= 1
            self._write({"removed": entry.path})
            entry.undo = None

    def remove(self, path: str, with_children: bool = False) -> None:
        paths = [
            other
            for other, entry in self.open.items()
            if other.startswith(f"{path}/") and (with_children or not entry.undo or entry.attempts)
        ]
        for gone in [path, *paths] if path in self.open else []:
            entry = self._closed[gone] = self.open.pop(gone)
            if entry.undo:
                self._budget.owed -= 1
                self._write({"removed": gone})
        if len(self._closed) > 2000:
            self._closed = dict(list(self._closed.items())[-1000:])

    def discard(self, path: str) -> None:
        """It was not a creation of this run after all."""
        self.created -= path in self.open
        self.remove(path)
        self._closed.pop(path, None)

    def close(self) -> None:
        if self._file and self.journal:
            self._file.close()
            if not any(entry.undo for entry in self.open.values()):
                self.journal.unlink(missing_ok=True)
                with suppress(OSError):
                    self.journal.parent.rmdir()
                    self.journal.parent.parent.rmdir()

    def _write(self, line: dict[str, Any]) -> None:
        try:
            if self.journal and not self._file:
                self.journal.parent.mkdir(parents=True, exist_ok=True)
                self._file = self.journal.open("a", encoding="utf-8", buffering=1)
                print(json.dumps({"format": FORMAT, "url": self._url}), file=self._file)
            if self._file:
                print(json.dumps(line), file=self._file)
        except OSError:  # a read-only folder or a full disk must not stop the clean-up itself
            self.journal = self._file = None


def read_journal(path: Path) -> tuple[str, list[Entry]]:
    """The service, and what is still to be removed from it."""
    lines = []
    for text in read_text(path, "journal", limit=2**30).splitlines():
        with suppress(ValueError, RecursionError):  # a kill can cut the last line short
            lines.append(json.loads(text))
    if not lines or not all(isinstance(line, dict) for line in lines) or lines[0].get("format") != FORMAT:
        raise RestwrightError(f"{path} is not a journal of this version.", "Upgrade restwright, or delete the file.")
    entries = {}
    for line in lines[1:]:
        if not isinstance(record := line.get("created", line.get("removed")), str):
            raise RestwrightError(f"{path} has a line that names no record.", "Take the line out, or delete the file.")
        if "created" in line:
            entries[record] = Entry(record, from_json(Step, line.get("undo"), str(path)))
        else:
            entries.pop(record, None)
    return str(lines[0].get("url", "")), list(entries.values())
