"""Making up the values of a request, so that none of them selects a record by accident."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from restwright.discovery.drafting import generate
from restwright.discovery.fields import Field, envelope_of, recorded
from restwright.discovery.places import Place, holders
from restwright.readers.forms import date_kind
from restwright.scenario import MISSING, is_ref
from restwright.values import RelativeDate

if TYPE_CHECKING:
    from restwright.discovery.building import Builder

FAR_DAYS = 300
_HOURS_APART = range(-2, 4)  # from noon: most opening hours cover these
_BEYOND_KEYS = 20_000  # more than the records of one kind that a run makes


def fill(builder: Builder, fields: list[Field]) -> None:
    draft, recipe, graph = builder.draft, builder.recipe, builder.graph
    if draft.step.media_type:
        draft.step.body = _skeleton(builder)
    elif any(place[0] == "body" for place in recipe.extra):  # the document omits the body altogether
        draft.step.media_type = "application/json"
    for field in fields:
        if not builder.is_given(field.place):
            value = _value(builder, field)
            draft.set(field.place, value)
            _note_date(builder, field, value)
    for place in recipe.constraints:
        if place in builder.inputs and builder.inputs[place] not in fields:
            _replace(builder, builder.inputs[place], _value(builder, builder.inputs[place]))
    for place in recipe.omit:
        for holder in holders(vars(draft.step), place[:-1]):
            holder.pop(place[-1], None)
    if recipe.dates:
        _order_dates(builder)
    if recipe.spread:
        rng = builder.client.values.rng
        for place, date in moved(draft.dates, rng.randrange(recipe.spread), rng.choice(_HOURS_APART)).items():
            _replace(builder, builder.inputs[place], date)
    if not graph.is_read(builder.operation):
        _avoid_existing_records(builder)


def _skeleton(builder: Builder) -> Any:
    """The body before its fields are put in."""
    schema = builder.graph.body(builder.operation, builder.form)
    values = builder.client.values
    is_file = builder.draft.step.styles.get("body", "").startswith("file")
    if schema.type not in ("object", "") or is_file:
        return recorded(values.valid(schema, "content"))
    if schema.properties and len(envelope_of(builder.operation, schema)) == 1:
        return {}
    body = values.valid(schema)
    return recorded(body) if isinstance(body, dict) else {}


def _value(builder: Builder, field: Field) -> Any:
    fixed = builder.graph.fixed(builder.operation, field)
    if fixed is not MISSING:
        return fixed
    values = builder.client.values
    value = generate(field, builder.recipe, values, builder.operation in builder.graph.creates)
    has_lines = field.schema.type == "array" and builder.graph.nested_references(builder.operation, field)
    if has_lines and builder.recipe.proven and len(value) == 1 and field.schema.get("maxItems", 2) > 1:
        value.append(values.valid(field.one))  # with a single line, any way of adding up is right
    return value


def _holders(builder: Builder, field: Field) -> list[dict[str, Any]]:
    """The objects in which the input is now sent."""
    return [holder for holder in holders(vars(builder.draft.step), field.place[:-1]) if field.name in holder]


def _replace(builder: Builder, field: Field, value: Any) -> None:
    for holder in _holders(builder, field):
        holder[field.name] = recorded(value)
    _note_date(builder, field, value)


def _note_date(builder: Builder, field: Field, value: Any) -> None:
    if isinstance(value, RelativeDate) and value.days > 0 and field.in_body:
        builder.draft.dates[field.place] = value
    else:
        builder.draft.dates.pop(field.place, None)


def moved(dates: dict[Place, RelativeDate], days: int, hours: int) -> dict[Place, RelativeDate]:
    """All by the same amount, so that a span keeps its order and its length."""
    return {
        place: RelativeDate.of(date.days + days, date.with_time, hour=min(date.hour + hours, 23))
        for place, date in dates.items()
    }


def is_date(field: Field, learned: dict[str, Any]) -> str:
    stated = learned.get("format", "")
    return stated if stated in ("date", "date-time") else date_kind(field.name, field.schema)


def _order_dates(builder: Builder) -> None:
    mode = builder.recipe.dates
    rng = builder.client.values.rng
    day = {"today": 0, "past": -rng.randint(8, 25)}.get(mode, rng.randint(3, 28))
    position = 0
    for field in builder.inputs.values():
        kind = is_date(field, builder.recipe.constraints.get(field.place, {}))
        if not kind or not _holders(builder, field):
            continue
        if mode == "hours" and kind == "date-time":
            value = RelativeDate.of(day, True, hour=min(10 + position, 23))
        else:
            value = RelativeDate.of(day if mode == "hours" else day + position, kind == "date-time")
        _replace(builder, field, value)
        position += 1


def _avoid_existing_records(builder: Builder) -> None:
    """A whole number that may be a key is made too large to be one, and what the guard would veto is drawn anew."""
    graph, client, step = builder.graph, builder.client, builder.draft.step
    for place, field in builder.inputs.items():
        if place[0] not in ("body", "query") or place in builder.sources:
            continue
        for holder in _holders(builder, field):
            value = holder[field.name]
            one = value[0] if isinstance(value, list) and value else value
            if type(one) not in (int, str) or is_ref(value) or graph.fixed(builder.operation, field) is not MISSING:
                continue
            is_decided = place in builder.recipe.amounts or place in builder.recipe.constraints
            if type(one) is int and not is_decided and graph.may_be_a_key(builder.operation, field):
                other = max(client.least_free_number(), _BEYOND_KEYS) + one
            elif client.admits(step, place, one):
                continue
            elif type(one) is int and not field.one.enum:
                other = client.least_free_number() + one
            else:
                other = client.values.other(field.one, field.name, one)
            if other is not None and field.one.accepts(other if type(other) is int else str(other)):
                holder[field.name] = recorded([other] if isinstance(value, list) else other)
