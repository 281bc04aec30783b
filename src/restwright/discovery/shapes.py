"""Paths without the names of their variables, so that `/pets/{id}` and `/pets/{petId}/tags` can be related."""

from collections.abc import Iterator

from restwright.spec import Operation
from restwright.spec.model import VARIABLE

Shape = tuple[str, ...]
HOLE = "{}"


def tokens(operation: Operation) -> Iterator[tuple[str, str]]:
    """Each word or variable of the path, with the path template up to and including it."""
    path, position = operation.path.partition("#")[0].partition("?")[0], 0
    for segment in path.split("/"):
        for index, piece in enumerate(VARIABLE.split(segment)):
            position += len(piece) + 2 * (index % 2)
            if index % 2:
                parameter = operation.parameter("path", piece)
                # A variable with listed values selects a route; it is not a record's key.
                yield f"<{piece}>" if parameter and parameter.schema.enum else f"{{{piece}}}", path[:position]
            elif word := piece.removesuffix(".json").strip(".:-_()'"):
                yield word, path[:position]
        position += 1


def shape_of(operation: Operation) -> Shape:
    return tuple(HOLE if token.startswith("{") else token for token, _ in tokens(operation))


def collection_of(shape: Shape) -> Shape:
    """An item's shape without its last key."""
    while shape and shape[-1] == HOLE:
        shape = shape[:-1]
    return shape


def shared_prefix(first: Shape, second: Shape) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )
