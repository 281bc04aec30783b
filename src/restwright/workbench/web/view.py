"""What every page of a project is made from."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from sqlalchemy import Select, func, select

from restwright.runner import Target
from restwright.workbench.jobs import queue
from restwright.workbench.review import documents, metrics, scenarios
from restwright.workbench.review.settings import public_config, unset_variables
from restwright.workbench.store import ACTIVE, Difference, Job, Leftover, Proposal, Triage, Worker
from restwright.workbench.web.api.shapes import Window
from restwright.workbench.web.context import Db, InProject
from restwright.workbench.web.rendering import render

PAGE_SIZE = 50
_RECENT_JOBS = 10


@dataclass
class View:
    """What every page of a project has: the tree, the jobs under way, and the filters of its list."""

    request: Request
    db: Db
    project: InProject
    page: Annotated[int, Query(ge=1, le=10**6)] = 1
    state: Annotated[str, Query(max_length=20)] = ""
    status: Annotated[str, Query(max_length=20)] = ""
    q: Annotated[str, Query(max_length=200)] = ""

    def __post_init__(self) -> None:
        # Jobs are read first: a page that shows a job as ended must also show its results.
        jobs = queue.listing(self.project)
        self.under_way = self.db.scalars(jobs.where(Job.state.in_(ACTIVE))).all()[::-1]
        ended = jobs.where(Job.ended.is_not(None), Job.kind != "import").order_by(None).order_by(Job.ended.desc())
        self.ended = self.db.scalars(ended.limit(_RECENT_JOBS)).all()
        self.document = documents.api_of(self.db, self.project)
        self.config = public_config(self.project)
        self.endpoints = documents.endpoints(self.db, self.project)
        self.progress = metrics.progress(self.db, self.project)

    @property
    def troubled(self) -> list[Job]:
        """Of each kind of job the latest if it failed, and the very latest also if it warns."""
        latest = {job.kind: job for job in reversed(self.ended)}
        return [
            job
            for job in latest.values()
            if job.state in ("failed", "interrupted") or (job.warnings and job is self.ended[0])
        ]

    @cached_property
    def fixed(self) -> set[str]:
        """The ids of the findings that are fixed."""
        return set(self.db.scalars(select(Triage.key).filter_by(project_id=self.project.id, status="fixed")))

    @property
    def unset(self) -> list[str]:
        """The credentials that this process lacks, if it is one that needs them."""
        return unset_variables(self.project) if self.request.app.state.queue.takes_jobs else []

    @property
    def window(self) -> Window:
        return Window(PAGE_SIZE, PAGE_SIZE * (self.page - 1))

    def paged(self, query: Select[Any]) -> dict[str, Any]:
        return self.window.of(self.db, query)

    def scenario_list(self, kind: str | None, operation: int | None = None) -> dict[str, Any]:
        listed = self.paged(scenarios.listing(self.project, kind, operation, self.state, self.q))
        return listed | {"tallies": metrics.of_scenarios(self.db, self.project, [row.id for row in listed["items"]])}

    def tally_of(self, row: Proposal) -> metrics.Tally:
        return metrics.of_scenarios(self.db, self.project, [row.id])[row.id]

    def show(self, template: str, **values: Any) -> Response:
        sections = defaultdict(list)
        for endpoint in self.endpoints.values():
            sections[endpoint.section].append(endpoint)
        shared: dict[str, Any] = {
            "project": self.project,
            "home": f"/projects/{self.project.id}",
            "api": f"/api/projects/{self.project.id}",
            "view": self,
            "page_size": PAGE_SIZE,
            "progress": self.progress,
            "sections": sections,
            "model": self.config.model.name,
            "target": Target.of(self.document, self.config),
            "workers": self.db.scalar(select(func.count()).where(Worker.takes_jobs)),
            "left": self.db.scalar(select(func.count()).where(Leftover.project_id == self.project.id)),
            "differences": self.db.scalar(select(func.count()).where(Difference.project_id == self.project.id)),
            "endpoint": None,
            "scenario": None,
        }
        return render(self.request, template, **shared | values)


InView = Annotated[View, Depends()]
