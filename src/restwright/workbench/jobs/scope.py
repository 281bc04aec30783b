"""The part of an API that a few operations need."""

import re

from restwright.config import Config
from restwright.discovery import Graph, Resource
from restwright.engine.learning import load_facts
from restwright.errors import RestwrightError
from restwright.runner import selected
from restwright.spec import Api, Operation


def needs(graph: Graph, operation: Operation) -> list[Resource]:
    """The kinds of record that a request names."""
    return [*(slot.resource for slot in graph.slots[operation]), *graph.references(operation).values()]


def concerned(graph: Graph, operations: list[str]) -> list[Resource]:
    """The resources that these operations create, list or address."""
    chosen = [graph.operations[name] for name in operations if name in graph.operations]
    direct = {found for op in chosen for found in (graph.creates.get(op), graph.subject(op))}
    return [r for r in graph.resources if r in direct or r.listing in chosen]


def testable(graph: Graph, operations: list[str]) -> list[str]:
    """Those that the graph has. It is an error if none is left."""
    if operations and graph.operations.keys().isdisjoint(operations):
        raise RestwrightError(
            f"{operations[0]} cannot be tested: it is excluded or removed, or no request can be built for it.",
            "See `include` and `exclude` in the project's settings, and the document's changes and warnings.",
        )
    return [name for name in operations if name in graph.operations]


def narrowed(api: Api, config: Config, operations: list[str]) -> Config:
    """Only the operations that testing these ones takes, so that a large API is not discovered whole."""
    graph = Graph(selected(api, config), config.hints, load_facts(config.facts))
    wanted = {graph.operations[name] for name in testable(graph, operations)}
    resources = concerned(graph, operations)
    wanted |= {operation for resource in resources for operation in (*resource.updates, *resource.actions)}
    todo, seen = [*resources, *(r for operation in wanted for r in needs(graph, operation))], set[Resource]()
    while todo:
        if (resource := todo.pop()) not in seen:
            seen.add(resource)
            wanted.update(filter(None, (*resource.creators, resource.read, resource.listing, resource.closer)))
            todo += [other for creator in resource.creators for other in needs(graph, creator)]
    return config.with_filters([f"^{re.escape(operation.name)}$" for operation in wanted], ())
