import json
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from restwright.cli._options import config_option, settings
from restwright.config import Config
from restwright.coverage import CRITERIA, Coverage, text
from restwright.coverage.har import read_har
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.files import write_text
from restwright.reports.text import count, printable
from restwright.runner import Target, selected
from restwright.scenario import Report
from restwright.spec import Api
from restwright.spec.references import origin_of
from restwright.suites.recording import Recorder
from restwright.suites.running import Limits, run_command


@click.command("coverage")
@click.argument("spec")
@click.argument("test_command", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--har", "hars", multiple=True, metavar="FILE", help="Recorded traffic.")
@click.option("--report", "reports", multiple=True, metavar="FILE", help="The report of a run.")
@click.option("--url", metavar="URL", help="The service that COMMAND tests; in a HAR file, the only one that counts.")
@click.option("--base-path", metavar="PATH", help="Replaces the document's base path.")
@click.option("--url-variable", default="API_URL", show_default=True, metavar="NAME", help="COMMAND's base URL.")
@click.option("-H", "--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="For fetching the document.")
@config_option
@click.option("--include", multiple=True, metavar="REGEX", help="Count only operations whose name matches.")
@click.option("--exclude", multiple=True, metavar="REGEX", help="Leave out operations whose name matches.")
@click.option(
    "--fail-under",
    multiple=True,
    metavar="[CRITERION=]PERCENT",
    help="Exit with 1 below this coverage. A bare number is for operations.",
)
@click.option("--json", "json_path", metavar="FILE", help="Also write the result as JSON.")
def command(
    spec: str,
    test_command: tuple[str, ...],
    hars: tuple[str, ...],
    reports: tuple[str, ...],
    url_variable: str,
    fail_under: tuple[str, ...],
    json_path: str | None,
    **options: Any,
) -> int:
    """Measure how much of SPEC some traffic exercises. Several inputs add up."""
    if not (hars or reports or test_command):
        raise RestwrightError("There is nothing to measure.", "Give --har FILE, --report FILE or `-- pytest tests`.")
    floors, config = dict(map(_floor, fail_under)), settings(**options)
    api = load_document(spec, config)
    # Recorded traffic needs only the base path, so any origin will do for finding that.
    target = Target.of(api, config.model_copy(update={"url": config.url or "http://127.0.0.1"}))
    coverage, failures = Coverage(selected(api, config), target.base_path), []
    for exchange in (exchange for har in hars for exchange in read_har(Path(har))):
        if not options["url"] or not urlsplit(exchange.url).netloc or origin_of(exchange.url) == target.origin:
            coverage.add(exchange)
    for report in reports:
        coverage.add_report(Report.load(report), report, api.operations)
    if test_command and (status := _record(test_command, api, config, url_variable, coverage)):
        failures.append(f"The test command failed with status {status}.")
    counts = coverage.counts()
    failures += [
        f"The {text.label(criterion)} coverage is under {floor:g}%."
        for criterion, floor in floors.items()
        if 100 * counts[criterion]["covered"] < floor * counts[criterion]["total"]
    ]
    if not coverage.covered:
        base = target.base_path or "/"
        click.echo(f"No request matched an operation under {base}. Check --base-path and --url.", err=True)
    click.echo("\n".join(map(printable, [*_lines(coverage), *failures])))
    if json_path:
        result = {"format": 1, "coverage": counts, "requests": coverage.requests, **coverage.gaps()}
        write_text(Path(json_path), json.dumps(result, indent=1) + "\n")
    return 1 if failures else 0 if coverage.covered else 3


def _floor(option: str) -> tuple[str, float]:
    name, _, number = option.rpartition("=")
    criterion = name.replace("-", "_") or "operation"
    try:
        if criterion in CRITERIA and 0 <= (percent := float(number.removesuffix("%"))) <= 100:
            return criterion, percent
    except ValueError:
        pass
    raise RestwrightError(
        f"--fail-under {option} is not a percentage of a criterion.",
        f"Write 90 or status=80. The criteria are {', '.join(CRITERIA)}.",
    )


def _record(test_command: tuple[str, ...], api: Api, config: Config, variable: str, coverage: Coverage) -> int:
    url = Target.of(api, config).url
    with Recorder(url, config=config, timeout=max(config.timeout, 300), listener=coverage.add) as recorder:
        limits = Limits(seconds=None, memory=None, file_size=None)  # the user's own command, as they would run it
        finished = run_command(test_command, Path(), {variable: recorder.url}, limits, capture=False)
    recorder.require_traffic(variable)
    return finished.status


def _lines(coverage: Coverage) -> list[str]:
    gaps, lines = coverage.gaps(), []
    if missing := gaps["missing"]:
        width = min(max(map(len, missing)), 50)
        lines += ["Missing", *(f"  {name:<{width}}  {text.gaps(items)}" for name, items in missing.items()), ""]
    if unmatched := gaps["unmatched"]:
        lines += ["Matched no operation", *(f"  {n:>4}  {request}" for request, n in unmatched.items()), ""]
    return [*lines, *text.table({count(coverage.requests, "request"): coverage.counts()})]
