"""The episode that puts one list through its filters, orders and pages, alone and together."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import combinations
from typing import Any, TypeVar

from restwright.discovery import Field
from restwright.explorer.accusing import accuse
from restwright.explorer.intents import Intent
from restwright.explorer.lists.cursors import try_cursors
from restwright.explorer.lists.filters import Selection, try_filter, try_pair
from restwright.explorer.lists.orders import orders_of, query_of, try_order
from restwright.explorer.lists.pages import try_offset, try_pages
from restwright.explorer.lists.searches import try_search
from restwright.explorer.lists.survey import Survey, begin
from restwright.explorer.records import Record
from restwright.explorer.sights import Sight, see
from restwright.explorer.world import World
from restwright.probes.case import a
from restwright.readers import selectors
from restwright.readers.prose import names
from restwright.readers.prose.orders import Order
from restwright.runner import Episode
from restwright.scenario import at

T = TypeVar("T")
_STRANGERS = 3  # surveys of one list in which another user reads it too
_FILTERS, _PAIRS, _ORDERS = 4, 6, 4  # in one episode


def survey_list(world: World, intent: Intent, after: list[str]) -> Episode[None]:
    """`after` names the writes that filled the list."""
    rounds = world.experience.count("surveyed", intent.operation)
    survey = yield from begin(world, _widened(world, intent) if rounds % 2 else intent, after)
    if survey is None:
        return
    selections = yield from _filter(survey)
    for one, other in _least_tried(survey, "pair", _pairs(survey, selections), _PAIRS):
        yield from try_pair(survey, one, other)
    yield from _sort_and_page(survey, selections, rounds)
    yield from _as_a_stranger(survey, selections)


def _widened(world: World, intent: Intent) -> Intent:
    """With a flag such as `include_archived` on, all the relations hold for the larger list."""
    fields = world.forms.of(intent.operation).fields.values()
    flags = [f for f in fields if f.place[0] == "query" and f.schema.type == "boolean" and selectors.widens(f.name)]
    return intent.with_value(world.rng.choice(flags).place, True) if flags else intent


def _least_tried(survey: Survey, what: str, options: dict[Hashable, T], at_most: int) -> list[T]:
    experience, operation = survey.world.experience, survey.intent.operation
    keys = sorted(options, key=lambda key: experience.times(what, operation, key) + survey.world.rng.random())
    for key in keys[:at_most]:
        experience.count(what, operation, key)
    return [options[key] for key in keys[:at_most]]


def _filter(survey: Survey) -> Episode[list[Selection]]:
    inputs = [
        f for f in survey.inputs() if f.place not in survey.intent.values or selectors.is_search(f.name, f.schema)
    ]
    fields: dict[Hashable, Field] = {
        f.place: f for f in inputs if not selectors.shapes_the_answer(f.name) or f.name in survey.items[0]
    }
    selections = []
    for field in _least_tried(survey, "filter", fields, _FILTERS + (len(fields) > 6)):
        if selectors.is_search(field.name, field.schema):
            selections += yield from try_search(survey, field)
            continue
        selections += yield from try_filter(survey, field)
        rivals = selectors.selectors(field.name, field.schema, field.description, survey.items)
        if any(rival.relation == "contains" for rival in rivals) and (
            selectors.finds_parts(field.description)
            or selectors.ignores_case(field.description)
            or rivals[0].relation == "contains"
        ):
            selections += yield from try_search(survey, field, [rivals[0].place[0]])
    return selections


def _pairs(survey: Survey, selections: list[Selection]) -> dict[Hashable, tuple[Selection, Selection]]:
    """For each two inputs, the values whose selections overlap only in part, since those tell the most."""

    def telling(pair: tuple[Selection, Selection]) -> float:
        one, other = pair[0].ids, pair[1].ids
        return bool(one - other) + bool(other - one) + bool(one & other) + survey.world.rng.random()

    pairs = sorted(
        (pair for pair in combinations(selections, 2) if pair[0].field.place != pair[1].field.place), key=telling
    )
    return {frozenset(selection.field.place for selection in pair): pair for pair in pairs}


def _sort_and_page(survey: Survey, selections: list[Selection], rounds: int) -> Episode[None]:
    rng = survey.world.rng
    large = [selection for selection in selections if len(selection.ids) >= 3]
    orders: dict[Hashable, Order] = {str(order.query): order for order in orders_of(survey)}
    for index, order in enumerate(_least_tried(survey, "order", orders, _ORDERS)):
        within = rng.choice(large) if large and (index + rounds) % 2 else None
        sight = yield from try_order(survey, order, within)
        if sight and index < 2:
            yield from try_pages(survey, query_of(order) | (within.query if within else {}), sight, order)
    by_input: dict[Hashable, Selection] = {selection.field.place: selection for selection in large}
    for selection in _least_tried(survey, "paged", by_input, 1):
        yield from try_pages(survey, selection.query, selection.sight)
    if rounds < 2 or not large:
        yield from try_pages(survey, {}, survey.whole)
        yield from try_offset(survey)
        yield from try_cursors(survey)


def _as_a_stranger(survey: Survey, selections: list[Selection]) -> Episode[None]:
    """No filter or order shows another user a record that they are refused, and that their plain list leaves out."""
    world, operation = survey.world, survey.intent.operation
    other = world.other_user(survey.intent.user)
    ours = {record.data.get(survey.key): record for record in world.records if _is_listed(survey, record)}
    if other is None or not ours or world.experience.count("strangers", operation) >= _STRANGERS:
        return
    plain = yield from see(world, replace(survey.intent, user=other, values={}), "their_list")
    hidden = ours.keys() - _keys(survey, plain) if plain else set()
    if plain is None or not plain.is_complete or not hidden:
        return
    queries = [selection.query for selection in {selection.field.place: selection for selection in selections}.values()]
    states = [field for field in survey.inputs() if names.restricts(field.name)]
    queries += [{field.place: member} for field in states for member in field.schema.enum[:4]]
    queries += [query_of(order) for order in orders_of(survey)[:1]]
    for query in [*queries, {}]:
        sight = yield from see(
            world, replace(survey.intent, user=other, values=survey.intent.values | query), "their_list"
        )
        leaked = [ours[key] for key in _keys(survey, sight) if key in hidden] if sight else []
        if sight and leaked:
            yield from _judge_leak(survey, sight, leaked[0])
            return


def _keys(survey: Survey, sight: Sight) -> list[Any]:
    return [item.get(survey.key) for item in sight.items if isinstance(item, dict)]


def _judge_leak(survey: Survey, sight: Sight, record: Record) -> Episode[None]:
    denied = yield from survey.world.peek(record, sight.intent.user, "item", "denied")
    if denied and denied.outcome.refused:
        inputs = " and ".join(place[-1] for place in sight.intent.values)
        accuse(
            survey.world,
            "foreign-read",
            f"find({sight.name}.items, {survey.key!r}, {at(record.instance.record, [survey.key])}) is missing",
            f"With {inputs}, another user's list shows {a(record.resource)} that they may not read.",
            given=f"{denied.name}.refused and {sight.name}.ok",
            blame=sight.operation,
        )


def _is_listed(survey: Survey, record: Record) -> bool:
    data = record.instance.data
    return any(
        item[survey.key] == data.get(survey.key) and len(item.keys() & data.keys()) >= 0.8 * len(item)
        for item in survey.items
    )
