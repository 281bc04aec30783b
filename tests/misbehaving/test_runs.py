"""Whole runs against a service that hangs, restarts or dies, and runs that are interrupted."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from aiohttp import web

from restwright import demo
from restwright.runner import Stop
from tests.logins.front import Caller, Server, answer, guest_house, run
from tests.support.cli import restwright, write_demo_config

LATE = 350  # requests; by then the demo has shown some of its bugs, but the run is not over


@contextmanager
def from_request(number, trouble, faults=()):
    """The demo service, with `await trouble(server, request, house)` answering from that request on."""

    async def front(request, house):
        return await (house(request) if len(server.seen) < number else trouble(server, request, house))

    with guest_house(front, faults) as server:
        yield server


async def hang(*_):
    await asyncio.sleep(600)


async def die(server, *_):
    await server.die()
    return answer()


async def gateway_error(*_):
    return web.Response(status=502, text="<html>Bad Gateway</html>", content_type="text/html")


async def reset(server, request, house):
    request.transport.abort()
    return answer()


@pytest.mark.parametrize("number", [2, 100])
@pytest.mark.parametrize(
    ("trouble", "message"),
    [(hang, "no answer in time"), (die, "connection refused"), (gateway_error, "answered 502"), (reset, "dropped")],
)
def test_a_lost_service_ends_the_run_and_is_blamed_on_no_operation(number, trouble, message):
    with from_request(number, trouble) as server:
        report, told = run(server, users=demo.USERS, timeout=1)
    assert (report.stop_reason, report.exit_status, report.findings) == ("service_lost", 3, [])
    assert message in told
    assert report.requests == len(server.seen) < number + 15


def test_death_keeps_the_findings_and_clean_finishes_later():
    async def die_once(server, request, house):
        return await (die(server) if len(server.seen) == LATE else house(request))

    write_demo_config()
    Path("restwright.toml").write_text("timeout = 1\nexplore = false\n" + Path("restwright.toml").read_text())
    with from_request(LATE, die_once, demo.FAULTS) as server:
        result = restwright("run", server.document)
        report = json.loads(Path("restwright-report.json").read_text())
        assert (result.returncode, report["stop_reason"]) == (1, "service_lost")
        assert "stopped serving" in result.stdout + result.stderr
        assert "bug" in {finding["severity"] for finding in report["findings"]}
        assert len(server.house.rooms) > 1
        server.call(server.start())
        assert restwright("clean").returncode == 0
        assert (list(server.house.rooms), server.house.bookings) == ([1], {})


def test_a_restart_is_waited_for():
    async def restart(server, request, house):
        if restarted.is_set() or request.method != "GET":
            return await house(request)
        restarted.set()
        await server.die()
        asyncio.get_running_loop().call_later(0.5, lambda: asyncio.ensure_future(server.start()))
        return answer()

    restarted = threading.Event()
    with from_request(100, restart) as server:
        report, _ = run(server, users=demo.USERS)
    assert (report.stop_reason, report.findings, report.left) == ("done", [], [])
    assert any("went away and came back" in gap for gap in report.not_checked)
    assert report.requests == len(server.seen)


@pytest.mark.parametrize(("trouble", "check", "most"), [(hang, "no-answer", 3), (reset, "crash", 80)])
def test_one_broken_operation_is_a_finding_and_the_run_goes_on(trouble, check, most):
    async def on_one_operation(server, request, house):
        return await (trouble(server, request, house) if request.path.endswith("/confirm") else house(request))

    with from_request(0, on_one_operation) as server:
        report, _ = run(server, users=demo.USERS, timeout=1)
    assert (report.stop_reason, report.left) == ("done", [])
    assert [(found.check, found.operation) for found in report.findings] == [(check, "POST /bookings/{id}/confirm")]
    assert report.findings[0].reproduced == 2
    assert sum(name.endswith("/confirm") for name in server.seen) <= most


def test_a_working_health_check_does_not_keep_a_hung_service_alive():
    async def handle(request):
        return answer() if request.path == "/health" else await hang()

    with Server(handle) as server, Caller(server.url, timeout=0.5) as call:
        call("GET /health")
        assert {call(f"GET /{name}").error for name in "abc"} == {"timeout"}
        with pytest.raises(Stop, match="4 operations in a row"):
            call("GET /d")


def test_bad_input_that_hangs_one_operation_after_another_is_no_outage():
    async def handle(request):
        return await hang() if request.query else answer()

    with Server(handle) as server, Caller(server.url, timeout=0.3) as call:
        assert all(call(f"GET /{name}").ok for name in "abcd")
        assert {call(f"GET /{name}", query="limit=-1").error for name in "abcd"} == {"timeout"}
        assert call("GET /a").ok


def test_a_read_that_breaks_for_good_is_not_its_own_control():
    async def handle(request):
        if request.path == "/list" and len(server.seen) > 2:
            request.transport.abort()
        return answer()

    with Server(handle) as server, Caller(server.url) as call:
        assert [call(f"GET /{name}").error for name in ("other", "list", "list")] == ["", "", "dropped"]


def test_html_where_json_was_promised_is_a_bug():
    async def page(server, request, house):
        if (request.method, request.path) == ("GET", "/bookings"):
            return web.Response(text="<html>Welcome</html>", content_type="text/html")
        return await house(request)

    with from_request(0, page) as server:
        report, _ = run(server, users=demo.USERS, max_requests=100)
    assert ("media-type", "GET /bookings") in [(bug.check, bug.operation) for bug in report.bugs]


@pytest.mark.parametrize(
    ("number", "then_hangs"), [(signal.SIGINT, False), (signal.SIGHUP, False), (signal.SIGTERM, True)]
)
def test_an_interrupt_saves_the_findings_and_cleans_up(number, then_hangs):
    signalled = threading.Event()

    async def interrupt(server, request, house):
        if not signalled.is_set():
            signalled.set()
            process.send_signal(number)
        return await (hang() if then_hangs else house(request))

    write_demo_config()
    Path("restwright.toml").write_text("timeout = 600\n" + Path("restwright.toml").read_text())
    with from_request(LATE, interrupt, demo.FAULTS) as server:
        command = [sys.executable, "-m", "restwright", "run", server.document]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                assert process.wait(120) == 130
            finally:
                process.kill()
    report = json.loads(Path("restwright-report.json").read_text())
    assert report["stop_reason"] == "interrupted"
    assert "bug" in {finding["severity"] for finding in report["findings"]}
    assert bool(report["left"]) == (len(server.house.rooms) > 1) == then_hangs


def test_a_second_ctrl_c_gives_up_the_clean_up_and_keeps_the_report():
    async def interrupt_at_each_request(server, request, house):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return await (hang() if len(server.seen) > 60 else house(request))

    with from_request(60, interrupt_at_each_request) as server:
        report, _ = run(server, users=demo.USERS, timeout=600)
    assert (report.stop_reason, len(server.seen)) == ("interrupted", 61)
    assert report.left
