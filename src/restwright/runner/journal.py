"""The file in which a run lists what it has yet to remove, so that the list survives a kill."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from restwright.errors import RestwrightError
from restwright.runner.content import Mark
from restwright.scenario import Step
from restwright.scenario.report import from_json

JOURNALS = Path(".restwright/journals")
FORMAT = 2  # format 1 has no marks and no controls


@dataclass(eq=False)
class Entry:
    """A record that the run created."""

    path: str  # what follows a # only keeps apart records that have no address
    undo: Step | None  # with plain values, so that it needs no other step
    mark: Mark | None = None  # None where no other record can be given this address
    operation: str = ""  # that created it
    key_source: tuple[str, ...] = ()  # where a write shows the key, such as ("body", "slug")
    attempts: int = 0  # at removing it
    failure: str = ""  # why the last of them did not work
    cost: int = 0  # requests that are kept back for that
    lasts: bool = False  # it cannot be removed, and will not go with a parent
    is_sought: bool = False  # its key is unknown, but the second look may find it and remove it
    is_orphan: bool = False  # its parent was deleted, after which "forbidden" means "gone"
    former: "Entry | None" = None  # where it was before an update, which may or may not have moved it
    children: set[str] = field(default_factory=set)

    @property
    def address(self) -> str:
        return self.path.partition("#")[0]


class Journal:
    """A journal that cannot be written must not stop the run, or its clean-up."""

    def __init__(self, path: Path | None, url: str, warn: Callable[[str], None]) -> None:
        self.path = path
        self.problem = ""
        self._url = url
        self._warn = warn
        self._file: IO[bytes] | None = None

    @staticmethod
    def new_path(folder: Path) -> Path:
        return folder / f"{time.time_ns()}-{os.getpid()}.jsonl"

    def write(self, line: dict[str, Any]) -> None:
        if self.path is None or self.problem:
            return
        try:
            self._file = self._file or self._open(self.path)
            self._file.write(json.dumps(line).encode() + b"\n")
            self._file.flush()
        except OSError as error:
            self.problem = f"the journal in {self.path.parent} cannot be written: {error.strerror}"
            self._warn(f"If this run is killed, `restwright clean` cannot finish its clean-up, because {self.problem}.")

    def _open(self, path: Path) -> IO[bytes]:
        path.parent.mkdir(parents=True, exist_ok=True)
        is_resumed = path.exists()  # then its last line may be cut short
        heading = "" if is_resumed else json.dumps({"format": FORMAT, "url": self._url})
        self._file = path.open("ab")
        self._file.write(heading.encode() + b"\n")
        return self._file

    def close(self, keep: bool) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
        if self.path and not keep:
            with suppress(OSError):
                self.path.unlink()
                self.path.parent.rmdir()
                self.path.parent.parent.rmdir()


@dataclass
class Pending:
    """What a journal says."""

    url: str = ""
    entries: dict[str, Entry] = field(default_factory=dict)
    controls: list[str] = field(default_factory=list)  # paths whose answer shows that the service is itself
    damaged: list[int] = field(default_factory=list)  # the numbers of lines that cannot be read


def read_journal(path: Path) -> Pending:
    """Damage costs only the lines that it is on."""
    try:
        lines = path.read_bytes().split(b"\n")
    except OSError as error:
        raise RestwrightError(f"The journal {path} cannot be read: {error.strerror}.", "Check its owner.") from None
    pending = Pending()
    for number, text in enumerate(lines, 1):
        try:
            line = json.loads(text) if text.strip() else None
        except (ValueError, RecursionError):
            if number < len(lines):  # a kill can cut the last line short
                pending.damaged.append(number)
            continue
        if isinstance(line, dict) and isinstance(line.get("format"), int) and line["format"] > FORMAT:
            raise RestwrightError(f"The journal {path} is of a newer version.", "Upgrade restwright.")
        if line is not None and not _take_in(line, pending):
            pending.damaged.append(number)
    return pending


def _take_in(line: Any, pending: Pending) -> bool:
    """Whether the line made sense."""
    try:
        match line:
            case {"format": int(), "url": str(url)}:
                pending.url = url
            case {"controls": list(paths)}:
                pending.controls = [str(path) for path in paths]
            case {"created": str(path), "undo": undo}:
                mark = from_json(Mark, line["mark"], path) if "mark" in line else None
                pending.entries[path] = Entry(path, from_json(Step, undo, path), mark)
            case {"marked": str(path), "mark": mark}:
                entry = pending.entries.get(path)
                if entry and entry.mark:
                    entry.mark.add(from_json(Mark, mark, path))
            case {"removed": str(path)}:
                pending.entries.pop(path, None)
            case _:
                return False
    except RestwrightError:
        return False
    return True


def pending_notices(folder: Path | None) -> Iterator[str]:
    """What a new run has to say about the journals of earlier ones."""
    journals = list(folder.glob("*.jsonl")) if folder else []
    if journals:
        runs = "An earlier run" if len(journals) == 1 else f"{len(journals)} earlier runs"
        yield f"{runs} may have left records, says the journal in {folder}. `restwright clean` removes them."
