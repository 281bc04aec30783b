"""One small notebook, as an ASGI and as a WSGI application."""

import json
import logging
from contextlib import asynccontextmanager
from http import HTTPStatus
from itertools import count

from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

NAME = {"type": "string", "minLength": 1, "maxLength": 30}
NOTE = {"type": "object", "properties": {"id": {"type": "integer", "readOnly": True}, "name": NAME}}
CONTENT = {"content": {"application/json": {"schema": NOTE | {"required": ["name"]}}}}
LIST = {"content": {"application/json": {"schema": {"type": "array", "items": NOTE}}}}
DOCUMENT = {
    "openapi": "3.0.3",
    "paths": {
        "/notes": {
            "get": {"responses": {200: LIST}},
            "post": {"requestBody": CONTENT | {"required": True}, "responses": {201: CONTENT, 400: {}}},
        },
        "/notes/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}],
            "get": {"responses": {200: CONTENT, 404: {}}},
            "delete": {"responses": {204: {}, 404: {}}},
        },
    },
}


class Notebook:
    def __init__(self, crashes=False):
        self.notes, self.events, self.crashes, self._ids = {}, [], crashes, count(1)

    def handle(self, method, path, body):
        if path == "/openapi.json":
            return 200, DOCUMENT
        if path == "/notes":
            return (200, list(self.notes.values())) if method == "GET" else self.create(body)
        key = path.removeprefix("/notes/")
        if key not in self.notes and not (self.crashes and method == "GET"):
            return 404, {}
        return (200, self.notes[key]) if method == "GET" else (204, self.notes.pop(key) and None)

    def create(self, body):
        try:
            name = json.loads(body)["name"]
        except (ValueError, KeyError, TypeError):
            return 400, {}
        if not isinstance(name, str) or not 1 <= len(name) <= 30:
            return 400, {}
        note = {"id": next(self._ids), "name": name}
        self.notes[str(note["id"])] = note
        return 201, note

    def asgi(self):
        @asynccontextmanager
        async def lifespan(app):
            self.events.append("startup")
            yield {"notebook": self}
            self.events.append("shutdown")

        async def endpoint(request):
            status, data = request.state.notebook.handle(request.method, request.url.path, await request.body())
            return Response(None if data is None else json.dumps(data), status, media_type="application/json")

        return Starlette(routes=[Route("/{path:path}", endpoint, methods=["GET", "POST", "DELETE"])], lifespan=lifespan)

    def wsgi(self):
        def application(environ, start_response):
            body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            status, data = self.handle(environ["REQUEST_METHOD"], environ["PATH_INFO"], body)
            start_response(f"{status} {HTTPStatus(status).phrase}", [("Content-Type", "application/json")])
            return [] if data is None else [json.dumps(data).encode()]

        return application

    def wsgi_that_only_logs(self):
        """As Flask and Django do."""

        def application(environ, start_response):
            try:
                return self.wsgi()(environ, start_response)
            except KeyError:
                logging.getLogger("notebook").exception("Internal Server Error")
                start_response("500 Internal Server Error", [("Content-Type", "text/html")])
                return [b"<h1>Server Error</h1>"]

        return application
