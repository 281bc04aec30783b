"""The check language, reduced to the few forms that both target languages write.

`a.b` is `a["b"]` and `is` is `==`. Methods, slices, sets and comprehensions of objects become calls, whose names start
with `$` unless the language has such a function itself. A loop has one variable.
"""

import ast
from functools import lru_cache
from typing import Any

from restwright.scenario import is_ref, parse
from restwright.suites import trees
from restwright.suites.patterns import with_portable_patterns
from restwright.suites.trees import call

_CONSTANTS = {"null": None, "true": True, "false": False}
_NULL = ast.Constant(None)
_METHODS = {
    "count": "$occurrences",
    "endswith": "$ends_with",
    "get": "$value_or",
    "items": "$entries",
    "keys": "list",
    "lower": "lower",
    "split": "$split",
    "startswith": "$starts_with",
    "strip": "trim",
    "upper": "$upper",
    "values": "$values_of",
}
_FUNCTIONS = {"enumerate": "$numbered", "float": "number", "set": "$set_of", "zip": "$zipped"}
_SET_OPERATORS = {ast.BitAnd: "$intersection", ast.BitOr: "$union", ast.Sub: "$difference"}
_SETS = ("$set_of", *_SET_OPERATORS.values())


@lru_cache(maxsize=8192)
def expression(source: str) -> ast.expr:
    return _plain(parse(source))


def value_tree(value: Any) -> ast.expr:
    """The tree of a value of a request."""
    if is_ref(value):
        return expression(value["$"])
    if isinstance(value, dict):
        return trees.mapping((key, value_tree(child)) for key, child in value.items())
    if isinstance(value, list):
        return ast.List([value_tree(child) for child in value])
    return ast.Constant(value)


def _plain(original: ast.expr) -> ast.expr:
    if isinstance(original, ast.Call):
        return _call(original)
    node: ast.expr = trees.with_children(original, _plain)
    match node:
        case ast.Name() if node.id in _CONSTANTS:
            return ast.Constant(_CONSTANTS[node.id])
        case ast.Attribute():
            return ast.Subscript(node.value, _key_in(node.value, ast.Constant(node.attr)))
        case ast.Subscript(slice=ast.Slice() as cut):
            return call("$sliced", node.value, cut.lower or _NULL, cut.upper or _NULL, cut.step or _NULL)
        case ast.Subscript():
            return ast.Subscript(node.value, _key_in(node.value, node.slice))
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return ast.Constant(-number)
        case ast.BinOp(op=ast.FloorDiv()):
            return call("$floor_divided", node.left, node.right)
        case ast.BinOp() if isinstance(node.op, ast.BitAnd | ast.BitOr) or _is_set(node.left):
            return call(_SET_OPERATORS.get(type(node.op), "$union"), node.left, node.right)
        case ast.Compare():
            links = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
            return trees.all_of([_comparison(*link) for link in links])
        case ast.Tuple():
            return ast.List(node.elts)
        case ast.Set():
            return call("$set_of", ast.List(node.elts))
        case ast.ListComp() | ast.GeneratorExp():
            return type(node)(*_unpacked(node.elt, node.generators))
        case ast.SetComp():
            return call("$set_of", ast.ListComp(*_unpacked(node.elt, node.generators)))
        case ast.DictComp():
            return call("$object_of", ast.ListComp(*_unpacked(ast.List([node.key, node.value]), node.generators)))
    return node


def _call(node: ast.Call) -> ast.expr:
    arguments = [_plain(argument) for argument in node.args]
    if isinstance(node.func, ast.Attribute):
        holder = _plain(node.func.value)
        if node.func.attr == "get" and arguments:
            arguments = [_key_in(holder, arguments[0]), *(arguments[1:] or [_NULL])]
        return call(_METHODS[node.func.attr], holder, *arguments)
    name = trees.called(node)
    if node.keywords:  # `reverse` of `sorted`
        ordered = call(name, *arguments)
        return trees.fold(ast.IfExp(_plain(node.keywords[0].value), _backwards(ordered), ordered))
    match name, arguments:
        case "reversed", [items]:
            return _backwards(items)
        case "changed", [after, before, ast.List(elts=[])]:
            return call(name, after, before)
        case "set" | "list", []:
            arguments = [ast.List([])]
    return with_portable_patterns(call(_FUNCTIONS.get(name, name), *arguments))


def _backwards(items: ast.expr) -> ast.expr:
    listed = items if trees.kind(items) == "list" else call("list", items)
    return call("$sliced", listed, _NULL, _NULL, ast.Constant(-1))


def _is_set(node: ast.expr) -> bool:
    return trees.called(node) in _SETS


def _key_in(holder: ast.expr, key: ast.expr) -> ast.expr:
    """The clients hold the headers of a response under names in lower case."""
    is_headers = isinstance(holder, ast.Subscript) and isinstance(holder.value, ast.Name)
    if not is_headers or trees.key_of(holder) != "headers":
        return key
    return ast.Constant(str(key.value).lower()) if isinstance(key, ast.Constant) else call("lower", key)


def _comparison(left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
    if isinstance(op, ast.In | ast.NotIn):
        left = _key_in(right, left)
    elif isinstance(op, ast.Is | ast.IsNot):
        op = ast.Eq() if isinstance(op, ast.Is) else ast.NotEq()
    elif _is_set(left) and _is_set(right) and not isinstance(op, ast.Eq | ast.NotEq):
        part, whole = (left, right) if isinstance(op, ast.Lt | ast.LtE) else (right, left)
        differs = [ast.Compare(part, [ast.NotEq()], [whole])] if isinstance(op, ast.Lt | ast.Gt) else []
        return trees.all_of([call("$is_subset", part, whole), *differs])
    return ast.Compare(left, [op], [right])


def _unpacked(element: ast.expr, loops: list[ast.comprehension]) -> tuple[ast.expr, list[ast.comprehension]]:
    """`a + b for a, b in rows` is `pair[0] + pair[1] for pair in rows`."""
    parts: dict[str, ast.expr] = {}

    def bind(target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            parts[target.id] = value
        for index, inner in enumerate(target.elts if isinstance(target, ast.Tuple) else ()):
            bind(inner, trees.member(value, index))

    def filled(node: ast.expr) -> ast.expr:
        return trees.rewrite(node, lambda part: parts.get(part.id, part) if isinstance(part, ast.Name) else part)

    if all(isinstance(loop.target, ast.Name) for loop in loops):
        return element, loops
    plain = []
    for loop in loops:
        items = filled(loop.iter)
        variable = ast.Name("_and_".join(trees.names(loop.target)) or "nothing")
        bind(loop.target, variable)
        plain.append(ast.comprehension(variable, items, [filled(condition) for condition in loop.ifs], 0))
    return filled(element), plain
