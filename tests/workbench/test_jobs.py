"""Jobs whose processes are killed, cancelled and stopped. Each has a folder of its own, as on another machine."""

import re
import sqlite3
import threading
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pytest

from restwright import demo
from restwright.demo.service import DOCUMENT
from restwright.suites.recording import Recorder
from tests.workbench.support import CREDENTIALS, PATIENCE, eventually, started, workbench

PATIENT = f"timeout = {PATIENCE}"


class Door:
    """Stands before a service, and holds a request so that a test can act in the middle of a job."""

    def __init__(self, service):
        self.house, self.proxy = service.house, Recorder(service.url, refuse=self._pass)
        self._holds, self._held, self._open = None, threading.Event(), threading.Event()

    def hold(self, when):
        self._held.clear()
        self._open.clear()
        self._holds = when

    def wait(self):
        assert self._held.wait(PATIENCE)

    def release(self):
        self._holds = None
        self._open.set()

    def writes(self):
        return sum(exchange.method == "POST" for exchange in self.proxy.raw)

    def _pass(self, exchange):
        if self._holds and exchange.method == "GET" and self._holds(exchange):
            self._held.set()
            self._open.wait(PATIENCE)


@contextmanager
def guarded_demo():
    with demo.serve() as service, (door := Door(service)).proxy:
        try:
            yield door
        finally:
            door.release()


@pytest.fixture
def door():
    with guarded_demo() as door:
        yield door


def held_with_records(door, project, kind="run"):
    """Start a job, and hold it while the service has records of its making."""
    door.hold(lambda _: door.house.bookings)
    job = project.start(kind)
    door.wait()
    return job


def is_clean(door):
    return (list(door.house.rooms), door.house.bookings) == ([1], {})


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_when_one_of_two_workers_is_killed_the_other_cleans_up_and_repeats_no_write(database, door, tmp_path):
    options = ("--database", database, "--lease", 5)
    with ExitStack() as stack:
        server = stack.enter_context(workbench(tmp_path / "server", "--no-worker", *options))
        project = server.project(DOCUMENT, url=door.proxy.url, settings=PATIENT)
        neighbour = server.project(DOCUMENT, url=door.proxy.url, writes="none")
        elsewhere = server.project(stack.enter_context(demo.serve()).document, writes="none")
        cancelled = neighbour.start("run")
        assert "no worker is running" in neighbour.page().text
        assert neighbour.call("POST", f"/jobs/{cancelled}/cancel")["state"] == "cancelled"
        workers = {}
        for name in ("one", "two"):
            process, line = stack.enter_context(started(tmp_path / name, "worker", *options))
            workers[re.match(r"Worker (\S+)", line)[1]] = process

        job = held_with_records(door, project)
        waiting = neighbour.start("run")
        elsewhere.finish("run")
        assert neighbour.get(f"/jobs/{waiting}")["state"] == "queued"  # its target is busy

        victim = workers.pop(project.get(f"/jobs/{job}")["worker"])
        victim.kill()
        victim.wait()
        writes = door.writes()
        door.release()
        ended = project.ended(job)
        assert (ended["state"], ended["attempt"], ended["worker"]) == ("interrupted", 2, *workers)
        assert neighbour.ended(waiting)["state"] == "done"
        assert is_clean(door), ended["log"]
        assert door.writes() == writes
        assert neighbour.get(f"/jobs/{cancelled}")["attempt"] == 0


def test_the_job_of_the_only_worker_can_be_cancelled_once_that_is_killed(door, tmp_path):
    options = ("--database", tmp_path / "shared.db", "--lease", 3)
    without_credentials = dict.fromkeys(CREDENTIALS, "")
    with workbench(tmp_path / "server", "--no-worker", *options, env=without_credentials) as server:
        project = server.project(f"{door.proxy.url}/openapi.yaml", settings=PATIENT)
        assert "ALICE_TOKEN" not in project.page().text
        moved = server.project(DOCUMENT, url="http://127.0.0.1:1")
        waiting = moved.start("run")
        moved.call("PATCH", version=1, url=door.proxy.url)
        with started(tmp_path / "one", "worker", *options):
            assert "changed while the job waited" in moved.ended(waiting)["summary"]
            job = held_with_records(door, project)
            with closing(sqlite3.connect(tmp_path / "shared.db")) as shared:  # the copy is a moment behind
                eventually(
                    lambda: shared.execute("SELECT 1 FROM journal_lines WHERE text LIKE '%/bookings/%'").fetchall()
                )
        door.release()
        eventually(lambda: project.get(f"/jobs/{job}")["state"] == "queued")
        left = {row["address"] for row in project.items("/leftovers")}
        assert left >= {f"{door.proxy.url}/bookings/{id}" for id in door.house.bookings}
        assert project.call("POST", f"/jobs/{job}/cancel")["state"] == "cancelled"
        assert [row["kind"] for row in project.items("/jobs")] == ["clean", "run"]
        assert project.send("DELETE", "").status_code == 204


