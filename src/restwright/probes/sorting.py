"""Lists come in the order that was asked for."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from restwright.discovery import Client, Resource
from restwright.probes.case import Case, expect
from restwright.probes.phrases import field_named, quote
from restwright.probes.seeds import SEEDED_TEXT, listing, use_small_pages, usual_record
from restwright.runner import Episode
from restwright.scenario import at
from restwright.scenario.functions import is_number
from restwright.spec import Parameter
from restwright.words import mentions, vocabulary, words

_SORTS = vocabulary("sort order ordering orderby sortby")
_DIRECTIONS = {"asc": "ascending", "ascending": "ascending", "desc": "descending", "descending": "descending"}


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    traits = client.memory.traits[resource]
    if resource.listing and traits.listed:
        query = [parameter for parameter in resource.listing.parameters if parameter.location == "query"]
        for index, (values, field, order) in enumerate(islice(_orders(query, usual_record(client, resource)), 8)):
            title = f"Sorting {resource.label} records by {' '.join(map(str, values.values()))} puts them in order"
            yield Case(title, _sorted(client, resource, values, field, order), resource, 1 if index < 4 else 3)


def _members(parameter: Parameter) -> list[str]:
    return [str(member) for member in parameter.schema.enum or parameter.schema.items.enum]


def _orders(query: list[Parameter], sample: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, str]]:
    """A query, the field that it sorts by, and the direction if it states one."""
    direction = next((p for p in query if _members(p) and all(m.lower() in _DIRECTIONS for m in _members(p))), None)
    for parameter in (
        p for p in query if p is not direction and mentions(p.name, _SORTS) and not mentions(p.name, {"id"})
    ):
        members = _members(parameter) or [
            name for name in sample if quote(rf"\b{name}\b", parameter.description) and name.isidentifier()
        ]
        signed = any(member.startswith("-") for member in members)
        for member in members:
            parts = words(member)
            stated = next((_DIRECTIONS[part] for part in parts if part in _DIRECTIONS), "")
            if field := field_named("_".join(part for part in parts if part not in _DIRECTIONS), sample):
                value = {parameter.name: [member] if parameter.schema.type == "array" else member}
                if direction and not stated:
                    yield from (
                        (value | {direction.name: way}, field, _DIRECTIONS[way.lower()]) for way in _members(direction)
                    )
                else:
                    yield (
                        value,
                        field,
                        stated or ("descending" if member.startswith("-") else "ascending" if signed else ""),
                    )


def _sorted(client: Client, resource: Resource, query: dict[str, Any], field: str, order: str) -> Episode[None]:
    usual, value = usual_record(client, resource)[field], at("item", [field])
    if (step := (yield from listing(client, resource, "ordered", query))) is None:
        return
    if order == "descending":  # it may sort each page on its own
        use_small_pages(client, resource, step, 3)
    if is_number(usual):
        keys = f"[{value} for item in {step.name}.items if {value} not in [null, missing]]"
    elif isinstance(usual, str) and usual[:4].isdecimal() and usual[4:5] == "-":
        keys = f"[date({value}) for item in {step.name}.items if {value}]"
    else:  # collations differ, but all agree on capitalised words that differ in their first letter
        keys = f"[{value} for item in {step.name}.items if matches({value} or '', {SEEDED_TEXT!r})]"
    claim = f"{order}({keys})" if order else f"ascending({keys}) or descending({keys})"
    expect(step, "wrong-order", claim, f"Sorting by {field} does not put the records in order.", field=field)
    yield step
