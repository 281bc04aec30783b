"""Episodes that only read: of the stock, and of whatever the service held before the run."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.discovery import Field, Resource
from restwright.explorer.accusing import accuse
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Place, part_at, parts
from restwright.explorer.judges import agreement
from restwright.explorer.judges.tallies import Holder
from restwright.explorer.lists.survey import key_of
from restwright.explorer.planning import any_value
from restwright.explorer.reviewing import judge_figures
from restwright.explorer.sights import Sight, see, sightings
from restwright.explorer.world import Look, World
from restwright.readers import effects
from restwright.readers.keys import record_place
from restwright.readers.lists import is_paging
from restwright.runner import Episode
from restwright.scenario import MISSING, at, ref
from restwright.words import noun

_VARIATIONS = 12
_RECORDS = 3  # of a list, that one episode reads on their own
_MAX_VIEWS = 5


def intent_for(world: World, form: Form) -> Intent:
    """A plain read, about that one of the episode's records which has the most below it."""
    records = world.live(form.path[-1]) if form.path else []
    if not records:
        return Intent(form.operation)
    record = max(records, key=lambda record: len(world.dependents(record)) + world.rng.random())
    return Intent(form.operation, record.owner, tuple(other.number for other in record.lineage))


def vary(world: World, form: Form) -> Episode[None]:
    """One read with many mixtures of valid values: made up, and taken from lists nearby."""
    plain = intent_for(world, form)
    sources = yield from _lists_near(world, form)
    keys = {name for slot in world.graph.slots[form.operation] if slot.resource in form.path for name in slot.variables}
    inputs = [
        f
        for f in form.fields.values()
        if f.place[0] in ("path", "query", "body") and not (f.place[0] == "path" and f.name in keys)
    ]
    answers: list[Sight] = []
    for _ in range(min(_VARIATIONS, 1 + 3 * len(inputs))):
        share = world.rng.choice((0.25, 0.6, 0.9))
        chosen = [
            f
            for f in inputs
            if world.rng.random() < (0.8 if f.required else share * world.experience.odds((form.operation, f.place)))
        ]
        values = {field.place: _value(world, form, field, sources) for field in chosen}
        values = {place: value for place, value in values.items() if value is not MISSING}
        move = yield from world.play(replace(plain, values=values), "varied")
        if move is None or move.outcome.blocked:
            return
        for place in values if move.outcome.ok or move.outcome.status in (400, 422) else ():
            world.experience.weigh((form.operation, place), move.outcome.ok, 1 / len(values))
        if move.outcome.ok:
            answers.append(Sight(move.intent, move.outcome, None))
            _judge_echo(world, answers)


def _lists_near(world: World, form: Form) -> Episode[list[Sight]]:
    """The lists of the kinds that the path and the inputs name, and one other."""
    graph = world.graph
    kinds = [*(slot.resource for slot in graph.slots[form.operation]), *graph.references(form.operation).values()]
    listings = [kind.listing for kind in kinds if kind not in form.path]
    overviews = world.forms.overviews()
    listings += [world.rng.choice(overviews).operation] if overviews and len(form.fields) > len(form.path) else []
    sights = []
    for listing in list(dict.fromkeys(filter(world.client.works, listings)))[:3]:
        sight = yield from see(world, intent_for(world, world.forms.of(listing)), "listing")
        if sight and sight.items:
            sights.append(sight)
    return sights


def _value(world: World, form: Form, field: Field, sources: list[Sight]) -> Any:
    many = field.schema.type == "array"
    found = [] if field.schema.enum else list(_harvest(world, field, sources))
    if not found or world.rng.random() < 0.25:
        return MISSING if field.place in form.references else any_value(world, form.operation, field)
    if many:
        return [ref(source) for source in world.rng.sample(found, min(len(found), world.rng.choice((1, 2, 3))))]
    return ref(world.rng.choice(found))


