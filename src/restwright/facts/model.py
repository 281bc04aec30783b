"""Facts, and the store in which rival facts about one subject are ranked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, get_args

Origin = Literal["user", "experiment", "traffic", "schema", "model", "phrase", "name"]  # the most trusted first
Status = Literal["confirmed", "proposed", "refuted"]
SERVICE = "service"  # the subject of a fact about the service as a whole
KINDS: dict[str, "Kind"] = {}


@dataclass(frozen=True, eq=False)
class Kind:
    """A question that facts answer, such as "which field is this resource's key?"."""

    name: str
    sentence: Callable[[str, Any], str]  # says a fact in plain words, given its subject and value
    value_type: Any = Any  # what a value must be when it is read from a file

    def __post_init__(self) -> None:
        KINDS[self.name] = self


@dataclass(eq=False)
class Fact:
    """A subject is `SERVICE`, a resource (`/pets/{}`), an operation, or an input (`POST /pets body.owner`)."""

    kind: Kind
    subject: str
    value: Any  # plain JSON
    origin: Origin
    evidence: str = ""  # the quotation or the exchange that it rests on
    status: Status = "proposed"

    @property
    def sentence(self) -> str:
        return self.kind.sentence(self.subject, self.value)


def _standing(fact: Fact) -> tuple[bool, int, int]:
    return fact.origin != "user", get_args(Status).index(fact.status), get_args(Origin).index(fact.origin)


class Facts:
    """Facts of one kind about one subject are rivals. Among equals, the one that was proposed first leads."""

    def __init__(self) -> None:
        self._by_kind: dict[Kind, dict[str, list[Fact]]] = {}

    def __iter__(self) -> Iterator[Fact]:
        for subjects in self._by_kind.values():
            for rivals in subjects.values():
                yield from rivals

    def add(self, fact: Fact) -> Fact:
        """Returns the fact as it is held. Proposing what is already known changes neither its status nor its origin."""
        rivals = self._by_kind.setdefault(fact.kind, {}).setdefault(fact.subject, [])
        known = next((rival for rival in rivals if rival.value == fact.value), None)
        if known is None:
            rivals.append(fact)
            known = fact
        elif known.origin != "user" and (fact.origin == "user" or fact.status != "proposed"):
            known.origin, known.evidence, known.status = fact.origin, fact.evidence, fact.status
        rivals.sort(key=_standing)
        return known

    def confirm(self, kind: Kind, subject: str, value: Any, evidence: str) -> Fact:
        """An experiment showed this. Only the user's word outranks it."""
        return self.add(Fact(kind, subject, value, "experiment", evidence, "confirmed"))

    def refute(self, kind: Kind, subject: str, value: Any, evidence: str) -> Fact:
        return self.add(Fact(kind, subject, value, "experiment", evidence, "refuted"))

    def settle(self, kind: Kind, subject: str, value: Any, evidence: str) -> Fact:
        """Confirm a value in place of whatever an earlier experiment gave."""
        rivals = self._by_kind.get(kind, {}).get(subject, [])
        rivals[:] = [rival for rival in rivals if rival.origin != "experiment" or rival.status == "refuted"]
        return self.confirm(kind, subject, value, evidence)

    def forget(self, kind: Kind, subject: str) -> None:
        """Drop what is believed of a subject, but for the user's word."""
        rivals = self._by_kind.get(kind, {}).get(subject, [])
        rivals[:] = [rival for rival in rivals if rival.origin == "user"]

    def rivals(self, kind: Kind, subject: str) -> list[Fact]:
        """Those that are not refuted, the best first."""
        return [fact for fact in self._by_kind.get(kind, {}).get(subject, ()) if fact.status != "refuted"]

    def best(self, kind: Kind, subject: str) -> Fact | None:
        for fact in self._by_kind.get(kind, {}).get(subject, ()):
            if fact.status != "refuted":
                return fact
        return None

    def value(self, kind: Kind, subject: str, default: Any = None) -> Any:
        best = self.best(kind, subject)
        return default if best is None else best.value

    def of_kind(self, kind: Kind) -> list[Fact]:
        """Every fact of a kind that is not refuted."""
        return [fact for subject in self._by_kind.get(kind, {}) for fact in self.rivals(kind, subject)]
