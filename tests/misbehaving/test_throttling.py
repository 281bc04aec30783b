"""Rate limits, on a clock that sleeping moves."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from restwright import demo
from restwright.runner import Stop, delivery
from tests.logins.front import Caller, Server, answer, guest_house, run


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    async def sleep(seconds):
        clock.now += max(seconds, 1e-9)
        clock.on_sleep()
        await asyncio.sleep(0)

    clock = SimpleNamespace(now=0.0, on_sleep=lambda: None)
    monkeypatch.setattr(delivery, "monotonic", lambda: clock.now)
    monkeypatch.setattr(delivery, "asyncio", SimpleNamespace(sleep=sleep))
    return clock


@pytest.fixture
def far_from_greenwich():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def closed_until(clock, opening, status=429, headers=None):
    async def handle(request):
        return answer(status, headers) if clock.now < opening else answer()

    return Server(handle)


def test_the_rate_holds_across_workers(clock):
    with guest_house(lambda request, house: house(request)) as server:
        report, _ = run(server, users=demo.USERS, rate=50, workers=4, max_requests=100)
    assert clock.now >= (report.requests - 2) / 50 > 1


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (429, {"Retry-After": "30"}),
        (503, {"Retry-After": "30"}),
        (403, {"Retry-After": "30"}),
        (429, {"Retry-After": "Mon Jan  1 00:00:30 2001", "Date": "Mon, 01 Jan 2001 00:00:00 GMT"}),
        (429, {"Retry-After": "Mon, 01 Jan 2001 00:00:30 GMT", "Date": "Mon, 01 Jan 2001 00:00:00 GMT"}),
    ],
)
def test_retry_after_is_obeyed(clock, far_from_greenwich, status, headers):
    with closed_until(clock, 30, status, headers) as server, Caller(server.url) as call:
        assert call("POST /a").ok
    assert (len(server.seen), call.budget.used, round(clock.now)) == (2, 2, 30)


@pytest.mark.parametrize("headers", [None, {"Retry-After": "soon"}, {"Retry-After": "-1"}, {"Retry-After": "0"}])
def test_without_a_usable_retry_after_the_pauses_grow(clock, headers):
    with closed_until(clock, 60, 429, headers) as server, Caller(server.url) as call:
        assert call("GET /a").ok
    assert call.budget.used == len(server.seen) < 20


@pytest.mark.parametrize(("headers", "message"), [(None, "does not let up"), ({"Retry-After": "3600"}, "of 3600 s")])
def test_a_limit_that_does_not_lift_ends_the_run(clock, headers, message):
    with closed_until(clock, 3600, 429, headers) as server, Caller(server.url) as call:
        with pytest.raises(Stop, match=f"answers 429 and .*{message}") as stop:
            call("GET /a")
        assert stop.value.reason == "service_lost"
    assert clock.now <= delivery.LONGEST_THROTTLE


@pytest.mark.parametrize("status", [429, 503])
def test_one_operation_that_always_declines_is_not_an_outage(clock, status):
    async def handle(request):
        return answer(status if request.path == "/quota" else 200)

    with Server(handle) as server, Caller(server.url) as call:
        assert [call(name).status for name in ["GET /a", "POST /quota"] * 10] == [200, status] * 10
    assert len(server.seen) < 25
    assert clock.now < 1


def test_ctrl_c_ends_a_wait_and_clean_up_does_not_sit_it_out(clock):
    with closed_until(clock, 100, 429, {"Retry-After": "100"}) as server, Caller(server.url) as call:
        clock.on_sleep = call.budget.interrupt
        with pytest.raises(Stop, match="interrupted"):
            call("GET /a")
        with pytest.raises(Stop, match="restwright clean"):
            call("DELETE /a", purpose="clean")
    assert clock.now < 1


def test_a_run_under_a_limit_finds_the_same_bugs(clock):
    windows = {}

    async def forty_a_second(request, house):
        windows[int(clock.now)] = windows.get(int(clock.now), 0) + 1
        return answer(429, {"Retry-After": "1"}) if windows[int(clock.now)] > 40 else await house(request)

    with guest_house(forty_a_second, demo.FAULTS) as server:
        report, _ = run(server, users=demo.USERS)
    assert (len(report.bugs), len(report.findings), report.left) == (len(demo.FAULTS), len(demo.FAULTS), [])
    assert report.requests == len(server.seen)
    assert len(windows) > 5
