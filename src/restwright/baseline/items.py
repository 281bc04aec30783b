"""Telling the items of a list apart: which are the sequence's own, what each is called, and how they are ordered."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from restwright.baseline.symbols import SYMBOL, OwnRecord, Symbols
from restwright.readers.generated import LABELS, names_an_id
from restwright.scenario import at
from restwright.words import noun

_RESEMBLANCE = 0.6  # the share of an item's fields that a record must have, to be the same record
_LONGEST_LABEL = 60
_DIGITS = re.compile(r"\d+")


@dataclass
class Item:
    value: Any
    label: str
    is_own: bool
    expression: str


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:8]


def identify(values: list[Any], expression: str, symbols: Symbols, within_own: bool) -> list[Item]:
    """Within an own record everything is own, except records with an id that bear no mark of the sequence."""
    items = []
    seen: Counter[str] = Counter()
    for index, value in enumerate(values):
        place = at(expression, [index])
        if match := own_record(value, symbols):
            record, field = match
            label, is_own = record.name, True
            place = f"find({expression}, {field!r}, {record.keys[str(value[field])]})"
        else:
            label = _label(value, symbols)
            named_by = _label_field(value)
            if named_by and symbols.portable(value[named_by]) == value[named_by]:
                place = f"find({expression}, {named_by!r}, {value[named_by]!r})"
            is_own = bears_mark(value, symbols) or (within_own and not has_id(value))
        seen[f"{is_own} {label}"] += 1
        number = seen[f"{is_own} {label}"]
        if not label:
            label = str(number) if is_own else f"other {number}"
        elif number > 1:
            label = f"{label} {number}"
        items.append(Item(value, label, is_own, place))
    return items


def has_id(value: Any) -> bool:
    return isinstance(value, dict) and any(key.lower().strip("_") in ("id", "uuid") for key in value)


def own_record(value: Any, symbols: Symbols) -> tuple[OwnRecord, str] | None:
    """The record of the sequence that an object shows, and the field with its key."""
    if not isinstance(value, dict):
        return None
    matches = []
    for record in symbols.records:
        for field, key in value.items():
            if isinstance(key, str | int) and str(key) in record.keys and _is_key_field(field, key, record):
                resemblance = len(value.keys() & record.fields.keys()) / len(value)
                if _is_the_record(value, field, resemblance, record, symbols):
                    matches.append((resemblance, record, field))
                    break
    return max(matches, key=lambda match: match[0])[1:] if matches else None


def _is_key_field(field: str, key: Any, record: OwnRecord) -> bool:
    if record.fields:
        is_named = names_an_id(field) or field in LABELS or record.keys[str(key)].endswith(f".{field}")
        return is_named and str(record.fields.get(field)) == str(key) and _names_no_other(field, record)
    return field == "id" or field in LABELS or noun(field) == f"{record.noun}_id"


def _names_no_other(field: str, record: OwnRecord) -> bool:
    """An order's `cart_id` may by chance be the same number as its `id`."""
    return any(key.endswith(f".{field}") for key in record.keys.values()) or not names_an_id(field) or field == "id"


def _is_the_record(value: dict[str, Any], field: str, resemblance: float, record: OwnRecord, symbols: Symbols) -> bool:
    """A small number is the key of many records, so the rest must fit too."""
    if symbols.is_in(str(value[field])):
        return field == "id" or field in LABELS or resemblance >= _RESEMBLANCE or not record.fields
    if not record.fields:
        return bears_mark(value, symbols)
    marked = [name for name, text in record.fields.items() if isinstance(text, str) and symbols.is_in(text)]
    shown = [value[name] for name in marked if isinstance(value.get(name), str)]
    if any(map(symbols.is_in, shown)):
        return True
    return resemblance >= _RESEMBLANCE and all(text in symbols.sent_texts for text in shown)


def bears_mark(value: Any, symbols: Symbols, depth: int = 3) -> bool:
    """Whether a value holds a text of the sequence, or refers to one of its records."""
    if isinstance(value, str):
        return symbols.is_in(value)
    if isinstance(value, list) and depth:
        return any(bears_mark(child, symbols, depth - 1) for child in value)
    if isinstance(value, dict) and depth:
        return any(
            bears_mark(child, symbols, depth - 1) or any(keys_named(name, child, symbols))
            for name, child in value.items()
        )
    return False


def keys_named(name: str, value: Any, symbols: Symbols) -> Iterator[str]:
    """The keys of own records that a field such as `from_account_id` holds."""
    if isinstance(value, str | int) and str(value) in symbols.sources:
        for record in symbols.records:
            if str(value) in record.keys and f"_{noun(name)}".endswith((f"_{record.noun}_id", f"_{record.noun}")):
                yield record.keys[str(value)]


def _label_field(value: Any) -> str | None:
    return (
        next((name for name in LABELS if isinstance(value.get(name), str)), None) if isinstance(value, dict) else None
    )


def _label(value: Any, symbols: Symbols) -> str:
    is_name = isinstance(value, dict)
    if is_name:
        value = value.get(_label_field(value))
    if not isinstance(value, str) or value.isdecimal():
        return ""
    label = symbols.portable(value)
    if " " in label and not SYMBOL.search(label) and value not in symbols.sent_texts and not is_name:
        label = _DIGITS.sub("#", label)  # a sentence may quote an id
    is_private = "@" in label and not SYMBOL.search(label)
    return digest(label) if is_private or len(label) > _LONGEST_LABEL else label or "empty"


def orders(values: list[Any]) -> set[str]:
    """The ways in which these items are sorted. A field that is the same in all of them shows no order."""
    records = [value if isinstance(value, dict) else {"value": value} for value in values]
    found = set()
    for field in records[0]:
        column = [record.get(field) for record in records]
        columns: list[list[Any]] = []
        if all(isinstance(cell, str) for cell in column):
            columns = [column, [str(cell).casefold() for cell in column]]
        elif all(isinstance(cell, int | float) for cell in column):
            columns = [column]
        for cells in columns if len(set(map(str, column))) > 1 else ():
            pairs: list[tuple[Any, Any]] = list(pairwise(cells))
            if all(left <= right for left, right in pairs):
                found.add(f"ascending by {field}")
            if all(left >= right for left, right in pairs):
                found.add(f"descending by {field}")
    return found
