"""An expired login, a forbidden operation and wrong credentials all answer 401, and are told apart."""

import itertools

import pytest

from restwright import demo
from restwright.runner import Stop
from tests.logins.front import Caller, Server, answer, guest_house, run


def logs_in(name):
    return {"login": {"url": "/login", "json": {"name": name}, "token": "body.token"}}


USERS = {name: logs_in(name) for name in ("alice", "bob")}


class Tokens:
    """A front whose tokens work `uses` times."""

    def __init__(self, uses, logins=10**6):
        self.uses, self.logins, self.left, self.issued = uses, logins, {}, itertools.count(1)

    async def __call__(self, request, house):
        if request.path == "/login":
            if (serial := next(self.issued)) > self.logins:
                return answer(403, message="locked")
            token = f"{(await request.json())['name']}-t0ken-{serial}"
            self.left[token] = self.uses
            return answer(token=token)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        self.left[token] = self.left.get(token, 0) - 1
        return await house(request, token.partition("-")[0] if self.left[token] >= 0 else None)


@pytest.mark.parametrize(("faults", "workers"), [((), 1), ((), 4), (demo.FAULTS, 1)])
def test_tokens_that_keep_expiring_change_no_finding(faults, workers):
    with guest_house(Tokens(uses=25), faults) as server:
        report, _ = run(server, users=USERS, workers=workers)
    assert (report.stop_reason, report.left) == ("done", [])
    assert len(report.bugs) == len(report.findings) == len(faults)
    assert server.seen.count("POST /login") > 10
    assert report.requests == len(server.seen)
    assert "t0ken" not in str(report.to_json())


def test_a_login_that_cannot_be_renewed_stops_the_run():
    with guest_house(Tokens(uses=60, logins=2)) as server:
        report, told = run(server, users=USERS)
    assert (report.stop_reason, report.exit_status, report.bugs) == ("login_lost", 3, [])
    assert "alice could not log in again" in told
    assert server.seen.count("POST /login") == 3


def test_a_fixed_token_that_expires_stops_the_run():
    front = Tokens(uses=0)
    front.left["alice-fixed"] = 80
    with guest_house(front) as server:
        report, told = run(server, users={"alice": {"bearer": "alice-fixed"}})
    assert (report.stop_reason, report.exit_status, report.findings) == ("login_lost", 3, [])
    assert "The login of alice was lost" in told


@pytest.mark.parametrize("wrong", ["alice", "bob"])
def test_credentials_that_never_work_are_named(wrong):
    with guest_house(lambda request, house: house(request)) as server:
        report, told = run(server, users=demo.USERS | {wrong: {"bearer": "mistyped"}})
    assert (report.stop_reason, report.exit_status, report.bugs) == ("login_lost", 3, [])
    assert f"does not accept the credentials of {wrong}" in told


def test_a_service_that_says_401_for_forbidden_loses_no_login():
    tokens = Tokens(uses=10**6)

    async def front(request, house):
        if request.path.endswith("/confirm"):
            return answer(401, message="staff only")
        response = await tokens(request, house)
        return answer(401, message="not yours") if response.status in (403, 404) else response

    with guest_house(front) as server:
        report, _ = run(server, users=USERS)
    assert report.stop_reason == "done"
    assert server.seen.count("POST /login") == 2


class PublicReads:
    def __init__(self, refusal=401):
        self.token, self.refusal, self.honoured = "first-token", refusal, True

    async def __call__(self, request):
        if request.path == "/login":
            return answer(token=self.token)
        valid = self.honoured and request.headers.get("Authorization") == f"Bearer {self.token}"
        return answer(200 if request.path == "/public" or (valid and request.path != "/admin") else self.refusal)


@pytest.mark.parametrize("operation", ["GET /private", "POST /things"])
def test_a_public_read_does_not_hide_that_renewal_no_longer_helps(operation):
    with Server(service := PublicReads()) as server, Caller(server.url, users=USERS) as call:
        assert call(operation).ok
        assert call("GET /public").ok
        service.honoured = False
        with pytest.raises(Stop, match="Logging in again did not help"):
            for _ in range(3):
                call(operation)
        assert call("DELETE /things/{id}", purpose="clean").status == 401


@pytest.mark.parametrize("status", [401, 403])
def test_a_public_read_does_not_hide_an_expiry(status):
    user = logs_in("alice") | {"logged_out": [status]}
    with Server(service := PublicReads(status)) as server, Caller(server.url, users={"alice": user}) as call:
        assert call("GET /public").ok
        service.token = "second-token"
        assert call("POST /things").ok


def test_a_forbidden_operation_causes_no_storm_of_logins():
    with Server(PublicReads()) as server, Caller(server.url, users=USERS) as call:
        assert [call(name).status for name in ["GET /admin", "GET /public"] * 5] == [401, 200] * 5
        assert server.seen.count("POST /login") == 2
        call.wait(call.transport.confirm_logins())
        assert call.transport.gaps() == ["whether the credentials of alice are right (GET /admin answered 401)"]
        call("POST /things")
        assert call.transport.gaps() == []


def test_probing_without_credentials_is_never_a_lost_login():
    with Server(PublicReads()) as server, Caller(server.url, users=USERS) as call:
        assert call("GET /private").ok
        assert {call("GET /private", role).status for role in ["anonymous", "invalid"] * 5} == {401}
    assert len(server.seen) == 12


def test_odd_header_values_that_are_answered_with_401_lose_no_login():
    async def handle(request):
        return answer(200 if request.headers["X-Region"] == "north" else 401)

    with Server(handle) as server, Caller(server.url, users={"a": {"bearer": "t0ken"}}) as call:
        regions = ["north", *["%00"] * 10, "north"]
        assert [call("POST /a", headers={"X-Region": name}).status for name in regions] == [200, *[401] * 10, 200]
