"""The baseline, and the differences from it. Jobs of the kinds `record` and `diff` make them."""

from typing import Any

from fastapi import APIRouter, Request, Response

from restwright.workbench.jobs import queue
from restwright.workbench.review import baselines
from restwright.workbench.store import Difference, fetch
from restwright.workbench.web.api.shapes import Output, Page, Paged, download
from restwright.workbench.web.context import Db, InProject

router = APIRouter(prefix="/projects/{project_id}", tags=["baseline"])


class DifferenceView(Output):
    id: int
    accepted: bool
    """A job is about to take it into the baseline."""
    finding: dict[str, Any]
    """As in a report: `expected` is before, and `actual` is after."""


@router.get("/baseline", response_class=Response, responses={200: {"content": {"application/json": {}}}})
def download_baseline(db: Db, project: InProject) -> Response:
    """The file that `restwright diff` takes."""
    return download(baselines.of(db, project).text, "application/json", baselines.FILE)


@router.get("/differences", response_model=Page[DifferenceView])
def list_differences(db: Db, project: InProject, window: Paged) -> Any:
    return window.of(db, baselines.differences(project))


@router.post("/differences/{difference_id}/accept", response_model=DifferenceView)
def accept_difference(request: Request, db: Db, project: InProject, difference_id: int) -> Any:
    """One comparison takes in all that were accepted before it starts."""
    row = fetch(db, Difference, difference_id, project)
    row.accepted = True
    db.commit()
    if not db.scalar(queue.listing(project).filter_by(kind="diff", state="queued").limit(1)):
        request.app.state.queue.submit(db, project, "diff", {})
    return row
