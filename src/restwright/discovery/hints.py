"""The `[hints]` of the config, as facts whose origin is the user."""

from collections.abc import Iterator
from typing import Any

from restwright.config import Hints
from restwright.facts import Fact, Kind
from restwright.facts.structure import FIELD, FIXED, READ

HINTED = "It is under [hints] in the config."


def hint(kind: Kind, subject: str, value: Any) -> Fact:
    return Fact(kind, subject, value, "user", HINTED, "confirmed")


def facts_from(hints: Hints) -> Iterator[Fact]:
    """All but the references, which name a creator and so need the resources to be known."""
    for operation in hints.reads:
        yield hint(READ, operation, True)
    for key, value in hints.values.items():
        yield hint(FIXED, key, value)
    for key, schema in hints.fields.items():
        yield hint(FIELD, key, schema)
