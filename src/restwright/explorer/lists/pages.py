"""Pages join up to the whole list, under any filter and order, and say truly whether there are more."""

import math
from dataclasses import replace

from restwright.explorer.accusing import accuse
from restwright.explorer.intents import part_at, parts
from restwright.explorer.lists.orders import judge_order
from restwright.explorer.lists.survey import Query, Survey
from restwright.explorer.sights import Sight
from restwright.readers import terms
from restwright.readers.prose import filters
from restwright.readers.prose.orders import Order
from restwright.runner import Episode
from restwright.scenario import Ground, at
from restwright.scenario.values import is_number

_MAX_PAGES = 6


def try_pages(survey: Survey, query: Query, whole: Sight, order: Order | None = None) -> Episode[None]:
    """`whole` is what the same query gave in large pages."""
    parameter, count = survey.listing.size, len(whole.items)
    if parameter is None or count < 3:
        _judge_repeats(survey, whole)
        return
    least = int(parameter.schema.get("minimum", 1))
    size = max(least, 2, math.ceil(count / survey.world.rng.choice((2, 3, 5))) if count <= 60 else 3)
    paged = (yield from survey.ask(query, "paged", size, _MAX_PAGES)) if parameter.schema.accepts(size) else None
    if paged is None or _judge_size(survey, paged, size):
        return
    is_paged = survey.listing.paging.kind != "none"
    if is_paged and not _judge_repeats(survey, paged) and not _judge_set(survey, paged, whole) and order:
        judge_order(survey, order, paged)
    _judge_claims(survey, paged, whole, size)
    for edge in (count, count - 1) if whole.is_complete and count <= survey.listing.paging.size else ():
        page = (yield from survey.ask(query, "page", edge, pages=1)) if parameter.schema.accepts(edge) else None
        if page:
            _judge_claims(survey, page, whole, edge)


def _judge_size(survey: Survey, paged: Sight, size: int) -> bool:
    parameter = survey.listing.size
    if parameter is None or max(paged.outcome.view["sizes"]) <= size:
        return False
    in_use = part_at(paged.outcome.view, survey.listing.size_in_use) if survey.listing.size_in_use else size
    has_least = filters.has_a_least_size(parameter) or str(in_use) != str(size)
    ground: Ground = "guess" if has_least else "consistency"
    claim, summary = f"max({paged.name}.sizes) <= {size}", f"A page has more records than {parameter.name} allows."
    accuse(survey.world, "page-too-long", claim, summary, ground=ground, blame=paged.operation, field=parameter.name)
    return True


def _judge_repeats(survey: Survey, paged: Sight) -> bool:
    ids, first = survey.ids(paged), paged.outcome.view["sizes"][0]
    if len(set(ids)) == len(ids) or len(set(ids[:first])) < first or len(set(survey.ids(survey.whole)[:first])) < first:
        return False
    if ids[:first] == ids[first : 2 * first] and survey.listing.first_page_is_a_guess:
        return True
    everything = survey.ids_expression(paged)
    claim, summary = f"len({everything}) == len(distinct({everything}))", "A record appears on more than one page."
    accuse(survey.world, "page-repeats", claim, summary, blame=paged.operation)
    return True


def _judge_set(survey: Survey, paged: Sight, whole: Sight) -> bool:
    ids, everything = survey.ids(paged), survey.ids(whole)
    if whole.is_complete and set(ids) - set(everything):
        claim, summary = survey.outside(paged, whole), "A later page has records that the same query on one page lacks."
        return accuse(
            survey.world,
            "filter-too-wide",
            claim,
            summary,
            given=whole.complete,
            blame=paged.operation,
            field="page",
        )
    summary = "A record of the whole list is on none of the pages."
    if paged.is_complete and set(everything) - set(ids):
        return accuse(
            survey.world,
            "page-gap",
            survey.outside(whole, paged),
            summary,
            given=paged.complete,
            blame=paged.operation,
        )
    # Of a long list only the first pages are read. If they keep its order, they are its beginning.
    if (
        ids
        and ids != everything[: len(ids)]
        and ids == [key for key in everything if key in ids]
        and len(everything) > len(ids)
    ):
        ours, theirs = survey.ids_expression(paged), survey.ids_expression(whole)
        given = f"{ours} == [key for key in {theirs} if key in {ours}]"
        return accuse(
            survey.world,
            "page-gap",
            f"{ours} == {theirs}[:len({paged.name}.items)]",
            summary,
            given=given,
            blame=paged.operation,
        )
    return False


def _judge_claims(survey: Survey, first: Sight, whole: Sight, size: int) -> None:
    """What the first page says about the others."""
    world, count, total = survey.world, len(whole.items), survey.listing.total
    if not whole.is_complete or first.outcome.view["sizes"][0] != min(size, count):
        return
    given, everything = f"{whole.complete} and {first.name}.ok", f"len({whole.name}.items)"
    for spot, value in parts(first.outcome.body) if isinstance(first.outcome.body, dict) else ():
        if not spot or len(spot) > 2 or not isinstance(spot[-1], str):
            continue
        name, stated = spot[-1], at(f"{first.name}.body", spot)
        if isinstance(value, bool) and terms.promises_more(name) and value != (count > size):
            claim, summary = (
                f"{stated} == ({everything} > {size})",
                f"{name} is wrong about whether another page follows.",
            )
            accuse(
                world,
                "wrong-count",
                claim,
                summary,
                given=given,
                ground="guess" if value else "consistency",
                blame=first.operation,
                field=name,
            )
        elif is_number(value) and terms.counts_pages(name) and value != math.ceil(count / size):
            claim = f"({stated} - 1) * {size} < {everything} <= {stated} * {size}"
            ground: Ground = "guess" if name.lower().startswith("last") else "consistency"
            accuse(
                world,
                "wrong-count",
                claim,
                f"{name} is not the number of pages.",
                given=given,
                ground=ground,
                blame=first.operation,
                field=name,
            )
    if total and part_at(first.outcome.view, total) != part_at(whole.outcome.view, total):
        claim = f"number({at(first.name, total)}) == number({at(whole.name, total)})"
        accuse(
            world,
            "wrong-count",
            claim,
            f"The {total[-1]} changes with the page size.",
            given=given,
            blame=first.operation,
        )


def try_offset(survey: Survey) -> Episode[None]:
    """An offset works without a page size, a page size without an offset, and past the end there is nothing."""
    world, paging, whole = survey.world, survey.listing.paging, survey.whole
    if paging.kind not in ("offset", "number") or not whole.is_complete:
        return
    place, ids = ("query", paging.parameter), survey.ids(whole)
    beyond = len(ids) + 1 if paging.kind == "offset" else len(ids) + 2
    for position in (beyond, 1) if paging.kind == "offset" else (beyond,):
        move = yield from world.play(replace(survey.intent, values=survey.intent.values | {place: position}), "page")
        items = part_at(move.outcome.body, paging.items) if move and move.outcome.ok else None
        if not move or not isinstance(items, list) or not items or position == beyond:
            continue
        if isinstance(items[0], dict) and items[0].get(survey.key) == ids[0]:
            ours, theirs = (
                at(f"{move.name}.body", (*paging.items, 0, survey.key)),
                at(f"{whole.name}.items", (0, survey.key)),
            )
            summary = f"Without a page size, {paging.parameter} skips nothing."
            accuse(
                world,
                "page-repeats",
                f"{ours} != {theirs}",
                summary,
                given=f"{move.name}.ok",
                ground="guess",
                blame=whole.operation,
                field=paging.parameter,
            )
