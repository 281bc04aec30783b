"""A figure that counts or adds up a list goes on doing so.

Which figure follows which list is learned: it has matched several different values, or its name says so. When it
then does not match, the judge looks for an innocent reason, such as that only some of the items count, and asks only
if it finds none.
"""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import product
from operator import mul
from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.judges.change import amount, is_figure
from restwright.explorer.judges.states import abstract
from restwright.explorer.sights import Sight
from restwright.explorer.world import World
from restwright.readers import terms
from restwright.scenario import at
from restwright.spec import Operation
from restwright.words import words

Item = dict[str, Any]
_MAX_FIGURES = 20
_MAX_ROWS = 200
_MEMORY = 16  # observations of one figure beside one list
_PATIENCE = 12  # observations without a match, after which a figure is taken to have nothing to do with a list
_MAX_KINDS = 5  # values of a field that may each count, not count, or count against


@dataclass
class Holder:
    """An object with figures in it."""

    operation: Operation
    expression: str
    data: Item


@dataclass
class _Figure:
    name: str
    expression: str
    value: float


@dataclass
class _Rows:
    """A whole list."""

    key: Hashable
    label: str
    expression: str
    items: list[Item]
    given: str = ""
    is_summed_up: bool = False  # the holder is a view of this very list, as `/tasks/stats` is of `/tasks`


@dataclass(frozen=True)
class _Law:
    measure: str  # count, sum or mean
    of: str = ""
    where: tuple[str, str] | None = None

    @property
    def tolerance(self) -> float:
        return 0.051 if self.measure == "mean" else 0.011

    def value(self, items: list[Item]) -> float:
        chosen = [item for item in items if item.get(self.where[0]) == self.where[1]] if self.where else items
        if self.measure == "count":
            return len(chosen)
        total = sum(amount(item.get(self.of)) or 0 for item in chosen)
        return total if self.measure == "sum" else total / max(len(chosen), 1)

    def fits(self, figure: float, items: list[Item]) -> bool:
        return abs(figure - self.value(items)) <= self.tolerance

    def expression(self, rows: str) -> str:
        where = f" if {at('item', self.where[:1])} == {self.where[1]!r}" if self.where else ""
        count = f"len([item for item in {rows}{where}])"
        total = f"sum(number({at('item', [self.of])} or 0) for item in {rows}{where})"
        return {"count": count, "sum": total, "mean": f"{total} / max({count}, 1)"}[self.measure]

    def in_words(self, label: str) -> str:
        what = {"count": "number", "sum": f"sum of the {self.of}", "mean": f"mean {self.of}"}[self.measure]
        which = f" whose {self.where[0]} is {self.where[1]}" if self.where else ""
        return f"the {what} of the {label.replace('_', ' ')}{which}"


@dataclass
class _Observation:
    figure: float
    items: list[Item]
    holder: Item


@dataclass
class _History:
    seen: deque[_Observation] = field(default_factory=lambda: deque(maxlen=_MEMORY))
    matched: dict[_Law, Counter[float]] = field(default_factory=dict)
    total: int = 0


def judge_figures(world: World, own: Holder | None, sights: list[Sight]) -> None:
    """The figures of a record and of its views, against the lists in them and beside them."""
    holders = [own] if own else []
    for sight in sights:
        is_page = sight.listing is not None and (sight.listing.size or sight.listing.paging.kind != "none")
        if isinstance(sight.outcome.body, dict) and not is_page:
            holders.append(Holder(sight.operation, f"{sight.name}.body", sight.outcome.body))
    for holder in holders:
        lists = [*_lists_in(holder), *_lists_beside(holder, sights)]
        for figure in list(_figures(holder.data, holder.expression))[:_MAX_FIGURES] if lists else ():
            for rows in lists:
                _observe(world, holder, figure, rows)


