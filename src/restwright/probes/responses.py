"""Checks on every exchange: crashes, and answers that the document does not allow."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import islice
from typing import Any

from restwright.probes.derived import derived_checks
from restwright.runner import Outcome, Tape
from restwright.scenario import Check, Exchange, at, literal
from restwright.spec import Api, Operation, Schema, Violation, is_json
from restwright.words import mentions, vocabulary

_SELECTORS = vocabulary("fields select only exclude attributes projection")
_LOCAL_TIME = re.compile(r"\d\d:\d\d(:\d\d(\.\d+)?)?")
_LOCAL_MOMENT = re.compile(rf"\d{{4}}-\d\d-\d\d[T ]{_LOCAL_TIME.pattern}")
_SPARES_NULL = ("format", "pattern", "min", "max", "exclusive")  # keywords that say nothing of other types
_UNAVAILABLE = (501, 502, 503, 504)  # the service says that it cannot serve, which is no crash of this operation


def response_checks(api: Api, outcome: Outcome, tape: Tape) -> Iterator[Check]:
    """The checks that this exchange fails, and the document's invariants that apply to it."""
    operation, exchange, step = api.operations.get(outcome.step.operation), outcome.exchange, outcome.name
    if operation is None or exchange is None:
        return
    status, response = exchange.status, operation.response(exchange.status)
    if (
        exchange.ok
        and response is operation.responses.get("default")
        and any(c[:1] == "2" for c in operation.responses)
    ):
        response = None  # beside a listed success, `default` describes the errors
    if exchange.error == "timeout":
        yield Check("no-answer", f"{step}.status != 0", "The service did not answer in time.")
    elif status == 0 or (status >= 500 and status not in _UNAVAILABLE):
        summary = f"The service answered {status}." if status else "The service dropped the connection."
        summary = "The answer is not valid HTTP." if not status and exchange.error == "unreadable" else summary
        yield Check("crash", f"{step}.status < 500 and {step}.status != 0", summary, "crash")
    elif response is None:
        if operation.responses and status < 500 and status != 429:
            summary = f"The document does not list the status {status}."
            yield Check("undocumented-status", f"{step}.status != {status}", summary, "convention", cause=str(status))
    elif response.content and operation.method != "HEAD" and status not in (204, 304) and not exchange.error:
        yield from _content_checks(api, operation, response.content, exchange, outcome, tape)


def _content_checks(
    api: Api, operation: Operation, content: dict[str, Schema], exchange: Exchange, outcome: Outcome, tape: Tape
) -> Iterator[Check]:
    step, answered = outcome.name, f"{outcome.name}.status == {exchange.status}"
    kinds = {kind.partition(";")[0].strip().lower(): schema for kind, schema in content.items()}
    most_specific_first = sorted(kinds, key=lambda kind: kind.count("*"))
    matching = [kinds[kind] for kind in most_specific_first if fnmatch(exchange.media_type, kind)]
    matching += [schema for kind, schema in kinds.items() if is_json(kind) and is_json(exchange.media_type)]
    structured = any(is_json(kind) and schema.type in ("object", "array") for kind, schema in kinds.items())
    if not exchange.text:
        return
    if structured and not exchange.is_json and exchange.ok and (is_json(exchange.media_type) or not matching):
        expression = f"conforms({step}.body, {{'type': ['object', 'array']}})"
        yield Check(
            "media-type", expression, "The body is not the JSON that the document promises.", "schema", answered
        )
    elif not matching:
        expression = f"{exchange.media_type!r} not in lower({step}.headers['content-type'])"
        summary = f"The document does not list the media type {exchange.media_type or '(none)'}."
        yield Check("undocumented-media-type", expression, summary, "convention", answered, cause=exchange.media_type)
    elif exchange.is_json and (is_json(exchange.media_type) or "*/*" in kinds):
        for violation in islice(matching[0].violations(exchange.body), 20):
            deselected = violation.keyword == "required" and any(
                mentions(name, _SELECTORS) for name in outcome.step.query
            )
            if not deselected and not _was_sent(violation, outcome, tape):
                yield _schema_check(api, operation, matching[0], violation, outcome)
        if exchange.ok:
            yield from derived_checks(matching[0], outcome)


