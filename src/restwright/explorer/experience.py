"""What the explorer carries from one episode to the next."""

import random
from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from restwright.discovery import Resource
from restwright.explorer.bare_keys import BareKeys
from restwright.explorer.intents import Route

_ROUTES_PER_GOAL = 3
_LONGEST_ROUTE = 12
_MAX_GOALS = 3000  # after which no more states are remembered


@dataclass
class Habits:
    """How the records of one resource have behaved so far."""

    volatile: set[str] = field(default_factory=set)  # fields that moved between two reads with no write between them
    states: list[str] = field(default_factory=list)  # fields that tell which state a record is in
    computed: set[str] = field(default_factory=set)  # fields that a write changed without being given them
    words: dict[str, dict[str, None]] = field(default_factory=dict)  # the values of each field that names a state


class Experience:
    def __init__(self, seed: int, judges: bool = True) -> None:
        self.rng = random.Random(seed)
        self.judges = judges  # false for a baseline, which only keeps the answers
        self.behaviours: set[Hashable] = set()
        self.counts: Counter[Hashable] = Counter()
        self.habits: defaultdict[Resource, Habits] = defaultdict(Habits)
        self.routes: dict[Hashable, list[Route]] = {}  # by goal: an operation that succeeds, or a state of a record
        self.notes: dict[Hashable, Any] = {}  # what one judge or experiment keeps, under keys of its own
        self.follow_ups: deque[Any] = deque(maxlen=200)  # experiments that would settle a suspicion
        self.reported: set[tuple[str, str]] = set()  # the checks and operations that the run has a finding for
        self.spared: set[str] = set()  # creations that have left enough records which cannot be removed
        self.bare_keys = BareKeys()
        self.is_hurried = False  # other lanes are waiting, so episodes start nothing new
        self._odds: dict[Hashable, tuple[float, float]] = {}

    def count(self, *key: Hashable) -> int:
        """Count an event. Returns how often it had happened before."""
        self.counts[key] += 1
        return self.counts[key] - 1

    def times(self, *key: Hashable) -> int:
        return self.counts.get(key, 0)

    def is_due(self, *key: Hashable, always: int = 2) -> bool:
        """True the first few times that it is asked, and ever more seldom after that."""
        return self.rng.random() * (self.count(*key) + 1) < always

    def odds(self, key: Hashable) -> float:
        """How likely a choice is to be accepted: 1 for an untried one."""
        accepted, refused = self._odds.get(key, (0, 0))
        return (accepted + 1) / (accepted + refused + 1)

    def weigh(self, key: Hashable, accepted: bool, blame: float = 1) -> None:
        """`blame` is the share of a refusal that falls on this choice."""
        good, bad = self._odds.get(key, (0, 0))
        self._odds[key] = (good + 1, bad) if accepted else (good, bad + blame)

    def keep_route(self, goal: Hashable, route: Route) -> None:
        """Short routes are cheap to follow, and a new one now and then brings other values."""
        if len(route) > _LONGEST_ROUTE or (isinstance(goal, tuple) and len(self.routes) >= _MAX_GOALS):
            return
        routes = self.routes.setdefault(goal, [])
        routes.append(route)
        if len(routes) > _ROUTES_PER_GOAL:
            routes.sort(key=len)
            del routes[-1 if self.rng.random() < 0.7 else self.rng.randrange(1, len(routes))]
