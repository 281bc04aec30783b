"""Values in OpenAPI's styles, as expressions. See `runner/encoding.py`."""

import ast

from restwright.runner.encoding import as_text
from restwright.suites import trees
from restwright.suites.program import Pairs

Piece = str | ast.expr
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def members_of(value: ast.expr, explode: bool) -> list[list[Piece]]:
    if (members := trees.entries(value)) is not None:
        return [[ast.Constant(key), "=" if explode else ",", child] for key, child in members.items()]
    return [[item] for item in (value.elts if isinstance(value, ast.List) else [value])]


def concatenated(parts: list[Piece]) -> ast.expr:
    joined: list[Piece] = []
    for part in (as_text(part.value) if isinstance(part, ast.Constant) else part for part in parts):
        if isinstance(part, str) and joined and isinstance(last := joined[-1], str):
            joined[-1] = last + part
        else:
            joined.append(part)
    nodes = [ast.Constant(part) if isinstance(part, str) else part for part in joined or [""]]
    return nodes[0] if len(nodes) == 1 else trees.call("$concat", *nodes)


def header(value: ast.expr, style: str) -> ast.expr:
    """The clients join the members of any other list or object themselves."""
    if style == "json":
        return trees.call("$json", value)
    if isinstance(value, ast.Dict) and style.endswith("*"):
        return concatenated([part for member in members_of(value, True) for part in (",", *member)][1:])
    return value


def form(values: dict[str, ast.expr], styles: dict[str, str], location: str) -> Pairs:
    """The clients apply the styles, since a value from a response has no known shape."""

    def styled(value: ast.expr, style: str) -> ast.expr:
        if style == "json":
            return trees.call("$json", value)
        if isinstance(value, ast.Constant) or trees.kind(value) == "text":
            return value
        if style.startswith("deepObject"):
            return trees.call("$deep", value)
        delimiter = [ast.Constant(_DELIMITERS[style])] if style in _DELIMITERS else []
        return value if style.endswith("*") else trees.call("$delimited", value, *delimiter)

    return [(name, styled(value, styles.get(f"{location}.{name}", "form*"))) for name, value in values.items()]
