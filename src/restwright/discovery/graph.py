"""Resources, and which operation needs which, inferred from paths, schemas and names. Sends nothing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from restwright.config import Hints
from restwright.discovery.fields import Field, body_schema, fields_of, hint_for
from restwright.discovery.shapes import HOLE, Shape, collection_of, shape_of, shared_prefix, tokens
from restwright.facts import Facts
from restwright.scenario import Effect
from restwright.spec import Operation, Schema
from restwright.spec.model import SAFE_METHODS
from restwright.words import mentions, noun, singular, snake, vocabulary, words

T = TypeVar("T")
KEY_WORDS = vocabulary("id uuid guid key slug name number code")
ADDRESSES = ("url", "self", "href", "uri")  # fields in which a record shows its own address
_SEARCHES = vocabulary("search filter query count paginate lookup find list get")
_CHANGES = vocabulary(
    "and replace purge delete clear reset remove update rebuild flush import save set kill cancel execute"
)
_CREATES = vocabulary("create new add")
_CLOSES = ("delete", "remove", "archive", "cancel", "return", "close")
_ABBREVIATIONS = {"organization": "org", "organisation": "org", "repository": "repo", "application": "app"}
_AMOUNTS = vocabulary(
    "page rating score vote version revision level priority rank limit quota count size amount price fee discount tax "
    "quantity stock inventory weight balance budget credit deposit payment bid year month week day"
)
_BULK = vocabulary("bulk batch import")


@dataclass(eq=False)
class Resource:
    name: str
    shape: Shape  # of one item; that of the collection if items have no address
    location: str = ""  # the path template of one item
    slots: list[Slot] = field(default_factory=list)  # those of the location, its own last
    creators: list[Operation] = field(default_factory=list)
    read: Operation | None = None
    listing: Operation | None = None
    delete: Operation | None = None
    updates: list[Operation] = field(default_factory=list)
    actions: list[Operation] = field(default_factory=list)  # other writes below one item
    views: list[Operation] = field(default_factory=list)  # other reads below one item
    parent: Resource | None = None

    @property
    def kind(self) -> str:
        return "/" + "/".join(self.shape)

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @property
    def ancestors(self) -> list[Resource]:
        found: list[Resource] = []
        while (parent := (found[-1] if found else self).parent) and parent not in found:
            found.append(parent)
        return found

    def parents_in(self, records: Mapping[Resource, T]) -> dict[Resource, T]:
        """Those of the records that an item of this resource lives under."""
        ancestors = self.ancestors
        return {resource: record for resource, record in records.items() if resource in ancestors}

    @property
    def address_field(self) -> str | None:
        """The field in which the document says that an item shows its own address."""
        shown = self.read.returns.properties if self.read else {}
        return next((name for name in ADDRESSES if name in shown and shown[name].get("readOnly")), None)

    @property
    def closer(self) -> Operation | None:
        """What removes an item, or else the action that comes nearest."""
        plain = [a for a in self.actions if not a.body_required and len(shape_of(a)) == len(self.shape) + 1]
        return self.delete or next((a for verb in _CLOSES for a in plain if shape_of(a)[-1] == verb), None)

    def __repr__(self) -> str:
        return f"<{self.name} {self.kind}>"


@dataclass
class Slot:
    """The variables of a path that together name one record."""

    resource: Resource
    variables: list[str]
    shape: Shape


class Graph:
    def __init__(self, operations: Iterable[Operation], hints: Hints | None = None) -> None:
        self.facts = Facts()
        self.hints = hints or Hints()
        self.operations = {operation.name: operation for operation in operations if not operation.problem}
        self.by_id = {operation.id: operation for operation in self.operations.values()}
        self.shapes = {operation: shape_of(operation) for operation in self.operations.values()}
        self.slots: dict[Operation, list[Slot]] = {}
        self.creates: dict[Operation, Resource] = {}
        self._at: dict[Shape, dict[str, Operation]] = defaultdict(dict)
        self._by_shape: dict[Shape, Resource] = {}
        self._by_name: dict[str, list[Resource]] = defaultdict(list)
        self._fields: dict[Operation, list[Field]] = {}
        self._nested: dict[Field, dict[str, Resource]] = {}
        self._references: dict[Operation, dict[Field, Resource]] = {}
        for operation, shape in self.shapes.items():
            self._at[shape].setdefault(operation.method, operation)
        for operation in self.shapes:
            self.slots[operation] = list(self._slots_of(operation))
        self._find_creators()
        self._find_unaddressed()
        self.resources = list(dict.fromkeys(self._by_shape.values()))
        self._assign_operations()

    def at(self, shape: Shape) -> dict[str, Operation]:
        return self._at.get(shape, {})

    def fields(self, operation: Operation) -> list[Field]:
        if operation not in self._fields:
            self._fields[operation] = fields_of(operation, self.hints)
        return self._fields[operation]

    def subject(self, operation: Operation) -> Resource | None:
        """The innermost record that the path names."""
        return self.slots[operation][-1].resource if self.slots[operation] else None

    def children(self, resource: Resource) -> list[Resource]:
        return [other for other in self.resources if other.parent is resource and other.creators]

    def is_read(self, operation: Operation) -> bool:
        if operation.method in SAFE_METHODS or operation.name in self.hints.reads:
            return True
        last = words(self.shapes[operation][-1]) if self.shapes[operation] else ()
        searches = bool(last) and (last[0] in _SEARCHES or last[-1] == "search") and "201" not in operation.responses
        searches = searches and _CHANGES.isdisjoint(last) and "or" not in last
        return operation.method == "POST" and searches and (*self.shapes[operation], HOLE) not in self._by_shape

    def references(self, operation: Operation) -> dict[Field, Resource]:
        """The inputs outside the path that name a record."""
        if operation not in self._references:
            pairs = (
                (f, self._referent(operation, f)) for f in self.fields(operation) if f.place[0] in ("body", "query")
            )
            self._references[operation] = {f: resource for f, resource in pairs if resource}
        return self._references[operation]

    def effect(self, operation: Operation) -> Effect:
        if self.is_read(operation):
            return Effect("read")
        refers = {".".join(f.place): r.kind for f, r in self.references(operation).items() if r.creators}
        for outer in self.fields(operation):  # references one level down, as in {"lines": [{"product_id": 1}]}
            for inner, resource in self.nested_references(operation, outer).items():
                refers[".".join((*outer.place, inner))] = resource.kind
        borrowed = tuple(
            name for slot in self.slots[operation] if not slot.resource.creators for name in slot.variables
        )
        return Effect("create" if operation in self.creates else "change", refers, borrowed)

    def nested_references(self, operation: Operation, outer: Field) -> dict[str, Resource]:
        if outer in self._nested:
            return self._nested[outer]
        schema = outer.schema.items if outer.schema.type == "array" else outer.schema
        found = self._nested[outer] = {}
        for name, child in schema.properties.items():
            inner = Field((*outer.place, f"{outer.name}_id" if name == "id" else name), child)
            if inner.looks_like_id and (resource := self._referent(operation, inner)) and resource.creators:
                found[name] = resource
        return found

    def referents(self, operation: Operation) -> list[Resource]:
        """The resources that a request must name outside its path, at any depth."""
        required = [f for f in self.fields(operation) if f.required]
        nested = [resource for f in required for resource in self.nested_references(operation, f).values()]
        return [*(resource for f, resource in self.references(operation).items() if f.required), *nested]

    def edges(self) -> Iterator[tuple[Operation, Operation, str]]:
        """Producer, consumer, and the input that passes between them."""
        for operation, slots in self.slots.items():
            needs = [(slot.resource, ", ".join(slot.variables)) for slot in slots]
            for resource, name in needs + [(r, f.name) for f, r in self.references(operation).items()]:
                producer = resource.creators[0] if resource.creators else resource.listing
                if producer and producer is not operation:
                    yield producer, operation, name

    def named(self, name: str, near: Shape) -> Resource | None:
        """The resource of that name, or whose name ends so, that lies closest to a path."""
        known = self._by_name.get(name) or self._by_name.get(_ABBREVIATIONS.get(name, ""))
        known = known or [r for other, found in self._by_name.items() if other.endswith(f"_{name}") for r in found]
        return max(known, key=lambda r: (bool(r.creators), shared_prefix(r.shape, near), -len(r.shape)), default=None)

    def _referent(self, operation: Operation, input: Field) -> Resource | None:
        if creator := self.operations.get(hint_for(self.hints.references, operation, input.name) or ""):
            return self.creates.get(creator)
        schema = input.schema.items if input.schema.type == "array" else input.schema
        parts, shape = [singular(word) for word in words(input.name)], self.shapes[operation]
        if schema.type not in ("string", "integer", "number") or schema.enum or not parts:
            return None
        own = self.creates.get(operation) or self.subject(operation)
        if parts == ["id"]:  # PUT /pets, with the id in the body
            whole = self._by_shape.get((*shape, HOLE))
            return whole if operation.method in ("PUT", "PATCH", "DELETE") else None
        keyed = parts[-1] in KEY_WORDS and len(parts) > 1
        stem = parts[:-1] if keyed else parts
        if stem[0] in ("external", "remote", "upstream"):  # the key of a record in another system
            return None
        if stem == ["parent"] and (keyed or schema.type == "integer"):
            return own
        said_to_be_id = schema.type == "integer" and mentions(input.description, {"id", "ids"})
        if not (keyed or said_to_be_id or schema.get("format") == "uuid" or _may_be_a_bare_key(input, schema)):
            return None
        for start in range(len(stem)):  # `source_account_id` names an account
            resource = self.named("_".join(stem[start:]), shape) if keyed or not start else None
            # In an action on one wallet, `wallet_id` is another wallet. In a creation or an update it is its own key.
            other = start > 0 or (operation not in self.creates and shape[-1:] != (HOLE,))
            if resource and schema.get("format") == "uri" and not resource.address_field:
                return None
            if resource and (resource is not own or (input.looks_like_id and other)):
                return resource
        return None

    def _slots_of(self, operation: Operation) -> Iterator[Slot]:
        shape, slots = self.shapes[operation], list[Slot]()
        variables: list[str] = []
        for index, (token, template) in enumerate(tokens(operation)):
            if shape[index] != HOLE:
                continue
            variables.append(token[1:-1])
            prefix = shape[: index + 1]
            if shape[index + 1 : index + 2] == (HOLE,) and prefix not in self._at:
                continue  # a key of several values, as in /repos/{owner}/{repo}
            if is_new := prefix not in self._by_shape:
                self._by_shape[prefix] = Resource(_name_of(prefix, variables), prefix, template)
            slots.append(Slot(self._by_shape[prefix], variables, prefix))
            if is_new or prefix == shape:
                self._by_shape[prefix].location, self._by_shape[prefix].slots = template, list(slots)
            variables = []
        yield from slots

    def _find_creators(self) -> None:
        for resource in self._by_shape.values():
            collection = resource.shape[: -len(resource.slots[-1].variables)]
            shapes = [collection, *((*collection, verb) for verb in sorted(_CREATES))]
            posts = [post for shape in shapes if (post := self.at(shape).get("POST")) and _takes_one_record(post)]
            self._register(resource, [post for post in posts if not self.is_read(post) and post not in self.creates])
        posts = [op for op in self.shapes if op.method == "POST" and self.shapes[op][-1:] not in ((HOLE,), ())]
        index = defaultdict(list)
        for post in posts:
            plural = noun(self.shapes[post][-1]) != snake(self.shapes[post][-1])
            if (plural or "201" in post.responses) and not self.is_read(post) and _takes_one_record(post):
                index[noun(self.shapes[post][-1])].append(post)
        for resource in sorted(self._by_shape.values(), key=lambda r: len(r.shape)):
            if not resource.creators:
                self._find_other_creator(resource, index)
        for slot in (slot for slots in self.slots.values() for slot in slots):
            slot.resource = self._by_shape[slot.shape]

    def _find_other_creator(self, resource: Resource, posts: dict[str, list[Operation]]) -> None:
        """Its items may be made at their own address, made elsewhere, or be another resource's under a second path."""
        here = self.at(resource.shape)
        write = here.get("POST") or here.get("PUT")
        upsert = self.at(collection_of(resource.shape)).get("PUT")
        if (
            not write
            and upsert
            and _takes_one_record(upsert)
            and ("201" in upsert.responses or "creat" in upsert.prose.lower())
        ):
            self._register(resource, [upsert])
            return
        stem = "_".join(w for w in map(singular, words(resource.slots[-1].variables[-1])) if w not in KEY_WORDS)
        names = [name for name in (resource.name, stem) if name]
        if write and (write.body or not any(self._by_name.get(name) for name in names)) and _chooses_key(write, here):
            self._register(resource, [write])
            return
        for name in names:
            elsewhere = [p for p in posts.get(name, ()) if all(s.resource is not resource for s in self.slots[p])]
            elsewhere.sort(key=lambda p: (-shared_prefix(self.shapes[p], resource.shape), len(self.shapes[p])))
            twin = self.creates.get(elsewhere[0]) if elsewhere else next(iter(self._by_name.get(name, ())), None)
            if twin and twin.creators:
                self._by_shape[resource.shape] = twin
                return
            if elsewhere:
                self._register(resource, [post for post in elsewhere if post not in self.creates][:3])
                return
        self._by_name[resource.name].append(resource)

    def _find_unaddressed(self) -> None:
        """Collections whose items have no path of their own."""
        for operation, shape in self.shapes.items():
            if operation.method != "POST" or operation in self.creates or self.is_read(operation) or not shape:
                continue
            plural = noun(shape[-1]) != snake(shape[-1]) and _takes_one_record(operation)
            at_top = all(re.fullmatch(r"api|rest|v[\d.]+", token) for token in shape[:-1]) and len(words(shape[-1])) < 3
            adds = "GET" in self.at(shape) or (not self.slots[operation] and (at_top or "201" in operation.responses))
            if plural and adds and not mentions(shape[-1], _BULK) and (*shape, HOLE) not in self._by_shape:
                self._by_shape[shape] = Resource(noun(shape[-1]), shape)
                self._register(self._by_shape[shape], [operation])

    def _register(self, resource: Resource, creators: list[Operation]) -> None:
        if creators:
            resource.creators = creators
            self.creates.update(dict.fromkeys(creators, resource))
            self._by_name[resource.name].append(resource)

    def _assign_operations(self) -> None:
        for resource in self.resources:
            here = self.at(resource.shape) if resource.location else {}
            resource.read, resource.delete = here.get("GET"), here.get("DELETE")
            resource.updates = [here[method] for method in ("PATCH", "PUT") if method in here and here[method].body]
            homes = [collection_of(resource.shape), *(self.shapes[c] for c in resource.creators if c.method == "POST")]
            resource.listing = next(
                (
                    self.at(home)["GET"]
                    for home in homes
                    if home != resource.shape or not resource.location
                    if "GET" in self.at(home)
                ),
                None,
            )
            outer = self.slots[resource.creators[0]] if resource.creators else resource.slots
            resource.parent = next((slot.resource for slot in reversed(outer) if slot.resource is not resource), None)
        listings = {resource.listing for resource in self.resources}
        for operation, slots in self.slots.items():
            if slots and operation not in self.creates and operation not in listings:
                resource, shape = slots[-1].resource, self.shapes[operation]
                below = slots[-1].shape == resource.shape and (shape != resource.shape or operation.method == "POST")
                if below and (*shape, HOLE) not in self._by_shape:
                    (resource.views if self.is_read(operation) else resource.actions).append(operation)


