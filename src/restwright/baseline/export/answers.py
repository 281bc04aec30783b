"""The checks for one recorded answer.

A diff reads the service first, to see whether its data is that of the recording. A suite cannot, and its service may be
a used one. So of a list that can grow it checks only the test's own items. Other existing records are checked only as
seed data: where the API cannot write them, or where a request names them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from restwright.baseline import places
from restwright.baseline.export import lists, values
from restwright.baseline.export.lists import ListHabits
from restwright.baseline.export.sightings import SeenRecord, exactly, most_alike
from restwright.baseline.model import NOISE, Expected, Recorded
from restwright.baseline.observation import sources_of
from restwright.baseline.reading import COUNT
from restwright.scenario import Check, Step, at, is_ref
from restwright.suites.isolation import SEED_DATA

_SINCE = re.compile(r"([+-]\d+) since (\w+)")
_SORTED = re.compile(r"(ascending|descending) by (.+)")
_DEEPEST = 6  # the items of a deeper list were not read
_SEED_ITEMS_IN_FULL = 1


@dataclass
class History:
    """What the earlier steps of a sequence did."""

    steps: list[Recorded] = field(default_factory=list)
    expressions: dict[tuple[str, str], str] = field(default_factory=dict)  # by step and place
    sightings: list[SeenRecord] = field(default_factory=list)

    @property
    def creators(self) -> dict[str, Step]:
        return {one.step.name: one.step for one in self.steps if one.step.creates and one.succeeded}


class AnswerChecks:
    def __init__(
        self, recorded: Recorded, history: History, habits: dict[tuple[str, str], ListHabits], has_seed_data: bool
    ) -> None:
        """`history` ends with this step. `has_seed_data` says that its existing records are the same on any day."""
        self._step = recorded.step
        self._answer = {place: one for place, one in recorded.answer.items() if not places.law(place)}
        self._history = history
        self._habits = habits
        self._has_seed_data = has_seed_data
        self._children: dict[str, list[str]] = {}
        for place in self._answer:
            self._children.setdefault(places.parent(place), []).append(place)
        self._sent_a_date = any(values.holds_a_fixed_date([one.step.body, one.step.query]) for one in history.steps)

    def all(self) -> Iterator[Check]:
        name = self._step.name
        if "body" in self._answer:
            yield from self._at("body", f"{name}.body", "")
        for place in self._children.get("headers", ()):
            expected, header = self._answer[place], places.field_name(place)
            where = at(f"{name}.headers", [header])
            if expected.kind == "number":
                yield from self._scalar(place, f"number({where})", "")
            elif header != "content-type":
                yield from self._scalar(place, where, "")

    def _check(self, name: str, place: str, claim: str, given: str, is_seed: bool = False) -> Check:
        shown = places.shown(place)
        return Check(
            SEED_DATA if is_seed else name, claim, f"`{shown}` has changed.", "consistency", given, field=shown
        )

    def _at(self, place: str, where: str, given: str) -> Iterator[Check]:
        expected = self._answer[place]
        if expected.kind == "list":
            yield from self._list(place, where, given)
        elif expected.kind == "object":
            yield from self._object(place, where, given)
        elif expected.kind not in (NOISE, "empty"):
            yield from self._scalar(place, where, given)

    def _object(self, place: str, where: str, given: str) -> Iterator[Check]:
        children = {places.field_name(one): one for one in self._children.get(place, ()) if "{" not in places.last(one)}
        known = {name: exactly(self._answer, child, self._children) for name, child in children.items()}
        fields = {name: expected for name, expected in known.items() if expected is not None}
        sighting = SeenRecord(self._record_at(place), self._step.operation, where, fields)
        earlier = self._history.sightings
        if places.is_item(place) and fields and any(sighting.repeats(other) for other in earlier):
            return
        model = most_alike(sighting, [other for other in earlier if other.expression])
        kept = sighting.shared_with(model) if model else []
        earlier.append(replace(sighting, expression="") if given else sighting)
        for name, child in children.items():
            if model and name in kept:
                self._history.expressions[self._step.name, child] = at(where, [name])
                yield self._check(
                    "changed-value", child, f"{at(where, [name])} == {at(model.expression, [name])}", given
                )
            else:
                yield from self._at(child, at(where, [name]), given)

    def _record_at(self, place: str) -> str:
        if places.is_item(place) and places.label(place) in self._history.creators:
            return places.label(place)
        if "/[" in place:
            return f"{self._step.name} {place}"
        named = sources_of(list(self._step.path.values())[-1:])
        return self._step.name if self._step.creates or not named else min(named)

    # Single values

    def _scalar(self, place: str, where: str, given: str) -> Iterator[Check]:
        expected = self._answer[place]
        self._history.expressions[self._step.name, place] = where
        is_seed = expected.existing and not self._was_written(place, expected)
        claim = None
        if self._has_seed_data or not is_seed:
            claim = values.claim_about(where, expected, self._sent_a_date)
        if claim:
            yield self._check("changed-value", place, claim, given, is_seed)
        elif COUNT in expected.relations:
            yield from self._count(place, where)
        elif change := self._change(place, where, expected):
            yield self._check("changed-value", place, change, given)
        elif not is_seed and place.startswith("body/") and not where.startswith("number("):
            yield self._check("dropped-field", place, f"{where} != missing", given)

    def _was_written(self, place: str, expected: Expected) -> bool:
        """A setting that the sequence itself has just set."""
        if self._step.path or "/[" in place:
            return False
        name = places.field_name(place)
        for earlier in reversed(self._history.steps):
            step = earlier.step
            is_same_place = (step.template, step.user) == (self._step.template, self._step.user)
            if is_same_place and earlier.succeeded and isinstance(step.body, dict) and name in step.body:
                is_symbol = is_ref(step.body[name]) and f"{{{step.name}.request" in str(expected.value)
                return is_symbol or bool(step.body[name] == expected.value)
        return False

    def _change(self, place: str, where: str, expected: Expected) -> str | None:
        for since in filter(None, map(_SINCE.fullmatch, expected.relations)):
            before = self._history.expressions.get((since[2], place))
            if before and not (expected.existing and "/[" in place):
                difference = int(since[1])
                return f"{where} == {before}" + (f" {since[1][0]} {abs(difference)}" if difference else "")
        return None

    def _count(self, place: str, where: str) -> Iterator[Check]:
        tops = [one for one, expected in self._answer.items() if expected.kind == "list" and "/[" not in one]
        is_whole = self._whole_if(tops[0]) if len(tops) == 1 else None
        if is_whole is not None:
            yield self._check("changed-value", place, f"{where} == len({self._top_list(tops[0])})", is_whole)

    # Lists

    def _is_paged(self, place: str) -> bool:
        return lists.is_paged(self._step, place)

    def _top_list(self, place: str) -> str:
        if self._is_paged(place):
            return f"{self._step.name}.items"
        inward = [place, *places.ancestors(place)][-2::-1]
        return at(f"{self._step.name}.body", map(places.field_name, inward))

    def _whole_if(self, place: str) -> str | None:
        """The condition under which a list that others can add to is all there. None if it was not when recorded."""
        whole = self._answer.get(f"{place}/{places.WHOLE}")
        if whole is None or whole.value is not True:
            return None
        if self._is_paged(place):
            return f"{self._step.name}.complete"
        own = [item for item in lists.items_in(self._answer, place) if not self._answer[item].existing]
        seen = max(lists.length(self._answer, place) or len(own), self._habits[self._step.operation, place].longest - 1)
        return f"len({self._top_list(place)}) <= {seen}"

    def _list(self, place: str, where: str, given: str) -> Iterator[Check]:
        expected = self._answer[place]
        items = [item for item in lists.items_in(self._answer, place) if self._answer[item].kind != NOISE]
        if self._is_paged(place):
            where = self._top_list(place)
        if place.count("/") >= _DEEPEST:
            return
        if expected.existing and not self._has_seed_data:
            if "/[" not in place:
                yield from self._open_list(place, where, items)
            return
        length = lists.length(self._answer, place)
        is_seed = expected.existing or f"{place}/{places.OTHERS}" in self._answer
        if is_seed and not self._has_seed_data:
            length = None
            items = [item for item in items if not self._answer[item].existing]
        constants = [values.constant_of(self._answer[item]) for item in items]
        if length == len(items) and all(constants):
            yield self._check("changed-list", place, self._members(place, where, items), given, is_seed)
            return
        if length is not None:
            yield self._check("changed-list", place, f"len({where}) == {length}", given, is_seed)
        yield from self._order(place, where, given)
        yield from self._items(place, where, items, given, is_alone=length == 1)

    def _members(self, place: str, where: str, items: list[str]) -> str:
        order = self._steady_order(place)
        if order and len(order) == len(items):
            items = order
        listed = ", ".join(str(values.constant_of(self._answer[item])) for item in items)
        return f"{where} == [{listed}]" if len(items) < 2 or items is order else f"set({where}) == {{{listed}}}"

    def _steady_order(self, place: str) -> list[str] | None:
        order = self._answer.get(f"{place}/{places.ORDER}")
        if order is None or not isinstance(order.value, list):
            return None
        items = [places.of_item(place, label) for label in order.value]
        return items if all(item in self._answer for item in items) else None

    def _items(self, place: str, where: str, items: list[str], given: str, is_alone: bool) -> Iterator[Check]:
        order = self._steady_order(place) if f"{place}/{places.OTHERS}" not in self._answer else None
        named: list[tuple[str, str]] = []
        for item in items:
            key = self._key(item, items)
            is_in_full = not self._answer[item].existing or len(named) < _SEED_ITEMS_IN_FULL or "/[" in place
            if key and self._answer[item].existing:
                named.append(key)
            if is_alone:
                yield from self._at(item, at(where, [0]), given)
            elif key and is_in_full:
                yield from self._found(item, where, key, given)
            elif order and item in order and not key:
                yield from self._at(item, at(where, [order.index(item)]), given)
        if len(named) > _SEED_ITEMS_IN_FULL and len({name for name, _ in named}) == 1:
            listed = f"{{{at('item', [named[0][0]])} for item in {where}}}"
            claim = f"{{{', '.join(value for _, value in named)}}} <= {listed}"
            yield self._check("changed-list", place, claim, given, is_seed=True)

    def _found(self, item: str, where: str, key: tuple[str, str], given: str) -> Iterator[Check]:
        found = f"find({where}, {key[0]!r}, {key[1]})"
        yield self._check("changed-list", item, f"{found} != missing", given, self._answer[item].existing)
        about_key = places.shown(places.of_key(item, key[0]))
        yield from (check for check in self._at(item, found, given) if check.field != about_key)

    def _key(self, item: str, siblings: list[str]) -> tuple[str, str] | None:
        """A field that tells the item from the others of the recording, and the expression for its value."""
        creator = self._history.creators.get(places.label(item))
        key = creator and lists.key_of_item(self._answer, item, creator)
        if key:
            return key
        label = places.label(item)
        for child in sorted(self._children.get(item, ()), key=lambda one: self._answer[one].value != label):
            name = places.field_name(child)
            column = [self._answer.get(places.of_key(sibling, name)) for sibling in siblings]
            constants = [cell and cell.kind == "text" and values.constant_of(cell) for cell in column]
            if all(constants) and len(set(constants)) == len(constants):
                return name, str(constants[siblings.index(item)])
        return None

    def _open_list(self, place: str, where: str, items: list[str]) -> Iterator[Check]:
        """One that holds other records too."""
        is_whole = self._whole_if(place)
        yield from self._sorting(place, where)
        if is_whole is None:
            yield from self._page_size(place, where)
            return
        known = self._habits[self._step.operation, place].keys
        shown = {places.label(item) for item in lists.items_in(self._answer, place)}
        for name, creator in self._history.creators.items():
            key = self._global_key(creator, known.get(creator.operation))
            item = places.of_item(place, name)
            if key and name not in shown and name != self._step.name:
                yield self._check("changed-list", item, f"find({where}, {key[0]!r}, {key[1]}) == missing", "")
            elif key and item in items:
                yield from self._found(item, where, key, is_whole)
        yield from self._order(place, where, is_whole)

    def _global_key(self, creator: Step, name: str | None) -> tuple[str, str] | None:
        """A number that counts within a parent may be that of another parent's record too."""
        keys = lists.keys_of(creator)
        if name is None or not keys or (name != "id" and creator.path):
            return None
        matching = [key for key in keys if key.endswith(f".{name}")]
        return (name, (matching or keys)[0]) if matching or len(keys) == 1 else None

    def _page_size(self, place: str, where: str) -> Iterator[Check]:
        size = self._step.query.get(self._habits[self._step.operation, place].size)
        if size and size == lists.length(self._answer, place) and not self._is_paged(place):
            yield self._check("changed-list", place, f"len({where}) <= {size}", "")

    def _sorting(self, place: str, where: str) -> Iterator[Check]:
        """Only by a number that the request names: texts have too many collations."""
        asked = {word for value in self._step.query.values() for word in re.findall(r"\w+", str(value))[:1]}
        orders = [self._answer.get(f"{place}/{kind}") for kind in (places.ORDER, places.OTHERS_ORDER)]
        shown = [set(order.relations) for order in orders if order]
        for relation in sorted(set.intersection(*shown)) if shown else ():
            by = _SORTED.fullmatch(relation)
            if by and by[2] in asked and self._is_number(place, by[2]):
                column = f"[{at('item', [by[2]])} for item in {where} if {at('item', [by[2]])}]"
                yield self._check("changed-order", place, f"{by[1]}({column})", "")

    def _is_number(self, place: str, name: str) -> bool:
        cells = [self._answer.get(places.of_key(item, name)) for item in lists.items_in(self._answer, place)]
        return bool(cells) and all(cell and cell.kind == "number" for cell in cells)

    def _order(self, place: str, where: str, given: str) -> Iterator[Check]:
        """Of the test's own records, and of seed data that is sorted as the request asks."""
        if self._answer[place].existing and self._has_seed_data:
            yield from self._sorting(place, where)
        order = self._steady_order(place) or []
        creators = self._history.creators
        keys = [
            lists.key_of_item(self._answer, item, creators[places.label(item)])
            for item in order
            if places.label(item) in creators
        ]
        known = [key for key in keys if key]
        if len(known) > 1 and len({name for name, _ in known}) == 1:
            key = at("item", [known[0][0]])
            ours = f"[{', '.join(value for _, value in known)}]"
            claim = f"[{key} for item in {where} if {key} in {ours}] == {ours}"
            yield self._check("changed-order", place, claim, given)
