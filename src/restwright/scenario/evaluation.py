"""A bounded walk over an expression's tree. Nothing is ever handed to `eval`."""

import ast
import json
import math
import operator
import random
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import reduce
from time import monotonic
from typing import Any, Literal

from restwright.scenario.check import Check
from restwright.scenario.functions import FUNCTIONS, MISSING, Inconclusive, date, equal, is_number, number, text
from restwright.scenario.language import CONSTANTS, dotted, is_ref, parse
from restwright.words import fill_template

Scope = Mapping[str, Any]
MAX_STEPS = 500_000
MAX_SIZE = 2_000_000  # the items and characters of all the values that one expression builds
MAX_SECONDS = 5  # a few steps over a large answer can be slow too
_LEAST_FILLINGS = 10**6
_NO_VALUE = (TypeError, ValueError, ArithmeticError, AttributeError, LookupError, RecursionError, StopIteration)
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
}
_ORDER: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_WORDING = {ast.NotEq: "not ", ast.IsNot: "not ", ast.Lt: "< ", ast.LtE: "<= ", ast.Gt: "> ", ast.GtE: ">= "}
_WORDING |= {ast.In: "in ", ast.NotIn: "not in "}
# Not seeded: a unique value must also differ from those that an earlier run with the same seed left behind.
_entropy = random.Random()


@dataclass(frozen=True)
class Verdict:
    check: Check
    result: Literal["passed", "failed", "inconclusive"]
    expected: str = ""
    actual: str = ""  # for an inconclusive check, the reason


def evaluate(source: str, scope: Scope, made: set[str] | None = None) -> Any:
    """The value of an expression. Values that `unique()` makes are added to `made`."""
    if (path := dotted(source)) and path[0] in scope:
        return reduce(_part, path[1:], scope[path[0]])
    try:
        return _Walk(made).value(parse(source), scope)
    except _NO_VALUE as error:
        raise Inconclusive(str(error) or type(error).__name__) from None


def holds(source: str, scope: Scope) -> bool:
    try:
        return not source or bool(evaluate(source, scope))
    except Inconclusive:
        return False


def resolve(value: Any, scope: Scope, made: set[str] | None = None) -> Any:
    """A value of a request as plain JSON, with every reference computed."""
    if is_ref(value):
        result = evaluate(value["$"], scope, made)
        if result is MISSING:
            raise Inconclusive(f"{value['$']} is missing")
        try:
            return result if isinstance(result, str | int) else json.loads(_strict_json(result))
        except _NO_VALUE:
            raise Inconclusive(f"{value['$']} is not a JSON value") from None
    if isinstance(value, dict):
        return {key: resolve(child, scope, made) for key, child in value.items()}
    return [resolve(child, scope, made) for child in value] if isinstance(value, list) else value


def judge(check: Check, scope: Scope) -> Verdict:
    if not holds(check.given, scope):
        return Verdict(check, "inconclusive", actual=f"its precondition does not hold: {check.given}")
    try:
        if evaluate(check.expect, scope):
            return Verdict(check, "passed")
    except Inconclusive as reason:
        return Verdict(check, "inconclusive", actual=str(reason))
    try:
        return Verdict(check, "failed", *_Walk(None).contrast(parse(check.expect), scope))
    except (Inconclusive, *_NO_VALUE):
        return Verdict(check, "failed", check.expect, "false")


def show(value: Any, width: int = 120) -> str:
    shown = "missing" if value is MISSING else json.dumps(value, ensure_ascii=False, default=_as_json)
    return shown if len(shown) <= width else f"{shown[: width - 1]}…"


def _strict_json(value: Any) -> str:
    return json.dumps(value, default=_as_json, allow_nan=False)


def _as_json(value: Any) -> Any:
    if isinstance(value, Decimal):
        return (
            int(value)
            if value.is_finite() and value == value.to_integral_value() and value.adjusted() < 30
            else float(value)
        )
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else None


def _part(value: Any, key: Any) -> Any:
    if isinstance(value, dict):
        return value.get(key, MISSING)
    if isinstance(value, list) and is_number(key) and -len(value) <= key < len(value):
        return value[int(key)]
    return MISSING


def _compare(kind: type, left: Any, right: Any) -> bool:
    if kind in (ast.Eq, ast.Is, ast.NotEq, ast.IsNot):
        return equal(left, right) == (kind in (ast.Eq, ast.Is))
    if kind in (ast.In, ast.NotIn):
        inside = any(equal(left, item) for item in right) if isinstance(right, list) else left in right
        return inside == (kind is ast.In)
    if is_number(left) or is_number(right):
        left, right = number(left), number(right)
    elif isinstance(left, datetime) or isinstance(right, datetime):
        left, right = date(left), date(right)
    return bool(_ORDER[kind](left, right))


def _calculate(kind: type, left: Any, right: Any) -> Any:
    if isinstance(left, datetime) and kind is ast.Sub and isinstance(right, datetime):
        return number((left - right) / timedelta(1))
    if isinstance(left, datetime) and kind in (ast.Add, ast.Sub):
        return _ARITHMETIC[kind](left, timedelta(float(number(right))))
    if kind is ast.Add and isinstance(left, str | list) and type(left) is type(right):
        return operator.add(left, right)
    return _ARITHMETIC[kind](number(left), number(right))


