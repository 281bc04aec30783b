"""`restwright.run(..., app=app)` and `restwright.check`."""

import asyncio
import itertools
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from starlette.applications import Starlette

import restwright
from tests.in_process.apps import DOCUMENT, Notebook
from tests.logins.front import Server

QUICK = {"max_requests": 120}
ONE_READ = {"openapi": "3.0.3", "paths": {"/feed": {"get": {"responses": {200: {}}}}}}


@pytest.mark.parametrize("spec", ["/openapi.json", DOCUMENT], ids=["served", "dict"])
@pytest.mark.parametrize("kind", ["asgi", "wsgi"])
def test_a_correct_application_passes_and_is_left_as_it_was(kind, spec):
    notebook = Notebook()
    report = restwright.check(spec, app=getattr(notebook, kind)(), **QUICK)
    assert [result.succeeded for result in report.operations] == [True] * 4
    assert (report.created > 0, notebook.notes, list(Path().iterdir())) == (True, {}, [])
    assert notebook.events == (["startup", "shutdown"] if kind == "asgi" else [])
    assert "restwright application" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize("kind", ["asgi", "wsgi", "wsgi_that_only_logs"])
def test_an_exception_is_a_crash_with_its_traceback(kind):
    with pytest.raises(AssertionError) as failure:
        restwright.check(DOCUMENT, app=getattr(Notebook(crashes=True), kind)(), **QUICK)
    message = str(failure.value)
    assert "BUG  crash  GET /notes/{id}" in message
    assert "KeyError" in message
    assert 'apps.py", line' in message
    assert "self.notes[key]" in message
    assert "starlette" not in message


def test_fail_on_never_passes_with_the_bug_in_the_report():
    report = restwright.check(DOCUMENT, app=Notebook(crashes=True).asgi(), fail_on="never", **QUICK)
    assert "crash" in [bug.check for bug in report.bugs]


def test_the_assertion_fails_while_the_service_is_down():
    with Server(None) as stopped:
        pass
    with pytest.raises(AssertionError, match="Cannot connect"):
        restwright.check(DOCUMENT, url=stopped.url)


def test_a_failed_startup_is_named():
    @asynccontextmanager
    async def lifespan(app):
        raise ConnectionError("no database")
        yield

    with pytest.raises(restwright.RestwrightError, match=r"(?s)startup failed.*no database"):
        restwright.run(DOCUMENT, app=Starlette(lifespan=lifespan))


@pytest.mark.parametrize("app", [Notebook, "main:app", lambda: None], ids=["class", "text", "factory"])
def test_what_is_no_application_is_refused(app):
    with pytest.raises(restwright.RestwrightError, match="no ASGI or WSGI application"):
        restwright.run(DOCUMENT, app=app)


async def asgi_feed(scope, receive, send):
    assert scope["type"] == "http"  # it has no lifespan
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]})
    while True:
        await send({"type": "http.response.body", "body": b"data: 1\n\n", "more_body": True})
        await asyncio.sleep(0.05)


def wsgi_feed(environ, start_response):
    start_response("200 OK", [("Content-Type", "text/event-stream")])
    return itertools.repeat(b"data: 1\n\n" * 10_000)


@pytest.mark.parametrize("app", [asgi_feed, wsgi_feed])
def test_an_endless_body_is_ended(app):
    report = restwright.check(ONE_READ, app=app, max_requests=2)
    assert any("a body of GET /feed" in gap for gap in report.not_checked)
    for thread in threading.enumerate():
        if thread.name.startswith("WSGI"):
            thread.join(10)
            assert not thread.is_alive()


def test_an_application_that_hangs_does_not_hang_the_run():
    async def app(scope, receive, send):
        if scope["type"] == "http":
            await asyncio.Event().wait()

    Path("restwright.toml").write_text("timeout = 0.2")
    assert restwright.run(ONE_READ, app=app).exit_status == 3
