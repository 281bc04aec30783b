"""Business rules from field names and common phrasings: uniqueness, ordered pairs, limits and periods."""

import re
from collections.abc import Iterator
from typing import Any

from restwright.discovery import Client, Field, Resource
from restwright.discovery.views import identity_of, view
from restwright.probes.case import Case, a, expect
from restwright.probes.phrases import field_named, quote, refusals, sentences
from restwright.probes.writing import create_with, data_fields
from restwright.runner import Episode
from restwright.scenario import MISSING, Ground, at, ref
from restwright.spec import Operation
from restwright.values import RelativeDate
from restwright.values.strings import date_kind, is_identifying
from restwright.words import noun, snake, words

_UNIQUE = (
    r"^(?!.*(\bnot|n't|\bnon)\b.*unique)"
    r"(?!.*\b(recommend\w*|should|ideally|may|together|combin\w+|pair|along with|per)\b)"
    r".*\bunique\b(?!( \w+)? (id|identifier) (of|for)\b)"
    r"|\bno two\b|must not (already )?exist|cannot be (reused|duplicated)"
)
_USUALLY_UNIQUE = ("username", "login", "sku")
_TAKEN = r"taken|in use|already|exists|duplicate"
_OPPOSITES = {
    "start": ("end", "due", "finish"),
    "starts": ("ends", "due"),
    "from": ("to", "until"),
    "min": ("max",),
    "in": ("out",),
}
_FOLLOWS = r"(?:not (?:be )?(?:before|earlier than|less than)|(?<!not )(?<!not be )(?:after|later than|greater than))"
_PRECEDES = r"(?:not (?:be )?(?:after|later than|greater than)|(?<!not )(?<!not be )(?:before|earlier than|less than))"
_NUMBERS = {"one": 1, "once": 1, "two": 2, "twice": 2, "three": 3, "four": 4, "five": 5}
_LIMIT = re.compile(
    rf"(?:at most|up to|maximum of|no more than|limit of|limited to|only) (\d+|{'|'.join(_NUMBERS)})\b ?(\w*)", re.I
)
_MAX_REPEATS = 10


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if (creator := client.creator(resource)) is None:
        return
    for field in data_fields(client, creator):
        named = [text for text in refusals(creator) if f"_{snake(field.name)}_" in f"_{snake(text)}_"]
        promise = quote(_UNIQUE, field.description) or quote(_TAKEN, *named)
        is_key = resource in client.shared and client.is_key(client.shared[resource], field)
        if (
            field.schema.type == "string"
            and not field.schema.enum
            and (promise or is_key or (field.required and is_identifying(field.name, field.schema)))
        ):
            yield Case(
                f"No two {resource.label} records have the same {field.name}",
                _unique(client, resource, creator, field, promise, is_key),
                resource,
                1,
            )
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates])):
        for first, second, promise in _ordered_pairs(data_fields(client, operation), operation):
            yield Case(
                f"{operation.name} refuses a {second.name} before its {first.name}",
                _reversed(client, resource, operation, first, second, promise),
                resource,
                1,
            )
    children = [c for child in client.graph.children(resource) for c in child.creators[:1]]
    for operation in filter(client.works, [*resource.actions, *children]):
        for limit, promise in _limits(operation, client.graph.shapes[operation][-1], resource):
            yield Case(
                f"{operation.name} is refused after {limit} times",
                _limit(client, resource, operation, limit, promise),
                resource,
                1,
            )
    for field in data_fields(client, creator):
        if field.schema.type == "integer" and (
            promise := quote(r"^(the )?(number of )?days (until|till|before)", field.description)
        ):
            yield Case(
                f"The {field.name} of {a(resource)} sets its date",
                _period(client, resource, creator, field, promise),
                resource,
                1,
            )


def _unique(
    client: Client, resource: Resource, creator: Operation, field: Field, promise: str, is_key: bool
) -> Episode[None]:
    traits = client.memory.traits[resource]
    fresh = client.values.other(field.schema, field.name, *field.schema.get("examples", ()))
    if (made := (yield from create_with(client, resource, {field.place: fresh}))) is None or made[0].sent(
        field.place
    ) is MISSING:
        return
    first, taken = made[0], ref(made[1].sent(field))
    parents = resource.parents_in(first.context)
    if (draft := (yield from client.draft(creator, parents, {field.place: taken}, stem="twin"))) is None:
        return
    ground: Ground = "prose" if promise else "consistency" if is_key and traits.identity != field.name else "guess"
    twin = traits.in_answer(draft.name)
    key = at(twin, [traits.identity])
    # Answering with the existing record, or with one whose value was made different, keeps the rule too.
    new = (
        f"{draft.name}.status == 201"
        if is_key and traits.identity == field.name
        else f"({draft.name}.status == 201 if {key} is missing else {key} != {identity_of(first, traits)})"
    )
    value = at(twin, [field.name])
    duplicate = f"{draft.name}.ok and {new} and ({value} is missing or same({value}, {taken['$']}))"
    expect(
        draft.step,
        "duplicate-accepted",
        f"{draft.name}.refused",
        f"A second {resource.label} with the same {field.name} was created.",
        given=f"{draft.name}.refused or {duplicate}",
        ground=ground,
        field=field.name,
        quote=promise,
    )
    if not (promise or is_key or snake(field.name) in _USUALLY_UNIQUE):
        draft.step.checks.clear()  # either answer is right, but a unique index often answers with a crash
    enforced = (yield draft.step).refused
    for update in filter(client.works, resource.updates if not is_key and (enforced or promise) else []):
        twin_field = next((f for f in data_fields(client, update) if f.name == field.name), None)
        other = twin_field and (yield from client.create(resource, parents))
        written = other and twin_field and (yield from client.call(update, other, {twin_field.place: taken}))
        if other and written and (seen := (yield from view(client, other))):
            control = f"{written.name}.status < 500 and {seen.shows}" + (
                "" if promise else f" and {draft.name}.refused"
            )
            summary = f"An update gave a second {resource.label} the same {field.name}."
            claim = f"lower({at(seen.record, [field.name])}) != lower({taken['$']})"
            expect(
                seen.step,
                "duplicate-accepted",
                claim,
                summary,
                given=control,
                ground="prose" if promise else "consistency",
                blame=update,
                field=field.name,
                quote=promise,
            )
            yield seen.step


