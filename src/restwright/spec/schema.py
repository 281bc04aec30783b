"""A schema as the rest of the program sees it: references followed, `allOf` merged, validation compiled lazily."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import jsonschema_rs

Node = dict[str, Any]
Direction = Literal["request", "response"]
MAX_COMBINED, MAX_CHAIN = 10_000, 50  # of references that apply to one value
_NOTES = frozenset({"title", "description", "examples", "default", "xml", "discriminator", "deprecated"})
_ONE_CHILD = ("items", "additionalProperties", "not", "if", "then", "else", "propertyNames", "contains")
_SAME_VALUE = ("allOf", "anyOf", "oneOf")
_IMPLIED_TYPES = {"properties": "object", "required": "object", "additionalProperties": "object", "items": "array"}
_PYTHON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


@dataclass(frozen=True)
class Violation:
    path: tuple[str | int, ...]
    keyword: str
    message: str
    value: Any


def _target(node: Node) -> str:
    return str(node.get("$ref", "")).removeprefix("#/$defs/")


def _applied(node: Node) -> list[str]:
    """The named schemas that apply to the same value as this one."""
    children = [child for key in _SAME_VALUE for child in node.get(key, ())]
    children += [node[key] for key in ("not", "if", "then", "else") if key in node]
    return [_target(node)] * ("$ref" in node) + [name for child in children for name in _applied(child)]


class Definitions:
    """The named schemas of one document."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._named: dict[str, Schema] = {}
        self._directed: dict[tuple[str, Direction], tuple[Node, set[str]]] = {}

    def schema(self, node: Node) -> Schema:
        if len(node) == 1 and (name := _target(node)):
            return self._named.setdefault(name, Schema(node, self))
        return Schema(node, self)

    def standalone(self, node: Node, direction: Direction) -> Node:
        wanted: set[str] = set()
        result, definitions = self._direct(node, direction, wanted), {}
        while wanted:
            name = wanted.pop()
            if (name, direction) not in self._directed:
                found: set[str] = set()
                body = {} if self._loops(name) else self._direct(self.nodes[name], direction, found)
                self._directed[name, direction] = body, found
            definitions[name], found = self._directed[name, direction]
            wanted.update(other for other in found if other not in definitions)
        return result | {"$defs": dict(sorted(definitions.items()))} if definitions else result

    def drop_explosive(self) -> Iterator[str]:
        """Empty the schemas that would take the validator too long or too deep, and name them."""
        needs = {name: _applied(node) for name, node in self.nodes.items()}
        costs: dict[str, tuple[int, int]] = {}  # the references followed for one value, and the longest chain
        todo = [(name, False) for name in needs]
        while todo:
            name, ready = todo.pop()
            if ready:
                parts = [costs[other] for other in needs[name]]
                work, chain = sum(1 + part[0] for part in parts), 1 + max((part[1] for part in parts), default=0)
                if work > MAX_COMBINED or chain > MAX_CHAIN:
                    self.nodes[name] = {}
                    yield name
                else:
                    costs[name] = work, chain
            elif name not in costs:
                costs[name] = 0, 0  # what a loop back to it costs, since loops are not validated
                todo += [(name, True), *((other, False) for other in needs[name])]

    def _loops(self, name: str) -> bool:
        """Whether validation would come back to this schema without descending into the value."""
        seen, todo = set(), _applied(self.nodes[name])
        while todo:
            if (target := todo.pop()) not in seen:
                seen.add(target)
                todo += _applied(self.nodes[target])
        return name in seen

    def _direct(self, node: Node, direction: Direction, found: set[str], whole: Schema | None = None) -> Node:
        """`whole` is the schema that `node` is a branch of: one branch may require what another makes read-only."""
        result = {key: value for key, value in node.items() if key not in _NOTES}
        if name := _target(node):
            found.add(name)
        for key in result.keys() & {"properties", "patternProperties"}:
            result[key] = {name: self._direct(child, direction, found) for name, child in node[key].items()}
        for key in result.keys() & _ONE_CHILD:
            result[key] = node[key] and self._direct(node[key], direction, found)
        for key in result.keys() & {*_SAME_VALUE, "prefixItems"}:
            outer = (whole or Schema(node, self)) if key in _SAME_VALUE else None
            result[key] = [self._direct(child, direction, found, outer) for child in node[key]]
        if "required" in node:
            absent = "readOnly" if direction == "request" else "writeOnly"
            known = Schema(node, self).properties | (whole.properties if whole else {})
            result["required"] = [n for n in node["required"] if n not in known or not known[n].get(absent)]
        if direction == "response" and "oneOf" in result and "anyOf" not in result:
            result["anyOf"] = result.pop("oneOf")  # overlapping branches are the document's fault
        return result


