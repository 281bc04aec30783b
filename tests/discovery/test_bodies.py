"""Bodies in which several things must be right at once."""

from datetime import datetime

import pytest

from restwright.readers.forms import date_layout
from tests.discovery.support import BUDGET, assert_reached
from tests.services import Refusal, Reply
from tests.services.schemas import MOMENT, TEXT, WHOLE, array, record
from tests.services.shelf import REFUSALS, Shelf


def test_all_but_what_the_service_sets_with_a_value_from_a_bare_list():
    colours = ["Burnt umber", "Teal"]
    service = Shelf("/posters", record(text=TEXT, painterId=TEXT, shade=TEXT, posterId=TEXT, printedAt=MOMENT))
    service.route("GET /shades", lambda request: colours, answers={200: array(TEXT)})
    service.check = lambda sent: sent.keys() - {"id"} == {"text", "painterId", "shade"} and sent["shade"] in colours
    assert_reached(service, max_requests=BUDGET)


def accounts():
    service = Shelf("/accounts", record("handle", "password", handle=TEXT, password=TEXT))

    def log_in(request):
        if not any(request.json == {"handle": r["handle"], "password": r["password"]} for r in service.rows.values()):
            raise Refusal(400, "Wrong.")
        return {"id": 1}

    answers = {200: record(id=WHOLE), 201: None} | REFUSALS
    service.route("POST /login", log_in, body=record(handle=TEXT, password=TEXT), answers=answers)
    return service


def test_a_login_takes_the_name_and_the_password_of_one_record_and_makes_none():
    assert not assert_reached(accounts(), max_requests=BUDGET, writes="any").left


def test_no_login_is_tried_unless_any_write_is_allowed():
    service = accounts()
    service.run(max_requests=BUDGET, writes="own")
    assert "POST /login" not in {request.operation for request in service.log}


def test_an_operation_starts_from_what_worked_for_another_with_the_same_body():
    service = Shelf("/notes", record("text", text=TEXT))
    names = ["north", "south", "east", "west"]
    service.document["components"] = {"schemas": {"Compass": record(**dict.fromkeys(names, TEXT))}}

    def point(request):
        for name in names:
            if name not in request.json:
                raise Refusal(422, f"{name} is required")
        return Reply(204)

    for verb in ("aim", "turn"):
        body = {"$ref": "#/components/schemas/Compass"}
        service.route(
            f"POST /notes/{{id}}/{verb}", point, body=body, path={"id": WHOLE}, answers={204: None} | REFUSALS
        )
    assert_reached(service, max_requests=BUDGET)
    statuses = [request.status for request in service.log if request.operation == "POST /notes/{id}/turn"]
    assert statuses[:2] == [422, 204]


def test_an_example_that_is_the_layout_of_a_date():
    service = Shelf("/notes", record("due_date", due_date=TEXT | {"examples": ["dd.MM.yyyy"]}))

    def is_date(sent):
        try:
            return bool(datetime.strptime(sent["due_date"], "%d.%m.%Y"))
        except ValueError:
            return False

    service.check = is_date
    assert_reached(service, max_requests=BUDGET)
    assert service.writes[0].status == 201


@pytest.mark.parametrize("example", ["2031-02-03", "address", "MM", "yyyy is the year"])
def test_other_examples_are_no_layouts(example):
    assert not date_layout(example)
