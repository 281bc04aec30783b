"""What differs between two versions of a schema, and whether that breaks a client."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from restwright.spec import Schema
from restwright.spec.schema import Direction

_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_OTHER_LIMITS = ("pattern", "format", "multipleOf", "uniqueItems", "not", "if", "then", "else", "prefixItems")


@dataclass(frozen=True)
class Detail:
    """One difference in an operation."""

    text: str
    breaking: bool = False  # a client that worked may stop working
    field: str = ""  # it concerns only those who use this field; else all, if it is breaking
    direction: Direction = "request"
    schemas: tuple[Schema, Schema] | None = None  # of the field, before and after, if only some values are concerned


@dataclass(frozen=True)
class Place:
    """Where two schemas are compared."""

    part: str  # such as `query parameter limit` or `response 200`
    direction: Direction
    field: str = ""
    path: tuple[str, ...] = ()

    def inside(self, name: str) -> "Place":
        return replace(self, field=name, path=(*self.path, name))

    def says(self, change: str) -> str:
        return f"{self.part}: {'.'.join(self.path)} {change}" if self.path else f"{self.part}: {change}"


def schema_differences(old: Schema, new: Schema, place: Place) -> Iterator[Detail]:
    """A named schema is compared once, at the shallowest place where it occurs. That also ends a recursion."""
    compared = set()
    pairs = [(old, new, place)]
    for before, after, here in pairs:
        contents = (_text(before.node), _text(after.node))
        if before.name or after.name:
            if (contents, here.field) in compared:
                continue
            compared.add((contents, here.field))
        yield from _limits(before, after, here)
        yield from _fields(before, after, here)
        pairs += _parts(before, after, here)


def _parts(old: Schema, new: Schema, place: Place) -> Iterator[tuple[Schema, Schema, Place]]:
    old_fields = _visible(old, place)
    for name, schema in _visible(new, place).items():
        if name in old_fields:
            yield old_fields[name], schema, place.inside(name)
    for keyword in ("items", "additionalProperties"):
        before, after = old.get(keyword) or {}, new.get(keyword) or {}
        if before or after:
            yield old.child(before), new.child(after), place
    for keyword in ("oneOf", "anyOf"):
        for before, after in _paired(old.get(keyword, []), new.get(keyword, [])):
            yield old.child(before), new.child(after), place


def _paired(old: list[Any], new: list[Any]) -> Iterator[tuple[Any, Any]]:
    """The order of branches means nothing."""
    yield from ((branch, branch) for branch in old if branch in new)
    gone = [branch for branch in old if branch not in new]
    come = [branch for branch in new if branch not in old]
    yield from zip(gone, come, strict=False)


def _visible(schema: Schema, place: Place) -> dict[str, Schema]:
    absent = "readOnly" if place.direction == "request" else "writeOnly"
    return {name: child for name, child in schema.properties.items() if not child.get(absent)}


def _fields(old: Schema, new: Schema, place: Place) -> Iterator[Detail]:
    before, after = _visible(old, place), _visible(new, place)
    sent = place.direction == "request"
    for name in dict.fromkeys([*after, *before]):
        says = place.inside(name).says
        was_required = name in before and name in old.required
        if name not in after:
            yield Detail(says("removed"), True, name, place.direction)
        elif name in new.required and not was_required:
            yield Detail(says("is now required" if name in before else "added, and required"), sent, place.field * sent)
        elif name not in before:
            yield Detail(says("added"))
        elif was_required and name not in new.required:
            yield Detail(says("is now optional"), not sent, name * (not sent), place.direction)


def _limits(old: Schema, new: Schema, place: Place) -> Iterator[Detail]:
    """To allow less breaks those who send the value. To allow more breaks those who receive it."""
    for text, allows_less, allows_more in _changed_limits(old, new):
        if place.direction == "request":
            yield Detail(place.says(text), allows_less, place.field, "request", (old, new))
        else:
            yield Detail(place.says(text), allows_more, place.field * allows_more, "response")
    if old.get("default") != new.get("default"):
        text = _from_to("default", old.get("default"), new.get("default"))
        yield Detail(place.says(text), place.direction == "request" and old.get("default") is not None)


def _changed_limits(old: Schema, new: Schema) -> Iterator[tuple[str, bool, bool]]:
    """Each with whether it now allows less, and whether it allows more."""
    if old.type != new.type:
        widened = not new.type or (old.type, new.type) == ("integer", "number")
        narrowed = not old.type or (old.type, new.type) == ("number", "integer")
        yield f"type {old.type or 'any'} → {new.type or 'any'}", not widened, not narrowed
    if old.nullable != new.nullable:
        yield "may now be null" if new.nullable else "may no longer be null", old.nullable, new.nullable
    yield from _changed_members(old.enum, new.enum)
    for keyword in (*_UPPER_BOUNDS, *_LOWER_BOUNDS, *_OTHER_LIMITS):
        before, after = old.get(keyword), new.get(keyword)
        if before == after:
            continue
        if before is None or after is None or keyword in _OTHER_LIMITS:
            yield _from_to(keyword, before, after), after is not None, before is not None
        else:
            tightened = after < before if keyword in _UPPER_BOUNDS else after > before
            yield _from_to(keyword, before, after), tightened, not tightened
    was_closed, is_closed = (schema.get("additionalProperties") is False for schema in (old, new))
    if was_closed != is_closed:
        yield f"other fields are now {'refused' if is_closed else 'allowed'}", is_closed, False
    before, after = len(old.variants), len(new.variants)
    if before != after:
        yield f"alternatives {before or 1} → {after or 1}", after < before, after > before


def _changed_members(old: list[Any], new: list[Any]) -> Iterator[tuple[str, bool, bool]]:
    gone = ", ".join(_text(member) for member in old if member not in new)
    come = ", ".join(_text(member) for member in new if member not in old)
    if gone:
        yield (f"can no longer be {gone}", True, False) if new else (f"is no longer one of {gone}", False, True)
    if come:
        yield (f"can now be {come}", False, True) if old else (f"must now be one of {come}", True, False)


def _from_to(keyword: str, before: Any, after: Any) -> str:
    old, new = ("none" if value is None else _text(value) for value in (before, after))
    return f"{keyword} {old} → {new}"


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
