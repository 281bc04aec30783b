"""Who may use the workbench. It runs code, so every request passes here first."""

import hashlib
import hmac
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD = 32 * 2**20
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}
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
        """Browsers send a cookie to every port of its host, so it holds neither the token nor the CSRF proof."""
        return hmac.new(self.token.encode(), purpose.encode(), hashlib.sha256).hexdigest()

    @property
    def cookie_name(self) -> str:
        return f"restwright-{self.derived('name')[:8]}"


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request, access, received = Request(scope), self._access, 0
        linked = _same(request.query_params.get("token", ""), access.token)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if linked and not refusal:
                    cookie = f"{access.cookie_name}={access.derived('cookie')}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("set-cookie", cookie + "; Secure" * (scope["scheme"] == "https"))
            await send(message)

        async def receive_limited() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_UPLOAD:
                raise HTTPException(413, _TOO_LARGE)
            return message

        if refusal := self._refusal(request, linked):
            status, message, tip = refusal
            await JSONResponse({"message": message, "tip": tip}, status)(scope, receive, send_guarded)
        else:
            await self._app(scope, receive_limited, send_guarded)

    def _refusal(self, request: Request, linked: bool) -> tuple[int, str, str] | None:
        access, headers = self._access, request.headers
        host = headers.get("host", "").lower()
        name, colon, port = host.rpartition(":")
        if (name if colon and port.isdecimal() else host) not in access.hosts:
            return 403, "The workbench is not served under this host name.", "Start it with --allow-host NAME."
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return 403, "The request comes from another site.", "Use the workbench's own pages."
        if not (linked or _same(headers.get("authorization", ""), f"Bearer {access.token}")):
            if not _same(request.cookies.get(access.cookie_name, ""), access.derived("cookie")):
                return 401, "The token is missing or wrong.", "Open the link that `restwright ui` printed."
            proven = _same(headers.get("x-csrf-token", ""), access.derived("csrf"))
            if request.method not in ("GET", "HEAD") and not proven:
                return 403, "The request has no CSRF token.", "Load the page again."
        length = headers.get("content-length", "0")
        return (413, _TOO_LARGE, "Cut the file down.") if length.isdecimal() and int(length) > MAX_UPLOAD else None


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())
