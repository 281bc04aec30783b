"""Records that the run created, and where their keys are."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from restwright.discovery.fields import ENVELOPES, Place
from restwright.discovery.graph import ADDRESSES, KEY_WORDS, Resource
from restwright.runner import Outcome
from restwright.runner.pages import dig
from restwright.scenario import at
from restwright.spec import Operation, Schema
from restwright.words import noun, singular, snake, words

_NAMES = ("login", "username", "name", "slug", "key", "code", "handle", "namespace")
_IDS = ("id", "uuid", "guid", "uid", "pk")
_SYNONYMS = {"index": ("number",), "iid": ("number",), "filepath": ("path",), "pagename": ("title",)}
_UUID = re.compile(r"[0-9a-f-]{32,36}", re.I)


def record_place(body: Any, name: str = "") -> Place:
    """Where the record is in a response: `{"data": {...}}` and `{"pet": {...}}` wrap it."""
    if isinstance(body, dict) and not any(snake(key) in (*_IDS, "name") for key in body):
        for key, child in body.items():
            if isinstance(child, dict) and (key in ENVELOPES or noun(key) == name):
                return (key, *record_place(child, name))
    return ()


def key_places(record: Any, wanted: str, resource: str, schema: Schema) -> Iterator[Place]:
    """The places in a record that may hold the value of an input, the likeliest first."""
    if not isinstance(record, dict):
        return
    keys = {snake(key): key for key in record}
    parts = [singular(word) for word in words(wanted)]
    tail = parts[-1] if parts else ""
    rest = "_".join(part for part in parts if part not in resource.split("_"))
    by_name = [*_NAMES, f"{resource}_name", "title"]
    by_id = [*_IDS, f"{resource}_id", "number"]
    guesses = [snake(wanted), rest, *_SYNONYMS.get("".join(parts), ()), *([tail] if tail in KEY_WORDS else [])]
    guesses += [*by_id, *by_name] if tail in (*_IDS, "number") else [f"{snake(wanted)}_name", *by_name, *by_id]
    if tail in _NAMES:  # `rule_name` for `name`, before any id
        guesses[3:3] = [] if tail in keys else [key for key in keys if key.endswith(f"_{tail}")]
    if schema.get("format") == "uri":
        guesses = [*ADDRESSES, snake(wanted)]
    for key in dict.fromkeys(keys[guess] for guess in guesses if guess in keys):
        inner = record[key]
        places: list[Place] = (
            [(key, part) for part in (*_NAMES, "id") if part in inner] if isinstance(inner, dict) else [(key,)]
        )
        yield from (place for place in places if fits(dig(record, place), schema))


def fits(value: Any, schema: Schema) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
        return False
    if schema.type in ("integer", "number"):
        return isinstance(value, int) or value.isdecimal()
    return schema.get("format") != "uuid" or bool(_UUID.fullmatch(str(value)))


def key_sources(outcome: Outcome, wanted: str, resource: str, schema: Schema) -> list[str]:
    """Expressions for the value by which a created record may be named, with `{}` for the creating step."""
    sent = outcome.view["request"]
    found = [at("{}.request.path", [wanted])] if wanted in sent["path"] else []
    answered, asked = (
        [at(root, (*wrap, *place)) for place in key_places(dig(body, wrap), wanted, resource, schema)]
        for root, body in (("{}.body", outcome.body), ("{}.request.body", sent["body"]))
        for wrap in [record_place(body, resource)]
    )
    found += answered
    # A Location may point at something else, such as a job, whose id must not be taken for the record's.
    holder = str(outcome.view["headers"].get("location", "")).partition("?")[0].rstrip("/").split("/")[-2:-1]
    if holder and noun(holder[0]) == resource:
        segment = "last_segment({}.headers.location)"
        # Where an id is wanted and the answer has only a name, the address knows better.
        only_names = words(wanted)[-1:] == ("id",) and not any(words(source)[-1] in _IDS for source in answered)
        position = len(found) - len(answered) if only_names else len(found)
        found.insert(position, f"int({segment})" if schema.type == "integer" else segment)
    if fits(outcome.body, schema) and len(str(outcome.body)) <= 64 and " " not in str(outcome.body):
        found.append("{}.body")
    return found + asked


@dataclass(eq=False)
class Instance:
    resource: Resource
    outcome: Outcome  # of its creation
    context: dict[Resource, Instance]  # its parents and what it refers to
    after: list[str] = field(default_factory=list)  # the steps that brought it into its present state
    prepared: set[Operation] = field(default_factory=set)  # preludes that it has been through

    @property
    def name(self) -> str:
        return self.outcome.name

    @property
    def family(self) -> dict[Resource, Instance]:
        return self.context | {self.resource: self}

    @property
    def record(self) -> str:
        """The expression for what the creation answered."""
        return at(f"{self.name}.body", record_place(self.outcome.body, self.resource.name))

    @property
    def data(self) -> dict[str, Any]:
        record = dig(self.outcome.body, record_place(self.outcome.body, self.resource.name))
        return record if isinstance(record, dict) else {}

    @property
    def keys(self) -> list[Any]:
        """The values of its own path variables."""
        creation = self.outcome.step.creates
        if creation is None or not creation.location:
            return []
        return [creation.path[name] for name in self.resource.slots[-1].variables]

    def sent(self, place: Place) -> Any:
        return dig(self.outcome.view["request"], place)

    def source(self, wanted: str, schema: Schema) -> str | None:
        """The expression for the value that names it in an input."""
        sources = key_sources(self.outcome, wanted, self.resource.name, schema)
        return sources[0].replace("{}", self.name, 1) if sources else None
