"""The plugin, in a pytest of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TESTS = """
import pytest
from tests.in_process.apps import DOCUMENT, Notebook

@pytest.fixture(params=[False, True], ids=["correct", "faulty"])
def app(request):
    return Notebook(crashes=request.param).asgi()

@pytest.mark.restwright(DOCUMENT, max_requests=120)
def test_api(operation, app):
    operation.check(app=app)

@pytest.mark.restwright("/openapi.json", app=Notebook().wsgi(), include="/notes$")
def test_read_only(operation):
    operation.check(writes="none", max_requests=20)

@pytest.mark.restwright(DOCUMENT, include="^GET")
def test_gone(operation):
    def app(environ, start_response):
        start_response("404 Not Found", [])
        return []
    operation.check(app=app, max_requests=20)
"""


def pytest_on(**files):
    for name, source in files.items():
        Path(f"{name}.py").write_text(source)
    plugins = ["-p", "restwright.pytest_plugin", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", *plugins, "-v", "--continue-on-collection-errors"]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "COLUMNS": "200"}
    return subprocess.run(command, env=environment, capture_output=True, text=True).stdout


def test_each_operation_is_a_test_and_a_mistake_is_explained():
    marked = "import pytest\n@pytest.mark.restwright({})\ndef test_api({}): pass"
    output = pytest_on(
        test_notes=TESTS,
        test_absent=marked.format("'absent.json'", "operation"),
        test_keyword=marked.format("{}, max_request=1", "operation"),
        test_argument=marked.format("{}", ""),
    )
    results = dict(re.findall(r"::test_(\S+\[.*?\]) ([A-Z]+)", output))
    assert {name: result for name, result in results.items() if result != "PASSED"} == {
        "api[faulty-GET /notes/{id}]": "FAILED",
        "read_only[POST /notes]": "SKIPPED",
        "gone[GET /notes]": "FAILED",
        "gone[GET /notes/{id}]": "FAILED",
    }
    assert len(results) == 12
    for text in ("BUG  crash  GET /notes/{id}", "KeyError", "absent.json", "max_request", "does not take `operation`"):
        assert text in output


def test_pytest_starts_without_importing_the_engine():
    source = "import sys\ndef test_it(): assert not {'restwright.api', 'aiohttp', 'pydantic'} & set(sys.modules)"
    assert "1 passed" in pytest_on(test_imports=source)
