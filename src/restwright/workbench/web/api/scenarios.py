"""Scenarios."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from restwright.workbench.review import scenarios
from restwright.workbench.store import Proposal, fetch
from restwright.workbench.web.api.shapes import (
    Id,
    Input,
    Note,
    Output,
    Page,
    Paged,
    Review,
    Reviewed,
    State,
    Typed,
    Version,
)
from restwright.workbench.web.context import Db, InProject

router = APIRouter(prefix="/projects/{project_id}", tags=["scenarios"])
Category = Literal["positive", "negative", "edge", "valid", "misordered"]
Title = Annotated[Typed, Field(min_length=1, max_length=1000)]
Prose = Annotated[Typed, Field(min_length=1, max_length=100_000)]
Operations = Annotated[list[Typed], Field(min_length=1, max_length=200, examples=[["GET /pets"]])]


class NewScenario(Input):
    title: Title
    text: Prose
    category: Category
    """`valid` and `misordered` make a system scenario, the others a unit scenario of the first operation."""
    operations: Operations


class ScenarioChange(Input):
    version: Version
    title: Title | None = None
    text: Prose | None = None
    category: Category | None = None
    operations: Operations | None = None
    state: State | None = None
    comment: Note | None = None
    rule: bool | None = None
    """Whether every run plays it. It must be a recording."""


class ScenarioView(Output):
    id: int
    version: int
    kind: Literal["unit", "system"]
    category: Category
    title: str
    text: str
    operations: list[str]
    origin: Literal["built-in", "model", "person"]
    state: State
    edited: bool
    stale: bool
    stale_reason: str
    rule: bool
    finding: str
    comment: str


@router.get("/scenarios", response_model=Page[ScenarioView])
def list_scenarios(
    db: Db,
    project: InProject,
    window: Paged,
    kind: Literal["unit", "system"] | None = None,
    state: State | None = None,
    operation_id: Id | None = None,
) -> Any:
    return window.of(db, scenarios.listing(project, kind, operation_id, state))


@router.post("/scenarios", response_model=ScenarioView, status_code=201)
def add_scenario(db: Db, project: InProject, body: NewScenario) -> Any:
    return scenarios.add(db, project, **body.given())


@router.get("/scenarios/{scenario_id}", response_model=ScenarioView)
def read_scenario(db: Db, project: InProject, scenario_id: int) -> Any:
    return fetch(db, Proposal, scenario_id, project)


@router.patch("/scenarios/{scenario_id}", response_model=ScenarioView)
def change_scenario(db: Db, project: InProject, scenario_id: int, body: ScenarioChange) -> Any:
    """Accepting a stale scenario says that it still holds."""
    scenarios.change(db, project, row := fetch(db, Proposal, scenario_id, project), **body.given())
    return row


@router.delete("/scenarios/{scenario_id}", status_code=204)
def remove_scenario(db: Db, project: InProject, scenario_id: int) -> None:
    """With its scripts. Unlike a rejected scenario, it may be proposed again."""
    db.delete(fetch(db, Proposal, scenario_id, project))


@router.patch("/scenarios", response_model=Reviewed)
def review_scenarios(db: Db, project: InProject, body: Review) -> Any:
    return body.apply(db, Proposal, project)
