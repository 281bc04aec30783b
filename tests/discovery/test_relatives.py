"""References that only a description or a refusal gives away, and states that take steps on other records."""

from collections import defaultdict
from itertools import count

import pytest

from restwright.discovery import Graph
from restwright.readers.references import naming
from restwright.spec import Schema, load
from tests.discovery.support import fact
from tests.services import Refusal, Reply, Service
from tests.services.schemas import FLAG, MOMENT, TEXT, WHOLE, about, array, choice, optional, record, writable
from tests.services.shelf import REFUSALS

NAMED = record("name", name=TEXT)


class Yard(Service):
    """Kinds of record with opaque keys. Each is read at the top level, wherever it is created."""

    def __init__(self):
        super().__init__()
        self.tables, self._serials = defaultdict(dict), count(1)

    def add(self, kind, **fields):
        key = f"{kind}_{next(self._serials):08x}"
        self.tables[kind][key] = {"id": key, "status": "new"} | fields
        return self.tables[kind][key]

    def get(self, kind, key, status=404):
        if key not in self.tables[kind]:
            raise Refusal(status, "Not found.")
        return self.tables[kind][key]

    def kind(self, name, schema=NAMED, under="", check=lambda sent: None, listed=True):
        def create(request):
            sent = writable(request.json, schema) | (
                {under: self.get(under, request.path["id"])["id"]} if under else {}
            )
            check(sent)
            return Reply(201, self.add(name, **sent))

        shown = record(id=TEXT, status=TEXT, **schema["properties"])
        collection = f"/{under}s/{{id}}/{name}s" if under else f"/{name}s"
        self.route(f"POST {collection}", create, body=schema, answers={201: shown} | REFUSALS)
        self.route(f"GET /{name}s/{{id}}", lambda r: self.get(name, r.path["id"]), answers={200: shown} | REFUSALS)
        if listed and not under:
            self.route(f"GET /{name}s", lambda r: list(self.tables[name].values()), answers={200: array(shown)})

    def action(self, kind, verb, act, body=None):
        def handler(request):
            row = self.get(kind, request.path["id"])
            row["status"] = act(row, writable(request.json, body) if body else {}) or row["status"]
            return row

        self.route(f"POST /{kind}s/{{id}}/{verb}", handler, body=body, answers={200: None} | REFUSALS)

    def children(self, kind, under, row):
        return [child for child in self.tables[kind].values() if child[under] == row["id"]]

    def reach(self, **settings):
        report = self.run(**{"max_requests": 300} | settings)
        assert {o.operation: o.reason for o in report.operations if not o.succeeded} == {}
        assert [(bug.check, bug.summary) for bug in report.bugs] == []
        return report


def require(condition, detail="No.", status=409):
    if not condition:
        raise Refusal(status, detail)


def preludes(report, operation):
    return [prelude["operation"] for prelude in fact(report, "recipe", operation).get("before", [])]


@pytest.mark.parametrize(
    ("description", "kind"),
    [
        ("ID of the sender's depot.", "depot"),
        ("The IDs of the depots to visit. All must be open.", "depot"),
        ("Depot ID", "depot"),
        ("ID of the depot in your own system.", None),
        ("A note, such as the ID of a depot.", None),
    ],
)
def test_a_description_that_says_what_an_id_is_of(description, kind):
    reading = naming("origin", Schema(TEXT), description)
    assert (reading.nouns[-1] if reading else None) == kind


@pytest.mark.parametrize(
    "fields",
    [
        {"origin": about(TEXT, "ID of the depot that it leaves."), "goal": about(TEXT, "ID of the other depot.")},
        {"from_depot": TEXT, "to_depot": TEXT},
    ],
    ids=["described", "named"],
)
def test_texts_that_are_keys_get_own_records_although_others_exist(fields):
    yard = Yard()
    seeded = yard.add("depot", name="North")["id"]
    yard.add("trip", **dict.fromkeys(fields, seeded))
    yard.kind("trip", record(*fields, **fields), check=lambda sent: [yard.get("depot", sent[f], 400) for f in fields])
    yard.kind("depot")
    report = yard.reach(writes="any")
    assert [fact(report, "source", f"POST /trips body.{name}") for name in fields] == [{"record": "/depots/{}"}] * 2


