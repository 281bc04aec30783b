"""What recorded traffic shows of how each operation is used: its values, where they came from, and what came first.

Nothing is taken from headers or cookies, no value that may be a credential, and none that names a host.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from restwright.facts import Fact
from restwright.facts.structure import RECIPE, PreludeData, RecipeData, SourceData
from restwright.readers.forms import is_identifying, names_a_host
from restwright.readers.keys import scalars
from restwright.readers.names import may_be_a_credential
from restwright.scenario import at
from restwright.spec import Operation, Schema
from restwright.spec.model import SAFE_METHODS

_RECIPES_FOR_ONE = 2
_MOST_PRELUDES = 4
_SHORTEST_TELLING_VALUE = 4  # a shorter one may be the same in two exchanges by chance


@dataclass(frozen=True)
class Recorded:
    """A request that succeeded."""

    operation: Operation
    path: dict[str, str]
    query: dict[str, Any]
    body: Any
    answer: Any
    creates: str = ""  # the kind of record, if the operation is known to create one


def recipes(traffic: list[Recorded], is_reference: Callable[[Operation, str], bool]) -> Iterator[Fact]:
    """`is_reference` tells the inputs, such as `body.owner`, for which the run makes a record of its own anyway."""
    origins: dict[str, tuple[Recorded, str]] = {}  # the answer in which each value first appeared
    seen: Counter[Operation] = Counter()
    for index, call in enumerate(traffic):
        seen[call.operation] += 1
        if seen[call.operation] <= _RECIPES_FOR_ONE:
            evidence = "A recorded request succeeded so."
            for recipe in _recipes_of(call, traffic[:index], origins, is_reference):
                yield Fact(RECIPE, call.operation.name, recipe, "traffic", evidence)
        sent = {str(value) for value in _inputs(call).values()}
        for place, value in scalars(call.answer):
            is_telling = len(str(value)) >= _SHORTEST_TELLING_VALUE or call.creates
            if is_telling and str(value) not in sent:
                origins.setdefault(str(value), (call, at("body", place)))


def _inputs(call: Recorded) -> dict[str, Any]:
    body = call.body if isinstance(call.body, dict) else {}
    return {
        **{f"path.{name}": value for name, value in call.path.items()},
        **{f"query.{name}": value for name, value in call.query.items()},
        **{"body." + name.replace(".", "\\."): value for name, value in body.items()},
    }


def _recipes_of(
    call: Recorded,
    earlier: list[Recorded],
    origins: dict[str, tuple[Recorded, str]],
    is_reference: Callable[[Operation, str], bool],
) -> Iterator[RecipeData]:
    """With fresh values where they must be unique, and then with the values as they were."""
    send: dict[str, dict[str, Any]] = {}
    sources: dict[str, SourceData] = {}
    values: dict[str, Any] = {"body": call.body} if isinstance(call.body, list) and _is_harmless("", call.body) else {}
    for place, value in _inputs(call).items():
        if not place.startswith("path."):
            send[place] = {}
        if is_reference(call.operation, place):
            continue
        source = _source(place, value, origins)
        if source:
            sources[place] = source
        elif _is_harmless(place, value):
            values[place] = value
    recipe = RecipeData(send=send, sources=sources, before=_preludes(call, earlier))
    unique = {
        p for p, v in values.items() if isinstance(v, str) and is_identifying(p, Schema()) and p.startswith("body")
    }
    if unique:
        examples = {place: {"examples": [values[place]]} for place in unique}
        yield recipe | RecipeData(values={p: v for p, v in values.items() if p not in unique}, constraints=examples)
    yield recipe | RecipeData(values=values)


def _source(place: str, value: Any, origins: dict[str, tuple[Recorded, str]]) -> SourceData | None:
    if type(value) not in (str, int) or str(value) not in origins:
        return None
    producer, where = origins[str(value)]
    is_short = len(str(value)) < _SHORTEST_TELLING_VALUE
    if is_short and where.count(".") > 2:
        return None
    if producer.creates:
        return SourceData(record=producer.creates, at=where) if not is_short or where.endswith("id") else None
    return SourceData(answer=producer.operation.name, at=where)


def _is_harmless(place: str, value: Any) -> bool:
    names = [place, *(str(where[-1]) for where, _ in scalars(value) if where)]
    return not names_a_host(value) and not any(map(may_be_a_credential, names))


def _preludes(call: Recorded, earlier: list[Recorded]) -> list[PreludeData]:
    """The writes that came before it and named one of the same records."""
    ours = {str(value) for value in _inputs(call).values() if type(value) in (str, int)}
    found: list[PreludeData] = []
    for other in earlier:
        is_write = other.operation.method not in (*SAFE_METHODS, "DELETE") and other.operation is not call.operation
        made_ours = other.creates and any(str(value) in ours for _, value in scalars(other.answer)[:1])
        theirs = list(other.path.values())[-1:]
        if is_write and not made_ours and not ours.isdisjoint(theirs):
            found.append(PreludeData(operation=other.operation.name))
    return list({prelude["operation"]: prelude for prelude in found}.values())[-_MOST_PRELUDES:]
