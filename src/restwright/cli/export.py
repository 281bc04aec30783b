import shlex
from typing import Literal

import click

from restwright.cli._options import config_option
from restwright.config import Config
from restwright.engine.document import load_document
from restwright.reports import text
from restwright.scenario import Report
from restwright.suites import Format, Logins, Renderer, Schemas


@click.command("export")
@click.argument("report_path", metavar="REPORT")
@click.option("--format", type=click.Choice(["pytest", "restassured"]), default="pytest", show_default=True)
@click.option("--out", required=True, metavar="DIR", help="The suite's folder.")
@click.option("--framework", type=click.Choice(["junit", "testng"]), default="junit", help="For REST Assured.")
@click.option("--package", default="api", show_default=True, metavar="NAME", help="The Java package.")
@click.option("--finding", "ids", multiple=True, metavar="ID", help="A question or enhancement to treat as a bug.")
@click.option("--schemas", "spec", metavar="SPEC", help="The run's document: also test answers against its schemas.")
@click.option("--force", is_flag=True, help="Replace files that were edited or that restwright did not write.")
@config_option
def command(
    report_path: str,
    format: Format,
    out: str,
    framework: Literal["junit", "testng"],
    package: str,
    ids: tuple[str, ...],
    spec: str | None,
    force: bool,
    config: str | None,
) -> int:
    """Write a regression suite: what passed in REPORT, and its bugs as expected failures."""
    report = Report.load(report_path)
    findings = {finding.id: finding for finding in [*report.bugs, *map(report.finding, ids)]}
    logins = Logins.read(config, report.users)
    renderer = Renderer(format, logins, report.url, framework, package)
    schemas = Schemas.of(load_document(spec, Config()), report) if spec else None
    suite = renderer.suite(report.passed, findings.values(), schemas=schemas)
    for reason in suite.left_out:
        click.echo(text.printable(f"Left out: {reason}"), err=True)
    if not suite.tests:
        click.echo(
            f"{report_path} holds no test to export, so nothing was written. Check what its run reached.", err=True
        )
        return 3
    suite.write(out, force=force)
    click.echo(f"Wrote {text.count(len(suite.tests), 'test')} to {out}, {suite.known_bugs} of them expected to fail.")
    if report.writes == "any":
        click.echo("The run had --writes any, so these tests may change records that they did not create.")
    needed = (f"{name}={'false' if name == 'API_VERIFY' else '...'}" for name in logins.environment)
    variables = [f"API_URL={shlex.quote(report.url)}", *needed]
    runner = ["pytest", out] if format == "pytest" else ["mvn", "-f", out, "test"]
    click.echo(text.printable(f"Run them with: {' '.join(variables)} {shlex.join(runner)}"))
    return 0
