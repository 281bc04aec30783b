from tests.services.schemas import TEXT, WHOLE, record
from tests.services.shelf import Shelf


class Pointers(Shelf):
    """Named pointers that all show the id of the one thing that they point at. Page 0 is read as page 1."""

    def __init__(self):
        super().__init__("/pointers", record("name", name=TEXT), query={"page": WHOLE, "limit": WHOLE})

    def list(self, request):
        numbers = {name: int(value) for name, value in request.query.items() if value.isdecimal()}
        size, page = numbers.get("limit", 50), max(numbers.get("page", 1), 1)
        rows = [row | {"id": 1} for row in self.rows.values()]
        return rows[(page - 1) * size : page * size]


def test_records_that_share_an_id_are_not_taken_for_repeats():
    service = Pointers()
    report = service.run()
    assert any(request.query.get("limit") == "2" for request in service.log)
    assert not [bug for bug in report.bugs if bug.check.startswith("page")]
