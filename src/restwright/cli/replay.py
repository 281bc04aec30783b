from dataclasses import replace
from typing import Any

import click

from restwright.api import complete
from restwright.cli._options import settings, target_options
from restwright.engine import replay
from restwright.reports import text
from restwright.runner import Budget, Target
from restwright.scenario import Report

_COLOURS = {"still fails": "red", "fixed": "green", "could not set up": "yellow"}


@click.command("replay")
@click.argument("report_path", metavar="REPORT")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@target_options
@click.option("--curl", is_flag=True, help="Print the requests as curl commands.")
def command(report_path: str, ids: tuple[str, ...], curl: bool, **options: Any) -> int:
    """Run findings again on fresh resources. By default, every bug in REPORT."""
    report, config = Report.load(report_path), settings(**options)
    findings = [report.finding(id) for id in ids] or report.bugs
    target, budget = Target.saved(report.url, config), Budget(config.max_requests or 10**9)
    click.echo(
        text.printable(f"Writes: {target.writes}. Replaying {text.count(len(findings), 'finding')} at {target.url}.")
    )
    results = complete(replay(report, findings, config, budget), budget.interrupt)
    for result in results:
        finding = replace(result.finding, evidence=result.evidence)
        label = click.style(result.result, fg=_COLOURS[result.result], bold=True)
        click.echo(f"\n{label}  {text.printable(f'{finding.id}  {finding.check}  {finding.operation}')}")
        lines = (
            []
            if result.result == "fixed"
            else [*text.step_lines(finding, report.users), f"   {text.printable(result.detail)}"]
        )
        for line in lines + [text.curl(evidence, report.users) for evidence in result.evidence if curl]:
            click.echo(f"     {line}")
    verdicts = {result.result for result in results}
    return 130 if budget.interrupted else 1 if "still fails" in verdicts else 3 if "could not set up" in verdicts else 0
