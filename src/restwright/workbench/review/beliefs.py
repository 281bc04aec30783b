"""What restwright believes about a project's service, what people corrected, and what keeps it from operations."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy.orm import Session

from restwright.facts.file import FORMAT, entry_of, fact_from
from restwright.scenario import Report
from restwright.workbench.errors import NotFound
from restwright.workbench.review import documents
from restwright.workbench.store import Endpoint, Project, lock

FILE = "restwright-facts.json"
Entry = dict[str, Any]  # a fact as a facts file holds it


@dataclass
class Obstacle:
    """An operation that was not reached, and those that could not be tried without it."""

    endpoint: Endpoint
    blocked: list[Endpoint] = field(default_factory=list)


def keep(db: Session, project: Project, report: Report) -> None:
    """From a full run."""
    db.get_one(Project, project.id).facts = [entry for entry in report.facts if entry["origin"] != "user"]
    results = {result.operation: result for result in report.operations}
    for name, endpoint in documents.endpoints(db, project).items():
        result = results.get(name)
        endpoint.reached = result.succeeded if result else None
        endpoint.obstacle = {}
        if result and not result.succeeded:
            endpoint.obstacle = {"reason": result.reason, "blocked_by": result.blocked_by, "hint": result.hint}


def obstacles(endpoints: dict[str, Endpoint]) -> list[Obstacle]:
    """What keeps the most out of reach comes first."""
    unreached = {name: row for name, row in endpoints.items() if row.reached is False}
    roots = {name: Obstacle(row) for name, row in unreached.items() if row.obstacle["blocked_by"] not in unreached}
    for name, row in unreached.items():
        if name not in roots and row.obstacle["blocked_by"] in roots:
            roots[row.obstacle["blocked_by"]].blocked.append(row)
        elif name not in roots:
            roots[name] = Obstacle(row)
    return sorted(roots.values(), key=lambda obstacle: -len(obstacle.blocked))


def id_of(entry: Entry) -> str:
    claim = json.dumps([entry["kind"], entry["subject"], entry["value"]], sort_keys=True)
    return hashlib.sha256(claim.encode()).hexdigest()[:12]


def entries(project: Project, state: str = "", text: str = "") -> list[Entry]:
    """People's corrections come first, and stand in place of the facts that they speak of."""
    corrected = [(entry["kind"], entry["subject"], entry["value"]) for entry in project.corrections]
    learned = [entry for entry in project.facts if (entry["kind"], entry["subject"], entry["value"]) not in corrected]
    found = [*project.corrections, *learned]
    if state == "corrected":
        found = project.corrections
    elif state:
        found = [entry for entry in found if entry["status"] == state]
    for word in text.lower().split():
        found = [entry for entry in found if word in f"{entry['says']} {entry['subject']} {entry['kind']}".lower()]
    return found


def correct(db: Session, project: Project, **given: Any) -> Entry:
    entry = entry_of(fact_from(given, "The fact"))
    project.corrections = [entry, *_corrections_but(db, project, id_of(entry))]
    return entry


def withdraw(db: Session, project: Project, id: str) -> None:
    others = _corrections_but(db, project, id)
    if len(others) == len(project.corrections):
        raise NotFound("correction")
    project.corrections = others


def _corrections_but(db: Session, project: Project, id: str) -> list[Entry]:
    lock(db, project)
    db.refresh(project, ["corrections"])
    return [entry for entry in project.corrections if id_of(entry) != id]


def file_text(project: Project) -> str:
    return json.dumps({"format": FORMAT, "facts": entries(project)}, indent=1) + "\n"
