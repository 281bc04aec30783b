"""Making up valid requests, with the records that they name. Records that are lacking are made."""

from dataclasses import replace
from typing import Any

from restwright.discovery import Field, Resource
from restwright.discovery.places import EACH
from restwright.explorer.drawing import USUAL, Drawing, learn_from
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Link, Place
from restwright.explorer.records import Record
from restwright.explorer.world import World
from restwright.readers.forms import UUID_TEMPLATE
from restwright.readers.prose.names import is_state
from restwright.readers.terms import is_idempotency_key
from restwright.runner import Episode
from restwright.scenario import MISSING, Role, ref
from restwright.spec import Operation, Schema

_SURELY_EXCLUSIVE = 4  # refusals
_STUCK = 8  # refusals
_MAX_DEPTH = 4  # of records that are made only because another needs them
_MAX_OPTIONAL = 12
_RICHNESS = (0.2, 0.5, 0.9)


def plan(
    world: World,
    operation: Operation,
    near: Record | None = None,
    user: Role | None = None,
    richness: float | None = None,
    depth: int = 0,
    including: Place = (),
) -> Episode[Intent | None]:
    """A request that involves `near` or its relatives where it can.

    With a richness of 0 it is the plainest one. `including` is an input that it must have; as a list, with two items.
    """
    form = world.forms.of(operation)
    usual_user = "first" if form.needs else world.client.memory.recipes[operation].user
    drawing = Drawing(world, form, world.rng.choice(_RICHNESS) if richness is None else richness, including)
    return _Planner(world, form, drawing, near, user or (near.owner if near else usual_user), depth).plan()


def with_input(world: World, intent: Intent, place: Place) -> Episode[Intent]:
    """The same request with a valid value for this input, if one can be had."""
    near = world.records[intent.records[-1]] if intent.records else None
    other = yield from plan(world, intent.operation, near, intent.user, richness=0, including=place)
    return intent.with_value(place, other.values[place]) if other and place in other.values else intent


def other_value(world: World, operation: Operation, field: Field, subject: Record) -> Episode[Any]:
    """A value for one input of a request about a record. It names no record that the subject has named."""
    form = world.forms.of(operation)
    return _Planner(world, form, Drawing(world, form, 1), subject, subject.owner, 0).other_value(field, subject)


def create(
    world: World,
    resource: Resource,
    near: Record | None = None,
    user: Role | None = None,
    richness: float | None = None,
    depth: int = 0,
    values: dict[Place, Any] | None = None,
) -> Episode[Record | None]:
    """A new record, for setting something up: nothing is judged."""
    creator = world.client.creator(resource)
    if creator is None or depth > _MAX_DEPTH:
        return None
    for attempt in (richness, 0):
        intent = yield from plan(world, creator, near, user, attempt, depth)
        if intent is None:
            return None
        move = yield from world.play(replace(intent, values=intent.values | (values or {}), prepared=True))
        if move is None or move.outcome.blocked:
            return None
        learn_from(world, move)
        if move.outcome.ok:
            return move.made
    return None


