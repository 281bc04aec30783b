"""The pages. Each shows one subject: its context, its summary, and the tasks that derive from it."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import joinedload

from restwright.discovery.fields import body_schema
from restwright.runner import Target
from restwright.workbench.jobs import journals, queue
from restwright.workbench.review import baselines, beliefs, checkers, documents, findings, history, metrics, scripts
from restwright.workbench.review.classifying import earned_title
from restwright.workbench.store import (
    Baseline,
    Endpoint,
    Job,
    Project,
    Proposal,
    Revision,
    Script,
    Sighting,
    Triage,
    fetch,
)
from restwright.workbench.web import graph
from restwright.workbench.web.context import Db
from restwright.workbench.web.rendering import render
from restwright.workbench.web.view import InView

router = APIRouter()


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
        standing=history.standing(db, project),
        trend=history.trend(db, project),
        codes=codes,
        quality=metrics.quality(db, project, view.progress, codes),
    )


@router.get("/projects/{project_id}/document")
def document(view: InView, version: int | None = None) -> Response:
    db, project = view.db, view.project
    pending = documents.pending(db, project)
    offered = documents.api_in(pending) if pending else None
    changing = db.scalars(documents.revisions(project).where(Revision.changes != [])).all()
    return view.show(
        "document",
        document=view.document,
        revision=documents.latest(db, project),
        pending=pending,
        pending_target=offered and Target.of(offered, view.config),
        freed=offered and documents.no_longer_excluded(view.document, offered, view.config),
        changing=changing,
        shown=fetch(db, Revision, version, project) if version else next(iter(changing), None),
        picture=graph.picture(view.document),
    )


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
    return view.show(
        "script",
        script=row,
        scenario=row.scenario,
        endpoint=row.scenario.endpoint,
        following=following,
        syntax_error=checkers.syntax_error(row.code),
    )


@router.get("/projects/{project_id}/findings")
def finding_list(view: InView) -> Response:
    return view.show(
        "findings",
        listed=view.paged(findings.listing(view.project, view.state, view.status, view.q)),
        standing=history.standing(view.db, view.project),
        trend=history.trend(view.db, view.project),
    )


@router.get("/projects/{project_id}/findings/{finding_id}")
def finding(view: InView, finding_id: int) -> Response:
    row = fetch(view.db, Triage, finding_id, view.project)
    found = findings.finding_of(row)
    title = earned_title(found.scenario, shows_a_bug=True) if found.scenario.steps else found.scenario.title
    return view.show("finding", row=row, finding=found, title=title)


@router.get("/projects/{project_id}/facts")
def facts(view: InView) -> Response:
    listed = view.window.of_list(beliefs.entries(view.project, view.state, view.q))
    return view.show("facts", listed=listed, obstacles=beliefs.obstacles(view.endpoints), id_of=beliefs.id_of)


@router.get("/projects/{project_id}/baseline")
def baseline(view: InView) -> Response:
    listed = view.paged(baselines.differences(view.project))
    return view.show("baseline", baseline=view.db.get(Baseline, view.project.id), listed=listed)


@router.get("/projects/{project_id}/jobs")
def job_list(view: InView) -> Response:
    return view.show("jobs", listed=view.paged(queue.listing(view.project)))


@router.get("/projects/{project_id}/jobs/{job_id}")
def job(view: InView, job_id: int) -> Response:
    row = fetch(view.db, Job, job_id, view.project)
    shown = select(Sighting).filter_by(job_id=row.id).options(joinedload(Sighting.finding)).order_by(Sighting.id)
    return view.show(
        "job",
        job=row,
        sightings=view.db.scalars(shown).all(),
        leftovers=view.db.scalars(journals.leftovers(view.project).filter_by(job_id=row.id)).all(),
    )


@router.get("/projects/{project_id}/leftovers")
def leftovers(view: InView) -> Response:
    return view.show("leftovers", listed=view.paged(journals.leftovers(view.project)))


@router.get("/projects/{project_id}/settings")
def settings(view: InView) -> Response:
    return view.show("settings")
