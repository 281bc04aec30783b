"""A check, the ground that it stands on, and the id of its finding."""

import hashlib
from dataclasses import dataclass
from typing import Literal

Severity = Literal["bug", "enhancement", "question"]
Ground = Literal["crash", "schema", "consistency", "prose", "accepted", "convention", "guess"]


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
    cause: str = ""  # failures with the same name and cause are one finding, whatever their operations

    @property
    def severity(self) -> Severity:
        return "enhancement" if self.ground == "convention" else "question" if self.ground == "guess" else "bug"

    @property
    def id(self) -> str:
        subject = self.cause or f"{self.operation}\n{self.field}"
        return hashlib.sha256(f"{self.name}\n{subject}".encode(errors="replace")).hexdigest()[:6]
