"""From several observations of a step to what is expected of it.

What differs between two playings is noise. Two playings may also agree by chance, so what was noise in one answer of
an operation is taken for noise in all of them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from restwright.baseline import places
from restwright.baseline.model import ANY_KIND, NOISE, Answer, Expected
from restwright.baseline.observation import Observation
from restwright.baseline.reading import COUNT, Reading
from restwright.readers import terms
from restwright.scenario import MISSING

Key = tuple[str, bool, str, bool]  # an operation, whether it refused, a general place, and whether it is existing data
Names = frozenset[str]
_SAME_RECORD = 0.7  # the share of their fields that two views of one record have in common
_MOST_RELATIONS = 4
_EXPLANATIONS = 2  # after this many second replays that found no noise at a place, one replay is believed


@dataclass
class Samples:
    """The observations of one step.

    The original is from the exploration, when other records were about. Where they may explain a difference,
    it is not counted.
    """

    replays: list[Observation]
    original: Observation | None = None
    original_shows_own: bool = False
    original_shows_existing: bool = False
    excused: set[str] = field(default_factory=set)  # places where other records are known to explain the original

    @property
    def first(self) -> Observation:
        return self.replays[0]

    def key(self, place: str, reading: Reading) -> Key:
        outcome = self.first.outcome
        return outcome.step.operation, outcome.refused, places.general(place), reading.existing

    def trusts_original(self, reading: Reading) -> bool:
        if self.first.is_own or not reading.existing:
            return self.original_shows_own
        return reading.existing and self.original_shows_existing

    def moved_by_other_records(self) -> Iterator[str]:
        """The fields of existing data that differed while the exploration's records were about."""
        for place, reading in self.first.readings.items() if self.original else ():
            assert self.original
            earlier = self.original.readings.get(place)
            if earlier and reading.existing and earlier.value != reading.value and not places.is_about_list(place):
                yield places.field_name(place)

    def columns(self) -> Iterator[tuple[str, list[Reading | None]]]:
        """Each place with its reading in each sample that counts, but nothing within a place whose kind varies."""
        everywhere = [*self.replays, *([self.original] if self.original else [])]
        known = {place: reading for sample in everywhere for place, reading in sample.readings.items()}
        closed = set()
        for place, reading in known.items():
            is_excused = bool(self.excused) and not self.excused.isdisjoint([place, *places.ancestors(place)])
            counts_original = (len(self.replays) == 1 and not is_excused) or self.trusts_original(reading)
            column = [sample.readings.get(place) for sample in (everywhere if counts_original else self.replays)]
            kinds = {cell and cell.kind for cell in column}
            if places.parent(place) in closed or kinds == {None}:
                closed.add(place)
                continue
            if len(kinds) > 1:
                closed.add(place)
            yield place, column


