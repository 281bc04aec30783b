"""One pytest test for each operation. pytest imports this at every start, so all else is imported on first use."""

import pytest


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "restwright(spec, **options): run the test once for each operation, which it takes as `operation`"
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marker = metafunc.definition.get_closest_marker("restwright")
    if marker:
        from restwright.pytest_plugin.operations import parametrize

        parametrize(metafunc, marker)


def pytest_runtest_setup(item: pytest.Item) -> None:
    """A test that has other parameters too, such as one for each database, gets a run for each of them."""
    callspec = getattr(item, "callspec", None)
    if callspec and item.get_closest_marker("restwright"):
        others = {name: id(value) for name, value in callspec.params.items() if name != "operation"}
        callspec.params["operation"].variant = str(others)
