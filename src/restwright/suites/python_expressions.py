"""Expressions as Python. JSON values are plain ones, except that an absent key of a response reads as MISSING."""

import ast
import math
from functools import reduce

from restwright.suites import trees
from restwright.suites.layout import runs
from restwright.suites.program import Written

_FUNCTIONS = {"round": "rounded", "str": "as_text", "$json": "to_json"}
_ATTRIBUTES = {"$status": "status_code", "$ok": "ok", "$refused": "refused", "$headers": "header_values"}
_ATTRIBUTES |= {"$items": "items", "$complete": "complete", "$sizes": "sizes"}
_ATTRIBUTES |= {"$copies": "copies", "$statuses": "statuses", "$bodies": "bodies", "$successes": "successes"}
_METHODS = {"$body": "json", "$header": "header", "lower": "lower", "trim": "strip"}
_METHODS |= {"$upper": "upper", "$split": "split", "$occurrences": "count", "$value_or": "get"}
_TAKE_GENERATORS = ("all", "any", "sum", "min", "max", "sorted")
_NUMERIC = ("int", "float", "number")
_OPPOSITE: dict[type, ast.cmpop] = {ast.Eq: ast.NotEq(), ast.NotEq: ast.Eq(), ast.In: ast.NotIn(), ast.NotIn: ast.In()}
_OPPOSITE |= {ast.Lt: ast.GtE(), ast.GtE: ast.Lt(), ast.Gt: ast.LtE(), ast.LtE: ast.Gt()}


def value(node: ast.expr) -> str:
    """For a value of a request, where a missing part is an error anyway."""
    return ast.unparse(_Python(lenient=False).tree(node))


def condition(node: ast.expr) -> str:
    """For a check, where a part of something that is not there is MISSING."""
    return ast.unparse(_Python(lenient=True).tree(node))


def string(text: str) -> str:
    return value(ast.Constant(text))


def _added(parts: list[ast.expr]) -> ast.expr:
    return reduce(lambda left, right: ast.BinOp(left, ast.Add(), right), parts)


def _string(text: str) -> ast.expr:
    return _added(
        [ast.BinOp(ast.Constant(p), ast.Mult(), ast.Constant(n)) if n > 1 else ast.Constant(p) for p, n in runs(text)]
    )


