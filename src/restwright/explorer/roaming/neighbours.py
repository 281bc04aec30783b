"""Numbers and dates right beside those of related records, which is where the rules lie that no schema gives."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

from restwright.dates import is_date
from restwright.discovery import Field
from restwright.explorer.examining import examine
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent
from restwright.explorer.judges.change import amount, is_figure
from restwright.explorer.records import Move
from restwright.explorer.roaming.reads import read_after_refusals
from restwright.explorer.variants import as_number, is_numeric
from restwright.explorer.world import World
from restwright.readers.forms import date_kind
from restwright.readers.prose.names import is_managed
from restwright.runner import Episode
from restwright.scenario import ref
from restwright.values.markers import DAY, further_from_today
from restwright.words import words

_ROUNDS = 3  # trials of one input; each ends with its first success
_MAX_TRIES = 4  # in one trial
_MAX_RELATIVES = 4
_FARTHEST_DAY = 3000

Neighbour = tuple[tuple[Any, ...], Any]  # what it is beside, and the value


def neighbour_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    for field in form.data if form.needs and not form.is_read else ():
        if is_numeric(field.schema) or date_kind(field.name, field.schema):
            for rank in range(_ROUNDS):
                yield rank, partial(_beside, field=field)


def beside_late_values(world: World, intent: Intent) -> Episode[None]:
    """A record may gain a value only in a late state, such as the day on which it ends or the seats that are taken."""
    form = world.forms.of(intent.operation)
    has_moved_on = any(len(world.records[number].history) > 1 for number in intent.records)
    for field in form.data if has_moved_on and form.creates else ():
        if date_kind(field.name, field.schema):
            yield from _beside(world, intent, field)
    subject = world.subject_of(intent)
    for field in form.data if subject and form.is_update and world.dependents(subject) else ():
        if is_numeric(field.schema):
            yield from _below_its_use(world, intent, field)


def on_nearby_days(world: World, booking: Move) -> Episode[None]:
    """A span that may not be repeated, moved so that it overlaps in part, and then so that it only touches."""
    days = [int(day[2]) for day in DAY.finditer(str(booking.intent.values))]
    length = max(days, default=0) - min(days, default=0)
    for shift in dict.fromkeys([1, length]) if length else ():
        moved = replace(booking.intent, values=further_from_today(booking.intent.values, shift), prepared=False)
        yield from examine(world, moved, "nearby", is_ordinary=False)


def _below_its_use(world: World, intent: Intent, field: Field) -> Episode[None]:
    subject = world.subject_of(intent)
    assert subject
    for name in sorted(world.experience.habits[subject.resource].computed):
        value = _moved(field, name, subject.data.get(name), -1)
        if value is not None and not world.experience.count("below", intent.operation, field.place, name):
            yield from _try(world, intent.with_value(field.place, value))


def _try(world: World, intent: Intent) -> Episode[bool]:
    """Whether it was refused. An update may have been applied in part all the same."""
    examined = yield from examine(world, intent, "beside", is_ordinary=False)
    if examined is None or examined.ok:
        return False
    yield from read_after_refusals(world, intent)
    return True


def _beside(world: World, intent: Intent, field: Field) -> Episode[None]:
    for _ in range(_MAX_TRIES):
        untried = (pair for pair in _neighbours(world, intent, field) if not world.experience.times(*pair[0]))
        key, value = next(untried, ((), None))
        if not key:
            return
        world.experience.count(*key)
        if not (yield from _try(world, intent.with_value(field.place, value))):
            return


def _neighbours(world: World, intent: Intent, field: Field) -> list[Neighbour]:
    """Those whose names are most like the input's come first, and just outside before right on them."""
    named = [world.records[number] for number in intent.records]
    is_update = world.forms.of(intent.operation).is_update
    found = []
    for distance, record in enumerate(world.concerned(named)[:_MAX_RELATIVES]):
        for name, held in record.data.items():
            likeness = len(set(words(name)) & set(words(field.name)))
            if is_update and distance == 0 and (name == field.name or (is_numeric(field.schema) and not likeness)):
                continue
            for step in (1, -1, 0):
                value = _moved(field, name, held, step)
                if value is not None and (likeness or step >= 0 or not is_numeric(field.schema)):
                    key = ("beside", intent.operation, field.place, record.resource, name, step)
                    found.append((distance / 2 - likeness + (step == 0), key, value))
    return [(key, value) for _, key, value in sorted(found, key=lambda one: one[0])]


def _moved(field: Field, name: str, held: Any, step: int) -> Any:
    """A record's value, one unit or one day on, as the input takes it. None if the two have nothing in common."""
    if is_numeric(field.schema):
        figure = amount(held) if is_figure(name, held) else None
        value = as_number(figure + step, field.schema) if figure and figure > 0 else None
        return value if value is not None and field.schema.accepts(value) else None
    if not is_date(held) or is_managed(name):
        return None
    try:
        days = (date.fromisoformat(held[:10]) - datetime.now(UTC).date()).days + step
    except ValueError:
        return None
    if abs(days) > _FARTHEST_DAY:
        return None
    return ref(f"today({days})" if date_kind(field.name, field.schema) == "date" else f"noon({days})")
