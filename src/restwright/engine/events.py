"""What a run tells its listeners."""

from collections.abc import Callable
from dataclasses import dataclass

from restwright.runner import Target
from restwright.scenario import Exchange, Finding
from restwright.spec import Api


@dataclass(frozen=True)
class Started:
    api: Api
    target: Target
    operations: int
    max_requests: int
    users: list[str]


@dataclass(frozen=True)
class PhaseBegan:
    name: str


@dataclass(frozen=True)
class Exchanged:
    exchange: Exchange


@dataclass(frozen=True)
class Found:
    finding: Finding


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Gained:
    """What the explorer's latest thousand requests brought."""

    requests: int  # its running total
    behaviours: int
    findings: int


Event = Gained | Started | PhaseBegan | Exchanged | Found | Notice
Listener = Callable[[Event], None]
