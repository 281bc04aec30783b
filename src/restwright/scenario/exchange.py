"""One request and its response. It never holds the credentials that were sent with it."""

import re
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

from restwright.scenario.functions import MISSING
from restwright.scenario.model import Role

_LINK = re.compile(r'<([^>]*)>((?:[^,"]|"(?:[^"\\]|\\.)*")*)')  # an address, and its parameters


def links_in(header: str) -> dict[str, str]:
    """The addresses of a Link header (RFC 8288), by relation in lower case."""
    links: dict[str, str] = {}
    for address, parameters in _LINK.findall(header):
        link = Message()
        link["link"] = f"link{parameters}"
        for relation in str(link.get_param("rel", "", "link")).lower().split():
            links.setdefault(relation, address)
    return links


@dataclass(slots=True)
class Exchange:
    operation: str
    method: str
    url: str
    user: Role = "first"
    request_headers: dict[str, str] = field(default_factory=dict)
    request_body: bytes | None = None
    status: int = 0  # 0: there was no complete answer, and `error` says why
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    text: str = ""
    body: Any = field(default_factory=lambda: MISSING)  # parsed JSON, else the text; missing if empty or cut off
    is_json: bool = False
    error: str = ""  # such as "timeout", "dropped" or "too large"; with a status, why the body was not read
    started: float = 0.0  # Unix time
    seconds: float = 0.0
    resent: bool = False  # its connection closed and it was sent again, so it may have been carried out twice
    declined: bool = False  # a 2xx whose body says that the request was refused

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300 and not self.declined

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()
