"""From an answer to readings that two playings of a sequence can be compared by.

Each place of an answer is read in two ways: as a constant, and as relations to what the sequence sent or saw earlier.
An id is no constant, but it is "the id of the cart". Nor is a total over all data, but it is "2 more than before".
"""

import re
from collections.abc import Collection, Set
from dataclasses import dataclass, field
from typing import Any

from restwright.baseline import places
from restwright.baseline.items import Item, bears_mark, digest, has_id, identify, keys_named, orders, own_record
from restwright.baseline.laws import laws_of
from restwright.baseline.symbols import SYMBOL, Symbols
from restwright.baseline.times import Clock, kind_of_time, parse_time
from restwright.readers.generated import TOKEN, names_a_made_up_value, names_an_id
from restwright.readers.lists import is_paging
from restwright.runner import Outcome
from restwright.scenario import MISSING, at
from restwright.spec import Api

COUNT = "the number of items"
NEW = "a new value"
_HEADERS = ("location", "etag", "cache-control", "x-total-count")
_UNSTEADY_HEADERS = ("date", "content-length", "last-modified", "retry-after", "set-cookie", "link")
_MOST_KEYS = 200
_SURELY_SORTED = 6  # fewer words may be in order by chance
_DEEPEST = 7
_LONGEST_TEXT = 200
_NUMBER = re.compile(r"(?<![\w{.\[])\d+(?![\w}\]])")
_MAY_BE_A_TOKEN = re.compile(r"\S{6,}")
_ADDRESS = re.compile(r"(\{origin}|/)\S*")
_NONE: Set[str] = frozenset()


@dataclass(slots=True)
class Reading:
    kind: str
    raw: Any
    expression: str = ""  # where a check finds it
    value: Any = MISSING  # as a constant, if it can be one
    existing: bool = False  # it rests on data that the sequence did not create
    relations: Set[str] = _NONE
    coincidences: Set[str] = _NONE  # relations that may hold by chance, as between two small numbers
    excuses: Set[str] = _NONE  # relations that it passes for, but that are not worth expecting
    is_echo: bool = False  # the sequence sent this very value

    def shows(self, relation: str) -> bool:
        return relation in self.relations or relation in self.coincidences or relation in self.excuses


@dataclass
class Context:
    """What the answers of one playing of a sequence are read against."""

    api: Api
    base_path: re.Pattern[str] | None
    catalogues: Collection[str]  # only in these operations' lists are the existing records read
    most_others: int  # and only if there are no more than this
    shift: int  # the days by which this playing has moved the sequence's dates away from today
    symbols: Symbols = field(default_factory=Symbols)
    opaque: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # by name and value, where it was seen


@dataclass(frozen=True)
class _Spot:
    place: str
    expression: str
    name: str = ""  # the key that it stands under
    existing: bool = False
    depth: int = 0

    def under(self, key: str, spelling: str, existing: bool) -> "_Spot":
        name = f"{self.name}_id" if key == "id" and self.name else key
        return _Spot(places.of_key(self.place, spelling), at(self.expression, [key]), name, existing, self.depth + 1)


