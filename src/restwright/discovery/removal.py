"""The request that removes a record which the run created."""

from typing import Any

from restwright.discovery.graph import Graph, Resource
from restwright.scenario import Creation, Step
from restwright.spec import Operation
from restwright.spec.model import VARIABLE


def path_for(operation: Operation, creation: Creation) -> dict[str, Any]:
    """A created record's path values, under the names that another operation on it uses."""
    return dict(zip(operation.variables, map(creation.path.get, VARIABLE.findall(creation.location)), strict=False))


def removal_step(graph: Graph, resource: Resource, path: dict[str, Any]) -> Step | None:
    if (closer := resource.closer) is None:
        return None
    step = Step("undo", closer.name, path=path_for(closer, Creation("", resource.location, path)))
    for field in graph.fields(closer):
        if field.name.lower() == "if-match" and field.required:
            step.headers[field.name] = "*"
        elif field.required and field.place[0] != "path":
            return None
    return step
