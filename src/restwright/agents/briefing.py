"""Operations and exchanges as short text for a prompt, and the document's sentences for checking quotations."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from restwright.agents.prompting import compact
from restwright.dates import has_clock
from restwright.discovery import Graph
from restwright.discovery.fields import Field
from restwright.runner import Outcome
from restwright.scenario import MISSING
from restwright.spec import Api, Operation, Schema
from restwright.words import words

_KEYWORDS = ("format", "minimum", "maximum", "exclusiveMinimum", "minLength", "maxLength", "pattern", "default")
_MAX_FIELDS = 60
ANSWER_WIDTH = 8000
_ITEM_LIMITS = (100, 50, 25, 12, 6, 3, 2, 1)
_ROUTINE_HEADER = re.compile(
    r"date|server|connection|keep-alive|vary|transfer-encoding|content-(type|length|encoding|security-policy)"
    r"|access-control-.*|x-(frame|content-type)-options|strict-transport-security|set-cookie"
)
_SHORTEST_QUOTE = 4  # words


def describe(graph: Graph, operation: Operation) -> str:
    fields = sorted(graph.fields(operation), key=lambda field: not field.required)[:_MAX_FIELDS]
    lines = [f"## {operation.name}", one_line(operation.prose, 2000)]
    for field in fields:
        name = f"{label(field)} (required)" if field.required else label(field)
        lines.append(f"- {name}: {_outline(field.schema, 2, field.description)}")
    if operation.body and not any(field.in_body for field in fields):
        lines.append(f"- body: {_outline(operation.body.schema, 2)}")
    if operation.returns.type:
        lines.append(f"Returns {_outline(operation.returns, 3)}")
    statuses = (f"{code} {one_line(response.description, 200)}" for code, response in operation.responses.items())
    return "\n".join(filter(None, [*lines, "; ".join(statuses)]))


def describe_all(graph: Graph, names: Iterable[str]) -> list[str]:
    return [describe(graph, graph.operations[name]) for name in dict.fromkeys(names) if name in graph.operations]


def introduce(api: Api) -> str:
    return one_line(f"{api.title}. {api.description}", 4000)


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
        shape = "|".join(map(str, schema.enum[:30])) or schema.type or "any"
    limits = [f"{keyword}={schema.get(keyword)}" for keyword in _KEYWORDS if schema.get(keyword) is not None]
    note = one_line(description or schema.description, 400)
    limits += [mark for mark in ("readOnly", "writeOnly") if schema.get(mark)]
    if schema.nullable:
        limits.append("nullable")
    if note:
        limits.append(f"({note})")
    return " ".join([shape, *limits])


def recount(outcome: Outcome, width: int = ANSWER_WIDTH) -> str:
    """One exchange in a line. The answer is whole if it fits the width; a cut is always marked."""
    if outcome.exchange is None:
        return f"{outcome.step.operation} was not sent: {outcome.blocked}"
    headers = {name: value for name, value in outcome.exchange.headers.items() if not _ROUTINE_HEADER.fullmatch(name)}
    parts = [_caller(outcome), shown(_sent(outcome), width), "->", str(outcome.status or "no answer")]
    if outcome.body is not MISSING:
        parts.append(shown(outcome.body, width))
    if outcome.exchange.error:
        parts.append(f"({outcome.exchange.error})")
    if headers:
        parts.append(f"headers {shown(headers, 600)}")
    return " ".join(parts)


def gist(outcome: Outcome, made: set[str]) -> Any:
    """An exchange without what differs between runs, for the cache's key. `made` are the run's unique values."""
    if outcome.exchange is None:
        return [outcome.step.operation]
    parts = _shortened([_sent(outcome) | {"path": {}}, outcome.body], _ITEM_LIMITS[0])
    return [_caller(outcome), outcome.status, _without_ids(parts, made)]


def _caller(outcome: Outcome) -> str:
    step = outcome.step
    return step.operation if step.user == "first" else f"{step.operation} as the {step.user} user"


def _sent(outcome: Outcome) -> dict[str, Any]:
    return {place: value for place, value in outcome.view["request"].items() if value not in ({}, None)}


def shown(value: Any, width: int) -> str:
    """JSON within a width. Lists are shortened first, so that what follows a long list is still seen."""
    text = compact(value)
    for items in _ITEM_LIMITS:
        if len(text) <= width:
            break
        text = compact(_shortened(value, items))
    text = text.encode(errors="replace").decode()
    return text if len(text) <= width else f"{text[:width]}… (cut)"


def _shortened(value: Any, items: int, depth: int = 0) -> Any:
    if isinstance(value, dict | list) and depth > 8:
        return "…"
    if isinstance(value, dict):
        return {key: _shortened(child, items, depth + 1) for key, child in value.items()}
    if isinstance(value, list):
        kept = [_shortened(item, items, depth + 1) for item in value[:items]]
        return kept if len(value) <= items else [*kept, f"… and {len(value) - items} more"]
    return f"{value[:300]}…" if isinstance(value, str) and len(value) > 300 else value


def _without_ids(value: Any, made: set[str], name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _without_ids(child, made, key) for key, child in value.items()}
    if isinstance(value, list):
        return [_without_ids(item, made, name) for item in value]
    if names_a_record(name) or (isinstance(value, str) and (value in made or has_clock(value))):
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
