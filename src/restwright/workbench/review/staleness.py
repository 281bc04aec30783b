"""Which scenarios and scripts a document's changes affect."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload, undefer

from restwright.workbench.review.changes import Change
from restwright.workbench.review.inputs import COMPUTED, inputs_of
from restwright.workbench.review.schema_changes import Detail
from restwright.workbench.store import Endpoint, Mention, Project, Proposal


def mark(db: Session, project: Project, changes: list[Change], only: Sequence[int] | None = None) -> None:
    """Make stale what the changes affect. `only` limits that to some scenarios."""
    relevant = {change.operation: [d for d in change.details if d.breaking or d.field] for change in changes}
    names = [name for name, details in relevant.items() if details]
    using = select(Mention.scenario_id).join(Endpoint).where(Endpoint.name.in_(names))
    query = select(Proposal).where(Proposal.project_id == project.id, Proposal.id.in_(using))
    if only is not None:
        query = query.where(Proposal.id.in_(only))
    loaded = (undefer(Proposal.recorded), selectinload(Proposal.mentions), selectinload(Proposal.scripts))
    for row in db.scalars(query.options(*loaded)):
        details = [(name, detail) for name in row.operations for detail in relevant.get(name, ())]
        reasons = [f"{name}: {detail.text}." for name, detail in details if _affects_scenario(detail, name, row)]
        if reasons:
            row.stale = True
            row.stale_reason = " ".join(dict.fromkeys(reasons))
        for script in row.scripts:
            if reasons or (script.is_own_work and any(_affects_text(detail, script.code) for _, detail in details)):
                script.stale = True


def _affects_scenario(detail: Detail, operation: str, row: Proposal) -> bool:
    is_own_prose = not row.recorded or row.text != row.original_text
    if is_own_prose and _affects_text(detail, row.text):
        return True
    if not row.recorded:
        return False
    if not detail.field:
        return True
    steps = row.recorded["steps"]
    if detail.direction == "response":
        return any(_reads(expression, detail.field) for expression in _expressions(steps))
    sent = [pair for step in steps if step["operation"] == operation for pair in inputs_of(step)]
    return any(_concerns_value(detail, value) for name, value in sent if name == detail.field)


def _affects_text(detail: Detail, text: str) -> bool:
    return not detail.field or bool(re.search(rf"\b{re.escape(detail.field)}\b", text))


def _concerns_value(detail: Detail, value: Any) -> bool:
    """Whether the value has become valid or invalid."""
    if detail.schemas is None or value is COMPUTED:
        return detail.breaking
    before, after = detail.schemas
    return before.accepts(value) != after.accepts(value)


def _reads(expression: str, field: str) -> bool:
    name = re.escape(field)
    return bool(re.search(rf"(?<!\.request\.body)(\.{name}\b|\[['\"]{name}['\"]\])", expression))


def _expressions(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _expressions(child)
    elif isinstance(node, dict):
        for key, child in node.items():
            if key in ("$", "expect", "given", "until") and isinstance(child, str):
                yield child
            else:
                yield from _expressions(child)
