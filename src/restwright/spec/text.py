"""JSON or YAML text into plain data.

YAML is built from parser events with YAML 1.2 scalars: stock loaders turn `NO` into false and dates into
objects, and overflow the stack on deep nesting.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import yaml

from restwright.errors import RestwrightError

MAX_DEPTH = 200
MAX_NODES = 5_000_000  # with every alias expanded
_CONSTANTS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,400}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,3})?")
FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def parse(text: str, source: str) -> Any:
    start = text.lstrip()[:1]
    if not start:
        raise RestwrightError(f"{source} is empty.", "Save or download it again.")
    if start == "<":
        raise RestwrightError(
            f"{source} is an HTML or XML page, not an OpenAPI document.",
            "A Swagger UI or ReDoc page links to its document, often /openapi.json or /v3/api-docs: give that.",
        )
    cause = None
    if start in "{[":
        try:
            return _within_depth(json.loads(text, strict=False), source)
        except RecursionError:
            raise _too_deep(source) from None
        except ValueError as error:
            cause = f"is not valid JSON: {error}"
    try:
        return _parse_yaml(text, source)
    except yaml.YAMLError as error:
        cause = cause or f"is not valid YAML: {' '.join(str(error).split())[:300]}"
    raise RestwrightError(f"{source} {cause}.", "Correct it there; if the file is cut off, download it again.")


def _parse_yaml(text: str, source: str) -> Any:
    try:
        return _build(yaml.parse(text, FAST_LOADER), source)
    except yaml.YAMLError:
        return _build(yaml.parse(mended(text), yaml.SafeLoader if len(text) < 2**21 else FAST_LOADER), source)


def mended(text: str) -> str:
    """Published files have tabs before comments and control characters, which libyaml refuses."""
    return re.sub(r"(?m)^[ \t]+(?=#|$)", "", re.sub("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", " ", text))


def _too_deep(source: str) -> RestwrightError:
    return RestwrightError(f"{source} nests deeper than {MAX_DEPTH} levels.", "Flatten it with $ref.")


def _within_depth(data: Any, source: str) -> Any:
    level = [data]
    for _ in range(MAX_DEPTH):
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
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if len(text) < 100 and _FLOAT.fullmatch(text) else text


@dataclass
class _Open:
    """A mapping or sequence whose end has not been read yet."""

    value: Any
    anchor: str | None
    first_node: int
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


def _build(events: Iterable[yaml.Event], source: str) -> Any:
    stack = [_Open([], None, 0)]
    anchors: dict[str | None, tuple[Any, int]] = {}
    nodes = 0
    for event in events:
        nodes += 1
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
            anchors[event.anchor] = value, 1
            stack[-1].add(value, event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, nodes))
            if len(stack) > MAX_DEPTH:
                raise _too_deep(source)
        elif isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            anchors[done.anchor] = done.value, nodes - done.first_node
            stack[-1].add(done.value, "")
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise yaml.YAMLError(f"the alias *{event.anchor} is undefined or contains itself")
            value, size = anchors[event.anchor]
            nodes += size
            stack[-1].add(value, value if isinstance(value, str) else "")
        if nodes > MAX_NODES:
            raise RestwrightError(
                f"{source} has more than {MAX_NODES:,} values once its aliases are expanded.",
                "Use $ref in place of YAML aliases.",
            )
    return next((document for document in stack[0].value if document is not None), None)
