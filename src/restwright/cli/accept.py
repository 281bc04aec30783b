import click

from restwright.cli._options import DEFAULT_REPORT, config_option, settings
from restwright.scenario import Report
from restwright.scenario.rules import accept


@click.command("accept")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--report", "report_path", default=DEFAULT_REPORT, metavar="FILE", show_default=True)
@config_option
def command(ids: tuple[str, ...], report_path: str, config: str | None) -> None:
    """Turn a question into a rule: from now on, breaking it is a bug."""
    report, rules = Report.load(report_path), settings(config).rules
    for finding in [report.finding(id) for id in ids]:
        click.echo(f"{finding.id} is {'now' if accept(rules, finding) else 'already'} a rule in {rules}.")
