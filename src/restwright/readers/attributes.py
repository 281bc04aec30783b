"""A JSON:API resource object keeps its fields one level down. Read through these, it is a record like any other."""

from typing import Any

from restwright.readers.keys import Location

_ATTRIBUTES = "attributes"
_MEMBERS = frozenset({"id", "type", _ATTRIBUTES, "relationships", "links", "meta"})


def fields_place(record: dict[str, Any]) -> tuple[str, ...]:
    is_resource_object = isinstance(record.get(_ATTRIBUTES), dict) and holds_the_fields(_ATTRIBUTES, set(record))
    return (_ATTRIBUTES,) if is_resource_object else ()


def holds_the_fields(name: str, siblings: set[str]) -> bool:
    """Whether this member of a record is where its fields are. Beside other fields, it is only one more of them."""
    return name == _ATTRIBUTES and "type" in siblings and siblings <= _MEMBERS


def fields_of(record: dict[str, Any]) -> dict[str, Any]:
    if not fields_place(record):
        return record
    fields: dict[str, Any] = record[_ATTRIBUTES]
    return fields | {name: value for name, value in record.items() if name != _ATTRIBUTES}


def place_in(record: dict[str, Any], place: Location) -> Location:
    """Where a part of `fields_of(record)` is in the record itself."""
    return place if not place or place[0] in record else (*fields_place(record), *place)
