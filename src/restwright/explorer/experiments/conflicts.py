"""What a creation refuses as a duplicate or an overlap cannot be brought about in any other way."""

from dataclasses import replace
from typing import Any

from restwright.discovery import Field, Resource
from restwright.discovery.fields import recorded
from restwright.explorer.accusing import accuse
from restwright.explorer.examining import examine
from restwright.explorer.experiments.repeats import exact
from restwright.explorer.experiments.revivals import retire, revive, reviver
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Place
from restwright.explorer.planning import plan
from restwright.explorer.records import Move, Record
from restwright.explorer.routes import approach
from restwright.explorer.world import World
from restwright.readers import effects, terms
from restwright.readers.forms import date_kind
from restwright.readers.prose import names
from restwright.runner import Episode
from restwright.scenario import Ground, ref
from restwright.spec import Operation

_CONFLICTS = (400, 409, 422)
# Where a second span lies, in steps from the start of a first one that is four steps long.
_OVERLAPS = {"inside": (1, 3), "around": (-1, 5), "over its start": (-1, 1), "over its end": (3, 5)}


def conflicts(world: World, creator: Operation) -> Episode[None]:
    form = world.forms.of(creator)
    intent = yield from approach(world, creator)
    if intent is None:
        return
    # The route may have an empty text, in place of the unique one that shows which field must not repeat.
    intent = replace(intent, values={place: value for place, value in intent.values.items() if value != ""})
    odds = world.experience.odds
    optional = [
        f for f in form.data if f.schema.type == "string" and not f.schema.enum and odds((creator, f.place)) > 0.6
    ]
    first = yield from world.play(replace(intent, usual=(*intent.usual, *optional[:6])))
    if first is None or not first.outcome.ok:
        first = yield from world.play(intent)
    if first is None or first.made is None:
        return
    again = yield from world.play(exact(first), "again")
    if again is None:
        return
    span = _span(form)
    if again.outcome.ok:
        _ask_about_the_conflict(world, first, again)
        yield from _stored_spelling(world, first, again)
    elif again.outcome.status in _CONFLICTS:
        yield from _unique_fields(world, form, first)
        if span:
            yield from _overlaps(world, form, span)
        elif first.named:
            yield from _revive(world, first, replace(first.intent, prepared=False), "")


def _ask_about_the_conflict(world: World, first: Move, again: Move) -> None:
    """The document lists a refusal for a duplicate, and the very same request made one."""
    said = effects.refuses_duplicates(first.operation)
    if said and again.made and first.made and again.made.instance.data != first.made.instance.data:
        summary = f"The very same {first.made.resource.label} can be made twice."
        claim, given = f"not {again.name}.ok", f"{first.name}.ok"
        accuse(
            world, "duplicate-accepted", claim, summary, given=given, ground="guess", blame=first.operation, quote=said
        )


def _stored_spelling(world: World, first: Move, again: Move) -> Episode[None]:
    """The check for duplicates may come before the value is brought into the form in which it is stored."""
    if first.made is None or again.made is None:
        return
    stored = first.made.instance
    rewritten = [
        p
        for p in first.places
        if isinstance(stored.data.get(p[-1]), str) and stored.data[p[-1]] != first.body.get(p[-1])
    ]
    for place in [
        place for place in rewritten if str(first.body.get(place[-1])).lower() == stored.data[place[-1]].lower()
    ][:2]:
        ours, theirs = (move.made.as_made.of(place[-1]) for move in (again, first) if move.made)
        refused = yield from world.play(
            replace(first.intent.with_value(place, ref(theirs)), prepared=False), "duplicate"
        )
        if refused and refused.outcome.status == 409:
            summary = f"A {place[-1]} that is taken is refused as it is stored, but not in another spelling."
            given = f"{again.name}.ok and {refused.name}.refused"
            accuse(
                world,
                "duplicate-accepted",
                f"{ours} != {theirs}",
                summary,
                given=given,
                blame=first.operation,
                field=place[-1],
            )


