"""Rules about amounts: bounds stated in prose, stocks that cannot be overdrawn, sums that are added, and overlaps."""

import re
from collections.abc import Iterator

from restwright.discovery import Client, Field, Resource
from restwright.discovery.fields import Place, body_schema
from restwright.discovery.views import view
from restwright.probes.case import Case, a, expect
from restwright.probes.phrases import field_named, quote, refusals
from restwright.probes.writing import data_fields, record_schema
from restwright.runner import Episode
from restwright.runner.pages import dig
from restwright.scenario import at, ref
from restwright.spec import Operation
from restwright.words import mentions, noun, vocabulary

_NUMBER = r" (\d{1,7})(?=( and \d+)?( \w+)?\s*([.,;)](?!\d)|$))"
_BOUNDS = (
    (rf"(?:at most|no more than|not? exceed|up to|maximum(?: of| is)?|between \d+ and){_NUMBER}", "maximum", 1),
    (rf"(?:at least|no less than|minimum(?: of| is)?|between){_NUMBER}", "minimum", -1),
)
_QUANTITIES = vocabulary("quantity qty seats units tickets")
_SUPPLIES = vocabulary("stock available remaining inventory balance left")
_SHORTAGE = (
    r"insufficient|not enough|out of stock|sold out|(not|never|cannot) exceed|more than (is|are) (available|left)"
)
_LENIENT = r"clamp|treated as|capped|ignored|recommend|typical|usual|should|default|if |when "
_NEVER_NEGATIVE = r"(never|not|cannot)( \w+){0,2} (negative|below (zero|0))|overdra"
_ADDS = r"\b(add|subtract|deduct|take)s? (?:the )?`?(\w+)`? (?:to|from) (?:the |its )?(?:\w+'s )?`?(\w+)"


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator = client.creator(resource)
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates, *resource.actions])):
        for field in data_fields(client, operation):
            for value, promise in _beyond_bounds(field):
                title = f"{operation.name} refuses {value} for {field.name}"
                yield Case(title, _out_of_bounds(client, resource, operation, field, value, promise), resource, 2)
    for action in filter(client.works, resource.actions):
        amounts = [field for field in data_fields(client, action) if field.is_number]
        if len(amounts) == 1:
            yield Case(
                f"{action.name} changes {a(resource)} by its amount",
                _amount(client, resource, action, amounts[0]),
                resource,
                2,
            )
    if creator is None:
        return
    for place, target, key in _draws(client, creator):
        yield Case(
            f"{creator.name} cannot take more than the {target.label}'s {key}",
            _oversell(client, resource, creator, place, target, key),
            resource,
            2,
        )
    if promise := quote(
        r"(not|never|cannot) overlap|double.book|overlaps? (with )?an?(other| existing)",
        creator.prose,
        *refusals(creator),
    ):
        yield Case(
            f"Two {resource.label} records cannot overlap", _overlap(client, resource, creator, promise), resource, 1
        )


def _draws(client: Client, creator: Operation) -> Iterator[tuple[Place, Resource, str]]:
    """Where a creation has a quantity, the resource that it refers to, and that resource's supply."""
    graph = client.graph
    for field in graph.fields(creator):
        parts = field.schema.items.properties if graph.nested_references(creator, field) else {}
        lines = [name for name, part in parts.items() if part.type == "integer" and not part.get("readOnly")]
        for place in [field.place] if field.is_number else [(*field.place, name) for name in lines]:
            for target in graph.referents(creator) if mentions(place[-1], _QUANTITIES) else ():
                sample = client.memory.traits[target].sample if target in client.memory.traits else {}
                yield from (
                    (place, target, key)
                    for key, value in sample.items()
                    if type(value) is int and mentions(key, _SUPPLIES)
                )


def _oversell(
    client: Client, resource: Resource, creator: Operation, place: Place, target: Resource, key: str
) -> Episode[None]:
    source = yield from client.create(target)
    draft = source and (yield from client.draft(creator, source))
    if not source or not draft or (before := (yield from view(client, source, stem="before"))) is None:
        return
    yield before.step
    supply, lines = at(before.record, [key]), dig({"body": draft.step.body}, place[:-1])
    (lines[0] if isinstance(lines, list) else lines)[place[-1]] = ref(f"{supply} + 1")
    outcome = yield draft.step
    if (after := (yield from view(client, source, stem="after"))) is None:
        return
    left = at(after.record, [key])
    summary = f"A refused {resource.label} still changed the {target.label}'s {key}."
    expect(
        after.step,
        "refused-write-applied",
        f"{left} == {supply}",
        summary,
        given=f"{outcome.name}.refused and {after.shows}",
        blame=creator,
        field=key,
    )
    said = [
        creator.prose,
        *refusals(creator),
        body_schema(creator).at(place[1:]).description,
        body_schema(creator).at((place[1], 0, place[-1])).description,
    ]
    promise = quote(_SHORTAGE, *said)
    # If the supply does not move, the creation only notes a wish, as a basket does.
    control = f"{outcome.name}.refused or {outcome.name}.ok and {left} < {supply}"
    summary = f"{a(resource).capitalize()} can take more than the {target.label}'s {key}."
    expect(
        after.step,
        "limit-exceeded",
        f"{outcome.name}.refused",
        summary,
        given=control,
        ground="prose" if promise else "guess",
        blame=creator,
        field=key,
        quote=promise,
    )
    yield after.step


