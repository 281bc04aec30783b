"""What a person sees: live progress on a terminal, plain lines in a pipe, and then the findings."""

import shlex
import shutil
import sys
from typing import Any

import click

from restwright.engine import Event, Exchanged, Found, Notice, PhaseBegan, Started
from restwright.reports import text
from restwright.reports.text import count, printable
from restwright.scenario import Finding, Report

_COLOURS = {"bug": "red", "question": "yellow", "enhancement": "cyan"}
_MODES = {
    "none": "nothing is changed",
    "own": "only what this run creates is changed",
    "any": "existing data may be changed or deleted",
}
_INDENT = " " * 5


class Progress:
    """A listener. Use it as a context manager, so that the live line is taken down at the end."""

    def __init__(self) -> None:
        self._status: Any = None
        self._phase, self._requests, self._limit, self._bugs = "", 0, 0, 0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._status:
            self._status.stop()

    def __call__(self, event: Event) -> None:
        match event:
            case Started():
                self._begin(event)
            case PhaseBegan():
                self._phase = event.name
                if not self._status:
                    click.echo(f"{event.name.capitalize()}…")
            case Exchanged():
                self._requests += 1
            case Found():
                self._bugs += event.finding.severity == "bug"
            case Notice():
                print(printable(event.text), flush=True)
        if self._status and (self._requests % 10 == 0 or not isinstance(event, Exchanged)):
            self._status.update(
                f"{self._phase}: {self._requests:,} of at most {self._limit:,} requests, {count(self._bugs, 'bug')}"
            )

    def _begin(self, event: Started) -> None:
        self._limit = event.max_requests
        click.secho(f"Writes: {event.target.writes} ({_MODES[event.target.writes]}).", bold=True)
        users = f" as {', '.join(event.users)}" if event.users else ""
        click.echo(
            printable(
                f"Testing {event.api.title} at {event.target.url}{users}: {count(event.operations, 'operation')}."
            )
        )
        if event.api.warnings:
            click.echo(
                f"The document has {count(len(event.api.warnings), 'warning')}; `restwright inspect` lists them."
            )
        if sys.stdout.isatty():
            from rich.status import Status  # slow to import, and of no use in a pipe

            self._status = Status("starting")
            self._status.start()


def print_finding(finding: Finding, report: Report, path: str | None, curl: bool = False) -> None:
    label = click.style(finding.severity.upper(), fg=_COLOURS[finding.severity], bold=True)
    note = f"{finding.id}, reproduced {finding.reproduced} of {finding.attempts}" + ", known" * (
        finding.status == "known"
    )
    operation, note = click.style(printable(finding.operation), bold=True), click.style(printable(note), dim=True)
    click.echo(f"\n{label}  {printable(finding.check)}  {operation}  {note}")
    lines = [printable(finding.summary)]
    if finding.quote:
        lines.append(printable(f"The document says: “{finding.quote}”"))
    lines += text.step_lines(finding, report.users, shutil.get_terminal_size((120, 24)).columns)
    lines.append(click.style(f"   {text.contrast(finding)}", fg=_COLOURS[finding.severity]))
    if curl:
        lines += (text.curl(evidence, report.users) for evidence in finding.evidence)
    if path:
        verbs = ("replay",) if finding.severity == "bug" else ("accept", "dismiss")
        commands = (
            f"restwright {verb} {shlex.quote(path) + ' ' if verb == 'replay' else ''}{finding.id}" for verb in verbs
        )
        lines.append(click.style(printable("   or   ".join(commands)), dim=True))
    click.echo("\n".join(_INDENT + line for line in lines))


def print_report(report: Report, path: str | None, curl: bool = False) -> None:
    for finding in report.findings:
        if finding.severity != "enhancement":
            print_finding(finding, report, path, curl)
    if enhancements := [finding for finding in report.findings if finding.severity == "enhancement"]:
        click.secho("\nEnhancements", fg=_COLOURS["enhancement"], bold=True)
    for finding in enhancements:
        others = f" and {len(finding.related_operations)} more" if finding.related_operations else ""
        click.echo(printable(f"{_INDENT}{finding.id}  {finding.operation}{others}: {finding.summary}"))
    click.echo("\n" + "\n".join(text.summary_lines(report)))
    click.secho(text.tally(report) + (f" Report: {path}" if path else ""), bold=True)
