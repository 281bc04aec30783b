"""From scenarios to the files of a suite."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from restwright.errors import RestwrightError
from restwright.scenario import Finding, Scenario
from restwright.suites import titles
from restwright.suites.folder import Changes, Contents, write_files
from restwright.suites.java import RestAssured
from restwright.suites.logins import Logins
from restwright.suites.naming import identifier
from restwright.suites.planning import Entry, plan
from restwright.suites.python import Pytest
from restwright.suites.schemas import Schemas

Format = Literal["pytest", "restassured"]


@dataclass
class Suite:
    files: dict[str, str]  # by path inside the suite's folder
    tests: dict[str, Scenario]  # by `test_pets.py::test_name` or `PetsTest#name`
    known_bugs: int = 0
    left_out: list[str] = field(default_factory=list)  # scenarios that cannot be written as tests, with the reason

    @property
    def contents(self) -> Contents:
        steps = [step for scenario in self.tests.values() for step in scenario.steps]
        return Contents(sorted(self.tests), sorted({step.operation for step in steps if 0 < (step.status or 0) < 400}))

    def write(self, folder: str | Path, *, force: bool = False) -> Changes:
        """Unless forced, it keeps a file that a person edited, and refuses to replace one that a person wrote."""
        return write_files(Path(folder), self.files, self.contents, force=force)


@dataclass(frozen=True)
class Renderer:
    format: Format = "pytest"
    logins: Logins = field(default_factory=Logins)
    url: str = ""  # the service. Only its path is kept, for when API_URL is a bare origin
    framework: Literal["junit", "testng"] = "junit"
    package: str = "api"

    @property
    def _language(self) -> Pytest | RestAssured:
        return Pytest() if self.format == "pytest" else RestAssured(self.framework, self.package)

    def module(self, scenario: Scenario, name: str = "", known_bug: str = "") -> tuple[str, str]:
        """The path and text of a module that holds one test and needs only the support files.

        With `known_bug`, the reason, the test is a strict expected failure of the last step's checks.
        """
        planned = plan([Entry(scenario, known_bug)], self.logins, compact=False)
        if planned.left_out:
            raise RestwrightError(f"Cannot write a test for {planned.left_out[0]}.", "Correct the scenario.")
        [module] = planned.modules
        module.name = identifier(name) if name else module.name
        return self._language.path(module), self._language.module(module, planned.fixtures)

    def support_files(self) -> dict[str, str]:
        """What modules need beside them, by path."""
        return self._language.support(self.logins, []) | self._settings()

    def suite(
        self,
        passed: Iterable[Scenario],
        findings: Iterable[Finding] = (),
        *,
        compact: bool = True,
        schemas: Schemas | None = None,
    ) -> Suite:
        """A module for each resource. Findings become strict expected failures.

        `compact` leaves out scenarios and assertions that add nothing to the others.
        """
        entries = [Entry(titles.of_passed(scenario)) for scenario in passed]
        entries += [Entry(scenario, response=name) for name, scenario in (schemas or Schemas()).scenarios.items()]
        entries += [Entry(titles.of_finding(f), f"{f.id}: {f.summary}", f.subject or f.check) for f in findings]
        planned, language = plan(entries, self.logins, compact), self._language
        files = {language.path(module): language.module(module, []) for module in planned.modules}
        if schemas and schemas.responses:
            files |= self._resource("schemas.json", schemas.to_json())
        tests = {language.test_id(module, test): test for module in planned.modules for test in module.tests}
        return Suite(
            files | language.support(self.logins, planned.fixtures) | self._settings(),
            {name: test.scenario for name, test in tests.items()},
            sum(bool(test.known_bug) for test in tests.values()),
            planned.left_out,
        )

    def _settings(self) -> dict[str, str]:
        try:
            base_path = urlsplit(self.url).path.rstrip("/")
        except ValueError:
            raise RestwrightError(f"{self.url} is not the address of a service.", "Correct the report's url.") from None
        return self._resource("api.json", {"format": 1, "base_path": base_path, "users": self.logins.users})

    def _resource(self, name: str, data: object) -> dict[str, str]:
        return {self._language.resources + name: json.dumps(data, indent=2) + "\n"}
