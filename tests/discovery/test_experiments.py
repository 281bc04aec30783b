"""Keys, envelopes, paging and what counts as success are settled by value, where no name helps."""

import pytest

from tests.discovery.support import NOTE, assert_reached, fact
from tests.services import Refusal, Reply
from tests.services.schemas import TEXT, WHOLE, record, typed
from tests.services.shelf import Shelf


def undocument_answers(service):
    for item in service.document["paths"].values():
        for operation in item.values():
            operation["responses"] = {status: {"description": "An answer."} for status in operation["responses"]}


def test_a_key_without_a_name_beside_a_number_that_is_another_record_s():
    class Odd(Shelf):
        def create(self, request):
            row = super().create(request).body
            return Reply(201, {"zib": 7, "zab": {"text": row["text"]}, "zob": row["id"]})

    service, theirs = Odd("/notes", NOTE), {"id": 7, "text": "Not the run's."}
    service.rows["7"] = dict(theirs)
    undocument_answers(service)
    report = service.run()
    assert fact(report, "key", "POST /notes") == {"id": "body.zob"}
    assert service.rows == {"7": theirs}


def test_a_key_that_only_the_list_shows():
    class Mute(Shelf):
        def create(self, request):
            super().create(request)
            return Reply(201)

    service = Mute("/notes", NOTE)
    undocument_answers(service)
    report = service.run(max_requests=200)
    assert all(result.succeeded for result in report.operations)
    assert fact(report, "lookup", "POST /notes") == {"by": "body.text", "key": "id"}
    assert len(service.rows) == len(report.left)


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (lambda size, place: place or 0, {"kind": "offset"}),
        (lambda size, place: size * ((place or 1) - 1), {"kind": "number", "first": 1}),
        (lambda size, place: size * (place or 0), {"kind": "number", "first": 0}),
    ],
    ids=["offset", "from one", "from zero"],
)
def test_paging_parameters_without_names(start, expected):
    class Paged(Shelf):
        def list(self, request):
            asked = typed(request.query, query)
            size = asked.get("zum", 50)
            first = max(start(size, asked.get("zim")), 0)
            return super().list(request)[first : first + size]

    query = {"zam": WHOLE, "zim": WHOLE | {"minimum": 0}, "zum": WHOLE | {"minimum": 1}}
    report = assert_reached(Paged("/notes", NOTE, query=query))
    assert fact(report, "paging", "GET /notes") == {"size": "zum", "parameter": "zim", **expected}


def test_a_service_that_refuses_inside_a_200():
    def wrapped(request):
        if request.target == "/openapi.json":
            return None
        try:
            reply = service._dispatch(request)
        except Refusal:
            return {"zat": 7}
        return {"zat": 1, "data": reply.body if isinstance(reply, Reply) else reply}

    service = Shelf("/notes", record("text", text=TEXT | {"maxLength": 30}))
    service.before = wrapped
    for item in service.document["paths"].values():
        for operation in item.values():
            operation["responses"] = {"200": {"description": "Always."}}
    assert fact(assert_reached(service), "success", "service") == {"at": ["zat"], "value": 1}


def test_a_service_with_honest_statuses_has_no_such_mark():
    assert "success" not in {entry["kind"] for entry in Shelf("/notes", NOTE).run().facts}
