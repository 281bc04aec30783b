"""Prompt files, filled with inputs and cut to a size."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from restwright.errors import RestwrightError
from restwright.files import read_text

BUILT_IN = Path(__file__).with_name("prompts")
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_INPUTS = re.compile(r"^# Inputs[ \t]*$", re.M)
# Errs on the high side for every tokenizer: some spend a token on each digit and sign, and several on a rare letter.
_TOKEN = re.compile(rb"[A-Za-z]{1,6}|\s{2,8}|[^ ]")
_CUT = "\n[cut to fit]"


def count_tokens(text: str) -> int:
    return len(_TOKEN.findall(text.encode(errors="replace")))


def cut(text: str, tokens: int) -> str:
    """The start of the text, within so many tokens, with a mark if anything was dropped."""
    data = text.encode(errors="replace")
    starts = [match.start() for match in _TOKEN.finditer(data)]
    if len(starts) <= tokens:
        return text
    kept = tokens - count_tokens(_CUT)
    return data[: starts[kept]].decode(errors="ignore") + _CUT if kept > 0 else ""


def as_text(value: Any) -> str:
    """Text as it is, a list as a line for each item, anything else as JSON."""
    if isinstance(value, list | tuple):
        return "\n".join(item if isinstance(item, str) else compact(item) for item in value) or "(none)"
    return (value or "(none)") if isinstance(value, str) else compact(value)


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


@dataclass(frozen=True)
class Prompt:
    """What precedes `# Inputs` instructs the model. What follows is the question, with `{{name}}` for each input."""

    path: Path
    instructions: str
    question: str

    @classmethod
    def load(cls, agent: str, folder: Path, overrides: str | None) -> "Prompt":
        built_in = cls._read(folder / f"{agent}.md")
        if not overrides or not (path := Path(overrides, f"{agent}.md")).exists():
            return built_in
        own = cls._read(path)
        if unknown := own.inputs - built_in.inputs:
            offered = ", ".join(sorted(built_in.inputs))
            raise RestwrightError(f"The prompt {path} uses the unknown input {min(unknown)}.", f"Use: {offered}.")
        return own

    @classmethod
    def _read(cls, path: Path) -> "Prompt":
        instructions, *question = _INPUTS.split(read_text(path, "prompt", 2**20), maxsplit=1)
        if not question or not _PLACEHOLDER.search(question[0]) or _PLACEHOLDER.search(instructions):
            raise RestwrightError(
                f"The prompt {path} needs a line `# Inputs`, with every {{{{input}}}} below it.",
                f"Start from a copy of the file in {BUILT_IN}.",
            )
        return cls(path, instructions.strip(), question[0].strip())

    @property
    def inputs(self) -> set[str]:
        return set(_PLACEHOLDER.findall(self.question))

    def fill(self, texts: Mapping[str, str], tokens: int) -> tuple[str, bool]:
        """The question within so many tokens, and whether it was cut. Short inputs stay whole; long ones share."""
        # An input cannot close its own tag, or open another, and so pose as part of the prompt.
        tags = re.compile(rf"<(?=\s*/?\s*(?:{'|'.join(self.inputs)})\s*>)", re.I)
        whole = {name: tags.sub("&lt;", texts[name]) for name in self.inputs}
        uses = _PLACEHOLDER.findall(self.question)
        room, fitted = tokens - count_tokens(self._join(dict.fromkeys(whole, "."))), {}
        for name in sorted(whole, key=lambda name: (len(whole[name]), name)):
            fitted[name] = cut(whole[name], room // sum(use == name or use not in fitted for use in uses))
            room -= count_tokens(fitted[name]) * uses.count(name)
        return self._join(fitted), fitted != whole

    def _join(self, texts: Mapping[str, str]) -> str:
        return _PLACEHOLDER.sub(lambda match: f"<{match[1]}>\n{texts[match[1]]}\n</{match[1]}>", self.question)
