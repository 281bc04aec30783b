"""Removing the records that jobs left in the service."""

import asyncio
from pathlib import Path

from sqlalchemy import select

from restwright.engine.clean import Cleaned, clean_journal
from restwright.errors import RestwrightError
from restwright.files import read_text
from restwright.reports.text import count
from restwright.runner import Stop
from restwright.workbench.jobs import journals
from restwright.workbench.jobs.work import Work
from restwright.workbench.store import Job, Leftover


def remove_leftovers(work: Work) -> str:
    """Those of one job or of all. A job that has not ended still cleans up after itself."""
    leaving = select(Leftover.job_id).filter_by(project_id=work.project.id, removable=True)
    if only := work.job.arguments.get("job"):
        leaving = leaving.filter_by(job_id=only)
    with work.begin() as db:
        jobs = db.scalars(select(Job).where(Job.id.in_(leaving), Job.ended.is_not(None))).all()
    work.phase = "removing records"
    results = [clean_up(work, job) for job in jobs if not work.stopped]
    if left := sum(left for _, left in results):
        work.fail(f"{count(left, 'record')} could not be removed.")
    return f"Removed {count(sum(removed for removed, _ in results), 'record')}."


def clean_up(work: Work, job: Job) -> tuple[int, int]:
    """Remove what the job's journals list. Returns how many records went, and how many are left."""
    with work.begin() as db:
        texts = journals.texts_of(db, job)
    removed, left = 0, []
    for file, text in texts.items():
        with journals.as_file(text) as path:
            cleaned = _clean(work, path)
            rest = read_text(path, "journal", limit=2**30) if path.exists() else ""
        removed += cleaned.removed
        left += cleaned.left
        with work.begin() as db:
            journals.replace(db, job, file, rest)
    with work.begin() as db:
        journals.list_leftovers(db, job, left)
    if removed:
        work.say(f"Cleaned up: removed {count(removed, 'record')}.")
    return removed, len(left)


def _clean(work: Work, journal: Path) -> Cleaned:
    try:
        cleaned = asyncio.run(clean_journal(journal, work.config()))
    except (Stop, RestwrightError) as error:
        work.fail(f"The clean-up failed: {error}")
        return Cleaned()
    for note in cleaned.notes:
        work.warn(note.replace(str(journal), "The journal"))
    for address in cleaned.taken:
        work.warn(f"{address} now holds another record, which was left alone.")
    return cleaned
