"""The syntax of the check language: a subset of Python expressions."""

import ast
import keyword
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from restwright.errors import RestwrightError
from restwright.scenario.functions import FUNCTIONS, METHODS
from restwright.scenario.operators import OPERATORS
from restwright.scenario.values import MISSING

MAX_LENGTH = 100_000
MAX_DEPTH = 60
CONSTANTS = {"missing": MISSING, "null": None, "true": True, "false": False}
CALLABLE = frozenset({*FUNCTIONS, "unique"})
# Strings are matched whole, so that what is inside them is not taken for a name.
_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_NAME = re.compile(rf"({_STRING}|(?<![.\w])\w++(?!\(|\s*=(?!=)))")
_SERIAL_NAME = re.compile(rf"({_STRING}|\.\s+\w+|(?<![.\w])[a-z]\w*_[0-9]+\b)")
_HARD_TO_SCAN = re.compile("\n|'{3}|\"{3}")  # a comment or a long string may hold a lone quote
_COMPREHENSIONS = (ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)
_ALLOWED = frozenset(
    {
        *(ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Call, ast.IfExp),
        *(ast.List, ast.Tuple, ast.Set, ast.Dict, ast.comprehension, ast.Load, *_COMPREHENSIONS),
        *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.BinOp, ast.Compare, *OPERATORS),
    }
)


class ExpressionError(RestwrightError):
    def __init__(self, source: str, cause: str) -> None:
        super().__init__(
            f"Cannot read the expression `{source[:120]}`: {cause}.", "See docs/rules.md for the language."
        )
        self.cause = cause


@dataclass(frozen=True, eq=False)
class Form:
    """A checked expression. It is shared between callers, who must not change its tree."""

    tree: ast.expr
    names: frozenset[str]  # those that it does not bind itself


def parse(source: str) -> ast.expr:
    """The checked tree of an expression."""
    return _analyse(source).tree


@lru_cache(maxsize=4096)
def names(source: str) -> frozenset[str]:
    """The steps that an expression refers to."""
    return frozenset(form_of(source)[1].values())


@lru_cache(maxsize=4096)
def form_of(source: str) -> tuple[Form, dict[str, str]]:
    """The expression with stand-ins for its numbered steps, and the step that each of its names means.

    A run writes the same few expressions about ever new steps: `read_41.ok` and `read_97.ok` have one form.
    """
    stand_ins: dict[str, str] = {}
    is_plain = len(source) <= MAX_LENGTH and not _HARD_TO_SCAN.search(source)
    pieces = _SERIAL_NAME.split(source) if is_plain else [source]
    for index in range(1, len(pieces), 2):
        if pieces[index][0].isalpha():
            pieces[index] = stand_ins.setdefault(pieces[index], f"step_{len(stand_ins)}")
    try:
        form = _analyse("".join(pieces))
    except ExpressionError as error:
        raise ExpressionError(source, error.cause) from None
    steps = {name: step for step, name in stand_ins.items()}
    return form, {name: steps.get(name, name) for name in form.names}


