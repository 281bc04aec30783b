"""What the run has learned about the service."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from restwright.discovery.fields import Place
from restwright.discovery.graph import Resource
from restwright.discovery.instances import Instance
from restwright.discovery.lists import Listing
from restwright.discovery.recipes import Recipe
from restwright.runner import Outcome
from restwright.scenario import Role, at
from restwright.spec import Operation
from restwright.words import snake

_VALUES_PER_NAME = 4


@dataclass
class Traits:
    """A resource's habits."""

    key: int = 0  # which of the possible creations is the true one
    envelope: Place | None = None  # where the record is in a read; None if it cannot be read on its own
    sample: dict[str, Any] = field(default_factory=dict)  # a new record, as its best view shows it
    volatile: set[str] = field(default_factory=set)  # fields that move without being written
    listing: Listing | None = None
    identity: str = ""  # the field that tells records apart in a list
    echoes_identity: bool = True  # a creation's answer has the same value in that field
    longest_page: int = 0  # the most records seen on one page
    listed: bool = False  # a new record appears in the list
    embedded: Place | None = None  # the list in the parent's record in which it appears
    seeds: list[Instance] | None = None  # records with known differences, for testing its list
    writable: set[str] = field(default_factory=set)  # fields that have been seen to keep what was written
    broken_filters: set[str] = field(default_factory=set)

    def in_answer(self, step: str, *keys: str) -> str:
        """The expression for the record in a step's answer, or for a part of it."""
        return at(f"{step}.body", (*(self.envelope or ()), *keys))


class Memory:
    def __init__(self) -> None:
        self.recipes: defaultdict[Operation, Recipe] = defaultdict(Recipe)
        self.traits: dict[Resource, Traits] = {}
        self.failures: defaultdict[Operation, list[str]] = defaultdict(list)
        self.values: defaultdict[str, list[Any]] = defaultdict(list)  # by field name, as seen in answers
        self.profiles: dict[Role, Outcome] = {}  # each user's answer to "who am I"

    def remember(self, value: Any, name: str = "", depth: int = 0) -> None:
        if isinstance(value, dict) and depth < 3:
            for key, child in value.items():
                self.remember(child, key, depth + 1)
        elif isinstance(value, list):
            for child in value[:2]:
                self.remember(child, name, depth)
        elif name and type(value) in (str, int) and 0 < len(str(value)) <= 100:
            known = self.values[snake(name)]
            if value not in known and len(known) < _VALUES_PER_NAME:
                known.append(value)