@dataclass
class Noise:
    """What was seen to vary, at places of any answer."""

    presence: set[Key] = field(default_factory=set)
    kinds: set[Key] = field(default_factory=set)
    values: set[Key] = field(default_factory=set)
    relations: set[Key] = field(default_factory=set)
    totals: set[Key] = field(default_factory=set)
    laws: set[Key] = field(default_factory=set)  # that have held where that was no chance
    no_totals: set[Key] = field(default_factory=set)
    _lengths: dict[Key, set[int]] = field(default_factory=lambda: defaultdict(set))  # that a number has equalled
    explained: Counter[Key] = field(default_factory=Counter)  # doubts that a second replay looked into
    existing_fields: set[str] = field(default_factory=set)  # of existing data, in the answer of any operation

    moving_figures: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # of those, by operation
    own_fields: dict[str, set[Names]] = field(default_factory=lambda: defaultdict(set))  # each with its neighbours

    def learn(self, samples: Samples) -> None:
        for place, column in samples.columns():
            present = [cell for cell in column if cell]
            key = samples.key(place, present[0])
            if places.law(place):
                if not all(cell.value for cell in present):
                    self.values.add(key)
                elif any(cell.raw.is_telling for cell in present):
                    self.laws.add(key)
            elif len(present) < len(column):
                if not _may_be_paging(place, samples):
                    self.presence.add(key)
            elif len({cell.kind for cell in present}) > 1:
                self.kinds.add(key)
            elif not _has_other_members(place, samples):
                if any(cell.value != present[0].value for cell in present):
                    self.values.add(key)
                    if not present[0].existing and not present[0].is_echo:
                        if present[0].kind == "number":
                            self.moving_figures[key[0]].add(places.last(place))
                        self.own_fields[places.last(place)].add(_neighbours(place, samples))
                if all(cell.relations for cell in present) and not _common_relations(present):
                    self.relations.add(key)
                self._learn_counts(key, samples.first.readings, place)

    def _learn_counts(self, key: Key, readings: Mapping[str, Reading], place: str) -> None:
        """A number is a list's total only if it is so in every whole list, and not only in empty ones."""
        reading = readings.get(place)
        if reading is None or reading.kind != "number" or not reading.existing or "/[" in place:
            return
        if COUNT in reading.relations:
            if reading.raw:
                self._lengths[key].add(reading.raw)
            # Any small number may equal one list's length by chance.
            if len(self._lengths[key]) > 1 or (reading.raw and terms.may_count_all(places.field_name(place))):
                self.totals.add(key)
        elif any(places.last(other) == places.WHOLE for other in readings):
            self.no_totals.add(key)

    def doubts(self, samples: Samples) -> dict[str, Key]:
        """Where the only replay differs from the original in a way that only a second replay can tell from noise."""
        doubts = {}
        for place, column in list(samples.columns()):
            present = [cell for cell in column if cell]
            key = samples.key(place, present[0])
            is_steady = len(present) == len(column) and len({(cell.kind, str(cell.value)) for cell in present}) == 1
            is_known = key in self.values or key in self.kinds or key in self.presence
            if is_steady or is_known or places.law(place) or samples.trusts_original(present[0]):
                continue
            if self.explained[key] >= _EXPLANATIONS:
                samples.excused.add(place)
            else:
                doubts[place] = key
        return doubts

    def expect(self, samples: Samples) -> Answer:
        answer: Answer = {}
        for place, column in samples.columns():
            around = answer.get(places.parent(place))
            if "/" in place and (around is None or around.kind not in ("object", "list")):
                continue
            present = [cell for cell in column if cell]
            if place == places.STATUS:
                answer[place] = Expected("status", present[0].value, existing=present[0].existing)
                continue
            key = samples.key(place, present[0])
            existing = any(cell.existing for cell in present)
            if places.law(place):
                if key in self.laws and key not in self.values:
                    answer[place] = Expected("boolean", True)
            elif len(present) < len(column) or key in self.presence:
                if places.is_item(place) or key not in self.presence:
                    answer[place] = Expected(NOISE, existing=existing)
            elif key in self.kinds:
                answer[place] = Expected(ANY_KIND, existing=existing)
            else:
                varies = key in self.values or self._varies_elsewhere(place, samples)
                answer[place] = replace(self._expected(present, key, varies), existing=existing)
        return answer

    def _varies_elsewhere(self, place: str, samples: Samples) -> bool:
        """Whether another operation shows a record much like this one, in which the same field is noise."""
        known = self.own_fields.get(places.last(place), ())
        ours = _neighbours(place, samples) if known else frozenset()
        return any(len(ours & theirs) > _SAME_RECORD * min(len(ours), len(theirs)) for theirs in known)

    def _expected(self, column: list[Reading], key: Key, varies: bool) -> Expected:
        first = column[0]
        is_steady = all(cell.value == first.value for cell in column)
        is_constant = is_steady and first.value is not MISSING and (first.is_echo or not varies)
        if first.existing and places.field_name(key[2]) in self.existing_fields and not places.is_about_list(key[2]):
            is_constant = False
        relations = set() if key in self.relations else _common_relations(column)
        if key not in self.totals or key in self.no_totals:
            relations.discard(COUNT)
        elif first.existing and first.kind == "number":
            relations.add(COUNT)  # on a service with fewer records, this list may be whole too
        if is_constant and first.kind == "number" and not first.existing:
            relations = set()  # the constant says more than a difference to an earlier reading
        # A number that never varied, and is no constant, may equal a key by chance.
        # A count of all records rises in step with their ids.
        if key not in self.totals and (is_constant or any(cell.raw != first.raw for cell in column)):
            relations |= {one for one in first.coincidences if all(cell.shows(one) for cell in column)}
        if len(relations) > _MOST_RELATIONS and first.kind != "order":
            relations = set()
        return Expected(first.kind, first.value if is_constant else MISSING, tuple(sorted(relations)))

    def coming_and_going(self) -> dict[str, list[str]]:
        """By operation, the places whose presence says nothing."""
        found: dict[str, set[str]] = {}
        for operation, _, place, _ in self.presence:
            if not places.is_item(place) and not places.is_about_list(place):
                found.setdefault(operation, set()).add(place)
        return {operation: sorted(found[operation]) for operation in sorted(found)}

    def unsettled(self) -> set[str]:
        """The operations whose lists held other records from one playing to the next."""
        about_others = (places.OTHERS, places.MEMBERS)
        keys = self.values | self.presence
        return {key[0] for key in keys if places.last(key[2]) in about_others and "/[" not in key[2]}


def _neighbours(place: str, samples: Samples) -> Names:
    """The fields of the object that holds a place."""
    holder = samples.first.readings.get(places.parent(place))
    return frozenset(holder.raw) if holder and isinstance(holder.raw, dict) else frozenset()


def _common_relations(column: list[Reading]) -> set[str]:
    return {one for one in column[0].relations if all(cell.shows(one) for cell in column)}


def _all_readings(samples: Samples) -> list[Mapping[str, Reading]]:
    return [sample.readings for sample in [*samples.replays, *([samples.original] if samples.original else [])]]


def _may_be_paging(place: str, samples: Samples) -> bool:
    """Whether an item or an order may be absent only because other records filled the page."""
    if places.last(place) in (places.WHOLE, places.ORDER, places.OTHERS_ORDER):
        return True
    around = samples.first.readings.get(places.parent(place))
    if not places.is_item(place) or around is None or not around.existing:
        return False
    return not all(f"{places.parent(place)}/{places.WHOLE}" in sample.readings for sample in samples.replays)


def _has_other_members(place: str, samples: Samples) -> bool:
    """Two orders of different items say nothing about whether the order is steady."""
    if places.last(place) != places.ORDER:
        return False
    return len({frozenset(sample[place].raw) for sample in _all_readings(samples) if place in sample}) > 1


def without_existing_data(answer: Answer, pristine: Observation | None) -> Answer:
    """For a read whose data piles up: of existing data, only relations and presence are expected."""
    kept: Answer = {}
    for place, expected in answer.items():
        if "/" in place and places.parent(place) not in kept:
            continue
        if (
            not expected.existing
            or place == places.STATUS
            or (expected.kind in ("object", "list") and "/[" not in place)
        ):
            kept[place] = expected
        elif "/[" not in place and not places.is_about_list(place):
            if expected.relations:
                kept[place] = replace(expected, value=MISSING)
            elif pristine and place in pristine.readings:
                kept[place] = Expected(ANY_KIND, existing=True)
    return kept
