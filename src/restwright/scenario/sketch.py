"""Steps as a person or a model writes them: an operation, and only the parts that matter."""

import keyword
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field
from pydantic_core import to_jsonable_python

from restwright.config.section import Section
from restwright.scenario.functions import MISSING
from restwright.scenario.language import CONSTANTS, ExpressionError, expressions_in, is_ref, names, parse, ref
from restwright.scenario.model import LOCATIONS

Place = tuple[str, ...]
_EXPRESSION = re.compile(r"\{\{(.*?)\}\}", re.S)
_RESERVED = {"request", "response", *CONSTANTS}
_MAX_NESTING = 12


def _as_json(value: Any) -> Any:
    """TOML has dates, which a request carries as text."""
    return to_jsonable_python(value)


def _step_name(name: str) -> str:
    if name and not (name.isascii() and name.isidentifier()):
        raise ValueError("a step's name has only letters, digits and _, because expressions use it")
    if name in _RESERVED or keyword.iskeyword(name):
        raise ValueError(f"`{name}` has a meaning in expressions, so it cannot name a step")
    return name


Inputs = Annotated[dict[str, Any], AfterValidator(_as_json)]


class Sketch(Section):
    """One request. What it leaves out is filled in. A text may hold `{{ expression }}`."""

    operation: str
    """Such as `POST /pets/{id}/feed`."""
    name: Annotated[str, AfterValidator(_step_name)] = ""
    """The name by which later steps see this one."""
    user: str = ""
    """A configured user, or `anonymous`. By default the first user."""
    path: Inputs = Field(default_factory=dict)
    query: Inputs = Field(default_factory=dict)
    headers: Inputs = Field(default_factory=dict)
    cookies: Inputs = Field(default_factory=dict)
    body: Annotated[Any, AfterValidator(_as_json)] = None
    expect: str = ""
    """An expression that is true of a correct service. It sees `response`, `request` and earlier steps."""

    @classmethod
    def of(cls, operation: str, values: Mapping[Place, Any], name: str = "", user: str = "") -> Self:
        """The inverse of `values`."""
        parts: dict[str, Any] = {}
        for place, value in values.items():
            holder = parts
            for key in place[:-1]:
                if not isinstance(holder.get(key), dict):
                    holder[key] = {}
                holder = holder[key]
            holder[place[-1]] = _written(value)
        return cls(operation=operation, name=name, user=user, **parts)

    def values(self) -> dict[Place, Any]:
        """Each input that it gives, as a step holds it. `MISSING` says that the input is left out."""
        found: dict[Place, Any] = {}
        for location in LOCATIONS[:-1]:
            for name, value in getattr(self, location).items():
                found[location, name] = _read_input(value)
        if self.body not in (None, {}):
            found.update(_body_inputs(self.body, ("body",)))
        return found

    def needs(self) -> set[str]:
        """The steps that its values refer to."""
        expressions = expressions_in(list(self.values().values()))
        return {name for expression in expressions for name in names(expression)}


class ScenarioRule(Section):
    """A rule of several steps. A step without `expect` is set-up, and must succeed."""

    name: str = Field(min_length=1)
    steps: list[Sketch] = Field(min_length=1)


def _body_inputs(value: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    """An object is taken apart, so that the rest of it can be filled in."""
    if isinstance(value, dict) and value and not is_ref(value) and len(place) < _MAX_NESTING:
        for key, child in value.items():
            yield from _body_inputs(child, (*place, key))
    else:
        yield place, _read_input(value)


def _read_input(value: Any) -> Any:
    read = _read(value)
    return MISSING if read == ref("missing") else read


def _read(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _read(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_read(child) for child in value]
    if not isinstance(value, str) or not _EXPRESSION.search(value):
        return value
    if value.startswith("{{") and value.endswith("}}"):
        with suppress(ExpressionError):  # `{{ a }}-{{ b }}` is not one expression
            parse(value[2:-2].strip())
            return ref(value[2:-2].strip())
    terms = []
    for index, piece in enumerate(_EXPRESSION.split(value)):
        if index % 2:
            parse(piece.strip())
            terms.append(f"str({piece.strip()})")
        elif piece:
            terms.append(repr(piece))
    return ref(" + ".join(terms))


def _written(value: Any) -> Any:
    if value is MISSING:
        return "{{ missing }}"
    if is_ref(value):
        return "{{ " + value["$"] + " }}"
    if value is None:
        return "{{ null }}"
    if isinstance(value, dict):
        return {key: _written(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_written(child) for child in value]
    if isinstance(value, str) and _EXPRESSION.search(value):
        return _written(ref(repr(value)))
    return value
