"""The request that removes a record which the run created."""

from typing import Any

from restwright.discovery.fields import Field, recorded
from restwright.discovery.graph import Graph
from restwright.discovery.resources import Resource
from restwright.discovery.steps import bare_step
from restwright.readers.dangers import confirms_deletion
from restwright.scenario import MISSING, Creation, Effect, Step
from restwright.scenario.model import Look
from restwright.spec import Operation
from restwright.spec.model import VARIABLE
from restwright.values import Values


def path_for(operation: Operation, creation: Creation) -> dict[str, Any]:
    """A created record's path values, under the names that another operation on it uses."""
    return dict(zip(operation.variables, map(creation.path.get, VARIABLE.findall(creation.location)), strict=False))


def removal_step(graph: Graph, resource: Resource, path: dict[str, Any]) -> Step | None:
    closer = resource.closer
    if closer is None:
        return None
    step = least_request(graph, closer, "undo")
    if step is None:
        return None
    step.path = path_for(closer, Creation("", resource.location, path))
    step.effect = Effect()  # the guard does not judge a removal
    step.look = _look(graph, resource, closer)
    return step


def least_request(graph: Graph, operation: Operation, name: str) -> Step | None:
    """A request with what the operation needs outside its path. None if that includes another record's key."""
    step = bare_step(graph, operation, name)
    if step.media_type and (operation.body_required or operation.method == "POST"):
        step.body = {}
    else:
        step.media_type = None
    for field in graph.fields(operation):
        if field.place[0] == "path" or (field.in_body and step.body is None):
            continue
        value = graph.fixed(operation, field)
        if value is MISSING and not field.required:
            continue
        if value is MISSING:
            value = _needed_value(graph, operation, field)
        if value is MISSING:
            return None
        holder = getattr(step, field.place[0])
        for key in field.place[1:-1]:
            holder = holder.setdefault(key, {})
        holder[field.name] = value
    return step


def _needed_value(graph: Graph, operation: Operation, field: Field) -> Any:
    if field.name.lower() == "if-match":
        return "*"
    if field in graph.references(operation):
        return MISSING
    if field.schema.type == "boolean" and field.schema.get("default") is None:
        return confirms_deletion(field.name)
    return recorded(Values(0).valid(field.schema, field.name))


def _look(graph: Graph, resource: Resource, closer: Operation) -> Look | None:
    reader = resource.read or resource.listing
    read = least_request(graph, reader, "look") if reader and reader.method == "GET" else None
    if read is None or read.operation.count("{") > len(closer.variables):
        return None
    versions = [
        field
        for field in graph.fields(closer)
        if field.is_precondition and field.place[0] != "path" and (closer.body_required or not field.in_body)
    ]
    inputs = tuple(".".join(field.place) for field in versions)
    return Look(read.operation, read.query, read.headers, inputs, any(field.required for field in versions))
