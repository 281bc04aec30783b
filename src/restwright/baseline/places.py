"""Places in an answer, such as `body/lines/[product]/price`.

An item of a list is named in brackets by what it is, since its position may vary. `#` begins a fact about a list.
"""

import re
from collections.abc import Iterator

SUCCESSES = "successes"  # of the copies of a request that is sent several times at once
STATUS = "status"
ORDER = "#order"  # of the sequence's own items
OTHERS = "#others"  # how many items are not the sequence's own
MEMBERS = "#members"  # a digest of which those are
OTHERS_ORDER = "#others-order"
WHOLE = "#whole"  # no further page can hold an item
_LAW = "body/#is "
_ITEM = re.compile(r"/\[[^/]*]")


def of_key(place: str, key: str) -> str:
    marked = f"~{key}" if key.startswith(("[", "#")) else key
    return f"{place}/{marked.replace('/', '~1')}"


def of_item(place: str, label: str) -> str:
    return f"{place}/[{label.replace('/', '~1')}]"


def of_law(law: str) -> str:
    return _LAW + law.replace("/", "~1")


def law(place: str) -> str:
    """What a list is said to be at this place, such as `sorted by price`. Empty for any other place."""
    return place.removeprefix(_LAW) if place.startswith(_LAW) else ""


def parent(place: str) -> str:
    return place.rpartition("/")[0]


def last(place: str) -> str:
    return place.rpartition("/")[2]


def ancestors(place: str) -> Iterator[str]:
    while place := parent(place):
        yield place


def is_item(place: str) -> bool:
    return last(place).startswith("[")


def is_about_list(place: str) -> bool:
    return last(place).startswith("#")


def general(place: str) -> str:
    """The same place in any item."""
    return _ITEM.sub("/[]", place)


def field_name(place: str) -> str:
    """The innermost key."""
    keys = [segment for segment in place.split("/") if not segment.startswith(("[", "#"))]
    return _unescaped(keys[-1])


def label(place: str) -> str:
    """Of an item."""
    return last(place)[1:-1].replace("~1", "/")


def shown(place: str) -> str:
    """As a person would write it: `lines[product].price`."""
    segments = [_unescaped(segment) for segment in place.split("/") if not segment.startswith("#")]
    if segments[0] == "body" and len(segments) > 1:
        segments = segments[1:]
    return ".".join(segments).replace(".[", "[")


def _unescaped(segment: str) -> str:
    return segment.replace("~1", "/").removeprefix("~")
