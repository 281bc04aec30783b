"""Answers as compact JSON.

Most answers of an operation are alike. So the file gives the usual one once, and each step only how it differs.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from restwright.baseline import places
from restwright.baseline.model import Answer, Expected
from restwright.scenario import MISSING

Packed = dict[str, Any]
ABSENT = ["absent"]
_EXISTING = "existing "
_KINDS = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "text"}


def encode(expected: Expected) -> Any:
    """A plain constant stands for itself. Anything else is `[kind, relations, constant]`, as far as it has those."""
    if not expected.existing and not expected.relations and _KINDS.get(type(expected.value)) == expected.kind:
        return expected.value
    kind = _EXISTING + expected.kind if expected.existing else expected.kind
    if expected.value is not MISSING:
        return [kind, list(expected.relations), expected.value]
    return [kind, list(expected.relations)] if expected.relations else [kind]


def decode(data: Any) -> Expected:
    if not isinstance(data, list):
        return Expected(_KINDS[type(data)], data)
    relations = tuple(map(str, data[1])) if len(data) > 1 else ()
    value = data[2] if len(data) > 2 else MISSING
    return Expected(data[0].removeprefix(_EXISTING), value, relations, data[0].startswith(_EXISTING))


def usual_answer(answers: Iterable[Answer]) -> Packed:
    """The commonest expectation at each place that most answers have: in any item, and in an item that often recurs."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    total = 0
    for answer in answers:
        total += 1
        for place, expected in answer.items():
            text = json.dumps(encode(expected))
            for key in {place, places.general(place)}:
                seen[key][text] += 1
    usual: Packed = {}
    for place, counts in seen.items():
        around = seen[places.parent(place)].total() if "/" in place else total
        if place == places.general(place) and not places.is_item(place) and 2 * counts.total() > around:
            usual[place] = json.loads(_commonest(counts))
    for place, counts in seen.items():
        text = _commonest(counts)
        general = places.general(place)
        if place != general and counts[text] > 1 and general in usual and json.dumps(usual[general]) != text:
            usual[place] = json.loads(text)
    return dict(sorted(usual.items()))


def _commonest(counts: Counter[str]) -> str:
    """A tie does not depend on the order, so a file that is read and written again stays the same."""
    return max(counts, key=lambda text: (counts[text], text))


class Packer:
    def __init__(self, usual: Packed) -> None:
        self._usual = usual
        self._children: dict[str, list[str]] = defaultdict(list)
        for place in usual:
            if place == places.general(place):
                self._children[places.parent(place)].append(places.last(place))

    def _predicted(self, place: str, expected: Expected | None) -> Packed:
        """What is usually directly inside a place; the empty place is the answer itself."""
        if expected and expected.kind not in ("object", "list"):
            return {}
        inner = (f"{place}/{name}".removeprefix("/") for name in self._children.get(places.general(place), ()))
        return {one: self._usual.get(one, self._usual[places.general(one)]) for one in inner}

    def pack(self, answer: Answer) -> Packed:
        predicted = self._predicted("", None)
        for place, expected in answer.items():
            predicted |= self._predicted(place, expected)
        encoded = {place: encode(expected) for place, expected in answer.items()}
        packed = {
            place: data
            for place, data in encoded.items()
            if place not in predicted or json.dumps(predicted[place]) != json.dumps(data)
        }
        packed |= {place: ABSENT for place in predicted if place not in answer}
        return dict(sorted(packed.items()))

    def unpack(self, packed: Packed) -> Answer:
        given: dict[str, Packed] = defaultdict(dict)
        for place, data in packed.items():
            given[places.parent(place)][place] = data
        answer: Answer = {}

        def fill(place: str, expected: Expected | None) -> None:
            for inner, data in (self._predicted(place, expected) | given.get(place, {})).items():
                if data != ABSENT and inner != place:
                    answer[inner] = decode(data)
                    fill(inner, answer[inner])

        fill("", None)
        return answer
