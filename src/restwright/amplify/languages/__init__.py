"""The kinds of suite: how to run one, and how to take its test files apart."""

from pathlib import Path

from restwright.amplify.languages.base import Suite
from restwright.amplify.languages.java import JavaSuite, project_of
from restwright.amplify.languages.python import PytestSuite
from restwright.amplify.options import Options
from restwright.errors import RestwrightError


def open_suite(options: Options) -> Suite:
    tests = options.tests.resolve()
    if not tests.exists():
        raise RestwrightError(f"There is no {options.tests}.", "Give --tests a test file, or the folder of a suite.")
    if (project := project_of(tests)) and (java := JavaSuite(options, project)).files:
        return java
    if (python := PytestSuite(options)).files:
        return python
    raise RestwrightError(
        f"{Path(options.tests)} holds no tests.",
        "Give --tests a pytest file or folder, or Java tests in a project with a pom.xml or a build.gradle.",
    )


__all__ = ["Suite", "open_suite"]
