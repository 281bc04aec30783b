"""What each answer means for the run's records: which were made, moved or deleted, and which may have been."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from restwright.readers.keys import IDS, part_at, record_place
from restwright.runner.content import Mark, holds_any, leaves, route_of, small_number
from restwright.runner.encoding import fill_path
from restwright.runner.guard import Guard
from restwright.runner.ledger import Entry, Ledger
from restwright.runner.newness import Made, Newness
from restwright.runner.outcome import Outcome, Tape
from restwright.runner.ownership import Record
from restwright.scenario import MISSING, Creation, Inconclusive, Step, is_ref
from restwright.spec.model import SAFE_METHODS, VARIABLE

_NO_VERDICT = (0, 502, 503, 504)  # the service may have done its work all the same
_MAX_LOSSES = 200


@dataclass(frozen=True)
class Loss:
    """A creation whose answer did not say what became of it."""

    operation: str
    path: str


class Bookkeeper:
    def __init__(self, guard: Guard, ledger: Ledger) -> None:
        self.recognise: Callable[[Outcome], Creation | None] = lambda outcome: None
        self.entries: WeakKeyDictionary[Outcome, Entry] = WeakKeyDictionary()
        self.deleting: WeakKeyDictionary[Outcome, str] = WeakKeyDictionary()  # the addresses of unanswered DELETEs
        self._outrun: WeakSet[Outcome] = WeakSet()  # those whose address a new record was given before the answer
        self.losses: dict[Loss, None] = {}
        self.newness = Newness(guard)
        self.key_fields: dict[str, str] = {}  # by kind, the field that a record's address ends with
        self.redirecting: set[str] = set()
        self._guard = guard
        self._own = guard.own
        self._ledger = ledger
        self._showing: set[str] = set()  # creations whose unique texts a read shows, although their answers do not

    def before_write(self, values: dict[str, Any], path: str) -> None:
        """An update may replace the text that the record is known by, and the run may not live to see the answer."""
        self._own.note_written(values["body"])
        entry = self._ledger.open.get(path)
        if entry and entry.mark:
            texts = self._own.unique_in(values["body"])
            if texts:
                self._ledger.mark(entry, Mark(texts, is_shown=entry.mark.is_shown))

    def note_loss(self, step: Step, path: str) -> None:
        if step.effect.kind == "create" and path not in self._ledger.open and len(self.losses) < _MAX_LOSSES:
            self.losses[Loss(step.operation, path)] = None

    def account(self, outcome: Outcome, path: str, tape: Tape) -> None:
        step = outcome.step
        if step.method == "DELETE":
            self.deleting.pop(outcome, None)
        if not self._guard.is_write(step):
            self._note_read(outcome, path)
            if step.creates and outcome.ok:
                self.claim(outcome, step.creates, tape)
            return
        if outcome.status == 303 and self._creates_by_redirect(outcome):
            outcome.redirected = outcome.view["ok"] = True
            self.redirecting.add(step.operation)
        if outcome.exchange and (outcome.status in _NO_VERDICT or outcome.exchange.resent):
            self.note_loss(step, path)
        if not outcome.ok:
            return
        self._guard.note_success(step, outcome.view["request"])
        if step.method == "DELETE":
            if outcome not in self._outrun:
                self.note_deletion(path)
        elif outcome.own:
            self._note_change(outcome, path)
        if step.effect.kind == "create" or step.creates:
            self.claim(outcome, step.creates or self.recognise(outcome), tape)

    def note_deletion(self, path: str) -> None:
        for gone in [path, *self._ledger.remove(path)]:
            self._own.note_deletion(gone)

    def _creates_by_redirect(self, outcome: Outcome) -> bool:
        step, document = outcome.step, self._guard.selection.document
        is_documented = document.redirects(step.operation) if document else step.creates is not None
        return is_documented and step.effect.kind == "create" and "location" in outcome.view["headers"]

    def _note_read(self, outcome: Outcome, path: str) -> None:
        step, document = outcome.step, self._guard.selection.document
        if step.method == "GET" and outcome.status in (404, 410) and step.user == "first":
            self._own.absent.add(path)
        entry = self._ledger.open.get(path)
        if entry and entry.mark and not entry.mark.is_shown and holds_any(outcome.body, entry.mark.texts):
            self._showing.add(entry.operation)
            self._ledger.mark(entry, Mark(is_shown=True))
        if outcome.ok and (record := self._own.at(path)):
            self._note_further_keys(record, outcome.body)
        existing = self._guard.existing
        is_blind = self._guard.mode == "own" and (bool(existing.partial) or not existing.is_surveyed)
        if is_blind and outcome.ok and not outcome.own and document and document.shows_creatable(step.operation):
            is_nested = "{" in step.template.rstrip("/").rpartition("/")[0]
            existing.glimpse(outcome.view.get("items") or outcome.body, is_nested)

    def _note_further_keys(self, record: Record, body: Any) -> None:
        """A record that is addressed by its slug may have an id that only reads show."""
        shown = part_at(body, record_place(body))
        if record.is_deleted or not isinstance(shown, dict):
            return
        keys = [str(shown[name]) for name in IDS if type(shown.get(name)) in (str, int)]
        new = [key for key in keys if key not in record.keys and not self._guard.existing.is_name(key)]
        if new and self._own.unique_in(shown):
            self._own.add_keys(record, new)

    def _note_change(self, outcome: Outcome, path: str) -> None:
        record = self._own.at(path)
        if record is None:
            self._own.linked.add(path)
        if outcome.step.method not in ("PUT", "PATCH"):
            return
        if path in self._ledger.closed and self._ledger.closed[path].attempts < 2:
            self._ledger.revive(path)
        entry = self._ledger.open.get(path)
        if entry is None or record is None:
            return
        record.is_deleted = False
        if entry.mark and not entry.mark.is_on(outcome.body):
            later = Mark.of([], outcome.body)
            later.is_shown = entry.mark.is_shown and bool(self._own.unique_in(outcome.view["request"]["body"]))
            self._ledger.mark(entry, later)
        self._follow_renaming(entry, record.kind, outcome)

    def _follow_renaming(self, entry: Entry, kind: str, update: Outcome) -> None:
        """Where the address is made from a field, an update of that field moves the record."""
        if not entry.key_source or entry.undo is None:
            return
        sent = update.view["request"]["body"]
        place = list(entry.key_source)
        key = next(leaves(update.body, place), None) or next(leaves(sent, place), None)
        variable = VARIABLE.findall(entry.undo.template)[-1]
        former = entry.undo.path[variable]
        if not isinstance(key, str) or key == str(former) or (small_number(key) and small_number(former)):
            return
        texts = [text for text in leaves(sent) if isinstance(text, str) and text]
        shows_this_record = key in leaves(update.body) and not set(texts).isdisjoint(leaves(update.body))
        is_unique = holds_any(key, self._own.unique_in(sent))
        if not is_unique and (not shows_this_record or self._guard.existing.is_name(key)):
            return
        undo = replace(entry.undo, path=entry.undo.path | {variable: key})
        try:
            path = fill_path(update.step.template, update.view["request"]["path"] | _last(update.step, key))
        except Inconclusive:
            return
        if path not in self._ledger.open and path not in self._guard.existing.addresses:
            self._ledger.move(entry, path, undo, None if is_unique else Mark.of([], update.body))
            self._own.adopt(kind, path, [key])

    def claim(self, outcome: Outcome, creation: Creation | None, tape: Tape) -> None:
        """A later claim about the same outcome corrects the record's address."""
        earlier = self.entries.pop(outcome, None)
        if earlier:
            self._ledger.discard(earlier.path)
            self._own.disown(earlier.path)
        self.newness.withdraw(outcome)
        outcome.step.creates = creation
        if creation is None:
            return
        maker = _maker(outcome, tape)
        if maker is not outcome:
            self.claim(maker, None, tape)
        try:
            made = Made.of(outcome, creation, maker.step)
        except Inconclusive:
            self.note_loss(outcome.step, _sent_to(outcome))
            return
        # An exported test runs without the guard, so it must not be told to remove what may be someone else's.
        outcome.step.creates = replace(creation, undo=None)
        for new in self.newness.shown_by(made, was_new=earlier is not None):
            self._adopt(new)

    def _adopt(self, made: Made) -> None:
        outcome, kind = made.outcome, made.creation.kind
        step = outcome.step
        if self.deleting:
            self._note_reuse(made.path)
        if made.keys and small_number(made.keys[0]):
            self._note_number(made, small_number(made.keys[0]))
        outcome.own, step.creates = True, made.creation
        # What was taken for a second key of the record may be that of an existing parent.
        aliases = [key for key in made.keys[1:] if not self._guard.existing.is_name(str(key))]
        self._own.adopt(kind, made.path, made.keys[:1] + aliases)
        path = made.path or _stand_in_address(made)
        entry = Entry(path, made.undo, self._mark(made), made.operation, _key_source(made.creation))
        document = self._guard.selection.document
        entry.is_sought = not made.path and document is not None and document.can_undo(step.operation)
        if entry.key_source:
            self.key_fields[kind] = entry.key_source[-1]
        if path in self._ledger.open:  # the service found the record that an earlier step had made
            self._ledger.mark(self._ledger.open[path], entry.mark or Mark())
        else:
            self.entries[outcome] = entry
            self._ledger.add(entry)

    def _note_reuse(self, path: str) -> None:
        """Another worker's DELETE has freed the address, although its answer has not arrived."""
        deletions = [outcome for outcome, address in self.deleting.items() if address == path]
        if deletions:
            self._outrun.update(deletions)
            self.note_deletion(path)

    def _note_number(self, made: Made, number: int) -> None:
        kind, existing = made.creation.kind, self._guard.existing
        # A list may leave out the records of other users.
        if kind not in existing.whole or self._guard.logins:
            existing.count_up_to(kind, number)
        self._own.fill_gap(kind, number)
        if not made.outcome.own and (kind not in self._own.numberings or (kind, str(number - 1)) not in existing.keys):
            self._own.note_number(kind, number, made.undo, made.outcome.deletions_before)

    def _mark(self, made: Made) -> Mark | None:
        texts = self._own.unique_in(made.outcome.view["request"]) or self._own.unique_in(made.record)
        if made.undo and (holds_any(made.path, texts) or any(map(self._own.is_unique, made.undo.path.values()))):
            return None
        mark = Mark.of(texts, made.record)
        mark.is_shown |= bool(texts) and made.operation in self._showing
        return mark


