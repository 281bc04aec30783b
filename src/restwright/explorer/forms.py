"""What the explorer needs to know of each operation, worked out once and again whenever discovery has learned more."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from restwright.discovery import Client, Field, Resource
from restwright.discovery.fields import parts_of
from restwright.discovery.places import EACH
from restwright.explorer.intents import Place
from restwright.probes.writing import is_data
from restwright.readers.attributes import holds_the_fields
from restwright.scenario import MISSING
from restwright.spec import Operation
from restwright.words import snake


@dataclass(eq=False)
class Form:
    operation: Operation
    is_read: bool
    creates: Resource | None
    subject: Resource | None  # the kind of record that it acts on
    home: Resource | None  # the kind of record that its inputs describe
    path: list[Resource]  # the kinds in its path that the run can create, the outermost first
    keys: set[Place]  # the variables that name those
    fields: dict[Place, Field]
    data: list[Field]  # the inputs whose values are the client's to choose
    references: dict[Place, Resource]  # inputs that name a record of a kind that the run can create
    inner_references: dict[Place, dict[str, Resource]]  # the same, for the fields of objects in an input
    borrowed: list[Field]  # optional inputs whose values discovery takes from answers
    switches: list[Field]  # parameters that take one of a few values

    @property
    def is_update(self) -> bool:
        if self.subject is None or self.is_read:
            return False
        if self.operation in self.subject.updates:
            return True
        if not self.path:
            return self.operation.method in ("PUT", "PATCH")
        is_at_its_address = self.subject.read is not None and self.operation.path == self.subject.read.path
        return is_at_its_address and self.operation.method == "POST" and bool(self.data) and not self.creates

    @property
    def is_deletion(self) -> bool:
        return self.subject is not None and self.operation is self.subject.delete

    @property
    def is_action(self) -> bool:
        return not (self.is_read or self.creates or self.is_update or self.is_deletion)

    @cached_property
    def needs(self) -> list[Resource]:
        inner = [resource for found in self.inner_references.values() for resource in found.values()]
        return list(dict.fromkeys([*self.path[-1:], *self.references.values(), *inner]))


class Forms:
    def __init__(self, client: Client, operations: Iterable[Operation]) -> None:
        self._client, self._graph = client, client.graph
        self.operations = list(operations)
        self._forms: dict[Operation, Form] = {}
        self._about: dict[Resource, list[Form]] | None = None
        self._overviews: list[Form] | None = None

    def forget(self) -> None:
        self._forms.clear()
        self._about = self._overviews = None

    def of(self, operation: Operation) -> Form:
        if operation not in self._forms:
            self._forms[operation] = self._describe(operation)
        return self._forms[operation]

    def about(self, resource: Resource) -> list[Form]:
        """The operations that name a record of this kind, or make one."""
        if self._about is None:
            self._about = defaultdict(list)
            for form in map(self.of, self.operations):
                for kind in dict.fromkeys([*form.needs, *filter(None, [form.creates])]):
                    self._about[kind].append(form)
        return self._about.get(resource, [])

    def overviews(self) -> list[Form]:
        """The reads whose paths name no record."""
        if self._overviews is None:
            self._overviews = [form for form in map(self.of, self.operations) if form.is_read and not form.subject]
        return self._overviews

    def choices(self, resource: Resource) -> list[str]:
        """The fields in which a client picks one of a few values for a record."""
        inputs = [field for creator in resource.creators[:1] for field in self.of(creator).data]
        return [field.name for field in inputs if field.schema.enum or field.schema.type == "boolean"][:6]

    def _describe(self, operation: Operation) -> Form:
        graph = self._graph
        creates = graph.creates.get(operation)
        fields = {field.place: field for field in self._inputs(operation) if graph.fixed(operation, field) is MISSING}
        sourced = graph.sources(operation).keys() & fields.keys()
        data = [field for field in fields.values() if is_data(self._client, operation, field)]
        if operation.body and graph.body(operation).type == "array":
            data = [Field(("body",), graph.body(operation), required=True)]
            fields[("body",)] = data[0]
        home = creates or self._collection(operation) or graph.subject(operation)
        named = {
            field.place: resource for field, resource in graph.references(operation).items() if field.place in fields
        }
        for field, resource in self._deep_references(operation).items():
            fields[field.place], named[field.place] = field, resource
            data = [outer for outer in data if outer.place != field.place[: len(outer.place)]]
        inner = {place: dict(graph.nested_references(operation, field)) for place, field in fields.items()}
        if home and not creates and home is not graph.subject(operation):
            _name_members(home, fields, named, inner)
        references = {place: resource for place, resource in named.items() if resource.creators}
        slots = [slot for slot in graph.slots[operation] if slot.resource.creators and slot.resource is not creates]
        return Form(
            operation,
            graph.is_read(operation),
            creates,
            graph.subject(operation) or references.get(("body", "id")),
            home,
            [slot.resource for slot in slots],
            {("path", name) for slot in slots for name in slot.variables},
            fields,
            [field for field in data if field.place not in named and not inner[field.place]],
            references,
            {place: found for place, found in inner.items() if found},
            [f for place, f in fields.items() if place in sourced and place not in references and not f.required],
            [f for place, f in fields.items() if place[0] == "query" and (f.schema.enum or f.schema.type == "boolean")],
        )

    def _inputs(self, operation: Operation) -> Iterator[Field]:
        """The attributes of a resource object count one by one."""
        fields = self._graph.fields(operation)
        members = {field.name for field in fields if field.in_body}
        for field in fields:
            if field.in_body and holds_the_fields(field.name, members):
                yield from parts_of(field.place, field.schema)
            else:
                yield field

    def _deep_references(self, operation: Operation) -> dict[Field, Resource]:
        """Required ones that lie several objects deep, as in `{"links": {"owner": {"id": 1}}}`."""
        graph, found = self._graph, {}
        inputs = graph.inputs(operation)
        for outer in filter(lambda field: field.required, graph.fields(operation)):
            for place in graph.sources(operation):
                is_deep = place[: len(outer.place)] == outer.place and len(place) > len(outer.place) + 1
                resource = graph.referent(operation, place) if is_deep and EACH not in place else None
                if resource and place in inputs and inputs[place].required:
                    found[inputs[place]] = resource
        return found

    def _collection(self, operation: Operation) -> Resource | None:
        """The resource of an operation on a whole collection, such as `POST /pets/import`."""
        shape = self._graph.shapes[operation]
        for collection in (shape, shape[:-1]):
            creator = self._graph.at(collection).get("POST")
            if creator in self._graph.creates and "{}" not in shape[len(collection) :]:
                return self._graph.creates[creator]
        return None


def _name_members(
    home: Resource, fields: dict[Place, Field], named: dict[Place, Resource], inner: dict[Place, dict[str, Resource]]
) -> None:
    """In an operation on a collection, a bare `ids` or an item's `id` names members of it."""
    for place, field in fields.items():
        if field.schema.type != "array":
            continue
        if snake(field.name) == "ids":
            named.setdefault(place, home)
        elif "id" in field.schema.items.required:
            inner[place].setdefault("id", home)
