"""A record's states: every action is tried in every state that can be reached."""

from collections.abc import Iterator
from dataclasses import dataclass

from restwright.discovery import Client, Draft, Field, Instance, Resource
from restwright.discovery.views import View, kinds, view
from restwright.facts import Fact
from restwright.probes.case import Case, a, believe, expect
from restwright.probes.deletion import remove_and_verify
from restwright.probes.writing import record_schema, volatile
from restwright.readers.prose import names
from restwright.readers.prose.states import States, refuses_a_repeat
from restwright.runner import Episode, Outcome
from restwright.scenario import at
from restwright.spec import Operation
from restwright.words import noun, snake

_MAX_MOVES = 8
_MAX_WALKS = 10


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

    def state_in(self, seen: View) -> str:
        return at(seen.record, [self.field])


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    traits = client.memory.traits[resource]
    name = next((key for key, value in traits.sample.items() if names.is_the_state(key) and isinstance(value, str)), "")
    moves = list(_moves(client, resource))[:_MAX_MOVES]
    if not name or not moves or not kinds(traits):
        return
    states = [str(member) for member in record_schema(client, resource).at((name,)).enum]
    chart = Chart(resource, name, states, moves, {traits.sample[name]: []}, set())
    for walk in range(_MAX_WALKS):
        title = f"{a(resource).capitalize()} makes only allowed changes of {name}, walk {walk + 1}"
        yield Case(title, _walk(client, chart), resource, 1 if walk < 5 else 3)
    if resource.delete:
        title = f"{a(resource).capitalize()} cannot be deleted where that is ruled out"
        yield Case(title, _undeletable(client, chart, resource.delete), resource, 3)


def _moves(client: Client, resource: Resource) -> Iterator[Move]:
    for operation in filter(client.works, [*resource.actions, *resource.updates[:1]]):
        choosers = [
            f for f in client.graph.fields(operation) if f.in_body and f.schema.enum and names.chooses_state(f.name)
        ]
        verb = client.graph.shapes[operation][-1]
        if choosers:
            yield from (Move(operation, choosers[0], str(member)) for member in choosers[0].schema.enum)
        elif operation in resource.actions and operation.method != "DELETE" and noun(verb) == snake(verb):
            yield Move(operation)


def _draft(client: Client, move: Move, instance: Instance) -> Episode[Draft | None]:
    values = {move.field.place: move.target} if move.field else {}
    return client.draft(move.operation, instance, values, recipe=client.without_preludes(move.operation))


def _go_to(client: Client, chart: Chart, state: str) -> Episode[tuple[Instance, View] | None]:
    """A new record taken along the route to a state, and a view of it that has not been sent."""
    instance = yield from client.create(chart.resource)
    if instance is None:
        return None
    for move in chart.routes[state]:
        draft = yield from _draft(client, move, instance)
        if draft:
            yield draft.step
            instance.after.append(draft.name)
    seen = yield from view(client, instance, stem="before")
    return (instance, seen) if seen else None


def _undeletable(client: Client, chart: Chart, delete: Operation) -> Episode[None]:
    for state in list(chart.routes):
        arrived = (yield from _go_to(client, chart, state)) if _ban(client, chart, state, Move(delete)) else None
        if arrived is None:
            continue
        instance, before = arrived
        yield before.step
        draft = yield from client.draft(delete, instance)
        if draft:
            _expect_ban(client, chart, draft, before, state)
            yield draft.step


def _walk(client: Client, chart: Chart) -> Episode[None]:
    """Take one record to a state that has untried moves, and go on from there as far as there are any."""
    start = next((state for state in chart.routes if chart.untried(state)), None)
    arrived = None if start is None else (yield from _go_to(client, chart, start))
    if start is None or arrived is None:
        return
    instance, before = arrived
    route = list(chart.routes[start])
    state = (yield before.step).value(chart.state_in(before))
    if state != start:  # the route does not lead there every time
        chart.tried |= {(start, move) for move in chart.moves}
    while isinstance(state, str) and chart.untried(state):
        move = max(chart.untried(state), key=lambda move: bool(_ban(client, chart, str(state), move)))
        chart.tried.add((state, move))
        after = yield from _try(client, chart, instance, before, state, move)
        if after is None:
            return
        before = after
        reached = (yield after.step).value(chart.state_in(after))
        if reached != state:
            route.append(move)
        if isinstance(reached, str) and reached not in chart.routes and len(chart.routes) < _MAX_MOVES:
            chart.routes[reached] = list(route)
            edited = yield from _look_around(client, chart, instance, before, reached)
            if edited:
                before = edited
                reached = (yield edited.step).value(chart.state_in(edited))
        state = reached
    if isinstance(state, str):
        yield from remove_and_verify(
            client, instance, [before], lambda draft: _expect_ban(client, chart, draft, before, state)
        )


