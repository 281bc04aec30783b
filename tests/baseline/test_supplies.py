"""Steps that a recording reaches only by doing something first: paying all that is due, or deleting a record."""

import pytest

from restwright import baseline
from tests.baseline.explored import assert_unchanged, explored
from tests.baseline.support import diff
from tests.services.schemas import READ_ONLY, TEXT, WHOLE, choice, record, writable
from tests.services.server import Refusal, Reply
from tests.services.shelf import Shelf

PRICE = 7_654_321
POSITIVE = WHOLE | {"minimum": 1}


class Bills(Shelf):
    """A bill is closed once it is paid to the last unit, and takes no more than that."""

    amount = POSITIVE

    def __init__(self):
        super().__init__("/bills", record("title", title=TEXT, status=TEXT | READ_ONLY, due=self.amount | READ_ONLY))
        self.payment, self.due = record("amount", amount=self.amount), {}
        self.route("POST /bills/{id}/pay", self.pay, body=self.payment, **self.on_item)
        self.route("POST /bills/{id}/close", self.close, **self.on_item)

    def written(self, number):
        return number

    def number(self, amount):
        return amount

    def owe(self, bill, number):
        self.due[bill["id"]] = number
        bill["due"] = self.written(number)
        return bill

    def create(self, request):
        bill = super().create(request).body
        bill["status"] = "open"
        return Reply(201, self.owe(bill, PRICE))

    def pay(self, request):
        bill = self.find(request)
        left = self.due[bill["id"]] - self.number(writable(request.json, self.payment)["amount"])
        if left < 0:
            raise Refusal(422, "That is too much.")
        return self.owe(bill, left)

    def close(self, request):
        bill = self.find(request)
        if self.due[bill["id"]]:
            raise Refusal(409, "Something is still owed.")
        bill["status"] = "closed"
        return bill


class BillsInACurrency(Bills):
    amount = record("currency", "value", currency=choice("EUR"), value=POSITIVE)

    def written(self, number):
        return {"currency": "EUR", "value": number}

    def number(self, amount):
        return amount["value"]


class Bin(Shelf):
    def __init__(self):
        super().__init__("/notes", record("text", text=TEXT))
        self.binned = {}
        self.route("POST /notes/{id}/restore", self.restore, **self.on_item)

    def delete(self, request):
        self.binned[request.path["id"]] = self.find(request)
        return super().delete(request)

    def restore(self, request):
        key = request.path["id"]
        if key not in self.binned:
            raise Refusal(409 if key in self.rows else 404, "No.")
        self.rows[key] = self.binned.pop(key)
        return self.rows[key]


@pytest.mark.parametrize(
    ("kind", "operation"),
    [
        (Bills, "POST /bills/{id}/close"),
        (BillsInACurrency, "POST /bills/{id}/close"),
        (Bin, "POST /notes/{id}/restore"),
    ],
)
def test_the_step_is_recorded_and_holds(kind, operation):
    text = explored(kind, 900)
    assert operation in baseline.loads(text).reached
    assert_unchanged(diff(kind(), text).report)
