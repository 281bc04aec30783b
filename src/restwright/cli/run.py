from typing import Any

import click

from restwright.api import run_with
from restwright.cli._options import DEFAULT_REPORT, model_options, settings, target_options
from restwright.reports.terminal import Progress, print_report


@click.command("run")
@click.argument("spec")
@target_options
@model_options
@click.option("--seed", type=int, metavar="N", help="The same seed makes the same choices.")
@click.option("--include", multiple=True, metavar="REGEX", help="Call only operations whose name matches.")
@click.option("--exclude", multiple=True, metavar="REGEX", help="Never call operations whose name matches.")
@click.option("--max-time", type=float, metavar="SECONDS", help="Stop testing and clean up after this long.")
@click.option("--workers", type=int, metavar="N", help="Test this many unrelated resources at once.")
@click.option("--rounds", type=int, metavar="N", help="Run the probes this many times, with new values.")
@click.option("--fail-on", type=click.Choice(["bug", "question", "never"]), help="What makes the exit status 1.")
@click.option("--curl", is_flag=True, help="Print each finding's requests as curl commands.")
@click.option("--json", "report_path", default=DEFAULT_REPORT, metavar="FILE", show_default=True, help="The report.")
def command(spec: str, report_path: str, curl: bool, **options: Any) -> int:
    """Test the service that SPEC, an OpenAPI file or URL, describes."""
    with Progress() as progress:
        report = run_with(spec, settings(**options), [progress])
    try:
        report.save(report_path)
    finally:
        print_report(report, report_path, curl)
    return report.exit_status
