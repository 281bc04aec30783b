"""What is kept on disk of the talk with a model: answers to reuse, and a transcript to read."""

import hashlib
import json
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from restwright.errors import RestwrightError
from restwright.files import write_text

_FORMAT = 1


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]


class Cache:
    """A file for each answer. One that is missing, damaged or cannot be written only costs a call."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def get(self, key: str) -> Any:
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            if self._folder and (entry := json.loads((self._folder / f"{key}.json").read_bytes()))["format"] == _FORMAT:
                return entry["answer"]
        return None

    def put(self, key: str, answer: Any) -> None:
        if self._folder:
            with suppress(RestwrightError):
                write_text(self._folder / f"{key}.json", json.dumps({"format": _FORMAT, "answer": answer}))


class Transcript:
    """A Markdown file that grows with every call, so that it survives a kill."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.getpid()}.md"
        self.entries = 0

    def add(self, heading: str, parts: dict[str, str]) -> None:
        lines = [f"## {self.entries + 1}. {heading}\n"]
        for title, text in parts.items():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            printable = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
            lines.append(f"### {title}\n\n{fence}\n{printable}\n{fence}\n")
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write("\n".join(lines) + "\n")
            self.entries += 1
