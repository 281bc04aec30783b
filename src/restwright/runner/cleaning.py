"""Removing the run's records, and making sure that an address still holds one of them."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import count, takewhile
from typing import Any, Literal

from restwright.copying import altered
from restwright.runner.bookkeeping import Bookkeeper
from restwright.runner.budget import Purpose
from restwright.runner.content import Mark, leaves, named_leaves, records_in
from restwright.runner.lanes import Job, run_jobs
from restwright.runner.ledger import Entry, Ledger
from restwright.runner.outcome import Outcome, Tape
from restwright.runner.ownership import Numbering, Ownership
from restwright.scenario import Step
from restwright.spec.model import VARIABLE
from restwright.words import snake

Occupant = Literal["ours", "another", "nothing", "unknown"]
_ABSENT = (404, 410)
_SHORTEST_PAGE = 10  # a list with fewer records has no second page
_SURELY_HELD_UP = 3
_STALE = (409, 412, 428)
_NOT_ITSELF = "The answers prove nothing, because no read shows that it is the service itself that gives them."


class Cleaner:
    def __init__(
        self,
        perform: Callable[[Step, Tape, Purpose], Awaitable[Outcome]],
        is_itself: Callable[[], Awaitable[bool | None]],
        books: Bookkeeper,
        ledger: Ledger,
        own: Ownership,
    ) -> None:
        self.doubts_all = False  # the entries are another process's, so each address is read before its removal
        self.taken: list[str] = []  # addresses that another record has been given
        self._perform = perform
        self._is_itself = is_itself
        self._books = books
        self._ledger = ledger
        self._own = own
        self._serials = count(1)
        self._unvouched: list[Entry] = []  # taken for gone on an answer that a gateway gives too
        self._was_served = False
        self._held_up: Counter[str] = Counter()  # refusals of each removal while a dependent record was there
        self._heedless: set[str] = set()  # removals that have succeeded in spite of one
        self._waiting: dict[Entry, list[Entry]] = {}

    def note_answer(self, outcome: Outcome) -> None:
        """An answer that only the service itself gives vouches for the 404s before it."""
        if outcome.ok and not _is_blank(outcome):
            self._was_served = True
            self._unvouched.clear()

    async def undo(self, outcomes: list[Outcome], tape: Tape) -> list[Outcome]:
        """Remove what these steps created, the latest first. Returns the outcomes of the removals."""
        removals = []
        # The records that refer to each step's, and are still there.
        staying: dict[str, list[Entry]] = defaultdict(list)
        for outcome in reversed(outcomes):
            entry = self._books.entries.get(outcome)
            for twin in outcome.twins:
                await self._undo(twin, Tape())
            removal = await self._undo(outcome, tape)
            if removal:
                removals.append(removal)
            if entry and removal and staying[outcome.name]:
                self._note_dependents(entry, removal, staying[outcome.name])
            if entry and self._ledger.open.get(entry.path) is entry:
                for name in outcome.step.needs():
                    staying[name].append(entry)
        return removals

    def _note_dependents(self, entry: Entry, removal: Outcome, dependents: list[Entry]) -> None:
        """Where a removal is always refused while dependents stay, it is repeated only after those have gone."""
        operation = removal.step.operation
        if removal.ok:
            self._heedless.add(operation)
        elif removal.refused and operation not in self._heedless:
            self._held_up[operation] += 1
            if self._held_up[operation] > _SURELY_HELD_UP:
                self._waiting[entry] = dependents
                self._ledger.keep_back(entry, 0)

    async def _undo(self, outcome: Outcome, tape: Tape) -> Outcome | None:
        entry = self._books.entries.pop(outcome, None)
        if entry is None or entry.undo is None or self._ledger.open.get(entry.path) is not entry:
            return None
        recorded = outcome.step.creates and outcome.step.creates.undo
        # With its references, a removal that fails can be replayed.
        step = recorded if recorded and not entry.former and outcome.name in tape.outcomes else entry.undo
        return await self.remove(entry, altered(step, user=entry.undo.user), tape)

    async def sweep(self, workers: int = 1) -> None:
        """A last attempt at whatever is left, the latest first."""
        entries = [entry for entry in reversed(self._ledger.open.values()) if entry.undo]
        untried = dict.fromkeys(entries)
        overtaken: dict[Entry, list[Entry]] = {}

        async def attempt(entry: Entry) -> None:
            overtaken[entry] = list(takewhile(lambda other: other is not entry, untried))
            await self._remove_if_open(entry)
            del untried[entry]

        try:
            await run_jobs([Job(partial(attempt, e), {e.path}, set(e.children)) for e in entries], workers)
            for entry in entries:  # a record that was still being removed may have been in its way
                if any(other.path not in self._ledger.open for other in overtaken[entry]):
                    await self._remove_if_open(entry)
        finally:
            await self._vouch()

    async def _remove_if_open(self, entry: Entry) -> None:
        if entry.undo is None or entry.path not in self._ledger.open:
            return
        is_held_up = any(one.path in self._ledger.open for one in self._waiting.get(entry, ()))
        if not is_held_up or entry.undo.operation in self._heedless:
            await self.remove(entry, entry.undo, Tape())

    async def _vouch(self) -> None:
        entries, self._unvouched = self._unvouched, []
        is_itself = await self._is_itself() if entries else True
        if is_itself or (is_itself is None and self._was_served):
            return
        for entry in entries:
            entry.failure = _NOT_ITSELF
            self._ledger.revive(entry.path)

    async def remove(self, entry: Entry, step: Step, tape: Tape) -> Outcome | None:
        """None if the record turns out to be gone, or cannot be shown to be ours."""
        entry.attempts += 1
        if entry.mark and self._is_in_doubt(entry):
            read = await self._read(entry.undo)
            if not await self._is_still_ours(entry, read):
                return None
        outcome = await self._send(entry, step, tape)
        if outcome.status in _ABSENT and entry.former and entry.former.undo and not entry.former.mark:
            outcome = await self._send(entry.former, entry.former.undo, Tape())
        is_gone = outcome.status in _ABSENT or (outcome.status == 403 and entry.is_orphan)
        if outcome.ok and step.method != "DELETE":  # an action such as "cancel" frees what the record holds
            self._ledger.give_up(entry)
        elif outcome.ok or is_gone:
            if self._ledger.open.get(entry.path, entry) is entry:  # else another worker has been given the address
                self._books.note_deletion(entry.path)
            if is_gone or _is_blank(outcome):
                self._unvouched.append(entry)
        elif step.method != "DELETE" and outcome.refused:
            self._ledger.give_up(entry)
        elif self._ledger.open.get(entry.path) is entry:
            entry.failure = f"{step.operation} answered {outcome.status or 'nothing'}."
            self._ledger.note_lasting(entry)
        return outcome

    async def _send(self, entry: Entry, step: Step, tape: Tape) -> Outcome:
        """With the record's present version, if the document or the service asks for it."""
        look, read = step.look, None
        if look and (look.is_needed or step.operation in self._ledger.read_first):
            read = await self._read(entry.undo)
        outcome = await self._perform(self._named(_with_versions(step, read)), tape, "clean")
        if read or not look or outcome.status not in _STALE or (outcome.status == 409 and not look.versions):
            return outcome
        current = _with_versions(step, await self._read(entry.undo))
        if current != step:
            outcome = await self._perform(self._named(current), tape, "clean")
            if outcome.ok:
                self._ledger.read_first.add(step.operation)
        return outcome

    def _named(self, step: Step) -> Step:
        return altered(step, name=f"remove_{next(self._serials)}")

    def _is_in_doubt(self, entry: Entry) -> bool:
        if self.doubts_all:
            return True
        record = self._own.at(entry.path)
        numbering = self._own.numberings.get(record.kind) if record else None
        return record is None or (numbering is not None and numbering.is_contested and not numbering.only_counts_up)

    async def _is_still_ours(self, entry: Entry, read: Outcome | None) -> bool:
        """If it is gone, it leaves the ledger."""
        occupant = _occupant(entry, read)
        if occupant == "unknown":  # then only what happened in between can speak against it
            answer = f" ({read.step.operation} answered {read.status})" if read else ""
            entry.failure = f"No read shows that such a record is still the one that the run made{answer}."
            return not self.doubts_all and self._own.at(entry.path) is not None
        if occupant == "ours":
            return True
        if occupant == "another":
            self.taken.append(entry.address)
        else:
            self._unvouched.append(entry)
        self._ledger.remove(entry.path)
        self._own.disown(entry.path)
        return False

    async def recheck(self, trusts_unread: bool) -> None:
        """The service may have lost its data, and given the run's addresses to other records."""
        kept = set()
        for entry in list(self._ledger.open.values()):
            read = await self._read(entry.undo) if entry.mark else None
            if read is None:
                is_ours = trusts_unread or entry.mark is None
            else:
                is_ours = await self._is_still_ours(entry, read) and (trusts_unread or read.ok)
            if is_ours:
                kept.add(entry.path)
        self._own.disown_all_but(kept)

    async def inquire(self, numbering: Numbering, purpose: Purpose) -> None:
        """Read the number below one that the run was given; see `Numbering`."""
        gap, removal = numbering.gap, numbering.removal
        numbering.gap = 0
        numbering.inquiries -= 1
        if removal is None or removal.look is None or not _reads_one(removal):
            return
        variable = VARIABLE.findall(removal.template)[-1]
        read = await self._read(replace(removal, path=removal.path | {variable: gap}), purpose)
        if read is None:
            return
        was_ours = self._own.keyed(numbering.kind, gap) is not None
        is_tombstone = was_ours and (read.status == 403 or bool(self._own.unique_in(read.body)))
        if read.status in _ABSENT or is_tombstone:
            numbering.only_counts_up = True
        elif not self._own.unique_in(read.body):
            numbering.is_contested = True
            self._own.others_write |= not was_ours and (read.ok or read.status == 403)

    async def _read(self, removal: Step | None, purpose: Purpose = "clean") -> Outcome | None:
        if removal is None or removal.look is None:
            return None
        look = removal.look
        keys = [removal.path[name] for name in VARIABLE.findall(removal.template)]
        path = dict(zip(VARIABLE.findall(look.operation), keys, strict=False))
        step = Step("look", look.operation, removal.user, path, look.query, look.headers)
        return await self._perform(replace(step, base_path=removal.base_path, success=removal.success), Tape(), purpose)


