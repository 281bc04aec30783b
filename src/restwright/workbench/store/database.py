"""Opening and upgrading the database, and the ways in which rows are reached and claimed."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, create_engine, event, make_url, update
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.orm import Session, sessionmaker

from restwright.errors import RestwrightError
from restwright.workbench.errors import Conflict, NotFound
from restwright.workbench.store.tables import Base, Project, Proposal, Script, Triage

Row = TypeVar("Row", bound=Base)
MAX_ID = 2**31 - 1
MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = 0x72657374
_INSUFFICIENT_PRIVILEGE = "42501"
_HOW = "Give --database the path of a SQLite file, or postgresql://USER@HOST/NAME."


class Store:
    def __init__(self, database: str) -> None:
        """`database` is a path or a URL. It is created or upgraded as needed."""
        self.url = _url(database)
        if self.url.get_backend_name() == "sqlite":
            self.engine = create_engine(self.url, connect_args={"timeout": 60}, max_overflow=-1)
            event.listen(self.engine, "connect", _prepare_sqlite)
        else:
            self.engine = create_engine(self.url, pool_pre_ping=True, max_overflow=40)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)
        try:
            self._upgrade()
        except DBAPIError as error:
            raise self.unusable(error) from None
        except CommandError:
            raise RestwrightError(
                f"The database {self.name} was written by a newer version or another program.", "Upgrade restwright."
            ) from None

    @property
    def name(self) -> str:
        """Where it is, without a password."""
        local = self.url.get_backend_name() == "sqlite"
        return str(self.url.database if local else self.url.set(drivername="postgresql", query={}))

    @contextmanager
    def begin(self) -> Iterator[Session]:
        """A session, committed unless an exception leaves it."""
        with self._sessions() as db:
            yield db
            db.commit()

    def answers(self) -> bool:
        try:
            with self.engine.connect():
                return True
        except OperationalError:
            return False

    def unusable(self, error: DBAPIError) -> RestwrightError:
        cause = str(error.orig).partition("\n")[0]
        denied = getattr(error.orig, "sqlstate", "") == _INSUFFICIENT_PRIVILEGE
        tip = "Connect as the database's owner, who may create tables and a schema." if denied else _HOW
        return RestwrightError(f"Cannot open the database {self.name}: {cause}.", tip)

    def close(self) -> None:
        self.engine.dispose()

    def _upgrade(self) -> None:
        with self.engine.begin() as connection:
            # One transaction under a lock: workers may start together, and a kill must not leave half a schema.
            if connection.dialect.name == "sqlite":
                # To alter a table, Alembic copies and drops it, which would delete the rows that refer to it.
                connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
                if encoding not in ("UTF8", "SQL_ASCII"):
                    raise RestwrightError(
                        f"The database {self.name} holds only {encoding} text.", "Create it with ENCODING UTF8."
                    )
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
        self.engine.dispose()  # so that no session gets the connection without foreign keys


def _url(database: str) -> URL:
    try:
        url = make_url(database) if "://" in database else URL.create("sqlite", database=database)
    except (ArgumentError, ValueError):
        raise RestwrightError("The database's address cannot be read.", _HOW) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        if not url.database:
            raise RestwrightError("The address names no database.", _HOW)
        # Without an encoding, psycopg gives the text of an SQL_ASCII database as bytes.
        return url.set(drivername="postgresql+psycopg").update_query_dict({"client_encoding": "utf8"})
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise RestwrightError("The database is neither a SQLite file nor PostgreSQL.", _HOW)
    if sqlite3.sqlite_version_info < (3, 35):  # the first with RETURNING
        raise RestwrightError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and the workbench needs 3.35.",
            "Use a Python with a newer SQLite, or give --database a PostgreSQL address.",
        )
    path = Path(str(url.database)).absolute()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RestwrightError(f"Cannot create {path.parent}: {error.strerror}.", _HOW) from None
    return URL.create("sqlite", database=str(path))


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.create_function("lower", 1, lambda text: text and text.lower())  # its own knows only ASCII


def fetch(db: Session, table: type[Row], id: int, project: Project | None = None) -> Row:
    """The row, if it exists and belongs to the project."""
    row = db.get(table, id) if 0 < id <= MAX_ID else None
    if row is None or (project and getattr(row, "project_id", None) != project.id):
        raise NotFound(table.__tablename__.removesuffix("s"))
    return row


def advance(db: Session, row: Project | Proposal | Script | Triage, version: int) -> None:
    """Take the right to change a row that the caller saw at `version`. Of two who try, one gets a `Conflict`."""
    table = type(row)
    claim = update(table).where(table.id == row.id, table.version == version).values(version=table.version + 1)
    if db.scalar(claim.returning(table.id), execution_options={"synchronize_session": False}) is None:
        raise Conflict(
            f"This {table.__tablename__.removesuffix('s')} was changed after you loaded it. Nothing was saved.",
            "Load it again, and repeat your change if it still applies.",
        )
    db.refresh(row)


def advance_all(
    db: Session, table: type[Proposal | Script], project: Project, seen: Iterable[tuple[int, int]], **values: Any
) -> int:
    """The same for many rows, by id and version. All get `values` or none does. Returns their number."""
    by_version = defaultdict(set)
    for id, version in seen:
        by_version[version].add(id)
    for version, ids in by_version.items():
        claim = update(table).where(table.project_id == project.id, table.id.in_(ids), table.version == version)
        if len(db.scalars(claim.values(version=table.version + 1, **values).returning(table.id)).all()) < len(ids):
            raise Conflict(
                "An item was changed or removed after you loaded it. Nothing was saved.", "Look at the list again."
            )
    return sum(map(len, by_version.values()))


def lock(db: Session, project: Project) -> None:
    """Others who lock the project wait until this session ends. It writes, because SQLite has no FOR UPDATE."""
    db.execute(update(Project).filter_by(id=project.id).values(version=Project.version))
