"""Finding good values for the inputs that an operation can do without, so that the probes and the explorer use them."""

from collections import deque
from dataclasses import replace
from itertools import islice

from restwright.discovery.client import Client
from restwright.discovery.fields import Field, media_of
from restwright.discovery.moves import Moves
from restwright.discovery.recipes import Recipe
from restwright.discovery.refusals import Refusal
from restwright.discovery.settling import borrows, confirm_amounts, confirm_source, remember
from restwright.discovery.trials import Success, Trials
from restwright.runner import Episode
from restwright.scenario import MISSING
from restwright.spec import Operation

_MOST_GROUPS = 7
_MOVES_FOR_ONE = 5
_MOST_BRANCHES = 6


def try_optionals(client: Client, operation: Operation) -> Episode[None]:
    """All at once, and where that is refused, in halves."""
    trials = Trials(client, operation)
    groups = deque([_optional_fields(client, operation)])
    for _ in range(_MOST_GROUPS):
        if not groups or not groups[0]:
            break
        group = groups.popleft()
        recipe = client.memory.recipes[operation].plus(Recipe(extra={field.place: field for field in group}))
        result = yield from trials.run(recipe)
        has_example = any(field.schema.get("examples") for field in group)
        if isinstance(result, Success) and has_example and operation in client.graph.creates:
            result = yield from trials.run(recipe)  # the example may now be taken
        if isinstance(result, Success):
            yield from confirm_amounts(client, result, recipe, trials)
        elif len(group) == 1:
            yield from _mend(client, operation, trials, recipe, result, group[0])
        else:
            groups.extendleft(reversed(_split(group, result)))
    yield from _try_branches(client, operation, trials)


def _optional_fields(client: Client, operation: Operation) -> list[Field]:
    graph, recipe = client.graph, client.memory.recipes[operation]
    decided = {*recipe.extra, *recipe.omit, *recipe.values, *graph.sources(operation)}
    return [
        field
        for field in graph.fields(operation)
        if field.in_body
        and field.one.type in ("string", "integer")
        and not (field.required or field.one.enum or field.is_precondition or field.is_secret or field.name == "id")
        and field.place not in decided
        and graph.fixed(operation, field) is MISSING
    ]


def _split(group: list[Field], refusal: Refusal) -> list[list[Field]]:
    named = [field for field in group if field.place in refusal.blamed]
    rest = [field for field in group if field not in named]
    if named:
        return [[field] for field in named] + ([rest] if rest else [])
    return [group[: len(group) // 2], group[len(group) // 2 :]]


def _mend(
    client: Client, operation: Operation, trials: Trials, recipe: Recipe, refusal: Refusal, field: Field
) -> Episode[None]:
    moves = Moves(client, operation, recipe, refusal, lambda _: False).about(field)
    useful = (change for change in moves if change.amounts or change.sources or change.constraints)
    for change in islice(useful, _MOVES_FOR_ONE):
        mended = recipe.plus(change)
        if not (yield from trials.succeeds(mended)):
            continue
        if borrows(client, operation, change) and (yield from trials.succeeds(recipe)):
            return  # the refusal had another cause
        known = client.memory.recipes[operation]
        known.constraints |= change.constraints
        known.amounts |= change.amounts
        for place in change.sources:
            yield from confirm_source(client, operation, mended, place)
        remember(client, operation, "It succeeded with its optional inputs too.")
        return


def _try_branches(client: Client, operation: Operation, trials: Trials) -> Episode[None]:
    form = client.graph.form(operation)
    media = media_of(operation, form)
    for branch in range(min(len(media.schema.variants), _MOST_BRANCHES) if media else 0):
        if branch != form.branch:
            yield from trials.run(client.memory.recipes[operation].plus(Recipe(form=replace(form, branch=branch))))
