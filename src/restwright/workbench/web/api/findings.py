"""Findings, imported reports and the rules file."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from restwright.scenario import Report, Severity
from restwright.workbench.review import findings, reports
from restwright.workbench.store import Triage, fetch
from restwright.workbench.web.api.shapes import Input, Note, Output, Page, Paged, Version, download
from restwright.workbench.web.context import Db, InProject

router = APIRouter(prefix="/projects/{project_id}", tags=["findings"])
Verdict = Literal["open", "accepted", "dismissed"]
Status = Literal["new", "still", "back", "fixed", "unchecked"]


class FindingChange(Input):
    version: Version
    verdict: Verdict | None = None
    reason: Note | None = None


class FindingView(Output):
    id: int
    version: int
    key: str
    """Its id in reports and in the rules file."""
    severity: Severity
    check: str
    operation: str
    summary: str
    verdict: Verdict
    reason: str
    status: Status
    seen: float
    """When it last showed, in Unix time."""


class SightingView(Output):
    job_id: int | None
    at: float
    status: Status
    detail: str


class Import(Input):
    report: str = Field(min_length=1)
    """The text of a JSON report that `restwright run` wrote."""
    filename: str = Field(default="The report", max_length=200)


class Imported(Output):
    findings: int
    scenarios: int


@router.get("/findings", response_model=Page[FindingView])
def list_findings(
    db: Db, project: InProject, window: Paged, verdict: Verdict | None = None, status: Status | None = None
) -> Any:
    return window.of(db, findings.listing(project, verdict, status))


@router.get("/findings/{finding_id}", response_model=FindingView)
def read_finding(db: Db, project: InProject, finding_id: int) -> Any:
    return fetch(db, Triage, finding_id, project)


@router.get("/findings/{finding_id}/history", response_model=list[SightingView])
def read_history(db: Db, project: InProject, finding_id: int) -> Any:
    """What each job showed of it, oldest first."""
    return fetch(db, Triage, finding_id, project).sightings


@router.patch("/findings/{finding_id}", response_model=FindingView)
def judge_finding(db: Db, project: InProject, finding_id: int, body: FindingChange) -> Any:
    """An accepted finding becomes a rule. A dismissed one is not reported again."""
    findings.judge(db, row := fetch(db, Triage, finding_id, project), **body.given())
    return row


@router.post("/import", response_model=Imported)
def import_report(db: Db, project: InProject, body: Import) -> Any:
    report = Report.parse(body.report.removeprefix("\ufeff"), body.filename)
    return {"findings": len(report.findings), "scenarios": reports.import_report(db, project, report)}


@router.get("/rules", response_class=Response, responses={200: {"content": {"application/toml": {}}}})
def download_rules(db: Db, project: InProject) -> Response:
    return download(findings.rules_text(db, project), "application/toml", findings.RULES_FILE)
