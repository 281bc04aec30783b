"""A report as the message of a failed assertion."""

import textwrap
from collections.abc import Iterator

import click

from restwright.reports import text
from restwright.reports.steps import step_lines
from restwright.scenario import Finding, Report

_WIDTH = 110
_IN_FULL = 10


def failing(report: Report) -> list[Finding]:
    """The findings that make the run fail."""
    return [finding for finding in report.findings if report.fail_on != "never" and text.fails_run(finding, report)]


def describe_run(report: Report) -> str:
    """The verdict comes first, since a test runner's summary shows one line."""
    verdict = text.tally(report) if failing(report) else text.trouble(report)
    return "\n\n".join(filter(None, (verdict, describe_findings(failing(report), report), describe_course(report))))


def describe_course(report: Report) -> str:
    return "\n".join(text.summary_lines(report))


def describe_findings(findings: list[Finding], report: Report) -> str:
    parts = ["\n".join(_lines(finding, report)) for finding in findings[:_IN_FULL]]
    rest = [_heading(finding) for finding in findings[_IN_FULL:]]
    return "\n\n".join(filter(None, (*parts, "\n".join(rest))))


def _heading(finding: Finding) -> str:
    return text.printable(f"{finding.severity.upper()}  {finding.check}  {finding.operation}  {finding.id}")


def _lines(finding: Finding, report: Report) -> Iterator[str]:
    yield _heading(finding)
    details = [*text.grounds(finding), *map(click.unstyle, step_lines(finding, report.users, _WIDTH))]
    answer = finding.evidence[-1].response if finding.evidence else ""
    if finding.ground == "crash" and "\n" in answer.strip():  # a traceback is read line by line
        details += map(text.printable, answer.splitlines()[:20])
    else:
        details.append(text.contrast(finding))
    yield textwrap.indent("\n".join(details), "    ")
