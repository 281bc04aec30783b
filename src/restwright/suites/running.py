"""Running test code in a subprocess, with limits and without the keys of model providers. This is no sandbox."""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from restwright.errors import RestwrightError
from restwright.scenario import Exchange
from restwright.suites.processes import end_with_children, executable

Verdict = Literal["passed", "failed", "error", "xfailed", "xpassed", "skipped"]
_PROVIDER_KEY = re.compile(
    r"(OPENAI|AZURE_OPENAI|ANTHROPIC|GEMINI|GROQ|MISTRAL|COHERE|DEEPSEEK|OPENROUTER|XAI|GROK|TOGETHER|FIREWORKS"
    r"|CEREBRAS|MOONSHOTAI|OLLAMA|PYDANTIC_AI|HUGGING_?FACE|RESTWRIGHT)_.*"
    r"|(GOOGLE|CO)_API_KEY|GOOGLE_APPLICATION_CREDENTIALS|HF_TOKEN|AWS_BEARER_TOKEN_BEDROCK"
)
_OUTER_RUN = re.compile(r"PYTEST_(CURRENT_TEST|XDIST_.*)")
_ASSERTION = re.compile(r"(Assertion\w*Error|Failure|FailuresError)$")

# It runs in the user's interpreter, where restwright may not be installed.
_PYTEST_PLUGIN = """
import json, os, pytest

FAILURES = AssertionError, pytest.fail.Exception

def write(**event):
    with open(os.path.join(os.path.dirname(__file__), "results"), "a") as file:
        file.write(json.dumps(event) + "\\n")

def pytest_collectreport(report):
    if report.failed:
        write(when="collect", id=report.nodeid, verdict="error", message=str(report.longrepr)[-3000:])

@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    verdict = "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
    if report.failed and not call.excinfo:
        verdict = "xpassed"
    elif report.failed and (call.when != "call" or not call.excinfo.errisinstance(FAILURES)):
        verdict = "error"
    message = report.longreprtext[-3000:] if call.excinfo else ""
    write(when=call.when, id=item.nodeid, verdict=verdict, message=message, started=call.start, ended=call.stop)
"""


@dataclass(frozen=True)
class Limits:
    seconds: float | None = 300
    memory: int | None = 4 * 2**30  # bytes; enforced on Linux
    file_size: int | None = 2**29  # of any one file, the output included; enforced on Linux
    output: int = 200_000  # the last bytes that are kept
    cancelled: Callable[[], bool] = bool  # asked several times a second; true ends the process at once


@dataclass
class Result:
    """One test. `failed` is a failed assertion; `error` is any other exception, or one in set-up or collection."""

    id: str  # `file::name`, or `Class::method`; a file alone if it could not be collected
    verdict: Verdict
    message: str = ""
    started: float = 0.0  # Unix time, to tell which exchanges were this test's; 0 if unknown
    judged: float = 0.0  # when its body ended, and its tear-down began
    ended: float = 0.0

    @property
    def name(self) -> str:
        place, _, test = self.id.partition("::")
        return re.split(r"[\[(]", test, maxsplit=1)[0].rpartition("::")[2] or place

    def own(self, exchanges: Iterable[Exchange]) -> list[Exchange]:
        """The exchanges that this test made, with those of its fixtures."""
        return [exchange for exchange in exchanges if self.started <= exchange.started <= self.ended]


@dataclass
class Finished:
    status: int
    output: str
    timed_out: bool = False
    results: list[Result] = field(default_factory=list)


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not _PROVIDER_KEY.fullmatch(k) and not _OUTER_RUN.fullmatch(k)}
    direct = ",".join(filter(None, (kept.get("no_proxy") or kept.get("NO_PROXY"), "127.0.0.1")))
    return kept | {"no_proxy": direct, "NO_PROXY": direct, "PYTHONDONTWRITEBYTECODE": "1"} | dict(extra or {})


def run_command(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str] | None = None,
    limits: Limits | None = None,
    *,
    capture: bool = True,
) -> Finished:
    """Run to the end or to the time limit, then end whatever it started. `env` adds to `environment()`."""
    limits, clock, timed_out = limits or Limits(), time.monotonic(), False
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                [executable(command[0]), *command[1:]],
                cwd=folder,
                env=environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log if capture else None,
                stderr=log if capture else None,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise RestwrightError(
                f"Cannot run {command[0]}: {getattr(error, 'strerror', error)}.", "Install it, or give its full path."
            ) from None
        with _supervised(process, limits):
            while process.returncode is None and not timed_out and not limits.cancelled():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
                timed_out = process.returncode is None and time.monotonic() - clock > (limits.seconds or math.inf)
        log.seek(max(0, os.fstat(log.fileno()).st_size - limits.output))
        return Finished(process.returncode, log.read().decode(errors="replace"), timed_out)


