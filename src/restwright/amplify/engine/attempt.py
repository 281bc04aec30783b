"""One try at a gap, and the set-up that tries have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from restwright.discovery import Client, Draft
from restwright.discovery.instances import Context
from restwright.discovery.places import Place
from restwright.runner import Episode
from restwright.spec import Operation


@dataclass
class Attempt:
    """`episode` sets the scene and returns the request under test, not yet sent."""

    behaviour: str  # completes a sentence that begins with the operation: "refuses a blank name"
    episode: Episode[Draft | None]
    statuses: frozenset[int]  # the answers that would be right


def documented(operation: Operation, *wanted: int) -> frozenset[int]:
    return frozenset(status for status in wanted if str(status) in operation.responses)


SUCCESS = frozenset(range(200, 300))


def private(client: Client, operation: Operation, values: Mapping[Place, Any] | None = None) -> Episode[Draft | None]:
    """A valid request whose records are all its own, so that the test may disturb them."""
    context: Context = {}
    made = client.graph.creates.get(operation)
    named = [resource for field, resource in client.graph.references(operation).items() if field.required]
    for resource in [*(slot.resource for slot in client.graph.slots[operation]), *named]:
        for needed in (*reversed(resource.ancestors), resource):
            if needed is not made and needed not in context and client.creator(needed):
                if (instance := (yield from client.create(needed, context))) is None:
                    return None
                context = instance.family | context
    return (yield from client.draft(operation, context, values, stem="answer"))