class Reader:
    """Reads one answer into `readings`."""

    def __init__(self, context: Context, outcome: Outcome, readings: dict[str, Reading], borrows: bool) -> None:
        assert outcome.exchange
        self._context = context
        self._symbols = context.symbols
        self._outcome = outcome
        self._exchange = outcome.exchange
        self._readings = readings
        self._borrows = borrows
        self._operation = context.api.operations[outcome.step.operation]
        self._clock = Clock.of(outcome.exchange.started, outcome.exchange.headers)
        self._sighted: list[tuple[tuple[str, str], str]] = []
        self._lengths: set[int] = set()  # of the lists that are not within an own record

    def read(self, existing: bool) -> None:
        name, exchange = self._outcome.name, self._exchange
        if exchange.body is not MISSING:
            self._read(exchange.body, _Spot("body", f"{name}.body", existing=existing))
        elif not exchange.error:
            self._readings["body"] = Reading("empty", None, f"{name}.body", existing=existing)
        self._readings["headers"] = Reading("object", None, f"{name}.headers")
        if exchange.text:
            self._readings["headers/content-type"] = Reading("text", exchange.media_type, value=exchange.media_type)
        documented = self._operation.response(exchange.status)
        for header in dict.fromkeys([*_HEADERS, *map(str.lower, documented.headers if documented else ())]):
            if header in exchange.headers and header not in (*_UNSTEADY_HEADERS, "content-type"):
                text = exchange.headers[header]
                spot = _Spot("headers", f"{name}.headers").under(header, header, existing)
                self._read(int(text) if text.isdecimal() and len(text) < 19 else text, spot)
        self._relate_to_lengths()
        for law in laws_of(self._outcome, self._operation):
            self._readings[places.of_law(law.claim)] = Reading("boolean", law, value=law.holds)
        for key, where in self._sighted:
            self._context.opaque.setdefault(key, []).append(where)

    def _relate_to_lengths(self) -> None:
        for place, reading in self._readings.items():
            is_total = reading.kind == "number" and reading.existing and "/[" not in place and "/#" not in place
            if is_total and reading.raw in self._lengths:
                reading.relations = {*reading.relations, COUNT}
            elif is_total and reading.raw in self._outcome.view.get("sizes", ())[:1]:
                reading.excuses = {*reading.excuses, COUNT}  # what counts one page passes for a total on short lists

    def _read(self, value: Any, spot: _Spot) -> None:
        if isinstance(value, dict):
            self._read_object(value, spot)
        elif isinstance(value, list):
            self._read_list(value, spot)
        else:
            reading = self._scalar(value, spot)
            reading.expression = spot.expression
            reading.existing = spot.existing and (self._borrows or not SYMBOL.search(str(reading.value)))
            self._readings[spot.place] = reading

    def _read_object(self, value: dict[str, Any], spot: _Spot) -> None:
        self._readings[spot.place] = Reading("object", value, spot.expression, existing=spot.existing)
        existing = spot.existing
        if has_id(value) and not self._borrows and not places.is_item(spot.place):
            if own_record(value, self._symbols):
                existing = False
            elif spot.depth and not bears_mark(value, self._symbols):
                existing = True  # somebody else's record within ours, such as its owner
        if spot.depth >= _DEEPEST or len(value) > _MOST_KEYS:
            return
        counts_from_one = "0" in value or "1" in value
        for key, child in value.items():
            spelling = self._symbols.portable(key)
            is_marked = self._symbols.is_in(key)
            is_made_up = (spelling != key and not is_marked) or (key.isdecimal() and not counts_from_one)
            if not is_made_up:
                self._read(child, spot.under(key, spelling, existing and (self._borrows or not is_marked)))

    def _read_list(self, values: list[Any], spot: _Spot) -> None:
        step, view, expression = self._outcome.step, self._outcome.view, spot.expression
        is_paged = step.pages is not None and "items" in view and spot.place == "/".join(["body", *step.pages.items])
        if is_paged:
            values, expression = view["items"], f"{step.name}.items"
        self._readings[spot.place] = Reading("list", values, expression, existing=spot.existing)
        if spot.depth >= _DEEPEST:
            return
        items = identify(values, expression, self._symbols, within_own=not spot.existing)
        own = [item for item in items if item.is_own]
        others = [item for item in items if not item.is_own]
        is_top = "/[" not in spot.place
        reads_others = not spot.existing or not is_top or step.operation in self._context.catalogues
        for item in own + (others if reads_others and len(others) <= self._context.most_others else []):
            existing = self._borrows or not item.is_own
            name = "" if isinstance(item.value, dict) and is_top else spot.name
            self._read(
                item.value,
                _Spot(places.of_item(spot.place, item.label), item.expression, name, existing, spot.depth + 1),
            )
        self._read_order(own, f"{spot.place}/{places.ORDER}", self._borrows)
        if others or (spot.existing and is_top):
            self._read_others(others, spot)
        if spot.existing and is_top:
            self._lengths.add(len(values))
            if view["complete"] and self._is_first_page() if is_paged else self._is_whole(len(values), len(others)):
                self._readings[f"{spot.place}/{places.WHOLE}"] = Reading("boolean", True, value=True)

    def _read_order(self, items: list[Item], place: str, existing: bool) -> None:
        if len(items) < 2:
            return
        labels = [item.label for item in items]
        relations = orders([item.value for item in items])
        # Plain words may come from a set, whose order is steady within one process and differs in the next.
        are_words = all(isinstance(item.value, str) and not self._symbols.is_in(item.value) for item in items)
        if are_words:
            is_sorted = len(items) >= _SURELY_SORTED
            self._readings[place] = Reading("order", labels, "", MISSING, existing, relations if is_sorted else _NONE)
        else:
            value = digest(labels) if place.endswith(places.OTHERS_ORDER) else labels
            self._readings[place] = Reading("order", labels, "", value, existing, relations)

    def _read_others(self, others: list[Item], spot: _Spot) -> None:
        labels = sorted(item.label for item in others)
        self._readings[f"{spot.place}/{places.OTHERS}"] = Reading("number", len(others), "", len(others), True)
        if others:
            self._readings[f"{spot.place}/{places.MEMBERS}"] = Reading("text", labels, "", digest(labels), True)
        self._read_order(others, f"{spot.place}/{places.OTHERS_ORDER}", True)

    def _is_first_page(self) -> bool:
        paging = self._outcome.step.pages
        return paging is not None and paging.parameter not in self._outcome.step.query

    def _is_whole(self, length: int, others: int) -> bool:
        """Whether one page is the whole list. A round number of items is probably a limit."""
        paging = [parameter for parameter in self._operation.parameters if is_paging(parameter)]
        if any(parameter.name in self._outcome.step.query for parameter in paging):
            return False
        is_round = length % 5 == 0 or length % 4 == 0 or any(p.schema.get("default") == length for p in paging)
        return not others or not is_round

    def _scalar(self, value: Any, spot: _Spot) -> Reading:
        if value is None:
            return Reading("null", value, value=value)
        is_echo = (spot.name, str(value)) in self._symbols.sent_fields
        if isinstance(value, bool):
            return Reading("boolean", value, value=value, is_echo=is_echo)
        kind = "text" if isinstance(value, str) else "number"
        if kind == "number" and self._clock.is_epoch(value) and not is_echo:
            return Reading(kind, value)
        if kind == "text" and (moment := parse_time(value)):
            relations, excuses = self._clock.relations(value, moment, self._symbols.sent_times)
            if self._context.shift and (meant := self._clock.unshifted(value, moment, self._context.shift)):
                relations, excuses = relations | meant, excuses | meant
            return Reading(kind_of_time(value), value, relations=_NONE if spot.existing else relations, excuses=excuses)
        sources = set(self._symbols.sources.get(str(value), ()))
        if names_a_made_up_value(spot.name) and not is_echo:
            return Reading(kind, value, excuses=sources)
        constant = self._text(value, spot) if kind == "text" else value
        is_sent = is_echo and not sources
        is_symbol = kind == "text" and SYMBOL.search(constant) is not None
        if constant == TOKEN or constant == f'"{TOKEN}"' or (names_an_id(spot.name) and not is_sent and not is_symbol):
            return self._opaque(Reading(kind, value, coincidences=sources), spot)
        is_echo = is_echo or is_symbol or value in self._symbols.sent_texts
        reading = Reading(kind, value, value=constant, coincidences=_NONE if is_symbol else sources, is_echo=is_echo)
        if kind == "text" and not is_echo and _MAY_BE_A_TOKEN.fullmatch(value):
            # Whether a token looks like one is chance, so this passes for whatever a token in its place would.
            twin = self._opaque(Reading(kind, value), spot)
            reading.excuses = {*twin.relations, *twin.excuses}
        return reading

    def _opaque(self, reading: Reading, spot: _Spot) -> Reading:
        """An id or a token means nothing by itself. What counts is which other value it equals."""
        key = (spot.name, str(reading.raw))
        earlier = self._context.opaque.get(key, [])
        self._sighted.append((key, f"{places.shown(spot.place)} of {self._outcome.name}"))
        named = set(keys_named(spot.name, reading.raw, self._symbols))
        reading.excuses = set(earlier)
        if named:
            reading.relations = named
        elif earlier and spot.name != "id" and not reading.coincidences:
            reading.relations = {earlier[0]}
        elif not earlier and spot.name == "etag":
            reading.relations = {NEW}
        return reading

    def _text(self, text: str, spot: _Spot) -> str:
        constant = self._symbols.portable(text)
        if text in self._symbols.sent_texts:
            return constant if len(constant) <= _LONGEST_TEXT else f"{{text {digest(constant)}}}"
        if _ADDRESS.fullmatch(constant):
            constant = self._context.base_path.sub("", constant) if self._context.base_path else constant
            head, _, last = constant.rpartition("/")
            if spot.name == "location" and self._is_the_new_key(last):
                constant = f"{head}/{{its key}}"
            constant = _NUMBER.sub("{number}", constant)
        elif self._outcome.refused:
            constant = _NUMBER.sub("{number}", constant)
        elif " " in constant or "/" in constant:
            constant = _NUMBER.sub(lambda run: "{number}" if self._may_vary(run[0]) else run[0], constant)
        is_private = spot.existing and "@" in constant and not SYMBOL.search(constant)
        return f"{{text {digest(constant)}}}" if is_private or len(constant) > _LONGEST_TEXT else constant

    def _is_the_new_key(self, text: str) -> bool:
        """As the answer's own body gives it."""
        made = self._symbols.records[-1] if self._symbols.records else None
        return (
            made is not None
            and made.name == self._outcome.name
            and text.isdecimal()
            and text == str(made.fields.get("id"))
        )

    def _may_vary(self, number: str) -> bool:
        """Whether a number within a text may be an id or the present year."""
        return bool(self._symbols.records) or number == str(self._clock.theirs.year)
