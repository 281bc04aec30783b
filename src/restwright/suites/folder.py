"""Writing a suite into a folder without losing anything that a person wrote there."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from restwright.errors import RestwrightError
from restwright.files import read_text, write_text

MANIFEST = ".restwright-suite.json"
_FORMAT = 1
NEWER = ".new"  # ends the name of what would have replaced an edited file


@dataclass
class Contents:
    tests: list[str] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)  # those that some test sees succeed

    def missing_from(self, other: "Contents") -> "Contents":
        return Contents(sorted({*self.tests} - {*other.tests}), sorted({*self.operations} - {*other.operations}))


@dataclass
class Changes:
    kept: list[str]  # edited files that were not replaced
    dropped: Contents  # what the earlier suite had, and this one has not


def write_files(
    folder: Path, files: Mapping[str, str], contents: Contents | None = None, *, force: bool = False
) -> Changes:
    """Write the files, and remove those of an earlier suite that are no longer wanted and were never edited.

    Unless `force` is given, an edited file stays and gets its successor beside it, and a file that restwright did not
    write stops everything.
    """
    if folder.exists() and not folder.is_dir():
        raise RestwrightError(f"{folder} is a file.", "Give a folder for the suite.")
    contents = contents or Contents()
    dropped = contents_of(folder).missing_from(contents)
    written = _digests(folder)
    found = {name: _digest_of(folder / name) for name in [*files, *written]}
    in_the_way = [name for name, text in files.items() if found[name] not in (None, written.get(name), _digest(text))]
    edited = [] if force else sorted(in_the_way)
    foreign = [name for name in edited if name not in written]
    if foreign:
        raise RestwrightError(
            f"{folder} has files that restwright did not write: {', '.join(foreign)}.",
            "Nothing was written. Choose another folder, or give --force to replace them.",
        )
    kept = [name for name in edited if _digest(files[name]) != written[name]]
    wanted = {name: text for name, text in files.items() if name not in edited}
    wanted |= {name + NEWER: files[name] for name in kept}
    for name, text in wanted.items():
        write_text(folder / name, text)
    for name in written.keys() - files.keys() - wanted.keys():
        if found[name] == written[name]:
            (folder / name).unlink()
    digests = {name: written[name] for name in edited} | {name: _digest(text) for name, text in wanted.items()}
    manifest = {"format": _FORMAT, "files": dict(sorted(digests.items())), **asdict(contents)}
    write_text(folder / MANIFEST, json.dumps(manifest, indent=2) + "\n")
    return Changes(kept, dropped)


def contents_of(folder: Path) -> Contents:
    """Of the suite that was last written there."""
    manifest = _manifest(folder)
    tests, operations = manifest.get("tests"), manifest.get("operations")
    if not isinstance(tests, list) or not isinstance(operations, list):
        return Contents()
    return Contents(list(map(str, tests)), list(map(str, operations)))


def _manifest(folder: Path) -> dict[str, Any]:
    """A damaged one is empty, which makes every file count as a person's."""
    try:
        data = json.loads(read_text(folder / MANIFEST, "manifest"))
    except (RestwrightError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) and data.get("format") == _FORMAT else {}


def _digests(folder: Path) -> dict[str, str]:
    """Of what was written last time."""
    try:
        listed = dict(_manifest(folder).get("files", {}))
        inside = (name for name in listed if (folder / name).resolve().is_relative_to(folder.resolve()))
        return {name: listed[name] for name in inside if isinstance(listed[name], str)}
    except (ValueError, TypeError, OSError):
        return {}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def _digest_of(path: Path) -> str | None:
    """None if there is no file. Line ends do not count, since a checkout may change them."""
    try:
        return _digest(read_text(path, "file")) if path.exists() or path.is_symlink() else None
    except RestwrightError:
        return "unreadable"
