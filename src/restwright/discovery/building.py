"""Building one valid request: the records that it needs, its values, and whatever must be done first."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from restwright.discovery import borrowing, inventing
from restwright.discovery.drafting import Draft, chosen_fields, generate
from restwright.discovery.fields import Field
from restwright.discovery.instances import Context, Done, Instance
from restwright.discovery.ordering import needs
from restwright.discovery.places import EACH, Place, holders, is_present, is_within
from restwright.discovery.recipes import Prelude, Recipe
from restwright.discovery.resources import Resource, Slot
from restwright.discovery.sources import Answered, Listed, MadeUp, Record, Source
from restwright.runner import Episode
from restwright.scenario import MISSING, Role, at, ref
from restwright.spec import Operation
from restwright.spec.shapes import collection_of
from restwright.values import Unique
from restwright.words import snake

if TYPE_CHECKING:
    from restwright.discovery.client import Client

_MAX_NESTING = 8


class Unavailable(Exception):
    """No value could be had for an input."""

    def __init__(self, place: Place = ()) -> None:
        self.place = place


class Builder:
    def __init__(
        self,
        client: Client,
        operation: Operation,
        recipe: Recipe,
        on: Instance | Context | None = None,
        values: Mapping[Place, Any] | None = None,
        *,
        user: Role = "first",
        stem: str = "",
        depth: int = 0,
    ) -> None:
        self.client = client
        self.graph = client.graph
        self.operation = operation
        self.recipe = recipe
        self.depth = depth
        self.form = recipe.form or self.graph.form(operation)
        self.draft = client.blank(operation, recipe.user if user == "first" else user, stem, self.form)
        self.draft.context = on.family if isinstance(on, Instance) else dict(on or {})
        self.given = {**recipe.values, **(values or {})}
        self.inputs = self.graph.inputs(operation, self.form)
        if recipe.extra:
            self.inputs = self.inputs | recipe.extra
        self.sources = self.graph.sources(operation, self.form) | recipe.sources
        self.done: Done = []  # shared with its preludes, so that none runs twice
        self.made_first: Context = {}  # by its preludes, for later ones to act on
        self._reserved: Context = {}
        self._on = on if isinstance(on, Instance) else None
        self._made = self.graph.creates.get(operation)
        self._reads = self.graph.is_read(operation)

    def build(self) -> Episode[Draft]:
        """Raises `Unavailable`. Answers are taken last, since a prelude may change them."""
        if self.depth > _MAX_NESTING:
            raise Unavailable
        draft = self.draft
        draft.update({place: value for place, value in self.given.items() if place[0] == "path"})
        yield from self._reserve_relatives()
        yield from self._obtain_path_records()
        self._name_path_records()
        inventing.fill(self, chosen_fields(self.graph, self.operation, self.recipe, self.form))
        yield from self._fill_sourced(records=True)
        for index, prelude in enumerate(self.recipe.before):
            yield from self._play(prelude, self.recipe.before[:index].count(prelude))
        yield from self._fill_rest_of_path()
        yield from borrowing.repeat_record(self)
        yield from self._fill_sourced(records=False)
        draft.update(self.given)
        for instance in (*draft.context.values(), *draft.named.values()):
            draft.step.after += instance.after
        if self._on:
            draft.step.after.append(self._on.name)
        draft.step.after = list(dict.fromkeys(draft.step.after))
        if self._made:
            self.client.fixtures.expect(draft)
        return draft

    def go_on_from(self, refused: Builder) -> None:
        """Use the records of a request that was refused, with the preludes that they have been through."""
        self.draft.context = {kind: record for kind, record in refused.draft.context.items() if kind is not self._made}
        self.draft.step.after += refused.draft.step.after
        self.done = refused.done
        self.made_first = refused.made_first

    def is_given(self, place: Place) -> bool:
        return any(is_within(place, given) for given in self.given)

    # The path

    def _obtain_path_records(self) -> Episode[None]:
        context = self.draft.context
        owned = [slot for slot in self.graph.slots[self.operation] if self._is_made_for(slot)]
        changes = not self._reads and self._made is None
        needs_its_own = changes or self.recipe.alone or self.recipe.prepares_records or self.has_writing_source()
        for slot in reversed(owned):  # the innermost first: it brings its parents with it
            if slot.resource in context:
                continue
            made_with = self.made_with().get(slot.resource.kind)
            wants_own = slot is owned[-1] and needs_its_own
            if wants_own and not made_with and self._is_deep_in_container(slot):
                instance = yield from self.client.fixtures.scratch(slot.resource, context, self.depth)
            elif made_with or wants_own:
                # An action may use up what its record refers to.
                fresh = self.recipe.fresh or self.operation in slot.resource.actions
                instance = yield from self.client.create(
                    slot.resource, context, made_with, fresh=fresh, depth=self.depth + 1, done=self.done
                )
            else:
                instance = yield from self.client.fixture(slot.resource, context, self.depth)
            if instance is None:
                raise Unavailable(("path", slot.variables[-1]))
            context.update(instance.family | context)

    def _is_deep_in_container(self, slot: Slot) -> bool:
        """Whether it changes only some part of a record that is too costly to make for each request."""
        is_plain = not (self.recipe.alone or self.recipe.prepares_records)
        depth = len(self.graph.shapes[self.operation]) - len(slot.shape)
        is_part = depth > 1 or (depth == 1 and self.operation.method != "POST")
        return is_plain and is_part and self.graph.is_container(slot.resource)

    def made_with(self) -> dict[str, dict[Place, Any]]:
        """Its records must also suit its preludes, and theirs."""
        wanted: dict[str, dict[Place, Any]] = {}
        recipes = [self.recipe]
        for recipe in islice(recipes, 2 * _MAX_NESTING):  # it grows as it is read
            for kind, values in recipe.made_with.items():
                wanted[kind] = values | wanted.get(kind, {})
            earlier = (self.graph.operations.get(prelude.operation) for prelude in recipe.before)
            recipes += [self.client.memory.recipes[op] for op in earlier if op and op is not self.operation]
        return wanted

    def _is_made_for(self, slot: Slot) -> bool:
        """Whether the run makes the record that these variables name."""
        if slot.resource is self._made or not self.client.creator(slot.resource):
            return False
        fields = [self.inputs["path", name] for name in slot.variables]
        is_set = [f.name in self.draft.step.path or self.graph.fixed(self.operation, f) is not MISSING for f in fields]
        return not all(is_set)

    def has_writing_source(self) -> bool:
        for source in self.sources.values():
            producer = self.graph.operations.get(source.answer) if isinstance(source, Answered) else None
            if producer and not self.graph.is_read(producer):
                return True
        return False

    def _name_path_records(self) -> None:
        path = self.draft.step.path
        for slot in self.graph.slots[self.operation]:
            for index, name in enumerate(slot.variables):
                if name not in path and not self._has_other_source(slot, name):
                    self.draft.set(("path", name), self._known_variable(slot, index))

    def _has_other_source(self, slot: Slot, name: str) -> bool:
        """An answer that stood in for a record counts no longer once the run has one of its own."""
        source = self.sources.get(("path", name))
        producer = self.graph.operations.get(source.answer) if isinstance(source, Answered) else None
        if producer and slot.resource in self.draft.context:
            return any(other.resource is slot.resource for other in self.graph.slots[producer])
        return isinstance(source, Record | Answered)

    def _known_variable(self, slot: Slot, index: int) -> Any:
        """The value that the records at hand have for a variable, or that the user gave."""
        field = self.inputs["path", slot.variables[index]]
        instance = self.draft.context.get(slot.resource)
        if instance and slot.shape == slot.resource.shape and instance.keys:
            return instance.keys[index]
        if instance:
            relatives = [other for r, other in instance.context.items() if snake(field.name).startswith(r.name)]
            is_last = index == len(slot.variables) - 1
            return self.client.key_of(relatives[0] if relatives and not is_last else instance, field)
        for child in reversed(self.draft.context.values()):  # it was made under a record that is not the run's
            creator = self.graph.operations[child.outcome.step.operation]
            for twin in self.graph.slots[creator]:
                if twin.shape == slot.shape:
                    return ref(at(f"{child.name}.request.path", [twin.variables[index]]))
        return self.graph.fixed(self.operation, field)

    def _fill_rest_of_path(self) -> Episode[None]:
        slots = {name: slot for slot in self.graph.slots[self.operation] for name in slot.variables}
        for name in self.operation.variables:
            if name in self.draft.step.path:
                continue
            field = self.inputs["path", name]
            value = self.graph.fixed(self.operation, field)
            if value is MISSING:
                value = yield from self._unowned_variable(field, slots.get(name))
            if value is MISSING:
                raise Unavailable(field.place)
            self.draft.set(field.place, value)

    def _unowned_variable(self, field: Field, slot: Slot | None) -> Episode[Any]:
        source = self.sources.get(field.place)
        if isinstance(source, Listed | Answered):
            return (yield from borrowing.borrow(self, field, source, slot.resource.name if slot else ""))
        is_new_key = slot is not None and slot.resource is self._made
        value = generate(field, self.recipe, self.client.values, is_new_key)
        # In a write, an id that was merely guessed could be that of a real record.
        is_harmless = self._reads or is_new_key or slot is None or isinstance(value, Unique)
        is_harmless |= isinstance(value, str) and not value.isdecimal() and field.place in self.recipe.constraints
        return value if is_harmless else MISSING

    # Inputs that name records

    def _fill_sourced(self, records: bool) -> Episode[None]:
        """Either the inputs that name the run's own records, or those that take their values from answers."""
        for place, source in self.sources.items():
            field = self.inputs.get(place)
            if field is None or isinstance(source, MadeUp) or self.is_given(place) or not self._is_sent(field, source):
                continue
            source = self._usable(source)
            if isinstance(source, Record) != records or (place[0] == "path" and not records):
                continue
            for index, holder in enumerate(self.draft.holders(place)):
                value = yield from self._value(field, source, another=index > 0)
                if value is not MISSING:
                    holder[field.name] = [value] if field.schema.type == "array" else value
                elif field.required or place in self.recipe.extra:
                    raise Unavailable(place)
                else:
                    holder.pop(field.name, None)

    def _is_sent(self, field: Field, source: Source) -> bool:
        if self.graph.fixed(self.operation, field) is not MISSING:
            return False
        request = vars(self.draft.step)
        if field.place[0] == "path" or is_present(request, field.place):
            return True
        # An object that is named after a resource stands for one record, whatever else it must hold.
        is_inner = isinstance(source, Record) and field not in self.graph.fields(self.operation, self.form)
        stands_for_it = snake(field.name) in ("id", f"{snake(field.place[-2])}_id") and EACH not in field.place
        return is_inner and any(stands_for_it or not holder for holder in holders(request, field.place[:-1]))

    def _usable(self, source: Source) -> Source:
        """A record that the run cannot make is taken from its list."""
        resource = self.graph.resource(source.record) if isinstance(source, Record) else None
        if resource is None or self.client.creator(resource) or (resource.creators and not self._reads):
            return source
        listing = self.graph.at(collection_of(resource.shape)).get("GET")
        return Listed(listing.name) if listing and listing is not self.operation else source

    def _value(self, field: Field, source: Source, another: bool) -> Episode[Any]:
        if isinstance(source, Listed | Answered):
            referent = self.graph.referent(self.operation, field.place)
            return (yield from borrowing.borrow(self, field, source, referent.name if referent else ""))
        resource = self.graph.resource(source.record) if isinstance(source, Record) else None
        if resource is None or not isinstance(source, Record) or not self.client.creator(resource):
            return MISSING
        instance = yield from self._referent(field, resource, another)
        if instance is None:
            return MISSING
        self.draft.context.update(instance.family | self.draft.context)
        self.draft.named.setdefault(field.place, instance)
        return (yield from borrowing.identifier(self, instance, field, source.at))

    def _referent(self, field: Field, resource: Resource, another: bool) -> Episode[Instance | None]:
        context = self.draft.context
        if field.place[0] == "path":
            is_taken = False
        else:  # a second input of the same kind, or one of the subject's own kind, names another record
            is_subject = resource is self.graph.subject(self.operation) and self._made is None
            is_taken = is_subject or any(other.resource is resource for other in self.draft.named.values())
        if resource in context and not (another or is_taken):
            return context[resource]
        made_with = self.made_with().get(resource.kind)
        is_private = another or is_taken or self.recipe.fresh or self.recipe.prepares_records
        if self._reads and not is_private:
            return (yield from self.client.fixture(resource, context, self.depth))
        parents = resource.parents_in(context)
        if is_private or self._made is None:
            parents |= {kind: instance for kind, instance in self._reserved.items() if kind is not resource}
            return (yield from self.client.create(resource, parents, made_with, depth=self.depth + 1, done=self.done))
        fixtures = self.client.fixtures
        return (yield from fixtures.referent(self.operation, resource, parents, self.recipe.proven, self.depth))

    # What comes first

    def prepared_kinds(self) -> list[Resource]:
        """The kinds of record that its preludes change, apart from those that are too costly to make anew."""
        earlier = filter(None, (self.graph.operations.get(prelude.operation) for prelude in self.recipe.before))
        kinds = [kind for op in earlier for kind in needs(self.graph, op) if kind is not self.graph.creates.get(op)]
        return [
            kind for kind in dict.fromkeys(kinds) if self.client.creator(kind) and not self.graph.is_container(kind)
        ]

    def _reserve_relatives(self) -> Episode[None]:
        """What its records belong or refer to is usually shared. If a prelude changes it, it must be a new one."""
        if not self.recipe.before:
            return
        context = self.draft.context
        in_path = [slot.resource for slot in self.graph.slots[self.operation] if self._is_made_for(slot)]
        in_inputs = [self.graph.resource(s.record) for s in self.sources.values() if isinstance(s, Record)]
        creators = [self.client.creator(kind) for kind in (*in_path, *in_inputs) if kind and kind not in context]
        relatives = [kind for creator in creators if creator for kind in needs(self.graph, creator)]
        for kind in sorted(self.prepared_kinds(), key=lambda kind: len(kind.ancestors)):
            if kind in relatives and kind not in context and kind is not self._made:
                made_with = self.made_with().get(kind.kind)
                instance = yield from self.client.create(kind, context, made_with, depth=self.depth + 1, done=self.done)
                if instance is None:
                    raise Unavailable
                self._reserved[kind] = instance
                context.update(instance.family | context)

    def _play(self, prelude: Prelude, repeat: int) -> Episode[None]:
        """`repeat` is how often the recipe has had this prelude already."""
        earlier = self.graph.operations.get(prelude.operation)
        if earlier is None:
            return
        context = self.made_first | self.draft.context
        if prelude.on in self.draft.named:
            context = context | self.draft.named[prelude.on].family
        subject = self.graph.subject(earlier) or next(iter(self.graph.referents(earlier)), None)
        target = self.draft.named.get(prelude.on) or (context.get(subject) if subject else None)
        if self.done.count((prelude, target)) > repeat:
            return
        if self._on and target is self._on and self._on.prepared.count(prelude) > repeat:
            return
        made = self.graph.creates.get(earlier)
        records = {resource: instance for resource, instance in context.items() if resource is not made}
        outcome = yield from borrowing.ask(self, earlier, records, prelude)
        if outcome is None:
            return
        target = target or (self.draft.context.get(subject) if subject else None)  # it may have been made just now
        self.done.append((prelude, target))
        self.draft.step.after.append(outcome.name)
        for name, theirs in borrowing.common_variables(self.graph, self.operation, earlier):
            if name not in self.draft.step.path:
                self.draft.set(("path", name), ref(at(f"{outcome.name}.request.path", [theirs])))
        if self._on:
            self._on.after.append(outcome.name)
            if earlier in self._on.resource.actions:
                self._on.prepared.append(prelude)
