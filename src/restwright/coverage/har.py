"""Reading an HTTP Archive, as browsers, proxies and API clients write it."""

import base64
import json
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from restwright.errors import RestwrightError
from restwright.files import read_text
from restwright.scenario import Exchange

_TIP = "Export it again as HAR 1.2, and let the export finish."


def read_har(path: Path) -> list[Exchange]:
    """Its HTTP requests, with the bodies of the responses where those are JSON."""
    text = read_text(path, "HAR file", limit=2**29)
    if not text.strip():
        raise RestwrightError(f"The HAR file {path} is empty.", _TIP)
    try:
        entries = _part(json.loads(text, strict=False), "log", dict).get("entries")
    except (ValueError, RecursionError) as error:
        raise RestwrightError(f"The HAR file {path} is not JSON, or is cut off: {error}.", _TIP) from None
    if not isinstance(entries, list):
        raise RestwrightError(f"{path} is not a HAR file: it has no list at log.entries.", _TIP)
    exchanges = []
    for number, entry in enumerate(entries, 1):
        try:
            exchange = _exchange(_part(entry, "request", dict), _part(entry, "response", dict))
            exchanges += [exchange] * (urlsplit(exchange.url).scheme in ("http", "https", ""))
        except ValueError as error:
            raise RestwrightError(f"Entry {number} of {path} cannot be read: {error}.", _TIP) from None
    return exchanges


def _part(holder: Any, key: str, kind: type) -> Any:
    """Writers leave out or null what they did not record."""
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()


def _pairs(holder: Any, key: str) -> list[tuple[str, str]]:
    return [(_part(pair, "name", str), _part(pair, "value", str)) for pair in _part(holder, key, list)]


def _exchange(request: dict[str, Any], response: dict[str, Any]) -> Exchange:
    method, url, status = _part(request, "method", str), _part(request, "url", str), response.get("status") or 0
    if not method or not url:
        raise ValueError("its request has no method or no url")
    if not str(status).removeprefix("-").removesuffix(".0").isdecimal():
        raise ValueError("its status is not a number")
    if "?" not in url and (query := _pairs(request, "queryString")):
        url = f"{url.partition('#')[0]}?{urlencode(query, errors='replace')}"
    sent, answered = ({k.lower(): v for k, v in _pairs(part, "headers")} for part in (request, response))
    cookies = [value for name, value in _pairs(request, "headers") if name.lower() == "cookie"]
    if cookies := cookies + [f"{name}={value}" for name, value in _pairs(request, "cookies")]:
        sent["cookie"] = "; ".join(cookies)
    post = _part(request, "postData", dict)
    sent.setdefault("content-type", _part(post, "mimeType", str))
    answered.setdefault("content-type", _part(_part(response, "content", dict), "mimeType", str))
    code = max(int(str(status).removesuffix(".0")), 0)  # 0 and -1 stand for no answer
    body = _body(post, sent["content-type"]) or None
    exchange = Exchange("", method.upper(), url, "first", sent, body, code, answered)
    if "json" in exchange.media_type:
        with suppress(ValueError, RecursionError):
            exchange.body = json.loads(_body(_part(response, "content", dict), ""))
            exchange.is_json = True
    return exchange


def _body(post: dict[str, Any], media_type: str) -> bytes:
    text = _part(post, "text", str)
    if text and "base64" in (post.get("encoding"), post.get("_encoding")):
        with suppress(ValueError):
            return base64.b64decode(text)
    return (text or _form(_pairs(post, "params"), media_type)).encode(errors="replace")


def _form(fields: list[tuple[str, str]], media_type: str) -> str:
    if media_type.lower().startswith("multipart/"):
        return "".join(f'Content-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n' for name, value in fields)
    # HAR does not say whether these are percent-encoded, and writers differ; an escape is kept as one.
    return urlencode(fields, safe="%", errors="replace")
