"""Making up valid requests: which records they name, which optional inputs they have, and with what sort of value.

Each choice is drawn by how seldom it was tried and how often it was accepted, so that requests go on succeeding
while every sort of value, and soon every pair of them, gets its turn.
"""

from dataclasses import replace
from typing import Any

from restwright.discovery import Field, Resource
from restwright.discovery.places import EACH
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Link, Place
from restwright.explorer.judges.change import is_figure
from restwright.explorer.records import Move, Record
from restwright.explorer.variants import CALENDARS, as_number, is_numeric, moment, variants
from restwright.explorer.world import World
from restwright.readers.forms import date_kind, is_later
from restwright.readers.prose.names import is_state
from restwright.runner import Episode
from restwright.scenario import MISSING, Role
from restwright.spec import Operation, Schema
from restwright.values.markers import plain

_MAX_DEPTH = 4  # of records that are made only because another needs them
_MAX_OPTIONAL = 12
_RICHNESS = (0.2, 0.5, 0.9)  # the share of the optional inputs that a request has
_USUAL = "usual"
_CALENDAR = ("calendar",)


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
    richness = world.rng.choice(_RICHNESS) if richness is None else richness
    usual_user = "first" if world.forms.of(operation).needs else world.client.memory.recipes[operation].user
    planner = _Planner(world, world.forms.of(operation), near, user or (near.owner if near else usual_user), richness)
    return (yield from planner.plan(depth, including))


def other_value(world: World, operation: Operation, field: Field, subject: Record) -> Episode[Any]:
    """A value for one input of a request about a record. It names no record that the subject has named."""
    planner = _Planner(world, world.forms.of(operation), subject, subject.owner, 1)
    return (yield from planner.other_value(field, subject))


def any_value(world: World, operation: Operation, field: Field) -> Any:
    """A valid value for an input that names no record."""
    return _Planner(world, world.forms.of(operation), None, "first", 1).filled(field.schema, field.place)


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
        move = intent and (yield from world.play(replace(intent, values=intent.values | (values or {}), prepared=True)))
        if move is None or move.outcome.blocked:
            return None
        learn_from(world, move)
        if move.outcome.ok:
            return move.made
    return None


def learn_from(world: World, move: Move) -> None:
    """Credit or blame the choices that went into a request."""
    outcome, choices = move.outcome, move.intent.choices
    if not (outcome.ok or outcome.blocked or outcome.status in (400, 422) or outcome.status >= 500):
        return
    said = outcome.blocked or (outcome.exchange.text[:2000] if outcome.exchange and not outcome.ok else "")
    blamed = [choice for choice in choices if said and choice[0][-1] in said]
    for place, sort in blamed or choices:
        share = 2 / len(blamed) if blamed else 1 / len(choices)
        world.experience.weigh((move.operation, place, sort), outcome.ok, share)
        world.experience.weigh((move.operation, place), outcome.ok, share / 2)
        if outcome.ok:
            world.notice(move.operation.name, place, sort)


