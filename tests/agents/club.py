"""A sports club whose planted faults break no schema and contradict no read: only sense of the domain shows them."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from restwright.spec import parse_document

FAULTS = ("money-vanishes", "overdraft", "double-booking", "wrong-quote")
DOCUMENT = """
openapi: 3.1.0
info: {title: Sports club, version: "1", description: Members keep credit in wallets and reserve courts by the hour.}
paths:
  /wallets:
    post:
      summary: Open a wallet
      requestBody: {required: true, content: {application/json: {schema: &wallet {type: object,
        required: [owner, balance], properties: {id: &id {type: integer, readOnly: true},
        owner: {type: string, maxLength: 80}, balance: {type: integer, minimum: 0, maximum: 100000}}}}}}
      responses:
        "201": &a_wallet {description: The wallet, content: {application/json: {schema: *wallet}}}
        "400": &invalid {description: Invalid}
  /wallets/{id}:
    parameters: &by_id [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {summary: Read a wallet, responses: {"200": *a_wallet, "404": &absent {description: No such record}}}
    delete: {summary: Close a wallet, responses: &removed {"204": {description: Removed}, "404": *absent}}
  /wallets/{id}/send:
    parameters: *by_id
    post:
      summary: Send credit to another wallet
      description: Sending credit is free of charge.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [wallet_id, amount],
        properties: {wallet_id: {type: integer}, amount: {type: integer, minimum: 1, examples: [1]}}}}}}
      responses: {"204": {description: Sent}, "400": *invalid, "404": *absent, "409": &no {description: Not possible}}
  /courts:
    post:
      summary: Add a court
      requestBody: {required: true, content: {application/json: {schema: &court {type: object, required: [name],
        properties: {id: *id, name: {type: string, maxLength: 80}}}}}}
      responses:
        "201": &a_court {description: The court, content: {application/json: {schema: *court}}}
        "400": *invalid
  /courts/{id}:
    parameters: *by_id
    get: {summary: Read a court, responses: {"200": *a_court, "404": *absent}}
    delete: {summary: Remove a court with its reservations, responses: *removed}
  /reservations:
    post:
      summary: Reserve a court for one hour of today
      requestBody: {required: true, content: {application/json: {schema: &reservation {type: object,
        required: [court_id, hour], properties: {id: *id, court_id: {type: integer},
        hour: {type: integer, minimum: 6, maximum: 22}, note: {type: string, maxLength: 80}}}}}}
      responses:
        "201": &a_reservation {description: The reservation, content: {application/json: {schema: *reservation}}}
        "400": *invalid
        "404": *absent
        "409": *no
  /reservations/{id}:
    parameters: *by_id
    get: {summary: Read a reservation, responses: {"200": *a_reservation, "404": *absent}}
    delete: {summary: Give a reservation up, responses: *removed}
  /quote:
    get:
      summary: Ask the price of play
      description: Each hour of play costs twelve credits.
      parameters: [{name: hours, in: query, required: true, schema: {type: integer, minimum: 1, maximum: 8}}]
      responses:
        "200": {description: The price, content: {application/json: {schema: {type: object,
          properties: {price: {type: integer}}}}}}
        "400": *invalid
  /lockers/check:
    get:
      summary: Check a locker's label
      parameters:
        - {name: label, in: query, required: true, description: A colour and its wing., schema: {type: string}}
      responses: {"204": {description: It exists}, "400": *invalid}
"""
OPERATIONS = parse_document(DOCUMENT).operations


class Refusal(Exception):
    pass


class Club(ThreadingHTTPServer):
    def __init__(self, faults):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.faults, self.log, self.lock, self._ids = set(faults), [], threading.Lock(), count(100)
        self.tables = {
            "wallets": {1: {"id": 1, "owner": "Treasurer", "balance": 900}},
            "courts": {},
            "reservations": {},
        }
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.document = f"{self.url}/openapi.yaml"
        self.motto = None  # text that every record also carries

    def answer(self, operation, id, query, body):
        table = operation.path.split("/")[1]
        if operation.body and not operation.body.schema.accepts(body):
            raise Refusal(400, "the body is invalid")
        match operation.method, operation.path:
            case "GET", "/quote":
                if not re.fullmatch("[1-8]", query.get("hours", "")):
                    raise Refusal(400, "hours is invalid")
                hours = int(query["hours"])
                return 200, {"price": 12 * hours - ("wrong-quote" in self.faults and hours > 1)}
            case "GET", "/lockers/check":
                if not re.fullmatch(r"[a-z]+/(east|west)", query.get("label", "")):
                    raise Refusal(400, "write it like the signs: the colour, a slash, then east or west")
                return 204, None
            case "POST", "/wallets/{id}/send":
                return self.send(self.find(table, id), self.find(table, body["wallet_id"]), body["amount"])
            case "POST", _:
                return 201, self.add(table, {k: body[k] for k in operation.body.schema.properties if k in body})
            case "GET", _:
                return 200, self.find(table, id)
        del self.tables[table][self.find(table, id)["id"]]
        self.tables["reservations"] = {
            key: r for key, r in self.tables["reservations"].items() if r["court_id"] in self.tables["courts"]
        }
        return 204, None

    def find(self, table, id):
        if id not in self.tables[table]:
            raise Refusal(404, "no such record")
        return self.tables[table][id]

    def add(self, table, record):
        if table == "reservations":
            self.find("courts", record["court_id"])
            taken = {(r["court_id"], r["hour"]) for r in self.tables[table].values()}
            if (record["court_id"], record["hour"]) in taken and "double-booking" not in self.faults:
                raise Refusal(409, "the court is taken")
        record |= {"id": next(self._ids)} | ({"motto": self.motto} if self.motto else {})
        return self.tables[table].setdefault(record["id"], record)

    def send(self, source, target, amount):
        if amount > source["balance"] and "overdraft" not in self.faults:
            raise Refusal(409, "the balance is too low")
        source["balance"] = max(source["balance"] - amount, 0)
        target["balance"] = min(target["balance"] + amount - ("money-vanishes" in self.faults and amount > 1), 100000)
        return 204, None


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        parts, data = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if parts.path == "/openapi.yaml":
            return self._send(200, DOCUMENT, "application/yaml")
        id = re.search(r"/(\d{1,18})(?=/|$)", parts.path)
        operation = OPERATIONS.get(f"{self.command} {parts.path.replace(id[0], '/{id}') if id else parts.path}")
        try:
            with self.server.lock:
                self.server.log.append((self.command, self.path, dict(self.headers)))
                if operation is None:
                    raise Refusal(404, "no such route")
                query = dict(parse_qsl(parts.query))
                status, body = self.server.answer(operation, id and int(id[1]), query, json.loads(data or "null"))
        except ValueError:
            status, body = 400, {"message": "the body is not JSON"}
        except Refusal as refusal:
            status, body = refusal.args[0], {"message": refusal.args[1]}
        return self._send(status, "" if body is None else json.dumps(body), "application/json")

    do_GET = do_POST = do_DELETE = _serve

    def _send(self, status, text, media_type):
        self.send_response(status)
        if text:
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serve(faults=()):
    with Club(faults) as club:
        threading.Thread(target=club.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield club
        finally:
            club.shutdown()
