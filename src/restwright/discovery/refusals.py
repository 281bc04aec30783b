"""Why a request did not succeed, in the terms that the search needs."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from dataclasses import field as attribute
from typing import Any, Literal

from restwright.discovery.fields import Field
from restwright.discovery.places import EACH, Place, holders, is_within
from restwright.readers.keys import scalars
from restwright.readers.refusals import Complaint, complaints, gist, misses_a_record, says_it_is_taken
from restwright.runner import Outcome
from restwright.words import noun

Trouble = Literal["missing", "state", "invalid"]
_OF_STATE = (402, 403, 409, 412, 423, 428)
_SHORTEST_TELLING_VALUE = 5


@dataclass
class Refusal:
    text: str  # for the user
    gist: str  # the same for the same cause
    status: int = 0  # 0 if the request was not sent
    said: list[Complaint] = attribute(default_factory=list)
    blamed: dict[Place, str] = attribute(default_factory=dict)  # each with what is said of it
    request: dict[str, Any] = attribute(default_factory=dict)

    @property
    def trouble(self) -> Trouble:
        """A rough class, which orders what is tried next."""
        if self.status in (0, 404, 410) or misses_a_record(self.text):
            return "missing"
        return "state" if self.status in _OF_STATE or says_it_is_taken(self.text) else "invalid"


def unavailable(place: Place) -> Refusal:
    text = f"no value was found for {place[-1]}" if place else "the records that it needs could not be set up"
    return Refusal(text, text, blamed={place: ""} if place else {})


def refusal_of(outcome: Outcome, inputs: Iterable[Field]) -> Refusal:
    if outcome.exchange is None:
        vetoed = outcome.vetoed
        places = [f.place for f in inputs if vetoed and tuple(key for key in f.place if key != EACH) == vetoed]
        return Refusal(outcome.blocked, outcome.blocked, blamed=dict.fromkeys(places, ""))
    request = outcome.view["request"]
    said = list(complaints(outcome.body))
    sent = [str(value) for _, value in scalars(request)]
    named = {field.place: message for field, message in blamed(list(inputs), outcome).items()}
    return Refusal(error_text(outcome), f"{outcome.status} {gist(said, sent)}", outcome.status, said, named, request)


def error_text(outcome: Outcome) -> str:
    if outcome.exchange is None:
        return outcome.blocked
    messages = dict.fromkeys(map(str, complaints(outcome.body)))
    detail = "; ".join(messages) or outcome.exchange.error or (json.dumps(outcome.body) if outcome.body else "")
    return " ".join(f"answered {outcome.status or 'nothing'} {detail}".split())[:240]


def blamed(fields: list[Field], outcome: Outcome) -> dict[Field, str]:
    """The inputs that a refusal names or whose values it quotes, each with what is said of it."""
    found: dict[Field, str] = {}
    outside_path = [field for field in fields if field.place[0] != "path"]
    request = outcome.view.get("request", {})
    for complaint in complaints(outcome.body):
        named = _named_in(complaint.where, outside_path)
        named = named or [field for field in fields if _is_quoted(field, request, complaint.message)]
        for field in named or _named_in(complaint.message, outside_path):
            found.setdefault(field, complaint.message)
    return found


def _named_in(text: str, fields: list[Field]) -> list[Field]:
    # The longest names go first and use up their words, so that `start_date` does not also name `date`.
    spaced = f"_{noun(text.removeprefix('body.'))}_"
    said = set()
    for name in sorted({noun(field.name) for field in fields} - {""}, key=lambda name: (-len(name), name)):
        if f"_{name}_" in spaced:
            said.add(name)
            spaced = spaced.replace(f"_{name}_", "_ _")
    named = [field for field in fields if noun(field.name) in said]
    # A part of a field counts only together with it, or if nothing nearer the top has its name.
    shallowest = {field.name: field for field in reversed(named)}
    inner = [field for field in named if not _is_recursive(field)]
    named = [f for f in named if shallowest[f.name] is f or (f in inner and any(_is_part(f, o) for o in named))]
    return [field for field in named if not any(_is_part(other, field) for other in named)]


def _is_recursive(field: Field) -> bool:
    """As `parent.parent.name` is. Each such level would need records of its own."""
    keys = [key for key in field.place[1:] if key != EACH]
    return len(set(keys)) < len(keys)


def _is_part(inner: Field, outer: Field) -> bool:
    return inner is not outer and is_within(inner.place, outer.place)


def _is_quoted(field: Field, request: dict[str, Any], message: str) -> bool:
    for holder in holders(request, field.place[:-1]):
        value = holder.get(field.name)
        one = value[0] if isinstance(value, list) and value else value
        is_telling = type(one) in (str, int) and len(str(one)) >= _SHORTEST_TELLING_VALUE and not field.one.enum
        if is_telling and str(one) in message:
            return True
    return False
