"""A project's document: reading it, keeping its revisions, and applying a new one."""

import hashlib
import json
import re

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from restwright.config import Config
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.runner import selected
from restwright.spec import Api, Operation, parse_document, restore
from restwright.workbench.review import staleness
from restwright.workbench.review.changes import Change, compare, shape
from restwright.workbench.review.renaming import Renaming
from restwright.workbench.review.settings import check_address, download_config
from restwright.workbench.store import Endpoint, Project, Revision

_KEPT = 8
_parsed: dict[str, Api] = {}


def read(project: Project, document: str, filename: str = "") -> Api:
    """`document` is the text itself or its address. It is never a path: the server's disk is not the reviewer's."""
    if not document.strip():
        raise RestwrightError("The document is missing or empty.", "Give its address, or choose its file.")
    if re.fullmatch(r"https?://\S+", address := document.strip(), re.I):
        check_address(address)
        return load_document(address, download_config(project))
    return parse_document(document.removeprefix("\ufeff"), filename or "the document")


def revisions(project: Project, applied: bool = True) -> Select[Revision]:
    """The newest first."""
    return select(Revision).filter_by(project_id=project.id, applied=applied).order_by(Revision.id.desc())


def latest(db: Session, project: Project) -> Revision:
    return db.scalars(revisions(project).limit(1)).one()


def pending(db: Session, project: Project) -> Revision | None:
    return db.scalar(revisions(project, applied=False))


def api_of(db: Session, project: Project) -> Api:
    return api_in(latest(db, project))


def api_in(revision: Revision) -> Api:
    api = _parsed.get(revision.digest)
    if api is None:
        if len(_parsed) >= _KEPT:
            _parsed.clear()
        api = _parsed[revision.digest] = restore(revision.files, revision.source)
    return api


def offer(db: Session, project: Project, api: Api) -> Revision:
    """Keep a new version beside the project's document, with what it would change. It replaces an earlier offer."""
    discard(db, project)
    digest = hashlib.sha256(json.dumps([api.source, api.files]).encode()).hexdigest()
    revision = Revision(project_id=project.id, source=api.source, digest=digest, files=api.files, applied=False)
    revision.changes = [change.to_json() for change in _changes(db, project, api)]
    db.add(revision)
    db.flush()
    return revision


def discard(db: Session, project: Project) -> None:
    db.execute(delete(Revision).filter_by(project_id=project.id, applied=False))


def apply(db: Session, project: Project, revision: Revision) -> None:
    """Make it the project's document. All review work stays; what a change affects becomes stale."""
    api = api_in(revision)
    changes = _changes(db, project, api)
    revision.applied = True
    Renaming(changes).apply(db, project)
    known = {row.name: row for row in db.scalars(select(Endpoint).filter_by(project_id=project.id))}
    for row in known.values():
        row.removed = row.name not in api.operations
    for position, operation in enumerate(api.operations.values()):
        row = known.get(operation.name) or Endpoint(project_id=project.id, name=operation.name)
        row.position = position
        row.section = _section(operation)
        row.summary = operation.summary[:200]
        row.codes = sorted(code for code in operation.responses if code.isdecimal())
        db.add(row)
    db.flush()
    staleness.mark(db, project, changes)


def _changes(db: Session, project: Project, api: Api) -> list[Change]:
    present = db.scalar(revisions(project).limit(1))
    return compare(api_in(present), api) if present else []


def no_longer_excluded(old: Api, new: Api, config: Config) -> list[str]:
    """A pattern in the settings may stop matching when a path variable is renamed."""
    excluded = set(map(shape, old.operations)) - {shape(operation.name) for operation in selected(old, config)}
    return [operation.name for operation in selected(new, config) if shape(operation.name) in excluded]


def changes_since(db: Session, project: Project, revision: Revision) -> list[Change]:
    """For a job that began with an earlier version."""
    present = latest(db, project)
    return [] if present.id == revision.id else compare(api_in(revision), api_in(present))


def endpoints(db: Session, project: Project) -> dict[str, Endpoint]:
    """The operations of the present document, in its order."""
    rows = db.scalars(select(Endpoint).filter_by(project_id=project.id, removed=False).order_by(Endpoint.position))
    return {row.name: row for row in rows}


def _section(operation: Operation) -> str:
    segments = (s for s in operation.path.split("/") if s and not re.fullmatch(r"api|v\d[\w.]*|\{.*", s))
    return operation.tags[0] if operation.tags else next(segments, "/")
