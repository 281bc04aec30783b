"""What a probe family produces."""

from dataclasses import dataclass
from typing import Any

from restwright.discovery import Resource
from restwright.runner import Episode
from restwright.scenario import Check, Ground, Step
from restwright.spec import Operation


@dataclass
class Case:
    title: str  # the correct behaviour
    episode: Episode[Any]
    resource: Resource | None = None
    depth: int = 1  # all cases of one depth run before any of the next


def expect(
    step: Step,
    name: str,
    expression: str,
    summary: str,
    *,
    given: str = "",
    ground: Ground = "consistency",
    blame: Operation | None = None,
    field: str = "",
    quote: str = "",
    cause: str = "",
) -> None:
    """Put a check on a step that has not been sent yet."""
    operation = blame.name if blame else step.operation
    step.checks.append(Check(name, expression, summary, ground, given, operation, field, quote, cause))


def a(resource: Resource) -> str:
    return f"{'an' if resource.label[0] in 'aeio' else 'a'} {resource.label}"
