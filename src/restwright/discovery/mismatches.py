"""Hints and facts of the user's that match nothing in the document."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from restwright.discovery.graph import Graph
from restwright.discovery.hints import HINTED
from restwright.discovery.places import spell
from restwright.facts import SERVICE, Fact
from restwright.facts.structure import CREATOR, FIELD, SOURCE


def mismatches(graph: Graph, excluded: Iterable[str]) -> Iterator[str]:
    """A warning for each. What is said of an `excluded` operation is no mistake."""
    checker = _Checker(graph, set(excluded))
    hints = graph.hints
    for table in ("values", "references", "filters"):
        for key in getattr(hints, table):
            yield from checker.input(key, f"The hint {table}.{key}")
    for key, creator in hints.references.items():
        yield from checker.creator(creator, f"The hint references.{key}")
    for operation in [*hints.reads, *filter(None, (key.rpartition(" ")[0] for key in hints.fields))]:
        yield from checker.operation(operation, "A hint")
    for fact in list(graph.facts):
        if fact.origin == "user" and fact.evidence != HINTED:
            yield from checker.fact(fact)


class _Checker:
    def __init__(self, graph: Graph, excluded: set[str]) -> None:
        self._graph = graph
        self._excluded = excluded

    def fact(self, fact: Fact) -> Iterator[str]:
        what = f"Your {fact.kind.name} fact"
        words = fact.subject.split(" ")
        if fact.subject.startswith("/"):
            yield from self._resource(words[0], what)
        elif len(words) == 2 or (len(words) > 2 and fact.kind is FIELD):
            yield from self.operation(" ".join(words[:2]), what)
        elif fact.subject != SERVICE and fact.kind is not FIELD:
            yield from self.input(fact.subject, what)
        if fact.kind is CREATOR:
            yield from self.operation(fact.value, what)
        if fact.kind is SOURCE and "record" in fact.value:
            yield from self._resource(fact.value["record"], what)
        for key in ("listed", "answer") if fact.kind is SOURCE else ():
            if key in fact.value:
                yield from self.operation(fact.value[key], what)

    def operation(self, name: str, what: str) -> Iterator[str]:
        if name not in self._excluded:
            yield from _unless_among(name, self._graph.operations, what, "operation")

    def creator(self, name: str, what: str) -> Iterator[str]:
        if name not in self._excluded:
            yield from _unless_among(name, [creator.name for creator in self._graph.creates], what, "creation")

    def _resource(self, kind: str, what: str) -> Iterator[str]:
        if not self._graph.resource(kind):
            yield from _unless_among(kind, [resource.kind for resource in self._graph.resources], what, "resource")

    def input(self, key: str, what: str) -> Iterator[str]:
        scope, _, name = key.rpartition(" ")
        operations = self._graph.operations
        if scope and scope not in operations:
            yield from self.operation(scope, what)
            return
        meant = [operations[scope]] if scope else operations.values()
        fields = [field for operation in meant for field in self._graph.inputs(operation).values()]
        known = [spelling for field in fields for spelling in (field.name, spell(field.place))]
        if scope or not self._excluded:
            yield from _unless_among(name, known, what, f"input of {scope}" if scope else "input")


def _unless_among(name: str, known: Iterable[str], what: str, kind: str) -> Iterator[str]:
    names = list(known)
    if name not in names:
        nearest = "".join(f" The nearest is `{match}`." for match in get_close_matches(name, names, 1, cutoff=0))
        yield f"{what} has no effect: `{name}` is no {kind}.{nearest}"
