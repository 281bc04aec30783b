"""The built-in sources of tests, a file a family. Each family is a function from a `Client` to its cases."""

from collections.abc import Iterator

from restwright.discovery import Client
from restwright.probes import deletion, round_trips, updates, validation
from restwright.probes.case import Case

FAMILIES = (round_trips, updates, deletion, validation)

__all__ = ["Case", "all_cases"]


def all_cases(client: Client) -> Iterator[Case]:
    for resource in client.graph.resources:
        if resource in client.memory.traits:
            for family in FAMILIES:
                yield from family.cases(client, resource)
    yield from validation.operation_cases(client)
