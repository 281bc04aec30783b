"""Facts as a file that a user can read and correct.

Each entry carries a checksum of what restwright wrote. An entry without a matching one is the user's own word.
"""

import json
import pkgutil
import zlib
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from restwright.errors import RestwrightError
from restwright.facts.model import KINDS, Fact, Facts, Kind, Origin, Status
from restwright.files import read_text, write_text

FORMAT = 1
_READ_ANEW = ("schema", "phrase", "name")  # what the document suggests is read from the present document
_TIP = "docs/discovery.md has the format. Without the file, the facts are learned anew."


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: str
    subject: str
    value: Any
    status: Status = "confirmed"
    origin: Origin = "user"
    evidence: str = ""
    says: str = ""
    checksum: str = ""


def entry_of(fact: Fact) -> dict[str, Any]:
    return {
        "says": fact.sentence,
        "kind": fact.kind.name,
        "subject": fact.subject,
        "value": fact.value,
        "status": fact.status,
        "origin": fact.origin,
        "evidence": fact.evidence,
        "checksum": _checksum(fact.kind.name, fact.subject, fact.value, fact.status),
    }


def _checksum(*parts: Any) -> str:
    return f"{zlib.crc32(json.dumps(parts, sort_keys=True, default=str).encode()):08x}"


def fact_from(data: Any, where: str) -> Fact:
    """`where` names the entry in a message."""
    try:
        entry = _Entry.model_validate(data)
    except ValidationError as error:
        raise _mistake(where, error) from None
    kind = _kinds().get(entry.kind)
    if kind is None:
        nearest = get_close_matches(entry.kind, _kinds(), 1, cutoff=0)[0]
        raise RestwrightError(f"{where} has the unknown kind `{entry.kind}`.", f"The nearest is `{nearest}`.")
    try:
        _validator(kind).validate_python(entry.value)
    except ValidationError as error:
        raise _mistake(where, error, "value") from None
    if entry.checksum == _checksum(entry.kind, entry.subject, entry.value, entry.status):
        return Fact(kind, entry.subject, entry.value, entry.origin, entry.evidence, entry.status)
    status: Status = "refuted" if entry.status == "refuted" else "confirmed"
    return Fact(kind, entry.subject, entry.value, "user", "You wrote it.", status)


def _mistake(where: str, error: ValidationError, *outer: str) -> RestwrightError:
    first = error.errors()[0]
    place = ".".join(map(str, [*outer, *first["loc"]])) or "the entry"
    return RestwrightError(f"{where} cannot be read: {place}: {first['msg']}.", _TIP)


@cache
def _kinds() -> dict[str, Kind]:
    package = import_module("restwright.facts")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")  # each defines some kinds
    return KINDS


@cache
def _validator(kind: Kind) -> TypeAdapter[Any]:
    return TypeAdapter(kind.value_type)


def parse_entries(entries: Iterable[Any], source: str) -> list[Fact]:
    return [fact_from(entry, f"Fact {number} of {source}") for number, entry in enumerate(entries, 1)]


def facts_from(entries: Iterable[Any], source: str) -> Facts:
    """What a run starts with: all but the mere readings of a document, which may have changed since."""
    facts = Facts()
    for fact in parse_entries(entries, source):
        if fact.status != "proposed" or fact.origin not in _READ_ANEW:
            facts.add(fact)
    return facts


def read_entries(path: Path) -> list[Any]:
    """From a facts file, or from a report."""
    text = read_text(path, "facts file", limit=2**29)
    try:
        data = json.loads(text) if text.strip() else {"facts": []}
    except (ValueError, RecursionError) as error:
        raise RestwrightError(f"The facts file {path} is not JSON: {error}.", _TIP) from None
    if not isinstance(data, dict) or not isinstance(data.get("facts", [] if "findings" in data else None), list):
        raise RestwrightError(f"{path} is not a facts file: it has no list under `facts`.", _TIP)
    if data.get("format", FORMAT) != FORMAT:
        raise RestwrightError(f"{path} has format {data['format']}, which is newer.", "Upgrade restwright.")
    return list(data.get("facts", []))


def write_entries(path: Path, entries: list[dict[str, Any]]) -> None:
    write_text(path, json.dumps({"format": FORMAT, "facts": entries}, indent=1, ensure_ascii=False, default=str) + "\n")
