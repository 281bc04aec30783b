"""Requests and responses as they travel, credentials included. Above the transport there are only `Exchange`s."""

import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import lru_cache

_TROUBLES = {
    "timeout": "got no answer in time",
    "dropped": "had its connection dropped",
    "unreadable": "got an answer that cannot be read",
    "too large": "got an answer that is too large",
    "stream": "got an endless stream",
}


@dataclass(slots=True)
class RawRequest:
    """Hooks get one, so its fields are public."""

    method: str
    url: str = field(repr=False)  # percent-encoded
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = field(default=None, repr=False)
    operation: str = ""
    user: str | None = None  # the name of the user whose right credentials it carries

    def is_under(self, address: str) -> bool:
        """Whether it goes to this address, which has no query and no last slash, or to one below it."""
        return self.url.startswith(address) and self.url[len(address) : len(address) + 1] in ("", "/", "?")


@dataclass(slots=True)
class RawResponse:
    """It is filled in as it arrives, so that whatever cuts it short leaves what was known by then."""

    status: int = 0
    headers: dict[str, str] = field(default_factory=dict, repr=False)  # names in lower case
    cookies: list[str] = field(default_factory=list, repr=False)  # each Set-Cookie header
    content: bytearray = field(default_factory=bytearray, repr=False)
    error: str = ""  # "unreachable", or a key of _TROUBLES
    cause: str = ""  # why it was unreachable
    connected: bool = False
    reused: bool = False  # the connection had carried an earlier request
    resent: bool = False  # an earlier attempt may have been carried out too
    started: float = 0.0
    seconds: float = 0.0

    def begin(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        """A repeated header means the same as one with commas. Bytes that are not UTF-8 are read as Latin-1."""
        self.status = status
        joined = self.headers
        for name, value in headers:
            name = sys.intern(name.lower())  # thousands of answers are kept
            if not value.isascii() and not value.isprintable():
                value = value.encode(errors="surrogateescape").decode("latin-1")
            if name == "set-cookie":
                self.cookies.append(value)
            if joined.setdefault(name, value) != value:
                joined[name] += f", {value}"

    def fail(self, error: str, *, keep_status: bool = False) -> None:
        self.error = error
        self.content.clear()
        if not keep_status:
            self.status = 0

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_stale(self) -> bool:
        """The server may have closed an idle connection, or left bytes on it, which says nothing of this request."""
        return self.error in ("dropped", "unreadable") and self.reused and not self.headers

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks to be left alone for."""
        value = self.headers.get("retry-after", "").strip()
        if not value:
            return None
        try:
            if value.replace(".", "", 1).isdecimal():
                return float(value)
            # Against the server's clock, since ours may differ.
            now = _timestamp(self.headers["date"]) if "date" in self.headers else time.time()
            return max(_timestamp(value) - now, 0)
        except (ValueError, OverflowError):
            return None

    @property
    def media_type(self) -> str:
        return _content_type(self.headers.get("content-type", ""))[0]

    @property
    def text(self) -> str:
        charset = _content_type(self.headers.get("content-type", ""))[1]
        try:
            return self.content.decode(charset, errors="replace").removeprefix("\ufeff")
        except (LookupError, ValueError):
            return self.content.decode(errors="replace")

    def describe(self) -> str:
        """What happened, to follow the name of a request."""
        if self.error == "unreachable":
            return f"could not connect: {self.cause}"
        return _TROUBLES.get(self.error) or f"answered {self.status}"


def _timestamp(date: str) -> float:
    """Every HTTP date is in UTC, also in the form that names no zone."""
    moment = parsedate_to_datetime(date)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


@lru_cache(maxsize=256)
def _content_type(header: str) -> tuple[str, str]:
    """The media type and the character set."""
    message = Message()
    message["content-type"] = header
    return message.get_content_type() if header else "", message.get_content_charset() or "utf-8"
