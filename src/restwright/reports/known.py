"""Recording findings as `[[known]]` in the config. The file is edited as text, so its comments and layout stay."""

import json
import re
import tomllib
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

from restwright.config.loading import read_toml
from restwright.errors import RestwrightError
from restwright.files import read_text, write_text
from restwright.reports.text import printable
from restwright.scenario import Finding

_TABLE = re.compile(r"(?m)^(?=[ \t]*\[)")


def record(path: Path, findings: Iterable[Finding], reason: str, expires: date | None) -> dict[str, str]:
    """What became of each id: `added`, `updated` (with the given reason or expiry), `unchanged` or `expired`."""
    data = read_toml(path, "config") if path.exists() else {}
    before = text = read_text(path, "config") if path.exists() else ""
    entries, results = data.setdefault("known", []), {}
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise RestwrightError(f"`known` in {path} is not a list of tables.", "Start each entry with [[known]].")
    changes: dict[str, Any] = {key: value for key, value in (("reason", _safe(reason)), ("expires", expires)) if value}
    for finding in findings:
        entry = next((entry for entry in entries if entry.get("id") == finding.id), None)
        if entry is None:
            entry = {"id": _safe(finding.id), "reason": _safe(finding.summary)} | changes
            entries.append(entry)
            lines = [f"[[known]]  # {printable(f'{finding.check} at {finding.operation}')}", *map(_line, entry.items())]
            text = f"{text.rstrip()}\n\n".lstrip("\n") + "\n".join(lines) + "\n"
            results[finding.id] = "added"
            continue
        results[finding.id] = "unchanged" if entry | changes == entry else "updated"
        entry |= changes
        text = "".join(_updated(table, finding.id, changes) for table in _TABLE.split(text))
        if str(entry.get("expires", date.max)) < str(date.today()):
            results[finding.id] = "expired"
    if text != before:
        _save(path, text, data)
    return results


def _safe(text: str) -> str:
    """In the config, `${NAME}` would take an environment variable."""
    return printable(text).replace("${", "$ {")


def _line(item: tuple[str, Any]) -> str:
    key, value = item
    return f"{key} = {value if isinstance(value, date) else json.dumps(value, ensure_ascii=False)}"


def _updated(table: str, id: str, changes: dict[str, Any]) -> str:
    own = re.search(rf"(?m)^[ \t]*id\s*=\s*[\"']{re.escape(id)}[\"'].*", table)
    if not own or not re.match(r"\s*\[\[\s*known\s*]]", table):
        return table
    for key, value in changes.items():
        old = re.search(rf"""(?m)^[ \t]*({key}\s*=\s*(?:"(?:\\.|[^"\\])*"|'[^']*'|[\w-]+))""", table)
        if old:
            table = table[: old.start(1)] + _line((key, value)) + table[old.end(1) :]
        else:
            table = table.replace(own[0], f"{own[0]}\n{_line((key, value))}", 1)
    return table


def _save(path: Path, text: str, intended: dict[str, Any]) -> None:
    """Only if the edited text means exactly what it should."""
    try:
        right = tomllib.loads(text) == intended
    except ValueError:
        right = False
    if not right:
        raise RestwrightError(
            f"The `known` entries in {path} are written in a way that this command cannot edit, so it is unchanged.",
            "Write each as a [[known]] table with one key on a line, or edit the file yourself.",
        )
    windows = path.exists() and b"\r" in path.read_bytes()
    write_text(path, text.replace("\n", "\r\n") if windows else text)
