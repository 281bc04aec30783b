"""Which field of a list's items an input may select by, and how. Experiment chooses among the rivals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.dates import is_date
from restwright.readers.prose.text import field_named, quote
from restwright.spec import Schema
from restwright.words import mentions, noun, snake, vocabulary, words

_LOWER = vocabulary("min minimum gte ge gt after from since start starts begin above")
_UPPER = vocabulary("max maximum lte le lt before to until end ends below")
_FILLERS = vocabulary("filter by eq in is exact")
_PARTIAL = vocabulary("contains icontains like ilike startswith istartswith prefix")
_NEGATIONS = vocabulary("not ne neq exclude excluding without")
_SEARCHES = vocabulary("q search query keyword keywords term text")
_SHAPES = vocabulary(
    "sort order ordering orderby sortby direction dir fields select expand embed format view lang language locale "
    "currency units unit timezone tz group groupby pretty callback"
)
_WIDENS = vocabulary("include show with all")
_INCLUSIVE = (
    r"inclusive|or equal|>=|<=|at (least|most)|(on|at) or (after|before)|or (more|less|later|earlier)|up to and"
)
_EXCLUSIVE = r"exclusive|strictly"
_ONE_WAY = r"\b(if|when) (set|true|`true`)|\btrue\b(?!.*\bfalse\b)|includ|\balso\b|\bonly\b"
_OVERRULES = r"ignored|overrid|overrul|preceden|instead of|mutually|\bOR\b|cannot be (used|combined)|together with"


@dataclass(frozen=True)
class Selector:
    place: tuple[str, ...]  # in an item
    relation: str  # ==, !=, has, contains, starts, or an ordering
    is_named: bool = True  # the input's name has the field's


def selectors(name: str, schema: Schema, description: str, items: list[dict[str, Any]]) -> list[Selector]:
    """The likeliest first."""
    sample = _sample(items)
    parts = [word for word in words(name) if word not in _FILLERS] or list(words(name))
    one = schema.items if schema.type == "array" else schema
    place = _place("_".join(parts), sample)
    if place:
        return [Selector(place, relation) for relation in _plain_relations(one, _at(sample, place))]
    ends = list(dict.fromkeys([*parts[:1], *parts[-1:]]))
    if _place("_".join(parts[:-1]), sample):  # in `start_at_max`, the first word belongs to the field
        ends.reverse()
    for word in ends:
        rest = "_".join(part for part in parts if part != word)
        places = (_place(rest + ending, sample) for ending in ("", "_at", "_on", "_date", "_time", "_cents"))
        place = next(filter(None, places), None) if rest else None
        if place and word in _PARTIAL:
            return [Selector(place, "contains"), Selector(place, "starts")]
        if place and word in _NEGATIONS:
            return [Selector(place, "!=")]
        if word in _LOWER | _UPPER:
            rivals = [(place, True)] if place else [(other, False) for other in _like(one, name, sample)]
            signs = _signs(">" if word in _LOWER else "<", description)
            return [Selector(other, sign, is_named) for other, is_named in rivals for sign in signs]
    endings = [
        key for key, value in sample.items() if words(key)[-len(parts) :] == tuple(parts) and isinstance(value, str)
    ]
    if len(endings) == 1 and one.type == "string" and not one.enum and parts != ["id"]:  # `name` for `full_name`
        return [Selector((endings[0],), relation, is_named=False) for relation in ("==", "contains", "starts")]
    members = set(map(str, one.enum))
    fields = [key for key, value in sample.items() if isinstance(value, str) and value in members]
    return [Selector((key,), "==", is_named=False) for key in fields]


def _sample(items: list[dict[str, Any]]) -> dict[str, Any]:
    """An item with a value in every field that any of them has one in."""
    sample: dict[str, Any] = {}
    for item in items[:60]:
        sample |= {key: value for key, value in item.items() if sample.get(key) in (None, [], {})}
    return sample


def _at(sample: dict[str, Any], place: tuple[str, ...]) -> Any:
    return sample[place[0]] if len(place) == 1 else sample[place[0]][place[1]]


def _place(phrase: str, sample: dict[str, Any]) -> tuple[str, ...] | None:
    field = field_named(phrase, sample) or field_named(f"is_{phrase}", sample) or field_named(f"{phrase}_id", sample)
    if field and not isinstance(sample[field], dict):
        return (field,)
    for outer, inner in sample.items():
        for key, value in inner.items() if isinstance(inner, dict) else ():
            spellings = [f"{outer}_{key}", *([key] if outer == "attributes" else [])]
            if not isinstance(value, dict) and field_named(phrase, spellings):
                return outer, key
    return None


def _plain_relations(schema: Schema, value: Any) -> list[str]:
    """A bare field name may stand for a bound or a search as well as for equality."""
    if isinstance(value, list):
        return ["has"]
    if schema.type == "boolean" or schema.enum:
        return ["==", ">=", "<="] if schema.type in ("integer", "number") else ["=="]
    return ["==", "contains", "starts", ">=", "<=", ">", "<"]


def _signs(sign: str, description: str) -> list[str]:
    if quote(_INCLUSIVE, description) and not quote(_EXCLUSIVE, description):
        return [f"{sign}="]
    return [sign] if quote(_EXCLUSIVE, description) and not quote(_INCLUSIVE, description) else [f"{sign}=", sign]


def _like(schema: Schema, name: str, sample: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    """The fields that a bare `from` or `until` may be about."""
    if str(schema.get("format")).startswith("date") or (schema.type == "string" and mentions(name, {"date", "since"})):
        dated = [key for key, value in sample.items() if is_date(value)]
        yield from ((key,) for key in sorted(dated, key=lambda key: mentions(key, {"created", "updated"})))


def boundary(description: str) -> str:
    """The sentence that says whether a bound itself counts, or nothing."""
    return quote(f"{_INCLUSIVE}|{_EXCLUSIVE}", description)


def is_least_or_most(name: str) -> bool:
    return mentions(name, vocabulary("min minimum max maximum gte lte"))


def is_search(name: str, schema: Schema) -> bool:
    return snake(name) in _SEARCHES and schema.type in ("string", "") and not schema.enum


def searched_fields(description: str, items: list[dict[str, Any]]) -> tuple[list[str], bool]:
    """The fields that a search looks in, and whether its description says so."""
    texts = [key for key, value in _sample(items).items() if isinstance(value, str)]
    said = [key for key in texts if f"_{noun(key)}_" in f"_{noun(description)}_"]
    return said or [key for key in texts if key in ("name", "title")][:1], bool(said)


def shapes_the_answer(name: str) -> bool:
    """It chooses how the items are shown, and not which."""
    return mentions(name, _SHAPES) and not mentions(name, {"id", "status", "number", "date"})


def widens(name: str) -> bool:
    return mentions(name, _WIDENS)


def speaks_only_of_true(description: str) -> bool:
    return bool(quote(_ONE_WAY, description))


def may_overrule(*descriptions: str) -> bool:
    return any(re.search(_OVERRULES, text) for text in descriptions)


def is_plain(description: str) -> bool:
    """Nothing in the description qualifies what the name says."""
    qualifies = (
        r"\b(default|unless|except|includ\w+|exclud\w+|also|sub\w+|descend\w+|child\w*|within|near\w*|or|any|all)\b"
    )
    return not quote(qualifies, description)


def ignores_case(description: str) -> str:
    return quote(r"case.insensitiv|(ignor\w+|any|regardless of) case|not case.sensitive", description)


def finds_parts(description: str) -> str:
    return quote(r"substring|partial|contain|literal", description)


def is_fuzzy(description: str) -> bool:
    return bool(quote(r"relevan|fuzzy|similar|semantic", description))


def takes_patterns(description: str) -> bool:
    return bool(quote(r"(?<!no )(?<!not )wildcard|regular expression|regex|pattern|glob\b|syntax", description))


def takes_a_key(name: str, schema: Schema) -> bool:
    """`starting_after`, `before` and `since_id` may take the key of an item."""
    is_plain = schema.type in ("string", "integer") and not str(schema.get("format")).startswith("date")
    return is_plain and snake(name).removesuffix("_id") in vocabulary(
        "after before starting_after ending_before start_after since marker"
    )


def has_default(description: str, schema: Schema) -> bool:
    """The list is filtered by this even when it is not given."""
    return "default" in schema.flat or "default" in description.lower()
