from typing import Any

import click

from restwright.api import run_with
from restwright.cli._options import (
    explore_option,
    knowledge_options,
    model_options,
    require_options,
    selection_options,
    settings,
    target_options,
)
from restwright.cli._reporting import FILE, Reporting, report_options


@click.command("run")
@click.argument("spec", type=FILE)
@target_options
@model_options
@selection_options
@knowledge_options
@explore_option
@require_options
@click.option("--max-time", type=float, metavar="SECONDS", help="Stop testing and clean up after this long.")
@click.option("--workers", type=int, metavar="N", help="Keep this many tests under way at once.")
@click.option("--rounds", type=int, metavar="N", help="Run the probes this many times, with new values.")
@report_options
def command(spec: str, **options: Any) -> int:
    """Test the service that SPEC, an OpenAPI file or URL, describes.

    A report's FILE may be -, for standard output; the findings are then shown on standard error.
    """
    reporting = Reporting(options)
    config = settings(**options)
    inputs = [spec, options["config"], config.rules, config.facts, config.hooks, *config.learn]
    return reporting.show(config, inputs, lambda listeners: run_with(spec, config, listeners))
