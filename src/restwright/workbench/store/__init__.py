"""The database: SQLite by default, PostgreSQL for a team."""

from restwright.workbench.store.database import MAX_ID, Store, advance, advance_all, fetch, lock
from restwright.workbench.store.tables import (
    ACTIVE,
    Call,
    Endpoint,
    Job,
    JournalLine,
    Mention,
    Project,
    Proposal,
    Revision,
    Script,
    Triage,
    Worker,
)

__all__ = [
    "ACTIVE",
    "MAX_ID",
    "Call",
    "Endpoint",
    "Job",
    "JournalLine",
    "Mention",
    "Project",
    "Proposal",
    "Revision",
    "Script",
    "Store",
    "Triage",
    "Worker",
    "advance",
    "advance_all",
    "fetch",
    "lock",
]
