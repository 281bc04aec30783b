"""Sending one recipe, and seeing what comes of it."""

from dataclasses import dataclass

from restwright.discovery.building import Builder, Unavailable
from restwright.discovery.client import Client
from restwright.discovery.drafting import Draft
from restwright.discovery.instances import Context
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
        self._untouched: Context = {}

    def run(self, recipe: Recipe) -> Episode[Success | Refusal]:
        client, operation = self._client, self._operation
        is_plain = not (recipe.prepares_records or recipe.alone or recipe.fresh)
        try:
            draft = yield from self._draft(recipe, self._untouched if is_plain else {})
        except Unavailable as lack:
            return unavailable(lack.place)
        outcome = self.last = yield draft.step
        was_prepared = any(answer.step.effect.kind != "read" for answer in draft.answers.values())
        if outcome.ok or was_prepared:
            self._untouched = {}
        elif is_plain:
            in_path = {slot.resource for slot in client.graph.slots[operation]} - {client.graph.creates.get(operation)}
            self._untouched = {
                resource: instance for resource, instance in draft.context.items() if resource in in_path
            }
        if outcome.ok:
            return Success(recipe, draft, outcome)
        return refusal_of(outcome, (client.graph.inputs(operation, recipe.form) | recipe.extra).values())

    def _draft(self, recipe: Recipe, records: Context) -> Episode[Draft]:
        if not recipe.set_up:
            has_producer = Builder(self._client, self._operation, recipe).has_writing_source()
            return (yield from Builder(self._client, self._operation, recipe, {} if has_producer else records).build())
        draft = yield from self._client.draft(self._operation, recipe=recipe)
        if draft is None:
            raise Unavailable
        return draft

    def succeeds(self, recipe: Recipe) -> Episode[bool]:
        result = yield from self.run(recipe)
        return isinstance(result, Success)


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
