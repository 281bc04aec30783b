"""A step's body in its media type. See `runner/encoding.py`."""

import ast
import base64
import re
from xml.sax.saxutils import escape

from restwright.runner.encoding import as_text
from restwright.spec.model import is_json
from restwright.suites import trees
from restwright.suites.program import Request
from restwright.suites.styles import Piece, concatenated, form
from restwright.suites.trees import Unsupported
from restwright.values.files import file_name, sample_file

_XML_ESCAPES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}  # a parser would change such white space
_PLACE_OF_TEXT = "place-of-the-text"


def add_body(built: Request, media_type: str, styles: dict[str, str], body: ast.expr, spelled: ast.expr) -> None:
    """`spelled` is the body with the shape of its variable written out."""
    style, _, detail = styles.get("body", "").partition(":")
    members = trees.entries(spelled)
    built.media_type = media_type
    if is_json(media_type) and style != "verbatim":
        built.encoding = "json"
        built.body = _patch(spelled, detail) if style == "patch" else body
    elif media_type.startswith("multipart/") and members is not None:
        built.encoding = "multipart"
        built.fields = [
            (name, _part(item, styles.get(f"body.{name}", "")))
            for name, value in members.items()
            for item in (value.elts if isinstance(value, ast.List) else [value])
        ]
    elif "x-www-form-urlencoded" in media_type and members is not None:
        built.encoding = "form"
        built.fields = form(members, styles, "body")
    elif "xml" in media_type and isinstance(spelled, ast.Dict | ast.List):
        root = trees.mapping([("item", spelled)]) if isinstance(spelled, ast.List) else spelled
        built.encoding = "text"
        built.body = concatenated(_xml(styles.get("body", "root"), root, styles, styles.get("xmlns", "")))
    else:
        built.encoding = "text"
        built.body = _file(body, detail) if style == "file" else body


def _patch(body: ast.expr, verb: str) -> ast.expr:
    members = trees.entries(body)
    if members is None:
        if isinstance(body, ast.List | ast.Constant):
            return body
        raise Unsupported("the fields of its JSON Patch are not known before it runs")
    changes: list[ast.expr] = []
    for name, value in members.items():
        pointer = "/" + name.replace("~", "~0").replace("/", "~1")
        changes.append(trees.mapping([("op", ast.Constant(verb)), ("path", ast.Constant(pointer)), ("value", value)]))
    return ast.List(changes)


def _part(value: ast.expr, style: str) -> ast.expr:
    style, _, media_type = style.partition(":")
    if style != "file":
        return value
    if media_type in ("", "text/plain"):
        return trees.call("$upload", value)
    return trees.call(
        "$upload", _file(value, media_type), ast.Constant(file_name(media_type)), ast.Constant(media_type)
    )


def _file(value: ast.expr, media_type: str) -> ast.expr:
    """The run's sample of this type. A binary one is written out, so it holds the text only if that is a constant."""
    pattern = sample_file(media_type, _PLACE_OF_TEXT.encode())
    if pattern.isascii() and b"\0" not in pattern:
        before, place, after = pattern.decode().partition(_PLACE_OF_TEXT)
        return concatenated([piece for piece in (before, value if place else "", after) if piece])
    text = as_text(value.value) if isinstance(value, ast.Constant) else "sample"
    content = sample_file(media_type, text.encode(errors="backslashreplace"))
    return trees.call("$from_base64", ast.Constant(base64.b64encode(content).decode()))


def _xml(name: str, value: ast.expr, styles: dict[str, str], namespace: str = "") -> list[Piece]:
    tag = re.sub(r"[^\w.:-]", "_", styles.get(f"xml.{name}", name))
    if isinstance(value, ast.List):
        item = styles.get(f"body.{name}", "").partition("wrapped:")[2]
        inner = [piece for child in value.elts for piece in _xml(item or name, child, styles)]
        return [f"<{tag}>", *inner, f"</{tag}>"] if item else inner
    members = trees.entries(value)
    if members is None:
        return [f"<{tag}>", _xml_text(value), f"</{tag}>"]
    inline = [key for key in members if styles.get(f"body.{key}") == "attribute"]
    attributes = {styles.get(f"xml.{key}", key): members[key] for key in inline}
    if namespace:
        attributes["xmlns"] = ast.Constant(namespace)
    opening = [piece for key, child in attributes.items() for piece in (f' {key}="', _xml_text(child), '"')]
    children = [piece for key, child in members.items() if key not in inline for piece in _xml(key, child, styles)]
    return [f"<{tag}", *opening, ">", *children, f"</{tag}>"]


def _xml_text(node: ast.expr) -> Piece:
    if isinstance(node, ast.Constant):
        return escape(as_text(node.value), _XML_ESCAPES)
    return trees.call("$xml_text", node)
