"""A theatre that speaks JSON:API: a show's fields are its `attributes`."""

from itertools import count

from tests.services.schemas import READ_ONLY, TEXT, WHOLE, array, choice, optional, record, writable
from tests.services.server import Refusal, Reply, Service

FIELDS = record(
    "title",
    title=TEXT,
    blurb={"type": ["string", "null"]},
    genre=choice("drama", "opera", "dance"),
    price=WHOLE | {"minimum": 1, "maximum": 500},
    status=choice("planned", "running", "closed"),
    gross=WHOLE | READ_ONLY,
)
DEFAULTS = {"blurb": None, "genre": "drama", "price": 10, "status": "planned"}
SEATS = 80


def resource(attributes, *required):
    return record(
        "type", "attributes", *required, type=choice("shows"), attributes=attributes, **dict.fromkeys(required, TEXT)
    )


class Theatre(Service):
    SWITCHES = frozenset({"blurb-not-saved", "closing-wipes-blurb", "anyone-closes"})

    def __init__(self, *switches):
        super().__init__(*switches)
        self.require_login()
        self.before = self.authenticate
        self.ids, self.rows, self.owners = count(1), {}, {}
        one = record("data", data=resource(FIELDS, "id"))
        change = record("data", data=resource(optional(FIELDS), "id"))
        refusals = dict.fromkeys((401, 403, 404, 422))
        on_item = {"path": {"id": TEXT}, "answers": {200: one} | refusals}
        self.route(
            "POST /shows", self.create, body=record("data", data=resource(FIELDS)), answers={201: one} | refusals
        )
        self.route("GET /shows", self.list, answers={200: record(data=array(resource(FIELDS, "id")))} | refusals)
        self.route("GET /shows/{id}", lambda request: {"data": self.shown(self.find(request))}, **on_item)
        self.route("PATCH /shows/{id}", self.update, body=change, **on_item)
        self.route("DELETE /shows/{id}", self.delete, path={"id": TEXT}, answers={204: None} | refusals)

    def authenticate(self, request):
        if request.user is None and request.target != "/openapi.json":
            raise Refusal(401)

    def shown(self, key):
        row = self.rows[key]
        return {"type": "shows", "id": key, "attributes": row | {"gross": row["price"] * SEATS}}

    def find(self, request):
        if request.path["id"] not in self.rows:
            raise Refusal(404, "Not found.")
        return request.path["id"]

    def sent(self, request, schema):
        data = request.json.get("data") if isinstance(request.json, dict) else None
        return writable(data.get("attributes") if isinstance(data, dict) else None, schema)

    def require_owner(self, request, key):
        if self.owners[key] != request.user:
            raise Refusal(403, "Only its producer may do this.")

    def create(self, request):
        row, key = DEFAULTS | self.sent(request, FIELDS), str(next(self.ids))
        self.rows[key], self.owners[key] = row, request.user
        return Reply(201, {"data": self.shown(key)})

    def list(self, request):
        return {"data": [self.shown(key) for key in self.rows]}

    def update(self, request):
        key, sent = self.find(request), self.sent(request, optional(FIELDS))
        if not (self.has("anyone-closes") and sent == {"status": "closed"}):
            self.require_owner(request, key)
        row, blurb = self.rows[key], self.rows[key]["blurb"]
        if self.has("closing-wipes-blurb") and sent.get("status") == "closed":
            row["blurb"] = None
        row |= sent
        answer = {"data": self.shown(key)}
        if self.has("blurb-not-saved"):
            row["blurb"] = blurb
        return answer

    def delete(self, request):
        key = self.find(request)
        self.require_owner(request, key)
        del self.rows[key]
        return Reply(204)
