"""Expressions as Java. JSON values are Jackson nodes, and the functions of `Checks` take any kind of value."""

import ast
import json
import math

from restwright.suites import trees
from restwright.suites.layout import runs
from restwright.suites.naming import camel

_FUNCTIONS = {"round": "rounded", "str": "text", "int": "whole", "$json": "toJson", "bool": "truthy"}
_ARITHMETIC = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "dividedBy", ast.Mod: "remainder"}
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_NODES = ("dig", "find", "$body", "$headers", "$items", "$sizes", "$sliced", "$value_or", "$object_of")
_PIECE = 10_000  # a class file holds constants of at most 65,535 bytes


def string(text: str) -> str:
    def literal(piece: str) -> str:
        escaped = (c if c.isprintable() and c not in '"\\' else json.dumps(c)[1:-1] for c in piece)
        return f'"{"".join(escaped)}"'

    parts = [
        literal(piece[start : start + _PIECE]) + (f".repeat({count})" if count > 1 else "")
        for piece, count in runs(text)
        for start in range(0, len(piece) or 1, _PIECE)
    ]
    return parts[0] if len(parts) == 1 else f"concat({', '.join(parts)})"


def _constant(constant: object) -> str:
    match constant:
        case None:
            return "NULL"
        case bool():
            return str(constant).lower()
        case str():
            return string(constant)
        case int() if abs(constant) >= 2**31:
            return f"{constant}L" if abs(constant) < 2**63 else f'number("{constant}")'
        case float() if not math.isfinite(constant):
            return f'Double.valueOf("{json.dumps(constant)}")'
    return repr(constant)


def value(node: ast.expr) -> str:
    match node:
        case ast.Name():
            return "MISSING" if trees.is_missing(node) else camel(node.id)
        case ast.Constant():
            return _constant(node.value)
        case ast.Subscript():
            if isinstance(trees.key_of(node), str) and _is_node(node.value):
                return f"{value(node.value)}.path({value(node.slice)})"
            return _call("dig", node.value, node.slice)
        case ast.List():
            return _call("array", *node.elts)
        case ast.Dict():
            return _call(
                "object", *(part for pair in zip(node.keys, node.values, strict=True) for part in pair if part)
            )
        case ast.ListComp() | ast.GeneratorExp():
            return f"json({_stream(node, 'map', value(node.elt))})"
        case ast.BinOp():
            return _call(_ARITHMETIC[type(node.op)], node.left, node.right)
        case ast.UnaryOp(op=ast.USub()):
            return _call("minus", ast.Constant(0), node.operand)
        case ast.IfExp():
            return f"({_operand(node.test)} ? {as_node(node.body)} : {as_node(node.orelse)})"
        case ast.BoolOp() if trees.kind(node) != "bool":
            first, *others = node.values
            rest = ast.BoolOp(node.op, others) if len(others) > 1 else others[0]
            return value(
                ast.IfExp(first, first, rest) if isinstance(node.op, ast.Or) else ast.IfExp(first, rest, first)
            )
        case ast.Call(
            func=ast.Name(id="all" | "any" as quantifier), args=[ast.ListComp() | ast.GeneratorExp() as each]
        ):
            if len(each.generators) == 1:
                return _stream(each, f"{quantifier}Match", condition(each.elt))
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp():
            return condition(node)
    assert isinstance(node, ast.Call)
    name = trees.called(node)
    return _call(_FUNCTIONS.get(name) or camel(name.lstrip("$")), *node.args)


def condition(node: ast.expr) -> str:
    """A boolean."""
    match node:
        case ast.BoolOp():
            return (" && " if isinstance(node.op, ast.And) else " || ").join(map(_operand, node.values))
        case ast.UnaryOp(op=ast.Not()):
            return (
                f"!({condition(node.operand)})"
                if isinstance(node.operand, ast.Compare)
                else f"!{_operand(node.operand)}"
            )
        case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as op], comparators=[right]):
            return ("!" if isinstance(op, ast.NotIn) else "") + _call("contains", right, left)
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            if _is_int(left) and _is_int(right):
                return f"{value(left)} {_SIGNS[type(op)]} {value(right)}"
            if isinstance(op, ast.Eq | ast.NotEq):
                return ("!" if isinstance(op, ast.NotEq) else "") + _call("equal", left, right)
            return f"{_call('compare', left, right)} {_SIGNS[type(op)]} 0"
    return value(node) if trees.kind(node) == "bool" else _call("truthy", node)


def text(node: ast.expr) -> str:
    """A String."""
    return value(node) if isinstance(node, ast.Constant) and isinstance(node.value, str) else _call("joined", node)


def as_node(node: ast.expr) -> str:
    """A JsonNode."""
    return value(node) if _is_node(node) else _call("json", node)


def _call(name: str, *arguments: ast.expr) -> str:
    return f"{name}({', '.join(map(value, arguments))})"


def _operand(node: ast.expr) -> str:
    return f"({condition(node)})" if isinstance(node, ast.BoolOp) else condition(node)


def _is_node(node: ast.expr) -> bool:
    """Every variable is one."""
    plain = isinstance(
        node, ast.Name | ast.Subscript | ast.Dict | ast.List | ast.ListComp | ast.GeneratorExp | ast.IfExp
    )
    return plain or trees.called(node) in (*_NODES, "$header", "$overlaid")


def _is_int(node: ast.expr) -> bool:
    is_small = isinstance(node, ast.Constant) and type(node.value) is int and abs(node.value) < 2**31
    return is_small or trees.called(node) in ("len", "$status")


def _stream(node: ast.ListComp | ast.GeneratorExp, method: str, result: str) -> str:
    for loop in reversed(node.generators):
        variable = value(loop.target)
        filters = "".join(f".filter({variable} -> {condition(test)})" for test in loop.ifs)
        method, result = "flatMap", f"each({value(loop.iter)}){filters}.{method}({variable} -> {result})"
    return result
