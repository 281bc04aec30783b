"""The operations that a marked test gets. They share one run, since each needs records that others create."""

import inspect
import warnings
from dataclasses import dataclass, field
from typing import Any, NoReturn

import pytest

from restwright import api
from restwright.engine.document import Document
from restwright.errors import RestwrightError
from restwright.reports import assertion, text
from restwright.scenario import Report

_USAGE = 'Write @pytest.mark.restwright("openapi.json") above def test_api(operation): operation.check(url=…).'


class RestwrightWarning(UserWarning):
    """What a person should see although it fails no test."""


@dataclass
class _SharedRun:
    spec: Document
    options: dict[str, Any]
    results: dict[str, Report | RestwrightError] = field(default_factory=dict)  # by the test's other parameters

    def result(self, variant: str, options: dict[str, Any]) -> Report | RestwrightError:
        if variant not in self.results:
            try:
                report = self.results[variant] = api.run(self.spec, **self.options | options)
            except RestwrightError as error:
                self.results[variant] = error
            else:
                if report.stop_reason == "interrupted":
                    raise KeyboardInterrupt
                for trace in text.traces(report):
                    warnings.warn(trace, RestwrightWarning, stacklevel=3)
        return self.results[variant]


@dataclass(repr=False)
class Operation:
    name: str
    _run: _SharedRun
    variant: str = ""

    def __repr__(self) -> str:
        return self.name

    def check(self, **options: Any) -> None:
        """Fail if the operation has a bug, or if the service could not be tested. Takes the keywords of `run`."""
        __tracebackhide__ = True
        report = self._run.result(self.variant, options)
        if isinstance(report, RestwrightError):
            _fail(str(report))
        failing = [finding for finding in assertion.failing(report) if finding.operation == self.name]
        if failing:
            _fail(assertion.describe_findings(failing, report))
        if trouble := text.trouble(report):
            _fail(f"{trouble}\n{assertion.describe_course(report)}")
        own = [finding for finding in report.findings if finding.operation == self.name]
        for finding in own:
            if finding.severity != "enhancement" and finding.status != "known":
                warnings.warn(assertion.describe_findings([finding], report), RestwrightWarning, stacklevel=2)
        known = [finding.id for finding in own if finding.severity == "bug" and finding.status == "known"]
        if known:
            pytest.xfail(f"known: {', '.join(known)}")
        result = next((result for result in report.operations if result.operation == self.name), None)
        if not (result and result.succeeded):
            pytest.skip(f"{self.name} was not reached: {result.reason if result else 'it is excluded'}")


def parametrize(metafunc: pytest.Metafunc, marker: pytest.Mark) -> None:
    test = metafunc.definition.name
    if "operation" not in metafunc.fixturenames:
        _fail(f"{test} does not take `operation`. {_USAGE}")
    try:
        options = inspect.signature(api.run).bind(*marker.args, **marker.kwargs).arguments
    except TypeError as error:
        _fail(f"The restwright marker of {test} is wrong: {error}. {_USAGE}")
    run = _SharedRun(options.pop("spec"), options)
    names = _operation_names(run)
    if isinstance(names, RestwrightError):
        _fail(f"restwright cannot list the operations for {test}: {names}")
    if not names:  # pytest would skip the test, and be green
        _fail(f"There is no operation for {test}. Check the document, include and exclude.")
    metafunc.parametrize("operation", [Operation(name, run) for name in names], ids=names)


def _operation_names(run: _SharedRun) -> list[str] | RestwrightError:
    try:
        return api.operation_names(run.spec, **run.options)
    except RestwrightError as error:
        return error


def _fail(message: str) -> NoReturn:
    pytest.fail(message, pytrace=False)
