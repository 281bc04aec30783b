"""Whether an item matches what a filter asks for: as a Python predicate, and as an expression of a check."""

import operator
from datetime import UTC
from typing import Any

from restwright.dates import is_date
from restwright.explorer.intents import part_at
from restwright.explorer.judges.change import amount
from restwright.readers.selectors import Selector
from restwright.scenario import MISSING, at
from restwright.scenario.values import date

_ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def matches(selector: Selector, item: dict[str, Any], asked: Any) -> bool | None:
    """None where a correct service may decide either way."""
    value, relation = part_at(item, selector.place), selector.relation
    if value is None or value is MISSING:
        return None
    if isinstance(asked, list):
        found = [matches(selector, item, one) for one in asked]
        if len(set(found)) == 1:
            return found[0]
        return True if relation == "==" and True in found else None
    if relation == "has":
        if not isinstance(value, list) or any(isinstance(member, dict) for member in value):
            return None
        return True if asked in value else None if str(asked).lower() in str(value).lower() else False
    if relation in ("contains", "starts"):
        if not (isinstance(value, str) and isinstance(asked, str)) or is_date(value):
            return False
        found_in = str.startswith if relation == "starts" else str.__contains__
        return True if found_in(value, asked) else None if found_in(value.lower(), asked.lower()) else False
    pair = _comparable(value, asked)
    if pair is None:
        return None
    if relation in _ORDERINGS:
        is_ordered = not isinstance(pair[0], str) or is_date(pair[0])
        return bool(_ORDERINGS[relation](*pair)) if is_ordered else False
    if pair[0] != pair[1] and str(pair[0]).lower() == str(pair[1]).lower():
        return None
    return bool(pair[0] == pair[1]) == (relation == "==")


def _comparable(value: Any, asked: Any) -> tuple[Any, Any] | None:
    if isinstance(value, bool) or isinstance(asked, bool):
        return (value, asked) if type(value) is type(asked) else None
    if amount(value) is not None and amount(asked) is not None:
        return amount(value), amount(asked)
    if not (is_date(value) and is_date(asked)):
        return (str(value), str(asked)) if isinstance(value, str | int) else None
    try:
        ours, theirs = date(value), date(asked)
    except ValueError:
        return None
    if len(asked) == 10:  # a day: the service may take it in UTC or in the item's own zone
        return (value[:10], asked) if ours.astimezone(UTC).date() == ours.date() else None
    if len(value) == 10 or (abs((ours - theirs).total_seconds()) < 1 and (ours.second or ours.microsecond)):
        return None  # a time that the service set may be stored more finely than it is shown
    return ours, theirs


def condition(selector: Selector, asked: str, example: Any) -> str:
    """The expression for `matches` on `item`. `example` is a value of what is asked."""
    value, relation = at("item", selector.place), selector.relation
    if isinstance(example, list):
        return f"any({condition(selector, 'wanted', example[0])} for wanted in {asked})"
    if relation == "has":
        return f"{asked} in {value}"
    if relation == "contains":
        return f"lower({asked}) in lower({value})"
    if relation == "starts":
        return f"lower({value}).startswith(lower({asked}))"
    if is_date(example):
        return f"{value}[:10] {relation} {asked}" if len(example) == 10 else f"date({value}) {relation} date({asked})"
    if relation in _ORDERINGS:
        return f"number({value}) {relation} number({asked})"
    return f"{'not ' * (relation == '!=')}same({value}, {asked})"
