"""What it takes for an operation to succeed, and how that is repaired from error messages."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from restwright.discovery.fields import Field, Place, body_schema
from restwright.runner import Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING
from restwright.spec import Operation, Schema
from restwright.words import snake

_WHERE = ("loc", "path", "field", "param", "property", "pointer", "instancePath", "propertyPath", "name", "key")
_WHAT = ("msg", "message", "defaultMessage", "description", "detail", "reason", "error", "code")
_ABSENT = re.compile(
    r"required|missing|blank|not be (empty|null)|is empty|must have|must be (provided|set|specified|given)", re.I
)
_PATTERN = re.compile(r"""(?:must|should) match(?: (?:the )?(?:pattern|regex|regular expression))?:? ["'/](.+)["'/]""")
_UNKNOWN_NAME = re.compile(
    r"^(\w+) (?:should|must) not be (?:empty|null|blank)|for '(\w+)' failed on the 'required'|"
    r"""required property ['"](\w+)|['"`](\w+)['"`] is (?:a )?required|^(\w+) is required"""
)
_CHOICES = re.compile(
    r"(?:one of|should be|allowed values(?: are)?|valid (?:values|choices|options)(?: are)?)"
    r"[^'\"\[:]{0,24}[:\[ ]\W*([\w.-]+)['\"]?(?:,| or |\])",
    re.I,
)
_NUMBER = r"\s*(-?\d{1,9})(\s*(?:char|letter))?"
_BOUNDS = [
    (re.compile(phrase + _NUMBER, re.I), keyword, shift)
    for phrase, keyword, shift in (
        (
            r"(?:at least|greater than or equal to|not? (?:be )?less than"
            r"|minimum(?: value| length)?(?: of| is)?|between|>=)",
            "min",
            0,
        ),
        (
            r"(?:at most|less than or equal to|not? (?:be )?(?:more|greater) than"
            r"|maximum(?: value| length)?(?: of| is)?|between \d+ and|<=)",
            "max",
            0,
        ),
        (r"(?:be greater than|be more than)", "min", 1),
        (r"(?:be less than|be fewer than)", "max", -1),
    )
]
_FORMATS = {
    "e-?mail": "email",
    "url|uri": "uri",
    "uuid": "uuid",
    "date.?time|timestamp|iso.?8601|rfc.?3339": "date-time",
    "date": "date",
}


@dataclass
class Recipe:
    extra: dict[Place, Field] = field(default_factory=dict)  # inputs to send although they are not required
    omit: set[Place] = field(default_factory=set)  # optional inputs that get a request refused
    constraints: dict[Place, dict[str, Any]] = field(default_factory=dict)  # what the document left unsaid
    values: dict[Place, Any] = field(default_factory=dict)  # fixed values
    before: tuple[Operation, ...] = ()  # what must first happen to the same records
    fresh: bool = False  # it uses up the records that it refers to
    alone: bool = False  # it needs parents of its own
    choice: int = 0  # which candidate fills a variable whose records the run cannot create
    proven: bool = False

    def copy(self, **changes: Any) -> Recipe:
        twin = replace(
            self,
            extra=dict(self.extra),
            omit=set(self.omit),
            constraints=dict(self.constraints),
            values=dict(self.values),
        )
        return replace(twin, **changes)


def complaints(body: Any, where: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Pairs of a place, often empty, and a message, from the error formats of common frameworks."""
    if isinstance(body, str):
        yield where, body[:2000]
    elif isinstance(body, list) and depth < 6:
        for item in body[:20]:
            yield from complaints(item, where, depth + 1)
    elif isinstance(body, dict) and depth < 6:
        place = next((body[key] for key in _WHERE if isinstance(body.get(key), str | list)), None)
        if isinstance(source := body.get("source"), dict) and isinstance(source.get("pointer"), str):
            place = source["pointer"].rpartition("/")[2]
        message = next((body[key] for key in _WHAT if isinstance(body.get(key), str)), None)
        if place is not None and message and depth:
            yield place if isinstance(place, str) else ".".join(map(str, place)), message
            return
        for key, child in body.items():
            if key not in ("url", "path", "instance", "type", "info", "timestamp", "request_body"):
                yield from complaints(child, "" if key in _WHAT else key, depth + 1)


def error_text(outcome: Outcome) -> str:
    if outcome.exchange is None:
        return outcome.blocked
    messages = dict.fromkeys(f"{where}: {message}" if where else message for where, message in complaints(outcome.body))
    detail = "; ".join(messages) or outcome.exchange.error or (json.dumps(outcome.body) if outcome.body else "")
    return " ".join(f"answered {outcome.status or 'nothing'} {detail}".split())[:240]


def blamed(fields: list[Field], outcome: Outcome) -> dict[Field, str]:
    """The inputs that an error names, each with what is said of it."""
    found: dict[Field, str] = {}
    for where, message in complaints(outcome.body):
        for text in (where, message):
            named = [
                f
                for f in fields
                if f.place[0] != "path" and f"_{snake(f.name)}_" in f"_{snake(text.removeprefix('body.'))}_"
            ]
            for input in named:
                if not any(other is not input and snake(input.name) in snake(other.name) for other in named):
                    found.setdefault(input, message)
            if named:
                break
    return found


def repair(recipe: Recipe, operation: Operation, fields: list[Field], outcome: Outcome) -> bool:
    """Change the recipe as the error suggests. False if it suggests nothing new."""
    before, sent = recipe.copy(), outcome.view["request"]
    for input, message in blamed([*fields, *recipe.extra.values()], outcome).items():
        if dig(sent, input.place) is MISSING:
            if input.place not in recipe.omit:
                recipe.extra.setdefault(input.place, input)
                if " or " in message:  # one of several will do
                    break
        elif learned := _constraints(message, input.schema):
            recipe.constraints[input.place] = recipe.constraints.get(input.place, {}) | learned
        elif not input.required and not _ABSENT.search(message):
            recipe.omit.add(input.place)
    for where, message in complaints(outcome.body):
        match = _UNKNOWN_NAME.search(message)
        name = next(filter(None, match.groups())) if match else where if _ABSENT.search(message) else ""
        if not any(f.name[:1].isupper() for f in fields):  # some frameworks capitalise the names in their errors
            name = name[:1].lower() + name[1:]
        place = ("body", *name.removeprefix("body.").split("."))
        known = any(snake(f.name) == snake(name.rpartition(".")[2]) for f in fields)
        if operation.body and not known and all(part.isidentifier() for part in place) and dig(sent, place) is MISSING:
            recipe.extra.setdefault(place, Field(place, body_schema(operation).at(place[1:])))
    return recipe != before


def _constraints(message: str, schema: Schema) -> dict[str, Any]:
    if match := _CHOICES.search(message):
        return {"enum": [int(match[1]) if schema.type == "integer" and match[1].isdecimal() else match[1]]}
    if match := _PATTERN.search(message):
        return {"pattern": match[1]}
    learned: dict[str, Any] = {}
    for bound, side, shift in _BOUNDS:
        if match := bound.search(message):
            kind = "Length" if match[2] or schema.type == "string" else "Items" if schema.type == "array" else "imum"
            learned.setdefault(side + kind, int(match[1]) + shift)
    for phrase, name in _FORMATS.items():
        if schema.type in ("string", "") and re.search(rf"(valid|be an?|format\W*)\s+({phrase})\b", message, re.I):
            return learned | {"format": name, "type": "string"}
    return learned
