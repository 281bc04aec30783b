"""A job's journals, copied into the database, and the list of the records that they say are left in the service."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Select, delete, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from restwright.files import write_text
from restwright.runner.journal import read_journal
from restwright.workbench.store import Job, JournalLine, Leftover, Project, Store

_FOLDER = ".restwright/journals"  # two deep, since a ledger removes two folders that it leaves empty


class Journals:
    """The folder in which an attempt writes its journals."""

    def __init__(self, store: Store, job: Job, work_folder: Path) -> None:
        self.folder = work_folder / _FOLDER
        self._store = store
        self._job = job
        self._copied: dict[Path, int] = {}
        self._copying = threading.Lock()

    def copy(self) -> None:
        """Put their new lines into the database, where any worker finds them. Failing that, the next call does."""
        with self._copying, suppress(OperationalError):
            for path in {*self._copied, *self.folder.glob("*.jsonl")}:
                try:
                    self._copy(path)
                except FileNotFoundError:  # all that it listed is gone
                    with self._store.begin() as db:
                        replace(db, self._job, path.name, "")
                    self._copied.pop(path, None)

    def _copy(self, path: Path) -> None:
        with path.open("rb") as file:
            file.seek(self._copied.get(path, 0))
            if lines := file.read():
                with self._store.begin() as db:
                    db.add(JournalLine(job_id=self._job.id, file=path.name, text=lines.decode()))
                self._copied[path] = file.tell()


def texts_of(db: Session, job: Job) -> dict[str, str]:
    """Each copied journal, by its file's name."""
    texts: dict[str, str] = defaultdict(str)
    for line in db.scalars(select(JournalLine).filter_by(job_id=job.id).order_by(JournalLine.id)):
        texts[line.file] += line.text
    return texts


def replace(db: Session, job: Job, file: str, text: str) -> None:
    db.execute(delete(JournalLine).filter_by(job_id=job.id, file=file))
    if text:
        db.add(JournalLine(job_id=job.id, file=file, text=text))


@contextmanager
def as_file(text: str) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        path = Path(folder, _FOLDER, "copy.jsonl")
        write_text(path, text)
        yield path


def list_leftovers(db: Session, job: Job, others: Iterable[str] = ()) -> None:
    """Bring the job's list up to date. `others` are addresses that may be in no journal."""
    removable = []
    for text in texts_of(db, job).values():
        with as_file(text) as path:
            pending = read_journal(path)
        removable += [pending.url + entry.address for entry in pending.entries.values()]
    permanent = db.scalars(select(Leftover.address).filter_by(job_id=job.id, removable=False)).all()
    db.execute(delete(Leftover).filter_by(job_id=job.id))
    for address in dict.fromkeys([*removable, *permanent, *others]):
        db.add(Leftover(project_id=job.project_id, job_id=job.id, address=address, removable=address in removable))
    db.flush()


def leftovers(project: Project) -> Select[Leftover]:
    return select(Leftover).filter_by(project_id=project.id).order_by(Leftover.id)


def forget_leftovers(db: Session, project: Project) -> None:
    """A job that has not ended keeps its journal, so that it can still clean up."""
    ended = select(Job.id).where(Job.project_id == project.id, Job.ended.is_not(None))
    db.execute(delete(JournalLine).where(JournalLine.job_id.in_(ended)))
    db.execute(delete(Leftover).where(Leftover.job_id.in_(ended)))
