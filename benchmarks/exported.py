"""Faults that an exported suite catches when they are switched on after the export.

    python -m benchmarks.exported FOLDER [--service NAME] [--source run] [--seed N] [--format restassured]

FOLDER holds the services: `faults.json`, and for each service a `NAME.py` that takes `--port` and `--faults`.
The suite is exported from a baseline of the correct service, or from a run. It must pass twice on one instance of the
correct service. Tests that do not are reported as false alarms, and their failures do not count afterwards. A fault is
caught if another test fails with only that fault on.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen
from xml.etree import ElementTree

TOKENS = {name: f"{name}-token" for name in ("alice", "bob")}
REPORTS = "target/surefire-reports"


@contextmanager
def serving(script: Path, faults: str) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-B", str(script), "--port", str(port), "--faults", faults]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            if service.stdout.readline().strip() != "ready":
                sys.exit(f"{script} did not start.")
            yield f"http://127.0.0.1:{port}"
        finally:
            service.terminate()


def restwright(folder: Path, *arguments: str) -> None:
    done = subprocess.run([sys.executable, "-m", "restwright", *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(f"restwright {arguments[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def observe(script: Path, folder: Path, options: argparse.Namespace) -> None:
    with serving(script, "none") as url:
        with urlopen(f"{url}/openapi.json") as answer:
            document = json.load(answer)
        is_secured = "securitySchemes" in document.get("components", {}) or "securityDefinitions" in document
        users = [f'users.{name}.bearer = "{token}"\n' for name, token in TOKENS.items() if is_secured]
        (folder / "restwright.toml").write_text("".join(users))
        command = ["record", "--out"] if options.source == "baseline" else ["run", "--json"]
        limits = ["--writes", "any", "--seed", str(options.seed), "--max-requests", str(options.budget)]
        restwright(folder, *command, f"{options.source}.json", f"{url}/openapi.json", "--url", url, *limits)


def failures(suite: Path, url: str, arguments: list[str]) -> tuple[set[str], int]:
    """The tests that fail, and how many ran."""
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=line", "--assert=plain", f"--junitxml={REPORTS}/TEST-all.xml"]
    is_java = (suite / "pom.xml").exists()
    credentials = {f"{name.upper()}_BEARER": token for name, token in TOKENS.items()}
    environment = os.environ | credentials | {"API_URL": url, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for stale in suite.glob(f"{REPORTS}/TEST-*.xml"):
        stale.unlink()
    command = ["mvn", "-B", "test"] if is_java else pytest + arguments
    done = subprocess.run(command, cwd=suite, env=environment, capture_output=True, text=True)
    cases = [case for path in suite.glob(f"{REPORTS}/TEST-*.xml") for case in ElementTree.parse(path).iter("testcase")]
    if not cases:
        sys.exit(f"The suite did not run:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    failed = [case for case in cases if case.find("failure") is not None or case.find("error") is not None]
    return {f"{case.get('classname')}.py::{case.get('name')}" for case in failed}, len(cases)


def measure(script: Path, faults: list[str], folder: Path, options: argparse.Namespace) -> dict[str, object]:
    source, suite = f"{options.source}.json", folder / f"{options.source}-{options.format}"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / source).exists():
        observe(script, folder, options)
    restwright(folder, "export", source, "--format", options.format, "--out", suite.name, "--force")
    with serving(script, "none") as url:
        false_alarms, tests = failures(suite, url, [])
        false_alarms |= failures(suite, url, [])[0]
    missed = []
    for fault in faults:
        with serving(script, fault) as url:
            failed, _ = failures(suite, url, [f"--maxfail={len(false_alarms) + 1}"])
        if failed <= false_alarms:
            missed.append(fault)
    caught = len(faults) - len(missed)
    return {"tests": tests, "false_alarms": sorted(false_alarms), "caught": caught, "of": len(faults), "missed": missed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--service", action="append")
    parser.add_argument("--fault", action="append", help="only this fault; `none` for the correct service alone")
    parser.add_argument("--source", choices=["baseline", "run"], default="baseline")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--budget", type=int, default=5000)
    parser.add_argument("--format", choices=["pytest", "restassured"], default="pytest")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep recordings and suites here, and reuse the former"
    )
    options = parser.parse_args()
    catalogue = json.loads((options.folder / "faults.json").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.service or catalogue:
            faults = [fault["id"] for fault in catalogue[name] if fault["id"] in (options.fault or [fault["id"]])]
            folder = (options.keep or Path(scratch)).resolve() / name
            result = measure(options.folder.resolve() / f"{name}.py", faults, folder, options)
            print(json.dumps({"service": name, **result}), flush=True)


if __name__ == "__main__":
    main()