def _beyond_bounds(field: Field) -> Iterator[tuple[int, str]]:
    if field.is_number and not quote(_LENIENT, field.description):
        for phrase, keyword, step in _BOUNDS:
            promise = quote(phrase, field.description)
            if (match := re.search(phrase, promise, re.I)) and keyword not in field.schema.flat:
                yield int(match[1]) + step, promise


def _out_of_bounds(
    client: Client, resource: Resource, operation: Operation, field: Field, value: int, promise: str
) -> Episode[None]:
    if draft := (yield from client.draft(operation, None, {field.place: value})):
        stored = client.memory.traits[resource].in_answer(draft.name, field.name)
        control = f"{draft.name}.refused or {stored} == {at(f'{draft.name}.request', field.place)}"
        summary = f"A value of {field.name} beyond its documented bound was stored."
        expect(
            draft.step,
            "limit-exceeded",
            f"{draft.name}.refused",
            summary,
            given=control,
            ground="prose",
            field=field.name,
            quote=promise,
        )
        yield draft.step


def _amount(client: Client, resource: Resource, action: Operation, amount: Field) -> Episode[None]:
    """Do it twice, since adding to zero and replacing look alike. Then ask for more than there is."""
    instance, schema = (yield from client.create(resource)), record_schema(client, resource)
    if not instance or not (first := (yield from client.call(action, instance))) or not first.ok:
        return
    if (before := (yield from view(client, instance, stem="before"))) is None:
        return
    old, promise = (yield before.step).value(before.record), quote(_ADDS, action.prose)
    numbers = (
        [key for key, value in old.items() if type(value) in (int, float) and not noun(key).endswith("id")]
        if isinstance(old, dict)
        else []
    )
    said = re.search(_ADDS, promise, re.I)
    target = said and field_named(said[2], [amount.name]) and field_named(said[3], numbers)
    done = yield from client.call(action, instance)
    if not done or (after := (yield from view(client, instance, stem="after"))) is None:
        return
    if said and target:
        sign = "+" if said[1].lower() == "add" else "-"
        sent = at(f"{done.name}.request", amount.place)
        claim = f"same({at(after.record, [target])}, {at(before.record, [target])} {sign} {sent})"
        summary = f"The {target} did not change by the {amount.name}."
        expect(
            after.step,
            "derived-value",
            claim,
            summary,
            given=f"{done.name}.ok and {after.shows}",
            ground="prose",
            blame=action,
            field=target,
            quote=promise,
        )
    new = (yield after.step).value(after.record)
    for key in numbers:
        floor = quote(_NEVER_NEGATIVE, schema.at((key,)).description, action.prose, *refusals(action))
        takes = said and said[1].lower() != "add"
        if floor and isinstance(new, dict) and (key == target or new.get(key) != old[key]):
            excess = f"{at(after.record, [key])} + 1"
            overdraft = yield from client.call(
                action, instance, {amount.place: ref(excess if takes or new[key] < old[key] else f"0 - ({excess})")}
            )
            if overdraft and (last := (yield from view(client, instance, stem="after"))):
                summary = f"The {key} went below zero."
                expect(
                    last.step,
                    "limit-exceeded",
                    f"{at(last.record, [key])} >= 0",
                    summary,
                    given=f"{overdraft.name}.status < 500",
                    ground="prose",
                    blame=action,
                    field=key,
                    quote=floor,
                )
                yield last.step


def _overlap(client: Client, resource: Resource, creator: Operation, promise: str) -> Episode[None]:
    if (first := (yield from client.create(resource))) and (
        draft := (yield from client.draft(creator, first.context, stem="twin"))
    ):
        draft.step.body = ref(f"{first.name}.request.body")
        identity = client.memory.traits[resource].identity
        twin = client.memory.traits[resource].in_answer(draft.name)
        another = f"{at(twin, [identity])} != {at(first.record, [identity])}"
        summary = f"The same {resource.label} was accepted twice."
        expect(
            draft.step,
            "duplicate-accepted",
            f"{draft.name}.refused",
            summary,
            given=f"{draft.name}.refused or {draft.name}.ok and {another}",
            ground="prose",
            quote=promise,
        )
        yield draft.step
