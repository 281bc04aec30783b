"""A first pass for crashes, which costs a few requests for each operation.

Fuzzing sends one value at a time, and a small budget ends long before it has been everywhere. But most crashes come
from a sort of value, in whichever input. So a salvo puts one sort into all the inputs at once. If that is accepted,
they are all cleared. If it crashes, the proof finds the input. Only a refusal hides something, and then it is split.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from restwright.discovery import Field
from restwright.discovery.refusals import refusal_of
from restwright.explorer.experiments.odd_requests import bare_body, is_too_slow, note_slowness
from restwright.explorer.experiments.stage import Trial, stage
from restwright.explorer.forms import Form
from restwright.explorer.hostile import Hostile, hostile_keys, hostile_values, new_keys
from restwright.explorer.intents import Intent, Place
from restwright.explorer.records import Move
from restwright.explorer.world import World
from restwright.readers.forms import is_identifying, template_for
from restwright.runner import Episode
from restwright.spec import is_json
from restwright.values.markers import plain

# Each pairs a sort of text with a sort of number.
_SORTS = (("long", "huge"), ("unicode", "negative"), ("special", "zero"), ("nul",), ("empty",), ("null",))
_KEY_SORTS = ("unknown", "unicode", "huge")
_UNREADABLE = ("absent", "empty", "cut off", "without a boundary")  # bodies
_MAX_SHOTS = 3  # for one salvo and the parts that it is split into


def salvos(world: World, may_write: bool) -> Iterator[Callable[[World], Episode[None]]]:
    """Each operation gets them once. Made-up keys need no set-up, and so come first."""
    forms = [form for form in map(world.forms.of, world.forms.operations) if form.is_read or may_write]
    for form in forms:
        if form.keys and not world.experience.count("made-up keys", form.operation):
            yield partial(_about_nothing, form=form)
    for form in sorted(forms, key=lambda form: (form.is_read, len(form.needs))):
        can_be_set_up = all(map(world.client.creator, form.needs)) or world.client.works(form.operation)
        if can_be_set_up and not world.experience.count("salvos", form.operation):
            yield partial(_fire, form=form)


def _about_nothing(world: World, form: Form) -> Episode[None]:
    """Every key in the path is made up."""
    for values in _made_up_keys(form, sorted(form.keys & form.fields.keys())):
        move = yield from _shoot(world, Intent(form.operation, values=values), {})
        if not _is_harmless(form, move):
            return


def _below_a_parent(world: World, intent: Intent, place: Place) -> Episode[None]:
    """Only the last key is made up, since code that misses the parent never gets to it."""
    form = world.forms.of(intent.operation)
    for values in _made_up_keys(form, [place]):
        move = yield from _shoot(world, intent, values)
        if not _is_harmless(form, move):
            return


def _is_harmless(form: Form, move: Move | None) -> bool:
    """Whether an odder key is worth a try. It would only repeat a crash, and a write that succeeds may add a record."""
    return move is not None and (move.outcome.refused or (move.outcome.ok and form.is_read))


def _made_up_keys(form: Form, places: list[Place]) -> Iterator[dict[Place, Any]]:
    offered = {place: hostile_keys(form.fields[place].schema.type == "integer", not form.is_read) for place in places}
    unknown = {place: keys[0].value for place, keys in offered.items()}
    for sort in _KEY_SORTS:
        odd = {place: key.value for place, keys in offered.items() for key in keys if key.sort == sort}
        fitting = {place: value for place, value in odd.items() if sort != "huge" or form.fields[place].is_number}
        if fitting:
            yield unknown | fitting


def _fire(world: World, form: Form) -> Episode[None]:
    trials: deque[Trial] = deque()
    last_key = ("path", *form.operation.variables[-1:])
    if len(form.path) > 1 and last_key in form.keys and last_key in form.fields:
        trials.append(partial(_below_a_parent, place=last_key))
    loads = {field: _loads(world, form, field) for field in _open_inputs(world, form)}
    for sorts in _SORTS:
        salvo = {field: found[sort] for field, found in loads.items() for sort in sorts if sort in found}
        if salvo:
            trials.append(partial(_salvo, salvo=salvo))
    # Without its body, a write that names its records only there might be taken to mean all of them.
    if form.operation.body and (form.creates or form.path or form.is_read):
        trials += (partial(_unreadable, how=how) for how in _UNREADABLE)
    if trials:
        yield from stage(world, form.operation, trials, len(trials))


def _unreadable(world: World, intent: Intent, how: str) -> Episode[None]:
    draft = yield from world.draft(intent, "odd")
    if draft is None:
        return
    step = draft.step
    media_type = step.media_type or "application/json"
    match how:
        case "absent":
            step.media_type, step.body = None, None
        case "empty":
            step.media_type, step.body = None, None
            step.headers["Content-Type"] = media_type
        case "cut off" if is_json(media_type):
            step.body = '{"a":'
            step.styles = step.styles | {"body": "verbatim"}
        case "without a boundary":
            step.media_type, step.body = "multipart/form-data", "x"
        case _:
            return
    move = yield from world.send(intent, draft)
    move.idle = True


def _open_inputs(world: World, form: Form) -> Iterator[Field]:
    """Those that take any text or number, as far as is known. One that does not would get each salvo refused."""
    operation = form.operation
    recipe = world.client.memory.recipes[operation]
    decided = {*form.keys, *recipe.constraints, *recipe.values, *recipe.omit}
    if not form.is_read:
        decided |= {*recipe.sources, *world.graph.sources(operation)}
    for place, field in form.fields.items():
        if place in decided or place[0] not in ("path", "query", "body") or field.schema.enum:
            continue
        is_data = place[0] != "path" and field.is_scalar and not (field.looks_like_id or field.is_precondition)
        if form.is_read or is_data or _is_new_key(world, form, field):
            yield field
    if whole := bare_body(form):
        yield whole


def _is_new_key(world: World, form: Form, field: Field) -> bool:
    """Whether the client chooses the address of a new record with it."""
    if field.place[0] != "path":
        return form.home is not None and field.name in form.home.variables[-1:] and not field.looks_like_id
    made = [slot for slot in world.graph.slots[form.operation] if slot.resource is form.creates]
    return any(field.name in slot.variables for slot in made)


def _loads(world: World, form: Form, field: Field) -> dict[str, Hostile]:
    """The first value of each sort. Those that the schema rules out are left to fuzzing, except for null."""
    location, schema = field.place[0], field.schema
    if not form.is_read and _is_new_key(world, form, field):
        offered = new_keys(world.rng) if schema.type == "string" else []
    elif schema.type == "string" and template_for(field.name, schema) and not form.is_read:
        offered = []
    else:
        offered = hostile_values(schema, field.name, location, field.required, world.rng)
    loads: dict[str, Hostile] = {}
    for hostile in offered:
        if hostile.sort == "null":
            fits = not field.required and form.operation.body is not None and is_json(form.operation.body.type)
        elif hostile.sort == "nul":  # its value is an expression
            fits = schema.accepts("abcdef\0")
        elif hostile.sort == "empty":  # it leads to another route, or takes up a name that can be had only once
            fits = schema.accepts(hostile.value) and location != "path" and not is_identifying(field.name, schema)
        else:
            fits = schema.accepts(plain(hostile.value))
        if fits:
            loads.setdefault(hostile.sort, hostile)
    return loads


def _salvo(world: World, intent: Intent, salvo: dict[Field, Hostile]) -> Episode[None]:
    subject = world.subject_of(intent)
    fields = [field for field in salvo if not (subject and world.client.is_key(subject.instance, field))]
    if is_too_slow(world, intent.operation):
        fields = [field for field in fields if not salvo[field].is_huge]
    groups = deque([fields] if fields else [])
    for _ in range(_MAX_SHOTS):
        if not groups:
            return
        group = groups.popleft()
        move = yield from _shoot(world, intent, {field.place: salvo[field].value for field in group})
        if move is None:
            return
        if move.outcome.vetoed or move.outcome.status in (400, 422):
            groups += _what_it_hides(group, move)


def _what_it_hides(group: list[Field], refused: Move) -> list[list[Field]]:
    """The inputs that the refusal does not name; or, if that tells nothing, each half."""
    blamed = refusal_of(refused.outcome, group).blamed
    rest = [field for field in group if field.place not in blamed]
    if blamed or len(group) == 1:
        return [rest] if blamed and rest else []
    return [group[: len(group) // 2], group[len(group) // 2 :]]


def _shoot(world: World, intent: Intent, values: dict[Place, Any]) -> Episode[Move | None]:
    if world.forms.of(intent.operation).is_read:  # so that no value is first fetched from a list
        intent = replace(intent, values=intent.values | values)
    draft = yield from world.draft(intent, "odd")
    if draft is None:
        return None
    draft.update(values)
    move = yield from world.send(intent, draft)
    move.idle = True
    note_slowness(world, move)
    return move
