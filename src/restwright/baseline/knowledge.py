"""The facts that a replay needs to recognise and remove what its steps create."""

from typing import Any

from restwright.engine import Session


def facts_of(session: Session) -> list[dict[str, Any]]:
    return []


def teach(session: Session, facts: list[dict[str, Any]]) -> None:
    pass
