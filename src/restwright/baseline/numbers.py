"""Whole numbers that may be keys although nothing says so, as in `"manager": 7`.

Such a request holds only while a record happens to have that key, so it cannot be carried to another instance.
"""

from collections.abc import Collection, Iterable

from restwright.readers.refusals import misses_a_record
from restwright.runner import Outcome
from restwright.runner.content import named_leaves, small_number


class Numbers:
    def __init__(self, outcomes: Iterable[Outcome], keys: Collection[str]) -> None:
        """`keys` are those of the records that the exploration made."""
        self._largest_key = max(map(small_number, keys), default=0)
        self._amounts: set[str] = set()  # inputs that have taken a number which no record has
        self._missed: set[str] = set()  # inputs for which a refusal has missed a record
        for outcome in outcomes:
            self._note(outcome)

    def _note(self, outcome: Outcome) -> None:
        said = outcome.exchange.text if outcome.exchange and outcome.refused else ""
        for name, value in named_leaves(outcome.view["request"]["body"]):
            if type(value) is not int:
                continue
            if outcome.ok and not 0 < value <= self._largest_key:
                self._amounts.add(name)
            elif name in said and (misses_a_record(said) or outcome.status == 404):
                self._missed.add(name)

    def may_be_a_key(self, name: str) -> bool:
        return name in self._missed and name not in self._amounts
