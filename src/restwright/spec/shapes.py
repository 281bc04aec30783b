"""Paths without the names of their variables, so that `/pets/{id}` and `/pets/{petId}/tags` can be related."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from restwright.spec.model import VARIABLE, Operation, Parameter

Shape = tuple[str, ...]
HOLE = "{}"


class Routes:
    """The operations of a document, by the shapes of their paths."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        self.shapes = {operation: shape_of(operation) for operation in operations}
        self._methods: dict[Shape, dict[str, Operation]] = defaultdict(dict)
        for operation, shape in self.shapes.items():
            self._methods[shape].setdefault(operation.method, operation)
        self._inner = {shape[:end] for shape in self._methods for end in range(len(shape))}

    def at(self, shape: Shape) -> dict[str, Operation]:
        return self._methods.get(shape, {})

    def goes_on(self, shape: Shape) -> bool:
        return shape in self._inner

    def has_items(self, collection: Shape) -> bool:
        """Whether some path goes on with a key."""
        return (*collection, HOLE) in self._methods or self.goes_on((*collection, HOLE))


def tokens(operation: Operation) -> Iterator[tuple[str, str]]:
    """Each word or variable of the path, with the path template up to and including it."""
    path = operation.path.partition("#")[0].partition("?")[0]
    position = 0
    for segment in path.split("/"):
        for index, piece in enumerate(VARIABLE.split(segment)):
            if index % 2:
                position += len(piece) + len(HOLE)
                for token in _variable_tokens(piece, operation.parameter("path", piece)):
                    yield token, path[:position]
            else:
                position += len(piece)
                word = piece.removesuffix(".json").strip(".:-_()'")
                if word:
                    yield word, path[:position]
        position += 1


def _variable_tokens(name: str, parameter: Parameter | None) -> list[str]:
    if parameter and parameter.schema.enum:
        return [f"<{name}>"]  # it selects a route, and is no record's key
    # A pattern such as `shelves/[^/]+` holds the name of the collection that the path leaves out.
    pattern = parameter.schema.get("pattern", "") if parameter else ""
    collections = [part for part in pattern.lstrip("^").split("/")[:-1] if part.isalpha()]
    return [*collections[-1:], f"{{{name}}}"]


def shape_of(operation: Operation) -> Shape:
    return tuple(HOLE if token.startswith("{") else token for token, _ in tokens(operation))


def collection_of(shape: Shape) -> Shape:
    """An item's shape without its last key."""
    while shape and shape[-1] == HOLE:
        shape = shape[:-1]
    return shape


def shared_prefix(first: Shape, second: Shape) -> int:
    length = 0
    for ours, theirs in zip(first, second, strict=False):
        if ours != theirs:
            break
        length += 1
    return length
