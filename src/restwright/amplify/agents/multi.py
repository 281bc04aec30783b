"""Several agents in a row: OpenAPI; header, parameter and value; planner; writer; then executor and repair."""

import asyncio

from pydantic import BaseModel

from restwright.amplify.agents.executor import Feedback, unfenced
from restwright.amplify.agents.team import Team
from restwright.spec import Operation

_SPECIALISTS = ("header", "parameter", "value")
_MOST_QUERIES, _MOST_IDEAS, _MOST_CASES = 4, 8, 10


class Queries(BaseModel):
    reasoning: str
    queries: list[str]


class Ideas(BaseModel):
    reasoning: str
    ideas: list[str]


class Cases(BaseModel):
    reasoning: str
    cases: list[str]


class Code(BaseModel):
    code: str


class Agents(Team):
    async def cover(self, operation: Operation) -> None:
        known = self.task(operation) | {"traffic": self.traffic}
        known["document"] = await self._read(operation)
        answers = await asyncio.gather(*(self.ask(name, Ideas, known) for name in _SPECIALISTS))
        ideas = [idea for answer in answers if answer for idea in answer.ideas[:_MOST_IDEAS]]
        if not (plan := await self.ask("planner", Cases, known | {"ideas": ideas})) or not plan.cases:
            return
        known |= self.style(operation)
        if not (written := await self.ask("writer", Code, known | {"cases": plan.cases[:_MOST_CASES]})):
            return
        feedback = self.execute(operation, written.code)
        for _ in range(self.shop.options.repairs):
            if not feedback.errors or not (repaired := await self._repair(known, feedback)):
                return
            feedback = self.execute(operation, repaired.code)

    async def _read(self, operation: Operation) -> list[str]:
        own = self.retriever.operation(operation)
        answer = await self.ask("openapi", Queries, {"document": own, "operations": list(self.graph.operations)})
        queries = answer.queries[:_MOST_QUERIES] if answer else []
        return list(dict.fromkeys([own, *map(self.retriever.search, queries)]))

    async def _repair(self, known: dict[str, object], feedback: Feedback) -> Code | None:
        """It sees runtime errors only: a failed assertion never reaches it."""

        def check(answer: Code) -> None:
            if changed := self.executor.weakened(unfenced(answer.code)):
                raise ValueError(f"it changes what {', '.join(changed)} asserts. Keep every assertion and its values")
            if renamed := self.executor.lost(unfenced(answer.code)):
                raise ValueError(f"it lacks {', '.join(renamed)}. Keep every test and its name")

        errors = [f"{name}: {message}" for name, message in feedback.errors.items()]
        return await self.ask("repair", Code, known | {"code": feedback.broken, "errors": errors}, check=check)
