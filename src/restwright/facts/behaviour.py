"""The kinds of fact about how a service behaves: its rules, its filters and its habits."""

from typing import Literal

from typing_extensions import TypedDict

from restwright.facts.model import Fact, Kind
from restwright.scenario import Basis

Relation = Literal["==", "!=", "<", "<=", ">", ">=", "in", "search"]
_RELATIONS = {
    "==": "equals it",
    "!=": "differs from it",
    "<": "is below it",
    "<=": "is at most that",
    ">": "is above it",
    ">=": "is at least that",
    "in": "has it as a member",
    "search": "contains it",
}


class Meaning(TypedDict):
    field: list[str]  # the place in a record
    relation: Relation


def _say_filter(subject: str, meaning: Meaning) -> str:
    return f"{subject} selects the records whose {'.'.join(meaning['field'])} {_RELATIONS[meaning['relation']]}."


# The subject of these is a field of a resource, such as `/pets/{} name`.
UNIQUE = Kind("unique", lambda subject, _: f"{subject} differs from record to record.", Literal[True])
MINIMUM = Kind("minimum", lambda subject, bound: f"{subject} is at least {bound}.", int)
MAXIMUM = Kind("maximum", lambda subject, bound: f"{subject} is at most {bound}.", int)
FOLLOWS = Kind("follows", lambda subject, other: f"{subject} does not come before {other}.", str)

REPEATS = Kind("repeats", lambda subject, times: f"{subject} succeeds at most {times} times on one record.", int)
RULE = Kind("rule", lambda subject, statement: f"{subject}: {statement}", str)
FILTER = Kind("filter", _say_filter, Meaning)
BUSY = Kind("busy", lambda subject, _: f"Other clients change what {subject} shows.", Literal[True])
OMITS_ZERO = Kind("omits-zero", lambda subject, _: f"{subject} is left out when it is 0 or false.", Literal[True])

RULES = frozenset({UNIQUE, MINIMUM, MAXIMUM, FOLLOWS, REPEATS, RULE})
"""A service that keeps one of these anywhere has shown that it is meant."""


def basis_of(fact: Fact) -> Basis:
    return Basis(fact.kind.name, fact.subject, fact.value)
