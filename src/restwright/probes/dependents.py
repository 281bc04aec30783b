"""A record that others depend on cannot be deleted, where the document says so."""

from collections.abc import Iterator

from restwright.discovery import Client, Resource
from restwright.discovery.views import view
from restwright.facts import Fact
from restwright.probes.case import Case, a, believe, expect
from restwright.probes.deletion import survival_is_clear
from restwright.readers.prose.rules import protection
from restwright.runner import Episode
from restwright.spec import Operation


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    delete = resource.delete
    if not client.works(delete):
        return
    near = {*client.graph.children(resource), *map(client.graph.creates.get, client.graph.concerning(resource))}
    for dependent in list(filter(near.__contains__, client.memory.traits)):
        creator = client.creator(dependent)
        if not creator or not (dependent.parent is resource or resource in client.graph.referents(creator)):
            continue
        if fact := believe(client, protection(delete, dependent.name)):
            title = f"{a(resource).capitalize()} that has {a(dependent)} cannot be deleted"
            yield Case(title, _protected(client, resource, delete, dependent, fact), resource, 2)


def _protected(client: Client, resource: Resource, delete: Operation, dependent: Resource, fact: Fact) -> Episode[None]:
    instance = yield from client.create(resource)
    holder = instance and (yield from client.create(dependent, instance))
    if not instance or not holder or instance.name not in holder.outcome.step.needs():
        return
    instance.after.append(holder.name)
    before = yield from view(client, instance, stem="before")
    if before is None:
        return
    yield before.step
    attempt = yield from client.call(delete, instance)
    after = yield from view(client, instance, stem="after")
    if not attempt or not after:
        return
    expect(
        after.step,
        "deleted-in-use",
        after.shows,
        f"{a(resource).capitalize()} was deleted although it has {a(dependent)}.",
        given=f"{holder.name}.ok and {survival_is_clear(before, attempt, after)}",
        blame=delete,
        field=dependent.name,
        fact=fact,
    )
    yield after.step
