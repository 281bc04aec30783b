from datetime import date, datetime
from pathlib import Path

import click

from restwright.cli._options import DEFAULT_REPORT, config_option
from restwright.config.loading import DEFAULT_PATH
from restwright.errors import RestwrightError
from restwright.reports.known import prune, record
from restwright.reports.text import count, printable
from restwright.scenario import Report

_RESULTS = {
    "added": "now known",
    "updated": "updated",
    "unchanged": "already known",
    "expired": "expired; renew it with --expires",
}


@click.command("known")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--reason", default="", help="Why they may stay. By default, each finding's summary.")
@click.option("--expires", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="The last day they count.")
@click.option("--prune", "pruning", is_flag=True, help="Remove the entries that the run no longer found.")
@click.option("--report", "report_path", default=DEFAULT_REPORT, metavar="FILE", show_default=True)
@config_option
def command(
    ids: tuple[str, ...], reason: str, expires: datetime | None, pruning: bool, report_path: str, config: str | None
) -> None:
    """Record today's findings in the config, so that only new ones fail a run.

    By default, every bug in the report, and every question if the run had --fail-on question.
    """
    if expires and expires.date() < date.today():
        raise RestwrightError(f"--expires {expires.date()} is in the past.", "Give the last day that they count.")
    report, path = Report.load(report_path), Path(config or DEFAULT_PATH)
    if pruning:
        if ids or reason or expires:
            raise RestwrightError("--prune takes no id, reason or expiry.", "Record findings with a second command.")
        _prune(report, path)
        return
    findings = [report.finding(id) for id in dict.fromkeys(ids)] or [
        finding for finding in report.findings if finding.severity in ("bug", report.fail_on)
    ]
    results = record(path, findings, reason, expires.date() if expires else None)
    for finding in findings:
        click.echo(printable(f"{finding.id}  {finding.check}  {finding.operation}: {_RESULTS[results[finding.id]]}"))
    added = sum(result == "added" for result in results.values())
    click.echo(printable(f"Added {count(added, 'finding')} to {path}.") if findings else "The report has no bug.")


def _prune(report: Report, path: Path) -> None:
    if report.stop_reason != "done":
        raise RestwrightError(
            f"The run ended early ({report.stop_reason}), so it does not show what is mended.",
            "Prune after a run that finishes.",
        )
    removed = prune(path, report.stale_known)
    click.echo(printable(f"Removed {', '.join(removed)} from {path}.") if removed else "No entry is out of date.")