def _lists_in(holder: Holder) -> Iterator[_Rows]:
    for name, value in holder.data.items():
        if _is_rows(value):
            yield _Rows((holder.operation, name), name, at(holder.expression, [name]), value)


def _lists_beside(holder: Holder, sights: list[Sight]) -> Iterator[_Rows]:
    for sight in sights:
        if sight.is_complete and _is_rows(sight.items) and sight.operation is not holder.operation:
            path = sight.operation.path.rstrip("/")
            is_summed_up = holder.operation.path.rpartition("/")[0] == path and not holder.operation.path.endswith("}")
            label, name = path.rpartition("/")[2], sight.name
            yield _Rows(sight.operation, label, f"{name}.items", sight.items, sight.complete, is_summed_up)


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and len(value) <= _MAX_ROWS and all(isinstance(item, dict) for item in value)


def _figures(data: Item, expression: str, depth: int = 0) -> Iterator[_Figure]:
    for name, value in data.items():
        here = at(expression, [name])
        if is_figure(name, value):
            yield _Figure(name, here, amount(value) or 0)
        elif isinstance(value, dict) and depth < 2 and "id" not in value:
            yield from _figures(value, here, depth + 1)
        elif _is_rows(value) and value and "id" not in value[0] and len(value[0]) <= 4:
            yield from _grouped_figures(value, here)


def _grouped_figures(rows: list[Item], expression: str) -> Iterator[_Figure]:
    """As in `[{"status": "open", "count": 3}]`."""
    for row in rows[:8]:
        groups = [(key, value) for key, value in row.items() if isinstance(value, str) and amount(value) is None]
        for name, value in row.items() if len(groups) == 1 else ():
            if is_figure(name, value):
                key, word = groups[0]
                here = at(f"find({expression}, {key!r}, {word!r})", [name])
                yield _Figure(f"{word} {name}", here, amount(value) or 0)


def _laws(name: str, items: list[Item]) -> Iterator[_Law]:
    numbers = [key for key, value in items[0].items() if is_figure(key, value)][:6]
    for where in (None, *_states_named(name, items)):
        yield _Law("count", where=where)
        yield from (_Law("sum", key, where) for key in numbers)
    if terms.is_mean(name):
        yield from (_Law("mean", key) for key in numbers if set(words(key)) & set(words(name)))


def _states_named(name: str, items: list[Item]) -> list[tuple[str, str]]:
    """The fields and values that a figure such as `open_count` is named after."""
    short = {
        (key, value) for item in items for key, value in item.items() if isinstance(value, str) and len(value) < 20
    }
    return sorted(pair for pair in short if terms.is_about_state(name, pair[1]))


def _named_law(figure: _Figure, rows: _Rows) -> _Law | None:
    """What the figure's name alone says that it counts."""
    if terms.counts(figure.name, rows.label) or (rows.is_summed_up and terms.counts_all(figure.name)):
        return _Law("count")
    averaged = [word for word in words(figure.name) if not terms.is_mean(word)] if terms.is_mean(figure.name) else []
    for key, value in rows.items[0].items() if rows.items and averaged else ():
        if list(words(key)) == averaged and is_figure(key, value):
            return _Law("mean", key)
    states = _states_named(figure.name, rows.items) if rows.is_summed_up else []
    return _Law("count", where=states[0]) if states and terms.counts_state(figure.name, states[0][1]) else None


