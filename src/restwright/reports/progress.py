"""A run as it goes: one live line on a terminal, plain lines in a pipe."""

import os
import sys
from time import monotonic
from typing import TYPE_CHECKING, Self

import click

from restwright.engine import Event, Exchanged, Found, Gained, Notice, PhaseBegan, Started
from restwright.reports.text import count, cut, printable

if TYPE_CHECKING:
    from rich.live import Live

_MODES = {
    "none": "nothing is changed",
    "own": "only what this run creates is changed",
    "any": "existing data may be changed or deleted",
}
_WARNINGS_SHOWN = 3


class Progress:
    """A listener. Use it as a context manager, so that the live line is taken down at the end."""

    def __init__(self, heartbeat: float = 30) -> None:
        """In a pipe, the state is printed after every `heartbeat` seconds without another line."""
        self._live: Live | None = None
        self._heartbeat, self._printed = heartbeat, monotonic()
        self._phase, self._requests, self._limit, self._operations = "starting", 0, 0, 0
        self._reached: set[str] = set()
        self._bugs: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def __call__(self, event: Event) -> None:
        match event:
            case Started():
                self._begin(event)
            case PhaseBegan():
                self._phase = printable(event.name)
                if not self._live:
                    self._print(f"{self._phase.capitalize()}…")
            case Exchanged(exchange):
                self._requests += 1
                if exchange.ok:
                    self._reached.add(exchange.operation)
                if not self._live and monotonic() - self._printed >= self._heartbeat:
                    self._print(self._state())
            case Found(finding) if finding.severity == "bug":
                self._bugs.add(finding.id)
            case Gained():
                gain = f"{count(event.behaviours, 'new behaviour')}, {count(event.findings, 'finding')}"
                self._print(f"Explored for {event.requests:,} requests; the last 1,000 brought {gain}.")
            case Notice():
                self._print(event.text)

    def _state(self) -> str:
        reached = min(len(self._reached), self._operations)
        return (
            f"{self._phase.capitalize()}: {reached}/{self._operations} operations,"
            f" {self._requests:,}/{self._limit:,} requests, {count(len(self._bugs), 'bug')}"
        )

    def _print(self, line: str) -> None:
        self._printed = monotonic()
        print(printable(line), flush=True)  # not click.echo: while the live line is up, Rich owns sys.stdout

    def _begin(self, event: Started) -> None:
        self._limit, self._operations, warnings = event.max_requests, event.operations, event.api.warnings
        click.secho(f"Writes: {event.target.writes} ({_MODES[event.target.writes]}).", bold=True)
        users = f" as {', '.join(event.users)}" if event.users else ""
        title, operations = cut(event.api.title, 80), count(event.operations, "operation")
        self._print(f"Testing {title} at {event.target.url}{users}: {operations}.")
        for warning in warnings[:_WARNINGS_SHOWN]:
            self._print(f"Warning: {cut(warning, 200)}.")
        if len(warnings) > _WARNINGS_SHOWN:
            self._print(f"The document has {len(warnings)} warnings; `restwright inspect` lists them all.")
        if sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
            self._go_live()

    def _go_live(self) -> None:
        from rich.live import Live  # slow to import, and of no use in a pipe
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots" if (sys.stdout.encoding or "").lower().startswith("utf") else "line")

        def render() -> Spinner:
            spinner.update(text=Text(self._state()))
            return spinner

        self._live = Live(get_renderable=render, refresh_per_second=8, transient=True)
        self._live.start(refresh=True)
