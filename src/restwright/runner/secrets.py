"""Keeping credentials out of everything that is shown, stored or sent to a model."""

import base64
import json
import re
from contextlib import suppress
from urllib.parse import quote

REDACTED = "[redacted]"
_SHORTEST = 6  # masking a shorter text would garble ordinary data
_CREDENTIAL = re.compile(r"auth|cookie|token|key|secret|session|signature|pass|credential|jwt", re.I)
_HARMLESS = re.compile(r"accept.*|content-.*|user-agent|origin|referer|.*version", re.I)


class Secrets:
    def __init__(self) -> None:
        self._spellings: list[str] = []

    def add(self, secret: str) -> None:
        if len(secret) >= _SHORTEST:
            escaped = json.dumps(secret)[1:-1]
            spellings = {secret, quote(secret, safe=""), escaped, escaped.replace("/", "\\/")}
            self._spellings = sorted({*self._spellings, *spellings}, key=len, reverse=True)

    def add_header(self, name: str, value: str) -> None:
        if not _CREDENTIAL.search(name) and (len(value) < 16 or _HARMLESS.fullmatch(name)):
            return
        self.add(value.rpartition(" ")[2])
        self.add(value)
        if name.lower() == "cookie":
            for cookie in value.split(";"):
                self.add(cookie.partition("=")[2].strip())
        login, password = basic_login(value)
        if password != login:
            self.add(password)

    def redact(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, REDACTED)
        return text


def basic_login(header: str) -> tuple[str, str]:
    """The name and password in a Basic header; empty for any other header."""
    with suppress(ValueError):
        if header.lower().startswith("basic "):
            login, _, password = base64.b64decode(header[6:]).decode().partition(":")
            return login, password
    return "", ""
