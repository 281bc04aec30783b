"""Which operations create records, and which POSTs only read, from paths and schemas."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from restwright.facts import Fact, Origin
from restwright.facts.structure import CREATOR, READ
from restwright.readers.lists import documents_a_list
from restwright.readers.names import ENVELOPES, KEY_WORDS, is_plural, looks_like_id
from restwright.spec import Operation, Schema
from restwright.spec.shapes import HOLE, Routes, Shape, collection_of, shared_prefix
from restwright.words import mentions, noun, singular, vocabulary, words

CLOSING_VERBS = ("delete", "remove", "archive", "cancel", "return", "close")
_SEARCHES = vocabulary("search filter query count paginate lookup find list get")
_CHANGES = vocabulary(
    "and or replace purge delete clear reset remove update rebuild flush import save set kill cancel execute"
)
_CREATING_VERBS = ("add", "create", "new")
_BULK = vocabulary("bulk batch import")
_LOGINS = vocabulary("login signin authenticate")
_PROFILE = re.compile(r"/(me|user|whoami|profile|account|(users?|accounts?|auth)/(me|self|current))/?$")
_WIPES = re.compile("clear|reset|drop|purge|delete|truncate")
_LEAST_SHARED_FIELDS = 3  # with fewer, two unnamed schemas may be alike by chance


def kind_of(shape: Shape) -> str:
    return "/" + "/".join(shape)


def resource_name(shape: Shape, variables: list[str]) -> str:
    """`/pets/{id}` and `/pets/by-name/{name}` are both about a pet."""
    static = [token for token in shape if token != HOLE and not set(words(token)) <= KEY_WORDS | {"by"}]
    if len(static) > 1 and static[-1] == variables[-1] and shape[-3] != HOLE:  # /limits/tag/{tag}
        static.pop()
    return noun(static[-1] if static else variables[-1]) or "record"


def shows_the_caller(operation: Operation) -> bool:
    return operation.method == "GET" and not operation.variables and bool(_PROFILE.search(operation.path))


def may_wipe(operation: Operation) -> bool:
    return operation.method == "DELETE" or bool(_WIPES.search(operation.path))


def reads(routes: Routes) -> Iterator[Fact]:
    """POSTs that are named as searches. The name must be nothing else, or the answer must be a list or a count."""
    for operation, shape in routes.shapes.items():
        if operation.method != "POST" or not shape or "201" in operation.responses or routes.has_items(shape):
            continue
        name = words(shape[-1])
        if not name or not _CHANGES.isdisjoint(name) or not (name[0] in _SEARCHES or name[-1] == "search"):
            continue
        if documents_a_list(operation) or operation.returns.type == "integer":
            yield Fact(READ, operation.name, True, "schema", "It is named as a search, and answers with matches.")
        elif len(name) == 1:
            yield Fact(READ, operation.name, True, "name", f"Its path ends in {shape[-1]}.")


class CreatorReader:
    """Proposes a creation only where the document gives evidence: a list or an item there, a 201, or a key."""

    def __init__(self, routes: Routes, posts: list[Operation]) -> None:
        """`posts` are the POSTs that are not reads."""
        self._routes = routes
        self._posts = dict.fromkeys(posts)
        self._by_noun: dict[str, list[Operation]] = defaultdict(list)
        self._by_answer: dict[frozenset[str], list[Operation]] = defaultdict(list)
        for post in posts:
            shape = routes.shapes[post]
            if not shape or shape[-1] == HOLE:
                continue
            if _takes_one_record(post) and (is_plural(shape[-1]) or "201" in post.responses):
                self._by_noun[noun(shape[-1])].append(post)
            self._by_answer[_fields_shown(post.returns)].append(post)

    def at_collection(self, item: Shape, key_length: int) -> Iterator[Fact]:
        collection = item[:-key_length]
        if self._routes.at(item).keys() == {"POST"} and not self._routes.goes_on(item):
            return  # the same action with an argument, and no record
        for shape in (collection, *((*collection, verb) for verb in _CREATING_VERBS)):
            post = self._routes.at(shape).get("POST")
            if post in self._posts and post and _takes_one_record(post):
                yield _creates(post, item, "schema", "It is a POST to their collection.")
        named = self._routes.at(item).get("POST")
        if named and "201" in named.responses and "POST" in self._routes.at(collection):
            yield _creates(named, item, "schema", "It answers 201 at an address that the client chooses.")

    def elsewhere(self, item: Shape, names: list[str], known: Mapping[str, list[Operation]]) -> list[Fact]:
        """The creators of items whose collection takes no single record. `known` has those of other resources."""
        here = self._routes.at(item)
        collection = self._routes.at(collection_of(item))
        beside_selector = self._routes.at(item[:-2]).get("POST") if len(item) > 2 else None
        if beside_selector in self._posts and beside_selector and words(item[-2]) in (("id",), ("by", "id")):
            return [_creates(beside_selector, item, "schema", "It is a POST to their collection.")]
        write = here.get("POST") or here.get("PUT")
        upsert = collection.get("PUT")
        if not write and upsert and _takes_one_record(upsert) and _says_it_creates(upsert):
            return [_creates(upsert, item, "phrase", "It is a PUT to their collection that is said to create.")]
        is_named_elsewhere = any(name in known for name in names)
        shown = _fields_shown(here["GET"].returns) if "GET" in here else frozenset()
        namesakes = self._outside(item, self._by_noun.get(names[0], []))
        is_made_elsewhere = bool(shown) and any(_fields_shown(post.returns) == shown for post in namesakes)
        is_update = write is not None and is_made_elsewhere and not _says_it_creates(write)
        if write and (write.body or not is_named_elsewhere) and _chooses_key(write, here) and not is_update:
            return [_creates(write, item, "schema", "It writes to an address that the client chooses.")]
        for name in names:
            posts = self._outside(item, self._by_noun.get(name, [])) or known.get(name, [])[:1]
            if posts:
                return [_creates(post, item, "name", f"Its path is named after {name} records.") for post in posts[:3]]
        if len(shown) >= _LEAST_SHARED_FIELDS:
            posts = self._outside(item, self._by_answer.get(shown, []))
            if posts:
                return [_creates(post, item, "schema", "It answers with such a record.") for post in posts[:3]]
        batch = collection.get("POST")
        if batch in self._posts and batch and not _takes_one_record(batch):
            return [_creates(batch, item, "schema", "It takes a list of records at their collection.")]
        return []

    def unaddressed(self, post: Operation) -> Fact | None:
        """For a collection whose items have no path of their own."""
        shape = self._routes.shapes[post]
        if not shape or shape[-1] == HOLE or self._routes.has_items(shape):
            return None
        if not _takes_one_record(post) or mentions(shape[-1], _BULK):
            return None
        listing = self._routes.at(shape).get("GET")
        if listing and documents_a_list(post) and post.returns.name == listing.returns.name != "":
            return None  # it answers as the list does, so it is a search
        if listing and (is_plural(shape[-1]) or documents_a_list(listing)):
            return _creates(post, shape, "schema", "There is a list at the same path.")
        if HOLE in shape or mentions(shape[-1], _LOGINS):  # some generators give every POST a 201
            return None
        if "201" in post.responses:
            return _creates(post, shape, "schema", "It is documented to answer 201.")
        has_key = any(looks_like_id(name, Schema()) for name in _fields_shown(post.returns))
        if has_key and is_plural(shape[-1]):
            return _creates(post, shape, "schema", "Its answer has a key.")
        return None

    def _outside(self, item: Shape, posts: list[Operation]) -> list[Operation]:
        """Those that do not need such an item themselves, the nearest first."""
        shapes = self._routes.shapes
        outside = [post for post in posts if shared_prefix(shapes[post], item) < len(item)]
        return sorted(outside, key=lambda post: (-shared_prefix(shapes[post], item), len(shapes[post])))


def names_for(name: str, variable: str) -> list[str]:
    """What a resource may be called elsewhere: by its own name, or by that of its key, as in `/x/{petId}`."""
    stem = "_".join(word for word in map(singular, words(variable)) if word not in KEY_WORDS)
    return [name, stem] if stem else [name]


def writes_fields_shown(post: Operation, read: Operation | None) -> bool:
    """Whether a POST to a record's own address is its update: the body is made of the record's fields."""
    written = post.body.schema.properties.keys() if post.body else set()
    shown = _fields_shown(read.returns) if read else frozenset()
    return len(written & shown) * 2 > len(written)


def record_schema(schema: Schema) -> Schema:
    """The record in the schema of an answer, out of its envelope or list."""
    if schema.type == "array":
        return schema.items
    for name, child in schema.properties.items():
        if name in ENVELOPES and child.properties:
            return child
    return schema


def _fields_shown(schema: Schema) -> frozenset[str]:
    return frozenset(record_schema(schema).properties)


def _creates(operation: Operation, shape: Shape, origin: Origin, evidence: str) -> Fact:
    return Fact(CREATOR, kind_of(shape), operation.name, origin, evidence)


def _takes_one_record(operation: Operation) -> bool:
    schema = operation.body.schema if operation.body else Schema()
    return (schema.variants[0] if schema.variants else schema).type != "array"


def _says_it_creates(operation: Operation) -> bool:
    return "201" in operation.responses or "creat" in operation.prose.lower()


def _chooses_key(write: Operation, siblings: dict[str, Operation]) -> bool:
    """Whether a write to an item's own address may create it."""
    if siblings.keys().isdisjoint({"GET", "DELETE"}) and "201" not in write.responses:
        return False
    key = write.parameter("path", write.variables[-1])
    is_named = key is not None and key.schema.type != "integer"
    may_be_absent = "DELETE" in siblings or "404" not in write.responses
    return _says_it_creates(write) or (is_named and may_be_absent)
