"""The engine's source of tests for what a suite does not cover."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from restwright.amplify.engine import refusals, successes
from restwright.amplify.engine.attempt import Attempt
from restwright.amplify.learning import Lessons
from restwright.coverage import Coverage
from restwright.discovery import Client, Draft
from restwright.discovery.fields import Place
from restwright.discovery.instances import record_place
from restwright.discovery.recipes import Prelude, Recipe
from restwright.engine.session import Session
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import Check, Scenario, at, is_ref, literal
from restwright.values.strings import is_identifying

_MOST_EFFECTS = 4
_MOST_REQUIRED = 5
# Discovery tries an operation that it has given up only if it is handed values.


class Aiming:
    """Counts into `coverage` what it expects its `scenarios` to add."""

    name = "aiming at the gaps"

    def __init__(self, coverage: Coverage, lessons: Lessons) -> None:
        self.scenarios: list[Scenario] = []
        self._coverage, self._lessons = coverage, lessons

    async def explore(self, session: Session) -> None:
        await self._follow_the_suite(session)
        operations = [op for op in session.reach.order() if session.client.works(op)]
        # Every operation gets its successes before any gets refusals, in case the budget ends.
        for family, chosen in ((successes, operations), (refusals, session.reach.order())):
            for operation in chosen:
                for attempt in family.attempts(session.client, operation, self._coverage):
                    title = f"{operation.name} {attempt.behaviour}"
                    await session.play(title, self._try(session, title, attempt))

    async def _follow_the_suite(self, session: Session) -> None:
        """Where discovery failed, try the values and the order of calls that worked for the user's tests."""
        client, graph = session.client, session.graph
        for operation in session.reach.order():
            if client.works(operation):
                continue
            lesson, fields = self._lessons.calls.get(operation), graph.fields(operation)
            # Records that the engine can make stay its own; a value that must be new is the last thing to reuse.
            made: set[Place] = {
                ("path", name) for s in graph.slots[operation] if client.creator(s.resource) for name in s.variables
            }
            made |= {field.place for field, kind in graph.references(operation).items() if client.creator(kind)}
            values = {p: v for p, v in self._lessons.values_for(operation, fields).items() if p not in made}
            new = {field.place for field in fields if is_identifying(field.name, field.schema)}
            earlier = [op for op in (lesson.before if lesson else ()) if client.works(op) and op not in graph.creates]
            before = tuple(Prelude(op.name) for op in earlier)
            base = client.memory.recipes[operation]
            for chosen in ({p: v for p, v in values.items() if p not in new}, values)[: 1 + bool(new & values.keys())]:
                if not client.works(operation):
                    recipe = base.plus(Recipe(before=before, values=chosen))
                    await session.play(f"{operation.name} succeeds", session.reach.adopt(operation, recipe))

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
