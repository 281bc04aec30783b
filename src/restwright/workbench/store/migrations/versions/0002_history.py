"""The history of findings, records left in a service, facts, baselines, and marks on scripts."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_columns()
    _add_tables()
    _start_histories()
    _mark_scenarios()
    _mark_scripts()


def _add_columns() -> None:
    for table, name, default in [
        ("projects", "facts", "[]"),
        ("projects", "corrections", "[]"),
        ("operations", "obstacle", "{}"),
        ("scenarios", "stale_reason", ""),
        ("scripts", "missing_user", ""),
        ("findings", "status", "new"),
        ("jobs", "warnings", "[]"),
    ]:
        op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=default))
    for table, name, flag in [
        ("revisions", "applied", sa.true()),
        ("scenarios", "dismissed", sa.false()),
        ("scenarios", "rule", sa.false()),
        ("scripts", "ignores_steps", sa.false()),
    ]:
        op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default=flag))
    op.add_column("operations", sa.Column("reached", sa.Boolean()))
    op.add_column("scenarios", sa.Column("original_scope", sa.Text()))
    op.add_column("scripts", sa.Column("ran", sa.Double()))


def _part_of(table: str, **options: Any) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}s.id", ondelete="CASCADE")
    return sa.Column(f"{table}_id", sa.Integer(), key, index=True, **options)


def _add_tables() -> None:
    op.create_table(
        "sightings",
        sa.Column("id", sa.Integer(), primary_key=True),
        _part_of("finding", nullable=False),
        _part_of("job"),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
    )
    op.create_table(
        "leftovers",
        sa.Column("id", sa.Integer(), primary_key=True),
        _part_of("project", nullable=False),
        _part_of("job", nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("removable", sa.Boolean(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "baselines",
        _part_of("project", primary_key=True),
        sa.Column("recorded", sa.Double(), nullable=False),
        sa.Column("compared", sa.Double()),
        sa.Column("text", sa.Text(), nullable=False),
    )
    op.create_table(
        "differences",
        sa.Column("id", sa.Integer(), primary_key=True),
        _part_of("project", nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("finding", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )


def _start_histories() -> None:
    op.execute("INSERT INTO sightings (finding_id, at, status, detail) SELECT id, seen, 'new', '' FROM findings")


def _mark_scenarios() -> None:
    """Schema 0001 holds these states only as text."""
    op.execute(
        "UPDATE scenarios SET dismissed = TRUE WHERE state = 'rejected' AND comment = 'Its finding was dismissed.'"
    )
    claiming_a_refusal = sa.text(
        "SELECT id, recorded FROM scenarios WHERE origin = 'built-in' AND recorded IS NOT NULL AND finding = ''"
        " AND (title LIKE '% is refused once its % is deleted' OR title LIKE '% refuses % that no longer exists')"
    )
    mark = sa.text("UPDATE scenarios SET stale = TRUE, stale_reason = :reason WHERE id = :id")
    database = op.get_bind()
    for id, recorded in database.execute(claiming_a_refusal).all():
        checks = [check for step in json.loads(recorded)["steps"] for check in step.get("checks", [])]
        if not any(check["name"] == "sequence" for check in checks):
            database.execute(mark, {"id": id, "reason": "Its steps do not test the refusal that its title claims."})


def _mark_scripts() -> None:
    op.execute("UPDATE scripts SET state = 'proposed' WHERE state = 'accepted' AND NOT syntax_ok")
    op.execute("UPDATE scripts SET ignores_steps = TRUE WHERE distance = 0 AND code LIKE '# The code follows the rec%'")
