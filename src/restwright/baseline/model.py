"""What a baseline holds: sequences of requests, and what each answer is expected to show."""

from dataclasses import dataclass, field
from typing import Any

from restwright.scenario import MISSING, Step
from restwright.spec import Api

ANY_KIND = "any"  # the value must be there, and may be of any kind
NOISE = "noise"  # not even its presence counts


@dataclass(frozen=True, slots=True)
class Expected:
    """What held at one place of an answer in every replay."""

    kind: str  # null, boolean, number, text, date, time, object, list, ANY_KIND or NOISE
    value: Any = MISSING  # a constant, with symbols for what the sequence made up
    relations: tuple[str, ...] = ()  # such as `cart.body.id` or `today(14)`; it is enough that one holds
    existing: bool = False  # it rests on data that the sequence did not create


Answer = dict[str, Expected]
"""By place, such as `status` or `body/lines/[1]/price`. A place comes after those that contain it."""


@dataclass
class Recorded:
    step: Step
    answer: Answer
    consults: bool = False  # it or an earlier write takes a value from a catalogue, which testing leaves as it is

    @classmethod
    def of(cls, step: Step, status: int | str, borrows: bool, rest: Answer) -> "Recorded":
        return cls(step, {"status": Expected("status", status, existing=borrows), **rest})

    @property
    def status(self) -> int | str:
        status: int | str = self.answer["status"].value
        return status

    @property
    def succeeded(self) -> bool:
        return isinstance(self.status, int) and 200 <= self.status < 300

    @property
    def borrows(self) -> bool:
        """Whether it or an earlier write names existing data, so that even its status rests on that data."""
        return self.answer["status"].existing


Sequence = list[Recorded]


@dataclass
class Surroundings:
    """How the recording stood to the data that the service already had."""

    digests: dict[str, dict[str, str]] = field(default_factory=dict)  # of plain reads, by operation and field
    queries: dict[str, dict[str, Any]] = field(default_factory=dict)  # what those reads ask for
    unsettled: list[str] = field(default_factory=list)  # reads whose answer testing itself changes for good
    catalogues: list[str] = field(default_factory=list)  # reads of records that the API cannot write
    refusals: dict[str, list[str]] = field(default_factory=dict)  # of operations that rest on what others leave

    def vouches_for(self, step: Step) -> bool:
        """Whether the same digests mean the same existing records in this step's answer."""
        is_unseen_list = step.method == "GET" and not step.path and step.operation not in self.digests
        return step.operation not in self.unsettled and (step.operation in self.catalogues or not is_unseen_list)


@dataclass
class Baseline:
    api: Api
    url: str
    sequences: list[Sequence]
    surroundings: Surroundings
    noise: dict[str, list[str]] = field(default_factory=dict)  # by operation, places that come and go
    facts: list[dict[str, Any]] = field(default_factory=list)
    writes: str = "own"
    seed: int = 1
    requests: int = 0  # what one replay took, clean-up included
    variables: dict[str, str] = field(default_factory=dict)  # of hints; the file has `${NAME}` for each value
    source: str = "the baseline"  # where it was read from

    @property
    def steps(self) -> list[Recorded]:
        return [recorded for sequence in self.sequences for recorded in sequence]

    @property
    def reached(self) -> set[str]:
        return {recorded.step.operation for recorded in self.steps if recorded.succeeded}
