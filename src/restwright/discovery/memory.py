"""What the run has at hand about the service: recipes, samples, and the values that answers have shown."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from restwright.discovery.drafting import Draft
from restwright.discovery.instances import Instance
from restwright.discovery.lessons import Lessons
from restwright.discovery.lists import Listing
from restwright.discovery.offers import Offers
from restwright.discovery.places import Place
from restwright.discovery.recipes import Recipe
from restwright.discovery.resources import Resource
from restwright.runner import Outcome
from restwright.scenario import Role, at
from restwright.spec import Operation


@dataclass
class Traits:
    """A resource's habits."""

    envelope: Place | None = None  # where the record is in a read; None if it cannot be read on its own
    sample: dict[str, Any] = field(default_factory=dict)  # a new record, as its best view shows it
    key: Any = None  # that record's key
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
        self.offers = Offers()
        self.borrows_freely = False  # whether a write may name an existing record where the run's own have failed
        self.lessons = Lessons()
        self.lapsed: dict[Operation, None] = {}  # reached, and yet refused when another request needed them
        self.made_by_jobs: set[Operation] = set()
        self.unlocated: dict[str, Draft] = {}  # creations whose answers do not give their records' keys, by step
        self.profiles: dict[Role, Outcome] = {}  # each user's answer to "who am I"
        self.lasting_answers: dict[tuple[Operation, Role], Outcome] = {}  # those that no write can change

    @property
    def values(self) -> dict[str, list[Any]]:
        """A few values for each name that answers have shown."""
        return self.offers.values

    def forget_records(self) -> None:
        for traits in self.traits.values():
            traits.seeds = None
