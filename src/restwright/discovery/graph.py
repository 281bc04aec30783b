"""The inputs of each operation and the records that they name, as the facts now stand. Sends nothing."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from restwright.config import Hints
from restwright.discovery.fields import USUAL, Field, Form, body_schema, fields_in, hint_for, media_of, parts_of
from restwright.discovery.hints import facts_from, hint
from restwright.discovery.layout import Layout
from restwright.discovery.places import BODY, EACH, Place, subject_of
from restwright.discovery.resources import Resource
from restwright.discovery.sources import MadeUp, Record, Source, source_data, source_from
from restwright.facts import Fact, Facts
from restwright.facts.structure import AMOUNT, FIELD, FIXED, RECIPE, SOURCE
from restwright.readers import names
from restwright.readers.references import namesakes, naming
from restwright.readers.resources import record_schema
from restwright.scenario import MISSING, Effect
from restwright.spec import Operation, Schema, is_json
from restwright.spec.shapes import HOLE


class Graph(Layout):
    def __init__(self, operations: Iterable[Operation], hints: Hints | None = None, facts: Facts | None = None) -> None:
        self.hints = hints or Hints()
        facts = facts or Facts()
        for fact in facts_from(self.hints):
            facts.add(fact)
        super().__init__(operations, facts)
        self.supplied: Callable[[Operation, Field], Any] = lambda operation, field: None
        """What the user's hooks and headers give for an input."""
        self.uses_own_servers = True  # false once the user has replaced the document's base path
        self._has_fixed_values = bool(facts.of_kind(FIXED))
        self._forms: dict[Operation, Form] = {}
        self._fields: dict[tuple[Operation, Form], list[Field]] = {}
        self._inputs: dict[tuple[Operation, Form], dict[Place, Field]] = {}
        self._sources: dict[Operation, dict[Form, dict[Place, Source]]] = {}
        self._references: dict[Operation, dict[Field, Resource]] = {}
        self._referents: dict[Operation, list[Resource]] = {}
        self._concerning: dict[bool, dict[Resource, list[Operation]]] = {}
        self._effects: dict[Operation, Effect] = {}

    def adopt(self, resource: Resource, creator: Operation, evidence: str) -> None:
        super().adopt(resource, creator, evidence)
        for operation in self.operations.values():
            self.reconsider(operation)

    def reconsider(self, operation: Operation) -> None:
        """The facts about its inputs have changed."""
        self._has_fixed_values = bool(self.facts.of_kind(FIXED))
        for derived in (self._sources, self._references, self._referents, self._effects):
            derived.pop(operation, None)
        self._concerning.clear()

    # The inputs

    def form(self, operation: Operation) -> Form:
        if operation not in self._forms:
            known = self.facts.value(RECIPE, operation.name, {}).get("form")
            self._forms[operation] = Form(**known) if known else self._likeliest_form(operation)
        return self._forms[operation]

    def use_form(self, operation: Operation, form: Form) -> None:
        self._forms[operation] = form
        self.reconsider(operation)

    def _likeliest_form(self, operation: Operation) -> Form:
        media, model = operation.body, self.model_for(operation)
        if not media or not model or not is_json(media.type):
            return USUAL
        steps = media.schema.items.properties if media.schema.type == "array" else {}
        if "json-patch" in media.type or {"op", "path"} <= steps.keys():
            verbs = media.schema.items.at(("op",)).enum
            return Form(like=model.name, patch="replace" if verbs and "add" not in verbs else "add")
        return Form(like=model.name) if media.schema.get("format") == "binary" else USUAL

    def model_for(self, operation: Operation) -> Operation | None:
        """The read at the same place, if the document gives the fields of its answer."""
        made = self.creates.get(operation)
        reads = [made.read if made else None, self.at(self.shapes[operation]).get("GET")]
        return next((read for read in reads if read and record_schema(read.returns).properties), None)

    def body(self, operation: Operation, form: Form | None = None) -> Schema:
        form = form or self.form(operation)
        if form.like not in self.operations:
            return body_schema(operation, form)
        shown = record_schema(self.operations[form.like].returns)
        return shown.child(shown.flat | {"required": []})

    def fields(self, operation: Operation, form: Form | None = None) -> list[Field]:
        """Its parameters, and the fields at the top of the record in its body."""
        key = operation, form or self.form(operation)
        if key not in self._fields:
            self._fields[key] = fields_in(operation, self.body(*key), self._added_fields(operation))
        return self._fields[key]

    def _added_fields(self, operation: Operation) -> dict[str, Schema]:
        added = {}
        for fact in reversed(self.facts.of_kind(FIELD)):
            scope, _, name = fact.subject.rpartition(" ")
            if scope == operation.name or (not scope and operation.body):
                added[name.removeprefix("body.")] = Schema(fact.value)
        return added

    def inputs(self, operation: Operation, form: Form | None = None) -> dict[Place, Field]:
        """Its fields, and then those inside them."""
        key = operation, form or self.form(operation)
        if key not in self._inputs:
            fields = list(self.fields(*key))
            if media_of(*key) and self.body(*key).type == "array":
                fields += parts_of(BODY, self.body(*key))
            inner = [part for field in fields if field.in_body for part in field.parts]
            self._inputs[key] = {field.place: field for field in (*fields, *inner)}
        return self._inputs[key]

    def fixed(self, operation: Operation, field: Field) -> Any:
        """The value that the user has given for an input, or `MISSING`."""
        supplied = self.supplied(operation, field)
        if supplied is not None:
            return supplied
        if self._has_fixed_values:
            for subject in (subject_of(operation, field.place), f"{operation.name} {field.name}", field.name):
                if fact := self.facts.best(FIXED, subject):
                    return fact.value
        return MISSING

    def may_be_a_key(self, operation: Operation, field: Field) -> bool:
        """Whether a whole number in a write is not known to be an amount, and so might select a record."""
        one = field.one
        if one.type != "integer" or one.enum or field.place[0] not in ("body", "query") or self.is_read(operation):
            return False
        if names.is_bounded(one) or names.names_a_measure(field.name, one) or field.is_precondition:
            return False
        return not self.facts.value(AMOUNT, subject_of(operation, field.place))

    # What they name

    def sources(self, operation: Operation, form: Form | None = None) -> dict[Place, Source]:
        """For the inputs whose values are not made up."""
        form = form or self.form(operation)
        known = self._sources.setdefault(operation, {})
        if form not in known:
            known[form] = {}
            for field in self.inputs(operation, form).values():
                for fact in self._read_sources(operation, field):
                    self.facts.add(fact)
                best = self.source_fact(operation, field)
                source = source_from(best.value) if best else MadeUp()
                if not isinstance(source, MadeUp):
                    known[form][field.place] = source
        return known[form]

    def source_fact(self, operation: Operation, field: Field) -> Fact | None:
        return self.facts.best(SOURCE, subject_of(operation, field.place))

    def _read_sources(self, operation: Operation, field: Field) -> Iterator[Fact]:
        if field.place[0] not in ("body", "query"):
            return
        subject = subject_of(operation, field.place)
        hinted = self.operations.get(hint_for(self.hints.references, operation, field.name) or "")
        if hinted in self.creates and hinted:
            yield hint(SOURCE, subject, source_data(Record(self.creates[hinted].kind)))
        is_inner = field not in self.fields(operation) and len(field.place) > 2
        resource = self._named_by_part(operation, field) if is_inner else self._named_by(operation, field, field.name)
        if resource:
            yield Fact(SOURCE, subject, source_data(Record(resource.kind)), "name", f"It is called {field.name}.")

    def _named_by_part(self, operation: Operation, part: Field) -> Resource | None:
        """`lines[].product_id` and `site.id` are keys, but not any word deep in a body."""
        outer = next(name for name in reversed(part.place[:-1]) if name != EACH)
        if part.name == "id":
            resource = self._named_by(operation, part, f"{outer}_id")
        else:
            resource = self._named_by(operation, part, part.name) if part.looks_like_id else None
        return resource if resource and resource.creators else None

    def _named_by(self, operation: Operation, field: Field, name: str) -> Resource | None:
        shape = self.shapes[operation]
        if name.lower() == "id":  # PUT /pets, with the id in the body
            return self.items_of(shape) if operation.method in ("PUT", "PATCH", "DELETE") else None
        reading = naming(name, field.schema, field.description)
        if reading is None:
            return None
        own = self.creates.get(operation) or self.subject(operation)
        if reading.is_parent:
            return own
        for index, noun in enumerate(reading.nouns):
            resource = self.named(noun, shape)
            if resource is None:
                continue
            if field.one.get("format") == "uri" and not resource.address_field:
                return None
            # In an action on one wallet, `wallet_id` is another wallet. In a creation or an update it is its own key.
            is_action = operation not in self.creates and shape[-1:] != (HOLE,)
            if resource is not own or (names.looks_like_id(name, field.one) and (index > 0 or is_action)):
                return resource
        return None

    def namesake(self, operation: Operation, field: Field) -> Resource | None:
        """The kind that a text is called after. It is the first rival of a made-up value, if that is refused."""
        if field.place[0] not in ("body", "query"):
            return None
        own = self.creates.get(operation) or self.subject(operation)
        found = (self.named(noun, self.shapes[operation]) for noun in namesakes(field.name, field.schema))
        return next((resource for resource in found if resource and resource.creators and resource is not own), None)

    def referent(self, operation: Operation, place: Place) -> Resource | None:
        source = self.sources(operation).get(place)
        return self.resource(source.record) if isinstance(source, Record) else None

    def references(self, operation: Operation) -> dict[Field, Resource]:
        """The fields outside the path that name a record."""
        if operation not in self._references:
            pairs = ((f, self.referent(operation, f.place)) for f in self.fields(operation) if f.place[0] != "path")
            self._references[operation] = {field: resource for field, resource in pairs if resource}
        return self._references[operation]

    def nested_references(self, operation: Operation, outer: Field) -> dict[str, Resource]:
        """Those one level down, as in `{"lines": [{"product_id": 1}]}`."""
        found = {}
        for place in self.sources(operation):
            holder = tuple(key for key in place[:-1] if key != EACH)
            if holder == outer.place and (resource := self.referent(operation, place)):
                found[place[-1]] = resource
        return found

    def referents(self, operation: Operation) -> list[Resource]:
        """The resources that a request must name outside its path, at any depth."""
        if operation not in self._referents:
            required = [field for field in self.fields(operation) if field.required]
            direct = [resource for field, resource in self.references(operation).items() if field.required]
            nested = [r for field in required for r in self.nested_references(operation, field).values()]
            self._referents[operation] = direct + nested
        return list(self._referents[operation])

    def concerning(self, resource: Resource, at_any_depth: bool = False) -> list[Operation]:
        """The operations that name such a record: last in their path, as what they add to, or in their inputs."""
        if at_any_depth not in self._concerning:
            found: dict[Resource, list[Operation]] = {}
            for operation, slots in self.slots.items():
                in_path = [slot.resource for slot in slots if slot.resource is not self.creates.get(operation)]
                in_inputs = [] if self.is_read(operation) else self.referents(operation)
                for named in {*(in_path if at_any_depth else in_path[-1:]), *in_inputs}:
                    found.setdefault(named, []).append(operation)
            self._concerning[at_any_depth] = found
        return list(self._concerning[at_any_depth].get(resource, ()))

    def effect(self, operation: Operation) -> Effect:
        if operation not in self._effects:
            self._effects[operation] = Effect("read") if self.is_read(operation) else self._write_effect(operation)
        return self._effects[operation]

    def _write_effect(self, operation: Operation) -> Effect:
        refers = {}
        for place in self.sources(operation):
            resource = self.referent(operation, place)
            if resource and resource.creators and place[0] != "path":
                refers[".".join(key for key in place if key != EACH)] = resource.kind
        borrowed = [name for slot in self.slots[operation] if not slot.resource.creators for name in slot.variables]
        return Effect("create" if operation in self.creates else "change", refers, tuple(borrowed))

    def edges(self) -> Iterator[tuple[Operation, Operation, str]]:
        """Producer, consumer, and the input that passes between them."""
        for operation, slots in self.slots.items():
            needs = [(slot.resource, ", ".join(slot.variables)) for slot in slots]
            needs += [(resource, field.name) for field, resource in self.references(operation).items()]
            for resource, name in needs:
                producer = resource.creators[0] if resource.creators else resource.listing
                if producer and producer is not operation:
                    yield producer, operation, name
