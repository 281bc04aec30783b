"""Schemas of every dialect, rewritten as well-formed JSON Schema 2020-12.

A keyword of the wrong type is dropped, so that the result always compiles.
"""

import math
import re
from functools import lru_cache
from typing import Any

import jsonschema_rs

from restwright.errors import RestwrightError
from restwright.spec.references import BrokenReference, Files
from restwright.spec.schema import Definitions, Node, Schema

MAX_PATTERN_LENGTH = 5000
MAX_SCHEMAS = 1_000_000
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_KEPT: dict[str, type] = {
    **dict.fromkeys(("title", "description", "format", "contentMediaType", "contentEncoding"), str),
    **dict.fromkeys(("readOnly", "writeOnly", "uniqueItems", "deprecated"), bool),
    **dict.fromkeys(("xml", "discriminator"), dict),
    **dict.fromkeys(("default", "const"), object),
}
# Before OpenAPI 3.1, whatever stands beside a $ref is ignored. These are kept because they forbid no value.
_BESIDE_A_REFERENCE = ("$ref", "description", "nullable", "x-nullable", "readOnly", "writeOnly", "default", "example")


@lru_cache(maxsize=4096)
def _compiles(pattern: str) -> bool:
    try:
        return len(pattern) <= MAX_PATTERN_LENGTH and bool(jsonschema_rs.Draft202012Validator({"pattern": pattern}))
    except ValueError:
        return False


def _is_number(value: Any) -> bool:
    return (type(value) is int and abs(value) < 10**30) or (type(value) is float and math.isfinite(value))


def _bounds(raw: Node) -> Node:
    node = {key: int(raw[key]) for key in _COUNTS if _is_number(raw.get(key)) and 0 <= raw[key] < 2**31}
    for plain, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if _is_number(raw.get(plain)):
            node[exclusive if raw.get(exclusive) is True else plain] = raw[plain]
        if _is_number(raw.get(exclusive)):
            node[exclusive] = raw[exclusive]
    if _is_number(raw.get("multipleOf")) and raw["multipleOf"] > 0:
        node["multipleOf"] = raw["multipleOf"]
    return node


