"""A hall whose bookings stay for good and may not overlap, whichever guest makes them."""

from datetime import date, timedelta
from itertools import count

from tests.services.schemas import DATE, TEXT, WHOLE, record, writable
from tests.services.server import Refusal, Reply
from tests.services.shelf import Shelf

BOOKING = record("guest_id", "start_date", "end_date", guest_id=WHOLE, start_date=DATE, end_date=DATE)
SHOWN = record(**BOOKING["properties"], id=WHOLE, pay_by=DATE)


class Hall(Shelf):
    SWITCHES = frozenset({"any-overlap", "only-same-start", "pays-early"})

    def __init__(self, *switches):
        super().__init__("/guests", record("name", name=TEXT))
        self.switches, self.ids, self.bookings = set(switches), count(5001), {}
        self.route("POST /bookings", self.book, body=BOOKING, answers={201: SHOWN, 409: None, 422: None})
        self.route("GET /bookings/{id}", self.read_booking, path={"id": WHOLE}, answers={200: SHOWN, 404: None})

    def book(self, request):
        booking = writable(request.json, BOOKING)
        if str(booking["guest_id"]) not in self.rows:
            raise Refusal(404, "No such guest.")
        if booking["end_date"] <= booking["start_date"]:
            raise Refusal(422, "end_date must be after start_date.")
        if any(self.clash(booking, other) for other in self.bookings.values()):
            raise Refusal(409, "The hall is booked on those days.")
        notice = timedelta(3 if self.has("pays-early") else 2)
        booking |= {"id": next(self.ids), "pay_by": (date.fromisoformat(booking["start_date"]) - notice).isoformat()}
        self.bookings[str(booking["id"])] = booking
        return Reply(201, booking)

    def clash(self, one, other):
        if self.has("any-overlap"):
            return False
        if self.has("only-same-start"):
            return one["start_date"] == other["start_date"]
        return one["start_date"] < other["end_date"] and other["start_date"] < one["end_date"]

    def read_booking(self, request):
        if request.path["id"] not in self.bookings:
            raise Refusal(404, "No such booking.")
        return self.bookings[request.path["id"]]
