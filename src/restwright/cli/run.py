import sys
from contextlib import nullcontext, redirect_stdout
from datetime import date
from pathlib import Path
from typing import Any

import click

from restwright.api import run_with
from restwright.cli._options import (
    DEFAULT_REPORT,
    explore_option,
    group,
    knowledge_options,
    model_options,
    selection_options,
    settings,
    target_options,
)
from restwright.config import Config
from restwright.config.loading import DEFAULT_PATH
from restwright.reports.outputs import Outputs
from restwright.reports.terminal import Progress, print_report
from restwright.reports.text import printable
from restwright.scenario import Report

_FORMATS = {
    "junit": "JUnit XML",
    "sarif": "SARIF, for code scanning",
    "markdown": "a summary for a pull request",
    "html": "a self-contained page",
    "har": "every exchange, without credentials",
    "wfc": "a Web Fuzzing Commons report",
}
_FILE = click.Path(readable=False)  # for shell completion; Outputs does the checking


@click.command("run")
@click.argument("spec", type=_FILE)
@target_options
@model_options
@selection_options
@knowledge_options
@explore_option
@click.option("--max-time", type=float, metavar="SECONDS", help="Stop testing and clean up after this long.")
@click.option("--workers", type=int, metavar="N", help="Test this many unrelated resources at once.")
@click.option("--rounds", type=int, metavar="N", help="Run the probes this many times, with new values.")
@click.option("--fail-on", type=click.Choice(["bug", "question", "never"]), help="What makes the exit status 1.")
@click.option("--curl", is_flag=True, help="Print each finding's requests as curl commands.")
@click.option("--json", type=_FILE, default=DEFAULT_REPORT, metavar="FILE", show_default=True, help="The report.")
@group(
    *(click.option(f"--{n}", type=_FILE, metavar="FILE", help=f"Also write {what}.") for n, what in _FORMATS.items())
)
def command(spec: str, curl: bool, **options: Any) -> int:
    """Test the service that SPEC, an OpenAPI file or URL, describes.

    A report's FILE may be -, for standard output; the findings are then shown on standard error.
    """
    files = {name: file for name in ("json", *_FORMATS) if (file := options.pop(name)) is not None}
    config = settings(**options)
    paths = {name: Path("/dev/stdout" if file == "-" else file) for name, file in files.items()}
    outputs = Outputs(
        paths,
        config.hints,
        inputs=(spec, options["config"] or DEFAULT_PATH, config.rules, *config.learn, config.facts or ""),
    )
    with outputs, redirect_stdout(sys.stderr) if Path("/dev/stdout") in paths.values() else nullcontext():
        with Progress() as progress:
            report = run_with(spec, config, [progress, outputs])
        outputs.save(report)
        saved = "json" not in outputs.errors and paths["json"].parts[:2] != ("/", "dev")
        print_report(report, files["json"] if saved else None, curl)
        _print_expired(report, config)
    for error in outputs.errors.values():
        click.echo(printable(f"Error: {error.message}"), err=True)
    return 2 if outputs.errors and report.exit_status not in (130, 4) else report.exit_status


def _print_expired(report: Report, config: Config) -> None:
    new = {finding.id for finding in report.findings if finding.status != "known"}
    for known in config.known:
        if known.id in new and known.expires and known.expires < date.today():
            click.echo(
                printable(f"{known.id} was known until {known.expires}; `restwright known --expires` renews it.")
            )
