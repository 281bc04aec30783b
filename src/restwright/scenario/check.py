"""A check, the ground that it stands on, and the id of its finding."""

import dataclasses
import hashlib
from dataclasses import dataclass
from typing import Any, Literal

Severity = Literal["bug", "enhancement", "question"]
Ground = Literal["crash", "schema", "consistency", "prose", "accepted", "convention", "guess"]


@dataclass(frozen=True)
class Basis:
    """Names the fact that a check takes for granted."""

    kind: str
    subject: str
    value: Any = dataclasses.field(hash=False)


@dataclass(frozen=True)
class Check:
    """A statement of the correct behaviour."""

    name: str
    expect: str
    summary: str = ""  # what is wrong if it fails
    ground: Ground = "guess"
    given: str = ""  # the control: where this does not hold, the check is inconclusive
    operation: str = ""  # the one at fault; by default that of the step
    field: str = ""
    quote: str = ""  # the sentence of the document that it rests on
    cause: str = ""  # failures with the same name and cause have one id, whatever their operations
    habit: str = ""  # failures with the same name and habit keep their ids, but are reported as one finding
    basis: Basis | None = None

    @property
    def severity(self) -> Severity:
        """What its ground alone suggests. `facts.severity` decides what a finding weighs."""
        if self.ground == "convention":
            return "enhancement"
        return "question" if self.ground == "guess" else "bug"

    @property
    def id(self) -> str:
        return digest(self.name, self.cause or f"{self.operation}\n{self.field}")


def digest(*parts: str) -> str:
    """The short form in which ids and causes are shown and stored."""
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:6]
