"""The tables. A class is named apart from the engine's word where it holds one: a `Proposal` holds a `Scenario`."""

import json
import time
from typing import Annotated, Any

from sqlalchemy import Dialect, Double, ForeignKey, Text, TypeDecorator, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


class AnyText(TypeDecorator[str]):
    """Documents and responses may hold NUL and lone surrogates, which a database refuses."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


class AnyJson(TypeDecorator[Any]):
    """As text, because PostgreSQL's JSON types refuse NaN."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


Data = dict[str, Any]
Key = Annotated[int, mapped_column(primary_key=True)]
ACTIVE = ("queued", "running")  # the states of a job that has not ended
_NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    type_annotation_map = {  # noqa: RUF012
        str: AnyText,
        float: Double,
        Data: AnyJson,
        list[str]: AnyJson,
        list[Data]: AnyJson,
    }


def _part_of(table: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), index=True, **options)


class Project(Base):
    __tablename__, __table_args__ = "projects", _NEVER_REUSE_IDS
    id: Mapped[Key]
    version: Mapped[int] = mapped_column(default=1)
    name: Mapped[str]
    url: Mapped[str]
    writes: Mapped[str]
    users: Mapped[list[Data]]  # with the names of environment variables, never their values
    settings: Mapped[str]  # further keys of restwright.toml
    rules: Mapped[str]  # what was typed; verdicts are added when the file is made
    parallel_jobs: Mapped[int]
    facts: Mapped[list[Data]] = mapped_column(default=list, deferred=True)  # what the latest full run believed
    corrections: Mapped[list[Data]] = mapped_column(default=list, deferred=True)  # the facts that people gave


class Revision(Base):
    """One state of a project's document."""

    __tablename__, __table_args__ = "revisions", _NEVER_REUSE_IDS
    id: Mapped[Key]
    project_id: Mapped[int] = _part_of("projects")
    created: Mapped[float] = mapped_column(default=time.time)
    source: Mapped[str]
    digest: Mapped[str]
    files: Mapped[Data] = mapped_column(deferred=True)
    changes: Mapped[list[Data]] = mapped_column(deferred=True)  # against the revision before it
    applied: Mapped[bool] = mapped_column(default=True)  # else it waits for a look at its changes


class Endpoint(Base):
    """An operation of the document."""

    __tablename__, __table_args__ = "operations", (UniqueConstraint("project_id", "name"), _NEVER_REUSE_IDS)
    id: Mapped[Key]
    project_id: Mapped[int] = _part_of("projects")
    name: Mapped[str]
    position: Mapped[int]
    section: Mapped[str]
    summary: Mapped[str]
    codes: Mapped[list[str]]  # the numeric statuses that the document lists
    removed: Mapped[bool] = mapped_column(default=False)  # by a later revision; its review work stays
    reached: Mapped[bool | None]  # by the latest run that tried it
    obstacle: Mapped[Data] = mapped_column(default=dict)  # if not: the `reason`, `blocked_by` and a `hint`


class Mention(Base):
    __tablename__ = "mentions"
    scenario_id: Mapped[int] = _part_of("scenarios", primary_key=True)
    operation_id: Mapped[int] = _part_of("operations", primary_key=True)
    position: Mapped[int]
    endpoint: Mapped[Endpoint] = relationship(lazy="joined")


