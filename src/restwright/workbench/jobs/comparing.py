"""The jobs that record a baseline, and compare the service with it."""

import asyncio

from sqlalchemy import update

from restwright import baseline
from restwright.reports.text import count
from restwright.runner import Target
from restwright.workbench.jobs.runs import account_for, listener
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import baselines
from restwright.workbench.store import Difference


def record(work: Work) -> str:
    recording = baseline.Recording(work.api, work.config(), listeners=[listener(work)], journals=work.journals.folder)
    work.interrupt_with(recording.interrupt)
    account_for(work, asyncio.run(recording.execute()))
    recorded = recording.baseline
    if recorded is None:
        work.fail("No baseline was recorded.")
        return "An earlier one is kept."
    with work.begin() as db:
        baselines.keep(db, work.project, baseline.dumps(recorded))
    return f"Recorded {count(len(recorded.steps), 'step')} in {count(len(recorded.sequences), 'sequence')}."


def compare(work: Work) -> str:
    """The differences that people have accepted go into the baseline, which takes the running service."""
    with work.begin() as db:
        text = baselines.of(db, work.project).text
        marked = db.scalars(baselines.differences(work.project).filter_by(accepted=True)).all()
    try:
        return _compare(work, baseline.loads(text, "The baseline"), [row.finding["id"] for row in marked])
    finally:
        with work.begin() as db:  # any of these rows that is left did not get into the baseline
            db.execute(update(Difference).where(Difference.id.in_([row.id for row in marked])).values(accepted=False))


def _compare(work: Work, recorded: baseline.Baseline, accept: list[str]) -> str:
    config = work.config()
    target = Target.of(work.api, config)
    config = config.model_copy(update={"url": target.origin, "base_path": target.base_path})
    diff = baseline.Diff(recorded, config, accept=accept, listeners=[listener(work)], journals=work.journals.folder)
    work.interrupt_with(diff.interrupt)
    report = asyncio.run(diff.execute())
    account_for(work, report)
    if work.stopped or report.stop_reason != "done":
        return "The comparison did not finish, so the earlier list of changes is kept."
    remaining = [finding for finding in report.findings if finding.id not in accept]
    with work.begin() as db:
        if diff.accepted:
            baselines.of(db, work.project).text = baseline.dumps(diff.accepted)
        baselines.keep_differences(db, work.project, remaining)
    accepted = f"Accepted {count(len(accept), 'change')}. " if accept else ""
    compared = f"{report.compared['compared']:,} of {count(report.compared['steps'], 'step')}"
    return f"{accepted}{count(len(remaining), 'change')} from the baseline, in {compared}."
