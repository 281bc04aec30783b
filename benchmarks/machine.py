"""What the benchmarks ask of this machine: installed programs, a private network and child processes."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from click import ClickException

CACHE = Path(os.environ.get("RESTWRIGHT_BENCH_CACHE") or Path.home() / ".cache/restwright-bench").absolute()
VERSIONS = {"kinto": "26.5.0", "gitea": "1.25.5", "prefect": "3.9.1", "schemathesis": "4.32.5"}
_ISOLATED = "RESTWRIGHT_BENCH_ISOLATED"


def installed(name: str) -> Path:
    """The program, in an environment of its own. It is installed on first use."""
    home, pinned = CACHE / name, f"{name}=={VERSIONS[name]}"
    if (program := home / "bin" / name).exists():
        return program
    if name != "gitea":
        commands = [[sys.executable, "-m", "venv", home], [home / "bin/pip", "install", "--quiet", pinned]]
    elif conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        commands = [
            [conda, "create", "--yes", "--quiet", "-p", home, "--override-channels", "-c", "conda-forge", pinned]
        ]
    else:
        raise ClickException(f"Gitea comes from conda-forge. Install micromamba, or put its binary at {program}.")
    print(f"Installing {pinned} into {home}", file=sys.stderr)
    for command in commands:
        output_of(command)
    return program


def output_of(command: list[Any], **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise ClickException(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-2000:]}")
    return done.stdout


def isolate() -> bool:
    """Start this command again in a network that has only loopback. False if the machine offers none."""
    if os.environ.get(_ISOLATED):
        return True
    unprivileged = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    wrapper = ["unshare", "--net", *unprivileged, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if shutil.which("unshare") and subprocess.run([*wrapper, "true"], capture_output=True).returncode == 0:
        os.execvpe("unshare", [*wrapper, sys.executable, *sys.orig_argv[1:]], os.environ | {_ISOLATED: "1"})
    print("`unshare --net` is not available: only settings and exclusions keep traffic on loopback.", file=sys.stderr)
    return False


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def bare_environment(home: Path) -> dict[str, str]:
    """No proxy, profile or key of the user's reaches a service or a tester."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "DO_NOT_TRACK": "1"}


@contextmanager
def background(command: list[Any], log: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A process that ends with the block, together with its children."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def unwind_on_termination() -> None:
    """Make `kill` and a closed terminal stop the services too, as Ctrl-C does."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
