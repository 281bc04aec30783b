"""The pages. Each shows one subject: its context, its summary, and the tasks that derive from it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from sqlalchemy import Select, func, select

from restwright.discovery.fields import body_schema
from restwright.runner import Target
from restwright.workbench.jobs import queue
from restwright.workbench.review import documents, findings, metrics, scenarios, scripts
from restwright.workbench.review.settings import public_config, unset_variables
from restwright.workbench.store import ACTIVE, Endpoint, Job, Project, Proposal, Script, Triage, Worker, fetch
from restwright.workbench.web import graph
from restwright.workbench.web.api.shapes import Window
from restwright.workbench.web.context import Db, InProject
from restwright.workbench.web.rendering import render

router = APIRouter()
PAGE_SIZE = 50


@dataclass
class View:
    """What every page of a project has: the tree, the jobs under way, and the filters of its list."""

    request: Request
    db: Db
    project: InProject
    page: Annotated[int, Query(ge=1, le=10**6)] = 1
    state: Annotated[str, Query(max_length=20)] = ""
    q: Annotated[str, Query(max_length=200)] = ""

    def __post_init__(self) -> None:
        # Jobs are read first: a page that shows a job as ended must also show its results.
        jobs = queue.listing(self.project)
        self.under_way = self.db.scalars(jobs.where(Job.state.in_(ACTIVE))).all()[::-1]
        self.last_job = self.db.scalar(jobs.limit(1))
        self.document = documents.api_of(self.db, self.project)
        self.config = public_config(self.project)
        self.endpoints = documents.endpoints(self.db, self.project)
        self.progress = metrics.progress(self.db, self.project)

    def paged(self, query: Select[Any]) -> dict[str, Any]:
        return Window(PAGE_SIZE, PAGE_SIZE * (self.page - 1)).of(self.db, query)

    def scenario_list(self, kind: str | None, operation: int | None = None) -> dict[str, Any]:
        listed = self.paged(scenarios.listing(self.project, kind, operation, self.state, self.q))
        return listed | {"tallies": metrics.of_scenarios(self.db, self.project, [row.id for row in listed["items"]])}

    def tally_of(self, row: Proposal) -> metrics.Tally:
        return metrics.of_scenarios(self.db, self.project, [row.id])[row.id]

    def show(self, template: str, **values: Any) -> Response:
        sections = defaultdict(list)
        for endpoint in self.endpoints.values():
            sections[endpoint.section].append(endpoint)
        shared: dict[str, Any] = {
            "project": self.project,
            "home": f"/projects/{self.project.id}",
            "api": f"/api/projects/{self.project.id}",
            "view": self,
            "page_size": PAGE_SIZE,
            "progress": self.progress,
            "sections": sections,
            "model": self.config.model.name,
            "target": Target.of(self.document, self.config),
            "workers": self.db.scalar(select(func.count()).where(Worker.takes_jobs)),
            "endpoint": None,
            "scenario": None,
        }
        return render(self.request, template, **shared | values)


InView = Annotated[View, Depends()]


@router.get("/")
def projects(request: Request, db: Db) -> Response:
    return render(request, "projects", projects=db.scalars(select(Project).order_by(Project.id)).all())


@router.get("/projects/{project_id}")
def overview(view: InView) -> Response:
    db, project = view.db, view.project
    codes = metrics.statuses(db, project, list(view.endpoints.values()))
    return view.show(
        "overview",
        users=list(view.config.users),
        unset=unset_variables(project),
        codes=codes,
        quality=metrics.quality(db, project, view.progress, codes),
    )


@router.get("/projects/{project_id}/document")
def document(view: InView) -> Response:
    revision = documents.latest(view.db, view.project)
    return view.show("document", document=view.document, revision=revision, picture=graph.picture(view.document))


@router.get("/projects/{project_id}/operations")
def operations(view: InView) -> Response:
    query = select(Endpoint).filter_by(project_id=view.project.id).order_by(Endpoint.removed, Endpoint.position)
    listed = view.paged(query.where(Endpoint.name.icontains(view.q, autoescape=True)))
    return view.show("operations", listed=listed, codes=metrics.statuses(view.db, view.project, listed["items"]))


@router.get("/projects/{project_id}/operations/{operation_id}")
def operation(view: InView, operation_id: int, kind: Literal["unit", "system"] = "unit") -> Response:
    endpoint = fetch(view.db, Endpoint, operation_id, view.project)
    described = view.document.operations.get(endpoint.name)
    return view.show(
        "operation",
        endpoint=endpoint,
        operation=described,
        body=described and body_schema(described),
        kind=kind,
        listed=view.scenario_list(kind, endpoint.id),
        codes=metrics.statuses(view.db, view.project, [endpoint])[endpoint.name],
        picture=graph.picture(view.document, endpoint.name),
    )


@router.get("/projects/{project_id}/scenarios")
def scenario_list(view: InView, kind: Literal["unit", "system"] | None = None) -> Response:
    return view.show("scenarios", kind=kind, listed=view.scenario_list(kind))


@router.get("/projects/{project_id}/scenarios/{scenario_id}")
def scenario(view: InView, scenario_id: int) -> Response:
    row = fetch(view.db, Proposal, scenario_id, view.project)
    return view.show(
        "scenario",
        scenario=row,
        endpoint=row.endpoint,
        tally=view.tally_of(row),
        finding=findings.by_key(view.db, view.project, row.finding),
        listed=view.paged(scripts.listing(view.project, view.state).where(Script.scenario_id == row.id)),
    )


@router.get("/projects/{project_id}/scripts")
def script_list(view: InView) -> Response:
    return view.show("scripts", listed=view.paged(scripts.listing(view.project, view.state, view.q)))


@router.get("/projects/{project_id}/scripts/{script_id}")
def script(view: InView, script_id: int) -> Response:
    row = fetch(view.db, Script, script_id, view.project)
    following = view.db.scalar(scripts.listing(view.project).where(Script.id > row.id).limit(1))
    return view.show("script", script=row, scenario=row.scenario, endpoint=row.scenario.endpoint, following=following)


@router.get("/projects/{project_id}/findings")
def finding_list(view: InView) -> Response:
    query = findings.listing(view.project, view.state).where(Triage.summary.icontains(view.q, autoescape=True))
    return view.show("findings", listed=view.paged(query))


@router.get("/projects/{project_id}/findings/{finding_id}")
def finding(view: InView, finding_id: int) -> Response:
    row = fetch(view.db, Triage, finding_id, view.project)
    return view.show("finding", row=row, finding=findings.finding_of(row))


@router.get("/projects/{project_id}/jobs")
def job_list(view: InView) -> Response:
    return view.show("jobs", listed=view.paged(queue.listing(view.project)))


@router.get("/projects/{project_id}/jobs/{job_id}")
def job(view: InView, job_id: int) -> Response:
    return view.show("job", job=fetch(view.db, Job, job_id, view.project))


@router.get("/projects/{project_id}/settings")
def settings(view: InView) -> Response:
    return view.show("settings", unset=unset_variables(view.project))
