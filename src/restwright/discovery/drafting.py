"""Filling in a request: generated values, the recipe's corrections, and the keys of records."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from restwright.discovery.fields import Field, Place, body_schema, envelope_of, hint_for, recorded
from restwright.discovery.graph import Graph, Resource
from restwright.discovery.instances import Instance
from restwright.discovery.recipes import Recipe
from restwright.scenario import MISSING, Step, is_ref, ref
from restwright.spec import Operation
from restwright.values import Values
from restwright.words import mentions, snake, vocabulary

Context = dict[Resource, Instance]
_LABELS = ("name", "title", "label", "slug", "key", "body", "text", "content", "description")
_INITIALISES = vocabulary("init initialize initialise")


@dataclass
class Draft:
    """A step that has not been sent, with the records that it names."""

    operation: Operation
    step: Step
    context: Context

    @property
    def name(self) -> str:
        return self.step.name

    def set(self, place: Place, value: Any) -> None:
        """Put a value into the request; `MISSING` takes it out."""
        if place == ("body",):
            self.step.body = recorded(value)
            return
        if place[0] == "body" and not isinstance(self.step.body, dict):
            self.step.body = {}
        holder = getattr(self.step, place[0])
        for key in place[1:-1]:
            if not isinstance(holder.get(key), dict) or is_ref(holder[key]):
                holder[key] = {}
            holder = holder[key]
        if value is MISSING:
            holder.pop(place[-1], None)
        else:
            holder[place[-1]] = recorded(value)

    def update(self, values: Mapping[Place, Any]) -> None:
        for place, value in values.items():
            self.set(place, value)


def media_type_of(operation: Operation) -> str | None:
    if operation.body is None or (operation.method in ("GET", "HEAD") and not operation.body_required):
        return None
    return "application/json" if "*" in operation.body.type else operation.body.type


def skeleton(operation: Operation, values: Values) -> Any:
    """The body before its fields are put in."""
    schema = body_schema(operation)
    if schema.type not in ("object", ""):
        return recorded(values.valid(schema, "content"))
    body = values.valid(schema) if len(envelope_of(operation)) > 1 or not schema.properties else {}
    return recorded(body if isinstance(body, dict) else {})


def chosen_fields(graph: Graph, operation: Operation, recipe: Recipe) -> list[Field]:
    """The inputs of the least request that is worth sending."""
    fields = [f for f in graph.fields(operation) if f.place[0] != "path" and f.place not in recipe.omit]
    chosen = [f for f in fields if f.required or hint_for(graph.hints.values, operation, f.name) is not None]
    chosen += [f for place, f in recipe.extra.items() if place not in recipe.omit and f not in chosen]
    body = [f for f in fields if f.in_body]
    if operation in graph.creates:
        # An initialised record can have children that an empty one cannot.
        chosen += [f for f in body if f.schema.type == "boolean" and mentions(f.name, _INITIALISES)]
    if not graph.is_read(operation) and not any(
        f.in_body and (f.is_free_text or operation not in graph.creates) for f in chosen
    ):
        labels = [f for name in _LABELS for f in body if snake(f.name) == name and f.is_free_text]
        if operation not in graph.creates:  # an update should not rename the record, which may move it
            labels.reverse()
        chosen += labels[:1] or [f for f in body if f.is_scalar and is_optional_data(graph, operation, f)][:1]
    return chosen


def is_optional_data(graph: Graph, operation: Operation, field: Field) -> bool:
    """Whether a body field can be given a made-up value without naming something that does not exist."""
    names_something = (
        field.looks_like_id or field in graph.references(operation) or graph.nested_references(operation, field)
    )
    return field.in_body and not (
        names_something or field.is_precondition or field.is_secret or field.schema.get("deprecated")
    )


def generate(field: Field, recipe: Recipe, values: Values, creating: bool) -> Any:
    schema = field.schema
    if learned := recipe.constraints.get(field.place):
        schema = schema.child({k: v for k, v in schema.flat.items() if k not in ("examples", "default")} | learned)
    if creating and schema.type == "boolean" and mentions(field.name, _INITIALISES):
        return True
    if creating and schema.type == "integer" and (snake(field.name) == "id" or field.place[0] == "path"):
        return ref("int(unique('1########'))")  # an example's id may be that of a real record
    if field.description and not schema.description:
        schema = schema.child(schema.node | {"description": field.description})
    return values.valid(schema, field.name)
