"""The job that proposes scenarios: for the whole API or chosen operations, or again in place of earlier ones."""

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload, selectinload, undefer

from restwright.config import Config
from restwright.reports.text import count
from restwright.workbench.jobs import models
from restwright.workbench.jobs.runs import drive, new_scenarios
from restwright.workbench.jobs.scope import narrowed
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import documents, history, reports
from restwright.workbench.review.scenarios import Draft
from restwright.workbench.store import Proposal

_READING_ORDER = ("positive", "valid", "negative", "misordered", "edge")


def propose(work: Work) -> str:
    asked, config = work.job.arguments, work.config()
    again = _asked_for_again(work)
    mentioned = [name for row in again for name in ([row.endpoint.name] if row.endpoint else row.operations)]
    operations = list(dict.fromkeys([*asked["operations"], *mentioned]))
    drafts = models.plans(work, config, operations, again) if config.model.name else []
    if not again:
        drafts += [draft for draft in _recorded(work, config, operations) if _wanted(draft, operations, asked["level"])]
    elif not drafts and any(row.origin == "built-in" for row in again):
        with_new_values = config.model_copy(update={"seed": config.seed + work.job.id})
        drafts = _successors(_recorded(work, with_new_values, operations), again)
    if asked["comment"] and not config.model.name:
        work.say("The comment is kept with the old scenario. Only a model can act on it, and none is configured.")
    with work.begin() as db:
        changes = documents.changes_since(db, work.project, work.revision)
        added = reports.propose(db, work.project, drafts, changes, [row.id for row in again])
        _reject_replaced(work, db, again, added)
        return f"{new_scenarios(added, config)} {history.in_words(db, work.job)}".strip()


def _asked_for_again(work: Work) -> list[Proposal]:
    query = (
        select(Proposal).filter_by(project_id=work.project.id).where(Proposal.id.in_(work.job.arguments["scenarios"]))
    )
    loaded = (joinedload(Proposal.endpoint), selectinload(Proposal.mentions), undefer(Proposal.recorded))
    with work.begin() as db:
        return list(db.scalars(query.options(*loaded)))


def _recorded(work: Work, config: Config, operations: list[str]) -> list[Draft]:
    """What discovery and the probes play. The explorer is left out: its walks make no scenarios to review."""
    config = config.model_copy(update={"explore": False})
    report = drive(work, narrowed(work.api, config, operations) if operations else config, probes=True)
    unreached = [result for result in report.operations if result.operation in operations and not result.succeeded]
    if not work.problems and not work.stopped:
        tell = work.fail if len(unreached) == len(operations) else work.warn
        for result in unreached:
            tell(f"{result.operation} was not reached: {result.reason}.")
    return sorted(reports.drafts_in(report, work.api), key=lambda draft: _READING_ORDER.index(draft.category))


def _wanted(draft: Draft, operations: list[str], level: str) -> bool:
    if level not in ("all", "unit" if draft.subject else "system"):
        return False
    concerned = [draft.subject] if draft.subject else draft.operations
    return not operations or any(name in operations for name in concerned)


def _successors(drafts: list[Draft], rows: list[Proposal]) -> list[Draft]:
    found = []
    for row in rows:
        repeating = [draft for draft in drafts if draft.repeats(row)]
        found += sorted(repeating, key=lambda draft: draft.title != row.original_title)[:1]
    return found


def _reject_replaced(work: Work, db: Session, again: list[Proposal], added: list[Proposal]) -> None:
    successors = [Draft.stored_as(row) for row in added]
    by_model = any(row.origin == "model" for row in added)
    replaced = [row.id for row in again if by_model or any(draft.repeats(row) for draft in successors)]
    for row in db.scalars(select(Proposal).where(Proposal.id.in_(replaced))):
        row.state = "rejected"
        row.dismissed = False
        row.comment = work.job.arguments["comment"] or "Proposed again."
        row.version = Proposal.version + 1
        for script in row.own_scripts:
            work.warn(
                f"Script {script.id} holds work by hand, and left the suite with scenario {row.id}."
                " Accept that scenario to have it back."
            )
    if kept := len(again) - len(replaced):
        work.warn(f"Nothing was proposed in place of {count(kept, 'scenario')}, so nothing changed there.")
