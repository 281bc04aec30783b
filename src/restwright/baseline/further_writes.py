"""Writes that cost no set-up, because they use an episode's records before those are removed.

A probe sends only what it can judge. A baseline needs no judge, so any new answer is worth having.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from restwright.baseline.novelty import Novelty
from restwright.baseline.observation import sources_of
from restwright.discovery import Client
from restwright.runner import Outcome
from restwright.scenario import Step, at, is_ref, ref

_REPEATS = 3


class FurtherWrites:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._is_new = Novelty().is_new
        self._models: dict[str, tuple[Step, dict[str, str]]] = {}  # by operation, a write and the kinds that it names

    def after(self, sent: list[Outcome], everything: list[Outcome]) -> Iterator[list[Step]]:
        """Series of writes, each of which ends at its first refusal. They go on from the last write that succeeded."""
        done = [outcome for outcome in sent if outcome.ok and outcome.step.effect.kind != "read"]
        kinds = {one.name: one.step.creates.kind for one in everything if one.ok and one.step.creates}
        for step in (outcome.step for outcome in done if outcome.step.user == "first" and outcome.step.copies == 1):
            named = sources_of([step.path, step.query, step.headers, step.body])
            if named and named <= kinds.keys() and step.method != "DELETE":
                self._models.setdefault(step.operation, (step, {name: kinds[name] for name in named}))
        if not done or done[-1].kept or done[-1].step.copies > 1:
            return
        last = done[-1].step
        shared = {one.name for one in everything if one.kept}
        if not last.creates and shared & sources_of(last.path):
            return  # it would change a fixture that other episodes share
        if last.method == "POST":
            yield from self._variations(last, kinds)
        if not last.creates:
            yield from ([step] for step in self._in_this_state(last, kinds, shared))

    def removals(self, sent: list[Outcome], everything: list[Outcome]) -> Iterator[Step]:
        """After an action on a record, the deletion of each record that it depends on."""
        actions = [one.step for one in sent if one.ok and one.step.method == "POST" and not one.step.creates]
        records = {one.name: one for one in everything if one.ok and one.step.creates and not one.kept}
        for action in actions[-1:]:
            for subject in sorted(sources_of(action.path) & records.keys()):
                step = records[subject].step
                for name in sorted(sources_of([step.path, step.body]) & records.keys()):
                    creation = records[name].step.creates
                    undo = creation.undo if creation else None
                    if undo and undo.method == "DELETE" and self._is_new("removal", action.operation, undo.operation):
                        yield Step(self._client.name("delete"), undo.operation, path=undo.path, after=[action.name])

    def _in_this_state(self, last: Step, kinds: dict[str, str], shared: set[str]) -> Iterator[Step]:
        """Each known write on the record that an action has just put into a new state, such as closed."""
        subjects = [name for name in kinds if name in sources_of(last.path)]
        if not subjects:
            return
        fields = self._client.graph.fields(self._client.graph.operations[last.operation])
        body = last.body if isinstance(last.body, dict) else {}
        state = tuple(
            str(body[f.name]) for f in fields if f.name in body and (f.schema.enum or f.schema.type == "boolean")
        )
        if last.method in ("PUT", "PATCH") and not state:
            return
        others = [name for name in reversed(kinds) if name not in subjects and name not in shared]
        for model, needed in list(self._models.values()):
            free = [*reversed(subjects), *others]
            names = {}
            for old in sorted(needed):
                new = next((name for name in free if kinds[name] == needed[old]), None)
                if new:
                    names[old] = new
                    free.remove(new)
            fits = len(names) == len(needed) and subjects[-1] in names.values()
            if fits and self._is_new("in state", last.operation, state, model.operation):
                step = replace(model, checks=[], creates=None, after=[]).renamed(names)
                yield replace(step, name=self._client.name("then"), after=[last.name])

    def _variations(self, last: Step, kinds: dict[str, str]) -> Iterator[list[Step]]:
        """The same request again, and with one record in two roles."""
        has_set_up = bool(sources_of([last.path, last.body]))
        if self._is_new("again", last.operation, frozenset(last.headers), last.user):
            yield [self._retry(last) for _ in range(_REPEATS if has_set_up else 1)]
        body = last.body if isinstance(last.body, dict) else {}
        named = [(key, value) for key, value in [*last.path.items(), *body.items()] if is_ref(value)]
        for (_, one), (key, other) in combinations(named, 2):
            [kind, other_kind] = [{kinds.get(name) for name in sources_of(value)} for value in (one, other)]
            if key in body and kind == other_kind and any(kind) and self._is_new("itself", last.operation, key):
                yield [replace(self._copy(last), body=body | {key: one})]

    def _copy(self, step: Step) -> Step:
        return replace(step, name=self._client.name("again"), checks=[], creates=None, after=[*step.after, step.name])

    def _retry(self, step: Step) -> Step:
        """With the very same headers, as after a lost answer."""
        headers = {name: ref(at(f"{step.name}.request.headers", [name])) for name in step.headers}
        body = step.body
        if headers and isinstance(body, dict) and not is_ref(body):
            body = {
                key: ref(at(f"{step.name}.request.body", [key])) if is_ref(old) and not sources_of(old) else old
                for key, old in body.items()
            }
        return replace(self._copy(step), headers=headers, body=body)
