"""What a probe family produces, and the facts that it works from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from restwright.discovery import Client, Resource
from restwright.facts import Fact, Kind
from restwright.facts.behaviour import RULE, basis_of
from restwright.runner import Episode
from restwright.scenario import Check, Ground, Step
from restwright.spec import Operation


@dataclass
class Case:
    title: str  # the correct behaviour
    episode: Episode[Any]
    resource: Resource | None = None
    depth: int = 1  # all cases of one depth run before any of the next
    compares_lists: bool = False  # it reads the shared seeds' list more than once, and writes nothing else


def expect(
    step: Step,
    name: str,
    expression: str,
    summary: str,
    *,
    given: str = "",
    ground: Ground | None = None,
    blame: Operation | None = None,
    field: str = "",
    quote: str = "",
    cause: str = "",
    habit: str = "",
    fact: Fact | None = None,
) -> None:
    """Put a check on a step that has not been sent yet.

    A check that rests on a `fact` gives a bug only once that is confirmed. By default it stands on `consistency`.
    """
    if fact and fact.origin in ("phrase", "schema"):
        quote = quote or fact.evidence
    if ground is None and fact:
        ground = "prose" if quote else "guess"
    operation = blame.name if blame else step.operation
    basis = basis_of(fact) if fact else None
    step.checks.append(
        Check(name, expression, summary, ground or "consistency", given, operation, field, quote, cause, habit, basis)
    )


def believe(client: Client, reading: Fact | None) -> Fact | None:
    """Add a reader's proposal to the facts. None if there is none, or if it is known to be false."""
    if reading is None or client.facts.add(replace(reading)).status == "refuted":
        return None
    return reading


def beliefs(client: Client, kind: Kind, subject: str, readings: Iterable[Fact]) -> list[Fact]:
    """What is believed about a subject, the best first: the readers' proposals, and what a person or a model taught."""
    proposed = [reading for reading in readings if reading.kind is kind and believe(client, reading)]
    # The reading has the quotation, which an experiment may have replaced with its own evidence.
    return [
        next((reading for reading in proposed if reading.value == held.value), held)
        for held in client.facts.rivals(kind, subject)
    ]


def rule(client: Client, subject: str, statement: str, quote: str = "") -> Fact:
    """A rule that is confirmed as soon as any check that rests on it passes."""
    proposal = Fact(RULE, subject, statement, "phrase" if quote else "name", quote)
    client.facts.add(replace(proposal))
    return proposal


def field_subject(resource: Resource, name: str) -> str:
    return f"{resource.kind} {name}"


def a(resource: Resource) -> str:
    return f"{'an' if resource.label[0] in 'aeio' else 'a'} {resource.label}"
