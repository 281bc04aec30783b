"""Who may use the workbench. It runs code, so every request passes here first."""

import base64
import hashlib
import hmac
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from restwright.workbench.web.rendering import REFUSAL_STYLE, problem

MAX_UPLOAD = 32 * 2**20
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_STYLE_HASH = base64.b64encode(hashlib.sha256(REFUSAL_STYLE.encode()).digest()).decode()
_HEADERS = {
    "content-security-policy": f"default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{_STYLE_HASH}'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}
_OPEN_THE_LINK = "Open the link that `restwright ui` printed at its latest start."
_TOO_LARGE = f"The upload is larger than {MAX_UPLOAD // 2**20} MiB."


@dataclass(frozen=True)
class Access:
    token: str = field(repr=False)
    hosts: Sequence[str]  # the names that browsers may use; the first is that of the link

    @classmethod
    def at(cls, address: str, names: Sequence[str] = (), token: str | None = None) -> "Access":
        own = [] if address in ("0.0.0.0", "::") else [f"[{address}]" if ":" in address else address]
        return cls(token or secrets.token_urlsafe(24), [name.lower() for name in (*own, *names, *_LOOPBACK)])

    def link(self, port: int) -> str:
        return f"http://{self.hosts[0]}:{port}/?token={quote(self.token, safe='')}"

    def derived(self, purpose: str) -> str:
        """Browsers send a cookie to every port of its host, so it is not the token, and never earns the CSRF proof."""
        return hmac.new(self.token.encode(), purpose.encode(), hashlib.sha256).hexdigest()


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request, access, received = Request(scope), self._access, 0
        linked = _same(request.query_params.get("token", ""), access.token)
        request.state.csrf = access.derived("csrf") if linked else ""

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if linked and not refusal:
                    # Lax, so that a link in a tracker or a chat opens. No GET changes anything.
                    cookie = f"{_cookie_name(request)}={access.derived('cookie')}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", cookie + "; Secure" * (scope["scheme"] == "https"))
            await send(message)

        async def receive_limited() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_UPLOAD:
                raise HTTPException(413, _TOO_LARGE)
            return message

        if refusal := self._refusal(request, linked):
            await problem(request, *refusal, template="refusal")(scope, receive, send_guarded)
        else:
            await self._app(scope, receive_limited, send_guarded)

    def _refusal(self, request: Request, linked: bool) -> tuple[int, str, str] | None:
        access, headers = self._access, request.headers
        host = headers.get("host", "").lower()
        if _host_and_port(request)[0] not in access.hosts:
            return 403, "The workbench is not served under this host name.", "Start it with --allow-host NAME."
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return 403, "The request comes from another site.", "Use the workbench's own pages."
        if not (linked or _same(headers.get("authorization", ""), f"Bearer {access.token}")):
            if not _same(request.cookies.get(_cookie_name(request), ""), access.derived("cookie")):
                return 401, "The token is missing or wrong.", _OPEN_THE_LINK
            proven = _same(headers.get("x-csrf-token", ""), access.derived("csrf"))
            if request.method not in ("GET", "HEAD") and not proven:
                return 403, "The request has no CSRF token.", _OPEN_THE_LINK
        length = headers.get("content-length", "0")
        return (413, _TOO_LARGE, "Cut the file down.") if length.isdecimal() and int(length) > MAX_UPLOAD else None


def _host_and_port(request: Request) -> tuple[str, str]:
    host = request.headers.get("host", "").lower()
    name, colon, port = host.rpartition(":")
    return (name, port) if colon and port.isdecimal() else (host, "")


def _cookie_name(request: Request) -> str:
    """By port: two workbenches keep theirs apart, and a restart replaces the old one instead of adding to them."""
    return f"restwright{_host_and_port(request)[1]}"


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())