@lru_cache(maxsize=4096)
def _analyse(source: str) -> Form:
    if len(source) > MAX_LENGTH:
        raise ExpressionError(source, f"it is longer than {MAX_LENGTH} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python frowns on the '\d' of a pattern
            tree = ast.parse(f"({source.strip()}\n)" if "\n" in source.strip() else source.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ExpressionError(source, getattr(error, "msg", "it is too deeply nested or not text")) from None
    return Form(tree, frozenset(_free_names(source, tree, 0, frozenset(CONSTANTS))))


def _free_names(source: str, node: ast.AST, depth: int, bound: frozenset[str]) -> Iterator[str]:
    """Refuses what is not part of the language on the way."""
    problem = "it is too deeply nested" if depth > MAX_DEPTH else _problem(node)
    if problem:
        raise ExpressionError(source, problem)
    if isinstance(node, ast.Name) and node.id not in bound:
        yield node.id
    if isinstance(node, _COMPREHENSIONS):
        for loop in node.generators:  # a loop's names hold in what follows it, not in its own list
            depth += 1
            if problem := _problem(loop):
                raise ExpressionError(source, problem)
            yield from _free_names(source, loop.iter, depth, bound)
            bound |= {name.id for name in ast.walk(loop.target) if isinstance(name, ast.Name)}
            for condition in loop.ifs:
                yield from _free_names(source, condition, depth, bound)
    for child in _operands(node):
        yield from _free_names(source, child, depth + 1, bound)


def _operands(node: ast.AST) -> Iterable[ast.AST]:
    if isinstance(node, ast.Call):
        holder = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        return [*holder, *node.args, *(keyword.value for keyword in node.keywords)]
    return [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.comprehension | ast.Load)]


def _problem(node: ast.AST) -> str | None:
    if type(node) not in _ALLOWED:
        return f"{type(node).__name__} is not part of the language"
    match node:
        case ast.Call():
            return _problem_of_call(node)
        case ast.comprehension() if node.is_async or not _is_names(node.target):
            return "a loop takes plain names"
        case ast.Subscript(slice=ast.Tuple()):
            return "a subscript takes one key"
        case ast.Constant() if not isinstance(node.value, str | int | float | None):
            return f"{node.value!r} is not a JSON value"
        case ast.Constant(value=int(value)) if value.bit_length() > 4096:
            return "a number is too long"
        case ast.Dict() if None in node.keys:
            return "** is not part of the language"
    return None


def _problem_of_call(call: ast.Call) -> str | None:
    if isinstance(call.func, ast.Attribute):
        if call.func.attr not in METHODS:
            return f"only these methods can be called: {', '.join(METHODS)}"
    elif not isinstance(call.func, ast.Name) or call.func.id not in CALLABLE:
        return f"only these functions can be called: {', '.join(sorted(CALLABLE))}"
    sorts = isinstance(call.func, ast.Name) and call.func.id == "sorted"
    if any(not sorts or keyword.arg != "reverse" for keyword in call.keywords):
        return "the only keyword is `reverse` of `sorted`"
    return None


def _is_names(target: ast.expr) -> bool:
    if isinstance(target, ast.Tuple):
        return all(map(_is_names, target.elts))
    return isinstance(target, ast.Name)


def substitute(source: str, replacements: Mapping[str, str]) -> str:
    """The expression with step names replaced by other names, or by parts of them such as `step.request`."""
    pieces = list(_around_names(source))
    pieces[1::2] = map(replacements.get, pieces[1::2], pieces[1::2])
    return "".join(pieces)


@lru_cache(maxsize=1024)
def _around_names(source: str) -> tuple[str, ...]:
    """Every second piece is a name or a string."""
    return tuple(_NAME.split(source))


def at(expression: str, path: Iterable[str | int]) -> str:
    """The expression for a part of a value: `at("read.body", ["tags", 0])` is `read.body.tags[0]`."""
    for key in path:
        plain = isinstance(key, str) and key.isascii() and key.isidentifier() and not keyword.iskeyword(key)
        expression += f".{key}" if plain else f"[{key!r}]"
    return expression


def ref(expression: str) -> dict[str, str]:
    """A value of a request that is computed when the step runs."""
    return {"$": expression}


def is_ref(value: Any) -> bool:
    return isinstance(value, dict) and "$" in value and len(value) == 1 and isinstance(value["$"], str)


def literal(value: Any) -> str:
    """The expression for a value of a request."""
    if is_ref(value):
        return str(value["$"])
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {literal(child)}" for key, child in value.items()) + "}"
    return f"[{', '.join(map(literal, value))}]" if isinstance(value, list) else repr(value)


def expressions_in(value: Any) -> Iterator[str]:
    if is_ref(value):
        yield value["$"]
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from expressions_in(child)
