"""What each filter of a list means. Readers propose rivals, and the answers to real queries settle which is true."""

from dataclasses import dataclass, replace
from typing import Any

from restwright.discovery import Client, Resource
from restwright.discovery.fields import hint_for
from restwright.facts import Fact
from restwright.facts.behaviour import FILTER
from restwright.probes.case import beliefs
from restwright.probes.seeds import usual_record
from restwright.readers.lists import is_paging
from restwright.readers.prose.filters import is_meant_to_select, meanings
from restwright.runner import Outcome
from restwright.scenario import at
from restwright.spec import Operation, Parameter


@dataclass(frozen=True)
class Filter:
    parameter: Parameter
    fact: Fact

    @property
    def field(self) -> str:
        return str(self.fact.value["field"][-1])

    @property
    def relation(self) -> str:
        """`<` and `>` make no claim about the boundary."""
        return str(self.fact.value["relation"])

    @property
    def takes_alternatives(self) -> bool:
        return self.relation == "==" and self.parameter.schema.type == "array"

    def of(self, record: str) -> str:
        return at(record, self.fact.value["field"])

    @property
    def applies(self) -> str:
        """The condition on `item` under which anything can be said about it."""
        return f"{self.of('item')} not in [null, missing]"

    def matches(self, step: str, *, surely: bool) -> str:
        """The condition on `item`: that under which it must be returned, or else that under which it may be."""
        value, asked = self.of("item"), at(f"{step}.request.query", [self.parameter.name])
        schema = self.parameter.schema
        if self.takes_alternatives:
            return f"any(same({value}, wanted) for wanted in {asked})"
        if schema.type == "array":
            asked += "[0]"
        if self.relation == "in":
            return f"{asked} in {value}" if surely else f"lower(str({asked})) in lower(str({value}))"
        if self.relation == "!=":
            return f"not same({value}, {asked})"
        if self.relation == "==" and schema.type == "string" and not schema.enum and not surely:
            return f"(lower({asked}) in lower(str({value})) or same({value}, {asked}))"
        if self.relation == "==":
            return f"same({value}, {asked})"
        if schema.type == "string":
            value, asked = f"date({value})", f"date({asked})"
        return f"{value} {self.relation if surely else self.relation[0] + '='} {asked}"


def filters_of(client: Client, resource: Resource) -> list[Filter]:
    """Each filter of the resource's list, with the best that is known of its meaning."""
    operation = resource.listing
    if operation is None:
        return []
    record = usual_record(client, resource)
    found = []
    for parameter in operation.parameters:
        subject = f"{operation.name} {parameter.location}.{parameter.name}"
        rivals = beliefs(client, FILTER, subject, _readings(client, operation, parameter, subject, record))
        if rivals:
            found.append(Filter(parameter, rivals[0]))
    return found


def _readings(
    client: Client, operation: Operation, parameter: Parameter, subject: str, record: dict[str, Any]
) -> list[Fact]:
    if hint := hint_for(client.graph.hints.filters, operation, parameter.name):
        field, _, relation = hint.partition(" ")
        meaning = {"field": [field], "relation": relation.strip() or "=="}
        return [Fact(FILTER, subject, meaning, "user", "[hints.filters]", "confirmed")]
    if parameter.location != "query" or is_paging(parameter) or parameter.required:
        return []
    return list(meanings(subject, parameter, record))


def settle_meaning(client: Client, one: Filter, whole: Outcome, answers: list[Outcome]) -> None:
    """Compare what some queries gave with the whole list."""
    answers = [answer for answer in answers if "items" in answer.view]
    if not answers or one.fact.origin == "user":
        return
    subject, name = one.fact.subject, one.parameter.name
    rivals = [replace(one, fact=fact) for fact in client.facts.rivals(FILTER, subject)]
    fitting = [rival for rival in rivals if all(_explains(rival, whole, answer) for answer in answers)]
    fits = any(rival.fact.value == one.fact.value for rival in fitting)
    if all(answer.view["items"] == whole.view["items"] for answer in answers):
        if is_meant_to_select(one.parameter) and not fits:
            client.facts.confirm(FILTER, subject, one.fact.value, f"No other reading fits, since {name} has no effect.")
    elif fitting and not fits:
        # With nothing said about it, another relation may as well be the fault. That stays a question.
        if one.parameter.description:
            evidence = f"The records that {name} gave fit another relation."
            client.facts.refute(FILTER, subject, one.fact.value, evidence)
            client.facts.confirm(FILTER, subject, fitting[0].fact.value, f"It explains what {name} gave.")
    elif any(_selects(one, whole, answer) for answer in answers) and not _is_a_threshold(one, whole, answers):
        client.facts.confirm(FILTER, subject, one.fact.value, f"{name} gave such records, and left out others.")


def _explains(one: Filter, whole: Outcome, answer: Outcome) -> bool:
    """The answer has only matches, and as many as the whole list."""
    sure = f"{one.applies} and {one.matches(answer.name, surely=True)}"
    counts = f"len([1 for item in {answer.name}.items if {sure}]) >= len([1 for item in {whole.name}.items if {sure}])"
    return _has_only_matches(one, answer) and answer.holds(f"{counts} or not {answer.name}.complete")


def _selects(one: Filter, whole: Outcome, answer: Outcome) -> bool:
    """The answer has only matches, and is not simply the whole list."""
    return 0 < len(answer.view["items"]) < len(whole.view["items"]) and _has_only_matches(one, answer)


def _has_only_matches(one: Filter, answer: Outcome) -> bool:
    may = one.matches(answer.name, surely=False)
    return answer.holds(f"all({may} for item in {answer.name}.items if {one.applies})")


def _is_a_threshold(one: Filter, whole: Outcome, answers: list[Outcome]) -> bool:
    """Whether the members of an enumeration are levels, of which the filter gives that one and all beyond it."""

    def values_in(listed: Outcome) -> list[Any]:
        return listed.value(f"[{one.of('item')} for item in {listed.name}.items]") or []

    def explains(levels: list[Any], answer: Outcome) -> bool:
        asked = answer.view["request"]["query"][one.parameter.name]
        beyond = levels[levels.index(asked) :] if asked in levels else []
        return sorted(map(str, values_in(answer))) == sorted(
            str(value) for value in values_in(whole) if value in beyond
        )

    members = one.parameter.schema.enum
    if len(members) < 3 or all(_has_only_matches(one, answer) for answer in answers):
        return False
    return any(all(explains(levels, answer) for answer in answers) for levels in (members, members[::-1]))
