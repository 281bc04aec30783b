"""What a list says of itself, whichever records it holds.

Records that cannot be removed pile up, and push a sequence's own off the page. The page must still be in order, and
agree with its own counts.
"""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from restwright.baseline.items import digest, has_id
from restwright.explorer.intents import parts
from restwright.explorer.judges.change import amount
from restwright.explorer.lists.orders import WORDS, is_moment
from restwright.readers import terms
from restwright.readers.prose.orders import orders
from restwright.runner import Outcome
from restwright.scenario.values import date
from restwright.spec import Operation

_TELLING = 4  # different values; fewer are in order by chance
_SMALL_PAGE = 5  # which no service makes smaller


class Law(NamedTuple):
    claim: str  # what is said of the list
    holds: bool
    is_telling: bool = True  # it would hardly hold by chance


def laws_of(outcome: Outcome, operation: Operation) -> Iterator[Law]:
    items = outcome.view.get("items")
    if not outcome.ok or not items or not all(isinstance(item, dict) for item in items):
        return
    yield from _of_order(outcome, operation, items)
    if len(outcome.view["sizes"]) > 1 and all(map(has_id, items)):
        yield Law("free of repeats from page to page", len(set(map(digest, items))) == len(items))
    yield from _of_counts(outcome)


def _of_order(outcome: Outcome, operation: Operation, items: list[dict[str, Any]]) -> Iterator[Law]:
    asked = outcome.view["request"]["query"]
    parameters = [one for one in operation.parameters if one.location == "query" and one.name in asked]
    sample = {name: value for item in items for name, value in item.items() if value is not None}
    for order in orders(parameters, sample):
        if order.query.items() <= asked.items():
            columns = _sort_keys([item[order.field] for item in items if item.get(order.field) not in (None, "")])
            holds = all(_is_sorted(keys, order.direction) for keys in columns)
            yield Law(f"sorted by {order.field}", holds, any(len(set(keys)) >= _TELLING for keys in columns))
            return


def _sort_keys(values: list[Any]) -> list[list[Any]]:
    if all(amount(value) is not None for value in values):
        return [[amount(value) for value in values]]
    if all(map(is_moment, values)):
        return [[date(value) for value in values]]
    return [[value[:3] for value in map(str, values) if re.match(form, value)] for form in WORDS]


def _is_sorted(keys: list[Any], direction: str) -> bool:
    ascends = direction != "descending" and all(left <= right for left, right in pairwise(keys))
    descends = direction != "ascending" and all(left >= right for left, right in pairwise(keys))
    return ascends or descends


def _of_counts(outcome: Outcome) -> Iterator[Law]:
    paging = outcome.step.pages
    assert paging
    envelope = {
        spot[-1]: value
        for spot, value in parts(outcome.body)
        if type(value) is int and 0 < len(spot) < 3 and all(isinstance(key, str) for key in spot)
    }
    total = max((value for name, value in envelope.items() if terms.may_count_all(str(name))), default=None)
    is_asked_for = paging.size in outcome.step.query.values()
    if total is None or not is_asked_for or not 0 < paging.size <= _SMALL_PAGE:
        return
    first = paging.first if paging.kind == "number" else None
    if outcome.step.query.get(paging.parameter, first) == first:
        yield Law("as long as its total says", outcome.view["sizes"][0] == min(paging.size, total))
    for name, value in envelope.items():
        if terms.counts_pages(str(name)):
            yield Law(f"counted rightly by {name}", value == math.ceil(total / paging.size))
