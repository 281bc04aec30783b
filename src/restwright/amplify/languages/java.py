"""REST Assured suites, with JUnit or TestNG, built by Maven or Gradle."""

import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from restwright.amplify.languages.base import Suite, read_all, walk
from restwright.amplify.options import Options
from restwright.errors import RestwrightError
from restwright.files import write_text
from restwright.suites.processes import script_name, split_command
from restwright.suites.running import Finished, Limits, run_build

_BUILDS = ("pom.xml", "build.gradle", "build.gradle.kts")
_GRADLE_ROOTS = ("settings.gradle", "settings.gradle.kts")
_TEXT = re.compile(r'""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|//[^\n]*|/\*.*?\*/', re.S)
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_METHOD = re.compile(
    rf"(?P<marks>(?:@[\w.]+\s*(?:{_ARGUMENTS}\s*)?)+)[\w\s]*?void\s+(?P<name>\w+)\s*{_ARGUMENTS}[^{{;]*\{{"
)
_IS_TEST = re.compile(r"@[\w.]*Test\b(?<!BeforeTest)(?<!AfterTest)")
_TITLE = re.compile(rf"@[\w.]*(DisplayName|ParameterizedTest)\b(?:\s*{_ARGUMENTS})?")
_FRAME = re.compile(r"^\s+at (?![\w.]*AmplifiedTest).*\n?", re.M)
_CHECK = re.compile(
    r"\b(assert\w*|statusCode|equalTo|is|not|has\w+|contains\w*|\w*[nN]ullValue|(?:greater|less)Than\w*|anyOf|is[A-Z]\w+)"
    r"\s*\("
)
_LITERAL = re.compile(r'"(?:\\.|[^"\\\n])*"|\b(?:\d[\d.]*|true|false|null)\b|[=!<>]=|\|\||&&|(?<=\s)[<>](?=\s)|!')


class _Test(NamedTuple):
    name: str
    start: int  # of its first annotation's line
    opened: int  # just past its opening brace
    closed: int  # at its closing brace


def project_of(tests: Path) -> Path | None:
    return next((folder for folder in (tests, *tests.parents) if any((folder / n).is_file() for n in _BUILDS)), None)


def _root_of(project: Path, maven: bool) -> Path:
    """The top of the build. Gradle's is marked by its settings, and often has no build file."""
    if not maven:
        homes = (project, *project.parents)
        return next((home for home in homes if any((home / name).is_file() for name in _GRADLE_ROOTS)), project)
    while project.parent != project and (project.parent / "pom.xml").is_file():
        project = project.parent
    return project