def _is_blank(outcome: Outcome) -> bool:
    return outcome.status == 200 and outcome.exchange is not None and not outcome.exchange.is_json


def _reads_one(removal: Step) -> bool:
    return removal.look is not None and removal.look.operation.count("{") == removal.template.count("{")


def _occupant(entry: Entry, read: Outcome | None) -> Occupant:
    if read is None or entry.undo is None or entry.mark is None:
        return "unknown"
    if not _reads_one(entry.undo):
        return _occupant_in_list(entry.undo, entry.mark, read)
    if read.status in _ABSENT:
        return "nothing"
    return _whose(read.body, entry.mark) if read.ok else "unknown"


def _occupant_in_list(removal: Step, mark: Mark, read: Outcome) -> Occupant:
    if not read.ok or _is_blank(read):
        return "unknown"
    key = str(removal.path[VARIABLE.findall(removal.template)[-1]])
    records = list(records_in(read.body))
    candidates = [record for record in records if key in map(str, record.values())]
    if any(map(mark.is_on, candidates)):
        return "ours"
    if not mark.is_shown or len(records) >= _SHORTEST_PAGE:
        return "unknown"
    return "another" if candidates else "nothing"


def _whose(record: Any, mark: Mark) -> Occupant:
    """A record whose unique texts the service does not show cannot be told from another."""
    if mark.is_on(record):
        return "ours"
    return "another" if mark.is_shown and isinstance(record, dict) and any(leaves(record)) else "unknown"


def _with_versions(step: Step, read: Outcome | None) -> Step:
    """A service may want `If-Match` although its document does not say so."""
    if read is None or not read.ok or step.look is None:
        return step
    inputs = step.look.versions or ("headers.If-Match",)
    step = deepcopy(step)
    etag = read.view["headers"].get("etag")
    shown = {snake(name): value for name, value in reversed(list(named_leaves(read.body)))}
    for source in inputs:
        location, *holders, name = source.split(".")
        value = etag if location == "headers" and etag else _version(shown, snake(name))
        if value is not None:
            _holder(step, location, holders)[name] = value
    return step


def _version(shown: dict[str, Any], name: str) -> Any:
    """`expected_version` repeats `version`."""
    if name == "if_match":
        return shown.get("etag", shown.get("version"))
    return shown.get(name, shown.get(name.rpartition("_")[2]))


def _holder(step: Step, location: str, keys: list[str]) -> Any:
    holder = getattr(step, location)
    for key in keys:
        holder = holder.setdefault(key, {})
    return holder
