"""A creation may fail now and then, as when a slot is taken. The probe that wanted its record must end quietly."""

from itertools import count

from tests.services.schemas import READ_ONLY, TEXT, WHOLE, record
from tests.services.server import Refusal
from tests.services.shelf import Shelf


class Crowded(Shelf):
    def __init__(self, refused):
        """`refused` is the number of the one creation that fails."""
        super().__init__("/slots", record("title", title=TEXT | {"maxLength": 30}, queue=WHOLE | READ_ONLY))
        self.refused, self.tries = refused, count()

    def create(self, request):
        if next(self.tries) == self.refused:
            raise Refusal(409, "Try again.")
        return super().create(request)


def test_no_probe_trips_over_a_record_that_it_did_not_get():
    for refused in range(1, 25):
        report = Crowded(refused).run(max_requests=400)
        assert report.stop_reason != "internal_error"
        assert [line for line in report.not_checked if "a fault of restwright" in line] == []
