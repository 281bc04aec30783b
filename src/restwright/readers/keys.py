"""Where a record is in an answer, and which of its values may be its key."""

import re
from collections.abc import Iterator
from typing import Any

from restwright.dates import has_clock
from restwright.readers.names import ADDRESSES, ENVELOPES, KEY_WORDS
from restwright.spec import Schema
from restwright.words import noun, singular, snake, words

Location = tuple[str | int, ...]  # the keys and indices that lead to a part of a value
IDS = ("id", "uuid", "guid", "uid", "pk")
_OWN_FIELDS = frozenset({*IDS, "name"})  # an envelope has none of these
_NAMES = ("login", "username", "name", "slug", "key", "code", "handle", "namespace")
_SYNONYMS = {"index": ("number",), "iid": ("number",), "filepath": ("path",), "pagename": ("title",)}
_UUID = re.compile(r"[0-9a-f-]{32,36}", re.I)
_COLLECTION = re.compile(r"([A-Za-z_]+)/[\[{]")
_LONGEST_KEY = 200
_DEEPEST = 4


def record_place(body: Any, name: str = "") -> tuple[str, ...]:
    """Where the record is in an answer: `{"data": {...}}` and `{"pet": {...}}` wrap it."""
    if not isinstance(body, dict) or not _OWN_FIELDS.isdisjoint(map(snake, body)):
        return ()
    for key, child in body.items():
        if isinstance(child, dict) and (key in ENVELOPES or noun(key) == name):
            return (key, *record_place(child, name))
    return ()


def part_at(value: Any, place: Location) -> Any:
    """None if the value has nothing there."""
    for key in place:
        try:
            value = value[key]
        except (LookupError, TypeError):
            return None
    return value


def place_by_content(body: Any, fields: set[str], name: str) -> Location:
    """Where the object is that has most of these fields. Names decide only when that says nothing."""
    if isinstance(body, list) and len(body) > 1 and isinstance(body[0], dict) and fields & body[0].keys():
        return (0,)  # one request has made several
    by_name = record_place(body, name)
    has_own_id = isinstance(body, dict) and any(snake(key) in IDS for key in body)
    if has_own_id:
        return by_name
    scores = {place: len(fields & part.keys()) for place, part in _objects(body, ())}
    best = max(scores, key=lambda place: scores[place], default=by_name)
    # A part of the record may hold more of the fields than the record itself, as `attributes` does.
    if scores.get(by_name) or (by_name and best[: len(by_name)] == by_name):
        return by_name
    is_in_list = any(isinstance(key, int) for key in best)
    return best if scores.get(best) or is_in_list else by_name


def place_in_holder(body: Any, sent: dict[str, Any], name: str) -> Location | None:
    """Where a new record is, if the answer shows the one that holds it: last or first in a list of such records."""
    place = record_place(body)
    holder = part_at(body, place)
    if not isinstance(holder, dict) or (sent and sent.keys() <= holder.keys()):
        return None
    for key, items in holder.items():
        for index in (-1, 0) if noun(key) == name and isinstance(items, list) and items else ():
            echoed = sent.keys() & items[index].keys() if isinstance(items[index], dict) else set()
            if any(items[index][field] == sent[field] for field in echoed):
                return (*place, key, index)
    return None


def _objects(value: Any, place: Location) -> Iterator[tuple[Location, dict[str, Any]]]:
    if isinstance(value, list) and len(value) == 1:
        yield from _objects(value[0], (*place, 0))
    elif isinstance(value, dict) and len(place) < _DEEPEST:
        yield place, value
        for key, child in value.items():
            yield from _objects(child, (*place, key))


def scalars(value: Any, place: Location = ()) -> list[tuple[Location, Any]]:
    """The texts and numbers in a value, the outermost first. Of a list only the first item counts."""
    found: list[tuple[Location, Any]] = []
    level = [(place, value)]
    for _ in range(_DEEPEST + 1):
        inner: list[tuple[Location, Any]] = []
        for where, part in level:
            if isinstance(part, dict):
                inner += [((*where, key), child) for key, child in part.items()]
            elif isinstance(part, list):
                inner += [((*where, 0), child) for child in part[:1]]
            elif type(part) in (str, int, float) and part != "":
                found.append((where, part))
        level = inner
    return found


def key_places(record: Any, wanted: str, resource: str, schema: Schema) -> Iterator[tuple[str, ...]]:
    """The places in a record whose names suggest the value of an input, the likeliest first."""
    if not isinstance(record, dict):
        return
    keys = dict(zip(map(snake, record), record, strict=True))
    for key in dict.fromkeys(keys[guess] for guess in _guesses(wanted, resource, schema, keys) if guess in keys):
        value = record[key]
        if isinstance(value, dict):
            yield from ((key, part) for part in (*_NAMES, "id") if fits(value.get(part), schema))
        elif fits(value, schema):
            yield (key,)


def _guesses(wanted: str, resource: str, schema: Schema, keys: dict[str, str]) -> list[str]:
    if schema.get("format") == "uri":
        return [*ADDRESSES, snake(wanted)]
    parts = [singular(word) for word in words(wanted)]
    last = parts[-1] if parts else ""
    without_resource = "_".join(part for part in parts if part not in resource.split("_"))
    guesses = [snake(wanted), without_resource, *_SYNONYMS.get("".join(parts), ())]
    if last in KEY_WORDS:
        guesses.append(last)
    if last in _NAMES and last not in keys:  # `rule_name` for `name`, before any id
        guesses += [key for key in keys if key.endswith(f"_{last}")]
    by_name = [*_NAMES, f"{resource}_name", "title"]
    by_id = [*IDS, f"{resource}_id", f"{resource}id", "number"]
    if last in (*IDS, "number"):
        return [*guesses, *by_id, *by_name]
    return [*guesses, f"{snake(wanted)}_name", *by_name, *by_id]


def is_path_of(value: Any, resource: str) -> bool:
    """Whether a value names a record by its collection and key, as `shelves/7` or a link does."""
    segments = value.partition("?")[0].rstrip("/").split("/") if isinstance(value, str) else []
    return len(segments) > 1 and noun(segments[-2]) == resource


def kinds_in_path(schema: Schema) -> list[str]:
    """The kinds of record in an input whose pattern or description spells a path, such as `shelves/{shelf}`."""
    said = f"{schema.get('pattern', '')} {schema.get('description', '')}"
    return [noun(collection) for collection in _COLLECTION.findall(said)]


def is_uuid(text: str) -> bool:
    return "-" in text and bool(_UUID.fullmatch(text))


def fits(value: Any, schema: Schema) -> bool:
    """Whether a value has the type of a key with this schema."""
    if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
        return False
    if schema.type in ("integer", "number"):
        return isinstance(value, int) or value.isdecimal()
    return schema.get("format") != "uuid" or bool(_UUID.fullmatch(str(value)))


def may_be_a_key(value: Any, schema: Schema) -> bool:
    """As `fits`, for a value that no name speaks for."""
    text = str(value)
    if not fits(value, schema) or len(text) > _LONGEST_KEY or has_clock(text):
        return False
    return schema.type != "string" or schema.accepts(text)


def strangeness(value: Any) -> int:
    """Orders values that may be keys: UUIDs, then numbers and codes, then words, then sentences and addresses."""
    text = str(value)
    if _UUID.fullmatch(text):
        return 0
    if " " in text or "://" in text:
        return 3
    return 1 if any(character.isdigit() for character in text) else 2
