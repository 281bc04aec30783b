"""Findings, the verdicts on them, and the rules file that the verdicts make."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Select, case, or_, select, update
from sqlalchemy.orm import Session

from restwright.errors import RestwrightError
from restwright.files import read_text, write_text
from restwright.scenario import Check, Finding, Scenario
from restwright.scenario.report import from_json
from restwright.scenario.rules import Rules, accept, add_scenario, dismiss, load_rules
from restwright.workbench.review.classifying import claims
from restwright.workbench.store import Project, Proposal, Triage, advance

RULES_FILE = "restwright-rules.toml"
_NOTES = 20
_VERDICTS = {"accepted": "A real fault", "dismissed": "Not a fault"}


def listing(project: Project, verdict: str | None = None, status: str | None = None, text: str = "") -> Select[Triage]:
    """What is fixed comes last. Each word of `text` must be in the summary, the operation, the check or the id."""
    severity = case({"bug": 0, "question": 1}, value=Triage.severity, else_=2)
    query = select(Triage).filter_by(project_id=project.id).order_by(Triage.status == "fixed", severity, Triage.id)
    if verdict:
        query = query.filter_by(verdict=verdict)
    if status:
        query = query.where(Triage.status == status, (Triage.verdict != "dismissed") | (verdict == "dismissed"))
    searched = (Triage.summary, Triage.operation, Triage.check, Triage.key, Triage.severity)
    for word in text.split():
        query = query.where(or_(*(column.icontains(word, autoescape=True) for column in searched)))
    return query


def by_key(db: Session, project: Project, key: str) -> Triage | None:
    return db.scalar(select(Triage).filter_by(project_id=project.id, key=key))


def finding_of(row: Triage) -> Finding:
    return from_json(Finding, row.finding, f"Finding {row.key}")


def judge(db: Session, row: Triage, version: int, verdict: str | None = None, reason: str | None = None) -> None:
    advance(db, row, version)
    showing = update(Proposal).filter_by(project_id=row.project_id, finding=row.key)
    showing = showing.values(version=Proposal.version + 1)
    if verdict == "dismissed":  # its scenario would claim what the reviewer has just denied
        rejected = {"state": "rejected", "dismissed": True, "comment": "Its finding was dismissed."}
        db.execute(showing.filter_by(state="proposed").values(rejected))
    elif verdict and row.verdict == "dismissed":
        db.execute(showing.filter_by(dismissed=True).values(state="proposed", dismissed=False, comment=""))
        row.reason = ""
    row.verdict = verdict or row.verdict
    if reason is not None:
        row.reason = reason


def rules_text(db: Session, project: Project) -> str:
    """The project's rules file: what was typed, one entry for each verdict, and the scenarios that are rules."""
    judged = select(Triage).where(Triage.project_id == project.id, Triage.verdict != "open").order_by(Triage.id)
    ruling = select(Proposal).where(Proposal.project_id == project.id, Proposal.rule, Proposal.state != "rejected")
    with _as_file(project.rules) as path:
        for row in db.scalars(judged):
            if row.verdict == "accepted":
                accept(path, finding_of(row))
            else:
                dismiss(path, finding_of(row), row.reason)
        for proposal in db.scalars(ruling.order_by(Proposal.id)):
            add_scenario(path, _as_rule(proposal))
        return read_text(path, "rules file")


def _as_rule(row: Proposal) -> Scenario:
    """One that was recorded only for its status must demand that status, or it could not fail."""
    scenario = from_json(Scenario, row.recorded, f"Scenario {row.id}")
    last = scenario.steps[-1]
    if not claims(scenario) and not row.finding:
        expect = f"{last.name}.status == {last.status}"
        summary = f"{last.operation} no longer answers {last.status}."
        last.checks = [Check("rule", expect, summary, operation=last.operation, field=scenario.title)]
    return scenario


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
