"""Valid requests that use what the suite leaves out: parameters, fields, enum values and media types."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.amplify.engine.attempt import SUCCESS, Attempt, documented, private
from restwright.coverage import Coverage, Item
from restwright.coverage.sent import essence
from restwright.discovery import Client, Draft, Field
from restwright.discovery.drafting import is_optional_data
from restwright.discovery.places import Place
from restwright.discovery.styles import styles_of
from restwright.runner import Episode
from restwright.scenario import MISSING, at, ref
from restwright.spec import Operation, Schema

_LOCATIONS = {"headers": "header", "cookies": "cookie"}


def attempts(client: Client, operation: Operation, coverage: Coverage) -> Iterator[Attempt]:
    """Lazy, so that each attempt is judged by what the earlier ones left open."""

    def lacks(criterion: str, label: str) -> bool:
        return Item(criterion, operation.name, label) in coverage.missing(operation.name)

    def lacks_success() -> bool:
        return any(lacks("status", code) for code in operation.responses if code.startswith("2"))

    def lacks_field(field: Field) -> bool:
        name = ".".join(field.place[1:])
        gaps = (item.label for item in coverage.missing(operation.name) if item.criterion == "body_field")
        return any(label == name or label.startswith(f"{name}.") for label in gaps)

    if lacks("operation", "") or lacks_success():
        yield Attempt("succeeds", _with(client, operation, []), SUCCESS)
    fields = [field for field in client.graph.fields(operation) if field.place[0] != "path"]
    data = [field for field in fields if is_optional_data(client.graph, operation, field) and lacks_field(field)]
    if len(data) > 1:
        yield Attempt("accepts its optional fields", _with(client, operation, data), SUCCESS)
    for field in fields:
        place = f"{_LOCATIONS.get(field.place[0], field.place[0])} {'.'.join(field.place[1:])}"
        for text, member in coverage.checklists[operation.name].members.get(place, {}).items():
            if lacks("enum_value", f"{place}={text}"):
                value = [member] if field.schema.type == "array" else member
                yield Attempt(f"accepts {field.name} {text}", _with(client, operation, [field], value), SUCCESS)
        if field.place[0] == "query" and lacks("parameter", place):
            yield Attempt(f"gives the next page for {field.name}", _next_page(client, operation, field), SUCCESS)
        if field.name.lower() == "if-none-match" and (unchanged := documented(operation, 304)):
            if lacks("status", "304"):
                yield Attempt("answers 304 while nothing changed", _unchanged(client, operation, field), unchanged)
        elif lacks_field(field) if field.in_body else lacks("parameter", place):
            yield Attempt(f"accepts {field.name}", _with(client, operation, [field]), SUCCESS)
        if field.place[0] == "headers" and field.name.lower().endswith("-match") and lacks("parameter", place):
            yield Attempt(f"accepts {field.name} with any version", _with(client, operation, [field], "*"), SUCCESS)
        if not field.in_body and lacks("parameter", place):  # no value that works can be made up
            value = "*" if field.name.lower().endswith("-match") else MISSING
            behaviour = f"refuses {field.name} *" if value == "*" else f"refuses a made-up {field.name}"
            yield Attempt(
                behaviour, _with(client, operation, [field], value), documented(operation, 400, 404, 412, 422)
            )
    for media in operation.bodies[1:]:
        if lacks("request_type", essence(media.type)):
            other = replace(operation, bodies=(media,))
            yield Attempt(f"accepts {essence(media.type)}", _encoded(client, operation, other), SUCCESS)
    for item in coverage.missing(operation.name):
        if item.criterion == "response_type":
            accept = Field(("headers", "Accept"), Schema())
            yield Attempt(f"answers in {item.label}", _with(client, operation, [accept], item.label), SUCCESS)
    if lacks_success() and not client.graph.is_read(operation):
        yield Attempt("can be repeated", repeated(client, operation), SUCCESS)


def _with(client: Client, operation: Operation, fields: list[Field], value: Any = MISSING) -> Episode[Draft | None]:
    recipe = client.memory.recipes[operation].copy()
    recipe.extra |= {field.place: field for field in fields}
    recipe.omit -= recipe.extra.keys()
    for field in fields:
        if value is not MISSING:
            recipe.values[field.place] = value
        elif is_optional_data(client.graph, operation, field) and field.schema.type in ("object", "array"):
            one = field.schema.items if field.schema.type == "array" else field.schema
            full = client.values.valid(one, field.name, full=True)
            recipe.values[field.place] = full if one is field.schema else [full]
    return (yield from client.draft(operation, recipe=recipe, stem="answer"))


def _encoded(client: Client, operation: Operation, other: Operation) -> Episode[Draft | None]:
    if (draft := (yield from client.draft(operation, stem="answer"))) and other.body:
        draft.step.media_type, draft.step.styles = other.body.type, styles_of(other)
    return draft


def _next_page(client: Client, operation: Operation, field: Field) -> Episode[Draft | None]:
    """A cursor cannot be made up, so it comes from a first page."""
    resource = next((r for r in client.memory.traits if r.listing is operation), None)
    listing = resource and client.memory.traits[resource].listing
    if not resource or not listing or not listing.size:
        return None
    if (listing.paging.kind, listing.paging.parameter) != ("cursor", field.name):
        return None
    one = yield from client.create(resource)
    two = one and (yield from client.create(resource, resource.parents_in(one.context)))
    if not one or not two:
        return None
    one.after.append(two.name)
    small: dict[Place, Any] = {("query", listing.size.name): 1}
    if not (page := (yield from client.call(operation, one, small, stem="first_page"))) or not page.ok:
        return None
    cursor = ref(at(page.name, listing.paging.next))
    return (yield from client.draft(operation, one, small | {field.place: cursor}, stem="answer"))


def _unchanged(client: Client, operation: Operation, field: Field) -> Episode[Draft | None]:
    if (draft := (yield from private(client, operation))) is None:
        return None
    first = yield replace(draft.step, name=client.name("first"), headers=dict(draft.step.headers))
    draft.set(field.place, ref(f"{first.name}.headers.etag"))
    return draft


def repeated(client: Client, operation: Operation) -> Episode[Draft | None]:
    """The same request, values and all, after it has succeeded once."""
    if (draft := (yield from private(client, operation))) is None:
        return None
    first = yield replace(draft.step, name=client.name("first"))
    draft.step = replace(draft.step, after=[*draft.step.after, first.name])
    for place in ("path", "body"):
        setattr(draft.step, place, _as_sent(getattr(draft.step, place), f"{first.name}.request.{place}"))
    return draft if first.ok else None


def _as_sent(value: Any, source: str) -> Any:
    if "unique(" not in str(value):
        return value
    if isinstance(value, dict) and "$" not in value:
        return {key: _as_sent(child, at(source, [key])) for key, child in value.items()}
    return ref(source)
