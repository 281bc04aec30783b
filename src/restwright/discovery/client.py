"""Using the service as its clients would: each request comes with the records that it needs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from itertools import count
from typing import Any, TypeGuard

from restwright.discovery import borrowing, creations
from restwright.discovery.building import Builder, Unavailable
from restwright.discovery.drafting import Draft
from restwright.discovery.fields import Field, Form
from restwright.discovery.fixtures import Fixtures
from restwright.discovery.graph import Graph
from restwright.discovery.instances import Context, Done, Instance
from restwright.discovery.memory import Memory
from restwright.discovery.places import Place
from restwright.discovery.recipes import Prelude, Recipe
from restwright.discovery.resources import Resource
from restwright.discovery.steps import bare_step
from restwright.facts import SERVICE
from restwright.facts.structure import MAIL_DOMAIN
from restwright.readers.refusals import refuses_mail_domain
from restwright.runner import Episode, Outcome
from restwright.scenario import MISSING, Creation, Effect, Role, Step, ref
from restwright.spec import Operation
from restwright.values import Values
from restwright.values.strings import MAIL_DOMAINS
from restwright.words import snake

_VERBS = {"GET": "read", "PUT": "update", "PATCH": "update", "DELETE": "delete"}


class Client:
    """Its generator methods are parts of an episode: call them with `yield from`."""

    def __init__(self, graph: Graph, seed: int, roles: tuple[Role, ...] = ("first",), description: str = "") -> None:
        self.description = description  # that of the whole API
        self.graph = graph
        self.facts = graph.facts
        self.roles = roles  # those that requests can be sent as
        self.values = Values(seed)
        self.values.mail_domain = self.facts.value(MAIL_DOMAIN, SERVICE, MAIL_DOMAINS[0])
        self.memory = Memory()
        self.admits: Callable[[Step, Place, Any], bool] = lambda step, place, value: True
        """Whether the guard would let this value go into this write."""
        self.least_free_number: Callable[[], int] = lambda: 1
        """No existing record has this number, or a larger one, as its key."""
        self._serials = count(1)
        self._lanes: list[Client] = [self]
        self._use(Fixtures(self))

    def _use(self, fixtures: Fixtures) -> None:
        self.fixtures = fixtures
        self.shared = fixtures.shared
        self.create = fixtures.create
        self.fixture = fixtures.fixture
        self.instance = fixtures.instance
        self.made = fixtures.made

    def lane(self) -> Client:
        """A client for work that runs at the same time. It knows the same, and has shared records of its own."""
        lane = copy(self)
        lane._use(Fixtures(lane))
        self._lanes.append(lane)
        return lane

    def forget_fixtures(self) -> None:
        for lane in self._lanes:
            lane.fixtures.forget()
        self.memory.forget_records()

    # What is known

    def works(self, operation: Operation | None) -> TypeGuard[Operation]:
        return operation is not None and self.memory.recipes[operation].proven

    def creator(self, resource: Resource) -> Operation | None:
        return next(filter(self.works, resource.creators), None)

    def effect(self, operation: Operation) -> Effect:
        return self.graph.effect(operation)

    def recognise(self, outcome: Outcome) -> Creation | None:
        return creations.recognise(self.graph, outcome)

    def without_preludes(self, operation: Operation) -> Recipe:
        """For a test of the state that a record is in: a prelude would change it."""
        return self.memory.recipes[operation].copy(before=(), set_up=None)

    def general_preludes(self, operation: Operation) -> list[Prelude]:
        """Those that concern no record of the request, as a top-up of the user's account does."""
        graph = self.graph
        related = {slot.resource for slot in graph.slots[operation]} | set(graph.referents(operation))
        general = []
        for prelude in self.memory.recipes[operation].before:
            other = graph.operations.get(prelude.operation)
            if (
                other
                and not graph.slots[other]
                and not graph.referents(other)
                and graph.creates.get(other) not in related
            ):
                general.append(prelude)
        return general

    def learns_mail_domain(self, refusal: Outcome) -> bool:
        """Switch to the other reserved domain if this refusal is of the first. Whether it did."""
        first, other = MAIL_DOMAINS
        was_sent = self.values.mail_domain == first and f"@{first}" in str(refusal.view.get("request"))
        if not (was_sent and refusal.refused and refuses_mail_domain(str(refusal.body))):
            return False
        self.values.mail_domain = other
        self.facts.settle(MAIL_DOMAIN, SERVICE, other, f"{refusal.step.operation} refused an address at {first}.")
        return True

    # Requests

    def name(self, stem: str) -> str:
        """A step name that is new in this run."""
        stem = snake(stem)
        return f"{stem if stem[:1].isalpha() else 'step'}_{next(self._serials)}"

    def blank(self, operation: Operation, user: Role = "first", stem: str = "", form: Form | None = None) -> Draft:
        """A request with no values yet."""
        name = self.name(stem or self._stem(operation))
        return Draft(operation, bare_step(self.graph, operation, name, user, form), {})

    def _stem(self, operation: Operation) -> str:
        if operation in self.graph.creates:
            return self.graph.creates[operation].name
        return _VERBS.get(operation.method) or "".join(self.graph.shapes[operation][-1:])

    def draft(
        self,
        operation: Operation,
        on: Instance | Context | None = None,
        values: Mapping[Place, Any] | None = None,
        *,
        user: Role = "first",
        stem: str = "",
        recipe: Recipe | None = None,
        depth: int = 0,
        done: Done | None = None,
    ) -> Episode[Draft | None]:
        """A valid request about the records in `on`; any others that it needs are made. None if one cannot be."""
        recipe = recipe or self.memory.recipes[operation]
        if recipe.set_up:
            drafted: Draft | None = yield from recipe.set_up(on, values or {}, user, recipe.copy(set_up=None))
            return drafted
        builder = Builder(self, operation, recipe, on, values, user=user, stem=stem, depth=depth)
        if done is not None:
            builder.done = done
        try:
            return (yield from builder.build())
        except Unavailable:
            return None

    def call(
        self,
        operation: Operation,
        on: Instance | None = None,
        values: Mapping[Place, Any] | None = None,
        *,
        user: Role = "first",
        stem: str = "",
    ) -> Episode[Outcome | None]:
        """Send a valid request. Later steps about `on` will come after it, if it is a write that succeeds."""
        draft = yield from self.draft(operation, on, values, user=user, stem=stem)
        if draft is None:
            return None
        outcome = yield draft.step
        if on and outcome.ok and not self.graph.is_read(operation):
            on.after.append(outcome.name)
        return outcome

    # Values from records

    def key_of(self, instance: Instance, field: Field) -> Any:
        """The value by which an input names a record."""
        source = instance.source(field.key_name, field.one)
        if source is None:
            return MISSING
        return [ref(source)] if field.schema.type == "array" else ref(source)

    def is_key(self, instance: Instance, field: Field) -> bool:
        return borrowing.is_key(instance, field)

    def precondition(self, instance: Instance, field: Field) -> Episode[Any]:
        return borrowing.present_version(self, instance, field)
