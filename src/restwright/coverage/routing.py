"""Which operation a request was for."""

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlsplit

from restwright.spec import Operation
from restwright.spec.model import VARIABLE


class _Route:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        path, _, query = operation.path.partition("#")[0].partition("?")
        self.query = {name for name, _ in parse_qsl(query, keep_blank_values=True)}
        self.segments = [VARIABLE.split(segment) for segment in path.strip("/").split("/")]
        self.slash = path.endswith("/")
        self._patterns = [
            re.compile("".join("(.+)" if i % 2 else re.escape(unquote(piece)) for i, piece in enumerate(pieces)), re.S)
            for pieces in self.segments
        ]
        # Literal segments win over variables, from left to right: /pets/mine before /pets/{id}.
        self.rank = [(len(p) > 1, -len("".join(p[::2]))) for p in self.segments], -len(self.query)

    def values(self, segments: list[str]) -> dict[str, str] | None:
        found: dict[str, str] = {}
        for pattern, pieces, segment in zip(self._patterns, self.segments, segments, strict=True):
            if not (match := pattern.fullmatch(segment)):
                return None
            found.update(zip(pieces[1::2], match.groups(), strict=True))
        return found


class Router:
    def __init__(self, operations: Iterable[Operation], base_path: str) -> None:
        self._base = base_path.rstrip("/")
        self._routes: dict[tuple[str, int], list[_Route]] = defaultdict(list)
        self._by_name: dict[tuple[str, int, str], list[_Route]] = {}
        for route in sorted(map(_Route, operations), key=lambda route: route.rank):
            self._by_name[route.operation.method, len(route.segments), route.operation.name] = [route]
            self._routes[route.operation.method, len(route.segments)].append(route)

    def match(self, method: str, url: str, name: str = "") -> tuple[Operation, dict[str, str]] | None:
        """The operation and the values of its path variables. `name` is the operation, if the sender knows it."""
        parts = urlsplit(url)
        if not f"{parts.path}/".startswith(f"{self._base}/"):
            return None
        path = parts.path[len(self._base) :]
        segments = [unquote(segment) for segment in path.removeprefix("/").removesuffix("/").split("/")]
        kind = method.upper(), len(segments)
        candidates = self._by_name.get((*kind, name), ()) if name else self._routes.get(kind, ())
        matches = [
            (route, values)
            for route in candidates
            if (values := route.values(segments)) is not None
            and (not route.query or route.query <= dict(parse_qsl(parts.query, keep_blank_values=True)).keys())
        ]
        if not matches:
            return None
        # A trailing slash decides only between templates that differ in nothing else.
        route, values = min(matches, key=lambda match: (match[0].rank, match[0].slash != path.endswith("/")))
        return route.operation, values
