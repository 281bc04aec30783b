"""Reading the answers of a sequence in order, each in the light of those before it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from restwright.baseline import places
from restwright.baseline.reading import Context, Reader, Reading
from restwright.baseline.symbols import Symbols
from restwright.readers.lists import is_paging
from restwright.readers.selectors import takes_a_key
from restwright.runner import Outcome
from restwright.runner.content import leaves
from restwright.scenario import MISSING, Step
from restwright.scenario.language import expressions_in, names
from restwright.spec import Api


@dataclass
class Observation:
    outcome: Outcome
    readings: dict[str, Reading]
    is_own: bool  # the request is about records of the sequence, and not about the service's data as a whole
    symbols: Symbols
    write_only: Collection[str]  # the inputs that the document says no answer shows


def status_of(outcome: Outcome) -> int | str:
    return f"{outcome.status}, refused" if outcome.refused and outcome.status < 300 else outcome.status


def sources_of(value: Any) -> set[str]:
    """The steps that a value of a request is taken from."""
    return {name for expression in expressions_in(value) for name in names(expression)}


@lru_cache(maxsize=1)
def _write_only(api: Api) -> frozenset[str]:
    bodies = (operation.body.schema for operation in api.operations.values() if operation.body)
    fields = (field for body in bodies for field in body.properties.items())
    return frozenset(name for name, schema in fields if schema.get("writeOnly") or schema.get("format") == "password")


def _holds(item: Any, asked: Any) -> bool:
    if isinstance(asked, str) and not asked.isdecimal():
        return asked.lower() in str(item).lower()
    return str(asked) in map(str, leaves(item))


class Observer:
    """Reads the answers of one playing of a sequence, in order."""

    def __init__(
        self, api: Api, base_path: str, catalogues: Collection[str], most_others: int = 25, shift: int = 0
    ) -> None:
        prefix = re.compile(rf"(^|(?<=\{{origin}})){re.escape(base_path)}(?=/|$)") if base_path else None
        self._context = Context(api, prefix, catalogues, most_others, shift)
        self._symbols = self._context.symbols
        self._own_steps: set[str] = set()
        self._numbers: dict[tuple[str, str, str], Reading] = {}  # the latest, by user, address and place

    def observe(self, outcome: Outcome, borrows: bool = False) -> Observation:
        is_own = self._is_own(outcome.step) or self._is_narrowed(outcome)
        status = Reading("status", outcome.status, f"{outcome.name}.status", status_of(outcome), borrows)
        readings = {places.STATUS: status}
        if outcome.exchange:
            self._symbols.take_in(outcome)
        successes = outcome.view.get("successes", 1)
        if outcome.step.copies > 1 and outcome.exchange:
            readings[places.SUCCESSES] = Reading("number", successes, f"{outcome.name}.successes", successes, borrows)
        # Of several copies that succeed, any may be the one whose answer is at hand.
        if outcome.exchange and outcome.status < 500 and successes <= 1:
            existing = borrows or not (is_own or outcome.refused)
            Reader(self._context, outcome, readings, borrows).read(existing)
            self._remember(outcome, readings)
        return Observation(outcome, readings, is_own, self._symbols, _write_only(self._context.api))

    def _is_own(self, step: Step) -> bool:
        if step.effect.kind == "create" or sources_of(step.path) & self._own_steps:
            self._own_steps.add(step.name)
            return True
        if step.creates:  # a list that gives a new record's key is not own, but what takes that key is
            self._own_steps.add(step.name)
        return False

    def _is_narrowed(self, outcome: Outcome) -> bool:
        """Whether a query leaves of a list only what belongs to the sequence, so that no other data has a say."""
        step = outcome.step
        items = outcome.view.get("items")
        if not outcome.ok or items is None:
            return False
        for parameter in self._context.api.operations[step.operation].parameters:
            written = step.query.get(parameter.name)
            is_cursor = is_paging(parameter) or takes_a_key(parameter.name, parameter.schema)
            if is_cursor or not sources_of(written) & self._own_steps:
                continue
            asked = list(leaves([outcome.view["request"]["query"][parameter.name]]))
            if len(asked) == 1 and self._symbols.is_mark(asked[0]) and all(_holds(item, asked[0]) for item in items):
                return True
        return False

    def _remember(self, outcome: Outcome, readings: dict[str, Reading]) -> None:
        """Relate each number to the last reading of it."""
        assert outcome.exchange
        for place, reading in readings.items():
            if reading.kind != "number" or reading.value is MISSING or places.is_about_list(place):
                continue
            key = (outcome.step.user, f"{outcome.step.method} {outcome.exchange.url}", place)
            if earlier := self._numbers.get(key):
                step = earlier.expression.removeprefix("find(").partition(".")[0]
                reading.relations = {*reading.relations, f"{round(reading.raw - earlier.raw, 6):+g} since {step}"}
            self._numbers[key] = reading
