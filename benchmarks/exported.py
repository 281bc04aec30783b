"""Faults that an exported suite catches when they are switched on after the export.

    python -m benchmarks.exported FOLDER [--service NAME] [--seed N] [--format restassured]

FOLDER holds the practice services: `faults.json`, and for each service a `NAME.py` that takes `--port` and `--faults`.
A fault is caught if the suite fails with only that fault on. The suite must first pass twice on the correct service.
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

from restwright.api import run_with
from restwright.config import Config
from restwright.suites import Logins, Renderer

USERS = {name: {"bearer": f"{name}-token"} for name in ("alice", "bob")}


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


def passes(folder: str, format: str, environment: dict[str, str]) -> bool:
    pytest = [sys.executable, "-m", "pytest", "-xq", "--tb=line", "-p", "no:cacheprovider"]
    command = pytest if format == "pytest" else ["mvn", "-B", "test"]
    environment = os.environ | environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if (
        done.returncode
        and " failed" not in done.stdout
        and " error" not in done.stdout
        and "Tests run" not in done.stdout
    ):
        sys.exit(f"The suite did not run:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.returncode == 0


def measure(script: Path, faults: list[str], seed: int, format: str) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        with serving(script, "none") as url:
            with urlopen(document := f"{url}/openapi.json") as answer:
                secured = "securitySchemes" in json.load(answer).get("components", {})
            config = Config.model_validate({"users": USERS if secured else {}, "seed": seed})
            report, logins = run_with(document, config), Logins.of(config)
        suite = Renderer(format, logins, report.url).suite(report.passed, report.bugs)
        suite.write(folder)

        def verdicts(fault: str, times: int) -> list[bool]:
            with serving(script, fault) as url:
                return [passes(folder, format, logins.values | {"API_URL": url}) for _ in range(times)]

        if not all(verdicts("none", 2)):
            sys.exit(f"The suite for {script.stem} fails on the correct service.")
        missed = [fault for fault in faults if all(verdicts(fault, 1))]
    return {"tests": len(suite.tests), "caught": len(faults) - len(missed), "faults": len(faults), "missed": missed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--service", action="append")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--format", choices=["pytest", "restassured"], default="pytest")
    options = parser.parse_args()
    catalogue = json.loads((options.folder / "faults.json").read_text())
    for name in options.service or catalogue:
        faults = [fault["id"] for fault in catalogue[name]]
        result = measure(options.folder / f"{name}.py", faults, options.seed, options.format)
        print(json.dumps({"service": name, **result}), flush=True)


if __name__ == "__main__":
    main()
