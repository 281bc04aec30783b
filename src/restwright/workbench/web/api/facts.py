"""Facts about the service, and people's corrections of them."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from restwright.facts import Origin, Status
from restwright.workbench.review import beliefs
from restwright.workbench.web.api.shapes import Input, Output, Page, Paged, Typed, download
from restwright.workbench.web.context import Db, InProject

router = APIRouter(prefix="/projects/{project_id}", tags=["facts"])


class NewCorrection(Input):
    kind: Typed = Field(max_length=100)
    subject: Typed = Field(min_length=1, max_length=2000)
    value: Any
    status: Literal["confirmed", "refuted"] = "confirmed"


class FactView(Output):
    id: str
    says: str
    kind: str
    subject: str
    value: Any
    status: Status
    origin: Origin
    evidence: str


def _with_id(entry: beliefs.Entry) -> dict[str, Any]:
    return entry | {"id": beliefs.id_of(entry)}


@router.get("/facts", response_model=Page[FactView])
def list_facts(project: InProject, window: Paged) -> Any:
    """The corrections, and then what the latest full run believed."""
    page = window.of_list(beliefs.entries(project))
    return page | {"items": list(map(_with_id, page["items"]))}


@router.get("/facts/file", response_class=Response, responses={200: {"content": {"application/json": {}}}})
def download_facts(project: InProject) -> Response:
    """The file that `restwright run --facts` takes."""
    return download(beliefs.file_text(project), "application/json", beliefs.FILE)


@router.post("/corrections", response_model=FactView, status_code=201)
def correct_fact(db: Db, project: InProject, body: NewCorrection) -> Any:
    """Every later job takes it over whatever it would believe itself."""
    return _with_id(beliefs.correct(db, project, **body.model_dump()))


@router.delete("/corrections/{fact_id}", status_code=204)
def withdraw_correction(db: Db, project: InProject, fact_id: str) -> None:
    beliefs.withdraw(db, project, fact_id)
