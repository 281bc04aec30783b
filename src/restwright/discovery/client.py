"""Using the service as its clients would: each request comes with the records that it needs."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any, TypeGuard

from restwright.discovery import borrowing
from restwright.discovery.creations import possible_creations
from restwright.discovery.drafting import Context, Draft, chosen_fields, generate, media_type_of, skeleton
from restwright.discovery.fields import Field, Place, hint_for, styles_of
from restwright.discovery.graph import Graph, Resource, Slot
from restwright.discovery.instances import Instance, key_places, record_place
from restwright.discovery.jobs import job_reader
from restwright.discovery.memory import Memory
from restwright.discovery.recipes import Recipe
from restwright.discovery.shapes import collection_of
from restwright.runner import Claim, Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Creation, Effect, Role, Step, at, ref
from restwright.spec import Operation
from restwright.values import Unique, Values
from restwright.values.strings import MAIL_DOMAINS
from restwright.words import snake

_VERBS = {"GET": "read", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
_MAX_NESTING = 8
_BAD_ADDRESS = re.compile(r"valid.{0,12}e-?mail|e-?mail.{0,40}(valid|domain)|special-use", re.I)


class Client:
    """Its generator methods are parts of an episode: call them with `yield from`."""

    def __init__(self, graph: Graph, seed: int, roles: tuple[Role, ...] = ("first",), description: str = "") -> None:
        self.description = description  # that of the whole API
        self.graph = graph
        self.facts = graph.facts
        self.roles = roles  # those that requests can be sent as
        self.values = Values(seed)
        self.memory = Memory()
        self.shared: dict[Resource, Instance] = {}  # fixtures that are read and given children, never changed
        self._referents: dict[tuple[Operation, Resource], Instance] = {}  # kept apart, since a write may change them
        self._effects: dict[Operation, Effect] = {}
        self._serials = count(1)

    def name(self, stem: str) -> str:
        """A step name that is new in this run."""
        stem = snake(stem)
        return f"{stem if stem[:1].isalpha() else 'step'}_{next(self._serials)}"

    def effect(self, operation: Operation) -> Effect:
        if operation not in self._effects:
            self._effects[operation] = self.graph.effect(operation)
        return self._effects[operation]

    def works(self, operation: Operation | None) -> TypeGuard[Operation]:
        return operation is not None and self.memory.recipes[operation].proven

    def creator(self, resource: Resource) -> Operation | None:
        return next(filter(self.works, resource.creators), None)

    def without_preludes(self, operation: Operation) -> Recipe:
        """For a test of the state that a record is in: a prelude would change it."""
        return self.memory.recipes[operation].copy(before=())

    def learns_mail_domain(self, refusal: Outcome) -> bool:
        """Switch to the other reserved domain if this refusal is of the first. Whether it did."""
        first, other = MAIL_DOMAINS
        sent = self.values.mail_domain == first and f"@{first}" in str(refusal.view.get("request"))
        if learned := bool(sent and refusal.refused and _BAD_ADDRESS.search(str(refusal.body))):
            self.values.mail_domain = other
        return learned

    def recognise(self, outcome: Outcome) -> Creation | None:
        if not (options := possible_creations(self.graph, outcome)):
            return None
        traits = self.memory.traits.get(self.graph.creates[self.graph.operations[outcome.step.operation]])
        index = traits.key if traits else 0
        return options[index] if 0 <= index < len(options) else Creation(options[0].kind)

    def blank(self, operation: Operation, user: Role = "first", stem: str = "") -> Draft:
        """A request with no values yet."""
        made, shape = self.graph.creates.get(operation), self.graph.shapes[operation]
        stem = stem or (made.name if made else _VERBS.get(operation.method) or (shape[-1] if shape else ""))
        step = Step(self.name(stem), operation.name, user, media_type=media_type_of(operation))
        step.styles, step.effect = styles_of(operation), self.effect(operation)
        return Draft(operation, step, {})

    def draft(
        self,
        operation: Operation,
        on: Instance | Context | None = None,
        values: Mapping[Place, Any] | None = None,
        *,
        user: Role = "first",
        stem: str = "",
        recipe: Recipe | None = None,
        depth: int = 0,
    ) -> Episode[Draft | None]:
        """A valid request about the records in `on`; any others that it needs are made. None if one cannot be."""
        recipe, values = recipe or self.memory.recipes[operation], values or {}
        draft = self.blank(operation, user, stem)
        draft.context = on.family if isinstance(on, Instance) else dict(on or {})
        if depth > _MAX_NESTING or not (yield from self._fill_path(draft, recipe, depth)):
            return None
        if draft.step.media_type:
            draft.step.body = skeleton(operation, self.values)
        for field in chosen_fields(self.graph, operation, recipe):
            if field.place not in values and field.place not in recipe.values:
                if (value := (yield from self._value(draft, field, recipe, depth))) is MISSING and field.required:
                    return None
                draft.set(field.place, value)
        draft.update({**recipe.values, **values})
        for earlier in recipe.before:
            if isinstance(on, Instance) and earlier in on.resource.actions and earlier in on.prepared:
                continue
            plain = self.memory.recipes[earlier].copy(fresh=recipe.fresh)
            if prelude := (yield from self.draft(earlier, draft.context, recipe=plain, depth=depth + 1)):
                if earlier.path == operation.path:
                    prelude.step.path = draft.step.path
                draft.step.after.append((yield prelude.step).name)
                draft.context.update(prelude.context | draft.context)
                if isinstance(on, Instance):
                    on.prepared.add(earlier)
                    on.after.append(prelude.name)
        draft.step.after += dict.fromkeys(name for instance in draft.context.values() for name in instance.after)
        draft.step.after += [on.name] if isinstance(on, Instance) else []
        return draft

    def call(
        self,
        operation: Operation,
        on: Instance | None = None,
        values: Mapping[Place, Any] | None = None,
        *,
        user: Role = "first",
        stem: str = "",
    ) -> Episode[Outcome | None]:
        """Send a valid request. Later steps about `on` will come after it, if it is a write that succeeds."""
        if (draft := (yield from self.draft(operation, on, values, user=user, stem=stem))) is None:
            return None
        outcome = yield draft.step
        if on and outcome.ok and not self.graph.is_read(operation):
            on.after.append(outcome.name)
        return outcome

    def create(
        self,
        resource: Resource,
        on: Instance | Context | None = None,
        values: Mapping[Place, Any] | None = None,
        *,
        user: Role = "first",
        depth: int = 0,
    ) -> Episode[Instance | None]:
        """A new record, which the episode may change as it likes."""
        if (creator := self.creator(resource)) is None:
            return None
        recipe = self.memory.recipes[creator]
        refers = bool(self.graph.referents(creator) or recipe.extra)
        # What it refers to may be used up, and its parent may be full.
        trials = [recipe, *[recipe.copy(fresh=True)] * (refers and not recipe.fresh)]
        trials += [recipe.copy(fresh=True, alone=True)] * (bool(resource.parent) and not on and not recipe.alone)
        for trial in trials:
            if (draft := (yield from self.draft(creator, on, values, user=user, recipe=trial, depth=depth))) is None:
                break
            if instance := (yield from self.made(draft, (yield draft.step))):
                recipe.fresh, recipe.alone = trial.fresh, trial.alone
                return instance
        return None

    def instance(self, draft: Draft, outcome: Outcome) -> Instance | None:
        """The record that a draft made, if it made one."""
        if outcome.ok and outcome.own and outcome.step.creates:
            resource = self.graph.creates[draft.operation]
            return Instance(resource, outcome, {r: i for r, i in draft.context.items() if r is not resource})
        return None

    def made(self, draft: Draft, outcome: Outcome) -> Episode[Instance | None]:
        """As `instance`, but waits for the job if the creation only started one."""
        resource = self.graph.creates[draft.operation]
        if (reader := job_reader(self.graph, draft.operation, outcome)) is None or resource.parent:
            return self.instance(draft, outcome)
        yield Claim(outcome, None)
        poll = self.blank(reader, stem=resource.name)
        poll.set(("path", reader.variables[-1]), ref(f"last_segment({outcome.name}.headers.location)"))
        poll.step.until = f"any(lower(key) in ['{resource.name}id', '{resource.name}_id'] for key in {poll.name}.body)"
        done = yield poll.step
        if not done.ok or not done.holds(poll.step.until):
            return None
        creation = possible_creations(self.graph, done, draft.operation, f"{resource.name}_id")[0]
        return self.instance(draft, (yield Claim(done, creation)))

    def share(self, instance: Instance) -> Instance:
        instance.outcome.kept = True
        return self.shared.setdefault(instance.resource, instance)

    def forget_fixtures(self) -> None:
        self.shared.clear()
        self._referents.clear()

    def fixture(self, resource: Resource, context: Context | None = None, depth: int = 0) -> Episode[Instance | None]:
        """A record that the episode must not change: the shared one, if it belongs to the parents in `context`."""
        parents = resource.parents_in(context or {})
        shared = self.shared.get(resource)
        if shared and all(shared.context.get(r, i) is i for r, i in parents.items()):
            return shared
        instance = yield from self.create(resource, parents, depth=depth + 1)
        if instance and not shared and all(self.shared.get(r) is i for r, i in parents.items()):
            self.share(instance)
        return instance

    def key_of(self, instance: Instance, field: Field) -> Any:
        """The value by which an input names a record."""
        many = field.schema.type == "array"
        source = instance.source(field.name, field.schema.items if many else field.schema)
        return MISSING if source is None else [ref(source)] if many else ref(source)

    def _fill_path(self, draft: Draft, recipe: Recipe, depth: int) -> Episode[bool]:
        operation, context = draft.operation, draft.context
        fields = {f.name: f for f in self.graph.fields(operation) if f.place[0] == "path"}
        slots, made = self.graph.slots[operation], self.graph.creates.get(operation)
        changes = not self.graph.is_read(operation) and made is None
        owned = [slot for slot in slots if self.creator(slot.resource) and slot.resource is not made]
        for slot in reversed(owned):  # the innermost first: it brings its parents with it
            if slot.resource not in context and not all(
                self._hint(draft, fields[v]) is not None for v in slot.variables
            ):
                fresh = slot is owned[-1] and (changes or recipe.alone or bool(recipe.before))
                obtain = (
                    self.create(slot.resource, context, depth=depth + 1)
                    if fresh
                    else self.fixture(slot.resource, context, depth)
                )
                if instance := (yield from obtain):
                    context.update(instance.family | context)
        for slot in slots:
            for name in slot.variables:
                if (value := (yield from self._variable(draft, slot, fields[name], recipe))) is MISSING:
                    return False
                draft.set(("path", name), value)
        for name in fields.keys() - draft.step.path.keys():
            draft.set(
                ("path", name), self._hint(draft, fields[name]) or generate(fields[name], recipe, self.values, False)
            )
        return True

    def _hint(self, draft: Draft, field: Field) -> Any:
        return hint_for(self.graph.hints.values, draft.operation, field.name)

    def _variable(self, draft: Draft, slot: Slot, field: Field, recipe: Recipe) -> Episode[Any]:
        operation, resource = draft.operation, slot.resource
        if instance := draft.context.get(resource):
            if slot.shape == resource.shape and instance.keys:
                return instance.keys[slot.variables.index(field.name)]
            relatives = [i for r, i in instance.context.items() if snake(field.name).startswith(r.name)]
            return self.key_of(relatives[0] if relatives and field.name != slot.variables[-1] else instance, field)
        if (hint := self._hint(draft, field)) is not None:
            return hint
        creating = self.graph.creates.get(operation) is resource
        if creating and not recipe.choice:
            return generate(field, recipe, self.values, True)
        reads = self.graph.is_read(operation)
        # Outside the run's own records, an id seen in a list is only ever read or given a new child.
        if not (
            reads
            or draft.context
            or borrowing.names_a_person(field)
            or (operation in self.graph.creates and not resource.creators)
        ):
            return MISSING
        return (yield from self._borrow(draft, field, resource, recipe.choice - creating, collection_of(slot.shape)))

    def _borrow(
        self, draft: Draft, field: Field, resource: Resource, choice: int, home: tuple[str, ...]
    ) -> Episode[Any]:
        writes = not self.graph.is_read(draft.operation)
        person = borrowing.names_a_person(field)
        options = list(borrowing.people(self.memory, field, others_first=writes)) if person else []
        listing = self.graph.at(home).get("GET")
        if listing and listing is not draft.operation and len(options) <= choice and (not person or not writes):
            lister = self.blank(listing, stem=f"{resource.name}_list")
            lister.step.path = dict(
                zip(listing.variables, map(draft.step.path.get, draft.operation.variables), strict=False)
            )
            lister.step.after = [name for instance in draft.context.values() for name in instance.after]
            options += list(borrowing.from_listing((yield lister.step), field, resource.name))[:2]
        options += borrowing.from_context(draft.context, field)
        options += borrowing.from_memory(self.memory, field) if not writes or draft.context else ()
        if choice < len(options):
            return options[choice]
        made_up = generate(field, Recipe(), self.values, False)
        # In a write, an id that was merely guessed could be that of a real record.
        return made_up if not writes or isinstance(made_up, Unique) else MISSING

    def _value(self, draft: Draft, field: Field, recipe: Recipe, depth: int) -> Episode[Any]:
        operation = draft.operation
        if (hint := self._hint(draft, field)) is not None:
            return hint
        if resource := self.graph.references(operation).get(field):
            return (yield from self._reference(draft, field, resource, recipe, depth))
        subject = self.graph.subject(operation)
        target = (
            draft.context.get(subject) if subject and self.graph.creates.get(operation) in (None, subject) else None
        )
        if target and field.is_precondition and (value := (yield from self.precondition(target, field))) is not MISSING:
            return value
        if target and field.in_body and operation in target.resource.updates and self.is_key(target, field):
            return target.keys[-1] if snake(field.name) != "id" else self.key_of(target, field)
        many = field.schema.type == "array"
        one = Field(field.place, field.schema.items) if many else field
        known = list(borrowing.from_context(draft.context, one)) if recipe.choice or not field.in_body else []
        if borrowing.names_a_person(one) and operation not in self.graph.creates:
            known += borrowing.people(self.memory, one, others_first=True)
        if known and not one.schema.enum:
            return known[:1] if many else known[0]
        value = generate(field, recipe, self.values, operation in self.graph.creates)
        nested = self.graph.nested_references(operation, field)
        if nested and many and recipe.proven and len(value) == 1 and field.schema.get("maxItems", 2) > 1:
            value.append(self.values.valid(one.schema))  # with a single line, any way of adding up is right
        for index, holder in enumerate(value if many else [value]):
            for name, resource in nested.items():
                # An object named after a resource stands for one record, whatever else it must hold.
                if isinstance(holder, dict) and (name in holder or not holder or (name == "id" and not many)):
                    inner = Field((*field.place, name), one.schema.at((name,)))
                    key = yield from self._reference(draft, inner, resource, recipe, depth, another=index > 0)
                    holder.update({} if key is MISSING else {name: key})
        return value

    def is_key(self, instance: Instance, field: Field) -> bool:
        """Whether a body field is the one that the record's address is made from."""
        return snake(field.name) == "id" or any(key["$"].endswith(at("", [field.name])) for key in instance.keys[-1:])

    def precondition(self, instance: Instance, field: Field) -> Episode[Any]:
        """The record's present version, from a new read."""
        read = instance.resource.read and (yield from self.call(instance.resource.read, instance))
        if not read or not read.ok:
            return MISSING
        if field.place[0] == "headers":
            return ref(f"{read.name}.headers.etag") if "etag" in read.view["headers"] else MISSING
        wrap = record_place(read.body, instance.resource.name)
        record = dig(read.body, wrap)
        for place in (
            p
            for name in (field.name, snake(field.name).rpartition("_")[2])
            for p in key_places(record, name, "", field.schema)
        ):
            if Field(place, field.schema).is_precondition:
                return ref(at(f"{read.name}.body", (*wrap, *place)))
        return MISSING

    def _reference(
        self, draft: Draft, field: Field, resource: Resource, recipe: Recipe, depth: int, another: bool = False
    ) -> Episode[Any]:
        operation, context = draft.operation, draft.context
        if not self.creator(resource):
            if resource.creators and not self.graph.is_read(operation):
                return MISSING
            one = Field(field.place, field.schema.items) if field.schema.type == "array" else field
            value = yield from self._borrow(draft, one, resource, recipe.choice, collection_of(resource.shape))
            return value if one is field or value is MISSING else [value]
        # A second input of the same kind, or one of the subject's own kind, names another record.
        rivals = [f for f, r in self.graph.references(operation).items() if r is resource and f.required]
        another = (
            another
            or field in rivals[1:]
            or (resource is self.graph.subject(operation) and operation not in self.graph.creates)
        )
        instance = None if another else context.get(resource)
        if instance is None and self.graph.is_read(operation):
            instance = yield from self.fixture(resource, context, depth)
        elif instance is None:
            parents = resource.parents_in(context)
            reusable = not (another or recipe.fresh or operation not in self.graph.creates) and all(
                i.outcome.kept for i in parents.values()
            )
            instance = self._referents.get((operation, resource)) if reusable else None
            if instance is None or any(instance.context.get(r, i) is not i for r, i in parents.items()):
                instance = yield from self.create(resource, parents, depth=depth + 1)
                if instance and reusable and recipe.proven:
                    instance.outcome.kept = True
                    self._referents[operation, resource] = instance
        if instance is None:
            return MISSING
        context.update(instance.family | context)
        return self.key_of(instance, field)