class Proposal(Base):
    """A scenario under review."""

    __tablename__, __table_args__ = "scenarios", _NEVER_REUSE_IDS
    id: Mapped[Key]
    project_id: Mapped[int] = _part_of("projects")
    version: Mapped[int] = mapped_column(default=1)
    operation_id: Mapped[int | None] = _part_of("operations")  # None: a system scenario
    category: Mapped[str]
    origin: Mapped[str]  # built-in, model or person
    state: Mapped[str] = mapped_column(default="proposed")
    edited: Mapped[bool] = mapped_column(default=False)
    stale: Mapped[bool] = mapped_column(default=False)
    finding: Mapped[str] = mapped_column(default="")  # the id of the finding that it shows
    title: Mapped[str]
    original_title: Mapped[str]
    comment: Mapped[str] = mapped_column(default="")
    text: Mapped[str]
    original_text: Mapped[str]
    original_scope: Mapped[Data | None]  # its category and operations, once a person has changed either
    dismissed: Mapped[bool] = mapped_column(default=False)  # rejected only because its finding was dismissed
    rule: Mapped[bool] = mapped_column(default=False)  # every run plays it
    stale_reason: Mapped[str] = mapped_column(default="")
    recorded: Mapped[Data | None] = mapped_column(deferred=True)  # None: it is prose only
    endpoint: Mapped[Endpoint | None] = relationship()
    mentions: Mapped[list[Mention]] = relationship(
        cascade="all, delete-orphan", passive_deletes=True, order_by=Mention.position
    )
    scripts: Mapped[list["Script"]] = relationship(
        back_populates="scenario", cascade="all, delete-orphan", passive_deletes=True, order_by="Script.id"
    )

    @property
    def kind(self) -> str:
        return "system" if self.operation_id is None else "unit"

    @property
    def operations(self) -> list[str]:
        return [mention.endpoint.name for mention in self.mentions]

    @property
    def own_scripts(self) -> list["Script"]:
        return [script for script in self.scripts if script.is_own_work and script.state != "rejected"]


class Call(Base):
    """An operation that a script uses, with a status that it asserts or received, or 0."""

    __tablename__ = "calls"
    script_id: Mapped[int] = _part_of("scripts", primary_key=True)
    operation: Mapped[str] = mapped_column(primary_key=True)
    status: Mapped[int] = mapped_column(primary_key=True)
    received: Mapped[bool] = mapped_column(primary_key=True)


class Script(Base):
    __tablename__, __table_args__ = "scripts", _NEVER_REUSE_IDS
    id: Mapped[Key]
    project_id: Mapped[int] = _part_of("projects")
    scenario_id: Mapped[int] = _part_of("scenarios")
    version: Mapped[int] = mapped_column(default=1)
    origin: Mapped[str]
    state: Mapped[str] = mapped_column(default="proposed")
    stale: Mapped[bool] = mapped_column(default=False)
    distance: Mapped[int] = mapped_column(default=0)  # from `original` to `code`; above 0 it is a fork
    outcome: Mapped[str] = mapped_column(default="")  # empty until this code has run
    ran: Mapped[float | None]
    ignores_steps: Mapped[bool] = mapped_column(default=False)  # its scenario's steps were edited, and it was not
    missing_user: Mapped[str] = mapped_column(default="")  # one that it logs in as, and the project no longer has
    syntax_ok: Mapped[bool] = mapped_column(default=True)
    types_ok: Mapped[bool | None]  # None: nobody can tell yet
    operations_ok: Mapped[bool | None]
    statuses_ok: Mapped[bool | None]
    original_syntax_ok: Mapped[bool] = mapped_column(default=True)
    original_types_ok: Mapped[bool | None]
    checks: Mapped[Data] = mapped_column(default=dict)  # for each checker: ok, notes, and by whom
    code: Mapped[str]
    original: Mapped[str]
    output: Mapped[str] = mapped_column(default="", deferred=True)
    traffic: Mapped[list[Data]] = mapped_column(default=list, deferred=True)
    scenario: Mapped[Proposal] = relationship(back_populates="scripts")
    calls: Mapped[list[Call]] = relationship(cascade="all, delete-orphan", passive_deletes=True)

    @property
    def is_own_work(self) -> bool:
        """A person wrote or edited it."""
        return self.distance > 0 or self.origin == "person"


