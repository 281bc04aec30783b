"""The resources of a service, laid out from its paths and from the facts about what creates and what reads."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from restwright.discovery.resources import Resource, Slot
from restwright.facts import Fact, Facts
from restwright.facts.structure import CREATOR, READ
from restwright.readers import resources as reader
from restwright.readers.references import spellings
from restwright.spec import Link, Operation
from restwright.spec.model import SAFE_METHODS
from restwright.spec.shapes import HOLE, Routes, Shape, collection_of, shared_prefix, tokens
from restwright.words import noun

_CONTAINER = 50  # operations


class Layout:
    def __init__(self, operations: Iterable[Operation], facts: Facts) -> None:
        self.facts = facts
        self.operations = {operation.name: operation for operation in operations if not operation.problem}
        self.by_id = {operation.id: operation for operation in self.operations.values()}
        self.routes = Routes(self.operations.values())
        self.shapes = self.routes.shapes
        self.creates: dict[Operation, Resource] = {}
        self.resources: list[Resource] = []
        self._by_shape: dict[Shape, Resource] = {}
        self._by_kind: dict[str, Resource] = {}
        self._by_name: dict[str, list[Resource]] = defaultdict(list)
        self._children: dict[Resource | None, list[Resource]] = {}
        self._links: dict[str, list[tuple[Operation, Link]]] = defaultdict(list)
        for operation in self.shapes:
            for response in operation.responses.values():
                for link in response.links:
                    self._links[link.target].append((operation, link))
        for fact in reader.reads(self.routes):
            facts.add(fact)
        self._reads = {op for op in self.shapes if op.method in SAFE_METHODS or facts.value(READ, op.name)}
        self.slots = {operation: self._slots_of(operation) for operation in self.shapes}
        self.shown_by: dict[Operation | None, list[Resource]] = {}  # by their read, and by their list
        self._find_creators()
        self._assign_operations()

    def at(self, shape: Shape) -> dict[str, Operation]:
        return self.routes.at(shape)

    def resource(self, kind: str) -> Resource | None:
        return self._by_kind.get(kind)

    def links_to(self, operation: Operation) -> list[tuple[Operation, Link]]:
        """The links of the document that lead to an operation, each with the operation that it starts from."""
        return self._links.get(operation.name, []) + self._links.get(operation.id, [])

    def items_of(self, collection: Shape) -> Resource | None:
        return self._by_shape.get((*collection, HOLE))

    def subject(self, operation: Operation) -> Resource | None:
        """The innermost record that the path names."""
        return self.slots[operation][-1].resource if self.slots[operation] else None

    def children(self, resource: Resource) -> list[Resource]:
        return self._children.get(resource, [])

    def is_container(self, resource: Resource) -> bool:
        """Whether much of the service lies inside one such record, which is then costly to make."""
        return self._inside[resource] >= _CONTAINER

    def is_read(self, operation: Operation) -> bool:
        return operation in self._reads or operation.method in SAFE_METHODS

    def named(self, name: str, near: Shape) -> Resource | None:
        """The resource of that name, or whose name ends so, that lies closest to a path."""
        known = [resource for spelling in spellings(name) for resource in self._by_name.get(spelling, ())]
        if not known:
            known = [r for other, found in self._by_name.items() if other.endswith(f"_{name}") for r in found]
        return max(known, key=lambda r: (bool(r.creators), shared_prefix(r.shape, near), -len(r.shape)), default=None)

    def adopt(self, resource: Resource, creator: Operation, evidence: str) -> None:
        """An experiment has shown that an operation creates this resource's records."""
        self.facts.confirm(CREATOR, resource.kind, creator.name, evidence)
        earlier = self.creates.pop(creator, None)
        if earlier:  # they were taken for records without an address
            self.facts.refute(CREATOR, earlier.kind, creator.name, evidence)
            self._by_shape[earlier.shape] = resource
            self._by_name[earlier.name].remove(earlier)
        for rival in list(resource.creators):
            if self.shapes[rival] == resource.shape:  # a write to an item's address was taken for its creation
                self.facts.refute(CREATOR, resource.kind, rival.name, "It did not create one, and another did.")
                resource.creators.remove(rival)
                del self.creates[rival]
        resource.creators.insert(0, creator)
        self.creates[creator] = resource
        self._assign_operations()

    def _slots_of(self, operation: Operation) -> list[Slot]:
        shape = self.shapes[operation]
        slots: list[Slot] = []
        variables: list[str] = []
        for index, (token, template) in enumerate(tokens(operation)):
            if shape[index] != HOLE:
                continue
            variables.append(token[1:-1])
            prefix = shape[: index + 1]
            if shape[index + 1 : index + 2] == (HOLE,) and not self.at(prefix):
                continue  # a key of several values, as in /repos/{owner}/{repo}
            is_new = prefix not in self._by_shape
            if is_new:
                self._by_shape[prefix] = Resource(reader.resource_name(prefix, variables), prefix)
            resource = self._by_shape[prefix]
            slots.append(Slot(resource, variables, prefix))
            if is_new or prefix == shape:
                resource.location = template
                resource.slots = list(slots)
            variables = []
        return slots

    def _find_creators(self) -> None:
        posts = [operation for operation in self.shapes if operation.method == "POST" and not self.is_read(operation)]
        creators = reader.CreatorReader(self.routes, posts)
        addressed = list(self._by_shape.values())
        for resource in addressed:
            self._register(resource, creators.at_collection(resource.shape, len(resource.variables)))
        # Of several paths to the same records, the one at which they can be removed is their home.
        for resource in sorted(addressed, key=lambda r: ("DELETE" not in self.at(r.shape), len(r.shape))):
            if not resource.creators and self._by_shape[resource.shape] is resource:
                names = reader.names_for(resource.name, resource.variables[-1])
                known = {name: self._by_name[name][0].creators for name in names if self._by_name.get(name)}
                self._register(resource, creators.elsewhere(resource.shape, names, known))
            if not resource.creators and self._by_shape[resource.shape] is resource:
                self._by_name[resource.name].append(resource)
        for post in posts:
            shape = self.shapes[post]
            if post in self.creates or not shape or shape in self._by_shape:
                continue
            resource = Resource(noun(shape[-1]) or "record", shape)
            self._register(resource, filter(None, [creators.unaddressed(post)]))
            if resource.creators:
                self._by_shape[shape] = resource

    def _register(self, resource: Resource, proposed: Iterable[Fact]) -> None:
        for fact in proposed:
            self.facts.add(fact)
        named = (self.operations.get(fact.value) for fact in self.facts.rivals(CREATOR, resource.kind))
        creators = [operation for operation in named if operation and not self.is_read(operation)]
        if creators and creators[0] in self.creates:  # another resource's records, under a second path
            self._by_shape[resource.shape] = self.creates[creators[0]]
        elif creators:
            resource.creators = [creator for creator in creators if creator not in self.creates]
            self.creates.update(dict.fromkeys(resource.creators, resource))
            self._by_name[resource.name].append(resource)

    def _assign_operations(self) -> None:
        self.resources = list(dict.fromkeys(self._by_shape.values()))
        self._by_kind = {reader.kind_of(shape): resource for shape, resource in self._by_shape.items()}
        for slots in self.slots.values():
            for slot in slots:
                slot.resource = self._by_shape[slot.shape]
        self._inside = Counter(slot.resource for slots in self.slots.values() for slot in slots)
        self._children = defaultdict(list)
        self.shown_by = defaultdict(list)
        for resource in self.resources:
            self._describe(resource)
            self.shown_by[resource.read].append(resource)
            self.shown_by[resource.listing].append(resource)
            if resource.creators:
                self._children[resource.parent].append(resource)
        listings = {resource.listing for resource in self.resources}
        for operation, slots in self.slots.items():
            if not slots or operation in self.creates or operation in listings:
                continue
            resource, shape = slots[-1].resource, self.shapes[operation]
            is_below = slots[-1].shape == resource.shape and (shape != resource.shape or operation.method == "POST")
            is_below &= operation not in resource.updates
            if is_below and not self.items_of(shape):
                (resource.views if self.is_read(operation) else resource.actions).append(operation)

    def _describe(self, resource: Resource) -> None:
        here = self.at(resource.shape) if resource.location else {}
        resource.read = here.get("GET")
        resource.delete = here.get("DELETE")
        resource.updates = [here[method] for method in ("PATCH", "PUT") if method in here and here[method].body]
        post = here.get("POST")
        if (
            post
            and not resource.updates
            and post not in self.creates
            and reader.writes_fields_shown(post, resource.read)
        ):
            resource.updates.append(post)
        resource.actions = []
        resource.views = []
        homes = [collection_of(resource.shape), *(self.shapes[c] for c in resource.creators if c.method == "POST")]
        lists = (self.at(home).get("GET") for home in homes if home != resource.shape or not resource.location)
        resource.listing = next(filter(None, lists), None)
        outer = self.slots[resource.creators[0]] if resource.creators else resource.slots
        resource.parent = next((slot.resource for slot in reversed(outer) if slot.resource is not resource), None)
