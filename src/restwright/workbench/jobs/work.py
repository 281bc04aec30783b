"""One attempt at a job: what it is given, and how it reports, is cancelled and outlasts the database's absence."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Select, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from restwright.config import Config
from restwright.facts.file import write_entries
from restwright.scenario import Exchange, Finding
from restwright.workbench.jobs.journals import Journals
from restwright.workbench.review import documents, history, scenarios
from restwright.workbench.review.renaming import Renaming
from restwright.workbench.review.settings import config_of, in_settings_terms
from restwright.workbench.store import Endpoint, Job, Mention, Project, Proposal, Store, fetch

_REPORT_SECONDS = 0.3
_LOG_LINES, _RECENT = 200, 12


class Work:
    def __init__(self, store: Store, job: Job, folder: Path, notify: Callable[[str], None]) -> None:
        self.job = job
        self.folder = folder
        self.journals = Journals(store, job, folder)
        self.phase, self.done, self.total = "starting", 0, 0
        self.stopped = "cancelled" if job.cancelling else ""  # or interrupted
        self.problems: list[str] = []  # any makes the job a failure, although what it achieved is kept
        self._store = store
        self._leaving = False  # the worker is stopping, and cannot wait
        self._notify = notify
        self._interrupt: Callable[[], None] = lambda: None
        self._warnings = list(job.warnings)
        self._log = deque(job.log, _LOG_LINES)
        self._recent = deque[dict[str, Any]](maxlen=_RECENT)
        self._found = deque[Finding]()
        self._storing = threading.Lock()
        with self.begin() as db:
            self.project = fetch(db, Project, job.project_id)
            self.corrections = self.project.corrections
            self.revision = documents.latest(db, self.project)
            self.api = documents.api_in(self.revision)

    @contextmanager
    def begin(self) -> Iterator[Session]:
        """A session, once the database answers. Never call it from a run's listener, which must not wait."""
        told = False
        while not self._store.answers() and not self._leaving:
            if not told:
                self._notify("A job waits for the database to come back.")
                self.warn("The database was away for a while, and the job waited for it.")
            told = True
            time.sleep(1)
        with self._store.begin() as db:
            yield db

    def config(self) -> Config:
        """With the credentials and people's corrections. All other facts are learned anew, since a service changes."""
        facts = self.folder / "facts.json"
        write_entries(facts, self.corrections)
        return config_of(self.project).model_copy(update={"facts": str(facts)})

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
        """For the log."""
        self._log.append(text)

    def warn(self, text: str) -> None:
        """For whoever started the job: it is shown beside the summary."""
        text = in_settings_terms(text)
        if text not in self._warnings:
            self._warnings = [*self._warnings, text]

    def fail(self, text: str) -> None:
        text = in_settings_terms(text)
        if text not in self.problems:
            self.problems.append(text)

    def saw(self, exchange: Exchange) -> None:
        self._recent.append({"method": exchange.method, "url": exchange.url[:200], "status": exchange.status})

    def found(self, finding: Finding) -> None:
        """It is stored with the next report, so that a job that is killed loses next to nothing."""
        self._found.append(finding)

    def settle_findings(self, final: list[Finding]) -> None:
        """Store a run's findings in place of those that it told on the way."""
        with self._storing, self.begin() as db:
            self._found.clear()
            history.retract(db, self.job, self._store_findings(db, final))

    def _store_findings(self, db: Session, findings: Iterable[Finding]) -> list[Finding]:
        renaming = Renaming(documents.changes_since(db, self.project, self.revision))
        renamed = list(map(renaming.finding, findings))
        history.record(db, self.project, self.job, renamed, time.time())
        return renamed

    def stop(self, reason: str) -> None:
        """Ask the job to wind up. Safe to call from any thread."""
        if not self.stopped:
            self.stopped, self.phase = reason, "stopping"
        self._leaving |= reason == "interrupted"
        self._interrupt()

    def interrupt_with(self, interrupt: Callable[[], None]) -> None:
        """How the work that is about to start is ended."""
        self._interrupt = interrupt
        if self.stopped:
            interrupt()

    def checkpoint(self, **state: Any) -> None:
        self.job.checkpoint = self.job.checkpoint | state
        with self.begin() as db:
            self._save(db, checkpoint=self.job.checkpoint)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        finished = threading.Event()

        def keep_reporting() -> None:
            while not finished.wait(_REPORT_SECONDS):
                with suppress(OperationalError):  # the database may be back by the next turn
                    self._report()

        thread = threading.Thread(target=keep_reporting, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
            with self.begin():
                self._report()

    def _report(self) -> None:
        self.journals.copy()
        with self._storing:
            while self._found:
                with self._store.begin() as db:
                    self._store_findings(db, [self._found[0]])
                self._found.popleft()
        lists = {"log": list(self._log.copy()), "recent": list(self._recent.copy()), "warnings": self._warnings}
        with self._store.begin() as db:
            self._save(db, phase=self.phase, done=self.done, total=self.total, **lists)

    def _save(self, db: Session, **values: Any) -> None:
        """Write to the job's row, and read whether to stop. An attempt that was taken over writes nothing."""
        mine = update(Job).filter_by(id=self.job.id, attempt=self.job.attempt).values(**values)
        cancelling = db.scalar(mine.returning(Job.cancelling))
        if cancelling is not False:
            self.stop("cancelled" if cancelling else "interrupted")
