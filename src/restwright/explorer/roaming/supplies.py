"""Money or stock for a write that is refused in the right state: a deposit, or a payment of all that is due."""

from collections.abc import Iterator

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
from restwright.spec import Operation

_PLENTY = (100_000, 10_000, 1_000, 100)
_MAX_SUPPLIES = 3
_MAX_AMOUNTS = 4


def was_cured(world: World, move: Move) -> bool:
    """Whether a supply has overcome this very refusal before."""
    return move.outcome.refused and bool(world.experience.times("cured", *_refusal(move)))


def _refusal(move: Move) -> tuple[Operation, int, int]:
    text = move.outcome.exchange.text if move.outcome.exchange else ""
    return move.operation, move.outcome.status, text.count(" ")


def supplied(world: World, intent: Intent, refused: Move) -> Episode[Examined | None]:
    """The request again, once it succeeds after a write that brings an amount to one of its records."""
    experience = world.experience
    suppliers = list(_suppliers(world, intent))
    suppliers.sort(key=lambda pair: -experience.times("cures", pair[0].operation, intent.operation))
    for form, record in suppliers[: 1 if was_cured(world, refused) else _MAX_SUPPLIES]:
        if world.is_full:
            break
        if (yield from _supply(world, form, record)):
            again = yield from examine(world, intent)
            if again and again.ok:
                experience.count("cured", *_refusal(refused))
                experience.count("cures", form.operation, intent.operation)
                return again
    return None


def _suppliers(world: World, intent: Intent) -> Iterator[tuple[Form, Record]]:
    """The writes with an amount that are known to change a record which the request rests on."""
    records = [world.records[number] for number in intent.records]
    for record in records:
        records += [link for link in record.links if link not in records]
    for record in filter(lambda one: one.is_live, records):
        for form in world.forms.about(record.resource):
            is_other = form.operation is not intent.operation and not form.is_update
            if is_other and amounts_of(form) and world.experience.times("changes", form.operation, record.resource):
                yield form, record


def amounts_of(form: Form) -> list[Field]:
    return [field for field in form.data if is_numeric(field.schema) and field.required]


def _supply(world: World, form: Form, record: Record) -> Episode[bool]:
    """Plenty, or else the largest of the record's own figures that is taken."""
    intent = yield from plan(world, form.operation, record, richness=0)
    if intent is None:
        return False
    yield from world.current(record)
    field = amounts_of(form)[0]
    plenty = [figure for figure in _PLENTY if field.schema.accepts(as_number(figure, field.schema))]
    held = {amount(value) or 0 for name, value in record.data.items() if is_figure(name, value)}
    for figure in [*plenty[:1], *sorted(filter(None, held), reverse=True)][:_MAX_AMOUNTS]:
        examined = yield from examine(world, intent.with_value(field.place, as_number(figure, field.schema)), "supply")
        if examined and examined.ok:
            examined.move.idle = False
            return True
    return False
