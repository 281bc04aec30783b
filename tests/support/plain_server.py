"""A loopback server whose answers come from one function."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    method: str
    target: str
    headers: dict  # names in lower case
    body: bytes


@dataclass
class PlainServer:
    url: str = ""
    received: list = field(default_factory=list)


@contextmanager
def plain_server(answer):
    """`answer(received)` returns a status, a body (bytes, or data for JSON) and optionally headers."""
    state = PlainServer()

    class Handler(BaseHTTPRequestHandler):
        def __getattr__(self, name):
            if name.startswith("do_"):
                return self.respond
            raise AttributeError(name)

        def respond(self):
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Received(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, content)
            state.received.append(request)
            status, body, headers = (*answer(request), {})[:3]
            if not isinstance(body, bytes):
                body, headers = json.dumps(body).encode(), {"Content-Type": "application/json"} | headers
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield state
        finally:
            server.shutdown()
            thread.join()