def _maker(outcome: Outcome, tape: Tape) -> Outcome:
    """The creation whose record a read shows; any other step is its own."""
    if outcome.step.method not in SAFE_METHODS:
        return outcome
    needed = (tape.outcomes[name] for name in outcome.step.needs() if name in tape.outcomes)
    creations = [earlier for earlier in needed if earlier.ok and earlier.step.effect.kind == "create"]
    return max(creations, key=lambda earlier: earlier.serial, default=outcome)


def _sent_to(outcome: Outcome) -> str:
    step = outcome.step
    return fill_path(step.template, outcome.view["request"]["path"], step.styles).rstrip("/")


def _stand_in_address(made: Made) -> str:
    """For a record that has none. Two answers with one key are about one record."""
    collection = _sent_to(made.outcome)
    return f"{collection}/{made.keys[0]}#" if made.keys else f"{collection}#{made.outcome.serial}"


def _last(step: Step, key: str) -> dict[str, str]:
    return {VARIABLE.findall(step.template)[-1]: key}


def _key_source(creation: Creation) -> tuple[str, ...]:
    """Where in a body the last part of the record's address is."""
    written = creation.path.get("".join(VARIABLE.findall(creation.location)[-1:]), MISSING)
    parts = route_of(written["$"]) if is_ref(written) else None
    return tuple(parts[parts.index("body") + 1 :]) if parts and "body" in parts else ()
