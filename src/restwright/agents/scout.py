"""The scout: proposes inputs for the operations that the built-in repair could not get a 2xx from."""

import asyncio
from collections import defaultdict
from typing import Any

from restwright.agents import vetting
from restwright.agents.answers import Answer
from restwright.agents.briefing import describe, introduce
from restwright.agents.gateway import Gateway
from restwright.agents.vetting import Value
from restwright.discovery.places import Place
from restwright.engine import schedule
from restwright.engine.rule_set_ups import unlock
from restwright.engine.session import Session
from restwright.scenario.sketch import Sketch
from restwright.spec import Operation

_ROUNDS, _MAX_OPERATIONS = 2, 12
_HOPEFUL = tuple(f"answered {status}" for status in (200, 400, 402, 404, 409, 412, 422, 500))


class Suggestion(Answer):
    reason: str = ""
    values: list[Value]


async def scout(gateway: Gateway, session: Session) -> None:
    tried: defaultdict[Operation, list[str]] = defaultdict(list)
    beyond_help: set[Operation] = set()
    for _ in range(_ROUNDS):
        stuck = [op for op in refused(session) if _has_open_inputs(session, op) and op not in beyond_help]
        del stuck[_MAX_OPERATIONS:]
        ideas = await asyncio.gather(*(_suggest(gateway, session, op, tried[op]) for op in stuck))
        unlocked = False
        for operation, values in zip(stuck, ideas, strict=True):
            if values:
                unlocked |= await unlock(session, [Sketch.of(operation.name, values)], "model")
            else:
                beyond_help.add(operation)
        if unlocked:  # a new kind of record opens up whatever needs one
            await schedule.catch_up(session)


def refused(session: Session) -> list[Operation]:
    """The unreached operations that other inputs or earlier steps may help. Nothing helps a login or a write mode."""
    client = session.client
    missed = [operation for operation in session.reach.order() if not client.works(operation)]
    return [op for op in missed if any(refusal.startswith(_HOPEFUL) for refusal in client.memory.failures[op])]


def _has_open_inputs(session: Session, operation: Operation) -> bool:
    return any(field.place not in _keys(session, operation) for field in session.graph.fields(operation))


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
