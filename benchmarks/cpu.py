"""The CPU time that restwright and Schemathesis take for a request, start-up included, on the same service."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks import machine
from benchmarks.measure import measure, print_header, print_row, read_report

_START_SECONDS = 30
_REQUESTS_AN_EXAMPLE = 45  # a first guess, for a service of some 20 operations
_MOST_TRIALS = 3
_TOLERANCE = 0.15


@dataclass
class Subject:
    script: Path
    base_path: str
    tokens: tuple[str, ...]  # each is the bearer token of one user
    seed: int


@dataclass
class Result:
    requests: int
    cpu_seconds: float

    @property
    def milliseconds(self) -> float:
        return 1000 * self.cpu_seconds / self.requests


@contextmanager
def serving(script: Path, folder: Path) -> Iterator[str]:
    """The origin of a fresh service, which writes a line to requests.log for each request."""
    port, output = machine.free_port(), folder / "service.txt"
    command = [sys.executable, "-B", script, "--port", str(port), "--log", folder / "requests.log"]
    with machine.background(command, output) as service:
        deadline = time.monotonic() + _START_SECONDS
        while "ready" not in output.read_text():
            if service.poll() is not None or time.monotonic() > deadline:
                raise click.ClickException(f"{script} did not start:\n{output.read_text()[-2000:]}")
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"


def _restwright(subject: Subject, requests: int, folder: Path) -> list[Any]:
    users = (f'[users.u{n}]\nheaders = {{ Authorization = "Bearer {t}" }}\n' for n, t in enumerate(subject.tokens))
    (folder / "restwright.toml").write_text("".join(users))
    options = f"--writes any --max-requests {requests} --json report.json"
    return [sys.executable, "-m", "restwright", "run", *options.split()]


def _schemathesis(subject: Subject, examples: int, folder: Path) -> list[Any]:
    if subject.tokens:
        headers = [[{"name": "Authorization", "value": f"Bearer {token}"}] for token in subject.tokens]
        users = [{"name": f"u{n}", "fixedHeaders": fixed} for n, fixed in enumerate(headers)]
        (folder / "auth.json").write_text(json.dumps({"auth": users}))
        peers = json.dumps([user["name"] for user in users])
        (folder / "schemathesis.toml").write_text(f'[auth.wfc]\npath = "auth.json"\npeers = {peers}\n')
    options = f"-n {examples} --continue-on-failure --no-shrink --suppress-health-check all"
    return [machine.installed("schemathesis"), "run", *options.split(), "--report-json-path", "report.json"]


def run_trial(tool: Callable[[Subject, int, Path], list[Any]], subject: Subject, amount: int) -> Result:
    with TemporaryDirectory(prefix="restwright-bench-") as name, serving(subject.script, Path(name)) as origin:
        folder = Path(name)
        target = [f"{origin}/openapi.json", "--url", origin + subject.base_path, "--seed", subject.seed]
        usage = measure([*tool(subject, amount, folder), *target], folder)
        read_report(folder, usage)
        return Result(len((folder / "requests.log").read_text().splitlines()), usage.cpu_seconds)


def _near(subject: Subject, requests: int) -> tuple[int, Result]:
    """Schemathesis has no limit on requests, only on the examples for each operation. So that limit is searched for."""
    examples = max(1, requests // _REQUESTS_AN_EXAMPLE)
    results = {}
    for _ in range(_MOST_TRIALS):
        result = results[examples] = run_trial(_schemathesis, subject, examples)
        if abs(result.requests - requests) <= requests * _TOLERANCE:
            break
        examples = max(1, round(examples * requests / result.requests))
    return min(results.items(), key=lambda pair: abs(pair[1].requests - requests))


@click.command()
@click.argument("script", type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path))
@click.option("--base-path", default="", help="What precedes the document's paths.")
@click.option("--token", "tokens", multiple=True, help="A user's bearer token; repeatable.")
@click.option("--requests", type=click.IntRange(100), default=2000, show_default=True)
@click.option("--examples", type=click.IntRange(1), help="Schemathesis's -n. By default a few runs find it.")
@click.option("--seed", type=int, default=1, show_default=True)
def main(script: Path, base_path: str, tokens: tuple[str, ...], requests: int, examples: int | None, seed: int) -> None:
    """Print a Markdown table.

    SCRIPT takes --port and --log FILE, prints `ready`, serves /openapi.json, and logs a line for each request.
    """
    machine.unwind_on_termination()
    subject = Subject(script, base_path, tokens, seed)
    examples, theirs = (examples, run_trial(_schemathesis, subject, examples)) if examples else _near(subject, requests)
    ours = run_trial(_restwright, subject, requests)
    print_header("Tool", "Requests", "CPU seconds", "CPU ms a request")
    for name, result in {f"Schemathesis, -n {examples}": theirs, "restwright": ours}.items():
        print_row(name, f"{result.requests:,}", f"{result.cpu_seconds:.2f}", f"{result.milliseconds:.2f}")
    print(f"\nrestwright takes {theirs.milliseconds / ours.milliseconds:.1f} times less CPU a request.")


if __name__ == "__main__":
    main()
