"""The values that a recorded step sends."""

import ast
import random
from collections.abc import Iterator
from typing import Any

from restwright.scenario import is_ref, parse
from restwright.scenario.model import LOCATIONS
from restwright.words import fill_template

COMPUTED = object()  # stands for a value that is known only when the scenario is played


def template_of(value: Any) -> str | None:
    """The template of a value that is made anew each time."""
    if is_ref(value):
        match parse(value["$"]):
            case ast.Call(func=ast.Name(id="unique"), args=[ast.Constant(value=str(template)), *_]):
                return template
    return None


def example_of(template: str) -> str:
    return fill_template(template, random.Random(template))


def inputs_of(step: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each parameter and body field at any depth, by name. `step` is plain data."""
    for location in LOCATIONS:
        yield from _named("", step.get(location))


def _named(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if is_ref(value):
        template = template_of(value)
        yield name, COMPUTED if template is None else example_of(template)
        return
    if name:
        yield name, value
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _named(key, child)
    elif isinstance(value, list):
        for item in value:
            yield from _named(name, item)
