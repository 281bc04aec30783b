"""Which values each operation's answer has to offer. The search feeds them to the inputs that it cannot make up."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.discovery.sources import Answered
from restwright.readers.keys import Location, scalars
from restwright.readers.names import ENVELOPES, KEY_WORDS
from restwright.runner import Outcome
from restwright.scenario import at
from restwright.spec import Operation
from restwright.words import noun, snake

_LOOKS = 4  # at the answers of one operation: a list that was empty may fill up
_MOST_OFFERS = 80
_LONGEST_VALUE = 2000
_VALUES_PER_NAME = 4
_PLAIN_HEADERS = ("content-", "access-control-", "date", "server", "connection", "keep-alive", "vary", "cache-")


@dataclass(frozen=True, eq=False)
class Offer:
    source: Answered
    operation: Operation
    name: str  # of the field
    holder: str  # what the object that has the field is called
    value: Any  # as it was once


class Offers:
    def __init__(self) -> None:
        self.values: defaultdict[str, list[Any]] = defaultdict(list)
        self.version = 0  # grows whenever there is something new to try
        self._offers: dict[Operation, dict[Answered, Offer]] = defaultdict(dict)
        self._by_word: dict[str, list[Offer]] = defaultdict(list)
        self._looks: Counter[Operation] = Counter()

    def of(self, operation: Operation) -> list[Offer]:
        return list(self._offers.get(operation, {}).values())

    def named(self, name: str) -> list[Offer]:
        """Those whose names have a word in common with this one."""
        return [offer for word in _telling_words(name) for offer in self._by_word.get(word, ())[:_MOST_OFFERS]]

    def wants(self, operation: Operation) -> bool:
        return operation.method != "DELETE" and self._looks[operation] < _LOOKS

    def harvest(self, operation: Operation, subject: str, outcome: Outcome) -> None:
        """`subject` is what the operation is about."""
        self._looks[operation] += 1
        known = self._offers[operation]
        for root, place, value in _scalars(outcome):
            source = Answered(operation.name, at(root, place))
            if source in known or len(str(value)) > _LONGEST_VALUE:
                continue
            if len(known) >= _MOST_OFFERS:
                break
            name, holder = _names(place, subject)
            offer = known[source] = Offer(source, operation, name, holder, value)
            for word in _telling_words(name) or _telling_words(holder):
                self._by_word[word].append(offer)
            self.version += 1
            seen = self.values[snake(name)]
            if root == "body" and value not in seen and len(seen) < _VALUES_PER_NAME:
                seen.append(value)


def _telling_words(name: str) -> list[str]:
    return [word for word in noun(name).split("_") if word not in KEY_WORDS]


def _scalars(outcome: Outcome) -> Iterator[tuple[str, Location, Any]]:
    for name, value in outcome.view["headers"].items():
        if not name.startswith(_PLAIN_HEADERS):
            yield "headers", (name,), value
    shown = scalars(outcome.body)
    yield from (("body", place, value) for place, value in shown)
    if outcome.step.effect.kind != "read":
        values = [value for _, value in shown]
        for location in ("body", "path"):
            for place, value in scalars(outcome.view["request"][location]):
                if isinstance(value, str) and value not in values:
                    yield f"request.{location}", place, value


def _names(place: Location, subject: str) -> tuple[str, str]:
    keys = [key for key in place if isinstance(key, str)]
    if not keys or isinstance(place[-1], int):  # an item of a bare list is called after the list
        return "name", noun(keys[-1]) if keys and noun(keys[-1]) not in (*ENVELOPES, "key", "value") else subject
    outer = [noun(key) for key in keys[:-1] if noun(key) not in (*ENVELOPES, "content", "attribute")]
    return keys[-1], outer[-1] if outer else subject
