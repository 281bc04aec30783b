"""Values that a schema's descriptions say are computed from others: sums, differences, products and counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from restwright.readers.prose.names import is_id
from restwright.readers.prose.text import field_named, sentences
from restwright.scenario import at
from restwright.spec import Schema
from restwright.words import noun

HOLDER = "{}"  # in an expression, the object that holds the field
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_OPERATORS = {
    "plus": "+",
    "+": "+",
    "minus": "-",
    "less": "-",
    "-": "-",
    "times": "*",
    "multiplied by": "*",
    "*": "*",
    "x": "*",
    "\u00d7": "*",
}
_OPERATOR = re.compile(rf"\s({'|'.join(map(re.escape, _OPERATORS))})\s")
_HARMLESS = re.compile(
    r"rounded to (2|two|the nearest cent|cents)|read.only|computed|calculated|set by|current price|^in (euros|dollars)",
    re.I,
)
_QUALIFIED = re.compile(
    r"\b(if|unless|except|excluding|including|after|before|when|without|only|may|approximate\w*)\b", re.I
)
_TOTALS = ("line_total", "total_price", "subtotal", "total")
_PAGING = ("page", "limit", "offset")


@dataclass(frozen=True)
class Formula:
    field: str
    expression: str
    quote: str
    is_whole: bool  # the description says this and nothing that might change the result


def formulas(schema: Schema) -> Iterator[Formula]:
    numbers = _numbers(schema)
    for name in numbers:
        others = [other for other in numbers if other != name]
        said = sentences(schema.properties[name].description)
        if not said:
            yield from _price_times_quantity(name, others)
            continue
        expression = None if any(map(_QUALIFIED.search, said)) else _read(said[0], schema, others)
        if expression:
            # Whatever else is said, such as "plus tax" or "in cents", may change the sum.
            rest = [*re.split(r", (?!.*\band\b)", said[0])[1:], *said[1:]]
            yield Formula(name, expression, said[0], all(map(_HARMLESS.search, rest)))


def _price_times_quantity(name: str, others: list[str]) -> Iterator[Formula]:
    prices = [other for other in others if noun(other) in ("unit_price", "price")]
    quantities = [other for other in others if noun(other) in ("quantity", "qty")]
    if noun(name) in _TOTALS and prices and quantities and len(others) == 2:
        yield Formula(name, f"{at(HOLDER, prices)} * {at(HOLDER, quantities)}", "", is_whole=False)


def _numbers(schema: Schema) -> list[str]:
    return [
        name for name, child in schema.properties.items() if child.type in ("integer", "number") and not is_id(name)
    ]


def _lists(schema: Schema) -> dict[str, Schema]:
    return {name: child.items for name, child in schema.properties.items() if child.type == "array"}


def _read(sentence: str, schema: Schema, others: list[str]) -> str | None:
    text = sentence.lower().rstrip(".").replace("`", "")
    text = re.sub(r"^(always )?(equals?( to)?|is|calculated as|computed as) ", "", text)
    if match := re.fullmatch(r"(?:the )?(?:number of )?(?:days|nights) (?:between|from) (.+) (?:and|to) (.+)", text):
        dates = [name for name, child in schema.properties.items() if child.get("format") == "date"]
        start, end = (field_named(part, dates) for part in match.groups())
        return f"date({at(HOLDER, [end])}) - date({at(HOLDER, [start])})" if start and end else None
    if match := re.match(r"(?:the )?(?:sum|total) of (?:all )?(?:of )?(?:the )?([^,].*)", text):
        return _sum(match[1], schema, others)
    match = re.fullmatch(r"(?:the )?(?:number|count) of (\w+)(?: in (?:the|this) \w+)?", text)
    if match and not any(name in others for name in _PAGING):
        counted = field_named(match[1], _lists(schema))
        return f"len({at(HOLDER, [counted])})" if counted and "id" in schema.properties else None
    return _arithmetic(text.partition(",")[0], others, HOLDER) if _OPERATOR.search(text) else None


def _sum(text: str, schema: Schema, others: list[str]) -> str | None:
    terms = [field_named(part, others) or "" for part in re.split(r",? and |, ", text)]
    if len(terms) > 1 and all(terms):
        return " + ".join(at(HOLDER, [term]) for term in terms)
    what = text.partition(",")[0]
    counts_them = _COUNTS.get(what.split()[0]) == len(others)
    if counts_them or (others and re.fullmatch(r"other (counts|fields|values)", what)):
        return " + ".join(at(HOLDER, [other]) for other in others)
    phrase = re.sub(r" (of|over|across|in|for) (the|all|each|every|its)\b.*", "", what)
    for name, item in _lists(schema).items():
        if term := _arithmetic(phrase, _numbers(item), "part", drop=noun(name)):
            return f"sum({term} for part in {at(HOLDER, [name])})"
    return None


def _arithmetic(text: str, names: list[str], holder: str, drop: str = "") -> str | None:
    """`drop` is a word that may stand before a field's name, as in "line amounts"."""
    expression = ""
    for index, part in enumerate(_OPERATOR.split(text)):
        if index % 2:
            expression += f" {_OPERATORS[part]} "
            continue
        field = field_named(part, names) or field_named(noun(part).removeprefix(f"{drop}_"), names)
        if field is None:
            return None
        expression += at(holder, [field])
    return expression
