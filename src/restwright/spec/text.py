"""JSON or YAML text into plain data.

YAML is built from parser events with YAML 1.2 scalars: stock loaders turn `NO` into false and dates into
objects, and overflow the stack on deep nesting.
"""

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import yaml

from restwright.errors import RestwrightError

MAX_DEPTH = 200
MAX_VALUES = 3_000_000  # keys and values as they are written
MAX_ALIASED = 1_000_000  # those that aliases repeat; a long text counts once for every 50 characters
_SLOW_PARSER_BYTES = 2**20
_CONSTANTS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
# One with a leading zero stays text: it is a code, such as a postcode, whose author forgot the quotes.
_NUMBER = re.compile(r"(?!0[0-9])[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_JSON_STRING = r'("[^"\\]*+(?:\\.[^"\\]*+)*+"?)'
_JSON_EXTRAS = (r"//[^\n]*|/\*.*?(?:\*/|$)", r",(?=\s*+[]}])")  # comments, then trailing commas
_LIKELY_CAUSES = (
    ("^<{7} ", "a merge conflict", "resolve it"),
    (r"^ *\t+[^\s#]", "a tab as indentation", "indent with spaces"),
    ("(^ *|:)\xa0", "a no-break space", "replace it with a plain one"),
)
_DOCUMENT_LINK = re.compile(r"""\b(?:url["']?\s*:|spec-url\s*=)\s*["']([^"'\s]{1,200})["']""")


@dataclass
class Allowance:
    """What is left of the limits, which the files of one document share."""

    values: int = MAX_VALUES
    aliased: int = MAX_ALIASED

    def check(self, source: str) -> None:
        if self.values < 0:
            raise RestwrightError(
                f"{source} has more than {MAX_VALUES:,} values.", "Cut it down to the part under test."
            )
        if self.aliased < 0:
            raise RestwrightError(
                f"The aliases in {source} expand to more than {MAX_ALIASED:,} values.",
                "Use $ref in place of YAML aliases.",
            )


def parse(text: str, source: str, allowance: Allowance | None = None) -> Any:
    text = unfenced(text)
    start, allowance = text.lstrip()[:2], allowance or Allowance()
    if not start:
        raise RestwrightError(f"{source} is empty.", "Save or download it again.")
    if start[0] == "<" and start != "<<":
        link = _DOCUMENT_LINK.search(text)
        raise RestwrightError(
            f"{source} is an HTML or XML page, not an OpenAPI document.",
            f"It shows the document at {link[1]}: give that."
            if link
            else "A Swagger UI or ReDoc page links to its document, often /openapi.json or /v3/api-docs: give that.",
        )
    cause = None
    if start[0] in "{[" or start in ("//", "/*"):
        try:
            return _parse_json(text, source, allowance)
        except ValueError as error:
            cause = f"is not valid JSON: {error}"
    try:
        # Text that opens with a quoted key is broken JSON, which YAML would read as something else.
        if not (cause and re.match(r'\s*(\{\s*"|/)', text)):
            return _parse_yaml(text, source, allowance)
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # the parser's own limit, met while it looks ahead
            raise _too_deep(source) from None
        cause = cause or f"is not valid YAML: {_explained(error)}"
    for pattern, sign, tip in _LIKELY_CAUSES if start[0] != "{" else _LIKELY_CAUSES[:1]:
        if found := re.search(pattern, text, re.M):
            line = text.count("\n", 0, found.start()) + 1
            raise RestwrightError(f"{source} {cause}.", f"It has {sign} at line {line}: {tip}.")
    raise RestwrightError(f"{source} {cause}.", "Correct it there; if the file is cut off, download it again.")


def unfenced(text: str) -> str:
    """Without the fences of a Markdown page that it was pasted from. Lines keep their numbers."""
    return re.sub(r"(?m)^```.*", "", text) if text.startswith("```") else text


def _parse_json(text: str, source: str, allowance: Allowance) -> Any:
    allowance.values -= sum(map(text.count, ",[{"))  # counted beforehand: 64 MiB of `[],` would take gigabytes
    allowance.check(source)
    read = json.JSONDecoder(strict=False, parse_constant=str, parse_float=_number, parse_int=_number).decode
    try:
        try:
            return _within_depth(read(text), source)
        except json.JSONDecodeError as error:
            if text[error.pos : error.pos + 1] not in ("/", ",", "]", "}"):
                raise
        # Editors allow comments and trailing commas. Blanks in their place keep the positions in messages right.
        for extra in _JSON_EXTRAS:
            text = re.sub(f"(?s){_JSON_STRING}|{extra}", lambda m: m[1] or re.sub(".", " ", m[0]), text)
        return _within_depth(read(text), source)
    except RecursionError:
        raise _too_deep(source) from None


