"""Keeping credentials out of everything that is shown, stored or sent to a model."""

import base64
import html
import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote

REDACTED = "[redacted]"
HARMLESS = re.compile(r"accept.*|content-.*|user-agent|origin|referer|host|.*version|grant_type|scope", re.I)
_SHORTEST = 6  # masking a shorter text would garble ordinary data
_CREDENTIAL = re.compile(
    r"auth|cookie|token|key|secret|sess|signature|pass|pwd?\b|credential|jwt|otp|\b(sid|pin)\b", re.I
)
_WORD = re.compile(r"[A-Za-z]{,11}|\d{,11}")


class Secrets:
    def __init__(self) -> None:
        self._spellings: list[str] = []
        # A password such as "secret" is also part of ordinary data, so it is masked only where it stands alone.
        self._words: dict[str, re.Pattern[str]] = {}

    def add(self, secret: str) -> None:
        if len(secret) < _SHORTEST:
            return
        if _WORD.fullmatch(secret):
            self._words[secret] = re.compile(rf"(?:(?<!\w)|(?<=%[0-9A-F]{{2}})|(?<=\\[nrt])){secret}(?!\w)")
            return
        escaped = json.dumps(secret)[1:-1]
        spellings = {secret, escaped, escaped.replace("/", "\\/"), json.dumps(secret, ensure_ascii=False)[1:-1]}
        spellings |= {encode(secret, safe="", errors="replace") for encode in (quote, quote_plus)}
        spellings |= {quote(secret, errors="replace"), html.escape(secret), unquote(secret)}
        self._spellings = sorted({*self._spellings, *spellings}, key=len, reverse=True)

    def add_field(self, name: str, value: str) -> bool:
        """Add the value if its name or its length suggests a credential."""
        secret = bool(_CREDENTIAL.search(name) or (len(value) >= 16 and not HARMLESS.fullmatch(name)))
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
        return text


def basic_login(header: str) -> tuple[str, str]:
    """The name and password in a Basic header; empty for any other header."""
    with suppress(ValueError):
        if header.lower().startswith("basic "):
            login, _, password = base64.b64decode(header[6:]).decode().partition(":")
            return login, password
    return "", ""
