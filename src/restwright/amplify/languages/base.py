"""What amplification needs of a suite, whatever its language."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Literal

from restwright.amplify.options import Options
from restwright.errors import RestwrightError
from restwright.files import read_text
from restwright.suites.running import Finished, Limits

_NOT_SOURCE = {"__pycache__", "node_modules", "site-packages"}
_LARGEST_SOURCE = 2**20


def walk(folder: Path) -> Iterator[Path]:
    """The files that people wrote: none that is hidden, built or installed."""
    for parent, folders, names in os.walk(folder):
        built = {"target", "build"} if {"pom.xml", "build.gradle", "build.gradle.kts"} & set(names) else set()
        skipped = _NOT_SOURCE | built
        folders[:] = sorted(
            f for f in folders if f[0] != "." and f not in skipped and not Path(parent, f, "pyvenv.cfg").exists()
        )
        yield from (Path(parent, name) for name in sorted(names))


def read_all(paths: Collection[Path]) -> dict[Path, str]:
    texts = {}
    for path in paths:
        with suppress(RestwrightError):
            if path.is_file():
                texts[path] = read_text(path, "test", _LARGEST_SOURCE)
    return texts


class Suite(ABC):
    format: ClassVar[Literal["pytest", "restassured"]]
    samples: ClassVar[str]  # the folder of the output in which tests find files to upload
    files: dict[Path, str]  # its tests
    helpers: dict[Path, str]  # the code beside them

    def __init__(self, options: Options) -> None:
        self.options, self.path = options, options.tests.resolve()

    @abstractmethod
    def run(self, env: Mapping[str, str], limits: Limits) -> Finished:
        """Run the user's own tests."""

    @abstractmethod
    def run_alone(self, out: Path, env: Mapping[str, str], limits: Limits) -> Finished:
        """Run a folder of tests that need nothing from the suite."""

    @abstractmethod
    def run_beside(self, out: Path, file: str, env: Mapping[str, str], limits: Limits) -> Finished:
        """Run one new file with the suite's helpers and fixtures. Each result has its times."""

    @abstractmethod
    def bridge(self, out: Path) -> dict[str, str]:
        """The files through which tests in `out` reach the suite's helpers."""

    def label(self, path: Path) -> str:
        """How one of the suite's files is introduced to the writer of a new one."""
        return f"File {path.name}"

    @abstractmethod
    def conventions(self) -> str:
        """What the writer of a new file must know."""

    @abstractmethod
    def named(self, stem: str, source: str) -> tuple[str, str]:
        """A new file's path in the output, and its source made to fit that path."""

    @abstractmethod
    def tests_in(self, source: str) -> dict[str, str]:
        """The text of each test by its name. Raises SyntaxError."""

    @abstractmethod
    def without(self, source: str, names: Collection[str]) -> str: ...

    @abstractmethod
    def expecting_failure(self, source: str, name: str, reason: str) -> str:
        """The source with one test marked as a strict expected failure."""

    @abstractmethod
    def claims(self, test: str) -> Counter[str]:
        """What a test asserts, without how it gets at the values: operators and expected values."""

    @abstractmethod
    def escapes(self, test: str) -> int:
        """How many ways a test has around its assertions, such as a branch, a skip or a caught exception."""
