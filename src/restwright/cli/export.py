import shlex
from pathlib import Path
from typing import Literal

import click

from restwright import baseline
from restwright.cli._options import config_option
from restwright.config import Config
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.files import read_text
from restwright.reports import text
from restwright.scenario import OperationResult, Report
from restwright.suites import Format, Logins, Renderer, Schemas, Suite
from restwright.suites.folder import NEWER, Changes, contents_of

_MOST_NAMED = 8
_BASELINE = '"restwright baseline"'  # the kind that such a file begins with, even one that is damaged further on


@click.command("export")
@click.argument("report_path", metavar="REPORT")
@click.option("--format", type=click.Choice(["pytest", "restassured"]), default="pytest", show_default=True)
@click.option("--out", required=True, metavar="DIR", help="The suite's folder.")
@click.option("--framework", type=click.Choice(["junit", "testng"]), default="junit", help="For REST Assured.")
@click.option("--package", default="api", show_default=True, metavar="NAME", help="The Java package.")
@click.option("--finding", "ids", multiple=True, metavar="ID", help="A question or enhancement to treat as a bug.")
@click.option("--schemas", "spec", metavar="SPEC", help="The run's document: also test answers against its schemas.")
@click.option("--no-seed-data", is_flag=True, help="From a baseline: check no record that a test did not create.")
@click.option("--force", is_flag=True, help="Replace edited and foreign files, and let operations lose their tests.")
@config_option
def command(
    report_path: str,
    format: Format,
    out: str,
    framework: Literal["junit", "testng"],
    package: str,
    ids: tuple[str, ...],
    spec: str | None,
    no_seed_data: bool,
    force: bool,
    config: str | None,
) -> int:
    """Write a regression suite from REPORT, the report of a run or a baseline.

    What passed becomes passing tests, and bugs become expected failures. A baseline gives the stronger suite, since it
    knows which values are steady.
    """
    report = _read(report_path, config, seed_data=not no_seed_data)
    findings = {finding.id: finding for finding in [*report.bugs, *map(report.finding, ids)]}
    logins = Logins.read(config, report.users)
    renderer = Renderer(format, logins, report.url, framework, package)
    schemas = Schemas.of(load_document(spec, Config()), report) if spec else None
    suite = renderer.suite(report.passed, findings.values(), schemas=schemas)
    for reason in suite.left_out:
        _left_out(reason)
    if not suite.tests:
        click.echo(
            f"{report_path} holds no test to export, so nothing was written. Check what its run reached.", err=True
        )
        return 3
    if not force:
        _keep_operations(suite, out)
    changes = suite.write(out, force=force)
    click.echo(f"Wrote {text.count(len(suite.tests), 'test')} to {out}, {suite.known_bugs} of them expected to fail.")
    _tell(changes)
    if report.writes == "any":
        click.echo("The run had --writes any, so these tests may change records that they did not create.")
    needed = (f"{name}={'false' if name == 'API_VERIFY' else '...'}" for name in logins.environment)
    variables = [f"API_URL={shlex.quote(report.url)}", *needed]
    runner = ["pytest", out] if format == "pytest" else ["mvn", "-f", out, "test"]
    click.echo(text.printable(f"Run them with: {' '.join(variables)} {shlex.join(runner)}"))
    return 0


def _left_out(reason: str) -> None:
    click.echo(text.printable(f"Left out: {reason}"), err=True)


def _read(path: str, config: str | None, seed_data: bool) -> Report:
    """A baseline reads as the report of a run in which its sequences passed."""
    content = read_text(Path(path), "report", limit=2**29)
    if _BASELINE not in content[:200]:
        return Report.parse(content, path)
    recorded = baseline.loads(content, path)
    scenarios = []
    for scenario in baseline.scenarios_of(recorded, seed_data=seed_data):
        secrets = [name for name, stand_in in recorded.variables.items() if stand_in in repr(scenario.steps)]
        if secrets:
            _left_out(f"{scenario.title}: it needs the value of {secrets[0]}, which a suite must not hold")
        else:
            scenarios.append(scenario)
    operations = [OperationResult(name, name in recorded.reached) for name in recorded.api.operations]
    report = Report(recorded.seed, 0, "done", [], operations, [], url=recorded.url, writes=recorded.writes)
    report.passed = scenarios
    report.users = _users(recorded, config)
    return report


def _users(recorded: baseline.Baseline, config: str | None) -> list[str]:
    """A baseline knows only roles. The config names them; a role that it lacks keeps its own name."""
    roles = {one.step.user for one in recorded.steps}
    needed = 2 if "second" in roles else int("invalid" in roles)
    names = list(Logins.read(config).clients)
    return names + ["first_user", "second_user"][len(names) : needed]


def _keep_operations(suite: Suite, out: str) -> None:
    lost = contents_of(Path(out)).missing_from(suite.contents)
    if lost.operations:
        raise RestwrightError(
            f"The suite in {out} tests {text.some(lost.operations, _MOST_NAMED)}, and the new one would not.",
            "Nothing was written. If an operation is broken, mend it and run again. If it is gone, give --force.",
        )


def _tell(changes: Changes) -> None:
    for name in changes.kept:
        click.echo(text.printable(f"{name} was edited, so it stays. Its new version is {name}{NEWER}."))
    dropped = changes.dropped.tests
    if dropped:
        said = f"No longer there: {text.count(len(dropped), 'test')} of the earlier suite"
        click.echo(text.printable(f"{said}, namely {text.some(dropped, _MOST_NAMED)}."))