def _unique_fields(world: World, form: Form, first: Move) -> Episode[None]:
    written = recorded(first.intent.values)
    texts = [f for f in form.data if "unique(" in str(written.get(f.place)) and f.schema.type == "string"]
    plain = replace(first.intent, prepared=False)
    other = (yield from world.play(plain, "other")) if texts else None
    if other is None or other.made is None or first.made is None:
        return
    for field in texts[:5]:
        if world.is_full:
            return
        taken = first.sent(field.place)
        refused = yield from world.play(plain.with_value(field.place, ref(taken)), "duplicate")
        if refused and refused.outcome.status in _CONFLICTS:
            yield from _other_ways(world, first, other.made, field, refused)
            yield from _freed(world, first, field, refused)
            return


def _writers(world: World, resource: Resource, name: str) -> list[tuple[Form, Field]]:
    forms = [form for form in world.forms.about(resource) if form.home is resource and not form.is_read]
    return [(form, field) for form in forms for field in form.data if field.name == name]


def _other_ways(world: World, first: Move, other: Record, field: Field, refused: Move) -> Episode[None]:
    """Each operation that writes the field, with the taken value as it is and in other spellings."""
    assert first.made
    resource, taken = first.made.resource, first.sent(field.place)
    original = yield from world.look(first.made)
    sent = first.outcome.value(taken)
    spellings = {
        "": taken,
        "in other case": f"{taken}.{'lower' if sent.isupper() else 'upper'}()",
        "padded": f"{taken} + ' '",
    }
    strict = {"": refused}
    writers = sorted(_writers(world, resource, field.name), key=lambda pair: pair[0].operation is not first.operation)
    for form, input in writers:
        for spelling, value in spellings.items():
            if form.operation is first.operation and not spelling:
                continue
            intent = (
                first.intent
                if form.operation is first.operation
                else (yield from plan(world, form.operation, other, richness=0))
            )
            move = intent and (
                yield from world.play(replace(intent.with_value(input.place, ref(value)), prepared=False), "duplicate")
            )
            if (
                move
                and move.outcome.status in _CONFLICTS
                and "valid" not in str(move.outcome.body).lower().replace("validation", "")
            ):
                strict.setdefault(spelling, move)
            look = (yield from world.look(move.target, "after")) if move and move.outcome.ok and move.target else None
            if not move or not look or not original or move.target is first.made:
                continue
            if look.data.get(field.name) is None:
                continue
            is_equal = look.data.get(field.name) == original.data.get(field.name)
            promise = effects.ignores_case(field.description, first.operation) if spelling == "in other case" else ""
            if is_equal or (
                (promise or spelling in strict) and str(look.data.get(field.name)).strip().lower() == sent.lower()
            ):
                ours, theirs = look.of(field.name), original.of(field.name)
                ground: Ground = "consistency" if is_equal or spelling in strict else "guess"
                accuse(
                    world,
                    "duplicate-accepted",
                    f"{ours} != {theirs}" if is_equal else f"lower(trim({ours})) != lower({theirs})",
                    f"Two {resource.label} records have the same {field.name}, which a creation refuses.",
                    given=f"{strict.get(spelling, refused).name}.refused and {look.shows} and {original.shows}",
                    ground=ground if _shares_scope(first.made, move.target) else "guess",
                    blame=form.operation,
                    field=field.name,
                    quote=promise,
                )
                break
        if form.is_update:
            yield from _keeps_its_own(world, first, form, input)


def _shares_scope(one: Record, other: Record | None) -> bool:
    return other is not None and all(link in other.links for link in one.links) and one.owner == other.owner


def _keeps_its_own(world: World, first: Move, form: Form, input: Field) -> Episode[None]:
    """A record is no duplicate of itself."""
    intent = yield from plan(world, form.operation, first.made, richness=0)
    own = ref(first.sent(next(place for place in first.places if place[-1] == input.name)))
    move = intent and (yield from world.play(intent.with_value(input.place, own), "unchanged"))
    if not intent or not move or move.outcome.status != 409:
        return
    control = yield from world.play(replace(intent, usual=(*intent.usual, input)))
    if control:
        summary = f"An update that leaves {input.name} as it is conflicts with the record itself."
        claim, given = f"not {move.name}.refused", f"{control.name}.ok"
        accuse(
            world,
            "valid-input-refused",
            claim,
            summary,
            given=given,
            ground="guess",
            blame=form.operation,
            field=input.name,
        )


def _freed(world: World, first: Move, field: Field, refused: Move) -> Episode[None]:
    taken = first.intent.with_value(field.place, ref(first.sent(field.place)))
    yield from _revive(world, first, replace(taken, prepared=False), field.name)


