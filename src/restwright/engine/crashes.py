"""The cause of a crash, as far as it shows from outside: what the error says, and the kind of input that brings it on.

Crashes with one cause are one finding, at whichever operations they occur. Those of one operation with different
causes are several.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from restwright.discovery import Field, Graph
from restwright.readers.prose.crashes import complaint, exceptions
from restwright.runner import Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Step
from restwright.scenario.language import expressions_in
from restwright.values.markers import plain

_LONG = 255
_HUGE = 2**31 - 1
_PUNCTUATION = re.compile(r"""['"%\\<>;]""")


@dataclass(frozen=True)
class Trigger:
    """A kind of odd input. `reach` is how far one piece of faulty code is likely to handle it."""

    words: str
    reach: Literal["service", "resource", "parameter"]
    should_be_refused: bool = False


UNREADABLE = Trigger("a body that is missing or cannot be read", "service", should_be_refused=True)
NUL = Trigger("a NUL character", "service")
INVALID = Trigger("input that breaks its schema", "resource", should_be_refused=True)
HUGE = Trigger("a huge number", "parameter")
LOW = Trigger("zero or a negative number", "parameter")
LONG = Trigger("a long text", "resource")
UNICODE = Trigger("text beyond ASCII", "service")
PUNCTUATION = Trigger("punctuation", "resource")
EMPTY = Trigger("a null or empty value", "resource")
ABSENT = Trigger("a record that does not exist", "service", should_be_refused=True)
STRANGER = Trigger("missing or wrong credentials", "service")
# The likeliest cause comes first.
_TRIGGERS = (UNREADABLE, NUL, INVALID, HUGE, LOW, LONG, UNICODE, PUNCTUATION, EMPTY, ABSENT, STRANGER)


@dataclass(frozen=True)
class Cause:
    signature: str
    words: str = ""  # a sentence for the finding's summary


class Crashes:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._succeeded: set[str] = set()
        self._refuses = False  # the service has been seen to refuse bad input as it should

    def see(self, outcome: Outcome) -> None:
        if outcome.ok:
            self._succeeded.add(outcome.step.operation)
        elif outcome.refused and outcome.status not in (401, 403):
            self._refuses = True

    def possible_causes(self, outcomes: list[Outcome]) -> list[Cause]:
        """For the crash of the last outcome, the likeliest first. The others are the steps that it needed."""
        crash = outcomes[-1]
        named = exceptions(crash.exchange.text) if crash.exchange else ""
        said = complaint(crash.body, crash.view.get("request"))
        error = f"{crash.status} {named} {said}"
        found = [
            self._cause(crash, trigger, field, error if named or said else "")
            for trigger, field in _triggers(self._graph, outcomes)
        ]
        if said and not named:  # a message that somebody wrote belongs to one place in the code
            return [*found, Cause(error)]
        # Any code can raise the same exception, or none that is shown, so only the operation tells where it happened.
        ordinary = Cause(f"{crash.step.operation} {error}")
        always = Cause(f"{ordinary.signature} always")
        if crash.step.operation not in self._succeeded:
            return [*found, always]
        return [*found, ordinary, always] if named or not found else found

    def _cause(self, crash: Outcome, trigger: Trigger, field: Field | None, error: str) -> Cause:
        """`error` is empty for a bare 500."""
        words = f"It is brought on by {trigger.words}" + (f" in {field.name}." if field else ".")
        if field and field.place[0] == "path" and field.schema.type == "string":
            words = ""  # the proof does not try another value there
        if trigger.should_be_refused and not self._refuses:
            envelope = sorted(crash.body) if isinstance(crash.body, dict) else ""
            words = "It should have been a refusal, of which the service had sent none."
            return Cause(f"every refusal {crash.status} {envelope}", words)
        # The message of a refusal that is sent as a crash names the field or the record, which is not the cause.
        if error and not trigger.should_be_refused:
            return Cause(error, words)
        return Cause(f"{trigger.words} {self._scope(crash, trigger, field)} {crash.status}", words)

    def _scope(self, crash: Outcome, trigger: Trigger, field: Field | None) -> str:
        if trigger.reach == "service":
            return ""
        if trigger.reach == "parameter" and field and field.place[0] == "query":
            return field.name
        return collection_of(crash.step.template)


def collection_of(template: str) -> str:
    """`/pets` and `/pets/{id}` share their code, whatever discovery makes of them."""
    return re.sub(r"\{[^}]*\}", "{}", re.sub(r"(/\{[^/]*\})*/?$", "", template))


def _triggers(graph: Graph, outcomes: list[Outcome]) -> list[tuple[Trigger, Field | None]]:
    crash = outcomes[-1]
    found: list[tuple[Trigger, Field | None]] = list(_odd_inputs(graph, crash))
    if _has_no_readable_body(graph, crash.step):
        found.append((UNREADABLE, None))
    elif isinstance(text := dig(crash.view.get("request"), ("body",)), str):  # the whole body is one text
        found += [(trigger, None) for trigger in _oddities(text)]
    if _names_an_absent_record(graph, outcomes):
        found.append((ABSENT, None))
    if crash.step.user in ("anonymous", "invalid"):
        found.append((STRANGER, None))
    return sorted(found, key=lambda pair: _TRIGGERS.index(pair[0]))


def odd_fields(graph: Graph, outcome: Outcome) -> list[Field]:
    return list(dict.fromkeys(field for _, field in _odd_inputs(graph, outcome)))


def _odd_inputs(graph: Graph, outcome: Outcome) -> Iterator[tuple[Trigger, Field]]:
    operation = graph.operations.get(outcome.step.operation)
    for field in graph.fields(operation) if operation else ():
        value = plain(dig(outcome.view.get("request"), field.place))
        if value is MISSING:
            if field.required and field.in_body:
                yield INVALID, field
            continue
        # Outside a body everything is text, and an id that the service gave is as valid as can be.
        is_text = not field.in_body and (field.schema.type == "string" or field.place[0] == "path")
        if not field.schema.accepts(value) and not (is_text and not field.schema.enum):
            yield INVALID, field
        yield from ((trigger, field) for trigger in dict.fromkeys(_oddities(value)))


def _oddities(value: Any) -> Iterator[Trigger]:
    if value is None or value in ("", [], {}):
        yield EMPTY
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _oddities(child)
    elif isinstance(value, str):
        tests = {NUL: "\0" in value, LONG: len(value) > _LONG, UNICODE: not value.isascii()}
        yield from (trigger for trigger, holds in tests.items() if holds)
        if _PUNCTUATION.search(value):
            yield PUNCTUATION
    elif not isinstance(value, bool) and abs(value) >= _HUGE:
        yield HUGE
    elif not isinstance(value, bool) and value <= 0:
        yield LOW


def _has_no_readable_body(graph: Graph, step: Step) -> bool:
    operation = graph.operations.get(step.operation)
    if operation is None or operation.body is None:
        return False
    if not step.media_type or step.styles.get("body") == "verbatim":
        return True
    return step.media_type.startswith("multipart/") and isinstance(step.body, str)


def _names_an_absent_record(graph: Graph, outcomes: list[Outcome]) -> bool:
    *before, crash = outcomes
    if any(earlier.status in (404, 410) or (earlier.ok and earlier.step.method == "DELETE") for earlier in before):
        return True
    operation = graph.operations.get(crash.step.operation)
    if operation is None:
        return False
    made = graph.creates.get(operation)
    new = {name for slot in graph.slots[operation] if slot.resource is made for name in slot.variables}
    keys = [value for name, value in crash.step.path.items() if name not in new]
    return any("unique(" in expression for expression in expressions_in(keys))
