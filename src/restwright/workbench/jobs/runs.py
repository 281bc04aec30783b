"""Jobs that drive the engine: the same `Run` as the command line's, watched through its events."""

import asyncio
from collections.abc import Sequence

from restwright.agents import sources_for
from restwright.config import Config
from restwright.engine import Event, Exchanged, Found, Notice, PhaseBegan, Run, Source, Started
from restwright.errors import RestwrightError
from restwright.reports.text import count, summary_lines, tally
from restwright.scenario import Report
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import findings, scenarios
from restwright.workbench.review.settings import config_of


def full_run(work: Work) -> str:
    config = config_of(work.project)
    with work.store.begin() as db:
        notes = findings.reviewer_notes(db, work.project)
    report = drive(work, config, sources_for(config, notes), probes=True)
    with work.store.begin() as db:
        added = scenarios.propose(db, work.project, scenarios.drafts_in(report, work.api))
    return f"{tally(report)} {count(len(added), 'new scenario')}."


def drive(work: Work, config: Config, sources: Sequence[Source], *, probes: bool = False) -> Report:
    """Findings are stored as they are proven, so that a job that is killed loses none."""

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
                asyncio.get_running_loop().call_soon(work.copy_journals)
            case Found(finding):
                work.say(f"Found: {finding.severity} at {finding.operation}. {finding.summary}")
                with work.store.begin() as db:
                    findings.record(db, work.project, [finding])
            case Notice():
                work.say(event.text)

    with work.store.begin() as db:
        rules = findings.parse_rules(findings.rules_text(db, work.project))
    run = Run(work.api, config, sources=sources, listeners=[listen], rules=rules, probes=probes, journals=work.journals)
    work.on_stop = run.interrupt
    if work.stopped:
        run.interrupt()
    report = asyncio.run(run.execute())
    work.forget_journals()
    for line in (*summary_lines(report), *report.model.get("summary", ())):
        work.say(line.strip())
    with work.store.begin() as db:
        findings.record(db, work.project, report.findings)
    if not work.stopped and not any(result.succeeded for result in report.operations):
        raise RestwrightError(
            f"No operation succeeded at {report.url}.",
            "Check that the service is running, and the project's address and users.",
        )
    return report
