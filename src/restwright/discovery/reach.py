"""Earning a 2xx from each operation."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.discovery.client import Client
from restwright.discovery.drafting import Draft, is_optional_data
from restwright.discovery.fields import Place
from restwright.discovery.graph import Resource
from restwright.discovery.instances import key_places, record_place
from restwright.discovery.recipes import Recipe, error_text, repair
from restwright.discovery.shapes import HOLE, shared_prefix
from restwright.discovery.traits import learn_traits
from restwright.runner import Claim, Episode, Outcome
from restwright.runner.pages import dig
from restwright.spec import Operation, Schema

_PROFILE = re.compile(r"/(me|user|whoami|profile|account|(users?|accounts?|auth)/(me|self|current))/?$")
_NO_SUCH_RECORD = re.compile(r"does not exist|foreign key", re.I)
_HOPELESS = (401, 405, 429, 501)


class Reach:
    def __init__(self, client: Client) -> None:
        self._client, self._graph, self._memory = client, client.graph, client.memory
        self._guesses: dict[Operation, Iterator[Recipe]] = {}
        self._tried_preludes: set[tuple[Operation, Operation]] = set()
        self._spent: set[Operation] = set()
        self._crashes: Counter[Operation] = Counter()

    def order(self) -> list[Operation]:
        """Reads that need nothing, creations after what they need, then the rest. Sweeping deletes are left out."""
        graph, depths = self._graph, dict[Resource, int]()

        def depth(resource: Resource) -> int:
            if resource not in depths:
                depths[resource] = 0  # breaks cycles
                depths[resource] = 1 + max(
                    (depth(r) for c in resource.creators[:1] for r in self._needs(c) if r is not resource), default=0
                )
            return depths[resource]

        def rank(operation: Operation) -> tuple[int, int]:
            made = graph.creates.get(operation)
            needs = max(map(depth, self._needs(operation)), default=0)
            if made or (not needs and graph.is_read(operation)):
                return (max(depth(made), needs + 1), 0) if made else (0, 0)
            waits = graph.is_read(operation) and "PUT" in graph.at(graph.shapes[operation])  # for what the PUT makes
            return 100, 2 if operation.method == "DELETE" or waits else int(not graph.is_read(operation))

        return sorted((op for op in graph.operations.values() if not self.is_sweeping(op)), key=rank)

    def is_sweeping(self, operation: Operation) -> bool:
        """Whether it may take the shared fixtures with it, and so must come last."""
        wipes = operation.method == "DELETE" or re.search("clear|reset|drop|purge|delete|truncate", operation.path)
        return bool(wipes) and not self._graph.slots[operation] and not self._graph.is_read(operation)

    def _needs(self, operation: Operation) -> list[Resource]:
        return [*(slot.resource for slot in self._graph.slots[operation]), *self._graph.referents(operation)]

    def introduce(self, logins: set[str]) -> Episode[None]:
        """Ask the service who the testers are."""
        candidates = [op for op in self._graph.operations.values() if op.method == "GET" and not op.variables]
        for operation in sorted((op for op in candidates if _PROFILE.search(op.path)), key=lambda op: len(op.path))[:1]:
            for role in self._client.roles[: 1 + ("second" in self._client.roles)]:
                profile = yield from self._client.call(operation, user=role, stem="profile")
                record = profile and dig(profile.body, record_place(profile.body, "user"))
                if profile and profile.ok and isinstance(record, dict):
                    profile.kept = True
                    self._memory.profiles[role] = profile
                    logins |= {str(dig(record, place)) for place in key_places(record, "id", "user", Schema())}

    def attempt(self, operation: Operation, tries: int, values: dict[Place, Any] | None = None) -> Episode[bool]:
        """Try, repair and try again. A later call goes on where this one stopped; `values` are fixed inputs to try."""
        base = self._memory.recipes[operation]
        if base.proven or (operation in self._spent and not values):
            return base.proven
        if (
            (subject := self._graph.subject(operation))
            and operation in subject.updates
            and (creator := self._client.creator(subject))
        ):
            base.constraints = self._memory.recipes[creator].constraints | base.constraints
        if values:
            trial: Recipe | None = base.copy(values=base.values | values)
        else:
            trial = self._next_guess(operation) if operation in self._guesses else base.copy()
        for left in reversed(range(tries)):
            if trial is None:
                break
            if (draft := (yield from self._client.draft(operation, recipe=trial))) is None:
                self._fail(operation, self._unmet_need(operation) or "the records that it needs could not be set up")
                break
            outcome = yield draft.step
            if outcome.ok:
                self._memory.recipes[operation] = trial.copy(proven=True)
                self._memory.remember(outcome.body)
                if operation in self._graph.creates:
                    yield from self._study(draft, outcome)
                return True
            said, lacking = error_text(outcome), self._unmet_need(operation) if outcome.status == 404 else ""
            if outcome.status in (400, 422) and _NO_SUCH_RECORD.search(said):
                lacking = "hints.references can say what a field refers to"
            self._fail(operation, said + f" ({lacking})" * bool(lacking))
            self._crashes[operation] += not outcome.refused
            if outcome.blocked or outcome.status in _HOPELESS or self._crashes[operation] > 3:
                self._spent.add(operation)
                break
            if self._client.learns_mail_domain(outcome):
                continue
            if outcome.status not in (403, 404) and repair(trial, operation, self._graph.fields(operation), outcome):
                if operation not in self._guesses and not values:
                    self._memory.recipes[operation] = trial.copy()
            else:
                self._guesses.setdefault(operation, self._guess(operation, outcome))
                trial = self._next_guess(operation) if left else trial
        return False

    def _study(self, draft: Draft, outcome: Outcome) -> Episode[None]:
        instance = yield from self._client.made(draft, outcome)
        if instance is None and outcome.step.creates:
            # Nothing shows that the record is new, unless the same request now gives another.
            again = yield replace(draft.step, name=self._client.name(draft.name.rpartition("_")[0]))
            if instance := self._client.instance(draft, again):
                yield Claim(outcome, self._client.recognise(outcome))
        if instance and instance.resource not in self._memory.traits:
            yield from learn_traits(self._client, self._client.share(instance))

    def _next_guess(self, operation: Operation) -> Recipe | None:
        """After the first guesses come the preludes that have begun to work since."""
        if operation not in self._guesses:
            return None
        return next(self._guesses[operation], None) or next(self._with_preludes(operation), None)

    def _with_preludes(self, operation: Operation) -> Iterator[Recipe]:
        base = self._memory.recipes[operation]
        # The least amounts are those that an earlier step is likeliest to have covered.
        amounts = [
            f for f in self._graph.fields(operation) if f.in_body and f.required and f.is_number and not f.looks_like_id
        ]
        least = {
            f.place: {"maximum": 1} for f in amounts if f.schema.accepts(1) and operation not in self._graph.creates
        }
        for earlier in self._preludes(operation):
            if (operation, earlier) not in self._tried_preludes:
                self._tried_preludes.add((operation, earlier))
                yield base.copy(before=(earlier,), fresh=True, constraints=least | base.constraints)

    def _fail(self, operation: Operation, reason: str) -> None:
        failures = self._memory.failures[operation]
        if reason not in failures and len(failures) < 10:
            failures.append(reason)

    def _unmet_need(self, operation: Operation) -> str:
        for resource in self._needs(operation):
            if not self._client.creator(resource) and resource is not self._graph.creates.get(operation):
                cause = f"{resource.creators[0].name} did not succeed" if resource.creators else "nothing creates one"
                return f"it needs its own {resource.label}, and {cause}"
        return ""

    def _guess(self, operation: Operation, refusal: Outcome) -> Iterator[Recipe]:
        """What to try when the error says nothing of use. Each guess starts afresh from the repaired recipe."""
        graph, base = self._graph, self._memory.recipes[operation]
        fields, references = graph.fields(operation), graph.references(operation)
        borrows = any(not self._client.creator(resource) for resource in self._needs(operation))
        if borrows:
            yield base.copy(choice=1)
        if refusal.status in (409, 412, 428):
            versions = {f.place: f for f in fields if f.is_precondition and not f.required}
            yield from [base.copy(extra=base.extra | versions)] if versions else []
        if refusal.status == 409 and operation in graph.creates and graph.slots[operation]:
            yield base.copy(alone=True)
        about_state = refusal.status in (404, 409, 412) or not any(f.place[0] != "path" for f in fields)
        preludes = self._with_preludes(operation)
        if about_state:
            yield from preludes
        if refusal.status != 403:
            texts = {f.place: f for f in fields if f.is_free_text and is_optional_data(graph, operation, f)}
            data = {f.place: f for f in fields if is_optional_data(graph, operation, f)}
            named = {f.place: f for f in references if not f.required}
            query = {f.place: f for f in fields if f.place[0] == "query" and not f.required and refusal.status != 404}
            tried: list[set[Place]] = [set()]
            for extra in (named, texts, data, named | texts, dict(list(query.items())[:1]), query):
                if (places := extra.keys() - base.extra.keys() - {f.place for f in fields if f.required}) not in tried:
                    tried.append(places)
                    yield base.copy(extra=base.extra | extra)
            enums = [f for f in fields if f.required and f.place[0] != "path" and len(f.schema.enum) > 1]
            for index in (-1, 1) if enums else ():
                yield base.copy(
                    constraints={f.place: {"enum": [f.schema.enum[index]]} for f in enums} | base.constraints
                )
            if not about_state:
                yield from preludes
        for choice in (2, 3) if borrows else (1,) if operation.body and refusal.status != 403 else ():
            yield base.copy(choice=choice)

    def _preludes(self, operation: Operation) -> Iterator[Operation]:
        """Writes that may bring the same records into the state that the operation needs."""
        graph, shape = self._graph, self._graph.shapes[operation]
        found = [
            op
            for op in graph.at(shape).values()
            if op.method in ("PUT", "POST") and operation.method in ("GET", "DELETE")
        ]
        subject = graph.subject(operation)
        if subject and operation not in graph.creates:
            nearby = sorted(
                (op for op in subject.actions if op is not operation),
                key=lambda op: -shared_prefix(graph.shapes[op], shape),
            )
            close = [op for op in nearby if shared_prefix(graph.shapes[op], shape) > len(subject.shape)]
            found += close or (nearby if shape[-1:] != (HOLE,) and not graph.is_read(operation) else [])
        for resource in self._needs(operation)[::-1][:2] if not graph.is_read(operation) else ():
            found += [creator for child in graph.children(resource)[:2] for creator in child.creators[:1]]
        usable = [
            op
            for op in dict.fromkeys(found)
            if op is not operation and op.method != "DELETE" and self._client.works(op)
        ]
        yield from usable[:5]
