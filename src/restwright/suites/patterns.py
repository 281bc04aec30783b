"""The patterns of a document, in a form that both Python and Java compile."""

import ast
import re
import warnings
from typing import Any

from restwright.suites import trees
from restwright.suites.trees import Unsupported

_TOKEN = re.compile(r"\\.|\(\?<\w+>", re.S)


def portable(pattern: str) -> str | None:
    """None if it needs what Python lacks, such as `\\p{L}`."""

    def spelt(token: re.Match[str]) -> str:
        return "(" if token[0].startswith("(") else {r"\z": "$"}.get(token[0], token[0])

    pattern = _TOKEN.sub(spelt, pattern)
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError):
        return None
    return pattern


def portable_schema(node: Any) -> Any:
    """Without the patterns that have no portable form."""
    if isinstance(node, list):
        return [portable_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {key: portable_schema(value) for key, value in node.items()}
    if isinstance(schema.get("pattern"), str):
        schema["pattern"] = portable(schema["pattern"])
        if schema["pattern"] is None:
            del schema["pattern"]
    if isinstance(by_pattern := schema.get("patternProperties"), dict) and not all(map(portable, by_pattern)):
        del schema["patternProperties"]
        schema.pop("additionalProperties", None)  # it would now cover those properties too
    return schema


def with_portable_patterns(node: ast.expr) -> ast.expr:
    """For a call of `matches` or `conforms`. A check means nothing without its pattern, so none is left out."""

    def required(pattern: ast.expr) -> ast.expr:
        if not isinstance(pattern, ast.Constant) or not isinstance(pattern.value, str):
            return pattern
        spelt = portable(pattern.value)
        if spelt is None:
            raise Unsupported(f"Python's regular expressions cannot read the pattern {pattern.value}")
        return ast.Constant(spelt)

    def in_schema(part: ast.expr) -> ast.expr:
        members = trees.entries(part) or {}
        return (
            trees.mapping((members | {"pattern": required(members["pattern"])}).items())
            if "pattern" in members
            else part
        )

    match node:
        case ast.Call(func=ast.Name(id="matches"), args=[value, pattern]):
            return trees.call("matches", value, required(pattern))
        case ast.Call(func=ast.Name(id="conforms"), args=[value, schema]):
            return trees.call("conforms", value, trees.rewrite(schema, in_schema))
    return node
