"""Writes that go through in a state that should rule them out, by the document or by what their siblings do."""

from dataclasses import replace

from restwright.discovery import Resource
from restwright.explorer.accusing import accuse
from restwright.explorer.forms import Form
from restwright.explorer.intents import parts
from restwright.explorer.judges.change import Change, amount
from restwright.explorer.judges.states import State, named_states, rival_words
from restwright.explorer.records import Look, Move, Record
from restwright.explorer.variants import is_numeric
from restwright.explorer.world import World
from restwright.readers import effects, restrictions, terms
from restwright.readers.prose import names
from restwright.readers.prose.states import States

_MAX_MESSAGES = 8
_CONFLICTS = (409, 423)
_REFUSALS = (400, 403, 422, *_CONFLICTS)


def judge_states(world: World, move: Move, before: dict[Record, Look], changes: list[Change]) -> None:
    """`before` has the records that the write concerned, as they were."""
    is_effective = move.made is not None or any(change.has_effect for change in changes)
    for record, look in before.items():
        for state in named_states(world, record.resource, look.data) if record in move.named else ():
            if move.outcome.ok:
                world.experience.count("accepted in", move.operation, state)
            elif _is_refused_for(move, state):
                world.experience.count("refused in", move.operation, state)
                _note_message(world, move, state)
            if move.outcome.ok and is_effective and _judge_state(world, move, record, look, state, changes):
                return


def _is_refused_for(move: Move, state: State) -> bool:
    exchange = move.outcome.exchange
    if exchange is None or exchange.status not in _REFUSALS:
        return False
    return exchange.status in _CONFLICTS or state.word.lower() in exchange.text.lower()


def _note_message(world: World, move: Move, state: State) -> None:
    """A refusal that speaks of states is as good as a description."""
    words = rival_words(world, state)
    messages = world.experience.notes.setdefault(("messages", move.operation, state.resource, state.field), {})
    for _, text in parts(move.outcome.body):
        is_sentence = isinstance(text, str) and " " in text and len(text) < 200 and len(messages) < _MAX_MESSAGES
        if is_sentence and restrictions.rules_out(text, state.word, words):
            messages[state.word] = text


def _refusal_against(world: World, form: Form, state: State) -> str:
    """An earlier refusal of this operation that rules out the state, and allows another in which it did succeed."""
    messages = world.experience.notes.get(("messages", form.operation, state.resource, state.field))
    has_two = sum(kind is state.resource for kind in [*form.path, *form.references.values()]) > 1
    if (
        not messages
        or form.is_update
        or has_two
        or any(f.schema.enum and names.chooses_state(f.name) for f in form.data)
    ):
        return ""
    words = rival_words(world, state)
    accepted = [
        word for word in words if world.experience.times("accepted in", form.operation, replace(state, word=word))
    ]
    for message in messages.values():
        allowed = [word for word in accepted if not restrictions.rules_out(message, word, words)]
        if allowed and state.word not in allowed:
            return str(message)
    return ""


def _judge_state(world: World, move: Move, record: Record, look: Look, state: State, changes: list[Change]) -> bool:
    form = world.forms.of(move.operation)
    own = next((change for change in changes if change.record is record), None)
    sentence = _ban(world, form, move, state) or _ban_of_an_input(world, form, own, state)
    message = "" if sentence else _refusal_against(world, form, state)
    sibling = _stricter_sibling(world, form, move, state) or (own and _stricter_way(world, form, own, state))
    if not (sentence or message or sibling or _disturbs_the_retired(form, move, record, state, changes)):
        return False
    reason = f", for which {sibling.operation.name} is refused" if sibling and not sentence else ""
    reason = f", although it is refused at other times with “{message}”" if message else reason
    return accuse(
        world,
        "forbidden-transition",
        f"not {move.name}.ok",
        f"It succeeds when the {record.resource.label} is {state.word}{reason}.",
        given=f"{look.shows} and {state.holds_in(look)}",
        ground="guess",
        blame=move.operation,
        field=state.word,
        quote=sentence,
        cause=move.operation.name,
    )


def _ban(world: World, form: Form, move: Move, state: State) -> str:
    """The sentence that rules out the move in this state, or nothing."""
    words = rival_words(world, state)
    target = next((value for value in move.body.values() if isinstance(value, str) and value in words), "")
    key = ("ban", move.operation, state, target, len(words))
    if key not in world.experience.notes:
        world.experience.notes[key] = _read_ban(world, form, state, words, target)
    sentence: str = world.experience.notes[key]
    if not sentence or not form.is_update:
        return sentence
    # A sentence that names some of the inputs restricts only those, and no lock holds against unlocking.
    inputs = [field.name for field in form.fields.values() if field.in_body and not names.is_state(field.name)]
    limited = [name for name in inputs if restrictions.names_input(sentence, name) and name != state.field]
    is_unlocking = state.field in move.body and not target
    return "" if is_unlocking or (limited and move.body.keys().isdisjoint(limited)) else sentence


def _ban_of_an_input(world: World, form: Form, change: Change | None, state: State) -> str:
    """As in "Can only be changed while the bill is a draft"."""
    changed = [
        field for field in form.data if change and field.name in change.fields and field.name in change.move.body
    ]
    for field in changed if form.is_update else ():
        if field.name != state.field and restrictions.speaks_of_editing(field.description):
            return restrictions.ban_in(field.description, state.word, rival_words(world, state))
    return ""


