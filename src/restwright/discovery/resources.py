"""A kind of record, and the operations that concern it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from restwright.readers.names import ADDRESSES
from restwright.readers.resources import CLOSING_VERBS, kind_of
from restwright.spec import Operation
from restwright.spec.shapes import Shape, shape_of

T = TypeVar("T")


@dataclass(eq=False)
class Resource:
    name: str
    shape: Shape  # of one item; that of the collection if items have no address
    location: str = ""  # the path template of one item
    slots: list[Slot] = field(default_factory=list)  # those of the location, its own last
    creators: list[Operation] = field(default_factory=list)
    read: Operation | None = None
    listing: Operation | None = None
    delete: Operation | None = None
    updates: list[Operation] = field(default_factory=list)
    actions: list[Operation] = field(default_factory=list)  # other writes below one item
    views: list[Operation] = field(default_factory=list)  # other reads below one item
    parent: Resource | None = None

    @cached_property
    def kind(self) -> str:
        return kind_of(self.shape)

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @property
    def variables(self) -> list[str]:
        """The path variables that make up its own key."""
        return self.slots[-1].variables if self.slots else []

    @property
    def ancestors(self) -> list[Resource]:
        found: list[Resource] = []
        parent = self.parent
        while parent and parent not in found:
            found.append(parent)
            parent = parent.parent
        return found

    def parents_in(self, records: Mapping[Resource, T]) -> dict[Resource, T]:
        """Those of the records that an item of this resource lives under."""
        ancestors = self.ancestors
        return {resource: record for resource, record in records.items() if resource in ancestors}

    @property
    def address_field(self) -> str | None:
        """The field in which the document says that an item shows its own address."""
        shown = self.read.returns.properties if self.read else {}
        return next((name for name in ADDRESSES if name in shown and shown[name].get("readOnly")), None)

    @property
    def closer(self) -> Operation | None:
        """What removes an item, or else the action that comes nearest."""
        if self.delete:
            return self.delete
        plain = {shape_of(action)[len(self.shape) :]: action for action in self.actions if not action.body_required}
        return next((plain[verb,] for verb in CLOSING_VERBS if (verb,) in plain), None)

    def __repr__(self) -> str:
        return f"<{self.name} {self.kind}>"


@dataclass
class Slot:
    """The variables of a path that together name one record."""

    resource: Resource
    variables: list[str]
    shape: Shape
