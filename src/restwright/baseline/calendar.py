"""Playing a sequence on other days.

A booking that cannot be removed keeps its day, so a second playing of the same sequence finds that day taken. All of
the sequence's dates then move away from today by whole weeks, which keeps their order, distances and weekdays.
"""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from restwright.scenario import Step
from restwright.scenario.model import LOCATIONS
from restwright.values.markers import DAY, further_from_today

_YEAR = 52 * 7
_MOST_YEARS = 10
_MOST_WEEKS = 8  # for a service that takes no date far ahead
_MOST_FAILURES = 3  # shifts in a row that did not help one operation


class Calendar:
    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)
        self._failures: Counter[str] = Counter()
        self._units: dict[str, int] = {}  # for each operation that has found its days taken, the shift that helped

    def usual_shift(self, steps: Iterable[Step]) -> int:
        """None, until one of the steps has needed one."""
        units = [self._units[step.operation] for step in steps if step.operation in self._units]
        return self._draw(min(units)) if units else 0

    def another_shift(self, refused: Step) -> int:
        """0 if other days are no remedy for this step."""
        failures = self._failures[refused.operation]
        if failures >= _MOST_FAILURES or not any(days_in(refused)):
            return 0
        return self._draw(7 if failures == 1 else self._units.get(refused.operation, _YEAR))

    def note(self, refused: Step, shift: int, has_helped: bool) -> None:
        self._failures[refused.operation] = 0 if has_helped else self._failures[refused.operation] + 1
        if has_helped:
            self._units.setdefault(refused.operation, 7 if shift < _YEAR else _YEAR)

    def _draw(self, unit: int) -> int:
        return 7 * (self._rng.randint(52, 52 * _MOST_YEARS) if unit == _YEAR else self._rng.randint(1, _MOST_WEEKS))


def moved(step: Step, days: int) -> Step:
    if not days:
        return step
    return replace(step, **{location: further_from_today(getattr(step, location), days) for location in LOCATIONS})


def overlap(one: Step, other: Step) -> bool:
    ours, theirs = days_in(one), days_in(other)
    return bool(ours and theirs) and min(ours) <= max(theirs) and min(theirs) <= max(ours)


def days_in(step: Step) -> list[int]:
    """The dates that a step sends, counted from today."""
    return [int(day[2]) for expression in step.expressions() for day in DAY.finditer(expression)]
