"""An expression's tree as nested closures, with bounds on time and size. Nothing is ever handed to `eval`."""

import ast
import math
import random
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from time import monotonic
from typing import Any

from restwright.scenario.functions import FUNCTIONS, METHODS
from restwright.scenario.language import CONSTANTS
from restwright.scenario.operators import OPERATORS, negated
from restwright.scenario.values import MISSING, Headers, Inconclusive, Members, part, text, whole
from restwright.words import fill_template

MAX_TURNS = 200_000  # of all the loops of one expression
MAX_SIZE = 2_000_000  # the items and characters of all the values that one expression builds
MAX_SECONDS = 5  # a few steps over a large answer can be slow too
_LEAST_FILLINGS = 10**6
_ALPHABET_SIZES = {"?": 26, "^": 26, "#": 10, "%": 16}
_BUILD_NOTHING = ("find", "min", "max", "get")
# Not seeded: a unique value must also differ from those that an earlier run with the same seed left behind.
_entropy = random.Random()


class Frame:
    """One evaluation: the values of its names, and what it has cost so far."""

    __slots__ = ("deadline", "made", "size", "turns", "values")

    def __init__(self, values: dict[str, Any], made: set[str] | None = None) -> None:
        self.values = values
        self.made = made  # collects the values of `unique()`
        self.turns = 0
        self.size = 0
        self.deadline = monotonic() + MAX_SECONDS

    def check_time(self) -> None:
        if self.turns > MAX_TURNS or monotonic() > self.deadline:
            raise Inconclusive("the expression takes too long")

    def counted(self, value: Any) -> Any:
        """Shared parts count each time: `[x, x]` is cheap to build, but doubles the work of whatever reads it."""
        todo = [value]
        while todo:
            piece = todo.pop()
            if isinstance(piece, (str, list, dict)):
                self.size += len(piece)
                if self.size > MAX_SIZE:
                    raise Inconclusive("the result is too large")
                if isinstance(piece, dict):
                    todo += piece.values()
                if not isinstance(piece, str):
                    todo += piece
            else:
                self.size += 1
        return value


class UnknownName(Inconclusive):
    def __init__(self, name: str) -> None:
        super().__init__(f"there is no step named {name}")
        self.name = name


Code = Callable[[Frame], Any]
Loop = Callable[[Frame], Iterator[None]]  # each turn binds the loop's names in the frame


def compile_tree(node: ast.expr) -> Code:
    match node:
        case ast.Constant(value=value):
            return lambda frame: value
        case ast.Name(id=name):
            return _name(name)
        case ast.Attribute():
            return _attribute(node)
        case ast.Subscript():
            return _subscript(node)
        case ast.Call():
            return _call(node)
        case ast.Compare():
            return _comparison(node)
        case ast.BoolOp():
            return _logic(node)
        case ast.UnaryOp():
            return _unary(node)
        case ast.BinOp():
            return _binary(node)
        case ast.IfExp():
            test, body, otherwise = map(compile_tree, (node.test, node.body, node.orelse))
            return lambda frame: body(frame) if test(frame) else otherwise(frame)
        case ast.List() | ast.Tuple() | ast.Set():
            return _collection(node)
        case ast.Dict():
            return _object(node)
        case ast.ListComp() | ast.GeneratorExp() | ast.SetComp():
            return _comprehension(node)
        case ast.DictComp():
            pairs = _comprehension(ast.ListComp(ast.List([node.key, node.value], ast.Load()), node.generators))
            return lambda frame: {text(key): value for key, value in pairs(frame)}
    raise Inconclusive(f"{type(node).__name__} has no value")


def compile_loops(loops: list[ast.comprehension]) -> Loop:
    loop = loops[0]
    source = compile_tree(loop.iter)
    conditions = [compile_tree(condition) for condition in loop.ifs]
    inner = compile_loops(loops[1:]) if loops[1:] else None

    def turns(frame: Frame) -> Iterator[None]:
        items = source(frame)
        if not isinstance(items, (list, dict)):
            raise Inconclusive(f"{items!r:.60} is not a list")
        outer = frame.values
        frame.values = dict(outer)
        for item in items:
            frame.turns += 1
            frame.check_time()
            _bind(loop.target, item, frame.values)
            if conditions and not all(condition(frame) for condition in conditions):
                continue
            if inner:
                yield from inner(frame)
            else:
                yield
        frame.values = outer

    return turns


def _bind(target: ast.expr, item: Any, values: dict[str, Any]) -> None:
    if isinstance(target, ast.Name):
        values[target.id] = item
    elif isinstance(target, ast.Tuple):
        for name, value in zip(target.elts, list.__iter__(item), strict=True):
            _bind(name, value, values)


