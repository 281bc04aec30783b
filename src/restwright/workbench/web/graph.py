"""The operation graph, laid out: a box for each resource, and an arrow to it from each kind of record that it needs."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache

from restwright.discovery import Graph, Resource
from restwright.spec import Api
from restwright.workbench.jobs.scope import needs

_WIDTH, _ROW = 270, 22
_GAP, _MARGIN, _MOST_BOXES, _MOST_ROWS = 70, 14, 18, 9


@dataclass
class Box:
    label: str
    operations: list[str]
    hidden: int
    x: int = 0
    y: int = 0
    width: int = _WIDTH

    @property
    def height(self) -> int:
        return _ROW * (1 + len(self.operations) + bool(self.hidden)) + 14


@dataclass
class Picture:
    boxes: list[Box]
    arrows: list[str]  # SVG paths
    width: int
    height: int
    left_out: int


@lru_cache(maxsize=4)
def _structure(api: Api) -> tuple[dict[Resource, list[str]], list[tuple[Resource, Resource]]]:
    graph, members, edges = Graph(api.operations.values()), defaultdict(list), []
    listed = {resource.listing.path: resource for resource in graph.resources if resource.listing}
    for operation in graph.operations.values():
        if home := graph.creates.get(operation) or listed.get(operation.path) or graph.subject(operation):
            members[home].append(operation.name)
            # A parent that names one of its children still comes before them.
            edges += [(r, home) for r in needs(graph, operation) if home not in (r, *r.ancestors)]
    return dict(members), [edge for edge in dict.fromkeys(edges) if edge[0] in members]


def picture(api: Api, focus: str = "") -> Picture:
    """The best-connected resources; with `focus`, the resource of that operation and its neighbours."""
    members, edges = _structure(api)
    degree = Counter(resource for edge in edges for resource in edge)
    candidates = sorted(members, key=lambda resource: -degree[resource])
    if focus:
        home = [resource for resource in members if focus in members[resource]]
        candidates = list(dict.fromkeys([*home, *(r for edge in edges if set(edge) & set(home) for r in edge)]))
    shown = candidates[:_MOST_BOXES]
    edges = [(source, target) for source, target in edges if source in shown and target in shown]
    columns = _columns(shown, edges)
    boxes, bottoms = {}, Counter[int]()
    for resource in shown:
        names = members[resource]
        kept = [name for name in names if name != focus][: _MOST_ROWS - (focus in names)]
        rows = [name for name in names if name == focus or name in kept]
        column = columns[resource]
        box = boxes[resource] = Box(resource.label, rows, len(names) - len(rows), 1 + column * (_WIDTH + _GAP))
        box.y = 1 + bottoms[column]
        bottoms[column] += box.height + _MARGIN
    arrows = [_arrow(boxes[a], boxes[b]) for a, b in edges if columns[a] < columns[b]]
    width = max((box.x + _WIDTH + 1 for box in boxes.values()), default=0)
    return Picture(list(boxes.values()), arrows, width, max(bottoms.values(), default=0), len(candidates) - len(shown))


def _columns(resources: list[Resource], edges: list[tuple[Resource, Resource]]) -> dict[Resource, int]:
    """Each to the right of what it needs. Those with no arrow fill the emptiest columns."""
    columns: dict[Resource, int] = {}

    def place(resource: Resource) -> int:
        if resource not in columns:
            columns[resource] = -1  # breaks cycles
            columns[resource] = 1 + max((place(a) for a, b in edges if b is resource), default=-1)
        return columns[resource]

    for edge in edges:
        place(edge[1])
    for resource in resources:
        if resource not in columns:
            columns[resource] = min(range(3), key=list(columns.values()).count)
    return columns


def _arrow(source: Box, target: Box) -> str:
    x1, y1, x2, y2 = source.x + _WIDTH, source.y + 16, target.x - 2, target.y + 16
    return f"M{x1},{y1} C{x1 + _GAP // 2},{y1} {x2 - _GAP // 2},{y2} {x2},{y2}"
