"""Findings and the summary, as a person reads them at the end of a run."""

import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterator

import click

from restwright.reports import text
from restwright.reports.curl import curl_commands
from restwright.reports.progress import Progress
from restwright.reports.steps import step_lines
from restwright.reports.text import printable
from restwright.runner.target import is_loopback
from restwright.scenario import Finding, Report

__all__ = ["INDENT", "Progress", "print_curl", "print_finding", "print_report", "print_steps"]
INDENT = " " * 5
_COLOURS = {"bug": "red", "question": "yellow", "enhancement": "cyan"}
_IN_FULL = 10
_REPEATED = 5
_DEFAULT_REPORT = "restwright-report.json"


def _width() -> int:
    return min(max(shutil.get_terminal_size((120, 24)).columns, 60), 140)


def _say(line: str, indent: str = "", colour: str | None = None) -> None:
    """On a terminal, long sentences are broken between words. In a pipe they stay whole, for grep."""
    line, hanging = indent + printable(line), indent + "  " * (1 + line.startswith(" "))
    if sys.stdout.isatty():
        line = textwrap.fill(line, _width(), subsequent_indent=hanging, break_on_hyphens=False, break_long_words=False)
    click.secho(line, fg=colour)


def print_steps(finding: Finding, users: list[str], verdict: str, colour: str) -> None:
    for line in step_lines(finding, users, _width() - len(INDENT)):
        click.echo(INDENT + line)
    _say(verdict, INDENT + "   ", colour)


def print_curl(finding: Finding, users: list[str]) -> None:
    logins = {"first": "CURL_AUTH", "invalid": "CURL_AUTH", "second": "CURL_AUTH_2"}
    needed = sorted({logins[e.user] for e in finding.evidence if users and e.user in logins})
    if needed:
        names = (
            f"{variable} to {users[-1] if len(users) < 2 else users[variable[-1] == '2']}'s" for variable in needed
        )
        click.secho(
            printable(f"{INDENT}# Set {' and '.join(names)} header, such as 'Authorization: Bearer …'"), dim=True
        )
    for command in curl_commands(finding, users):
        click.echo(INDENT + command)


def print_finding(finding: Finding, report: Report, path: str | None, curl: bool = False) -> None:
    colour = _COLOURS[finding.severity]
    label = click.style(finding.severity.upper(), fg=colour, bold=True)
    note = printable(f"{finding.id}, reproduced {finding.reproduced} of {finding.attempts}")
    operation = click.style(printable(finding.operation), bold=True)
    click.echo(f"\n{label}  {printable(finding.check)}  {operation}  {click.style(note, dim=True)}")
    for line in text.grounds(finding):
        _say(line, INDENT)
    print_steps(finding, report.users, text.contrast(finding), colour)
    if curl:
        print_curl(finding, report.users)
    if path:
        click.secho(INDENT + printable("   or   ".join(_next_commands(finding, report, path))), dim=True)


def _next_commands(finding: Finding, report: Report, path: str) -> Iterator[str]:
    url = [] if is_loopback(report.url) else ["--url", report.url]
    writes = ["--writes", report.writes] if report.writes != ("none" if url else "own") else []
    if finding.source == "baseline":
        accept = ["restwright", "diff", report.document, "--url", report.url, *writes, "--accept", finding.id]
        yield f"If it is meant: {shlex.join(accept)}"
    elif finding.severity == "bug":
        yield shlex.join(["restwright", "replay", path, finding.id, *url, *writes])
    else:
        option = [] if path == _DEFAULT_REPORT else ["--report", path]
        yield from (shlex.join(["restwright", verb, finding.id, *option]) for verb in ("accept", "dismiss"))


def _print_list(heading: str, findings: list[Finding], colour: str | None) -> None:
    if findings:
        click.secho(f"\n{heading}", fg=colour, bold=True)
    for finding in findings:
        others = f" and {len(finding.related_operations)} more" if finding.related_operations else ""
        _say(f"{finding.id}  {finding.operation}{others}: {finding.summary}", INDENT)


def print_summary(report: Report) -> None:
    click.echo()
    traces = list(text.traces(report))
    for line in text.summary_lines(report):
        _say(line, colour="yellow" if line in traces else None)


def print_report(report: Report, path: str | None, curl: bool = False) -> None:
    """`path` is where the report was saved, for the commands that take it."""
    new = [finding for finding in report.findings if finding.status != "known"]
    weighty = [finding for finding in new if finding.severity != "enhancement"]
    # A terminal shows the end of the output. So a long list is cut, and what matters most is repeated last.
    in_full = weighty if curl or not path else weighty[:_IN_FULL]
    for finding in in_full:
        print_finding(finding, report, path, curl)
    if len(in_full) < len(weighty):
        _print_list("Further findings", weighty[len(in_full) :], "yellow")
        click.secho(
            printable(f"{INDENT}{shlex.join(['restwright', 'show', str(path), 'ID'])} gives the steps."), dim=True
        )
    _print_list("Enhancements", [f for f in new if f.severity == "enhancement"], _COLOURS["enhancement"])
    _print_list("Known", [f for f in report.findings if f.status == "known"], None)
    print_summary(report)
    if len(weighty) > _IN_FULL:
        _print_list("Start with these", weighty[:_REPEATED], _COLOURS[weighty[0].severity])
        click.echo()
    failed = any(text.fails_run(finding, report) for finding in report.findings)
    tally = click.style(
        text.tally(report), fg="red" if failed else "yellow" if text.trouble(report) else "green", bold=True
    )
    click.echo(tally + (printable(f" Report: {path}") if path else ""))