def _observe(world: World, holder: Holder, figure: _Figure, rows: _Rows) -> None:
    key = ("tally", holder.operation, figure.name, rows.key)
    if not rows.items and not (figure.value and key in world.experience.notes):
        return
    history: _History = world.experience.notes.setdefault(key, _History())
    named = _named_law(figure, rows)
    if history.total >= _PATIENCE and not history.matched and not named:
        history.seen.clear()
        return
    if any(old.figure == figure.value and old.items == rows.items for old in history.seen):
        return
    now = _Observation(figure.value, rows.items, holder.data)
    history.seen.append(now)
    history.total += 1
    for law in _laws(figure.name, now.items) if now.items and now.figure else ():
        if law.fits(now.figure, now.items):
            history.matched.setdefault(law, Counter())[now.figure] += 1
    if named or history.matched:
        world.experience.count("has figures", holder.operation)
        world.experience.count("has figures", rows.key)
    broken = _broken_law(history, named, now)
    if broken and not _only_some_count(broken, history) and not _is_unprecedented(broken, history, now, figure.name):
        accuse(
            world,
            "wrong-tally",
            f"abs(number({figure.expression}) - {broken.expression(rows.expression)}) <= {broken.tolerance}",
            f"{figure.name} differs from {broken.in_words(rows.label)}, which it should follow.",
            given=rows.given,
            ground="guess",
            blame=holder.operation,
            field=figure.name,
        )


def _broken_law(history: _History, named: _Law | None, now: _Observation) -> _Law | None:
    laws = [law for law in history.matched if _is_established(law, history, law == named)]
    if named and not laws and history.total >= 4:
        laws = [named]
    if not laws or any(law.fits(now.figure, now.items) for law in laws):
        return None
    if any(all(law.fits(old.figure, old.items) for old in history.seen) for law in history.matched):
        return None
    return max(laws, key=lambda law: (history.matched.get(law, Counter()).total(), law.measure == "count"))


def _is_established(law: _Law, history: _History, is_named: bool) -> bool:
    matches = history.matched[law]
    if law.where or law.measure == "mean" or is_named:
        return matches.total() >= 2
    is_varied = len(matches) >= 3 or (len(matches) == 2 and matches.total() >= 5)
    return is_varied and matches.total() >= 0.6 * history.total


def _only_some_count(law: _Law, history: _History) -> bool:
    """Whether the figure has always followed the items of some kinds, or added some and subtracted others."""
    items = [item for old in history.seen for item in old.items]
    for name in dict.fromkeys(key for item in items[:5] for key in item):
        kinds = list(dict.fromkeys(abstract(item.get(name)) for item in items))
        if len(kinds) <= _MAX_KINDS and not (law.where and name == law.where[0]):
            groups = [[[i for i in old.items if abstract(i.get(name)) == k] for k in kinds] for old in history.seen]
            if _has_weights(law, [old.figure for old in history.seen], groups):
                return True
    return False


def _has_weights(law: _Law, figures: list[float], groups: list[list[list[Item]]]) -> bool:
    """`groups` has, for each figure, the items that were listed beside it, by kind."""
    values = [[law.value(group) for group in row] for row in groups]
    for weights in product((1, 0, -1) if law.measure == "sum" else (1, 0), repeat=len(groups[0])):
        if law.measure == "mean":
            chosen = ([i for group, on in zip(row, weights, strict=True) if on for i in group] for row in groups)
            results = map(law.value, chosen)
        else:
            results = map(sum, (map(mul, weights, row) for row in values))
        if all(abs(figure - result) <= law.tolerance for figure, result in zip(figures, results, strict=True)):
            return True
    return False


def _is_unprecedented(law: _Law, history: _History, now: _Observation, name: str) -> bool:
    """Whether something is so now that never was while the law held, such as a discount."""
    held = [old for old in history.seen if old.figure and law.fits(old.figure, old.items)]
    if not held or law.where or law.measure == "mean":
        return False
    if _features(now.items) - _features([item for old in held for item in old.items]):
        return True
    novel = _features([now.holder]) - _features([old.holder for old in held])
    return law.measure == "sum" and any(key != name and not isinstance(now.holder[key], list) for key, _ in novel)


def _features(items: list[Item]) -> set[tuple[str, Hashable]]:
    """A text of which there are many, such as a name, is no feature."""
    found = {(key, abstract(value)) for item in items for key, value in item.items()}
    return {(key, value) for key, value in found if not isinstance(value, str) or not terms.is_free_text(key)}
