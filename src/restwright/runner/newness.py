"""Whether the record that a creation answered with is new, and so the run's own."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from restwright.copying import altered
from restwright.runner.content import holds_any, leaves, named_leaves, small_number
from restwright.runner.encoding import fill_path
from restwright.runner.guard import Guard
from restwright.runner.outcome import Outcome
from restwright.scenario import Creation, Step, resolve
from restwright.scenario.evaluation import resolve_inputs
from restwright.spec.model import SAFE_METHODS

_CREATED = (201, 202, 303)
_MAX_UNPROVEN = 200  # for an operation


@dataclass
class Made:
    """A record that a creation answered with, in plain values."""

    outcome: Outcome
    creation: Creation
    path: str
    keys: list[Any]
    undo: Step | None
    operation: str  # that created it, where the outcome is of a job or a list that shows it
    record: Any  # the answer, or the item of a list

    @classmethod
    def of(cls, outcome: Outcome, creation: Creation, maker: Step) -> "Made":
        scope, undo = outcome.scope, creation.undo
        styles = outcome.step.styles | (undo.styles if undo else {})
        path = fill_path(creation.location, resolve(creation.path, scope), styles).rstrip("/")
        keys = resolve(creation.keys, scope)
        if undo:
            undo = altered(undo, **resolve_inputs(undo, scope))
            undo.user = "first" if maker.user in ("anonymous", "invalid") else maker.user
        record = outcome.body
        if outcome.step.pages:
            items = outcome.view.get("items", [])
            record = next((item for item in items if isinstance(item, dict) and keys and keys[0] in item.values()), {})
        return cls(outcome, creation, path, keys, undo, maker.operation, record)


class Newness:
    def __init__(self, guard: Guard) -> None:
        self.doubts: Counter[str] = Counter()  # creations that were not shown to make a new record, by operation
        self._guard = guard
        self._own = guard.own
        self._unproven: dict[str, dict[str, Made]] = defaultdict(dict)  # by operation, and by what was not unique
        self._creators: set[str] = set()  # operations seen to make a new record each time
        self._doubted: WeakSet[Outcome] = WeakSet()
        self._found_old: WeakSet[Outcome] = WeakSet()

    def shown_by(self, made: Made, was_new: bool) -> list[Made]:
        """The records that this answer shows to be new: its own, and perhaps that of an earlier one."""
        if self._was_there_before(made):
            self._found_old.add(made.outcome)
            self._guard.selection.upserting[made.outcome.step.operation] += 1
            return []
        new = [made] if was_new or self._is_shown_new(made) else self._by_repetition(made)
        if not new:
            self._doubted.add(made.outcome)
            self.doubts[made.outcome.step.operation] += 1
        return new

    def withdraw(self, outcome: Outcome) -> None:
        """Take back what was held against an answer, whose key may have been misread."""
        operation = outcome.step.operation
        if outcome in self._found_old:
            self._found_old.discard(outcome)
            self._guard.selection.upserting[operation] -= 1
        if outcome in self._doubted:
            self._doubted.discard(outcome)
            self.doubts[operation] -= 1
            others = self._unproven[operation].items()
            self._unproven[operation] = {sent: made for sent, made in others if made.outcome is not outcome}

    def _was_there_before(self, made: Made) -> bool:
        existing = self._guard.existing
        if made.path:
            return made.path in existing.addresses
        return not made.outcome.own and any((made.creation.kind, str(key)) in existing.keys for key in made.keys)

    def _is_shown_new(self, made: Made) -> bool:
        """A 201 alone does not show it: some services answer so with a record that was already there."""
        outcome, step = made.outcome, made.outcome.step
        request = outcome.view["request"]
        texts = self._own.unique_in(request)
        if outcome.own or holds_any(made.keys[:1], texts):
            return True
        if step.method in SAFE_METHODS:  # the job that a creation started, or the list that shows its unique value
            return made.operation != step.operation and (not step.pages or bool(self._own.unique_in(made.record)))
        numbering = self._own.numberings.get(made.creation.kind)
        chose_key = not set(map(str, leaves(request))).isdisjoint(map(str, made.keys))
        if numbering and made.keys and small_number(made.keys[0]) >= numbering.first and not chose_key:
            return True
        if self._shows_other_texts(outcome):
            return False
        if made.creation.kind in self._guard.existing.whole:
            return True
        if self._guard.selection.document is None and outcome.status in _CREATED:
            return True  # a replay: the run saw this request make a record
        # Whatever is not unique in a request may be what the service finds an old record by.
        is_all_unique = all(self._own.is_unique(leaf) or isinstance(leaf, bool) for leaf in leaves(request) if leaf)
        says_created = outcome.status in _CREATED and not self._guard.selection.upserts(step)
        if says_created:
            return bool(texts or self._own_references(step, request))
        return bool(texts) and is_all_unique

    def _own_references(self, step: Step, request: dict[str, Any]) -> list[str]:
        references = step.effect.refers.items()
        named = [(kind, key) for place, kind in references for key in leaves(request, place.split("."))]
        return [str(key) for kind, key in named if self._own.keyed(kind, key)]

    def _shows_other_texts(self, outcome: Outcome) -> bool:
        """Whether the answer has other values in all the fields to which unique ones were sent."""
        fields = named_leaves(outcome.view["request"]["body"])
        sent = {name: str(value) for name, value in fields if self._own.is_unique(value)}
        if holds_any(outcome.body, sent.values()):
            return False
        return any(name in sent and value for name, value in named_leaves(outcome.body))

    def _by_repetition(self, made: Made) -> list[Made]:
        """A service that answers with an old record gives the same one for the same request."""
        step, request = made.outcome.step, made.outcome.view["request"]
        constants = [str(leaf) for leaf in leaves(request) if not self._own.is_unique(leaf)]
        if not set(constants).isdisjoint(map(str, made.keys)):
            return []
        if step.operation in self._creators and not self._guard.selection.upserts(step):
            return [made]
        for key in self._own_references(step, request):  # no old record can be found by a new one's key
            if key in constants:
                constants.remove(key)
        unproven = self._unproven[step.operation]
        earlier = unproven.get(str(constants))
        if earlier is None or earlier.keys == made.keys:
            if len(unproven) < _MAX_UNPROVEN:
                unproven[str(constants)] = made
            return []
        self._creators.add(step.operation)
        self.withdraw(earlier.outcome)
        return [earlier, made]
