"""One list, read whole and then in parts."""

from dataclasses import dataclass, replace
from typing import Any

from restwright.discovery import Field
from restwright.discovery.lists import Listing
from restwright.explorer.accusing import accuse
from restwright.explorer.intents import Intent, Place, part_at
from restwright.explorer.judges.change import amount
from restwright.explorer.sights import Sight, see
from restwright.explorer.world import World
from restwright.readers import selectors
from restwright.readers.prose import names
from restwright.readers.terms import counts_all
from restwright.runner import Episode
from restwright.scenario import MISSING, at, ref

Query = dict[Place, Any]
_MAX_PAGES = 4
_COMMON_LETTERS = ("a", "e", "er", "an", "ber", "map", "ing", "aple")


@dataclass
class Survey:
    world: World
    intent: Intent
    whole: Sight
    listing: Listing
    key: str  # the field that tells the items apart

    @property
    def items(self) -> list[dict[str, Any]]:
        return self.whole.items

    def ask(
        self, query: Query, stem: str, size: int = 0, pages: int = _MAX_PAGES, counts: bool = True
    ) -> Episode[Sight | None]:
        intent = replace(self.intent, values=self.intent.values | query)
        sight = yield from see(self.world, intent, stem, pages, size, after=[self.whole.name])
        if sight is None or sight.listing is None or not all(_has(item, self.key) for item in sight.items):
            return None
        if counts:
            self.judge_total(sight)
        self._judge_doubles(sight)
        return sight

    def _judge_doubles(self, sight: Sight) -> None:
        """A join that a filter or an order needs may repeat a record on one page."""
        ids, everything = self.ids(sight)[: sight.outcome.view["sizes"][0]], self.ids(self.whole)
        if len(set(ids)) < len(ids) and len(set(everything)) == len(everything):
            listed = self.ids_expression(sight)
            inputs = " and ".join(place[-1] for place in sight.intent.values if place not in self.intent.values)
            claim, summary = f"len({listed}) == len(distinct({listed}))", f"With {inputs}, a record is listed twice."
            accuse(self.world, "page-repeats", claim, summary, given=f"{sight.name}.ok", blame=sight.operation)

    def ids(self, sight: Sight) -> list[Any]:
        return [item[self.key] for item in sight.items]

    def ids_expression(self, sight: Sight) -> str:
        return f"[{at('item', [self.key])} for item in {sight.name}.items]"

    def outside(self, one: Sight, *others: Sight, also: str = "") -> str:
        """The expression that says that each item of `one` is in all the others."""
        key = at("item", [self.key])
        absent = " or ".join(f"find({other.name}.items, {self.key!r}, {key}) is missing" for other in others)
        return f"[{key} for item in {one.name}.items if {also}({absent})] == []"

    def inputs(self) -> list[Field]:
        """Those that do not page."""
        paging = {self.listing.paging.parameter, self.listing.size and self.listing.size.name}
        fields = self.world.forms.of(self.intent.operation).fields.values()
        inputs = []
        for field in fields:
            if field.place[0] in ("query", "body") and field.name not in paging:
                shapes = [schema for schema in (field.schema, *field.schema.variants) if schema.properties]
                inner = shapes[0].properties.items() if shapes else ()  # as in `created[gte]`
                inputs += [Field((*field.place, name), child, False, child.description) for name, child in inner] or [
                    field
                ]
        return [field for field in inputs if not selectors.takes_a_key(field.name, field.schema)]

    def judge_total(self, sight: Sight) -> None:
        place, notes = self.listing.total, self.world.experience.notes
        sizes = sight.outcome.view["sizes"]
        longest = notes["longest page", sight.operation] = max(notes.get(("longest page", sight.operation), 0), *sizes)
        stated = part_at(sight.outcome.view, place) if place and sight.is_complete else None
        total = int(stated) if isinstance(stated, str) and stated.isdecimal() else amount(stated)
        ids = self.ids(sight)
        if total is None or total == len(ids) or len(set(ids)) < len(ids):
            return
        if total > len(ids) and (sizes[-1] >= longest or len(sizes) > 1):
            return  # the page size may have been clamped, or else a page has a gap, which is a finding of its own
        accuse(
            self.world,
            "wrong-count",
            f"number({at(sight.name, place)}) == len({sight.name}.items)",
            f"The {place[-1]} differs from the number of records on all pages.",
            given=sight.complete,
            blame=sight.operation,
        )


def begin(world: World, intent: Intent, after: list[str]) -> Episode[Survey | None]:
    form = world.forms.of(intent.operation)
    search = next((f for f in form.fields.values() if f.required and selectors.is_search(f.name, f.schema)), None)
    if search:  # a list that exists only as the result of a search: ask for something that many texts have
        terms = [term for term in _COMMON_LETTERS if search.schema.accepts(term)]
        intent = intent.with_value(search.place, world.rng.choice(terms[:4])) if terms else intent
    whole = yield from see(world, intent, "whole", _MAX_PAGES, after=after)
    if whole is None or whole.listing is None or len(whole.items) < 2:
        return None
    # Whatever discovery made up or borrowed for the first request, the others repeat.
    request = whole.outcome.view["request"]
    given = [
        p
        for p in form.fields
        if p not in intent.values and part_at(request, p) is not MISSING and not (p[0] == "path" and intent.path)
    ]
    paging = (whole.listing.paging.parameter, *whole.listing.query)
    repeated = {place: ref(at(f"{whole.name}.request", place)) for place in given if place[-1] not in paging}
    intent = replace(intent, values=intent.values | repeated)
    key = key_of(whole.items)
    if key is None:
        return None
    survey = Survey(world, intent, whole, whole.listing, key)
    if not survey.listing.total:
        yield from _find_total(survey)
    survey.judge_total(whole)
    return survey


def _find_total(survey: Survey) -> Episode[None]:
    """A bare `count` is the total if it stays the same on a smaller page."""
    notes, whole = survey.world.experience.notes, survey.whole
    key, size = ("total", whole.operation), survey.listing.size
    if (
        key not in notes
        and whole.is_complete
        and isinstance(whole.outcome.body, dict)
        and size
        and size.schema.accepts(1)
    ):
        places = [
            ("body", name)
            for name, value in whole.outcome.body.items()
            if type(value) is int and value == len(whole.items)
        ]
        page = (yield from survey.ask({}, "page", size=1, pages=1)) if places else None
        kept = [place for place in places if page and part_at(page.outcome.view, place) == len(whole.items)]
        notes[key] = next((place for place in kept if counts_all(place[-1])), ())
    survey.listing = replace(survey.listing, total=notes.get(key, ()))


def key_of(items: list[Any]) -> str | None:
    """A field in which no two items agree; an id, if there is one."""
    if not items or not all(isinstance(item, dict) for item in items):
        return None
    candidates = sorted(
        items[0], key=lambda name: (name != "id", not names.is_id(name), not isinstance(items[0][name], str))
    )
    if "id" in items[0] and not all(_has(item, "id") for item in items):
        candidates.remove("id")
    elif "id" in items[0] and len({item["id"] for item in items}) >= 0.8 * len(items):
        return "id"  # pages that repeat a record are a finding, not a reason to choose another key
    for name in candidates:
        if all(_has(item, name) for item in items) and len({item[name] for item in items}) == len(items):
            return str(name)
    return None


def _has(item: Any, key: str) -> bool:
    return isinstance(item, dict) and type(item.get(key)) in (str, int)


def name_of(input: Field) -> str:
    return "_".join(input.place[1:]) if input.place[0] == "query" else input.name
