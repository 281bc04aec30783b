"""Reproducing a failure on fresh resources, and cutting it down."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace

from restwright.discovery import Graph
from restwright.runner import Outcome, Runner, Stop
from restwright.scenario import Scenario, Verdict, is_ref

MAX_CUTS = 8


@dataclass
class Failure:
    """A scenario whose last step has the one check, and a run of it in which that check failed."""

    scenario: Scenario
    outcomes: list[Outcome]
    verdict: Verdict
    needs_other_fields: bool = False  # it was seen to depend on optional fields that the check does not name


async def reproduce(runner: Runner, scenario: Scenario) -> Failure | None:
    outcomes = await runner.replay(scenario, "prove")
    verdicts = outcomes[-1].verdicts if len(outcomes) == len(scenario.steps) else []
    return Failure(scenario, outcomes, verdicts[0]) if verdicts and verdicts[0].result == "failed" else None


async def shrink(runner: Runner, graph: Graph, failure: Failure) -> Failure:
    """Steps that a check or a value refers to are never cut, so the claim stays the same."""
    cuts, tried = MAX_CUTS, []
    with suppress(Stop):
        while cuts and runner.budget.left > 0:
            candidates = (*_with_fewer_steps(failure.scenario), *_with_fewer_fields(failure.scenario, graph))
            if (candidate := next((c for c in candidates if c not in tried), None)) is None:
                break
            tried.append(candidate)
            cuts -= 1
            smaller = await reproduce(runner, candidate)
            failure.needs_other_fields |= not smaller and len(candidate.steps) == len(failure.scenario.steps)
            failure = smaller or failure
    return failure


def _with_fewer_steps(scenario: Scenario) -> Iterator[Scenario]:
    last = scenario.steps[-1]
    # Without the records that it was given, a list would fail only thanks to whatever else the service holds.
    seeds = (
        {step.name for step in scenario.steps if step.creates}
        if last.pages and last.checks[0].name != "filter-too-narrow"
        else set()
    )
    optional = [name for name in dict.fromkeys(n for step in scenario.steps for n in step.after) if name not in seeds]
    for dropped in (optional, *([name] for name in reversed(optional))):
        steps = [replace(step, after=[name for name in step.after if name not in dropped]) for step in scenario.steps]
        if len((smaller := replace(scenario, steps=steps).needed_for({last.name})).steps) < len(steps):
            yield smaller


def _with_fewer_fields(scenario: Scenario, graph: Graph) -> Iterator[Scenario]:
    check = scenario.steps[-1].checks[0]
    if check.name == "expectation":  # a model's claim may rest on a field that it does not name
        return
    mentioned = " ".join(text for step in scenario.steps for text in step.expressions())
    spare = []
    # A request that should be refused would, without its offending field, rightly succeed and still "fail".
    for index, step in enumerate(scenario.steps if check.ground == "crash" else scenario.steps[:-1]):
        operation = graph.operations.get(step.operation)
        if operation and isinstance(step.body, dict) and not is_ref(step.body):
            fields = [f for f in graph.fields(operation) if len(f.place) == 2 and f.in_body and f.name in step.body]
            optional = [f for f in fields if not f.required and f.name != check.field and f".{f.name}" not in mentioned]
            # One field stays: a body with nothing in it tests something else.
            spare += [(index, f.name) for f in optional[len(optional) == len(step.body) :]]
    on_last = [[pair] for pair in spare if pair[0] == len(scenario.steps) - 1]
    for dropped in (spare, *on_last) if spare else ():
        steps = deepcopy(scenario.steps)
        for index, name in dropped:
            del steps[index].body[name]
        yield replace(scenario, steps=steps).needed_for({steps[-1].name})
