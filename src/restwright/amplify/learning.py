"""What the traffic of the user's tests teaches: values that work, and the order of calls."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from restwright.config import Hints
from restwright.coverage.routing import Router
from restwright.coverage.sent import Sent
from restwright.discovery.fields import Field, Place, fields_of
from restwright.runner.content import leaves
from restwright.runner.encoding import as_text
from restwright.runner.pages import dig
from restwright.runner.secrets import REDACTED
from restwright.scenario import MISSING, Exchange
from restwright.spec import Operation
from restwright.spec.model import SAFE_METHODS

_LONGEST_SEQUENCE = 3


@dataclass
class Lesson:
    """The first call of an operation that succeeded."""

    values: dict[Place, Any]
    before: list[Operation]  # the writes to the same record that led up to it


@dataclass
class Lessons:
    calls: dict[Operation, Lesson] = field(default_factory=dict)
    traffic: list[str] = field(default_factory=list)  # a line a request, for prompts

    def values_for(self, operation: Operation, fields: list[Field]) -> dict[Place, Any]:
        """Its own lesson, else what worked for required inputs of the same name."""
        if operation in self.calls:
            return dict(self.calls[operation].values)
        known = {place: value for lesson in self.calls.values() for place, value in lesson.values.items()}
        return {f.place: known[f.place] for f in fields if f.required and f.place in known}


def learn(exchanges: list[Exchange], router: Router) -> Lessons:
    """`exchanges` hold no credentials."""
    lessons = Lessons()
    made: set[str] = set()  # values that the suite's own writes gave, and so do not outlive it
    writes: list[tuple[Operation, dict[str, str]]] = []
    for exchange in exchanges:
        if not exchange.ok or not (match := router.match(exchange.method, exchange.url)):
            continue
        operation, path = match
        if exchange.status == 201:
            made.update(list(path.values())[-1:] if operation.path.endswith("}") else ())
        if operation not in lessons.calls:
            values = dict(_inputs(operation, exchange, path))
            lasting = {p: v for p, v in values.items() if p[0] != "path" or as_text(v) not in made}
            before = [earlier for earlier, at in writes if at and list(at.values()) == list(path.values())]
            lessons.calls[operation] = Lesson(lasting, before[-_LONGEST_SEQUENCE:])
            body = (exchange.request_body or b"").decode(errors="replace")
            lessons.traffic.append(f"{operation.name} {body[:300]} -> {exchange.status} {exchange.text[:300]}")
        if exchange.method not in SAFE_METHODS:
            writes.append(match)
            made.update(set(map(as_text, leaves(exchange.body))) - set(path.values()))
            made.add(exchange.headers.get("location", "").rpartition("/")[2])
    return lessons


def _inputs(operation: Operation, exchange: Exchange, path: dict[str, str]) -> Iterator[tuple[Place, Any]]:
    sent = Sent(exchange, path)
    body, fields = sent.body(), fields_of(operation, Hints())
    # Fields that the document omits are what a suite knows best.
    extra = [("body", key) for key in body if all(f.place[1] != key for f in fields)] if isinstance(body, dict) else []
    found = {place: dig(body, place[1:]) for place in [*(f.place for f in fields if f.in_body), *extra]}
    for parameter, input in zip(operation.parameters, fields, strict=False):
        texts = sent.texts(parameter)
        found[input.place] = MISSING if not texts or input.is_precondition else texts if texts[1:] else texts[0]
    yield from ((place, value) for place, value in found.items() if value is not MISSING and REDACTED not in str(value))
