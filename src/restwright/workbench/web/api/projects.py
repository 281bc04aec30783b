"""Projects, their documents, their metrics and the suite."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field
from sqlalchemy import select

from restwright.workbench.review import documents, metrics, projects, suite
from restwright.workbench.store import Endpoint, Project
from restwright.workbench.web.api.shapes import Input, Output, Page, Paged, Version, download
from restwright.workbench.web.context import Db, InProject

router = APIRouter(prefix="/projects", tags=["projects"])
Name = Annotated[str, Field(max_length=200)]
Address = Annotated[str, Field(max_length=2000, examples=["http://127.0.0.1:8000"])]
Toml = Annotated[str, Field(max_length=1_000_000, examples=["# TOML"])]
Writes = Literal["default", "none", "own", "any"]
Lanes = Annotated[int, Field(ge=1, le=16)]
_PETS = '{"openapi": "3.1.0", "info": {"title": "Pets"}, "paths": {"/pets": {"get": {}}}}'


class User(Input):
    """Sends `header: scheme $variable`. The first user acts; the second tries the boundaries."""

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$", examples=["alice"])
    variable: str = Field(pattern=r"^[A-Z_][A-Z0-9_]{0,63}$", examples=["ALICE_TOKEN"])
    """The name of the environment variable that holds the credential."""
    header: str = Field(default="Authorization", pattern=r"^[A-Za-z0-9_-]{1,64}$")
    scheme: str = Field(default="Bearer", pattern=r"^[A-Za-z]{0,12}$")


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


class Change(Output):
    operation: str
    change: Literal["added", "removed", "changed", "reworded"]
    details: list[str]


class DocumentView(Output):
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
def create_project(db: Db, body: NewProject) -> Any:
    return projects.create(db, **body.given())


@router.get("/{project_id}", response_model=ProjectView)
def read_project(project: InProject) -> Any:
    return project


@router.patch("/{project_id}", response_model=ProjectView)
def change_project(db: Db, project: InProject, body: ProjectChange) -> Any:
    projects.change(db, project, **body.given())
    return project


@router.delete("/{project_id}", status_code=204)
def remove_project(db: Db, project: InProject) -> None:
    projects.remove(db, project)


@router.get("/{project_id}/document", response_model=DocumentView)
def read_document(db: Db, project: InProject) -> Any:
    return documents.latest(db, project)


@router.put("/{project_id}/document", response_model=DocumentView)
def replace_document(db: Db, project: InProject, body: Document) -> Any:
    """Scenarios and scripts that use a changed or removed operation become stale."""
    return projects.revise(db, project, **body.given())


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
