"""A repair shop with a workflow and a list to query, and regressions to switch on."""

import threading
from itertools import count

from restwright.explorer.experiments.races import COPIES
from tests.services.schemas import FLAG, TEXT, WHOLE, about, array, choice, record, typed, writable
from tests.services.server import Refusal, Reply, Service

KIND = choice("bike", "watch", "radio")
REPAIR = record(
    "title",
    "kind",
    "hours",
    title=TEXT | {"minLength": 1, "maxLength": 40},
    kind=KIND,
    hours=WHOLE | {"minimum": 1, "maximum": 500},
    urgent=FLAG,
)
SHOWN = record(**REPAIR["properties"], id=WHOLE, status=choice("new", "started", "finished", "paid"))
QUERY = {
    "kind": KIND,
    "urgent": FLAG,
    "sort": about(choice("hours", "-hours"), "The field to sort by. A minus reverses the order."),
    "limit": WHOLE | {"minimum": 1, "maximum": 100, "default": 50},
    "offset": WHOLE | {"minimum": 0, "default": 0},
}
MOVES = {"start": ("new", "started"), "finish": ("started", "finished"), "pay": ("finished", "paid")}


class Workshop(Service):
    """A repair is started, finished and paid. The ids count up from `first_id`."""

    SWITCHES = frozenset(
        {
            "filter",
            "filter-pair",
            "sort",
            "paging",
            "paid-restarts",
            "longest-title",
            "most-hours",
            "location-path",
            "location-key",
            "no-lock",
        }
    )

    def __init__(self, *switches, first_id=101):
        super().__init__(*switches)
        self.ids, self.repairs = count(first_id), {}
        one = {"path": {"id": WHOLE}, "answers": {200: SHOWN, 404: None, 409: None}}
        self.route("POST /repairs", self.create, body=REPAIR, answers={201: SHOWN, 422: None})
        self.route("GET /repairs", self.list, query=QUERY, answers={200: array(SHOWN)})
        self.route("GET /repairs/{id}", self.find, **one)
        self.route("DELETE /repairs/{id}", self.delete, path={"id": WHOLE}, answers={204: None})
        for action in MOVES:
            self.route(f"POST /repairs/{{id}}/{action}", self.move, **one)

    def find(self, request):
        if request.path["id"] not in self.repairs:
            raise Refusal(404, "No such repair.")
        return dict(self.repairs[request.path["id"]])

    def create(self, request):
        repair = {"id": next(self.ids), "urgent": False, **writable(request.json, REPAIR), "status": "new"}
        if self.has("most-hours") and repair["hours"] == 500:
            raise Refusal(422, "That takes too long.")
        if self.has("longest-title"):
            repair["title"] = repair["title"][:39]
        self.repairs[str(repair["id"])] = repair
        kind, key = "jobs" if self.has("location-path") else "repairs", repair["id"] + self.has("location-key")
        return Reply(201, dict(repair), {"Location": f"/{kind}/{key}"})

    def delete(self, request):
        del self.repairs[str(self.find(request)["id"])]
        return Reply(204)

    def move(self, request):
        action = request.operation.rpartition("/")[2]
        status, (needed, reached) = self.find(request)["status"], MOVES[action]
        if status != needed and not (self.has("paid-restarts") and (action, status) == ("start", "paid")):
            raise Refusal(409, f"The repair is {status}.")
        self.repairs[request.path["id"]]["status"] = reached
        return self.find(request)

    def list(self, request):
        query = typed(request.query, QUERY)
        filters = [name for name in ("kind", "urgent") if name in query]
        if self.has("filter") and filters == ["kind"]:
            filters = []
        holds = any if self.has("filter-pair") and len(filters) == 2 else all
        found = [dict(one) for one in self.repairs.values() if holds(one[name] == query[name] for name in filters)]
        if "sort" in query:
            found.sort(key=lambda one: one["hours"], reverse=query["sort"] == "-hours" and not self.has("sort"))
        offset = query.get("offset", 0)
        offset += bool(offset) and self.has("paging")
        return found[offset : offset + query.get("limit", 50)]


class CrowdedWorkshop(Workshop):
    """Each start waits for all of its copies, so a race does not depend on timing. It takes no single start."""

    def __init__(self, *switches):
        super().__init__(*switches)
        self.barrier, self.before = threading.Barrier(COPIES, timeout=30), self.gather

    def gather(self, request):
        if request.target.endswith("/start"):
            repair = self.repairs[request.target.split("/")[2]]
            was_new = repair["status"] == "new"
            self.barrier.wait()
            if was_new and self.has("no-lock"):
                repair["status"] = "started"
                return Reply(200, dict(repair))
        return None
