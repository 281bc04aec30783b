"""What differs between two states of a document, operation by operation."""

import json
from collections.abc import Iterator
from typing import Any

from restwright.spec import Api, Operation, Schema

_ANNOTATIONS = frozenset({"description", "title", "example", "examples", "externalDocs", "deprecated"})
_WORDING = "description"


def compare(old: Api, new: Api) -> list[dict[str, Any]]:
    """One entry for each operation that differs. It `affects` scenarios unless it is new or only reworded."""
    changes: list[dict[str, Any]] = []
    for name in dict.fromkeys([*new.operations, *old.operations]):
        before, after = old.operations.get(name), new.operations.get(name)
        if not before or not after:
            changes.append({"operation": name, "change": "removed" if before else "added", "details": []})
        elif details := list(_differences(_facets(before), _facets(after))):
            reworded = details == [f"{_WORDING} changed"]
            changes.append({"operation": name, "change": "reworded" if reworded else "changed", "details": details})
    return changes


def affects(change: dict[str, Any]) -> bool:
    return change["change"] in ("changed", "removed")


def _facets(operation: Operation) -> dict[str, Any]:
    facets: dict[str, Any] = {_WORDING: operation.prose, "need for credentials": operation.secured}
    for p in operation.parameters:
        facets[f"{p.location} parameter {p.name}"] = {"required": p.required, "style": [p.style, p.explode]} | _bare(
            p.schema
        )
    for media in operation.bodies:
        facets[f"body {media.type}"] = {"needed": operation.body_required} | _bare(media.schema, "request")
    for code, response in operation.responses.items():
        facets[f"response {code}"] = {kind: _bare(schema) for kind, schema in response.content.items()}
    return facets


def _bare(schema: Schema, direction: Any = "response") -> dict[str, Any]:
    """A schema without what only people read."""

    def strip(node: Any, names: bool = False) -> Any:
        if isinstance(node, list):
            return [strip(child) for child in node]
        if not isinstance(node, dict):
            return node
        return {
            key: sorted(child, key=str)
            if key in ("required", "enum") and not names and isinstance(child, list)
            else strip(child, not names and key in ("properties", "$defs"))
            for key, child in node.items()
            if names or not (key in _ANNOTATIONS or key.startswith("x-"))
        }

    return dict(strip(schema.standalone(direction)))


def _differences(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    for facet in dict.fromkeys([*after, *before]):
        if facet not in before or facet not in after:
            yield f"{facet} {'removed' if facet in before else 'added'}"
        elif json.dumps(before[facet], sort_keys=True) != json.dumps(after[facet], sort_keys=True):
            inner = list(_leaves(before[facet], after[facet], ()))[:4] if isinstance(after[facet], dict) else []
            yield f"{facet}: {'; '.join(inner)}" if inner else f"{facet} changed"


def _leaves(before: Any, after: Any, place: tuple[str, ...]) -> Iterator[str]:
    where = ".".join(key for key in place if key not in ("properties", "$defs", "allOf") and "/" not in key)
    if isinstance(before, dict) and isinstance(after, dict):
        for key in dict.fromkeys([*after, *before]):
            yield from _leaves(before.get(key), after.get(key), (*place, key))
    elif place[-1:] == ("allOf",) and before and after and len(before) == len(after):
        for one, other in zip(before, after, strict=True):
            yield from _leaves(one, other, place)
    elif before is None or after is None:
        yield from [f"{where or place[-1]} {'added' if before is None else 'removed'}"] * (before is not after)
    elif before != after:
        yield f"{where} {json.dumps(before)[:60]} → {json.dumps(after)[:60]}"
