"""The OpenAPI retriever: the parts of the document that a query asks for."""

from restwright.agents.briefing import describe
from restwright.agents.prompting import compact
from restwright.agents.ranking import ranked
from restwright.discovery import Graph
from restwright.spec import Operation, Schema

_BEST = 2


class Retriever:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._operations = graph, list(graph.operations.values())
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
        best = ranked(query, (f"{op.name} {op.name} {op.id} {op.prose}" for op in self._operations))[:_BEST]
        return "\n".join(self.operation(self._operations[index]) for index in best) or "Nothing fits that query."
