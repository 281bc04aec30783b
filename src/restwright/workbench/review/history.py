"""What each job showed of each finding: new, still there, back, fixed or not checked."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from restwright.scenario import Finding
from restwright.scenario.report import to_json
from restwright.workbench.store import Job, Project, Sighting, Triage, lock

STATUSES = {"new": "new", "back": "back", "still": "still there", "fixed": "fixed", "unchecked": "not checked"}
PRESENT = ("new", "back", "still")
_TREND_LENGTH = 30


@dataclass
class Point:
    """One full run or imported report in the trend."""

    job: Job
    counts: Counter[str]

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def present(self) -> int:
        return sum(self.counts[status] for status in PRESENT)


def record(db: Session, project: Project, job: Job, findings: Iterable[Finding], at: float) -> None:
    """The job saw these findings. One that was seen before keeps its verdict."""
    lock(db, project)
    for finding in findings:
        row = _row_of(db, project.id, finding)
        if row is None:
            row = Triage(project_id=project.id, key=finding.id, seen=at)
            db.add(row)
        if at >= row.seen and not _would_lose_its_proof(row, finding):
            row.severity = finding.severity
            row.check = finding.check
            row.operation = finding.operation
            row.summary = finding.summary
            row.finding = to_json(replace(finding, id=row.key))
        note(row, job, "still", at)


def retract(db: Session, job: Job, final: list[Finding]) -> None:
    """Of what the job told on the way, only this stands: a run may yet withdraw a finding, or merge it into another."""
    standing_rows = {_row_of(db, job.project_id, finding) for finding in final}
    for sighting in db.scalars(select(Sighting).filter_by(job_id=job.id)).all():
        row = sighting.finding
        if row not in standing_rows and (len(row.sightings) > 1 or row.verdict == "open"):
            row.sightings.remove(sighting)
            restate(row)
            if not row.sightings:
                db.delete(row)


def _row_of(db: Session, project_id: int, finding: Finding) -> Triage | None:
    """Under its own id, or else under that of a failure that was merged into it."""
    known = select(Triage).where(Triage.project_id == project_id, Triage.key.in_([finding.id, *finding.aliases]))
    return db.scalar(known.order_by(Triage.key != finding.id, Triage.id).limit(1))


def _would_lose_its_proof(row: Triage, finding: Finding) -> bool:
    """A run that ends before it has repeated a failure reports it as a question."""
    return row.severity == "bug" and finding.severity != "bug" and finding.reproduced < 2


def note(row: Triage, job: Job, status: str, at: float, detail: str = "") -> None:
    """`status` is still, fixed or unchecked. Whether "still" means new or back follows from the other sightings."""
    if row.status == "fixed" and status != "still":
        return
    sighting = next((earlier for earlier in row.sightings if earlier.job_id == job.id), None)
    if sighting is None:
        sighting = Sighting(job_id=job.id)
        row.sightings.append(sighting)
    sighting.at = at
    sighting.status = status
    sighting.detail = detail
    restate(row)


def restate(row: Triage) -> None:
    """Go through the sightings by date, since an imported report may be older than the rest."""
    next_sight = "new"
    for sighting in sorted(row.sightings, key=lambda sighting: sighting.at):
        if sighting.status in PRESENT:
            sighting.status = next_sight
            next_sight = "still"
            row.seen = sighting.at
        elif sighting.status == "fixed":
            next_sight = "back"
        row.status = "fixed" if next_sight == "back" else sighting.status


def unseen_by(db: Session, project: Project, job: Job) -> list[Triage]:
    """The findings of which the job has said nothing yet. Runs do not look for dismissed ones."""
    seen = select(Sighting.finding_id).filter_by(job_id=job.id)
    query = select(Triage).where(Triage.project_id == project.id, Triage.verdict != "dismissed", Triage.id.not_in(seen))
    return list(db.scalars(query.order_by(Triage.id)))


def standing(db: Session, project: Project) -> Counter[str]:
    """How many findings have each status now, without the dismissed ones."""
    query = select(Triage.status, func.count()).where(Triage.project_id == project.id, Triage.verdict != "dismissed")
    return Counter(dict(db.execute(query.group_by(Triage.status)).tuples().all()))


def counts_by_job(db: Session, ids: list[int]) -> dict[int | None, Counter[str]]:
    query = select(Sighting.job_id, Sighting.status, func.count()).where(Sighting.job_id.in_(ids))
    counts: dict[int | None, Counter[str]] = defaultdict(Counter)
    for job_id, status, number in db.execute(query.group_by(Sighting.job_id, Sighting.status)):
        counts[job_id][status] = number
    return counts


def trend(db: Session, project: Project) -> list[Point]:
    """The latest full runs and imported reports, oldest first."""
    whole = select(Job).where(Job.project_id == project.id, Job.kind.in_(("run", "import")))
    ended = whole.where(Job.started.is_not(None), Job.ended.is_not(None))
    jobs = db.scalars(ended.order_by(Job.started.desc()).limit(_TREND_LENGTH)).all()
    counts = counts_by_job(db, [job.id for job in jobs])
    return [Point(job, counts[job.id]) for job in reversed(jobs)]


def in_words(db: Session, job: Job) -> str:
    counts = counts_by_job(db, [job.id])[job.id]
    parts = [f"{counts[status]:,} {word}" for status, word in STATUSES.items() if counts[status]]
    return f"Findings: {', '.join(parts)}." if parts else ""
