"""What a session has learned of the service, for its report and for the next run."""

from pathlib import Path
from typing import Any

from restwright.discovery.explaining import gaps, obstacle
from restwright.discovery.hints import HINTED
from restwright.engine.session import Session
from restwright.facts.file import entry_of, write_entries
from restwright.facts.structure import UNREACHED
from restwright.scenario import OperationResult
from restwright.spec import Operation

_THOROUGH = 30  # tries after which a later run need not search again


def unreached(session: Session, operation: Operation) -> OperationResult:
    found = obstacle(session.client, session.reach, operation)
    redact = session.runner.users.secrets.redact
    return OperationResult(operation.name, False, redact(found.reason), found.blocked_by, found.hint)


def document_gaps(session: Session) -> list[str]:
    return list(map(session.runner.users.secrets.redact, gaps(session.client)))


def fact_entries(session: Session) -> list[dict[str, Any]]:
    """As in a facts file. Hints stay in the config, so that taking one out there ends it."""
    _note_unreached(session)
    secrets = session.runner.users.secrets
    kept = [fact for fact in session.facts if fact.evidence != HINTED]
    for fact in kept:
        fact.value = secrets.redact_json(fact.value)
        fact.evidence = secrets.redact(fact.evidence)
    return [entry_of(fact) for fact in kept]


def save_facts(session: Session) -> None:
    if session.config.facts:
        write_entries(Path(session.config.facts), fact_entries(session))


def _note_unreached(session: Session) -> None:
    for operation in session.graph.operations.values():
        search = session.reach.search(operation)
        answers = [lead.refusal.text for lead in search.leads if lead.refusal.status]
        if session.client.works(operation):
            session.facts.forget(UNREACHED, operation.name)
        elif answers and (search.tries >= _THOROUGH or search.is_exhausted):
            session.facts.settle(UNREACHED, operation.name, answers[0], f"It was tried in {search.tries} ways.")
