"""The inputs of an operation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from restwright.config import Hints
from restwright.discovery.places import BODY, EACH, Place
from restwright.readers import names, terms
from restwright.readers.names import ENVELOPES
from restwright.readers.references import key_name
from restwright.scenario import ref
from restwright.spec import Media, Operation, Schema
from restwright.spec.shapes import shape_of
from restwright.values import RelativeDate, Unique
from restwright.words import noun

FREE_FIELD = Schema({"type": "string"})  # made up, for a record whose fields the client chooses
STEP_LOCATIONS = {"path": "path", "query": "query", "header": "headers", "cookie": "cookies"}
_DEEPEST = 3  # objects within a field
_MOST_PARTS = 60


@dataclass(frozen=True, eq=False)
class Field:
    place: Place
    schema: Schema
    required: bool = False  # for a part of another field: once that is sent
    description: str = ""

    @cached_property
    def name(self) -> str:
        return self.place[-1]

    @cached_property
    def in_body(self) -> bool:
        return self.place[0] == "body"

    @cached_property
    def one(self) -> Schema:
        """Its schema, or that of an item if it is a list."""
        return self.schema.items if self.schema.type == "array" else self.schema

    @cached_property
    def looks_like_id(self) -> bool:
        return names.looks_like_id(self.name, self.schema)

    @cached_property
    def key_name(self) -> str:
        """The name by which its value is looked for in a record."""
        return self.name if self.place[0] == "path" else key_name(self.name, self.description)

    @cached_property
    def is_precondition(self) -> bool:
        return names.is_precondition(self.name)

    @cached_property
    def is_secret(self) -> bool:
        return names.is_secret(self.name, self.schema)

    @property
    def is_scalar(self) -> bool:
        return self.schema.type in ("string", "integer", "number", "boolean")

    @property
    def is_number(self) -> bool:
        return self.schema.type in ("integer", "number")

    @cached_property
    def is_free_text(self) -> bool:
        constrained = self.schema.enum or self.schema.get("format") or self.looks_like_id or self.is_secret
        return self.schema.type == "string" and not constrained and not self.is_precondition

    @cached_property
    def parts(self) -> list["Field"]:
        """The fields inside it, the outermost first."""
        found: list[Field] = []
        level = [self]
        for _ in range(_DEEPEST):
            level = [part for field in level for part in parts_of(field.place, field.schema)][:_MOST_PARTS]
            found += level
        return found


def parts_of(place: Place, schema: Schema) -> Iterator[Field]:
    if schema.type == "array":
        place, schema = (*place, EACH), schema.items
    if schema.variants:
        schema = schema.variants[0]
    for name in dict.fromkeys([*schema.properties, *schema.required]):
        child = schema.at((name,))
        if not child.get("readOnly"):
            yield Field((*place, name), child, name in schema.required, child.description)


@dataclass(frozen=True)
class Form:
    """Which of an operation's possible bodies is sent, and how."""

    media: str = ""  # by default the most convenient one
    branch: int = 0  # of a `oneOf`
    like: str = ""  # an operation whose answer shows the fields that the document does not give for the body
    file: str = ""  # the media type of an upload
    patch: str = ""  # the fields go out as a JSON Patch, with this verb
    slashes: bool = False  # a slash in the value of a path variable is not escaped


USUAL = Form()


def media_of(operation: Operation, form: Form = USUAL) -> Media | None:
    return next((media for media in operation.bodies if media.type == form.media), operation.body)


def body_schema(operation: Operation, form: Form = USUAL) -> Schema:
    media = media_of(operation, form)
    schema = media.schema if media else Schema()
    return schema.variants[form.branch % len(schema.variants)] if schema.variants else schema


def envelope_of(operation: Operation, schema: Schema | None = None) -> Place:
    """Where the record's fields are in the body: `{"data": {...}}` wraps them."""
    properties = (schema or body_schema(operation)).properties
    if any(child.type not in ("object", "array") and not _steers(name, child) for name, child in properties.items()):
        return BODY
    nouns = {noun(part) for part in (*operation.path.split("/"), *shape_of(operation))}
    for name, child in properties.items():
        if child.type == "object" and (name in ENVELOPES or noun(name) in nouns):
            return (*BODY, name)
    return BODY


def _steers(name: str, schema: Schema) -> bool:
    """Whether an input says how a request is carried out, and is no part of a record."""
    return terms.is_idempotency_key(name) or terms.rehearses(name) or names.is_field_mask(name, schema)


def fields_of(operation: Operation, hints: Hints) -> list[Field]:
    """As the document and the hints give them, before anything is learned."""
    scoped = {key.removeprefix(f"{operation.name} "): node for key, node in hints.fields.items()}
    added = {name: Schema(node) for name, node in scoped.items() if " " not in name and operation.body}
    return fields_in(operation, body_schema(operation), added)


def fields_in(operation: Operation, body: Schema, added: dict[str, Schema] | None = None) -> list[Field]:
    """The parameters, and the fields at the top of the record. `added` are fields that the document omits."""
    fields = [
        Field((STEP_LOCATIONS[p.location], p.name), p.schema, p.required, p.description) for p in operation.parameters
    ]
    if operation.body is None and not added:
        return fields
    envelope = envelope_of(operation, body)
    record = body.at(envelope[1:])
    found = {} if record.type == "array" else {field.name: field for field in parts_of(envelope, record)}
    if len(envelope) > 1 and record.get("additionalProperties") == {}:  # the client chooses the fields
        found.setdefault("label", Field((*envelope, "label"), FREE_FIELD))
    for field in parts_of(BODY, body) if len(envelope) > 1 else ():
        if _steers(field.name, field.schema):
            found.setdefault(field.name, field)
    for name, schema in (added or {}).items():
        found[name] = Field((*envelope, name), schema, name in record.required, schema.description)
    return fields + list(found.values())


def hint_for(table: dict[str, Any], operation: Operation, name: str) -> Any:
    return table.get(f"{operation.name} {name}", table.get(name))


def recorded(value: Any) -> Any:
    """A generated value as a scenario holds it: unique values and dates are made anew each time it runs."""
    if isinstance(value, Unique):
        return ref(f"unique({value.template!r})")
    if isinstance(value, RelativeDate):
        return ref(value.expression)
    if isinstance(value, dict):
        return {key: recorded(child) for key, child in value.items()}
    if isinstance(value, list):
        return [recorded(child) for child in value]
    return value
