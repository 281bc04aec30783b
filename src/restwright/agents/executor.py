"""The request executor: turns prose steps into inputs and checks. The runner, not the model, sends them."""

from typing import Any

from restwright.agents import vetting
from restwright.agents.answers import Answer
from restwright.agents.background import Background
from restwright.agents.briefing import describe, describe_all, introduce, label, recount
from restwright.agents.gateway import Gateway
from restwright.agents.losses import Losses
from restwright.agents.memory import ExecutionMemory
from restwright.agents.plans import Plan, PlanStep
from restwright.agents.story import Story
from restwright.agents.vetting import Value
from restwright.discovery.places import Place
from restwright.engine.session import Session
from restwright.runner import Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Role
from restwright.scenario.language import expressions_in, names
from restwright.scenario.model import LOCATIONS
from restwright.scenario.sketch import Sketch
from restwright.spec import Operation

_TOKENS_A_STEP = 250


class Assertion(Answer):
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
    checks: list[Assertion] = []  # noqa: RUF012


class Orders(Answer):
    requests: list[Order]


class Executor:
    def __init__(
        self, gateway: Gateway, session: Session, background: Background, memory: ExecutionMemory, losses: Losses
    ) -> None:
        self._gateway, self._background, self._memory, self._losses = gateway, background, memory, losses
        self._api, self._client, self._graph = session.api, session.client, session.graph

    async def build(self, plan: Plan, story: Story, number: int, attempts: list[Outcome]) -> dict[int, Order]:
        """Orders by step, for this step and for as many after it as one answer can hold.

        `attempts` are the failed tries at this step. When each step is judged, each is built with a call of its own.
        """
        settings = self._gateway.settings
        most = 1 if settings.judge == "every-step" else self._gateway.answer_tokens("executor") // _TOKENS_A_STEP
        steps = dict(list(enumerate(plan.steps, 1))[number - 1 :][: max(most, 1)])
        operations = list(dict.fromkeys(step.operation for step in steps.values()))
        question = {
            "service": introduce(self._api),
            "plan": plan.title,
            "steps": [f"step{n}: {step}" for n, step in steps.items()],
            "operations": describe_all(self._graph, operations),
        }
        failed = [f"step{number}, which failed: {recount(attempt)}" for attempt in attempts]
        context = {
            "users": self._background.users(),
            "samples": self._background.samples(operations),
            "so_far": [*story.filled_in(), *story.told(), *failed],
            **self._recalled(list(steps.values())),
        }
        # The memory is left out of the identity: it grows with each run, and a rerun would never be free.
        statuses = [outcome.status for outcome in (*story.steps.values(), *attempts)]
        switches = [settings.use_values, settings.use_reflections, self._background.roles()]
        identity = [question, plan.model_dump(), statuses, switches]

        def check(answer: Orders) -> None:
            """One bad order for a later step does not waste the others; that step is asked for when its turn comes."""
            if len(steps) == len(answer.requests) == 1:
                answer.requests[0].step = number
            usable = []
            for order in answer.requests:
                try:
                    if order.step in steps:
                        usable.append(self._vetted(order, plan, story))
                except ValueError as error:
                    if order.step == number:
                        raise ValueError(f"in step {number}, {error}") from None
            if not any(order.step == number for order in usable):
                raise ValueError(f"there is no request for step {number}")
            answer.requests = usable

        answer = await self._gateway.ask("executor", Orders, question | context, check=check, identity=identity)
        orders = {order.step: order for order in reversed(answer.requests)} if answer else {}
        for order in orders.values():
            order.checks = [claim for claim in order.checks if self._is_usable(claim, order, plan)]
            planned = plan.steps[order.step - 1].refused
            order.refused = order.refused if planned is None else planned
        return orders

    def sketch(self, order: Order, plan: Plan) -> Sketch:
        operation = self._graph.operations[plan.steps[order.step - 1].operation]
        return Sketch.of(operation.name, self._inputs(order, operation), f"step{order.step}", order.user)

    def _inputs(self, order: Order, operation: Operation) -> dict[Place, Any]:
        return vetting.inputs(order.values, self._graph.fields(operation), _before(order.step), bool(operation.body))

    def _recalled(self, steps: list[PlanStep]) -> dict[str, list[str]]:
        settings = self._gateway.settings
        values, reflections = [], []
        for step in steps:
            description = describe(self._graph, self._graph.operations[step.operation])
            if settings.use_values:
                values += self._memory.values(f"{description} {step.description}")
            if settings.use_reflections:
                reflections += self._memory.reflections(step.operation)
        return {"values": list(dict.fromkeys(values)), "reflections": list(dict.fromkeys(reflections))}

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

    def _vetted(self, order: Order, plan: Plan, story: Story) -> Order:
        operation = self._graph.operations[plan.steps[order.step - 1].operation]
        order.user = story.sequence.role_of(order.user)
        if order.user not in (*self._client.roles, *self._background.roles()):
            raise ValueError(f"there is no {order.user} user")
        values = story.linked(operation, self._inputs(order, operation))
        order.values = [Value(name=".".join(place), value=vetting.as_written(value)) for place, value in values.items()]
        subjects = {name: field.name for field in self._graph.fields(operation) for name in (label(field), field.name)}
        order.subject = subjects.get(order.subject, "")
        return order

    def _is_usable(self, claim: Assertion, order: Order, plan: Plan) -> bool:
        """A step loses only its bad check. The validator still reads its answer."""
        try:
            claim.expect = vetting.claim(claim.expect, f"step{order.step}", _before(order.step))
        except ValueError as error:
            self._losses.add("dropped", claim.says or claim.expect, str(error), plan.steps[order.step - 1].operation)
            return False
        return True


def _before(number: int) -> list[str]:
    return [f"step{earlier}" for earlier in range(1, number)]
