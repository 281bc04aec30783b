"""A few records with known differences, for the families that look at lists."""

from dataclasses import replace
from typing import Any

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.views import list_step
from restwright.probes.writing import create_with, data_fields, record_schema
from restwright.readers.forms import date_kind, is_later
from restwright.readers.prose import names
from restwright.runner import Episode, Outcome
from restwright.scenario import Step
from restwright.scenario.functions import today
from restwright.spec import Schema
from restwright.values import RelativeDate, Unique
from restwright.words import words

STEM = "Quartz"  # every text of the first seed starts with it
# Not in order, and of different lengths, so that sorting by creation or as text shows.
_NUMBERS = (40, 5, 300, 12)
_DAYS = (20, 8, 30, 12)
_STEMS = (STEM, "Basalt", "Topaz", "Flint")
SEEDED_TEXT = f"^({'|'.join(_STEMS)})[a-z]{{6}}$"
_EMPTY: dict[str, Any] = {"array": [], "integer": 0, "number": 0, "boolean": False}


def seeds(client: Client, resource: Resource) -> Episode[list[Instance]]:
    """Shared fixtures, made on first use."""
    traits, creator = client.memory.traits[resource], client.creator(resource)
    if traits.seeds is not None or creator is None:
        return traits.seeds or []
    traits.seeds = records = []
    parameters = resource.listing.parameters if resource.listing else ()
    asked = " ".join(f"{parameter.name} {parameter.description} {parameter.schema.enum}" for parameter in parameters)
    fields = data_fields(client, creator, client.shared.get(resource))
    fields = [field for field in fields if field.required or _is_mentioned(field, asked)]
    for index in range(len(_NUMBERS)):
        # Any two fields with few values occur in all four combinations.
        values = {f.place: _value(client, f, index, index >> position % 2 & 1) for position, f in enumerate(fields)}
        values = {place: value for place, value in values.items() if value is not None}
        made = yield from create_with(client, resource, values, fresh=index % 2 == 1)
        if made:
            made[0].outcome.kept = True
            records.append(made[0])
    if records and any(names.is_state(name) and name in asked for name in traits.sample):
        yield from _change_state(client, records[-1])
    return records


def _is_mentioned(field: Field, text: str) -> bool:
    stems = ["".join(words(name)[:1]).removesuffix("s") for name in (field.name, *field.schema.required)]
    return any(stem in text.lower() for stem in stems)


def _change_state(client: Client, seed: Instance) -> Episode[None]:
    actions = [action for action in seed.resource.actions if client.works(action) and action.method != "DELETE"]
    if not actions:
        return
    outcome = yield from client.call(seed.resource.closer if seed.resource.closer in actions else actions[0], seed)
    if outcome:
        outcome.kept = True


def _value(client: Client, field: Field, index: int, side: int) -> Any:
    """That of the n-th seed; None leaves the field as it usually is. `side` chooses between two values."""
    schema = field.schema
    word = Unique.of(f"{_STEMS[index]}??????", client.values.rng)
    members = schema.enum or ([False, True] if schema.type == "boolean" else [])
    if members:
        return members[side % len(members)]
    if field.is_number and schema.accepts(_NUMBERS[index]) and not is_later(field.name):
        return _NUMBERS[index]
    if kind := date_kind(field.name, schema):
        return RelativeDate.of(_DAYS[index] + (40 if is_later(field.name) else 0), kind == "date-time")
    if field.is_free_text and schema.accepts(str(word)) and not names.has_a_form(field.name):
        return word
    if schema.items.type == "string" and schema.accepts([str(word)]):
        return [word]
    if field.is_number or schema.required:
        return client.values.other(schema, field.name, *schema.get("examples", ()))
    return None


def usual_record(client: Client, resource: Resource) -> dict[str, Any]:
    """The first record, with a stand-in for each documented field that it left out or left null."""
    sample = client.memory.traits[resource].sample
    stand_ins = _stand_ins(record_schema(client, resource))
    return sample | stand_ins | {name: value for name, value in sample.items() if value is not None}


def _stand_ins(schema: Schema, depth: int = 2) -> dict[str, Any]:
    def stand_in(name: str, child: Schema) -> Any:
        if child.type == "object":
            return _stand_ins(child, depth - 1)
        return today() if date_kind(name, child) else _EMPTY.get(child.type, "")

    return {name: stand_in(name, child) for name, child in schema.properties.items()} if depth else {}


def listing(client: Client, resource: Resource, stem: str, query: dict[str, Any] | None = None) -> Episode[Step | None]:
    """A read of the whole seeded list, not yet sent."""
    records = yield from seeds(client, resource)
    step = (yield from list_step(client, records[0])) if len(records) > 1 else None
    if step is None:
        return None
    step.name = client.name(stem)
    step.after = [name for record in records for name in (record.name, *record.after)]
    step.query |= query or {}
    return step


def use_small_pages(client: Client, resource: Resource, step: Step, size: int) -> None:
    """Some faults show only from one page to the next."""
    shape = client.memory.traits[resource].listing
    if shape and shape.size and shape.size.schema.accepts(size) and step.pages and step.pages.kind != "none":
        step.query[shape.size.name] = size
        step.pages = replace(step.pages, size=size, max_pages=4)


def everything(client: Client, resource: Resource) -> Episode[Outcome | None]:
    step = yield from listing(client, resource, "everything")
    if step is None:
        return None
    outcome = yield step
    if not outcome.view.get("items"):
        return None
    traits = client.memory.traits[resource]
    traits.longest_page = max(traits.longest_page, *outcome.view["sizes"])
    return outcome
