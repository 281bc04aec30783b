"""The values of expressions, and the verdicts of checks."""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from restwright.scenario.check import Check
from restwright.scenario.compiling import Code, Frame, UnknownName, compile_loops, compile_tree
from restwright.scenario.language import Form, form_of, is_ref, parse
from restwright.scenario.model import LOCATIONS, Step
from restwright.scenario.values import MISSING, Inconclusive, as_json, part

Scope = Mapping[str, Any]
_NO_VALUE = (TypeError, ValueError, ArithmeticError, AttributeError, LookupError, RecursionError, StopIteration)
_WORDING = {
    ast.NotEq: "not ",
    ast.IsNot: "not ",
    ast.Lt: "< ",
    ast.LtE: "<= ",
    ast.Gt: "> ",
    ast.GtE: ">= ",
    ast.In: "in ",
    ast.NotIn: "not in ",
}


@dataclass(frozen=True)
class Verdict:
    check: Check
    result: Literal["passed", "failed", "inconclusive"]
    expected: str = ""
    actual: str = ""  # for an inconclusive check, the reason


def evaluate(source: str, scope: Scope, made: set[str] | None = None) -> Any:
    """The value of an expression. Values that `unique()` makes are added to `made`."""
    form, steps = form_of(source)
    values = {}
    for stand_in, step in steps.items():
        if step in scope:
            values[stand_in] = scope[step]
    try:
        return _code(form)(Frame(values, made))
    except UnknownName as error:
        raise UnknownName(steps[error.name]) from None
    except _NO_VALUE as error:
        raise Inconclusive(str(error) or type(error).__name__) from None


@lru_cache(maxsize=4096)
def _code(form: Form) -> Code:
    return compile_tree(form.tree)


def holds(source: str, scope: Scope) -> bool:
    try:
        return not source or bool(evaluate(source, scope))
    except Inconclusive:
        return False


def resolve(value: Any, scope: Scope, made: set[str] | None = None) -> Any:
    """A value of a request as plain JSON, with every reference computed."""
    if isinstance(value, list):
        return [resolve(child, scope, made) for child in value]
    if not isinstance(value, dict):
        return value
    if not is_ref(value):
        return {key: resolve(child, scope, made) for key, child in value.items()}
    result = evaluate(value["$"], scope, made)
    if result is MISSING:
        raise Inconclusive(f"{value['$']} is missing")
    if isinstance(result, str | int):
        return result
    try:
        return json.loads(json.dumps(result, default=as_json, allow_nan=False))
    except _NO_VALUE:
        raise Inconclusive(f"{value['$']} is not a JSON value") from None


def resolve_inputs(step: Step, scope: Scope, made: set[str] | None = None) -> dict[str, Any]:
    """All the values of a request, by location."""
    values = {}
    for location in LOCATIONS:
        written = getattr(step, location)
        values[location] = {} if written == {} else resolve(written, scope, made)
    return values


def judge(check: Check, scope: Scope) -> Verdict:
    if not holds(check.given, scope):
        return Verdict(check, "inconclusive", actual=f"its precondition does not hold: {check.given}")
    try:
        if evaluate(check.expect, scope):
            return Verdict(check, "passed")
    except Inconclusive as reason:
        return Verdict(check, "inconclusive", actual=str(reason))
    steps = form_of(check.expect)[1].values()
    frame = Frame({step: scope[step] for step in steps if step in scope})
    try:
        return Verdict(check, "failed", *_contrast(parse(check.expect), frame))
    except (Inconclusive, *_NO_VALUE):
        return Verdict(check, "failed", check.expect, "false")


def show(value: Any, width: int = 120) -> str:
    shown = "missing" if value is MISSING else json.dumps(value, ensure_ascii=False, default=as_json)
    return shown if len(shown) <= width else f"{shown[: width - 1]}…"


def _contrast(node: ast.expr, frame: Frame) -> tuple[str, str]:
    """Expected and actual, for an expression that is false. The actual value is the one on the left."""

    def value(tree: ast.expr) -> Any:
        return compile_tree(tree)(frame)

    match node:
        case ast.Compare(left=ast.Call(func=ast.Name(id="changed")) as call, ops=[ast.Eq()]):
            after, before = map(value, call.args[:2])
            keys = value(call)
            return show({key: before.get(key) for key in keys}), show({key: after.get(key) for key in keys})
        case ast.Compare(left=ast.ListComp() as offenders, ops=[ast.Eq()], comparators=[ast.List(elts=[])]):
            found = value(offenders)
            return "none such", f"{len(found)}: {show(found)}"
        case ast.Compare(
            left=ast.Call(func=ast.Name(id="abs"), args=[ast.BinOp(op=ast.Sub()) as gap]), ops=[ast.LtE()]
        ):
            return show(value(gap.right)), show(value(gap.left))
        case ast.UnaryOp(op=ast.Not(), operand=ast.Attribute(attr="ok" | "refused") as flag):
            return "a refusal" if flag.attr == "ok" else "success", show(part(value(flag.value), "status"))
        case ast.UnaryOp(op=ast.Not(), operand=ast.BoolOp(op=ast.And()) as both):
            return _contrast(ast.UnaryOp(ast.Not(), both.values[-1]), frame)
        case ast.UnaryOp(op=ast.Not(), operand=ast.Compare(ops=[ast.IsNot() | ast.NotEq()]) as comparison):
            return show(value(comparison.comparators[0])), show(value(comparison.left))
        case ast.UnaryOp(op=ast.Not(), operand=ast.Compare(ops=[op], comparators=[right]) as comparison):
            expected = f"not {_WORDING.get(type(op), '')}{show(value(right))}"
            return expected.removeprefix("not not "), show(value(comparison.left))
        case ast.Compare(ops=[op], comparators=[right]):
            expected = _WORDING.get(type(op), "") + show(value(right))
            return expected.replace("not missing", "a value"), show(value(node.left))
        case ast.Call(func=ast.Name(id="same" | "conforms" | "matches" as name), args=[left, right]):
            prefix = "" if name == "same" else "to match "
            return prefix + show(value(right)), show(value(left))
        case ast.Call(func=ast.Attribute(attr="startswith" | "endswith" as name, value=left), args=[right]):
            verb = "start" if name == "startswith" else "end"
            return f"to {verb} with {show(value(right))}", show(value(left))
        case ast.Call(func=ast.Name(id="ascending" | "descending" as name), args=[items]):
            return f"{name} order", show(value(items))
        case ast.Call(func=ast.Name(id="all"), args=[ast.GeneratorExp() | ast.ListComp() as loop]):
            element = compile_tree(loop.elt)
            for _ in compile_loops(loop.generators)(frame):
                if not element(frame):
                    return _contrast(loop.elt, frame)
        case ast.BoolOp():
            return _contrast(next(operand for operand in node.values if not value(operand)), frame)
        case ast.Attribute(attr="ok" | "refused"):
            expected = "success" if node.attr == "ok" else "a refusal"
            return expected, show(part(value(node.value), "status"))
    return ast.unparse(node), "false"