class JavaSuite(Suite):
    format = "restassured"
    samples = "src/test/resources/samples"

    def __init__(self, options: Options, project: Path) -> None:
        super().__init__(options)
        self.project, self.maven = project, (project / "pom.xml").is_file()
        self.root = _root_of(project, self.maven)
        java = (path for path in walk(project) if path.suffix == ".java")
        code = read_all([path for path in java if "main" not in path.relative_to(project).parts])
        tests = {path: text for path, text in code.items() if _IS_TEST.search(text)}
        self.files = {path: text for path, text in tests.items() if path.is_relative_to(self.path)}
        self.helpers = {path: text for path, text in code.items() if path not in tests}
        package = re.search(r"^package\s+([\w.]+)", next(iter(self.files.values()), ""), re.M)
        self.package = package[1] if package else ""
        self.testng = any("org.testng" in text for text in self.files.values())

    def _build(self, folder: Path, classes: list[str], env: Mapping[str, str], limits: Limits, maven: bool) -> Finished:
        tool, wrapper = ("mvn", "mvnw") if maven else ("gradle", "gradlew")
        named = split_command(self.options.runner or "") if maven == self.maven else []
        homes = [home for home in (self.project, *self.project.parents) if home.is_relative_to(self.root)]
        wrappers = [home / script_name(wrapper) for home in homes]
        command = named or [str(next(filter(Path.is_file, wrappers), tool))]
        if Path(command[0]).name != command[0]:  # the build runs in another folder
            command[0] = str(Path(command[0]).resolve())
        if maven:
            name = self.options.url_variable
            command += ["-B", "-q", f"-D{name}={env[name]}"]
            if classes:  # in a project of several modules, most have none of them
                command += [f"-Dtest={','.join(classes)}", "-Dsurefire.failIfNoSpecifiedTests=false"]
            command += ["test"]
        else:  # a second run would be answered from the build cache, and send nothing
            command += ["--no-daemon", "--no-build-cache", "test"]
            command += [word for name in classes for word in ("--tests", name)]
        return run_build(command, folder, env, limits)

    @contextmanager
    def _copy(self, project: Path) -> Iterator[Path]:
        """Builds write into their project, so they run in a copy: of the whole build, if it is a module."""
        top = self.root if project == self.project else project

        def built(folder: str, names: list[str]) -> set[str]:
            return {".git", ".gradle", ".venv", "node_modules"} | (
                {"target", "build"} if {*_BUILDS} & {*names} else set()
            )

        with tempfile.TemporaryDirectory(prefix="restwright-") as scratch:
            try:
                shutil.copytree(top, Path(scratch, "project"), ignore=built, ignore_dangling_symlinks=True)
            except OSError as error:
                raise RestwrightError(f"Cannot copy {top}: {error}.", "Make all of the project readable.") from None
            yield Path(scratch, "project", project.relative_to(top))

    def run(self, env: Mapping[str, str], limits: Limits) -> Finished:
        # `mvn test` passes over classes that are named for Failsafe, unless it is given their names.
        by_name = self.path != self.project or any(re.fullmatch("IT.*|.*IT(Case)?", path.stem) for path in self.files)
        classes = [path.stem for path in self.files] if by_name else []
        with self._copy(self.project) as project:
            return self._build(project, classes, env, limits, self.maven)

    def run_alone(self, out: Path, env: Mapping[str, str], limits: Limits) -> Finished:
        with self._copy(out) as project:
            return self._build(project, [], env, limits, maven=True)

    def run_beside(self, out: Path, file: str, env: Mapping[str, str], limits: Limits) -> Finished:
        with self._copy(self.project) as project, tempfile.TemporaryDirectory() as marks:
            if (out / self.samples).is_dir():
                shutil.copytree(out / self.samples, project / self.samples, dirs_exist_ok=True)
            write_text(project / file, _with_clock(_plainly_named((out / file).read_text("utf-8")), marks))
            finished = self._build(project, [Path(file).stem], env, limits, self.maven)
            times = [path.name.split("-") for path in Path(marks).iterdir()]
        for result in finished.results:
            result.message = _FRAME.sub("", result.message)  # the frameworks' frames would crowd out the cause
            if own := [int(milliseconds) / 1000 for name, milliseconds in times if name == result.name]:
                result.started, result.judged, result.ended = min(own), max(own) + 0.001, max(own) + 0.001
        finished.output = finished.output.replace(f"{project}/", "")
        return finished

    def bridge(self, out: Path) -> dict[str, str]:
        return {}

    def conventions(self) -> str:
        return (
            f"Write one Java class with {'TestNG' if self.testng else 'JUnit'} and REST Assured, with all its imports, "
            f"in the package `{self.package}`. It is compiled with the suite, so it can extend or call the suite's "
            "classes. Read variables with System.getenv. Sample files are in src/test/resources/samples."
        )

    def named(self, stem: str, source: str) -> tuple[str, str]:
        name = f"{stem.title().replace('_', '')}AmplifiedTest"
        if old := re.search(r"\bclass\s+(\w+)", _masked(source)):
            source = re.sub(rf"(\bclass\s+){old[1]}\b", rf"\g<1>{name}", source, count=1)
        body = re.sub(r"^package\s+[\w.]+\s*;\s*", "", source, count=1, flags=re.M)
        path = "/".join(filter(None, ["src/test/java", *self.package.split("."), f"{name}.java"]))
        return path, f"package {self.package};\n\n{body}" if self.package else body

    def tests_in(self, source: str) -> dict[str, str]:
        return {test.name: source[test.start : test.closed + 1] for test in _tests(source)}

    def without(self, source: str, names: Collection[str]) -> str:
        for test in reversed(_tests(source)):
            if test.name in names:
                source = source[: test.start].rstrip() + source[test.closed + 1 :]
        return source

    def expecting_failure(self, source: str, name: str, reason: str) -> str:
        for test in reversed([test for test in _tests(source) if test.name == name]):
            body = indent(source[test.opened : test.closed].strip("\n").rstrip(), "    ")
            message = json.dumps(f"This passes now, so remove the try and catch. It failed because: {reason}")
            wrapped = (
                f"\n        try {{\n{body}\n        }} catch (AssertionError expectedFailure) {{\n"
                f"            return;\n        }}\n        throw new AssertionError({message});\n    "
            )
            source = source[: test.opened] + wrapped + source[test.closed :]
        return source

    def claims(self, test: str) -> Counter[str]:
        masked, found = _masked(test), Counter[str]()
        for call in _CHECK.finditer(masked):
            end, depth, own = _closing(masked, call.end(), "()"), 0, []
            # Literals in a nested call look a value up, or are counted with that call if it is a matcher.
            for character, plain in zip(masked[call.end() : end], test[call.end() : end], strict=True):
                depth += (character == "(") - (character == ")")
                own.append(" " if depth else plain)
            if end > call.end() or call[1] != "statusCode":
                found[" ".join([call[1], *_LITERAL.findall("".join(own))])] += 1
        return found

    def escapes(self, test: str) -> int:
        return len(re.findall(r"\b(?:if|catch|return|while|for|assume\w*|Disabled|Ignore|enabled)\b", _masked(test)))


