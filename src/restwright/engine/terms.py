"""The guard's view of the document."""

from functools import lru_cache
from typing import Any

from restwright.discovery import Graph, Resource
from restwright.discovery.places import EACH
from restwright.readers import dangers
from restwright.runner.content import leaves
from restwright.runner.selection import Place
from restwright.spec.shapes import HOLE
from restwright.words import noun

_MAX_INPUTS = 4096  # a fuzzer can make up names without end


class Terms:
    """What the document states is read once. What the graph believes may change, so it is asked each time."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._inputs = lru_cache(_MAX_INPUTS)(self._read_input)
        operations = graph.operations.items()
        writes = [(name, operation) for name, operation in operations if operation.method != "GET"]
        self._upserting = {name for name, operation in writes if dangers.says_it_upserts(operation)}
        self._wiping = {name for name, operation in writes if dangers.says_it_wipes(operation)}

    def input(self, operation: str, place: Place) -> dangers.Input:
        return self._inputs(operation, place)

    def _read_input(self, name: str, place: Place) -> dangers.Input:
        operation = self._graph.operations.get(name)
        return dangers.read_input(operation, place) if operation else dangers.Input()

    def is_given(self, operation: str, place: Place, value: Any) -> bool:
        known = self._graph.operations.get(operation)
        if known is None:
            return False
        fields = (field for field in self._graph.fields(known) if place[: len(field.place)] == field.place)
        return any(value in leaves(self._graph.fixed(known, field)) for field in fields)

    def borrows(self, operation: str, place: Place) -> bool:
        return self._borrowed(operation, place) is not None or bool(self._catalogue(operation, place))

    def captures(self, operation: str, place: Place) -> bool:
        borrowed, catalogue = self._borrowed(operation, place), self._catalogue(operation, place)
        if borrowed is None and not catalogue:
            return False
        known = self._graph.operations[operation]
        holders = [slot.resource for slot in self._graph.slots[known]] + [self._graph.creates.get(known)]
        if borrowed is None:
            return any(holder and holder.delete and dangers.takes_along(holder.delete, catalogue) for holder in holders)
        # In /rooms/{room}/devices/{device} the last part is a kind of its own, so the devices are found by name.
        kinds = [kind for kind in self._graph.resources if kind.name == borrowed.name]
        return any(_would_hold(holder, kind) for holder in holders if holder and holder.creators for kind in kinds)

    def _borrowed(self, operation: str, place: Place) -> Resource | None:
        known = self._graph.operations.get(operation)
        if known is None:
            return None
        if place[0] == "path":
            kinds = [slot.resource for slot in self._graph.slots[known] if place[1] in slot.variables]
        else:
            places = [known_place for known_place in self._graph.sources(known) if _without_lists(known_place) == place]
            kinds = [kind for kind in (self._graph.referent(known, found) for found in places) if kind]
        return next((kind for kind in kinds if not kind.creators), None)

    def _catalogue(self, operation: str, place: Place) -> str:
        """What the items are called, if the input comes from a list of things that no operation creates."""
        graph, known = self._graph, self._graph.operations.get(operation)
        if known is None or place[0] != "body":
            return ""
        for field in graph.fields(known):
            name = noun(field.name).removesuffix("_id")
            if field.place == place and not any(kind.creators and kind.name == name for kind in graph.resources):
                shapes = [shape for shape in graph.shapes.values() if shape and noun(shape[-1]) == name]
                if shapes and all(HOLE not in shape and graph.at(shape).keys() == {"GET"} for shape in shapes):
                    return name
        return ""

    def kind_made(self, operation: str) -> str:
        known = self._graph.operations.get(operation)
        resource = self._graph.creates.get(known) if known else None
        return resource.kind if resource else ""

    def can_undo(self, operation: str) -> bool:
        known = self._graph.operations.get(operation)
        resource = self._graph.creates.get(known) if known else None
        return resource is not None and resource.delete is not None

    def may_upsert(self, operation: str) -> bool:
        known = self._graph.operations.get(operation)
        return known is not None and dangers.may_upsert(known)

    def upserts(self, operation: str) -> bool:
        return operation in self._upserting

    def wipes(self, operation: str) -> bool:
        return operation in self._wiping

    def redirects(self, operation: str) -> bool:
        known = self._graph.operations.get(operation)
        return known is not None and "303" in known.responses

    def shows_creatable(self, operation: str) -> bool:
        known = self._graph.operations.get(operation)
        return any(kind.creators for kind in self._graph.shown_by.get(known, ()))


def _without_lists(place: Place) -> Place:
    return tuple(key for key in place if key != EACH)


def _would_hold(holder: Resource, kind: Resource) -> bool:
    if holder.delete and dangers.takes_along(holder.delete, kind.name):
        return True
    return kind.read is not None and kind.parent is None and dangers.belongs_to(kind.read.returns, holder.name)
