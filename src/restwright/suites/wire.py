"""A step's values as the parts of a request, in OpenAPI's styles. See `runner/encoding.py`."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote
from xml.sax.saxutils import escape

from restwright.runner.encoding import as_text
from restwright.scenario import Step
from restwright.spec.model import VARIABLE, is_json
from restwright.suites import trees
from restwright.suites.claims import reads_whole_list
from restwright.suites.program import Pairs, Request
from restwright.suites.trees import Unsupported

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_XML_ESCAPES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}  # a parser would change such white space
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
ALL_PAGES = 100  # more than the run read, for a service that has gained records since


def request(step: Step, user: str, sent: dict[str, ast.expr], variables: dict[str, ast.expr]) -> Request:
    """`variables` gives the values of the variables that `sent` uses, so that their shape is known."""
    if not _TOKEN.fullmatch(step.method):
        raise Unsupported(f"{step.method!r} is not an HTTP method")
    path, query, headers, cookies = (
        {key: _spelled_out(value, variables) for key, value in (trees.entries(sent[place]) or {}).items()}
        for place in ("path", "query", "headers", "cookies")
    )
    built = Request(user, step.method, list(_path(step, path)), _form(query, step.styles, "query"))
    built.headers = [
        (name, _header(value, step.styles.get(f"headers.{name}", "simple")))
        for name, value in headers.items()
        if _TOKEN.fullmatch(name) and name.lower() not in ("host", "content-length", "transfer-encoding")
    ]
    built.cookies = [(quote(name, safe="", errors="replace"), value) for name, value in cookies.items()]
    if step.pages:
        few = step.pages.kind != "none" and not reads_whole_list(step)
        built.pages = step.pages if few else replace(step.pages, max_pages=max(ALL_PAGES, step.pages.max_pages))
    if step.media_type:
        _add_body(built, step.media_type, step.styles, sent["body"], _spelled_out(sent["body"], variables))
    return built


def _spelled_out(node: ast.expr, variables: dict[str, ast.expr]) -> ast.expr:
    """A variable that holds an object or a list, as a literal whose leaves are the variable's members."""

    def spell(value: ast.expr, place: ast.expr) -> ast.expr:
        if (members := trees.entries(value)) is not None:
            return trees.mapping((key, spell(child, trees.member(place, key))) for key, child in members.items())
        if isinstance(value, ast.List):
            return ast.List([spell(child, trees.member(place, index)) for index, child in enumerate(value.elts)])
        return place

    return spell(variables[node.id], node) if isinstance(node, ast.Name) and node.id in variables else node


def _path(step: Step, values: dict[str, ast.expr]) -> Iterator[str | tuple[str, ast.expr]]:
    template = step.template.partition("#")[0]
    for index, piece in enumerate(VARIABLE.split(template if template.startswith("/") else f"/{template}")):
        if index % 2 == 0:
            yield quote(piece, safe="/:@!$&'()*+,;=?%", errors="replace")
            continue
        if piece not in values:
            raise Unsupported(f"{step.operation} has no value for {piece}")
        style, value = step.styles.get(f"path.{piece}", "simple"), values[piece]
        explode = style.endswith("*")
        named = ";" if explode and isinstance(value, ast.Dict) else f";{piece}="
        prefix = "." if style.startswith("label") else named if style.startswith("matrix") else ""
        members = _members(trees.call("$json", value) if style == "json" else value, explode)
        for position, parts in enumerate(members):
            yield prefix if position == 0 or (explode and prefix) else ","
            for part in parts:
                constant = isinstance(part, ast.Constant) and quote(as_text(part.value), safe="", errors="replace")
                yield part if isinstance(part, str) else constant or (piece, part)


def _members(value: ast.expr, explode: bool) -> list[list[str | ast.expr]]:
    if (members := trees.entries(value)) is not None:
        return [[ast.Constant(key), "=" if explode else ",", child] for key, child in members.items()]
    return [[item] for item in (value.elts if isinstance(value, ast.List) else [value])]


def _concatenated(parts: list[str | ast.expr]) -> ast.expr:
    joined: list[str | ast.expr] = []
    for part in (as_text(part.value) if isinstance(part, ast.Constant) else part for part in parts):
        if isinstance(part, str) and joined and isinstance(last := joined[-1], str):
            joined[-1] = last + part
        else:
            joined.append(part)
    nodes = [ast.Constant(part) if isinstance(part, str) else part for part in joined or [""]]
    return nodes[0] if len(nodes) == 1 else trees.call("$concat", *nodes)


def _header(value: ast.expr, style: str) -> ast.expr:
    """The clients join the members of any other list or object themselves."""
    if style == "json":
        return trees.call("$json", value)
    if isinstance(value, ast.Dict) and style.endswith("*"):
        return _concatenated([part for member in _members(value, True) for part in (",", *member)][1:])
    return value


def _form(values: dict[str, ast.expr], styles: dict[str, str], location: str) -> Pairs:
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


def _add_body(built: Request, media_type: str, styles: dict[str, str], body: ast.expr, spelled: ast.expr) -> None:
    built.media_type, members = media_type, trees.entries(spelled)
    if is_json(media_type):
        built.encoding, built.body = "json", body
    elif media_type.startswith("multipart/") and members is not None:
        built.encoding = "multipart"
        built.fields = [
            (name, trees.call("$upload", item) if styles.get(f"body.{name}") == "file" else item)
            for name, value in members.items()
            for item in (value.elts if isinstance(value, ast.List) else [value])
        ]
    elif "x-www-form-urlencoded" in media_type and members is not None:
        built.encoding, built.fields = "form", _form(members, styles, "body")
    elif "xml" in media_type and isinstance(spelled, ast.Dict | ast.List):
        root = trees.mapping([("item", spelled)]) if isinstance(spelled, ast.List) else spelled
        built.encoding, built.body = "text", _concatenated(_xml(styles.get("body", "root"), root, styles))
    else:
        built.encoding, built.body = "text", body


def _xml(name: str, value: ast.expr, styles: dict[str, str]) -> list[str | ast.expr]:
    def text(node: ast.expr) -> str | ast.expr:
        constant = isinstance(node, ast.Constant) and escape(as_text(node.value), _XML_ESCAPES)
        return constant if isinstance(constant, str) else trees.call("$xml_text", node)

    tag = re.sub(r"[^\w.:-]", "_", name)
    if isinstance(value, ast.List):
        item = styles.get(f"body.{name}", "").partition("wrapped:")[2]
        inner = [part for child in value.elts for part in _xml(item or name, child, {})]
        return [f"<{tag}>", *inner, f"</{tag}>"] if item else inner
    if (members := trees.entries(value)) is None:
        return [f"<{tag}>", text(value), f"</{tag}>"]
    inline = [key for key in members if styles.get(f"body.{key}") == "attribute"]
    attributes = [part for key in inline for part in (f' {key}="', text(members[key]), '"')]
    children = [part for key, child in members.items() if key not in inline for part in _xml(key, child, styles)]
    return [f"<{tag}", *attributes, ">", *children, f"</{tag}>"]
