"""What the search finds when the document, the names and the refusals say nothing of use."""

from uuid import uuid4
from xml.etree import ElementTree

import pytest

from tests.discovery.support import BUDGET, NOTE, assert_reached, fact
from tests.services import Refusal, Reply, Service
from tests.services.schemas import DATE, FLAG, TEXT, UUID, WHOLE, array, choice, record, validate, writable
from tests.services.shelf import REFUSALS, Shelf


def gate(service, operation, body, accepts, **more):
    """An action on a record, which is refused without a reason unless `accepts(row, request)`."""

    def handler(request):
        if not accepts(service.find(request), request):
            raise Refusal(422, "No.")
        return Reply(204)

    service.route(operation, handler, body=body, path={"id": WHOLE}, answers={204: None} | REFUSALS, **more)


@pytest.mark.parametrize(
    ("body", "accepts"),
    [
        (record(a=FLAG, b=WHOLE, c=TEXT), lambda sent: "c" in sent and "b" in sent),
        (record(a=TEXT, b=TEXT), lambda sent: sent.keys() == {"b"}),
        (record("a", a=record(x=TEXT, y=TEXT)), lambda sent: sent["a"].keys() == {"x", "y"}),
        ({"oneOf": [record("a", a=TEXT), record("b", b=FLAG), record("c", c=DATE)]}, lambda sent: "c" in sent),
        (record("a", a={"oneOf": [record("x", x=TEXT), record("y", y=FLAG)]}), lambda sent: "y" in sent["a"]),
        (record("a", "b", a=DATE, b=DATE), lambda sent: sent["a"] < sent["b"] and sent["a"][:7] <= sent["b"][:7]),
        (record("a", a=TEXT), lambda sent: str(sent["a"]).isdecimal()),
        (record("a", a=TEXT | {"description": "Either `wet` or `dry`."}), lambda sent: sent["a"] == "dry"),
        (record("pin", "pin_confirmation", pin=TEXT, pin_confirmation=TEXT), lambda s: len(set(s.values())) == 1),
    ],
    ids=["two", "one of two", "nested", "branch", "inner branch", "dates", "form", "described", "repeated"],
)
def test_the_inputs_that_a_silent_refusal_wants(body, accepts):
    service = Shelf("/notes", NOTE)
    gate(service, "POST /notes/{id}/stamp", body, lambda row, request: accepts(validate(request.json, body)))
    assert_reached(service, max_requests=BUDGET)


def test_what_was_needed_is_reported_as_a_gap_and_nothing_else_is():
    service = Shelf("/notes", NOTE)
    body = record(a=TEXT, b=TEXT, c=TEXT, d=TEXT)
    gate(service, "POST /notes/{id}/stamp", body, lambda row, request: "c" in request.json)
    assert service.run(max_requests=BUDGET).gaps == [
        "POST /notes/{id}/stamp needs `body.c`, which is marked as optional"
    ]


def test_a_document_that_is_right_has_no_gaps():
    assert Shelf("/notes", record("text", text=TEXT, stars=WHOLE)).run().gaps == []


def test_a_chain_of_states():
    def step(before, after):
        def accepts(row, request):
            is_due = stages.get(row["id"]) == before
            if is_due:
                stages[row["id"]] = after
            return is_due

        return accepts

    service, stages = Shelf("/notes", NOTE), {}
    for verb, before, after in (("zip", 2, 3), ("zap", 1, 2), ("zop", None, 1)):
        gate(service, f"POST /notes/{{id}}/{verb}", None, step(before, after))
    report = assert_reached(service, max_requests=BUDGET)
    assert fact(report, "recipe", "POST /notes/{id}/zip")["before"] == [{"operation": "POST /notes/{id}/zap"}]


def test_a_record_that_must_be_of_another_sort():
    service = Shelf("/notes", record("text", text=TEXT, sort=choice("plain", "ruled", "waxed")))
    gate(service, "POST /notes/{id}/melt", None, lambda row, request: row.get("sort") == "waxed")
    assert_reached(service, max_requests=BUDGET, exclude=["^PATCH"])


@pytest.mark.parametrize("excluded", [[], ["^PATCH"]], ids=["by an update", "by its creation"])
def test_a_record_that_needs_an_optional_field_first(excluded):
    service = Shelf("/notes", record("text", text=TEXT, due=DATE))
    gate(service, "POST /notes/{id}/send", None, lambda row, request: "due" in row)
    assert_reached(service, max_requests=BUDGET, exclude=excluded)


def test_an_example_that_can_be_used_only_once():
    service = Shelf("/kites", record("mark", mark=TEXT | {"examples": ["KT-2210"], "pattern": "^KT-[0-9]{4}$"}))

    def check(sent):
        if any(row["mark"] == sent["mark"] and row["id"] != sent.get("id") for row in service.rows.values()):
            raise Refusal(409, "No.")
        return True

    service.check = check
    report = assert_reached(service, max_requests=BUDGET)
    assert report.gaps == ["POST /kites takes each value of `body.mark` only once"]


