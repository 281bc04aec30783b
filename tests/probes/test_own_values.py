"""A service may openly store a value of its own, or another notation. It may not say one thing and keep another."""

import pytest

from tests.services import Refusal, Reply
from tests.services.schemas import TEXT, record
from tests.services.shelf import Shelf

CASES = {
    "time of day": (
        record("name", "at", name=TEXT, at=TEXT | {"pattern": r"^12:30(:00)?$", "examples": ["12:30"]}),
        {"at": "12:30:00"},
    ),
    "duration": (
        record("name", "gap", name=TEXT, gap=TEXT | {"pattern": r"^(PT1H|01:00:00)$", "examples": ["PT1H"]}),
        {"gap": "01:00:00"},
    ),
    "checksum": (record("name", name=TEXT, md5=TEXT), {"md5": "d7517139"}),
}


class Parcels(Shelf):
    def __init__(self, case, says_so):
        schema, self.own = CASES[case]
        self.says_so = says_so
        super().__init__("/parcels", schema)

    def create(self, request):
        row = super().create(request).body
        echo = self.own | row
        row.update(self.own)
        return Reply(201, row if self.says_so else echo)


def lost_writes(case, says_so):
    report = Parcels(case, says_so).run(max_requests=80)
    return [finding.summary for finding in report.bugs if finding.check == "lost-write"]


@pytest.mark.parametrize("case", CASES)
def test_a_value_that_the_answer_shows_openly_is_not_lost(case):
    assert not lost_writes(case, says_so=True)


@pytest.mark.parametrize("case", CASES)
def test_a_value_that_the_answer_echoes_and_a_read_denies_is_lost(case):
    (name,) = CASES[case][1]
    assert lost_writes(case, says_so=False) == [f"The parcel's {name} was accepted but does not read back."]


@pytest.mark.parametrize("loses_name", [False, True])
def test_a_version_that_an_update_must_repeat_is_not_lost(loses_name):
    class Versioned(Shelf):
        def create(self, request):
            answer = super().create(request)
            answer.body["tag"] = "t1x"
            return answer

        def replace(self, request):
            row, sent = self.find(request), self.sent(request)
            if request.json.get("tag") != row["tag"]:
                raise Refusal(409, "tag is out of date")
            row["tag"] = f"t{int(row['tag'][1:-1]) + 1}x"
            if not loses_name:
                row["name"] = sent["name"]
            return row

    service = Versioned("/parcels", record("name", name=TEXT))
    service.shown["properties"]["tag"] = TEXT
    service.route(
        "PUT /parcels/{id}", service.replace, body=record("name", "tag", name=TEXT, tag=TEXT), **service.on_item
    )
    report = service.run(max_requests=200, exclude=["^PATCH"])
    lost = [finding.summary for finding in report.bugs if finding.check == "lost-write"]
    assert lost == ["The parcel's name was accepted but does not read back."] * loses_name
