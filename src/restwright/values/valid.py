"""Values that fit a schema."""

import math
import random
from decimal import Decimal
from typing import Any

from restwright.readers.forms import names_a_host, usual_numbers
from restwright.spec import Schema
from restwright.values import strings
from restwright.values.markers import Unique, plain
from restwright.words import fill_template, singular

MAX_DEPTH = 12
MAX_ITEMS = 200
MAX_VALUES = 5000  # in one value: required properties can multiply without end
_ATTEMPTS = 8


def number_range(schema: Schema) -> tuple[float | None, float | None]:
    """The least and greatest allowed numbers, in steps of one or of a hundredth."""
    whole = schema.type == "integer"
    low, high = schema.get("minimum"), schema.get("maximum")
    if (bound := schema.get("exclusiveMinimum")) is not None:
        low = math.floor(bound) + 1 if whole else round(bound + 0.01, 10)
    if (bound := schema.get("exclusiveMaximum")) is not None:
        high = math.ceil(bound) - 1 if whole else round(bound - 0.01, 10)
    if whole:
        return None if low is None else math.ceil(low), None if high is None else math.floor(high)
    return low, high


def _subtype(schema: Schema, made: dict[str, Any]) -> dict[str, Any]:
    """The discriminator of a schema that others extend must name one of them, and not be just any text."""
    discriminator = schema.get("discriminator", {})
    field = discriminator.get("propertyName")
    if not isinstance(field, str) or field not in made or schema.at((field,)).enum:
        return {}
    mapping = discriminator["mapping"] if isinstance(discriminator.get("mapping"), dict) else {}
    own = [value for value, target in mapping.items() if str(target).endswith(f"/{schema.name}")]
    return {field: next(iter(own or mapping), schema.name or made[field])}


class Values:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self._allowance = 0
        self.mail_domain = strings.MAIL_DOMAINS[0]

    def valid(self, schema: Schema, name: str = "", *, full: bool = False) -> Any:
        """A value with the required properties; with `full`, the optional ones of the top level too.

        It is the best attempt, and may not validate if the schema is contradictory or too intricate.
        """
        for attempt in range(_ATTEMPTS):
            self._allowance = MAX_VALUES
            value = self._make(schema, name, 0, full, attempt)
            if schema.accepts(plain(value)):
                return value
        examples = (example for example in schema.get("examples", ()) if not names_a_host(example))
        return next(filter(schema.accepts, examples), value)

    def other(self, schema: Schema, name: str, *taken: Any) -> Any:
        """A valid value that differs from those taken, or None."""
        if schema.enum or schema.type == "boolean":
            return next((member for member in schema.enum or [True, False] if member not in taken), None)
        bare = schema.child({k: v for k, v in schema.flat.items() if k not in ("examples", "default", "nullable")})
        values = (self.valid(bare if attempt else schema, name, full=True) for attempt in range(_ATTEMPTS))
        return next((value for value in values if value not in taken), None)

    def _make(self, schema: Schema, name: str, depth: int, full: bool, attempt: int) -> Any:
        self._allowance -= 1
        if depth > MAX_DEPTH or self._allowance < 0:
            return None if schema.nullable else [] if schema.type == "array" else {}
        if schema.enum:
            preferred = [*schema.get("examples", ()), schema.get("default"), *schema.enum]
            members = [m for m in preferred if m in schema.enum and schema.accepts(m)] or schema.enum
            return self.rng.choice(members) if attempt else members[0]
        if schema.variants:
            return self._variant(schema, name, depth, full, attempt)
        match schema.type:
            case "object":
                return self._object(schema, name, depth, full, attempt)
            case "array":
                return self._array(schema, name, depth, attempt)
            case "integer" | "number":
                return self._number(schema, name)
            case "boolean":
                return default if isinstance(default := schema.get("default"), bool) else False
        if schema.get("type") == "null":
            return None
        return self._string(schema, name) if name or schema.type else {}

    def _variant(self, schema: Schema, name: str, depth: int, full: bool, attempt: int) -> Any:
        variants = self.rng.sample(schema.variants, len(schema.variants)) if attempt else schema.variants
        for variant in variants[:6]:
            # Optional properties tell overlapping branches apart.
            value = self._make(variant, name, depth + 1, full or attempt % 2 == 1, attempt)
            if schema.accepts(plain(value)):
                break
        return value

    def _object(self, schema: Schema, name: str, depth: int, full: bool, attempt: int) -> dict[str, Any]:
        writable = [key for key in schema.properties if not schema.properties[key].get("readOnly")]
        names = [key for key in schema.required if key in writable or key not in schema.properties]
        optional = [key for key in writable if key not in names]
        least = min(schema.get("minProperties", 0), MAX_ITEMS)
        names += optional if full else optional[: max(0, least - len(names))]
        wanted = max(least, int(full and not schema.properties and bool(name)))
        names += [f"key{index}" for index in range(wanted - len(names))]
        names = names[: schema.get("maxProperties")]
        made = {key: self._make(schema.at((key,)), key, depth + 1, False, attempt) for key in names}
        return made | _subtype(schema, made)

    def _array(self, schema: Schema, name: str, depth: int, attempt: int) -> list[Any]:
        items = [
            self._make(schema.child(node), name, depth + 1, False, attempt) for node in schema.get("prefixItems", ())
        ]
        size = min(max(schema.get("minItems", 0), int(depth < 5)), schema.get("maxItems", MAX_ITEMS), MAX_ITEMS)
        for tries in range(size * 4):
            if len(items) >= size:
                break
            item = self._make(schema.items, singular(name) or "item", depth + 1, False, attempt + tries)
            if item not in items or not schema.get("uniqueItems"):
                items.append(item)
        return items

    def _number(self, schema: Schema, name: str) -> float:
        for example in (*schema.get("examples", ()), schema.get("default")):
            if type(example) in (int, float) and example and schema.accepts(example):
                return example  # type: ignore[no-any-return]
        start, end = usual_numbers(name)
        low, high = number_range(schema)
        if low is not None and low > start:
            start, end = math.ceil(low), math.ceil(low) + end - start
        if high is not None and high < end:
            start, end = min(start, math.floor(high) - 3), math.floor(high)
        value: float = self.rng.randint(start if low is None else min(max(start, math.ceil(low)), end), end)
        if step := schema.get("multipleOf"):
            unit = Decimal(str(step))
            multiples = (float(unit * rounding(Decimal(value) / unit)) for rounding in (math.ceil, math.floor))
            value = next((m for m in multiples if schema.accepts(m)), value)
            return int(value) if value == int(value) else value
        if schema.type == "number":
            ends = [schema.get(f"exclusive{side.title()}", schema.get(side)) for side in ("minimum", "maximum")]
            middle = value if None in ends else sum(ends) / 2
            return next((v for v in (value + 0.5, value - 0.5, middle) if schema.accepts(v)), value)
        return value

    def _string(self, schema: Schema, name: str) -> str:
        constrained = schema.flat.keys() & {"pattern", "format", "minLength", "maxLength", "not"}
        for text in strings.candidates(name, schema, self.rng, self.mail_domain):
            # A template must fit however it is filled, so several fillings are tried.
            repeats = 6 if isinstance(text, Unique) and "pattern" in constrained else 0
            fillings = [str(text), *(fill_template(getattr(text, "template", ""), self.rng) for _ in range(repeats))]
            if not constrained or all(map(schema.accepts, fillings)):
                break
        return text