def _name_of(shape: Shape, variables: list[str]) -> str:
    """`/pets/{id}` and `/pets/by-name/{name}` are both about a pet."""
    static = [token for token in shape if token != HOLE and not set(words(token)) <= KEY_WORDS | {"by"}]
    if len(static) > 1 and static[-1] == variables[-1] and shape[-3] != HOLE:  # /limits/tag/{tag}
        static.pop()
    return (noun(static[-1]) if static else noun(variables[-1])) or "record"


def _may_be_a_bare_key(input: Field, one: Schema) -> bool:
    """`author: 7` and `tags: [3]` may name records, by key or by address. `seats: 2` and `rating: 5` are amounts."""
    is_plural = noun(input.name) != snake(input.name)
    is_amount = mentions(input.name, _AMOUNTS) or one.get("maximum", 2**31) < 2**31 - 1 or one.get("default")
    fits = one.get("format") == "uri" or (one.type == "integer" and not is_amount)
    return fits and is_plural == (input.schema.type == "array")


def _takes_one_record(operation: Operation) -> bool:
    return body_schema(operation).type != "array"


def _chooses_key(write: Operation, siblings: dict[str, Operation]) -> bool:
    """Whether a write to an item's own address may create it."""
    key = write.parameter("path", write.variables[-1])
    named = bool(key and key.schema.type != "integer") and ("DELETE" in siblings or "404" not in write.responses)
    return "201" in write.responses or named or "creat" in write.prose.lower()
