"""A record's states: every action is tried in every state that can be reached."""

from collections.abc import Iterator
from dataclasses import dataclass

from restwright.discovery import Client, Draft, Field, Instance, Resource
from restwright.discovery.views import View, kinds, view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import remove_and_verify
from restwright.probes.phrases import quote, refusals
from restwright.probes.transitions import States
from restwright.probes.writing import STATE_WORDS, record_schema, volatile
from restwright.runner import Episode
from restwright.scenario import at
from restwright.spec import Operation
from restwright.words import mentions, noun, snake, vocabulary, words

_MAX_MOVES = 8
_MAX_WALKS = 10
_FINAL = vocabulary("cancelled canceled refunded returned rejected expired voided")
_REVIVES = vocabulary(
    "reopen restore retry resume reactivate reinstate resubmit revert undo rerun restart refund archive delete"
)


@dataclass(frozen=True)
class Move:
    operation: Operation
    field: Field | None = None  # the input that names the target state
    target: str = ""


@dataclass
class Chart:
    """What the walks over one resource have found so far."""

    resource: Resource
    field: str
    names: list[str]
    moves: list[Move]
    routes: dict[str, list[Move]]  # how to get a new record into each state
    tried: set[tuple[str, Move]]

    def untried(self, state: str) -> list[Move]:
        return [move for move in self.moves if (state, move) not in self.tried]


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    traits = client.memory.traits[resource]
    if not kinds(traits):
        return
    name = next(
        (key for key, value in traits.sample.items() if snake(key) in STATE_WORDS and isinstance(value, str)), None
    )
    if name and (moves := list(_moves(client, resource))[:_MAX_MOVES]):
        names = [str(member) for member in record_schema(client, resource).at((name,)).enum]
        chart = Chart(resource, name, names, moves, {traits.sample[name]: []}, set())
        for walk in range(_MAX_WALKS):
            yield Case(
                f"{a(resource).capitalize()} moves between its states as it should, walk {walk + 1}",
                _walk(client, chart),
                resource,
                1 if walk < 5 else 3,
            )
    for closing in filter(client.works, [resource.delete, *resource.actions]):
        if closing and (
            closing is resource.delete
            or mentions(client.graph.shapes[closing][-1], {"archive", "close", "lock", "freeze"})
        ):
            yield Case(
                f"After {closing.name}, documented refusals hold", _closed(client, resource, closing), resource, 2
            )
    for action, inverse in _inverse_pairs(client, resource):
        yield Case(
            f"{inverse.name} undoes {action.name}", _there_and_back(client, resource, action, inverse), resource, 2
        )


def _moves(client: Client, resource: Resource) -> Iterator[Move]:
    for operation in [*resource.actions, *resource.updates[:1]]:
        chooser = next(
            (
                f
                for f in client.graph.fields(operation)
                if f.in_body and f.schema.enum and mentions(f.name, STATE_WORDS | {"to"})
            ),
            None,
        )
        verb = client.graph.shapes[operation][-1]
        if chooser and client.works(operation):
            yield from (Move(operation, chooser, str(member)) for member in chooser.schema.enum)
        elif (
            operation in resource.actions
            and operation.method != "DELETE"
            and noun(verb) == snake(verb)
            and client.works(operation)
        ):
            yield Move(operation)


def _draft(client: Client, move: Move, instance: Instance) -> Episode[Draft | None]:
    recipe = client.memory.recipes[move.operation].copy(before=())
    return (
        yield from client.draft(
            move.operation, instance, {move.field.place: move.target} if move.field else {}, recipe=recipe
        )
    )