def _parse_yaml(text: str, source: str, allowance: Allowance) -> Any:
    # An estimate comes first, because the parser takes seconds to reach the limit.
    Allowance(allowance.values - sum(map(text.count, (": ", "- ", ",")))).check(source)
    with suppress(yaml.YAMLError, UnicodeError):
        return _build(yaml.parse(text, FAST_LOADER), source, allowance)
    try:
        return _build(yaml.parse(mended(text), FAST_LOADER), source, allowance)
    except yaml.YAMLError:
        if len(text) > _SLOW_PARSER_BYTES:
            raise
    try:
        return _build(yaml.parse(mended(text), yaml.SafeLoader), source, allowance)
    except (ValueError, OverflowError) as error:  # an escape beyond Unicode
        raise yaml.YAMLError(str(error)) from None


def _explained(error: yaml.YAMLError) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and (mark := error.problem_mark):
        begun = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        return f"line {mark.line + 1}, column {mark.column + 1}: {error.problem}{begun}"
    return " ".join(str(error).split())[:300]


def mended(text: str) -> str:
    """Published files have tabs before comments and control characters, which libyaml refuses."""
    return re.sub(
        r"(?m)^ *\t[ \t]*(?=#|$)",
        "",
        re.sub("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text),
    )


def _too_deep(source: str) -> RestwrightError:
    return RestwrightError(f"{source} nests deeper than {MAX_DEPTH} levels.", "Flatten it with $ref.")


def _within_depth(data: Any, source: str) -> Any:
    level: list[Any] = [[data]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return data
    raise _too_deep(source)


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or (event.tag or "").endswith(":str"):
        return text
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    return _number(text) if _NUMBER.fullmatch(text) else text


def _number(text: str) -> int | float | str:
    """One that is too large to compute with stays text."""
    if len(text) > 400:
        return text
    if text.lstrip("+-").isdecimal():
        return int(text)
    return number if math.isfinite(number := float(text)) else text


@dataclass
class _Open:
    """A mapping or sequence whose end has not been read yet."""

    value: Any
    anchor: str | None
    size_before: int
    height: int = 0  # the levels below it, through aliases too
    key: str | None = None

    def add(self, value: Any, spelling: str) -> None:
        if isinstance(self.value, list):
            self.value.append(value)
        elif self.key is None:
            self.key = spelling
        else:
            if self.key == "<<" and isinstance(value, dict | list):
                for merged in value if isinstance(value, list) else [value]:
                    if isinstance(merged, dict):
                        self.value.update({k: v for k, v in merged.items() if k not in self.value})
            else:
                self.value[self.key] = value
            self.key = None


def _build(events: Iterable[yaml.Event], source: str, allowance: Allowance) -> Any:
    stack = [_Open([], None, 0)]
    anchors: dict[str | None, tuple[Any, int, int]] = {}  # value, size and height
    left, size = replace(allowance), 0
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            value, weight = _scalar(event), 1 + len(event.value) // 50
            if event.anchor:
                anchors[event.anchor] = value, weight, 0
            stack[-1].add(value, event.value)
            size += weight
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            anchors[done.anchor] = done.value, size - done.size_before, done.height + 1
            stack[-1].add(done.value, "")
            stack[-1].height = max(stack[-1].height, done.height + 1)
            continue
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise yaml.YAMLError(f"the alias *{event.anchor} is undefined or contains itself")
            value, weight, height = anchors[event.anchor]
            stack[-1].add(value, "" if isinstance(value, dict | list) else str(value))
            stack[-1].height = max(stack[-1].height, height)
            size, left.aliased = size + weight, left.aliased - weight
        left.values -= 1
        if left.values < 0 or left.aliased < 0:
            left.check(source)
        if len(stack) - 1 + stack[-1].height > MAX_DEPTH:
            raise _too_deep(source)
    allowance.values, allowance.aliased = left.values, left.aliased
    return next((document for document in stack[0].value if document is not None), None)
