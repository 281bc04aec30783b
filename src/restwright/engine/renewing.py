"""A creation that cannot be repeated, because a value of it is now taken, is given values that differ each time."""

import random
from copy import deepcopy
from dataclasses import replace

from restwright.discovery import Graph
from restwright.runner.pages import dig
from restwright.scenario import Scenario, ref
from restwright.spec import Schema
from restwright.words import escape_template, fill_template

_TRIALS = 12
_LEAST_MARKS = 3


def with_new_values(scenario: Scenario, name: str, graph: Graph) -> Scenario:
    """Each fixed text in the body of that step becomes a random one of the same look."""
    index = [step.name for step in scenario.steps].index(name)
    step = replace(scenario.steps[index], body=deepcopy(scenario.steps[index].body))
    operation = graph.operations.get(step.operation)
    for field in graph.fields(operation) if operation else ():
        value = dig({"body": step.body}, field.place)
        if not isinstance(value, str) or len(field.place) < 2 or field.schema.enum or field.looks_like_id:
            continue
        if template := _template_like(value, field.schema):
            dig({"body": step.body}, field.place[:-1])[field.name] = ref(f"unique({template!r})")
    return replace(scenario, steps=[*scenario.steps[:index], step, *scenario.steps[index + 1 :]])


def _template_like(value: str, schema: Schema) -> str | None:
    """The longest end of the value that may vary, since its start may be a fixed prefix."""
    rng = random.Random(0)
    for start in range(max(0, len(value) - 12), len(value) - _LEAST_MARKS + 1):
        template = escape_template(value[:start]) + "".join(map(_mark, value[start:]))
        if all(schema.accepts(fill_template(template, rng)) for _ in range(_TRIALS)):
            return template
    return None


def _mark(character: str) -> str:
    if not character.isascii() or not character.isalnum():
        return escape_template(character)
    return "#" if character.isdigit() else "^" if character.isupper() else "?"
