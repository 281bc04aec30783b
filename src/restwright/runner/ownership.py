"""Which addresses, keys and values are the run's own."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from restwright.runner.content import is_opaque, leaves, small_number, squashed
from restwright.scenario import Step

_REMEMBERED = 5000  # deleted records and absent addresses; older ones are treated as anybody's
_MAX_INQUIRIES = 5
_LONGEST_TEXT = 60


class Recent(set[str]):
    """A set that forgets its oldest members."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._order: deque[str] = deque()
        self._size = size

    def add(self, member: str) -> None:
        if member not in self:
            super().add(member)
            self._order.append(member)
            if len(self._order) > self._size:
                self.discard(self._order.popleft())


@dataclass(eq=False)
class Record:
    kind: str
    path: str
    keys: list[str]
    is_deleted: bool = False
    deletion: int = 0  # the count of the run's deletions, with its own


@dataclass
class Numbering:
    """Whether a number that the run gave up may go to another client's record.

    A service that reuses numbers fills its gaps, so when it gives us n, n - 1 is taken. If that is not a record of
    ours, one read decides: where it is free the service only counts upwards, and otherwise someone else is writing.
    """

    kind: str
    first: int
    only_counts_up: bool = False
    is_contested: bool = False
    gap: int = 0  # a number to read
    removal: Step | None = None  # of the record above the gap
    inquiries: int = _MAX_INQUIRIES


class Ownership:
    def __init__(self) -> None:
        self.made = Recent(20_000)  # values that unique() made
        self.written = Recent(_REMEMBERED)  # the other texts that writes have held
        self.absent = Recent(_REMEMBERED)  # addresses that were read and held nothing
        self.linked = Recent(_REMEMBERED)  # addresses under an own record at which a write has succeeded
        self.containers: set[str] = set()  # what the addresses of own records begin with, that is not the run's
        self.numberings: dict[str, Numbering] = {}
        self.others_write = False
        self.deletions = 0
        self._by_path: dict[str, Record] = {}
        self._by_key: dict[tuple[str, str], Record] = {}
        self._by_value: dict[str, Record] = {}
        self._deleted: deque[Record] = deque()

    def at(self, path: str) -> Record | None:
        return self._by_path.get(path)

    def keyed(self, kind: str, key: Any) -> Record | None:
        return self._by_key.get((kind, str(key)))

    def is_key(self, value: Any) -> bool:
        return str(value) in self._by_value

    def is_unique(self, value: Any) -> bool:
        """Whether only this run can have brought this value into the world."""
        text = str(value)
        return (len(text) >= 6 and text in self.made) or (text in self._by_value and is_opaque(text))

    def unique_in(self, value: Any) -> list[str]:
        """The values in it that `unique()` made."""
        return [text for text in map(str, leaves(value)) if len(text) >= 6 and text in self.made]

    def note_written(self, body: Any) -> None:
        for leaf in leaves(body):
            if isinstance(leaf, str) and leaf not in self.made:
                self.written.add(leaf[:_LONGEST_TEXT])

    def may_have_written(self, text: str) -> bool:
        """The service may have cut a text, or changed its case."""
        opening = squashed(text)[: _LONGEST_TEXT // 2]
        return any(opening in squashed(known) for known in (*self.written, *self.made))

    def adopt(self, kind: str, path: str, keys: list[Any]) -> None:
        record = Record(kind, path, [])
        self.add_keys(record, [str(key) for key in keys])
        if path:
            self._by_path[path] = record
            self._note_containers(path)

    def add_keys(self, record: Record, keys: list[str]) -> None:
        record.keys += keys
        for key in keys:
            self._by_key[record.kind, key] = self._by_value[key] = record

    def _note_containers(self, path: str) -> None:
        segments = path.split("/")
        for end in range(2, len(segments)):
            prefix = "/".join(segments[:end])
            if prefix in self._by_path or prefix in self.absent:
                break
            self.containers.add(prefix)

    def note_number(self, kind: str, number: int, removal: Step | None, deletions_before: int) -> None:
        """A new record got this number. One that another worker deleted meanwhile may still have been there."""
        numbering = self.numberings.setdefault(kind, Numbering(kind, number))
        below = self.keyed(kind, number - 1)
        was_free = below is None or (below.is_deleted and below.deletion <= deletions_before)
        if number > numbering.first and was_free and numbering.inquiries:
            numbering.gap, numbering.removal = number - 1, removal

    def fill_gap(self, kind: str, number: int) -> None:
        """The answers to two workers' creations may arrive in either order."""
        numbering = self.numberings.get(kind)
        if numbering and numbering.gap == number:
            numbering.gap = 0

    def numbering_in_doubt(self, record: Record) -> Numbering | None:
        """The numbering of a record's kind, if the record's number may pass to someone else."""
        numbering = self.numberings.get(record.kind)
        if numbering is None or numbering.only_counts_up or not any(map(small_number, record.keys[:1])):
            return None
        return numbering if numbering.gap or numbering.is_contested else None

    def note_deletion(self, path: str) -> None:
        record = self._by_path.get(path)
        if record and not record.is_deleted:
            self.deletions += 1
            record.is_deleted, record.deletion = True, self.deletions
            self._deleted.append(record)
        if len(self._deleted) > _REMEMBERED:
            oldest = self._deleted.popleft()
            if oldest.is_deleted:
                self._forget(oldest)

    def disown(self, path: str) -> None:
        if path in self._by_path:
            self._forget(self._by_path[path])

    def disown_all_but(self, paths: set[str]) -> None:
        """Forget every record that may have lost its address to another."""
        for record in {*self._by_path.values(), *self._by_key.values()}:
            if record.path not in paths and not any(map(self.is_unique, record.keys[:1])):
                self._forget(record)
        self.absent.clear()
        self.linked.clear()
        self.numberings.clear()

    def deleted_paths(self) -> list[str]:
        return [record.path for record in self._deleted if record.is_deleted]

    def _forget(self, record: Record) -> None:
        if self._by_path.get(record.path) is record:
            del self._by_path[record.path]
        for key in record.keys:
            if self._by_key.get((record.kind, key)) is record:
                del self._by_key[record.kind, key]
            if self._by_value.get(key) is record:
                del self._by_value[key]
