from collections import Counter
from dataclasses import replace
from typing import Any

import click

from restwright.api import complete
from restwright.cli._options import settings, target_options
from restwright.engine import Replayed, replay
from restwright.reports.terminal import print_curl, print_steps
from restwright.reports.text import count, printable
from restwright.runner import Budget, Target
from restwright.scenario import Report

_COLOURS = {"still fails": "red", "fixed": "green", "could not set up": "yellow"}


@click.command("replay")
@click.argument("report_path", metavar="REPORT", type=click.Path(readable=False))
@click.argument("ids", metavar="[ID]...", nargs=-1)
@target_options
@click.option("--curl", is_flag=True, help="Print the requests as curl commands.")
def command(report_path: str, ids: tuple[str, ...], curl: bool, **options: Any) -> int:
    """Run findings again on fresh resources. By default, every bug in REPORT."""
    report, config = Report.load(report_path), settings(**options)
    findings = [report.finding(id) for id in dict.fromkeys(ids)] or report.bugs
    if not findings:
        click.echo("The report has no bug to replay. To replay a question or an enhancement, give its id.")
        return 0
    target, budget = Target.saved(report.url, config), Budget(config.max_requests)
    click.echo(printable(f"Writes: {target.writes}. Replaying {count(len(findings), 'finding')} at {target.url}."))
    results = complete(replay(report, findings, config, budget), budget.interrupt)
    for result in results:
        _print(result, list(config.users), curl)
    verdicts = Counter(result.result for result in results)
    if len(results) > 1:
        click.secho(f"\n{', '.join(f'{verdict}: {number}' for verdict, number in verdicts.items())}", bold=True)
    if "could not set up" in verdicts and report.users and not config.users:
        click.echo("The run had a login and this replay has none: give -H or --config as you did then.")
    return 130 if budget.interrupted else 1 if "still fails" in verdicts else 3 if "could not set up" in verdicts else 0


def _print(result: Replayed, users: list[str], curl: bool) -> None:
    finding, colour = replace(result.finding, evidence=result.evidence), _COLOURS[result.result]
    label = click.style(result.result, fg=colour, bold=True)
    click.echo(f"\n{label}  {printable(f'{finding.id}  {finding.check}  {finding.operation}')}")
    if result.result != "fixed":
        print_steps(finding, users, result.detail, colour)
    if curl:
        print_curl(finding, users)
