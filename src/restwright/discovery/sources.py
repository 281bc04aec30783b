"""Where the value of an input comes from, if it is not simply made up."""

from dataclasses import asdict, dataclass
from typing import cast

from restwright.facts.structure import SourceData
from restwright.scenario import Role


@dataclass(frozen=True)
class Record:
    """A record that the run makes for the purpose."""

    record: str  # the kind of its resource
    at: str = ""  # which of its values, such as `body.slug`; by default the one that fits the input best


@dataclass(frozen=True)
class Listed:
    """A record that a list shows."""

    listed: str  # the operation
    item: int = 0
    rank: int = 0  # which of the item's values, in the order in which they look like a key


@dataclass(frozen=True)
class Answered:
    """A part of the answer to another request about the same records."""

    answer: str  # the operation
    at: str = "body"
    user: Role = "first"


@dataclass(frozen=True)
class MadeUp:
    """Overrules a reading that the input names a record."""


Source = Record | Listed | Answered | MadeUp


def source_data(source: Source) -> SourceData:
    return cast(SourceData, {name: value for name, value in asdict(source).items() if value not in ("", 0, "first")})


def source_from(data: SourceData) -> Source:
    if "record" in data:
        return Record(data["record"], data.get("at", ""))
    if "listed" in data:
        return Listed(data["listed"], data.get("item", 0), data.get("rank", 0))
    if "answer" in data:
        return Answered(data["answer"], data.get("at", "body"), data.get("user", "first"))
    return MadeUp()
