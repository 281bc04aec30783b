"""Keeping credentials out of everything that is shown, stored or sent to a model."""

import base64
import html
import json
import re
from collections import deque
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote

REDACTED = "[redacted]"
HARMLESS = re.compile(r"accept.*|content-.*|user-agent|origin|referer|host|.*version|grant_type|scope", re.I)
_SHORTEST = 6  # masking a shorter text would garble ordinary data
_CREDENTIAL = re.compile(
    r"auth|cookie|token|key|secret|sess|signature|pass|pwd?\b|credential|jwt|otp|access|\b(sid|pin)\b", re.I
)
_WORD = re.compile(r"[A-Za-z]{,11}|\d{,11}")
_ASCII_ESCAPE = re.compile(r"\\u00[2-7]")
_PASSING_KEPT = 8


def names_a_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name))


class Secrets:
    def __init__(self) -> None:
        self._spellings: list[str] = []
        # A password such as "secret" is also part of ordinary data, so it is masked only where it stands alone.
        self._words: dict[str, re.Pattern[str]] = {}
        self._passing: deque[str] = deque(maxlen=_PASSING_KEPT)
        self._is_all_ascii = True

    def add(self, secret: str) -> None:
        if len(secret) < _SHORTEST:
            return
        self._is_all_ascii &= secret.isascii() and secret.isprintable()
        if _WORD.fullmatch(secret):
            self._words[secret] = re.compile(rf"(?:(?<!\w)|(?<=%[0-9A-F]{{2}})|(?<=\\[nrt])){secret}(?!\w)")
            return
        escaped = json.dumps(secret)[1:-1]
        spellings = {secret, escaped, escaped.replace("/", "\\/"), json.dumps(secret, ensure_ascii=False)[1:-1]}
        spellings |= {encode(secret, safe="", errors="replace") for encode in (quote, quote_plus)}
        spellings |= {quote(secret, errors="replace"), html.escape(secret), unquote(secret)}
        # An answer may hold the request's whole address as a parameter, and so encode its query again.
        spellings |= {quote(text, safe=safe, errors="replace") for text in spellings for safe in ("", "/")}
        self._spellings = sorted({*self._spellings, *spellings}, key=len, reverse=True)

    def add_passing(self, name: str, value: str) -> None:
        """A credential that may change with each request, such as a signature. Only the latest few are masked."""
        secret = value.rpartition(" ")[2]
        if len(secret) >= _SHORTEST and names_a_credential(name) and secret not in self._passing:
            self._passing.append(secret)

    def add_field(self, name: str, value: str) -> bool:
        """Add the value if its name or its length suggests a credential."""
        secret = names_a_credential(name) or (len(value) >= 16 and not HARMLESS.fullmatch(name))
        if secret:
            self.add(value)
        return secret

    def add_header(self, name: str, value: str) -> None:
        if not self.add_field(name, value):
            return
        self.add(value.rpartition(" ")[2])
        if name.lower() == "cookie":
            for cookie in value.split(";"):
                self.add(cookie.partition("=")[2].strip())
        login, password = basic_login(value)
        if password != login:
            self.add(password)

    def redact(self, text: str) -> str:
        text = self._without_spellings(text)
        for word, pattern in self._words.items():
            if word in text:
                text = pattern.sub(REDACTED, text)
        return text

    def redact_headers(self, headers: dict[str, str]) -> dict[str, str]:
        values = "\n".join(headers.values())
        if self.redact(values) == values:  # one pass is enough for nearly every answer
            return dict(headers)
        return {name: self.redact(value) for name, value in headers.items()}

    def may_be_escaped_in(self, text: str) -> bool:
        """Whether JSON text could hold a secret in a spelling that `redact` does not know."""
        if "\\u" not in text or not (self._spellings or self._words or self._passing):
            return False
        return not self._is_all_ascii or bool(_ASCII_ESCAPE.search(text))

    def redact_json(self, value: Any) -> Any:
        """Masks within strings, so that the value keeps its shape and its field names."""
        if isinstance(value, dict):
            return {self._without_spellings(key): self.redact_json(child) for key, child in value.items()}
        if isinstance(value, list):
            return [self.redact_json(child) for child in value]
        return self.redact(value) if isinstance(value, str) else value

    def _without_spellings(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, REDACTED)
        for secret in self._passing:
            text = text.replace(secret, REDACTED)
        return text


def basic_login(header: str) -> tuple[str, str]:
    """The name and password in a Basic header; empty for any other header."""
    with suppress(ValueError):
        if header.lower().startswith("basic "):
            login, _, password = base64.b64decode(header[6:]).decode().partition(":")
            return login, password
    return "", ""
