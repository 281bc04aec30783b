"""The order of the built-in work: every operation gets its turn before any gets depth."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby, zip_longest

from restwright.discovery import Resource
from restwright.discovery.introductions import learn_success_mark, meet_the_testers
from restwright.discovery.optionals import try_optionals
from restwright.discovery.ordering import needs, tiers
from restwright.discovery.upkeep import drop_lost_fixtures
from restwright.engine.clashes import probe_jobs, search_job
from restwright.engine.events import Notice
from restwright.engine.session import Session
from restwright.facts.structure import RECIPE, UNREACHED
from restwright.probes import Case, all_cases
from restwright.runner import Episode, Stop
from restwright.runner.lanes import Job, for_each, run_jobs
from restwright.spec import Operation

_TRIES = (2, 4, 6, 8, 12, 16, 24)  # for one operation, in each pass of the search
_CREATION_FACTOR = 3  # whatever is created opens up other operations
_LATE_PASS = 3
_SEARCH_SHARE = 0.3  # of the budget: beyond it, the search goes on only while it gains
_GAINFUL_SHARE = 0.75
_OPTIONALS_SHARE = 0.1
_CATCH_UP_SHARE = 0.03
_CATCH_UP_TRIES = 6


async def discover(session: Session) -> None:
    client, budget = session.client, session.runner.budget
    if budget.left < 1:
        raise Stop("max_requests")
    for warning in session.warnings:
        session.emit(Notice(warning))
    await session.play("", learn_success_mark(client))
    await session.play("The testers are known", meet_the_testers(client, session.runner.guard.logins))
    hopeless = {fact.subject for fact in session.facts.of_kind(UNREACHED)}  # in an earlier run
    known = {fact.subject for fact in session.facts.of_kind(RECIPE) if fact.status == "confirmed"}
    whole = budget.left
    for number, tries in enumerate(_TRIES):
        client.memory.borrows_freely = number >= _LATE_PASS and session.runner.target.writes == "any"
        left_out = hopeless if number else set()
        gained = await _search(session, tries, left_out, floor=int(whole * (1 - _GAINFUL_SHARE)) if number else 0)
        if number and not gained and budget.left < whole * (1 - _SEARCH_SHARE):
            break
    for operation in session.reach.order():
        if operation.name not in known and budget.left > whole * (1 - _GAINFUL_SHARE):
            await _attempt(session, operation, session.reach.stop_borrowing_keys(operation))
    floor = max(budget.left - int(whole * _OPTIONALS_SHARE), whole // 4)

    async def add_optionals(operation: Operation) -> None:
        is_new = client.works(operation) and operation.name not in known
        if is_new and operation.body and not session.graph.is_read(operation) and budget.left > floor:
            await _play(session, Case("", try_optionals(client, operation)))

    await for_each(session.reach.order(), add_optionals, session.config.workers)


async def catch_up(session: Session) -> None:
    """Search a little more for what is unreached, and probe whatever has become reachable."""
    budget = session.runner.budget
    hopeless = {fact.subject for fact in session.facts.of_kind(UNREACHED)} - session.followed
    floor = budget.left - max(int(budget.limit * _CATCH_UP_SHARE), 2 * _CATCH_UP_TRIES)
    await _search(session, _CATCH_UP_TRIES, hopeless, floor)
    if session.probed:
        await probe(session)


async def _search(session: Session, tries: int, left_out: set[str], floor: int) -> int:
    """One pass, until only `floor` requests are left. Returns how many operations it reached."""
    client, reach, budget = session.client, session.reach, session.runner.budget
    pending = [op for op in reach.order() if not client.works(op) and op.name not in left_out]
    blocking = Counter(resource for operation in pending for resource in set(needs(session.graph, operation)))

    async def attempt(operation: Operation) -> None:
        if budget.left > floor and reach.has_hope(operation):
            made = session.graph.creates.get(operation)
            factor = _CREATION_FACTOR if made and blocking[made] > 1 else 1
            await _attempt(session, operation, reach.attempt(operation, tries * factor))

    def attempts() -> Iterator[Job]:
        for number, tier in enumerate(tiers(session.graph)):
            turns = sorted(filter(wanted.__contains__, tier), key=lambda op: reach.search(op).tries > 0)
            if all(reach.search(op).tries for op in turns):  # with few requests left, take those tried least
                turns.sort(key=lambda operation: reach.search(operation).tries)
            yield from (search_job(session.graph, op, number, partial(attempt, op)) for op in turns)

    if any(map(reach.has_hope, pending)) and any(reach.search(operation).tries for operation in pending):
        await session.play("", drop_lost_fixtures(client, pending))
    wanted = set(pending)
    await run_jobs(attempts(), session.config.workers)
    for operation in reach.order():  # creators that the pass has only just found
        if operation not in wanted and operation.name not in left_out and not client.works(operation):
            await attempt(operation)
    return sum(map(client.works, pending))


async def _attempt(session: Session, operation: Operation, attempt: Episode[object]) -> None:
    await _play(session, Case(f"{operation.name} succeeds", attempt))
    for episode in session.reach.follow_ups():
        await _play(session, Case("", episode))


async def probe(session: Session) -> None:
    """Play the cases that have not been played yet."""
    for _ in range(1 if session.probed else session.config.rounds):
        cases = [case for case in all_cases(session.client) if _identity(case) not in session.probed]
        await _play_cases(session, cases)
    session.probed |= {_identity(case) for case in cases} | {("", None)}


def _identity(case: Case) -> tuple[str, Resource | None]:
    return case.title, case.resource


async def _play_cases(session: Session, cases: list[Case]) -> None:
    in_turn: list[Case] = []
    for _, tier in groupby(sorted(cases, key=lambda case: case.depth), key=lambda case: case.depth):
        by_resource = defaultdict(list)
        for case in tier:
            by_resource[case.resource].append(case)
        in_turn += [case for turn in zip_longest(*by_resource.values()) for case in turn if case]
    if session.config.workers == 1:
        await for_each(in_turn, partial(_play, session), 1)
    else:
        await run_jobs(probe_jobs(session.client, in_turn, partial(_play, session)), session.config.workers)


async def sweep(session: Session) -> None:
    """The operations that may remove everything."""
    for operation in filter(session.reach.is_sweeping, session.graph.operations.values()):
        await _play(session, Case(f"{operation.name} succeeds", session.reach.attempt(operation, 2)))


async def _play(session: Session, case: Case) -> None:
    try:
        await session.play(case.title, case.episode)
    except Stop:
        raise
    except Exception as error:
        # One probe that trips over an odd answer must not cost the user the rest of the run.
        if os.environ.get("RESTWRIGHT_DEBUG"):
            raise
        session.faults.append(f"“{case.title or 'discovery'}” (a fault of restwright: {error!r})")
