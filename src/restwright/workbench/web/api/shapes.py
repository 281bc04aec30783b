"""What the API's routes have in common."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from fastapi import Depends, Query, Response
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from restwright.workbench.review import scripts
from restwright.workbench.store import MAX_ID, Project, Proposal, Script, advance_all

T = TypeVar("T")
State = Literal["proposed", "accepted", "rejected"]
Id = Annotated[int, Field(ge=1, le=MAX_ID)]
Version = Annotated[int, Field(ge=1, le=MAX_ID, description="The version that you last read. An older one gets 409.")]
Typed = Annotated[str, StringConstraints(strip_whitespace=True)]  # without the spaces around it
Note = Annotated[Typed, Field(max_length=2000)]
MOST_AT_ONCE = 20_000


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    def given(self) -> dict[str, Any]:
        """Null means "leave as it is"."""
        return self.model_dump(exclude_none=True)


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Problem(Output):
    message: str
    tip: str


PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": text}
    for status, text in {
        400: "The body cannot be read",
        401: "The token is missing or wrong",
        403: "The host, the origin or the CSRF token is wrong",
        404: "There is no such item",
        409: "Someone else changed the item",
        413: "The body is too large",
        422: "The request is invalid",
    }.items()
}


class Page(Output, Generic[T]):
    items: list[T]
    total: int


class Window:
    def __init__(
        self, limit: Annotated[int, Query(ge=1, le=1000)] = 100, offset: Annotated[int, Query(ge=0, le=MAX_ID)] = 0
    ) -> None:
        self.limit, self.offset = limit, offset

    def of(self, db: Session, query: Select[Any]) -> dict[str, Any]:
        rows = db.scalars(query.limit(self.limit).offset(self.offset)).all()
        total = db.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
        return {"items": rows, "total": total}

    def of_list(self, items: list[Any]) -> dict[str, Any]:
        return {"items": items[self.offset : self.offset + self.limit], "total": len(items)}


Paged = Annotated[Window, Depends()]


class Seen(Input):
    id: Id
    version: Version


class Review(Input):
    """All of the items change, or none."""

    state: State
    items: list[Seen] = Field(max_length=MOST_AT_ONCE)

    def apply(self, db: Session, table: type[Proposal] | type[Script], project: Project) -> dict[str, int]:
        seen = ((item.id, item.version) for item in self.items)
        values: dict[str, Any] = {"state": self.state}
        if self.state == "accepted":
            values["stale"] = False
        if table is Proposal:
            values["dismissed"] = False
        elif self.state == "accepted":
            scripts.require_syntax(db, [item.id for item in self.items])
        return {"changed": advance_all(db, table, project, seen, **values)}


class Reviewed(Output):
    changed: int


def download(content: bytes | str, media_type: str, name: str) -> Response:
    return Response(content, media_type=media_type, headers={"content-disposition": f'attachment; filename="{name}"'})
