"""Two versions of a document compared by meaning, operation by operation."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from restwright.spec import Api, Operation, Parameter, is_json
from restwright.spec.model import VARIABLE, Response
from restwright.workbench.review.schema_changes import Detail, Place, schema_differences

_REWORDED = Detail("description changed")


@dataclass
class Change:
    operation: str  # its name in the new version; empty for the document as a whole
    change: str  # added, removed, changed, renamed or reworded
    details: list[Detail] = field(default_factory=list)
    former: str = ""  # its name in the old version, if a path variable was renamed

    @property
    def breaking(self) -> bool:
        return any(detail.breaking for detail in self.details)

    def to_json(self) -> dict[str, Any]:
        breaking = list(dict.fromkeys(detail.text for detail in self.details if detail.breaking))
        details = list(dict.fromkeys([*breaking, *(detail.text for detail in self.details)]))
        return {"operation": self.operation, "change": self.change, "details": details, "breaking": breaking}


def shape(name: str) -> str:
    """An operation's name without the names of its variables, which no request shows."""
    return VARIABLE.sub("{}", name)


def compare(old: Api, new: Api) -> list[Change]:
    """Everything that differs, the breaking changes first."""
    changes = []
    if details := list(_document_differences(old, new)):
        changes.append(Change("", "changed", details))
    gone = {name: operation for name, operation in old.operations.items() if name not in new.operations}
    gone_by_shape = {shape(name): name for name in gone}
    for name, after in new.operations.items():
        former = "" if name in old.operations else gone_by_shape.pop(shape(name), "")
        before = gone.pop(former) if former else old.operations.get(name)
        if before is None:
            changes.append(Change(name, "added"))
            continue
        details = [*_login_differences(old, before, new, after), *_differences(before, after)]
        if former:
            changes.append(Change(name, "renamed", [Detail(f"it was {former}"), *details], former))
        elif details:
            changes.append(Change(name, "reworded" if details == [_REWORDED] else "changed", details))
    changes += [Change(name, "removed", [Detail("the operation is gone", True)]) for name in gone]
    return sorted(changes, key=lambda change: not change.breaking)


def _document_differences(old: Api, new: Api) -> Iterator[Detail]:
    if old.base_path != new.base_path:
        yield Detail(f"base path {old.base_path or '/'} → {new.base_path or '/'}", True)
    yield from _replaced("servers", _servers(_root(old)), _servers(_root(new)))
    for name in dict.fromkeys([*new.security_schemes, *old.security_schemes]):
        before, after = _scheme(old, name), _scheme(new, name)
        yield from _replaced(f"security scheme {name}", before, after, breaking=bool(before))


def _root(api: Api) -> dict[str, Any]:
    root: dict[str, Any] = next(iter(api.files.values()))
    return root


def _servers(node: dict[str, Any]) -> list[Any]:
    listed = node.get("servers")
    servers = [_without_prose(server) for server in listed] if isinstance(listed, list) else []
    urls = [server["url"] if isinstance(server, dict) and server.keys() == {"url"} else server for server in servers]
    return [*urls, *filter(None, (node.get("host"), node.get("schemes")))]


def _scheme(api: Api, name: str) -> Any:
    return _without_prose(api.security_schemes.get(name))


def _without_prose(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {key: _without_prose(child) for key, child in node.items() if key != "description"}


def _replaced(what: str, before: Any, after: Any, breaking: bool = False) -> Iterator[Detail]:
    if before != after:
        old, new = (json.dumps(value, ensure_ascii=False) if value else "none" for value in (before, after))
        yield Detail(f"{what} {old} → {new}", breaking)


def _written(api: Api, operation: Operation) -> dict[str, Any]:
    """The operation as the document spells it."""
    file, keys = operation.place
    node = api.files.get(file)
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def _security(api: Api, operation: Operation) -> list[Any]:
    """The ways to log in, any one of which will do."""
    ways = _written(api, operation).get("security", _root(api).get("security"))
    return sorted(ways, key=str) if isinstance(ways, list) else []


def _login_differences(old: Api, before: Operation, new: Api, after: Operation) -> Iterator[Detail]:
    old_ways, new_ways = _security(old, before), _security(new, after)
    loses_a_way = not old_ways or any(way not in new_ways for way in old_ways)
    yield from _replaced("security", old_ways, new_ways, breaking=after.secured and loses_a_way)
    yield from _replaced("servers", _servers(_written(old, before)), _servers(_written(new, after)), breaking=True)


def _differences(old: Operation, new: Operation) -> Iterator[Detail]:
    if old.prose != new.prose:
        yield _REWORDED
    before, after = _parameters(old), _parameters(new)
    for key in dict.fromkeys([*after, *before]):
        yield from _parameter_differences(before.get(key), after.get(key))
    yield from _body_differences(old, new)
    for code in dict.fromkeys([*new.responses, *old.responses]):
        yield from _response_differences(code, old.responses.get(code), new.responses.get(code))


def _parameters(operation: Operation) -> dict[tuple[str, str | int], Parameter]:
    """Path variables are told apart by their position, and headers without regard to case."""
    found: dict[tuple[str, str | int], Parameter] = {}
    for parameter in operation.parameters:
        if parameter.location == "path" and parameter.name in operation.variables:
            found["path", operation.variables.index(parameter.name)] = parameter
        elif parameter.location == "header":
            found["header", parameter.name.lower()] = parameter
        else:
            found[parameter.location, parameter.name] = parameter
    return found


def _parameter_differences(old: Parameter | None, new: Parameter | None) -> Iterator[Detail]:
    either = new or old
    assert either
    part = f"{either.location} parameter {either.name}"
    if new is None:
        yield Detail(f"{part} removed", True, either.name)
    elif old is None:
        yield Detail(f"{part} added, and required" if new.required else f"{part} added", new.required)
    else:
        if old.required != new.required:
            yield Detail(f"{part} is now {'required' if new.required else 'optional'}", new.required)
        if (old.style, old.explode) != (new.style, new.explode):
            yield Detail(f"{part} is serialised in another way", True, new.name)
        yield from schema_differences(old.schema, new.schema, Place(part, "request", new.name))


def _body_differences(old: Operation, new: Operation) -> Iterator[Detail]:
    if old.body_required != new.body_required:
        yield Detail(f"the body is now {'required' if new.body_required else 'optional'}", new.body_required)
    before = {media.type: media.schema for media in old.bodies}
    after = {media.type: media.schema for media in new.bodies}
    yield from _content_differences(before, after, Place("body", "request"))


def _response_differences(code: str, old: Response | None, new: Response | None) -> Iterator[Detail]:
    part = f"response {code}"
    if old is None:
        yield Detail(f"{part} added")
    elif new is None:
        yield Detail(f"{part} removed", code.startswith("2"))
    else:
        yield from _content_differences(old.content, new.content, Place(part, "response"))
        for name in sorted(set(old.headers) - set(new.headers)):
            yield Detail(f"{part}: header {name} removed", True, name.lower(), "response")
        for name in sorted(set(new.headers) - set(old.headers)):
            yield Detail(f"{part}: header {name} added")


def _content_differences(old: dict[str, Any], new: dict[str, Any], place: Place) -> Iterator[Detail]:
    for kind in dict.fromkeys([*new, *old]):
        if kind not in new:
            yield Detail(f"{place.part} as {kind} removed", True)
        elif kind not in old:
            yield Detail(f"{place.part} as {kind} added")
        else:
            part = place.part if is_json(kind) else f"{place.part} as {kind}"
            yield from schema_differences(old[kind], new[kind], Place(part, place.direction))
