"""The queue. DBOS gives each job to one worker; a heartbeat tells the others when to take a job over."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID
from sqlalchemy import Select, Update, delete, select, update
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.orm import Session

from restwright.errors import RestwrightError
from restwright.runner import Target
from restwright.workbench.jobs import cleaning, comparing, executing, journals, lanes, proposing, runs, scripting
from restwright.workbench.jobs.work import Work
from restwright.workbench.review.settings import public_config
from restwright.workbench.store import ACTIVE, Job, Project, Store, Worker, fetch

KINDS: dict[str, Callable[[Work], str]] = {
    "propose": proposing.propose,
    "script": scripting.write_scripts,
    "execute": executing.execute,
    "run": runs.full_run,
    "record": comparing.record,
    "diff": comparing.compare,
    "clean": cleaning.remove_leftovers,
}
_QUEUE = "jobs"
_JOBS_FORMAT = "1"  # DBOS's application version: workers take only the jobs that were queued under theirs
_JOBS_AT_ONCE, _MOST_ATTEMPTS, _WIND_UP_SECONDS = 4, 3, 60
_GONE = -1  # the beat of a worker that left in good order
_log = logging.getLogger(__name__)


class Queue:
    """There is one in a process, because DBOS is a singleton."""

    def __init__(self, store: Store, notify: Callable[[str], None], *, takes_jobs: bool = True, lease: float) -> None:
        self.name = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
        self.takes_jobs = takes_jobs
        self._store, self._notify, self._lease = store, notify, lease
        self._working: set[Work] = set()
        self._leaving = False

        @DBOS.workflow(name="job")
        def workflow(job_id: int) -> None:
            DBOS.run_step({"name": "attempt"}, self._attempt, job_id)

        self._workflow = workflow

    @contextmanager
    def running(self) -> Iterator[None]:
        """On the way out, jobs are interrupted and given time to clean up."""
        self._launch()
        with self._store.begin() as db:
            waiting = db.scalars(select(Job).filter_by(state="queued").order_by(Job.id)).all()
        for job in waiting:  # a kill may have come between storing and queueing; queueing twice does nothing
            self._enqueue(job)
        left = threading.Event()
        heart = threading.Thread(target=self._watch, args=[left], daemon=True)
        heart.start()
        try:
            yield
        finally:
            self._leaving = True
            for work in list(self._working):
                work.stop("interrupted")
            if self._working:
                self._notify("Stopping: the jobs under way are cleaning up.")
            DBOS.destroy(workflow_completion_timeout_sec=_WIND_UP_SECONDS)
            left.set()
            heart.join()
            with self._store.begin() as db:
                db.execute(update(Worker).filter_by(id=self.name).values(beat=_GONE, takes_jobs=False))

    def _launch(self) -> None:
        config: DBOSConfig = {
            "name": "restwright",
            "system_database_url": self._store.url.render_as_string(hide_password=False),
            "application_version": _JOBS_FORMAT,
            "executor_id": self.name,
            "serializer": DBOSPortableJSONSerializer(),
            "enable_otlp": False,
            "use_listen_notify": False,
            "log_level": "CRITICAL",  # until it is launched: it would log a failure to launch with its traceback
        }
        DBOS(config=config)
        DBOS.listen_queues([_QUEUE] if self.takes_jobs else [])
        self._beat()
        try:
            DBOS.launch()
        except DBAPIError as error:
            raise self._store.unusable(error) from None
        logging.getLogger("dbos").setLevel(logging.ERROR)
        DBOS.register_queue(_QUEUE, worker_concurrency=_JOBS_AT_ONCE, partition_concurrency=1, polling_interval_sec=0.3)

    def submit(self, db: Session, project: Project, kind: str, arguments: dict[str, Any]) -> Job:
        """Commits the session, since a worker must be able to see the job."""
        job = Job(project_id=project.id, kind=kind, arguments=arguments, lane=lanes.shortest(db, project, kind))
        db.add(job)
        db.commit()
        self._enqueue(job)
        return job

    def cancel(self, db: Session, job: Job) -> None:
        """A running job stops after the request in flight, and cleans up. For a lost worker's, another job does."""
        db.execute(update(Job).filter_by(id=job.id, state="running").values(cancelling=True))
        waiting = update(Job).filter_by(id=job.id, state="queued").values(state="cancelled", ended=time.time())
        was_waiting = db.scalar(waiting.returning(Job.id))
        db.refresh(job)
        if was_waiting and journals.texts_of(db, job):
            self.submit(db, fetch(db, Project, job.project_id), "clean", {"job": job.id})

    def _release_jobs_of(self, worker: str) -> None:
        """They wait for another worker. Until one comes, what they left in the service is listed."""
        lost = update(Job).filter_by(worker=worker, state="running").values(state="queued")
        with self._store.begin() as db:
            for job in db.scalars(lost.returning(Job)).all():
                journals.list_leftovers(db, job)
                if job.cancelling:
                    self.cancel(db, job)

    def _enqueue(self, job: Job) -> None:
        with SetWorkflowID(f"job-{job.id}"), SetEnqueueOptions(queue_partition_key=job.lane):
            DBOS.enqueue_workflow(_QUEUE, self._workflow, job.id)

    def _attempt(self, job_id: int) -> None:
        claim = update(Job).where(Job.id == job_id, Job.state.in_(ACTIVE))
        claim = claim.values(state="running", attempt=Job.attempt + 1, worker=self.name, started=time.time())
        if (job := self._insist(claim)) is None:  # cancelled while it waited, or its project is gone
            return
        try:
            state, summary = self._perform(job)
        except RestwrightError as error:
            state, summary = "failed", str(error)
        except OperationalError:
            state, summary = "failed", "The database could not be reached for a while. Start the job again."
        except Exception as error:
            _log.exception("Job %s failed", job_id)
            state, summary = "failed", f"restwright failed: {type(error).__name__}. The worker's output shows where."
        ended = {"state": state, "summary": summary, "ended": time.time()}
        self._insist(update(Job).filter_by(id=job_id, attempt=job.attempt).values(ended))

    def _insist(self, change: Update) -> Job | None:
        """DBOS does not repeat a step that raised, so a job whose change of state is lost would never end."""
        told = False
        while True:
            try:
                with self._store.begin() as db:
                    return db.scalar(change.returning(Job))
            except OperationalError:
                if self._leaving:
                    raise
                if not told:
                    self._notify("A job waits for the database to come back.")
                told = True
                time.sleep(1)

    def _perform(self, job: Job) -> tuple[str, str]:
        with TemporaryDirectory(prefix="restwright-job-") as folder:
            work = Work(self._store, job, Path(folder), self._notify)
            self._working.add(work)
            if self._leaving:
                work.stop("interrupted")
            try:
                with work.reporting():
                    return _state_and_summary(work)
            finally:
                with work.begin() as db:
                    journals.list_leftovers(db, job)
                self._working.discard(work)

    def _beat(self) -> None:
        with self._store.begin() as db:
            beat = update(Worker).filter_by(id=self.name).values(beat=Worker.beat + 1)
            if not db.scalar(beat.returning(Worker.id)):
                db.add(Worker(id=self.name, takes_jobs=self.takes_jobs))

    def _watch(self, left: threading.Event) -> None:
        """Beat, and give the jobs of any worker that has stopped beating back to the queue."""
        heard: dict[str, tuple[int, float]] = {}
        failure = ""
        while not left.wait(1):
            try:
                self._beat()
                with self._store.begin() as db:
                    beats = db.execute(select(Worker.id, Worker.beat).where(Worker.id != self.name)).all()
                now = time.monotonic()
                heard = {name: heard[name] if heard.get(name, (None,))[0] == n else (n, now) for name, n in beats}
                for name, (beat, since) in heard.items():
                    if (beat == _GONE or now - since > self._lease) and not self._leaving:
                        self._release_jobs_of(name)
                        DBOS.recover_workflows([name])
                        with self._store.begin() as db:
                            db.execute(delete(Worker).filter_by(id=name, beat=beat))
            except Exception as error:
                heard = {}  # while the database is away, nobody can beat
                if failure != (failure := str(error).partition("\n")[0]):
                    _log.warning("The heartbeat failed: %s", failure)
            else:
                failure = ""


def listing(project: Project) -> Select[Job]:
    return select(Job).filter_by(project_id=project.id).order_by(Job.id.desc())


def _state_and_summary(work: Work) -> tuple[str, str]:
    job = work.job
    if job.attempt > 1:
        work.warn("The job's worker was lost. Another took over.")
        work.phase = "cleaning up"
        cleaning.clean_up(work, job)
        if not _resumable(work):
            return "interrupted", "Its worker was lost. It writes, so it was not repeated."
        if job.attempt > _MOST_ATTEMPTS:
            return "interrupted", f"Its worker was lost {_MOST_ATTEMPTS} times, so it was given up."
    if job.lane not in lanes.lanes_for(work.project, job.kind):  # it has waited behind the jobs of another service
        return "failed", "The project's address or settings changed while the job waited. Start it again."
    summary = KINDS[job.kind](work)
    state = work.stopped or ("failed" if work.problems else "done")
    return state, " ".join([*work.problems, summary])


def _resumable(work: Work) -> bool:
    """Scripts go on from a checkpoint. The engine can only start again, which is safe if it only reads."""
    reads_only = Target.of(work.api, public_config(work.project)).writes == "none"
    return reads_only or work.job.kind in ("script", "execute", "clean")
