"""Scripts."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from restwright.workbench.review import checkers, scripts
from restwright.workbench.store import Proposal, Script, fetch
from restwright.workbench.web.api.shapes import Id, Input, Output, Page, Paged, Review, Reviewed, State, Version
from restwright.workbench.web.context import Db, InProject

router = APIRouter(prefix="/projects/{project_id}", tags=["scripts"])
Code = Annotated[str, Field(min_length=1, max_length=200_000)]


class NewScript(Input):
    scenario_id: Id
    code: Code | None = None
    """By default an outline of the scenario, to fill in."""


class Correction(Input):
    checker: Literal["types", "operations", "statuses"]
    ok: bool


class ScriptChange(Input):
    version: Version
    code: Code | None = None
    state: State | None = None
    correction: Correction | None = Field(default=None, json_schema_extra={"writeOnly": True})
    """The reviewer's answer in place of a checker's. It holds until the code changes."""
    ignores_steps: bool | None = None
    """False says that the code follows its scenario's edited steps."""


class Judgement(Output):
    ok: bool | None
    by: Literal["code", "model", "reviewer"]
    notes: list[str]


class ScriptView(Output):
    id: int
    version: int
    scenario_id: int
    origin: Literal["built-in", "model", "person"]
    state: State
    stale: bool
    ignores_steps: bool
    missing_user: str
    """A user that it logs in as, and that the project no longer has."""
    code: str
    original: str
    distance: int
    """The Levenshtein distance from `original` to `code`."""
    outcome: Literal["", "passed", "failed", "error", "xfailed", "xpassed", "skipped"]
    ran: float | None
    """When the outcome was seen, in Unix time."""
    checks: dict[str, Judgement]


class Source(Input):
    code: Annotated[str, Field(max_length=200_000)]


class Syntax(Output):
    ok: bool
    line: int = 0
    message: str = ""


class Execution(Output):
    output: str
    traffic: list[dict[str, Any]]


@router.get("/scripts", response_model=Page[ScriptView])
def list_scripts(
    db: Db,
    project: InProject,
    window: Paged,
    state: State | None = None,
    scenario_id: Id | None = None,
) -> Any:
    query = scripts.listing(project, state)
    return window.of(db, query.where(Script.scenario_id == scenario_id) if scenario_id else query)


@router.post("/scripts", response_model=ScriptView, status_code=201)
def add_script(db: Db, project: InProject, body: NewScript) -> Any:
    return scripts.add_own(db, project, fetch(db, Proposal, body.scenario_id, project), body.code)


@router.get("/scripts/{script_id}", response_model=ScriptView)
def read_script(db: Db, project: InProject, script_id: int) -> Any:
    return fetch(db, Script, script_id, project)


@router.get("/scripts/{script_id}/execution", response_model=Execution)
def read_execution(db: Db, project: InProject, script_id: int) -> Any:
    """The failures, requests and responses of the script's last run."""
    return fetch(db, Script, script_id, project)


@router.patch("/scripts/{script_id}", response_model=ScriptView)
def change_script(db: Db, project: InProject, script_id: int, body: ScriptChange) -> Any:
    """New code forks the script from its scenario. The original is kept."""
    scripts.change(db, project, row := fetch(db, Script, script_id, project), **body.given())
    return row


@router.delete("/scripts/{script_id}", status_code=204)
def remove_script(db: Db, project: InProject, script_id: int) -> None:
    db.delete(fetch(db, Script, script_id, project))


@router.patch("/scripts", response_model=Reviewed)
def review_scripts(db: Db, project: InProject, body: Review) -> Any:
    return body.apply(db, Script, project)


@router.post("/syntax", response_model=Syntax)
def check_syntax(project: InProject, body: Source) -> Any:
    """The code is compiled, and neither run nor stored."""
    error = checkers.syntax_error(body.code)
    return {"ok": False, "line": error.lineno or 1, "message": error.msg} if error else {"ok": True}
