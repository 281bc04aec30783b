"""Values that the document says are computed from others: sums, differences, products and counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from restwright.probes.phrases import field_named, sentences
from restwright.runner import Outcome
from restwright.scenario import Check, Ground, at
from restwright.spec import Schema
from restwright.words import noun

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


@dataclass(frozen=True)
class Formula:
    field: str
    expression: str  # with `{}` for the object that holds the field
    quote: str
    ground: Ground = "prose"


_found: WeakKeyDictionary[Schema, list[tuple[tuple[str, ...], str, Formula]]] = WeakKeyDictionary()


def derived_checks(schema: Schema, outcome: Outcome) -> Iterator[Check]:
    if schema not in _found:
        _found[schema] = list(_walk(schema, (), 0))
    for place, holder, formula in _found[schema]:
        value, loops = f"{outcome.name}.body", ""
        for index, key in enumerate(place):
            loops, value = (
                (f"{loops} for each{index} in {value}", f"each{index}") if key == "[]" else (loops, at(value, [key]))
            )
        claim = f"same(number({at(value, [formula.field])}), {formula.expression.replace('{}', value)})"
        yield Check(
            "derived-value",
            f"all({claim}{loops})" if loops else claim,
            f"{formula.field} does not agree with the values that it is computed from.",
            formula.ground,
            field=formula.field,
            quote=formula.quote,
            cause=f"{holder}.{formula.field}" if holder else f"{formula.field} {formula.quote}",
        )


def _walk(schema: Schema, place: tuple[str, ...], depth: int) -> Iterator[tuple[tuple[str, ...], str, Formula]]:
    if schema.type == "array":
        yield from _walk(schema.items, (*place, "[]"), depth + 1) if depth < 4 else ()
        return
    yield from ((place, schema.name, formula) for formula in formulas(schema))
    for name, child in schema.properties.items() if depth < 3 else ():
        if child.type in ("object", "array"):
            yield from _walk(child, (*place, name), depth + 1)


def _numbers(schema: Schema) -> list[str]:
    return [
        name
        for name, child in schema.properties.items()
        if child.type in ("integer", "number") and not noun(name).endswith("id")
    ]


def formulas(schema: Schema) -> Iterator[Formula]:
    numbers = _numbers(schema)
    for name in numbers:
        others = [other for other in numbers if other != name]
        said = sentences(schema.properties[name].description)
        plain = said[:1] if said and not any(map(_QUALIFIED.search, said)) else []
        if expression := next((e for sentence in plain if (e := _read(sentence, schema, others))), None):
            # Whatever else is said, such as "plus tax" or "in cents", may change the sum.
            rest = [*re.split(r", (?!.*\band\b)", said[0])[1:], *said[1:]]
            yield Formula(name, expression, said[0], "prose" if all(map(_HARMLESS.search, rest)) else "guess")
        elif not said and noun(name) in ("line_total", "total_price", "subtotal", "total"):
            price, quantity = (
                next((n for n in others if noun(n) in names), None)
                for names in (("unit_price", "price"), ("quantity", "qty"))
            )
            if price and quantity and len(others) == 2:
                yield Formula(name, f"{at('{}', [price])} * {at('{}', [quantity])}", "", "guess")


def _read(sentence: str, schema: Schema, others: list[str]) -> str | None:
    text = re.sub(
        r"^(always )?(equals?( to)?|is|calculated as|computed as) ", "", sentence.lower().rstrip(".").replace("`", "")
    )
    lists = {name: child.items for name, child in schema.properties.items() if child.type == "array"}
    if match := re.fullmatch(r"(?:the )?(?:number of )?(?:days|nights) (?:between|from) (.+) (?:and|to) (.+)", text):
        dates = [name for name, child in schema.properties.items() if child.get("format") == "date"]
        start, end = (field_named(part, dates) for part in match.groups())
        return f"date({at('{}', [end])}) - date({at('{}', [start])})" if start and end else None
    if match := re.match(r"(?:the )?(?:sum|total) of (?:all )?(?:of )?(?:the )?([^,]+)", text):
        terms = [field_named(part, others) for part in re.split(r",? and |, ", text[match.start(1) :])]
        if len(terms) > 1 and all(terms):
            return " + ".join(at("{}", [term or ""]) for term in terms)
        if _COUNTS.get(match[1].split()[0]) == len(others) or (
            others and re.fullmatch(r"other (counts|fields|values)", match[1])
        ):
            return " + ".join(at("{}", [other]) for other in others)
        for name, item in lists.items():
            phrase = re.sub(r" (of|over|across|in|for) (the|all|each|every|its)\b.*", "", match[1])
            if term := _arithmetic(phrase, _numbers(item), "part", drop=noun(name)):
                return f"sum({term} for part in {at('{}', [name])})"
        return None
    if (match := re.fullmatch(r"(?:the )?(?:number|count) of (\w+)(?: in (?:the|this) \w+)?", text)) and not any(
        n in others for n in ("page", "limit", "offset")
    ):
        counted = field_named(match[1], list(lists))
        return f"len({at('{}', [counted])})" if counted and "id" in schema.properties else None
    return _arithmetic(text.partition(",")[0], others, "{}") if _OPERATOR.search(text) else None


def _arithmetic(text: str, names: list[str], holder: str, drop: str = "") -> str | None:
    parts = _OPERATOR.split(text)
    fields = [
        field_named(part, names) or field_named(noun(part).removeprefix(f"{drop}_"), names) for part in parts[::2]
    ]
    if not all(fields):
        return None
    signs = ["", *(f" {_OPERATORS[word]} " for word in parts[1::2])]
    return "".join(sign + at(holder, [field or ""]) for sign, field in zip(signs, fields, strict=True))
