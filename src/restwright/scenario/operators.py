"""What the operators of the check language mean."""

import ast
import math
import operator
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from restwright.scenario.values import Members, amount, date, equal, identity, is_number, number

Operator = Callable[[Any, Any], Any]


def _contains(left: Any, right: Any) -> bool:
    if isinstance(right, list):
        return any(equal(left, item) for item in right)
    return left in right


def _ordered(compare: Operator, left: Any, right: Any) -> bool:
    if isinstance(left, Members) and isinstance(right, Members):
        left, right = left.identities, right.identities
    elif type(left) is int and type(right) is int:
        pass
    elif is_number(left) or is_number(right):
        left, right = number(left), number(right)
    elif isinstance(left, datetime) or isinstance(right, datetime):
        left, right = date(left), date(right)
    return bool(compare(left, right))


def _arithmetic(calculate: Operator, left: Any, right: Any) -> Any:
    return calculate(amount(left), amount(right))


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, datetime):
        return left + timedelta(float(number(right)))
    if isinstance(left, str | list) and type(left) is type(right):
        return operator.add(left, right)
    return amount(left) + amount(right)


def _subtract(left: Any, right: Any) -> Any:
    if isinstance(left, Members):
        return _of_sets(operator.sub, left, right)
    if not isinstance(left, datetime):
        return amount(left) - amount(right)
    if isinstance(right, datetime):
        return number((left - right) / timedelta(1))
    return left - timedelta(float(number(right)))


def _of_sets(combine: Operator, left: Any, right: Any) -> Members:
    if not isinstance(left, Members) or not isinstance(right, Members):
        raise TypeError("the operator needs two sets")
    kept = combine(left.identities, right.identities)
    return Members(item for item in [*left, *right] if identity(item) in kept)


def _floor_divide(left: Decimal, right: Decimal) -> Decimal:
    quotient, remainder = divmod(left, right)  # a decimal quotient is cut towards zero
    return quotient - 1 if remainder and math.copysign(1, left) != math.copysign(1, right) else quotient


def negated(value: Any) -> Any:
    return -value if is_number(value) else -number(value)


OPERATORS: dict[type, Operator] = {
    ast.Eq: equal,
    ast.Is: equal,
    ast.NotEq: lambda left, right: not equal(left, right),
    ast.IsNot: lambda left, right: not equal(left, right),
    ast.In: _contains,
    ast.NotIn: lambda left, right: not _contains(left, right),
    ast.Lt: partial(_ordered, operator.lt),
    ast.LtE: partial(_ordered, operator.le),
    ast.Gt: partial(_ordered, operator.gt),
    ast.GtE: partial(_ordered, operator.ge),
    ast.Add: _add,
    ast.Sub: _subtract,
    ast.Mult: partial(_arithmetic, operator.mul),
    ast.Div: partial(_arithmetic, operator.truediv),
    ast.FloorDiv: partial(_arithmetic, _floor_divide),
    ast.Mod: partial(_arithmetic, operator.mod),
    ast.BitAnd: partial(_of_sets, operator.and_),
    ast.BitOr: partial(_of_sets, operator.or_),
}
