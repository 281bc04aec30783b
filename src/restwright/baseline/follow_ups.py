"""Requests that cost no set-up, because they use an episode's records before those are removed.

A probe sends only what it can judge. A baseline needs no judge, so any new answer is worth having.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from restwright.baseline.observation import sources_of
from restwright.discovery import Client
from restwright.runner import Outcome
from restwright.scenario import Creation, Step, at, is_ref, ref
from restwright.spec import Operation, Parameter
from restwright.spec.model import VARIABLE
from restwright.words import noun, words

_MOST_LOOKS = 6
_MOST_FILTERS = 5
_REPEATS = 3
View = tuple[Operation, dict[str, Any]]  # a read, and its path


class FollowUps:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._done: set[Hashable] = set()

    def _is_new(self, *what: Hashable) -> bool:
        is_new = what not in self._done
        self._done.add(what)
        return is_new

    def writes(self, sent: list[Outcome], everything: list[Outcome]) -> Iterator[list[Step]]:
        """Series of writes, each of which ends at its first refusal. They vary the last action that succeeded."""
        done = [outcome for outcome in sent if outcome.ok and outcome.step.effect.kind != "read"]
        if not done or done[-1].step.method != "POST" or done[-1].kept or done[-1].step.copies > 1:
            return
        last = done[-1].step
        if any(one.kept and one.name in sources_of(last.path) for one in everything) and not last.creates:
            return  # it would change a fixture that other episodes share
        has_set_up = bool(sources_of([last.path, last.body]))
        if self._is_new("again", last.operation, frozenset(last.headers), last.user):
            yield [self._retry(last) for _ in range(_REPEATS if has_set_up else 1)]
        kinds = {one.name: one.step.creates.kind for one in everything if one.step.creates}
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

    def reads(self, sent: list[Outcome], everything: list[Outcome]) -> Iterator[Step]:
        """A write may show its effect only elsewhere, so after a new kind of write the records involved are read."""
        writes = [outcome for outcome in sent if outcome.step.effect.kind != "read"]
        if not writes:
            return
        last = writes[-1]
        records = [one for one in reversed(everything) if one.ok and one.own and one.step.creates]
        read_since = [(one.step.operation, one.step.path) for one in sent if one.serial > last.serial]
        before = next((write.step.operation for write in reversed(writes[:-1]) if write.ok), "")
        inputs = frozenset(last.step.body) if last.ok and isinstance(last.step.body, dict) else None
        views = [(view, is_item) for record in records for view, is_item in self._views(record.step.creates)]
        looks = 0
        for (read, path), is_item in sorted(views, key=lambda pair: not pair[1]):
            detail = (before, inputs) if is_item else ()
            is_due = looks < _MOST_LOOKS and (is_item or last.ok)
            if (
                is_due
                and self._is_new(read.name, last.step.operation, last.status, *detail)
                and (read.name, path) not in read_since
            ):
                looks += 1
                yield self._read(read, path, {})
        yield from self._filters([write for write in writes if write.ok], records)

    def _filters(self, writes: list[Outcome], records: list[Outcome]) -> Iterator[Step]:
        """Each list under each filter, set to a record's own value, after each kind of write to that record."""
        filters = 0
        for record in records:
            about = [one for one in writes if one is record or record.name in sources_of(one.step.path)]
            for (read, path), _ in self._views(record.step.creates) if about else ():
                for parameter in read.parameters:
                    value = _value_for(parameter, record) if parameter.location == "query" else None
                    if (
                        value
                        and filters < _MOST_FILTERS
                        and self._is_new(read.name, parameter.name, about[-1].step.operation)
                    ):
                        filters += 1
                        yield self._read(read, path, {parameter.name: value})

    def _read(self, read: Operation, path: dict[str, Any], query: dict[str, Any]) -> Step:
        return replace(self._client.blank(read).step, path=path, query=query)

    def _views(self, creation: Creation | None) -> Iterator[tuple[View, bool]]:
        """The record's list and the reads at or below its address, each with whether it reads the record itself."""
        if creation is None or not creation.location:
            return
        home = VARIABLE.sub("{}", creation.location).rstrip("/")
        keys = [creation.path.get(name) for name in VARIABLE.findall(creation.location)]
        for read in self._client.graph.operations.values():
            if read.method != "GET" or not self._client.works(read):
                continue
            shape = VARIABLE.sub("{}", read.path).rstrip("/")
            is_below = f"{shape}/".startswith(f"{home}/") and len(read.variables) == len(keys)
            needs_input = any(p.required and p.location != "path" for p in read.parameters)
            if (is_below or shape == home.rpartition("/")[0]) and not needs_input:
                yield (read, dict(zip(read.variables, keys, strict=False))), shape == home


def _value_for(parameter: Parameter, record: Outcome) -> dict[str, str] | None:
    """The record's field that a parameter is named after, as `price` in `max_price` or `shop_id` in `shop`."""
    name = f"_{noun(parameter.name)}_"
    shown = record.body if isinstance(record.body, dict) else {}
    for field in sorted(shown, key=len, reverse=True):
        stem = noun(field).removesuffix("_id").removesuffix("_at")
        is_scalar = isinstance(shown[field], str | int | float)
        if is_scalar and words(field) != ("id",) and f"_{stem}_" in name and parameter.schema.type != "array":
            return ref(at(f"{record.name}.body", [field]))
    return None
