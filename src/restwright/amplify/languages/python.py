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
from unittest import TestCase

from restwright.amplify.languages.base import Suite, read_all, walk
from restwright.amplify.languages.bridge import conftest_for, import_name
from restwright.amplify.options import Options
from restwright.errors import RestwrightError
from restwright.suites.running import Finished, Limits, run_command, run_pytest

Function = ast.FunctionDef | ast.AsyncFunctionDef
_CHECKING_CALL = re.compile(r"_?(assert|check|expect|verify|validate).*|raise_for_status|raises")
_DEFINES_TESTS = re.compile(r"^\s*(async )?def test", re.M)
_PROJECT_FILES = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini", ".git")
_ALONE = {"pytest", "requests", "jsonschema"}  # what the engine's tests import


class PytestSuite(Suite):
    format = "pytest"
    samples = "samples"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.folder = self.path if self.path.is_dir() else self.path.parent
        self._conftests = _conftests(self.folder)
        nearby = list(walk(self.folder) if self.path.is_dir() else sorted(self.folder.glob("*.py")))
        # Settings and clients often lie beside an outer conftest; beside the project's own lies the application.
        outer = [path.parent for path in self._conftests if not _is_project(path.parent)]
        nearby += [path for folder in outer for path in sorted(folder.glob("*.py"))]
        code = read_all([path for path in nearby if path.suffix == ".py"] + self._conftests)
        tests = {path for path in code if path.name.startswith("test") or path.stem.endswith("_test")}
        if not any(path.is_relative_to(self.folder) for path in tests):  # `python_files` may name them otherwise
            tests |= {path for path, text in code.items() if path.stem != "conftest" and _DEFINES_TESTS.search(text)}
        self.files = {p: text for p, text in code.items() if p == self.path or (p in tests and self.path in p.parents)}
        self.helpers = {path: text for path, text in code.items() if path not in tests and path != self.path}

    def _pythons(self) -> list[str]:
        """The one that is named; else the active, the project's, PATH's and our own."""
        if self.options.runner:
            return [self.options.runner]
        active = [Path(folder) for folder in [os.environ.get("VIRTUAL_ENV")] if folder]
        near = [folder / name for folder in (self.folder, *self.folder.parents[:2]) for name in (".venv", "venv")]
        found = [str(venv / name) for venv in active + near for name in ("bin/python", "Scripts/python.exe")]
        return [*found, "python", "python3", executable]

    @cached_property
    def _python(self) -> str:
        if not (python := _first_with({"pytest"}, self._pythons())):
            raise RestwrightError(
                f"{self.options.runner} is not a Python with pytest."
                if self.options.runner
                else "No Python has pytest.",
                "Name the interpreter that runs your tests with --runner, or `pip install 'restwright[suites]'`.",
            )
        return python

    @cached_property
    def _serially(self) -> list[str]:
        """Requests are matched to tests by their time, so this overrides any `-n` of the project's."""
        return ["-p", "xdist", "-n0"] if _first_with({"xdist"}, [self._python]) else []

    @cached_property
    def _python_alone(self) -> str:
        """A suite that uses another HTTP client may lack what the engine's tests import."""
        return _first_with(_ALONE, [*self._pythons(), executable]) or self._python

    def _pytest(self, path: Path, env: Mapping[str, str], limits: Limits) -> Finished:
        return run_pytest([*self._serially, path], Path(), env, limits, python=self._python)

    def run(self, env: Mapping[str, str], limits: Limits) -> Finished:
        return self._pytest(self.path, env, limits)

    def run_alone(self, out: Path, env: Mapping[str, str], limits: Limits) -> Finished:
        # The project's options and outer conftests may need plugins and packages that this interpreter lacks.
        apart = ["-c", os.devnull, f"--rootdir={out}", f"--confcutdir={out}"]
        return run_pytest([*apart, out], Path(), env, limits, python=self._python_alone)

    def run_beside(self, out: Path, file: str, env: Mapping[str, str], limits: Limits) -> Finished:
        return self._pytest(out / file, env, limits)

    def bridge(self, out: Path) -> dict[str, str]:
        unseen = {path: self.helpers.get(path, "") for path in self._conftests if path.parent not in out.parents}
        # As a package, this conftest does not take the module name of the suite's own.
        return {"__init__.py": "", "conftest.py": conftest_for(out, self.folder, unseen)}

    def label(self, path: Path) -> str:
        return f"Module {import_name(path)[1]}"

    def conventions(self) -> str:
        return (
            "Write one pytest module. Fixtures of conftest.py are available by name. Import any other helper or "
            "fixture from the module that defines it, by the name that it is shown under. "
            "Read variables with os.environ. Sample files are in Path(__file__).parent / 'samples'."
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
            elif isinstance(node, ast.Call) and (kind := _kind_of_check(node)):
                found[" ".join([kind, *(part for argument in node.args for part in _gist(argument))])] += 1
        return found

    def escapes(self, test: str) -> int:
        branches = ast.If, ast.IfExp, ast.ExceptHandler, ast.Return, ast.While, ast.For, ast.Match
        words = re.findall(r"\b(?:skip|skipif|skipTest|xfail|suppress)\(|\.(?:skip|xfail)\b", test)
        return len(words) + sum(isinstance(node, branches) for node in ast.walk(_parse_or_nothing(test)))


def _is_project(folder: Path) -> bool:
    return any((folder / name).exists() for name in _PROJECT_FILES)


def _conftests(suite: Path) -> list[Path]:
    """Those that apply to the suite, the outermost first."""
    found = []
    for folder in (suite, *suite.parents):
        found += [folder / "conftest.py"] * (folder / "conftest.py").is_file()
        if _is_project(folder):
            break
    return found[::-1]


def _first_with(packages: Collection[str], pythons: list[str]) -> str | None:
    test = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
    found = dict.fromkeys(filter(None, map(shutil.which, pythons)))
    return next((python for python in found if run_command([python, "-c", test, *packages], Path()).status == 0), None)


def _kind_of_check(call: ast.Call) -> str | None:
    """In unittest the method is the operator. Any other name may be a slip that a repair corrects."""
    name = ast.unparse(call.func).rpartition(".")[2]
    if not _CHECKING_CALL.fullmatch(name):
        return None
    return name if hasattr(TestCase, name) else "call"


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
