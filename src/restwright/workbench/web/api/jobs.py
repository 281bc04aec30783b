"""Jobs."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import Field

from restwright.workbench.jobs import journals, queue
from restwright.workbench.review import documents, scenarios
from restwright.workbench.store import Job, fetch
from restwright.workbench.web.api.shapes import MOST_AT_ONCE, Id, Input, Note, Output, Page, Paged
from restwright.workbench.web.context import Db, InProject

router = APIRouter(prefix="/projects/{project_id}", tags=["jobs"])
Kind = Literal["propose", "script", "execute", "run", "record", "diff", "clean"]


class NewJob(Input):
    kind: Kind
    """Propose scenarios, write their scripts, execute scripts, make a full run, record a baseline, compare the
    service with it, or remove the records that jobs left."""
    operations: list[str] = Field(default_factory=list, max_length=MOST_AT_ONCE)
    """Only the scenarios of these operations. By default all."""
    level: Literal["all", "unit", "system"] = "all"
    scenarios: list[Id] = Field(default_factory=list, max_length=MOST_AT_ONCE)
    """Only these scenarios. `propose` asks for others in their place."""
    scripts: list[Id] = Field(default_factory=list, max_length=MOST_AT_ONCE)
    """For `execute`. By default the accepted scripts."""
    comment: Note = ""
    """For `propose`: what the model should do differently."""


class JobView(Output):
    id: int
    kind: Kind | Literal["import"]
    state: Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]
    cancelling: bool
    attempt: int
    worker: str
    phase: str
    done: int
    total: int
    summary: str
    warnings: list[str]
    log: list[str]


class LeftoverView(Output):
    id: int
    job_id: int
    address: str
    removable: bool


@router.get("/jobs", response_model=Page[JobView])
def list_jobs(db: Db, project: InProject, window: Paged) -> Any:
    return window.of(db, queue.listing(project))


@router.post("/jobs", response_model=JobView, status_code=201)
def start_job(request: Request, db: Db, project: InProject, body: NewJob) -> Any:
    scenarios.check_names(body.operations, documents.endpoints(db, project))
    return request.app.state.queue.submit(db, project, body.kind, body.model_dump(exclude={"kind"}))


@router.get("/jobs/{job_id}", response_model=JobView)
def read_job(db: Db, project: InProject, job_id: int) -> Any:
    return fetch(db, Job, job_id, project)


@router.post("/jobs/{job_id}/cancel", response_model=JobView)
def cancel_job(request: Request, db: Db, project: InProject, job_id: int) -> Any:
    job = fetch(db, Job, job_id, project)
    request.app.state.queue.cancel(db, job)
    return job


@router.get("/leftovers", response_model=Page[LeftoverView])
def list_leftovers(db: Db, project: InProject, window: Paged) -> Any:
    """The records that jobs left in the service. A job of the kind `clean` removes them."""
    return window.of(db, journals.leftovers(project))


@router.delete("/leftovers", status_code=204)
def forget_leftovers(db: Db, project: InProject) -> None:
    """They stay in the service."""
    journals.forget_leftovers(db, project)