def _masked(source: str) -> str:
    """The same length, with strings and comments blanked, so that the brackets that remain are code."""
    return _TEXT.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), source)


def _closing(masked: str, start: int, pair: str) -> int:
    depth = 1
    for index in range(start, len(masked)):
        depth += (masked[index] == pair[0]) - (masked[index] == pair[1])
        if not depth:
            return index
    raise SyntaxError(f"a {pair[0]} on line {masked.count(chr(10), 0, start) + 1} is never closed")


def _tests(source: str) -> list[_Test]:
    masked = _masked(source)
    return [
        _Test(
            match["name"], len(source[: match.start()].rstrip(" \t")), match.end(), _closing(masked, match.end(), "{}")
        )
        for match in _METHOD.finditer(masked)
        if _IS_TEST.search(match["marks"])
    ]


def _plainly_named(source: str) -> str:
    """Gradle reports a test by its display name, so that is made the method's name. Lines do not move."""
    masked, tests = _masked(source), _tests(source)
    for title in reversed(list(_TITLE.finditer(masked))):
        name = next((test.name for test in tests if title.start() < test.opened), "")
        mark = f'{title[0].partition("(")[0].rstrip()}(name = "{name}[{{index}}]")' * (title[1] != "DisplayName")
        source = source[: title.start()] + mark + "\n" * title[0].count("\n") + source[title.end() :]
    return source


def _with_clock(source: str, folder: str) -> str:
    """JUnit's reports do not say when a test ran, so each notes that in the name of a folder. Lines do not move."""
    for test in reversed(_tests(source)):
        mark = f'new java.io.File({json.dumps(folder)}, "{test.name}-" + System.currentTimeMillis()).mkdir();'
        body = source[test.opened : test.closed]
        source = f"{source[: test.opened]} {mark} try {{{body}}} finally {{ {mark} }} {source[test.closed :]}"
    return source
