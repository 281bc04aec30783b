"""A service that answers, and yet is not being tested: a gateway, a catch-all, a shut door. And their look-alikes."""

import pytest
from aiohttp import web

from restwright import demo
from restwright.runner import Stop
from tests.logins.front import Caller, Server, answer, guest_house, run

QUICK = {"users": demo.USERS, "max_requests": 250}
ADA = {"ada": {"bearer": "t0ken-of-ada"}}
STAND_INS = {
    "a gateway's 404": (lambda: web.Response(status=404, text="no backend"), "404"),
    "a 404 like its own": (lambda: answer(404, message="not found"), "404"),
    "403": (lambda: answer(403), "403"),
    "302": (lambda: web.Response(status=302, headers={"Location": "/sign-in"}), "302"),
    "an empty 200": (web.Response, "200"),
    "a web page": (lambda: web.Response(text="<html></html>", content_type="text/html"), "200"),
}


@pytest.mark.parametrize("number", [2, 70])
@pytest.mark.parametrize("kind", STAND_INS)
def test_a_stand_in_ends_the_run_with_its_cause_and_no_finding(kind, number):
    stand_in, cause = STAND_INS[kind]

    async def front(request, house):
        return await house(request) if len(server.seen) < number else stand_in()

    with guest_house(front) as server:
        report, told = run(server, **QUICK)
    assert (report.exit_status, [finding for finding in report.findings if finding.severity != "enhancement"]) == (
        3,
        [],
    )
    assert cause in told


@pytest.mark.parametrize("number", [0, 70])
@pytest.mark.parametrize("status", [503, 429])
def test_writes_that_are_never_served_are_not_green(status, number, monkeypatch):
    async def front(request, house):
        return answer(status) if request.method != "GET" and len(server.seen) > number else await house(request)

    monkeypatch.setattr("restwright.runner.delivery.LONGEST_THROTTLE", 0)
    with guest_house(front) as server:
        report, told = run(server, **QUICK)
    assert (report.exit_status, report.bugs) == (3, [])
    assert f"answered {status}" in told


async def only_health(request):
    return answer(200 if request.path == "/health" else 403, state="up")


@pytest.mark.parametrize(("users", "message"), [(ADA, "credentials of ada.*403"), ({}, "need a login.*403")])
def test_a_health_check_does_not_make_up_for_all_else_being_refused(users, message):
    with Server(only_health) as server, Caller(server.url, users=users) as call:
        for operation in ("GET /health", "GET /notes", "POST /notes"):
            call(operation)
        with pytest.raises(Stop, match=message):
            call.wait(call.transport.confirm_tested())


class Notes:
    """Open to ada alone, but for its health check. It knows three lists, and refuses any query."""

    def __init__(self):
        self.stand_in = None

    async def __call__(self, request):
        if self.stand_in and (request.path != "/health" or self.stand_in != 403):
            return answer(self.stand_in)
        if request.path != "/health" and "ada" not in request.headers.get("Authorization", ""):
            return answer(401)
        if request.query:
            return answer(int(request.query["status"]))
        return answer(200 if request.path in ("/health", "/notes", "/tags") else 404, at=request.path)


@pytest.fixture
def call():
    with Server(notes := Notes()) as server, Caller(server.url, users=ADA, timeout=0.5) as call:
        call.notes, call.seen = notes, server.seen
        for operation in ("GET /health", "GET /notes", "GET /tags", "POST /notes"):
            assert call(operation).ok
        yield call


def test_a_health_check_does_not_hide_that_the_door_was_shut_later(call):
    call.notes.stand_in = 403
    with pytest.raises(Stop, match=r"now get 403.*logged_out"):
        for operation in ("GET /notes", "POST /notes"):
            call(operation)


@pytest.mark.parametrize("status", [302, 400, 403, 404, 500, 502])
def test_a_long_run_of_bad_requests_is_no_outage_and_costs_few_controls(call, status):
    for operation in ("GET /notes", "POST /notes", "GET /tags", "GET /notes/{id}") * 25:
        assert call(operation, query=f"status={status}").status == status
    assert len(call.seen) < 4 + 100 + 10
    assert call("POST /notes").ok
    call.wait(call.transport.confirm_tested())


def test_one_write_that_is_unavailable_or_that_bad_input_breaks_is_no_outage(call):
    for operation in ("POST /mail", "POST /notes"):
        call(operation, query="status=503")
    call.wait(call.transport.confirm_tested())
    call("POST /tags", query="status=503")
    with pytest.raises(Stop, match="does not take writes: POST /mail answered 503"):
        call.wait(call.transport.confirm_tested())


def test_a_user_who_may_only_read_is_accepted(call):
    for name in "abcdefghijklmnop":
        call(f"POST /{name}", query="status=403")
    call.wait(call.transport.confirm_tested())
    assert call.transport.gaps() == []


def test_a_stand_in_that_passes_is_waited_for():
    async def handle(request):
        return web.Response(status=404, text="no backend") if 1 < len(server.seen) < 4 else answer(notes=[])

    with Server(handle) as server, Caller(server.url) as call:
        assert [call(name).status for name in ("GET /notes", "POST /notes")] == [200, 200]
        assert call.transport.outages == 1


def test_a_list_that_answers_404_when_it_is_empty_is_no_landmark():
    notes = []

    async def handle(request):
        if request.method == "GET":
            return answer(notes=notes) if notes else web.Response(status=404, text="none")
        notes[:] = [1] if request.method == "POST" else []
        return answer()

    with Server(handle) as server, Caller(server.url) as call:
        statuses = [call(name).status for name in ["GET /a", "POST /a", "GET /a", "DELETE /a/{id}", *["GET /a"] * 40]]
    assert statuses == [404, 200, 200, 200, *[404] * 40]


def test_a_later_process_can_ask_whether_the_service_is_itself(call):
    controls = call.transport.controls()
    with Caller(call.url, users=ADA) as later:
        assert later.wait(later.transport.is_itself("clean")) is None
        assert later.wait(later.transport.is_itself("clean", controls)) is True
        call.notes.stand_in = 404
        assert later.wait(later.transport.is_itself("clean", controls)) is False
