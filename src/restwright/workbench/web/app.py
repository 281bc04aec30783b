"""The application, its answers to errors, and the server."""

import socket
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import IntegrityError, OperationalError
from sqlalchemy.orm.exc import StaleDataError
from starlette.exceptions import HTTPException

from restwright.errors import RestwrightError
from restwright.workbench.errors import Conflict, NotFound
from restwright.workbench.jobs.queue import Queue
from restwright.workbench.store import Store
from restwright.workbench.web import pages
from restwright.workbench.web.api import baselines, facts, findings, jobs, projects, scenarios, scripts
from restwright.workbench.web.api.shapes import PROBLEMS
from restwright.workbench.web.rendering import problem
from restwright.workbench.web.security import Access, Gate


def create_app(store: Store, queue: Queue, access: Access) -> Gate:
    app = FastAPI(
        title="restwright workbench",
        version=version("restwright"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.store, app.state.queue = store, queue
    documented_token = Depends(HTTPBearer(auto_error=False))  # the gate enforces it
    for module in (projects, scenarios, scripts, findings, facts, baselines, jobs):
        app.include_router(module.router, prefix="/api", dependencies=[documented_token], responses=PROBLEMS)
    app.include_router(pages.router, include_in_schema=False)
    app.mount("/editor", StaticFiles(packages=[("django_ace", "static/django_ace/ace")]))  # nothing of it is imported
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    handled = (RestwrightError, RequestValidationError, HTTPException, IntegrityError, StaleDataError, OperationalError)
    for kind in (*handled, Exception):
        app.add_exception_handler(kind, _answer_error)
    return Gate(app, access)


def _answer_error(request: Request, error: Exception) -> Response:
    response = problem(request, *_explain(error))
    response.headers.update((error.headers or {}) if isinstance(error, HTTPException) else {})  # the Allow of a 405
    return response


def _explain(error: Exception) -> tuple[int, str, str]:
    match error:
        case RestwrightError():
            return {NotFound: 404, Conflict: 409}.get(type(error), 422), error.message, error.tip
        case RequestValidationError():  # its own text would repeat the input, which may be a pasted credential
            problems = (f"{'.'.join(map(str, e['loc'][1:] or e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            return 422, f"{'; '.join(problems)}.", "Correct it and try again."
        case HTTPException():
            return error.status_code, f"{error.detail.rstrip('.')}.", ""
        case IntegrityError() | StaleDataError():
            return 409, "Someone else changed this at the same moment. Nothing was saved.", "Try again."
        case OperationalError():
            return 503, "The database cannot be reached.", "Try again when it is back."
    return 500, "restwright failed.", "Please report this; the server's output shows where."


def serve(app: Gate, listener: socket.socket) -> None:
    """Until Ctrl-C or SIGTERM. There is no access log, since a link holds the token."""
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=5
    )
    uvicorn.Server(config).run([listener])
