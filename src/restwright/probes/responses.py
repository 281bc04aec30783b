"""Checks on every exchange: crashes, and answers that the document does not allow."""

from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from restwright.dates import CLOCK, LOCAL_MOMENT
from restwright.probes.derived import derived_checks
from restwright.readers.prose.names import selects_fields
from restwright.runner import Outcome, Tape
from restwright.scenario import Check, Exchange, at, literal
from restwright.spec import Api, Operation, Schema, Violation, is_json
from restwright.spec.model import Response

_SPARES_NULL = ("format", "pattern", "min", "max", "exclusive")  # keywords that say nothing of other types
_UNAVAILABLE = (501, 502, 503, 504)  # the service says that it cannot serve, which is no crash of this operation
_MAX_VIOLATIONS = 20
_schemas: WeakKeyDictionary[Response, dict[str, Schema | None]] = WeakKeyDictionary()  # by media type


def response_checks(api: Api, outcome: Outcome, tape: Tape) -> Iterator[Check]:
    """The checks that this exchange fails, and the document's invariants that apply to it."""
    operation, exchange, step = api.operations.get(outcome.step.operation), outcome.exchange, outcome.name
    if operation is None or exchange is None or exchange.error == "catch-all":
        return
    status = exchange.status
    response = _documented(operation, exchange)
    if exchange.error == "timeout":
        yield Check("no-answer", f"{step}.status != 0", "The service did not answer in time.")
    elif is_crash(status):
        yield Check("crash", f"{step}.status < 500 and {step}.status != 0", _say_crash(exchange), "crash")
    elif response is None:
        if operation.responses and status < 500 and status != 429:
            summary = f"The document does not list the status {status}."
            yield Check("undocumented-status", f"{step}.status != {status}", summary, "convention", cause=str(status))
    elif response.content and exchange.text and not exchange.error and status not in (204, 304):
        yield from _content_checks(api, response, exchange, outcome, tape)


def is_crash(status: int) -> bool:
    return status == 0 or (status >= 500 and status not in _UNAVAILABLE)


def _say_crash(exchange: Exchange) -> str:
    if exchange.status:
        return f"The service answered {exchange.status}."
    return "The answer is not valid HTTP." if exchange.error == "unreadable" else "The service dropped the connection."


def _documented(operation: Operation, exchange: Exchange) -> Response | None:
    response = operation.response(exchange.status)
    if exchange.ok and response is operation.responses.get("default"):
        # Beside a listed success, `default` describes the errors.
        return None if any(code.startswith("2") for code in operation.responses) else response
    return response


def _schema_for(response: Response, media_type: str) -> Schema | None:
    known = _schemas.setdefault(response, {})
    if media_type not in known:
        kinds = {kind.partition(";")[0].strip().lower(): schema for kind, schema in response.content.items()}
        most_specific_first = sorted(kinds, key=lambda kind: kind.count("*"))
        matching = [kind for kind in most_specific_first if fnmatch(media_type, kind)]
        matching += [kind for kind in kinds if is_json(kind) and is_json(media_type)]
        known[media_type] = kinds[matching[0]] if matching else None
    return known[media_type]


def _promises_json(response: Response) -> bool:
    return any(is_json(kind) and schema.type in ("object", "array") for kind, schema in response.content.items())


def _content_checks(api: Api, response: Response, exchange: Exchange, outcome: Outcome, tape: Tape) -> Iterator[Check]:
    step, media_type = outcome.name, exchange.media_type
    answered = f"{step}.status == {exchange.status}"
    schema = _schema_for(response, media_type)
    if not exchange.is_json and exchange.ok and _promises_json(response) and (is_json(media_type) or not schema):
        claim = f"conforms({step}.body, {{'type': ['object', 'array']}})"
        summary = "The body is not the JSON that the document promises."
        yield Check("media-type", claim, summary, "schema", answered, habit=media_type)
    elif schema is None:
        claim = f"{media_type!r} not in lower({step}.headers['content-type'])"
        summary = f"The document does not list the media type {media_type or '(none)'}."
        yield Check("undocumented-media-type", claim, summary, "convention", answered, cause=media_type)
    elif exchange.is_json and (is_json(media_type) or "*/*" in response.content):
        # A refusal inside a 2xx is not what the schema of a success describes.
        is_described = not exchange.declined and schema.get("format") != "binary"  # and a file may hold JSON
        if is_described and not schema.accepts(exchange.body, "response"):
            yield from _schema_checks(api, schema, outcome, tape)
        if exchange.ok:
            yield from derived_checks(schema, outcome)


def _schema_checks(api: Api, schema: Schema, outcome: Outcome, tape: Tape) -> Iterator[Check]:
    is_a_selection = any(map(selects_fields, outcome.step.query))
    seen = set()  # a list repeats a violation for every item
    for violation in islice(schema.violations(outcome.body), _MAX_VIOLATIONS):
        kind = _field_of(violation), violation.keyword, violation.value is None
        if kind in seen or (is_a_selection and violation.keyword == "required"):
            continue
        seen.add(kind)
        if not _was_sent(violation, outcome, tape):
            yield _schema_check(api, schema, violation, outcome)


def _field_of(violation: Violation) -> str:
    return ".".join(key for key in violation.path if isinstance(key, str))


