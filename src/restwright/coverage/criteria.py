"""What there is to cover in one operation, and what one exchange shows of it."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from restwright.coverage.sent import Sent, essence
from restwright.runner.encoding import as_text
from restwright.scenario import Exchange
from restwright.spec import Operation, Schema

CRITERIA = (
    "path",
    "operation",
    "answered_2xx",
    "parameter",
    "request_type",
    "response_type",
    "status",
    "status_class",
    "body_field",
    "enum_value",
)
_OF_INPUTS = ("parameter", "request_type", "body_field", "enum_value")
_DEEPEST = 3
_MOST_FIELDS = 500  # of one operation; shallow fields come first
_DELIMITERS = ",| \t"
FieldPath = tuple[str, ...]


class Item(NamedTuple):
    """One documented thing. `owner` is an operation's name; for the path criterion it is the template."""

    criterion: str
    owner: str
    label: str = ""


def _shapes(schema: Schema, depth: int = 0) -> Iterator[Schema]:
    """The schemas that describe a value, looking through arrays and alternatives."""
    yield schema
    for inner in ([schema.items] if schema.type == "array" else schema.variants) if depth < _DEEPEST else ():
        yield from _shapes(inner, depth + 1)


def _members(schemas: Iterable[Schema]) -> dict[str, Any]:
    """Enum members by their text. A constant offers no choice, so it is not counted."""
    members = {as_text(member): member for schema in schemas for shape in _shapes(schema) for member in shape.enum}
    return members if len(members) > 1 else {}


def _fields(operation: Operation) -> dict[FieldPath, list[Schema]]:
    found: dict[FieldPath, list[Schema]] = {}
    todo: deque[tuple[FieldPath, Schema]] = deque(((), media.schema) for media in operation.bodies)
    while todo and len(found) < _MOST_FIELDS:
        path, schema = todo.popleft()
        for name, child in (pair for shape in _shapes(schema) for pair in shape.properties.items()):
            if not child.get("readOnly") and all(child.node != known.node for known in found.get((*path, name), ())):
                found.setdefault((*path, name), []).append(child)
                todo += [((*path, name), child)] * (len(path) + 1 < _DEEPEST)
    return found


def _concrete(media_types: Iterable[str]) -> list[str]:
    return [kind for kind in map(essence, media_types) if kind and "*" not in kind]


def _listed(text: str) -> list[str]:
    """The members that a text may list. Each delimiter is tried alone, since a member may hold another."""
    return [text, *(member for delimiter in _DELIMITERS for member in text.split(delimiter))]


def _structured(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if text.startswith(("{", "[")):
            return json.loads(text)
    return _listed(text)


class Checklist:
    """The documented items of one operation."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.fields = _fields(operation)
        members = {f"{p.location} {p.name}": _members([p.schema]) for p in operation.parameters} | {
            f"body {'.'.join(path)}": _members(schemas) for path, schemas in self.fields.items()
        }
        self.members = {place: found for place, found in members.items() if found}
        codes = sorted(code for code in operation.responses if code.isdecimal())
        labels = {
            "operation": [""],
            "answered_2xx": [""],
            "parameter": [f"{p.location} {p.name}" for p in operation.parameters],
            "request_type": _concrete(media.type for media in operation.bodies),
            "response_type": _concrete(kind for response in operation.responses.values() for kind in response.content),
            "status": codes,
            "status_class": [f"{code[0]}XX" for code in codes],
            "body_field": [".".join(path) for path in self.fields],
            "enum_value": [f"{place}={text}" for place, members in self.members.items() for text in members],
        }
        own = (Item(criterion, operation.name, label) for criterion in labels for label in labels[criterion])
        self.items = {item: item for item in (Item("path", operation.path), *own)}
        self.inputs = [item for item in self.items if item.criterion in _OF_INPUTS]

    def shown(self, exchange: Exchange, path: dict[str, str]) -> set[Item]:
        return self.shown_by_answer(exchange) | self._documented(self._input_labels(exchange, Sent(exchange, path)))

    def shown_by_answer(self, exchange: Exchange) -> set[Item]:
        """All but the `inputs`."""
        labels = [
            ("operation", ""),
            ("status", str(exchange.status)),
            ("status_class", f"{exchange.status // 100}XX"),
            ("response_type", exchange.media_type),
        ]
        if exchange.ok:
            labels.append(("answered_2xx", ""))
        return self._documented(labels) | {Item("path", self.operation.path)}

    def _documented(self, labels: Iterable[tuple[str, str]]) -> set[Item]:
        keys: list[Any] = [(criterion, self.operation.name, label) for criterion, label in labels]  # equal to items
        return set(filter(None, map(self.items.get, keys)))

    def _input_labels(self, exchange: Exchange, sent: Sent) -> Iterator[tuple[str, str]]:
        yield "request_type", sent.media_type
        for parameter in self.operation.parameters:
            place = f"{parameter.location} {parameter.name}"
            if (texts := sent.texts(parameter)) or parameter.location == "path":
                yield "parameter", place
            for text in texts if place in self.members else ():
                members = _listed(text) if parameter.schema.type == "array" else [text]
                yield from (("enum_value", f"{place}={member}") for member in members)
        if self.fields and exchange.request_body:
            body = sent.body()
            is_form = isinstance(body, dict) and sent.is_form
            for part in [self._nested(name, texts) for name, texts in body.items()] if is_form else [body]:
                yield from self._body_labels(part)

    def _nested(self, name: str, texts: str | list[str]) -> Any:
        """A field of a form as the JSON that it stands for: `owner[tags]=a,b` is `{"owner": {"tags": ["a", "b"]}}`."""
        path = (name,) if (name,) in self.fields else tuple(k for k in re.findall(r"[^][]+", name) if not k.isdecimal())
        values: Any = [texts] if isinstance(texts, str) else texts
        kinds = {schema.type for schema in self.fields.get(path, ())}
        if kinds & {"object", "array"}:
            values = [_structured(text) for text in values]
        for key in reversed(path):
            values = {key: values}
        return values

    def _body_labels(self, body: Any) -> Iterator[tuple[str, str]]:
        todo: list[tuple[FieldPath, Any]] = [((), body)]
        while todo:
            path, value = todo.pop()
            if isinstance(value, list):
                todo += [(path, item) for item in value]
            elif isinstance(value, dict):
                children = [((*path, key), child) for key, child in value.items() if (*path, key) in self.fields]
                yield from (("body_field", ".".join(at)) for at, _ in children)
                todo += children
            elif self.members.get(place := f"body {'.'.join(path)}"):
                yield "enum_value", f"{place}={as_text(value)}"
