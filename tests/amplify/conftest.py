import pytest


@pytest.fixture(autouse=True)
def quick_inner_pytest(monkeypatch):
    """The suites under test need no plugin, and loading this project's would take longer than running them."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
