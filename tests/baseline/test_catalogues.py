"""Writes that take a value from a list which the API cannot write."""

import pytest

from restwright import baseline
from restwright.scenario import Step, ref
from tests.baseline.explored import assert_unchanged, explored, found
from tests.baseline.support import diff
from tests.runner.sessions import UNIQUE, named, open_session, shelf, write
from tests.services.schemas import TEXT, WHOLE, array, record
from tests.services.server import Refusal
from tests.services.shelf import Shelf

ORDER = "POST /orders"
PARTS = ({"id": 1, "name": "Chain", "price": 12}, {"id": 2, "name": "Saddle", "price": 30})
PART = record(id=WHOLE, name=TEXT, price=WHOLE)


class Garage(Shelf):
    """An order is charged the price of its part, and a fee."""

    def __init__(self, parts=PARTS, fee=5):
        super().__init__("/orders", record("note", "part_id", note=TEXT, part_id=WHOLE))
        self.prices, self.fee = {part["id"]: part["price"] for part in parts}, fee
        self.route("GET /parts", lambda request: list(parts), answers={200: array(PART)})

    def sent(self, request):
        sent = super().sent(request)
        if "part_id" not in sent:
            return sent
        if sent["part_id"] not in self.prices:
            raise Refusal(422, "part_id names no part.")
        return sent | {"charge": self.prices[sent["part_id"]] + self.fee}


def recorded():
    return explored(Garage, 250)


def test_an_order_consults_the_catalogue_and_a_fresh_instance_shows_no_change():
    steps = baseline.loads(recorded()).steps
    assert {(one.consults, one.borrows) for one in steps if one.step.operation == ORDER and one.succeeded} == {
        (True, False)
    }
    assert_unchanged(diff(Garage(), recorded()).report)


def test_a_value_that_is_worked_out_from_the_catalogue_is_compared():
    [finding] = diff(Garage(fee=6), recorded()).report.findings
    assert (finding.check, finding.operation, finding.subject) == ("changed-value", ORDER, "charge")


def test_another_catalogue_is_other_data_and_no_change():
    report = diff(Garage([{"id": 7, "name": "Bell", "price": 4}]), recorded()).report
    assert found(report) == []
    assert "GET /parts" in report.not_checked[0]
    assert "they rest on existing data" in report.not_checked[1]


@pytest.mark.parametrize("seed_data", [True, False])
def test_an_exported_suite_orders_parts_only_where_there_is_seed_data(seed_data):
    scenarios = baseline.scenarios_of(baseline.loads(recorded()), seed_data=seed_data)
    orders = [step for scenario in scenarios for step in scenario.steps if step.operation == ORDER]
    assert any(step.needs() for step in orders) == seed_data


def may_order(service):
    """Whether `--writes own` lets an order name the first part, whose number is also that of an existing order."""
    service.rows["1"] = {"id": 1, "note": "Old", "part_id": 2}

    async def work(session):
        await session.census.take()
        await session.perform(Step("parts", "GET /parts"))
        return await session.perform(write(ORDER, {"note": UNIQUE, "part_id": ref("parts.body[0].id")}))

    with service:
        order, _ = open_session(service, work, writes="own")
    assert order.ok or order.vetoed == ("body", "part_id")
    return order.ok


def test_a_write_may_name_an_item_of_a_list_only_catalogue():
    assert may_order(Garage())


def test_a_write_may_not_name_a_foreign_record_of_a_kind_that_can_be_created():
    service = Shelf("/orders", record("note", "part_id", note=TEXT, part_id=WHOLE))
    shelf("/parts", *named(2), on=service)
    assert not may_order(service)
    assert service.writes == []


def test_a_list_that_can_be_written_is_no_catalogue():
    service = Garage()
    service.route("PUT /parts", lambda request: [], body=array(PART))
    assert not may_order(service)


def test_a_write_may_not_name_an_item_that_its_removal_would_take_along():
    service = Garage()
    service.document["paths"]["/orders/{id}"]["delete"]["summary"] = "Deletes the order and its parts."
    assert not may_order(service)
