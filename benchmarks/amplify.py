"""Amplify one happy-path test without a model, then run the result unedited on a fresh service.

python -m benchmarks.amplify PRACTICE_FOLDER [--service NAME] [--users 2] [--writes any]
"""

import json
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import machine, services
from benchmarks.services import Service
from restwright.coverage import CRITERIA
from restwright.suites.running import run_pytest

_SEED = """import os

import requests

BASE = os.environ["API_URL"]
LOGIN = {login}


def test_create():
    response = requests.post(f"{{BASE}}{path}", json={body!r}, **LOGIN)
    assert response.ok
"""
_BEARER = {"headers": {"Authorization": "Bearer alice-token"}}
_SUBJECTS = {  # the base path, and the one test's login, path and body
    "shop": ("/api/v1", _BEARER, "/products", {"sku": "SEED-1", "name": "Kettle", "category": "kitchen", "price": 9}),
    "tracker": ("", _BEARER, "/projects", {"slug": "seed", "name": "Seed"}),
    "library": ("/lending", {}, "/books", {"title": "Emma", "author": "Austen", "year": 1815}),
    "kinto": ("/v1", {"auth": ("alice", services.PASSWORD)}, "/buckets", {"data": {"id": "seed"}}),
}


@contextmanager
def _fresh(name: str, practice: Path, scratch: Path) -> Iterator[Service]:
    if name == "kinto":
        with services.kinto() as service:
            yield service
        return
    port = machine.free_port()
    service = Service(f"http://127.0.0.1:{port}", _SUBJECTS[name][0], "/openapi.json")
    service.users = {"bob": "Bearer bob-token"} if _SUBJECTS[name][1] else {}
    with machine.background([sys.executable, practice / f"{name}.py", "--port", str(port)], scratch / "service.log"):
        for _ in range(100):
            with suppress(OSError):
                urllib.request.urlopen(service.document).close()
                break
            time.sleep(0.1)
        yield service


def _measure(name: str, practice: Path, users: int, options: list[str], folder: Path) -> dict:
    _, login, path, body = _SUBJECTS[name]
    (folder / "tests").mkdir(parents=True)
    with _fresh(name, practice, folder) as service:
        source = _SEED.format(login=login, path=path, body=body)
        if users == 2 and login:
            other = {"Authorization": service.users["bob"]} if name != "kinto" else None
            second = {"headers": other} if other else {"auth": ("bob", services.PASSWORD)}
            source += f'    assert requests.get(f"{{BASE}}{path}", **{second}).ok\n'
        (folder / "tests/test_seed.py").write_text(source)
        command = [sys.executable, "-m", "restwright", "amplify", service.document, "--tests", "tests", "--out", "new"]
        command += ["--runner", sys.executable, *options, "--json", "summary.json"]
        command += [f"--exclude={pattern}" for pattern in service.exclude]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if not (folder / "summary.json").exists():
        raise click.ClickException(f"{name}: {done.stderr[-3000:]}")
    with _fresh(name, practice, folder) as service:
        again = run_pytest(["new"], folder, {"API_URL": service.url})
    summary = json.loads((folder / "summary.json").read_text())
    return summary | {"fresh": Counter(result.verdict for result in again.results)}


@click.command()
@click.argument("practice", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--service", "names", multiple=True, type=click.Choice(list(_SUBJECTS)), help="By default all.")
@click.option("--users", type=click.IntRange(1, 2), default=1, help="How many users the one test acts as.")
@click.option("--seed", default=1)
@click.option("--writes", type=click.Choice(["own", "any"]), default="own")
@click.option("--keep", type=click.Path(resolve_path=True, path_type=Path), help="Leave the suites in this new folder.")
def main(practice: Path, names: tuple[str, ...], users: int, seed: int, writes: str, keep: Path | None) -> None:
    """PRACTICE is the folder that holds shop.py, tracker.py and library.py."""
    machine.unwind_on_termination()
    columns = ["Service", *CRITERIA, "generated", "kept", "on fresh state", "requests", "seconds"]
    click.echo(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    with TemporaryDirectory() as scratch:
        for name in names or _SUBJECTS:
            result = _measure(
                name, practice, users, [f"--seed={seed}", f"--writes={writes}"], (keep or Path(scratch)) / name
            )
            shares = [
                " → ".join(f"{100 * counts['covered'] // counts['total']}%" for counts in pair if counts["total"])
                for pair in ((result["before"][criterion], result["after"][criterion]) for criterion in CRITERIA)
            ]
            fresh = ", ".join(f"{number} {verdict}" for verdict, number in result["fresh"].most_common())
            tests, cost = result["tests"], [result["requests"], round(result["seconds"])]
            click.echo(f"| {' | '.join(map(str, [name, *shares, tests['generated'], tests['kept'], fresh, *cost]))} |")


if __name__ == "__main__":
    main()
