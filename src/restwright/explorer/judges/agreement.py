"""With no write between them, all reads tell the same about a record."""

from typing import Any

from restwright.discovery import Resource
from restwright.explorer.accusing import accuse
from restwright.explorer.judges.change import is_empty
from restwright.explorer.records import Look, Record
from restwright.explorer.sights import Sight, Sighting, sightings
from restwright.explorer.world import World
from restwright.readers import effects
from restwright.readers.prose.names import moves_by_itself
from restwright.scenario import Ground
from restwright.scenario.sameness import same
from restwright.scenario.values import is_number

_DISTINCTIVE = 8  # characters, from which on two records do not share a text by chance


def sighting_of(world: World, resource: Resource, look: Look, key: str, sight: Sight) -> Sighting | None:
    """The record in another answer. Ids of different kinds collide, so it must also look like one of its kind."""
    if key not in look.data or not sight.outcome.ok:
        return None
    for sighting in sightings(sight, key, look.data[key], look.of(key)):
        shared = sighting.data.keys() & look.data.keys()
        if len(shared) < max(2, 0.7 * len(sighting.data)):
            continue
        if any(_is_distinctive(look.data[name]) and look.data[name] == sighting.data[name] for name in shared):
            world.experience.count("shows", sight.operation, resource, sighting.place)
        is_its_list = sight.operation is resource.listing and not sighting.is_embedded
        if is_its_list or world.experience.times("shows", sight.operation, resource, sighting.place):
            world.experience.count("shows", sight.operation, resource)
            return sighting
    return None


def _is_distinctive(value: Any) -> bool:
    return isinstance(value, str) and len(value) >= _DISTINCTIVE and value[4] != "-" and not value.isupper()


def judge_agreement(world: World, resource: Resource, look: Look, sight: Sight, sighting: Sighting) -> None:
    experience, operation = world.experience, sight.operation
    if effects.shows_the_past(operation):
        return
    traits = world.client.memory.traits.get(resource)
    volatile = experience.habits[resource].volatile | (traits.volatile if traits else set())
    for name, theirs in sighting.data.items():
        ours, habit = look.data.get(name), ("agreed", operation, sighting.place, name)
        if name not in look.data or name in volatile or isinstance(ours, dict):
            continue
        if ours == theirs:
            if ours and not experience.times(*habit):
                experience.count(*habit)
            continue
        if moves_by_itself(name) or (same(ours, theirs) and same(theirs, ours)) or not _are_comparable(ours, theirs):
            continue
        has_agreed = bool(experience.times(*habit))
        is_whole = len(sighting.data) >= 4 and sighting.data.keys() <= look.data.keys() and not sighting.is_embedded
        is_blank = not theirs or not ours  # a short view may leave out what is costly
        if not has_agreed and (is_blank or not is_whole):
            continue
        is_child = traits is not None and traits.embedded == sighting.place
        if sighting.is_embedded and not is_child and is_a_snapshot(sight, sighting):
            continue
        is_sure = has_agreed and (is_child or (sighting.is_listed and not sighting.is_embedded) or is_whole)
        ground: Ground = "consistency" if is_sure else "guess"
        here = sighting.of(name)
        accuse(
            world,
            "views-disagree",
            f"same({here}, {look.of(name)})",
            f"The {resource.label}'s {name} here differs from the one read on its own.",
            given=f"{look.shows} and {sight.name}.ok and {here} is not missing",
            ground=ground,
            blame=operation,
            field=name,
            after=[outcome.name for outcome in world.outcomes if outcome.step.operation == operation.name][-2:],
        )
        return


def _are_comparable(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, str) and isinstance(theirs, str):
        return len(theirs) < 20 or not ours.startswith(theirs.rstrip(".… "))  # an excerpt
    if isinstance(ours, list) and isinstance(theirs, list):
        return not any(isinstance(item, dict | list) for item in ours + theirs)
    return ours is None or theirs is None or type(ours) is type(theirs) or (is_number(ours) and is_number(theirs))


def is_a_snapshot(sight: Sight, sighting: Sighting) -> bool:
    schema = sight.operation.returns
    return bool(effects.snapshot(schema.description, schema.at(sighting.place).description, sight.operation.prose))


def judge_secrets(world: World, record: Record, sight: Sight) -> None:
    """A value that may only be written is in no answer."""
    text = sight.outcome.exchange.text if sight.outcome.exchange else ""
    for move in record.history:
        for place, field in world.forms.of(move.operation).fields.items():
            value = move.body.get(field.name) if field.schema.get("writeOnly") else None
            if isinstance(value, str) and len(value) >= _DISTINCTIVE and value in text and f'"{field.name}"' in text:
                accuse(
                    world,
                    "write-only-shown",
                    f"{move.sent(place)} not in str({sight.name}.body)",
                    f"The write-only {field.name} is shown.",
                    ground="schema",
                    blame=sight.operation,
                    field=field.name,
                )


def judge_other_form(world: World, resource: Resource, look: Look, sight: Sight) -> None:
    """An answer in CSV or XML has the values that JSON has, for the fields that it names."""
    exchange = sight.outcome.exchange
    if exchange is None or not exchange.ok or not isinstance(sight.outcome.body, str):
        return
    text, is_csv = exchange.text, "csv" in exchange.media_type
    if not (is_csv or "xml" in exchange.media_type) or not any(
        _is_distinctive(v) and v in text for v in look.data.values()
    ):
        return
    columns = text.partition("\n")[0].replace('"', "").strip().split(",")
    for name, value in look.data.items():
        is_named = name in columns if is_csv else f"<{name}>" in text
        if not is_named or not isinstance(value, str) or is_empty(value) or moves_by_itself(name) or value[4:5] == "-":
            continue
        ours = look.of(name)
        if is_csv and "," in value and '"' not in value:
            claim, summary = f"'\"' + {ours} + '\"' in {sight.name}.body", f"A {name} with a comma is not quoted."
        elif value.isascii() and value.replace(" ", "").isalnum():
            claim = f"lower({ours}) in lower({sight.name}.body)"
            summary = f"The {resource.label}'s {name} in {exchange.media_type} differs from the one in JSON."
        else:
            continue
        if value not in text or "," in value:
            given = f"{look.shows} and {sight.name}.ok"
            accuse(world, "views-disagree", claim, summary, given=given, blame=sight.operation, field=name)
