"""An action that gathers whatever waits into an own record gives other figures on every instance."""

from tests.baseline.explored import assert_unchanged, explored, found
from tests.baseline.support import diff
from tests.services.schemas import READ_ONLY, TEXT, WHOLE, array, record
from tests.services.server import Reply
from tests.services.shelf import Shelf

LOAD = "POST /vans/{id}/load"
VAN = record(
    "name",
    name=TEXT,
    status=TEXT | READ_ONLY,
    count=WHOLE | READ_ONLY,
    grams=WHOLE | READ_ONLY,
    sizes=array(TEXT) | READ_ONLY,
)


class Depot(Shelf):
    """Parcels keep arriving, and a van takes all that have come so far."""

    SWITCHES = frozenset({"stays-empty"})

    def __init__(self, *switches, arrived=0):
        super().__init__("/vans", VAN)
        self.switches, self.arrived = set(switches), arrived
        self.route(LOAD, self.load, **self.on_item)

    def create(self, request):
        van = super().create(request).body
        van |= {"status": "empty", "count": 0, "grams": 0, "sizes": []}
        return Reply(201, van)

    def load(self, request):
        van = self.find(request)
        self.arrived += 1
        van["count"] = self.arrived
        van["grams"] = self.arrived * 150
        van["sizes"] = ["small", "large"] if self.arrived > 5000 else ["small"]
        van["status"] = "empty" if self.has("stays-empty") else "loaded"
        return van


def test_what_was_gathered_is_no_change():
    assert_unchanged(diff(Depot(arrived=5000), explored(Depot, 400)).report)


def test_a_plain_fact_about_the_record_still_is_one():
    report = diff(Depot("stays-empty", arrived=5000), explored(Depot, 400)).report
    assert [operation for _, operation in found(report)] == [LOAD]
