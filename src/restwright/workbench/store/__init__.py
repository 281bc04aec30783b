"""The database: SQLite by default, PostgreSQL for a team."""

from restwright.workbench.store.database import Store, advance, fetch
from restwright.workbench.store.tables import (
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
    "fetch",
]
