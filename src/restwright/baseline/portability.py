"""Making an episode's steps hold on another instance of the service.

A step may name what only this instance has: a record that the exploration left, or a random id of existing data. Such
a value is replaced by a read that finds it, or else the step is left out.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from restwright.baseline import places
from restwright.baseline.capture import Captured
from restwright.baseline.numbers import Numbers
from restwright.baseline.observation import sources_of
from restwright.baseline.surroundings import Look, has_other_records, is_writable, moved
from restwright.discovery import Graph, Resource
from restwright.readers.generated import holds_a_token, names_an_id
from restwright.runner import Outcome
from restwright.scenario import MISSING, Inconclusive, Step, evaluate, is_ref, ref
from restwright.scenario.language import expressions_in
from restwright.scenario.model import LOCATIONS
from restwright.words import noun

_OPEN_START = re.compile(r"^unique\('[%#](?=([^%#?^]*[%#?^]){6})")  # with enough to spare
_TEMPLATE = re.compile(r"unique\('([^']*)'\)")
_FEW_RANDOM = 2  # characters
_SURELY_ABSENT = 100_000  # an id this large is taken to name no record
_NOT_ITSELF = (0, 408, 429, 502, 503, 504)  # statuses that say nothing about the operation


class _Unportable(Exception):
    pass


@dataclass(eq=False)
class Portable:
    """A step as the baseline would keep it."""

    step: Step
    original: Outcome
    borrows: bool = False  # it names existing data
    consults: bool = False  # it names only records of a catalogue, which nothing has changed

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def writes(self) -> bool:
        return self.step.effect.kind != "read"

    @property
    def changes_state(self) -> bool:
        return self.writes and not self.original.refused


class Porter:
    def __init__(self, graph: Graph, captured: list[Captured], before: Look, after: Look, left_nothing: bool) -> None:
        self._graph = graph
        self._before = before
        self._outcomes = [outcome for episode in captured for outcome in episode.outcomes if outcome.exchange]
        self.unsettled = {name for name in before if has_other_records(before[name], after[name])}
        self.is_settled = left_nothing and not self.unsettled
        self._catalogues = {
            name
            for name in before
            if not is_writable(graph, graph.operations[name]) and not moved(before[name], after[name])
        }
        self._existing = _lasting_values(before, after)
        self._ours = {text for outcome in self._outcomes for text in _made_by(outcome)}
        self._damaged = {_address(outcome) for outcome in self._outcomes if _changes_existing(outcome)}
        self._reached = {outcome.step.operation for outcome in self._outcomes if outcome.ok}
        self._has_made_records = any(outcome.ok and outcome.step.creates for outcome in self._outcomes)
        self._numbers = Numbers(self._outcomes, self._ours)
        self._issued: dict[str, bool] = {}

    def port(self, episode: Captured) -> list[Portable]:
        """The episode after its fixtures and the reads that find existing data, without what cannot be carried over."""
        ported: dict[str, Portable] = {}
        own: set[str] = set()
        is_blurred = False  # copies have made several records, and which is which differs from one playing to the next
        for outcome in sorted([*episode.fixtures, *episode.outcomes], key=lambda outcome: outcome.serial):
            if is_blurred and outcome.step.effect.kind != "read":
                break
            is_blurred |= outcome.step.effect.kind == "create" and outcome.view.get("successes", 1) > 1
            if outcome.step.effect.kind == "create" or outcome.step.creates or sources_of(outcome.step.path) & own:
                own.add(outcome.name)
            try:
                ported[outcome.name] = self._port(outcome, ported, own)
            except _Unportable:
                continue
        return list(ported.values())

    def _port(self, outcome: Outcome, ported: dict[str, Portable], own: set[str]) -> Portable:
        step = outcome.step
        if not set(outcome.view.get("statuses", [outcome.status])).isdisjoint(_NOT_ITSELF):
            raise _Unportable
        after = [name for name in step.after if name in ported]
        finds = step.creates if step.effect.kind == "read" else None
        portable = Portable(replace(step, checks=[], creates=finds, status=None, after=after), outcome)
        for location in LOCATIONS:
            value = _with_steady_starts(getattr(step, location), outcome.view["request"][location])
            value = self._without_picks(value, portable, ported, own)
            value = self._without_literals(value, (location,), portable, ported)
            setattr(portable.step, location, value)
        if not portable.step.needs() <= ported.keys():
            raise _Unportable
        if portable.borrows and step.path and outcome.name not in own:
            is_damaged = any(f"{_address(outcome)}/".startswith(f"{address}/") for address in self._damaged)
            if is_damaged or portable.changes_state:
                raise _Unportable
        return portable

    def _without_picks(self, value: Any, portable: Portable, ported: dict[str, Portable], own: set[str]) -> Any:
        """What is picked from a list that piles up is another record each time, so that very record is named."""
        if isinstance(value, list):
            return [self._without_picks(child, portable, ported, own) for child in value]
        if not isinstance(value, dict):
            return value
        if not is_ref(value):
            return {key: self._without_picks(child, portable, ported, own) for key, child in value.items()}
        expression, sources = value["$"], sources_of(value)
        if not sources <= ported.keys():
            raise _Unportable
        reads = [ported[name] for name in sources if not ported[name].writes and f"{name}.request" not in expression]
        if not reads or sources & own:
            return value
        is_from_a_catalogue = all(read.step.operation in self._catalogues for read in reads)
        if portable.writes and is_from_a_catalogue and value not in portable.step.path.values():
            portable.consults = True
            return value
        portable.borrows = True
        if not any(read.step.operation in self.unsettled for read in reads):
            return value
        picked = _value_of(expression, *(ported[name].original for name in sources))
        if str(picked) not in self._existing:
            raise _Unportable
        return picked

    def _without_literals(
        self, value: Any, place: tuple[str, ...], portable: Portable, ported: dict[str, Portable]
    ) -> Any:
        if is_ref(value) or isinstance(value, bool):
            return value
        if isinstance(value, dict):
            return {key: self._without_literals(child, (*place, key), portable, ported) for key, child in value.items()}
        if isinstance(value, list):
            return [self._without_literals(child, place, portable, ported) for child in value]
        if isinstance(value, str) and not value.isdecimal():
            return self._text(value, place, portable, ported)
        if isinstance(value, int | str) and 0 < int(str(value)[:20]) < _SURELY_ABSENT:
            self._check_number(str(value), place, portable)
        elif str(value) in self._ours:
            raise _Unportable
        return value

    def _text(self, text: str, place: tuple[str, ...], portable: Portable, ported: dict[str, Portable]) -> Any:
        if text in self._ours:
            raise _Unportable
        found = self._existing.get(text)
        if holds_a_token(text) and (found or self._was_issued(text)):
            if not found:
                raise _Unportable
            read = self._before[found[0][0]].outcome
            ported.setdefault(read.name, Portable(replace(read.step, checks=[], status=None), read))
            portable.borrows = True
            return ref(found[0][1])
        if self._names_a_record(place, portable.step):
            portable.borrows |= bool(found) or (portable.original.ok and portable.step.effect.kind != "create")
        return text

    def _check_number(self, text: str, place: tuple[str, ...], portable: Portable) -> None:
        """On another instance, a small number may be the id of a record that the replay itself has made."""
        if not self._names_a_record(place, portable.step):
            if place[0] == "body" and portable.step.operation not in self._reached and self._has_made_records:
                raise _Unportable  # nothing has shown what its inputs mean
            if self._numbers.may_be_a_key(place[-1]):
                raise _Unportable
            return
        portable.borrows = True
        resource = self._resource_at(place, portable.step)
        if resource is None:
            if self._has_made_records:
                raise _Unportable
            return
        listing = resource.listing.name if resource.listing else None
        key_names = ("id", noun(place[-1]), f"{resource.name}_id")
        for read, expression in self._existing.get(text, ()):
            if read == listing and noun(expression.rpartition(".")[2]) in key_names:  # not the id of what it refers to
                return
        if resource.creators or not (self.is_settled or (listing in self._before and listing not in self.unsettled)):
            raise _Unportable

    def _names_a_record(self, place: tuple[str, ...], step: Step) -> bool:
        if place[0] == "path":
            parameter = self._graph.operations[step.operation].parameter("path", place[-1])
            return not (parameter and parameter.schema.enum)
        return names_an_id(place[-1]) or self._resource_at(place, step) is not None

    def _resource_at(self, place: tuple[str, ...], step: Step) -> Resource | None:
        operation = self._graph.operations[step.operation]
        if place[0] == "path":
            return next((slot.resource for slot in self._graph.slots[operation] if place[-1] in slot.variables), None)
        for field, resource in self._graph.references(operation).items():
            if field.place == place:
                return resource
        outer = next((field for field in self._graph.fields(operation) if field.place == place[:-1]), None)
        return self._graph.nested_references(operation, outer).get(place[-1]) if outer else None

    def _was_issued(self, text: str) -> bool:
        """Whether the service showed this value before any request held it."""
        if text not in self._issued:
            self._issued[text] = False
            for outcome in self._outcomes:
                assert outcome.exchange
                if text in str(outcome.view["request"]):
                    break
                if text in outcome.exchange.text or text in str(outcome.exchange.headers):
                    self._issued[text] = True
                    break
        return self._issued[text]


def _with_steady_starts(written: Any, sent: Any) -> Any:
    """Whether a random value begins with a letter, a digit or a zero may decide its answer, so that is fixed.

    One with little randomness, such as a price, is fixed whole: two playings would often agree in it by chance.
    """
    if is_ref(written):
        template = _TEMPLATE.fullmatch(written["$"])
        if template and sum(map(template[1].count, "%#?^")) <= _FEW_RANDOM:
            return sent
        return ref(_OPEN_START.sub(lambda _: f"unique('{str(sent)[0]}", written["$"]))
    if isinstance(written, dict) and isinstance(sent, dict):
        return {key: _with_steady_starts(child, sent.get(key)) for key, child in written.items()}
    if isinstance(written, list) and isinstance(sent, list) and len(written) == len(sent):
        return list(map(_with_steady_starts, written, sent))
    return written


def _lasting_values(before: Look, after: Look) -> dict[str, list[tuple[str, str]]]:
    """The texts and ids of existing data that the exploration left alone, each with its reads and expressions."""
    values: dict[str, list[tuple[str, str]]] = {}
    for name, observation in before.items():
        later = after[name].readings
        for place, reading in observation.readings.items():
            is_key = reading.kind == "text" or (reading.kind == "number" and names_an_id(places.field_name(place)))
            if is_key and reading.expression and place in later and later[place].raw == reading.raw:
                values.setdefault(str(reading.raw), []).append((name, reading.expression))
    return values


def _made_by(outcome: Outcome) -> Iterator[str]:
    """The keys that a step was given for its record, and the unique values that it sent."""
    step = outcome.step
    keys = step.creates.keys if step.creates and outcome.ok else []
    for expression in expressions_in(keys):
        if ".request." not in expression:
            yield str(_value_of(expression, outcome))
    for location in LOCATIONS:
        yield from _uniques(getattr(step, location), outcome.view["request"][location])


def _value_of(expression: str, *outcomes: Outcome) -> Any:
    try:
        return evaluate(expression, {outcome.name: outcome.view for outcome in outcomes})
    except Inconclusive:
        return MISSING


def _uniques(written: Any, sent: Any) -> Iterator[str]:
    if is_ref(written):
        if "unique(" in written["$"] and is_ref(_with_steady_starts(written, sent)):
            yield str(sent)
    elif isinstance(written, dict) and isinstance(sent, dict):
        for key, child in written.items():
            yield from _uniques(child, sent.get(key))


def _changes_existing(outcome: Outcome) -> bool:
    return outcome.ok and not outcome.own and outcome.step.effect.kind == "change" and bool(outcome.step.path)


def _address(outcome: Outcome) -> str:
    """Of the outermost record that a request names."""
    assert outcome.exchange
    segments = outcome.step.template.split("/")
    variables = [index for index, segment in enumerate(segments) if "{" in segment]
    below = len(segments) - 1 - variables[0] if variables else 0
    return outcome.exchange.url.partition("?")[0].rsplit("/", below)[0]
