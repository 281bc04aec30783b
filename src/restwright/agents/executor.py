"""The request executor: turns prose steps into inputs and checks. The runner, not the model, sends them."""

from typing import Any

from restwright.agents import vetting
from restwright.agents.answers import Answer
from restwright.agents.briefing import describe_all, label, recount
from restwright.agents.gateway import Gateway
from restwright.agents.memory import ExecutionMemory
from restwright.agents.story import Story
from restwright.agents.vetting import Value
from restwright.discovery import Client
from restwright.discovery.fields import Place
from restwright.discovery.graph import Resource
from restwright.runner import Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Role
from restwright.scenario.language import expressions_in, names
from restwright.scenario.model import LOCATIONS

_TOKENS_A_STEP = 250


class Claim(Answer):
    says: str = ""
    expect: str
    quote: str = ""


class Order(Answer):
    """What to send for one step, and what must then hold."""

    step: int
    user: Role = "first"
    values: list[Value] = []  # noqa: RUF012 - pydantic copies it
    refused: bool = False
    subject: str = ""
    checks: list[Claim] = []  # noqa: RUF012
    needs_reading: bool = False


class Orders(Answer):
    requests: list[Order]


class Executor:
    def __init__(self, gateway: Gateway, client: Client, memory: ExecutionMemory) -> None:
        self._gateway, self._client, self._graph, self._memory = gateway, client, client.graph, memory

    async def build(self, story: Story, number: int, attempts: list[Outcome]) -> dict[int, Order]:
        """Orders by step, for this step and, since values refer to earlier steps, for those after it in the same call.

        A retry, which `attempts` led to, builds its own step only. So does every call when each step is judged.
        """
        settings = self._gateway.settings
        most = (
            1
            if attempts or settings.judge == "every-step"
            else self._gateway.answer_tokens("executor") // _TOKENS_A_STEP
        )
        steps = dict(list(enumerate(story.plan.steps, 1))[number - 1 :][: max(most, 1)])
        operations = dict.fromkeys(step.operation for step in steps.values())
        descriptions = dict(zip(operations, describe_all(self._graph, operations), strict=True))
        queries = [f"{descriptions[step.operation]} {step.description}" for step in steps.values()]
        values = [line for query in queries for line in self._memory.values(query)] if settings.use_values else []
        reflections = [line for name in operations for line in self._memory.reflections(name)]
        question = {
            "plan": story.plan.title,
            "steps": [f"step{n}: {step}" for n, step in steps.items()],
            "operations": list(descriptions.values()),
            "users": ", ".join(role for role in self._client.roles if role != "invalid"),
        }
        context = {
            "so_far": story.told() + [f"step{number}, which failed: {recount(attempt)}" for attempt in attempts[-1:]],
            "values": list(dict.fromkeys(values)),
            "reflections": reflections if settings.use_reflections else [],
        }
        # The memory is left out of the identity: it grows with each run, and a rerun would never be free.
        statuses = [outcome.status for outcome in (*story.passed.values(), *attempts)]
        identity = [question, story.plan.model_dump(), statuses, settings.use_values, settings.use_reflections]

        def check(answer: Orders) -> None:
            """One bad order for a later step does not waste the others; that step is asked for when its turn comes."""
            usable = []
            for order in answer.requests:
                order.step = number if len(steps) == len(answer.requests) == 1 else order.step
                try:
                    usable += [self._vetted(order, story)] if order.step in steps else []
                except ValueError as error:
                    if order.step == number:
                        raise ValueError(f"in step {number}, {error}") from None
            if not any(order.step == number for order in usable):
                raise ValueError(f"there is no request for step {number}")
            answer.requests = usable

        answer = await self._gateway.ask("executor", Orders, question | context, check=check, identity=identity)
        return {order.step: order for order in reversed(answer.requests)} if answer else {}

    def inputs(self, order: Order, story: Story) -> dict[Place, Any]:
        operation = self._graph.operations[story.plan.steps[order.step - 1].operation]
        return vetting.inputs(order.values, self._graph.fields(operation), _before(order.step), bool(operation.body))

    def remember(self, outcome: Outcome) -> None:
        """Keep the values of a request that passed. Ids and references mean nothing in another scenario."""
        step = outcome.step
        request = {place: getattr(step, place) for place in LOCATIONS}
        for field in self._graph.fields(self._graph.operations[step.operation]):
            value = dig(request, field.place)
            if not (
                value is MISSING or field.is_secret or field.looks_like_id or any(map(names, expressions_in(value)))
            ):
                self._memory.remember(step.operation, label(field), vetting.as_written(value))

    def recall_discovery(self) -> None:
        """Start from what the built-in client found out, so that the first plans have a memory too."""
        for fixture in self._client.shared.values():
            self.remember(fixture.outcome)
        for operation, refusals in self._client.memory.failures.items():
            for refusal in refusals[:1] if not self._client.works(operation) else ():
                self._memory.reflect(operation.name, refusal)
        for operation, recipe in self._client.memory.recipes.items():
            for place, value in recipe.values.items() if recipe.proven else ():
                self._memory.remember(operation.name, ".".join(place), vetting.as_written(value))

    def _vetted(self, order: Order, story: Story) -> Order:
        operation = self._graph.operations[story.plan.steps[order.step - 1].operation]
        if order.user not in self._client.roles:
            raise ValueError(f"there is no {order.user} user")
        kinds: dict[Place, Resource] = {
            ("path", name): slot.resource for slot in self._graph.slots[operation] for name in slot.variables
        }
        places = kinds | {field.place: kind for field, kind in self._graph.references(operation).items()}
        order.values = [
            Value(name=".".join(place), value=vetting.as_written(story.relinked(value, place[-1], places.get(place))))
            for place, value in self.inputs(order, story).items()
        ]
        for claim in order.checks:
            claim.expect = vetting.claim(claim.expect, f"step{order.step}", _before(order.step))
        subjects = {name: field.name for field in self._graph.fields(operation) for name in (label(field), field.name)}
        order.subject = subjects.get(order.subject, "")
        return order


def _before(number: int) -> list[str]:
    return [f"step{earlier}" for earlier in range(1, number)]
