"""Running restwright from Python. The command line goes through the same functions."""

import signal
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from restwright.agents import sources_for
from restwright.config import Config, WriteMode, load_config
from restwright.engine import Listener, Run
from restwright.engine.document import Document, load_document
from restwright.engine.loops import run_to_end
from restwright.runner import selected
from restwright.runner.ledger import JOURNALS
from restwright.runner.wire.application import Application
from restwright.scenario import Report
from restwright.spec.references import origin_of

T = TypeVar("T")
_IN_PROCESS = "http://testserver"  # the name that test clients use; it is not loopback, so no replay can reach it


def run(
    spec: Document,
    *,
    app: Any = None,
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
    fail_on: Literal["bug", "question", "never"] | None = None,
    facts: str | Path | None = None,
    learn: Iterable[str | Path] | str | Path = (),
    reset: str | None = None,
) -> Report:
    """Test a service, or an ASGI or WSGI `app`, and return the report. The rest are the options of `restwright run`.

    Raises `RestwrightError` for a bad document or setting.
    """
    with _prepared(**locals()) as (document, settings):
        report = run_with(document, settings)
    report.passed = list(report.passed)
    return report


def check(spec: Document, **options: Any) -> Report:
    """As `run`, but raises `AssertionError` unless the service was tested and nothing fails the run."""
    __tracebackhide__ = True  # pytest then shows the caller's line
    from restwright.reports.assertion import describe_run

    report = run(spec, **options)
    if report.stop_reason == "interrupted":
        raise KeyboardInterrupt
    if report.exit_status:
        raise AssertionError(describe_run(report))
    return report


def operation_names(spec: Document, **options: Any) -> list[str]:
    """The operations that `run` would test with these options."""
    with _prepared(spec, **options) as (document, settings):
        return [operation.name for operation in selected(load_document(document, settings), settings)]


def run_with(spec: Document, config: Config, listeners: Sequence[Listener] = ()) -> Report:
    journals = None if config.app else JOURNALS  # `restwright clean` could not reach the application
    api = replace(load_document(spec, config), files={})  # a large document as plain data, which a run never reads
    job = Run(api, config, sources=sources_for(config), listeners=listeners, journals=journals)
    return complete(job.execute(), job.interrupt, job.abandon)


@contextmanager
def _prepared(spec: Document, app: Any = None, **options: Any) -> Iterator[tuple[Document, Config]]:
    """The document and the settings, while the application is being served."""
    settings = _settings(**options)
    if app is None:
        yield spec, settings
        return
    url = settings.url or _IN_PROCESS
    settings = settings.model_copy(update={"url": url, "writes": settings.writes or "own"})
    if isinstance(spec, str) and spec.startswith("/") and not Path(spec).is_file():
        spec = origin_of(url) + spec
    with Application(app) as application:
        yield spec, settings.with_app(application)


def _settings(
    config: str | Path | None = None,
    headers: Mapping[str, str] | None = None,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    model: str | None = None,
    model_url: str | None = None,
    facts: str | Path | None = None,
    learn: Iterable[str | Path] | str | Path = (),
    **keys: Any,
) -> Config:
    settings = load_config(config, facts=facts and str(facts), learn=_listed(learn) or None, **keys)
    settings = settings.with_headers(dict(headers or {}))
    settings = settings.with_filters(_listed(include), _listed(exclude))
    return settings.with_model(model, model_url)


def _listed(given: Iterable[str | Path] | str | Path) -> list[str]:
    return [str(given)] if isinstance(given, str | Path) else [str(item) for item in given]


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