def _harvest(world: World, field: Field, sources: list[Sight]) -> Iterator[str]:
    """Expressions for values of a list's items that fit the input; those of the same name, if there are any."""
    schema = field.schema.items if field.schema.type == "array" else field.schema
    for sight in sources:
        indexes = world.rng.sample(range(len(sight.items)), min(len(sight.items), 4))
        for index in indexes:
            scalars = [
                (spot, value)
                for spot, value in parts(sight.items[index])
                if type(value) in (str, int) and len(spot) < 3
            ]
            fitting = [spot for spot, value in scalars[:60] if schema.accepts(value) and len(str(value)) < 60]
            named = [
                spot
                for spot in fitting
                if noun(field.name).endswith(noun(str(next((k for k in reversed(spot) if isinstance(k, str)), ""))))
                or noun(field.name) in noun(str(spot))
            ]
            spots = named or (fitting[:2] if schema.type == "string" else [])
            yield from (at(f"{sight.name}.items", (index, *spot)) for spot in spots[:2])


def _judge_echo(world: World, answers: list[Sight]) -> None:
    """An answer that repeats its input must not repeat that of an earlier request, as a cache would."""
    *earlier, last = answers
    for parameter in last.operation.parameters:
        place = ("query", parameter.name)
        asked, shown = part_at(last.outcome.view["request"], place), part_at(last.outcome.body, place[1:])
        if asked is MISSING or shown is MISSING or str(shown) == str(asked) or is_paging(parameter):
            continue
        if shown in map(parameter.schema.get, ("minimum", "maximum", "default")):
            continue  # what was asked may have been brought within bounds
        for old in earlier:
            if old.outcome.body == last.outcome.body and part_at(old.outcome.view["request"], place) == shown:
                accuse(
                    world,
                    "stale-answer",
                    f"{last.name}.body != {old.name}.body",
                    f"The answer is the one for the {parameter.name} of an earlier request.",
                    given=f"{last.name}.ok and {old.name}.ok",
                    ground="guess",
                    blame=last.operation,
                    field=parameter.name,
                )
                return


def tour(world: World, resource: Resource) -> Episode[None]:
    """Records from a list, each read on its own and through its other views."""
    if not world.client.works(resource.listing):
        return
    listing = yield from see(world, intent_for(world, world.forms.of(resource.listing)), "listing", pages=2)
    key = key_of(listing.items) if listing else None
    if listing is None or key is None:
        return
    forms = [world.forms.of(op) for op in world.forms.operations if world.graph.subject(op) is resource]
    views = [
        form
        for form in forms
        if form.is_read and world.client.works(form.operation) and form.operation is not resource.listing
    ]
    for index in world.rng.sample(range(len(listing.items)), min(len(listing.items), _RECORDS)):
        sights = []
        for form in sorted(views, key=lambda form: (form.operation is not resource.read, world.rng.random()))[
            :_MAX_VIEWS
        ]:
            sight = yield from _see_item(world, form, listing, index)
            if sight and sight.outcome.ok:
                sights.append(sight)
        _judge_item(world, resource, listing, index, key, sights)
        for sight in sights:
            yield from cross_check(world, sight)


def _see_item(world: World, form: Form, listing: Sight, index: int) -> Episode[Sight | None]:
    slots = world.graph.slots[form.operation]
    variable, item = slots[-1].variables[-1], listing.items[index]
    name = effects.key_field(variable, item)
    if name is None or len(slots[-1].variables) > 1:
        return None
    values: dict[tuple[str, ...], Any] = {("path", variable): ref(at(f"{listing.name}.items", (index, name)))}
    outer = zip(form.operation.variables[:-1], listing.operation.variables, strict=False)
    values |= {("path", ours): ref(at(f"{listing.name}.request.path", [theirs])) for ours, theirs in outer}
    intent = Intent(form.operation, listing.intent.user, listing.intent.path, values)
    return (yield from see(world, intent, pages=2))


