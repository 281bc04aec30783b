"""A pay run takes in all approved timesheets, whoever has left them."""

from itertools import count

from tests.services.schemas import TEXT, record
from tests.services.server import Refusal, Reply
from tests.services.shelf import Shelf


class Payroll(Shelf):
    SWITCHES = frozenset({"never-pays", "other-refusal"})

    def __init__(self, *switches, first_run=5001):
        super().__init__("/timesheets", record("worker", worker=TEXT))
        self.switches, self.runs, self.unpaid = set(switches), count(first_run), 0
        self.route("POST /timesheets/{id}/approve", self.approve, **self.on_item)
        self.route("POST /payruns", self.pay, body=record("title", title=TEXT), answers={201: None, 409: None})

    def approve(self, request):
        self.find(request)["status"] = "approved"
        self.unpaid += 1
        return self.find(request)

    def pay(self, request):
        number = next(self.runs)
        if not self.unpaid and self.has("other-refusal"):
            raise Refusal(409, "The period is closed.")
        if not self.unpaid or self.has("never-pays"):
            raise Refusal(409, f"There is no approved timesheet for run {number}. Approve a timesheet first.")
        self.unpaid = 0
        return Reply(201, {"id": number})
