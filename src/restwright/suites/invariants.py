"""A run checks an invariant, such as a total, on every answer. A suite asserts it once for each way to reach it."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.scenario import Check, Scenario, Step, is_ref
from restwright.spec.model import SAFE_METHODS
from restwright.suites import spelling, trees


class Invariants:
    def __init__(self) -> None:
        self._asserted: set[object] = set()

    def thinned(self, scenario: Scenario) -> Scenario:
        """Without those that an earlier step, of this scenario or another, asserts after the same kind of write.

        The last step is what the scenario is about, so it keeps its checks.
        """
        steps: list[Step] = []
        write: object = None
        for step in scenario.steps:
            if step.method not in SAFE_METHODS:
                write = step.operation, step.status, frozenset(_places(step.body))
            checks = [c for c in step.checks if self._is_new(c, step, write) or step is scenario.steps[-1]]
            steps.append(replace(step, checks=checks))
        return scenario if steps == scenario.steps else replace(scenario, steps=steps)

    def _is_new(self, check: Check, step: Step, write: object) -> bool:
        tree = spelling.expression(check.expect)
        if check.given or not _relates_own_fields(tree, step.name):
            return True
        general = ast.dump(trees.renamed(tree, lambda name: "" if name == step.name else name))
        key = general, step.operation, step.user, repr(step.query), write
        is_new = key not in self._asserted
        self._asserted.add(key)
        return is_new


def _relates_own_fields(tree: ast.expr, step: str) -> bool:
    """Whether it reads several parts of the step's answer, and nothing else."""
    loops = {ast.unparse(node.target) for node in ast.walk(tree) if isinstance(node, ast.comprehension)}
    parts = [
        (node.value.id, trees.key_of(node))
        for node in ast.walk(tree)
        if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name)
    ]
    return len(parts) > 1 and {part for part in parts if part[0] not in loops} == {(step, "body")}


def _places(value: Any, place: tuple[object, ...] = ()) -> Iterator[tuple[object, ...]]:
    """Where a body has values."""
    if isinstance(value, dict | list) and not is_ref(value):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _places(child, (*place, key))
    else:
        yield place
