"""Jobs that drive the engine: the same `Run` as the command line's, watched through its events."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

from restwright.agents import sources_for
from restwright.config import Config
from restwright.engine import Event, Exchanged, Found, Listener, Notice, PhaseBegan, Run, Source, Started, replay
from restwright.reports.text import STOPS, count, obstacles, some, summary_lines, tally, trouble
from restwright.runner import Budget
from restwright.scenario import Report
from restwright.workbench.jobs import journals
from restwright.workbench.jobs.logins import login_problem, roles_of
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import beliefs, documents, findings, history, reports
from restwright.workbench.store import Proposal, Triage, fetch, lock

_REPLAY_RESULTS = {"still fails": "still", "fixed": "fixed", "could not set up": "unchecked"}


def full_run(work: Work) -> str:
    config = work.config()
    with work.begin() as db:
        notes = findings.reviewer_notes(db, work.project)
    report = drive(work, config, sources_for(config, notes), probes=True)
    _replay_the_rest(work, config, report)
    with work.begin() as db:
        changes = documents.changes_since(db, work.project, work.revision)
        added = reports.propose(db, work.project, reports.drafts_in(report, work.api), changes)
        if not work.problems and not work.stopped:
            beliefs.keep(db, work.project, report)
        return " ".join(filter(None, [tally(report), history.in_words(db, work.job), new_scenarios(added, config)]))


def new_scenarios(added: Sequence[Proposal], config: Config) -> str:
    by_model = f", {sum(row.origin == 'model' for row in added):,} of them the model's" if config.model.name else ""
    return f"{count(len(added), 'new scenario')}{by_model}."


def listener(work: Work) -> Listener:
    def listen(event: Event) -> None:
        match event:
            case Started():
                work.done, work.total = 0, event.max_requests
                work.say(f"Testing {event.target.url}. Writes: {event.target.writes}.")
            case PhaseBegan():
                work.phase = event.name
            case Exchanged():
                work.done += 1
                work.saw(event.exchange)
                # The runner journals a creation after this event and before it next waits.
                asyncio.get_running_loop().call_soon(work.journals.copy)
            case Notice():
                work.say(event.text)

    return listen


def drive(work: Work, config: Config, sources: Sequence[Source] = (), *, probes: bool = False) -> Report:
    """One run. Its findings are stored, and whatever went wrong is told."""
    logged_out: set[str] = set()

    def listen(event: Event) -> None:
        match event:
            case Found(finding):
                work.say(f"Found: {finding.severity} at {finding.operation}. {finding.summary}")
                work.found(finding)
            case Exchanged(exchange) if exchange.status == 401:
                logged_out.add(exchange.user)

    with work.begin() as db:
        rules = findings.parse_rules(findings.rules_text(db, work.project))
    listeners = [listener(work), listen]
    folder = work.journals.folder
    run = Run(work.api, config, sources=sources, listeners=listeners, rules=rules, probes=probes, journals=folder)
    work.interrupt_with(run.interrupt)
    report = asyncio.run(run.execute())
    work.settle_findings(report.findings)
    account_for(work, report, run.stop.detail if run.stop else "")
    if logged_out.intersection(roles_of(config)) and not work.stopped:
        _distrust_refusals(work, config, report)
    return report


def account_for(work: Work, report: Report, why_stopped: str = "") -> None:
    """Say how the run went, and list what it left in the service."""
    is_whole = work.job.kind not in ("propose", "script")  # those leave out operations, and so the rules about them
    for line in summary_lines(report):
        work.say(line.strip())
    if report.stop_reason in STOPS and report.stop_reason != "interrupted":
        work.fail(f"{why_stopped or STOPS[report.stop_reason]} The job ended early, so it vouches for nothing else.")
    elif not work.stopped and not report.reached:
        work.fail(f"No operation succeeded at {report.url}. {_first_obstacle(report)}")
    elif report.unmet and is_whole and not work.stopped:
        work.fail(trouble(report))
    elif report.unfinished and not work.stopped and (is_whole or report.stop_reason != "done"):
        work.warn(f"Did not finish: {'; '.join(report.unfinished)}.")
    if report.disturbed:
        work.warn(f"Existing records differ after the job: {some(report.disturbed, 6)}.")
    account_for_model(work, report.model)
    with work.begin() as db:
        work.journals.copy()
        journals.list_leftovers(db, work.job, [report.url + path for path in report.left])


def _first_obstacle(report: Report) -> str:
    found = obstacles(report)
    if not found:
        return "The settings leave no operation to call."
    return (
        f"{some(found[0].operations, 2)}: {found[0].reason}. The project's Settings hold its writes, address and users."
    )


def account_for_model(work: Work, usage: dict[str, Any]) -> None:
    if not usage or work.stopped:
        return
    reason = usage["failure"] or usage["stopped"]
    if usage["calls"] and usage["unusable"] >= usage["calls"]:
        work.fail(f"The model {usage['name']} gave no usable answer: {reason}.")
    elif usage["stopped"]:
        work.warn(f"The model was no longer asked: {usage['stopped']}.")
    elif reason:
        work.warn(f"Some of the model's answers could not be used: {reason}.")


def _distrust_refusals(work: Work, config: Config, report: Report) -> None:
    """A user whose login does not work is refused everything, which must not be recorded as correct."""
    if report.stop_reason != "login_lost":
        problem = login_problem(work.api, config)
        if not problem:
            return
        work.fail(problem)
    users = roles_of(config)
    report.passed = [s for s in report.passed if not any(step.status == 401 and step.user in users for step in s.steps)]


def _replay_the_rest(work: Work, config: Config, report: Report) -> None:
    """That a run did not come upon a finding shows nothing. Its own scenario shows whether it is fixed."""
    with work.begin() as db:
        rest = {row.id: findings.finding_of(row) for row in history.unseen_by(db, work.project, work.job)}
    selected = {result.operation for result in report.operations}
    playable = {id: f for id, f in rest.items() if selected.issuperset(step.operation for step in f.scenario.steps)}
    results = dict.fromkeys(rest, ("unchecked", "It uses an operation that is excluded or removed."))
    if work.stopped or report.stop_reason in STOPS:
        results = dict.fromkeys(rest, ("unchecked", "The run ended early."))
    elif playable:
        work.phase = "replaying earlier findings"
        budget = Budget(config.max_requests)
        work.interrupt_with(budget.interrupt)
        replays = asyncio.run(replay(report, list(playable.values()), config, budget, journals=work.journals.folder))
        for id, replayed in zip(playable, replays, strict=True):
            results[id] = _REPLAY_RESULTS[replayed.result], replayed.detail
    with work.begin() as db:
        lock(db, work.project)
        for id, (status, detail) in results.items():
            history.note(fetch(db, Triage, id), work.job, status, time.time(), detail)
