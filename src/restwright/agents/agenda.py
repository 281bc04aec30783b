"""What the next plan is about. Every operation gets a turn before any gets a second, the richest first."""

from collections import defaultdict
from dataclasses import dataclass

from restwright.agents.generator import AIMS
from restwright.agents.losses import Losses
from restwright.agents.miner import Template
from restwright.agents.watching import Watched
from restwright.discovery import Graph
from restwright.spec import Operation

_IDEAS_A_PLAN = 4
_OPERATIONS_A_PLAN = 2
_BOTH = "First valid use with every option, then misuse."


@dataclass
class Topic:
    operations: list[str]
    aim: str


class Agenda:
    """`rounds` is how often it goes through the operations; None is without end."""

    def __init__(self, graph: Graph, templates: list[Template], rules: list[Watched], rounds: int | None) -> None:
        self._graph, self._rules, self._rounds = graph, rules, rounds
        self._ideas: defaultdict[str, list[Template]] = defaultdict(list)
        for template in templates:
            self._ideas[self._crux(template)].append(template)
        self._round = 0
        self._waiting = self._by_richness()

    def next(self) -> Topic | None:
        if not self._waiting:
            self._round += 1
            is_over = self._rounds is not None and self._round >= self._rounds
            if is_over or not self._graph.operations:
                return None
            self._waiting = self._by_richness()
        operations = self._take_operations()
        lines = [f"Concentrate on {' and '.join(operations)}."]
        lines.append(AIMS[(self._round - 1) % len(AIMS)] if self._round else _BOTH)
        for name in operations:
            ideas, self._ideas[name] = self._ideas[name][:_IDEAS_A_PLAN], self._ideas[name][_IDEAS_A_PLAN:]
            lines += [f"Try to break this rule: {idea.says}" for idea in ideas]
            idle = [rule.invariant for rule in self._rules if rule.invariant.applies_to(name) and not rule.applied]
            lines += [f"Bring about the case of this rule: {rule.name} ({rule.given})" for rule in idle]
        return Topic(operations, "\n".join(lines))

    def note_what_is_left(self, losses: Losses) -> None:
        for name, ideas in self._ideas.items():
            for idea in ideas:
                losses.add("unplayed", idea.says, "no plan was asked for", name)

    def _take_operations(self) -> list[str]:
        """An operation, and others about the same records, which share its set-up."""
        first = self._waiting.pop(0)
        kin = [name for name in self._waiting if self._topic_of(name) == self._topic_of(first)]
        chosen = kin[::-1][: _OPERATIONS_A_PLAN - 1]
        self._waiting = [name for name in self._waiting if name not in chosen]
        return [first, *chosen]

    def _topic_of(self, name: str) -> object:
        operation = self._graph.operations[name]
        listed = next((resource for resource in self._graph.resources if resource.listing is operation), None)
        return self._graph.creates.get(operation) or listed or self._graph.subject(operation)

    def _crux(self, template: Template) -> str:
        """The operation that a rule is about: the last write of its test, since set-up comes first and reads last."""
        writes = [name for name in template.operations if not self._graph.is_read(self._graph.operations[name])]
        return (writes or template.operations)[-1]

    def _by_richness(self) -> list[str]:
        operations = sorted(self._graph.operations.values(), key=self._richness, reverse=True)
        return [operation.name for operation in operations]

    def _richness(self, operation: Operation) -> float:
        """Logic hides where there are stated rules, inputs and prose."""
        inputs = sum(field.place[0] != "path" for field in self._graph.fields(operation))
        return 3 * len(self._ideas[operation.name]) + min(inputs, 8) + min(len(operation.prose) / 80, 4)
