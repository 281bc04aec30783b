import click

from restwright.cli._options import DEFAULT_REPORT, config_option, settings
from restwright.scenario import Report
from restwright.scenario.rules import dismiss


@click.command("dismiss")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", default="", help="Why the behaviour is right.")
@click.option("--report", "report_path", default=DEFAULT_REPORT, metavar="FILE", show_default=True)
@config_option
def command(ids: tuple[str, ...], reason: str, report_path: str, config: str | None) -> None:
    """Say that a finding is intended behaviour, so that it is not reported again."""
    report, rules = Report.load(report_path), settings(config).rules
    for finding in [report.finding(id) for id in ids]:
        click.echo(f"{finding.id} is {'now' if dismiss(rules, finding, reason) else 'already'} dismissed in {rules}.")
