"""Plans: scenarios in prose, which a person can read and edit before anything is sent."""

from typing import Literal

from restwright.agents.answers import Answer

Category = Literal["valid", "misuse", "edge"]


class PlanStep(Answer):
    title: str = ""
    operation: str
    description: str = ""
    expected: str = ""
    refused: bool | None = None
    """Whether a correct service refuses it. None leaves it to the executor to read that from `expected`."""

    def __str__(self) -> str:
        outcome = {True: " (a refusal)", False: " (success)", None: ""}[self.refused]
        return f"{self.operation}: {self.description or self.title} Expected{outcome}: {self.expected}"


class Plan(Answer):
    title: str
    category: Category = "valid"
    steps: list[PlanStep]

    @property
    def operations(self) -> list[str]:
        return list(dict.fromkeys(step.operation for step in self.steps))
