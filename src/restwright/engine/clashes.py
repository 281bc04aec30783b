"""Which pieces of the built-in work must wait for which, when there are several workers."""

from collections.abc import Awaitable, Callable, Hashable, Iterator
from functools import partial

from restwright.discovery import Client, Graph, Resource
from restwright.discovery.ordering import needs
from restwright.probes import Case
from restwright.probes.seeds import seeds
from restwright.runner import Outcome
from restwright.runner.lanes import Job
from restwright.scenario.language import expressions_in, names
from restwright.scenario.model import LOCATIONS
from restwright.spec import Operation


def search_job(graph: Graph, operation: Operation, tier: int, run: Callable[[], Awaitable[None]]) -> Job:
    """An operation is tried after the earlier tiers of the resources that it names, and of those that have none."""
    made = graph.creates.get(operation)
    home = made or graph.subject(operation)
    holds: set[Hashable] = {(home, tier)}
    awaits: set[Hashable] = {(r, earlier) for r in (None, home, *needs(graph, operation)) for earlier in range(tier)}
    if made:  # the first record of a kind is studied, and its list must hold still for that
        holds.add(made)
        awaits.add(made)
    return Job(run, holds, awaits)


def probe_jobs(client: Client, cases: list[Case], play: Callable[[Case], Awaitable[None]]) -> Iterator[Job]:
    """Cases that write run side by side, each on its own records. While a list is compared, its relatives rest."""
    relatives = _relatives(client.graph)
    for case in sorted(_with_seeding(client, cases), key=lambda case: (case.depth, case.compares_lists)):
        resource = case.resource
        holds: set[Hashable] = {(resource, case.depth)}
        awaits: set[Hashable] = {(resource, earlier) for earlier in range(case.depth)}
        doing, disturbing = ("comparing", "writing") if case.compares_lists else ("writing", "comparing")
        holds.add((doing, resource))
        awaits |= {(disturbing, relative) for relative in relatives.get(resource, ())}
        yield Job(partial(play, case), holds, awaits)


def _with_seeding(client: Client, cases: list[Case]) -> Iterator[Case]:
    """The first case to compare a list would also fill it, which is writing."""
    seeded: set[Resource] = set()
    for case in cases:
        if case.compares_lists and case.resource and case.resource not in seeded:
            seeded.add(case.resource)
            yield Case("", seeds(client, case.resource), case.resource, case.depth)
        yield case


def _relatives(graph: Graph) -> dict[Resource | None, set[Resource]]:
    """Each resource itself, what its records need, and what needs them. Two children of one parent are not related."""
    needed: dict[Resource, set[Resource]] = {resource: set() for resource in graph.resources}
    for operation in graph.operations.values():
        home = graph.creates.get(operation) or graph.subject(operation)
        if home and not graph.is_read(operation):
            needed[home].update(needs(graph, operation), graph.references(operation).values())
    relatives: dict[Resource | None, set[Resource]] = {resource: set() for resource in needed}
    for resource in needed:
        found = [resource]
        for other in found:  # it grows as it is read
            found += needed[other].difference(found)
            relatives[resource].add(other)
            relatives[other].add(resource)
    return relatives


def removal_waves(outcomes: list[Outcome]) -> list[list[Outcome]]:
    """Groups whose records can be removed at once. Of two that one write names, the later is in an earlier group."""
    by_name = {outcome.name: outcome for outcome in outcomes}
    later: dict[Outcome, set[Outcome]] = {outcome: set() for outcome in outcomes}
    for outcome in outcomes:
        inputs = [getattr(outcome.step, location) for location in LOCATIONS]
        named = [by_name[name] for text in expressions_in(inputs) for name in names(text) if name in by_name]
        for one in named:
            later[one].update(other for other in (outcome, *named) if other.serial > one.serial)
    ranks: dict[Outcome, int] = {}
    waves: dict[int, list[Outcome]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: -outcome.serial):
        ranks[outcome] = max((ranks[other] + 1 for other in later[outcome]), default=0)
        waves.setdefault(ranks[outcome], []).append(outcome)
    return [waves[rank] for rank in sorted(waves)]
