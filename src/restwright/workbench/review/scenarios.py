"""Proposing, adding, editing and reviewing scenarios."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Select, Text, cast, select
from sqlalchemy.orm import Session, selectinload, undefer

from restwright.errors import RestwrightError
from restwright.scenario import Scenario
from restwright.scenario.report import from_json, to_json
from restwright.spec import Api
from restwright.workbench.review import checkers, documents
from restwright.workbench.review.classifying import classify, earned_title, fingerprint
from restwright.workbench.review.prose import describe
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
        scenario = replace(scenario, title=earned_title(scenario, shows_a_bug=bool(finding)))
        subject, category = classify(scenario, api)
        operations = [step.operation for step in scenario.steps]
        return cls(scenario.title, describe(scenario, api), category, operations, subject, origin, scenario, finding)

    @classmethod
    def stored_as(cls, row: Proposal) -> "Draft":
        subject = row.endpoint.name if row.endpoint else None
        return cls(
            row.title, row.text, row.category, row.operations, subject, row.origin, recording_of(row), row.finding
        )

    def repeats(self, row: Proposal) -> bool:
        """Whether it is another recording of that scenario."""
        if self.finding or row.finding:
            return self.finding == row.finding
        recorded = recording_of(row)
        if recorded and self.recorded and fingerprint(recorded) == fingerprint(self.recorded):
            return True
        return self.title == row.original_title


def propose(db: Session, project: Project, drafts: Iterable[Draft], again: Sequence[int] = ()) -> list[Proposal]:
    """Store the drafts that are new. One that was rejected does not come back, unless it is asked for `again`."""
    lock(db, project)
    known = documents.endpoints(db, project)
    others = (Proposal.project_id == project.id, Proposal.id.not_in(again))
    asked_for = {finding or title for title, finding in db.execute(_keys(Proposal.id.in_(again)))}
    standing = {finding or title for title, finding in db.execute(_keys(*others, Proposal.state != "rejected"))}
    seen = {finding or title for title, finding in db.execute(_keys(*others))} - asked_for | standing
    rejected = set() if again else _rejected_fingerprints(db, project)
    added = []
    for draft in drafts:
        key = draft.finding or draft.title
        was_rejected = draft.recorded and not draft.finding and fingerprint(draft.recorded) in rejected
        if key not in seen and not was_rejected and known.keys() >= set(draft.operations):
            seen.add(key)
            added.append(_row(project, draft, known))
    db.add_all(added)
    db.flush()
    return added


def _keys(*conditions: Any) -> Select[str, str]:
    return select(Proposal.original_title, Proposal.finding).where(*conditions)


def _rejected_fingerprints(db: Session, project: Project) -> set[Hashable]:
    """Titles change from one version of restwright to the next, so a rejection must not rest on them alone."""
    query = select(Proposal).filter_by(project_id=project.id, state="rejected", finding="")
    recordings = map(recording_of, db.scalars(query.options(undefer(Proposal.recorded))))
    return {fingerprint(recorded) for recorded in recordings if recorded}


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
    scope_before = _scope(row)
    _set_scope(db, project, row, fields.pop("category", row.category), fields.pop("operations", row.operations))
    if fields.get("text", row.text) != row.text:
        for script in row.scripts:
            if script.is_own_work:  # generating again would not replace it
                script.ignores_steps = True
            else:
                script.stale = True
    for name, value in fields.items():
        setattr(row, name, value)
    if "state" in fields:
        row.dismissed = False
    if fields.get("rule"):
        _make_rule(row)
    if fields.get("state") == "accepted":
        row.stale = False
    if _scope(row) != scope_before:
        row.original_scope = row.original_scope or scope_before
        for script in row.scripts:
            checkers.assess(script, documents.api_of(db, project))
    reworded = (row.title, row.text) != (row.original_title, row.original_text)
    row.edited = reworded or row.original_scope not in (None, _scope(row))
    db.flush()


def _scope(row: Proposal) -> dict[str, Any]:
    return {"category": row.category, "operations": row.operations}


def _set_scope(db: Session, project: Project, row: Proposal, category: str, operations: list[str]) -> None:
    if operations != row.operations:
        known = documents.endpoints(db, project)
        check_names(operations, known)
        row.mentions.clear()
        db.flush()
        row.mentions = _mentions(operations, known)
    row.category = category
    if category not in UNIT_CATEGORIES:
        row.endpoint = None
    elif row.endpoint is None or row.endpoint.name not in operations:
        row.endpoint = row.mentions[0].endpoint


def _make_rule(row: Proposal) -> None:
    if not row.recorded or row.text != row.original_text:
        raise RestwrightError(
            "A rule plays a recording, and these steps are prose.", "Write it as a `[[scenario]]` under Settings."
        )
    row.state = "accepted"


def matching(text: str, id: Any) -> list[ColumnElement[bool]]:
    """Each word is in the scenario's title or steps, or is its finding's id or `id`."""
    return [
        Proposal.title.icontains(word, autoescape=True)
        | Proposal.text.icontains(word, autoescape=True)
        | (Proposal.finding == word)
        | (cast(id, Text) == word)
        for word in text.split()
    ]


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
    query = query.where(*matching(text, Proposal.id))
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
