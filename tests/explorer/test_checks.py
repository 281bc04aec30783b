"""Each way in which the explorer can object fires on a fault, and is silent on the same service without it."""

import ast
import tomllib
from pathlib import Path

import pytest

from restwright import explorer
from tests.explorer import test_faults
from tests.explorer.hire import access, conflicts, figures, lists, relations, values, views
from tests.explorer.hire.table import Hire
from tests.explorer.running import explore, raised

PACKAGE = Path(explorer.__file__).parent
KINDS = [
    kind
    for module in (access, conflicts, figures, lists, relations, values, views)
    for kind in vars(module).values()
    if getattr(kind, "FAULTS", "")
]
KIND_OF = {fault: kind for kind in KINDS for fault in kind.FAULTS.split()}
ROWS = tomllib.loads(Path(__file__).with_name("findings.toml").read_text())
FINDINGS = {fault: finding for findings in ROWS.values() for fault, finding in findings.items()}


@pytest.fixture(autouse=True)
def nothing_lags(monkeypatch):
    monkeypatch.setattr("restwright.engine.aftermath.SETTLING", 0)


@pytest.mark.parametrize("fault", FINDINGS)
def test_a_fault_is_found(fault):
    severity, check, operation, words = FINDINGS[fault]
    report = explore(Hire(KIND_OF[fault], fault), (check, operation, severity), max_requests=4000)
    findings = [finding for finding in report.findings if words in finding.summary]
    assert (severity, check, operation) in [(f.severity, f.check, f.operation) for f in findings], raised(report)
    assert all(finding.reproduced > 1 for finding in findings)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_the_correct_service_gets_no_finding(kind):
    report = explore(Hire(kind), max_requests=kind.REQUESTS)
    assert not raised(report)
    assert all(operation.succeeded for operation in report.operations)


def test_every_fault_has_a_test():
    assert FINDINGS.keys() == KIND_OF.keys()


def checks_named_in(file):
    calls = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.Call)]
    named = [call.args[1] for call in calls if getattr(call.func, "id", "") == "accuse"]
    return {node.value for name in named for node in ast.walk(name) if isinstance(node, ast.Constant)}


def test_every_check_has_a_fault():
    """A check that is new to the explorer needs a row in findings.toml, or in test_faults.py."""
    catalogue = tomllib.loads((PACKAGE / "checks.toml").read_text())["Exploration"]
    made = {check for file in PACKAGE.rglob("*.py") for check in checks_named_in(file)}
    tested = {
        row[1] for row in (*FINDINGS.values(), *test_faults.OF_PARTS, *test_faults.OF_THE_LIST, *test_faults.OF_JOBS)
    }
    assert len(made) > 30
    assert (made | catalogue.keys()) - tested == set()


def test_every_row_quotes_the_file_that_it_is_under():
    for name, findings in ROWS.items():
        source = (PACKAGE / f"{name}.py").read_text()
        assert [fault for fault, (*_, words) in findings.items() if words not in source] == []
