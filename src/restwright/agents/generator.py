"""The scenario generator: plans in prose. It sends nothing to the service."""

import random
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import Field, create_model

from restwright.agents.answers import Answer
from restwright.agents.background import Background
from restwright.agents.briefing import describe_all, introduce, one_line
from restwright.agents.gateway import Gateway
from restwright.agents.plans import Plan, PlanStep
from restwright.agents.prompting import count_tokens
from restwright.agents.relations import Relations
from restwright.discovery import Graph
from restwright.spec import Api

MAX_STEPS, MAX_EARLIER, _MAX_UNIT_PLANS, _MAX_PRODUCERS = 30, 30, 8, 4
_MAX_CHOICES = 150  # providers limit the size of an enum in an answer's schema
AIMS = (
    "A valid workflow from start to end, with reads that show whether every amount, count and state adds up.",
    "Misuse: bring records into a state, try what the business must not allow, then show that nothing changed.",
)


def fits_whole(gateway: Gateway, graph: Graph) -> bool:
    """Whether the generator can be shown every operation in full."""
    text = "\n".join(describe_all(graph, graph.operations))
    return count_tokens(text) <= gateway.context_tokens("generator") // 2


class Generator:
    """`notes` are a reviewer's comments and verdicts; `earlier` are lines about plans that already exist."""

    def __init__(
        self, gateway: Gateway, api: Api, relations: Relations, seed: int = 1, background: Background | None = None
    ) -> None:
        self._gateway, self._api, self._relations, self._graph = gateway, api, relations, relations.graph
        self._background = background
        self._seed = seed
        self._rng = random.Random(seed)
        self._turn = 0
        self._fits_whole = fits_whole(gateway, self._graph)

    @classmethod
    def of(cls, gateway: Gateway, api: Api, graph: Graph | None = None, seed: int = 1) -> "Generator":
        """One that walks the structural edges only."""
        return cls(gateway, api, Relations(graph or Graph(api.operations.values())), seed)

    async def system_plan(
        self,
        operations: Sequence[str] = (),
        aim: str = "",
        *,
        uncovered: Sequence[str] = (),
        earlier: Sequence[str] = (),
        notes: Sequence[str] = (),
    ) -> Plan | None:
        """A plan about these operations, or else about an uncovered one. It may use any other operation too."""
        known = self._graph.operations
        if not known:
            return None
        focus = [name for name in operations if name in known]
        if not focus:
            focus = [self._rng.choice([name for name in uncovered if name in known] or list(known))]
        self._turn += 1
        aim = aim or f"Concentrate on {' and '.join(focus)}. {AIMS[(self._turn - 1) % len(AIMS)]}"
        described = list(known) if self._fits_whole else self._around(focus)
        question = self._question(described, earlier, notes)
        question["operations"] += self._index(described)
        question |= {"aim": f"Plan {self._turn}. {aim}", "uncovered": [name for name in uncovered if name in described]}

        def check(answer: Plan) -> None:
            if unknown := [name for name in answer.operations if name not in known]:
                raise ValueError(f"there is no operation {unknown[0]}")

        inputs, identity = question | self._seen(described), [question, self._seed]
        answer = await self._gateway.ask("generator", _plan_over(list(known)), inputs, check=check, identity=identity)
        return answer and _plain(answer)

    async def unit_plans(self, operation: str, *, earlier: Sequence[str] = (), notes: Sequence[str] = ()) -> list[Plan]:
        """Short plans that each try one thing about one operation: valid use, misuse and edges."""
        if operation not in self._graph.operations:
            return []
        subject = self._graph.subject(target := self._graph.operations[operation]) or self._graph.creates.get(target)
        names = self._with_producers([operation, *([subject.read.name] if subject and subject.read else [])])
        plans: Any = list[_plan_over(names)]  # type: ignore[misc]
        shape = create_model("Plans", __base__=Answer, plans=(plans, Field(min_length=1, max_length=_MAX_UNIT_PLANS)))

        def check(answer: Any) -> None:
            if not any(operation in plan.operations for plan in answer.plans):
                raise ValueError(f"no plan calls {operation}")

        inputs = self._question(names, earlier, notes) | {"target": operation}
        answer: Any = await self._gateway.ask("unit_generator", shape, inputs, check=check)
        return [_plain(plan) for plan in (answer.plans if answer else ()) if operation in plan.operations]

    def _question(self, names: list[str], earlier: Sequence[str], notes: Sequence[str]) -> dict[str, Any]:
        return {
            "service": introduce(self._api),
            "operations": describe_all(self._graph, names),
            "earlier": self._rng.sample(list(earlier), MAX_EARLIER) if len(earlier) > MAX_EARLIER else list(earlier),
            "notes": list(notes),
        }

    def _seen(self, names: list[str]) -> dict[str, Any]:
        """What the run has seen of the service. It holds ids and times, so it is no part of the cache's key."""
        if self._background is None:
            return {"users": "first", "samples": [], "found": []}
        background = self._background
        return {"users": background.users(), "samples": background.samples(names), "found": background.found()}

    def _around(self, focus: list[str]) -> list[str]:
        return self._with_producers([*focus, *self._relations.walk(self._rng, focus[0])])

    def _index(self, described: list[str]) -> list[str]:
        """The other operations by name. They come last, so a small context cuts them first."""
        others = [operation for name, operation in self._graph.operations.items() if name not in described]
        return [f"## {operation.name} {one_line(operation.prose, 80)}" for operation in others]

    def _with_producers(self, names: Iterable[str]) -> list[str]:
        """A plan must be able to set up what it is about."""
        found = list(dict.fromkeys(names))
        most, edges = len(found) + _MAX_PRODUCERS, list(self._graph.edges())
        for name in found:  # it grows meanwhile, so producers get theirs too
            needed = dict.fromkeys(p.name for p, consumer, _ in edges if consumer.name == name and p.name not in found)
            found += list(needed)[: most - len(found)]
        return found


def _plan_over(names: list[str]) -> type[Plan]:
    """The type of a plan that can name only these operations, so that a server's grammar rules out the rest."""
    operation: Any = Literal[tuple(names)] if len(names) <= _MAX_CHOICES else str
    step = create_model("Step", __base__=PlanStep, operation=(operation, ...), refused=(bool, False))
    steps: Any = list[step]  # type: ignore[valid-type]
    return create_model("Plan", __base__=Plan, steps=(steps, Field(min_length=1, max_length=MAX_STEPS)))


def _plain(answer: Plan) -> Plan:
    plan = Plan.model_validate(answer.model_dump())
    plan.title = one_line(plan.title, 160).rstrip(".") or f"{plan.steps[-1].operation} behaves as expected"
    return plan
