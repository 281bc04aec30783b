import click

from restwright.api import run_with
from restwright.config import Config
from restwright.demo import FAULTS, USERS, serve
from restwright.reports.terminal import Progress, print_report


@click.command("demo")
@click.option("--json", "report_path", metavar="FILE", help="Also write the report.")
@click.option(
    "--serve",
    "port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Only run the service, to try other commands on.",
)
@click.option("--correct", is_flag=True, help="Leave the bugs out of the service.")
def command(report_path: str | None, port: int | None, correct: bool) -> int:
    """Test a small bundled service that has real logic bugs."""
    with serve(() if correct else FAULTS, port or 0) as service:
        if port is not None:
            headers = "\n".join(
                f"  {name}: -H 'Authorization: {user['headers']['Authorization']}'" for name, user in USERS.items()
            )
            click.echo(f"The document is at {service.document}. Ctrl-C stops the service. Its users:\n{headers}")
            service.wait()
            return 0
        with Progress() as progress:
            report = run_with(service.document, Config.model_validate({"users": USERS, "rules": ""}), [progress])
    if report_path:
        report.save(report_path)
    print_report(report, None)
    click.echo("\nNow try your own service: restwright run http://127.0.0.1:8000/openapi.json")
    return 0 if report.exit_status == (0 if correct else 1) else report.exit_status or 4
