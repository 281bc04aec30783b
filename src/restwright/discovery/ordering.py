"""The order in which operations are first tried."""

from restwright.discovery.graph import Graph
from restwright.discovery.resources import Resource
from restwright.readers.resources import may_wipe
from restwright.spec import Operation

_AFTER_CREATIONS = 100


def needs(graph: Graph, operation: Operation) -> list[Resource]:
    """The kinds of record that a request names."""
    return [*(slot.resource for slot in graph.slots[operation]), *graph.referents(operation)]


def is_sweeping(graph: Graph, operation: Operation) -> bool:
    """Whether it may take the shared fixtures or existing records with it, and so must come last."""
    if graph.is_read(operation) or not may_wipe(operation):
        return False
    slots = graph.slots[operation]
    return not slots or (operation is slots[-1].resource.delete and not any(s.resource.creators for s in slots))


def tiers(graph: Graph) -> list[list[Operation]]:
    """Reads that need nothing, creations after what they need, then the rest. Sweeping operations are left out."""
    depths: dict[Resource, int] = {}

    def depth(resource: Resource) -> int:
        if resource not in depths:
            depths[resource] = 0  # breaks cycles
            needed = [other for creator in resource.creators[:1] for other in needs(graph, creator)]
            depths[resource] = 1 + max((depth(other) for other in needed if other is not resource), default=0)
        return depths[resource]

    def rank(operation: Operation) -> int:
        made = graph.creates.get(operation)
        deepest = max((depth(resource) for resource in needs(graph, operation) if resource is not made), default=0)
        if made:
            return max(depth(made), deepest + 1)
        if not graph.is_read(operation):
            return _AFTER_CREATIONS + (2 if operation.method == "DELETE" else 1)
        if not deepest:
            return 0
        waits_for_put = "PUT" in graph.at(graph.shapes[operation])
        return _AFTER_CREATIONS + (2 if waits_for_put and not _is_item(graph, operation) else 0)

    ranked: dict[int, list[Operation]] = {}
    for operation in graph.operations.values():
        if not is_sweeping(graph, operation):
            ranked.setdefault(rank(operation), []).append(operation)
    # A list comes before its items, whose keys it gives. And what is called optional is often needed after all.
    return [
        sorted(ranked[rank], key=lambda op: (len(op.variables), len(graph.sources(op)) if op in graph.creates else 0))
        for rank in sorted(ranked)
    ]


def _is_item(graph: Graph, operation: Operation) -> bool:
    subject = graph.subject(operation)
    return subject is not None and subject.read is operation


def order(graph: Graph) -> list[Operation]:
    return [operation for tier in tiers(graph) for operation in tier]
