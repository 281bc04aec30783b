"""Lists come in the order that was asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from restwright.discovery import Client, Resource
from restwright.probes.case import Case, expect
from restwright.probes.phrases import field_named, quote
from restwright.probes.seeds import SEEDED_TEXT, everything, listing, use_small_pages, usual_record
from restwright.runner import Episode
from restwright.scenario import at
from restwright.scenario.functions import is_number
from restwright.spec import Parameter
from restwright.words import mentions, vocabulary, words

_SORTS = vocabulary("sort order ordering orderby sortby")
_DIRECTIONS = {"asc": "ascending", "ascending": "ascending", "desc": "descending", "descending": "descending"}
_DESCENDING = {r",\s*\(?(asc|desc)": "{},desc", r"\w:\(?(asc|desc)": "{}:desc", r"(`-`|'-'|minus).*descending": "-{}"}


@dataclass(frozen=True)
class Order:
    query: dict[str, str | bool]
    field: str
    direction: str = ""  # ascending or descending, if the query states one
    documented: bool = True  # otherwise the field may not be sortable, and then the list stays as it was


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if resource.listing and client.memory.traits[resource].listed:
        query = [parameter for parameter in resource.listing.parameters if parameter.location == "query"]
        usual = usual_record(client, resource)
        for index, order in enumerate(islice(chain(_orders(query, usual), _likely_orders(query, usual)), 8)):
            asked = " ".join(value if isinstance(value, str) else order.direction for value in order.query.values())
            title = f"Sorting {resource.label} records by {asked} puts them in order"
            yield Case(title, _sorted(client, resource, order), resource, 1 if index < 4 and order.documented else 3)


def _sorts(parameter: Parameter) -> bool:
    return mentions(parameter.name, _SORTS) and not mentions(parameter.name, {"id"})


def _named(parameter: Parameter, sample: dict[str, Any]) -> list[str]:
    """The values that the document gives for a parameter that sorts."""
    said = (name for name in sample if name.isidentifier() and quote(rf"\b{name}\b", parameter.description))
    return _members(parameter) or list(said)


def _members(parameter: Parameter) -> list[str]:
    return [str(member) for member in parameter.schema.enum or parameter.schema.items.enum]


def _ways(parameter: Parameter) -> dict[str | bool, str]:
    """The direction for each value, if the parameter chooses one."""
    named = [_DIRECTIONS[word] for word in words(parameter.name) if word in _DIRECTIONS]
    if parameter.schema.type == "boolean" and named:
        return {True: named[0], False: "ascending" if named[0] == "descending" else "descending"}
    members = _members(parameter)
    return {m: _DIRECTIONS[m.lower()] for m in members} if all(m.lower() in _DIRECTIONS for m in members) else {}


def _orders(query: list[Parameter], sample: dict[str, Any]) -> Iterator[Order]:
    direction = next(filter(_ways, query), None)
    for parameter in (p for p in query if p is not direction and _sorts(p)):
        members = _named(parameter, sample)
        signed = any(member.startswith("-") for member in members)
        for member in members:
            parts = words(member)
            stated = next((_DIRECTIONS[part] for part in parts if part in _DIRECTIONS), "")
            if not (field := field_named("_".join(part for part in parts if part not in _DIRECTIONS), sample)):
                continue
            if direction and not stated:
                for value, way in _ways(direction).items():
                    yield Order({parameter.name: member, direction.name: value}, field, way)
            else:
                by_sign = "descending" if member.startswith("-") else "ascending" if signed else ""
                yield Order({parameter.name: member}, field, stated or by_sign)


def _likely_orders(query: list[Parameter], sample: dict[str, Any]) -> Iterator[Order]:
    """For a parameter that takes the name of a field, and does not say of which."""
    numbers = [name for name in sample if is_number(sample[name]) and not mentions(name, {"id"})]
    for parameter in query:
        takes_text = "string" in (parameter.schema.type, parameter.schema.items.type)
        for field in numbers[:2] if _sorts(parameter) and takes_text and not _named(parameter, sample) else ():
            yield Order({parameter.name: field}, field, documented=False)
            for syntax in [form for sign, form in _DESCENDING.items() if quote(sign, parameter.description)][:1]:
                yield Order({parameter.name: syntax.format(field)}, field, "descending", documented=False)


def _sorted(client: Client, resource: Resource, order: Order) -> Episode[None]:
    field, direction = order.field, order.direction
    usual, value = usual_record(client, resource)[field], at("item", [field])
    unsorted = None if order.documented else (yield from everything(client, resource))
    if (
        not (order.documented or unsorted)
        or (step := (yield from listing(client, resource, "ordered", order.query))) is None
    ):
        return
    if direction == "descending" and order.documented:  # it may sort each page on its own
        use_small_pages(client, resource, step, 3)
    if is_number(usual):
        keys = f"[{value} for item in {step.name}.items if {value} not in [null, missing]]"
    elif isinstance(usual, str) and usual[:4].isdecimal() and usual[4:5] == "-":
        keys = f"[date({value}) for item in {step.name}.items if {value}]"
    else:  # collations differ, but all agree on capitalised words that differ in their first letter
        keys = f"[{value} for item in {step.name}.items if matches({value} or '', {SEEDED_TEXT!r})]"
    claim = f"{direction}({keys})" if direction else f"ascending({keys}) or descending({keys})"
    moved = f"{keys} != {keys.replace(f'{step.name}.items', f'{unsorted.name}.items')}" if unsorted else ""
    expect(
        step, "wrong-order", claim, f"Sorting by {field} does not put the records in order.", given=moved, field=field
    )
    yield step
