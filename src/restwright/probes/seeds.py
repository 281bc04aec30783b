"""A few records with known differences, for the families that look at lists."""

from dataclasses import replace
from typing import Any

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.fields import Place
from restwright.discovery.views import list_step
from restwright.probes.writing import STATE_WORDS, create_with, data_fields, record_schema
from restwright.runner import Episode, Outcome
from restwright.scenario import Step
from restwright.scenario.functions import today
from restwright.spec import Schema
from restwright.values import RelativeDate, Unique
from restwright.values.strings import LATER, date_kind
from restwright.words import mentions, words

STEM = "Quartz"  # every text of the first seed starts with it
# Not in order, and of different lengths, so that sorting by creation or as text shows.
_NUMBERS = (40, 5, 300, 12)
_STEMS = (STEM, "Basalt", "Topaz", "Flint")
SEEDED_TEXT = f"^({'|'.join(_STEMS)})[a-z]{{6}}$"


def seeds(client: Client, resource: Resource) -> Episode[list[Instance]]:
    """Shared fixtures, made on first use."""
    traits, creator = client.memory.traits[resource], client.creator(resource)
    if traits.seeds is None and creator:
        traits.seeds = []
        fields = data_fields(client, creator, client.shared.get(resource))
        asked = (
            " ".join(f"{p.name} {p.description} {p.schema.enum}" for p in resource.listing.parameters)
            if resource.listing
            else ""
        )
        fields = [
            field
            for field in fields
            if field.required
            or any(
                "".join(words(n)[:1]).removesuffix("s") in asked.lower() for n in (field.name, *field.schema.required)
            )
        ]
        for index in range(len(_NUMBERS)):
            if made := (yield from create_with(client, resource, _values(client, fields, index), fresh=index % 2 == 1)):
                made[0].outcome.kept = True
                traits.seeds.append(made[0])
        if traits.seeds and any(mentions(name, STATE_WORDS) and name in asked for name in traits.sample):
            yield from _change_state(client, traits.seeds[-1])
    return traits.seeds or []


def _change_state(client: Client, seed: Instance) -> Episode[None]:
    actions = [action for action in seed.resource.actions if client.works(action) and action.method != "DELETE"]
    for action in sorted(actions, key=lambda action: action is not seed.resource.closer)[:1]:
        if outcome := (yield from client.call(action, seed)):
            outcome.kept = True


def _values(client: Client, fields: list[Field], index: int) -> dict[Place, Any]:
    values: dict[Place, Any] = {}
    for position, field in enumerate(fields):
        # Any two fields with few values occur in all four combinations.
        schema, side = field.schema, index >> position % 2 & 1
        word = Unique.of(f"{_STEMS[index]}??????", client.values.rng)
        if members := schema.enum or ([False, True] if schema.type == "boolean" else []):
            values[field.place] = members[side % len(members)]
        elif schema.type in ("integer", "number"):
            fits = schema.accepts(_NUMBERS[index]) and not mentions(field.name, LATER)
            values[field.place] = (
                _NUMBERS[index] if fits else client.values.other(schema, field.name, *schema.get("examples", ()))
            )
        elif kind := date_kind(field.name, schema):
            values[field.place] = RelativeDate.of(
                (20, 8, 30, 12)[index] + 40 * mentions(field.name, LATER), kind == "date-time"
            )
        elif field.is_free_text and schema.accepts(str(word)) and not mentions(field.name, {"email", "url", "color"}):
            values[field.place] = word
        elif schema.items.type == "string" and schema.accepts([str(word)]):
            values[field.place] = [word]
        elif schema.required:
            values[field.place] = client.values.other(schema, field.name, *schema.get("examples", ()))
    return {place: value for place, value in values.items() if value is not None}


def usual_record(client: Client, resource: Resource) -> dict[str, Any]:
    """The first record, with a stand-in for each documented field that it left out or left null."""
    sample, record = client.memory.traits[resource].sample, _stand_ins(record_schema(client, resource))
    return sample | record | {name: value for name, value in sample.items() if value is not None}


def _stand_ins(schema: Schema, depth: int = 2) -> dict[str, Any]:
    empty: dict[str, Any] = {"array": [], "integer": 0, "number": 0, "boolean": False}

    def stand_in(name: str, child: Schema) -> Any:
        if child.type == "object":
            return _stand_ins(child, depth - 1)
        return today() if date_kind(name, child) else empty.get(child.type, "")

    return {name: stand_in(name, child) for name, child in schema.properties.items()} if depth else {}


def listing(client: Client, resource: Resource, stem: str, query: dict[str, Any] | None = None) -> Episode[Step | None]:
    """A read of the whole seeded list, not yet sent."""
    records = yield from seeds(client, resource)
    if len(records) < 2 or (step := (yield from list_step(client, records[0]))) is None:
        return None
    step.name = client.name(stem)
    step.after = [name for record in records for name in (record.name, *record.after)]
    step.query |= query or {}
    return step


def use_small_pages(client: Client, resource: Resource, step: Step, size: int) -> None:
    """Some faults show only from one page to the next."""
    shape = client.memory.traits[resource].listing
    if shape and shape.size and shape.size.schema.accepts(size) and step.pages and step.pages.kind != "none":
        step.query[shape.size.name], step.pages = size, replace(step.pages, size=size, max_pages=4)


def everything(client: Client, resource: Resource) -> Episode[Outcome | None]:
    step = yield from listing(client, resource, "everything")
    outcome = (yield step) if step else None
    if not outcome or not outcome.view.get("items"):
        return None
    traits = client.memory.traits[resource]
    traits.longest_page = max(traits.longest_page, *outcome.view["sizes"])
    return outcome
