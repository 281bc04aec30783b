"""One agent that reasons, and acts through two tools. A tool call is a JSON answer, so any model can make one."""

from typing import Literal

from pydantic import BaseModel

from restwright.agents.briefing import one_line
from restwright.amplify.agents.team import Team
from restwright.spec import Operation

_MOST_TURNS = 8


class Turn(BaseModel):
    thought: str
    tool: Literal["retrieve", "execute", "finish"]
    argument: str


class Agents(Team):
    async def cover(self, operation: Operation) -> None:
        steps: list[str] = []  # the latest first, so that cutting a prompt loses the oldest
        document = self.retriever.operation(operation)
        for _ in range(_MOST_TURNS):
            known = {"document": document, "traffic": self.traffic, "steps": steps}
            turn = await self.ask("single", Turn, self.style(operation) | self.task(operation) | known)
            if turn is None or turn.tool == "finish":
                return
            if turn.tool == "retrieve":
                seen, repeat = self.retriever.search(turn.argument), f"retrieve {one_line(turn.argument, 100)}"
            else:
                feedback = self.execute(operation, turn.argument)
                seen, repeat = "\n".join(feedback.lines()), "execute"
                if feedback.errors:
                    seen += f"\nThe tests to repair:\n{feedback.broken}"
                elif not self.shop.coverage.missing(operation.name):
                    return
            step = f"Thought: {one_line(turn.thought, 300)}\nAction: {repeat}\nResult:\n{seen}"
            if step in steps:  # it is going round in a circle
                return
            steps.insert(0, step)