def _or_null(node: Node) -> Node:
    if node.keys() & {"$ref", "allOf", "anyOf", "oneOf", "const", "not"}:
        notes: Node = {key: node[key] for key in ("description", "readOnly", "writeOnly", "default") if key in node}
        return {"anyOf": [node, {"type": "null"}], **notes}
    if "type" in node:
        node["type"] = list(dict.fromkeys([*_listed(node["type"]), "null"]))
    if "enum" in node and None not in node["enum"]:
        node["enum"] = [*node["enum"], None]
    return node


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class SchemaReader:
    def __init__(self, files: Files, warnings: list[str], dialect: str) -> None:
        self._files = files
        self._siblings_apply = dialect >= "3.1"
        self._warnings = warnings
        self._definitions = Definitions()
        self._names: dict[tuple[str, str], str] = {}
        self._pending: list[tuple[str, Any, str]] = []
        self._known: dict[tuple[int, str], tuple[Schema, Any]] = {}
        self._alike: dict[str, Schema] = {}
        self._count = 0
        self.saw_null = False

    def read(self, raw: Any, base: str) -> Schema:
        """A shared response or parameter is converted once, however many operations use it."""
        if (id(raw), base) not in self._known:
            self._known[id(raw), base] = self._read(raw, base), raw  # kept, so that its id is not used again
        return self._known[id(raw), base][0]

    def _read(self, raw: Any, base: str) -> Schema:
        node = self._convert(raw, base)
        while self._pending:  # a queue, because chains of references can be longer than the stack
            name, target, file = self._pending.pop()
            self._definitions.nodes[name] = self._convert(target, file)
        # Generators repeat one inline schema for many operations.
        return self._alike.setdefault(repr(node), self._definitions.schema(node))

    def finish(self) -> None:
        for name in self._definitions.drop_explosive():
            self._warnings.append(f"the schema {name} combines too many others; any value is accepted there")

    def _refer(self, reference: str, base: str) -> Node:
        try:
            target, file, pointer = self._files.locate(reference, base)
        except BrokenReference as error:
            self._warnings.append(f"{error}; any value is accepted there")
            return {}
        if (file, pointer) not in self._names:
            name = re.sub(r"[^\w.-]", "_", (pointer.strip("/") or file).rpartition("/")[2], flags=re.ASCII)
            while not name or name in self._definitions.nodes:
                name = f"{name}.{len(self._names)}"
            self._names[file, pointer] = name
            self._definitions.nodes[name] = {}
            self._pending.append((name, target, file))
        return {"$ref": f"#/$defs/{self._names[file, pointer]}"}

    def _convert(self, raw: Any, base: str) -> Node:
        self._count += 1
        if self._count > MAX_SCHEMAS:
            raise RestwrightError(
                f"The document expands to more than {MAX_SCHEMAS:,} schemas.",
                "Cut it down to the part under test.",
            )
        if not isinstance(raw, dict):
            return {"not": {}} if raw is False else {}
        node = self._refer(raw["$ref"], base) if isinstance(raw.get("$ref"), str) else {}
        if node and not self._siblings_apply:
            raw = {key: raw[key] for key in _BESIDE_A_REFERENCE if key in raw}
        if len(raw) == 1 and node:
            return node
        node |= {key: value for key, value in raw.items() if key in _KEPT and isinstance(value, _KEPT[key])}
        node |= _bounds(raw) | self._children(raw, base)
        if raw.get("type") == "file":
            node |= {"type": "string", "format": "binary"}
        elif types := [name for name in _TYPES if name in _listed(raw.get("type"))]:
            node["type"] = types if len(types) > 1 else types[0]
        if isinstance(raw.get("enum"), list) and raw["enum"]:
            self._add_enum(node, raw["enum"])
        if isinstance(pattern := raw.get("pattern"), str):
            if _compiles(pattern):
                node["pattern"] = pattern
            else:
                self._warnings.append(f"the pattern {pattern[:60]} is invalid or too long, and is ignored")
        examples = [raw[key] for key in ("example", "x-example") if key in raw]
        if examples := examples + (raw["examples"] if isinstance(raw.get("examples"), list) else []):
            node["examples"] = examples
        nullable = raw.get("nullable") is True or raw.get("x-nullable") is True
        self.saw_null |= nullable or "null" in _listed(raw.get("type"))
        return _or_null(node) if nullable else node

    @staticmethod
    def _add_enum(node: Node, members: list[Any]) -> None:
        if node.get("type") == "array" and not any(isinstance(member, list) for member in members):
            node["items"] = node.get("items", {}) | {"enum": members}
        elif node.get("type") == "string":  # YAML authors forget to quote 1 and true
            node["enum"] = [str(m).lower() if isinstance(m, int | float) else m for m in members]
        else:
            node["enum"] = members

    def _children(self, raw: Node, base: str) -> Node:
        node: Node = {}
        required = [name for name in _listed(raw.get("required")) if isinstance(name, str)]
        if isinstance(properties := raw.get("properties"), dict):
            node["properties"] = {name: self._convert(child, base) for name, child in properties.items()}
            required += [
                n for n, child in properties.items() if isinstance(child, dict) and child.get("required") is True
            ]
        if required:
            node["required"] = list(dict.fromkeys(required))
        if isinstance(patterned := raw.get("patternProperties"), dict):
            node["patternProperties"] = {
                p: self._convert(child, base) for p, child in patterned.items() if _compiles(p)
            }
        for key in ("items", "additionalProperties", "not", "if", "then", "else", "propertyNames", "contains"):
            if isinstance(raw.get(key), dict):
                node[key] = self._convert(raw[key], base)
        if raw.get("additionalProperties") is False:
            node["additionalProperties"] = False
        for key in ("allOf", "anyOf", "oneOf", "prefixItems"):
            if isinstance(raw.get(key), list) and raw[key]:
                node[key] = [self._convert(child, base) for child in raw[key]]
        return node
