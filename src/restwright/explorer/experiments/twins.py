"""Two ways to the same inputs lead to the same figures.

One family of records gets a value by an update, or gains a record and loses it again. Its twin is made that way
from the start. Whatever the service computes must then agree, and no formula needs to be known for that.
"""

from dataclasses import dataclass, replace

from restwright.dates import is_day
from restwright.discovery import Field
from restwright.explorer.accusing import accuse, all_done
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Leg, Route
from restwright.explorer.judges.change import amount, differences, is_figure
from restwright.explorer.planning import create, other_value
from restwright.explorer.records import Look, Move, Record
from restwright.explorer.routes import approach, follow
from restwright.explorer.variants import is_numeric
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.readers.forms import date_kind
from restwright.readers.prose import names
from restwright.runner import Episode
from restwright.scenario import MISSING
from restwright.spec import Operation

_MAX_COMPARED = 4


@dataclass
class _Difference:
    record: Record
    name: str
    found: Look
    expected: Look


def twin_fields(world: World, form: Form) -> list[Field]:
    """The inputs of an update or action that a creation takes too, and that something may be computed from."""
    creator = world.client.creator(form.subject) if form.subject and not form.creates else None
    if creator is None or form.is_read or form.is_deletion:
        return []
    created = {field.name for field in world.forms.of(creator).fields.values()}
    inputs = [*form.data, *(form.fields[place] for place in [*form.references, *form.inner_references])]
    fields = [
        f for f in inputs if f.name in created and f.in_body and not names.is_state(f.name) and _may_count(f, form)
    ]
    return fields if form.is_update else [f for f in fields if f.required and len(inputs) <= 2]


def _may_count(field: Field, form: Form) -> bool:
    """Nothing is computed from a text."""
    is_plain = field.one.type == "string" and not (
        field.one.enum or date_kind(field.name, field.one) or is_numeric(field.one)
    )
    return not is_plain or field.place in form.references


def updated_twin(world: World, operation: Operation, field: Field) -> Episode[None]:
    if not _has_figures(world, world.forms.of(operation)):
        return
    intent = yield from approach(world, operation)
    record = intent and world.subject_of(intent)
    if not intent or not record:
        return
    yield from _give_children(world, record)
    before = yield from world.current(record)
    update = yield from _update(world, intent, record, field)
    after = update and (yield from world.look(record, "after"))
    if not update or not before or not after or field.name not in differences(world, record, before.data, after.data):
        return
    creation = record.history[0]
    places = {f.name: place for place, f in world.forms.of(creation.operation).fields.items() if f.in_body}
    values = {places[place[-1]]: value for place, value in update.intent.values.items() if place[-1] in places}
    folded = replace(creation.intent, values=creation.intent.values | values)
    earlier = [move for move in world.moves if move.outcome.ok and move is not update]
    if any(move.target is record and move is not creation and field.name in move.body for move in earlier):
        return
    # What the update named must be there before the creation that now names it.
    needed = {world.records[number] for number in update.intent.records} - {record}
    earlier.sort(
        key=lambda move: (
            not ((move.made in needed and record not in move.named) or move.outcome.serial < creation.outcome.serial)
        )
    )
    route = tuple(Leg(folded if move is creation else move.intent, move.made and move.made.number) for move in earlier)
    summary = (
        f"differs between a {record.resource.label} that got its {field.name} by this request and one made with it"
    )
    yield from _compare(world, update, route, summary)


def _has_figures(world: World, form: Form) -> bool:
    """Whether its records, or those that they name, show a figure that no client gives."""
    creator = world.client.creator(form.subject) if form.subject else None
    for resource in filter(None, [form.subject, *world.forms.of(creator).needs]) if creator else ():
        given = {field.name for other in resource.creators for field in world.forms.of(other).fields.values()}
        sample, computed = world.sample_of(resource), world.experience.habits[resource].computed
        if any(is_figure(name, value) and (name in computed or name not in given) for name, value in sample.items()):
            return True
        if any(isinstance(value, bool) or is_day(value) for name, value in sample.items() if name not in given):
            return True
    return False


def _update(world: World, intent: Intent, record: Record, field: Field) -> Episode[Move | None]:
    """Change this one field. A replacement repeats the others as the record was made."""
    form = world.forms.of(intent.operation)
    for _ in range(4):
        value = yield from other_value(world, intent.operation, field, record)
        if value not in (MISSING, None) and value != record.history[0].intent.values.get(field.place):
            break
    else:
        return None
    made_with = {place[-1]: old for place, old in record.history[0].intent.values.items()}
    is_whole = intent.operation.method == "PUT"
    values = {
        p: made_with[p[-1]]
        for p, f in form.fields.items()
        if f.in_body and p[-1] in made_with and (is_whole or f.required)
    }
    move = yield from world.play(Intent(intent.operation, intent.user, intent.path, values | {field.place: value}))
    return move if move and move.outcome.ok else None


