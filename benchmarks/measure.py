"""The time and memory that a whole process takes."""

import json
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

from click import ClickException

from benchmarks import machine

# On Linux a child's peak memory starts at that of its parent, so a small process stands in between.
_METER = """
import json, os, signal, sys, time
started = time.monotonic()
child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ, setsigdef=[signal.SIGINT])
signal.signal(signal.SIGINT, signal.SIG_IGN)
_, status, usage = os.wait4(child, 0)
seconds = time.monotonic() - started
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
with open(sys.argv[1], "w") as file:
    json.dump([os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, megabytes], file)
"""


@dataclass
class Usage:
    exit_status: int
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def measure(command: list[Any], folder: Path, interrupt: Event | None = None) -> Usage:
    """Run in `folder`, with the output in its output.txt. Setting `interrupt` sends one Ctrl-C."""
    result = folder / "usage.json"
    metered = [sys.executable, "-S", "-c", _METER, result, *map(str, command)]
    environment = machine.bare_environment(folder)
    with machine.background(metered, folder / "output.txt", cwd=folder, env=environment) as process:
        while interrupt and process.poll() is None:
            if interrupt.wait(0.1):
                os.killpg(process.pid, signal.SIGINT)
                break
        process.wait()
    usage = Usage(*json.loads(result.read_text()))
    result.unlink()
    return usage


def read_report(folder: Path, usage: Usage) -> dict[str, Any]:
    """The report.json of a tester that came to an orderly end: with or without bugs, or interrupted."""
    if usage.exit_status not in (0, 1, 130) or not (folder / "report.json").exists():
        output = (folder / "output.txt").read_text(errors="replace")[-2000:]
        raise ClickException(f"The tester failed with status {usage.exit_status}:\n{output}")
    return json.loads((folder / "report.json").read_text())


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))
