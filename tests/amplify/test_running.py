"""The subprocess and the recording proxy that amplification and the workbench share."""

import http.client
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
import requests

from restwright.suites.recording import REFUSED, Recorder
from restwright.suites.running import Limits, run_command, run_pytest

KINDS = """
import os, pytest

@pytest.fixture
def broken(): assert False
def test_passed(): assert "ANTHROPIC_API_KEY" not in os.environ and os.environ["OWN_TOKEN"]
def test_failed(): assert False
def test_error(): {}["key"]
def test_set_up(broken): pass
@pytest.mark.xfail(strict=True)
def test_xfailed(): assert False
@pytest.mark.xfail(strict=True)
def test_xpassed(): pass
def test_skipped(): pytest.skip()
def test_greedy(): bytearray(2**33)
def test_exit(): os._exit(0)
"""
# The child holds the pipe open for as long as it lives, so reading to the end waits for its death.
HOLDER = "import os, time; pipe = open('pipe', 'w'); print('up', file=pipe, flush=True); os.fork(); time.sleep(600)"


def test_results_tell_assertions_from_errors(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    monkeypatch.setenv("OWN_TOKEN", "token")
    Path("test_kinds.py").write_text(KINDS)
    Path("test_unreadable.py").write_text("def test_(:")
    verdicts = {result.name.removeprefix("test_"): result.verdict for result in run_pytest([], Path()).results}
    errors = dict.fromkeys(["error", "set_up", "greedy", "exit", "unreadable.py"], "error")
    assert verdicts == {name: name for name in ("passed", "failed", "xfailed", "xpassed", "skipped")} | errors


def test_the_time_limit_ends_a_command():
    assert run_command(["sleep", "600"], Path(), limits=Limits(seconds=0.1)).timed_out
    assert run_command(["sleep", "600"], Path(), limits=Limits(cancelled=lambda: True)).status < 0
    assert run_command(["echo", "abcdef"], Path(), limits=Limits(output=3)).output == "ef\n"


def test_test_code_and_its_children_end_when_restwright_is_killed():
    os.mkfifo("pipe")
    parent = f"from restwright.suites.running import *; run_command([sys.executable, '-c', {HOLDER!r}], Path())"
    with subprocess.Popen([sys.executable, "-c", parent]) as process, open("pipe") as pipe:
        assert pipe.readline() == "up\n"
        process.kill()
        assert pipe.read() == ""


class _Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        own = f"http://{self.headers['Host']}"
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = f'{{"path": "{self.path}", "next": "{own}/2", "size": {len(data)}, "token": "issued-123"}}'.encode()
        self.send_response(303)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", f"{own}/there")
        self.send_header("Set-Cookie", "sid=cookie-123; Secure; Domain=example.test")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def echo():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Echo) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_proxy_forwards_faithfully_and_records_no_credential(echo):
    with Recorder(f"{echo}/v1") as recorder:
        chunks = iter([b'{"password": ', b'"chosen-123"}'])
        headers = {"Authorization": "Bearer header-123"}
        response = requests.post(f"{recorder.url}/a%2Fb?q=%20", data=chunks, headers=headers, allow_redirects=False)
    own = recorder.url.removesuffix("/v1")
    assert response.json() == {"path": "/v1/a%2Fb?q=%20", "next": f"{own}/2", "size": 26, "token": "issued-123"}
    assert (response.headers["Location"], response.cookies["sid"]) == (f"{own}/there", "cookie-123")
    [exchange] = recorder.exchanges
    assert (exchange.status, exchange.body["next"]) == (303, f"{echo}/2")
    assert "-123" not in repr(exchange) and "Authorization" in exchange.request_headers


def test_the_proxy_goes_to_its_one_origin_and_keeps_its_budget(echo, correct_demo):
    with Recorder(echo, max_requests=1) as recorder:
        connection = http.client.HTTPConnection(recorder.url.removeprefix("http://"))
        connection.request("POST", f"{correct_demo.url}/rooms")
        assert connection.getresponse().status == 303
        assert requests.post(recorder.url).status_code == REFUSED
    assert [exchange.url for exchange in recorder.exchanges] == [f"{echo}/rooms"]