class Triage(Base):
    """A finding and a person's verdict on it."""

    __tablename__, __table_args__ = "findings", (UniqueConstraint("project_id", "key"), _NEVER_REUSE_IDS)
    id: Mapped[Key]
    project_id: Mapped[int] = _part_of("projects")
    version: Mapped[int] = mapped_column(default=1)
    key: Mapped[str]  # its id in reports
    severity: Mapped[str]
    check: Mapped[str]
    operation: Mapped[str]
    summary: Mapped[str]
    verdict: Mapped[str] = mapped_column(default="open")
    reason: Mapped[str] = mapped_column(default="")
    seen: Mapped[float] = mapped_column(default=time.time)
    status: Mapped[str] = mapped_column(default="new")  # that of its latest sighting
    finding: Mapped[Data] = mapped_column(deferred=True)
    sightings: Mapped[list["Sighting"]] = relationship(
        back_populates="finding", cascade="all, delete-orphan", passive_deletes=True, order_by="Sighting.at"
    )


class Sighting(Base):
    """What one job showed of one finding."""

    __tablename__ = "sightings"
    id: Mapped[Key]
    finding_id: Mapped[int] = _part_of("findings")
    job_id: Mapped[int | None] = _part_of("jobs")  # None: the database had no history yet
    at: Mapped[float]
    status: Mapped[str]  # new, still, back, fixed or unchecked
    detail: Mapped[str] = mapped_column(default="")
    finding: Mapped[Triage] = relationship(back_populates="sightings")


class Job(Base):
    __tablename__, __table_args__ = "jobs", _NEVER_REUSE_IDS
    id: Mapped[Key]
    project_id: Mapped[int] = _part_of("projects")
    kind: Mapped[str]
    arguments: Mapped[Data]
    lane: Mapped[str]  # jobs of one lane run one after another
    state: Mapped[str] = mapped_column(default="queued", index=True)
    cancelling: Mapped[bool] = mapped_column(default=False)
    attempt: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str] = mapped_column(default="")
    created: Mapped[float] = mapped_column(default=time.time)
    started: Mapped[float | None]
    ended: Mapped[float | None]
    phase: Mapped[str] = mapped_column(default="")
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    summary: Mapped[str] = mapped_column(default="")
    warnings: Mapped[list[str]] = mapped_column(default=list)
    log: Mapped[list[str]] = mapped_column(default=list)
    recent: Mapped[list[Data]] = mapped_column(default=list)  # the last few exchanges
    checkpoint: Mapped[Data] = mapped_column(default=dict)  # what a later attempt must not do again

    @property
    def active(self) -> bool:
        return self.state in ACTIVE


class JournalLine(Base):
    """A copy of a job's journal, so that a worker on another machine can clean up after it."""

    __tablename__ = "journal_lines"
    id: Mapped[Key]
    job_id: Mapped[int] = _part_of("jobs")
    file: Mapped[str]
    text: Mapped[str]


class Leftover(Base):
    """A record that a job created and that is still in the service."""

    __tablename__, __table_args__ = "leftovers", _NEVER_REUSE_IDS
    id: Mapped[Key]
    project_id: Mapped[int] = _part_of("projects")
    job_id: Mapped[int] = _part_of("jobs")
    address: Mapped[str]
    removable: Mapped[bool]  # the job's journal says how


class Baseline(Base):
    """How a project's service behaved when it was recorded, with the changes that people have accepted since."""

    __tablename__ = "baselines"
    project_id: Mapped[int] = _part_of("projects", primary_key=True)
    recorded: Mapped[float]
    compared: Mapped[float | None]
    text: Mapped[str] = mapped_column(deferred=True)  # the file that `restwright record` writes


class Difference(Base):
    """A behaviour in which the latest comparison differed from the baseline."""

    __tablename__, __table_args__ = "differences", _NEVER_REUSE_IDS
    id: Mapped[Key]
    project_id: Mapped[int] = _part_of("projects")
    accepted: Mapped[bool] = mapped_column(default=False)
    finding: Mapped[Data]


class Worker(Base):
    __tablename__ = "workers"
    id: Mapped[str] = mapped_column(primary_key=True)
    takes_jobs: Mapped[bool]
    beat: Mapped[int] = mapped_column(default=0)  # a count, so that the machines' clocks need not agree
