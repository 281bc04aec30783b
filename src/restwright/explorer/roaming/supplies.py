"""Money or stock for a write that is refused in the right state: a deposit, or a payment of all that is due."""

from collections.abc import Iterator
from typing import Any

from restwright.discovery import Field
from restwright.explorer.examining import Examined, examine
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent
from restwright.explorer.judges.change import amount, is_figure
from restwright.explorer.planning import plan
from restwright.explorer.records import Move, Record
from restwright.explorer.variants import as_number, is_numeric
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.spec import Operation, Schema

_PLENTY = (100_000, 10_000, 1_000, 100)
_MAX_SUPPLIES = 3
_MAX_AMOUNTS = 4
_MAX_MEMBERS = 3  # of an object that is an amount


def was_cured(world: World, move: Move) -> bool:
    """Whether a supply has overcome this very refusal before."""
    return move.outcome.refused and bool(world.experience.times("cured", *_refusal(move)))


def _refusal(move: Move) -> tuple[Operation, int, int]:
    text = move.outcome.exchange.text if move.outcome.exchange else ""
    return move.operation, move.outcome.status, text.count(" ")


def supplied(world: World, intent: Intent, refused: Move) -> Episode[Examined | None]:
    """The request again, once a write that brings an amount to one of its records has lifted its refusal."""
    experience = world.experience
    suppliers = list(_suppliers(world, intent))
    suppliers.sort(key=lambda pair: -experience.times("cures", pair[0].operation, intent.operation))
    for form, record in suppliers[: 1 if was_cured(world, refused) else _MAX_SUPPLIES]:
        if world.is_full:
            break
        if (yield from _supply(world, form, record)):
            again = yield from examine(world, intent)
            # Another refusal may stand behind this one, such as an approval that is still due.
            if again and (again.ok or (again.move.outcome.refused and _refusal(again.move) != _refusal(refused))):
                experience.count("cured", *_refusal(refused))
                experience.count("cures", form.operation, intent.operation)
                return again
    return None


def _suppliers(world: World, intent: Intent) -> Iterator[tuple[Form, Record]]:
    """The writes with an amount that change a record which the request rests on, or may turn out to."""
    times = world.experience.times
    records = [world.records[number] for number in intent.records]
    for record in records:
        records += [link for link in record.links if link not in records]
    for record in filter(lambda one: one.is_live, records):
        for form in world.forms.about(record.resource):
            is_other = form.operation is not intent.operation and not form.is_update
            is_untried = world.client.works(form.operation) and not times("sent", form.operation, True)
            if is_other and amounts_of(form) and (is_untried or times("changes", form.operation, record.resource)):
                yield form, record


def amounts_of(form: Form) -> list[Field]:
    return [field for field in form.data if field.required and (is_numeric(field.schema) or _number_in(field.schema))]


def _number_in(schema: Schema) -> str:
    """The member that holds the number, where an amount is an object, as in `{"currency": "EUR", "value": 20}`."""
    numbers = [name for name in schema.required if is_numeric(schema.at((name,)))]
    return numbers[0] if len(numbers) == 1 and len(schema.properties) <= _MAX_MEMBERS else ""


def _supply(world: World, form: Form, record: Record) -> Episode[bool]:
    intent = yield from plan(world, form.operation, record, richness=0)
    if intent is None:
        return False
    yield from world.current(record)
    field = amounts_of(form)[0]
    offers = _numbers(field.schema, record) if is_numeric(field.schema) else _objects(field.schema, record)
    for offer in offers[:_MAX_AMOUNTS]:
        examined = yield from examine(world, intent.with_value(field.place, offer), "supply")
        if examined and examined.ok:
            examined.move.idle = False
            return True
    return False


def _numbers(schema: Schema, record: Record) -> list[Any]:
    """Plenty and the record's own figures, the largest first: what is due may be more than plenty."""
    held = {amount(value) or 0 for name, value in record.data.items() if is_figure(name, value)}
    figures = sorted(filter(None, {*_plenty(schema), *held}), reverse=True)
    return [as_number(figure, schema) for figure in figures]


def _objects(schema: Schema, record: Record) -> list[Any]:
    """The same for amounts that are objects."""
    member = _number_in(schema)
    number = schema.at((member,))
    held = [value for value in record.data.values() if isinstance(value, dict) and schema.accepts(value)]
    plenty = [model | {member: as_number(figure, number)} for model in held[:1] for figure in _plenty(number)]
    offers = {_size(offer[member]): offer for offer in (*plenty, *held)}
    return [offers[size] for size in sorted(filter(None, offers), reverse=True)]


def _plenty(schema: Schema) -> list[int]:
    return [figure for figure in _PLENTY if schema.accepts(as_number(figure, schema))][:1]


def _size(number: Any) -> float:
    try:
        return float(number)
    except (TypeError, ValueError):
        return 0
