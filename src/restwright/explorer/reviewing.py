"""Reading a record through every view that may show it, and comparing them all."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Link, Place
from restwright.explorer.judges import agreement, tallies
from restwright.explorer.judges.states import abstract
from restwright.explorer.judges.tallies import Holder, Rows
from restwright.explorer.sights import Sight, see
from restwright.explorer.world import Look, Move, Record, World
from restwright.readers import effects
from restwright.readers.prose import writes
from restwright.runner import Episode
from restwright.scenario import ref
from restwright.scenario.functions import today

_MAX_VIEWS = 5


def review(world: World, move: Move) -> Episode[None]:
    """Look at what a move made or changed, and at the records that it is linked to, from every side."""
    record = move.target
    assert record
    holders = [other for other in dict.fromkeys([record, *reversed(record.links)]) if not other.is_gone][:3]
    compared = [record, *holders]
    orphans = [other for other in world.records if record in other.links and other.living] if record.deleted else []
    views = _choose(world, record, holders)
    for other in dict.fromkeys([record, *(holder for _, holder in views if holder), *orphans[:2]]):
        if other.look is None or other.look.clock != world.clock:
            yield from world.look(other)
    sights: dict[Record | None, list[Sight]] = {}
    for intent, holder in views:
        sight = yield from see(world, intent)
        if sight and sight.outcome.ok:
            sights.setdefault(holder, []).append(sight)
    current = [
        other for other in dict.fromkeys([*compared, *orphans]) if other.look and other.look.clock == world.clock
    ]
    for holder, seen in sights.items():
        if holder and holder.look and holder.look.data and holder.resource.read:
            judge_figures(world, Holder(holder.resource.read, holder.look.record, holder.look.data), seen)
            seen = [*seen, Sight(Intent(holder.resource.read), holder.look.outcome, None)]
        for sight in seen:
            for other in current:
                _judge_sight(world, other, holder, sight)
    if record.resource.parent and not record.parents:
        yield from _review_borrowed_parent(world, record)


def _review_borrowed_parent(world: World, record: Record) -> Episode[None]:
    """The figures of an existing record, under which the episode has added one of its own."""
    parent, listing = record.resource.parent, record.resource.listing
    if parent is None or not world.client.works(parent.read) or not world.client.works(listing):
        return
    sights = []
    for operation in (parent.read, listing):
        created = zip(operation.variables, record.history[0].operation.variables, strict=False)
        path: dict[Place, Any] = {
            ("path", ours): ref(record.history[0].sent(("path", theirs))) for ours, theirs in created
        }
        sight = yield from see(world, Intent(operation, record.owner, values=path), after=record.instance.after)
        sights += [sight] if sight and sight.outcome.ok else []
    judge_figures(world, None, sights)


def judge_figures(world: World, own: Holder | None, sights: list[Sight]) -> None:
    """The figures of a record and of its views, against the lists below it."""
    holders = [own] if own else []
    for sight in sights:
        if isinstance(sight.outcome.body, dict) and (sight.listing is None or len(sight.outcome.body) > 2):
            holders.append(Holder(sight.operation, f"{sight.name}.body", sight.outcome.body))
    lists = [
        Rows(sight.operation, _label(sight), f"{sight.name}.items", sight.items, f"{sight.name}.complete")
        for sight in sights
        if sight.is_complete and all(isinstance(item, dict) for item in sight.items)
    ]
    for holder in holders:
        is_page = any(rows.key is holder.operation for rows in lists)
        others = [rows for rows in lists if rows.key is not holder.operation]
        tallies.judge_tallies(world, holder, [*tallies.embedded_rows(holder), *([] if is_page else others)])


def _label(sight: Sight) -> str:
    return sight.operation.path.rstrip("/").rpartition("/")[2]


def _choose(world: World, record: Record, holders: list[Record]) -> list[tuple[Intent, Record | None]]:
    """Views that this episode has read before come first, and then those that have shown such a record."""
    experience = world.experience
    read_before = {outcome.step.operation for outcome in world.outcomes}
    views = [(intent, holder) for holder in holders for intent in _views_of(world, holder)]
    overviews = [form for form in world.forms.overviews() if world.client.works(form.operation)]
    known = [
        f
        for f in overviews
        if f.operation is record.resource.listing or experience.times("shows", f.operation, record.resource)
    ]
    stranger = world.rng.choice(overviews) if overviews else None
    if (
        stranger
        and stranger not in known
        and experience.is_due("overview", stranger.operation, record.resource, always=1)
    ):
        known.append(stranger)
    choices: list[tuple[Intent, Record | None]] = [
        *views,
        *((Intent(form.operation, record.owner), None) for form in known),
    ]

    def promise(choice: tuple[Intent, Record | None]) -> float:
        operation = choice[0].operation
        shows = bool(experience.times("shows", operation, record.resource))
        return world.rng.random() + 0.4 * (operation.name in read_before) + 0.3 * shows

    chosen = sorted(choices, key=promise, reverse=True)[:_MAX_VIEWS]
    return [(_expanded(world, intent), holder) for intent, holder in chosen]


def _views_of(world: World, record: Record) -> Iterator[Intent]:
    """The reads below a record, and the lists that can be narrowed to it."""
    path = tuple(other.number for other in record.lineage)
    for form in world.forms.about(record.resource):
        if not form.is_read or not world.client.works(form.operation):
            continue
        if form.subject is record.resource:
            if form.operation is not record.resource.read or any(_expanders(form)):
                yield Intent(form.operation, record.owner, path)
        elif form.subject is None:
            for place in [place for place, kind in form.references.items() if kind is record.resource][:1]:
                link = Link(record.number, form.fields[place])
                yield Intent(
                    form.operation, record.owner, values={place: [link] if link.input.schema.type == "array" else link}
                )


def _expanders(form: Form) -> Iterator[tuple[tuple[str, ...], Any]]:
    for place, field in form.fields.items():
        if place[0] == "query" and effects.expands(field.name):
            yield from ((place, member) for member in field.schema.enum)
            yield from ((place, [member]) for member in field.schema.items.enum)


def _expanded(world: World, intent: Intent) -> Intent:
    form = world.forms.of(intent.operation)
    options = list(_expanders(form))
    is_plain_read = form.subject is not None and intent.operation is form.subject.read
    if not options or (not is_plain_read and world.rng.random() < 0.6):
        return intent
    place, value = world.rng.choice(options)
    return replace(intent, values=intent.values | {place: value})


def _judge_sight(world: World, record: Record, holder: Record | None, sight: Sight) -> None:
    look, resource = record.look, record.resource
    assert look
    if sight.outcome is look.outcome:
        return
    key = world.client.memory.traits[resource].identity
    _judge_secrets(world, record, sight)
    if look.absent:
        living = record.living
        sighting = living and agreement.sighting_of(world, resource, living, key, sight)
        if (
            living
            and sighting
            and look.outcome.refused
            and not any(place[0] == "query" for place in sight.intent.values)
        ):
            agreement.judge_deleted(world, resource, living, look, sight, sighting)
        return
    agreement.judge_other_form(world, resource, look, sight)
    sighting = agreement.sighting_of(world, resource, look, key, sight)
    needs_input = any(f.required and f.place[0] != "path" for f in world.forms.of(sight.operation).fields.values())
    if sighting and (sighting.is_listed or not needs_input):
        agreement.judge_agreement(world, resource, look, sight, sighting)
    is_plain = len(sight.intent.values) == len(list(sight.intent.links()))
    if sight.listing and holder is not record and key in look.data and is_plain and not needs_input:
        _judge_membership(world, record, look, holder, sight, bool(sighting and not sighting.is_embedded))


def _judge_secrets(world: World, record: Record, sight: Sight) -> None:
    """A value that may only be written is in no answer."""
    text = sight.outcome.exchange.text if sight.outcome.exchange else ""
    for move in record.history:
        for place, field in world.forms.of(move.operation).fields.items():
            value = move.body.get(field.name) if field.schema.get("writeOnly") else None
            if isinstance(value, str) and len(value) >= 8 and value in text and f'"{field.name}"' in text:
                claim = f"{move.sent(place)} not in str({sight.name}.body)"
                summary = f"The write-only {field.name} is shown."
                accuse(
                    world, "write-only-shown", claim, summary, ground="schema", blame=sight.operation, field=field.name
                )


def _judge_membership(
    world: World, record: Record, look: Look, holder: Record | None, sight: Sight, listed: bool
) -> None:
    """A list that has shown records just like this one shows it too, and under the record that it belongs to."""
    experience, resource, operation = world.experience, record.resource, sight.operation
    key = world.client.memory.traits[resource].identity
    found = f"find({sight.name}.items, {key!r}, {look.of(key)})"
    belongs, link = _belongs(world, record, holder)
    if listed and belongs is False and experience.times("lists own", operation, link) >= 2 and holder:
        summary = f"The {resource.label} is listed under a {holder.resource.label} that its {link} does not name."
        given = f"{look.shows} and {sight.name}.ok"
        if writes.lists_its_own(operation) and not effects.shows_the_past(operation):
            accuse(world, "wrong-parent", f"{found} is missing", summary, given=given, ground="guess", blame=operation)
    if not belongs or record.deleted:
        return
    likeness = (operation, tuple(_traits(look.data)), tuple(tuple(_traits(other.data)) for other in record.parents))
    if listed:
        experience.count("lists own", operation, link)
        experience.count("lists", hash(likeness))
    elif sight.is_complete and experience.times("lists", hash(likeness)) and all(r.is_live for r in record.links):
        accuse(
            world,
            "missing-from-list",
            f"{found} is not missing",
            f"The {resource.label} can be read, but is not in a list that shows others like it.",
            given=f"{look.shows} and {sight.name}.complete",
            ground="guess",
            blame=operation,
        )


def _belongs(world: World, record: Record, holder: Record | None) -> tuple[bool | None, str]:
    """Whether the record is the holder's, if that can be told, and the field that tells."""
    if holder is None or holder in record.parents:
        return True, ""
    creator = world.client.creator(record.resource)
    references = world.forms.of(creator).references if creator else {}
    fields = [place[-1] for place, kind in references.items() if kind is holder.resource]
    if len(fields) != 1 or not isinstance(record.data.get(fields[0]), str | int):
        return None, ""
    keys = list(holder.data.values())
    identity = holder.data.get(world.client.memory.traits[holder.resource].identity)
    value = record.data[fields[0]]
    return value == identity or (isinstance(value, str) and value in keys), fields[0]


def _traits(data: dict[str, Any]) -> Iterator[Any]:
    """What a list may rightly choose its records by."""
    now = today()
    for name, value in data.items():
        if isinstance(value, str) and value[4:5] == "-" and value[:4].isdecimal():
            yield name, value[:10] < now
        elif not isinstance(value, str) or value.isupper() or effects.is_retired(value) or "stat" in name.lower():
            yield name, abstract(value)
        else:
            yield name, value if len(value) < 11 and value.isalpha() else bool(value)