def _ban(client: Client, chart: Chart, state: str, move: Move) -> Fact | None:
    targets = [move.target for move in chart.moves if move.target]
    states = States(list(dict.fromkeys([*chart.names, *chart.routes, *targets])))
    if move.field is None:
        return believe(client, states.ban(move.operation, state))
    about_state = record_schema(client, chart.resource).at((chart.field,)).description
    about = f"{move.field.description}\n\n{about_state}"
    return believe(client, states.ban_of_move(move.operation, about, state, move.target))


def _try(
    client: Client, chart: Chart, instance: Instance, before: View, state: str, move: Move
) -> Episode[View | None]:
    """Make a move. Returns the view, not yet sent, that checks what it did."""
    draft = yield from _draft(client, move, instance)
    if draft is None:
        return None
    verb = client.graph.shapes[move.operation][-1]
    what = f"A move to {move.target}" if move.target else f"`{verb}`"
    summary = f"{what} succeeds on {a(chart.resource)} that is {state}."
    control = f"{chart.state_in(before)} == {state!r} and {draft.name}.status < 500"
    ban = _ban(client, chart, state, move)
    # Answering a repeat with a harmless 200 is common, whatever the prose says, unless a refusal is documented for it.
    may_be_harmless = chart.routes.get(state, [])[-1:] == [move] and not refuses_a_repeat(move.operation)
    if ban and not may_be_harmless:
        claim = f"{draft.name}.refused"
        expect(draft.step, "forbidden-transition", claim, summary, given=control, field=f"when {state}", fact=ban)
    outcome = yield draft.step
    if outcome.ok:
        instance.after.append(draft.name)
    after = yield from view(client, instance, stem="after")
    if after is None or outcome.status == 202:
        return after
    shown = f"{before.shows} and {after.shows}"
    unchanged = f"changed({after.record}, {before.record}, {volatile(client, chart.resource)!r}) == []"
    if outcome.refused:
        summary = "A refused request still changed the record."
        control = f"{draft.name}.refused and {shown}"
        expect(after.step, "refused-write-applied", unchanged, summary, given=control, blame=move.operation)
        return after
    _expect_new_state(client, chart, move, outcome, after, shown)
    leaves_a_final_state = not ban and not move.target and names.is_final(state) and not names.revives(verb)
    if (ban and may_be_harmless) or leaves_a_final_state:
        expect(
            after.step,
            "forbidden-transition",
            unchanged if ban else f"{chart.state_in(after)} == {chart.state_in(before)}",
            summary,
            given=f"{control} and {shown}",
            ground="prose" if ban else "guess",
            blame=move.operation,
            field=f"when {state}",
            fact=ban,
        )
    return after


def _expect_new_state(client: Client, chart: Chart, move: Move, outcome: Outcome, after: View, shown: str) -> None:
    promised = client.memory.traits[chart.resource].in_answer(outcome.name, chart.field)
    if outcome.value(promised) not in (*chart.names, *chart.routes, move.target):
        if not move.target:
            return
        promised = repr(move.target)
    expect(
        after.step,
        "lost-write",
        f"same({chart.state_in(after)}, {promised})",
        f"The {chart.resource.label}'s new {chart.field} does not read back.",
        given=f"{outcome.name}.ok and {shown}",
        blame=move.operation,
        field=chart.field,
    )


def _expect_ban(client: Client, chart: Chart, draft: Draft, before: View, state: str) -> None:
    """An update or a removal may be ruled out in a state too."""
    ban = _ban(client, chart, state, Move(draft.operation))
    if ban is None:
        return
    verb = "deleted" if draft.operation is chart.resource.delete else "changed"
    expect(
        draft.step,
        "forbidden-transition",
        f"{draft.name}.refused",
        f"{a(chart.resource).capitalize()} that is {state} can still be {verb}.",
        given=f"{chart.state_in(before)} == {state!r} and {draft.name}.status < 500",
        field=f"when {state}",
        fact=ban,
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
    outcome = yield draft.step
    if outcome.ok:
        instance.after.append(draft.name)
    after = yield from view(client, instance, stem="before")
    if after:
        expect(
            after.step,
            "update-clobbers",
            f"{chart.state_in(after)} == {chart.state_in(before)}",
            f"An update that did not mention {chart.field} changed it.",
            given=f"{draft.name}.ok and {after.shows}",
            ground="guess",  # an edit may well send a record back for approval
            blame=update,
            field=chart.field,
        )
    return after
