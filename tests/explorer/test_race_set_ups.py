"""The two set-ups of a race can be compared only if the same amounts went into them."""

from restwright.explorer.experiments import races
from tests.explorer.running import explore, raised
from tests.services.schemas import NUMBER, READ_ONLY, TEXT, record, writable
from tests.services.server import Refusal, Reply
from tests.services.shelf import Shelf

LINE = record(weight=NUMBER | {"minimum": 1, "maximum": 1000})


class Crates(Shelf):
    """A crate is sealed once, and only when something is in it."""

    def __init__(self):
        super().__init__("/crates", record("label", label=TEXT, status=TEXT | READ_ONLY, total=NUMBER | READ_ONLY))
        self.route("POST /crates/{id}/fill", self.fill, body=LINE, **self.on_item)
        self.route("POST /crates/{id}/seal", self.seal, **self.on_item)

    def create(self, request):
        crate = super().create(request).body
        crate |= {"status": "open", "total": 0}
        return Reply(201, crate)

    def opened(self, request):
        crate = self.find(request)
        if crate["status"] != "open":
            raise Refusal(409, "It is sealed.")
        return crate

    def fill(self, request):
        crate = self.opened(request)
        crate["total"] += writable(request.json, LINE).get("weight", 1)
        return crate

    def seal(self, request):
        crate = self.opened(request)
        if not crate["total"]:
            raise Refusal(409, "Fill it first.")
        crate["status"] = "sealed"
        return crate


def test_figures_are_compared_only_between_equal_set_ups(monkeypatch):
    compared = []

    def spy(world, serial, raced, again):
        looks = yield from races._looks(world, raced)
        compared.append([look.data["total"] for _, look in (*serial.looks, *looks)])

    monkeypatch.setattr(races, "_compare_figures", spy)
    for seed in range(1, 5):
        assert ("race", "POST /crates/{id}/seal") not in raised(explore(Crates(), max_requests=700, seed=seed))
    assert compared
    assert [totals for totals in compared if len(set(totals)) > 1] == []
