"""Reads that show what an episode did to its records, before those are removed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, permutations
from typing import Any

from restwright.baseline.novelty import Novelty
from restwright.baseline.observation import sources_of
from restwright.discovery import Client
from restwright.runner import Outcome
from restwright.scenario import Creation, Step, at, ref
from restwright.spec import Operation, Parameter
from restwright.spec.model import VARIABLE
from restwright.words import noun, words

_MOST_LOOKS = 6
_MOST_FILTERS = 5
View = tuple[Operation, dict[str, Any]]  # a read, and its path


class FurtherReads:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._is_new = Novelty().is_new

    def after(self, sent: list[Outcome], everything: list[Outcome]) -> Iterator[Step]:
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
        yield from islice(self._filter_pairs(records), _MOST_FILTERS)

    def _filter_pairs(self, records: list[Outcome]) -> Iterator[Step]:
        """One filter that lets a record in, and one that must keep it out."""
        for record in records:
            for (read, path), _ in self._views(record.step.creates):
                values = {p: _value_for(p, record) for p in read.parameters if p.location == "query"}
                filters = {parameter: value for parameter, value in values.items() if value}
                for letting, barring in permutations(filters, 2):
                    own = record.value(filters[barring]["$"])
                    others = [member for member in barring.schema.enum if member not in (own, None)]
                    if others and self._is_new(read.name, letting.name, barring.name, "pair"):
                        yield self._read(read, path, {letting.name: filters[letting], barring.name: others[-1]})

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
                        if "second" in self._client.roles and not path and self._is_new(read.name, parameter.name):
                            yield replace(self._read(read, path, {parameter.name: value}), user="second")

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