def _walk(client: Client, chart: Chart) -> Episode[None]:
    """Take one record to a state that has untried moves, and go on from there as far as there are any."""
    start = next((state for state in chart.routes if chart.untried(state)), None)
    if start is None or (instance := (yield from client.create(chart.resource))) is None:
        return
    route = list(chart.routes[start])
    for move in route:
        if draft := (yield from _draft(client, move, instance)):
            instance.after.append((yield draft.step).name)
    if (before := (yield from view(client, instance, stem="before"))) is None:
        return
    state = (yield before.step).value(at(before.record, [chart.field]))
    if state != start:  # the route does not lead there every time
        chart.tried |= {(start, move) for move in chart.moves}
    while isinstance(state, str) and (moves := chart.untried(state)):
        move = max(moves, key=lambda move: bool(_ban(client, chart, str(state), move)))
        chart.tried.add((state, move))
        if (after := (yield from _try(client, chart, instance, before, state, move))) is None:
            return
        before, reached = after
        route += [move] * (reached != state)
        if isinstance(reached, str) and reached not in chart.routes and len(chart.routes) < _MAX_MOVES:
            chart.routes[reached] = list(route)
            yield from _look_around(client, instance)
            before = (yield from view(client, instance, stem="before")) or before
            reached = (yield before.step).value(at(before.record, [chart.field]))
        state = reached
    if chart.resource.delete:
        yield from remove_and_verify(client, instance, [before])


def _ban(client: Client, chart: Chart, state: str, move: Move) -> str:
    states = States(list(dict.fromkeys([*chart.names, *chart.routes, *filter(None, (m.target for m in chart.moves))])))
    if move.field is None:
        return states.forbids(move.operation, state)
    about_field = record_schema(client, chart.resource).at((chart.field,)).description
    return states.forbids_move(
        "\n\n".join((move.operation.prose, move.field.description, about_field)), state, move.target
    )


def _try(
    client: Client, chart: Chart, instance: Instance, before: View, state: str, move: Move
) -> Episode[tuple[View, object] | None]:
    if (draft := (yield from _draft(client, move, instance))) is None:
        return None
    label, step, then = chart.resource.label, draft.name, at(before.record, [chart.field])
    verb = client.graph.shapes[move.operation][-1]
    what = f"be moved to {move.target}" if move.target else f"take the action {verb}"
    control = f"{then} == {state!r} and {step}.status < 500"
    banned = f"{a(chart.resource).capitalize()} that is {state} can still {what}."
    if ban := _ban(client, chart, state, move):
        expect(
            draft.step,
            "forbidden-transition",
            f"{step}.refused",
            banned,
            given=control,
            ground="prose",
            field=f"when {state}",
            quote=ban,
        )
    outcome = yield draft.step
    instance.after += [step] * outcome.ok
    if (after := (yield from view(client, instance, stem="after"))) is None:
        return None
    now, shown = at(after.record, [chart.field]), f"{before.shows} and {after.shows}"
    if outcome.refused:
        claim = f"changed({after.record}, {before.record}, {volatile(client, chart.resource)!r}) == []"
        expect(
            after.step,
            "refused-write-applied",
            claim,
            "A refused request still changed the record.",
            given=f"{step}.refused and {shown}",
            blame=move.operation,
        )
    elif outcome.status != 202:
        answered = at(f"{step}.body", (*(client.memory.traits[chart.resource].envelope or ()), chart.field))
        promised = (
            answered
            if outcome.value(answered) in (*chart.names, *chart.routes, move.target)
            else repr(move.target)
            if move.target
            else ""
        )
        if promised:
            summary = f"The {label}'s new {chart.field} does not read back."
            expect(
                after.step,
                "lost-write",
                f"same({now}, {promised})",
                summary,
                given=f"{step}.ok and {shown}",
                blame=move.operation,
                field=chart.field,
            )
        if not ban and not move.target and state.lower() in _FINAL and not mentions(verb, _REVIVES):
            expect(
                after.step,
                "forbidden-transition",
                f"{now} == {then}",
                banned,
                given=f"{control} and {shown}",
                ground="guess",
                blame=move.operation,
                field=f"when {state}",
            )
    return after, (yield after.step).value(now)


