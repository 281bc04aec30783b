"""A loopback HTTP server whose routes also make up its OpenAPI document."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from restwright.api import run_with
from restwright.config import Config

JSON = "application/json"
TOKENS = {"ines": "tok-ines-5f1c9e27", "omar": "tok-omar-83b0d4a6"}
USERS = {name: {"headers": {"Authorization": f"Bearer {token}"}} for name, token in TOKENS.items()}


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    content: bytes
    operation: str = ""
    path: dict = field(default_factory=dict)
    status: int = 0

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def user(self):
        return next((n for n, token in TOKENS.items() if self.headers.get("authorization") == f"Bearer {token}"), None)

    @property
    def json(self):
        try:
            return json.loads(self.content)
        except ValueError:
            raise Refusal(400, "The body is not JSON.") from None

    @property
    def form(self):
        kind = self.headers.get("content-type", "")
        if not kind.startswith("multipart/"):
            return dict(parse_qsl(self.content.decode(), keep_blank_values=True))
        message = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + self.content)
        parts = message.get_payload() if message.is_multipart() else []
        return {p.get_param("name", header="content-disposition"): p.get_payload(decode=True).decode() for p in parts}


@dataclass
class Reply:
    status: int = 200  # 0 drops the connection
    body: object = None
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, detail="Refused."):
        self.reply = Reply(status, {"message": detail} if isinstance(detail, str) else detail)


class Service:
    """Use it in a `with` block. A handler takes a `Request` and returns a `Reply`, or the body of a 200."""

    SWITCHES = frozenset()

    def __init__(self, *switches, base=""):
        assert set(switches) <= self.SWITCHES, set(switches) - self.SWITCHES
        self.switches, self.base, self.log = set(switches), base, []
        self.before = lambda request: None  # may answer in place of the route
        self.users = {}
        self.document = {"openapi": "3.1.0", "info": {"title": type(self).__name__, "version": "1"}, "paths": {}}
        self.document["servers"] = [{"url": base or "/"}]
        self._routes, self._errors, self._lock = [], [], threading.Lock()

    def has(self, switch):
        assert switch in self.SWITCHES, switch
        return switch in self.switches

    def route(self, operation, handler, *, body=None, media=(JSON,), answers=None, query=None, path=None, **more):
        """`answers` maps statuses to schemas; `query` and `path` map names to schemas; `more` describes it further."""
        method, template = operation.split(" ")
        given = [("path", name, (path or {}).get(name, {"type": "string"})) for name in re.findall("{(.+?)}", template)]
        given += [("query", name, schema) for name, schema in (query or {}).items()]
        parameters = [
            {"name": name, "in": place, "required": place == "path", "schema": schema}
            | {key: schema[key] for key in schema.keys() & {"description"}}
            for place, name, schema in given
        ]
        responses = {
            str(status): {"description": "An answer."} | ({"content": {JSON: {"schema": schema}}} if schema else {})
            for status, schema in (answers or {200: None}).items()
        }
        described = {"parameters": parameters + more.pop("parameters", []), "responses": responses, **more}
        if body is not None:
            described["requestBody"] = {"required": True, "content": {kind: {"schema": body} for kind in media}}
        self.document["paths"].setdefault(template, {})[method.lower()] = described
        pattern = re.compile(re.escape(self.base) + re.sub("{(.+?)}", r"(?P<\1>[^/]+)", template))
        self._routes = sorted([*self._routes, (operation, pattern, handler)], key=lambda route: route[1].groups)

    def require_login(self):
        self.users = USERS
        self.document["components"] = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
        self.document["security"] = [{"token": []}]

    def answer(self, request):
        with self._lock:
            self.log.append(request)
        try:
            reply = self.before(request)
            with self._lock:
                reply = reply or self._dispatch(request)
        except Refusal as refusal:
            reply = refusal.reply
        except Exception as error:  # a mistake in the test's own service must not pass for a planted crash
            self._errors.append(error)
            reply = Reply(500)
        reply = reply if isinstance(reply, Reply) else Reply(200, reply)
        request.status = reply.status
        return reply

    def _dispatch(self, request):
        path = request.target.partition("?")[0]
        if path == "/openapi.json":
            return self.document
        for operation, pattern, handler in self._routes:
            if operation.startswith(f"{request.method} ") and (match := pattern.fullmatch(path)):
                request.operation, request.path = operation, {k: unquote(v) for k, v in match.groupdict().items()}
                return handler(request)
        raise Refusal(404, "No such route.")

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.spec = f"{self.url}/openapi.json"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def config(self, **settings):
        return Config.model_validate({"users": self.users, "explore": False, **settings})

    def run(self, **settings):
        """The report of a run against the service, which is started for it if it is not up."""
        if hasattr(self, "url"):
            return run_with(self.spec, self.config(**settings))
        with self:
            return self.run(**settings)

    def write_config(self):
        tables = (f'[users.{n}]\nheaders.Authorization = "Bearer {TOKENS[n]}"\n' for n in self.users)
        Path("restwright.toml").write_text("".join(tables))

    @property
    def writes(self):
        return [request for request in self.log if request.method not in ("GET", "HEAD", "OPTIONS")]


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def server_bind(self):  # the inherited one looks the host's name up
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, *_):
        """A client that was killed resets its connection."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        content = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.service.answer(Request(self.command, self.path, headers, content))
        if reply.status == 0:
            self.close_connection = True
            return
        body = b"" if reply.body is None else reply.body
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = ({"Content-Type": JSON} if body else {}) | reply.headers | {"Content-Length": len(body)}
        lines = [f"HTTP/1.1 {reply.status} Answer", *(f"{name}: {value}" for name, value in head.items()), "", ""]
        with suppress(OSError):
            self.wfile.write("\r\n".join(lines).encode() + (b"" if self.command == "HEAD" else body))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = serve
