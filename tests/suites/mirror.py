"""A service that tells what it was sent, and has one of each kind of list and login."""

import base64
import json
import select
import socket
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qsl, unquote
from xml.etree.ElementTree import canonicalize

BASE = "/base"
PASSWORD = "s3cr&t pa$$"
LINKED = "after=a%2Bb+c&tag=x&tag=y&blank=&share=50%&key=stale"
PROXY_LOGIN = "me:p%40ss"


def understood(method, target, headers, content):
    """What a request means, whichever way its client chose to spell it."""
    headers = {name.lower(): value for name, value in headers.items()}
    path, _, query = target.partition("?")
    kind, text = headers.get("content-type", ""), content.decode(errors="backslashreplace")
    if kind.startswith("multipart/"):
        message = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + content, policy=policy.HTTP)
        body = [
            [
                part.get_param("name", header="content-disposition"),
                part.get_filename(),
                part.get_content_type(),
                part.get_payload(decode=True).decode(errors="backslashreplace").replace(": ", ":"),
            ]
            for part in message.iter_parts()
        ]
    elif "xml" in kind:
        body = canonicalize(text)
    elif "json" in kind and text.endswith(":"):  # cut off
        body = {"unreadable": text}
    else:
        body = json.loads(text) if "json" in kind and text else _pairs(text) if "urlencoded" in kind else text
    return {
        "method": method,
        "path": [unquote(segment) for segment in path.split("/")],
        "query": query.replace("%3A%20", "%3A"),  # byte for byte, apart from the spacing of JSON
        "form": text if "urlencoded" in kind else "",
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
        self.path = self.path.removeprefix(self.server.url)  # as a proxy may leave it
        self.server.log.append(f"{self.command} {self.path}")
        self.server.calls[self.path] += 1
        self.seen = understood(self.command, self.path.removeprefix(BASE), self.headers, content)
        self.query = dict(_pairs(self.seen["query"]))
        if self.seen["path"][1] == "drop":
            return
        status, body, headers = getattr(self, f"on_{self.seen['path'][1]}")(*self.seen["path"][2:])
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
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

    def on_things(self, *_):
        return (200, {}, {}) if self.command == "DELETE" else (201, {"id": self.seen["body"]["id"]}, {})

    def on_other(self, *_):
        return 200, self.path, {}

    def on_marked(self, answer):
        return 200, {"ok": answer == "yes"}, {}

    def on_race(self):
        """It answers only once three copies are under way, and lets two of them through."""
        place = self.server.race.wait(10)
        return (201, {"id": f"race-{place}"}, {}) if place else (409, {}, {})

    def on_versioned(self):
        if self.command == "DELETE":
            self.server.log.append(f"If-Match {self.headers['If-Match']}")
        return 428 if self.command == "DELETE" and not self.headers["If-Match"] else 200, {}, {"ETag": '"v7"'}

    def on_status(self, status):
        return int(status), {}, {"Location": f"{BASE}/echo"}

    def on_accept(self):
        return 200, self.headers.get_all("Accept"), {}

    def on_encoded(self, encoding):
        kind = "application/json" if encoding == "utf-8-sig" else f"application/json; charset={encoding}"
        return 200, '{"name": "Zoë"}'.encode(encoding), {"Content-Type": kind}

    def on_escaped(self):
        return 200, json.dumps(f"{self.server.url}/next").replace("/", "\\/").encode(), {}

    def on_cut(self):
        return 200, {}, {"Content-Length": 100}

    def on_linked(self):
        """The second page is the query that asked for it."""
        if "after" in self.query:
            return 200, [self.seen["query"]], {}
        links = [
            '</linked?after=wrong>; title="a, b; rel=next"; rel=prev',
            "</linked?after=wrong>; rel=next-archive",
            f'<https://elsewhere.example.test/other?{LINKED}#top>; title="c=d"; REL="last Next"',
        ]
        return 200, ["first"], {"Link": ", ".join(links)}

    def on_slow(self):
        return 200, {"done": self.server.calls[self.path] > 2}, {}

    def on_busy(self, retry_after):
        return 429 if self.server.calls[self.path] == 1 else 200, {}, {"Retry-After": retry_after}

    def on_list(self):
        start = int(self.query.get("skip") or self.query.get("after") or 3 * int(self.query.get("page", 0)))
        more = start + 3 < 7
        link = f"https://elsewhere.example.test/other?after={start + 3}"
        body = {"data": {"rows": list(range(7))[start : start + 3]}, "cursor": start + 3 if more else None}
        return (
            200,
            body | {"next": link if more else None, "hal": {"href": link} if more else None},
            {"Link": f'<{link}>; rel="next"'} if more else {},
        )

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
        return 200, body, {"X-Token": token, "Set-Cookie": f"session={token}; Path=/; Domain=elsewhere.example.test"}

    def on_private(self, place):
        given = {"query": self.query.get("key"), "cookie": self.headers["Cookie"]}.get(place) or self.headers[place]
        basic = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
        token = (given or "").removeprefix("Bearer ").removeprefix("session=")
        allowed = token in (PASSWORD, basic, "fixed-key") or token in self.server.tokens
        self.server.tokens.discard(token)
        return 200 if allowed else 401, {}, {}


class _Proxy(StreamRequestHandler):
    """It demands a login, and leads to one mirror whatever a request names."""

    rbufsize = 0

    def handle(self):
        while head := b"".join(iter(lambda: self.rfile.readline().removeprefix(b"\r\n"), b"")):
            if base64.b64encode(unquote(PROXY_LOGIN).encode()) in head:
                self._carry(head)
                return
            self.wfile.write(b'HTTP/1.1 407 No\r\nProxy-Authenticate: Basic realm="a"\r\nContent-Length: 0\r\n\r\n')

    def _carry(self, head):
        self.server.log.append(head.decode().partition(" HTTP/")[0])
        with socket.create_connection(self.server.mirror) as service, suppress(OSError):
            if head.startswith(b"CONNECT"):
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                service.sendall(head + b"\r\n")
            other = {service: self.connection, self.connection: service}
            while data := (source := select.select(other, [], [])[0][0]).recv(2**16):
                other[source].sendall(data)


@contextmanager
def _serving(server):
    server.log, server.daemon_threads = [], True
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def mirror(tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.calls, server.tokens, server.logins = Counter(), set(), {}
    server.race = threading.Barrier(3)
    server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    return _serving(server)


def proxy_to(service):
    server = ThreadingTCPServer(("127.0.0.1", 0), _Proxy)
    server.mirror, server.url = service.server_address, f"http://{PROXY_LOGIN}@127.0.0.1:{server.server_address[1]}"
    return _serving(server)
