"""The orders in which a list can be asked for. `record` is an example of what the list holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.facts import Origin
from restwright.readers.prose.text import field_named, quote
from restwright.scenario.values import is_number
from restwright.spec import Parameter
from restwright.words import mentions, vocabulary, words

_SORTS = vocabulary("sort order ordering orderby sortby")
_DIRECTIONS = {"asc": "ascending", "ascending": "ascending", "desc": "descending", "descending": "descending"}
_DESCENDING = {r",\s*\(?(asc|desc)": "{},desc", r"\w:\(?(asc|desc)": "{}:desc", r"(`-`|'-'|minus).*descending": "-{}"}


@dataclass(frozen=True)
class Order:
    query: dict[str, str | bool]
    field: str
    direction: str  # ascending or descending, if the query states one
    origin: Origin  # from a name alone, the field may not be sortable, and then the list stays as it was


def orders(query: list[Parameter], record: dict[str, Any]) -> Iterator[Order]:
    """Those that the document names come first."""
    direction = next(filter(_directions, query), None)
    sorters = [parameter for parameter in query if _sorts(parameter)]
    for parameter in sorters:
        if parameter is not direction:
            yield from _named_orders(parameter, direction, record)
    for parameter in sorters:
        if not _choices(parameter, record):
            yield from _likely_orders(parameter, record)


def _sorts(parameter: Parameter) -> bool:
    return mentions(parameter.name, _SORTS) and not mentions(parameter.name, {"id"})


def _members(parameter: Parameter) -> list[str]:
    return [str(member) for member in parameter.schema.enum or parameter.schema.items.enum]


def _choices(parameter: Parameter, record: dict[str, Any]) -> list[str]:
    """The values that the document gives for a parameter that sorts."""
    said = [name for name in record if name.isidentifier() and quote(rf"\b{name}\b", parameter.description)]
    return _members(parameter) or said


def _directions(parameter: Parameter) -> dict[str | bool, str]:
    """The direction for each value, if the parameter chooses one."""
    named = [_DIRECTIONS[word] for word in words(parameter.name) if word in _DIRECTIONS]
    if parameter.schema.type == "boolean" and named:
        return {True: named[0], False: "ascending" if named[0] == "descending" else "descending"}
    members = _members(parameter)
    if all(member.lower() in _DIRECTIONS for member in members):
        return {member: _DIRECTIONS[member.lower()] for member in members}
    return {}


def _named_orders(parameter: Parameter, direction: Parameter | None, record: dict[str, Any]) -> Iterator[Order]:
    choices = _choices(parameter, record)
    origin: Origin = "schema" if _members(parameter) else "phrase"
    unsigned = "ascending" if any(choice.startswith("-") for choice in choices) else ""
    for choice in choices:
        stated = next((_DIRECTIONS[word] for word in words(choice) if word in _DIRECTIONS), "")
        field = field_named("_".join(word for word in words(choice) if word not in _DIRECTIONS), record)
        if field is None:
            continue
        if direction and not stated:
            for value, way in _directions(direction).items():
                yield Order({parameter.name: choice, direction.name: value}, field, way, origin)
        else:
            by_sign = "descending" if choice.startswith("-") else unsigned
            yield Order({parameter.name: choice}, field, stated or by_sign, origin)


def _likely_orders(parameter: Parameter, record: dict[str, Any]) -> Iterator[Order]:
    """For a parameter that takes the name of a field, and does not say of which."""
    if "string" not in (parameter.schema.type, parameter.schema.items.type):
        return
    numbers = [name for name in record if is_number(record[name]) and not mentions(name, {"id"})]
    descending = next((form for sign, form in _DESCENDING.items() if quote(sign, parameter.description)), "")
    for field in numbers[:2]:
        yield Order({parameter.name: field}, field, "", "name")
        if descending:
            yield Order({parameter.name: descending.format(field)}, field, "descending", "name")
