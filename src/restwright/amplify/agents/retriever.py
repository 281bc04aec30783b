"""The OpenAPI retriever: the parts of the document that a query asks for."""

from rank_bm25 import BM25Plus

from restwright.agents.briefing import describe
from restwright.agents.prompting import compact
from restwright.discovery import Graph
from restwright.spec import Operation, Schema
from restwright.words import singular, words

_BEST = 2


def _terms(text: str) -> list[str]:
    return [singular(word) for word in words(text)]


class Retriever:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._operations = graph, list(graph.operations.values())
        corpus = [[*_terms(f"{op.name} {op.name} {op.id} {op.prose}"), ""] for op in self._operations]
        self._index = BM25Plus(corpus or [[""]], delta=0)
        self._schemas: dict[str, Schema] = {}
        todo = [schema for op in self._operations for schema in (op.returns, *(media.schema for media in op.bodies))]
        for _ in range(4):
            self._schemas |= {schema.name.lower(): schema for schema in todo if schema.name}
            todo = list({id(c): c for s in todo for c in (s.items, *s.properties.values()) if c.node}.values())[:5000]

    def operation(self, operation: Operation) -> str:
        types = ", ".join(media.type for media in operation.bodies)
        needs = [f"{name} from {p.name}" for p, consumer, name in self._graph.edges() if consumer is operation]
        lines = [
            describe(self._graph, operation),
            f"Sends {types}" * bool(types),
            f"Needs {'; '.join(needs)}" * bool(needs),
        ]
        return "\n".join(filter(None, lines))

    def search(self, query: str) -> str:
        """An operation or a schema by its name, else the operations that fit the words best."""
        if operation := self._graph.operations.get(query := query.strip()):
            return self.operation(operation)
        if schema := self._schemas.get(query.lower()):
            return f"## {schema.name}\n{compact(schema.flat)}"
        scored = sorted(zip(self._index.get_scores(_terms(query)), self._operations, strict=False), key=lambda p: -p[0])
        return "\n".join(self.operation(op) for score, op in scored[:_BEST] if score > 0) or "Nothing fits that query."
