"""HAR 1.2, written entry by entry so that a long run is never held in memory."""

import base64
import json
from collections.abc import Callable
from datetime import UTC, datetime
from http.client import responses
from typing import Any
from urllib.parse import parse_qsl

from restwright.reports.subject import tool_version
from restwright.scenario import Exchange


class HarWriter:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._separator = write, "\n"
        creator = json.dumps({"name": "restwright", "version": tool_version()})
        write(f'{{"log": {{"version": "1.2", "creator": {creator}, "entries": [')

    def add(self, exchange: Exchange) -> None:
        self._write(self._separator + json.dumps(_entry(exchange)))
        self._separator = ",\n"

    def finish(self) -> None:
        self._write("\n]}}\n")


def _entry(exchange: Exchange) -> dict[str, Any]:
    milliseconds = round(max(exchange.seconds, 0) * 1000, 3)
    return {
        "startedDateTime": datetime.fromtimestamp(exchange.started, UTC).isoformat(timespec="milliseconds"),
        "time": milliseconds,
        "request": _request(exchange),
        "response": _response(exchange),
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
        "_operation": exchange.operation,
        "_user": exchange.user,
    }


def _common(headers: dict[str, str]) -> dict[str, Any]:
    pairs = [{"name": name, "value": value} for name, value in headers.items()]
    return {"httpVersion": "HTTP/1.1", "cookies": [], "headers": pairs, "headersSize": -1}


def _request(exchange: Exchange) -> dict[str, Any]:
    query = parse_qsl(exchange.url.partition("?")[2], keep_blank_values=True)
    request = {
        "method": exchange.method,
        "url": exchange.url,
        "queryString": [{"name": name, "value": value} for name, value in query],
        "bodySize": len(exchange.request_body or b""),
        **_common(exchange.request_headers),
    }
    if exchange.request_body is not None:
        media_type = exchange.request_headers.get("Content-Type", "")
        request["postData"] = {"mimeType": media_type, **_text_of(exchange.request_body)}
    return request


def _text_of(body: bytes) -> dict[str, str]:
    try:
        return {"text": body.decode()}
    except UnicodeDecodeError:  # HAR 1.2 has no place for this, so it takes the prefix of an extension
        return {"text": base64.b64encode(body).decode(), "_encoding": "base64"}


def _response(exchange: Exchange) -> dict[str, Any]:
    size, media_type = len(exchange.text.encode(errors="replace")), exchange.headers.get("content-type", "")
    return {
        "status": exchange.status,
        "statusText": responses.get(exchange.status, ""),
        "content": {"size": size, "mimeType": media_type, "text": exchange.text},
        "redirectURL": exchange.headers.get("location", "") if 300 <= exchange.status < 400 else "",
        "bodySize": -1,
        **_common(exchange.headers),
        **({"_error": exchange.error} if exchange.error else {}),
    }
