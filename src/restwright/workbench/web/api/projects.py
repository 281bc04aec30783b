"""Projects, their documents, their metrics and the suite."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field
from sqlalchemy import select

from restwright.workbench.jobs import models
from restwright.workbench.review import documents, metrics, projects, suite
from restwright.workbench.store import Endpoint, Project, Revision, fetch
from restwright.workbench.web.api.shapes import Input, Output, Page, Paged, Typed, Version, download
from restwright.workbench.web.context import Db, InProject

router = APIRouter(prefix="/projects", tags=["projects"])
Name = Annotated[Typed, Field(max_length=200)]
Address = Annotated[Typed, Field(max_length=2000, examples=["http://127.0.0.1:8000"])]
Toml = Annotated[str, Field(max_length=1_000_000, examples=["# TOML"])]
Writes = Literal["default", "none", "own", "any"]
Lanes = Annotated[int, Field(ge=1, le=16)]
_PETS = '{"openapi": "3.1.0", "info": {"title": "Pets"}, "paths": {"/pets": {"get": {}}}}'


class User(Input):
    """Sends `header: scheme $variable`. The first user acts; the others try the boundaries."""

    name: Typed = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$", examples=["alice"])
    variable: Typed = Field(pattern=r"^[A-Z_][A-Z0-9_]{0,63}$", examples=["ALICE_TOKEN"])
    """The name of the environment variable that holds the credential."""
    header: Typed = Field(default="Authorization", pattern=r"^[A-Za-z0-9_-]{1,64}$")
    scheme: Typed = Field(default="Bearer", pattern=r"^[A-Za-z]{0,12}$")


class Document(Input):
    document: str = Field(examples=[_PETS], json_schema_extra={"writeOnly": True})
    """The text of an OpenAPI document, or its http(s) address."""
    filename: Name = Field(default="", json_schema_extra={"writeOnly": True})


class NewProject(Document):
    name: Name = ""
    """By default the document's title."""
    url: Address = ""
    """The service. By default the origin that served the document."""
    writes: Writes = "default"
    users: list[User] = Field(default_factory=list, max_length=10)
    settings: Toml = ""
    """Further keys of restwright.toml."""
    rules: Toml = ""
    parallel_jobs: Lanes = 1


class ProjectChange(Input):
    version: Version
    name: Annotated[Name, Field(min_length=1)] | None = None
    url: Address | None = None
    writes: Writes | None = None
    users: Annotated[list[User], Field(max_length=10)] | None = None
    settings: Toml | None = None
    rules: Toml | None = None
    parallel_jobs: Lanes | None = None


class ProjectView(Output):
    id: int
    version: int
    name: str
    url: str
    writes: Writes
    users: list[User]
    settings: str
    rules: str
    parallel_jobs: int


class OperationView(Output):
    id: int
    name: str
    section: str
    summary: str
    codes: list[str]
    removed: bool
    reached: bool | None
    """By the latest full run."""
    obstacle: dict[str, str | None]
    """If it was not: the `reason`, the operation that it is `blocked_by`, and a `hint`."""


class Change(Output):
    operation: str
    """Empty for the document as a whole."""
    change: Literal["added", "removed", "changed", "renamed", "reworded"]
    details: list[str]
    breaking: list[str] = Field(default_factory=list)
    """Those of the details that may break a client."""


class DocumentView(Output):
    id: int
    applied: bool
    source: str
    changes: list[Change]
    """Against the document before this one."""


class Metrics(Output):
    unit: metrics.Tally
    system: metrics.Tally
    quality: metrics.Quality


@router.get("", response_model=Page[ProjectView])
def list_projects(db: Db, window: Paged) -> Any:
    return window.of(db, select(Project).order_by(Project.id))


@router.post("", response_model=ProjectView, status_code=201)
def create_project(request: Request, db: Db, body: NewProject) -> Any:
    project = projects.create(db, **body.given())
    _check_model(request, project)
    return project


def _check_model(request: Request, project: Project) -> None:
    """A provider and its key can be checked only where jobs run."""
    if request.app.state.queue.takes_jobs:
        models.check_provider(project)


@router.get("/{project_id}", response_model=ProjectView)
def read_project(project: InProject) -> Any:
    return project


@router.patch("/{project_id}", response_model=ProjectView)
def change_project(request: Request, db: Db, project: InProject, body: ProjectChange) -> Any:
    projects.change(db, project, **body.given())
    if body.settings is not None:
        _check_model(request, project)
    return project


@router.delete("/{project_id}", status_code=204)
def remove_project(db: Db, project: InProject) -> None:
    projects.remove(db, project)


@router.get("/{project_id}/document", response_model=DocumentView)
def read_document(db: Db, project: InProject) -> Any:
    return documents.latest(db, project)


@router.put("/{project_id}/document", response_model=DocumentView)
def replace_document(db: Db, project: InProject, body: Document) -> Any:
    """Load a version and apply it at once. The scenarios and scripts that a change affects become stale."""
    return projects.revise(db, project, **body.given())


@router.post("/{project_id}/revisions", response_model=DocumentView, status_code=201)
def offer_document(db: Db, project: InProject, body: Document) -> Any:
    """Load a version and list its changes. Nothing changes until it is applied."""
    return projects.offer(db, project, **body.given())


@router.post("/{project_id}/revisions/{revision_id}/apply", response_model=DocumentView)
def apply_document(db: Db, project: InProject, revision_id: int) -> Any:
    revision = fetch(db, Revision, revision_id, project)
    projects.apply(db, project, revision)
    return revision


@router.delete("/{project_id}/revisions/pending", status_code=204)
def discard_document(db: Db, project: InProject) -> None:
    documents.discard(db, project)


@router.get("/{project_id}/operations", response_model=Page[OperationView])
def list_operations(db: Db, project: InProject, window: Paged) -> Any:
    return window.of(db, select(Endpoint).filter_by(project_id=project.id).order_by(Endpoint.position, Endpoint.id))


@router.get("/{project_id}/metrics", response_model=Metrics)
def read_metrics(db: Db, project: InProject) -> Any:
    progress = metrics.progress(db, project)
    codes = metrics.statuses(db, project, list(documents.endpoints(db, project).values()))
    quality = metrics.quality(db, project, progress, codes)
    return {"unit": asdict(progress.all_unit), "system": asdict(progress.all_system), "quality": asdict(quality)}


@router.get("/{project_id}/suite", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def download_suite(db: Db, project: InProject) -> Response:
    """The accepted scripts of accepted scenarios, with what they need to run."""
    return download(suite.archive(db, project), "application/zip", "suite.zip")
