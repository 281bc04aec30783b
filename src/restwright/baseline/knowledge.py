"""The facts that a replay needs to recognise and remove what its steps create."""

from dataclasses import replace
from typing import Any

from restwright.config import Config
from restwright.engine import Session
from restwright.engine.knowledge import fact_entries
from restwright.engine.learning import load_facts
from restwright.facts import Facts
from restwright.facts.file import facts_from

# Not among them: that an operation only reads. A file from a pull request must not tell the guard so.
_KINDS = ("creator", "key", "lookup", "source", "amount", "field", "envelope", "paging", "success", "lag")


def facts_of(session: Session) -> list[dict[str, Any]]:
    needed = [entry for entry in fact_entries(session) if entry["kind"] in _KINDS]
    learned = [entry for entry in needed if entry["status"] != "proposed" or entry["origin"] in ("traffic", "model")]
    return [{key: value for key, value in entry.items() if key not in ("says", "evidence")} for entry in learned]


def facts_for_replay(entries: list[dict[str, Any]], source: str, config: Config) -> Facts:
    """The user's own facts, and those of the baseline, none of which counts as the user's word."""
    facts = load_facts(config.facts)
    for fact in facts_from([entry for entry in entries if entry.get("kind") in _KINDS], source):
        facts.add(replace(fact, origin="experiment") if fact.origin == "user" else fact)
    return facts
