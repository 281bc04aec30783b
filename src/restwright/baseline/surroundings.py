"""The data that a service already has, as far as plain reads show it.

An answer that rests on existing data, such as a total or a catalogue, can be compared only while that data is the same.
So the recording reads the plain lists before and after it explores, and `diff` reads them before it begins.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from restwright.baseline import places
from restwright.baseline.items import digest
from restwright.baseline.model import Surroundings
from restwright.baseline.observation import Observation
from restwright.baseline.playing import Cue, Player
from restwright.discovery import Graph
from restwright.discovery.styles import styles_of
from restwright.engine import Session
from restwright.readers import terms
from restwright.readers.lists import is_paging
from restwright.scenario import MISSING, Step
from restwright.spec import Operation
from restwright.spec.shapes import HOLE
from restwright.words import snake

Look = dict[str, Observation]  # by operation
SHAPE = "#shape"
NOT_FOUND = "not found"  # which is how some services show an empty list
_PAGE = 100


def plain_reads(graph: Graph, most: int) -> dict[str, dict[str, Any]]:
    """The reads that need no input, lists of writable records first, each with the query for its largest page."""
    reads = [operation for operation in graph.operations.values() if operation.method == "GET"]
    queries = {read: _required_query(read) for read in reads if not read.variables}
    plain = sorted(
        (read for read in queries if queries[read] is not None), key=lambda read: not is_writable(graph, read)
    )
    return {read.name: {**(queries[read] or {}), **_largest_page(read)} for read in plain[:most]}


def _required_query(read: Operation) -> dict[str, Any] | None:
    """None if it needs an input for which the document leaves a choice."""
    required = [parameter for parameter in read.parameters if parameter.required]
    if any(parameter.location != "query" or len(parameter.schema.enum) != 1 for parameter in required):
        return None
    return {parameter.name: parameter.schema.enum[0] for parameter in required}


def is_writable(graph: Graph, read: Operation) -> bool:
    """Whether the API itself writes what this read shows: at its path, or at that of its items."""
    if any(resource.creators and read in (resource.listing, resource.read) for resource in graph.resources):
        return True
    shape = graph.shapes[read]
    neighbours = [*graph.at(shape).values(), *graph.at((*shape, HOLE)).values()]
    return not all(map(graph.is_read, neighbours))


def _largest_page(operation: Operation) -> dict[str, Any]:
    for parameter in filter(is_paging, operation.parameters):
        default, maximum = parameter.schema.get("default"), parameter.schema.get("maximum")
        if parameter.location == "query" and isinstance(default, int) and default > 1:
            return {parameter.name: int(min(maximum or _PAGE, _PAGE))}
    return {}


def step_for(operation: Operation, query: dict[str, Any]) -> Step:
    return Step(
        f"existing_{snake(operation.path)}".rstrip("_"), operation.name, query=query, styles=styles_of(operation)
    )


async def look(session: Session, queries: Mapping[str, dict[str, Any]]) -> Look:
    operations = session.graph.operations
    reader = Player(session, catalogues=queries)
    seen = {}
    for name in filter(operations.__contains__, queries):
        [seen[name]] = await reader.play([Cue(step_for(operations[name], queries[name]))], most_others=_PAGE)
    return seen


def shape_of(observation: Observation) -> str:
    """Enough to tell the service's own answer from that of a catch-all."""
    body = observation.outcome.body
    if not observation.outcome.ok:
        return NOT_FOUND if observation.outcome.status == 404 else "refused"
    if isinstance(body, dict):
        return "object" if body else "nothing"
    return "list" if isinstance(body, list) else "nothing" if body is MISSING else "text"


def digests_of(observation: Observation) -> dict[str, str]:
    """By field, a digest of its values in all records."""
    values = defaultdict(list)
    for place, reading in observation.readings.items():
        is_data = place.startswith("body") and places.last(place) not in (places.OTHERS_ORDER, places.WHOLE)
        if is_data and not places.law(place) and reading.value is not MISSING:
            values[places.general(place)].append(str(reading.value))
    return {place: digest(sorted(found)) for place, found in values.items()}


def moved(before: Observation, after: Observation) -> set[str]:
    """The fields whose values differ between two readings."""
    earlier, later = digests_of(before), digests_of(after)
    return {place for place in earlier.keys() | later.keys() if earlier.get(place) != later.get(place)}


def has_other_records(before: Observation, after: Observation) -> bool:
    if shape_of(before) != shape_of(after):
        return True
    keys_before, keys_after = (_outline(one) for one in (before, after))
    return keys_before != keys_after or any(map(_says_which_records, moved(before, after)))


def _outline(observation: Observation) -> set[str]:
    return {place for place in observation.readings if "/[" not in place and not places.law(place)}


def _says_which_records(place: str) -> bool:
    return places.is_about_list(place) and "/[" not in place


def fingerprint(graph: Graph, before: Look, derived: Collection[str]) -> dict[str, dict[str, str]]:
    """What tells this data from other data.

    Of writable records that is all that they hold. Of a catalogue it is which records there are, and the `derived`
    fields, which writes elsewhere were seen to move. The rest of a catalogue is behaviour, and is compared.
    """
    prints = {}
    for name, observation in before.items():
        if observation.outcome.ok:
            is_all_data = is_writable(graph, graph.operations[name])
            digests = digests_of(observation)
            telling = [place for place in digests if is_all_data or _tells_data(place, digests, derived)]
            if any(resource.listing is graph.operations[name] for resource in graph.resources):
                telling = [place for place in telling if not _follows_from_the_items(place, observation)]
            prints[name] = {SHAPE: shape_of(observation)} | {place: digests[place] for place in telling}
        elif shape_of(observation) == NOT_FOUND:
            prints[name] = {SHAPE: NOT_FOUND}
    return prints


def _follows_from_the_items(place: str, listing: Observation) -> bool:
    """What a page says of itself is behaviour. Only the total of a list that is cut off says something of the data."""
    if "/[" in place or places.is_about_list(place):
        return False
    is_whole = any(places.last(one) == places.WHOLE for one in listing.readings)
    return is_whole or terms.counts_pages(places.field_name(place))


def _tells_data(place: str, digests: Collection[str], derived: Collection[str]) -> bool:
    """Of what the API cannot write, a list of plain words is rather a setting than data."""
    if not _says_which_records(place):
        return places.field_name(place) in derived
    return (
        any(other.startswith(f"{places.parent(place)}/[]/") for other in digests)
        or f"{places.parent(place)}/[]" not in digests
    )


def differing(surroundings: Surroundings, seen: Look) -> Iterator[str]:
    """The reads that show other data than when the baseline was recorded."""
    for name, observation in seen.items():
        recorded, now = surroundings.digests.get(name, {}), digests_of(observation)
        if shape_of(observation) == NOT_FOUND:
            if recorded.get(SHAPE) != NOT_FOUND:
                yield name
        elif observation.outcome.ok:
            has_filled = recorded.get(SHAPE) == NOT_FOUND
            if has_filled or any(now[place] != recorded[place] for place in now.keys() & recorded.keys()):
                yield name
