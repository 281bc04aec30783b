"""The store and the review work in it, on SQLite and on PostgreSQL."""

import io
import sqlite3
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select

from restwright.demo.service import DOCUMENT
from restwright.errors import RestwrightError
from restwright.workbench.errors import Conflict
from restwright.workbench.review import documents, findings, metrics, projects, scenarios, scripts, suite
from restwright.workbench.review.metrics import Ratio
from restwright.workbench.review.scenarios import Draft
from restwright.workbench.store import Project, Proposal, Script, Store, Triage, fetch
from restwright.workbench.store.tables import Base

READ_ROOM = 'def test_it(alice):\n    alice.get("/rooms/1", expect=200)\n'


def propose(db, project, title, *operations, subject=None):
    draft = Draft(
        title,
        "1. Do it.",
        "positive" if subject else "valid",
        [*filter(None, [subject]), *operations],
        subject,
        "built-in",
    )
    return next(iter(scenarios.propose(db, project, [draft])), None)


def write(db, project, row, code=READ_ROOM):
    return scripts.add(db, documents.api_of(db, project), row, code, "model")


def test_the_migrations_make_exactly_the_tables_of_the_code(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_of_two_people_who_edit_at_once_one_gets_a_conflict(store, db, project):
    row = propose(db, project, "Original", subject="GET /rooms")
    db.commit()
    both_have_read = threading.Barrier(2)

    def edit(title):
        try:
            with store.begin() as own:
                seen = fetch(own, Proposal, row.id)
                both_have_read.wait()
                scenarios.change(own, fetch(own, Project, project.id), seen, seen.version, title=title)
        except Conflict:
            return None
        return title

    with ThreadPoolExecutor(2) as pool:
        [winner] = filter(None, pool.map(edit, ["Hers", "His"]))
    db.refresh(row)
    assert (row.title, row.version, row.edited) == (winner, 2, True)


def test_text_that_a_database_refuses_is_stored_all_the_same(db, project):
    row = propose(db, project, "nul \0 surrogate \ud800 emoji 🙂", subject="GET /rooms")
    row.recorded = {"value": float("inf"), "text": "\0\ud800"}
    db.commit()
    db.refresh(row)
    assert row.title == "nul \ufffd surrogate ? emoji 🙂"
    assert row.recorded == {"value": float("inf"), "text": "\0\ud800"}


def test_a_rejected_scenario_is_not_proposed_again(db, project):
    row = propose(db, project, "Once", subject="GET /rooms")
    scenarios.change(db, project, row, 1, state="rejected", title="Renamed")
    assert propose(db, project, "Once", subject="GET /rooms") is None
    assert propose(db, project, "Another", subject="GET /rooms")


def test_removing_a_project_leaves_no_row(db, project):
    write(db, project, propose(db, project, "One", subject="GET /rooms/{id}"))
    projects.remove(db, project)
    db.commit()
    assert not any(db.scalar(select(func.count()).select_from(table)) for table in Base.metadata.tables.values())


def test_a_changed_document_makes_only_the_affected_work_stale(db, project):
    rows = {
        "changed": propose(db, project, "Changed", subject="GET /rooms"),
        "through a shared schema": propose(db, project, "Shared", "GET /rooms/{id}", "PATCH /bookings/{id}"),
        "removed": propose(db, project, "Removed", subject="POST /bookings/{id}/cancel"),
        "reworded": propose(db, project, "Reworded", subject="DELETE /rooms/{id}"),
        "untouched": propose(db, project, "Untouched", subject="GET /rooms/{id}"),
    }
    for row in rows.values():
        scenarios.change(db, project, row, 1, state="accepted")
        write(db, project, row)
    new = DOCUMENT.replace("maximum: 100", "maximum: 50").replace("maximum: 30", "maximum: 14")
    new = new.replace("/cancel:", "/void:").replace("Remove a room", "Delete a room").replace("[80]", "[70]")
    changes = {change["operation"]: change for change in projects.revise(db, project, new).changes}
    db.commit()
    db.expire_all()
    assert changes["GET /rooms"]["details"] == ["query parameter limit: maximum 100 → 50"]
    assert "Stay.nights.maximum 30 → 14" in changes["PATCH /bookings/{id}"]["details"][0]
    assert changes["POST /bookings/{id}/void"]["change"] == "added"
    assert changes["DELETE /rooms/{id}"]["change"] == "reworded"
    assert "GET /rooms/{id}" not in changes
    stale = ["changed", "through a shared schema", "removed"]
    assert [name for name, row in rows.items() if row.stale] == stale
    assert [name for name, row in rows.items() if row.scripts[0].stale] == stale
    assert {row.state for row in rows.values()} == {"accepted"}


def test_the_metrics_follow_the_formulas(db, project):
    kept, edited, rejected, _waiting = (propose(db, project, title, subject="GET /rooms/{id}") for title in "abcd")
    system = propose(db, project, "e", "POST /rooms", "GET /rooms/{id}")
    scenarios.add(db, project, "By hand", "1. Look.", "negative", ["GET /rooms/{id}"])
    scenarios.change(db, project, edited, 1, state="accepted", text="1. Do it better.")
    for row, state in [(kept, "accepted"), (rejected, "rejected"), (system, "accepted")]:
        scenarios.change(db, project, row, 1, state=state)
    good = write(db, project, kept)
    broken = write(db, project, edited, READ_ROOM.replace("):", ")"))
    mistyped = write(
        db, project, system, 'def test_it(alice):\n    alice.post("/rooms", json={"rate": "8"}, expect=201)\n'
    )
    scripts.change(db, project, good, 1, state="accepted")
    scripts.change(db, project, broken, 1, state="accepted", code=READ_ROOM.replace("200", "404"))
    scripts.change(db, project, mistyped, 1, state="accepted")
    good.outcome, good.traffic = "passed", [{"operation": "GET /rooms/{id}", "status": 200, "mismatches": []}]
    scripts.checkers.assess(good, documents.api_of(db, project))

    known, progress = documents.endpoints(db, project), metrics.progress(db, project)
    codes = metrics.statuses(db, project, list(known.values()))
    unit = progress.unit[known["GET /rooms/{id}"].id]
    assert (unit.scenarios, unit.reviewed, unit.accepted, unit.added, unit.edited) == (5, 4, 3, 1, 1)
    assert (unit.scripts, unit.scripts_executed, unit.scripts_edited, unit.syntax_errors) == (2, 1, 1, 0)
    assert unit.progress == Ratio(3 + 2 + 3 + 0 + 1, 15)
    assert (progress.all_system.type_errors, progress.all_system.semantic_errors) == (1, 1)
    assert {id for id, tally in progress.system.items() if tally.scenarios} == {
        known[name].id for name in system.operations
    }
    assert (codes["GET /rooms/{id}"].by_script, codes["GET /rooms/{id}"].by_execution) == (Ratio(2, 3), Ratio(1, 3))
    assert metrics.quality(db, project, progress, codes) == metrics.Quality(
        syntax_correctness=Ratio(2, 3),  # the repaired script counts as it was generated
        type_correctness=Ratio(1, 3),
        edit_distance=Ratio(3, 3),  # a colon, and two digits of 404
        unit_scenario_coverage=Ratio(1, 3),
        system_scenario_coverage=Ratio(1, 1),
        operation_coverage=Ratio(2, 12),
        system_operation_coverage=Ratio(1, 12),
        status_coverage_by_script=Ratio(3, 40),
        status_coverage_by_execution=Ratio(1, 40),
    )


@pytest.mark.parametrize(
    "sample", sorted(Path(__file__).with_name("samples").glob("*.sql")), ids=lambda path: path.stem
)
def test_a_database_of_a_released_version_still_works(sample):
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript(sample.read_text(encoding="utf-8"))
    with closing(Store("old.db")) as store, store.begin() as db:
        project = db.scalars(select(Project)).one()
        api = documents.api_of(db, project)
        assert [row.state for row in db.scalars(scenarios.listing(project))] == ["accepted", "accepted", "rejected"]
        for row in db.scalars(scenarios.listing(project)):
            assert "def test_" in scripts.render(
                db, project, suite.renderer(project, api), row, scenarios.recording_of(row)
            )
        assert findings.finding_of(db.scalars(select(Triage)).one()).check == "lost-write"
        assert findings.parse_rules(findings.rules_text(db, project)).accepted
        fork = db.scalars(select(Script).where(Script.distance > 0)).one()
        assert (
            zipfile.ZipFile(io.BytesIO(suite.archive(db, project))).read(f"suite/{suite.file_name(fork)}").decode()
            == fork.code
        )
        assert metrics.progress(db, project).total.scripts_executed == 2


def test_a_database_of_a_later_version_is_refused_and_left_alone():
    Store("later.db").close()
    with closing(sqlite3.connect("later.db", isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
        with pytest.raises(RestwrightError, match="newer version"):
            Store("later.db")
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [("9999",)]


@pytest.mark.parametrize("database", ["notes.txt", ".", "notes.txt/inside.db", "mysql://127.0.0.1/x", "://", ""])
def test_a_database_that_cannot_be_used_gets_an_error_with_a_tip(database):
    Path("notes.txt").write_text(text := "Not a database.\n" * 100)
    with pytest.raises(RestwrightError, match="Give --database"):
        Store(database)
    assert Path("notes.txt").read_text() == text


def test_an_error_does_not_show_the_databases_password(postgres):
    with pytest.raises(RestwrightError, match="absent") as raised:
        Store(f"{postgres.replace('@', ':hunter2hunter2@')}/absent")
    assert "hunter2" not in str(raised.value)