def test_a_text_that_only_shares_its_name_with_a_kind_stays_a_text():
    yard = Yard()
    yard.kind("depot")
    yard.kind("trip", record("home_depot", home_depot=TEXT))
    assert not [entry for entry in yard.reach().facts if entry["kind"] == "source"]


def test_a_borrowed_key_gives_way_to_an_own_record_in_the_right_state():
    yard = Yard()
    yard.add("trip", what=yard.add("depot", name="North", status="open")["id"])

    def check(sent):
        require(yard.tables["depot"].get(sent["what"], {}).get("status") == "open", "No.", 422)

    yard.kind("depot")
    yard.kind("trip", record("what", what=TEXT), check=check)
    yard.action("depot", "unbar", lambda row, sent: "open")
    report = yard.reach(writes="any", max_requests=600)
    assert fact(report, "source", "POST /trips body.what") == {"record": "/depots/{}", "at": "body.id"}
    assert preludes(report, "POST /trips") == ["POST /depots/{id}/unbar"]


def test_a_kind_that_cannot_be_created_comes_from_its_catalogue():
    yard = Yard()
    yard.add("trip", pilot=7)
    yard.route("GET /pilots", lambda request: [{"id": 7, "name": "Ada"}], answers={200: array(record(id=WHOLE))})
    yard.kind(
        "trip", record("pilot", pilot=WHOLE), check=lambda sent: require(sent["pilot"] == 7, "No such pilot.", 400)
    )
    assert fact(yard.reach(writes="any"), "source", "POST /trips body.pilot") == {"listed": "GET /pilots"}


@pytest.mark.parametrize("detail", ["The job has no signed quote.", "No."], ids=["told", "silent"])
def test_a_step_on_a_record_that_is_made_for_the_target(detail):
    def start(job, sent):
        require(any(quote["status"] == "signed" for quote in yard.children("quote", "job", job)), detail)

    yard = Yard()
    yard.kind("job")
    yard.kind("task", under="job")
    yard.kind("quote", under="job", check=lambda sent: require(yard.children("task", "job", {"id": sent["job"]})))
    yard.action("quote", "answer", lambda row, sent: "signed" if sent["yes"] else "lost", record("yes", yes=FLAG))
    yard.action("job", "start", start)
    report = yard.reach()
    assert preludes(report, "POST /jobs/{id}/quotes") == ["POST /jobs/{id}/tasks"]
    assert fact(report, "recipe", "POST /jobs/{id}/start")["before"] == [
        {"operation": "POST /quotes/{id}/answer", "values": {"body.yes": True}}
    ]


def test_a_step_two_records_away():
    def close(job, sent):
        bills = [
            bill for bill in yard.tables["bill"].values() if yard.get("quote", bill["quote_id"])["job"] == job["id"]
        ]
        require(any(bill["status"] == "paid" for bill in bills), "It has no paid bill.")

    yard = Yard()
    yard.kind("job")
    yard.kind("quote", under="job")
    yard.kind("bill", record("quote_id", quote_id=TEXT), check=lambda sent: yard.get("quote", sent["quote_id"]))
    yard.action("bill", "settle", lambda row, sent: sent["as"], record("as", **{"as": choice("void", "paid")}))
    yard.action("job", "finish", close)
    assert preludes(yard.reach(), "POST /jobs/{id}/finish") == ["POST /bills/{id}/settle"]


