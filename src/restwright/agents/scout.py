"""The scout: proposes inputs for the operations that the built-in repair could not get a 2xx from."""

import asyncio
from typing import Any

from restwright.agents import vetting
from restwright.agents.answers import Answer
from restwright.agents.briefing import describe, introduce
from restwright.agents.gateway import Gateway
from restwright.agents.vetting import Value
from restwright.discovery.fields import Place
from restwright.engine.session import Session
from restwright.spec import Operation

_ROUNDS, _MAX_OPERATIONS, _TRIES = 2, 12, 2
_ABOUT_INPUTS = ("answered 400", "answered 404", "answered 409", "answered 422", "answered 500")


class Suggestion(Answer):
    reason: str = ""
    values: list[Value]


async def scout(gateway: Gateway, session: Session) -> list[str]:
    """The operations that succeed now and did not before."""
    client, reach = session.client, session.reach
    missed = [operation for operation in reach.order() if not client.works(operation)]
    tried: dict[Operation, list[str]] = {operation: [] for operation in missed}

    async def attempt(operation: Operation, values: dict[Place, Any] | None = None) -> bool:
        return await session.play(f"{operation.name} succeeds", reach.attempt(operation, _TRIES, values), "model")

    for _ in range(_ROUNDS):
        stuck = [op for op in missed if not client.works(op) and _is_about_inputs(session, op)][:_MAX_OPERATIONS]
        ideas = await asyncio.gather(*(_suggest(gateway, session, op, tried[op]) for op in stuck))
        if any([await attempt(operation, values) for operation, values in zip(stuck, ideas, strict=True) if values]):
            for operation in missed:  # a new kind of record opens up whatever needs one
                if not client.works(operation) and operation not in stuck:
                    await attempt(operation)
    return [operation.name for operation in missed if client.works(operation)]


def _is_about_inputs(session: Session, operation: Operation) -> bool:
    """A model can do nothing about a login, a write mode, or the state of a record."""
    open_inputs = [f for f in session.graph.fields(operation) if f.place not in _keys(session, operation)]
    refusals = session.client.memory.failures[operation]
    return bool(open_inputs) and any(refusal.startswith(_ABOUT_INPUTS) for refusal in refusals)


def _keys(session: Session, operation: Operation) -> set[Place]:
    """The inputs that name a record which the run can create. Those stay the client's business."""
    graph, creator = session.graph, session.client.creator
    path = {("path", name) for slot in graph.slots[operation] if creator(slot.resource) for name in slot.variables}
    return {*path, *(field.place for field, kind in graph.references(operation).items() if creator(kind))}


async def _suggest(gateway: Gateway, session: Session, operation: Operation, tried: list[str]) -> dict[Place, Any]:
    def read(answer: Suggestion) -> dict[Place, Any]:
        values = vetting.inputs(answer.values, session.graph.fields(operation), (), bool(operation.body))
        if objection := vetting.foreign_host(values.values(), {}):
            raise ValueError(objection)
        return {place: value for place, value in values.items() if place not in _keys(session, operation)}

    question = {"service": introduce(session.api), "operation": describe(session.graph, operation), "tried": tried}
    refusals = {"refusals": session.client.memory.failures[operation]}
    if (answer := await gateway.ask("scout", Suggestion, question | refusals, check=read, identity=question)) is None:
        return {}
    tried.append(", ".join(f"{value.name}: {value.value}" for value in answer.values))
    return read(answer)
