"""Values that the document says are computed from others agree with them."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from restwright.copying import altered
from restwright.facts.behaviour import RULE
from restwright.readers.prose.formulas import HOLDER, Formula, formulas
from restwright.runner import Outcome
from restwright.scenario import Basis, Check, at
from restwright.scenario.language import substitute
from restwright.spec import Schema

_EACH = "[]"  # in a place, every item of a list
_checks: WeakKeyDictionary[Schema, list[Check]] = WeakKeyDictionary()  # about a step named `response`


def derived_checks(schema: Schema, outcome: Outcome) -> Iterator[Check]:
    if schema not in _checks:
        _checks[schema] = list(_walk(schema, ()))
    step = {"response": outcome.name}
    for check in _checks[schema]:
        yield altered(check, expect=substitute(check.expect, step), given=substitute(check.given, step))


def _walk(schema: Schema, place: tuple[str, ...]) -> Iterator[Check]:
    if schema.type == "array":
        if len(place) < 4:
            yield from _walk(schema.items, (*place, _EACH))
        return
    for formula in formulas(schema):
        yield _check(formula, schema.name, place)
    for name, child in schema.properties.items():
        if len(place) < 3 and child.type in ("object", "array"):
            yield from _walk(child, (*place, name))


def _check(formula: Formula, schema_name: str, place: tuple[str, ...]) -> Check:
    holder, loops = "response.body", ""
    for index, key in enumerate(place):
        if key == _EACH:
            loops += f" for each{index} in {holder}"
            holder = f"each{index}"
        else:
            holder = at(holder, [key])
    value = at(holder, [formula.field])
    claim = f"same(number({value}), {formula.expression.replace(HOLDER, holder)})"
    if loops:
        claim, value = f"all({claim}{loops})", f"any({value}{loops})"
    cause = f"{schema_name}.{formula.field}" if schema_name else f"{formula.field} {formula.quote}"
    subject = cause if schema_name else formula.field
    return Check(
        "derived-value",
        claim,
        f"{formula.field} does not agree with the values that it is computed from.",
        "prose" if formula.is_whole else "guess",
        given=f"{value} or not {claim}",  # that zeros add up to zero confirms nothing
        field=formula.field,
        quote=formula.quote,
        cause=cause,
        basis=Basis(RULE.name, subject, formula.quote) if formula.is_whole else None,
    )
