"""From sketches to steps. Rules, the MCP server and the agents all build their requests here."""

import re
from collections.abc import Mapping
from itertools import cycle
from typing import Any

from restwright.discovery import Client, Draft, Instance, Resource
from restwright.discovery.fields import body_schema
from restwright.discovery.instances import Context
from restwright.discovery.places import Place
from restwright.discovery.recipes import Recipe
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import Role, is_ref, ref
from restwright.scenario.language import substitute
from restwright.scenario.sketch import Sketch
from restwright.spec import Operation


class Sequence:
    """Sketches that are played one after another, and the records that they have made.

    A writer knows a step by the sketch's name; the tape knows it by a name that is new in the run.
    `users` are the names of the configured users. A sketch may also give a role.
    """

    def __init__(self, client: Client, users: list[str]) -> None:
        self.client, self.users = client, users
        self.played: list[tuple[Sketch, Outcome]] = []
        self.records: dict[str, Instance] = {}  # by the name of the sketch that created them
        self.context: Context = {}  # the latest record of each kind
        self._graph = client.graph

    @property
    def outcomes(self) -> dict[str, Outcome]:
        return {sketch.name: outcome for sketch, outcome in self.played if sketch.name}

    @property
    def scope(self) -> dict[str, Any]:
        """What a writer's expressions see."""
        return {name: outcome.view for name, outcome in self.outcomes.items()}

    def role_of(self, user: str) -> Role:
        roles = dict(zip(self.users, ("first", "second"), strict=False))
        return roles.get(user, user or "first")

    def on_tape(self, expression: str, step: str = "", name: str = "") -> str:
        """A writer's expression in the tape's names. `step` is the one that `response` and `name` stand for."""
        meaning = {written: outcome.name for written, outcome in self.outcomes.items()}
        if step:
            meaning |= {"response": step, "request": f"{step}.request"}
        if step and name:
            meaning[name] = step
        return substitute(expression, meaning)

    def draft(
        self, sketch: Sketch, *, must_succeed: bool, values: Mapping[Place, Any] | None = None
    ) -> Episode[Draft | None]:
        """The sketch's request, with the rest filled in. None if a record that it needs cannot be made.

        Such records belong to the sketch's user if it must succeed, and otherwise to the first user, whose they are
        then to defend. `values` replace those of the sketch.
        """
        operation, user = self._graph.operations[sketch.operation], self.role_of(sketch.user)
        given = {place: self._renamed(value) for place, value in sketch.values().items()} | dict(values or {})
        needs = self._needs(operation, given)
        stands_alone = must_succeed and not sketch.needs() and not any(need in self.context for need in needs)
        owner = user if must_succeed and user not in ("anonymous", "invalid") else "first"
        for resource in needs:
            yield from self._provide(resource, owner, ())
        lists = {place: items for place, items in given.items() if _lacks_required(operation, place, items)}
        whole = {place: value for place, value in given.items() if place not in lists}
        recipe = self._recipe(operation, given, stands_alone)
        if sketch.user or not stands_alone:  # the search may have found that only another user succeeds
            recipe.user = "first"
        recipe.extra |= {field.place: field for field in self._graph.fields(operation) if field.place in lists}
        recipe.omit -= lists.keys()
        stem = "" if re.fullmatch(r"step\d+", sketch.name) else sketch.name  # a mere number says nothing in a report
        draft = yield from self.client.draft(operation, self.context, whole, user=user, stem=stem, recipe=recipe)
        if draft is None:
            return None
        for place, items in lists.items():
            draft.set(place, _completed(items, dig(draft.step.body, place[1:])))
        writes = [outcome.name for _, outcome in self.played if outcome.ok and outcome.step.effect.kind != "read"]
        draft.step.after = list(dict.fromkeys([*draft.step.after, *writes]))
        return draft

    def keep(self, sketch: Sketch, draft: Draft, outcome: Outcome) -> Episode[None]:
        """Make a step that was sent part of the sequence."""
        self.played.append((sketch, outcome))
        # Shared fixtures stay out, or a later step would change them.
        filled_in = {kind: record for kind, record in draft.context.items() if not record.outcome.kept}
        self.context = filled_in | self.context
        if outcome.ok and draft.operation in self._graph.creates:
            record = yield from self.client.made(draft, outcome)
            if record:
                self.records[sketch.name] = record
                self.context[record.resource] = record

    def _needs(self, operation: Operation, given: Mapping[Place, Any]) -> list[Resource]:
        """The kinds of record that the request names where the writer did not, the outermost first."""
        made = self._graph.creates.get(operation)
        needs = [
            slot.resource
            for slot in self._graph.slots[operation]
            if not all(("path", name) in given for name in slot.variables)
        ]
        for field, resource in self._graph.references(operation).items():
            if field.required and field.place not in given:
                needs.append(resource)
        for field in self._graph.fields(operation):
            if field.required and field.place not in given:
                needs += self._graph.nested_references(operation, field).values()
        return [resource for resource in needs if resource is not made]

    def _provide(self, resource: Resource, owner: Role, waiting: tuple[Resource, ...]) -> Episode[None]:
        """A record of the sequence's own, on parents of its own: it may count their children, or change them."""
        creator = self.client.creator(resource)
        if creator is None or resource in self.context or resource in waiting:
            return
        for need in self._needs(creator, {}):
            yield from self._provide(need, owner, (*waiting, resource))
        record = yield from self.client.create(resource, self.context, user=owner)
        if record:
            self.context[resource] = record

    def _recipe(self, operation: Operation, given: Mapping[Place, Any], stands_alone: bool) -> Recipe:
        """Nothing happens to the writer's records that the writer did not ask for."""
        if stands_alone:
            recipe = self.client.memory.recipes[operation].copy(fresh=True)
        else:
            recipe = self.client.without_preludes(operation).copy(fresh=True)
        if any(place[0] == "body" for place in given):
            optional = {field.place for field in self._graph.fields(operation) if not field.required}
            recipe.omit |= optional - recipe.extra.keys()
        return recipe

    def _renamed(self, value: Any) -> Any:
        if is_ref(value):
            return ref(self.on_tape(value["$"]))
        if isinstance(value, dict):
            return {key: self._renamed(child) for key, child in value.items()}
        if isinstance(value, list):
            return [self._renamed(child) for child in value]
        return value


def _lacks_required(operation: Operation, place: Place, value: Any) -> bool:
    """Whether it is a list of objects that are given only in part."""
    if place[0] != "body" or not isinstance(value, list):
        return False
    if not all(isinstance(item, dict) and not is_ref(item) for item in value):
        return False
    required = body_schema(operation).at(place[1:]).items.required
    return any(name not in item for item in value for name in required)


def _completed(items: list[dict[str, Any]], generated: Any) -> list[dict[str, Any]]:
    """Each item, laid over a valid one."""
    if not isinstance(generated, list) or not generated or not all(isinstance(valid, dict) for valid in generated):
        return items
    return [valid | item for item, valid in zip(items, cycle(generated))]
