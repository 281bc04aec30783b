"""The values that one playing of a sequence made up or was given, and the expressions that stand for them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from restwright.baseline.times import parse_time
from restwright.readers.generated import masked
from restwright.runner import Outcome
from restwright.scenario import Inconclusive, at, evaluate, is_ref
from restwright.scenario.model import LOCATIONS
from restwright.words import noun

_SHORTEST_UNIQUE = 6  # a shorter text may be part of another by chance
_SHORTEST_KEY = 4
SYMBOL = re.compile(
    r"\{((?:lower\(|upper\()?\w+\.(?:request|body|headers)\b[^{}]*|(?:last_segment|find|str|int)\([^{}]*)}"
)


@dataclass
class OwnRecord:
    name: str  # of the step that created it
    noun: str
    keys: dict[str, str]  # expressions, by the text of their values
    fields: dict[str, Any]  # as its creation showed it


class Symbols:
    def __init__(self) -> None:
        self.records: list[OwnRecord] = []
        self.sent_texts: set[str] = set()
        self.sent_fields: set[tuple[str, str]] = set()  # names with the text of their values
        self.sent_times: set[datetime] = set()
        self.sources: dict[str, list[str]] = defaultdict(list)  # for a key or a computed input, its expressions
        self._spellings: dict[str, tuple[str, str]] = {}  # for a text in lower case, the text and its expression
        self._scope: dict[str, Any] = {}

    def take_in(self, outcome: Outcome) -> None:
        """Learn what a step sent and what it created."""
        step = outcome.step
        self._scope[step.name] = outcome.view
        for location in LOCATIONS:
            sent = outcome.view["request"][location]
            for path, written, value in _inputs(getattr(step, location), sent, ()):
                self._take_input(at(f"{step.name}.request.{location}", path), path, written, value)
        if step.creates and outcome.ok:
            self._take_record(outcome)

    def _take_input(self, expression: str, path: tuple[Any, ...], written: Any, value: Any) -> None:
        name = next((key for key in reversed(path) if isinstance(key, str)), "")
        self.sent_fields.add((name, str(value)))
        if isinstance(value, str) and (moment := parse_time(value)):
            self.sent_times.add(moment)
        elif not is_ref(written):
            if isinstance(value, str):
                self.sent_texts.add(value)
        elif isinstance(value, str | int) and not isinstance(value, bool):
            if not self.sources.get(str(value)) or "unique(" in written["$"]:
                self.sources[str(value)].append(expression)
            if "unique(" in written["$"] and len(str(value)) >= _SHORTEST_UNIQUE:
                self._spell(str(value), expression)

    def _take_record(self, outcome: Outcome) -> None:
        creation = outcome.step.creates
        assert creation
        keys: dict[str, str] = {}
        for key in filter(is_ref, creation.keys):
            with suppress(Inconclusive):
                keys.setdefault(str(evaluate(key["$"], self._scope)), key["$"])
        for text, expression in keys.items():
            self.sources[text].append(expression)
            if len(text) >= _SHORTEST_KEY and not text.isdecimal():
                self._spell(text, expression)
        kind = [segment for segment in creation.kind.split("/") if segment and "{" not in segment]
        self.records.append(OwnRecord(outcome.name, noun(kind[-1]) if kind else "", keys, _holder(outcome.body, keys)))

    def _spell(self, text: str, expression: str) -> None:
        self._spellings.setdefault(text.lower(), (text, expression))

    def is_in(self, text: str) -> bool:
        """Whether the text holds something that only this sequence can have put there."""
        return len(self._split(text)) > 1

    def is_mark(self, value: Any) -> bool:
        """Whether a value is the key of an own record, or a text that only this sequence has."""
        return any(str(value) in record.keys for record in self.records) or self.is_in(str(value))

    def portable(self, text: str) -> str:
        """The text as every playing of the sequence gives it: with symbols, and without what the service made up."""
        if text in self.sent_texts:
            return text
        pieces = self._split(text)
        return "".join(self._symbol(piece) if index % 2 else masked(piece) for index, piece in enumerate(pieces))

    def spelt_out(self, text: str) -> str:
        """A portable text with the values of this playing."""
        values = {expression: value for value, expression in self._spellings.values()}
        values |= {f"lower({expression})": value.lower() for expression, value in values.items()}
        return SYMBOL.sub(lambda symbol: values.get(symbol[1], symbol[0]), text)

    def _symbol(self, found: str) -> str:
        text, expression = self._spellings.get(found.lower(), (found, ""))
        if found == text:
            return f"{{{expression}}}"
        return f"{{lower({expression})}}" if found == text.lower() else f"{{upper({expression})}}"

    def _split(self, text: str) -> list[str]:
        """The text in pieces, of which every second one is a value of the sequence."""
        lowered = text.lower()
        if lowered in self._spellings:
            return ["", text, ""]
        present = sorted((spelling for spelling in self._spellings if spelling in lowered), key=len, reverse=True)
        if not present:
            return [text]
        # A key such as `ord_1` must not be found in `ord_12`.
        choices = (re.escape(spelling) + (r"(?!\d)" if spelling[-1].isdigit() else "") for spelling in present)
        return re.split(f"({'|'.join(choices)})", text, flags=re.I)


def _inputs(written: Any, sent: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any, Any]]:
    """Each input of a request: its path, how the step writes it, and the value that was sent."""
    if isinstance(written, dict) and isinstance(sent, dict) and not is_ref(written):
        for key in written:
            yield from _inputs(written[key], sent.get(key), (*path, key))
    elif isinstance(written, list) and isinstance(sent, list):
        for index, (one, value) in enumerate(zip(written, sent, strict=False)):
            yield from _inputs(one, value, (*path, index))
    else:
        yield path, written, sent


def _holder(body: Any, keys: dict[str, str], depth: int = 2) -> dict[str, Any]:
    """The object that holds a record's key, in whatever envelope."""
    if not isinstance(body, dict):
        return {}
    if any(isinstance(value, str | int) and str(value) in keys for value in body.values()):
        return body
    inner = (_holder(child, keys, depth - 1) for child in body.values() if depth)
    return next(filter(None, inner), {})
