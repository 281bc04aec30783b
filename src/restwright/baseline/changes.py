"""From differences to changes of behaviour: one for each cause, with the least scenario that shows it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from restwright.baseline import places
from restwright.baseline.comparison import Difference
from restwright.baseline.model import Recorded, Sequence
from restwright.baseline.observation import Observation
from restwright.baseline.reading import NEW
from restwright.readers.generated import names_a_message
from restwright.scenario import MISSING, Check

Key = tuple[str, str]  # a check, and what it is about
HARMLESS = ("new-field", "reworded-message", "mended-crash")
# The weightiest first.
CHECKS = (
    "changed-access",
    "exposed-field",
    "now-crashes",
    "now-refused",
    "now-accepted",
    "dropped-field",
    "changed-type",
    "changed-value",
    "changed-list",
    "changed-status",
    "changed-order",
    *HARMLESS,
)
_DENIALS = (401, 403, 404)
_PLACES_TRIED = 2
_MORE_PAGES_TRIED = 4


@dataclass(eq=False)
class Occurrence:
    sequence: Sequence
    index: int
    difference: Difference
    observation: Observation

    @property
    def recorded(self) -> Recorded:
        return self.sequence[self.index]

    @property
    def operation(self) -> str:
        return self.recorded.step.operation

    @cached_property
    def key(self) -> Key:
        """Differences with one key are taken to have one cause."""
        place = self.difference.place
        if self.difference.how == "status":
            return self._status_key()
        if place == places.SUCCESSES:
            return "changed-status", f"{self.operation} at once"
        if places.law(place):
            is_order = places.law(place).startswith("sorted")
            return "changed-order" if is_order else "changed-list", f"{self.operation} body"
        if self._is_wording():
            return "reworded-message", "" if self.observation.outcome.refused else places.field_name(place)
        if places.last(place) in (places.ORDER, places.OTHERS_ORDER):
            return "changed-order", f"{self.operation} {places.general(places.parent(place))}"
        if places.is_about_list(place) or (places.is_item(place) and self.difference.how in ("missing", "extra")):
            scope = "" if "/[" in places.parent(place) or self.observation.is_own else self.operation
            name = places.field_name(place)
            return "changed-list", f"{self.operation if name == 'body' else scope} {name}"
        check = {"missing": "dropped-field", "extra": "new-field", "kind": "changed-type"}.get(self.difference.how)
        kinds = {cell.kind for cell in (self.difference.expected, self.difference.actual) if cell}
        if check is None or (check == "changed-type" and "null" in kinds):
            check = "changed-value"
        name = places.field_name(place)
        if check == "new-field" and name in self.observation.write_only:
            check = "exposed-field"
        return check, f"{self.operation} body" if name == "body" else name

    def _status_key(self) -> Key:
        before, outcome = self.recorded.status, self.observation.outcome
        turn = f"{before} {outcome.status}"
        if outcome.status >= 500:
            return "now-crashes", self.operation
        if isinstance(before, int) and before >= 500:
            return "mended-crash", self.operation
        if self.recorded.succeeded == outcome.ok:
            return "changed-status", f"{self.operation} {turn}" if outcome.ok else turn
        refusal = before if outcome.ok else outcome.status
        if refusal in _DENIALS and (self.recorded.step.user != "first" or refusal != 404):
            return "changed-access", f"{self.operation} {'opened' if outcome.ok else 'closed'}"
        return ("now-accepted", f"{self.operation} {before}") if outcome.ok else ("now-refused", self.operation)

    def _is_wording(self) -> bool:
        """Sentences are for people. A code or a field of a refusal is for programs."""
        difference = self.difference
        texts = [cell.value for cell in (difference.expected, difference.actual) if cell and cell.kind == "text"]
        are_sentences = difference.how == "value" and any(" " in str(text) for text in texts)
        if self.observation.outcome.refused:
            return are_sentences or "/[" in difference.place or places.is_about_list(difference.place)
        is_message = difference.place == "body" or names_a_message(places.field_name(difference.place))
        was_sent = any("{" in str(text) and ".request." in str(text) for text in texts) or any(
            name == places.field_name(difference.place) for name, _ in self.observation.symbols.sent_fields
        )
        return are_sentences and is_message and not was_sent and self.recorded.step.method != "GET"

    def least_steps(self) -> list[Recorded]:
        """The step after what it needs.

        Only the new version is at hand, so no write is cut that may have led to the old answer: just the reads, the
        refusals, and the writes to unrelated records.
        """
        earlier, last = self.sequence[: self.index], self.recorded
        expected = self.difference.expected
        mentioned = set(re.findall(r"\w+", f"{expected.value} {expected.relations}" if expected else ""))
        wanted = last.step.needs() | mentioned | set(re.findall(r"\w+", self.difference.place))
        if expected and NEW in expected.relations:  # it is new only beside what was read before
            wanted |= {one.step.name for one in earlier if one.step.operation == last.step.operation}
        if self.key[0] not in ("dropped-field", "new-field", "exposed-field", "reworded-message"):
            writes = [one for one in earlier if one.succeeded and one.step.method not in ("GET", "HEAD")]
            wanted |= _related(writes, last) if self.observation.is_own else {write.step.name for write in writes}
        kept = [last]
        for recorded in reversed(earlier):
            if recorded.step.name in wanted:
                kept.append(recorded)
                wanted |= recorded.step.needs()
        return kept[::-1]


def shows_other_records(occurrence: Occurrence) -> bool:
    """Whether a difference may come from records that are not the sequence's own."""
    difference, observation = occurrence.difference, occurrence.observation
    if observation.is_own or observation.outcome.step.method != "GET":
        return False
    if difference.how == "status":  # some services answer 404 in place of an empty list
        return {occurrence.recorded.status, observation.outcome.status} == {200, 404}
    is_existing = any(cell and cell.existing for cell in (difference.expected, difference.actual))
    return is_existing and not (difference.expected and difference.expected.value is MISSING)


