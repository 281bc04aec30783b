"""`replay` says "fixed" only if the request reached its handler."""

import asyncio

import pytest

from restwright.engine import replay
from tests.services import Refusal, Reply, Service
from tests.services.schemas import WHOLE


class Divider(Service):
    def __init__(self):
        super().__init__()
        self.on_text = Reply(500)
        self.route("GET /version", lambda request: {"version": 1})
        self.route("GET /parts/{id}", self.part, path={"id": WHOLE}, answers={200: None, 404: None})
        self.route("GET /broken", lambda request: self.on_text)

    def part(self, request):
        raise Refusal(404)


@pytest.fixture(scope="module")
def crashed():
    with Divider() as service:
        yield service, service.run(max_requests=40)


def verdict(crashed, on_text, gateway=None):
    service, report = crashed
    service.on_text, service.before = on_text, lambda request: gateway
    [result] = asyncio.run(replay(report, report.bugs, service.config(timeout=0.3)))
    return result.result


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Reply(500), "still fails"),
        (Reply(200, {"parts": []}), "fixed"),
        (Reply(200), "fixed"),
        (Reply(400), "fixed"),
        (Reply(404, {"message": "There are no parts."}), "fixed"),
        (Reply(404, {"message": "No such route."}), "could not set up"),
    ],
)
def test_the_handlers_own_answer_decides(crashed, answer, expected):
    assert verdict(crashed, answer) == expected


@pytest.mark.parametrize(
    "gateway",
    [
        Reply(404),
        Reply(403),
        Reply(401),
        Reply(302, None, {"Location": "/login"}),
        Reply(200),
        Reply(200, {"status": "maintenance"}),
        Reply(503),
    ],
    ids=lambda reply: str(reply.status),
)
def test_an_answer_that_everything_gets_fixes_nothing(crashed, gateway):
    assert verdict(crashed, Reply(500), gateway) == "could not set up"
