"""A service that tells what it was sent, and has one of each kind of list and login."""

import base64
import json
import threading
from collections import Counter
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

BASE = "/base"
PASSWORD = "s3cr&t pa$$"


def understood(method, target, headers, content):
    """What a request means, whichever way its client chose to spell it."""
    headers = {name.lower(): value for name, value in headers.items()}
    path, _, query = target.partition("?")
    kind, text = headers.get("content-type", ""), content.decode()
    if kind.startswith("multipart/"):
        message = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + content, policy=policy.HTTP)
        body = [
            [
                part.get_param("name", header="content-disposition"),
                part.get_filename(),
                part.get_content_type(),
                part.get_payload(decode=True).decode().replace(": ", ":"),
            ]
            for part in message.iter_parts()
        ]
    else:
        body = json.loads(text) if "json" in kind and text else _pairs(text) if "urlencoded" in kind else text
    return {
        "method": method,
        "path": [unquote(segment) for segment in path.split("/")],
        "query": sorted(_pairs(query.replace(",", "%2C").replace("%3A%20", "%3A"))),
        "headers": {name: value for name, value in headers.items() if name.startswith("x-") and name != "x-key"},
        "cookies": sorted(headers.get("cookie", "").split("; ")),
        "type": kind.partition(";")[0],
        "body": body,
    }


def _pairs(text):
    return [list(pair) for pair in parse_qsl(text, keep_blank_values=True)]


class Mirror(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle_any(self):
        content = self._content()
        self.server.log.append(f"{self.command} {self.path}")
        self.server.calls[self.path] += 1
        self.seen = understood(self.command, self.path.removeprefix(BASE), self.headers, content)
        self.query = dict(self.seen["query"])
        if self.seen["path"][1] == "drop":
            return
        status, body, headers = getattr(self, f"on_{self.seen['path'][1]}")(*self.seen["path"][2:])
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_QUERY = handle_any

    def _content(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
        return b"".join(chunks)

    def on_echo(self, *_):
        return 200, self.seen, {}

    def on_same(self):
        return 200, self.seen["body"], {"ETag": '"v1"', "Location": "/things/a%20b"}

    def on_things(self, *key):
        return (200, {}, {}) if key else (201, {"id": self.seen["body"]["id"]}, {})

    def on_status(self, status):
        return int(status), {}, {"Location": f"{BASE}/echo"}

    def on_slow(self):
        return 200, {"done": self.server.calls[self.path] > 2}, {}

    def on_busy(self):
        return 429 if self.server.calls[self.path] == 1 else 200, {}, {"Retry-After": 0}

    def on_list(self):
        start = int(self.query.get("skip") or self.query.get("after") or 3 * int(self.query.get("page", 0)))
        more = start + 3 < 7
        link = f"https://elsewhere.example.test/other?after={start + 3}"
        body = {"data": {"rows": list(range(7))[start : start + 3]}, "cursor": start + 3 if more else None}
        return 200, body | {"next": link if more else None}, {"Link": f'<{link}>; rel="next"'} if more else {}

    def on_login(self, user):
        """Each token is good for one request, and so is each refresh token."""
        sent = self.seen["body"]
        basic = base64.b64decode(self.headers.get("Authorization", "Basic ")[6:]).decode()
        serial = self.server.calls[self.path]
        secret = f"refresh-{serial - 1}" if user == "refresh" and serial > 1 else PASSWORD
        form = dict(sent or {})
        if secret not in [*form.values(), unquote(basic.partition(":")[2].replace("+", " "))]:
            return 401, {}, {}
        self.server.logins[user] = form
        self.server.tokens.add(token := f"token-{user}-{serial}")
        body = {"access_token": token, "refresh_token": f"refresh-{serial}", "a/b": [f"Bearer {token}"]}
        return 200, body, {"X-Token": token, "Set-Cookie": f"session={token}; Path=/"}

    def on_private(self, place):
        given = {"query": self.query.get("key"), "cookie": self.headers["Cookie"]}.get(place) or self.headers[place]
        basic = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
        token = (given or "").removeprefix("Bearer ").removeprefix("session=")
        allowed = token in (PASSWORD, basic, "fixed-key") or token in self.server.tokens
        self.server.tokens.discard(token)
        return 200 if allowed else 401, {}, {}


@contextmanager
def mirror(tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.log, server.calls, server.tokens, server.logins = [], Counter(), set(), {}
    server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
