"""A request that has not been sent, and the values that are made up for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from restwright.discovery.fields import Field, Form, recorded
from restwright.discovery.graph import Graph
from restwright.discovery.instances import Context, Instance
from restwright.discovery.places import BODY, EACH, Place, holders, is_within
from restwright.discovery.recipes import Recipe
from restwright.readers import names
from restwright.readers.forms import UUID_TEMPLATE
from restwright.readers.terms import is_idempotency_key
from restwright.runner import Outcome
from restwright.scenario import MISSING, Step, is_ref, ref
from restwright.spec import Operation, Schema
from restwright.values import RelativeDate, Unique, Values
from restwright.values.valid import number_range
from restwright.words import snake

_MANY = 9000  # numbers to choose from, for one that must be unique


@dataclass
class Draft:
    """A step that has not been sent, with the records that it names."""

    operation: Operation
    step: Step
    context: Context
    named: dict[Place, Instance] = field(default_factory=dict)  # by the input that names them
    answers: dict[str, Outcome] = field(default_factory=dict)  # of the requests that prepared it, by operation
    dates: dict[Place, RelativeDate] = field(default_factory=dict)  # those that were made up for it

    @property
    def name(self) -> str:
        return self.step.name

    def set(self, place: Place, value: Any) -> None:
        """Put a value into the request; `MISSING` takes it out."""
        if place == BODY:
            self.step.body = recorded(value)
            return
        for holder in self.holders(place):
            if value is MISSING:
                holder.pop(place[-1], None)
            else:
                holder[place[-1]] = recorded(value)

    def update(self, values: Mapping[Place, Any]) -> None:
        for place, value in values.items():
            self.set(place, value)

    def holders(self, place: Place) -> list[dict[str, Any]]:
        """The objects that the input is a field of. Any that are missing are made."""
        request = vars(self.step)
        outermost = request[place[0]]
        if len(place) == 2 and place[1] != EACH and isinstance(outermost, dict) and not is_ref(outermost):
            return [outermost]
        for depth in range(len(place) - 1):
            if place[depth] == EACH:
                continue
            is_list = place[depth + 1] == EACH
            for holder in holders(request, place[:depth]):
                inner = holder.get(place[depth])
                if is_list and not (isinstance(inner, list) and inner):
                    holder[place[depth]] = [{}]
                elif not is_list and (not isinstance(inner, dict) or is_ref(inner)):
                    holder[place[depth]] = {}
        return list(holders(request, place[:-1]))


def chosen_fields(graph: Graph, operation: Operation, recipe: Recipe, form: Form | None = None) -> list[Field]:
    """The inputs of the least request that is worth sending, and those that the recipe adds."""
    fields = [f for f in graph.fields(operation, form) if f.place[0] != "path"]
    chosen = [f for f in fields if f.required or graph.fixed(operation, f) is not MISSING]
    body = [f for f in fields if f.in_body] or _optional_item_fields(graph, operation, form)
    creating = operation in graph.creates
    if creating:
        chosen += [f for f in body if names.initialises(f.name, f.schema)]
    has_content = any(f.in_body and (f.is_free_text or not creating) for f in chosen)
    if not graph.is_read(operation) and not has_content:
        labels = _labels(graph, operation, body)
        has_extra = any(place[0] == "body" for place in recipe.extra)
        if labels and (creating or not has_extra):
            chosen.append(labels[0])
        elif not has_extra:
            chosen += _any_scalar(graph, operation, body)
    if operation.body:
        chosen += [f for f in fields if not f.in_body and names.is_field_mask(f.name, f.schema)]
    by_place = {f.place: f for f in chosen} | recipe.extra
    return sorted((f for place, f in by_place.items() if place not in recipe.omit), key=lambda f: len(f.place))


def _optional_item_fields(graph: Graph, operation: Operation, form: Form | None) -> list[Field]:
    """Of a body that is a list, and whose least item would be empty."""
    fields = [field for place, field in graph.inputs(operation, form).items() if place[:-1] == (*BODY, EACH)]
    return [] if any(field.required for field in fields) else fields


def _labels(graph: Graph, operation: Operation, body: list[Field]) -> list[Field]:
    """The texts that a body would have if it had only one, the likeliest first."""
    texts = {snake(f.name): f for f in body if f.is_free_text and f.place not in graph.sources(operation)}
    labels = [texts[name] for name in names.LABELS if name in texts]
    if operation not in graph.creates:
        return labels[::-1]  # an update should not rename the record, which may move it
    return labels + [f for f in texts.values() if f.name in graph.creates[operation].variables[-1:]]


def _any_scalar(graph: Graph, operation: Operation, body: list[Field]) -> list[Field]:
    scalars = [f for f in body if f.is_scalar and is_optional_data(graph, operation, f)]
    return sorted(scalars, key=lambda f: bool(f.schema.get("format")))[:1]


def is_optional_data(graph: Graph, operation: Operation, field: Field) -> bool:
    """Whether a body field can be given a made-up value without naming something that does not exist."""
    if not field.in_body or field.looks_like_id or field.is_precondition or field.is_secret:
        return False
    if is_idempotency_key(field.name):
        return False
    has_source = any(is_within(place, field.place) for place in graph.sources(operation))
    return not has_source and not field.schema.get("deprecated")


def generate(field: Field, recipe: Recipe, values: Values, creating: bool) -> Any:
    schema = _described(field)
    if is_idempotency_key(field.name) and schema.accepts(key := Unique.of(UUID_TEMPLATE, values.rng)):
        return key  # one that came twice would make the service skip the second request
    learned = recipe.constraints.get(field.place)
    if learned and "template" in learned:
        filled = Unique.of(learned["template"], values.rng)
        return [filled] if schema.type == "array" else filled
    if learned and learned.get("unique"):
        return _unique(field, schema, values)
    if learned:
        schema = _constrained(schema, learned)
    if creating and names.initialises(field.name, schema):
        return True
    if creating and schema.type == "integer" and (snake(field.name) == "id" or field.place[0] == "path"):
        return ref("int(unique('1########'))")  # an example's id may be that of a real record
    return values.valid(schema, field.name, full=bool(learned and learned.get("full")))


def _unique(field: Field, schema: Schema, values: Values) -> Any:
    """A value that no record has yet, and that keeps the look of the example."""
    if schema.type != "integer":
        return values.valid(schema.child(schema.node | {"description": "unique"}), field.name)
    low, high = number_range(schema)
    least = int(max(low or 1, 1))
    return values.rng.randint(least, max(least, int(min(high or _MANY + least, _MANY + least))))


@lru_cache(maxsize=4096)
def _described(field: Field) -> Schema:
    if field.description and not field.schema.description:
        return field.schema.child(field.schema.node | {"description": field.description})
    return field.schema


def _constrained(schema: Schema, learned: dict[str, Any]) -> Schema:
    """Besides JSON Schema's keywords, `branch` picks from a `oneOf`, and `full` asks for the optional properties."""
    if "branch" in learned and schema.variants:
        schema = schema.variants[learned["branch"] % len(schema.variants)]
    kept = {keyword: value for keyword, value in schema.flat.items() if keyword not in ("examples", "default")}
    if schema.type == "array" and learned.keys() & {"enum", "pattern", "format"}:
        return schema.child(kept | {"items": schema.items.flat | learned})
    return schema.child(kept | learned)
