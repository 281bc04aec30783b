"""Proposing, adding, editing and reviewing scenarios."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, selectinload

from restwright.errors import RestwrightError
from restwright.scenario import Report, Scenario
from restwright.scenario.report import from_json, to_json
from restwright.spec import Api
from restwright.workbench.review import checkers, documents, findings
from restwright.workbench.review.prose import classify, describe
from restwright.workbench.store import Endpoint, Mention, Project, Proposal, advance, lock

UNIT_CATEGORIES = ("positive", "negative", "edge")


@dataclass
class Draft:
    """A scenario that is not stored yet."""

    title: str
    text: str
    category: str
    operations: list[str]
    subject: str | None  # the operation of a unit scenario
    origin: str
    recorded: Scenario | None = None
    finding: str = ""

    @classmethod
    def of(cls, scenario: Scenario, api: Api, origin: str = "built-in", finding: str = "") -> "Draft":
        subject, category = classify(scenario)
        operations = [step.operation for step in scenario.steps]
        return cls(scenario.title, describe(scenario, api), category, operations, subject, origin, scenario, finding)


def drafts_in(report: Report, api: Api) -> list[Draft]:
    """What was seen to be right, and one scenario for each bug, which states what would be."""
    drafts = [Draft.of(scenario, api) for scenario in report.passed if _tests_something(scenario)]
    for bug in report.bugs:
        if bug.scenario.steps:
            drafts.append(Draft.of(bug.scenario, api, "model" if bug.source == "model" else "built-in", bug.id))
    return drafts


def _tests_something(scenario: Scenario) -> bool:
    return any(step.checks or f"{step.operation} " in scenario.title for step in scenario.steps)


def propose(db: Session, project: Project, drafts: Iterable[Draft], again: Sequence[int] = ()) -> list[Proposal]:
    """Store the drafts that are new. One that was rejected does not come back, unless it is asked for `again`."""
    lock(db, project)
    known = documents.endpoints(db, project)
    earlier = select(Proposal.original_title, Proposal.finding).filter_by(project_id=project.id)

    def keys(*conditions: Any) -> set[str]:
        return {finding or title for title, finding in db.execute(earlier.where(*conditions))}

    seen = (keys() - keys(Proposal.id.in_(again))) | keys(Proposal.id.not_in(again), Proposal.state != "rejected")
    added = []
    for draft in drafts:
        if (draft.finding or draft.title) not in seen and known.keys() >= set(draft.operations):
            seen.add(draft.finding or draft.title)
            added.append(_row(project, draft, known))
    db.add_all(added)
    db.flush()
    return added


def import_report(db: Session, project: Project, report: Report) -> int:
    """Returns the number of new scenarios."""
    api = documents.api_of(db, project)
    if report.operations and not any(result.operation in api.operations for result in report.operations):
        raise RestwrightError("The report has no operation of this project.", "Import it into the project of its API.")
    for scenario in (*report.passed, *(finding.scenario for finding in report.findings)):
        if not scenario.steps:
            raise RestwrightError("A scenario of the report has no steps.", "Give the file as restwright wrote it.")
        for step in scenario.steps:
            step.needs()  # refuses an expression that is not of the check language
    findings.record(db, project, report.findings)
    return len(propose(db, project, drafts_in(report, api)))


def add(db: Session, project: Project, title: str, text: str, category: str, operations: list[str]) -> Proposal:
    """A person's own scenario. That of a unit scenario is the first operation named."""
    known = documents.endpoints(db, project)
    check_names(operations, known)
    subject = operations[0] if category in UNIT_CATEGORIES else None
    row = _row(project, Draft(title, text, category, operations, subject, "person"), known)
    row.state = "accepted"
    db.add(row)
    db.flush()
    return row


def change(db: Session, project: Project, row: Proposal, version: int, **fields: Any) -> None:
    advance(db, row, version)
    checked_against = row.operations, row.category
    if (operations := fields.pop("operations", row.operations)) != row.operations:
        known = documents.endpoints(db, project)
        check_names(operations, known)
        row.mentions.clear()
        db.flush()
        row.mentions = _mentions(operations, known)
    if (fields.get("category", row.category) in UNIT_CATEGORIES) != (row.kind == "unit"):
        row.operation_id = row.mentions[0].endpoint.id if row.kind == "system" else None
    elif row.endpoint and row.endpoint.name not in operations:
        row.endpoint = row.mentions[0].endpoint
    if fields.get("text", row.text) != row.text:
        for script in row.scripts:
            script.stale |= not script.distance  # a fork no longer follows its scenario
    for name, value in fields.items():
        setattr(row, name, value)
    row.stale &= fields.get("state") != "accepted"
    row.edited = (row.title, row.text) != (row.original_title, row.original_text)
    if (row.operations, row.category) != checked_against:
        for script in row.scripts:
            checkers.assess(script, documents.api_of(db, project))
    db.flush()


def listing(
    project: Project, kind: str | None = None, operation: int | None = None, state: str | None = None, text: str = ""
) -> Select[Proposal]:
    """With `operation`: its unit scenarios, or the system scenarios that use it. `state` may also be `stale`."""
    query = select(Proposal).filter_by(project_id=project.id).order_by(Proposal.id)
    if kind:
        query = query.where(Proposal.operation_id.is_(None) if kind == "system" else Proposal.operation_id.is_not(None))
    if operation is not None:
        using = Proposal.id.in_(select(Mention.scenario_id).filter_by(operation_id=operation))
        query = query.where(Proposal.operation_id == operation if kind == "unit" else using)
    if state:
        query = query.where(
            Proposal.stale & (Proposal.state != "rejected") if state == "stale" else Proposal.state == state
        )
    if text:
        query = query.where(Proposal.title.icontains(text, autoescape=True))
    return query.options(selectinload(Proposal.mentions), selectinload(Proposal.scripts))


def recording_of(row: Proposal) -> Scenario | None:
    return from_json(Scenario, row.recorded, f"Scenario {row.id}") if row.recorded else None


def _row(project: Project, draft: Draft, known: Mapping[str, Endpoint]) -> Proposal:
    return Proposal(
        project_id=project.id,
        operation_id=known[draft.subject].id if draft.subject else None,
        category=draft.category,
        origin=draft.origin,
        finding=draft.finding,
        title=draft.title,
        original_title=draft.title,
        text=draft.text,
        original_text=draft.text,
        recorded=draft.recorded and to_json(draft.recorded),
        mentions=_mentions(draft.operations, known),
    )


def _mentions(operations: list[str], known: Mapping[str, Endpoint]) -> list[Mention]:
    return [Mention(endpoint=known[name], position=index) for index, name in enumerate(dict.fromkeys(operations))]


def check_names(operations: list[str], known: Mapping[str, Endpoint]) -> None:
    for name in operations:
        if name not in known:
            example = f", such as {next(iter(known))}" if known else ""
            raise RestwrightError(
                f"The document has no operation `{name}`.", f"Write the method and the path{example}."
            )