def _related(writes: list[Recorded], last: Recorded) -> set[str]:
    """The writes that a chain of shared records joins to a step."""
    if not last.step.path:  # a creation may clash with any record, or count them all
        return {write.step.name for write in writes}
    related = last.step.needs()
    size = 0
    while size < len(related):
        size = len(related)
        for write in writes:
            names = {write.step.name, *write.step.needs()}
            if names & related:
                related |= names
    return related


@dataclass
class Change:
    key: Key
    occurrences: list[Occurrence]
    consequences: list["Change"] = field(default_factory=list)

    @property
    def check(self) -> str:
        return self.key[0]

    @property
    def id(self) -> str:
        return Check(self.check, "", cause=f"change {self.key[1]}").id

    @property
    def keys(self) -> set[Key]:
        return {self.key, *(consequence.key for consequence in self.consequences)}

    def plainest(self) -> list[Occurrence]:
        """Its first occurrence in each sequence: those in own records first, and then by the steps that they take."""

        def effort(occurrence: Occurrence) -> tuple[bool, int]:
            actual = occurrence.difference.actual
            return actual is not None and actual.existing, len(occurrence.least_steps())

        firsts = {id(one.sequence): one for one in reversed(self.occurrences)}
        return sorted(firsts.values(), key=effort)

    def worth_retrying(self) -> list[Occurrence]:
        """Records have piled up since, so a page that broke a law may now hold others. Another page may still do."""
        plainest = self.plainest()[:_PLACES_TRIED]
        pages = [one for one in self.occurrences if places.law(one.difference.place) and one not in plainest]
        return plainest + pages[:_MORE_PAGES_TRIED]


def changes_in(occurrences: list[Occurrence]) -> list[Change]:
    by_key = defaultdict(list)
    for occurrence in occurrences:
        by_key[occurrence.key].append(occurrence)
    return [Change(key, found) for key, found in by_key.items()]


def folded(changes: list[Change]) -> list[Change]:
    """A change that never shows without another, such as a total with its tax, is that one's consequence."""
    causes: list[Change] = []
    for change in sorted(changes, key=_precedence):
        cause = next((cause for cause in causes if _follows_from(change, cause)), None)
        if cause:
            cause.consequences.append(change)
        else:
            causes.append(change)
    return sorted(causes, key=lambda change: CHECKS.index(change.check))


def _precedence(change: Change) -> tuple[bool, int, int]:
    """Other items explain other totals. Else what shows in more sequences, and earlier, is the likelier cause."""
    firsts = _first_steps(change)
    return change.check != "changed-list", -len(firsts), sum(firsts.values())


def _first_steps(change: Change) -> dict[int, int]:
    """By sequence, the first step that shows a change."""
    return {id(one.sequence): one.index for one in reversed(change.occurrences)}


def _follows_from(change: Change, cause: Change) -> bool:
    steps = {(id(one.sequence), one.index) for one in cause.occurrences}
    is_alongside = all((id(one.sequence), one.index) in steps for one in change.occurrences)
    if change.check == cause.check == "changed-value":
        firsts = _first_steps(cause)
        comes_later = all(firsts.get(id(one.sequence), one.index + 1) <= one.index for one in change.occurrences)
        # An amount is carried into later answers. Values of different sorts hardly derive from each other.
        return _sort_of(change) == _sort_of(cause) and (comes_later if _sort_of(change) == "amount" else is_alongside)
    if {change.check, cause.check} <= {"changed-value", "changed-list", "changed-order"}:
        # A total may differ while the page does not, and the other way round.
        own_steps = {(id(one.sequence), one.index) for one in change.occurrences}
        same_operations = {one.operation for one in change.occurrences} <= {one.operation for one in cause.occurrences}
        return is_alongside or (same_operations and 2 * len(steps & own_steps) >= min(len(steps), len(own_steps)))
    return is_alongside and change.check == cause.check


def _sort_of(change: Change) -> str:
    actual = change.occurrences[0].difference.actual
    assert actual
    if re.fullmatch(r"-?[\d.]+", str(actual.raw)):
        return "amount"
    return "time" if actual.kind in ("date", "time", "local time") else "state"
