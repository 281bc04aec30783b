"""Values at and past the edges of what a write takes.

Those that are allowed go into all fields of one request together. Those that are not go one at a time.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from restwright.discovery import Field
from restwright.explorer.examining import examine
from restwright.explorer.experiments.fuzzing import odd_values
from restwright.explorer.experiments.odd_requests import Input, send_odd
from restwright.explorer.experiments.repeats import exact
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.hostile import Hostile
from restwright.explorer.intents import Intent, Place
from restwright.explorer.planning import other_value, plan, with_input
from restwright.explorer.variants import moment, variants
from restwright.explorer.world import World
from restwright.readers.forms import date_kind, is_later
from restwright.runner import Episode
from restwright.scenario import MISSING
from restwright.values.markers import plain

# The sorts of value that share a request, by rank. An update sends the plentiful ones before the scant ones.
_TOGETHER = (
    (0, ("unicode", "cents", "tens", "true", "evening")),
    (0, ("zero", "false", "empty")),
    (1, ("punctuation", "hundreds", "true", "night")),
    (1, ("null",)),
    (1, ("longest", "most")),
    (2, ("capitals", "least", "one", "past")),
    (3, ("lines", "thousands", "days")),
)
# A framework checks types for every operation alike, whereas a bound is written anew for each.
_RANKS = {"negative": 0, "duplicates": 0, "empty": 1, "past": 1, "future": 1, "zero": 1, "unknown": 1, "null": 2}
_BREACHES = ("minimum", "maximum", "maxLength", "minItems", "maxItems", "enum")
_MAX_SINGLE_FIELDS = 12


def edge_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    for rank, sorts in _TOGETHER:
        if any(_value(world, field, sorts, 0) is not MISSING for field in form.data):
            yield rank, partial(_together, sorts=sorts)
    if form.is_update:
        yield 0, _one_by_one


def breach_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    if form.is_update and any(field.is_precondition for field in form.fields.values()):
        yield 0, _twice_with_one_version
    for input, hostile in odd_values(world, form):
        yield _rank(input, hostile), partial(_odd, input=input, hostile=hostile)


def _rank(input: Input, hostile: Hostile) -> int:
    if hostile.sort in _BREACHES and hostile.rank == 0:
        return int(hostile.sort == "enum")
    if hostile.sort == "negative" and "minimum" in input.schema.flat:
        return 3
    is_covered = hostile.sort in ("zero", "empty", "null") and input.schema.accepts(plain(hostile.value))
    if is_covered and input.schema.type != "array":
        return 4
    return _RANKS.get(hostile.sort, hostile.rank + 2) + 2 * (input.spot[0] != "body" or input.is_key)


def _odd(world: World, intent: Intent, input: Input, hostile: Hostile) -> Episode[None]:
    if not hostile.is_huge:
        yield from send_odd(world, intent, input, hostile)


def _together(world: World, intent: Intent, sorts: tuple[str, ...]) -> Episode[None]:
    form, day = world.forms.of(intent.operation), world.rng.randint(2, 300)
    subject = world.subject_of(intent) if form.is_update else None
    fields = [field for field in form.data if not (subject and world.client.is_key(subject.instance, field))]
    values = {field.place: _value(world, field, sorts, day) for field in fields}
    values = {place: value for place, value in values.items() if value is not MISSING}
    for _ in range(2):
        choices = tuple((place, sorts[0]) for place in values)
        examined = yield from examine(world, replace(intent, values=intent.values | values, choices=choices), "edge")
        exchange = examined.move.outcome.exchange if examined and not examined.ok else None
        allowed = {place: value for place, value in values.items() if exchange and place[-1] not in exchange.text}
        if not allowed or allowed == values:
            return
        values = allowed


def _value(world: World, field: Field, sorts: tuple[str, ...], day: int) -> Any:
    if "null" in sorts:
        return None if field.schema.nullable else MISSING
    if kind := date_kind(field.name, field.schema):
        calendar = next((sort for sort in sorts if sort in ("evening", "night", "past", "days")), "")
        return moment(kind, calendar, day, is_later(field.name)) if calendar else MISSING
    if field.schema.type == "array":
        return [] if "empty" in sorts and field.schema.accepts([]) else MISSING
    offered = variants(field.schema, world.rng)
    sort = next((sort for sort in sorts if sort in offered), None)
    return offered[sort][0] if sort else MISSING


def _twice_with_one_version(world: World, intent: Intent) -> Episode[None]:
    versions = [field for field in world.forms.of(intent.operation).fields.values() if field.is_precondition]
    values = {
        place: value for place, value in intent.values.items() if place not in {field.place for field in versions}
    }
    first = yield from world.play(replace(intent, values=values, usual=(*intent.usual, *versions)))
    if first and first.outcome.ok:
        yield from examine(world, exact(first), "stale", is_ordinary=False)


def _one_by_one(world: World, intent: Intent) -> Episode[None]:
    """After an update that fills in everything, each field alone: the others must not notice."""
    subject = world.subject_of(intent)
    full = subject and (yield from plan(world, intent.operation, subject, intent.user, richness=1))
    least = subject and (yield from plan(world, intent.operation, subject, intent.user, richness=0))
    if not full or not least:
        return
    yield from examine(world, full)
    form = world.forms.of(intent.operation)
    places: list[Place] = [field.place for field in form.data if not field.required]
    for place in [*places[:_MAX_SINGLE_FIELDS], *form.references]:
        alone = yield from _with_another(world, least, place)
        if world.is_full or not subject or not subject.is_live:
            return
        yield from examine(world, alone, "alone")


def _with_another(world: World, intent: Intent, place: Place) -> Episode[Intent]:
    """A reference must name another record than it does now."""
    form, subject = world.forms.of(intent.operation), world.subject_of(intent)
    if place not in form.references or subject is None:
        field = form.fields[place]
        chosen = yield from with_input(world, intent, place)
        return chosen if place in chosen.values else replace(intent, usual=(*intent.usual, field))
    other = yield from other_value(world, intent.operation, form.fields[place], subject)
    return intent if other is MISSING else intent.with_value(place, other)