@contextmanager
def _supervised(process: "subprocess.Popen[bytes]", limits: Limits) -> Iterator[None]:
    watchdog = None
    try:
        if sys.platform == "linux":  # from outside, since `preexec_fn` can deadlock beside the proxy's thread
            import resource

            for kind, most in ((resource.RLIMIT_DATA, limits.memory), (resource.RLIMIT_FSIZE, limits.file_size)):
                with suppress(OSError, ValueError):
                    if most:
                        resource.prlimit(process.pid, kind, (most, most))
        if sys.platform != "win32":  # its input closes when this process ends, even by SIGKILL
            script = f"read line; kill -s KILL -- -{process.pid}"
            watchdog = subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, start_new_session=True)
        yield
    finally:
        with suppress(OSError):
            end_with_children(process.pid)
        if watchdog:
            watchdog.kill()
            watchdog.communicate()
        process.wait()


def run_pytest(
    arguments: Sequence[str | Path],
    folder: Path,
    env: Mapping[str, str] | None = None,
    limits: Limits | None = None,
    *,
    python: str = sys.executable,
) -> Finished:
    with tempfile.TemporaryDirectory(prefix="restwright-") as scratch:
        Path(scratch, "restwright_results.py").write_text(_PYTEST_PLUGIN)
        search = os.pathsep.join(filter(None, (scratch, environment(env).get("PYTHONPATH"))))
        command = [python, "-m", "pytest", "-p", "restwright_results", "-o", f"cache_dir={scratch}", "--color=no"]
        options = ["-q", "--tb=short", "--maxfail=0", "--continue-on-collection-errors", *map(str, arguments)]
        finished = run_command(command + options, folder, {**(env or {}), "PYTHONPATH": search}, limits)
        finished.results = _pytest_results(Path(scratch, "results"))
    return finished


def _pytest_results(path: Path) -> list[Result]:
    """Set-up, call, subtests and tear-down as one result: the first that did not pass decides."""
    results: dict[str, Result] = {}
    torn_down = set()
    for line in path.read_text().splitlines() if path.exists() else ():
        with suppress(ValueError):  # the last line of a process that was ended
            event = json.loads(line)
            when, phase = event.pop("when"), Result(**event)
            result = results.setdefault(phase.id, phase)
            result.ended = phase.ended
            if when == "teardown":
                torn_down.add(phase.id)
            elif result is phase or result.verdict == "passed":
                result.judged = phase.ended
            if result.verdict == "passed" or (phase.verdict == "error" and result.verdict == "xfailed"):
                result.verdict, result.message = phase.verdict, phase.message
    for result in results.values():
        if result.verdict == "passed" and result.id not in torn_down:
            result.verdict, result.message, result.ended = "error", "The test did not finish.", time.time()
    return list(results.values())


def run_build(
    command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None, limits: Limits | None = None
) -> Finished:
    """Run Maven or Gradle, and read the JUnit XML reports that it wrote."""

    def reports() -> set[tuple[Path, int]]:
        return {(path, path.stat().st_mtime_ns) for path in folder.rglob("TEST-*.xml")}

    stale = reports()
    finished = run_command(command, folder, env, limits)
    found: dict[str, Result] = {}
    for result in (result for path, _ in sorted(reports() - stale) for result in _junit_results(path)):
        # Repetitions of a test may share its name; the first that did not pass decides.
        if result.id not in found or found[result.id].verdict == "passed":
            found[result.id] = result
    finished.results = list(found.values())
    return finished


def _junit_results(path: Path) -> Iterator[Result]:
    with suppress(ElementTree.ParseError):
        for case in ElementTree.parse(path).iter("testcase"):
            result = Result(f"{case.get('classname')}::{case.get('name')}", "passed")
            for child in case:
                if child.tag in ("failure", "error", "skipped"):
                    failed: Verdict = "failed" if _ASSERTION.search(child.get("type", "")) else "error"
                    result.verdict = "skipped" if child.tag == "skipped" else failed
                    result.message = (child.text or child.get("message") or "")[:3000]
            yield result
