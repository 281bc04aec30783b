"""A project's baseline, and the differences that the latest comparison found."""

import time

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from restwright.scenario import Finding
from restwright.scenario.report import to_json
from restwright.workbench.errors import Conflict
from restwright.workbench.store import Baseline, Difference, Project

FILE = "restwright-baseline.json"


def of(db: Session, project: Project) -> Baseline:
    baseline = db.get(Baseline, project.id)
    if baseline is None:
        raise Conflict("The project has no baseline yet.", "Record one while the service behaves as it should.")
    return baseline


def keep(db: Session, project: Project, text: str) -> None:
    db.execute(delete(Difference).filter_by(project_id=project.id))
    db.merge(Baseline(project_id=project.id, recorded=time.time(), compared=None, text=text))


def differences(project: Project) -> Select[Difference]:
    return select(Difference).filter_by(project_id=project.id).order_by(Difference.id)


def keep_differences(db: Session, project: Project, findings: list[Finding]) -> None:
    """One that is still there keeps its row, which a person may be accepting at this moment."""
    of(db, project).compared = time.time()
    earlier = {row.finding["id"]: row for row in db.scalars(differences(project))}
    for finding in findings:
        row = earlier.pop(finding.id, None) or Difference(project_id=project.id)
        row.finding = to_json(finding)
        db.add(row)
    for row in earlier.values():
        db.delete(row)
