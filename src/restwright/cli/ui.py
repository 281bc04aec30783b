import errno
import os
import re
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from restwright.cli._options import group
from restwright.errors import RestwrightError

_SHORTEST_TOKEN = 16
_HOST_NAME = re.compile(r"[\w.-]+|\[[\da-f:]+\]", re.A | re.I)
queue_options = group(
    click.option(
        "--database",
        default=".restwright/workbench.db",
        envvar="RESTWRIGHT_DATABASE",
        show_default=True,
        metavar="FILE|URL",
        help="A SQLite file, or postgresql://USER@HOST/NAME for a team.",
    ),
    click.option(
        "--lease",
        type=click.FloatRange(3),
        default=15,
        show_default=True,
        metavar="SECONDS",
        help="How long a worker may be silent before its jobs are taken over.",
    ),
)


@contextmanager
def until_stopped() -> Iterator[None]:
    """For the commands that need the `ui` extra and run until Ctrl-C or SIGTERM."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    except ModuleNotFoundError as error:
        raise RestwrightError(
            f"The workbench needs {error.name}, which is not installed.", "Run pip install 'restwright[ui]'."
        ) from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        taken = error.errno in (errno.EADDRINUSE, errno.EACCES)
        tip = "Choose another --port." if taken else "Give --host an address of this machine, such as 127.0.0.1."
        raise RestwrightError(f"Cannot listen on {host}:{port}: {cause}.", tip) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@click.command("ui")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="A further name that browsers may use.")
@click.option("--worker/--no-worker", default=True, help="Whether this process also runs jobs.")
@queue_options
def command(port: int, host: str, names: tuple[str, ...], worker: bool, database: str, lease: float) -> None:
    """Review scenarios, scripts and findings in a browser.

    The link holds a random token, or that of RESTWRIGHT_UI_TOKEN. Whoever has it can run code as you.
    """
    token = os.environ.get("RESTWRIGHT_UI_TOKEN")
    if token is not None and (len(token) < _SHORTEST_TOKEN or not re.fullmatch("[!-~]+", token)):
        raise RestwrightError(
            "RESTWRIGHT_UI_TOKEN is too weak.", f"Use {_SHORTEST_TOKEN} or more ASCII characters, and no space."
        )
    for name in (f"[{host}]" if ":" in host else host, *names):
        if not _HOST_NAME.fullmatch(name):
            raise RestwrightError(
                f"`{name}` is not a host name.", "Write it with no scheme, port or path, such as qa.example.test."
            )
    listener = _listen(host, port)
    with until_stopped():
        from restwright.workbench.jobs.queue import Queue
        from restwright.workbench.store import Store
        from restwright.workbench.web.app import create_app, serve
        from restwright.workbench.web.security import Access

        access, store = Access.at(host, names, token), Store(database)
        queue = Queue(store, click.echo, takes_jobs=worker, lease=lease)
        app = create_app(store, queue, access)
        with queue.running():
            click.echo(f"The workbench is at {access.link(listener.getsockname()[1])}")
            click.echo(f"Its work is kept in {store.name}. Ctrl-C stops it.")
            serve(app, listener)