def _was_sent(violation: Violation, outcome: Outcome, tape: Tape) -> bool:
    """An invalid value that the run itself got stored is reported once, as accepted input."""

    def holds_it(body: Any) -> bool:
        if not isinstance(body, dict):
            return False
        return any(
            (key, value) == (violation.path[-1], violation.value) or holds_it(value) for key, value in body.items()
        )

    if not violation.path or not outcome.ok:
        return False
    writes = [outcome, *tape.with_needs(outcome.step.needs())]
    return any(holds_it(write.view.get("request", {}).get("body")) for write in writes if write.step.checks)


def _schema_check(api: Api, schema: Schema, violation: Violation, outcome: Outcome) -> Check:
    field = _field_of(violation)
    branch, reason = _nearest_miss(schema, violation)
    gap = _gap_in_document(api, branch, reason, outcome)
    message = reason.message + (", since it has no UTC offset" if _lacks_offset(branch, reason) else "")
    if reason is not violation:
        message = f"it fits none of its forms; in the nearest, {_field_of(reason) or 'the value'}: {message}"
    return Check(
        "undocumented-value" if gap else "response-schema",
        _claim(schema, violation, outcome.name),
        f"The response breaks its schema{f' at {field}' if field else ''}: {message}.",
        "convention" if gap else "schema",
        given=f"{outcome.name}.status == {outcome.status}",
        operation=outcome.step.operation,
        field=field,
        cause=gap or _cause(schema, violation),
        habit="" if gap else _habit(branch, reason),
    )


def _nearest_miss(schema: Schema, violation: Violation) -> tuple[Schema, Violation]:
    """For a value that fits no branch of a choice, the branch that it comes nearest to, and what is wrong there."""
    variants = schema.at(violation.path).variants if violation.keyword == "anyOf" else []
    misses = [(variant, list(islice(variant.violations(violation.value), _MAX_VIOLATIONS))) for variant in variants]
    # A violation with no path says that the value is of another kind altogether.
    near = [(variant, found) for variant, found in misses if found and all(miss.path for miss in found)]
    if not near:
        return schema, violation
    variant, found = min(near, key=lambda pair: sum(miss.value is not None for miss in pair[1]))
    return variant, max(found, key=lambda miss: miss.value is not None)


def _claim(schema: Schema, violation: Violation, step: str) -> str:
    """An item's position changes from run to run, so the claim speaks of all items."""
    value, loops = f"{step}.body", list[str]()
    for key in violation.path:
        if isinstance(key, int):
            variable = f"item{len(loops) + 1}" if loops else "item"
            loops.append(f" for {variable} in {value} or []")
            value = variable
        else:
            value = at(value, [key])
    claim = f"{value} is not missing"
    if violation.keyword != "required":
        claim = f"conforms({value}, {literal(_rules_broken(schema.at(violation.path), violation.keyword))})"
    return f"all({claim}{''.join(loops)})" if loops else claim


def _rules_broken(part: Schema, keyword: str) -> dict[str, Any]:
    """As little of the schema as shows the fault."""
    rules = part.standalone()
    if keyword in rules and "$defs" not in rules:
        return {key: rule for key, rule in rules.items() if key in ("type", keyword)}
    return {keyword: part.flat[keyword]} if keyword in part.flat and keyword.startswith(_SPARES_NULL) else rules


def _is_optional(schema: Schema, violation: Violation) -> bool:
    name = violation.path[-1] if violation.path else None
    return isinstance(name, str) and name not in schema.at(violation.path[:-1]).required


def _gap_in_document(api: Api, schema: Schema, violation: Violation, outcome: Outcome) -> str:
    """The kind of gap that this is, if it is no fault of the service."""
    # Swagger 2.0 has no way to allow null, and some generators never do so for a field that is merely optional.
    cannot_say = api.dialect.startswith("2") or (not api.speaks_of_null and _is_optional(schema, violation))
    if violation.value is None and (cannot_say or not outcome.ok):
        return "null"
    if not outcome.ok:  # error bodies are seldom documented with care
        return "error"
    if schema.at(violation.path).get("format") == "time" and CLOCK.fullmatch(str(violation.value)):
        return "time"  # one without an offset has no format of its own
    return "extra" if violation.keyword == "additionalProperties" else ""


def _cause(schema: Schema, violation: Violation) -> str:
    """What makes violations at several operations the very same one."""
    if _lacks_offset(schema, violation):
        return "date-time without an offset"
    holder = schema.at(violation.path[:-1]).name
    return f"{holder}.{violation.path[-1]} {violation.keyword}" if holder and violation.path else ""


def _habit(schema: Schema, violation: Violation) -> str:
    """What different violations have in common if one change would mend them all."""
    if violation.value is None and _is_optional(schema, violation):
        return "null for an optional field"
    if _lacks_offset(schema, violation):
        return ""
    if violation.keyword == "format":  # one formatter writes all such values
        return f"format {schema.at(violation.path).get('format')}"
    if not violation.path:
        return schema.name or schema.items.name
    holder = schema.at(violation.path[:-1])
    return f"{holder.name or sorted(holder.properties) or _field_of(violation)} {violation.keyword}"


def _lacks_offset(schema: Schema, violation: Violation) -> bool:
    is_local = violation.keyword == "format" and LOCAL_MOMENT.fullmatch(str(violation.value))
    return bool(is_local) and schema.at(violation.path).get("format") == "date-time"
