"""Jobs of one lane run one after another. The projects that test one service share its first lane."""

from urllib.parse import urlsplit

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from restwright.spec.references import origin_of
from restwright.workbench.review.settings import public_config
from restwright.workbench.store import ACTIVE, Job, Project


def lanes_for(project: Project, kind: str) -> list[str]:
    if kind == "script" and not public_config(project).model.name:  # it sends nothing
        return [f"project {project.id}"]
    origin = origin_of(project.url)
    if urlsplit(origin).hostname == "localhost":
        origin = origin.replace("localhost", "127.0.0.1")
    return [f"{origin} {number}" for number in range(project.parallel_jobs)]


def shortest(db: Session, project: Project, kind: str) -> str:
    lanes = lanes_for(project, kind)
    busy = select(Job.lane, func.count()).where(Job.lane.in_(lanes), Job.state.in_(ACTIVE)).group_by(Job.lane)
    lengths = dict(db.execute(busy).tuples().all())
    return min(lanes, key=lambda lane: lengths.get(lane, 0))
