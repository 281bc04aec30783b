"""Sequences of operations chosen from the graph: in a sensible order, and in one that cannot work.

They claim nothing. Each is played once, and proposed only if the service answered as its title says.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from restwright.discovery import Client, Instance, Resource
from restwright.probes.case import a
from restwright.runner import Episode, Outcome
from restwright.scenario import Check, Step
from restwright.spec import Operation
from restwright.workbench.jobs.scope import needs

_MOST_ACTIONS = 6


@dataclass
class Sequence:
    title: str
    episode: Episode[list[Step]]  # the steps to keep; none if the service answered otherwise
    category: str
    subject: str | None = None


def sequences(client: Client, resource: Resource) -> Iterator[Sequence]:
    if not client.creator(resource):
        return
    thing = a(resource)
    actions = list(filter(client.works, resource.actions))[:_MOST_ACTIONS]
    yield Sequence(f"{thing.capitalize()} goes through its whole life", _life(client, resource, None), "valid")
    for action in actions:
        yield Sequence(f"{thing.capitalize()} goes through {action.name}", _life(client, resource, action), "valid")
    if not resource.delete or not client.works(resource.delete):
        return
    for operation in filter(None, (resource.read, *resource.updates, resource.delete, *actions)):
        if client.works(operation):
            title = f"{operation.name} refuses {thing} that no longer exists"
            yield Sequence(title, _too_late(client, resource, operation), "negative", operation.name)
    for operation in filter(client.works, client.graph.creates):
        if client.graph.creates[operation] is not resource and resource in needs(client.graph, operation, True):
            title = f"{operation.name} is refused once its {resource.label} is deleted"
            yield Sequence(title, _too_late(client, resource, operation), "misordered")


def _life(client: Client, resource: Resource, action: Operation | None) -> Episode[list[Step]]:
    if (record := (yield from client.create(resource))) is None:
        return []
    middle = [action] if action else [resource.read, resource.listing, *resource.updates[:1]]
    steps = [_expecting(record.outcome, "ok")]
    for operation in (*middle, resource.read, resource.delete):
        if operation and client.works(operation) and operation.name != steps[-1].operation:
            outcome = yield from client.call(operation, record)
            if outcome and outcome.ok:
                steps.append(_expecting(outcome, "ok"))
            elif operation is not resource.delete:  # an action may rightly make a record permanent
                return []
    return steps if len({step.operation for step in steps}) > 2 else []


def _too_late(client: Client, resource: Resource, operation: Operation) -> Episode[list[Step]]:
    record: Instance | None = yield from client.create(resource)
    if record is None or resource.delete is None:
        return []
    draft = yield from client.draft(operation, record)  # first, while what it needs can still be read and made
    removal = yield from client.call(resource.delete, record)
    if not (draft and removal and removal.ok) or removal.status == 202:
        return []
    draft.step.after.append(removal.name)
    outcome = yield draft.step
    return [_expecting(removal, "ok"), _expecting(outcome, "refused")] if outcome.refused else []


def _expecting(outcome: Outcome, answer: str) -> Step:
    summary = "The request was refused." if answer == "ok" else "The request was accepted."
    check = Check("sequence", f"{outcome.name}.{answer}", summary, "consistency", operation=outcome.step.operation)
    return replace(outcome.step, checks=[check])