def _look(world: World, resource: Resource, sight: Sight) -> Look | None:
    place = record_place(sight.outcome.body, resource.name)
    data = part_at(sight.outcome.body, place)
    return Look(sight.outcome, at(f"{sight.name}.body", place), data, "", 0) if isinstance(data, dict) else None


def _judge_item(world: World, resource: Resource, listing: Sight, index: int, key: str, sights: list[Sight]) -> None:
    item = listing.items[index]
    own = next((sight for sight in sights if sight.operation is resource.read), None)
    look = own and _look(world, resource, own)
    others = [sight for sight in sights if sight is not own]
    identity = at(f"{listing.name}.items", (index, key))
    if look and resource.read and look.data.get(key) == item[key]:
        judge_figures(world, Holder(resource.read, look.record, look.data), others)
        for sight in [listing, *others]:
            agreement.judge_other_form(world, resource, look, sight)
            sighting = agreement.sighting_of(world, resource, look, key, sight)
            if sighting and sighting.is_listed:
                agreement.judge_agreement(world, resource, look, sight, sighting)
    else:
        judge_figures(world, Holder(listing.operation, at(f"{listing.name}.items", [index]), item), others)
    for sight in others:
        itself = (
            next(sightings(sight, key, item[key], identity), None) if effects.suggests_others(sight.operation) else None
        )
        if (
            itself
            and itself.is_listed
            and itself.data.keys() <= (look.data if look else item).keys() | item.keys() | {"score"}
        ):
            summary = f"A {resource.label} is suggested for itself."
            accuse(
                world,
                "self-reference",
                f"{itself.expression} is missing",
                summary,
                given=f"{sight.name}.ok",
                ground="guess",
                blame=sight.operation,
            )


def cross_check(world: World, sight: Sight) -> Episode[None]:
    """Read one item of any list on its own, if it looks like a record with an address."""
    key = key_of(sight.items)
    resource = _kind_of(world, sight) if key else None
    if key is None or resource is None or not resource.read:
        return
    own = yield from _read_item(world, resource, sight)
    look = own and own.outcome.ok and _look(world, resource, own)
    sighting = look and agreement.sighting_of(world, resource, look, key, sight)
    if look and sighting:
        agreement.judge_agreement(world, resource, look, sight, sighting)


def _read_item(world: World, resource: Resource, sight: Sight) -> Episode[Sight | None]:
    assert resource.read
    variable, index = resource.read.variables[0], world.rng.randrange(len(sight.items))
    name = effects.key_field(variable, sight.items[index])
    if name is None:
        return None
    values: dict[Place, Any] = {("path", variable): ref(at(f"{sight.name}.items", (index, name)))}
    return (yield from see(world, Intent(resource.read, sight.intent.user, values=values)))


def _kind_of(world: World, sight: Sight) -> Resource | None:
    """The top-level resource whose records have the fields of the list's items."""
    notes, fields = world.experience.notes, sight.items[0].keys()
    if ("kind", sight.operation) not in notes:
        readable = [r for r in world.graph.resources if world.client.works(r.read) and len(r.read.variables) == 1]
        shared = {r: len(fields & r.read.returns.properties.keys()) for r in readable if r.read}
        best = max(shared, key=shared.__getitem__, default=None)
        notes["kind", sight.operation] = best if best and shared[best] >= max(3, 0.8 * len(fields)) else None
    kind: Resource | None = notes["kind", sight.operation]
    return kind


def overview(world: World) -> Episode[None]:
    """Figures about the whole service, against its top-level lists."""
    forms = [form for form in world.forms.overviews() if world.client.works(form.operation)]
    sights = []
    for form in world.rng.sample(forms, min(len(forms), 8)):
        sight = yield from see(world, Intent(form.operation), pages=2)
        if sight and sight.outcome.ok:
            sights.append(sight)
            yield from cross_check(world, sight)
    judge_figures(world, None, sights)
