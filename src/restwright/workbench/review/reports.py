"""Taking in what a run reports, whether it ran here or elsewhere."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy.orm import Session

from restwright.errors import RestwrightError
from restwright.reports.text import count, tally, trouble
from restwright.scenario import Report
from restwright.spec import Api
from restwright.workbench.review import documents, history, scenarios, staleness
from restwright.workbench.review.changes import Change
from restwright.workbench.review.renaming import Renaming
from restwright.workbench.review.scenarios import Draft
from restwright.workbench.store import Job, Project, Proposal


def drafts_in(report: Report, api: Api) -> list[Draft]:
    """What was seen to be right, and one scenario for each bug, which states what would be."""
    drafts = [Draft.of(scenario, api) for scenario in report.passed if scenario.steps]
    for bug in report.bugs:
        if bug.scenario.steps:
            drafts.append(Draft.of(bug.scenario, api, "model" if bug.source == "model" else "built-in", bug.id))
    return drafts


def propose(
    db: Session, project: Project, drafts: Iterable[Draft], changes: list[Change], again: Sequence[int] = ()
) -> list[Proposal]:
    """`changes` are those that the document has had since the drafts were made."""
    renaming = Renaming(changes)
    added = scenarios.propose(db, project, [_renamed(draft, renaming) for draft in drafts], again)
    if changes:
        staleness.mark(db, project, changes, [row.id for row in added])
    return added


def _renamed(draft: Draft, renaming: Renaming) -> Draft:
    recorded = draft.recorded and renaming.scenario(draft.recorded)
    return replace(
        draft,
        title=renaming.text(draft.title),
        text=renaming.text(draft.text),
        operations=list(map(renaming.text, draft.operations)),
        subject=draft.subject and renaming.text(draft.subject),
        recorded=recorded,
        finding=renaming.finding_id(draft.finding, draft.recorded) if draft.recorded else "",
    )


def import_report(db: Session, project: Project, report: Report) -> int:
    """It is listed among the jobs, under its own date. Returns the number of new scenarios."""
    api = documents.api_of(db, project)
    _check(report, api)
    started = _date_of(report)
    job = Job(project_id=project.id, kind="import", arguments={}, lane="", state="done")
    job.started, job.ended = started, started + report.seconds
    job.warnings = list(filter(None, [trouble(report)]))
    db.add(job)
    db.flush()
    history.record(db, project, job, report.findings, started)
    for row in history.unseen_by(db, project, job):
        if row.seen < started:
            history.note(row, job, "unchecked", started, "The imported report does not have it.")
    added = scenarios.propose(db, project, drafts_in(report, api))
    job.summary = " ".join(
        filter(None, [tally(report), history.in_words(db, job), f"{count(len(added), 'new scenario')}."])
    )
    return len(added)


def _check(report: Report, api: Api) -> None:
    if report.operations and not any(result.operation in api.operations for result in report.operations):
        raise RestwrightError("The report has no operation of this project.", "Import it into the project of its API.")
    for scenario in (*report.passed, *(finding.scenario for finding in report.findings)):
        if not scenario.steps:
            raise RestwrightError("A scenario of the report has no steps.", "Give the file as restwright wrote it.")
        for step in scenario.steps:
            step.needs()  # refuses an expression that is not of the check language


def _date_of(report: Report) -> float:
    """Never later than now, since a date in the future would outrank every run until then."""
    try:
        return min(datetime.fromisoformat(report.started).timestamp(), time.time())
    except ValueError:
        return time.time()
