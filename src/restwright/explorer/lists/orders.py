"""Sorting keeps the set of records, and orders it by the field's type."""

import re
from itertools import pairwise
from typing import Any

from restwright.dates import is_date
from restwright.explorer.accusing import accuse
from restwright.explorer.judges.change import amount
from restwright.explorer.lists.filters import Selection
from restwright.explorer.lists.survey import Query, Survey
from restwright.explorer.sights import Sight
from restwright.readers.prose.orders import Order, orders
from restwright.runner import Episode
from restwright.scenario import at
from restwright.scenario.values import date

# Collations differ in how they treat case, digits and punctuation, but agree on the first letters of these.
WORDS = (r"^[A-Z][a-z]{2}", r"^[a-z]{3}")


def orders_of(survey: Survey) -> list[Order]:
    sample = {name: value for item in survey.items[:40] for name, value in item.items() if value is not None}
    query = [parameter for parameter in survey.intent.operation.parameters if parameter.location == "query"]
    return list(orders(query, sample))


def query_of(order: Order) -> Query:
    return {("query", name): value for name, value in order.query.items()}


def try_order(survey: Survey, order: Order, within: Selection | None) -> Episode[Sight | None]:
    unsorted = within.sight if within else survey.whole
    sight = yield from survey.ask(query_of(order) | (within.query if within else {}), "ordered")
    if sight is None:
        return None
    if sight.is_complete and unsorted.is_complete and set(survey.ids(sight)) != set(survey.ids(unsorted)):
        more, fewer = (unsorted, sight) if set(survey.ids(unsorted)) - set(survey.ids(sight)) else (sight, unsorted)
        accuse(
            survey.world,
            "sort-changes-set",
            survey.outside(more, fewer),
            f"Sorting by {order.field} changes which records are in the list.",
            given=f"{sight.complete} and {unsorted.complete}",
            blame=sight.operation,
            field=order.field if not within else within.field.name,
            cause=sight.operation.name,
        )
    elif order.origin != "name" or survey.ids(sight) != survey.ids(unsorted):
        judge_order(survey, order, sight)
    return sight


def judge_order(survey: Survey, order: Order, sight: Sight) -> None:
    value, items = at("item", [order.field]), f"{sight.name}.items"
    values = [item[order.field] for item in sight.items if item.get(order.field) not in (None, "")]
    sequences: list[tuple[list[Any], str]]
    if all(amount(one) is not None for one in values):
        sequences = [
            (
                [amount(one) for one in values],
                f"[number({value}) for item in {items} if {value} not in [null, missing]]",
            )
        ]
    elif all(map(is_moment, values)):
        sequences = [([date(one) for one in values], f"[date({value}) for item in {items} if {value}]")]
    elif all(isinstance(one, str) for one in values) and not _has_ranks(survey, order, values):
        sequences = [
            (
                [one[:3] for one in values if re.match(form, one)],
                f"[{value}[:3] for item in {items} if matches({value} or '', {form!r})]",
            )
            for form in WORDS
        ]
    else:
        return
    for keys, expression in sequences:
        ways = {
            "ascending": all(a <= b for a, b in pairwise(keys)),
            "descending": all(a >= b for a, b in pairwise(keys)),
        }
        allowed = [order.direction] if order.direction else list(ways)
        if not any(ways[way] for way in allowed):
            accuse(
                survey.world,
                "wrong-order",
                " or ".join(f"{way}({expression})" for way in allowed),
                f"Sorting by {order.field} does not put the records in order.",
                given=f"{sight.name}.ok",
                ground="guess" if order.origin == "name" or _has_pins(survey) else "consistency",
                blame=sight.operation,
                field=order.field,
            )
            return


def is_moment(value: Any) -> bool:
    try:
        return is_date(value) and bool(date(value))
    except ValueError:
        return False


def _has_ranks(survey: Survey, order: Order, values: list[str]) -> bool:
    """`low`, `medium` and `high` may be sorted by what they mean."""
    schema = survey.intent.operation.returns.at(survey.listing.paging.items).items.at((order.field,))
    return bool(schema.enum) or len(set(values)) <= len(values) / 2


def _has_pins(survey: Survey) -> bool:
    """Pinned records come first in any order."""
    return any(name.lower().endswith(("pinned", "sticky", "featured")) for name in survey.items[0])
