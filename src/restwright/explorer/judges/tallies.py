"""A figure that counts or adds up a list goes on doing so.

Which figure follows which list is learned: it has matched several different values. When it then does not, the
judge looks for an innocent reason, such as that only some of the items count, and asks only if it finds none.
"""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.intents import Spot
from restwright.explorer.judges.change import amount
from restwright.explorer.judges.states import abstract
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.readers.prose import names
from restwright.scenario import at
from restwright.spec import Operation

_MAX_FIGURES = 16
_MAX_ROWS = 80
_MEMORY = 16  # observations of one figure beside one list
_MAX_KINDS = 5  # values of a field that may each count, not count, or count against


@dataclass
class Holder:
    """An object with figures in it."""

    operation: Operation
    expression: str
    data: dict[str, Any]


@dataclass
class Rows:
    """A whole list."""

    key: Hashable
    label: str
    expression: str
    items: list[dict[str, Any]]
    given: str


@dataclass(frozen=True)
class Law:
    measure: str  # count, sum or mean
    of: str = ""
    where: tuple[str, str] | None = None

    def value(self, items: list[dict[str, Any]]) -> float | None:
        chosen = [item for item in items if item.get(self.where[0]) == self.where[1]] if self.where else items
        if self.measure == "count":
            return len(chosen)
        total = sum(amount(item.get(self.of)) or 0 for item in chosen)
        return total if self.measure == "sum" else total / len(chosen) if chosen else None

    def fits(self, figure: float, items: list[dict[str, Any]]) -> bool:
        expected = self.value(items)
        return abs(figure - (expected or 0)) <= self.tolerance

    @property
    def tolerance(self) -> float:
        return 0.051 if self.measure == "mean" else 0.011

    def expression(self, rows: str) -> str:
        where = f" if {at('item', self.where[:1])} == {self.where[1]!r}" if self.where else ""
        count = f"len([item for item in {rows}{where}])"
        total = f"sum(number({at('item', [self.of])} or 0) for item in {rows}{where})"
        return {"count": count, "sum": total, "mean": f"{total} / max({count}, 1)"}[self.measure]


@dataclass
class _Observation:
    figure: float
    items: list[dict[str, Any]]
    holder: dict[str, Any]


@dataclass
class _History:
    seen: deque[_Observation] = field(default_factory=lambda: deque(maxlen=_MEMORY))
    matched: dict[Law, Counter[float]] = field(default_factory=dict)
    total: int = 0


def embedded_rows(holder: Holder) -> Iterator[Rows]:
    for name, value in holder.data.items():
        if isinstance(value, list) and all(isinstance(item, dict) for item in value):
            yield Rows((holder.operation, name), name, at(holder.expression, [name]), value, "true")


def judge_tallies(world: World, holder: Holder, lists: list[Rows]) -> None:
    for spot, figure in list(_figures(holder.data, ()))[:_MAX_FIGURES]:
        for rows in lists:
            key = ("tally", holder.operation, spot, rows.key)
            if len(rows.items) > _MAX_ROWS or not (rows.items or (figure and key in world.experience.notes)):
                continue
            history = world.experience.notes.setdefault(key, _History())
            if history.total < 12 or history.matched or effects.counts(str(spot[-1]), rows.label):
                _observe(world, history, holder, spot, rows, _Observation(figure, rows.items, holder.data))


def _figures(data: dict[str, Any], place: Spot) -> Iterator[tuple[Spot, float]]:
    for name, value in data.items():
        held = amount(value)
        if held is not None and not (names.is_id(name) or names.moves_by_itself(name) or names.only_grows(name)):
            yield (*place, name), held
        elif isinstance(value, dict) and len(place) < 2 and "id" not in value:
            yield from _figures(value, (*place, name))


def _laws(name: str, items: list[dict[str, Any]]) -> Iterator[Law]:
    numbers = [key for key, value in items[0].items() if amount(value) is not None and not names.is_id(key)]
    states = {
        (key, value) for item in items for key, value in item.items() if isinstance(value, str) and len(value) < 20
    }
    for where in (None, *sorted(state for state in states if effects.counts_state(name, state[1]))):
        yield Law("count", where=where)
        yield from (Law("sum", key, where) for key in numbers[:6])
    if effects.is_mean(name):
        yield from (Law("mean", key) for key in numbers[:6])


