"""Each hint supplies what the document leaves out: without it the run gets less far."""

from tests.services import Reply
from tests.services.schemas import TEXT, WHOLE, record, typed
from tests.services.shelf import Shelf


def assert_needs(hints, service, operation):
    with service:
        reached = [
            {o.operation: o.succeeded for o in service.run(hints=given, writes="any").operations}
            for given in ({}, hints)
        ]
    assert [operations[operation] for operations in reached] == [False, True]


def test_a_fixed_value():
    service = Shelf("/notes", record("text", "licence", text=TEXT, licence=TEXT))
    service.check = lambda sent: sent["licence"] == "LX-17"
    assert_needs({"values": {"licence": "LX-17"}}, service, "POST /notes")


def test_a_fixed_value_for_one_operation_only():
    service = Shelf("/notes", record("text", text=TEXT))
    service.run(hints={"values": {"PATCH /notes/{id} text": "fixed"}})
    assert {request.method for request in service.writes if b'"fixed"' in request.content} == {"PATCH"}


def test_a_reference_that_no_refusal_gives_away():
    def pin(request):
        named.append(str(request.json.get("what")) in service.rows)
        return Reply(204)

    named = []
    service = Shelf("/notes", record("text", text=TEXT))
    service.route("POST /board/pins", pin, body=record("what", what=WHOLE))
    service.run(hints={"references": {"what": "POST /notes"}}, writes="any")
    assert named[0]


def test_a_field_that_the_document_omits():
    service = Shelf("/notes", record("text", text=TEXT))
    service.schema, service.check = record("text", text=TEXT, shade=WHOLE), lambda sent: "shade" in sent
    assert_needs({"fields": {"POST /notes shade": WHOLE}}, service, "POST /notes")


def test_a_filter_that_no_name_gives_away():
    class Goods(Shelf):
        def list(self, request):
            budget = typed(request.query, {"budget": WHOLE}).get("budget", 10**9)
            return [row for row in self.rows.values() if row["price"] < budget]

    with Goods("/goods", record("name", "price", name=TEXT, price=WHOLE), query={"budget": WHOLE}) as service:
        hints = ({}, {"filters": {"budget": "price <"}}, {"filters": {"budget": "price <="}})
        found = [[bug.check for bug in service.run(hints=given).bugs] for given in hints]
    assert found == [[], [], ["filter-too-narrow"]]
