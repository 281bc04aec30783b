"""Operations whose answers rest on what other sequences have left behind.

A pay run takes in all approved timesheets, and a purchase draws on one balance. Such a request may have succeeded in
every playing of the recording, and still be refused on a fresh instance of the same version.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from restwright.baseline import places
from restwright.baseline.items import digest
from restwright.baseline.model import ANY_KIND, Answer, Expected, Sequence
from restwright.baseline.observation import sources_of
from restwright.readers.generated import masked
from restwright.runner import Outcome
from restwright.scenario import MISSING

_CONFLICTS = (400, 402, 409, 422)
_LONGEST_REFUSAL = 500


def refusal_mark(outcome: Outcome) -> str:
    """The same for the same refusal, whichever records and amounts it names. Empty for any other answer."""
    if outcome.exchange is None or outcome.status not in _CONFLICTS:
        return ""
    words = filter(str.isalpha, masked(outcome.exchange.text[:_LONGEST_REFUSAL]))
    return digest([outcome.status, "".join(words)])


def usual_refusals(operations: Collection[str], outcomes: Iterable[Outcome]) -> dict[str, list[str]]:
    """How the recorded version has refused each of these operations."""
    marks: dict[str, set[str]] = {}
    for outcome in outcomes:
        if outcome.step.operation in operations and (mark := refusal_mark(outcome)):
            marks.setdefault(outcome.step.operation, set()).add(mark)
    return {operation: sorted(marks[operation]) for operation in sorted(marks)}


def without_gathered(sequence: Sequence, gathering: Collection[str]) -> Sequence:
    """After a write that gathers other records into an own one, only the plain facts about that record are expected."""
    holders: dict[str, str] = {}  # the records, each with its own address
    kept = []
    for recorded in sequence:
        step = recorded.step
        if step.operation in gathering and recorded.succeeded and step.path:
            holders |= dict.fromkeys(sources_of(step.path), step.template.rpartition("}")[0] + "}")
        homes = [holders[name] for name in sources_of(step.path) & holders.keys()]
        if homes and recorded.succeeded:
            is_view = step.method == "GET" and step.template.rstrip("/") != homes[0]
            recorded = replace(recorded, answer=_plain_facts(recorded.answer, {"body"}, is_view))
        elif listed := {place for place in recorded.answer if places.is_item(place) and places.label(place) in holders}:
            recorded = replace(recorded, answer=_plain_facts(recorded.answer, listed))
        kept.append(recorded)
    return kept


def _plain_facts(answer: Answer, records: set[str], is_view: bool = False) -> Answer:
    """`records` are the places at which the answer shows what was gathered."""
    kept: Answer = {}
    for place, expected in answer.items():
        if records.isdisjoint([place, *places.ancestors(place)]):
            kept[place] = expected
            continue
        if place not in records and kept.get(places.parent(place), Expected(ANY_KIND)).kind != "object":
            continue
        if expected.kind == "list" or (is_view and place == "body"):
            expected = Expected(ANY_KIND, existing=expected.existing)
        elif expected.kind == "number" and expected.value is MISSING:
            steady = tuple(
                relation
                for relation in expected.relations
                if not relation.startswith(("+", "-")) or relation.startswith("+0 ")
            )
            expected = replace(expected, relations=steady)
        kept[place] = expected
    return kept
