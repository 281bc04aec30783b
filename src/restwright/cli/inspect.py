import json
from pathlib import Path
from typing import Any

import click

from restwright.agents.drawing import draw
from restwright.agents.relations import Relations
from restwright.cli._options import config_option, settings
from restwright.discovery import Graph
from restwright.discovery.samples import sample
from restwright.engine.document import load_document
from restwright.files import write_text
from restwright.reports.text import count, printable
from restwright.scenario.evaluation import show
from restwright.values import Values


@click.command("inspect")
@click.argument("spec")
@config_option
@click.option("-H", "--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="For fetching the document.")
@click.option("--json", "json_path", metavar="FILE", help="Also write the result as JSON.")
@click.option("--graph", "graph_path", metavar="FILE", help="Draw how the operations relate, as .dot or .mmd.")
def command(spec: str, json_path: str | None, graph_path: str | None, **options: Any) -> None:
    """Show what restwright understands of SPEC. Calls no operation."""
    config = settings(**options)
    api = load_document(spec, config)
    graph, values = Graph(api.operations.values(), config.hints), Values(config.seed)
    if graph_path:
        write_text(Path(graph_path), draw(Relations(graph), Path(graph_path).suffix))
    needs: dict[str, dict[str, str]] = {name: {} for name in api.operations}
    for producer, consumer, name in graph.edges():
        needs[consumer.name][name] = producer.name
    operations = [
        {"operation": name, "problem": problem, "sample": request, "needs": needs[name]}
        for name, operation in api.operations.items()
        for request, problem in [sample(operation, values)]
    ]
    resources = [
        {
            "name": r.name,
            "path": r.location or r.creators[0].path,
            "parent": r.parent and r.parent.name,
            "created_by": [c.name for c in r.creators],
        }
        for r in graph.resources
    ]
    if json_path:
        result = {"format": 1, "warnings": api.warnings, "operations": operations, "resources": resources}
        write_text(Path(json_path), json.dumps(result, indent=1) + "\n")
    click.secho(printable(f"{api.title} (OpenAPI {api.dialect}), base path {api.base_path or '/'}"), bold=True)
    _print(operations, resources, api.warnings)


def _print(operations: list[dict[str, Any]], resources: list[dict[str, Any]], warnings: list[str]) -> None:
    lines = ["", count(len(resources), "resource")]
    for resource in resources:
        origin = f"created by {resource['created_by'][0]}" if resource["created_by"] else "cannot be created"
        lines.append(f"  {resource['name']}  {resource['path']}  {origin}")
    lines += ["", count(len(operations), "operation")]
    for entry in operations:
        lines.append(f"  {entry['operation']}")
        lines += [f"      needs {name} from {producer}" for name, producer in entry["needs"].items()]
        lines += [
            f"      {place} {show(value, 100)}" for place, value in entry["sample"].items() if place != "media_type"
        ]
        lines += [f"      problem: {entry['problem']}"] * bool(entry["problem"])
    lines += ["", count(len(warnings), "warning"), *(f"  {warning}" for warning in warnings)] * bool(warnings)
    click.echo("\n".join(map(printable, lines)))
