"""Making records: new ones that an episode may change, and shared ones that it may only read and add to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from restwright.discovery.creations import creation_at, job_reader, key_rivals
from restwright.discovery.drafting import Draft
from restwright.discovery.instances import Context, Done, Instance
from restwright.discovery.keys import answered_record
from restwright.discovery.places import Place, place_of
from restwright.discovery.recipes import Recipe
from restwright.discovery.resources import Resource
from restwright.discovery.views import list_step
from restwright.facts.structure import LOOKUP, LookupData
from restwright.runner import Claim, Episode, Outcome
from restwright.scenario import MISSING, Role, at, ref
from restwright.spec import Operation

if TYPE_CHECKING:
    from restwright.discovery.client import Client


class Fixtures:
    def __init__(self, client: Client) -> None:
        self.shared: dict[Resource, Instance] = {}
        self._client = client
        self._graph = client.graph
        self._referents: dict[
            tuple[Operation | None, Resource], Instance
        ] = {}  # kept apart, since a write may change them

    def create(
        self,
        resource: Resource,
        on: Instance | Context | None = None,
        values: Mapping[Place, Any] | None = None,
        *,
        user: Role = "first",
        fresh: bool = False,
        depth: int = 0,
        done: Done | None = None,
    ) -> Episode[Instance | None]:
        """A new record, which the episode may change as it likes. With `fresh`, so may it those that this refers to."""
        creator = self._client.creator(resource)
        if creator is None:
            return None
        recipe = self._client.memory.recipes[creator]
        is_plain = not (values or done) and user == "first"
        for trial in self._trials(creator, recipe.copy(fresh=True) if fresh else recipe, has_parents=bool(on)):
            draft = yield from self._client.draft(creator, on, values, user=user, recipe=trial, depth=depth, done=done)
            if draft is None:
                return None
            outcome = yield draft.step
            instance = yield from self.made(draft, outcome)
            if instance:
                recipe.fresh |= trial.fresh and not fresh
                recipe.alone = trial.alone
                return instance
            if not outcome.refused:
                return None
        if is_plain:
            self._client.memory.lapsed[creator] = None
        return None

    def _trials(self, creator: Operation, recipe: Recipe, has_parents: bool) -> list[Recipe]:
        """What a creation refers to may be used up, and its parent may be full."""
        trials = [recipe]
        if not recipe.fresh and (self._graph.referents(creator) or recipe.extra or recipe.sources):
            trials.append(recipe.copy(fresh=True))
        parent = self._graph.creates[creator].parent
        if parent and not has_parents and not recipe.alone and not self._graph.is_container(parent):
            trials.append(recipe.copy(fresh=True, alone=True))
        return trials

    def instance(self, draft: Draft, outcome: Outcome) -> Instance | None:
        """The record that a draft made, if it made one."""
        if not (outcome.ok and outcome.own and outcome.step.creates):
            return None
        resource = self._graph.creates[draft.operation]
        record = at(f"{outcome.name}.body", answered_record(outcome, resource))
        return Instance(resource, outcome, self._relatives(draft), record)

    def _relatives(self, draft: Draft) -> Context:
        made = self._graph.creates[draft.operation]
        return {resource: instance for resource, instance in draft.context.items() if resource is not made}

    def made(self, draft: Draft, outcome: Outcome) -> Episode[Instance | None]:
        """As `instance`, but waits for the job, or looks in the list, if only those give the record's key."""
        resource = self._graph.creates.get(draft.operation)
        if resource is None:  # an update that a probe sent although it could not make a record of its own for it
            return None
        job = job_reader(self._graph, draft.operation, outcome)
        self._client.memory.unlocated.pop(outcome.name, None)
        if job and not resource.parent:
            self._client.memory.made_by_jobs.add(draft.operation)
            return (yield from self._made_by_job(draft, outcome, job))
        lookup = self._graph.facts.value(LOOKUP, draft.operation.name)
        if lookup and outcome.ok:
            return (yield from self.look_up(draft, outcome, lookup))
        return self.instance(draft, outcome)

    def expect(self, draft: Draft) -> None:
        """Note a creation whose record cannot be removed until `made` has located it."""
        memory = self._client.memory
        if draft.operation in memory.made_by_jobs or self._graph.facts.best(LOOKUP, draft.operation.name):
            memory.unlocated[draft.name] = draft

    def locate(self, outcomes: list[Outcome]) -> Episode[None]:
        """Find the records of such creations, where their episode had no use for them."""
        for outcome in list(outcomes):
            draft = self._client.memory.unlocated.pop(outcome.name, None)
            if draft and outcome.ok:
                yield from self.made(draft, outcome)

    def _made_by_job(self, draft: Draft, accepted: Outcome, job: Operation) -> Episode[Instance | None]:
        resource = self._graph.creates[draft.operation]
        yield Claim(accepted, None)
        poll = self._client.blank(job, stem=resource.name)
        poll.set(("path", job.variables[-1]), ref(f"last_segment({accepted.name}.headers.location)"))
        poll.step.until = f"any(lower(key) in ['{resource.name}id', '{resource.name}_id'] for key in {poll.name}.body)"
        done = yield poll.step
        if not done.ok or not done.holds(poll.step.until):
            return None
        rivals = key_rivals(self._graph, draft.operation, done, f"{resource.name}_id")
        creation = creation_at(self._graph, draft.operation, done, rivals[0].value if rivals else {})
        claimed = yield Claim(done, creation)
        return self.instance(draft, claimed)

    def look_up(self, draft: Draft, outcome: Outcome, lookup: LookupData) -> Episode[Instance | None]:
        """Find a new record in its list, by a unique value that it was given."""
        resource = self._graph.creates[draft.operation]
        unplaced = Instance(resource, outcome, self._relatives(draft))
        step = yield from list_step(self._client, unplaced)
        if step is None:
            return None
        listed = yield step
        mark = place_of(lookup["by"])
        record = f"find({listed.name}.items, {mark[-1]!r}, {at(f'{outcome.name}.request', mark)})"
        key = at(record, [lookup["key"]])
        if listed.value(key) is MISSING:
            return None
        yield Claim(outcome, None)
        creation = creation_at(self._graph, draft.operation, outcome, {}, {resource.variables[-1]: key})
        claimed = yield Claim(listed, creation)
        return Instance(resource, outcome, unplaced.context, record, listed) if claimed.own else None

    def share(self, instance: Instance) -> Instance:
        instance.keep()
        return self.shared.setdefault(instance.resource, instance)

    def fixture(self, resource: Resource, context: Context | None = None, depth: int = 0) -> Episode[Instance | None]:
        """A record that the episode must not change: the shared one, if it belongs to the parents in `context`."""
        parents = resource.parents_in(context or {})
        shared = self.shared.get(resource)
        if shared and _lies_under(shared, parents):
            return shared
        instance = yield from self.create(resource, parents, depth=depth + 1)
        if instance and not shared and all(self.shared.get(kind) is parent for kind, parent in parents.items()):
            self.share(instance)
        return instance

    def scratch(self, resource: Resource, context: Context, depth: int) -> Episode[Instance | None]:
        """A record whose parts may be changed, by this episode and by later ones."""
        return self.referent(None, resource, resource.parents_in(context), True, depth)

    def referent(
        self, creator: Operation | None, resource: Resource, parents: Context, keep: bool, depth: int
    ) -> Episode[Instance | None]:
        """A record for a creation to refer to. The same one serves that creation again."""
        is_reusable = all(parent.outcome.kept for parent in parents.values())
        known = self._referents.get((creator, resource))
        if is_reusable and known and _lies_under(known, parents):
            return known
        instance = yield from self.create(resource, parents, depth=depth + 1)
        if instance and is_reusable and keep:
            instance.keep()
            self._referents[creator, resource] = instance
        return instance

    def drop(self, gone: Instance) -> None:
        """Stop using a shared record that is no longer there, and those that depend on it."""
        for table in (self.shared, self._referents):
            for key, instance in list(table.items()):
                if gone in instance.family.values():
                    del table[key]  # type: ignore[arg-type]

    def forget(self) -> None:
        self.shared.clear()
        self._referents.clear()


def _lies_under(instance: Instance, parents: Context) -> bool:
    return all(instance.context.get(resource, parent) is parent for resource, parent in parents.items())
