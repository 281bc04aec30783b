"""A service with a sign-up, a login, a field that only a real code fits, and faults that contradict its document."""

import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

DOCUMENT = """
openapi: 3.0.3
info: {title: Office, version: "1"}
servers: [{url: /api}]
paths:
  /parcels:
    post:
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [depot, weight]
              properties: {depot: {type: string}, weight: {type: integer, minimum: 1}}
      responses: {"201": {description: made}, "400": {description: bad}, "401": {description: who}}
  /stamps:
    get:
      responses:
        "200":
          description: ok
          content: {application/json: {schema: {type: object, required: [price], properties: {price: {type: number}}}}}
  /labels:
    get: {responses: {"200": {description: ok}}}
    post:
      requestBody: {content: {image/png: {}}}
      responses: {"204": {description: ok}}
"""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/openapi.yaml":
            return self._send(200, DOCUMENT)
        return self._send(*((200, {"price": "free"}) if self.path == "/api/stamps" else (500, {})))

    def do_POST(self):
        office, data = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(data) if data.startswith(b"{") else {}
        if self.path == "/api/labels":
            return self._send(204 if data.startswith(b"\x89PNG") else 400, "")
        if self.path == "/api/accounts":
            taken, office.accounts[body["email"]] = body["email"] in office.accounts, body["password"]
            return self._send(409 if taken else 201, {})
        if self.path == "/api/session":
            office.tokens.append(token := secrets.token_hex(12))
            known = office.accounts.get(body.get("email"), 0) == body.get("password")
            return self._send(*((200, {"data": {"jwt": token}}) if known else (401, {})))
        if self.headers.get("X-Session") not in office.tokens:
            return self._send(401, {})
        return self._send(*((201, body) if body.get("depot") == "KX-7" and "weight" in body else (400, {})))

    def _send(self, status, body):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.accounts, server.tokens = {}, []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        try:
            yield SimpleNamespace(url=f"{origin}/api", document=f"{origin}/openapi.yaml", tokens=server.tokens)
        finally:
            server.shutdown()


PASSWORD = "c0rrect-horse"
CONFTEST = f'''
import os

import pytest
import requests

ACCOUNT = {{"email": "ada@example.test", "password": "{PASSWORD}"}}


@pytest.fixture
def call():
    url = os.environ["API_URL"]
    requests.post(f"{{url}}/accounts", json=ACCOUNT)
    headers = {{"X-Session": requests.post(f"{{url}}/session", json=ACCOUNT).json()["data"]["jwt"]}}
    return lambda method, path, **options: requests.request(method, url + path, headers=headers, **options)
'''
SEED = """
def test_a_parcel_is_accepted(call):
    assert call("POST", "/parcels", json={"depot": "KX-7", "weight": 2}).status_code == 201
"""
