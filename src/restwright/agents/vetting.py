"""What a model wrote, turned into values and expressions. A ValueError says what to send back to it."""

import ast
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from restwright.agents.answers import Answer
from restwright.agents.briefing import label, names_a_record
from restwright.discovery.fields import Field
from restwright.discovery.places import Place
from restwright.runner import Outcome
from restwright.scenario import MISSING, ExpressionError, Inconclusive, is_ref, parse, ref, resolve
from restwright.scenario.evaluation import Scope
from restwright.scenario.language import names, substitute
from restwright.scenario.sketch import Sketch

_MAX_EXPRESSION = 1500
_RANDOM_PARTS = 6  # fewer would let `unique('staging')` pass an existing record off as the run's own
_MAX_NESTING = 12
_FORBIDDEN_KEYS = {"_method", "$"}  # one overrides the method; the other would make an unread expression of a text
_HOST = re.compile(r"(?:(?<=://)|(?<=@)(?=[\w-]+\.[\w-]))[^\s/?#,;<>\"')]+")
_RESERVED = re.compile(r"([\w:%+-]+@)?([\w-]+\.)*(test|example|invalid|example\.(com|org|net))\.?(:\d+)?", re.I)


class Value(Answer):
    name: str
    value: str


def expression(text: str, visible: Collection[str]) -> str:
    text = text.strip()
    if len(text) > _MAX_EXPRESSION:
        raise ValueError(f"an expression is longer than {_MAX_EXPRESSION} characters")
    try:
        tree, unknown = parse(text), names(text) - set(visible)
    except ExpressionError as error:
        raise ValueError(error.message) from None
    if unknown:
        raise ValueError(f"`{text}` uses `{min(unknown)}`; it may use {', '.join(visible) or 'no name'}")
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id="unique"), args=[first, *_]):
                template = first.value if isinstance(first, ast.Constant) else ""
                if len(re.findall(r"[?^#%]", re.sub(r"\\.", "", str(template)))) < _RANDOM_PARTS:
                    raise ValueError(f"unique() takes a text with {_RANDOM_PARTS} or more `?`, as in 'name??????'")
    return text


def claim(text: str, own: str, earlier: Collection[str]) -> str:
    """A check about the step named `own`, which the model may also call `response` and `request`."""
    text = expression(text.strip().removeprefix("="), ["response", "request", *dict.fromkeys([*earlier, own])])
    text = substitute(text, {"response": own, "request": f"{own}.request"})
    if own not in names(text) or "unique(" in text:
        raise ValueError(f"`{text}` must be about `response`, and cannot use unique()")
    for node in ast.walk(parse(text)):
        match node:
            case ast.Compare(left=ast.Attribute(attr=name), ops=[ast.Eq()], comparators=[ast.Constant(value=id)]):
                if earlier and names_a_record(name) and id is not None:
                    raise ValueError(f"ids differ each time: compare `{name}` with an earlier step, not with {id!r}")
    return text


def reads_nothing(text: str, outcome: Outcome) -> bool:
    """Whether a check trips over a field that is not there, without saying that it means to."""
    if re.search(r"\bmissing\b", text):
        return False
    parts = (ast.unparse(node) for node in ast.walk(parse(text)) if isinstance(node, ast.Attribute | ast.Subscript))
    return any(names(part) <= outcome.scope.keys() and outcome.value(part) is MISSING for part in parts)


def inputs(
    values: Iterable[Value], fields: list[Field], visible: Collection[str], has_body: bool = True
) -> dict[Place, Any]:
    """The request's inputs by place. Outside the body only what the document offers, so never a credential."""
    known = {name: f for f in reversed(fields) for name in (f.name, f"{f.place[0]}.{f.name}")}
    known |= {label(field): field for field in fields}
    found: dict[Place, Any] = {}
    for entry in values:
        field, place = known.get(entry.name), tuple(entry.name.split("."))
        if not field and (
            place[0] != "body" or not has_body or _FORBIDDEN_KEYS & set(place) or len(place) > _MAX_NESTING
        ):
            raise ValueError(f"there is no input {entry.name}; there are: {_listed(fields)}")
        value = _parsed(entry.value)
        if value == "=missing" and (place == ("body",) or (field and field.place[0] == "path")):
            raise ValueError(f"{entry.name} cannot be left out")
        if field and field.schema.type == "string" and not isinstance(value, str):
            value = entry.value
        found[field.place if field else place] = MISSING if value == "=missing" else _computed(value, visible)
    return found


def permit(sketch: Sketch, fields: list[Field], visible: Collection[str], has_body: bool) -> None:
    """Hold a sketch to the same limits as `inputs`."""
    offered = {_spelling(field.place) for field in fields}
    for place, value in sketch.values().items():
        in_body = place[0] == "body" and has_body and _FORBIDDEN_KEYS.isdisjoint(place)
        if not in_body and _spelling(place) not in offered:
            raise ValueError(f"there is no input {'.'.join(place)}; there are: {_listed(fields)}")
        if value is MISSING and place[0] == "path":
            raise ValueError(f"{'.'.join(place)} cannot be left out")
        for inner, leaf in leaves_of(value):
            if "_method" in inner:
                raise ValueError("a value overrides the method")
            if is_ref(leaf):
                expression(leaf["$"], visible)


def _spelling(place: Place) -> Place:
    return tuple(map(str.lower, place)) if place[0] == "headers" else place


def _listed(fields: list[Field]) -> str:
    return ", ".join(map(label, fields)) or "none"


def foreign_host(values: Iterable[Any], scope: Scope) -> str:
    """Why these values must not be sent, if a URL or mail address in them could make the service call someone."""
    for value in values:
        with suppress(Inconclusive):  # then the runner does not send it either
            for _, leaf in leaves_of(resolve(value, scope)):
                for host in _HOST.findall(leaf) if isinstance(leaf, str) else ():
                    if not _RESERVED.fullmatch(host):
                        return f"{host[:80]} may be a real host; use example.test"
    return ""


def as_written(value: Any) -> str:
    """The inverse of reading a value."""
    plain = _spelled(value)
    return plain if isinstance(plain, str) and _parsed(plain) == plain else json.dumps(plain, ensure_ascii=False)


def _parsed(text: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # no NaN, no half of a surrogate pair
    except (ValueError, RecursionError):
        return text
    return value


def _computed(value: Any, visible: Collection[str], depth: int = 0) -> Any:
    if depth > _MAX_NESTING or (isinstance(value, dict) and "_method" in value):
        raise ValueError("a value is nested too deeply, or overrides the method")
    if is_ref(value) or (isinstance(value, str) and value.startswith("=")):
        return ref(expression(value["$"] if is_ref(value) else value[1:], visible))
    if isinstance(value, dict):
        return {key: _computed(child, visible, depth + 1) for key, child in value.items()}
    return [_computed(child, visible, depth + 1) for child in value] if isinstance(value, list) else value


def _spelled(value: Any) -> Any:
    if value is MISSING or is_ref(value):
        return "=missing" if value is MISSING else f"={value['$']}"
    if isinstance(value, dict):
        return {key: _spelled(child) for key, child in value.items()}
    return [_spelled(child) for child in value] if isinstance(value, list) else value


def leaves_of(value: Any, place: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The scalars and references in a value, each with its place."""
    if isinstance(value, dict | list) and not is_ref(value):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves_of(child, (*place, key)) if len(place) < _MAX_NESTING else ()
    else:
        yield place, value
