"""An own record, a look at it, and a request about it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, final

from restwright.discovery import Instance, Resource
from restwright.explorer.intents import Intent, Spot, part_at
from restwright.readers.attributes import fields_of, place_in
from restwright.runner import Outcome
from restwright.scenario import MISSING, Role, at
from restwright.spec import Operation


@dataclass(eq=False)
class Look:
    """A record as one read showed it."""

    outcome: Outcome
    record: str  # the expression for it
    whole: dict[str, Any]  # what that expression gives; empty if it was not shown
    absent: str  # the expression that says that it is not there, if that is what the read showed
    clock: int

    @property
    def name(self) -> str:
        return self.outcome.name

    @cached_property
    def data(self) -> dict[str, Any]:
        """Its fields, whose expressions `of` gives."""
        return fields_of(self.whole)

    def of(self, *keys: str | int) -> str:
        return at(self.record, place_in(self.whole, keys))

    @property
    def shows(self) -> str:
        return f"{self.name}.ok and {self.record} is not missing"


@final
@dataclass(eq=False)
class Record:
    number: int
    instance: Instance
    owner: Role
    parents: list[Record]  # those that it lives under, the outermost first
    links: list[Record]  # all that its writes named, parents included
    look: Look | None = None
    living: Look | None = None  # the last look that showed it
    unseen: list[Move] = field(default_factory=list)  # the writes that concerned it since that look
    history: list[Move] = field(default_factory=list)  # the writes to it that succeeded
    written: set[str] = field(default_factory=set)  # fields that hold a value which the client chose
    effects: dict[Record, dict[Move, tuple[Look, Look]]] = field(default_factory=dict)  # of its writes, on others
    deleted: Move | None = None
    is_pending: bool = False  # a write to it was only accepted, so it may change at any time

    @property
    def resource(self) -> Resource:
        return self.instance.resource

    @property
    def as_made(self) -> Look:
        """As its creation showed it."""
        return Look(self.instance.outcome, self.instance.record, self.instance.data, "", 0)

    @property
    def data(self) -> dict[str, Any]:
        """The last that was seen of it."""
        return self.look.data if self.look and self.look.data else fields_of(self.instance.data)

    @property
    def lineage(self) -> list[Record]:
        return [*self.parents, self]

    @property
    def path(self) -> tuple[int, ...]:
        """For an intent about it."""
        return tuple(record.number for record in self.lineage)

    @property
    def is_gone(self) -> bool:
        return bool(self.look and self.look.absent)

    @property
    def is_live(self) -> bool:
        return not self.is_gone and not any(record.deleted for record in self.lineage)


@final
@dataclass(eq=False)
class Move:
    """A request that was sent, with the records that it concerned."""

    intent: Intent  # as it was sent, with the values that discovery filled in
    outcome: Outcome
    subject: Record | None  # the record that it acts on
    named: list[Record]
    made: Record | None = None
    idle: bool = False  # it changed no state, so a route can do without it

    @property
    def operation(self) -> Operation:
        return self.intent.operation

    @property
    def name(self) -> str:
        return self.outcome.name

    @property
    def target(self) -> Record | None:
        return self.made or self.subject

    @property
    def body(self) -> dict[str, Any]:
        """The fields of its body, as they were sent."""
        request = self.outcome.view.get("request", {})
        found = {place[-1]: part_at(request, place) for place in self.places if place[0] == "body"}
        return {name: value for name, value in found.items() if value is not MISSING}

    @property
    def places(self) -> list[tuple[str, ...]]:
        return [*self.intent.values, *(field.place for field in self.intent.usual)]

    def sent(self, spot: Spot) -> str:
        return at(f"{self.name}.request", spot)
