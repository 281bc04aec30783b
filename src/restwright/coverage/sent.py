"""The parameters and body fields that a request carried."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from restwright.scenario import Exchange
from restwright.spec import Parameter, is_json

_FORM = "application/x-www-form-urlencoded"
_PART = re.compile(r'content-disposition:[^\r\n]*?\bname="?([^";\r\n]+)[^\n]*\n(?:[^\r\n]+\r?\n)*\r?\n([^\r\n]*)', re.I)
_ELEMENT = re.compile(r'<([\w.:-]+)[^<>]*>([^<]*)|\s([\w.:-]+)="([^"]*)"')


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def _parts(text: str) -> dict[str, list[str]]:
    """The first line of each part of a multipart body, by its name."""
    parts: dict[str, list[str]] = {}
    for name, value in _PART.findall(text):
        parts.setdefault(unquote(name), []).append(value)
    return parts


class Sent:
    def __init__(self, exchange: Exchange, path: dict[str, str]) -> None:
        headers = {name.lower(): value for name, value in exchange.request_headers.items()}
        cookies = (cookie.strip().partition("=") for cookie in headers.get("cookie", "").split(";"))
        self.media_type = essence(headers.get("content-type", ""))
        self._content = exchange.request_body
        self._texts = {
            "path": {name: [value] for name, value in path.items()},
            "query": parse_qs(urlsplit(exchange.url).query, keep_blank_values=True),
            "header": {name: [value] for name, value in headers.items()},
            "cookie": {name: [unquote(value)] for name, _, value in cookies},
        }

    def texts(self, parameter: Parameter) -> list[str]:
        """What was sent for the parameter; nothing if it was left out."""
        place, name = self._texts.get(parameter.location, {}), parameter.name
        if found := place.get(name.lower() if parameter.location == "header" else name):
            return found
        if parameter.location != "query" or parameter.schema.type not in ("object", "array"):
            return []
        members = parameter.schema.properties if parameter.explode and parameter.style == "form" else {}
        return [text for key in place if key in members or key.startswith(f"{name}[") for text in place[key]]

    @property
    def is_form(self) -> bool:
        return self.media_type == _FORM or self.media_type.startswith("multipart/")

    def body(self) -> Any:
        """JSON as it is; the fields of a form or of XML as a flat object; None if there is no telling."""
        text = (self._content or b"").decode("utf-8-sig", errors="replace")
        if self.is_form:
            fields = parse_qs(text, keep_blank_values=True) if self.media_type == _FORM else _parts(text)
            return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
        if self.media_type.endswith("xml"):
            return {tag or name: inner or value for tag, inner, name, value in _ELEMENT.findall(text)}
        with suppress(ValueError, RecursionError):
            if is_json(self.media_type) or not self.media_type:
                return json.loads(text)
        return None
