"""Operations and exchanges as short text for a prompt, and the document's sentences for checking quotations."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from restwright.agents.prompting import compact
from restwright.discovery import Graph
from restwright.discovery.fields import Field
from restwright.runner import Outcome
from restwright.scenario import MISSING
from restwright.spec import Api, Operation, Schema
from restwright.words import words

_KEYWORDS = ("format", "minimum", "maximum", "exclusiveMinimum", "minLength", "maxLength", "pattern", "default")
_MAX_FIELDS = 30
_MAX_ITEMS = 8
_SHORTEST_QUOTE = 4  # words
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*")


def describe(graph: Graph, operation: Operation) -> str:
    fields = sorted(graph.fields(operation), key=lambda field: not field.required)[:_MAX_FIELDS]
    lines = [f"## {operation.name}", one_line(operation.prose, 700)]
    lines += [f"- {label(f)}{' (required)' * f.required}: {_outline(f.schema, 1, f.description)}" for f in fields]
    if operation.body and not any(field.in_body for field in fields):
        lines.append(f"- body: {_outline(operation.body.schema, 2)}")
    if operation.returns.type:
        lines.append(f"Returns {_outline(operation.returns, 2)}")
    statuses = (f"{code} {one_line(response.description, 100)}" for code, response in operation.responses.items())
    return "\n".join(filter(None, [*lines, "; ".join(statuses)]))


def describe_all(graph: Graph, names: Iterable[str]) -> list[str]:
    return [describe(graph, graph.operations[name]) for name in dict.fromkeys(names) if name in graph.operations]


def introduce(api: Api) -> str:
    return one_line(f"{api.title}. {api.description}", 1500)


def label(field: Field) -> str:
    return ".".join(field.place)


def one_line(text: str, width: int) -> str:
    text = " ".join(text.encode(errors="replace").decode().split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _outline(schema: Schema, depth: int, description: str = "") -> str:
    if schema.type == "array" and depth >= 0:
        inner = depth - (schema.items.type == "array")
        shape = f"[{_outline(schema.items, inner)}]"
    elif schema.properties and depth > 0:
        children = list(schema.properties.items())[:_MAX_FIELDS]
        shape = "{" + ", ".join(f"{name}: {_outline(child, depth - 1)}" for name, child in children) + "}"
    else:
        shape = "|".join(map(str, schema.enum[:12])) or schema.type or "any"
    limits = [f"{keyword}={schema.get(keyword)}" for keyword in _KEYWORDS if schema.get(keyword) is not None]
    note = one_line(description or schema.description, 200)
    return " ".join([shape, *limits, *[f"({note})"] * bool(note)])


def recount(outcome: Outcome, body: Any = None, stable: set[str] | None = None) -> str:
    """One exchange in a line. With `stable`, the run's unique values, whatever differs between runs is left out."""
    if outcome.exchange is None:
        return f"{outcome.step.operation} was not sent: {outcome.blocked}"
    sent = {place: value for place, value in outcome.view["request"].items() if value not in ({}, None)}
    answer = _shortened(outcome.body if body is None else body)
    if stable is not None:
        sent, answer = _without_ids([sent | {"path": {}}, answer], stable)
    user = f" as the {outcome.step.user} user" * (outcome.step.user != "first")
    shown = "" if answer is MISSING else one_line(compact(answer), 2500)
    return f"{outcome.step.operation}{user} {compact(_shortened(sent))} -> {outcome.status or 'no answer'} {shown}"


def _shortened(value: Any, depth: int = 0) -> Any:
    if isinstance(value, dict | list) and depth > 6:
        return "…"
    if isinstance(value, dict):
        return {key: _shortened(child, depth + 1) for key, child in value.items()}
    if isinstance(value, list):
        more = [f"… and {len(value) - _MAX_ITEMS} more"] * (len(value) > _MAX_ITEMS)
        return [_shortened(item, depth + 1) for item in value[:_MAX_ITEMS]] + more
    return f"{value[:300]}…" if isinstance(value, str) and len(value) > 300 else value


def _without_ids(value: Any, made: set[str], name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _without_ids(child, made, key) for key, child in value.items()}
    if isinstance(value, list):
        return [_without_ids(item, made, name) for item in value]
    if names_a_record(name) or (isinstance(value, str) and (value in made or _MOMENT.match(value))):
        return "?"
    return value


def names_a_record(name: str) -> bool:
    return words(name)[-1:] in (("id",), ("ids",), ("uuid",))


def verified(quote: str, api: Api, operations: Iterable[Operation]) -> str:
    """The quotation, if the document says it of the service or of these operations; else empty."""
    wanted = _plain(quote)
    if len(wanted.split()) < _SHORTEST_QUOTE:
        return ""
    texts = [api.description, *(text for operation in operations for text in _prose(operation))]
    return one_line(quote.strip("\"“”' "), 400) if any(wanted in _plain(text) for text in texts) else ""


def _plain(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+|[<>=+%]", text.casefold())) + " "


def _prose(operation: Operation) -> Iterator[str]:
    yield operation.prose
    yield from (parameter.description for parameter in operation.parameters)
    yield from (response.description for response in operation.responses.values())
    schemas = [operation.returns, *(media.schema for media in operation.bodies[:1])]
    for _ in range(4):
        yield from (schema.description for schema in schemas)
        schemas = [c for s in schemas for c in ([s.items] if s.type == "array" else s.properties.values())][:500]
