"""What all the answers of a baseline show about a list, which one answer alone does not."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from restwright.baseline import places
from restwright.baseline.model import NOISE, Answer, Baseline, Recorded
from restwright.scenario import MISSING, Paging, Step
from restwright.scenario.language import expressions_in
from restwright.suites.claims import reads_whole_list


@dataclass
class ListHabits:
    longest: int = 0  # a shorter answer was not cut off by a default limit
    size: str = ""  # the parameter for the size of a page
    whole_read: Step | None = None  # one that follows every page
    keys: dict[str, str] = field(
        default_factory=dict
    )  # by the operation that creates its items, the field with the key


def habits_of(baseline: Baseline) -> dict[tuple[str, str], ListHabits]:
    """By operation and place."""
    habits: dict[tuple[str, str], ListHabits] = defaultdict(ListHabits)
    for sequence in baseline.sequences:
        creators = {recorded.step.name: recorded.step for recorded in sequence if recorded.step.creates}
        for recorded in sequence:
            for place, expected in recorded.answer.items():
                if expected.kind == "list" and expected.existing:
                    _learn(habits[recorded.step.operation, place], recorded, place, creators)
    return habits


def _learn(habits: ListHabits, recorded: Recorded, place: str, creators: dict[str, Step]) -> None:
    pages = recorded.step.pages
    for name, value in recorded.step.query.items():
        if pages and value == pages.size:
            habits.size = name
    if pages and (pages.kind == "none" or reads_whole_list(recorded.step)) and place == _paged_place(pages):
        habits.whole_read = recorded.step
    if not recorded.step.query:
        habits.longest = max(habits.longest, length(recorded.answer, place) or 0)
    for item in items_in(recorded.answer, place):
        creator = creators.get(places.label(item))
        key = creator and key_of_item(recorded.answer, item, creator)
        if creator and key:
            habits.keys[creator.operation] = key[0]


def _paged_place(pages: Paging) -> str:
    return "/".join(["body", *pages.items])


def is_paged(step: Step, place: str) -> bool:
    return step.pages is not None and place == _paged_place(step.pages)


def paging_inputs(step: Step) -> dict[str, Any]:
    """The parameters by which a step reads a whole list."""
    pages = step.pages
    if pages is None:
        return {}
    return {name: value for name, value in step.query.items() if value == pages.size or name == pages.parameter}


def reading_all(recorded: Recorded, habits: dict[tuple[str, str], ListHabits]) -> Recorded:
    """A list that fitted on one page when it was recorded may not on a used service. So every page is read."""
    step = recorded.step
    for place, expected in recorded.answer.items():
        model = habits[step.operation, places.parent(place)].whole_read if places.last(place) == places.WHOLE else None
        if model and expected.value is True and step.pages is None:
            whole = replace(step, query=step.query | paging_inputs(model), pages=model.pages)
            return replace(recorded, step=whole)
    return recorded


def items_in(answer: Answer, place: str) -> list[str]:
    return [one for one in answer if places.parent(one) == place and places.is_item(one)]


def length(answer: Answer, place: str) -> int | None:
    """None if it varies."""
    items = items_in(answer, place)
    others = answer.get(f"{place}/{places.OTHERS}")
    if any(answer[item].kind == NOISE for item in items) or (others and others.value is MISSING):
        return None
    if others is None:
        return len(items)
    own = [item for item in items if not answer[item].existing]
    # Where the request names existing data, own items count as existing too, so they cannot be told from the others.
    if answer[places.STATUS].existing and len(items) != others.value:
        return None
    return len(own) + int(others.value)


def keys_of(creator: Step) -> list[str]:
    return list(expressions_in(creator.creates.keys)) if creator.creates else []


def key_of_item(answer: Answer, item: str, creator: Step) -> tuple[str, str] | None:
    """The field by which an item shows that it is this step's record, and the expression for its value."""
    for key in keys_of(creator):
        for name in (key.rpartition(".")[2], "id"):
            shown = answer.get(places.of_key(item, name))
            if shown and (key.endswith(f".{name}") or key in shown.relations or shown.value == f"{{{key}}}"):
                return name, key
    return None
