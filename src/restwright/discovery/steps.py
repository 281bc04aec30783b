"""A step with no values yet, but with all that its operation always needs on the wire."""

from functools import lru_cache

from restwright.discovery.fields import Form
from restwright.discovery.graph import Graph
from restwright.discovery.styles import accept_for, media_type_of, styles_of
from restwright.facts import SERVICE
from restwright.facts.structure import SUCCESS
from restwright.scenario import Role, Step, Success
from restwright.spec import Operation


def bare_step(graph: Graph, operation: Operation, name: str, user: Role = "first", form: Form | None = None) -> Step:
    media_type, styles, accept = _wire_details(operation, form or graph.form(operation))
    step = Step(name, operation.name, user, media_type=media_type, styles=dict(styles), effect=graph.effect(operation))
    if accept:
        step.headers["Accept"] = accept
    if graph.uses_own_servers:
        step.base_path = operation.base_path
    mark = graph.facts.value(SUCCESS, SERVICE)
    if mark:
        step.success = Success(tuple(mark["at"]), mark["value"])
    return step


@lru_cache(maxsize=8192)
def _wire_details(operation: Operation, form: Form) -> tuple[str | None, dict[str, str], str | None]:
    return media_type_of(operation, form), styles_of(operation, form=form), accept_for(operation)
