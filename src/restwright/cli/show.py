import click

from restwright.reports.terminal import print_finding
from restwright.scenario import Report


@click.command("show")
@click.argument("report_path", metavar="REPORT", type=click.Path(readable=False))
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--curl", is_flag=True, help="Print the requests as curl commands.")
def command(report_path: str, ids: tuple[str, ...], curl: bool) -> None:
    """Print findings of a saved report with their steps. By default, all of them."""
    report = Report.load(report_path)
    for finding in [report.finding(id) for id in dict.fromkeys(ids)] or report.findings:
        print_finding(finding, report, report_path, curl)
