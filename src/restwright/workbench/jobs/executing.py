"""The job that runs scripts. A result is stored only if it is the script's own doing."""

import time
from collections import Counter

from sqlalchemy import func, select, update
from sqlalchemy.orm import selectinload, undefer

from restwright.config import Config
from restwright.reports.text import count
from restwright.scenario import Step
from restwright.workbench.jobs import models
from restwright.workbench.jobs.batch import Batches, Ran
from restwright.workbench.jobs.logins import login_problem
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import checkers, scenarios
from restwright.workbench.review.checkers import OUTAGES
from restwright.workbench.review.metrics import FAILED
from restwright.workbench.review.scripts import OUTCOMES
from restwright.workbench.store import Endpoint, Mention, Proposal, Script

_BATCH = 20  # scripts that share one start of pytest
_MOST_EXCHANGES = 200


def execute(work: Work) -> str:
    """A batch is noted before it starts. A later attempt runs the other batches, and never that one again."""
    config, ids = work.config(), _chosen(work)
    if not ids:
        return "No script was waiting to run. Accept some first."
    lost = work.job.checkpoint.get("running") or []
    if lost:
        work.warn(f"Not run again, because they may have written to the service: scripts {', '.join(map(str, lost))}.")
    todo = [id for id in ids if id > work.job.checkpoint.get("last", 0)]
    work.phase, work.done, work.total = "running scripts", len(ids) - len(todo), len(ids)
    outcomes = Counter(work.job.checkpoint.get("outcomes", {})) + Counter({"interrupted": len(lost)})
    batches = Batches(work, config, _creations(work))
    while todo and not work.stopped and not work.problems:
        batch, todo = todo[:_BATCH], todo[_BATCH:]
        work.checkpoint(running=batch, last=batch[-1], outcomes=dict(outcomes))
        outcomes.update(_run(work, config, batches, batch))
        work.checkpoint(running=[], outcomes=dict(outcomes))
        work.done += len(batch)
    if failed := sum(outcomes[outcome] for outcome in (*FAILED, "skipped")):
        work.warn(f"{count(failed, 'script')} did not pass.")
    outcomes += Counter({"without a result": len(ids) - outcomes.total()})
    told = ", ".join(f"{number} {OUTCOMES.get(name, name)}" for name, number in outcomes.most_common())
    return f"{count(len(ids), 'script')}: {told}."


def _chosen(work: Work) -> list[int]:
    query = select(Script.id).where(Script.project_id == work.project.id).order_by(Script.id)
    if asked := work.job.arguments["scripts"]:
        query = query.where(Script.id.in_(asked))
    else:
        chosen = work.chosen_scenarios().with_only_columns(Proposal.id).order_by(None)
        query = query.where(Script.state == "accepted", Script.scenario_id.in_(chosen))
    with work.begin() as db:
        return list(db.scalars(query))


def _creations(work: Work) -> list[Step]:
    """The creating steps of the newest recording of each operation that may create."""
    writing = (Endpoint.project_id == work.project.id, Endpoint.name.startswith("P"), Proposal.recorded.is_not(None))
    newest = select(func.max(Proposal.id)).join(Mention).join(Mention.endpoint).where(*writing).group_by(Endpoint.id)
    with work.begin() as db:
        rows = db.scalars(select(Proposal).where(Proposal.id.in_(newest)).options(undefer(Proposal.recorded))).all()
    return [
        step for recorded in map(scenarios.recording_of, rows) if recorded for step in recorded.steps if step.creates
    ]


def _run(work: Work, config: Config, batches: Batches, ids: list[int]) -> list[str]:
    with work.begin() as db:
        scripts = list(db.scalars(select(Script).where(Script.id.in_(ids)).options(selectinload(Script.scenario))))
    results = batches.run(scripts) if scripts else []
    if cut_off := [ran for ran in results if ran.outcome != "passed" and ran.statuses.intersection(OUTAGES)]:
        work.fail(f"{batches.target.url} stopped answering. The scripts that met this keep their earlier results.")
        results = [ran for ran in results if ran not in cut_off]
    if any(401 in ran.statuses for ran in results) and (problem := login_problem(work.api, config)):
        work.fail(f"{problem} The scripts that got a 401 keep their earlier results.")
        results = [ran for ran in results if 401 not in ran.statuses]
    for ran in results:
        _store(work, ran)
    if config.model.name:
        _ask_about_types(work, config, ids)
    return [ran.outcome for ran in results]


def _store(work: Work, ran: Ran) -> None:
    with work.begin() as db:
        # The first statement takes the row's lock, so an edit comes wholly before this or wholly after.
        same_code = update(Script).filter_by(id=ran.script.id, code=ran.script.code).values(outcome=ran.outcome)
        if script := db.scalar(same_code.returning(Script)):
            script.ran = time.time()
            script.output = ran.output
            script.traffic = ran.traffic[:_MOST_EXCHANGES]
            checkers.assess(script, work.api)


def _ask_about_types(work: Work, config: Config, ids: list[int]) -> None:
    """The one question that code cannot answer: whether prose means the wrong types that its script sends."""
    undecided = select(Script).where(Script.id.in_(ids), Script.types_ok.is_(None), Script.outcome != "")
    with work.begin() as db:
        rows = db.scalars(undecided.options(selectinload(Script.scenario))).all()
        scripts = [row for row in rows if any(sent["mismatches"] for sent in row.traffic)]
    answers = models.intended(work, config, scripts) if scripts else []
    for asked, intent in zip(scripts, answers, strict=True):
        with work.begin() as db:
            script = db.get(Script, asked.id)
            if intent and script and script.version == asked.version:
                notes = [*script.checks["types"]["notes"][:-1], intent.reason]
                checkers.answer(script, "types", intent.intended, notes, "model")
