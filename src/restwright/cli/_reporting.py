"""What `run` and `diff` share: the options for reports, and saving and printing them."""

import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

import click

from restwright.api import uninterrupted
from restwright.cli._options import DEFAULT_REPORT, group
from restwright.config import Config
from restwright.config.loading import DEFAULT_PATH
from restwright.engine import Listener
from restwright.engine.gate import entries_of
from restwright.reports.outputs import STDOUT, Outputs
from restwright.reports.terminal import Progress, print_report
from restwright.reports.text import printable
from restwright.scenario import Report

FILE = click.Path(readable=False)  # for shell completion; Outputs does the checking
_FORMATS = {
    "junit": "JUnit XML",
    "sarif": "SARIF, for code scanning",
    "markdown": "a summary for a pull request",
    "html": "a self-contained page",
    "har": "every exchange, without credentials",
    "wfc": "a Web Fuzzing Commons report",
}
report_options = group(
    click.option("--fail-on", type=click.Choice(["bug", "question", "never"]), help="What makes the exit status 1."),
    click.option("--curl", is_flag=True, help="Print each finding's requests as curl commands."),
    click.option("--json", type=FILE, metavar="FILE", help=f"The report; by default {DEFAULT_REPORT}."),
    *(click.option(f"--{n}", type=FILE, metavar="FILE", help=f"Also write {what}.") for n, what in _FORMATS.items()),
)


class Reporting:
    def __init__(self, options: dict[str, Any]) -> None:
        """Takes its own options out of a command's."""
        self._curl: bool = options.pop("curl")
        given = {name: options.pop(name) for name in ("json", *_FORMATS)}
        self._is_default = given["json"] is None
        self._files = {"json": DEFAULT_REPORT} | {name: file for name, file in given.items() if file is not None}
        self._paths = {name: STDOUT if file == "-" else Path(file) for name, file in self._files.items()}

    def show(self, config: Config, inputs: Iterable[str | None], work: Callable[[list[Listener]], Report]) -> int:
        """Do the work, save and print its report, and return the exit status. No report may overwrite an input."""
        outputs = Outputs(self._paths, config.hints, inputs=[DEFAULT_PATH, *filter(None, inputs)])
        with outputs, redirect_stdout(sys.stderr) if STDOUT in self._paths.values() else nullcontext():
            with Progress() as progress:
                report = work([progress, outputs])
            keeps_earlier = self._keeps_earlier(report)
            with uninterrupted():
                outputs.save(report, skip=["json"] if keeps_earlier else [])
            is_a_file = self._paths["json"].parts[:2] != ("/", "dev")
            is_saved = is_a_file and not keeps_earlier and "json" not in outputs.errors
            print_report(report, self._files["json"] if is_saved else None, self._curl)
            if keeps_earlier:
                click.echo(f"{DEFAULT_REPORT} is still that of the run before.")
            _print_expired(report, config)
        for error in outputs.errors.values():
            click.echo(printable(f"Error: {error.message}"), err=True)
        return 2 if outputs.errors and report.exit_status not in (130, 4) else report.exit_status

    def _keeps_earlier(self, report: Report) -> bool:
        """A mistyped address must not cost the findings of the last run."""
        tested_nothing = not report.reached and not report.findings
        return self._is_default and tested_nothing and self._paths["json"].exists()


def _print_expired(report: Report, config: Config) -> None:
    for finding in report.findings:
        if finding.status == "known":
            continue
        for entry in entries_of(finding, config):
            line = f"{finding.id} was known until {entry.expires}; `restwright known --expires` renews it."
            click.echo(printable(line))
