"""How an answer differs from what the baseline expects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from restwright.baseline import places
from restwright.baseline.model import ANY_KIND, NOISE, Answer, Baseline, Expected, Recorded
from restwright.baseline.observation import Observation
from restwright.baseline.reading import COUNT, Reading
from restwright.scenario import MISSING

How = Literal["status", "value", "kind", "missing", "extra"]


@dataclass(frozen=True)
class Difference:
    how: How
    place: str
    expected: Expected | None
    actual: Reading | None


@dataclass(frozen=True)
class Comparer:
    baseline: Baseline
    same_data: bool  # the service holds the data that it held when it was recorded
    user_noise: list[str]

    def differences(self, recorded: Recorded, observation: Observation) -> list[Difference]:
        expected, actual = recorded.answer, observation.readings
        if expected[places.STATUS].value != actual[places.STATUS].value:
            return [Difference("status", places.STATUS, expected[places.STATUS], actual[places.STATUS])]
        if "headers" not in actual:  # the answer was not read, as when several copies of the request succeeded
            expected = {place: cell for place, cell in expected.items() if place in actual}
        operation = recorded.step.operation
        is_settled = observation.is_own or self.baseline.surroundings.vouches_for(recorded.step)
        pair = _Pair(expected, actual, self.same_data, self.same_data and is_settled)
        coming_and_going = self.baseline.noise.get(operation, ())
        return [
            difference
            for difference in sorted(pair.differences(), key=lambda one: places.is_about_list(one.place))
            if places.general(difference.place) not in coming_and_going
            and not self._is_marked_as_noise(operation, difference.place)
        ]

    def _is_marked_as_noise(self, operation: str, place: str) -> bool:
        for mark in self.user_noise:
            marked_operation, _, name = mark.rpartition(" ")
            if marked_operation in ("", operation):
                for one in (place, *places.ancestors(place)):
                    if name in (places.field_name(one), places.shown(places.general(one))):
                        return True
        return False


@dataclass(frozen=True)
class _Pair:
    expected: Answer
    actual: Mapping[str, Reading]
    same_data: bool
    same_records: bool  # and testing does not add to what this operation lists

    def differences(self) -> Iterator[Difference]:
        for place, expected in self.expected.items():
            if places.law(place) and not self.same_data:
                continue  # other data may hold what is exempt, such as a pinned record
            if expected.kind != NOISE and self._is_open(places.parent(place)):
                yield from self._of_expected(place, expected, self.actual.get(place))
        for place, actual in self.actual.items():
            is_new = place not in self.expected and "/" in place and self._is_open(places.parent(place))
            if is_new and not places.is_about_list(place) and self._was_surely_absent(place, actual):
                yield Difference("extra", place, None, actual)

    def _is_open(self, place: str) -> bool:
        """Whether both answers have an object or a list here, so that what is inside can be compared."""
        if not place:
            return True
        expected, actual = self.expected.get(place), self.actual.get(place)
        return bool(expected and actual and expected.kind == actual.kind)

    def _of_expected(self, place: str, expected: Expected, actual: Reading | None) -> Iterator[Difference]:
        if actual is None:
            if not places.is_about_list(place) and self._is_surely_absent(place, expected):
                yield Difference("missing", place, expected, None)
        elif expected.kind == ANY_KIND:
            return
        elif expected.kind != actual.kind:
            may_be_data = (expected.existing or actual.existing) and not self.same_records
            if not may_be_data or (place == "body" and not self._borrows()):
                yield Difference("kind", place, expected, actual)
        elif not self._holds(place, expected, actual):
            yield Difference("value", place, expected, actual)

    def _borrows(self) -> bool:
        return self.expected[places.STATUS].existing

    def _holds(self, place: str, expected: Expected, actual: Reading) -> bool:
        if actual.kind == "order" and not self._has_same_items(places.parent(place), expected.existing):
            return True
        existing = expected.existing or actual.existing
        is_related = any(map(actual.shows, expected.relations))
        if expected.value is not MISSING and (self.same_records or not existing):
            # For existing data, a relation is only what is left to compare when that data differs.
            return bool(expected.value == actual.value) or (is_related and (not existing or actual.kind == "order"))
        if existing and not self.same_records and not self._relates_despite_data(place, actual):
            return True
        return is_related or not set(expected.relations) - ({COUNT} if not self._is_whole() else set())

    def _relates_despite_data(self, place: str, actual: Reading) -> bool:
        """A count still goes up by one with other data. An average does not, nor is a page still the whole list."""
        if actual.kind != "number" or not isinstance(actual.raw, int) or "/[" in place or self._borrows():
            return False
        return self._is_whole() or (self.same_data and COUNT not in self.expected[place].relations)

    def _is_whole(self) -> bool:
        lists = [one for one, reading in self.actual.items() if reading.kind == "list" and "/[" not in one]
        return bool(lists) and all(f"{one}/{places.WHOLE}" in self.actual for one in lists)

    def _has_same_items(self, place: str, of_others: bool) -> bool:
        if of_others:
            members = f"{place}/{places.MEMBERS}"
            expected, actual = self.expected.get(members), self.actual.get(members)
            return bool(expected and actual and expected.value == actual.value)
        before = {one for one, cell in self.expected.items() if _is_own_item(one, place, cell.existing)}
        return before == {one for one, cell in self.actual.items() if _is_own_item(one, place, cell.existing)}

    def _is_surely_absent(self, place: str, expected: Expected) -> bool:
        if expected.existing:
            return self.same_data and (self.same_records or not places.is_item(place))
        return not self._may_be_crowded(place) or f"{places.parent(place)}/{places.WHOLE}" in self.actual

    def _was_surely_absent(self, place: str, actual: Reading) -> bool:
        if actual.existing:
            # Of a long list, the other records are only counted. If the count differs, that is the difference.
            others = self.expected.get(f"{places.parent(place)}/{places.OTHERS}")
            return self.same_records and not (places.is_item(place) and others)
        whole = self.expected.get(f"{places.parent(place)}/{places.WHOLE}")
        return not self._may_be_crowded(place) or bool(whole and whole.value is True)

    def _may_be_crowded(self, place: str) -> bool:
        """Whether other records may push an own item off the page."""
        return places.is_item(place) and self.expected[places.parent(place)].existing and not self.same_records


def _is_own_item(place: str, list_place: str, existing: bool) -> bool:
    return not existing and places.is_item(place) and places.parent(place) == list_place