class _Planner:
    def __init__(self, world: World, form: Form, near: Record | None, user: Role, richness: float) -> None:
        self._world, self._form, self._user, self._richness = world, form, user, richness
        self._experience, self._rng = world.experience, world.rng
        self._near = [near, *world.concerned([near])[1:]] if near else []
        self._recipe = world.client.memory.recipes[form.operation]
        self._path: list[Record] = []
        self._named: list[Record] = []
        self._choices: list[tuple[Place, str]] = []
        self._agrees = richness <= 0.01 or self._rng.random() < 0.75
        self._calendar = ""
        self._including: Place = ()
        self._day = self._rng.randint(2, 300)

    def plan(self, depth: int, including: Place) -> Episode[Intent | None]:
        form, self._including = self._form, including
        if form.path and self._world.client.creator(form.path[-1]):
            innermost = yield from self._record(form.path[-1], depth)
            if innermost is None:
                return None
            self._path = innermost.lineage
        values: dict[Place, Any] = {}
        usual = [field for field in form.borrowed if self._wants(field)]
        self._choices += [(field.place, _USUAL) for field in usual]
        for place in dict.fromkeys([*form.references, *form.inner_references]):
            if self._wants(form.fields[place], share=0.6):
                values[place] = yield from self._naming(form.fields[place], depth)
        agreeing = self._agreeing(form, [*self._path[: -1 if form.is_update else None], *self._named])
        values |= agreeing
        for field in [field for field in self._data() if field.place not in agreeing]:
            values[field.place] = self._value(field.schema, field.place)
            if values[field.place] is MISSING:
                usual.append(field)
        values = {place: value for place, value in values.items() if value is not MISSING}
        path = tuple(record.number for record in self._path)
        is_for_another = self._recipe.user == "second" and (path or self._named)  # such as an approval
        user = (self._world.other_user(self._user) if is_for_another else None) or self._user
        return Intent(form.operation, user, path, values, tuple(usual), tuple(self._choices))

    def other_value(self, field: Field, subject: Record) -> Episode[Any]:
        self._path, self._named = subject.lineage, list(subject.links)
        if field.place in self._form.references or field.place in self._form.inner_references:
            return (yield from self._naming(field, 0))
        return self.filled(field.schema, field.place)

    def _agreeing(self, form: Form, records: list[Record]) -> dict[Place, Any]:
        """Records often go together only if they agree in a choice, such as a currency. Most requests see to that."""
        values = {}
        for field in form.data if self._agrees else ():
            members = field.one.enum
            for record in records if len(members) > 1 and not is_state(field.name) else ():
                shared = [value for value in _choices_of(record) if value in members]
                if shared and (record.resource is not form.home or (field.name in record.data and not form.creates)):
                    values[field.place] = shared[:1] if field.schema.type == "array" else shared[0]
        return values

    def _wants(self, field: Field, share: float = 1) -> bool:
        if field.place == self._including:
            return True
        if field.required or field.place in self._recipe.extra:
            return True
        return self._rng.random() < self._richness * share * self._odds(field.place)

    def _odds(self, *choice: Any) -> float:
        return self._experience.odds((self._form.operation, *choice)) ** 2

    def _data(self) -> list[Field]:
        """The inputs to send, of those that name no record."""
        form = self._form
        offered = [*form.data, *form.switches]
        if form.is_update and self._path:
            offered = [field for field in offered if not self._world.client.is_key(self._path[-1].instance, field)]
        optional = [field for field in offered if not field.required]
        share = min(1, _MAX_OPTIONAL / max(len(optional), 1))
        chosen = [field for field in offered if self._wants(field, share if field.in_body else 0.5)]
        if optional and self._richness and not chosen:
            return [self._rng.choice(optional)]
        return chosen

    def _pick(self, place: Place, sorts: list[str]) -> str:
        if not self._richness or self._including:
            return sorts[0]
        operation, times = self._form.operation, self._experience.times
        weights = [self._odds(place, sort) / (1 + times(operation, place, sort)) for sort in sorts]
        if sorts[0] == _USUAL:  # most values are ordinary, so that a refusal has few suspects
            weights[0] = max(weights[0], sum(weights[1:]) * 0.7 * self._odds(place, _USUAL), 0.05)
        sort = self._rng.choices(sorts, weights)[0]
        self._experience.count(operation, place, sort)
        self._choices.append((place, sort))
        return sort

    def _value(self, schema: Schema, place: Place) -> Any:
        """`MISSING` leaves the value to discovery."""
        if not self._richness:
            return MISSING
        if schema.nullable and self._rng.random() < 0.3 and self._pick(place, [_USUAL, "null"]) == "null":
            return None
        if kind := date_kind(place[-1], schema):
            self._calendar = self._calendar or self._pick(_CALENDAR, [_USUAL, *CALENDARS])
            return MISSING if self._calendar == _USUAL else moment(kind, self._calendar, self._day, is_later(place[-1]))
        if schema.type == "array":
            return self._list(schema, place)
        if schema.type == "object" and schema.properties and not schema.variants:
            return self._object(schema, place) if len(place) < 5 else MISSING
        if schema.type == "object" and not schema.variants:
            entry = self._world.client.values.valid(schema, place[-1], full=True)
            renamed = (
                {f"key{self._rng.randrange(4)}": value for value in entry.values()} if isinstance(entry, dict) else {}
            )
            return renamed if renamed and schema.accepts(plain(renamed)) else entry
        sorts = self._sorts(schema, place)
        if is_numeric(schema):
            sorts = sorts | self._amounts_at_hand(schema)
        exhaustive = bool(sorts) and (schema.enum or schema.type == "boolean")
        sort = self._pick(place, [*sorts] if exhaustive else [_USUAL, *sorts])
        return MISSING if sort == _USUAL else self._rng.choice(sorts[sort])

    def _sorts(self, schema: Schema, place: Place) -> dict[str, list[Any]]:
        key = ("variants", self._form.operation, place)
        if key not in self._experience.notes:
            self._experience.notes[key] = variants(schema, self._rng)
        sorts: dict[str, list[Any]] = self._experience.notes[key]
        return sorts

    def _amounts_at_hand(self, schema: Schema) -> dict[str, list[Any]]:
        """All of what a related record holds, and just more: the edges that no schema gives."""
        if self._form.is_update:
            return {}
        amounts = [
            float(value)
            for record in self._world.concerned([*self._path, *self._named])[:3]
            for name, value in record.data.items()
            if is_figure(name, value) and 0 < float(value) < 10**7
        ]
        if not amounts:
            return {}
        amount = self._rng.choice(amounts)
        found = {"all": as_number(amount, schema), "more": as_number(amount + 1, schema)}
        return {sort: [value] for sort, value in found.items() if schema.accepts(value)}

    def filled(self, schema: Schema, place: Place) -> Any:
        value = self._value(schema, place)
        return self._world.client.values.valid(schema, place[-1]) if value is MISSING else value

    def _length(self, schema: Schema, place: Place) -> int:
        lengths = {"two": 2, "one": 1, "three": 3, "none": 0} if self._richness else {"one": 1}
        allowed = [sort for sort, n in lengths.items() if schema.get("minItems", 0) <= n <= schema.get("maxItems", 3)]
        return lengths[self._pick(place, allowed)] if allowed else min(int(schema.get("minItems", 0)), 20)

    def _list(self, schema: Schema, place: Place) -> list[Any]:
        members = [self.filled(schema.items, (*place, place[-1])) for _ in range(self._length(schema, place))]
        if schema.items.type == "object":
            return members
        return [member for index, member in enumerate(members) if member not in members[:index]]

    def _object(self, schema: Schema, place: Place) -> dict[str, Any]:
        found = {}
        for name, child in schema.properties.items():
            field = Field((*place, name), child, name in schema.required)
            if not child.get("readOnly") and (field.required or (not field.looks_like_id and self._wants(field))):
                found[name] = self.filled(child, field.place)
        return found

    def _naming(self, field: Field, depth: int) -> Episode[Any]:
        """The value of an input that names records, or whose objects do."""
        many = field.schema.type == "array"
        members = []
        for _ in range(max(self._length(field.schema, field.place), field.required) if many else 1):
            if field.place in self._form.references:
                member = yield from self._link(field, self._form.references[field.place], depth)
            else:
                member = yield from self._object_with_links(field, field.schema.items if many else field.schema, depth)
            if member is MISSING:
                return MISSING
            members.append(member)
        self._choices.append((field.place, _USUAL))
        return members if many else members[0]

    def _object_with_links(self, field: Field, schema: Schema, depth: int) -> Episode[Any]:
        found = self._object(schema, field.place)
        for name, resource in self._form.inner_references[field.place].items():
            found[name] = yield from self._link(Field((*field.place, name), schema.at((name,))), resource, depth)
            if found[name] is MISSING:
                return MISSING
        return found

    def _link(self, field: Field, resource: Resource, depth: int) -> Episode[Any]:
        record = yield from self._record(resource, depth)
        if record is None:
            return MISSING
        sources = self._world.graph.sources(self._form.operation)
        source = next((source for place, source in sources.items() if _without_lists(place) == field.place), None)
        link = Link(record.number, field, getattr(source, "at", ""))
        if self._world.key(link) is MISSING:
            return MISSING
        self._named.append(record)
        return link

    def _record(self, resource: Resource, depth: int) -> Episode[Record | None]:
        """One that is near, or else any that fits, or else a new one. No request names a record twice."""
        taken = [*self._path, *self._named]
        fitting = [
            record
            for record in self._world.live(resource)
            if record not in taken
            and all(parent in self._path or not self._path for parent in record.parents[:1])
            and (record.owner == self._user or record in self._near)
        ]
        if self._agrees:
            fitting = [record for record in fitting if all(_agree(record, other) for other in taken)] + [
                r for r in self._near[:1] if r in fitting
            ]
        near = [record for record in self._near if record in fitting]
        if near:
            return near[0]
        if fitting and self._rng.random() < 0.7:
            return self._rng.choice(fitting)
        anchor = next(iter([*reversed(taken), *self._near]), None)
        richness = min(self._richness, 0.5)
        creator = self._world.client.creator(resource)
        agreeing = self._agreeing(self._world.forms.of(creator), taken) if creator else {}
        needed = agreeing | self._recipe.made_with.get(resource.kind, {})
        return (yield from create(self._world, resource, anchor, self._user, richness, depth + 1, needed))


def _without_lists(place: Place) -> Place:
    return tuple(key for key in place if key != EACH)


def _choices_of(record: Record) -> list[Any]:
    """The words that a record holds, apart from its state."""
    found = []
    for name, value in record.data.items():
        if not is_state(name):
            found += value[:1] if isinstance(value, list) else [value]
    return [value for value in found if isinstance(value, str)]


def _agree(one: Record, other: Record) -> bool:
    """They have the same value in the fields that both were given a choice in."""
    ours, theirs = ({p[-1] for p, sort in r.history[0].intent.choices if sort[:1] == "="} for r in (one, other))
    shared = [name for name in ours | theirs if name in one.data and name in other.data and not is_state(name)]
    return all(one.data[name] == other.data[name] for name in shared)