def _observe(world: World, history: _History, holder: Holder, spot: Spot, rows: Rows, now: _Observation) -> None:
    name = str(spot[-1])
    if any(old.figure == now.figure and old.items == now.items for old in history.seen):
        return
    history.seen.append(now)
    history.total += 1
    for law in _laws(name, now.items) if now.items else ():
        if now.figure and law.fits(now.figure, now.items):
            history.matched.setdefault(law, Counter())[now.figure] += 1
    is_named = effects.counts(name, rows.label)
    laws = [law for law in history.matched if _is_established(law, history, is_named)]
    if is_named and not laws and history.total >= 5:
        laws = [Law("count")]
    if not laws or any(law.fits(now.figure, now.items) for law in laws):
        return
    if any(all(law.fits(old.figure, old.items) for old in history.seen) for law in history.matched):
        return
    law = laws[-1]
    if _only_some_count(law, history) or _is_unprecedented(law, history, now, name, is_named):
        return
    what = {"count": "number", "sum": f"sum of the {law.of}", "mean": f"mean {law.of}"}[law.measure]
    which = f" whose {law.where[0]} is {law.where[1]}" if law.where else ""
    accuse(
        world,
        "wrong-tally",
        f"abs(number({at(holder.expression, spot)}) - {law.expression(rows.expression)}) <= {law.tolerance}",
        f"{name} differs from the {what} of the {rows.label.replace('_', ' ')}{which}, which it should follow.",
        given=rows.given,
        ground="guess",
        blame=holder.operation,
        field=name,
    )


def _is_established(law: Law, history: _History, is_named: bool) -> bool:
    matches = history.matched[law]
    if law.where or law.measure == "mean" or (is_named and law.measure == "count"):
        return matches.total() >= 2
    is_varied = len(matches) >= 3 or (len(matches) == 2 and matches.total() >= 5)
    return is_varied and matches.total() >= 0.6 * history.total


def _only_some_count(law: Law, history: _History) -> bool:
    """Whether the figure has always followed the items of some kinds, or added some and subtracted others."""
    items = [item for old in history.seen for item in old.items]
    for name in dict.fromkeys(key for item in items[:5] for key in item):
        kinds = list(dict.fromkeys(abstract(item.get(name)) for item in items))
        if not 1 <= len(kinds) <= _MAX_KINDS or (law.where and name == law.where[0]):
            continue
        shares = [[[i for i in old.items if abstract(i.get(name)) == kind] for kind in kinds] for old in history.seen]
        if law.measure == "mean":
            for chosen in product((1, 0), repeat=len(kinds)):
                parts = ([i for part, on in zip(share, chosen, strict=True) if on for i in part] for share in shares)
                if all(law.fits(old.figure, part) for old, part in zip(history.seen, parts, strict=True)):
                    return True
            continue
        values = [[law.value(part) or 0 for part in share] for share in shares]
        for weights in product((1, 0, -1) if law.measure == "sum" else (1, 0), repeat=len(kinds)):
            sums = (sum(weight * value for weight, value in zip(weights, row, strict=True)) for row in values)
            if all(abs(old.figure - total) <= law.tolerance for old, total in zip(history.seen, sums, strict=True)):
                return True
    return False


def _is_unprecedented(law: Law, history: _History, now: _Observation, name: str, is_named: bool) -> bool:
    """Whether something is so now that never was while the law held, such as a discount."""
    held = [old for old in history.seen if old.figure and law.fits(old.figure, old.items)]
    if not held:
        return not is_named
    if law.where or law.measure == "mean":
        return False
    known = {(key, abstract(value)) for old in held for item in old.items for key, value in item.items()}
    if any((key, abstract(value)) not in known for item in now.items for key, value in item.items()):
        return True
    if law.measure == "count":
        return False
    known = {(key, abstract(value)) for old in held for key, value in old.holder.items()}
    features = [(key, abstract(value)) for key, value in now.holder.items() if not isinstance(value, list)]
    return any(feature not in known for feature in features if feature[0] != name)
