"""Holding the names in a rule against the document, the config and the service's answers."""

import ast
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from restwright.config import Config
from restwright.discovery.fields import body_schema, fields_of
from restwright.discovery.places import Place
from restwright.runner import Outcome
from restwright.scenario.language import names, parse
from restwright.scenario.rules import StepMistake, nearest_tip
from restwright.scenario.sketch import Sketch
from restwright.spec import Api, Operation, Schema

_ALIKE = 0.8  # a name this close to a valid one is taken for a misspelling of it
_DEPTH, _ITEMS = 5, 20  # how far an answer is searched for the names of its fields


def checked(sketch: Sketch, api: Api, config: Config) -> Sketch:
    """The sketch with its operation's own name, in place of an operationId. Raises `StepMistake`."""
    operation = operation_named(sketch.operation, api)
    users = [*config.users, "anonymous"]
    if sketch.user and sketch.user not in users:
        raise StepMistake(("user",), f"There is no user `{sketch.user}`.", nearest_tip(sketch.user, users))
    places = [field.place for field in fields_of(operation, config.hints)]
    for place in sketch.values():
        _check_input(place, operation, places)
    return sketch.model_copy(update={"operation": operation.name})


def operation_named(name: str, api: Api) -> Operation:
    by_id = {operation.id: operation for operation in api.operations.values() if operation.id}
    operation = api.operations.get(name) or by_id.get(name)
    if operation is None:
        tip = nearest_tip(name, list(api.operations) if "/" in name else [*api.operations, *by_id])
        raise StepMistake(("operation",), f"The document has no operation `{name}`.", tip)
    return operation


def _check_input(place: Place, operation: Operation, documented: list[Place]) -> None:
    """An input that the document lacks may be meant, unless it is in the path or nearly has a documented name."""
    if place[0] == "path" and place[1] not in operation.variables:
        tip = nearest_tip(place[1], operation.variables) or "Its path has none."
        raise StepMistake(place, f"{operation.name} has no path variable `{place[1]}`.", tip)
    for depth in range(1, len(place)):
        name = place[depth]
        valid = [other[depth] for other in documented if len(other) > depth and other[:depth] == place[:depth]]
        if place[0] == "body":
            valid += body_schema(operation).at(place[1:depth]).properties
        if name in valid or (place[0] == "headers" and name.lower() in map(str.lower, valid)):
            continue
        if get_close_matches(name, valid, 1, _ALIKE):
            message = f"{operation.name} has no input `{'.'.join(place[: depth + 1])}`."
            raise StepMistake(place[: depth + 1], message, nearest_tip(name, valid))


def misspelling(expression: str, outcome: Outcome, api: Api) -> str:
    """A phrase about a field that neither the exchanges nor the document have, but nearly. Empty if there is none."""
    nodes = list(ast.walk(parse(expression)))
    if any(isinstance(node, ast.Name) and node.id == "missing" for node in nodes):
        return ""
    valid = set(_keys([outcome.scope.get(step) for step in names(expression)]))
    if operation := api.operations.get(outcome.step.operation):
        valid.update(_properties(operation.returns), _properties(body_schema(operation)))
        valid.update(parameter.name for parameter in operation.parameters)
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr not in valid:
            for nearest in get_close_matches(node.attr, sorted(valid), 1, _ALIKE):
                return f"there is no field `{node.attr}`; the nearest is `{nearest}`"
    return ""


def _keys(value: Any, depth: int = _DEPTH) -> Iterator[str]:
    if isinstance(value, list):
        for item in value[:_ITEMS]:
            yield from _keys(item, depth)
    elif isinstance(value, dict) and depth:
        for key, child in value.items():
            yield str(key)
            yield from _keys(child, depth - 1)


def _properties(schema: Schema, depth: int = 3) -> Iterator[str]:
    record = schema.items if schema.type == "array" else schema
    for name, child in record.properties.items():
        yield name
        if depth > 1:
            yield from _properties(child, depth - 1)
