"""The values in a creation's exchange that may be the new record's key.

Each is spelled as a fact holds it: `body.id`, `request.body.name`, `headers.x-id`, `last_segment(body.name)`, or
`location` for the last segment of that header.
"""

from restwright.discovery.resources import Resource
from restwright.readers.keys import (
    IDS,
    Location,
    fits,
    is_path_of,
    key_places,
    may_be_a_key,
    part_at,
    place_by_content,
    place_in_holder,
    scalars,
    strangeness,
)
from restwright.readers.keys import record_place as record_by_name
from restwright.runner import Outcome
from restwright.scenario import at, is_ref
from restwright.spec import Schema
from restwright.words import words

LOCATION = "location"
_TAIL = "last_segment("
_LONGEST_BARE_KEY = 64


def value_expression(step: str, option: str, schema: Schema) -> str:
    if option != LOCATION and not option.startswith(_TAIL):
        return f"{step}.{option}"
    whole = "headers.location" if option == LOCATION else option[len(_TAIL) : -1]
    segment = f"{_TAIL}{step}.{whole})"
    return f"int({segment})" if schema.type == "integer" else segment


def tail_options(outcome: Outcome, resource: Resource) -> list[str]:
    """The ends of the values in the answer that give a record of this kind by its path."""
    place = answered_record(outcome, resource)
    found = scalars(part_at(outcome.body, place), place)
    written = [value for _, value in scalars(outcome.view["request"]["body"])]
    paths = [where for where, value in found if is_path_of(value, resource.name) and value not in written]
    return [f"{_TAIL}{at('body', where)})" for where in paths]


def answered_record(outcome: Outcome, resource: Resource) -> Location:
    """Where the record is in the answer to its creation: it is what repeats the fields that were sent."""
    sent = outcome.view["request"]["body"]
    if isinstance(sent, list) and sent:
        sent = sent[0]
    sent = part_at(sent, record_by_name(sent, resource.name))
    fields = sent if isinstance(sent, dict) else {}
    within_parent = place_in_holder(outcome.body, fields, resource.name) if resource.parent else None
    return within_parent or place_by_content(outcome.body, set(fields), resource.name)


def key_options(outcome: Outcome, resource: Resource, wanted: str, schema: Schema) -> list[str]:
    """Those whose names speak for them, the likeliest first."""
    request = outcome.view["request"]
    in_path = [at("request.path", [wanted])] if wanted in request["path"] else []
    answered = []
    for place in dict.fromkeys([answered_record(outcome, resource), ()]):  # the key may lie beside the envelope
        names = key_places(part_at(outcome.body, place), wanted, resource.name, schema)
        answered += [at("body", (*place, *name)) for name in names]
    if words(wanted)[-1:] == ("id",):
        answered.sort(key=lambda option: not option.lower().endswith(IDS))
    if _location_names(outcome, resource):
        # Where an id is wanted and the answer has only a name, the address knows better.
        has_only_names = words(wanted)[-1:] == ("id",) and not any(o.lower().endswith(IDS) for o in answered)
        answered.insert(0 if has_only_names else len(answered), LOCATION)
    bare = str(outcome.body)
    if fits(outcome.body, schema) and len(bare) <= _LONGEST_BARE_KEY and " " not in bare:
        answered.append("body")
    envelope = record_by_name(request["body"], resource.name)
    names = key_places(part_at(request["body"], envelope), wanted, resource.name, schema)
    return [*in_path, *answered, *(at("request.body", (*envelope, *name)) for name in names)]


def unnamed_options(outcome: Outcome, schema: Schema) -> list[str]:
    """All that have the right type. What the service made up comes before what was sent, and references never."""
    request = outcome.view["request"]
    sent = {str(value) for _, value in scalars([request["body"]]) + scalars(request["query"])}
    found = [(at("body", place), value) for place, value in scalars(outcome.body)]
    found.sort(key=lambda pair: (str(pair[1]) in sent, pair[0].count("."), strangeness(pair[1])))
    for location in ("body", "query"):
        own = [(place, value) for place, value in scalars(request[location]) if _is_made_up(outcome, location, place)]
        found += [(at(f"request.{location}", place), value) for place, value in own]
    options = [option for option, value in found if may_be_a_key(value, schema)]
    return [LOCATION, *options] if "location" in outcome.view["headers"] else options


def _is_made_up(outcome: Outcome, location: str, place: Location) -> bool:
    value = part_at(getattr(outcome.step, location), place)
    return not is_ref(value) or "unique(" in value["$"]


def _location_names(outcome: Outcome, resource: Resource) -> bool:
    """A Location may point at something else, such as a job, whose id must not be taken for the record's."""
    return is_path_of(outcome.view["headers"].get("location"), resource.name)