@pytest.mark.parametrize("key", [WHOLE, UUID], ids=["number", "uuid"])
def test_two_references_that_are_named_by_their_roles(key):
    class Places(Shelf):
        def create(self, request):
            row = self.sent(request) | {"id": next(self.serials) if key is WHOLE else str(uuid4())}
            self.rows[str(row["id"])] = row
            return Reply(201, row)

    def travel(request):
        ends = {str(value) for value in writable(request.json, trip).values()}
        if len(ends & service.rows.keys()) < 2:
            raise Refusal(404, "No.")
        return Reply(204)

    service, trip = Places("/places", NOTE, key=key), record("whence", "whither", whence=key, whither=key)
    service.route("POST /travel", travel, body=trip, answers={204: None} | REFUSALS)
    report = assert_reached(service, max_requests=BUDGET, writes="any")
    assert fact(report, "source", "POST /travel body.whither") == {"record": "/places/{}"}


def test_an_amount_is_not_taken_for_a_reference():
    service = Shelf("/notes", record("text", "zork", text=TEXT, zork=WHOLE))
    report = assert_reached(service)
    assert fact(report, "amount", "POST /notes body.zork") is True
    assert not [entry for entry in report.facts if entry["kind"] == "source"]


def test_a_value_that_another_action_answers():
    def seal(request):
        seals[service.find(request)["id"]] = token = f"s-{uuid4().hex}"
        return {"wax": token}

    service, seals = Shelf("/notes", NOTE), {}
    service.route("POST /notes/{id}/seal", seal, path={"id": WHOLE}, answers={200: record(wax=TEXT)} | REFUSALS)
    body = record("wax", wax=TEXT)
    gate(service, "POST /notes/{id}/open", body, lambda row, request: request.json["wax"] == seals.get(row["id"]))
    assert_reached(service, max_requests=BUDGET)


def test_an_action_elsewhere_turns_out_to_create():
    def publish(request):
        key = uuid4().hex
        prints[key] = {"serial": key, "copy": service.find(request)["text"]}
        return prints[key]

    def item(request):
        if request.path["ref"] not in prints:
            raise Refusal(404)
        return prints.pop(request.path["ref"]) if request.method == "DELETE" else prints[request.path["ref"]]

    service, prints = Shelf("/notes", NOTE), {}
    service.route("POST /notes/{id}/publish", publish, path={"id": WHOLE}, answers={200: None} | REFUSALS)
    service.route("GET /prints/{ref}", item, answers={200: None} | REFUSALS)
    service.route("DELETE /prints/{ref}", item, answers={200: None} | REFUSALS)
    report = assert_reached(service, max_requests=BUDGET)
    assert fact(report, "creator", "/prints/{}") == "POST /notes/{id}/publish"


def test_a_read_that_borrowed_a_record_goes_over_to_the_run_s_own():
    def create(request):
        if "ink" not in request.json or not opened:
            raise Refusal(422, "No.")
        return Shelf.create(service, request)

    service, opened = Shelf("/notes", record("text", text=TEXT, ink=TEXT)), []
    service.rows["7"] = {"id": 7, "text": "Not the run's."}
    service.before = lambda request: create(request) if request.target == "/notes" and request.content else None
    service.route("POST /notes/open", lambda request: opened.append(True) or Reply(204))
    report = service.run(max_requests=BUDGET, writes="any")
    assert all(result.succeeded for result in report.operations)
    assert not [
        entry for entry in report.facts if entry["subject"] == "GET /notes/{id}" and "sources" in entry["value"]
    ]


def test_a_key_from_a_bare_list_of_a_read_only_service():
    def one(request):
        if request.path["which"] != "ultramarine":
            raise Refusal(404)
        return {"hex": "120a8f"}

    service = Service()
    service.route("GET /palette", lambda request: ["ultramarine"], answers={200: array(TEXT)})
    service.route("GET /mixing/{which}", one, answers={200: None} | REFUSALS)
    assert_reached(service, writes="none")


def test_a_body_that_only_the_read_describes():
    service = Shelf("/notes", record("text", text=TEXT, pinned=FLAG))
    content = service.document["paths"]["/notes"]["post"]["requestBody"]["content"]
    content["application/json"]["schema"] = TEXT | {"format": "binary"}
    assert "takes the fields that GET /notes/{id} shows" in assert_reached(service).gaps[0]


def test_a_json_patch_carries_the_probes_writes():
    class Patched(Shelf):
        def update(self, request):
            row = self.find(request)
            changes = writable({step["path"][1:]: step["value"] for step in request.json}, record(text=TEXT))
            return row | changes  # and keeps nothing

    service = Patched("/notes", NOTE)
    steps = array(record("op", "path", op=choice("replace"), path=TEXT, value={}))
    body = service.document["paths"]["/notes/{id}"]["patch"]["requestBody"]
    body["content"] = {"application/json-patch+json": {"schema": steps}}
    assert [(bug.check, bug.operation) for bug in service.run().bugs] == [("lost-write", "PATCH /notes/{id}")]