def _name(name: str) -> Code:
    if name in CONSTANTS:
        constant = CONSTANTS[name]
        return lambda frame: constant

    def look_up(frame: Frame) -> Any:
        try:
            return frame.values[name]
        except KeyError:
            raise UnknownName(name) from None

    return look_up


def _attribute(node: ast.Attribute) -> Code:
    holder, key = compile_tree(node.value), node.attr

    def get(frame: Frame) -> Any:
        value = holder(frame)
        return value.get(key, MISSING) if isinstance(value, dict) else MISSING

    def get_headers(frame: Frame) -> Any:
        value = get(frame)
        return Headers(value) if isinstance(value, dict) else value

    return get_headers if key == "headers" else get


def _subscript(node: ast.Subscript) -> Code:
    holder = compile_tree(node.value)
    if not isinstance(node.slice, ast.Slice):
        key = compile_tree(node.slice)
        return lambda frame: part(holder(frame), key(frame))
    ends = [compile_tree(end or ast.Constant(None)) for end in (node.slice.lower, node.slice.upper, node.slice.step)]

    def cut(frame: Frame) -> Any:
        value = holder(frame)
        if not isinstance(value, (list, str)):
            raise Inconclusive("only a list or a text can be sliced")
        bounds = [end(frame) for end in ends]
        return frame.counted(value[slice(*(None if bound is None else whole(bound) for bound in bounds))])

    return cut


def _call(node: ast.Call) -> Code:
    arguments = [compile_tree(argument) for argument in node.args]
    keywords = {str(keyword.arg): compile_tree(keyword.value) for keyword in node.keywords}
    if isinstance(node.func, ast.Attribute):
        name, function = node.func.attr, METHODS[node.func.attr]
        arguments.insert(0, compile_tree(node.func.value))
    else:
        name = ast.unparse(node.func)
        if name == "unique":
            return lambda frame: _unique(frame, *[argument(frame) for argument in arguments])
        function = FUNCTIONS[name]
    builds = name not in _BUILD_NOTHING

    def call(frame: Frame) -> Any:
        frame.check_time()
        values = [argument(frame) for argument in arguments]
        if keywords:
            result = function(*values, **{key: keyword(frame) for key, keyword in keywords.items()})
        else:
            result = function(*values)
        return frame.counted(result) if builds and type(result) is not bool else result

    return call


def _unique(frame: Frame, template: str = "????????????") -> str:
    value: str = frame.counted(fill_template(template, _entropy))
    # With fewer, the value may well be the name of something that was already there.
    if frame.made is not None and _fillings(template) >= _LEAST_FILLINGS:
        frame.made.add(value)
    return value


@lru_cache(maxsize=1024)
def _fillings(template: str) -> int:
    marks = re.sub(r"\\.", "", template)
    return math.prod(size ** min(marks.count(mark), 9) for mark, size in _ALPHABET_SIZES.items())


def _comparison(node: ast.Compare) -> Code:
    first = compile_tree(node.left)
    links = [(OPERATORS[type(op)], compile_tree(right)) for op, right in zip(node.ops, node.comparators, strict=True)]

    def compare(frame: Frame) -> bool:
        frame.check_time()
        left = first(frame)
        for holds, operand in links:
            right = operand(frame)
            if not holds(left, right):
                return False
            left = right
        return True

    return compare


def _logic(node: ast.BoolOp) -> Code:
    operands = [compile_tree(operand) for operand in node.values]
    decisive = isinstance(node.op, ast.Or)

    def decide(frame: Frame) -> Any:
        for operand in operands:
            result = operand(frame)
            if bool(result) is decisive:
                break
        return result

    return decide


def _unary(node: ast.UnaryOp) -> Code:
    operand = compile_tree(node.operand)
    if isinstance(node.op, ast.Not):
        return lambda frame: not operand(frame)
    return lambda frame: negated(operand(frame))


def _binary(node: ast.BinOp) -> Code:
    left, right = compile_tree(node.left), compile_tree(node.right)
    calculate = OPERATORS[type(node.op)]
    return lambda frame: frame.counted(calculate(left(frame), right(frame)))


def _collection(node: ast.List | ast.Tuple | ast.Set) -> Code:
    elements = [compile_tree(element) for element in node.elts]
    kind = Members if isinstance(node, ast.Set) else list
    return lambda frame: kind([frame.counted(element(frame)) for element in elements])


def _object(node: ast.Dict) -> Code:
    pairs = [(compile_tree(key), compile_tree(value)) for key, value in zip(node.keys, node.values, strict=True) if key]
    return lambda frame: frame.counted({text(key(frame)): value(frame) for key, value in pairs})


def _comprehension(node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> Code:
    turns, element = compile_loops(node.generators), compile_tree(node.elt)
    kind = Members if isinstance(node, ast.SetComp) else list
    return lambda frame: kind([frame.counted(element(frame)) for _ in turns(frame)])
