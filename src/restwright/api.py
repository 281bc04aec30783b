"""Running restwright from Python. The command line goes through the same functions."""

import signal
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from restwright.agents import sources_for
from restwright.config import Config, WriteMode, load_config
from restwright.engine import Listener, Run
from restwright.engine.document import load_document
from restwright.engine.loops import run_to_end
from restwright.scenario import Report

T = TypeVar("T")


def run(
    spec: str | Path,
    *,
    url: str | None = None,
    base_path: str | None = None,
    headers: Mapping[str, str] | None = None,
    config: str | Path | None = None,
    writes: WriteMode | None = None,
    max_requests: int | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    model: str | None = None,
    model_url: str | None = None,
) -> Report:
    """Test a service and return the report. The arguments are the options of `restwright run`.

    Raises `RestwrightError` for a bad document or setting.
    """
    include, exclude = ([patterns] if isinstance(patterns, str) else patterns for patterns in (include, exclude))
    limits = {"max_requests": max_requests, "max_time": max_time}
    settings = load_config(config, url=url, base_path=base_path, writes=writes, seed=seed, **limits)
    return run_with(
        spec, settings.with_headers(dict(headers or {})).with_filters(include, exclude).with_model(model, model_url)
    )


def run_with(spec: str | Path, config: Config, listeners: Sequence[Listener] = ()) -> Report:
    job = Run(load_document(spec, config), config, sources=sources_for(config), listeners=listeners)
    return complete(job.execute(), job.interrupt, job.abandon)


def complete(
    work: Coroutine[Any, Any, T], interrupt: Callable[[], None], abandon: Callable[[], None] | None = None
) -> T:
    """Run to the end. A signal asks the work to wind up. A second Ctrl-C abandons clean-up, and a third is fatal."""
    escalation = [abandon] if abandon else []
    is_winding_up = False

    def on_signal(number: int) -> None:
        nonlocal is_winding_up
        # A supervisor or a closing terminal sends its signal twice, and means it once.
        if not is_winding_up or number != signal.SIGINT:
            is_winding_up = True
            interrupt()
        elif escalation:
            escalation.pop()()
        else:
            raise KeyboardInterrupt

    with _handling_signals(on_signal):
        return run_to_end(work)


def uninterrupted() -> AbstractContextManager[None]:
    """For saving what a run found: no signal ends it."""
    return _handling_signals(lambda number: None)


@contextmanager
def _handling_signals(handle: Callable[[int], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in signal.Signals if is_main and number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    previous = {
        number: signal.signal(number, lambda number, frame: handle(number))
        for number in numbers
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN  # nohup
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
