"""Repeats each bug of a saved report with curl, on a newly started service."""

import click

from benchmarks import machine
from benchmarks.services import SERVICES
from restwright import Report
from tests.real.curl import confirms


@click.command()
@click.argument("name", type=click.Choice(list(SERVICES)))
@click.argument("report", type=click.Path(exists=True, dir_okay=False))
def main(name: str, report: str) -> None:
    """That curl sees the same answers shows that they are real. Whether they are wrong is for a reader to judge."""
    machine.installed(name)
    machine.isolate()
    machine.unwind_on_termination()
    with SERVICES[name]() as service:
        logins = dict(zip(("first", "second"), service.users.values(), strict=False))
        for bug in Report.load(report).bugs:
            verdict = "confirmed" if confirms(bug, service.url, logins) else "NOT CONFIRMED"
            click.echo(f"{verdict}  {bug.id}  {bug.check}  {bug.operation}  {bug.subject}")


if __name__ == "__main__":
    main()
