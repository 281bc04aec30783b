"""The inputs of an operation, as one flat list."""

from dataclasses import dataclass
from typing import Any

from restwright.config import Hints
from restwright.scenario import ref
from restwright.spec import Media, Operation, Schema
from restwright.values import RelativeDate, Unique
from restwright.words import mentions, noun, vocabulary, words

Place = tuple[str, ...]  # such as ("query", "limit") or ("body", "data", "name")
FREE_FIELD = Schema({"type": "string"})  # made up, for a record whose fields the client chooses
ENVELOPES = vocabulary("data result item record payload resource entity")
_STEP_LOCATIONS = {"path": "path", "query": "query", "header": "headers", "cookie": "cookies"}
_VERSIONS = vocabulary("version revision rev etag sha hash checksum digest")
_SECRETS = vocabulary("password passwd secret passphrase token")


@dataclass(frozen=True, eq=False)
class Field:
    place: Place
    schema: Schema
    required: bool = False
    description: str = ""

    @property
    def name(self) -> str:
        return self.place[-1]

    @property
    def in_body(self) -> bool:
        return self.place[0] == "body"

    @property
    def looks_like_id(self) -> bool:
        return words(self.name)[-1:] in (("id",), ("ids",), ("uuid",), ("sid",)) or self.schema.get("format") == "uuid"

    @property
    def is_precondition(self) -> bool:
        """It must repeat something that an earlier read gave, such as a version or an ETag."""
        parts = set(words(self.name)) - {"expected", "current", "last", "lock", "row", "resource", "content"}
        return self.name.lower() == "if-match" or (len(parts) == 1 and parts <= _VERSIONS)

    @property
    def is_secret(self) -> bool:
        return self.schema.get("format") == "password" or mentions(self.name, _SECRETS)

    @property
    def is_scalar(self) -> bool:
        return self.schema.type in ("string", "integer", "number", "boolean")

    @property
    def is_number(self) -> bool:
        return self.schema.type in ("integer", "number")

    @property
    def is_free_text(self) -> bool:
        constrained = self.schema.enum or self.schema.get("format") or self.looks_like_id or self.is_secret
        return self.schema.type == "string" and not constrained and not self.is_precondition


def body_schema(operation: Operation) -> Schema:
    """The body's schema; of several alternatives, the first."""
    schema = operation.body.schema if operation.body else Schema()
    return schema.variants[0] if schema.variants else schema


def envelope_of(operation: Operation) -> Place:
    """Where the record's fields are in the body: `{"data": {...}}` wraps them."""
    properties = body_schema(operation).properties
    nouns = {noun(part) for part in operation.path.split("/")}
    wrappers = [
        name
        for name, child in properties.items()
        if child.type == "object" and (name in ENVELOPES or noun(name) in nouns)
    ]
    others_are_plain = any(child.type not in ("object", "array") for child in properties.values())
    return ("body", wrappers[0]) if wrappers and not others_are_plain else ("body",)


def fields_of(operation: Operation, hints: Hints) -> list[Field]:
    fields = [
        Field((_STEP_LOCATIONS[p.location], p.name), p.schema, p.required, p.description) for p in operation.parameters
    ]
    if operation.body is None:
        return fields
    envelope = envelope_of(operation)
    schema = body_schema(operation).at(envelope[1:])
    known = {name: schema.at((name,)) for name in [*schema.properties, *schema.required]}
    if len(envelope) > 1 and schema.get("additionalProperties") == {}:  # the client chooses the fields
        known.setdefault("label", FREE_FIELD)
    for key, node in hints.fields.items():
        if (name := hinted_name(key, operation)) is not None:
            known[name] = Schema(node)
    return fields + [
        Field((*envelope, name), child, name in schema.required, child.description)
        for name, child in known.items()
        if not child.get("readOnly")
    ]


def hinted_name(key: str, operation: Operation) -> str | None:
    """The field that a hint's key names in this operation, if it applies here."""
    scope, _, name = key.rpartition(" ")
    return name if scope in ("", operation.name) else None


def hint_for(table: dict[str, Any], operation: Operation, name: str) -> Any:
    return table.get(f"{operation.name} {name}", table.get(name))


def styles_of(operation: Operation, body: Media | None = None) -> dict[str, str]:
    """How the inputs are serialised, where that is not the default. `body` is one of the operation's other bodies."""
    body = body or operation.body
    styles = {f"body.{name}": style + "*" * explode for name, (style, explode) in body.styles.items()} if body else {}
    for p in operation.parameters:
        style = p.style + "*" * (p.explode and p.style != "json")
        matters = p.schema.type in ("array", "object") or p.style in ("json", "label", "matrix")
        if matters and style != ("form*" if p.location in ("query", "cookie") else "simple"):
            styles[f"{_STEP_LOCATIONS[p.location]}.{p.name}"] = style
    media = body.type if body else ""
    schema = body_schema(operation)
    if "xml" in media:
        styles["body"] = str(schema.get("xml", {}).get("name") or schema.name or "root")
    for name, child in schema.properties.items():
        part, xml = child.items if child.type == "array" else child, child.get("xml", {})
        if media.startswith("multipart/") and (part.get("format") == "binary" or part.get("contentMediaType")):
            styles[f"body.{name}"] = "file"
        elif "xml" in media and xml.get("attribute"):
            styles[f"body.{name}"] = "attribute"
        elif "xml" in media and xml.get("wrapped"):
            styles[f"body.{name}"] = f"wrapped:{part.get('xml', {}).get('name', name)}"
    return styles


def recorded(value: Any) -> Any:
    """A generated value as a scenario holds it: unique values and dates are made anew each time it runs."""
    if isinstance(value, Unique):
        return ref(f"unique({value.template!r})")
    if isinstance(value, RelativeDate):
        return ref(f"{'noon' if value.with_time else 'today'}({value.days})")
    if isinstance(value, dict):
        return {key: recorded(child) for key, child in value.items()}
    return [recorded(child) for child in value] if isinstance(value, list) else value
