"""The engine's source of tests for what a suite does not cover.

Discovery finds the valid requests, and the probes earn most refusals. Only what neither has a reason to send, such as
each member of an enum or an unknown media type, is asked for here.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from types import ModuleType

from restwright import probes
from restwright.amplify.engine import harvest, refusals, successes
from restwright.amplify.engine.attempt import Attempt
from restwright.coverage import Coverage, Item
from restwright.discovery import Client, Draft, Graph, Resource
from restwright.engine.session import Session
from restwright.readers.keys import record_place
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import Check, Scenario, at, is_ref, literal
from restwright.spec import Operation

Attempts = Callable[[Client, Operation, Coverage], Iterator[Attempt]]
_MOST_EFFECTS = 4
_MOST_REQUIRED = 5
# The families of probes that bring a record into a state, or into a conflict, for which a request is refused.
_REFUSING = (
    probes.deletion,
    probes.dependents,
    probes.references,
    probes.rules,
    probes.lifecycles,
    probes.switches,
    probes.quantities,
    probes.updates,
    probes.validation,
)


class GapPlanner:
    """Counts into `coverage` what it expects its `scenarios` to add."""

    name = "closing the gaps"

    def __init__(self, coverage: Coverage) -> None:
        self.scenarios: list[Scenario] = []
        self._coverage = coverage

    async def explore(self, session: Session) -> None:
        client = session.client
        operations = session.reach.order()
        # Every operation gets its successes before any gets refusals, in case the budget ends.
        await self._attempt(session, successes.attempts, list(filter(client.works, operations)))
        await self._probe(session, chain(probes.access.operation_cases(client), _cases(client, [probes.access])))
        await self._attempt(session, refusals.attempts, operations)
        await self._probe(session, _cases(client, _REFUSING))

    async def _attempt(self, session: Session, attempts: Attempts, operations: list[Operation]) -> None:
        for operation in operations:
            for attempt in attempts(session.client, operation, self._coverage):
                title = f"{operation.name} {attempt.behaviour}"
                await session.play(title, self._try(session, title, attempt))

    async def _probe(self, session: Session, cases: Iterable[probes.Case]) -> None:
        for case in cases:
            if self._may_help(session.graph, case):
                await self._harvest(session, case)

    def _may_help(self, graph: Graph, case: probes.Case) -> bool:
        """Whether an operation on the case's records still lacks a refusal."""
        for operation in graph.operations.values():
            if case.resource is None or case.resource in _records(graph, operation):
                gaps = self._coverage.missing(operation.name)
                if any(gap.criterion == "status" and gap.label.startswith("4") for gap in gaps):
                    return True
        return False

    async def _harvest(self, session: Session, case: probes.Case) -> None:
        earlier: list[Outcome] = []

        def watch(outcome: Outcome) -> list[Check]:
            operation = outcome.step.operation
            is_gap = Item("status", operation, str(outcome.status)) in self._coverage.missing(operation)
            if outcome.exchange and outcome.refused and is_gap:
                self._coverage.covered |= self._coverage.shown(outcome.exchange)
                self.scenarios.append(harvest.scenario_of(outcome, earlier, session.tape))
            earlier.append(outcome)
            return []

        session.runner.observers.append(watch)
        try:
            await session.play(case.title, case.episode)
        finally:
            session.runner.observers.remove(watch)

    def _try(self, session: Session, title: str, attempt: Attempt) -> Episode[None]:
        if (draft := (yield from attempt.episode)) is None:
            return
        draft.step.checks += _invalid_input_checks(draft)
        outcome = yield draft.step
        if outcome.exchange is None or any(verdict.check.severity == "bug" for verdict in outcome.failures):
            return  # a contradiction becomes a finding, which is proven and written as an expected failure
        gain = self._coverage.shown(outcome.exchange) - self._coverage.covered
        if gain and outcome.status in attempt.statuses:
            self._coverage.covered |= gain
            step = replace(outcome.step, checks=_checks(session.client, draft, outcome))
            self.scenarios.append(session.tape.scenario(title, [step]).tidied())


def _cases(client: Client, families: Iterable[ModuleType]) -> Iterator[probes.Case]:
    for family in families:
        for resource in client.graph.resources:
            if resource in client.memory.traits:
                yield from family.cases(client, resource)


def _records(graph: Graph, operation: Operation) -> set[Resource | None]:
    named = [slot.resource for slot in graph.slots[operation]]
    return {graph.subject(operation), graph.creates.get(operation), *named, *graph.references(operation).values()}


def _invalid_input_checks(draft: Draft) -> Iterator[Check]:
    """Coercing or ignoring a value that the schema forbids is a matter of taste. Answering with it is not."""
    body, step = draft.step.body, draft.name
    for name, value in body.items() if isinstance(body, dict) and draft.operation.body else ():
        if (
            "'$'" not in str(value)
            and draft.operation.body
            and not draft.operation.body.schema.at((name,)).accepts(value)
        ):
            stored = f"{step}.ok and {at(f'{step}.body', [name])} == {at(f'{step}.request.body', [name])}"
            summary = f"A {name} that breaks its schema was accepted and stored."
            given = f"{step}.refused or {stored}"
            yield Check("invalid-input-accepted", f"{step}.refused", summary, "schema", given, field=name)


def _checks(client: Client, draft: Draft, outcome: Outcome) -> list[Check]:
    """The status, and what the answer shows of the request's effect; failing that, its documented shape."""
    expressions = [f"{outcome.name}.status == {outcome.status}"]
    if outcome.ok and outcome.exchange and outcome.exchange.is_json:
        effects = filter(outcome.holds, chain(_echoes(outcome), _selections(client, draft, outcome)))
        expressions += list(islice(effects, _MOST_EFFECTS)) or filter(outcome.holds, _shapes(draft, outcome))
    return [Check("amplified", expression, ground="schema") for expression in expressions]


def _echoes(outcome: Outcome) -> Iterator[str]:
    """Sent values come back. The last is the one that the test is about."""
    step, sent = outcome.name, outcome.step.body
    record = dig(sent, wrap := record_place(sent))
    for name in reversed(record) if isinstance(record, dict) and not is_ref(record) else ():
        answered = at(f"{step}.body", (*record_place(outcome.body), name))
        yield f"{answered} == {at(f'{step}.request.body', (*wrap, name))}"


def _selections(client: Client, draft: Draft, outcome: Outcome) -> Iterator[str]:
    """A list keeps to its page size, and to a filter that is named after a field."""
    for resource, traits in client.memory.traits.items():
        if resource.listing is draft.operation and (listing := traits.listing):
            items = at(f"{outcome.name}.body", listing.paging.items)
            for name in outcome.step.query:
                sent = at(f"{outcome.name}.request.query", [name])
                if listing.size and name == listing.size.name:
                    yield f"len({items}) <= {sent}"
                elif name in traits.sample and outcome.value(items):
                    yield f"all({at('item', [name])} == {sent} for item in {items})"


def _shapes(draft: Draft, outcome: Outcome) -> Iterator[str]:
    response = draft.operation.response(outcome.status)
    if response and (schema := response.json) and schema.type in ("object", "array"):
        one = schema.items if schema.type == "array" else schema
        required = [name for name in one.required if not one.at((name,)).get("writeOnly")][:_MOST_REQUIRED]
        promise = {"type": "object", "required": required} if required else {}
        shape = {"type": schema.type} | ({"items": promise} if promise and schema.type == "array" else promise)
        yield f"conforms({outcome.name}.body, {literal(shape)})"