class _Planner:
    def __init__(self, world: World, form: Form, drawing: Drawing, near: Record | None, user: Role, depth: int) -> None:
        self._world, self._form, self._drawing, self._user, self._depth = world, form, drawing, user, depth
        self._recipe = world.client.memory.recipes[form.operation]
        self._near = world.concerned([near]) if near else []
        self._path: list[Record] = []
        self._named: list[Record] = []
        # Records often go together only if they agree in a choice, such as a currency. Most requests see to that.
        self._agrees = not drawing.richness or world.rng.random() < 0.75

    def plan(self) -> Episode[Intent | None]:
        form, drawing = self._form, self._drawing
        if form.path and (self._world.client.creator(form.path[-1]) or self._world.live(form.path[-1])):
            innermost = yield from self._record(form.path[-1])
            if innermost is None:
                return None
            self._path = innermost.lineage
        if self._is_stuck():
            return Intent(form.operation, self._sender(), tuple(one.number for one in self._path), prepared=True)
        usual = [field for field in form.borrowed if drawing.wants(field)]
        drawing.choices += [(field.place, USUAL) for field in usual]
        values: dict[Place, Any] = {}
        for place in dict.fromkeys([*form.references, *form.inner_references]):
            if drawing.wants(form.fields[place], share=0.6 if self._world.experience.judges else 1.3):
                values[place] = yield from self._naming(form.fields[place])
        drawing.records = [*self._path, *self._named]
        values |= self._agreeing(form, [*self._path[: -1 if form.is_update else None], *self._named])
        for field in [field for field in self._data() if field.place not in values]:
            values[field.place] = drawing.value(field.schema, field.place)
            if values[field.place] is MISSING:
                usual.append(field)
        if not self._world.experience.judges:  # so that any write can be retried later
            keys = [place for place in form.fields if is_idempotency_key(place[-1])]
            values |= dict.fromkeys(keys, ref(f"unique({UUID_TEMPLATE!r})"))
        values = {place: value for place, value in values.items() if value is not MISSING}
        path = tuple(record.number for record in self._path)
        return Intent(form.operation, self._sender(), path, values, tuple(usual), tuple(drawing.choices))

    def _is_stuck(self) -> bool:
        """Only discovery's requests have succeeded so far. So now and then the whole request is left to it."""
        world, operation = self._world, self._form.operation
        refusals, successes = (world.experience.times("sent", operation, ok) for ok in (False, True))
        return refusals >= _STUCK and not successes and world.client.works(operation) and world.rng.random() < 0.5

    def other_value(self, field: Field, subject: Record) -> Episode[Any]:
        self._path, self._named = subject.lineage, list(subject.links)
        if field.place in self._form.references or field.place in self._form.inner_references:
            return (yield from self._naming(field))
        return self._drawing.filled(field.schema, field.place)

    def _sender(self) -> Role:
        """Discovery may have found that it takes another user than the owner, as an approval does."""
        if self._recipe.user == "second" and (self._path or self._named):
            return self._world.other_user(self._user) or self._user
        return self._user

    def _data(self) -> list[Field]:
        """The inputs to send, of those that name no record."""
        offered = [*self._form.data, *self._form.switches]
        if self._form.is_update and self._path:
            offered = [field for field in offered if not self._world.client.is_key(self._path[-1].instance, field)]
        optional = [field for field in offered if not field.required]
        share = min(1, _MAX_OPTIONAL / max(len(optional), 1))
        chosen = [field for field in offered if self._drawing.wants(field, share if field.in_body else 0.5)]
        if optional and self._drawing.richness and not chosen:
            return [self._world.rng.choice(optional)]
        return chosen

    def _agreeing(self, form: Form, records: list[Record]) -> dict[Place, Any]:
        """For each enum among a form's inputs, the member that one of the records has."""
        values = {}
        for field in form.data if self._agrees else ():
            members = field.one.enum
            for record in records if len(members) > 1 and not is_state(field.name) else ():
                shared = [word for word in _words_of(record) if word in members]
                if shared and not (form.creates and record.resource is form.creates):
                    values[field.place] = shared[:1] if field.schema.type == "array" else shared[0]
        return values

    def _naming(self, field: Field) -> Episode[Any]:
        """The value of an input that names records, or whose objects do."""
        many = field.schema.type == "array"
        members = []
        for _ in range(max(self._drawing.length(field.schema, field.place), field.required) if many else 1):
            if field.place in self._form.references:
                member = yield from self._link(field, self._form.references[field.place])
            else:
                member = yield from self._object_with_links(field, field.one)
            if member is MISSING:
                return MISSING
            members.append(member)
        self._drawing.choices.append((field.place, USUAL))
        return members if many else members[0]

    def _object_with_links(self, field: Field, schema: Schema) -> Episode[Any]:
        found = self._drawing.fields(schema, field.place)
        for name, resource in self._form.inner_references[field.place].items():
            found[name] = yield from self._naming_one_or_many(Field((*field.place, name), schema.at((name,))), resource)
            if found[name] is MISSING:
                return MISSING
        return found

    def _naming_one_or_many(self, field: Field, resource: Resource) -> Episode[Any]:
        link = yield from self._link(field, resource)
        return [link] if field.schema.type == "array" and link is not MISSING else link

    def _link(self, field: Field, resource: Resource) -> Episode[Any]:
        record = yield from self._record(resource)
        if record is None:
            return MISSING
        sources = self._world.graph.sources(self._form.operation)
        source = next((source for place, source in sources.items() if _without_lists(place) == field.place), None)
        link = Link(record.number, field, getattr(source, "at", ""))
        if self._world.key(link) is MISSING:
            return MISSING
        self._named.append(record)
        return link

    def _record(self, resource: Resource) -> Episode[Record | None]:
        """One that is near, or else any that fits, or else a new one."""
        world, taken = self._world, [*self._path, *self._named]
        fitting = [record for record in world.live(resource) if self._fits(record, taken)]
        near = [record for record in self._near if record in fitting]
        for record in self._near[:1]:  # deleted, but still shown: a state like any other
            is_shown = record.resource is resource and record.deleted and record.look and record.look.data
            if is_shown and not world.experience.judges and self._fits(record, taken):
                return record
        if near:
            return near[0]
        if fitting and world.rng.random() < 0.7:
            return world.rng.choice(fitting)
        creator = world.client.creator(resource)
        values = self._agreeing(world.forms.of(creator), taken) if creator else {}
        values |= self._recipe.made_with.get(resource.kind, {})
        anchor = next(iter([*reversed(taken), *self._near]), None)
        richness = min(self._drawing.richness, 0.5)
        return (yield from create(world, resource, anchor, self._user, richness, self._depth + 1, values))

    def _fits(self, record: Record, taken: list[Record]) -> bool:
        """No request names a record twice, or one from under another parent."""
        if record in taken or (self._path and record.parents and record.parents[0] not in self._path):
            return False
        if record in self._near[:1]:
            return True
        if self._is_taken(record):
            return False
        is_at_hand = record.owner == self._user or record in self._near
        return is_at_hand and (not self._agrees or all(_agree(record, other) for other in taken))

    def _is_taken(self, record: Record) -> bool:
        """Such records have never taken a second of the kind that is being made, and this one has its first."""
        made, times = self._form.creates, self._world.experience.times
        key = ("second of its kind", self._form.operation, record.resource)
        is_exclusive = times(*key, False) >= _SURELY_EXCLUSIVE and not times(*key, True)
        return is_exclusive and any(other.resource is made for other in self._world.dependents(record))


def _without_lists(place: Place) -> Place:
    return tuple(key for key in place if key != EACH)


def _words_of(record: Record) -> list[str]:
    """The texts that a record holds, apart from its state."""
    found = []
    for name, value in record.data.items():
        if not is_state(name):
            found += value[:1] if isinstance(value, list) else [value]
    return [value for value in found if isinstance(value, str)]


def _agree(one: Record, other: Record) -> bool:
    """They have the same value in each field that they share, and in which one was given a member of an enum."""
    choices = [*one.history[0].intent.choices, *other.history[0].intent.choices]
    chosen = {place[-1] for place, sort in choices if sort.startswith("=") and not is_state(place[-1])}
    return all(one.data[name] == other.data[name] for name in chosen if name in one.data and name in other.data)
