"""Findings, the verdicts on them, and the rules file that the verdicts make."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Select, case, select, update
from sqlalchemy.orm import Session

from restwright.errors import RestwrightError
from restwright.files import read_text, write_text
from restwright.scenario import Finding
from restwright.scenario.report import from_json, to_json
from restwright.scenario.rules import Rules, accept, dismiss, load_rules
from restwright.workbench.store import Project, Proposal, Triage, advance, lock

RULES_FILE = "restwright-rules.toml"
_NOTES = 20
_VERDICTS = {"accepted": "A real fault", "dismissed": "Not a fault"}


def record(db: Session, project: Project, findings: Iterable[Finding]) -> None:
    """A finding that was seen before keeps its verdict."""
    lock(db, project)
    for finding in findings:
        row = by_key(db, project, finding.id) or Triage(project_id=project.id, key=finding.id)
        row.severity, row.check, row.operation = finding.severity, finding.check, finding.operation
        row.summary, row.finding, row.seen = finding.summary, to_json(finding), time.time()
        db.add(row)


def listing(project: Project, verdict: str | None = None) -> Select[Triage]:
    order = case({"bug": 0, "question": 1}, value=Triage.severity, else_=2)
    query = select(Triage).filter_by(project_id=project.id).order_by(order, Triage.id)
    return query.filter_by(verdict=verdict) if verdict else query


def by_key(db: Session, project: Project, key: str) -> Triage | None:
    return db.scalar(select(Triage).filter_by(project_id=project.id, key=key))


def finding_of(row: Triage) -> Finding:
    return from_json(Finding, row.finding, f"Finding {row.key}")


def judge(db: Session, row: Triage, version: int, verdict: str | None = None, reason: str | None = None) -> None:
    advance(db, row, version)
    row.verdict, row.reason = verdict or row.verdict, row.reason if reason is None else reason
    if verdict == "dismissed":  # its scenario would claim what the reviewer has just denied
        showing = update(Proposal).filter_by(project_id=row.project_id, finding=row.key, state="proposed")
        db.execute(showing.values(state="rejected", comment="Its finding was dismissed.", version=Proposal.version + 1))


def rules_text(db: Session, project: Project) -> str:
    """The project's rules file: what was typed, then one entry for each verdict."""
    judged = select(Triage).where(Triage.project_id == project.id, Triage.verdict != "open").order_by(Triage.id)
    with _as_file(project.rules) as path:
        for row in db.scalars(judged):
            if row.verdict == "accepted":
                accept(path, finding_of(row))
            else:
                dismiss(path, finding_of(row), row.reason)
        return read_text(path, "rules file")


def parse_rules(text: str) -> Rules:
    with _as_file(text) as path:
        try:
            return load_rules(path)
        except RestwrightError as error:
            raise RestwrightError(error.message.replace(str(path), RULES_FILE), error.tip) from None


def reviewer_notes(db: Session, project: Project) -> list[str]:
    """What the reviewer said of the newest findings and scenarios, for a model's prompt."""
    judged = select(Triage).where(Triage.project_id == project.id, Triage.verdict != "open")
    rejected = select(Proposal).filter_by(project_id=project.id, state="rejected")
    return [
        f"{_VERDICTS[row.verdict]} at {row.operation}: {row.summary} {row.reason}"
        for row in db.scalars(judged.order_by(Triage.id.desc()).limit(_NOTES))
    ] + [
        f"Rejected scenario: {row.title}. {row.comment}"
        for row in db.scalars(rejected.order_by(Proposal.id.desc()).limit(_NOTES))
    ]


@contextmanager
def _as_file(text: str) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        write_text(path := Path(folder, RULES_FILE), text if text.strip() else "format = 1\n")
        yield path
