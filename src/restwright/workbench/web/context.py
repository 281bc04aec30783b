"""What a route is given: a database session, and the rows that its path names."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from restwright.workbench.store import Project, fetch


def _session(request: Request) -> Iterator[Session]:
    with request.app.state.store.begin() as db:
        yield db


Db = Annotated[Session, Depends(_session, scope="function")]  # committed before the response is sent


def _project(db: Db, project_id: int) -> Project:
    return fetch(db, Project, project_id)


InProject = Annotated[Project, Depends(_project)]