def _give_children(world: World, record: Record) -> Episode[None]:
    """A rate applies to nothing until there is something to apply it to."""
    computed = world.experience.habits[record.resource].computed
    if any(amount(record.data.get(name)) is not None for name in computed) and not world.dependents(record):
        for child in world.graph.children(record.resource)[:2]:
            yield from create(world, child, record, richness=0.5)


def undone_twin(world: World, operation: Operation) -> Episode[None]:
    """After a record is deleted, its relatives are as if it had never been made."""
    intent = yield from approach(world, operation)
    record = intent and world.subject_of(intent)
    if not intent or not record or not record.links:
        return
    yield from create(world, record.resource, record, richness=0.5)
    deletion = yield from world.play(intent)
    look = deletion and deletion.outcome.ok and (yield from world.look(record, "gone"))
    if not deletion or not look or not look.absent:
        return
    if any(move.made and move.made.is_live and record in move.named for move in world.moves):
        return  # what was made from it lives on
    moves = [move for move in world.moves if move.outcome.ok and move.made is not record and record not in move.named]
    route = tuple(Leg(move.intent, move.made and move.made.number) for move in moves)
    summary = f"is not what it would be if the deleted {record.resource.label} had never been made"
    yield from _compare(world, deletion, route, summary)


def _compare(world: World, move: Move, route: Route, summary: str) -> Episode[None]:
    assert move.subject
    # What only refers to the record may rightly keep what it took from it at the time, as an invoice keeps a price.
    referring = [other for other in world.dependents(move.subject) if move.subject not in other.parents]
    related = [record for record in world.concerned([move.subject]) if record not in referring]
    records = [record for record in related if record.is_live][:_MAX_COMPARED]
    if not any(_computed(world, record, name) for record in records for name in record.data):
        return
    if len(world.moves) < world.clock:
        return  # discovery has made writes of its own, which the twin would not repeat alike
    found = {}
    for record in records:
        found[record] = yield from world.current(record)
    numbers = yield from follow(world, route)
    difference = numbers and (yield from _first_difference(world, found, numbers, move))
    # A second twin tells a figure that depends on the way from one that differs anyway, such as a serial number.
    again = difference and (yield from follow(world, route))
    control = (
        difference and again and (yield from world.look(world.records[again[difference.record.number]], "control"))
    )
    if not difference or not control:
        return
    name = difference.name
    twins_agree = f"{control.of(name)} == {difference.expected.of(name)}"
    accuse(
        world,
        "outdated-value",
        f"same({difference.found.of(name)}, {difference.expected.of(name)})",
        f"The {difference.record.resource.label}'s {name} {summary}.",
        given=f"{all_done(world)} and {difference.found.shows} and {twins_agree}",
        ground="guess",
        blame=move.operation,
        field=name,
    )


def _computed(world: World, record: Record, name: str) -> bool:
    """Whether a field holds a figure, a flag or a day that no client writes."""
    value = record.data[name]
    is_comparable = is_figure(name, value) or isinstance(value, bool) or is_day(value)
    if not is_comparable or names.is_id(name) or names.only_grows(name):
        return False
    if name in world.experience.habits[record.resource].computed:
        return not names.moves_by_itself(name)
    inputs = {field.name for creator in record.resource.creators for field in world.forms.of(creator).fields.values()}
    return name not in inputs and not names.moves_by_itself(name) and not terms.counts_events(name)


def _first_difference(
    world: World, found: dict[Record, Look | None], numbers: dict[int, int], move: Move
) -> Episode[_Difference | None]:
    for record, look in found.items():
        if (
            look is None
            or record.number not in numbers
            or not any(_computed(world, record, name) for name in look.data)
        ):
            continue
        twin = yield from world.look(world.records[numbers[record.number]], "twin")
        if twin is None or not twin.data:
            continue
        for name in differences(world, record, look.data, twin.data):
            is_input = name not in look.data or name in move.body or not _computed(world, record, name)
            if not (is_input or terms.counts_events(name) or _is_fixed_at_creation(world, record, name)):
                return _Difference(record, name, look, twin)
    return None


def _is_fixed_at_creation(world: World, record: Record, name: str) -> bool:
    return bool(effects.snapshot(world.schema_of(record.resource).at((name,)).description))
