"""An application's exception, as the text of the crash that it causes."""

import logging
import sysconfig
import traceback
from contextvars import ContextVar
from pathlib import Path

_FRAMES_SHOWN = 6
_LONGEST_MESSAGE = 300
raised: ContextVar[list[BaseException]] = ContextVar("the exceptions of the request that is being handled")


class LoggedExceptions(logging.Handler):
    """Flask and Django turn an exception into a 500, and only log it."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            raised.get([]).append(record.exc_info[1])


def describe(error: BaseException) -> str:
    """The cause comes first, because reports show only the start. The framework's frames are left out."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not _is_library(frame.filename)]
    shown = own if own[-1:] == frames[-1:] else own + frames[-1:]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    lines = [f"{type(error).__name__}: {str(error)[:_LONGEST_MESSAGE]}{place}", "Traceback (most recent call last):"]
    for frame in shown[-_FRAMES_SHOWN:]:
        lines += [f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}', f"    {frame.line}"]
    return "\n".join(lines)


def _is_library(file: str) -> bool:
    is_installed = "site-packages" in file or "dist-packages" in file
    return is_installed or file.startswith((sysconfig.get_path("stdlib"), str(Path(__file__).parent), "<"))