def _revive(world: World, first: Move, rival: Intent, field: str) -> Episode[None]:
    """Retire the first record, let a rival take its place, and try to bring the first one back."""
    record = first.made
    assert record
    living = (yield from world.current(record)) if reviver(world, record.resource) else None
    if living is None:
        return
    yield from retire(world, record)
    second = yield from world.play(rival, "rival")
    if second is None or not second.outcome.ok:
        return
    back = yield from revive(world, record)
    look = (yield from world.look(record, "after")) if back and back.outcome.ok else None
    steady = [name for name in living.data if name == field or names.is_state(name)]
    if back and look and look.data and all(look.data.get(name) == living.data[name] for name in steady):
        summary = f"A {record.resource.label} can be brought back although another has taken its place."
        given = f"{second.name}.ok"
        accuse(
            world,
            "duplicate-accepted",
            f"not {back.name}.ok",
            summary,
            given=given,
            ground="guess",
            blame=back.operation,
            field=field,
        )


def _span(form: Form) -> tuple[Field, Field] | None:
    dated = {field.name: field for field in form.data if date_kind(field.name, field.schema)}
    return next(((dated[start], dated[end]) for start, end in terms.spans(dated)), None)


def _at(span: tuple[Field, Field], day: int, steps: tuple[int, int], offset: int = 0) -> dict[Place, Any]:
    """A step is a day, or half an hour from ten o'clock UTC on. `offset` writes the same instants in another zone."""
    values = {}
    for field, step in zip(span, steps, strict=True):
        if date_kind(field.name, field.schema) == "date":
            values[field.place] = ref(f"today({day + step})")
        else:
            hour, half = divmod(20 + step + 2 * offset, 2)
            zone = f"+{offset:02}:00" if offset else "Z"
            values[field.place] = ref(f"today({day}) + 'T{hour:02}:{30 * half:02}:00{zone}'")
    return values


def _overlaps(world: World, form: Form, span: tuple[Field, Field]) -> Episode[None]:
    intent = yield from approach(world, form.operation)
    day = world.rng.randint(3, 25)

    def book(steps: tuple[int, int], days: int = 0, offset: int = 0) -> Episode[Move | None]:
        assert intent
        return world.play(
            replace(intent, values=intent.values | _at(span, day + days, steps, offset), prepared=False), "booking"
        )

    first = intent and (yield from book((0, 4)))
    again = first and first.made and (yield from book((0, 4)))
    later = again and again.outcome.refused and (yield from book((0, 4), days=14))
    if not first or not first.made or not again or not later or not later.made:
        return
    label, given = first.made.resource.label, f"{first.name}.ok and {again.name}.refused and {later.name}.ok"
    results = {}
    for where, steps in _OVERLAPS.items():
        results[where] = yield from book(steps)
    if date_kind(span[0].name, span[0].schema) == "date-time":
        results["in another time zone"] = yield from book((0, 4), offset=5)
    accepted = [(where, move) for where, move in results.items() if move and move.outcome.ok]
    for where, move in accepted[:1]:
        summary = f"The same {label} twice is refused, but not one that overlaps it ({where})."
        accuse(
            world,
            "duplicate-accepted",
            f"not {move.name}.ok",
            summary,
            given=given,
            ground="guess",
            blame=form.operation,
            field=span[0].name,
        )
    for other, _ in _writers(world, first.made.resource, span[0].name):
        inputs = {field.name: field for field in other.data}
        if other.creates or span[1].name not in inputs:
            continue
        change = yield from plan(world, other.operation, later.made, richness=0)
        kept = {place: value for place, value in later.intent.values.items() if change and place in change.values}
        values = _at((inputs[span[0].name], inputs[span[1].name]), day, (0, 4))
        moved = change and (
            yield from examine(world, replace(change, values=change.values | kept | values), is_ordinary=False)
        )
        if moved and moved.has_effect:
            summary = f"A {label} can be moved onto another, where a creation is refused."
            accuse(
                world,
                "duplicate-accepted",
                f"not {moved.move.name}.ok",
                summary,
                given=given,
                blame=other.operation,
                field=span[0].name,
            )
    yield from _revive(world, first, replace(first.intent, prepared=False), "")
