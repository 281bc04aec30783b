"""The built-in sources of tests, a file a family. Each family is a function from a `Client` to its cases."""

from collections.abc import Iterator

from restwright.discovery import Client
from restwright.probes import (
    access,
    deletion,
    dependents,
    filters,
    ghosts,
    lifecycles,
    paging,
    quantities,
    references,
    relations,
    round_trips,
    rules,
    side_effects,
    sorting,
    switches,
    updates,
    validation,
)
from restwright.probes.case import Case

FAMILIES = (
    round_trips,
    updates,
    deletion,
    dependents,
    relations,
    references,
    ghosts,
    access,
    lifecycles,
    switches,
    rules,
    quantities,
    side_effects,
    filters,
    sorting,
    paging,
    validation,
)

__all__ = ["Case", "all_cases"]


def all_cases(client: Client) -> Iterator[Case]:
    for resource in client.graph.resources:
        if resource in client.memory.traits:
            for family in FAMILIES:
                yield from family.cases(client, resource)
    yield from access.operation_cases(client)
    yield from validation.operation_cases(client)