def test_a_step_on_the_parent_is_not_taken_on_the_shared_one():
    def is_shut(key):
        return yard.get("contest", key)["status"] == "shut"

    yard = Yard()
    yard.kind("contest")
    yard.kind("bid", under="contest", check=lambda sent: require(not is_shut(sent["contest"])))
    yard.action("contest", "shut", lambda row, sent: "shut")
    yard.action("bid", "award", lambda row, sent: require(is_shut(row["contest"]), "The contest is still running."))
    assert preludes(yard.reach(), "POST /bids/{id}/award") == ["POST /contests/{id}/shut"]
    assert next(iter(yard.tables["contest"].values()))["status"] == "new"


def test_a_step_that_is_needed_twice():
    yard = Yard()
    yard.kind("game")
    yard.kind("team", under="game")
    yard.action("game", "play", lambda row, sent: require(len(teams(row)) > 1, f"It has {teams(row) and 'one team'}."))

    def teams(row):
        return yard.children("team", "game", row)

    assert len(preludes(yard.reach(), "POST /games/{id}/play")) >= 2


def test_a_write_that_names_no_record_stays_in_the_recipe():
    def pay_in(request):
        funds.append(writable(request.json, payment)["amount"])
        return Reply(201, {"id": len(funds)})

    def order(row, sent):
        require(sum(funds) >= 5000, "Make a pay-in first.", 400)
        funds.append(-5000)

    yard, funds, payment = Yard(), [], record("amount", amount=WHOLE | {"minimum": 1, "maximum": 900_000})
    yard.route("POST /payins", pay_in, body=payment, answers={201: record(id=WHOLE)} | REFUSALS)
    yard.kind("crate")
    yard.action("crate", "order", order)
    assert fact(yard.reach(), "recipe", "POST /crates/{id}/order")["before"] == [
        {"operation": "POST /payins", "values": {"body.amount": 100_000}}
    ]


def test_a_refused_trial_leaves_its_records_to_the_next():
    body = record(a=TEXT, b=TEXT, c=TEXT, d=TEXT)
    yard = Yard()
    yard.kind("crate")
    yard.action("crate", "seal", lambda row, sent: require(False, "The crate is cursed."), body)
    yard.run(max_requests=100)
    tries = [request for request in yard.log if request.operation == "POST /crates/{id}/seal"]
    assert len({request.target for request in tries}) * 2 < len(tries)


@pytest.mark.parametrize(("is_exclusive", "spread"), [(True, 300), (False, None)])
def test_dates_are_spread_only_where_they_can_be_taken(is_exclusive, spread):
    def check(sent):
        require(not is_exclusive or all(row["start"] != sent["start"] for row in yard.tables["visit"].values()))

    yard = Yard()
    yard.kind("visit", record("start", start=MOMENT), check=check)
    assert fact(yard.reach(), "recipe", "POST /visits").get("spread") == spread


def test_a_creation_that_makes_several_records():
    def add_row(request):
        hall = yard.get("hall", request.path["id"])
        return Reply(201, [yard.add("seat", hall=hall["id"], **writable(request.json, NAMED)) for _ in range(2)])

    yard = Yard()
    yard.kind("hall")
    yard.kind("seat", under="hall")
    yard._routes = [route for route in yard._routes if route[0] != "POST /halls/{id}/seats"]
    yard.route("POST /halls/{id}/seats", add_row, body=NAMED, answers={201: array(NAMED)} | REFUSALS)
    yard.action("seat", "fold", lambda row, sent: "folded")
    assert fact(yard.reach(), "key", "POST /halls/{id}/seats") == {"id": "body[0].id"}


@pytest.mark.parametrize("method", ["POST", "PUT"])
def test_a_write_at_the_top_level_address_of_a_child_is_its_update(method):
    yard = Yard()
    yard.kind("job")
    yard.kind("task", under="job")
    yard.route(f"{method} /tasks/{{id}}", None, body=optional(NAMED))
    yard.route("DELETE /tasks/{id}", None)
    with yard:
        task = Graph(load(yard.spec).operations.values()).resource("/tasks/{}")
    assert [operation.name for operation in task.creators] == ["POST /jobs/{id}/tasks"]
    assert [operation.name for operation in task.updates] == [f"{method} /tasks/{{id}}"]
    assert task.parent.name == "job"
