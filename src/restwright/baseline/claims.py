"""Expectations as expressions of the check language, so that they can be replayed and exported without a baseline."""

import json
import re

from restwright.baseline import places
from restwright.baseline.comparison import Difference
from restwright.baseline.model import Expected
from restwright.baseline.observation import Observation
from restwright.baseline.symbols import SYMBOL
from restwright.scenario import MISSING, at

_EXPRESSION = re.compile(r"\w+\.(request|body|headers)\b\S*|today\(-?\d+\)|last_segment\(.*")
_PLACEHOLDER = re.compile(r"\{[a-z][\w ]*}")


def claim(difference: Difference, observation: Observation) -> str | None:
    """What held before and fails now. None if the language cannot say it, as for an order."""
    expected, actual = difference.expected, difference.actual
    if difference.how == "status":
        assert expected
        step = observation.outcome.name
        return f"{step}.status == {expected.value}" if isinstance(expected.value, int) else f"{step}.refused"
    if actual is None:
        where = _absent(difference.place, observation)
        return where and f"{where} != missing"
    if not actual.expression:
        return None
    if expected is None:
        return f"{actual.expression} == missing"
    return equality(actual.expression, expected)


def equality(where: str, expected: Expected) -> str | None:
    constant = None if expected.value is MISSING or expected.kind == "order" else _constant(expected.value)
    related = [relation for relation in expected.relations if _EXPRESSION.fullmatch(relation)]
    values = [constant] if constant else related
    return " or ".join(f"{where} == {value}" for value in values) or None


def _constant(value: object) -> str | None:
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLACEHOLDER.search(SYMBOL.sub("", value)) or "{upper(" in value:
        return None
    pieces = SYMBOL.split(value)
    if len(pieces) == 1:
        return repr(value)
    return " + ".join(piece if index % 2 else repr(piece) for index, piece in enumerate(pieces) if piece)


def _absent(place: str, observation: Observation) -> str | None:
    if not places.parent(place):
        return None
    around = observation.readings[places.parent(place)].expression
    if not places.is_item(place):
        return at(around, [places.field_name(place)])
    for record in observation.symbols.records:
        for text, key in record.keys.items() if f"[{record.name}]" == places.last(place) else ():
            for field in (name for name, value in record.fields.items() if str(value) == text):
                return f"find({around}, {field!r}, {key})"
    return None
