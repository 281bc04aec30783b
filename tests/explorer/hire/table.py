"""A service made of one kind of record and those that it needs, so that a few hundred requests explore all of it."""

import time
from itertools import count

from tests.services import Refusal, Reply, Service
from tests.services.schemas import READ_ONLY, WHOLE, array, optional
from tests.services.schemas import writable as sent

REFUSALS = dict.fromkeys((400, 401, 404, 422))


class Hire(Service):
    def __init__(self, kind, *switches):
        self.SWITCHES = frozenset(kind.FAULTS.split())
        super().__init__(*switches)
        self.serials = count(1001)
        self.table = kind(self)

    def dawdle(self):
        """Let other requests overtake this one."""
        self._lock.release()
        time.sleep(0.01)
        self._lock.acquire()


class Table:
    """The usual operations. A kind overrides those that have a rule or a fault."""

    PATH = FIELDS = None  # a path such as /rooms/{room_id}/visits needs a `parent`
    FAULTS = ""
    OPERATIONS = "create read delete"
    REQUESTS = 300  # about what it takes to find its faults, so that silence about the correct one means something

    def __init__(self, service, parent=None, initial=None, **computed):
        """`initial` has the values of a new record, and `computed` the schemas of the fields that are no inputs."""
        self.service, self.has, self.parent, self.initial, self.rows = service, service.has, parent, initial or {}, {}
        self.item = f"{self.PATH}/{{id}}"
        self.link = parent and self.PATH.partition("{")[2].partition("}")[0]
        computed = {name: schema | READ_ONLY for name, schema in ({"id": WHOLE} | computed).items()}
        self.shown = optional(self.FIELDS) | {"properties": self.FIELDS["properties"] | computed}
        usual = {
            "create": (f"POST {self.PATH}", self.shown, self.FIELDS, 201),
            "index": (f"GET {self.PATH}", array(self.shown)),
            "read": (f"GET {self.item}", self.shown),
            "update": (f"PATCH {self.item}", self.shown, optional(self.FIELDS)),
            "delete": (f"DELETE {self.item}", None, None, 204),
        }
        for name in self.OPERATIONS.split():
            operation, *shapes = usual[name]
            self.add(operation, getattr(self, name), *shapes)

    def add(self, operation, handler, answer, body=None, status=200, **more):
        path = dict.fromkeys(("id", self.link), WHOLE)
        self.service.route(operation, handler, body=body, answers={status: answer} | REFUSALS, path=path, **more)

    def action(self, handler, body=None, **more):
        self.add(f"POST {self.item}/{handler.__name__}", handler, self.shown, body, **more)

    def described(self, method, path):
        return self.service.document["paths"][path][method.lower()]

    def refuses(self, method, path, description, status=409):
        self.described(method, path)["responses"][str(status)] = {"description": description}

    def get(self, key, status=404):
        if str(key) not in self.rows:
            raise Refusal(status, "There is no such record.")
        return self.rows[str(key)]

    def scope(self, request):
        return {self.link: self.parent.get(request.path[self.link])["id"]} if self.parent else {}

    def where(self, **values):
        return [row for row in self.rows.values() if values.items() <= row.items()]

    def find(self, request):
        row = self.get(request.path["id"])
        if row not in self.where(**self.scope(request)):
            raise Refusal(404)
        return row

    def check(self, row, old):
        """Refuse or complete a record before it is stored. `old` is None for a new one."""

    def show(self, row):
        return {name: row[name] for name, schema in self.shown["properties"].items() if is_shown(name, schema, row)}

    def store(self, row):
        self.rows[str(row["id"])] = row
        return self.show(row)

    def create(self, request):
        row = self.initial | self.scope(request) | sent(request.json, self.FIELDS)
        row |= {"id": next(self.service.serials), "owner": request.user}
        self.check(row, None)
        return Reply(201, self.store(row))

    def index(self, request):
        return list(map(self.show, self.where(**self.scope(request))))

    def read(self, request):
        return self.show(self.find(request))

    def update(self, request):
        old = self.find(request)
        row = old | sent(request.json, optional(self.FIELDS))
        self.check(row, old)
        return self.store(row)

    def release(self, row):
        """Refuse a deletion, or let go of what the record holds."""

    def delete(self, request):
        row = self.find(request)
        self.release(row)
        del self.rows[str(row["id"])]
        return Reply(204)


def is_shown(name, schema, row):
    return name in row and not schema.get("writeOnly")


def between(least, most):
    return WHOLE | {"minimum": least, "maximum": most}
