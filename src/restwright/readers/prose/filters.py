"""What a parameter of a list may select. `record` is an example of what the list holds."""

import re
from collections.abc import Iterator
from typing import Any

from restwright.facts import Fact
from restwright.facts.behaviour import FILTER
from restwright.readers.prose.text import field_named, quote, reading, stated_rule
from restwright.spec import Operation, Parameter
from restwright.words import snake, vocabulary, words

_SEARCHES = vocabulary("q search query keyword keywords term text")
_PARTIAL = vocabulary("contains icontains like ilike startswith istartswith prefix pattern search")
_OF_ANYTHING = vocabulary("id name title type kind status state key url format version")
_COMPARISONS = {
    **dict.fromkeys(("min", "minimum", "gte", "ge"), ">="),
    **dict.fromkeys(("max", "maximum", "lte", "le"), "<="),
    **dict.fromkeys(("gt", "after", "from", "since"), ">"),
    **dict.fromkeys(("lt", "before", "to", "until"), "<"),
}
_INCLUSIVE = r"\binclusive|or equal|at (least|most)|(on|at) or (after|before)|or (more|less|later|earlier)"
_EXCLUSIVE = r"exclusive|strictly|\b(less|more|greater|fewer|cheaper) than(?! or equal)|\b(below|above|under|over)\b"
_NOT_EQUALITY = (
    r"\b(highest|lowest|maximum|minimum|at most|at least|up to|before|after|since|until"
    r"|(or|and) (more|less|above|below|up|(larg|small|high|low|great|new|old|lat|earli|bett)er)|or worse)\b"
    r"|^(exclud|omit|hide|skip|ignor|leave)|\b(other than|except|to (exclude|omit|hide|skip|ignore|leave out))\b"
)
_WIDENS = r"\b(includ|exclud|also|show|hide|omit)"
_SELECTS = r"\b(filter|only|match|restrict|narrow|search|contain|with|having|that|this|whose)"

Reading = tuple[list[str], str]  # a place in the record, and a relation


def meanings(subject: str, parameter: Parameter, record: dict[str, Any]) -> Iterator[Fact]:
    """Rival readings, the likeliest first. A bare field name may stand for a bound as well as for equality."""
    likeliest = _likeliest(parameter, record)
    if likeliest is None:
        return
    place, relation = likeliest
    relations = [relation]
    if relation == "==" and parameter.schema.type not in ("boolean", "array"):
        relations += [">=", "<=", ">", "<", "!="]
    for each in relations:
        yield reading(FILTER, subject, {"field": place, "relation": each})


def _likeliest(parameter: Parameter, record: dict[str, Any]) -> Reading | None:
    parts = [word for word in words(parameter.name) if word not in ("filter", "by", "eq")]
    field = field_named("_".join(parts), record)
    if field and not isinstance(record[field], dict):
        widens = parameter.schema.type == "boolean" and quote(_WIDENS, parameter.description)
        if widens or quote(_NOT_EQUALITY, parameter.description):
            return None
        return [field], "in" if isinstance(record[field], list) else "=="
    if parameter.schema.type == "string" and _PARTIAL.intersection(parts[-1:]) and "not" not in parts:
        field = field_named("_".join(parts[:-1]), record)
        if field and isinstance(record[field], str):
            return [field], "search"
    if snake(parameter.name) in _SEARCHES:
        return _search(parameter, record)
    return _bound(parameter, parts, record) or _inner(parameter, parts, record)


def _search(parameter: Parameter, record: dict[str, Any]) -> Reading | None:
    texts = [name for name in record if isinstance(record[name], str)]
    said = [name for name in texts if re.search(rf"\b{re.escape(name)}s?\b", parameter.description, re.I)]
    fields = said or [name for name in texts if name in ("name", "title")]
    takes_text = parameter.schema.type in ("string", "") and not parameter.schema.enum
    return (fields[:1], "search") if fields and takes_text else None


def _bound(parameter: Parameter, parts: list[str], record: dict[str, Any]) -> Reading | None:
    if parameter.schema.type == "string" and not str(parameter.schema.get("format")).startswith("date"):
        return None
    for word in filter(_COMPARISONS.__contains__, [*parts[:1], *parts[-1:]]):
        rest = "_".join(part for part in parts if part != word)
        for ending in ("", "_at", "_on", "_date"):
            if field := field_named(rest + ending, record):
                return [field], _with_boundary(_COMPARISONS[word], parameter)
    return None


def _with_boundary(relation: str, parameter: Parameter) -> str:
    if inclusion(parameter):
        return f"{relation[0]}="
    return relation[0] if quote(_EXCLUSIVE, parameter.description) else relation


def _inner(parameter: Parameter, parts: list[str], record: dict[str, Any]) -> Reading | None:
    """`author_id` is `author.id`, and `city` is `address.city` if no other object has a city."""
    if quote(f"{_NOT_EQUALITY}|{_WIDENS}", parameter.description):
        return None
    places = []
    for outer, inner in record.items():
        for name, value in inner.items() if isinstance(inner, dict) else ():
            spellings = [f"{outer}_{name}"] if snake(name) in _OF_ANYTHING else [f"{outer}_{name}", name]
            if isinstance(value, str | int | float) and field_named("_".join(parts), spellings):
                places.append([outer, name])
    return (places[0], "==") if len(places) == 1 else None


def inclusion(parameter: Parameter) -> str:
    """The sentence that says that the boundary counts, or nothing."""
    return quote(_INCLUSIVE, parameter.description)


def is_meant_to_select(parameter: Parameter) -> bool:
    """Nothing suggests that it has another job, such as choosing a language."""
    description = parameter.description
    return len(words(description)) < 4 or bool(quote(_SELECTS, description) or inclusion(parameter))


def combines_with_or(listing: Operation) -> bool:
    return bool(quote(r"\bOR\b.*combin|combin.*\bOR\b|any of", listing.prose))


def ignores_case(subject: str, search: Parameter) -> Fact | None:
    return stated_rule(subject, quote(r"case.insensitive|(ignor\w+|any|regardless of) case", search.description))


def finds_parts(subject: str, search: Parameter) -> Fact | None:
    return stated_rule(subject, quote(r"substring|partial|contain", search.description))


def is_fuzzy(search: Parameter) -> bool:
    return bool(quote(r"rank|relevan|fuzzy|similar|semantic", search.description))


def has_a_least_size(size: Parameter) -> bool:
    return bool(quote(r"minimum|at least|smallest", size.description))