def test_a_killed_server_keeps_the_review_work_and_resumes_what_is_safe(door, tmp_path):
    def script(path):
        return scripts.call(
            "POST", "/scripts", scenario_id=row["id"], code=f"def test_it(alice):\n    alice.get('{path}')\n"
        )

    with guarded_demo() as other:
        with workbench(tmp_path / "server") as server:
            reader = server.project(DOCUMENT, url=other.proxy.url, writes="none", settings=PATIENT)
            scripts = server.project(DOCUMENT, url=door.proxy.url, settings=PATIENT)
            row = scripts.call(
                "POST", "/scenarios", title="Kept", text="Look.", category="edge", operations=["GET /rooms"]
            )
            written = [script("/rooms") for _ in range(20)] + [script("/bookings")]  # two batches
            scripts.review("scripts", written)
            for held in (door, other):
                held.hold(lambda _: True)
            reading, running = reader.start("run"), scripts.start("execute")
            for held in (door, other):
                held.wait()
        for held in (door, other):
            held.release()

        with workbench(tmp_path / "server", "--lease", 3) as server:
            reader, scripts = server.under(reader.prefix), server.under(scripts.prefix)
            assert scripts.get(f"/scenarios/{row['id']}") == row
            ended = reader.ended(reading)
            assert (ended["state"], ended["attempt"]) == ("done", 2)
            assert scripts.ended(running)["summary"] == "21 scripts: 20 interrupted, 1 passed."
            assert [exchange.url.rpartition("/")[2] for exchange in door.proxy.raw] == ["rooms", "bookings"]


def test_a_job_cleans_up_when_it_is_cancelled_and_when_the_server_is_stopped(door, tmp_path):
    with workbench(tmp_path / "server") as server:
        project = server.project(DOCUMENT, url=door.proxy.url, settings=PATIENT, parallel_jobs=2)
        job = held_with_records(door, project)
        assert project.finish("execute")["summary"].startswith("No script")  # a second lane of the same target
        assert project.send("DELETE", "").status_code == 409
        assert project.call("POST", f"/jobs/{job}/cancel")["cancelling"]
        eventually(lambda: project.get(f"/jobs/{job}")["phase"] in ("stopping", "cleaning up"))
        door.release()
        assert project.ended(job)["state"] == "cancelled"
        assert is_clean(door)

        job = held_with_records(door, project, "propose")
        server.process.terminate()
        assert "Ctrl-C" in server.process.stdout.readline()
        assert "Stopping" in server.process.stdout.readline()
        door.release()
        assert server.process.wait(PATIENCE) == 0
        assert is_clean(door)


def test_a_run_goes_on_while_the_database_is_away(postgres, door, tmp_path):
    door.house.faults = {"open-booking"}
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as owner:
        owner.execute("CREATE DATABASE absent_at_times")
        with workbench(tmp_path / "server", "--database", f"{postgres}/absent_at_times") as server:
            project = server.project(DOCUMENT, url=door.proxy.url, settings=PATIENT)
            job = held_with_records(door, project)
            owner.execute("ALTER DATABASE absent_at_times ALLOW_CONNECTIONS false")
            owner.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'absent_at_times'")
            door.release()
            assert "Ctrl-C" in server.process.stdout.readline()
            assert "waits for the database" in server.process.stdout.readline()
            assert project.send("GET", "/jobs").status_code == 503
            owner.execute("ALTER DATABASE absent_at_times ALLOW_CONNECTIONS true")
            ended = project.ended(job)
            assert (ended["state"], "database was away" in ended["warnings"][0]) == ("done", True)
            assert "fault of restwright" not in " ".join(ended["log"])
            assert "foreign-read" in [row["check"] for row in project.items("/findings")]
            assert is_clean(door)
