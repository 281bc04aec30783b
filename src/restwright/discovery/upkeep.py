"""Keeping the shared records usable."""

from restwright.discovery.client import Client
from restwright.discovery.ordering import needs
from restwright.runner import Episode
from restwright.spec import Operation


def drop_lost_fixtures(client: Client, pending: list[Operation]) -> Episode[None]:
    """A side effect may have removed a shared record, and whatever is tried under it would then fail for ever."""
    needed = {resource for operation in pending for resource in needs(client.graph, operation)}
    for resource, instance in list(client.shared.items()):
        traits = client.memory.traits.get(resource)
        is_readable = traits is not None and traits.envelope is not None
        if resource.read and resource in needed and is_readable and resource in client.shared:
            read = yield from client.call(resource.read, instance)
            if read and read.status in (404, 410):
                client.fixtures.drop(instance)
