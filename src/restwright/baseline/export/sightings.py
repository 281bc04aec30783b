"""The records that a sequence has already seen, so that a test can say "as before" in place of each value again."""

from collections.abc import Hashable
from dataclasses import dataclass

from restwright.baseline import places
from restwright.baseline.export.values import claim_about
from restwright.baseline.model import Answer

_FEWEST_FIELDS = 3


@dataclass
class SeenRecord:
    record: str  # the name of the step that created it
    operation: str
    expression: str  # empty if a test may not get to see it
    fields: dict[str, Hashable]  # what is expected of those that are known exactly

    def repeats(self, other: "SeenRecord") -> bool:
        return (self.record, self.operation, self.fields) == (other.record, other.operation, other.fields)

    def shared_with(self, other: "SeenRecord") -> list[str]:
        return [name for name, expected in self.fields.items() if other.fields.get(name) == expected]


def most_alike(sighting: SeenRecord, earlier: list[SeenRecord]) -> SeenRecord | None:
    """Of several that are as good, the first."""
    of_record = [other for other in earlier if other.record == sighting.record]
    best = max(of_record, key=lambda other: len(sighting.shared_with(other)), default=None)
    return best if best and len(sighting.shared_with(best)) >= _FEWEST_FIELDS else None


def exactly(answer: Answer, place: str, children: dict[str, list[str]]) -> Hashable:
    """What is expected at a place and inside it. None if that leaves anything open."""
    expected = answer[place]
    inner = children.get(place, [])
    if expected.existing:
        return None
    if expected.kind == "order":
        return tuple(expected.value) if isinstance(expected.value, list) else None
    if expected.kind not in ("object", "list"):
        claim = claim_about("", expected, sent_a_fixed_date=False)
        return None if claim is None or " or " in claim or "now()" in claim else claim
    parts = {places.last(child): exactly(answer, child, children) for child in inner}
    is_unordered = expected.kind == "list" and len(inner) > 1 and places.ORDER not in parts
    return None if is_unordered or None in parts.values() else (expected.kind, frozenset(parts.items()))