class _Walk:
    def __init__(self, made: set[str] | None) -> None:
        self._made = made
        self._steps = self._size = 0
        self._deadline = monotonic() + MAX_SECONDS

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self._steps += 1
        if self._steps > MAX_STEPS or monotonic() > self._deadline:
            raise Inconclusive("the expression takes too long")
        match node:
            case ast.Attribute():
                return _part(self.value(node.value, scope), node.attr)
            case ast.Name():
                if node.id not in scope and node.id not in CONSTANTS:
                    raise Inconclusive(f"there is no step named {node.id}")
                return CONSTANTS[node.id] if node.id in CONSTANTS else scope[node.id]
            case ast.Constant():
                return node.value
            case ast.Subscript():
                return _part(self.value(node.value, scope), self.value(node.slice, scope))
            case ast.Call(func=ast.Name(id=name)):
                return self._call(name, [self.value(argument, scope) for argument in node.args])
            case ast.Compare():
                left = self.value(node.left, scope)
                for op, comparator in zip(node.ops, node.comparators, strict=True):
                    if not _compare(type(op), left, left := self.value(comparator, scope)):
                        return False
                return True
            case ast.BoolOp():
                for operand in node.values:
                    if bool(result := self.value(operand, scope)) == isinstance(node.op, ast.Or):
                        break
                return result
            case ast.UnaryOp():
                operand = self.value(node.operand, scope)
                return not operand if isinstance(node.op, ast.Not) else _negated(operand)
            case ast.BinOp():
                left, right = self.value(node.left, scope), self.value(node.right, scope)
                return self._counted(_calculate(type(node.op), left, right))
            case ast.IfExp():
                return self.value(node.body if self.value(node.test, scope) else node.orelse, scope)
            case ast.List():
                return [self._counted(self.value(element, scope)) for element in node.elts]
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                return self._counted({text(self.value(k, scope)): self.value(v, scope) for k, v in pairs if k})
            case ast.ListComp() | ast.GeneratorExp():
                return [self._counted(self.value(node.elt, inner)) for inner in self._scopes(node.generators, scope)]
        raise Inconclusive(f"{type(node).__name__} has no value")

    def _counted(self, value: Any) -> Any:
        """Shared parts count each time: `[x, x]` is cheap to build, but doubles the work of whatever reads it."""
        todo = [value]
        while todo:
            part = todo.pop()
            self._size += len(part) if isinstance(part, str | list | dict) else 1
            if self._size > MAX_SIZE:
                raise Inconclusive("the result is too large")
            if isinstance(part, list | dict):
                todo += [*part, *part.values()] if isinstance(part, dict) else part
        return value

    def _call(self, name: str, arguments: list[Any]) -> Any:
        if name != "unique":
            result = FUNCTIONS[name](*arguments)
            return result if name in ("find", "min", "max") else self._counted(result)  # those three build nothing
        template = arguments[0] if arguments else "????????????"
        value: str = self._counted(fill_template(template, _entropy))
        # With fewer, the value may well be the name of something that was already there.
        if self._made is not None and _fillings(template) >= _LEAST_FILLINGS:
            self._made.add(value)
        return value

    def _scopes(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        if not loops:
            yield scope
            return
        loop, items = loops[0], self.value(loops[0].iter, scope)
        if not isinstance(items, list | dict) or not isinstance(loop.target, ast.Name):
            raise Inconclusive(f"{ast.unparse(loop.iter)} is not a list")
        for item in items:
            inner: Scope = ChainMap({loop.target.id: item}, scope)  # type: ignore[arg-type]
            if all(self.value(condition, inner) for condition in loop.ifs):
                yield from self._scopes(loops[1:], inner)

    def contrast(self, node: ast.expr, scope: Scope) -> tuple[str, str]:
        """Expected and actual, for an expression that is false. The actual value is the one on the left."""
        match node:
            case ast.Compare(left=ast.Call(func=ast.Name(id="changed")) as call, ops=[ast.Eq()]):
                after, before = (self.value(argument, scope) for argument in call.args[:2])
                keys = self.value(call, scope)
                return show({key: before.get(key) for key in keys}), show({key: after.get(key) for key in keys})
            case ast.Compare(left=ast.ListComp() as offenders, ops=[ast.Eq()], comparators=[ast.List(elts=[])]):
                found = self.value(offenders, scope)
                return "none such", f"{len(found)}: {show(found)}"
            case ast.Compare(ops=[op], comparators=[right]):
                expected = _WORDING.get(type(op), "") + show(self.value(right, scope))
                return expected.replace("not missing", "a value"), show(self.value(node.left, scope))
            case ast.Call(func=ast.Name(id="same" | "conforms" | "matches" as name), args=[left, right]):
                prefix = "" if name == "same" else "to match "
                return prefix + show(self.value(right, scope)), show(self.value(left, scope))
            case ast.Call(func=ast.Name(id="ascending" | "descending" as name), args=[items]):
                return f"{name} order", show(self.value(items, scope))
            case ast.Call(func=ast.Name(id="all"), args=[ast.GeneratorExp() | ast.ListComp() as loop]):
                failing = (inner for inner in self._scopes(loop.generators, scope) if not self.value(loop.elt, inner))
                return self.contrast(loop.elt, next(failing))
            case ast.BoolOp():
                return self.contrast(next(part for part in node.values if not self.value(part, scope)), scope)
            case ast.Attribute(attr="ok" | "refused"):
                return "success" if node.attr == "ok" else "a refusal", show(
                    _part(self.value(node.value, scope), "status")
                )
        return ast.unparse(node), "false"


def _fillings(template: str) -> int:
    marks = re.sub(r"\\.", "", template)
    return math.prod(size ** min(marks.count(mark), 9) for mark, size in {"?": 26, "^": 26, "#": 10, "%": 16}.items())


def _negated(value: Any) -> Any:
    return -value if is_number(value) else -number(value)
