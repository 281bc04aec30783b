"""The files that a run leaves: checked before it starts, and each written whole or not at all."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Self

from restwright.config import Hints
from restwright.engine import Event, Exchanged, Started
from restwright.errors import RestwrightError
from restwright.files import check_writable, writing
from restwright.scenario import Report
from restwright.spec import Api

if TYPE_CHECKING:
    from restwright.reports.har import HarWriter

# The modules that have a `render(Subject)`. Each is imported only if its format is asked for.
_RENDERERS = {"junit": "junit", "sarif": "sarif", "wfc": "wfc", "markdown": "markdown", "html": "page"}
STDOUT = Path("/dev/stdout")  # stands for the open stream, which is never opened again


class Outputs:
    """A listener and a context manager. `paths` maps formats to files; `inputs` must not be overwritten."""

    def __init__(self, paths: Mapping[str, Path], hints: Hints, inputs: Iterable[str | Path] = ()) -> None:
        self._paths, self._hints = paths, hints
        self._api: Api | None = None
        self._har: HarWriter | None = None
        self._open = ExitStack()
        self.errors: dict[str, RestwrightError] = {}  # a format that fails stops neither the run nor the others
        taken = {os.path.realpath(path): "an input of the run" for path in inputs}
        for name, path in paths.items():
            if (use := taken.get(os.path.realpath(path))) and str(path) != os.devnull:
                raise RestwrightError(f"--{name} would overwrite {path}, which is {use}.", "Choose another path.")
            taken[os.path.realpath(path)] = f"also given to --{name}"
            if path != STDOUT:
                check_writable(path)

    def __enter__(self) -> Self:
        if "har" in self._paths:
            from restwright.reports.har import HarWriter

            self._har = HarWriter(self._open.enter_context(_writing(self._paths["har"])))
        return self

    def __exit__(self, *_: object) -> None:
        self._abandon_har()

    def __call__(self, event: Event) -> None:
        if isinstance(event, Started):
            self._api = event.api
        elif self._har and isinstance(event, Exchanged):
            with self._noting_errors("har"):
                self._har.add(event.exchange)

    def save(self, report: Report, skip: Collection[str] = ()) -> None:
        for name, path in self._paths.items():
            if name in skip:
                continue
            with self._noting_errors(name):
                if name == "json":
                    _write(path, report.pieces())
                elif name == "har" and self._har:
                    self._har.finish()
                    self._open.close()
                elif name in _RENDERERS and self._api:
                    _write(path, [self._render(name, report, self._api)])

    def _render(self, name: str, report: Report, api: Api) -> str:
        from restwright.reports.subject import Subject

        return str(import_module(f"{__package__}.{_RENDERERS[name]}").render(Subject(report, api, self._hints)))

    def _abandon_har(self) -> None:
        """Drop the draft, and leave any earlier file as it is."""
        self._har = None
        self._open.__exit__(InterruptedError, InterruptedError(), None)

    @contextmanager
    def _noting_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except RestwrightError as error:
            self.errors[name] = error
            if name == "har":
                self._abandon_har()


def _writing(path: Path) -> AbstractContextManager[Callable[[str], None]]:
    return nullcontext(_to_stdout) if path == STDOUT else writing(path)


def _write(path: Path, pieces: Iterable[str]) -> None:
    with _writing(path) as write:
        for piece in pieces:
            write(piece)


def _to_stdout(text: str) -> None:
    try:
        with open(1, "wb", closefd=False) as stream:
            stream.write(text.encode(errors="backslashreplace"))
    except OSError as error:
        raise RestwrightError(f"Cannot write to standard output: {error.strerror}.", "Give a file.") from None