def _look_around(client: Client, instance: Instance) -> Episode[None]:
    """Read whatever shows the record in its new state, and update it, for the checks that see every exchange."""
    resource = instance.resource
    reads = [resource.listing, *resource.views[:3], *(resource.parent.views[:3] if resource.parent else [])]
    for operation in filter(client.works, [*reads, *resource.updates[:1]]):
        if operation and not any(mentions(f.name, STATE_WORDS) and f.required for f in client.graph.fields(operation)):
            yield from client.call(operation, instance)


def _closed(client: Client, resource: Resource, closing: Operation) -> Episode[None]:
    """A record that is archived or closed refuses the writes that are documented to fail for that reason."""
    writes = [
        *resource.updates,
        *resource.actions,
        *(c for child in client.graph.children(resource) for c in child.creators[:1]),
    ]
    writes = [
        op
        for op in writes
        if op is not closing and client.works(op) and quote(r"\b(is|was|been) \w+ed\b", *refusals(op))
    ]
    instance = (yield from client.create(resource)) if writes else None
    if not instance or (before := (yield from view(client, instance, stem="before"))) is None:
        return
    old = (yield before.step).value(before.record)
    yield from client.call(closing, instance)
    if (after := (yield from view(client, instance, stem="closed"))) is None:
        return
    new = (yield after.step).value(after.record)
    for key, value in new.items() if isinstance(new, dict) and isinstance(old, dict) and after.kind == "item" else ():
        word = (
            words(key)[-1] if value is True else value if isinstance(value, str) and snake(key) in STATE_WORDS else ""
        )
        for operation in writes if word.isalpha() and value != old.get(key) else ():
            ban = quote(rf"\b{resource.label} (is|was|has been) {word}\b", *refusals(operation))
            if ban and (draft := (yield from client.draft(operation, instance))):
                control = f"{at(after.record, [key])} == {value!r} and {draft.name}.status < 500"
                expect(
                    draft.step,
                    "forbidden-transition",
                    f"{draft.name}.refused",
                    f"{a(resource).capitalize()} that is {word} still takes this write.",
                    given=control,
                    ground="prose",
                    field=f"when {word}",
                    quote=ban,
                )
                yield draft.step


def _inverse_pairs(client: Client, resource: Resource) -> Iterator[tuple[Operation, Operation]]:
    opposites = {
        "enable": "disable",
        "activate": "deactivate",
        "pause": "resume",
        "close": "reopen",
        "archive": "restore",
    }
    actions = {(client.graph.shapes[op][-1], op.method == "DELETE"): op for op in resource.actions if client.works(op)}
    for (verb, deletes), action in actions.items():
        candidates = ((f"un{verb}", False), (opposites.get(verb, ""), False), (verb, True))
        if (
            not deletes
            and not action.body_required
            and (inverse := next(filter(None, map(actions.get, candidates)), None))
        ):
            yield action, inverse


def _there_and_back(client: Client, resource: Resource, action: Operation, inverse: Operation) -> Episode[None]:
    if (instance := (yield from client.create(resource))) is None:
        return
    looks: list[tuple[View, dict[str, object]]] = []
    for operation in (None, action, inverse):
        if operation:
            draft = yield from _draft(client, Move(operation), instance)
            if not draft or not (yield draft.step).ok:
                return
            instance.after.append(draft.name)
        if (seen := (yield from view(client, instance))) is None:
            return
        for key, value in looks[0][1].items() if operation is inverse else ():
            if (
                isinstance(value, bool | int)
                and looks[1][1].get(key) != value
                and key not in volatile(client, resource)
            ):
                then = at(looks[0][0].record, [key])
                control = f"{instance.after[-1]}.ok and {seen.shows} and {at(looks[1][0].record, [key])} != {then}"
                summary = f"Undoing the action does not restore {key}."
                expect(
                    seen.step,
                    "not-restored",
                    f"{at(seen.record, [key])} == {then}",
                    summary,
                    given=control,
                    ground="consistency" if isinstance(value, bool) else "guess",
                    blame=inverse,
                    field=key,
                )
        if not isinstance(record := (yield seen.step).value(seen.record), dict):
            return
        looks.append((seen, record))
