"""restwright and Schemathesis on real services, each on a fresh one, through the same counting proxy."""

import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks import machine, proxy
from benchmarks.measure import measure, print_header, print_row, read_report
from benchmarks.services import SERVICES, Service

BUDGETS = {"kinto": 1000, "gitea": 4000, "prefect": 4000}


@dataclass
class Trial:
    service: Service  # as the tester sees it, at the proxy
    operations: int
    budget: int
    seed: int


@dataclass
class Tool:
    command: Callable[[Trial], list[Any]]  # reads document.json and writes report.json
    bugs: Callable[[dict[str, Any]], int]  # as the tool reports them, true or not


def _restwright(trial: Trial) -> list[Any]:
    options = f"--writes any --max-requests {trial.budget} --seed {trial.seed} --json report.json"
    return [sys.executable, "-m", "restwright", "run", "document.json", *options.split()]


def _schemathesis(trial: Trial) -> list[Any]:
    service = trial.service
    # It has no limit on requests. These examples spread a budget over all operations, and the proxy enforces it.
    examples = max(1, trial.budget // 2 // trial.operations)
    options = (
        f"--url {service.url} --phases examples,fuzzing,stateful --mode positive -n {examples} --no-shrink"
        f" --continue-on-failure --suppress-health-check all --seed {trial.seed} --report-json-path report.json"
    )
    login = [f"--header=Authorization: {value}" for value in service.users.values()][:1]
    exclude = ["--exclude-name-regex", "|".join(service.exclude)]
    return [machine.installed("schemathesis"), "run", "document.json", *options.split(), *login, *exclude]


TOOLS = {
    "restwright": Tool(_restwright, lambda report: sum(found["severity"] == "bug" for found in report["findings"])),
    "schemathesis": Tool(_schemathesis, lambda report: sum(group["count"] for group in report["failures"])),
}


def run_trial(name: str, tool: Tool, budget: int, seed: int, folder: Path) -> list[object]:
    """The measured cells of one row."""
    with SERVICES[name]() as service, (folder / "requests.jsonl").open("w") as log:
        # From a file, the document costs neither tool a request.
        (folder / "document.json").write_bytes(document := service.read_document())
        routes = proxy.Routes(json.loads(document), service.base_path, service.exclude)
        with proxy.counting(service, routes, budget, log) as tally:
            proxied = replace(service, origin=tally.origin)
            (folder / "restwright.toml").write_text(proxied.config())
            usage = measure(tool.command(Trial(proxied, len(routes.operations), budget, seed)), folder, tally.overdrawn)
    (folder / "unreached.txt").write_text("".join(f"{name}\n" for name in sorted(routes.operations - tally.reached)))
    bugs = tool.bugs(read_report(folder, usage))
    return [
        f"{len(tally.reached)} of {len(routes.operations)}",
        f"{tally.requests:,}" + f" ({tally.blocked} blocked)" * bool(tally.blocked),
        f"{1000 * usage.cpu_seconds / tally.requests:.2f}" if tally.requests else "-",
        f"{usage.peak_megabytes:.0f}",
        f"{usage.seconds:.0f}",
        bugs,
    ]


@click.command()
@click.option("--service", "services", type=click.Choice(list(SERVICES)), multiple=True, default=list(SERVICES))
@click.option("--tool", "tools", type=click.Choice(list(TOOLS)), multiple=True, default=list(TOOLS))
@click.option("--seed", type=int, default=1, show_default=True)
@click.option("--budget", type=click.IntRange(1), metavar="N", help="Requests. By default 1,000 for Kinto, else 4,000.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save each run's report, output and request log in SERVICE-TOOL-SEED under this folder.",
)
def main(services: tuple[str, ...], tools: tuple[str, ...], seed: int, budget: int | None, keep: Path | None) -> None:
    """Install and start the services, run the tools, and print a Markdown table."""
    for name in sorted({*services, *tools} & set(machine.VERSIONS)):
        machine.installed(name)
    machine.isolate()
    machine.unwind_on_termination()
    print_header("Service", "Tool", "Operations reached", "Requests", "CPU ms a request", "Peak MB", "Seconds", "Bugs")
    for service in services:
        for tool in tools:
            # Always an empty folder: what an earlier run left must not help this one.
            with TemporaryDirectory(prefix="restwright-bench-") as folder:
                try:
                    cells = run_trial(service, TOOLS[tool], budget or BUDGETS[service], seed, Path(folder))
                finally:
                    if keep:
                        shutil.copytree(folder, keep / f"{service}-{tool}-{seed}", dirs_exist_ok=True)
            print_row(service, tool, *cells)


if __name__ == "__main__":
    main()
