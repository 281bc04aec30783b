"""A record that is wrapped beside an idempotency key. The key steers the request, and is no field of the record."""

import pytest

from restwright.readers.selectors import Selector, selectors
from restwright.spec import Schema
from tests.explorer.running import explore, raised
from tests.services.schemas import READ_ONLY, TEXT, WHOLE, choice, record, writable
from tests.services.server import Refusal, Reply
from tests.services.shelf import REFUSALS, Shelf

KEY = TEXT | {"minLength": 1, "maxLength": 64}
PASS = record("member_id", "rides", member_id=WHOLE, rides=WHOLE | {"minimum": 1}, zone=choice("A", "B"), memo=TEXT)
BUY = record("idempotency_key", "ticket", idempotency_key=KEY, ticket=PASS)


class Transit(Shelf):
    SWITCHES = frozenset({"memo-lost", "key-ignored"})

    def __init__(self, *switches):
        super().__init__("/members", record("name", name=TEXT))
        self.switches, self.tickets, self.keys = set(switches), {}, {}
        one = {200: record(ticket=record(id=WHOLE | READ_ONLY, **PASS["properties"]))} | REFUSALS
        self.route("POST /tickets", self.buy, body=BUY, answers=one)
        self.route("GET /tickets/{id}", self.show, path={"id": WHOLE}, answers=one)

    def buy(self, request):
        body = writable(request.json, BUY)
        key, sent = body["idempotency_key"], writable(body["ticket"], PASS)
        if key in self.keys and not self.has("key-ignored"):
            if self.keys[key][0] != sent:
                raise Refusal(400, "The key was used for another request.")
            return self.keys[key][1]
        if str(sent["member_id"]) not in self.rows:
            raise Refusal(404, "Not found.")
        ticket = sent | {"id": next(self.serials)}
        self.tickets[str(ticket["id"])] = ticket | ({"memo": ""} if self.has("memo-lost") else {})
        self.keys[key] = sent, Reply(200, {"ticket": ticket})
        return self.keys[key][1]

    def delete(self, request):
        if any(ticket["member_id"] == self.find(request)["id"] for ticket in self.tickets.values()):
            raise Refusal(409, "The member has tickets.")
        return super().delete(request)

    def show(self, request):
        if request.path["id"] not in self.tickets:
            raise Refusal(404, "Not found.")
        return {"ticket": self.tickets[request.path["id"]]}


def test_a_correct_service_raises_nothing():
    assert raised(explore(Transit(), max_requests=1500)) == {}


@pytest.mark.parametrize(("switch", "check"), [("memo-lost", "lost-write"), ("key-ignored", "not-idempotent")])
def test_a_fault_is_found(switch, check):
    assert (check, "POST /tickets") in raised(explore(Transit(switch), max_requests=1500))


def test_a_bound_after_a_field_that_begins_like_one():
    items = [{"start_at": "2030-01-01T10:00:00Z"}]
    found = selectors("start_at_max", Schema(TEXT | {"format": "date-time"}), "Inclusive.", items)
    assert found == [Selector(("start_at",), "<=")]
