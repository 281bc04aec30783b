"""A figure whose name says that it is the mean of a list's field."""

from itertools import count

import pytest

from tests.explorer.running import explore, raised
from tests.services import Reply
from tests.services.schemas import NUMBER, READ_ONLY, TEXT, WHOLE, array, record, writable
from tests.services.shelf import REFUSALS, Shelf

VOTE = record("stars", stars=WHOLE | {"minimum": 1, "maximum": 5})


def films(unlisted_votes):
    service, serials = Shelf("/films", record("title", title=TEXT, average_stars=NUMBER | READ_ONLY)), count(1)
    votes = {}

    def vote(request):
        film, new = service.find(request), writable(request.json, VOTE) | {"id": next(serials)}
        votes.setdefault(film["id"], []).append(new)
        stars = [vote["stars"] for vote in votes[film["id"]]] + unlisted_votes
        film["average_stars"] = round(sum(stars) / len(stars), 2)
        return Reply(201, new)

    def listed(request):
        return votes.get(service.find(request)["id"], [])

    service.route("POST /films/{id}/votes", vote, body=VOTE, path={"id": WHOLE}, answers={201: VOTE} | REFUSALS)
    service.route("GET /films/{id}/votes", listed, path={"id": WHOLE}, answers={200: array(VOTE)} | REFUSALS)
    return service


@pytest.mark.parametrize(("unlisted_votes", "expected"), [([0, 0], [("wrong-tally", "GET /films/{id}")]), ([], [])])
def test_a_mean_that_was_never_right_is_questioned(unlisted_votes, expected):
    report = explore(films(unlisted_votes), ("wrong-tally", "GET /films/{id}", "question"), max_requests=600)
    assert list(raised(report)) == expected