def test_a_field_mask_lists_what_is_sent():
    service = Shelf("/notes", record("text", text=TEXT, stars=WHOLE))
    mask = {"name": "update_mask", "in": "query", "required": True, "schema": TEXT}
    service.document["paths"]["/notes/{id}"]["patch"]["parameters"].append(mask)
    service.run(max_requests=120)
    patches = [request for request in service.writes if request.method == "PATCH" and request.status == 200]
    assert patches
    assert all(request.query["update_mask"] == ",".join(request.json) for request in patches)


@pytest.mark.parametrize(("media", "magic"), [("image/*", b"\x89PNG"), ("application/octet-stream", b"%PDF")])
def test_a_whole_file_of_the_kind_that_is_wanted(media, magic):
    service = Shelf("/notes", NOTE)
    file = TEXT | {"format": "binary"}
    gate(service, "PUT /notes/{id}/scan", file, lambda row, request: request.content.startswith(magic), media=[media])
    assert_reached(service, max_requests=BUDGET)


def test_xml_under_the_names_that_the_schema_gives():
    def accepts(row, request):
        root = ElementTree.fromstring(request.content)
        return root.tag == "{urn:test}Stamp" and root.find("{urn:test}Ink") is not None

    service = Shelf("/notes", NOTE)
    body = record("ink", ink=TEXT | {"xml": {"name": "Ink"}}) | {"xml": {"name": "Stamp", "namespace": "urn:test"}}
    gate(service, "POST /notes/{id}/stamp", body, accepts, media=["application/xml"])
    assert_reached(service, max_requests=120)


def test_a_bulk_delete_gets_its_turn_although_proofs_spent_the_budget():
    service = Shelf("/notes", NOTE)
    service.route("DELETE /notes", lambda request: Reply(204))
    for number in range(12):
        service.route(f"GET /broken{number}", lambda request, number=number: Reply(500, {"message": "x" * number}))
    report = service.run(max_requests=200, explore=True, writes="any")
    assert next(result.succeeded for result in report.operations if result.operation == "DELETE /notes")


def test_an_unreached_operation_names_its_root_cause_and_a_hint_that_works():
    def create(request):
        if request.json.get("permit") != "K-4471":
            raise Refusal(400, "The permit is wrong.")
        return Reply(201, {"id": 1})

    service = Service()
    service.route("POST /crates", create, body=record("permit", permit=TEXT), answers={201: None} | REFUSALS)
    service.route("POST /crates/{id}/lids", lambda request: Reply(201, {"id": 2}), body=NOTE, answers={201: None})
    service.route("DELETE /crates/{id}/lids/{lid}", lambda request: Reply(204))
    with service:
        results = {result.operation: result for result in service.run(max_requests=150).operations}
        assert results["DELETE /crates/{id}/lids/{lid}"].blocked_by == "POST /crates"
        assert results["POST /crates"].hint.startswith('[hints.values]\n"POST /crates permit" = "…"')
        hinted = service.run(max_requests=150, hints={"values": {"POST /crates permit": "K-4471"}})
    assert hinted.operations[0].succeeded


def test_a_number_in_an_own_record_is_not_tried_as_the_key_of_a_write():
    service = Shelf("/notes", record("pages", pages=WHOLE | {"minimum": 1, "maximum": 3}))
    service.rows = {str(key): {"id": key, "pages": 2} for key in (1, 2, 3)}
    gate(service, "POST /notes/{id}/shred", None, lambda row, request: False)
    with service:
        service.run(max_requests=200, writes="any")
    shredded = {request.path["id"] for request in service.writes if request.operation.endswith("/shred")}
    assert shredded
    assert not shredded & {"1", "2", "3"}


def test_a_write_names_an_own_record_by_an_id_that_only_reads_show():
    class Slugged(Shelf):
        def create(self, request):
            slug = f"note-{next(self.serials)}"
            self.rows[slug] = self.sent(request) | {"id": str(uuid4()), "slug": slug}
            return Reply(201, self.sent(request) | {"slug": slug})

        def delete(self, request):
            del self.rows[self.find(request)["slug"]]
            return Reply(204)

    def remark(request):
        if request.json.get("note_id") not in [row["id"] for row in service.rows.values()]:
            raise Refusal(400)
        return Reply(201, {"id": str(uuid4())})

    service = Slugged("/notes", NOTE, key=TEXT)
    service.route("POST /remarks", remark, body=record("note_id", note_id=UUID), answers={201: None} | REFUSALS)
    assert_reached(service, max_requests=BUDGET)
