"""What a run created and has yet to remove."""

from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from restwright.runner.budget import Budget
from restwright.runner.content import Mark
from restwright.runner.journal import JOURNALS, Entry, Journal
from restwright.scenario import Step
from restwright.scenario.report import to_json

__all__ = ["JOURNALS", "Entry", "Ledger"]

_MAX_CLOSED = 2000


class Ledger:
    def __init__(
        self, url: str, budget: Budget, folder: Path | None, warn: Callable[[str], None] = lambda text: None
    ) -> None:
        self.open: dict[str, Entry] = {}
        self.closed: OrderedDict[str, Entry] = OrderedDict()  # the latest that were removed
        self.created = 0
        self.lasting: Counter[str] = Counter()  # records that cannot be removed, by the operation that made them
        self.read_first: set[str] = set()  # removals that were seen to need the record's present version
        self.controls: list[str] = []  # paths whose answer shows that the service is itself
        self.journal = Journal(folder and Journal.new_path(folder), url, warn)
        self._budget = budget
        self._has_controls = False

    @property
    def left(self) -> list[str]:
        return [entry.address for entry in self.open.values()]

    @property
    def removed(self) -> int:
        return max(0, self.created - len(self.open))

    def add(self, entry: Entry) -> None:
        if entry.path not in self.open:
            self.created += 1
            self._enter(entry)

    def resume(self, journal: Path, entries: dict[str, Entry]) -> None:
        """Take over the journal of a run that was killed."""
        for entry in entries.values():
            self.add(entry)
        self.journal.path = journal

    def _enter(self, entry: Entry) -> None:
        self.open[entry.path] = entry
        self.closed.pop(entry.path, None)
        parents = self.parents_of(entry.path)
        for parent in parents:
            parent.children.add(entry.path)
        if entry.undo:
            look = entry.undo.look
            reads_first = entry.undo.operation in self.read_first or (look is not None and look.is_needed)
            self.keep_back(entry, 2 if reads_first else 1)
            self.journal.write(_line(entry))
            if self.controls and not self._has_controls:
                self._has_controls = True
                self.journal.write({"controls": self.controls})
        elif not any(parent.undo for parent in parents):
            self.note_lasting(entry)
            self.keep_back(entry, entry.is_sought)

    def parents_of(self, path: str) -> list[Entry]:
        prefixes = (path[:end] for end, character in enumerate(path) if character == "/")
        return [self.open[prefix] for prefix in prefixes if prefix in self.open]

    def mark(self, entry: Entry, more: Mark) -> None:
        if entry.mark and entry.undo:
            entry.mark.add(more)
            self.journal.write({"marked": entry.path, "mark": vars(more)})

    def move(self, entry: Entry, path: str, undo: Step | None, mark: Mark | None) -> None:
        former = replace(entry, former=None)
        self._close(entry)
        del self.closed[entry.path]
        entry.path, entry.undo, entry.mark, entry.former = path, undo, mark, former
        self._enter(entry)

    def revive(self, path: str) -> Entry | None:
        """A record that was removed is there after all."""
        entry = self.closed.get(path)
        if entry:
            self._enter(entry)
        return entry

    def give_up(self, entry: Entry) -> None:
        """Nothing more can be done for it, although it is still there."""
        self._strike(entry)
        entry.undo = None
        if self.open.get(entry.path) is entry and not any(parent.undo for parent in self.parents_of(entry.path)):
            self.note_lasting(entry)

    def remove(self, path: str, with_children: bool = False) -> list[str]:
        """Children that cannot be removed on their own are taken to go with it. Returns their paths."""
        entry = self.open.get(path)
        if entry is None:
            return []
        gone = []
        for child in [self.open[other] for other in entry.children if other in self.open]:
            child.is_orphan = True
            if with_children or not child.undo or child.attempts:
                self._close(child)
                gone.append(child.path)
        self._close(entry)
        return gone

    def discard(self, path: str) -> None:
        """It was not a creation of this run after all."""
        if path in self.open:
            self.created -= 1
            self._close(self.open[path])
            del self.closed[path]

    def close(self) -> None:
        self.journal.close(keep=any(entry.undo for entry in self.open.values()))

    def _close(self, entry: Entry) -> None:
        self.closed[entry.path] = self.open.pop(entry.path)
        if len(self.closed) > _MAX_CLOSED:
            self.closed.popitem(last=False)
        for parent in self.parents_of(entry.path):
            parent.children.discard(entry.path)
        self._strike(entry)
        if entry.lasts:
            entry.lasts = False
            self.lasting[entry.operation] -= 1

    def _strike(self, entry: Entry) -> None:
        self.keep_back(entry, 0)
        if entry.undo:
            self.journal.write({"removed": entry.path})

    def keep_back(self, entry: Entry, requests: int) -> None:
        self._budget.owed += requests - entry.cost
        entry.cost = requests

    def note_lasting(self, entry: Entry) -> None:
        if not entry.lasts:
            entry.lasts = True
            self.lasting[entry.operation] += 1


def _line(entry: Entry) -> dict[str, Any]:
    line: dict[str, Any] = {"created": entry.path, "undo": to_json(entry.undo)}
    if entry.mark:
        line["mark"] = vars(entry.mark)
    return line
