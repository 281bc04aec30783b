"""One attempt at a job: what it is given, and how it reports, is cancelled and leaves a journal."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Select, delete, select, update
from sqlalchemy.exc import OperationalError

from restwright.engine import clean
from restwright.errors import RestwrightError
from restwright.files import write_text
from restwright.reports.text import count
from restwright.runner import Stop
from restwright.scenario import Exchange
from restwright.workbench.review import documents, scenarios
from restwright.workbench.review.settings import config_of
from restwright.workbench.store import Endpoint, Job, JournalLine, Mention, Project, Proposal, Store, fetch

_JOURNALS = ".restwright/journals"  # two deep, since a ledger removes two folders that it leaves empty
_REPORT_SECONDS = 0.3
_LOG_LINES, _RECENT = 200, 12


class Work:
    def __init__(self, store: Store, job: Job, folder: Path) -> None:
        self.store, self.job, self.folder = store, job, folder
        self.journals = folder / _JOURNALS
        with store.begin() as db:
            self.project = fetch(db, Project, job.project_id)
            self.api = documents.api_of(db, self.project)
        self.phase, self.done, self.total = "starting", 0, 0
        self.stopped = "cancelled" if job.cancelling else ""  # or interrupted
        self.on_stop: Callable[[], None] = lambda: None
        self._log, self._recent = deque(job.log, _LOG_LINES), deque[dict[str, Any]](maxlen=_RECENT)
        self._copied: dict[Path, int] = {}

    def chosen_scenarios(self) -> Select[Proposal]:
        """Those that the job names; else the accepted ones of its operations and level."""
        asked = self.job.arguments
        query = scenarios.listing(self.project, None if asked["level"] == "all" else asked["level"])
        if asked["scenarios"]:
            return query.where(Proposal.id.in_(asked["scenarios"]), Proposal.state != "rejected")
        if asked["operations"]:
            named = (
                select(Endpoint.id).filter_by(project_id=self.project.id).where(Endpoint.name.in_(asked["operations"]))
            )
            using = Proposal.id.in_(select(Mention.scenario_id).where(Mention.operation_id.in_(named)))
            query = query.where(Proposal.operation_id.in_(named) | (Proposal.operation_id.is_(None) & using))
        return query.where(Proposal.state == "accepted")

    def say(self, text: str) -> None:
        self._log.append(text)

    def saw(self, exchange: Exchange) -> None:
        self._recent.append({"method": exchange.method, "url": exchange.url[:200], "status": exchange.status})

    def stop(self, reason: str) -> None:
        """Ask the job to wind up. Safe to call from any thread."""
        if not self.stopped:
            self.stopped, self.phase = reason, "stopping"
        self.on_stop()

    def save(self, **values: Any) -> None:
        """Write to the job's row, and read whether to stop. An attempt that was taken over writes nothing."""
        mine = update(Job).filter_by(id=self.job.id, attempt=self.job.attempt).values(**values)
        with self.store.begin() as db:
            cancelling = db.scalar(mine.returning(Job.cancelling))
        if cancelling is not False:
            self.stop("cancelled" if cancelling else "interrupted")

    def checkpoint(self, **state: Any) -> None:
        self.job.checkpoint = self.job.checkpoint | state
        self.save(checkpoint=self.job.checkpoint)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        def report() -> None:
            lists = {"log": list(self._log.copy()), "recent": list(self._recent.copy())}
            with suppress(OperationalError):  # the database may be back by the next turn
                self.save(phase=self.phase, done=self.done, total=self.total, **lists)

        def keep_reporting() -> None:
            while not finished.wait(_REPORT_SECONDS):
                report()

        finished, thread = threading.Event(), threading.Thread(target=keep_reporting, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
            report()

    def copy_journals(self) -> None:
        """Put the new lines of the journals into the database, where any worker finds them. Failing that, later."""
        for path in self.journals.glob("*.jsonl"):
            with suppress(FileNotFoundError, OperationalError), path.open("rb") as file:
                file.seek(self._copied.get(path, 0))
                if lines := file.read():
                    with self.store.begin() as db:
                        db.add(JournalLine(job_id=self.job.id, file=path.name, text=lines.decode()))
                    self._copied[path] = file.tell()

    def forget_journals(self) -> None:
        with self.store.begin() as db:
            db.execute(delete(JournalLine).filter_by(job_id=self.job.id))

    def clean_up(self) -> None:
        """Remove whatever the copied journals still list."""
        texts: dict[str, str] = {}
        with self.store.begin() as db:
            for line in db.scalars(select(JournalLine).filter_by(job_id=self.job.id).order_by(JournalLine.id)):
                texts[line.file] = texts.get(line.file, "") + line.text
        for text in texts.values():
            with TemporaryDirectory() as folder:
                write_text(journal := Path(folder, _JOURNALS, "copy.jsonl"), text)
                try:
                    removed, left = asyncio.run(clean(journal, config_of(self.project)))
                except (Stop, RestwrightError) as error:
                    self.say(f"The clean-up failed, so records may be left on the service: {error}")
                    continue
            if removed:
                self.say(f"Cleaned up: removed {count(removed, 'record')}.")
            for address in left:
                self.say(f"Left: {address}")
        self.forget_journals()
