"""The requests that a script makes, as far as its text tells, and those that it made when it ran."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from restwright.coverage.routing import Router
from restwright.coverage.sent import Sent
from restwright.scenario import Exchange
from restwright.spec import Operation, Schema, is_json

_VERBS = frozenset({"get", "post", "put", "patch", "delete", "head", "options"})
_TEXT_KEPT = 4000
_COMPUTED = "\0"  # stands for a value that is known only when the script runs


@dataclass
class Use:
    label: str  # the operation's name, or the method and path of a request that matches none
    documented: bool
    asserted: set[int] = field(default_factory=set)
    mismatches: list[str] = field(default_factory=list)
    lines: range = range(0)
    classes: set[int] = field(default_factory=set)  # 2 if it asserts `ok`, 4 if `refused`

    def allows(self, status: int) -> bool:
        return status in self.asserted if self.asserted else status // 100 in self.classes

    @property
    def expected(self) -> str:
        return " or ".join(sorted(map(str, self.asserted)) or sorted(f"{digit}xx" for digit in self.classes))


def uses_in(tree: ast.AST, router: Router) -> list[Use]:
    """Calls such as `alice.get(f"/pets/{id}")`. `router` knows no base path."""
    uses: dict[ast.AST, Use] = {
        node: use for node in ast.walk(tree) if isinstance(node, ast.Call) and (use := _use(node, router))
    }
    named: dict[str, Use | None] = {}

    def use_of(node: ast.expr) -> Use | None:
        return named.get(node.id) if isinstance(node, ast.Name) else uses.get(node)

    statements = (node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.Compare | ast.Assert))
    for node in sorted(statements, key=lambda node: (node.lineno, node.col_offset)):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                named[name] = use_of(value)
            case ast.Compare(
                left=ast.Attribute(value=response, attr="status_code"), ops=[ast.Eq() | ast.In()], comparators=[codes]
            ) if use := use_of(response):
                use.asserted |= _statuses(_literal(codes))
            case ast.Assert(test=ast.Attribute(value=response, attr="ok" | "refused" as answer)) if use := use_of(
                response
            ):
                use.classes.add(2 if answer == "ok" else 4)
    return list(uses.values())


def _statuses(value: Any) -> set[int]:
    return {n for n in (value if isinstance(value, list) else [value]) if isinstance(n, int) and 100 <= n < 600}


def _use(call: ast.Call, router: Router) -> Use | None:
    if not isinstance(call.func, ast.Attribute):
        return None
    texts = [_text(argument) for argument in call.args[:2]]
    if call.func.attr in _VERBS:
        texts.insert(0, call.func.attr)
    if len(texts) < 2 or not texts[1].startswith("/") or (call.func.attr not in _VERBS and call.func.attr != "request"):
        return None
    method, path = texts[0].upper(), texts[1]
    if not (found := router.match(method, f"http://service{path}")):
        return Use(f"{method} {path.replace(_COMPUTED, '{…}')}", False)
    operation, values = found
    options = {keyword.arg: _literal(keyword.value) for keyword in call.keywords}
    query = options["params"] if isinstance(options.get("params"), dict) else {}
    texts_by_place = {("path", name): [value] for name, value in values.items()} | {
        ("query", name): [value if isinstance(value, str) else json.dumps(value)]
        for name, value in query.items()
        if not isinstance(value, list | dict)
    }
    mismatches = _mismatches(operation, texts_by_place, options.get("json", _COMPUTED))
    lines = range(call.lineno, (call.end_lineno or call.lineno) + 1)
    return Use(operation.name, True, _statuses(options.get("expect")), mismatches, lines)


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else _COMPUTED


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Dict):
        return {_text(key): _literal(value) for key, value in zip(node.keys, node.values, strict=True) if key}
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return list(map(_literal, node.elts))
    with suppress(ValueError, TypeError):
        return json.loads(json.dumps(ast.literal_eval(node)))
    return _COMPUTED


def observed(exchange: Exchange, router: Router, line: int = 0) -> dict[str, Any]:
    """An exchange as it is stored with its script. `line` sent it; it is 0 for a clean-up."""
    operation, mismatches, address = None, [], urlsplit(exchange.url)
    if found := router.match(exchange.method, exchange.url):
        operation, sent = found[0], Sent(exchange, found[1])
        texts = {(p.location, p.name): sent.texts(p) for p in operation.parameters if p.location in ("path", "query")}
        body = sent.body() if exchange.request_body and is_json(sent.media_type) else _COMPUTED
        mismatches = _mismatches(operation, texts, body)
    return {
        "operation": operation and operation.name,
        "method": exchange.method,
        "path": address.path + (f"?{address.query}" if address.query else ""),
        "status": exchange.status,
        "line": line,
        "headers": exchange.request_headers,
        "request": (exchange.request_body or b"").decode(errors="replace")[:_TEXT_KEPT],
        "response": exchange.text[:_TEXT_KEPT] or exchange.error,
        "mismatches": mismatches,
    }


def _mismatches(operation: Operation, texts: dict[tuple[str, str], list[str]], body: Any) -> list[str]:
    found = []
    for (location, name), values in texts.items():
        if (parameter := operation.parameter(location, name)) and not all(_spells(parameter.schema, v) for v in values):
            found.append(f"{name} of {operation.name} is not of type {parameter.schema.type}.")
    media = next((media for media in operation.bodies if is_json(media.type)), None)
    for violation in media.schema.violations(body, "request") if media else ():
        if media and violation.keyword == "type" and violation.value != _COMPUTED:
            place, wanted = ".".join(map(str, violation.path)) or "The body", media.schema.at(violation.path).type
            found.append(f"{place} of {operation.name} is not of {f'type {wanted}' if wanted else 'its type'}.")
    return found


def _spells(schema: Schema, text: str) -> bool:
    """Whether a parameter's text can stand for a value of its type."""
    if _COMPUTED in text or schema.type not in ("integer", "number", "boolean") or len(schema.variants) > 1:
        return True
    if schema.type == "boolean":
        return text.lower() in ("true", "false")
    try:
        (int if schema.type == "integer" else float)(text)
    except ValueError:
        return False
    return True
