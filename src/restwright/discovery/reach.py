"""Earning a 2xx from each operation, and letting each success feed all that is still unreached."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from restwright.discovery.addresses import learn_address
from restwright.discovery.candidates import STRONG, candidates, slot_of
from restwright.discovery.client import Client
from restwright.discovery.creations import job_reader
from restwright.discovery.fields import Field
from restwright.discovery.moves import Moves
from restwright.discovery.ordering import is_sweeping, needs, order
from restwright.discovery.owning import own_sources
from restwright.discovery.places import Place, is_present, subject_of
from restwright.discovery.preludes import is_about_state, possible_preludes
from restwright.discovery.recipes import Prelude, Ranked, Recipe, recipe_data, recipe_from
from restwright.discovery.refusals import Refusal
from restwright.discovery.resources import Resource
from restwright.discovery.search import Search
from restwright.discovery.settling import needs_room, refusal_on_new_records, remember, settle
from restwright.discovery.sources import Answered, Record, Source
from restwright.discovery.traits import learn_traits
from restwright.discovery.trials import Success, Trials
from restwright.facts import SERVICE
from restwright.facts.structure import KEY, RECIPE, SOURCE, SUCCESS
from restwright.readers.keys import part_at
from restwright.readers.names import names_a_person
from restwright.readers.refusals import success_flag
from restwright.runner import Episode, Outcome
from restwright.scenario import MISSING
from restwright.scenario.language import expressions_in
from restwright.spec import Operation
from restwright.spec.shapes import HOLE, Shape
from restwright.words import noun

_HOPELESS = (401, 405, 429, 501)
_MOST_STRIKES = {403: 8, 500: 30, 0: 25}  # answers of a kind that a search seldom gets past; 0 is "not sent"
_MOST_FAILURES = 10
_MOST_RELAPSES = 3
_MOST_RECHECKS = 2
_MOST_WAITS = 4  # tries, after which an operation waits for no other
_PATIENCE = 15  # tries without progress, after which an operation gets fewer


class Reach:
    def __init__(self, client: Client) -> None:
        self.unsettled: list[Success] = []
        self._client = client
        self._graph = client.graph
        self._memory = client.memory
        self._searches: dict[Operation, Search] = {}
        self._knowledge: dict[Operation, tuple[int, int, bool]] = {}  # as it was at each operation's last turn
        self._successes = 0
        self._given_up: set[Operation] = set()
        self._relapses: Counter[Operation] = Counter()
        self._rechecks: Counter[Operation] = Counter()
        self._strikes: Counter[tuple[Operation, int]] = Counter()
        self._stand_ins: dict[tuple[Shape, int], Source] = {}  # for path variables whose records the run cannot make

    def order(self) -> list[Operation]:
        return order(self._graph)

    def is_sweeping(self, operation: Operation) -> bool:
        return is_sweeping(self._graph, operation)

    def search(self, operation: Operation) -> Search:
        if operation not in self._searches:
            search = self._searches[operation] = Search(partial(self._moves, operation))
            for fact in self._client.facts.rivals(RECIPE, operation.name):
                search.suggest(recipe_from(fact.value, partial(self._graph.inputs, operation)))
        return self._searches[operation]

    def _moves(self, operation: Operation, recipe: Recipe, refusal: Refusal) -> Iterator[Ranked]:
        return iter(Moves(self._client, operation, recipe, refusal, partial(self._may_borrow, operation)))

    def has_hope(self, operation: Operation) -> bool:
        """Whether another attempt would try anything."""
        if self._client.works(operation) or operation in self._given_up or self.lacking(operation):
            return False
        return self._knowledge.get(operation) != self._known() or not self.search(operation).is_exhausted

    def _known(self) -> tuple[int, int, bool]:
        return self._memory.offers.version, self._successes, self._memory.borrows_freely

    def lacking(self, operation: Operation) -> Resource | None:
        """A kind of record that a write needs, and whose creation has not succeeded yet."""
        if self._graph.is_read(operation) or self._memory.borrows_freely:
            return None
        for slot in self._graph.slots[operation]:
            resource = slot.resource
            fields = [self._graph.inputs(operation)["path", name] for name in slot.variables]
            is_fixed = all(self._graph.fixed(operation, field) is not MISSING for field in fields)
            is_made_here = resource is self._graph.creates.get(operation)
            if resource.creators and not self._client.creator(resource) and not is_made_here and not is_fixed:
                return resource
        fields = [f for f in self._graph.references(operation) if self._graph.fixed(operation, f) is MISSING]
        for resource in [self._graph.references(operation)[field] for field in fields if field.required]:
            # Where two kinds wait for each other, or the name misleads, the search must go on without it.
            is_pending = any(self._is_pending(creator) for creator in resource.creators if creator is not operation)
            if is_pending and not self._client.creator(resource):
                return resource
        return None

    def _is_pending(self, creator: Operation) -> bool:
        search = self.search(creator)
        return 0 < search.tries < _PATIENCE and creator not in self._given_up and not search.is_exhausted

    # Trying

    def attempt(self, operation: Operation, tries: int, values: dict[Place, Any] | None = None) -> Episode[bool]:
        """Go on with the search where it stopped. `values` are fixed inputs to try first."""
        if self._client.works(operation) or (operation in self._given_up and not values):
            return self._client.works(operation)
        search = self.search(operation)
        if self._knowledge.get(operation) != self._known():
            search.rethink()
            search.suggest(self._opening(operation))
        if values:
            start = search.furthest.recipe if search.furthest else self._opening(operation)
            search.suggest(start.plus(Recipe(values=values)), again=True)
        trials = Trials(self._client, operation)
        stop_at = search.tries + (tries if search.idle_tries < _PATIENCE else tries // 2 + 1)
        while search.tries < stop_at:
            recipe = search.next_recipe()
            if recipe is None:
                break
            result = yield from trials.run(recipe)
            if isinstance(result, Success) and not self._is_declined(result.outcome):
                yield from self._succeed(result)
                return True
            if isinstance(result, Success) or (trials.last and self._client.learns_mail_domain(trials.last)):
                search.suggest(recipe, again=True)
            elif self._doubts() and recipe.prepares_records:  # it has not had a fair trial
                search.suggest(recipe, again=True)
                break
            elif not self._goes_on(operation, search, recipe, result) or self._waits(operation, recipe, result):
                break
            elif not search.idle_tries:  # a try that got further is free
                stop_at += 1
        self._knowledge[operation] = self._known()
        return False

    def adopt(self, operation: Operation, recipe: Recipe) -> Episode[bool]:
        """Try one recipe from elsewhere, even if the search has given up."""
        result = yield from Trials(self._client, operation).run(recipe)
        if isinstance(result, Success):
            yield from self._succeed(result)
        return isinstance(result, Success)

    def _opening(self, operation: Operation) -> Recipe:
        """The least request, with a value for each variable that names a record which the run cannot make."""
        recipe = self._memory.recipes[operation].copy(sources={})
        subject = self._graph.subject(operation)
        creator = self._client.creator(subject) if subject and operation in subject.updates else None
        if creator:
            recipe.constraints = self._memory.recipes[creator].constraints | recipe.constraints
        for field in self._graph.fields(operation):
            source = self._opening_source(operation, field)
            if source:
                recipe.sources[field.place] = source
        return recipe

    def _opening_source(self, operation: Operation, field: Field) -> Source | None:
        if not field.required or field.one.enum or self._graph.fixed(operation, field) is not MISSING:
            return None
        slot = slot_of(self._client, operation, field)
        if slot is None:
            is_person = names_a_person(field.name) and operation not in self._graph.creates
            is_open = field.place not in self._graph.sources(operation) and field.place[0] != "path"
            if not is_open or not (is_person or (not field.in_body and field.one.type == "string")):
                return None
        else:
            is_own = self._client.creator(slot.resource) or slot.resource is self._graph.creates.get(operation)
            if is_own or not self._may_borrow(operation, field):
                return None
            stand_in = self._stand_ins.get((slot.shape, slot.variables.index(field.name)))
            if stand_in:
                return stand_in
        found = candidates(self._client, operation, field)
        return found[0][1] if found and found[0][0] >= STRONG else None

    def _may_borrow(self, operation: Operation, field: Field) -> bool:
        """Whether a path variable may name a record that the run did not make. The guard has the last word."""
        slots = self._graph.slots[operation]
        slot = slot_of(self._client, operation, field)
        if slot is None or self._graph.is_read(operation):
            return True
        if any(self._client.creator(outer.resource) for outer in slots[: slots.index(slot)]):
            return True  # it lies within an own record
        if slot.resource is self._graph.creates.get(operation) or self._client.creator(slot.resource):
            return names_a_person(field.name)
        if operation.method == "DELETE" and self._graph.shapes[operation][-1] == HOLE and slot is slots[-1]:
            return names_a_person(field.name) or self.is_sweeping(operation)
        return not slot.resource.creators or self._memory.borrows_freely

    def _goes_on(self, operation: Operation, search: Search, recipe: Recipe, refusal: Refusal) -> bool:
        failures = self._memory.failures[operation]
        if refusal.text not in failures and len(failures) < _MOST_FAILURES:
            failures.append(refusal.text)
        if not search.leads:
            self._memory.recipes[operation] = recipe.copy()  # others may draft it although it is unreached
        search.refused(recipe, refusal)
        kind = min(refusal.status, 500)
        self._strikes[operation, kind] += 1
        is_forbidden = not refusal.status and not refusal.blamed and len(search.leads) == 1
        is_hopeless = refusal.status in _HOPELESS and len(search.leads) == 1
        if is_forbidden or is_hopeless or self._strikes[operation, kind] > _MOST_STRIKES.get(kind, 10**6):
            self._given_up.add(operation)
        return operation not in self._given_up

    def _waits(self, operation: Operation, recipe: Recipe, refusal: Refusal) -> bool:
        """Whether what may bring its records into the right state is unreached, and has been tried less."""
        search = self.search(operation)
        if search.tries > _MOST_WAITS or not search.idle_tries:
            return False
        if not is_about_state(self._client, operation, recipe, refusal):
            return False
        others = possible_preludes(self._client, operation, recipe, refusal)
        return any(self.search(other).tries < search.tries and self.has_hope(other) for other in others)

    def _is_declined(self, outcome: Outcome) -> bool:
        """Whether a 2xx says that it was a refusal. From then on the runner sees that for itself."""
        flag = success_flag(list(outcome.body)) if isinstance(outcome.body, dict) else None
        if not flag or outcome.body[flag] is not False or outcome.step.success or outcome.step.effect.kind == "read":
            return False
        evidence = f"{outcome.step.operation} answered {outcome.status} with {flag} false."
        self._client.facts.confirm(SUCCESS, SERVICE, {"at": [flag], "value": True}, evidence)
        return True

    # Succeeding

    def _succeed(self, success: Success) -> Episode[None]:
        operation, recipe = success.draft.operation, success.recipe
        self._successes += 1
        self._memory.recipes[operation] = recipe.copy(proven=True)
        self._memory.lessons.learn(self._graph.inputs(operation, recipe.form) | recipe.extra, recipe)
        if recipe.form:
            self._graph.use_form(operation, recipe.form)
        for slot in self._graph.slots[operation]:
            for index, name in enumerate(slot.variables):
                if ("path", name) in recipe.sources and not self._client.creator(slot.resource):
                    self._stand_ins.setdefault((slot.shape, index), recipe.sources["path", name])
        if operation in self._graph.creates:
            yield from self._study(success)
        self._notice_creator(success)
        known = self._client.facts.best(RECIPE, operation.name)
        is_same = known is not None and known.value.get("sources") == recipe_data(recipe).get("sources")
        if known is None or known.status != "confirmed" or not is_same or self.search(operation).tries > 1:
            self.unsettled.append(success)

    def settle(self, success: Success) -> Episode[None]:
        operation = success.draft.operation
        relapse = (yield from settle(self._client, success)) if self._client.works(operation) else None
        if relapse:
            yield from self._search_again(operation, relapse)

    def stop_borrowing_keys(self, operation: Operation) -> Episode[None]:
        """Search again with own records where it has named existing ones. If that fails, it goes on borrowing."""
        sources = own_sources(self._client, operation) if self._client.works(operation) else {}
        if not sources:
            return
        borrowing = self._memory.recipes[operation]
        self._memory.recipes[operation] = borrowing.plus(Recipe(sources=sources))
        search = self._searches[operation] = Search(partial(self._moves_with_own, operation, set(sources)))
        search.suggest(self._memory.recipes[operation].copy())
        self._knowledge[operation] = self._known()
        self._given_up.discard(operation)
        try:
            yield from self.attempt(operation, _PATIENCE)
        finally:
            if not self._client.works(operation):
                self._memory.recipes[operation] = borrowing
        for place in sources if self._memory.recipes[operation] is not borrowing else ():
            self._client.facts.forget(SOURCE, subject_of(operation, place))
            self._graph.reconsider(operation)

    def _moves_with_own(
        self, operation: Operation, places: set[Place], recipe: Recipe, refusal: Refusal
    ) -> Iterator[Ranked]:
        for cost, change in self._moves(operation, recipe, refusal):
            sources = recipe.plus(change).sources
            if all(isinstance(sources.get(place), Record) for place in places):
                yield cost, change

    def _doubts(self) -> list[Operation]:
        return [op for op in self._memory.lapsed if self._rechecks[op] < _MOST_RECHECKS and self._client.works(op)]

    def follow_ups(self) -> Iterator[Episode[None]]:
        """What the latest attempt has left to do. Each episode may bring more."""
        while self.unsettled or self._doubts():
            yield self.settle(self.unsettled.pop()) if self.unsettled else self._recheck(self._doubts()[0])

    def _recheck(self, operation: Operation) -> Episode[None]:
        """Its success may have rested on what a shared record happened to have, or on something that has run out."""
        self._rechecks[operation] += 1
        relapse = yield from refusal_on_new_records(self._client, operation, self._memory.recipes[operation])
        self._memory.lapsed.pop(operation, None)
        if relapse:
            yield from self._search_again(operation, relapse)

    def _search_again(self, operation: Operation, relapse: Refusal) -> Episode[None]:
        lucky = self._memory.recipes[operation]
        self._relapses[operation] += 1
        if self._relapses[operation] <= _MOST_RELAPSES:
            self._memory.recipes[operation] = lucky.copy(proven=False)
            is_child = operation in self._graph.creates and needs_room(self._client, operation)
            alone = is_child and is_about_state(self._client, operation, lucky, relapse)
            self.search(operation).restart(lucky.copy(alone=lucky.alone or alone), relapse)
            if (yield from self.attempt(operation, _MOST_FAILURES)):
                return
        self._memory.recipes[operation] = lucky  # it stays in use, since nothing better has turned up
        remember(self._client, operation, "It succeeded, but not every time.")

    def _study(self, success: Success) -> Episode[None]:
        client, draft, outcome = self._client, success.draft, success.outcome
        resource = self._graph.creates[draft.operation]
        is_first = resource not in self._memory.traits
        if not job_reader(self._graph, draft.operation, outcome):
            yield from learn_address(client, draft, outcome)
        instance = yield from client.made(draft, outcome)
        if instance is None and outcome.step.creates:
            # Nothing shows that the record is new, unless the same request now gives another.
            again = yield replace(draft.step, name=client.name(resource.name))
            instance = client.instance(draft, again)
            if again.refused and draft.context:  # what it refers to may be used up
                instance = yield from client.fixtures.create(resource, fresh=True)
        if not is_first:
            return
        self._memory.traits.pop(resource, None)
        if instance:
            self._stop_borrowing(resource)
            yield from learn_traits(client, client.fixtures.share(instance))

    def _stop_borrowing(self, resource: Resource) -> None:
        """The operations that made do with an existing record start again, with one of the run's own."""
        for operation in self._graph.concerning(resource, at_any_depth=True):
            slots = [slot for slot in self._graph.slots[operation] if slot.resource is resource]
            borrowed = [name for slot in slots for name in slot.variables]
            sources = self._memory.recipes[operation].sources
            if self._graph.creates.get(operation) is not resource and any(("path", n) in sources for n in borrowed):
                self._memory.recipes[operation] = Recipe()
                self._client.facts.forget(RECIPE, operation.name)
            if not self._client.works(operation):
                self._searches.pop(operation, None)
                self._knowledge.pop(operation, None)
                self._given_up.discard(operation)

    def _notice_creator(self, success: Success) -> None:
        """A record was read by a key that another operation had just answered with: that operation creates them."""
        operation = success.draft.operation
        resource = self._graph.subject(operation)
        if resource is None or operation is not resource.read or self._client.creator(resource):
            return
        source = success.recipe.sources.get(("path", operation.variables[-1]))
        if isinstance(source, Record):
            other = self._graph.resource(source.record)
            producer = self._client.creator(other) if other and not other.location else None
        else:
            producer = self._graph.operations.get(source.answer) if isinstance(source, Answered) else None
        if producer is None or producer.method != "POST" or self._graph.is_read(producer):
            return
        earlier = self._graph.creates.get(producer)
        if (earlier and earlier.location) or len(resource.variables) > 1:
            return
        evidence = f"{operation.name} showed a record at a key that it had just answered with."
        self._graph.adopt(resource, producer, evidence)
        if earlier:
            self._memory.traits.pop(earlier, None)
        if isinstance(source, Answered):
            self._client.facts.confirm(KEY, producer.name, {resource.variables[0]: source.at}, evidence)
        self._stop_borrowing(resource)
        search = self._searches[producer] = Search(partial(self._moves, producer))
        self._memory.recipes[producer] = self._memory.recipes[producer].copy(proven=False)
        search.suggest(self._memory.recipes[producer].copy())
        self._knowledge.pop(producer, None)

    def observe(self, operation: Operation, outcome: Outcome) -> None:
        """Take in any success of the run, whoever sent it."""
        if outcome.step.user != "first":
            return
        if self._memory.offers.wants(operation):
            about = self._graph.creates.get(operation)
            static = [token for token in self._graph.shapes[operation] if token != HOLE]
            self._memory.offers.harvest(operation, about.name if about else noun("".join(static[-1:])), outcome)

    def follow(self, operation: Operation, outcome: Outcome, history: list[Outcome]) -> None:
        """Someone else has made an unreached operation succeed, so the search tries what they did."""
        request, step = outcome.view["request"], outcome.step
        fields = [f for f in self._graph.fields(operation) if f.place[0] != "path" and is_present(request, f.place)]
        hint = Recipe(extra={field.place: field for field in fields if not field.required})
        for field in fields:
            written = part_at(vars(step), field.place)
            if not any(expressions_in(written)):
                hint.values[field.place] = written
        needed = set(needs(self._graph, operation))
        for earlier in history:
            other = self._graph.operations.get(earlier.step.operation)
            is_write = earlier.ok and self._client.works(other) and not self._graph.is_read(other)
            if other and is_write and self._graph.creates.get(other) not in needed:
                hint.before += (Prelude(other.name),)
        self._given_up.discard(operation)
        self.search(operation).suggest(self._opening(operation).plus(hint))
