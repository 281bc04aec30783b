"""Single requests that earn a documented refusal. Those that need other users or a state are left to the probes."""

from collections.abc import Iterator
from typing import Any

from restwright.amplify.engine.attempt import Attempt, documented
from restwright.amplify.engine.successes import repeated
from restwright.coverage import Coverage, Item
from restwright.discovery import Client, Draft, Field
from restwright.discovery.drafting import generate
from restwright.discovery.places import Place
from restwright.discovery.recipes import Recipe
from restwright.runner import Episode
from restwright.scenario import MISSING, ref
from restwright.spec import Operation, is_json
from restwright.values import Unique, invalid_values

_MOST_FIELDS = 4


def attempts(client: Client, operation: Operation, coverage: Coverage) -> Iterator[Attempt]:
    for family in (_media, _invalid, _absent, _conflicts):
        for attempt in family(client, operation):
            if any(Item("status", operation.name, str(code)) not in coverage.covered for code in attempt.statuses):
                yield attempt


def _request(
    client: Client, operation: Operation, values: dict[Place, Any] | None = None, **step: Any
) -> Episode[Draft | None]:
    """A valid request but for `values` and the given attributes of its step."""
    if draft := (yield from client.draft(operation, values=values, stem="answer")):
        for name, value in step.items():
            setattr(draft.step, name, value)
    return draft


def _media(client: Client, operation: Operation) -> Iterator[Attempt]:
    if operation.body and not any(media.type.startswith(("text/", "*")) for media in operation.bodies):
        text = _request(client, operation, media_type="text/plain", body="plain text")
        yield Attempt("refuses plain text", text, documented(operation, 415))
    unknown = _request(client, operation, {("headers", "Accept"): "application/x-unknown"})
    yield Attempt("refuses to answer in an unknown media type", unknown, documented(operation, 406))


def _invalid(client: Client, operation: Operation) -> Iterator[Attempt]:
    statuses, rng = documented(operation, 400, 422), client.values.rng
    fields = [field for field in client.graph.fields(operation) if field.place[0] != "path"]
    # Outside a JSON body everything is text, so a text field has no wrong type.
    typed = bool(operation.body and is_json(operation.body.type))
    breaches = [
        (field, keyword, value)
        for field in fields
        for keyword, value in invalid_values(field.schema, rng)[:1]
        if keyword != "type" or (field.in_body and typed) or field.schema.type in ("integer", "number", "boolean")
    ]
    for field, keyword, value in sorted(breaches, key=lambda breach: breach[1] == "type")[:_MOST_FIELDS]:
        behaviour = f"refuses {field.name} " + ("of the wrong type" if keyword == "type" else f"against its {keyword}")
        yield Attempt(behaviour, _request(client, operation, {field.place: value}), statuses)
    for field in [field for field in fields if field.required][:2]:
        yield Attempt(f"requires {field.name}", _request(client, operation, {field.place: MISSING}), statuses)
    if operation.body and typed:
        empty = _request(
            client, operation, {("headers", "Content-Type"): operation.body.type}, media_type=None, body=None
        )
        yield Attempt("refuses an empty body", empty, statuses)
        if operation.body.schema.type == "object":
            yield Attempt("refuses a body that is no object", _request(client, operation, body="text"), statuses)
    for field in reversed([field for field in client.graph.fields(operation) if field.place[0] == "path"]):
        # Wholly new and led by letters: a mutated id such as 27abc names record 27 on some servers.
        template = "bad??????" if field.schema.type in ("integer", "number") else "Bad !??????"
        malformed = {field.place: Unique.of(template, rng)}
        yield Attempt(f"refuses a malformed {field.name}", _request(client, operation, malformed), statuses)


def _absent(client: Client, operation: Operation) -> Iterator[Attempt]:
    graph, statuses = client.graph, documented(operation, 404, 410)
    named = [field for field in graph.fields(operation) if field.place[0] == "path"][::-1]
    for field in named + [field for field in graph.references(operation) if field.required]:
        unknown = {field.place: _unknown_key(client, field)}
        yield Attempt(f"does not find an unknown {field.name}", _request(client, operation, unknown), statuses)
    for field in named:
        # Some services will not say whether something exists.
        unknown = {field.place: _unknown_key(client, field)}
        yield Attempt(
            f"refuses an unknown {field.name}", _request(client, operation, unknown), documented(operation, 403)
        )


def _unknown_key(client: Client, field: Field) -> Any:
    if field.schema.type == "array":
        return [_unknown_key(client, Field(field.place, field.schema.items))]
    if field.schema.type in ("integer", "number"):
        return ref("int(unique('1########'))")
    value = generate(field, Recipe(), client.values, True)
    return value if isinstance(value, Unique) else Unique.of("unknown??????", client.values.rng)


def _conflicts(client: Client, operation: Operation) -> Iterator[Attempt]:
    graph, statuses = client.graph, documented(operation, 409, 412, 423)
    for field in graph.fields(operation):
        if field.name.lower() == "if-match":
            stale = _request(client, operation, {field.place: '"1"'})
            yield Attempt("refuses an outdated If-Match", stale, documented(operation, 412, 409))
            bare = _request(client, operation, {field.place: MISSING})
            yield Attempt("requires If-Match", bare, documented(operation, 428))
    if not graph.is_read(operation):
        yield Attempt("refuses to be repeated", repeated(client, operation), statuses)
