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
from restwright.words import mentions, noun, snake, vocabulary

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
                f"{a(resource).capitalize()} makes only allowed changes of {name}, walk {walk + 1}",
                _walk(client, chart),
                resource,
                1 if walk < 5 else 3,
            )
        yield Case(
            f"{a(resource).capitalize()} cannot be deleted where that is ruled out",
            _undeletable(client, chart),
            resource,
            3,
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
    values = {move.field.place: move.target} if move.field else {}
    return client.draft(move.operation, instance, values, recipe=client.without_preludes(move.operation))


def _go_to(client: Client, chart: Chart, state: str) -> Episode[tuple[Instance, View] | None]:
    """A new record taken along the route to a state, and a view of it that has not been sent."""
    if (instance := (yield from client.create(chart.resource))) is None:
        return None
    for move in chart.routes[state]:
        if draft := (yield from _draft(client, move, instance)):
            instance.after.append((yield draft.step).name)
    seen = yield from view(client, instance, stem="before")
    return (instance, seen) if seen else None


def _undeletable(client: Client, chart: Chart) -> Episode[None]:
    delete = chart.resource.delete
    for state in list(chart.routes):
        if (
            delete
            and _ban(client, chart, state, Move(delete))
            and (arrived := (yield from _go_to(client, chart, state)))
        ):
            yield arrived[1].step
            if draft := (yield from client.draft(delete, arrived[0])):
                _expect_ban(client, chart, draft, arrived[1], state)
                yield draft.step


def _walk(client: Client, chart: Chart) -> Episode[None]:
    """Take one record to a state that has untried moves, and go on from there as far as there are any."""
    start = next((state for state in chart.routes if chart.untried(state)), None)
    if start is None or (arrived := (yield from _go_to(client, chart, start))) is None:
        return
    (instance, before), route = arrived, list(chart.routes[start])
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
            before = (yield from _look_around(client, chart, instance, before, reached)) or before
            reached = (yield before.step).value(at(before.record, [chart.field]))
        state = reached
    if chart.resource.delete and isinstance(state, str):
        yield from remove_and_verify(
            client, instance, [before], lambda draft: _expect_ban(client, chart, draft, before, state)
        )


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
    what = f"A move to {move.target}" if move.target else f"`{verb}`"
    control = f"{then} == {state!r} and {step}.status < 500"
    banned = f"{what} succeeds on {a(chart.resource)} that is {state}."
    ban = _ban(client, chart, state, move)
    # Answering a repeat with a harmless 200 is common, whatever the prose says, unless a refusal is documented for it.
    harmless = chart.routes.get(state, [])[-1:] == [move] and not quote(
        r"already|not |twice|again", *refusals(move.operation)
    )
    if ban and not harmless:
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
        answered = client.memory.traits[chart.resource].in_answer(step, chart.field)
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
        if ban and harmless:
            claim = f"changed({after.record}, {before.record}, {volatile(client, chart.resource)!r}) == []"
            expect(
                after.step,
                "forbidden-transition",
                claim,
                banned,
                given=f"{control} and {shown}",
                ground="prose",
                blame=move.operation,
                field=f"when {state}",
                quote=ban,
            )
        elif not ban and not move.target and state.lower() in _FINAL and not mentions(verb, _REVIVES):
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


def _expect_ban(client: Client, chart: Chart, draft: Draft, before: View, state: str) -> None:
    """An update or a removal may be ruled out in a state too."""
    if ban := _ban(client, chart, state, Move(draft.operation)):
        verb = "deleted" if draft.operation is chart.resource.delete else "changed"
        summary = f"{a(chart.resource).capitalize()} that is {state} can still be {verb}."
        control = f"{at(before.record, [chart.field])} == {state!r} and {draft.name}.status < 500"
        expect(
            draft.step,
            "forbidden-transition",
            f"{draft.name}.refused",
            summary,
            given=control,
            ground="prose",
            field=f"when {state}",
            quote=ban,
        )


def _look_around(client: Client, chart: Chart, instance: Instance, before: View, state: str) -> Episode[View | None]:
    """Read whatever shows the record in its new state, and update it. Returns the next view of it, not yet sent."""
    resource = chart.resource
    reads = [resource.listing, *resource.views[:3], *(resource.parent.views[:3] if resource.parent else [])]
    for operation in filter(client.works, reads):
        yield from client.call(operation, instance)
    update = next((op for op in resource.updates if op.method == "PATCH" and client.works(op)), None)
    draft = update and (yield from client.draft(update, instance))
    if not draft or chart.field in str(draft.step.body):
        return (yield from view(client, instance, stem="before"))
    _expect_ban(client, chart, draft, before, state)
    instance.after += [draft.name] * (yield draft.step).ok
    if after := (yield from view(client, instance, stem="before")):
        now, then = (at(seen.record, [chart.field]) for seen in (after, before))
        # An edit may well send a record back for approval, so this is only asked.
        summary = f"An update that did not mention {chart.field} changed it."
        expect(
            after.step,
            "update-clobbers",
            f"{now} == {then}",
            summary,
            given=f"{draft.name}.ok and {after.shows}",
            ground="guess",
            blame=update,
            field=chart.field,
        )
    return after
