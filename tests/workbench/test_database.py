"""Opening and upgrading a database."""

import io
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import MetaData, create_engine, select

from restwright.errors import RestwrightError
from restwright.workbench.review import documents, findings, metrics, scenarios, scripts, suite
from restwright.workbench.store import Project, Proposal, Script, Store, Triage, Worker, database
from restwright.workbench.store.tables import Base
from tests.support.cli import restwright

SAMPLES = sorted(Path(__file__).with_name("samples").glob("*.sql"))


def restored(sample):
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript(sample.read_text(encoding="utf-8"))
    return "old.db"


def administer(postgres, *statements):
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def test_the_migrations_make_exactly_the_tables_of_the_code(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_a_saved_database_still_works(sample):
    with closing(Store(restored(sample))) as store, store.begin() as db:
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


def test_every_value_of_schema_0001_is_kept_and_its_rejected_scenario_stays_rejected():
    def contents():
        with closing(sqlite3.connect("old.db")) as connection:
            connection.row_factory = sqlite3.Row
            return {table: [dict(row) for row in connection.execute(f"SELECT * FROM {table}")] for table in tables}

    tables = ["projects", "revisions", "operations", "scenarios", "mentions", "scripts", "calls", "findings", "jobs"]
    restored(SAMPLES[0])
    before = contents()
    with closing(Store("old.db")) as store, store.begin() as db:
        for table, rows in contents().items():
            assert [new | old for new, old in zip(rows, before[table], strict=True)] == rows
        project, finding = db.scalars(select(Project)).one(), db.scalars(select(Triage)).one()
        assert [(sighting.status, sighting.at) for sighting in finding.sightings] == [("new", finding.seen)]
        rejected = db.scalars(scenarios.listing(project, state="rejected")).one()
        draft = scenarios.Draft.stored_as(rejected)
        assert scenarios.propose(db, project, [draft, replace(draft, title="As a later version words it")]) == []


def test_schema_0001_is_migrated_on_postgresql_too(postgres):
    administer(postgres, "CREATE DATABASE earlier")
    source = create_engine(f"sqlite:///{restored(SAMPLES[0])}")
    target = create_engine(f"{postgres}/earlier".replace("postgresql", "postgresql+psycopg"))
    with source.connect() as old, target.begin() as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", str(database.MIGRATIONS))
        command.upgrade(config, "0001")
        (saved := MetaData()).reflect(old, only=lambda name, _: name in Base.metadata.tables)
        for table in saved.sorted_tables:
            for row in old.execute(table.select()).mappings():
                new.execute(table.insert().values(**row))
    source.dispose()
    target.dispose()
    with closing(Store(f"{postgres}/earlier")) as store, store.begin() as db:
        rows = db.scalars(scenarios.listing(db.scalars(select(Project)).one()))
        assert [row.state for row in rows] == ["accepted", "accepted", "rejected"]
        assert [sighting.status for sighting in db.scalars(select(Triage)).one().sightings] == ["new"]


def test_what_schema_0001_got_wrong_is_marked():
    with closing(sqlite3.connect(restored(SAMPLES[0]), isolation_level=None)) as connection:
        connection.execute("UPDATE scripts SET syntax_ok = 0")
        connection.execute("UPDATE scenarios SET title = 'POST /a is refused once its b is deleted', finding = ''")
    with closing(Store("old.db")) as store, store.begin() as db:
        assert set(db.scalars(select(Script.state))) == {"proposed"}
        assert "do not test the refusal" in db.scalars(select(Proposal.stale_reason).filter_by(stale=True)).first()


def test_a_database_of_a_later_version_is_refused_and_left_alone():
    Store("later.db").close()
    with closing(sqlite3.connect("later.db", isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
        with pytest.raises(RestwrightError, match="newer version"):
            Store("later.db")
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [("9999",)]


@pytest.mark.parametrize("given", ["notes.txt", ".", "notes.txt/inside.db", "mysql://127.0.0.1/x", "://", ""])
def test_a_database_that_cannot_be_used_gets_an_error_with_a_tip(given):
    Path("notes.txt").write_text(text := "Not a database.\n" * 100)
    with pytest.raises(RestwrightError, match="Give --database"):
        Store(given)
    assert Path("notes.txt").read_text() == text


def test_an_error_does_not_show_the_databases_password(postgres):
    with pytest.raises(RestwrightError, match="absent") as raised:
        Store(f"{postgres.replace('@', ':hunter2hunter2@')}/absent")
    assert "hunter2" not in str(raised.value)


def test_sqlite_never_gives_an_id_twice():
    """A table that a migration copies loses AUTOINCREMENT, and DBOS would take a reused job id for a finished job."""
    with closing(Store("new.db")) as store, store.engine.connect() as connection:
        found = connection.exec_driver_sql("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'").scalars()
        assert set(found) >= {name for name, table in Base.metadata.tables.items() if table.kwargs}


def test_a_migration_that_copies_a_table_keeps_the_rows_that_refer_to_it(monkeypatch):
    folder = shutil.copytree(database.MIGRATIONS, Path("migrations").absolute())
    (folder / "versions/next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', {ScriptDirectory(folder).get_current_head()!r}\n"
        "def upgrade():\n    with op.batch_alter_table('projects', recreate='always'):\n        pass\n"
    )
    monkeypatch.setattr(database, "MIGRATIONS", folder)
    with closing(Store(restored(SAMPLES[0]))) as store, store.begin() as db:
        assert len(db.scalars(select(Script)).all()) == 2
        db.delete(db.scalars(select(Project)).one())
        assert db.scalars(select(Script)).all() == []


def test_an_sqlite_without_returning_is_refused(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(RestwrightError, match=r"3\.35"):
        Store("new.db")


def test_postgresql_must_hold_any_text(postgres):
    administer(
        postgres, *(f"CREATE DATABASE {name} ENCODING {name} TEMPLATE template0" for name in ("sql_ascii", "latin1"))
    )
    with closing(Store(f"{postgres}/sql_ascii")) as store, store.begin() as db:
        db.add(Worker(id="“é” 🙂", takes_jobs=False))
        assert db.scalar(select(Worker.id)) == "“é” 🙂"
    with pytest.raises(RestwrightError, match="LATIN1"):
        Store(f"{postgres}/latin1")


def test_postgresql_needs_the_name_of_a_database(postgres):
    with pytest.raises(RestwrightError, match="names no database"):
        Store(postgres)


def test_a_role_that_may_not_create_the_queues_schema_gets_an_error_with_a_tip(postgres):
    administer(postgres, "CREATE DATABASE shared", "CREATE ROLE guest LOGIN")
    with psycopg.connect(f"{postgres}/shared") as connection:
        connection.execute("GRANT CREATE ON SCHEMA public TO guest")
    finished = restwright("worker", "--database", f"{postgres.replace('tests@', 'guest@')}/shared")
    assert (finished.returncode, "Traceback" in finished.stderr) == (2, False), finished.stderr
    assert "permission denied" in finished.stderr and "owner" in finished.stderr