class _Python:
    def __init__(self, lenient: bool) -> None:
        self._lenient = lenient

    def tree(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Name():
                return ast.Name("MISSING" if trees.is_missing(node) else node.id)
            case ast.Constant(value=str() as text):
                return _string(text)
            case ast.Constant(value=float() as number) if not math.isfinite(number):
                return trees.call("float", ast.Constant(str(number)))
            case ast.Subscript():
                return self._member(node)
            case ast.GeneratorExp():
                return self.tree(ast.ListComp(node.elt, node.generators))
            case ast.Call():
                return self._call(trees.called(node), node.args)
            case ast.Compare(ops=[op], comparators=[right]):
                return self._comparison(node.left, op, right)
            case ast.BoolOp():
                return ast.BoolOp(node.op, [_bare(self.tree(operand)) for operand in node.values])
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.UnaryOp(op=ast.USub()):
                return ast.UnaryOp(node.op, self._number(node.operand))
            case ast.UnaryOp(operand=ast.Compare(ops=[op]) as inner) if type(op) in _OPPOSITE:
                return self._comparison(inner.left, _OPPOSITE[type(op)], inner.comparators[0])
        plain: ast.expr = trees.with_children(node, self.tree)
        return plain

    def _member(self, node: ast.Subscript) -> ast.expr:
        root: ast.expr = node
        keys: list[ast.expr] = []
        while isinstance(root, ast.Subscript):
            keys.insert(0, root.slice)
            root = root.value
        if self._lenient and not isinstance(root, Written) and (len(keys) > 1 or trees.kind(keys[0]) == "int"):
            return trees.call("dig", self.tree(root), *map(self.tree, keys))
        return ast.Subscript(self.tree(node.value), self.tree(node.slice))

    def _number(self, node: ast.expr) -> ast.expr:
        return self.tree(node) if trees.kind(node) in ("int", "number") else trees.call("number", self.tree(node))

    def _text(self, node: ast.expr) -> ast.expr:
        return self.tree(node) if trees.kind(node) == "text" else trees.call("as_text", self.tree(node))

    def _whole(self, node: ast.expr) -> ast.expr:
        return self.tree(node if trees.kind(node) == "int" else trees.call("int", node))

    def _call(self, name: str, operands: list[ast.expr]) -> ast.expr:
        if name == "$sliced":
            ends = [None if _is_singleton(end) else self._whole(end) for end in operands[1:]]
            return ast.Subscript(self.tree(operands[0]), ast.Slice(*ends))
        if name == "range":
            return trees.call("list", trees.call("range", *map(self._whole, operands)))
        if name == "$overlaid":
            base = self.tree(operands[0])
            keys, values = (base.keys, base.values) if isinstance(base, ast.Dict) else ([None], [base])
            return ast.Dict([*keys, None], [*values, self.tree(operands[1])])
        if name == "$concat":
            return _added([self._text(operand) for operand in operands])
        if name in ("abs", "int") and operands:
            return trees.call(name, self._number(operands[0]))
        if name == "sum" and operands:
            each = operands[0]
            if not isinstance(each, ast.ListComp | ast.GeneratorExp):
                return trees.call("sum", trees.call("map", ast.Name("number"), self.tree(each)))
            loops = [trees.with_children(loop, self.tree) for loop in each.generators]
            return trees.call("sum", _generator(self._number(each.elt), loops))
        arguments = [self.tree(operand) for operand in operands]
        if name in _ATTRIBUTES:
            return ast.Attribute(arguments[0], _ATTRIBUTES[name])
        if name in _METHODS and arguments:
            return ast.Call(ast.Attribute(arguments[0], _METHODS[name]), arguments[1:], [])
        if name in _TAKE_GENERATORS and len(arguments) == 1 and isinstance(listed := arguments[0], ast.ListComp):
            arguments = [_generator(listed.elt, listed.generators)]
        return trees.call(_FUNCTIONS.get(name, name.lstrip("$")), *arguments)

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
        kinds, ordering = {trees.kind(left), trees.kind(right)}, isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
        convert = self.tree
        if isinstance(op, ast.Eq | ast.NotEq) and any(map(_is_singleton, (left, right))):
            op = ast.Is() if isinstance(op, ast.Eq) else ast.IsNot()
        elif ordering and "date" in kinds:
            left, right = (o if trees.kind(o) == "date" else trees.call("date", o) for o in (left, right))
        elif not isinstance(op, ast.In | ast.NotIn) and not kinds.isdisjoint(_NUMERIC if ordering else ["number"]):
            convert = self._number
        return ast.Compare(convert(left), [op], [convert(right)])

    def _arithmetic(self, node: ast.BinOp) -> ast.expr:
        left, kind = self.tree(node.left), trees.kind(node)
        if kind == "date":
            days = self._number(node.right)
            whole = trees.kind(node.right) == "int"
            return ast.BinOp(left, node.op, trees.call("timedelta", days if whole else trees.call("float", days)))
        if trees.kind(node.left) == "date":
            span = ast.BinOp(left, node.op, self.tree(node.right))
            return trees.call("number", ast.BinOp(span, ast.Div(), trees.call("timedelta", ast.Constant(1))))
        if kind in ("text", "list"):
            return ast.BinOp(left, node.op, self.tree(node.right))
        if not kind:
            return trees.call("plus", left, self.tree(node.right))
        exact = kind == "number" and trees.kind(node.left) == trees.kind(node.right) == "int"
        return ast.BinOp(
            trees.call("number", left) if exact else self._number(node.left), node.op, self._number(node.right)
        )


def _bare(operand: ast.expr) -> ast.expr:
    """`ast.unparse` brackets the later operands of `and` and `or`, even those that bind more tightly."""
    return ast.Name(ast.unparse(operand)) if isinstance(operand, ast.Compare | ast.UnaryOp | ast.BinOp) else operand


def _generator(item: ast.expr, loops: list[ast.comprehension]) -> ast.expr:
    """As a function's only argument, which `ast.unparse` would bracket a second time."""
    return ast.Name(ast.unparse(ast.GeneratorExp(item, loops))[1:-1])


def _is_singleton(node: ast.expr) -> bool:
    return trees.is_missing(node) or (isinstance(node, ast.Constant) and isinstance(node.value, bool | None))
