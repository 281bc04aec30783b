"""Recognising what a successful creation made: its address, its keys and how to remove it."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from restwright.discovery.graph import Graph
from restwright.discovery.keys import key_options, tail_options, unnamed_options, value_expression
from restwright.discovery.removal import removal_step
from restwright.discovery.resources import Resource, Slot
from restwright.facts import Fact
from restwright.facts.structure import KEY, LOOKUP
from restwright.readers.keys import is_path_of
from restwright.runner import Outcome
from restwright.scenario import Creation, at, ref
from restwright.spec import Operation, Schema
from restwright.spec.references import pointer_keys
from restwright.spec.shapes import HOLE

Key = dict[str, str]  # for each path variable that the creation's own path does not give, where its value is
_MOST_RIVALS = 6


def recognise(graph: Graph, outcome: Outcome) -> Creation | None:
    """What a step created. Until an experiment has shown the key, only a link or a name is trusted to give it."""
    creator = graph.operations.get(outcome.step.operation)
    if creator not in graph.creates or creator is None:
        return None
    if graph.facts.best(LOOKUP, creator.name):
        return Creation(graph.creates[creator].kind)
    known = graph.facts.best(KEY, creator.name)
    if known is None:
        known = next((fact for fact in key_rivals(graph, creator, outcome) if fact.origin != "experiment"), None)
    return creation_at(graph, creator, outcome, known.value if known else {})


def key_rivals(graph: Graph, creator: Operation, outcome: Outcome, wanted: str = "") -> list[Fact]:
    """The readings of an answer, the likeliest first. `wanted` is for a job's answer, which has an id of its own."""
    resource = graph.creates[creator]
    choices = []
    for slot, name in unknown_variables(graph, creator):
        schema = variable_schema(resource, name)
        linked = [(option, "schema") for option in _linked(graph, creator, slot, name)]
        named = [(option, "name") for option in key_options(outcome, resource, wanted or name, schema)]
        tails = [(option, "name") for option in tail_options(outcome, resource)[:1] if name in resource.variables]
        is_a_path = bool(named) and is_path_of(outcome.value(f"{outcome.name}.{named[0][0]}"), resource.name)
        named = [*tails, *named] if is_a_path else [*named, *tails]
        others = [(option, "experiment") for option in unnamed_options(outcome, schema)]
        best: dict[str, tuple[str, Any]] = {}  # one option for each value
        for option, origin in [*linked, *named, *others]:
            best.setdefault(str(outcome.value(value_expression(outcome.name, option, schema))), (option, origin))
        options = list(best.values())[:_MOST_RIVALS]
        choices.append([(rank, name, *option) for rank, option in enumerate(options)])
    combinations = sorted(product(*choices[:3]), key=lambda chosen: sum(choice[0] for choice in chosen))
    rivals = []
    for chosen in combinations[: _MOST_RIVALS * len(choices)]:
        origin = min((choice[3] for choice in chosen), key=("experiment", "name", "schema").index)
        rivals.append(Fact(KEY, creator.name, {name: option for _, name, option, _ in chosen}, origin))
    return rivals


def unknown_variables(graph: Graph, creator: Operation) -> list[tuple[Slot, str]]:
    given = {slot.shape for slot in graph.slots[creator]}
    slots = graph.creates[creator].slots
    return [(slot, name) for slot in slots if slot.shape not in given for name in slot.variables]


def creation_at(graph: Graph, creator: Operation, outcome: Outcome, key: Key, found: Key | None = None) -> Creation:
    """The creation with this key. `found` has whole expressions, for variables that another step gave."""
    resource = graph.creates[creator]
    given = {slot.shape: slot.variables for slot in graph.slots[creator]}
    path = {}
    for slot in resource.slots:
        for index, name in enumerate(slot.variables):
            if slot.shape in given:
                path[name] = ref(at(f"{outcome.name}.request.path", [given[slot.shape][index]]))
            elif found and name in found:
                path[name] = ref(found[name])
            elif name in key:
                path[name] = ref(value_expression(outcome.name, key[name], variable_schema(resource, name)))
    aliases = _aliases(outcome, resource, key)
    if not resource.location or len(path) < sum(len(slot.variables) for slot in resource.slots):
        return Creation(resource.kind, keys=aliases)
    own = path[resource.variables[-1]]
    keys = [own, *(alias for alias in aliases if alias != own)]
    return Creation(resource.kind, resource.location, path, keys, removal_step(graph, resource, path))


def _aliases(outcome: Outcome, resource: Resource, key: Key) -> list[Any]:
    """The other values by which a request may name the record."""
    options = key_options(outcome, resource, "id", Schema())[:1]
    if not resource.location:
        options += key.values()
    if resource.address_field and isinstance(outcome.body, dict) and resource.address_field in outcome.body:
        options.append(at("body", [resource.address_field]))
    return [ref(value_expression(outcome.name, option, Schema())) for option in dict.fromkeys(options)]


def variable_schema(resource: Resource, name: str) -> Schema:
    for operation in (resource.read, resource.delete, *resource.updates, *resource.actions, *resource.views):
        parameter = operation.parameter("path", name) if operation else None
        if parameter:
            return parameter.schema
    return Schema()


def _linked(graph: Graph, creator: Operation, slot: Slot, name: str) -> Iterator[str]:
    """Where the document's links say that a variable's value is. A link to another resource gives another's key."""
    for link in (link for response in creator.responses.values() for link in response.links):
        target = graph.operations.get(link.target) or graph.by_id.get(link.target)
        for twin in graph.slots[target] if target else ():
            if twin.shape == slot.shape:
                parameter = twin.variables[slot.variables.index(name)]
                yield from linked_place(link.parameters.get(parameter) or link.parameters.get(f"path.{parameter}", ""))


def linked_place(expression: str) -> Iterator[str]:
    """The place that the runtime expression of a link names, if it is in a body or a header."""
    source, _, pointer = expression.partition("#")
    if source in ("$response.body", "$request.body") and pointer.startswith("/"):
        root = "body" if source == "$response.body" else "request.body"
        yield at(root, [int(key) if key.isdecimal() else key for key in pointer_keys(pointer)])
    elif expression.startswith("$response.header."):
        yield at("headers", [expression.removeprefix("$response.header.").lower()])


def job_reader(graph: Graph, creator: Operation, accepted: Outcome) -> Operation | None:
    """The operation that a 202's Location leads to, if that is not the record itself."""
    if accepted.status != 202:
        return None
    segments = str(accepted.view["headers"].get("location", "")).partition("?")[0].strip("/").split("/")
    for start in range(len(segments) - 1):  # past the host and the base path
        reader = graph.at((*segments[start:-1], HOLE)).get("GET")
        if reader and reader is not graph.creates[creator].read:
            return reader
    return None
