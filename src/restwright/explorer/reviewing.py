"""Reading an own record through every view that may show it, and comparing them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Link, Place
from restwright.explorer.judges import agreement, listing
from restwright.explorer.judges.tallies import Holder, judge_figures
from restwright.explorer.records import Record
from restwright.explorer.sights import Sight, see, see_the_end
from restwright.explorer.world import World
from restwright.readers import terms
from restwright.runner import Episode
from restwright.scenario import ref
from restwright.spec import Operation

_MAX_VIEWS = 5
_MAX_HOLDERS = 3


@dataclass(eq=False)
class _View:
    intent: Intent
    holder: Record | None  # the record that it lies below, or is narrowed to


def review(world: World, record: Record, write: Operation) -> Episode[None]:
    """After a write. The records that it is linked to are read too, and after a deletion those that depended on it."""
    holders = [other for other in dict.fromkeys([record, *reversed(record.links)]) if not other.is_gone][:_MAX_HOLDERS]
    holders += [other for other in world.dependents(record) if record not in other.parents][
        -1:
    ]  # it may embed this one
    orphans = [other for other in world.records if record.deleted and record in other.links and other.living][:2]
    views = _choose(world, record, holders, write)
    if not views:
        return
    for other in dict.fromkeys([record, *holders[:2], *(view.holder for view in views if view.holder), *orphans]):
        if not world.has_just_seen(other):
            yield from world.look(other)
    sights: dict[Record | None, list[Sight]] = {}
    for view in views:
        sight = yield from see(world, view.intent)
        if sight and sight.outcome.ok:
            sights.setdefault(view.holder, []).append(sight)
            is_due = not sight.is_complete and world.experience.is_due("end", sight.operation, write, always=2)
            end = (yield from see_the_end(world, sight)) if is_due else None
            sights[view.holder] += [end] if end else []
    compared = list(filter(world.has_just_seen, dict.fromkeys([record, *holders, *orphans])))
    for holder, seen in sights.items():
        if holder and holder.look and holder.look.data:
            read = world.graph.operations[holder.look.outcome.step.operation]
            judge_figures(world, Holder(read, holder.look.record, holder.look.whole), seen)
            seen += [Sight(Intent(read), holder.look.outcome, None)] if read is holder.resource.read else []
        for sight in seen:
            for other in compared:
                _judge_sight(world, other, holder, sight)
    if record.resource.parent and not record.parents:
        yield from _review_borrowed_parent(world, record)


def _review_borrowed_parent(world: World, record: Record) -> Episode[None]:
    """The figures of an existing record, under which the episode has added one of its own."""
    parent, siblings = record.resource.parent, record.resource.listing
    if parent is None or not world.client.works(parent.read) or not world.client.works(siblings):
        return
    creation, sights = record.history[0], []
    for operation in (parent.read, siblings):
        variables = zip(operation.variables, creation.operation.variables, strict=False)
        path: dict[Place, Any] = {("path", ours): ref(creation.sent(("path", theirs))) for ours, theirs in variables}
        sight = yield from see(world, Intent(operation, record.owner, values=path), after=record.instance.after)
        if sight and sight.outcome.ok:
            sights.append(sight)
    judge_figures(world, None, sights)


def _choose(world: World, record: Record, holders: list[Record], write: Operation) -> list[_View]:
    """Each view is read after each kind of write, and ever more seldom after that.

    One that the episode has read before counts apart, since only such a view can be stale. So does one below a
    record that this one was moved away from.
    """
    experience = world.experience
    read_before = {outcome.step.operation for outcome in world.outcomes}
    views = [_View(intent, holder) for holder in holders for intent in views_of(world, holder)]
    overviews = dict.fromkeys(form for other in [record, *holders[:2]] for form in _overviews(world, other))
    views += [_View(Intent(form.operation, record.owner), None) for form in overviews]
    world.rng.shuffle(views)
    chosen: list[_View] = []
    for view in views:
        operation = view.intent.operation
        # Figures are learned from many different values.
        always = 3 if experience.times("has figures", operation) else 1
        occasion = operation.name in read_before, _has_left(record, view.holder)
        if len(chosen) < _MAX_VIEWS and experience.is_due("review", operation, write, *occasion, always=always):
            chosen.append(view)
    if any(experience.times("has figures", view.intent.operation) for view in chosen):
        beside = [view for view in views if view.holder and any(view.holder is other.holder for other in chosen)]
        chosen += [
            view for view in beside if view not in chosen and experience.times("has figures", view.intent.operation)
        ][:2]
    return [_View(_expanded(world, view.intent), view.holder) for view in chosen]


def _has_left(record: Record, holder: Record | None) -> bool:
    earlier = [link for link in record.links if holder and link.resource is holder.resource][:-1]
    return holder in earlier


def _overviews(world: World, record: Record) -> Iterator[Form]:
    """Those that are known to show such records, and now and then one that may."""
    experience, resource = world.experience, record.resource
    overviews = [form for form in world.forms.overviews() if world.client.works(form.operation)]
    candidate = world.rng.choice(overviews) if overviews else None
    for form in overviews:
        is_known = form.operation is resource.listing or experience.times("shows", form.operation, resource)
        is_worth_a_try = form is candidate and not (form.home and form.home.listing is form.operation)
        if is_known or (is_worth_a_try and experience.count("overview", form.operation, resource) < 2):
            yield form


def views_of(world: World, record: Record) -> Iterator[Intent]:
    """The reads below a record, and the lists that can be narrowed to it."""
    for form in world.forms.about(record.resource):
        if not form.is_read or not world.client.works(form.operation):
            continue
        if form.subject is record.resource:
            if form.operation is not record.resource.read or any(_expansions(form)):
                yield Intent(form.operation, record.owner, record.path)
        elif form.subject is None:
            for place in [place for place, kind in form.references.items() if kind is record.resource][:1]:
                link = Link(record.number, form.fields[place])
                value = [link] if link.input.schema.type == "array" else link
                yield Intent(form.operation, record.owner, values={place: value})


def _expansions(form: Form) -> Iterator[tuple[Place, Any]]:
    """Parameters that show more of a record, or show it in another format."""
    for place, field in form.fields.items():
        if place[0] == "query" and terms.expands(field.name):
            yield from ((place, member) for member in field.schema.enum)
            yield from ((place, [member]) for member in field.schema.items.enum)


def _expanded(world: World, intent: Intent) -> Intent:
    form = world.forms.of(intent.operation)
    options = list(_expansions(form))
    is_the_look_again = form.subject is not None and intent.operation is form.subject.read
    if options and (is_the_look_again or world.rng.random() < 0.4):
        return intent.with_value(*world.rng.choice(options))
    return intent


def _judge_sight(world: World, record: Record, holder: Record | None, sight: Sight) -> None:
    look, resource = record.look, record.resource
    if look is None or sight.outcome is look.outcome or sight.outcome.step.user != record.owner:
        return
    key = world.client.memory.traits[resource].identity
    is_plain = len(sight.intent.values) == len(list(sight.intent.links()))
    agreement.judge_secrets(world, record, sight)
    if look.absent:
        sighting = agreement.sighting_of(world, resource, record.living, key, sight) if record.living else None
        if record.living and sighting and look.outcome.refused and is_plain:
            listing.judge_deleted(world, resource, record.living, look, sight, sighting)
        return
    agreement.judge_other_form(world, resource, look, sight)
    sighting = agreement.sighting_of(world, resource, look, key, sight)
    # A read with a required input, such as a currency, may show the record converted.
    has_input = any(f.required and f.place[0] != "path" for f in world.forms.of(sight.operation).fields.values())
    if sighting and (sighting.is_listed or not has_input):
        agreement.judge_agreement(world, resource, look, sight, sighting)
    if sight.listing and holder is not record and key in look.data and is_plain and not has_input:
        is_listed = sighting is not None and not sighting.is_embedded
        listing.judge_membership(world, record, look, holder, sight, is_listed)
