"""Writing every field of a record: the steps that several families share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from restwright.discovery import Client, Draft, Field, Instance, Resource
from restwright.discovery.drafting import generate, is_optional_data
from restwright.discovery.instances import Context
from restwright.discovery.places import Place
from restwright.discovery.refusals import blamed
from restwright.readers.prose import names
from restwright.readers.prose.writes import is_deprecated, is_encoded
from restwright.runner import Episode, Outcome
from restwright.runner.content import route_of
from restwright.runner.pages import dig
from restwright.scenario import MISSING, at, is_ref
from restwright.spec import Operation, Schema

_JSON_TYPES: dict[type, str] = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


@dataclass
class Write:
    draft: Draft
    outcome: Outcome
    fields: list[Field]  # those of its body that were given a value

    @property
    def name(self) -> str:
        return self.outcome.name

    def sent(self, field: Field) -> str:
        """The expression for what it sent in a field."""
        return at(f"{self.name}.request", field.place)

    def value(self, field: Field) -> Any:
        return dig(self.outcome.view["request"], field.place)

    def repeats(self, field: Field) -> bool:
        """Whether it sent the field as an earlier answer showed it."""
        written = dig(vars(self.draft.step), field.place)
        return is_ref(written) and route_of(written["$"])[-1:] == [field.name]


def data_fields(client: Client, operation: Operation, instance: Instance | None = None) -> list[Field]:
    """The body fields that are the client's to choose. An update leaves out the key, which would move the record."""
    return [
        field
        for field in client.graph.fields(operation)
        if is_data(client, operation, field) and not (instance and client.is_key(instance, field))
    ]


def is_data(client: Client, operation: Operation, field: Field) -> bool:
    recipe, graph = client.memory.recipes[operation], client.graph
    return (
        is_optional_data(graph, operation, field)
        and field.place not in recipe.omit
        and field.place not in recipe.values
        and graph.fixed(operation, field) is MISSING
        and not names.is_managed(field.name)
    )


def record_schema(client: Client, resource: Resource) -> Schema:
    """What the document says that a record looks like."""
    traits = client.memory.traits[resource]
    if resource.read and traits.envelope is not None:
        return resource.read.returns.at(traits.envelope)
    if resource.listing and traits.listing:
        return resource.listing.returns.at(traits.listing.paging.items).items
    return resource.creators[0].returns if resource.creators else Schema()


def volatile(client: Client, resource: Resource) -> list[str]:
    traits = client.memory.traits[resource]
    return sorted({*traits.volatile, *filter(names.moves_by_itself, traits.sample)})


def is_mark(value: Any) -> bool:
    """Whether a step's value is made anew with so much chance in it that no other record has it."""
    return is_ref(value) and value["$"].startswith("unique(") and sum(map(value["$"].count, "?^#%")) >= 6


def is_readable(
    client: Client, resource: Resource, field: Field, echo: Any = None, shown_as: Schema | None = None
) -> bool:
    """Whether a read should show the field in the form in which it was written."""
    traits, record = client.memory.traits[resource], shown_as or record_schema(client, resource)
    if field.schema.get("writeOnly") or field.name in traits.volatile:
        return False
    if field.schema.get("format") in ("binary", "byte") or is_encoded(field.description):
        return False
    kind = field.schema.type.replace("integer", "number")
    shown = record.properties.get(field.name)
    if shown and (any(map(shown.get, ("readOnly", "writeOnly", "deprecated"))) or is_deprecated(shown.description)):
        return False
    if shown and shown.type:
        return shown.type.replace("integer", "number") == kind and shown.items.type == field.schema.items.type
    seen = traits.sample.get(field.name, MISSING)
    if seen is MISSING and len(record.properties) < 2:  # the document does not describe the record
        seen = dig(echo, (field.name,))
    return _JSON_TYPES.get(type(seen)) == kind


def new_values(client: Client, operation: Operation, fields: Iterable[Field], old: Any = None) -> dict[Place, Any]:
    """A value for each field that differs from its old one, or from its default."""
    values = {}
    for field in fields:
        taken = old.get(field.name) if isinstance(old, dict) else field.schema.get("default", False)
        value = generate(field, client.memory.recipes[operation], client.values, False)
        if value == taken or field.schema.type == "object" or (field.schema.type == "boolean" and taken is None):
            value = client.values.other(field.schema, field.name, taken)
        if value is not None:
            values[field.place] = value
    return values


def write(
    client: Client,
    operation: Operation,
    on: Instance | Context | None,
    values: dict[Place, Any],
    *,
    learn: bool = False,
    fresh: bool = False,
    adjust: Callable[[Draft], None] | None = None,
) -> Episode[Write | None]:
    """Send as many of the values as the service takes. With `learn`, the refused ones are not offered again."""
    graph, recipe = client.graph, client.memory.recipes[operation]
    fields = {field.place: field for field in graph.fields(operation)}
    refers = operation in graph.creates and not recipe.fresh and bool(graph.referents(operation))
    wanted, values = set(values), dict(values)
    retried = False
    for _ in range((5 if learn else 2) + refers):
        draft = yield from client.draft(operation, on, values, recipe=recipe.copy(fresh=fresh or recipe.fresh))
        if draft is None:
            return None
        if adjust:
            adjust(draft)
        outcome = yield draft.step
        if outcome.ok:
            if retried and values.keys() == wanted:
                recipe.fresh = True
            return _written(client, draft, outcome, on)
        offered = [fields[place] for place in values if place in fields]
        if client.learns_mail_domain(outcome):
            values |= new_values(client, operation, [field for field in offered if "@" in str(values[field.place])])
            continue
        if refers and not fresh:  # the record that it refers to may be used up
            fresh = retried = True
            continue
        optional = [field for field in offered if not field.required and field.place not in recipe.extra]
        suspects = list(blamed(offered, outcome)) or _likely_refused(optional)
        if outcome.blocked or not suspects:
            return None
        for field in suspects:
            del values[field.place]
            if learn and field in optional:
                recipe.omit.add(field.place)
    return None


def _written(client: Client, draft: Draft, outcome: Outcome, on: Instance | Context | None) -> Write:
    operation = draft.operation
    if isinstance(on, Instance) and (operation in on.resource.updates or operation not in client.graph.creates):
        on.after.append(outcome.name)
    request = outcome.view["request"]
    given = [field for field in data_fields(client, operation) if dig(request, field.place) is not MISSING]
    return Write(draft, outcome, given)


def _likely_refused(optional: list[Field]) -> list[Field]:
    """When a refusal names no field: objects and lists, else half of the constrained ones, else half of all."""
    composite = [field for field in optional if not field.is_scalar]
    constrained = [field for field in optional if not field.is_free_text]
    return composite or constrained[::2] or optional[::-2]


def create_with(
    client: Client,
    resource: Resource,
    values: dict[Place, Any] | None = None,
    on: Context | None = None,
    adjust: Callable[[Draft], None] | None = None,
    fresh: bool = False,
) -> Episode[tuple[Instance, Write] | None]:
    """A new record with these values; by default, with a value in every field."""
    creator = client.creator(resource)
    if creator is None:
        return None
    learn = values is None
    if values is None:
        fields = [f for f in data_fields(client, creator) if not f.required and not names.restricts(f.name)]
        values = new_values(client, creator, fields)
    written = yield from write(client, creator, on, values, learn=learn, fresh=fresh, adjust=adjust)
    if written is None:
        return None
    instance = yield from client.made(written.draft, written.outcome)
    return (instance, written) if instance else None
