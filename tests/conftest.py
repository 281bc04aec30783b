import os

import pytest
from hypothesis import settings

from restwright import demo
from restwright.engine import proof

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["RESTWRIGHT_DEBUG"] = "1"  # a fault in a probe fails the test instead of being noted and skipped
# Workers take whole files in this order, and then the rest. The slow ones begin, so that the workers finish together.
# The first fills Maven's repository, which two builds cannot safely do at once.
ORDER = ("suites/test_languages.py", "workbench", "suites", "amplify", "real", "docs", "cli", "agents", "probes")


def pytest_collection_modifyitems(items):
    def rank(item):
        return [not item.nodeid.startswith(f"tests/{start}") for start in ORDER]

    items.sort(key=rank)


@pytest.fixture(scope="session", autouse=True)
def quick_starts():
    """The suites under test need no plugin, and loading this project's would take longer than running them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def impatient_proofs(monkeypatch):
    """No service here lags, unless its test sets a longer patience."""
    monkeypatch.setattr(proof, "PATIENCE", 0.01)


@pytest.fixture
def correct_demo():
    with demo.serve() as service:
        yield service


@pytest.fixture
def faulty_demo():
    with demo.serve(demo.FAULTS) as service:
        yield service


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs every program that a test needs, so there a skip is a failure."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("RESTWRIGHT_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped, but CI allows no skip: {report.longrepr}"
    return report
