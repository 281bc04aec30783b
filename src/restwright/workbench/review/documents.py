"""A project's document: reading it, keeping its revisions, and marking what a new one makes stale."""

import hashlib
import json
import re

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.spec import Api, Operation, parse_document, restore
from restwright.workbench.review.changes import affects, compare
from restwright.workbench.review.settings import check_address, config_of
from restwright.workbench.store import Endpoint, Mention, Project, Proposal, Revision, Script

_KEPT = 8
_parsed: dict[str, Api] = {}


def read(project: Project, document: str, filename: str = "") -> Api:
    """`document` is the text itself or its address. It is never a path: the server's disk is not the reviewer's."""
    if not document.strip():
        raise RestwrightError("The document is missing or empty.", "Give its address, or choose its file.")
    if re.fullmatch(r"https?://\S+", address := document.strip(), re.I):
        check_address(address)
        return load_document(address, config_of(project))
    return parse_document(document.removeprefix("\ufeff"), filename or "the document")


def latest(db: Session, project: Project) -> Revision:
    return db.scalars(select(Revision).filter_by(project_id=project.id).order_by(Revision.id.desc()).limit(1)).one()


def api_of(db: Session, project: Project) -> Api:
    revision = latest(db, project)
    if (api := _parsed.get(revision.digest)) is None:
        if len(_parsed) >= _KEPT:
            _parsed.clear()
        api = _parsed[revision.digest] = restore(revision.files, revision.source)
    return api


def adopt(db: Session, project: Project, api: Api, previous: Api | None = None) -> Revision:
    """Make `api` the project's document. All review work stays; what a change affects becomes stale."""
    changes = compare(previous, api) if previous else []
    digest = hashlib.sha256(json.dumps([api.source, api.files]).encode()).hexdigest()
    revision = Revision(project_id=project.id, source=api.source, digest=digest, files=api.files, changes=changes)
    db.add(revision)
    known = {row.name: row for row in db.scalars(select(Endpoint).filter_by(project_id=project.id))}
    for row in known.values():
        row.removed = row.name not in api.operations
    for position, operation in enumerate(api.operations.values()):
        row = known.get(operation.name) or Endpoint(project_id=project.id, name=operation.name)
        row.position, row.section, row.summary = position, _section(operation), operation.summary[:200]
        row.codes = sorted(code for code in operation.responses if code.isdecimal())
        db.add(row)
    db.flush()
    changed = [known[change["operation"]].id for change in changes if affects(change) and change["operation"] in known]
    affected = select(Mention.scenario_id).where(Mention.operation_id.in_(changed))
    db.execute(update(Proposal).where(Proposal.id.in_(affected)).values(stale=True))
    db.execute(update(Script).where(Script.scenario_id.in_(affected)).values(stale=True))
    return revision


def endpoints(db: Session, project: Project) -> dict[str, Endpoint]:
    """The operations of the present document, in its order."""
    rows = db.scalars(select(Endpoint).filter_by(project_id=project.id, removed=False).order_by(Endpoint.position))
    return {row.name: row for row in rows}


def _section(operation: Operation) -> str:
    segments = (s for s in operation.path.split("/") if s and not re.fullmatch(r"api|v\d[\w.]*|\{.*", s))
    return operation.tags[0] if operation.tags else next(segments, "/")
