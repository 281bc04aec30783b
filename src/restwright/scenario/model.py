"""Scenarios: self-contained data that needs no document, probe or model to run again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from keyword import iskeyword
from typing import Any, Literal

from restwright.copying import altered
from restwright.scenario.check import Check
from restwright.scenario.language import CALLABLE, CONSTANTS, expressions_in, is_ref, names, ref, substitute

Role = str  # first, second, anonymous, invalid, or the name of a third or later user
LOCATIONS = ("path", "query", "headers", "cookies", "body")


@dataclass(frozen=True)
class Success:
    """How a service that refuses inside a 2xx says that it did not: the body has this value at this place."""

    place: tuple[str, ...]
    value: Any


@dataclass(frozen=True)
class Paging:
    """How to read a whole list. The step's `items` are those of all its pages."""

    items: tuple[str, ...] = ()  # where the list is in the body
    kind: Literal["none", "offset", "number", "cursor", "link"] = "none"
    parameter: str = ""  # the query parameter that selects a page
    first: int = 1  # the number of the first page
    next: tuple[str, ...] = ()  # where the next cursor or link is, from `body` or `headers` on
    size: int = 0  # the page size that the step asks for, if it does
    max_pages: int = 5


@dataclass(frozen=True)
class Effect:
    """What the write guard needs to know about an operation."""

    kind: Literal["read", "create", "change"] = "change"
    refers: dict[str, str] = field(default_factory=dict)  # inputs such as `body.pet_id`, and the kind that they name
    borrowed: tuple[str, ...] = ()  # path variables of kinds that the API cannot create


@dataclass(frozen=True)
class Creation:
    """Where the record that a step creates will live, and how to remove it."""

    kind: str
    location: str = ""  # a path template
    path: dict[str, Any] = field(default_factory=dict)
    keys: list[Any] = field(default_factory=list)  # the values by which other requests may name it
    undo: Step | None = None


@dataclass(frozen=True)
class Look:
    """How a removal reads its record first: for its present version, or to see that it is still the run's."""

    operation: str  # the read of the record, or else of its list
    query: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, Any] = field(default_factory=dict)
    versions: tuple[str, ...] = ()  # inputs of the removal, such as `headers.If-Match`, that repeat what it shows
    is_needed: bool = False  # the document requires one of them


@dataclass
class Step:
    """One request. Any value may be `ref(expression)`.

    Expressions see an earlier step by its name: `status`, `ok`, `refused`, `headers`, `body`, `request.path`,
    `request.query`, `request.headers`, `request.body`, and with `pages` also `items` and `complete`.
    With `copies`, those are of the first copy that succeeded, and `statuses`, `bodies` and `successes` are of all.
    """

    name: str
    operation: str
    user: Role = "first"
    path: dict[str, Any] = field(default_factory=dict)
    query: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, Any] = field(default_factory=dict)
    cookies: dict[str, Any] = field(default_factory=dict)
    body: Any = None
    media_type: str | None = None  # None: the request has no body
    styles: dict[str, str] = field(default_factory=dict)  # serialisation, where it is not the default
    after: list[str] = field(default_factory=list)  # steps that it needs although no value refers to them
    checks: list[Check] = field(default_factory=list)
    pages: Paging | None = None
    until: str = ""  # a read is repeated, for a few seconds at most, until this holds
    effect: Effect = field(default_factory=Effect)
    creates: Creation | None = None
    success: Success | None = None
    base_path: str | None = None  # where the operation has a server of its own
    pause: float = 0.0  # seconds to wait first, for a service whose reads lag behind its writes
    status: int | None = None  # what it answered when it was recorded
    copies: int = 1  # how many times the same request is sent at once
    look: Look | None = None  # of a removal

    @property
    def method(self) -> str:
        return self.operation.partition(" ")[0]

    @property
    def template(self) -> str:
        return self.operation.partition(" ")[2]

    def is_named_in(self, title: str) -> bool:
        """`POST /pets/{id}/feed succeeds` does not name `POST /pets`."""
        return f" {self.operation} " in f" {title} "

    def expressions(self) -> Iterator[str]:
        for location in LOCATIONS:
            yield from expressions_in(getattr(self, location))
        yield from (text for check in self.checks for text in (check.expect, check.given) if text)
        if self.until:
            yield self.until
        if self.creates:
            yield from expressions_in([self.creates.path, self.creates.keys])

    def needs(self) -> set[str]:
        """The names of the steps that must run before it."""
        return set(self.after).union(*map(names, self.expressions())) - {self.name}

    def renamed(self, new: Mapping[str, str]) -> Step:
        def value(old: Any) -> Any:
            if is_ref(old):
                return ref(substitute(old["$"], new))
            if isinstance(old, dict):
                return {key: value(child) for key, child in old.items()}
            return [value(child) for child in old] if isinstance(old, list) else old

        def text(old: str) -> str:
            return old and substitute(old, new)

        made = self.creates
        return altered(
            self,
            name=new.get(self.name, self.name),
            after=[new.get(name, name) for name in self.after],
            checks=[altered(check, expect=text(check.expect), given=text(check.given)) for check in self.checks],
            until=text(self.until),
            creates=made
            and altered(made, path=value(made.path), keys=value(made.keys), undo=made.undo and made.undo.renamed(new)),
            **{location: value(getattr(self, location)) for location in LOCATIONS},
        )


@dataclass
class Scenario:
    title: str  # the correct behaviour, as a sentence without its full stop
    steps: list[Step]
    version: Literal[1] = 1

    def needed_for(self, wanted: set[str]) -> Scenario:
        """Only these steps and those that they need."""
        wanted = set(wanted)
        for step in reversed(self.steps):
            if step.name in wanted:
                wanted |= step.needs()
        return altered(self, steps=[step for step in self.steps if step.name in wanted])

    def tidied(self) -> Scenario:
        """The same scenario with the serial numbers of a run taken out of its step names."""
        seen: Counter[str] = Counter([*CONSTANTS, *CALLABLE, "item"])
        new = {}
        for step in self.steps:
            stem = step.name.rstrip("0123456789").rstrip("_") or "step"
            seen[stem] += 1
            new[step.name] = stem if seen[stem] == 1 and not iskeyword(stem) else f"{stem}_{seen[stem]}"
        return altered(self, steps=[step.renamed(new) for step in self.steps])
