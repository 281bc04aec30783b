"""Recognising what a successful creation made: its address, its keys and how to remove it."""

import re
from collections.abc import Iterator
from typing import Any

from restwright.discovery.graph import Graph, Resource, Slot
from restwright.discovery.instances import key_sources
from restwright.discovery.removal import removal_step
from restwright.runner import Outcome
from restwright.scenario import Creation, at, ref
from restwright.spec import Operation, Schema
from restwright.spec.references import pointer_keys


def possible_creations(
    graph: Graph, outcome: Outcome, creator: Operation | None = None, key: str = ""
) -> list[Creation]:
    """The likeliest first. They differ in which value is taken for the key.

    `creator` and `key` are for the answer of a job, which is not the creation's own and has an id of its own.
    """
    creator = creator or graph.operations.get(outcome.step.operation)
    if creator is None or (resource := graph.creates.get(creator)) is None:
        return []
    ids = [_bound(source, outcome) for source in key_sources(outcome, key or "id", resource.name, Schema())[:1]]
    if resource.address_field and isinstance(outcome.body, dict) and resource.address_field in outcome.body:
        ids.append(ref(at(f"{outcome.name}.body", [resource.address_field])))
    unaddressed = [Creation(resource.kind, keys=ids)]
    if not resource.location:
        return unaddressed
    given = {slot.shape: slot.variables for slot in graph.slots[creator]}
    path: dict[str, Any] = {}
    last: list[Any] = []
    for slot in resource.slots:
        for index, name in enumerate(slot.variables):
            if slot.shape in given:
                last = [ref(at(f"{outcome.name}.request.path", [given[slot.shape][index]]))]
            else:
                sources = [
                    *_linked(graph, creator, slot, name),
                    *key_sources(outcome, key or name, resource.name, _schema(resource, name)),
                ]
                last = [_bound(source, outcome) for source in dict.fromkeys(sources)]
            if not last:
                return unaddressed
            path[name] = last[0]
    paths = [path | {resource.slots[-1].variables[-1]: value} for value in last[:4]]
    return [
        Creation(
            resource.kind,
            resource.location,
            path,
            [value, *(id for id in ids if id != value)],
            removal_step(graph, resource, path),
        )
        for path, value in zip(paths, last, strict=False)
    ]


def is_linked(graph: Graph, outcome: Outcome) -> bool:
    """Whether the document itself says where the key of the new record is."""
    creator = graph.operations[outcome.step.operation]
    return any(_linked(graph, creator, slot, slot.variables[-1]) for slot in graph.creates[creator].slots[-1:])


def _bound(source: str, outcome: Outcome) -> dict[str, str]:
    return ref(source.replace("{}", outcome.name, 1))


def _schema(resource: Resource, name: str) -> Schema:
    operations = [resource.read, resource.delete, *resource.updates, *resource.actions, *resource.views]
    parameters = (operation.parameter("path", name) for operation in operations if operation)
    return next((parameter.schema for parameter in parameters if parameter), Schema())


def _linked(graph: Graph, creator: Operation, slot: Slot, name: str) -> Iterator[str]:
    """Where the document's links say that a variable's value is. A link to another resource gives another's key."""
    for link in (link for response in creator.responses.values() for link in response.links):
        target = graph.operations.get(link.target) or graph.by_id.get(link.target)
        twin = next((other for other in graph.slots[target] if other.shape == slot.shape), None) if target else None
        if twin is None:
            continue
        parameter = twin.variables[slot.variables.index(name)]
        expression = link.parameters.get(parameter) or link.parameters.get(f"path.{parameter}", "")
        if match := re.fullmatch(r"\$(response|request)\.body#(/.+)", expression):
            root = "{}.body" if match[1] == "response" else "{}.request.body"
            yield at(root, [int(key) if key.isdecimal() else key for key in pointer_keys(match[2])])
        elif expression.startswith("$response.header."):
            yield at("{}.headers", [expression.removeprefix("$response.header.").lower()])
