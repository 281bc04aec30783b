"""Creating and changing projects."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from restwright.engine.rule_checks import rules_for
from restwright.errors import RestwrightError
from restwright.runner import Target, selected
from restwright.spec import Api
from restwright.workbench.errors import Conflict
from restwright.workbench.review import documents, findings, scripts, suite
from restwright.workbench.review.settings import check_settings, public_config
from restwright.workbench.store import Job, Project, Revision, advance, lock


def create(db: Session, document: str, filename: str = "", **fields: Any) -> Project:
    project = Project(**fields)
    check_settings(project)
    api = documents.read(project, document, filename)
    project.name = project.name or api.title.strip()[:200] or "Unnamed API"
    project.url = project.url or api.origin or ""
    _check(project, api)
    db.add(project)
    db.flush()
    documents.apply(db, project, documents.offer(db, project, api))
    return project


def change(db: Session, project: Project, version: int, **fields: Any) -> None:
    advance(db, project, version)
    api = documents.api_of(db, project)
    clients_before = suite.clients(project)
    for name, value in fields.items():
        setattr(project, name, value)
    check_settings(project)
    _check(project, api)
    if suite.clients(project) != clients_before:
        scripts.mark_missing_users(db, project, clients_before)


def offer(db: Session, project: Project, document: str, filename: str = "") -> Revision:
    api = documents.read(project, document, filename)
    lock(db, project)
    return documents.offer(db, project, api)


def apply(db: Session, project: Project, revision: Revision) -> None:
    lock(db, project)
    db.refresh(revision)
    if revision.applied:
        raise Conflict("This version is already applied.", "Look at the document's page again.")
    documents.apply(db, project, revision)


def revise(db: Session, project: Project, document: str, filename: str = "") -> Revision:
    """Both steps at once."""
    revision = offer(db, project, document, filename)
    apply(db, project, revision)
    return revision


def remove(db: Session, project: Project) -> None:
    if db.scalar(select(Job.id).filter_by(project_id=project.id, state="running").limit(1)):
        raise Conflict("A job of this project is running.", "Cancel it first, so that it can clean up.")
    db.delete(project)


def _check(project: Project, api: Api) -> None:
    if not project.url:
        raise RestwrightError(
            "The service's address is missing.",
            "Give it, such as http://127.0.0.1:8000. The hosts that a document names are never called.",
        )
    config = public_config(project)
    Target.of(api, config)
    selected(api, config)
    rules_for(api, config, findings.parse_rules(project.rules))
