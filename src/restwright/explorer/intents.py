"""Requests as the explorer thinks of them: apart from any one episode, so that they can be made again elsewhere."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, final

from restwright.discovery import Field
from restwright.scenario import MISSING, Role, is_ref
from restwright.spec import Operation

Place = tuple[str, ...]  # of an input, such as ("body", "lines")
Spot = tuple[str | int, ...]  # of a value inside an input, such as ("body", "lines", 1, "quantity")


@dataclass(frozen=True)
class Link:
    """Stands for the key of one of the episode's records, in the form that an input takes."""

    record: int
    input: Field
    at: str = ""  # which value of the record's creation it takes, where discovery had to find that out


@final
@dataclass(frozen=True)
class Intent:
    operation: Operation
    user: Role = "first"
    path: tuple[int, ...] = ()  # the records that the path names, the outermost first
    values: dict[Place, Any] = field(default_factory=dict)
    usual: tuple[Field, ...] = ()  # optional inputs that are sent with the value that discovery would give them
    choices: tuple[tuple[Place, str], ...] = ()  # the sort of value that was picked for each input
    prepared: bool = False  # what discovery found that the operation needs first is done first

    def links(self) -> Iterator[tuple[Spot, Link]]:
        for place, value in self.values.items():
            yield from ((spot, part) for spot, part in parts(value, place) if isinstance(part, Link))

    @property
    def records(self) -> list[int]:
        return list(dict.fromkeys([*self.path, *(link.record for _, link in self.links())]))

    def has_a_link_in(self, place: Place) -> bool:
        return any(spot[: len(place)] == place for spot, _ in self.links())

    def with_value(self, spot: Spot, value: Any) -> "Intent":
        """`MISSING` leaves the value out."""
        for place, old in self.values.items():
            if spot[: len(place)] == place:
                return replace(self, values=self.values | {place: _put(old, spot[len(place) :], value)})
        return replace(self, values=self.values | {tuple(map(str, spot)): value})

    def moved(self, numbers: dict[int, int]) -> "Intent":
        """The same request about other records. An input that names one without a counterpart is left out."""
        values = {
            place: with_links(value, lambda link: replace(link, record=numbers[link.record]))
            for place, value in self.values.items()
            if all(part.record in numbers for _, part in parts(value) if isinstance(part, Link))
        }
        return replace(self, path=tuple(numbers[n] for n in self.path if n in numbers), values=values)


@dataclass(frozen=True)
class Leg:
    """One write of a route, and the record that it made."""

    intent: Intent
    made: int | None


Route = tuple[Leg, ...]
"""Writes that once succeeded in this order, starting from nothing."""


def parts(value: Any, spot: Spot = ()) -> Iterator[tuple[Spot, Any]]:
    """A value and everything in it."""
    yield spot, value
    if isinstance(value, list):
        for index, child in enumerate(value):
            yield from parts(child, (*spot, index))
    elif isinstance(value, dict) and not is_ref(value):
        for key, child in value.items():
            yield from parts(child, (*spot, key))


def part_at(value: Any, spot: Spot) -> Any:
    for key in spot:
        if isinstance(value, dict):
            value = value.get(key, MISSING)
        elif isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value):
            value = value[key]
        else:
            return MISSING
    return value


def with_links(value: Any, convert: Callable[[Link], Any]) -> Any:
    if isinstance(value, Link):
        return convert(value)
    if isinstance(value, dict):
        return {key: with_links(child, convert) for key, child in value.items()}
    if isinstance(value, list):
        return [with_links(child, convert) for child in value]
    return value


def _put(holder: Any, spot: Spot, value: Any) -> Any:
    if not spot:
        return value
    key, rest = spot[0], spot[1:]
    if isinstance(key, int):
        items = list(holder) if isinstance(holder, list) and holder else [MISSING]
        index = min(key, len(items) - 1)
        items[index] = _put(items[index], rest, value)
        return [item for item in items if item is not MISSING]
    fields = dict(holder) if isinstance(holder, dict) and not is_ref(holder) else {}
    fields[key] = _put(fields.get(key), rest, value)
    return {name: child for name, child in fields.items() if child is not MISSING}


def last_name(spot: Spot) -> str:
    """The name of the innermost field on the way to a value."""
    return next((key for key in reversed(spot) if isinstance(key, str)), "")
