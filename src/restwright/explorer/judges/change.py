"""How a record differs after a write."""

import re
from dataclasses import dataclass
from typing import Any

from restwright.explorer.records import Look, Move, Record
from restwright.explorer.world import World
from restwright.readers.prose.names import is_id, moves_by_itself, only_grows
from restwright.readers.terms import is_moment
from restwright.scenario import MISSING
from restwright.scenario.sameness import same

_EARLIEST_TIME = 10**9  # in seconds since 1970
_DECIMAL = re.compile(r"-?[0-9]{1,30}\.[0-9]+")


@dataclass(eq=False)
class Change:
    move: Move
    record: Record
    before: Look | None  # None for a record that the write made
    after: Look
    fields: list[str]  # those that differ, but for the ones that move by themselves

    @property
    def is_removal(self) -> bool:
        return bool(self.before and self.before.data and self.after.absent)

    @property
    def has_effect(self) -> bool:
        return self.before is None or bool(self.fields) or self.is_removal

    def old(self, name: str) -> Any:
        return self.before.data.get(name) if self.before else None

    def new(self, name: str) -> Any:
        return self.after.data.get(name)

    @property
    def both_show(self) -> str:
        return f"{self.before.shows} and {self.after.shows}" if self.before else self.after.shows

    def kept(self, name: str) -> str:
        """The expression that says that a field has its old value."""
        assert self.before
        now, then = self.after.of(name), self.before.of(name)
        if _holds_objects(self.old(name)) and type(self.old(name)) is type(self.new(name)):
            moving = sorted(_moving_names(self.old(name)))
            return f"changed({{{name!r}: {now}}}, {{{name!r}: {then}}}, {moving!r}) == []"
        return f"{now} == {then}"


def change_of(world: World, move: Move, record: Record, before: Look | None, after: Look) -> Change:
    fields = differences(world, record, before.data, after.data) if before and before.data and after.data else []
    return Change(move, record, before, after, fields)


def differences(world: World, record: Record, one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    names = [name for name in one | other if one.get(name) != other.get(name)]
    return [name for name in names if is_steady(world, record, name) and not alike(one.get(name), other.get(name))]


def is_steady(world: World, record: Record, name: str) -> bool:
    """Whether only a write that is about a field should change it."""
    traits = world.client.memory.traits.get(record.resource)
    if name in world.experience.habits[record.resource].volatile or (traits and name in traits.volatile):
        return False
    return name in record.written or not moves_by_itself(name)


def amount(value: Any) -> float | None:
    """The number in a field, which may be written as text."""
    if type(value) in (int, float):
        return float(value) if abs(value) < 1e300 else None
    if isinstance(value, str) and "." in value[-4:] and _DECIMAL.fullmatch(value):
        return float(value)
    return None


def is_figure(name: str, value: Any) -> bool:
    """A number that measures something, unlike a key, a serial number or a version."""
    held = amount(value)
    if held is None or (held > _EARLIEST_TIME and is_moment(name)):
        return False
    return not (is_id(name) or only_grows(name) or moves_by_itself(name))


def is_empty(value: Any) -> bool:
    return value is None or value is MISSING or value in ("", [], {})


def alike(one: Any, other: Any) -> bool:
    """Equal but for the order of lists, and for fields that move by themselves."""
    if one == other or (is_empty(one) and is_empty(other)):
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        return all(alike(one.get(name), other.get(name)) for name in one | other if not moves_by_itself(name))
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(any(alike(ours, theirs) for theirs in other) for ours in one[:50])
    return not isinstance(one, str) and not isinstance(other, str) and type(one) is type(other) and same(one, other)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict) for item in value))


def _moving_names(value: Any) -> set[str]:
    if isinstance(value, dict):
        return set(filter(moves_by_itself, value)).union(*map(_moving_names, value.values()))
    return set().union(*map(_moving_names, value)) if isinstance(value, list) else set()
