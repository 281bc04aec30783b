"""The order of the built-in work: every operation gets its turn before any gets depth."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby, pairwise, zip_longest

from restwright.discovery import Graph, Resource
from restwright.engine.session import Session
from restwright.probes import Case, all_cases
from restwright.runner import Stop
from restwright.spec import Operation

_FIRST_TRIES, _LATER_TRIES = 3, 6
_MAX_PASSES = 6


async def discover(session: Session) -> None:
    reach = session.reach
    await session.play("The testers are known", reach.introduce(session.runner.guard.logins))
    operations = reach.order()
    # Whatever is created opens up other operations, so creations get all their tries at once.
    await _play_all(
        session,
        [_attempt(session, op, _LATER_TRIES if op in session.graph.creates else _FIRST_TRIES) for op in operations],
    )
    for done in range(_MAX_PASSES):
        pending = [operation for operation in operations if not session.client.works(operation)]
        await _play_all(session, [_attempt(session, operation, _LATER_TRIES) for operation in pending])
        if done and not any(map(session.client.works, pending)):
            return


async def probe(session: Session) -> None:
    for _ in range(session.config.rounds):
        cases = sorted(all_cases(session.client), key=lambda case: case.depth)
        for _, tier in groupby(cases, key=lambda case: case.depth):
            by_resource = defaultdict(list)
            for case in tier:
                by_resource[case.resource].append(case)
            await _play_all(session, [case for turn in zip_longest(*by_resource.values()) for case in turn if case])


async def sweep(session: Session) -> None:
    """The operations that may remove everything."""
    for operation in filter(session.reach.is_sweeping, session.graph.operations.values()):
        await _play(session, _attempt(session, operation, 2))


def _attempt(session: Session, operation: Operation, tries: int) -> Case:
    resource = session.graph.creates.get(operation) or session.graph.subject(operation)
    return Case(f"{operation.name} succeeds", session.reach.attempt(operation, tries), resource)


async def _play(session: Session, case: Case) -> None:
    try:
        await session.play(case.title, case.episode)
    except Stop:
        raise
    except Exception as error:
        # One probe that trips over an odd answer must not cost the user the rest of the run.
        if os.environ.get("RESTWRIGHT_DEBUG"):
            raise
        session.not_checked.append(f"“{case.title}” (a fault of restwright: {error!r})")


async def _play_all(session: Session, cases: list[Case]) -> None:
    workers = session.config.workers
    families = _families(session.graph) if workers > 1 else {}
    lanes = defaultdict(list)
    for case in cases:
        lanes[case.resource and families.get(case.resource)].append(case)
    free = asyncio.Semaphore(workers)

    async def play_lane(lane: Iterable[Case]) -> None:
        for case in lane:
            async with free:
                await _play(session, case)

    # Every lane is left to finish its request and its clean-up before a stop is passed on.
    for result in await asyncio.gather(*map(play_lane, lanes.values()), return_exceptions=True):
        if isinstance(result, BaseException):
            raise result


def _families(graph: Graph) -> dict[Resource, Resource]:
    """One representative for each group of resources that paths or references join."""
    leader = {resource: resource for resource in graph.resources}

    def find(resource: Resource) -> Resource:
        while leader[resource] is not resource:
            resource = leader[resource]
        return resource

    for operation, slots in graph.slots.items():
        joined = [
            *(slot.resource for slot in slots),
            *graph.references(operation).values(),
            graph.creates.get(operation),
        ]
        for one, other in pairwise(filter(None, joined)):
            leader[find(other)] = find(one)
    return {resource: find(resource) for resource in leader}