def _merge(base: Node, extra: Node) -> Node:
    merged = base | extra
    for key in base.keys() & extra.keys():
        ours, theirs = base[key], extra[key]
        if key == "properties":
            merged[key] = ours | theirs | {n: {"allOf": [ours[n], theirs[n]]} for n in ours if n in theirs}
        elif key == "required":
            merged[key] = list(dict.fromkeys(ours + theirs))
        elif key == "items":
            merged[key] = {"allOf": [ours, theirs]}
        elif key == "enum":
            merged[key] = [member for member in ours if member in theirs] or theirs
        elif key.startswith(("min", "max")):
            merged[key] = max(ours, theirs) if key.startswith("min") else min(ours, theirs)
    return merged


class Schema:
    def __init__(self, node: Node | None = None, definitions: Definitions | None = None) -> None:
        self.node = node or {}
        self._definitions = definitions or Definitions()
        self._validators: dict[Direction, Any] = {}

    def get(self, keyword: str, default: Any = None) -> Any:
        return self.flat.get(keyword, default)

    def child(self, node: Node) -> Schema:
        """Another schema that may refer to the same definitions."""
        return self._definitions.schema(node)

    @cached_property
    def flat(self) -> Node:
        """The keywords that apply, with `$ref`, `allOf` and "this or null" dissolved."""
        return self._flatten(self.node, set(), 0)

    def _flatten(self, node: Node, seen: set[str], depth: int) -> Node:
        own, parts = dict(node), []
        if own.pop("$ref", None) and (name := _target(node)) not in seen:
            seen.add(name)
            parts.append(self._definitions.nodes[name])
        parts += own.pop("allOf", [])
        for key in own.keys() & {"anyOf", "oneOf"}:
            branches = [branch for branch in own[key] if branch.get("type") != "null"]
            if len(branches) < len(own[key]):
                own["nullable"] = True
            own[key] = branches
            if len(branches) <= 1:
                parts += own.pop(key)
        flat: Node = {}
        for part in parts if depth < 40 else ():
            flat = _merge(flat, self._flatten(part, seen, depth + 1))
        return _merge(flat, own)

    @cached_property
    def name(self) -> str:
        """The name under which the document defines it, if any."""
        nodes = [self.node, *(child for key in _SAME_VALUE for child in self.node.get(key, ()))]
        return next((name for node in nodes if (name := _target(node))), "")

    @cached_property
    def type(self) -> str:
        """The main type, stated or implied; empty if any will do."""
        stated = self.get("type", [])
        if names := [name for name in ([stated] if isinstance(stated, str) else stated) if name != "null"]:
            return str(names[0])
        if self.enum:
            return _PYTHON_TYPES.get(type(self.enum[0]), "")
        return next((kind for key, kind in _IMPLIED_TYPES.items() if key in self.flat), "")

    @property
    def nullable(self) -> bool:
        return bool(self.get("nullable")) or "null" in self.get("type", ())

    @property
    def description(self) -> str:
        return str(self.get("description", ""))

    @cached_property
    def enum(self) -> list[Any]:
        members = [self.flat["const"]] if "const" in self.flat else self.get("enum", [])
        return [member for member in members if member is not None]

    @property
    def required(self) -> list[str]:
        return list(self.get("required", ()))

    @cached_property
    def properties(self) -> dict[str, Schema]:
        return {name: self.child(node) for name, node in self.get("properties", {}).items()}

    @cached_property
    def items(self) -> Schema:
        return self.child(self.get("items", {}))

    @cached_property
    def variants(self) -> list[Schema]:
        """One schema for each branch of `oneOf` or `anyOf`, joined with the keywords beside it."""
        key = "oneOf" if "oneOf" in self.flat else "anyOf"
        rest = {k: v for k, v in self.flat.items() if k not in (key, "nullable", "examples", "default")}
        return [self.child({"allOf": [rest, branch, self._tag_of(branch)]}) for branch in self.get(key, ())]

    def _tag_of(self, branch: Node) -> Node:
        """What the discriminator says of a branch that does not list its own value."""
        discriminator = self.get("discriminator", {})
        field = discriminator.get("propertyName")
        variant = self.child(branch)
        if not isinstance(field, str) or not variant.name or variant.at((field,)).enum:
            return {}
        mapping = discriminator["mapping"] if isinstance(discriminator.get("mapping"), dict) else {}
        values = [value for value, target in mapping.items() if str(target).rpartition("/")[2] == variant.name]
        return {"properties": {field: {"enum": values or [variant.name]}}, "required": [field]}

    def at(self, path: tuple[str | int, ...]) -> Schema:
        """The schema of a part of the value; one that allows anything if the document does not say."""
        schema = self
        for key in path:
            if isinstance(key, int):
                schema = schema.items
            else:
                schema = schema.properties.get(key) or schema.child(schema.get("additionalProperties") or {})
        return schema

    def standalone(self, direction: Direction = "response") -> Node:
        """Plain JSON Schema with the definitions that it needs."""
        return self._definitions.standalone(self.node, direction)

    def accepts(self, value: Any, direction: Direction = "request") -> bool:
        try:
            return bool(self._validator(direction).is_valid(value))
        except ValueError:  # not JSON: a lone surrogate, or nesting beyond the validator's limit
            return False

    def violations(self, value: Any, direction: Direction = "response") -> Iterator[Violation]:
        try:
            for error in self._validator(direction).iter_errors(value):
                yield from _violations(error)
        except ValueError:
            return

    def _validator(self, direction: Direction) -> Any:
        if direction not in self._validators:
            try:
                node = self.standalone(direction)
                self._validators[direction] = compile_schema(node) if "$defs" in node else _shared(json.dumps(node))
            except ValueError:
                self._validators[direction] = compile_schema({})
        return self._validators[direction]


def _violations(error: Any) -> Iterator[Violation]:
    path, keyword = tuple(error.instance_path), str(error.schema_path[-1]) if error.schema_path else ""
    branches = [errors for errors in getattr(error.kind, "context", ()) if not _wants_null(errors, path)]
    if len(branches) == 1:  # "this or null": what is wrong is said by the one real branch
        for inner in branches[0]:
            yield from _violations(inner)
        return
    # The message opens with the whole value, which would crowd out the reason.
    message = re.sub(r"(?s)^(\{.*\}|\[.*\])(?= (is|has|does) )", "the value", error.message)
    yield Violation(
        (*path, error.kind.property) if keyword == "required" else path, keyword, message[:200], error.instance
    )


def _wants_null(errors: list[Any], path: tuple[str | int, ...]) -> bool:
    return any(tuple(e.instance_path) == path and getattr(e.kind, "types", None) == ["null"] for e in errors)


@lru_cache(maxsize=2048)
def _shared(text: str) -> Any:
    """Most small schemas differ only in their descriptions, and one validator serves them all."""
    return compile_schema(json.loads(text))


def compile_schema(node: Node) -> Any:
    return jsonschema_rs.Draft202012Validator(node, validate_formats=True, offline=True)
