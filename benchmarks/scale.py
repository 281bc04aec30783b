"""How restwright's time and memory grow with ten times the operations or the requests, and what workers gain."""

import asyncio
import json
import sys
from itertools import count, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import jsonschema_rs
from aiohttp import web

from benchmarks import machine, proxy
from benchmarks.measure import Usage, measure, print_header, print_row, read_report

FIELDS = {
    "name": {"type": "string", "minLength": 1, "maxLength": 80},
    "note": {"type": "string", "maxLength": 200},
    "weight": {"type": "integer", "minimum": 0, "maximum": 1000},
    "visible": {"type": "boolean"},
    "colour": {"type": "string", "enum": ["red", "green", "blue"]},
}
CHANGE = {"type": "object", "properties": FIELDS, "additionalProperties": False}
NEW = CHANGE | {"required": ["name"]}
RECORD = {"type": "object", "properties": {"id": {"type": "integer"}, **FIELDS}, "required": ["id", "name"]}
_QUERY = {
    "colour": FIELDS["colour"],
    "offset": {"type": "integer", "minimum": 0},
    "limit": {"type": "integer", "minimum": 1},
}
_SLOW_SECONDS = 0.05  # that the service takes for each answer, where workers are measured
_NAMES = ["".join(letters) + "ets" for letters in product("bdfgklmnprstvz", "aeiou", "bdfgklmnprtvz")]


def _operation(status: int, returns: Any = None, takes: Any = None, **more: Any) -> dict[str, Any]:
    def content(schema: Any) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schema}}} if schema else {}

    responses = {str(status): {"description": "Done", **content(returns)}, "4XX": {"description": "Refused"}}
    return {"responses": responses, **({"requestBody": {"required": True, **content(takes)}} if takes else {}), **more}


def _key(name: str) -> dict[str, Any]:
    return {"name": name, "in": "path", "required": True, "schema": {"type": "integer"}}


def _paths(collection: str, key: str, outer_keys: list[str]) -> dict[str, Any]:
    """The six operations of one resource."""
    query = [{"name": name, "in": "query", "schema": schema} for name, schema in _QUERY.items()]
    return {
        collection: {
            "parameters": [*map(_key, outer_keys)],
            "get": _operation(200, {"type": "array", "items": RECORD}, parameters=query),
            "post": _operation(201, RECORD, NEW),
        },
        f"{collection}/{{{key}}}": {
            "parameters": [*map(_key, outer_keys), _key(key)],
            "get": _operation(200, RECORD),
            "put": _operation(200, RECORD, NEW),
            "patch": _operation(200, RECORD, CHANGE),
            "delete": _operation(204),
        },
    }


class Store:
    """A correct service with any number of resources. If it is `nested`, the first is the parent of all the others."""

    def __init__(self, resources: int, delay: float = 0.0, nested: bool = False) -> None:
        self._delay = delay
        names = _NAMES[:resources]
        self._children = names[1:] if nested else []
        self._tops = names[:1] if nested else names
        self._tables: dict[str, dict[str, Any]] = {f"/{name}": {} for name in self._tops}  # by the collection's path
        self._ids = count(1)
        self._new, self._change = jsonschema_rs.validator_for(NEW), jsonschema_rs.validator_for(CHANGE)
        self._query = jsonschema_rs.validator_for({"properties": _QUERY})

    def document(self) -> dict[str, Any]:
        paths = {}
        for name in self._tops:
            paths |= _paths(f"/{name}", "parentId" if self._children else "id", [])
        for name in self._children:
            paths |= _paths(f"/{self._tops[0]}/{{parentId}}/{name}", "id", ["parentId"])
        return {"openapi": "3.1.0", "info": {"title": "Store", "version": "1"}, "paths": paths}

    async def handle(self, request: web.BaseRequest) -> web.Response:
        await asyncio.sleep(self._delay)
        content = await request.read()
        is_item = request.path.count("/") % 2 == 0
        collection, key = request.path.rsplit("/", 1) if is_item else (request.path, "")
        table, method = self._tables.get(collection), request.method
        if table is None or (is_item and key not in table):
            return web.Response(status=404)
        if method not in (("GET", "PUT", "PATCH", "DELETE") if key else ("GET", "POST")):
            return web.Response(status=405)
        if method == "GET":
            return web.json_response(table[key]) if key else self._list(table, request)
        if method == "DELETE":
            del table[key]
            for child in self._below(collection, key):
                del self._tables[child]
            return web.Response(status=204)
        try:
            body = json.loads(content)
            (self._change if method == "PATCH" else self._new).validate(body)
        except ValueError:
            return web.Response(status=400)
        if method == "POST":
            key = str(next(self._ids))
            self._tables |= {child: {} for child in self._below(collection, key)}
        table[key] = (table[key] if method == "PATCH" else {"id": int(key)}) | body
        return web.json_response(table[key], status=201 if method == "POST" else 200)

    def _below(self, collection: str, key: str) -> list[str]:
        return [f"{collection}/{key}/{name}" for name in self._children] if collection.count("/") == 1 else []

    def _list(self, table: dict[str, Any], request: web.BaseRequest) -> web.Response:
        query: dict[str, Any] = {k: int(v) if v.isdecimal() else v for k, v in request.query.items()}
        if not self._query.is_valid(query):
            return web.Response(status=400)
        records = [record for record in table.values() if query.get("colour") in (None, record.get("colour"))]
        return web.json_response(records[query.get("offset", 0) :][: query.get("limit")])


def run_trial(store: Store, budget: int, workers: int = 1) -> tuple[dict[str, Any], Usage]:
    with TemporaryDirectory(prefix="restwright-bench-") as name, proxy.serving(store.handle) as origin:
        (Path(name) / "document.json").write_text(json.dumps(store.document()))
        options = f"--url {origin} --max-requests {budget} --workers {workers} --json report.json"
        usage = measure([sys.executable, "-m", "restwright", "run", "document.json", *options.split()], Path(name))
        return read_report(Path(name), usage), usage


@click.command()
@click.option("--resources", type=click.IntRange(1, len(_NAMES) // 10), default=10, show_default=True, help="At 1x.")
@click.option("--requests", type=click.IntRange(100), default=3000, show_default=True, help="At 1x.")
@click.option("--series", "chosen", type=click.Choice(["size", "workers"]), default="size", show_default=True)
def main(resources: int, requests: int, chosen: str) -> None:
    """Print a Markdown table. The service is correct, so any bug is a false alarm."""
    machine.unwind_on_termination()
    trials = {
        "size": {
            "1x": (Store(resources), requests),
            "10x requests": (Store(resources), 10 * requests),
            "10x operations and requests": (Store(10 * resources), 10 * requests),
        },
        "workers": {
            "1 worker": (Store(resources, _SLOW_SECONDS), requests, 1),
            "8 workers": (Store(resources, _SLOW_SECONDS), requests, 8),
            "1 worker, one parent": (Store(resources, _SLOW_SECONDS, nested=True), requests, 1),
            "8 workers, one parent": (Store(resources, _SLOW_SECONDS, nested=True), requests, 8),
        },
    }
    print_header("Run", "Operations", "Requests", "Seconds", "CPU seconds", "Peak MB", "Bugs")
    for name, trial in trials[chosen].items():
        report, usage = run_trial(*trial)
        print_row(
            name,
            len(report["operations"]),
            f"{report['requests']:,}",
            f"{usage.seconds:.1f}",
            f"{usage.cpu_seconds:.1f}",
            f"{usage.peak_megabytes:.0f}",
            sum(finding["severity"] == "bug" for finding in report["findings"]),
        )


if __name__ == "__main__":
    main()
