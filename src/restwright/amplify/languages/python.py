"""pytest suites."""

import ast
import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from sys import executable
from textwrap import dedent

from restwright.amplify.languages.base import Suite, read_all, walk
from restwright.amplify.options import Options
from restwright.errors import RestwrightError
from restwright.suites.running import Finished, Limits, run_command, run_pytest

Function = ast.FunctionDef | ast.AsyncFunctionDef
_CHECKING_CALL = re.compile(r"_?(assert|check|expect|verify|validate).*|raise_for_status|raises")
_BRIDGE = '''"""Makes the helpers and fixtures of the existing suite available here."""

import importlib.util
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path += [str((HERE / folder).resolve()) for folder in {folders!r}]

for _path in {conftests!r}:
    _spec = importlib.util.spec_from_file_location("existing_conftest", HERE / _path)
    _module = sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(_module)
    globals().update({{name: value for name, value in vars(_module).items() if not name.startswith(("__", "pytest_"))}})
'''


class PytestSuite(Suite):
    format = "pytest"
    samples = "samples"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.folder = self.path if self.path.is_dir() else self.path.parent
        nearby = walk(self.folder) if self.path.is_dir() else sorted(self.folder.glob("*.py"))
        code = read_all([path for path in nearby if path.suffix == ".py"] + self._conftests())
        tests = {path for path in code if path.name.startswith("test") or path.stem.endswith("_test")}
        self.files = {p: text for p, text in code.items() if p == self.path or (self.path.is_dir() and p in tests)}
        self.helpers = {path: text for path, text in code.items() if path not in tests and path != self.path}

    def _conftests(self) -> list[Path]:
        """Those that apply to the suite, the outermost first."""
        found = []
        for folder in (self.folder, *self.folder.parents):
            found += [folder / "conftest.py"] * (folder / "conftest.py").is_file()
            if any((folder / name).exists() for name in ("pyproject.toml", "pytest.ini", "setup.cfg", ".git")):
                break
        return found[::-1]

    @cached_property
    def python(self) -> str:
        """The one that is named; else the first with pytest of the active, the project's, PATH's and our own."""
        active = [Path(folder) for folder in [os.environ.get("VIRTUAL_ENV")] if folder]
        near = [folder / name for folder in (self.folder, *self.folder.parents[:2]) for name in (".venv", "venv")]
        found = [str(venv / name) for venv in active + near for name in ("bin/python", "Scripts/python.exe")]
        candidates = [self.options.runner] if self.options.runner else [*found, "python", "python3", executable]
        test = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pytest'))"
        for python in dict.fromkeys(filter(None, map(shutil.which, candidates))):
            if run_command([python, "-c", test], Path()).status == 0:
                return python
        raise RestwrightError(
            f"{self.options.runner} is not a Python with pytest." if self.options.runner else "No Python has pytest.",
            "Name the interpreter that runs your tests with --runner, or `pip install 'restwright[suites]'`.",
        )

    def _pytest(self, path: Path, env: Mapping[str, str], limits: Limits) -> Finished:
        serial = {"PYTEST_XDIST_AUTO_NUM_WORKERS": "0"}  # requests are matched to tests by their time
        return run_pytest([path], Path(), serial | dict(env), limits, python=self.python)

    def run(self, env: Mapping[str, str], limits: Limits) -> Finished:
        return self._pytest(self.path, env, limits)

    def run_alone(self, out: Path, env: Mapping[str, str], limits: Limits) -> Finished:
        return self._pytest(out, env, limits)

    def run_beside(self, out: Path, file: str, env: Mapping[str, str], limits: Limits) -> Finished:
        return self._pytest(out / file, env, limits)

    def bridge(self, out: Path) -> dict[str, str]:
        def relative(path: Path) -> str:
            return Path(os.path.relpath(path, out)).as_posix()

        unseen = [relative(path) for path in self._conftests() if path.parent not in out.parents]
        folders = [relative(self.folder), relative(self.folder.parent)]
        # As a package, this conftest does not take the module name of the suite's own.
        return {"__init__.py": "", "conftest.py": _BRIDGE.format(folders=folders, conftests=unseen)}

    def conventions(self) -> str:
        return (
            "Write one pytest module. Fixtures of conftest.py are available by name. Import any other helper or "
            "fixture from the module that defines it, by that module's bare name. Read variables with os.environ. "
            "Sample files are in Path(__file__).parent / 'samples'."
        )

    def named(self, stem: str, source: str) -> tuple[str, str]:
        return f"test_{stem}.py", source

    def tests_in(self, source: str) -> dict[str, str]:
        lines, found = source.split("\n"), dict[str, str]()
        for test in _tests(_parse(source)):
            found[test.name] = found.get(test.name, "") + dedent("\n".join(lines[_span(test)])) + "\n"
        return found

    def without(self, source: str, names: Collection[str]) -> str:
        tree, lines = _parse(source), source.split("\n")
        emptied = [
            node
            for node in tree.body
            if isinstance(node, ast.ClassDef) and (tests := _tests(node)) and all(t.name in names for t in tests)
        ]
        for node in [*emptied, *(test for test in _tests(tree) if test.name in names)]:
            lines[_span(node)] = ["\0"] * len(lines[_span(node)])
        return re.sub(r"(\0\n*)+", "", "\n".join(lines)).rstrip() + "\n"

    def expecting_failure(self, source: str, name: str, reason: str) -> str:
        tree, lines = _parse(source), source.split("\n")
        for test in reversed([test for test in _tests(tree) if test.name == name]):
            mark = f"{' ' * test.col_offset}@pytest.mark.xfail(strict=True, reason={reason!r})"
            lines.insert(_span(test).start, mark)
        if not re.search(r"^import pytest$", source, re.M):
            opening = [n for n in tree.body[:2] if isinstance(n, ast.Expr) or getattr(n, "module", "") == "__future__"]
            lines.insert(max((node.end_lineno or 0 for node in opening), default=0), "import pytest")
        return "\n".join(lines)

    def claims(self, test: str) -> Counter[str]:
        found: Counter[str] = Counter()
        for node in ast.walk(_parse_or_nothing(test)):
            if isinstance(node, ast.Assert) and not all(isinstance(n, ast.Constant) for n in _operands(node.test)):
                found[" ".join(_gist(node.test)) or "true"] += 1
            elif isinstance(node, ast.Call) and _CHECKING_CALL.fullmatch(ast.unparse(node.func).rpartition(".")[2]):
                found[" ".join(["call", *(part for argument in node.args for part in _gist(argument))])] += 1
        return found

    def escapes(self, test: str) -> int:
        branches = ast.If, ast.IfExp, ast.ExceptHandler, ast.Return, ast.While, ast.For, ast.Match
        words = re.findall(r"\b(?:skip|skipif|xfail|suppress)\(|\.(?:skip|xfail)\b", test)
        return len(words) + sum(isinstance(node, branches) for node in ast.walk(_parse_or_nothing(test)))


