"""The `[[known]]` entries of the config. The file keeps its comments and layout."""

import re
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import tomlkit

from restwright.config.loading import read_toml
from restwright.errors import RestwrightError
from restwright.files import read_text, write_text
from restwright.reports.text import printable
from restwright.scenario import Finding

# An entry is its header and the lines up to its last key. A comment after that belongs to the next table.
_ENTRY = re.compile(r"(?m)(^[ \t]*\[\[[ \t]*known[ \t]*]].*\n(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s\[#].*\n)*)")


def record(path: Path, findings: Iterable[Finding], reason: str, expires: date | None) -> dict[str, str]:
    """What became of each id: `added`, `updated` (with its cause, or the given values), `unchanged` or `expired`."""
    config = _ConfigText.read(path)
    given = {key: value for key, value in (("reason", _safe(reason)), ("expires", expires)) if value}
    results = {}
    for finding in findings:
        cause = {"cause": _safe(finding.cause)} if finding.cause else {}
        entry = next((entry for entry in config.entries if _is_entry_of(finding, entry)), None)
        if entry is None:
            values = {"id": _safe(finding.id), **cause, "reason": _safe(finding.summary), **given}
            config.append(values, printable(f"{finding.check} at {finding.operation}"))
            results[finding.id] = "added"
            continue
        changes = {key: value for key, value in (cause | given).items() if entry.get(key) != value}
        entry.update(changes)
        results[finding.id] = "updated" if changes else "unchanged"
        if str(entry.get("expires", date.max)) < str(date.today()):
            results[finding.id] = "expired"
    config.save()
    return results


def prune(path: Path, ids: Collection[str]) -> list[str]:
    """Remove the entries with these ids, and return the ids that were there."""
    config = _ConfigText.read(path)
    removed = [str(entry["id"]) for entry in config.entries if entry.get("id") in ids]
    config.parts = [part for part in config.parts if isinstance(part, str) or part["known"][0].get("id") not in ids]
    config.save()
    return removed


def _is_entry_of(finding: Finding, entry: dict[str, Any]) -> bool:
    if entry.get("cause") and finding.cause:
        return bool(entry["cause"] == finding.cause)
    return entry.get("id") == finding.id


def _safe(text: str) -> str:
    """In the config, `${NAME}` would take an environment variable."""
    return printable(text).replace("${", "$ {")


@dataclass
class _ConfigText:
    """Each entry is a TOML document of its own, because tomlkit would move scattered entries together."""

    path: Path
    original: str
    parts: list[Any]  # text, and the documents of the entries

    @classmethod
    def read(cls, path: Path) -> "_ConfigText":
        if not path.exists():
            return cls(path, "", [])
        expected = read_toml(path, "config").get("known", [])
        text = read_text(path, "config").removesuffix("\n") + "\n"
        pieces = _ENTRY.split(text)
        try:
            is_understood = [tomllib.loads(piece)["known"][0] for piece in pieces[1::2]] == expected
        except ValueError:
            is_understood = False
        if not is_understood or tomllib.loads(text).get("known") == []:
            raise RestwrightError(
                f"The `known` entries in {path} are written in a way that this command cannot edit.",
                "Write each as a [[known]] table with one key on a line, or edit the file yourself.",
            )
        return cls(path, text, [tomlkit.parse(piece) if index % 2 else piece for index, piece in enumerate(pieces)])

    @property
    def entries(self) -> list[Any]:
        return [part["known"][0] for part in self.parts if not isinstance(part, str)]

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.as_string() for part in self.parts)

    def append(self, values: dict[str, Any], comment: str) -> None:
        if self.text.strip():
            self.parts.append("\n")
        self.parts.append(tomlkit.parse(f"[[known]]  # {comment}\n{tomlkit.dumps(values)}"))

    def save(self) -> None:
        if self.text != self.original:
            windows = self.path.exists() and b"\r" in self.path.read_bytes()
            write_text(self.path, self.text.replace("\n", "\r\n") if windows else self.text)
