"""restwright finds logic bugs in REST APIs. The names here are its public Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from restwright.api import check, run
    from restwright.errors import RestwrightError
    from restwright.scenario import Finding, Report

__all__ = ["Finding", "Report", "RestwrightError", "check", "run"]
_HOMES = {"run": "api", "check": "api", "RestwrightError": "errors", "Finding": "scenario", "Report": "scenario"}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `restwright --help` does not wait for the engine."""
    if name not in _HOMES:
        raise AttributeError(f"module 'restwright' has no attribute {name!r}")
    return getattr(import_module(f"restwright.{_HOMES[name]}"), name)
