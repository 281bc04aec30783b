"""Which values may go into a write: none that may select a record that the run did not create."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Protocol

from restwright.readers.dangers import Input
from restwright.runner.content import SMALL, is_opaque, small_number
from restwright.runner.existing import Existing
from restwright.runner.ownership import Ownership
from restwright.scenario import Step, is_ref

Place = tuple[str, ...]  # such as ("body", "lines", "quantity"), without the indexes of lists


class Document(Protocol):
    """What the guard asks about an operation. A replay has no document, and sends values that a run has vetted."""

    def input(self, operation: str, place: Place) -> Input: ...

    def is_given(self, operation: str, place: Place, value: Any) -> bool:
        """Whether the user's config gives this value."""

    def borrows(self, operation: str, place: Place) -> bool:
        """Whether the input names a record of a kind that the API cannot create."""

    def captures(self, operation: str, place: Place) -> bool:
        """Whether such a record would become part of an own one, and be changed by that or deleted with it."""

    def kind_made(self, operation: str) -> str: ...

    def can_undo(self, operation: str) -> bool:
        """Whether what it creates can be deleted."""

    def may_upsert(self, operation: str) -> bool: ...

    def upserts(self, operation: str) -> bool:
        """Whether it says so. That it may answer both 200 and 201 is only a sign."""

    def wipes(self, operation: str) -> bool: ...

    def redirects(self, operation: str) -> bool:
        """Whether 303 is its documented way to succeed."""

    def shows_creatable(self, operation: str) -> bool:
        """Whether it reads records of a kind that the API can create."""


def inputs_of(written: Any, resolved: Any, place: Place, source: str = "") -> Iterator[tuple[Place, Any, str]]:
    """Each number and text of a request, with its place and the expression that gave it, if one did."""
    if not source and is_ref(written):
        source = written["$"]
    if isinstance(resolved, dict):
        for key, child in resolved.items():
            yield from inputs_of(None if source else written[key], child, (*place, key), source and f"{source}.{key}")
    elif isinstance(resolved, list):
        for index, child in enumerate(resolved):
            yield from inputs_of(None if source else written[index], child, place, source)
    elif resolved and resolved is not True:
        yield place, resolved, source


class Selection:
    def __init__(self, own: Ownership, existing: Existing, logins: set[str], document: Document | None) -> None:
        self.existing = existing
        self.document = document
        self.upserting: Counter[str] = Counter()  # how often each operation has answered with an existing record
        self._own = own
        self._logins = logins
        self._amounts: set[tuple[str, Place]] = set()

    def objection(self, step: Step, place: Place, value: Any, is_inside_own: bool = False) -> str:
        """What the value may be, if it must stay out of the write."""
        if self._own.is_unique(value):
            return ""
        kind = step.effect.refers.get(".".join(place))
        if kind is not None:
            return "" if self._is_own_key(kind, value, is_inside_own) else "names a record that this run did not create"
        if self.document is None:
            return ""
        if self.document.captures(step.operation, place):
            return "would put an existing record into one that the run deletes"
        input = self.document.input(step.operation, place)
        suspicion = self._upsert(self.document, step, place, input, value) or self._suspicion(step, place, input, value)
        if not suspicion or (input.is_person and str(value) in self._logins):
            return ""
        is_given = self.document.is_given(step.operation, place, value)
        return "" if is_given or self.document.borrows(step.operation, place) else suspicion

    def _is_own_key(self, kind: str, value: Any, is_inside_own: bool) -> bool:
        # Issue 1 of our project is not the only issue 1.
        is_ambiguous = not is_inside_own and (kind, str(value)) in self.existing.keys
        return self._own.keyed(kind, value) is not None and not is_ambiguous

    def _suspicion(self, step: Step, place: Place, input: Input, value: Any) -> str:
        text = str(value)
        if text in input.choices:
            return ""
        if number := small_number(value):
            # A reference that the service does not check accepts any number too, so a key that was seen stays out.
            is_learned = (_home(step), place) in self._amounts and not self.existing.is_known_key(str(number))
            is_amount = input.is_plain or is_learned
            is_free = is_amount or number >= self._least_free_for(value)
            return "" if is_free else "is a number that may be the key of an existing record"
        if (isinstance(value, str) or not input.is_plain) and self.existing.is_name(text):
            # A later read shows the run's own records among the others.
            is_own = self._own.is_key(value) and not self.existing.is_known_key(text)
            return "" if is_own else "is the key or the name of an existing record"
        if text in input.examples and self.existing.may_hold(text):
            return "is an example of the document, which may name an existing record"
        return ""

    @property
    def least_free_number(self) -> int:
        """Another client that is writing may be given any number."""
        return SMALL if self._own.others_write else self.existing.least_free_number

    def _least_free_for(self, value: Any) -> int:
        return self.existing.least_free_number if self._own.is_key(value) else self.least_free_number

    def _upsert(self, document: Document, step: Step, place: Place, input: Input, value: Any) -> str:
        if step.effect.kind != "create" or step.path:
            return ""
        if not (self.upserts(step) or document.may_upsert(step.operation)):
            return ""
        kind = document.kind_made(step.operation)
        is_unseen = kind in self.existing.partial and len(input.choices) > 1 and self.upserts(step)
        # One record with some status does not make the status its key.
        least = 2 if input.choices and not self.upserts(step) else 1
        if is_unseen or self.existing.singles_out(kind, place[-1], str(value), least):
            return "may make the service update an existing record in place of creating one"
        return ""

    def upserts(self, step: Step) -> bool:
        return self.upserting[step.operation] > 0 or bool(self.document and self.document.upserts(step.operation))

    def note_accepted(self, step: Step, place: Place, value: Any) -> None:
        """An input that takes a value which is no record's key does not name records."""
        if self.document is None or (_home(step), place) in self._amounts or self._own.is_key(value):
            return
        is_large = type(value) is int and value >= self.least_free_number
        is_no_key = is_large or (self._own.is_unique(value) and not is_opaque(str(value)))
        input = self.document.input(step.operation, place)
        if is_no_key and not (input.is_key or input.is_list):
            self._amounts.add((_home(step), place))


def _home(step: Step) -> str:
    """A creation and an update of one kind of record share what is known of their inputs."""
    template = step.template.rstrip("/")
    return template.rpartition("/")[0] if template.endswith("}") else template