def _read_ban(world: World, form: Form, state: State, words: tuple[str, ...], target: str) -> str:
    operation, resource = form.operation, state.resource
    schema = world.schema_of(resource)
    described = [schema.description, schema.at((state.field,)).description]
    is_subject = resource is form.subject
    if target and is_subject:
        about = [field.description for field in form.fields.values() if field.schema.enum]
        return States(list(words)).forbids_move("\n\n".join([operation.prose, *about, *described]), state.word, target)
    if effects.is_harmless_to_repeat(operation):
        return ""
    others = [kind for kind in [*form.needs, *form.path, form.creates] if kind and kind is not resource]
    is_ambiguous = any(_may_be_in(world, kind, words) for kind in others)
    sentence = restrictions.own_ban(operation, state.word, words, resource.label.split()[-1] if is_ambiguous else "")
    edits_a_part = resource in form.path and form.home is not resource and not form.is_action
    if sentence or not (is_subject or edits_a_part or form.creates):
        return sentence
    neighbours = [other.operation.prose for other in world.forms.about(resource) if other.subject is resource]
    cues = restrictions.cues_of(operation, form.is_update, form.is_deletion and is_subject)
    return restrictions.ban_elsewhere([*described, *neighbours, world.client.description], state.word, cues)


def _may_be_in(world: World, resource: Resource, words: tuple[str, ...]) -> bool:
    if resource not in world.client.memory.traits:
        return False
    properties = world.schema_of(resource).properties.values()
    return any(member in words for schema in properties for member in schema.enum)


def _is_locked(world: World, form: Form, state: State) -> bool:
    times = world.experience.times
    return bool(times("refused in", form.operation, state)) and not times("accepted in", form.operation, state)


def _stricter_sibling(world: World, form: Form, move: Move, state: State) -> Form | None:
    """All other ways of editing the same kind of record are refused in this state."""
    if form.home is None or form.is_action or any(map(names.restricts, move.body)):
        return None
    edits = [other for other in world.forms.about(form.home) if other.home is form.home and other is not form]
    edits = [other for other in edits if not (other.is_read or other.is_action)]
    if form.home is state.resource:
        siblings = [other for other in edits if other.is_update and form.is_update]
    elif state.resource in form.path:
        siblings = [other for other in edits if state.resource in other.path]
    else:  # it is named by an input: an update that names it is like a creation that does
        siblings = [other for other in edits if other.creates and state.resource in other.needs]
        return next((other for other in siblings if _is_locked(world, other, state)), None)
    if not siblings or not all(_is_locked(world, other, state) for other in siblings):
        return None
    # That nothing can be added does not mean that nothing can be changed or taken away.
    is_alike = siblings[0].is_update == form.is_update and siblings[0].creates is form.creates
    return siblings[0] if is_alike or len(siblings) > 1 else None


def _stricter_way(world: World, form: Form, change: Change, state: State) -> Form | None:
    """An update or a batch makes the very move that the action for it refuses."""
    is_general = state.field in change.move.body or change.record is not change.move.subject
    if state.field not in change.fields or not is_general or form.creates or state.resource in form.path[:-1]:
        return None
    if form.home is not state.resource:
        return None
    reached = [new for new in named_states(world, state.resource, change.after.data) if new.field == state.field]
    actions = [other for other in world.forms.about(state.resource) if other.is_action and other is not form]
    leading = [
        other for other in actions if reached and world.experience.times("leads to", other.operation, reached[0])
    ]
    return leading[0] if leading and all(_is_locked(world, other, state) for other in leading) else None


def _disturbs_the_retired(form: Form, move: Move, record: Record, state: State, changes: list[Change]) -> bool:
    """It moves a cancelled record on, changes its amounts or builds on it, and it does document a refusal."""
    if not terms.is_retired(state.word) or effects.is_aftercare(move.operation) or form.is_deletion or form.is_update:
        return False
    if not any(code in move.operation.responses for code in ("409", "422", "423")):
        return False
    if any(field.schema.enum and names.chooses_state(field.name) for field in form.data):
        return False
    if form.creates:
        is_needed = record.number in move.intent.path or any(link.input.required for _, link in move.intent.links())
        return is_needed and effects.refuses_for_the_state_of(move.operation, record.resource.label)
    moved = [name for change in changes for name in change.fields if name == state.field or amount(change.new(name))]
    return record is move.subject and bool(moved)


def judge_repeat(world: World, move: Move, changes: list[Change]) -> None:
    """An action that brings a record into a state has nothing left to do in that state."""
    form = world.forms.of(move.operation)
    own = next((change for change in changes if change.record is move.subject), None)
    if own is None or own.before is None or form.is_update:
        return
    takes_amount = any(is_numeric(part.schema) for field in form.data for part in (field, *field.parts))
    for state in named_states(world, own.record.resource, own.after.data):
        if state.field in own.fields:
            world.experience.count("leads to", move.operation, state)
        elif world.experience.times("leads to", move.operation, state) and not takes_amount:
            _judge_second_effect(world, own, state, changes)


def _judge_second_effect(world: World, own: Change, state: State, changes: list[Change]) -> None:
    if own.before is None or any(map(names.is_state, own.fields)):
        return
    for change in changes:
        moved = [name for name in change.fields if amount(change.new(name)) is not None and terms.is_supply(name)]
        if moved:
            accuse(
                world,
                "restored-twice",
                change.kept(moved[0]),
                f"Repeated when the {own.record.resource.label} is already {state.word}, "
                f"it changes the {change.record.resource.label}'s {moved[0]} again.",
                given=f"{own.move.name}.ok and {change.both_show} and {state.holds_in(own.before)}",
                ground="guess",
                blame=own.move.operation,
                field=moved[0],
            )
