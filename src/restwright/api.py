"""Running restwright from Python. The command line goes through the same functions."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from restwright.agents import sources_for
from restwright.config import Config, WriteMode, load_config
from restwright.engine import Listener, Run
from restwright.engine.document import load_document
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
    return complete(job.execute(), job.interrupt)


def complete(work: Coroutine[Any, Any, T], interrupt: Callable[[], None]) -> T:
    """Run to the end. The first Ctrl-C or SIGTERM asks the work to wind up; a second one ends it at once."""
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()

    def wind_up(*_: object) -> None:
        interrupt()
        for number in signals:
            signal.signal(number, signal.default_int_handler)

    previous = {number: signal.signal(number, wind_up) for number in signals}
    try:
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:  # called from async code, such as a notebook
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(asyncio.run, work).result()
        return asyncio.run(work)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
