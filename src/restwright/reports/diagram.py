"""The operation graph as SVG: a tree from left to right, each operation beside the one that it needs last."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

from restwright.reports.markup import Markup, tag

_CHARACTER, _LONGEST_LABEL = 7.3, 48  # the width of one, in the page's monospace font
_ROW, _BOX, _GAP = 30, 22, 56
Edge = tuple[str, str, str]  # producer, consumer, and the input that passes between them


@dataclass(frozen=True)
class Node:
    link: str
    state: str  # a class of the style sheet


def diagram(nodes: Mapping[str, Node], edges: list[Edge]) -> Markup:
    """Operations without an edge are left out."""
    parents, joined = _parents(edges), {name for edge in edges for name in edge[:2]}
    cells = _cells(parents, [name for name in nodes if name in joined])
    labels = {name: _label(name, parents.get(name, "")) for name in cells}
    widths: dict[int, float] = defaultdict(float)
    for name, (column, _) in cells.items():
        widths[column] = max(widths[column], len(labels[name]) * _CHARACTER + 16)
    lefts = {column: 2 + sum(widths[c] + _GAP for c in range(column)) for column in widths}

    def curve(producer: str, consumer: str, name: str) -> Markup:
        (start, row), (end, end_row) = cells[producer], cells[consumer]
        x, y, end_x, end_y = lefts[start] + widths[start], (row + 0.5) * _ROW, lefts[end], (end_row + 0.5) * _ROW
        path = f"M{x:.0f} {y:.0f}C{x + _GAP / 2:.0f} {y:.0f} {end_x - _GAP / 2:.0f} {end_y:.0f} {end_x:.0f} {end_y:.0f}"
        kind = "main" if parents.get(consumer) == producer else "other"
        return tag("path", tag("title", f"{consumer} takes {name} from {producer}"), d=path, class_=kind)

    def box(name: str) -> Markup:
        column, row = cells[name]
        x, y = round(lefts[column]), row * _ROW + (_ROW - _BOX) // 2
        rectangle = tag("rect", x=x, y=y, width=round(widths[column]), height=_BOX, rx=4)
        label = tag("text", labels[name], x=x + 8, y=y + 15)
        return tag("a", tag("title", name), rectangle, label, href=nodes[name].link, class_=nodes[name].state)

    width = round(max(lefts[column] + widths[column] for column in widths)) + 2
    height = (max(row for _, row in cells.values()) + 1) * _ROW
    curves = [curve(*edge) for edge in edges if edge[0] not in set(_ancestors(parents.get(edge[1], ""), parents))]
    return tag("svg", curves, map(box, cells), width=width, height=height, aria_label="Operation graph")


def _label(name: str, parent: str) -> str:
    """Without the start of the path, where the parent already shows it."""
    method, _, path = name.partition(" ")
    shared = len(list(takewhile(bool, map(str.__eq__, path.split("/"), parent.partition(" ")[2].split("/")))))
    start = len("/".join(path.split("/")[: max(shared - 1, 0)]))
    start = max(start, len(name) - _LONGEST_LABEL)
    return f"{method} {'…' * bool(start)}{path[start:]}"


def _ancestors(name: str, parents: Mapping[str, str]) -> Iterator[str]:
    while name in parents:
        yield (name := parents[name])


def _parents(edges: Iterable[Edge]) -> dict[str, str]:
    """For each consumer, its deepest producer that closes no cycle."""
    producers, parents = defaultdict(list), dict[str, str]()
    for producer, consumer, _ in edges:
        producers[consumer].append(producer)
    for consumer in sorted(producers, key=lambda name: (name.count("/"), len(producers[name]))):
        usable = [name for name in producers[consumer] if consumer not in (name, *_ancestors(name, parents))]
        if usable:
            parents[consumer] = max(usable, key=lambda name: len(list(_ancestors(name, parents))))
    return parents


def _cells(parents: Mapping[str, str], names: list[str]) -> dict[str, tuple[int, int]]:
    """The column and row of each operation. A parent shares the row of its first child."""
    children = defaultdict(list)
    for name in reversed(names):
        children[parents.get(name)].append(name)
    cells, row, todo = {}, 0, [(name, 0) for name in children[None]]
    while todo:
        name, column = todo.pop()
        cells[name] = column, row
        todo += [(child, column + 1) for child in children[name]]
        row += not children[name]
    return cells
