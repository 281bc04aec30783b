import asyncio
from pathlib import Path
from typing import Any

import click

from restwright.cli._options import DEFAULT_REPORT, knowledge_options, selection_options, settings, target_options
from restwright.config.loading import DEFAULT_PATH
from restwright.engine import Run
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.reports.outputs import Outputs
from restwright.scenario import Report


@click.command("mcp")
@click.argument("spec", type=click.Path(readable=False))
@target_options
@selection_options
@knowledge_options
@click.option("--json", "report_path", default=DEFAULT_REPORT, metavar="FILE", show_default=True, help="The report.")
def command(spec: str, report_path: str, **options: Any) -> None:
    """Let a coding agent test the service, through the Model Context Protocol on standard input and output."""
    try:
        from restwright.mcp.server import serve  # an extra, and slow to import
    except ModuleNotFoundError as error:
        raise RestwrightError(f"`mcp` needs {error.name}.", "Run: pip install 'restwright[mcp]'") from None
    config = settings(no_explore=True, **options)  # the explorer would spend the agent's requests
    path = Path(report_path).absolute()
    outputs = Outputs({"json": path}, config.hints, inputs=(spec, options["config"] or DEFAULT_PATH, config.rules))

    def save(report: Report) -> str:
        outputs.save(report)
        error = outputs.errors.pop("json", None)
        return error.message if error else f"The report is in {path}."

    asyncio.run(serve(Run(load_document(spec, config), config, listeners=[outputs]), save))
