import pytest


@pytest.fixture(autouse=True)
def quick_starts(monkeypatch):
    """The suites under test need no plugin, and loading this project's would take longer than running them."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
