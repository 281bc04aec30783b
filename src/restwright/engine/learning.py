"""The facts that a session starts with, from a file and from recorded traffic, and those that it hands on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from restwright.coverage.har import read_har
from restwright.coverage.routing import Router
from restwright.discovery import Graph
from restwright.discovery.places import place_of
from restwright.facts import Facts
from restwright.facts.file import facts_from, read_entries
from restwright.readers import traffic
from restwright.scenario import Exchange
from restwright.spec import Operation


def load_facts(path: str | None) -> Facts:
    """A file that does not exist yet has none."""
    return facts_from(read_entries(Path(path)), path) if path and Path(path).exists() else Facts()


def learn_from_traffic(graph: Graph, path: str, base_paths: list[str]) -> str | None:
    """Propose a recipe for each recorded request. Returns a warning if none of them is of use."""
    exchanges = read_har(Path(path))
    routers = [Router(graph.operations.values(), base_path) for base_path in dict.fromkeys([*base_paths, ""])]
    recorded = max((list(_recorded(graph, router, exchanges)) for router in routers), key=len)

    def is_reference(operation: Operation, spelled: str) -> bool:
        place = place_of(spelled)
        if place[0] == "path":
            return any(place[1] in slot.variables and slot.resource.creators for slot in graph.slots[operation])
        return any(known[: len(place)] == place for known in graph.sources(operation))

    for fact in traffic.recipes(recorded, is_reference):
        graph.facts.add(fact)
    return None if recorded else f"No successful request in {path} matches an operation of the document."


def _recorded(graph: Graph, router: Router, exchanges: list[Exchange]) -> Iterator[traffic.Recorded]:
    for exchange in exchanges:
        match = router.match(exchange.method, exchange.url) if exchange.ok else None
        if match is None:
            continue
        operation, path = match
        query = dict(parse_qsl(urlsplit(exchange.url).query))
        documented = {name: value for name, value in query.items() if operation.parameter("query", name)}
        made = graph.creates.get(operation)
        yield traffic.Recorded(operation, path, documented, _body(exchange), exchange.body, made.kind if made else "")


def _body(exchange: Exchange) -> Any:
    text = (exchange.request_body or b"").decode(errors="replace")
    if "x-www-form-urlencoded" in exchange.request_headers.get("content-type", ""):
        return dict(parse_qsl(text))
    try:
        return json.loads(text)
    except ValueError:
        return None
