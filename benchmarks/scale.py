"""How restwright's time and memory grow with ten times the operations or the requests, and what workers gain."""

import asyncio
import json
import sys
from itertools import count, islice, product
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


class Store:
    """A correct service with any number of resources, each with six operations."""

    def __init__(self, resources: int, delay: float = 0.0) -> None:
        self._delay = delay
        self._tables: dict[str, dict[str, Any]] = {name: {} for name in islice(_NAMES, resources)}
        self._ids = count(1)
        self._new, self._change = jsonschema_rs.validator_for(NEW), jsonschema_rs.validator_for(CHANGE)
        self._query = jsonschema_rs.validator_for({"properties": _QUERY})

    def document(self) -> dict[str, Any]:
        query = [{"name": name, "in": "query", "schema": schema} for name, schema in _QUERY.items()]
        collection = {
            "get": _operation(200, {"type": "array", "items": RECORD}, parameters=query),
            "post": _operation(201, RECORD, NEW),
        }
        item = {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}],
            "get": _operation(200, RECORD),
            "put": _operation(200, RECORD, NEW),
            "patch": _operation(200, RECORD, CHANGE),
            "delete": _operation(204),
        }
        paths = {f"/{name}{end}": ops for name in self._tables for end, ops in (("", collection), ("/{id}", item))}
        return {"openapi": "3.1.0", "info": {"title": "Store", "version": "1"}, "paths": paths}

    async def handle(self, request: web.BaseRequest) -> web.Response:
        await asyncio.sleep(self._delay)
        content = await request.read()
        name, _, key = request.path[1:].partition("/")
        table, method = self._tables.get(name), request.method
        if table is None or (key and key not in table):
            return web.Response(status=404)
        if method not in (("GET", "PUT", "PATCH", "DELETE") if key else ("GET", "POST")):
            return web.Response(status=405)
        if method == "GET":
            return web.json_response(table[key]) if key else self._list(table, request)
        if method == "DELETE":
            del table[key]
            return web.Response(status=204)
        try:
            body = json.loads(content)
            (self._change if method == "PATCH" else self._new).validate(body)
        except ValueError:
            return web.Response(status=400)
        key = key or str(next(self._ids))
        table[key] = (table[key] if method == "PATCH" else {"id": int(key)}) | body
        return web.json_response(table[key], status=201 if method == "POST" else 200)

    def _list(self, table: dict[str, Any], request: web.BaseRequest) -> web.Response:
        query: dict[str, Any] = {k: int(v) if v.isdecimal() else v for k, v in request.query.items()}
        if not self._query.is_valid(query):
            return web.Response(status=400)
        records = [record for record in table.values() if query.get("colour") in (None, record.get("colour"))]
        return web.json_response(records[query.get("offset", 0) :][: query.get("limit")])


def run_trial(resources: int, budget: int, workers: int = 1, delay: float = 0.0) -> tuple[dict[str, Any], Usage]:
    store = Store(resources, delay)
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
            "1x": (resources, requests),
            "10x requests": (resources, 10 * requests),
            "10x operations and requests": (10 * resources, 10 * requests),
        },
        "workers": {
            "1 worker": (resources, requests, 1, _SLOW_SECONDS),
            "8 workers": (resources, requests, 8, _SLOW_SECONDS),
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
