"""One plain and correct collection, for tests to bend in one way each."""

from itertools import count

from tests.services.schemas import WHOLE, array, optional, writable
from tests.services.server import JSON, Refusal, Reply, Service

REFUSALS = dict.fromkeys((400, 401, 403, 404, 409, 412, 422))


class Shelf(Service):
    def __init__(self, path, schema, *, key=WHOLE, put=False, media=(JSON,), query=None, base=""):
        """With `put`, a record is created at an address that the client chooses."""
        super().__init__(base=base)
        self.path, self.schema, self.rows, self.serials = path, schema, {}, count(101)
        self.check = lambda sent: True  # a business rule
        self.shown = schema | {"properties": {"id": key | {"readOnly": True}} | schema["properties"]}
        item, one = f"{path}/{{id}}", {200: self.shown} | REFUSALS
        self.on_item = {"path": {"id": key}, "answers": one}
        if put:
            self.route(
                f"PUT {item}", self.put, body=schema, media=media, path={"id": key}, answers=one | {201: one[200]}
            )
        else:
            self.route(f"POST {path}", self.create, body=schema, media=media, answers=one | {201: self.shown})
            self.route(f"PATCH {item}", self.update, body=optional(schema), media=media, **self.on_item)
        self.route(f"GET {path}", self.list, query=query, answers={200: array(self.shown)} | REFUSALS)
        self.route(f"GET {item}", self.read, **self.on_item)
        self.route(f"DELETE {item}", self.delete, path={"id": key}, answers={204: None} | REFUSALS)

    def parse(self, request):
        return request.json

    def sent(self, request):
        sent = writable(self.parse(request), optional(self.schema) if request.method == "PATCH" else self.schema)
        if not self.check(self.rows.get(request.path.get("id"), {}) | sent):
            raise Refusal(422)
        return sent

    def find(self, request):
        if request.path["id"] not in self.rows:
            raise Refusal(404, "Not found.")
        return self.rows[request.path["id"]]

    def create(self, request):
        row = self.sent(request) | {"id": next(self.serials)}
        self.rows[str(row["id"])] = row
        return Reply(201, row)

    def put(self, request):
        key, sent = request.path["id"], self.sent(request)
        status = 200 if key in self.rows else 201
        self.rows[key] = sent | {"id": key}
        return Reply(status, self.rows[key])

    def list(self, request):
        return list(self.rows.values())

    def read(self, request):
        return self.find(request)

    def update(self, request):
        self.find(request).update(self.sent(request))
        return self.find(request)

    def delete(self, request):
        del self.rows[str(self.find(request)["id"])]
        return Reply(204)
