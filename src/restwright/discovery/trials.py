"""Sending one recipe, and seeing what comes of it."""

from dataclasses import dataclass

from restwright.discovery.building import Builder, Unavailable
from restwright.discovery.client import Client
from restwright.discovery.drafting import Draft
from restwright.discovery.places import Place, is_present
from restwright.discovery.recipes import Recipe
from restwright.discovery.refusals import Refusal, refusal_of, unavailable
from restwright.runner import Episode, Outcome
from restwright.spec import Operation


@dataclass
class Success:
    recipe: Recipe
    draft: Draft
    outcome: Outcome


class Trials:
    """Trials of one operation, within one episode. A refusal changes nothing, so the next trial reuses its records."""

    def __init__(self, client: Client, operation: Operation) -> None:
        self.last: Outcome | None = None
        self._client = client
        self._operation = operation
        self._refused: Builder | None = None  # of the latest trial, if its records can serve again

    def run(self, recipe: Recipe) -> Episode[Success | Refusal]:
        client, operation = self._client, self._operation
        builder = self._builder(recipe)
        self._refused = None
        try:
            draft = yield from self._set_up(recipe) if recipe.set_up else builder.build()
        except Unavailable as lack:
            return unavailable(lack.place)
        outcome = self.last = yield draft.step
        if outcome.ok:
            return Success(recipe, draft, outcome)
        if not recipe.set_up and not builder.has_writing_source():
            self._refused = builder
        return refusal_of(outcome, (client.graph.inputs(operation, recipe.form) | recipe.extra).values())

    def _builder(self, recipe: Recipe) -> Builder:
        builder = Builder(self._client, self._operation, recipe)
        if self._refused and _can_go_on(self._client, self._refused, builder):
            builder.go_on_from(self._refused)
        return builder

    def _set_up(self, recipe: Recipe) -> Episode[Draft]:
        draft = yield from self._client.draft(self._operation, recipe=recipe)
        if draft is None:
            raise Unavailable
        return draft

    def succeeds(self, recipe: Recipe) -> Episode[bool]:
        result = yield from self.run(recipe)
        return isinstance(result, Success)


def _can_go_on(client: Client, refused: Builder, builder: Builder) -> bool:
    """Whether the records of a refused trial are as the next one needs them, but for further preludes."""
    old, new = refused.recipe, builder.recipe
    if builder.has_writing_source() or new.before[: len(old.before)] != old.before:
        return False
    if builder.made_with() != refused.made_with() or new.alone > old.alone:
        return False
    if new.before == old.before and new.fresh > old.fresh:
        return False
    context = refused.draft.context
    if old.before and not all(slot.resource in context for slot in client.graph.slots[builder.operation]):
        return False  # a prelude may have given a variable its value
    changed = [builder.graph.subject(builder.operation), *builder.prepared_kinds()] if new.before else []
    records = [context[kind] for kind in changed if kind in context]
    records += refused.draft.named.values() if new.before else ()
    return not any(record.outcome.kept for record in records)  # a prelude must not change what is shared


def large_numbers(client: Client, success: Success) -> list[Place]:
    """The inputs that took a number which is no record's key, and so are amounts."""
    graph, operation, recipe = client.graph, success.draft.operation, success.recipe
    decided = {*recipe.amounts, *recipe.constraints, *recipe.values, *recipe.sources, *graph.sources(operation)}
    return [
        place
        for place, field in graph.inputs(operation, recipe.form).items()
        if place not in decided
        and graph.may_be_a_key(operation, field)
        and not field.looks_like_id
        and is_present(success.outcome.view["request"], place)
    ]
