"""The linker: confirms which operations that read alike really bear on each other."""

import asyncio

from pydantic import Field

from restwright.agents.answers import Answer
from restwright.agents.briefing import one_line
from restwright.agents.gateway import Gateway
from restwright.agents.relations import Relations
from restwright.discovery import Graph

_PAIRS_A_CALL, _MAX_CALLS = 20, 5


class Links(Answer):
    related: list[int] = Field(max_length=_PAIRS_A_CALL)


async def relate(gateway: Gateway, graph: Graph) -> Relations:
    relations = Relations(graph)
    pairs = relations.candidates(await gateway.embed(relations.texts()))
    pairs = pairs[: _PAIRS_A_CALL * min(_MAX_CALLS, 1 + len(graph.operations) // _PAIRS_A_CALL)]

    async def confirm(batch: list[tuple[str, str]]) -> list[tuple[str, str]]:
        names = dict.fromkeys(name for pair in batch for name in pair)
        inputs = {
            "operations": [f"{name}: {one_line(graph.operations[name].prose, 160)}" for name in names],
            "pairs": [f"{number}. {one} and {other}" for number, (one, other) in enumerate(batch, 1)],
        }
        links = await gateway.ask("linker", Links, inputs)
        return [pair for number, pair in enumerate(batch, 1) if links and number in links.related]

    batches = [pairs[start : start + _PAIRS_A_CALL] for start in range(0, len(pairs), _PAIRS_A_CALL)]
    for confirmed in await asyncio.gather(*map(confirm, batches)):
        for one, other in confirmed:
            relations.join(one, other)
    return relations
