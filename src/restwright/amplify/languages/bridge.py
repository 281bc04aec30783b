"""The conftest through which new tests in another folder reach a pytest suite's helpers and fixtures."""

import os
from collections.abc import Mapping
from pathlib import Path

_HEAD = '''"""Makes the helpers and fixtures of the existing suite available here."""

{imports}

HERE = Path(__file__).parent
sys.path += [str((HERE / folder).resolve()) for folder in {folders!r}]
'''
_FIXTURES = '''

def _load(name, path):
    """A conftest outside a package has no name of its own to be imported by."""
    if name != "conftest":
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location("existing_conftest", HERE / path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _adopt(module):
    plugins = getattr(module, "pytest_plugins", [])
    for name in [plugins] if isinstance(plugins, str) else plugins:
        _adopt(importlib.import_module(name))
    globals().update({{name: value for name, value in vars(module).items() if not name.startswith(("__", "pytest_"))}})
    return module


_CONFTESTS = [_adopt(_load(name, path)) for name, path in {conftests!r}]
'''
_OPTIONS = '''

def pytest_collection_finish(session):
    """Gives the suite's options their defaults, unless pytest has read them from the suite by now."""
    for add in filter(None, (getattr(module, "pytest_addoption", None) for module in _CONFTESTS)):
        with contextlib.suppress(ValueError, argparse.ArgumentError):
            session.config.pluginmanager.register(type("Options", (), {"pytest_addoption": staticmethod(add)}))
'''


def import_name(path: Path) -> tuple[Path, str]:
    """The folder that pytest puts on `sys.path` for a file, and the file's name as a module from there."""
    root = path.parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    return root, ".".join(path.with_suffix("").relative_to(root).parts)


def conftest_for(out: Path, suite: Path, conftests: Mapping[Path, str]) -> str:
    """`conftests` are the sources of those that pytest does not apply to `out` by itself."""

    def relative(path: Path) -> str:
        return Path(os.path.relpath(path, out)).as_posix()

    roots = [import_name(path)[0] for path in (suite / "conftest.py", *conftests)]
    folders = list(dict.fromkeys(map(relative, [*roots, suite, suite.parent])))
    modules, code = ["sys"], ""
    if conftests:
        modules += ["importlib.util"]
        code += _FIXTURES.format(conftests=[(import_name(path)[1], relative(path)) for path in conftests])
    if any("pytest_addoption" in source for source in conftests.values()):
        modules += ["argparse", "contextlib"]
        code += _OPTIONS
    imports = [*(f"import {name}" for name in sorted(modules)), "from pathlib import Path"]
    return _HEAD.format(imports="\n".join(imports), folders=folders) + code