def _ordered_pairs(fields: list[Field], operation: Operation) -> Iterator[tuple[Field, Field, str]]:
    ordered = [f for f in fields if date_kind(f.name, f.schema) or f.is_number]
    for first, second in ((x, y) for x in ordered for y in ordered if x is not y and x.schema.type == y.schema.type):
        one, two = (f"`?{re.escape(f.name)}\\b" for f in (first, second))
        promise = quote(f"{_FOLLOWS} (the )?{one}", second.description) or quote(
            f"{_PRECEDES} (the )?{two}", first.description
        )
        promise = promise or quote(rf"{two}.{{0,20}}{_FOLLOWS} {one}|{one}.{{0,20}}{_PRECEDES} {two}", operation.prose)
        if re.search(r"\b(may|can|might)\b(?! not)", promise, re.I):
            continue
        if promise or any(
            noun(second.name) == noun(snake(first.name).replace(word, other))
            for word in words(first.name)
            for other in _OPPOSITES.get(word, ())
        ):
            yield first, second, promise


def _reversed(
    client: Client, resource: Resource, operation: Operation, first: Field, second: Field, promise: str
) -> Episode[None]:
    early: Any = 3
    late: Any = 9
    if kind := date_kind(first.name, first.schema):
        early, late = (RelativeDate.of(days, kind == "date-time") for days in (10, 20))
    elif not all(f.schema.accepts(value) for f in (first, second) for value in (early, late)):
        return
    subject = (yield from client.create(resource)) if operation in resource.updates else None
    control = yield from client.call(operation, subject, {first.place: early, second.place: late})
    if (
        control
        and control.ok
        and (
            draft := (
                yield from client.draft(operation, subject, {first.place: late, second.place: early}, stem="reversed")
            )
        )
    ):
        summary = f"A value of {second.name} that comes before {first.name} was accepted."
        expect(
            draft.step,
            "order-not-enforced",
            f"{draft.name}.refused",
            summary,
            given=f"{draft.name}.status < 500",
            ground="prose" if promise else "guess",
            field=second.name,
            quote=promise,
        )
        yield draft.step


def _limits(operation: Operation, word: str, resource: Resource) -> Iterator[tuple[int, str]]:
    """Limits on how often an operation may be done to one record: "at most 2 renewals", "renewed only once"."""
    stem = noun(word)[:5].rstrip("e")
    for sentence in (s for text in (operation.prose, *refusals(operation)) for s in sentences(text)):
        if (match := _LIMIT.search(sentence)) and not re.search(
            r"\b(per|a|each) (second|minute|hour|day|request|call|page|user)", sentence
        ):
            number, thing = _NUMBERS.get(match[1].lower()) or int(match[1]), match[2].lower()
            times = (thing == "times" or match[1].lower() in ("once", "twice")) and stem in sentence.lower()
            if number <= _MAX_REPEATS and (times or (thing.startswith(stem) and resource.label in sentence.lower())):
                yield number, sentence
                return


def _limit(client: Client, resource: Resource, operation: Operation, limit: int, promise: str) -> Episode[None]:
    if (instance := (yield from client.create(resource))) is None:
        return
    done = []
    for _ in range(limit):
        if not (outcome := (yield from client.call(operation, instance))) or not outcome.ok:
            return
        done.append(f"{outcome.name}.ok")
    if draft := (yield from client.draft(operation, instance, stem="once_more")):
        control = " and ".join([*done, f"{draft.name}.status < 500"])
        expect(
            draft.step,
            "limit-exceeded",
            f"{draft.name}.refused",
            f"It succeeds {limit + 1} times on one {resource.label}.",
            given=control,
            ground="prose",
            quote=promise,
        )
        yield draft.step


def _period(client: Client, resource: Resource, creator: Operation, field: Field, promise: str) -> Episode[None]:
    """A phrase such as "days until it is due" fixes the due date, unless the client also chooses the start."""
    sample = client.memory.traits[resource].sample
    names = (field_named(words(promise)[-1] + ending, sample) for ending in ("_on", "_at", "_date"))
    days = next(
        (n for n in (5, 25, 45) if field.schema.accepts(n) and abs(n - field.schema.get("default", 0)) > 2), None
    )
    if (
        not (name := next(filter(None, names), None))
        or not days
        or any(date_kind(f.name, f.schema) for f in data_fields(client, creator))
    ):
        return
    made = yield from create_with(client, resource, {field.place: days}, fresh=True)
    if made and (seen := (yield from view(client, made[0]))):
        # A day either way allows for time zones.
        period = f"round(date({at(seen.record, [name])}) - date(today()))"
        claim = f"{period} in [{made[1].sent(field)} + slack for slack in [-1, 0, 1]]"
        expect(
            seen.step,
            "derived-value",
            claim,
            f"The {name} is not {field.name} from today.",
            given=seen.shows,
            ground="prose",
            blame=creator,
            field=name,
            quote=promise,
        )
        yield seen.step
