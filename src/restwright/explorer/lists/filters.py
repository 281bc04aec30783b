"""A filter gives exactly the matching part of the whole list, and two filters give what both give."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from restwright.dates import is_date
from restwright.discovery import Field
from restwright.explorer.accusing import accuse
from restwright.explorer.intents import Spot, part_at
from restwright.explorer.judges.change import amount
from restwright.explorer.judges.states import abstract
from restwright.explorer.lists.matching import condition, matches
from restwright.explorer.lists.survey import Query, Survey, name_of
from restwright.explorer.sights import Sight
from restwright.readers import selectors as reading
from restwright.readers.prose import names
from restwright.readers.selectors import Selector
from restwright.runner import Episode
from restwright.scenario import MISSING, Ground, at, ref
from restwright.scenario.values import date

_VALUES = 4  # that one survey tries for a filter


@dataclass(eq=False)
class Selection:
    """What the list gave for one value of one input."""

    field: Field
    value: Any  # as a step holds it
    sight: Sight
    ids: set[Any]

    @property
    def query(self) -> Query:
        return {self.field.place: self.value}

    @property
    def asked(self) -> Any:
        return part_at(self.sight.outcome.view["request"], self.field.place)


@dataclass
class _Score:
    """How well one reading of a filter explains what was seen."""

    selector: Selector
    confirmed: int = 0  # selections that it predicts exactly, and that are neither everything nor nothing
    too_wide: Selection | None = None
    too_narrow: Selection | None = None
    misses: int = 0


def select(survey: Survey, field: Field, value: Any) -> Episode[Selection | None]:
    sight = yield from survey.ask({field.place: value}, "filtered")
    return sight and Selection(field, value, sight, set(survey.ids(sight)))


def try_filter(survey: Survey, field: Field) -> Episode[list[Selection]]:
    """Returns the selections that are a proper part of the whole list, unless the filter is at fault."""
    rivals = reading.selectors(name_of(field), field.schema, field.description, survey.items)
    selections = []
    for value in _values(survey, field, rivals):
        selection = yield from select(survey, field, value)
        if selection:
            selections.append(selection)
    if rivals and selections and not reading.widens(field.name) and _judge(survey, field, rivals, selections):
        return []
    everything = {item[survey.key]: item for item in survey.items}
    for selection in selections if rivals and survey.whole.is_complete and not reading.widens(field.name) else ():
        _judge_strays(survey, selection, rivals[0], everything)
    return [
        s
        for s in selections
        if s.sight.is_complete and 0 < len(s.ids) < len(everything) and _is_part(survey, s, everything)
    ]


def _judge_strays(survey: Survey, selection: Selection, selector: Selector, everything: dict[Any, Any]) -> None:
    """A filter may bring back what the list hides, such as archived records. Others that the list lacks are strays."""
    strays = [item for item in selection.sight.items if item[survey.key] not in everything]
    if not strays or reading.has_default(selection.field.description, selection.field.schema):
        return
    shown = [_standing(item) for item in survey.items]
    if selector.relation in ("==", "has", "contains") and any(_standing(stray) in shown for stray in strays):
        accuse(
            survey.world,
            "filter-too-wide",
            survey.outside(selection.sight, survey.whole),
            f"Filtering by {selection.field.name} returns records that the whole list does not have.",
            given=f"{survey.whole.complete} and {selection.sight.name}.ok",
            ground="guess",
            blame=survey.intent.operation,
            field=selection.field.name,
        )


def _is_part(survey: Survey, selection: Selection, everything: dict[Any, Any]) -> bool:
    """Rows that add up others change with a filter, and no relation between sets holds for them."""
    known = [item for item in selection.sight.items if item[survey.key] in everything]
    return all(item == everything[item[survey.key]] for item in known) and (
        len(known) == len(selection.ids) or (bool(known) and not survey.whole.is_complete)
    )


def _values(survey: Survey, field: Field, rivals: list[Selector]) -> list[Any]:
    """Those that were tried least. Values from the list are references to it, so that they hold on any day."""
    rng, experience, many = survey.world.rng, survey.world.experience, field.schema.type == "array"
    schema = field.schema.items if many else field.schema
    values: list[Any] = [True, False] if schema.type == "boolean" else list(schema.enum)
    if values:
        values.sort(
            key=lambda v: experience.times("selected", survey.intent.operation, field.place, str(v)) + rng.random()
        )
        values = values[: _VALUES + 1]
        for value in values:
            experience.count("selected", survey.intent.operation, field.place, str(value))
    elif rivals:
        found = dict(_from_items(survey, rivals[0], schema))
        values = rng.sample(list(found.values()), min(len(found), _VALUES - 1))
        values += [0] * (schema.type in ("integer", "number") and not field.looks_like_id and schema.accepts(0))
    if many and values:
        return [*([value] for value in values[:3]), *([values[:2]] if len(values) > 1 else [])]
    return values


def _from_items(survey: Survey, selector: Selector, schema: Any) -> Iterator[tuple[str, Any]]:
    for index, item in enumerate(survey.items[:100]):
        spot: Spot = (*selector.place, -1) if selector.relation == "has" else selector.place
        value, source = part_at(item, spot), at(f"{survey.whole.name}.items", (index, *spot))
        if value is MISSING or value in (None, "") or isinstance(value, dict | list):
            continue
        if is_date(value) and schema.get("format") == "date":
            value, source = value[:10], f"{source}[:10]"
        elif is_date(value) and index % 2 and (shifted := _in_another_zone(value)):
            source = shifted
        elif schema.type in ("integer", "number") and isinstance(value, str) and amount(value) is not None:
            value, source = amount(value), f"number({source})"
        if schema.accepts(value) or (schema.type == "string" and schema.accepts(str(value))):
            yield str(value), ref(source)


def _in_another_zone(value: str) -> str:
    """The expression for the same instant, written with another offset."""
    try:
        moment = date(value).astimezone(timezone(timedelta(hours=-7)))
    except (ValueError, OverflowError):
        return ""
    days = (moment.date() - datetime.now(UTC).date()).days
    return f"today({days}) + {moment.isoformat()[10:]!r}" if len(value) > 10 and not moment.second else ""


def _score(survey: Survey, selector: Selector, selections: list[Selection]) -> _Score:
    score = _Score(selector)
    for selection in selections:
        asked, sight = selection.asked, selection.sight
        is_wide = any(matches(selector, item, asked) is False for item in sight.items)
        left_out = [matches(selector, item, asked) for item in survey.items if item[survey.key] not in selection.ids]
        is_narrow = sight.is_complete and True in left_out and len(sight.items) != len(survey.items)
        if is_wide:
            score.too_wide = score.too_wide or selection
        if is_narrow:
            score.too_narrow = score.too_narrow or selection
        score.misses += is_wide or is_narrow
        score.confirmed += not (is_wide or is_narrow) and False in left_out and bool(sight.items)
    return score


def _judge(survey: Survey, field: Field, rivals: list[Selector], selections: list[Selection]) -> bool:
    """Whether the filter is at fault: no reading of it explains all that it gave."""
    experience, operation = survey.world.experience, survey.intent.operation
    if field.schema.type == "boolean" and reading.speaks_only_of_true(field.description):
        selections = [selection for selection in selections if selection.asked is True]
    if field.schema.enum:  # a member that no record can have, such as `all` or `overdue`, has a meaning of its own
        shown = survey.intent.operation.returns.at(survey.listing.paging.items).items.at(rivals[0].place).enum
        shown = shown or [part_at(item, rivals[0].place) for item in survey.items]
        selections = [selection for selection in selections if selection.asked in shown or rivals[0].relation == "has"]
    scores = [_score(survey, selector, selections) for selector in rivals]
    for score in scores:
        experience.counts["confirmed", operation, field.place, score.selector] += score.confirmed
    fitting = [score for score in scores if not score.misses]
    is_plain_bound = reading.is_least_or_most(field.name) and not reading.boundary(field.description)
    if fitting and not (is_plain_bound and fitting[0] is not scores[0] and scores[0].selector.is_named):
        return False
    support = {s.selector: experience.times("confirmed", operation, field.place, s.selector) for s in scores}
    best = scores[0] if fitting else min(scores, key=lambda score: (score.misses, -support[score.selector]))
    selector, is_confirmed = best.selector, support[best.selector] > 0
    is_confirmed = is_confirmed or _leaves_out_their_like(survey, best)
    stated = reading.boundary(field.description)
    if not is_confirmed and not selector.is_named and not stated:
        return False
    if not selector.is_named and not stated and len({rival.place for rival in rivals}) > 1:
        return False  # a bare `from` may be about the overlap of two fields
    is_sure = is_confirmed and selector.is_named and not fitting and reading.is_plain(field.description)
    if field.schema.type == "boolean":  # `false` may be meant as "do not filter"
        is_sure = is_sure and all(
            selection.asked is True for selection in (best.too_wide, best.too_narrow) if selection
        )
    return _accuse(survey, field, best, "consistency" if is_sure else "guess", stated)


def _leaves_out_their_like(survey: Survey, score: _Score) -> bool:
    """It gives only matches, and leaves out one that no state or flag tells from those that it gives."""
    selection = score.too_narrow
    if selection is None or score.too_wide or score.selector.relation != "==":
        return False
    given = [_standing(item) for item in selection.sight.items]
    left_out = [item for item in survey.items if item[survey.key] not in selection.ids]
    return any(matches(score.selector, item, selection.asked) and _standing(item) in given for item in left_out)


def _standing(item: dict[str, Any]) -> dict[str, Any]:
    """The states and flags by which a list may hide a record."""
    return {name: abstract(value) for name, value in item.items() if names.restricts(name) or isinstance(value, bool)}


def _accuse(survey: Survey, field: Field, score: _Score, ground: Ground, stated: str) -> bool:
    selection = score.too_wide or score.too_narrow
    assert selection
    selector, step = score.selector, selection.sight.name
    value = at("item", selector.place)
    known = f"{value} not in [null, missing]"
    wanted = condition(selector, at(f"{step}.request", field.place), selection.asked)
    if score.too_wide:
        name, summary = "filter-too-wide", f"Filtering by {field.name} returns records that do not match."
        claim, given = f"[{value} for item in {step}.items if {known} and not ({wanted})] == []", f"{step}.ok"
    else:
        name, summary = "filter-too-narrow", f"Filtering by {field.name} leaves out records that match."
        claim, given = (
            survey.outside(survey.whole, selection.sight, also=f"{known} and ({wanted}) and "),
            selection.sight.complete,
        )
    return accuse(
        survey.world,
        name,
        claim,
        summary,
        given=given,
        ground=ground,
        blame=survey.intent.operation,
        field=field.name,
        quote=stated,
    )


def try_pair(survey: Survey, one: Selection, other: Selection) -> Episode[None]:
    """No reading of either is needed: together they give what both give alone."""
    if reading.may_overrule(one.field.description, other.field.description, survey.intent.operation.prose):
        return
    both = yield from survey.ask(one.query | other.query, "both")
    if both is None or not both.is_complete:
        return
    ids, common = set(survey.ids(both)), one.ids & other.ids
    inputs = " and ".join(name_of(f) for f in survey.inputs() if f.place in (one.field.place, other.field.place))
    given = f"{one.sight.complete} and {other.sight.complete} and {both.complete}"
    operation = survey.intent.operation
    if ids - common:
        # Both may be alternatives, or the two ends of a span that is matched by overlap.
        ground: Ground = "guess" if ids == one.ids | other.ids and ids not in (one.ids, other.ids) else "consistency"
        summary = f"Filtering by {inputs} returns records that one of them alone leaves out."
        claim = survey.outside(both, one.sight, other.sight)
        accuse(
            survey.world, "filter-too-wide", claim, summary, given=given, ground=ground, blame=operation, field=inputs
        )
    elif common - ids:
        in_other = f"find({other.sight.name}.items, {survey.key!r}, {at('item', [survey.key])}) is not missing and "
        summary = f"Filtering by {inputs} leaves out records that each of them alone returns."
        claim = survey.outside(one.sight, both, also=in_other)
        accuse(survey.world, "filter-too-narrow", claim, summary, given=given, blame=operation, field=inputs)
