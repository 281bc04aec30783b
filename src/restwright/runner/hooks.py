"""The user's Python file of hooks. Whatever goes wrong in it is reported as theirs, with its line."""

import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from restwright.config.users import sendable
from restwright.errors import RestwrightError
from restwright.files import read_text
from restwright.runner.budget import Stop
from restwright.runner.outcome import Outcome
from restwright.runner.secrets import Secrets
from restwright.runner.wire import RawRequest
from restwright.scenario import Check, Exchange
from restwright.spec.references import origin_of

Hook = Callable[..., Any]
_MODULE = "__restwright_hooks__"
_CHECK = "check_"
_PARAMETERS = {"before_request": ("request",), "sign": ("request",), "value": ("operation", "name"), "reset": ()}


class Hooks:
    def __init__(self, file: str | None, secrets: Secrets) -> None:
        self._file = file or ""
        self._secrets = secrets
        self._hooks = _load(file) if file else {}
        self._checks = [name for name in self._hooks if name.startswith(_CHECK)]
        self.signs = "sign" in self._hooks
        self._changes_requests = self.signs or "before_request" in self._hooks

    @property
    def reset(self) -> Callable[[], None] | None:
        """Restores the service, if the user said how."""
        return (lambda: self._call("reset")) if "reset" in self._hooks else None

    def value(self, operation: str, name: str) -> Any:
        """The user's value for a parameter or field; None if they leave it to the run."""
        return self._call("value", operation, name) if "value" in self._hooks else None

    def prepare(self, request: RawRequest) -> RawRequest:
        """The request as the user wants it sent."""
        if not self._changes_requests:
            return request
        changed = replace(request, headers=dict(request.headers))
        if "before_request" in self._hooks:
            self._change("before_request", changed)
        if self.signs and request.user is not None:
            self._change("sign", changed)
        for name, value in changed.headers.items() - request.headers.items():
            self._secrets.add_passing(name, value)
        return changed

    def checks(self, outcome: Outcome) -> Iterator[Check]:
        """An observer. The user's checks run on every exchange, so that a failure can be proven and replayed."""
        if not self._checks or outcome.exchange is None or not outcome.status:
            return
        objections = {name: self._objection(name, outcome.exchange) for name in self._checks}
        outcome.view["hooks"] = objections
        stated = {check.field for check in outcome.step.checks if check.name == "hook"}
        for name, objection in objections.items():
            if objection and name not in stated:
                result = f"{outcome.name}.hooks[{name!r}]"
                yield Check("hook", f"{result} == ''", objection, "accepted", f"{result} is not missing", field=name)

    def _objection(self, name: str, exchange: Exchange) -> str:
        try:
            is_false = self._hooks[name](exchange) is False
        except AssertionError as error:
            frame = self._frame_of(error)
            return self._secrets.redact(f"{name} fails: {str(error) or (frame and frame.line)}")
        except (Exception, SystemExit) as error:
            raise self._failure(name, error) from None
        return f"{name} returns False." if is_false else ""

    def _change(self, name: str, request: RawRequest) -> None:
        method, origin = request.method, origin_of(request.url)
        self._call(name, request)
        try:
            if (request.method, origin_of(request.url)) != (method, origin):
                raise ValueError("a hook cannot change the method or the origin")
            if not isinstance(request.body, bytes | None):
                raise ValueError("the body must be bytes")
            if not all(isinstance(part, str) for pair in request.headers.items() for part in pair):
                raise ValueError("the names and values of headers must be text")
            if not request.url.isascii() or " " in request.url or not request.url.isprintable():
                raise ValueError("the url must be percent-encoded")
            sendable(request.headers)
        except (ValueError, AttributeError, TypeError) as error:
            raise Stop("hook_failed", f"Your hook {name} in {self._file} left a bad request: {error}.") from None

    def _call(self, name: str, *arguments: Any) -> Any:
        try:
            return self._hooks[name](*arguments)
        except (Exception, SystemExit) as error:
            raise self._failure(name, error) from None

    def _failure(self, name: str, error: BaseException) -> Stop:
        frame = self._frame_of(error)
        place = f"{self._file}, line {frame.lineno}" if frame else self._file
        return Stop("hook_failed", self._secrets.redact(f"Your hook {name} failed at {place}: {_named(error)}"))

    def _frame_of(self, error: BaseException) -> traceback.FrameSummary | None:
        return _last_frame_in(str(Path(self._file).resolve()), error)


def _load(file: str) -> dict[str, Hook]:
    path = Path(file).resolve()
    source = read_text(Path(file), "hooks file")
    try:
        names = _run_once(str(path), source)
    except (Exception, SystemExit) as error:
        frame = _last_frame_in(str(path), error)
        place = f"{file}, line {frame.lineno}" if frame else file
        raise RestwrightError(f"Your hooks file failed at {place}: {_named(error)}", "Correct it there.") from None
    own = {name: value for name, value in names.items() if getattr(value, "__module__", None) == _MODULE}
    hooks = {name: names[name] for name in names if name in _PARAMETERS and callable(names[name])}
    hooks |= {name: value for name, value in own.items() if name.startswith(_CHECK) and callable(value)}
    for name, hook in hooks.items():
        _check_signature(file, name, hook)
    for name in own.keys() - hooks.keys():
        meant = get_close_matches(name, _PARAMETERS.keys() - hooks.keys(), n=1, cutoff=0.88)
        if meant and not name.startswith("_"):
            raise RestwrightError(f"{name} in {file} is not a hook.", f"Name it {meant[0]}, or _{name} for a helper.")
    if not hooks:
        raise RestwrightError(f"{file} defines no hook.", f"The hooks are {', '.join(_PARAMETERS)} and check_NAME.")
    return hooks


@lru_cache(maxsize=1)
def _run_once(path: str, source: str) -> dict[str, Any]:
    """The document's download and the run share the file's state. `source` makes an edited file run again."""
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = path
    folder = str(Path(path).parent)
    sys.path.insert(0, folder)  # as for a script, so that it can import what lies beside it
    try:
        exec(compile(source, path, "exec"), vars(module))
    finally:
        sys.path.remove(folder)
    return vars(module)


def _check_signature(file: str, name: str, hook: Hook) -> None:
    parameters = _PARAMETERS.get(name, ("exchange",))
    try:
        inspect.signature(hook).bind(*parameters)
        fits = not inspect.iscoroutinefunction(hook)
    except TypeError:
        fits = False
    if not fits:
        raise RestwrightError(
            f"The hook {name} in {file} cannot be called.", f"Write it as `def {name}({', '.join(parameters)}):`."
        )


def _last_frame_in(path: str, error: BaseException) -> traceback.FrameSummary | None:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    return frames[-1] if frames else None


def _named(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(": ")
