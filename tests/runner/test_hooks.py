"""The user's Python hooks."""

import asyncio
import hashlib
import hmac
import re
from pathlib import Path

import pytest

import restwright
from restwright.config import Config
from restwright.engine.reset import run_reset
from restwright.errors import RestwrightError
from restwright.runner import Budget, Runner, Stop, Target
from tests.in_process.apps import DOCUMENT, Notebook
from tests.logins.front import Caller, Server, answer

SIGN = """
import hashlib, hmac

def before_request(request):
    request.headers["X-Trace"] = request.operation

def sign(request):
    message = f"{request.user} {request.method} {request.url}".encode()
    request.headers["X-Signature"] = hmac.new(b"key", message, hashlib.sha256).hexdigest()
"""


def hooks(source):
    Path("hooks.py").write_text(source)
    Path("restwright.toml").write_text('hooks = "hooks.py"')
    return "hooks.py"


def test_only_a_user_signs_and_the_signature_stays_secret():
    async def handle(request):
        right = hmac.new(b"key", f"ada GET {request.url}".encode(), hashlib.sha256).hexdigest()
        given = request.headers.get("X-Signature")
        return answer(200 if given == right else 401, trace=request.headers["X-Trace"], given=given)

    users = {"ada": {"bearer": "t0ken"}}
    with Server(handle) as server, Caller(server.url, hooks=hooks(SIGN), users=users) as call:
        signed, anonymous, invalid = (call("GET /a", role, query="q=1") for role in ("first", "anonymous", "invalid"))
    assert (signed.status, signed.request_headers) == (200, {})
    assert signed.body == {"trace": "GET /a", "given": "[redacted]"}
    assert anonymous.body == invalid.body == {"trace": "GET /a", "given": None}


def test_a_check_that_fails_is_a_proven_bug_and_one_that_holds_is_silent():
    hooks("""
def check_created(exchange):
    assert exchange.status != 201 or "location" in exchange.headers, "a 201 has no Location"

def check_json(exchange):
    assert exchange.media_type == "application/json"
""")
    report = restwright.run(DOCUMENT, app=Notebook().asgi(), max_requests=60)
    assert [(bug.check, bug.operation, bug.summary, bug.reproduced) for bug in report.bugs] == [
        ("hook", "POST /notes", "check_created fails: a 201 has no Location", 2)
    ]


def test_values_come_from_the_hook():
    hooks("def value(operation, name):\n    return 'from the hook' if name == 'name' else None")
    names = []
    notebook = Notebook()
    create = notebook.create
    notebook.create = lambda body: names.append(body) or create(body)
    restwright.run(DOCUMENT, app=notebook.asgi(), max_requests=30)
    assert b"from the hook" in names[0]


@pytest.mark.parametrize("hook", ["before_request(request)", "sign(request)", "check_it(exchange)"])
def test_an_exception_is_reported_as_the_users(hook):
    hooks(f"def {hook}:\n    return 1 / 0")
    report = restwright.run(DOCUMENT, app=Notebook().asgi())
    assert (report.stop_reason, report.exit_status, report.findings) == ("hook_failed", 2, [])
    assert re.search(r"Your hook \w+ failed at .*hooks.py, line 2: ZeroDivisionError", str(report.to_json()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("request.url = request.url.replace('http:', 'https:')", "cannot change the method or the origin"),
        ("request.method = 'DELETE'", "cannot change the method or the origin"),
        ("request.headers['X-Time'] = 5", "must be text"),
        ("request.headers['X-Key'] = 'a\\n'", "line break"),
        ("request.body = 'text'", "must be bytes"),
    ],
)
def test_a_request_that_a_hook_spoiled_is_not_sent(change, message):
    file = hooks(f"def before_request(request):\n    {change}")
    with Server(None) as server, Caller(server.url, hooks=file) as call, pytest.raises(Stop, match=message):
        call("GET /a")
    assert server.seen == []


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def sign(request)\n    pass", "SyntaxError.*line 1"),
        ("\nimport no_such_module", "line 2: ModuleNotFoundError"),
        ("def before_requests(request): pass", "Name it before_request"),
        ("def sign(): pass", r"def sign\(request\)"),
        ("async def reset(): pass", r"def reset\(\)"),
        ("KEY = 1", "defines no hook"),
    ],
)
def test_a_mistake_in_the_file_is_named(source, message):
    hooks(source)
    with pytest.raises(RestwrightError, match=message):
        restwright.run(DOCUMENT, app=Notebook().asgi())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_however_it_is_saved(encoding):
    Path("hooks.py").write_bytes("def value(operation, name):\r\n    return 'Zoë'".encode(encoding))
    with Caller("http://127.0.0.1", hooks="hooks.py") as call:
        assert call.transport.hooks.value("GET /a", "b") == "Zoë"


def test_a_file_beside_the_hooks_can_be_imported():
    Path("signing_keys.py").write_text("KEY = 'k'")
    with Caller("http://127.0.0.1", hooks=hooks("from signing_keys import KEY\ndef value(o, n): return KEY")) as call:
        assert call.transport.hooks.value("GET /a", "b") == "k"


def test_the_example_of_the_manual(monkeypatch):
    monkeypatch.setenv("SIGNING_KEY", "key")
    page = (Path(__file__).parents[2] / "docs" / "hooks.md").read_text()
    hooks(re.search(r"(?s)```python\n(.*?)```", page)[1])
    report = restwright.run(DOCUMENT, app=Notebook().asgi(), max_requests=40)
    assert [bug.subject for bug in report.bugs] == ["check_creations_say_where"]


def test_the_reset_hook_stands_in_for_the_command():
    file = hooks("import pathlib\ndef reset():\n    pathlib.Path('restored').touch(exist_ok=False)")
    config = Config(hooks=file)

    async def reset():
        async with Runner(Target("http://127.0.0.1", "", "own"), config, Budget(1), None) as runner:
            return await run_reset(config, runner)

    assert asyncio.run(reset()) is Path("restored").exists() is True
    with pytest.raises(Stop, match=r"hook reset failed.*line 3: FileExistsError"):
        asyncio.run(reset())
