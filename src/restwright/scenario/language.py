"""The syntax of the check language: a subset of Python expressions."""

import ast
import keyword
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from restwright.errors import RestwrightError
from restwright.scenario.functions import FUNCTIONS, MISSING

MAX_LENGTH = 100_000
MAX_DEPTH = 60
CONSTANTS = {"missing": MISSING, "null": None, "true": True, "false": False}
CALLABLE = frozenset({*FUNCTIONS, "unique"})
# Strings are matched whole, so that what is inside them is not taken for a name.
_NAME = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?<![.\w])\w+\b(?!\()""")
_DOTTED = re.compile(r"[a-z_]\w{0,99}(\.[a-z_]\w{0,99}){0,20}", re.ASCII | re.I)
_ALLOWED = frozenset(
    getattr(ast, name)
    for group in (
        "Constant Name Attribute Subscript List Dict Call IfExp ListComp GeneratorExp comprehension Load Store",
        "BoolOp And Or UnaryOp Not USub BinOp Add Sub Mult Div Mod",
        "Compare Eq NotEq Lt LtE Gt GtE In NotIn Is IsNot",
    )
    for name in group.split()
)


class ExpressionError(RestwrightError):
    def __init__(self, source: str, cause: str) -> None:
        super().__init__(
            f"Cannot read the expression `{source[:120]}`: {cause}.", "See docs/rules.md for the language."
        )


def parse(source: str) -> ast.expr:
    """The checked tree of an expression. It is shared between callers, who must not change it."""
    return _analyse(source)[0]


def names(source: str) -> frozenset[str]:
    """The steps that an expression refers to."""
    if path := dotted(source):
        return frozenset(path[:1])
    return _analyse(source)[1]


def dotted(source: str) -> list[str] | None:
    """The parts of an expression such as `create.body.id`. Most are of that form, and need no tree."""
    parts = source.split(".") if _DOTTED.fullmatch(source) else None
    return parts if parts and parts[0] not in CONSTANTS and not any(map(keyword.iskeyword, parts)) else None


@lru_cache(maxsize=2048)
def _analyse(source: str) -> tuple[ast.expr, frozenset[str]]:
    if len(source) > MAX_LENGTH:
        raise ExpressionError(source, f"it is longer than {MAX_LENGTH} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python frowns on the '\d' of a pattern
            tree = ast.parse(f"({source.strip()}\n)" if "\n" in source else source.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ExpressionError(source, getattr(error, "msg", "it is too deeply nested or not text")) from None
    used = set[str]()
    todo: list[tuple[ast.AST, int, frozenset[str]]] = [(tree, 0, frozenset(CONSTANTS))]
    while todo:
        node, depth, bound = todo.pop()
        if problem := "it is too deeply nested" if depth > MAX_DEPTH else _problem(node):
            raise ExpressionError(source, problem)
        if isinstance(node, ast.Name):
            used |= {node.id} - bound
        elif isinstance(node, ast.Attribute):
            todo.append((node.value, depth + 1, bound))
        elif isinstance(node, ast.ListComp | ast.GeneratorExp):
            for loop in node.generators:  # a loop's name holds in what follows it, not in its own list
                if problem := _problem(loop):
                    raise ExpressionError(source, problem)
                todo.append((loop.iter, depth := depth + 1, bound))
                bound |= {ast.unparse(loop.target)}
                todo += [(condition, depth, bound) for condition in loop.ifs]
            todo.append((node.elt, depth, bound))
        elif not isinstance(node, ast.Constant):
            children = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
            todo += [(child, depth + 1, bound) for child in children]
    return tree, frozenset(used)


def _problem(node: ast.AST) -> str | None:
    if type(node) not in _ALLOWED:
        return f"{type(node).__name__} is not part of the language"
    match node:
        case ast.Call() if node.keywords or not (isinstance(node.func, ast.Name) and node.func.id in CALLABLE):
            return f"only these functions can be called, without keywords: {', '.join(sorted(CALLABLE))}"
        case ast.comprehension() if node.is_async or not isinstance(node.target, ast.Name):
            return "a loop takes one plain name"
        case ast.Constant() if not isinstance(node.value, str | int | float | None):
            return f"{node.value!r} is not a JSON value"
        case ast.Constant(value=int(value)) if value.bit_length() > 4096:
            return "a number is too long"
        case ast.Dict() if None in node.keys:
            return "** is not part of the language"
    return None


def substitute(source: str, replacements: Mapping[str, str]) -> str:
    """The expression with step names replaced by other names, or by parts of them such as `step.request`."""
    return _NAME.sub(lambda match: replacements.get(match[0], match[0]), source)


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
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("$"), str)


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
