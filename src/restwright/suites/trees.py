"""Working on the trees of expressions. Trees are shared, so nothing here changes one in place."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from restwright.scenario import Inconclusive, evaluate

MISSING = ast.Name("missing")
TRUE = ast.Constant(True)
Change = Callable[[ast.expr], ast.expr]


class Unsupported(Exception):
    """A scenario that cannot be written as a test. The message says why."""


def call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), list(arguments), [])


def called(node: ast.AST) -> str:
    """The function's name if the node is a call."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def with_children(node: Any, change: Change) -> Any:
    """A copy of the node in which each operand is changed. A function's name and a loop's variable are not operands."""

    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(item) for item in value]
        if isinstance(value, ast.comprehension):
            return with_children(value, change)
        return change(value) if isinstance(value, ast.expr) else value

    return type(node)(**{key: v if key in ("func", "target") else changed(v) for key, v in ast.iter_fields(node)})


def rewrite(node: ast.expr, change: Change) -> ast.expr:
    """Apply a change to every node, operands first."""
    if isinstance(node, ast.Constant | ast.Name):
        return change(node)
    return change(with_children(node, lambda child: rewrite(child, change)))


def names(*nodes: ast.expr) -> list[str]:
    """Every name that is read, in order and with repetitions."""
    found, todo = [], list[Any](reversed(nodes))
    while todo:
        node = todo.pop()
        if isinstance(node, ast.Name):
            found.append(node.id)
        elif isinstance(node, list):
            todo += reversed(node)
        elif isinstance(node, ast.expr | ast.comprehension) and not isinstance(node, ast.Constant):
            todo += [getattr(node, key, None) for key in reversed(node._fields) if key not in ("func", "target")]
    return found


def renamed(node: ast.expr, new: Callable[[str], str]) -> ast.expr:
    return rewrite(node, lambda part: ast.Name(new(part.id)) if isinstance(part, ast.Name) else part)


def calls(node: ast.AST) -> set[str]:
    return set(map(called, ast.walk(node))) - {""}


def is_missing(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == MISSING.id


def member(node: ast.expr, key: Any) -> ast.expr:
    return ast.Subscript(node, ast.Constant(key))


def key_of(node: ast.AST) -> Any:
    """The key of `value[key]` if it is a constant, else None."""
    return node.slice.value if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant) else None


def entries(node: ast.expr | None) -> dict[Any, ast.expr] | None:
    """The members of an object that is written out, else None."""
    if not isinstance(node, ast.Dict) or not all(isinstance(key, ast.Constant) for key in node.keys):
        return None
    return {
        key.value: value for key, value in zip(node.keys, node.values, strict=True) if isinstance(key, ast.Constant)
    }


def mapping(members: Iterable[tuple[Any, ast.expr]]) -> ast.Dict:
    pairs = list(members)
    return ast.Dict([ast.Constant(key) for key, _ in pairs], [value for _, value in pairs])


def all_of(parts: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), parts) if len(parts) > 1 else parts[0] if parts else TRUE


def conjuncts(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        for part in node.values:
            yield from conjuncts(part)
    elif _truth(node) is not True:
        yield node


def _truth(node: ast.expr) -> bool | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, bool) else None


def fold(node: ast.expr) -> ast.expr:
    """A node whose operands are already folded, without the logic that is settled before the test runs."""
    match node:
        case ast.Compare() if not set(names(node)) - {MISSING.id} and not calls(node):
            try:
                return ast.Constant(bool(evaluate(ast.unparse(node), {})))
            except Inconclusive:
                return node
        case ast.UnaryOp(op=ast.Not(), operand=ast.Constant() as operand):
            return ast.Constant(not operand.value)
        case ast.IfExp(test=ast.Constant() as test):
            return node.body if test.value else node.orelse
        case ast.BoolOp():
            decisive = isinstance(node.op, ast.Or)
            if any(_truth(part) is decisive for part in node.values):
                return ast.Constant(decisive)
            parts = [part for part in node.values if _truth(part) is None]
            return ast.BoolOp(node.op, parts) if len(parts) > 1 else parts[0] if parts else ast.Constant(not decisive)
    return node


_KINDS = {
    "number": "abs number round sum $floor_divided",
    "int": "int len $occurrences $status $successes",
    "text": "last_segment lower noon str today trim unique $concat $header $json $upper",
    "list": "changed distinct list range sorted $bodies $difference $entries $intersection $items $numbered $set_of "
    "$sizes $split $statuses $union $values_of $zipped",
    "date": "date now",
    "bool": "all any ascending bool conforms descending matches same $complete $ends_with $is_subset $ok $refused "
    "$starts_with",
}
_KIND_OF_CALL = {name: kind for kind, group in _KINDS.items() for name in group.split()}


def kind(node: ast.expr) -> str:
    """What an expression is known to be: bool, int, float, number (a decimal), text, list or date; else empty."""
    match node:
        case ast.Constant():
            return {bool: "bool", int: "int", float: "float", str: "text"}.get(type(node.value), "")
        case ast.Call(func=ast.Name(id="min" | "max"), args=[sizes]) if called(sizes) == "$sizes":
            return "int"
        case ast.Call(func=ast.Name(id="$sliced"), args=[whole, *_]):
            return kind(whole)
        case ast.Call():
            return _KIND_OF_CALL.get(called(node), "")
        case ast.List() | ast.ListComp() | ast.GeneratorExp():
            return "list"
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return "bool"
        case ast.UnaryOp():
            return "number"
        case ast.BoolOp():
            return "bool" if all(kind(part) == "bool" for part in node.values) else ""
        case ast.BinOp():
            left, right = kind(node.left), kind(node.right)
            if left == "date":
                return "number" if right == "date" else "date"
            if left == right == "int" and isinstance(node.op, ast.Add | ast.Sub | ast.Mult):
                return "int"
            if isinstance(node.op, ast.Add) and not {left, right} & {"int", "float", "number", "bool"}:
                return left or right
            return "number"
    return ""