def _parse(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error)) from None


def _parse_or_nothing(source: str) -> ast.Module:
    try:
        return _parse(source)
    except SyntaxError:
        return ast.Module([], [])


def _tests(scope: ast.Module | ast.ClassDef) -> list[Function]:
    found: list[Function] = []
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            found += _tests(node)
        elif isinstance(node, Function) and node.name.startswith("test"):
            found += [node] * all("fixture" not in ast.unparse(mark) for mark in node.decorator_list)
    return found


def _span(node: Function | ast.ClassDef) -> slice:
    return slice(min([node.lineno, *(mark.lineno for mark in node.decorator_list)]) - 1, node.end_lineno)


def _operands(node: ast.expr) -> list[ast.expr]:
    return [node.left, *node.comparators] if isinstance(node, ast.Compare) else [node]


def _gist(node: ast.AST) -> Iterator[str]:
    """Operators and literals, except those that only look a value up: keys, indexes and a method's arguments."""
    if isinstance(node, ast.Constant):
        yield repr(node.value)
    elif isinstance(node, ast.cmpop | ast.boolop | ast.unaryop | ast.operator):
        yield type(node).__name__
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if node.func.attr in ("startswith", "endswith", "approx"):
            yield from (part for argument in node.args for part in _gist(argument))
    elif not isinstance(node, ast.Subscript | ast.Attribute):
        yield from (part for child in ast.iter_child_nodes(node) for part in _gist(child))
