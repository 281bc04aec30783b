"""Reading the answers of a sequence in order, each in the light of those before it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from restwright.baseline import places
from restwright.baseline.reading import Context, Reader, Reading
from restwright.baseline.symbols import Symbols
from restwright.runner import Outcome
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


class Observer:
    """Reads the answers of one playing of a sequence, in order."""

    def __init__(self, api: Api, base_path: str, catalogues: Collection[str], most_others: int = 25) -> None:
        prefix = re.compile(rf"(^|(?<=\{{origin}})){re.escape(base_path)}(?=/|$)") if base_path else None
        self._context = Context(api, prefix, catalogues, most_others)
        self._symbols = self._context.symbols
        self._own_steps: set[str] = set()
        self._numbers: dict[tuple[str, str, str], Reading] = {}  # the latest, by user, address and place

    def observe(self, outcome: Outcome, borrows: bool = False) -> Observation:
        is_own = self._is_own(outcome.step)
        status = Reading("status", outcome.status, f"{outcome.name}.status", status_of(outcome), borrows)
        readings = {places.STATUS: status}
        if outcome.exchange:
            self._symbols.take_in(outcome)
        if outcome.exchange and outcome.status < 500:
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