def _was_sent(violation: Violation, outcome: Outcome, tape: Tape) -> bool:
    """An invalid value that the run itself got stored is reported once, as accepted input."""

    def holds_it(body: Any) -> bool:
        return isinstance(body, dict) and any(
            (key == violation.path[-1] and value == violation.value) or holds_it(value) for key, value in body.items()
        )

    writes = [outcome, *tape.with_needs(outcome.step.needs())] if violation.path else []
    return any(holds_it(write.view.get("request", {}).get("body")) for write in writes if write.step.checks)


def _schema_check(api: Api, operation: Operation, schema: Schema, violation: Violation, outcome: Outcome) -> Check:
    # An item's position changes from run to run, so the check speaks of all items.
    value, loops = f"{outcome.name}.body", list[str]()
    for key in violation.path:
        if isinstance(key, int):
            variable = f"item{len(loops) + 1}" if loops else "item"
            loops.append(f" for {variable} in {value} or []")
            value = variable
        else:
            value = at(value, [key])
    if violation.keyword == "required":
        expression = f"{value} is not missing"
    else:
        expression = f"conforms({value}, {literal(_rules_broken(schema.at(violation.path), violation.keyword))})"
    field = ".".join(key for key in violation.path if isinstance(key, str))
    tolerated = _tolerated(api, schema, violation, outcome)
    message = (
        f"{violation.message}, since it has no UTC offset" if _lacks_offset(schema, violation) else violation.message
    )
    return Check(
        "undocumented-value" if tolerated else "response-schema",
        f"all({expression}{''.join(loops)})" if loops else expression,
        f"The response breaks its schema{f' at {field}' if field else ''}: {message}.",
        "convention" if tolerated else "schema",
        f"{outcome.name}.status == {outcome.status}",
        operation.name,
        field,
        cause=tolerated or _cause(schema, violation),
    )


def _rules_broken(part: Schema, keyword: str) -> dict[str, Any]:
    """As little of the schema as shows the fault."""
    rules = part.standalone()
    if keyword in rules and "$defs" not in rules:
        return {key: rule for key, rule in rules.items() if key in ("type", keyword)}
    return {keyword: part.flat[keyword]} if keyword in part.flat and keyword.startswith(_SPARES_NULL) else rules


def _tolerated(api: Api, schema: Schema, violation: Violation, outcome: Outcome) -> str:
    """The kind of gap in the document that this is, if it is no fault of the service."""
    # Swagger 2.0 has no way to allow null, and some generators never do so for a field that is merely optional.
    name = violation.path[-1] if violation.path else None
    unsaid = not api.speaks_of_null and isinstance(name, str) and name not in schema.at(violation.path[:-1]).required
    if violation.value is None and (api.dialect.startswith("2") or unsaid or not outcome.ok):
        return "null"
    if not outcome.ok:  # error bodies are seldom documented with care
        return "error"
    if schema.at(violation.path).get("format") == "time" and _LOCAL_TIME.fullmatch(str(violation.value)):
        return "time"  # one without an offset has no format of its own
    return "extra" if violation.keyword == "additionalProperties" else ""


def _cause(schema: Schema, violation: Violation) -> str:
    """What several violations have in common if one change would mend them all."""
    if _lacks_offset(schema, violation):
        return "date-time without an offset"
    holder = schema.at(violation.path[:-1]).name
    return f"{holder}.{violation.path[-1]} {violation.keyword}" if holder and violation.path else ""


def _lacks_offset(schema: Schema, violation: Violation) -> bool:
    is_local = violation.keyword == "format" and _LOCAL_MOMENT.fullmatch(str(violation.value))
    return bool(is_local) and schema.at(violation.path).get("format") == "date-time"
