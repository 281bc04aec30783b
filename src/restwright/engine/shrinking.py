"""Cutting a failure down to the steps and inputs that matter.

Each pass first tries to do without all of its parts, which usually works, and otherwise halves them. So one part that
matters among n costs about 2 log n replays. Steps that a check or a value refers to stay, so the claim stays the same.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from restwright.discovery import Field, Graph
from restwright.discovery.fields import recorded
from restwright.engine.crashes import odd_fields
from restwright.engine.proof import Failure, Prover
from restwright.runner import Stop
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Scenario, Step, is_ref
from restwright.values import Values

T = TypeVar("T")
_MAX_REPLAYS = 10  # in one pass
_MAX_REQUESTS = 120  # in one pass
# A model or a person may mean a field that the claim does not name, and twin records must stay alike.
_RESTS_ON_ALL_INPUTS = ("expectation", "outdated-value", "race")


@dataclass(frozen=True)
class Edit:
    """A new value for one input of a step. `MISSING` leaves it out."""

    step: str
    place: tuple[str, ...]
    value: Any = MISSING


class Shrinker:
    def __init__(self, prover: Prover, failure: Failure) -> None:
        self._prover, self._failure = prover, failure

    async def shrink(self, kept: set[str]) -> Failure:
        """The steps in `kept` stay in any case."""
        graph = self._prover.graph
        needs_other_fields = False
        with suppress(Stop):
            await self._cut(_spare_steps(self._failure, kept), _without_steps)
            spare = list(_spare_inputs(self._failure, graph))
            needs_other_fields = await self._cut(spare, _edited)
            if self._failure.check.ground == "crash":  # its cause is told by the odd input that it cannot do without
                await self._cut(list(_ordinary_values(self._failure, graph)), _edited)
        return replace(self._failure, needs_other_fields=needs_other_fields)

    async def _cut(self, parts: list[T], without: Callable[[Scenario, list[T]], Scenario]) -> bool:
        """Returns whether the failure was seen to need any of the parts."""
        budget = self._prover.runner.budget
        last_request = budget.used + _MAX_REQUESTS * self._prover.runner.workers  # the others go on spending
        chunks, replays, needs_some = [parts], 0, False
        while chunks and replays < _MAX_REPLAYS and budget.left > 0 and budget.used < last_request:
            chunk = chunks.pop(0)
            candidate = without(self._failure.scenario, chunk)
            if _same_requests(candidate, self._failure.scenario):
                continue
            replays += 1
            smaller = await self._prover.reproduce(candidate)
            if smaller and _fails_alike(smaller, self._failure):
                self._failure = smaller
                continue
            needs_some = True
            if len(chunk) > 1:
                chunks += [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]
        return needs_some


def _same_requests(one: Scenario, other: Scenario) -> bool:
    return [replace(step, after=[]) for step in one.steps] == [replace(step, after=[]) for step in other.steps]


def _fails_alike(smaller: Failure, failure: Failure) -> bool:
    """Cutting must not trade one crash for another."""
    return failure.check.ground != "crash" or smaller.outcomes[-1].status == failure.outcomes[-1].status


def _spare_steps(failure: Failure, kept: set[str]) -> list[str]:
    steps = failure.scenario.steps
    # Without the records that it was given, a list would fail only thanks to whatever else the service holds.
    if steps[-1].pages and failure.check.name != "filter-too-narrow":
        kept = kept | {step.name for step in steps if step.creates}
    only_ordered = {name for step in steps for name in step.after}
    referred_to = {name for step in steps[-1:] for name in replace(step, after=[]).needs()}
    return [step.name for step in steps if step.name in only_ordered - referred_to - kept]


def _without_steps(scenario: Scenario, dropped: list[str]) -> Scenario:
    """What a dropped step came after stays, since it is tried on its own."""
    last = scenario.steps[-1]
    ordered = [name for step in scenario.steps for name in step.after]
    steps = [replace(step, after=[name for name in step.after if name not in dropped]) for step in scenario.steps]
    steps[-1].after = [name for name in dict.fromkeys(ordered) if name not in dropped]
    return replace(scenario, steps=steps).needed_for({last.name})


def _spare_inputs(failure: Failure, graph: Graph) -> Iterator[Edit]:
    check, steps = failure.check, failure.scenario.steps
    if check.name in _RESTS_ON_ALL_INPUTS or check.ground == "accepted":
        return
    mentioned = " ".join(text for step in steps for text in step.expressions())
    for step in steps:
        is_last = step is steps[-1]
        # A request that should be refused would, without its offending field, rightly succeed and still "fail".
        if is_last and check.ground != "crash":
            continue
        given = [field for field in _inputs(step, graph) if field.in_body or (is_last and field.place[0] == "query")]
        spare = [f for f in given if not f.required and f.name != check.field and f".{f.name}" not in mentioned]
        in_body = [field for field in given if field.in_body]
        if in_body and all(field in spare for field in in_body):  # a body with nothing in it tests something else
            spare.remove(in_body[0])
        yield from (Edit(step.name, field.place) for field in spare)


def _ordinary_values(failure: Failure, graph: Graph) -> Iterator[Edit]:
    values, last = Values(0), failure.outcomes[-1]
    for field in odd_fields(graph, last):
        if field.place[0] in ("body", "query") and not field.looks_like_id and len(field.place) > 1:
            yield Edit(last.name, field.place, recorded(values.valid(field.schema, field.name)))


def _inputs(step: Step, graph: Graph) -> list[Field]:
    operation = graph.operations.get(step.operation)
    fields = graph.fields(operation) if operation else []
    return [field for field in fields if field.name in (_holder(step, field.place) or ())]


def _holder(step: Step, place: tuple[str, ...]) -> dict[str, Any] | None:
    holder = dig(getattr(step, place[0]), place[1:-1])
    return holder if isinstance(holder, dict) and not is_ref(holder) else None


def _edited(scenario: Scenario, edits: list[Edit]) -> Scenario:
    steps = {step.name: replace(step, body=deepcopy(step.body), query=dict(step.query)) for step in scenario.steps}
    for edit in edits:
        holder = _holder(steps[edit.step], edit.place) if edit.step in steps else None
        if holder is not None and edit.value is MISSING:
            holder.pop(edit.place[-1], None)
        elif holder is not None:
            holder[edit.place[-1]] = edit.value
    return replace(scenario, steps=list(steps.values())).needed_for({scenario.steps[-1].name})
