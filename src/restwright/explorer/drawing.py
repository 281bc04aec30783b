"""Drawing the optional inputs of one request, and the sort of value that each gets.

Each choice is drawn by how seldom it was tried and how often it was accepted, so that requests go on succeeding
while every sort of value, and soon every pair of them, gets its turn.
"""

from typing import Any

from restwright.discovery import Field
from restwright.explorer.forms import Form
from restwright.explorer.intents import Place
from restwright.explorer.judges.change import is_figure
from restwright.explorer.records import Move, Record
from restwright.explorer.variants import CALENDARS, as_number, is_numeric, moment, variants
from restwright.explorer.world import World
from restwright.readers.forms import date_kind, is_later
from restwright.scenario import MISSING
from restwright.spec import Schema
from restwright.values.markers import plain

USUAL = "usual"  # the value that discovery would give
_CALENDAR = ("calendar",)  # all the dates of a request are drawn together, so that a span stays in order
_LENGTHS = {"two": 2, "one": 1, "three": 3, "none": 0}
_MAX_NESTING = 5


class Drawing:
    def __init__(self, world: World, form: Form, richness: float, including: Place = ()) -> None:
        """`richness` is the share of the optional inputs to send, and `including` one that is sent in any case."""
        self.richness = richness
        self.choices: list[tuple[Place, str]] = []
        self.records: list[Record] = []  # those whose amounts a number may be drawn from
        self._world, self._form, self._including = world, form, including
        self._experience, self._rng = world.experience, world.rng
        self._needed = world.client.memory.recipes[form.operation].extra
        self._calendar = ""
        self._day = self._rng.randint(2, 300)

    def wants(self, field: Field, share: float = 1) -> bool:
        if field.required or field.place == self._including or field.place in self._needed:
            return True
        return self._rng.random() < self.richness * share * self._odds(field.place)

    def value(self, schema: Schema, place: Place) -> Any:
        """`MISSING` leaves the value to discovery."""
        if not self.richness and place != self._including:
            return MISSING
        if schema.nullable and self._rng.random() < 0.3 and self._pick(place, [USUAL, "null"]) == "null":
            return None
        if kind := date_kind(place[-1], schema):
            self._calendar = self._calendar or self._pick(_CALENDAR, [USUAL, *CALENDARS])
            return MISSING if self._calendar == USUAL else moment(kind, self._calendar, self._day, is_later(place[-1]))
        if schema.type == "array":
            return self._list(schema, place)
        if schema.type == "object" and not schema.variants:
            if len(place) >= _MAX_NESTING:
                return MISSING
            return self.fields(schema, place) if schema.properties else self._map(schema, place)
        return self._scalar(schema, place)

    def filled(self, schema: Schema, place: Place) -> Any:
        value = self.value(schema, place)
        return self._world.client.values.valid(schema, place[-1]) if value is MISSING else value

    def length(self, schema: Schema, place: Place) -> int:
        least, most = schema.get("minItems", 0), schema.get("maxItems", 3)
        sorts = _LENGTHS if self.richness or place == self._including else ["one"]
        allowed = [sort for sort in sorts if least <= _LENGTHS[sort] <= most]
        return _LENGTHS[self._pick(place, allowed)] if allowed else min(int(least), 20)

    def fields(self, schema: Schema, place: Place) -> dict[str, Any]:
        found = {}
        for name, child in schema.properties.items():
            field = Field((*place, name), child, name in schema.required)
            if not child.get("readOnly") and (field.required or (not field.looks_like_id and self.wants(field))):
                found[name] = self.filled(child, field.place)
        return found

    def _map(self, schema: Schema, place: Place) -> Any:
        """An object whose keys the client chooses. They vary, so that an update leaves some out."""
        usual = self._world.client.values.valid(schema, place[-1], full=True)
        if not isinstance(usual, dict):
            return usual
        renamed = {f"key{self._rng.randrange(4)}": value for value in usual.values()}
        return renamed if schema.accepts(plain(renamed)) else usual

    def _list(self, schema: Schema, place: Place) -> list[Any]:
        members = [self.filled(schema.items, (*place, place[-1])) for _ in range(self.length(schema, place))]
        if schema.items.type == "object":
            return members
        return [member for index, member in enumerate(members) if member not in members[:index]]

    def _scalar(self, schema: Schema, place: Place) -> Any:
        key = ("variants", self._form.operation, place)
        if key not in self._experience.notes:
            self._experience.notes[key] = variants(schema, self._rng)
        sorts: dict[str, list[Any]] = self._experience.notes[key]
        if not self._experience.judges:
            sorts = self._for_a_baseline(schema, sorts)
        if is_numeric(schema) and not self._form.is_update:
            sorts = sorts | self._amounts_at_hand(schema)
        has_no_others = bool(sorts) and (schema.enum or schema.type == "boolean")
        sort = self._pick(place, [*sorts] if has_no_others else [USUAL, *sorts])
        if sort == USUAL and "thousands" in sorts and not self._experience.judges and not self._form.needs:
            sort = "thousands"  # a budget or a stock should leave room for what draws on it
        return MISSING if sort == USUAL else self._rng.choice(sorts[sort])

    def _for_a_baseline(self, schema: Schema, sorts: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """Odd texts and extreme numbers have trials of their own, and would only be in the way of a workflow."""
        if is_numeric(schema):
            return {sort: values for sort, values in sorts.items() if sort not in ("least", "most")}
        return sorts if schema.enum or schema.type == "boolean" else {}

    def _amounts_at_hand(self, schema: Schema) -> dict[str, list[Any]]:
        """All of what a related record holds, and just more: the edges that no schema gives."""
        related = self._world.concerned(self.records)[:3]
        figures = [float(value) for record in related for name, value in record.data.items() if is_figure(name, value)]
        amounts = [figure for figure in figures if 0 < figure < 10**7]
        if not amounts:
            return {}
        amount = self._rng.choice(amounts)
        found = {"all": as_number(amount, schema), "more": as_number(amount + 1, schema)}
        return {sort: [value] for sort, value in found.items() if schema.accepts(value)}

    def _pick(self, place: Place, sorts: list[str]) -> str:
        if not self.richness:
            return sorts[0]
        operation, times = self._form.operation, self._experience.times
        weights = [self._odds(place, sort) / (1 + times(operation, place, sort)) for sort in sorts]
        if sorts[0] == USUAL:  # most values are ordinary, so that a refusal has few suspects
            weights[0] = max(weights[0], sum(weights[1:]) * 0.7 * self._odds(place, USUAL), 0.05)
        sort = self._rng.choices(sorts, weights)[0]
        self._experience.count(operation, place, sort)
        self.choices.append((place, sort))
        return sort

    def _odds(self, *choice: Any) -> float:
        return self._experience.odds((self._form.operation, *choice)) ** 2


def learn_from(world: World, move: Move) -> None:
    """Credit or blame the choices that went into a request. A refusal for the state of things blames none."""
    outcome, choices = move.outcome, move.intent.choices
    if not (outcome.ok or outcome.blocked or outcome.status in (400, 422) or outcome.status >= 500):
        return
    said = outcome.blocked or (outcome.exchange.text[:2000] if outcome.exchange and not outcome.ok else "")
    blamed = [choice for choice in choices if said and choice[0][-1] in said]
    for place, sort in blamed or choices:
        share = 2 / len(blamed) if blamed else 1 / len(choices)
        world.experience.weigh((move.operation, place, sort), outcome.ok, share)
        world.experience.weigh((move.operation, place), outcome.ok, share / 2)
        if outcome.ok:
            world.notice(move.operation.name, place, sort)
