"""Writing a suite into a folder without losing anything that a person wrote there."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from restwright.errors import RestwrightError
from restwright.files import read_text, write_text

MANIFEST = ".restwright-suite.json"
_FORMAT = 1


def write_files(folder: Path, files: Mapping[str, str], *, force: bool = False) -> None:
    """Write the files, and remove those of an earlier suite that are no longer wanted and were never edited.

    If a file is in the way that restwright did not write, or that was edited since, nothing is written unless
    `force` is given.
    """
    if folder.exists() and not folder.is_dir():
        raise RestwrightError(f"{folder} is a file.", "Give a folder for the suite.")
    written = _manifest(folder)
    found = {name: _digest_of(folder / name) for name in [*files, *written]}
    foreign = [name for name, text in files.items() if found[name] not in (None, written.get(name), _digest(text))]
    if foreign and not force:
        raise RestwrightError(
            f"{folder} has files that were edited or that restwright did not write: {', '.join(sorted(foreign))}.",
            "Nothing was written. Choose another folder, or give --force to replace them.",
        )
    for name, text in files.items():
        write_text(folder / name, text)
    for name in written.keys() - files.keys():
        if found[name] == written[name]:
            (folder / name).unlink()
    digests = {name: _digest(files[name]) for name in sorted(files)}
    write_text(folder / MANIFEST, json.dumps({"format": _FORMAT, "files": digests}, indent=2) + "\n")


def _manifest(folder: Path) -> dict[str, str]:
    """The digests of what was written last time. A damaged manifest makes every file count as a person's."""
    try:
        data = json.loads(read_text(folder / MANIFEST, "manifest"))
        listed = dict(data["files"]) if data["format"] == _FORMAT else {}
        inside = (name for name in listed if (folder / name).resolve().is_relative_to(folder.resolve()))
        return {name: listed[name] for name in inside if isinstance(listed[name], str)}
    except (RestwrightError, ValueError, LookupError, TypeError, OSError, RecursionError):
        return {}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def _digest_of(path: Path) -> str | None:
    """None if there is no file. Line ends do not count, since a checkout may change them."""
    try:
        return _digest(read_text(path, "file")) if path.exists() or path.is_symlink() else None
    except RestwrightError:
        return "unreadable"
