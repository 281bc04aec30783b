"""A step's values as the bytes of a request.

`Step.styles` says how, where that is not the default:

- `path.NAME`, `query.NAME`, `headers.NAME`, and `body.NAME` in a form: an OpenAPI style, with `*` for explode.
- `path.NAME`: `slashes`, if a slash in the value is not escaped.
- `query.NAME`: `mask`, if it is to list the fields of the body.
- `body.NAME`: `file` or `file:TYPE` in a multipart form; `attribute` or `wrapped:ITEM` in XML.
- `body`: `file:TYPE`; `patch:VERB` to send the fields as a JSON Patch; or the root element of an XML body.
- `xml.NAME` and `xmlns`: the name of a field's element, and the namespace of the root.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

from aiohttp import MultipartWriter

from restwright.scenario import Inconclusive, Step, Success
from restwright.spec.model import VARIABLE, is_json
from restwright.values.files import file_name, sample_file

BOUNDARY = "restwright-boundary-7d1f0c52"
_FRAMING = ("host", "content-length", "transfer-encoding")  # headers that only the transport may set
_PLAIN_KEY = re.compile(r"[\w-]+", re.ASCII)
_XML_ESCAPES = {"\r": "&#13;"}  # a parser would read it as a line feed
_compact_json = json.JSONEncoder(separators=(",", ":")).encode
_unescaped_json = json.JSONEncoder(ensure_ascii=False).encode
_DELIMITERS = {"spaceDelimited": "%20", "pipeDelimited": "%7C", "tabDelimited": "%09"}


@dataclass(slots=True)
class Request:
    method: str
    path: str  # percent-encoded, without the base path
    query: str
    headers: dict[str, str]
    body: bytes | None = None
    base_path: str | None = None  # in place of the target's
    success: Success | None = None


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    return "" if value is None else _compact_json(value)


def _escaped(value: Any) -> str:
    text = as_text(value)
    return text if _PLAIN_KEY.fullmatch(text) else quote(text, safe="", errors="replace")


def _members(value: Any, explode: bool) -> list[str]:
    if isinstance(value, dict):
        return [f"{_escaped(key)}{'=' if explode else ','}{_escaped(child)}" for key, child in value.items()]
    return [_escaped(item) for item in (value if isinstance(value, list) else [value])]


def fill_path(template: str, values: dict[str, Any], styles: dict[str, str] | None = None) -> str:
    pieces = list(_pieces(template))
    for index in range(1, len(pieces), 2):
        name = pieces[index]
        style = styles.get(f"path.{name}", "simple") if styles else "simple"
        pieces[index] = _variable(name, values.get(name), style)
    path = "".join(pieces)
    return path if path.startswith("/") else f"/{path}"


def _variable(name: str, value: Any, style: str) -> str:
    if style == "simple" and (type(value) is int or (type(value) is str and _PLAIN_KEY.fullmatch(value))):
        return str(value)
    explode = style.endswith("*")
    members = _members(as_text(value) if style == "json" else value, explode)
    if style.startswith("label"):
        text = "." + ("." if explode else ",").join(members)
    elif style.startswith("matrix"):
        prefix = ";" if explode and isinstance(value, dict) else f";{name}="
        text = prefix + (prefix if explode else ",").join(members)
    else:
        text = ",".join(members)
    if style == "slashes":
        text = text.replace("%2F", "/")
    if not any(members) or not {"", ".", ".."}.isdisjoint(text.split("/")):
        raise Inconclusive(f"the value of {{{name}}} would reach another route")
    return text


@lru_cache(maxsize=4096)
def _pieces(template: str) -> tuple[str, ...]:
    """Encoded text and the names of variables, in turn."""
    pieces = VARIABLE.split(template.partition("#")[0])
    return tuple(p if index % 2 else quote(p, safe="/:@!$&'()*+,;=?%") for index, p in enumerate(pieces))


def _pairs(name: str, value: Any, style: str) -> Iterator[str]:
    key = _escaped(name)
    if style == "json":
        yield f"{key}={_escaped(json.dumps(value))}"
    elif style.startswith("deepObject") and isinstance(value, dict):
        for part, child in value.items():
            yield from _pairs(f"{name}[{part}]", child, style)
    elif style.endswith("*") or style.startswith("deepObject"):
        yield from (member if isinstance(value, dict) else f"{key}={member}" for member in _members(value, True))
    else:
        flat = [part for pair in value.items() for part in pair] if isinstance(value, dict) else value
        yield f"{key}={_DELIMITERS.get(style, ',').join(_members(flat, False))}"


def encode_query(values: dict[str, Any], styles: dict[str, str], location: str = "query") -> str:
    return "&".join(p for name, v in values.items() for p in _pairs(name, v, styles.get(f"{location}.{name}", "form*")))


def _header(value: Any, style: str) -> str:
    if style != "json" and isinstance(value, dict):
        value = [f"{key}{'=' if style.endswith('*') else ','}{as_text(child)}" for key, child in value.items()]
    text = ",".join(map(as_text, value)) if style != "json" and isinstance(value, list) else as_text(value)
    return re.sub(r"[^\x20-\x7e]", lambda match: _escaped(match[0]), text)


def _multipart(fields: dict[str, Any], styles: dict[str, str]) -> bytes:
    writer = MultipartWriter("mixed", BOUNDARY)
    for name, value in fields.items():
        style, _, kind = styles.get(f"body.{name}", "").partition(":")
        for item in value if isinstance(value, list) else [value]:
            content = _bytes(as_text(item))
            disposition = f'form-data; name="{quote(name, safe="[]")}"'
            media_type = "application/json" if isinstance(item, dict) else "text/plain"
            if style == "file":
                media_type = kind or "text/plain"
                content = sample_file(media_type, content)
                disposition += f'; filename="{file_name(media_type)}"'
            part = writer.append(content, {"Content-Disposition": disposition, "Content-Type": media_type})
            part.headers.pop("Content-Length", None)
            if style != "file" and media_type == "text/plain":  # some servers take a part with a type for a file
                del part.headers["Content-Type"]
    try:
        writer.as_bytes().send(None)  # parts that are in memory never wait
    except StopIteration as done:
        return bytes(done.value)
    raise AssertionError("the multipart writer waited")


def _xml(name: str, value: Any, styles: dict[str, str], namespace: str = "") -> str:
    tag = re.sub(r"[^\w.:-]", "_", styles.get(f"xml.{name}", name))
    if isinstance(value, list):
        item = styles.get(f"body.{name}", "").partition("wrapped:")[2]
        inner = "".join(_xml(item or name, child, styles) for child in value)
        return f"<{tag}>{inner}</{tag}>" if item else inner
    if not isinstance(value, dict):
        return f"<{tag}>{escape(as_text(value), _XML_ESCAPES)}</{tag}>"
    inline = {key: child for key, child in value.items() if styles.get(f"body.{key}") == "attribute"}
    attributes = {styles.get(f"xml.{key}", key): as_text(child) for key, child in inline.items()}
    if namespace:
        attributes["xmlns"] = namespace
    opening = tag + "".join(f" {key}={quoteattr(text)}" for key, text in attributes.items())
    children = "".join(_xml(key, child, styles) for key, child in value.items() if key not in inline)
    return f"<{opening}>{children}</{tag}>"


def _patch(fields: dict[str, Any], verb: str) -> list[dict[str, Any]]:
    pointers = {name: "/" + name.replace("~", "~0").replace("/", "~1") for name in fields}
    return [{"op": verb, "path": pointers[name], "value": value} for name, value in fields.items()]


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def encode_body(body: Any, media_type: str, styles: dict[str, str]) -> tuple[str, bytes]:
    """The Content-Type and the content."""
    style, _, detail = styles.get("body", "").partition(":")
    if is_json(media_type) and style != "verbatim":
        is_patch = style == "patch" and isinstance(body, dict)
        text = _unescaped_json(_patch(body, detail) if is_patch else body)
    elif media_type.startswith("multipart/") and isinstance(body, dict):
        return f"{media_type.partition(';')[0]}; boundary={BOUNDARY}", _multipart(body, styles)
    elif "x-www-form-urlencoded" in media_type and isinstance(body, dict):
        text = encode_query(body, styles, "body")
    elif "xml" in media_type and isinstance(body, dict | list):
        root = {"item": body} if isinstance(body, list) else body
        text = _xml(styles.get("body", "root"), root, styles, styles.get("xmlns", ""))
    elif style == "file":
        return media_type, sample_file(detail, _bytes(as_text(body)))
    else:
        text = as_text(body)
    return media_type, _bytes(text)


def _with_masks(query: dict[str, Any], body: Any, styles: dict[str, str]) -> dict[str, Any]:
    masks = [name for name in query if styles.get(f"query.{name}") == "mask"]
    return query | dict.fromkeys(masks, ",".join(body)) if masks and isinstance(body, dict) else query


def encode(step: Step, values: dict[str, Any]) -> Request:
    """`values` holds the step's resolved path, query, headers, cookies and body."""
    path, _, query = fill_path(step.template, values["path"], step.styles).partition("?")
    if values["query"]:
        parameters = _with_masks(values["query"], values["body"], step.styles)
        query = "&".join(filter(None, (query, encode_query(parameters, step.styles))))
    headers = {
        name: _header(value, step.styles.get(f"headers.{name}", "simple"))
        for name, value in values["headers"].items()
        if re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) and name.lower() not in _FRAMING
    }
    if values["cookies"]:
        headers["Cookie"] = "; ".join(
            f"{_escaped(k)}={','.join(_members(v, False))}" for k, v in values["cookies"].items()
        )
    request = Request(step.method, path, query, headers, base_path=step.base_path, success=step.success)
    if step.media_type:
        headers["Content-Type"], request.body = encode_body(values["body"], step.media_type, step.styles)
    return request
