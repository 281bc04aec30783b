"""A round without a model: plan, render, run twice, and keep what holds."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from restwright.amplify.engine.planner import GapPlanner
from restwright.amplify.languages.java import JavaSuite
from restwright.amplify.workshop import Recording, Workshop
from restwright.engine import Run
from restwright.errors import RestwrightError
from restwright.files import write_text
from restwright.reports.har import HarWriter
from restwright.runner import Stop
from restwright.scenario import Exchange, Finding, Scenario
from restwright.suites import Renderer, Suite
from restwright.suites.running import Finished, Limits, Result

_REQUESTS_FOR_AN_OPERATION = 150
_PLANNING_SHARE = 0.45  # of --max-requests; the rest runs the new tests twice
_MOST_RUNS = 4
_ENDINGS = ("interrupted", "internal_error", "service_lost", "login_lost")


class EngineWriter:
    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        self._scenarios: list[Scenario] = []
        self._findings: dict[str, Finding] = {}
        self._files: dict[str, str] = {}  # those that were last seen to hold
        self._run: Run | None = None
        self._dropped: Counter[str] = Counter()  # in this round

    def interrupt(self) -> None:
        if self._run:
            self._run.interrupt()

    async def extend(self) -> bool:
        shop, scenarios, findings = self._shop, *await self._plan()
        findings = {id: finding for id, finding in findings.items() if id not in self._findings}
        if not scenarios and not findings:
            return False
        self._dropped.clear()
        try:
            self._verify(self._scenarios + self._affordable(scenarios, findings), self._findings | findings)
        except BaseException:
            shop.summary.tests["not_run"] += len(scenarios) + len(findings) - self._dropped.total()
            raise
        finally:
            shop.summary.tests += self._dropped
            self._write(self._files)
        return self._dropped.total() > self._dropped["not_run"]  # else another round would only repeat this one

    async def _plan(self) -> tuple[list[Scenario], dict[str, Finding]]:
        shop, left = self._shop, self._shop.requests_left
        expected = copy(shop.coverage)
        expected.covered = set(expected.covered)
        most = 500 + _REQUESTS_FOR_AN_OPERATION * len(expected.checklists)
        budget = most if left is None else int(left * _PLANNING_SHARE)
        if not budget:
            raise Stop("max_requests", "No requests were left for new tests (raise --max-requests).")
        changes = {"max_requests": budget, "seed": shop.config.seed + shop.summary.rounds - 1}
        planner = GapPlanner(expected)
        with _as_har(shop.baseline.exchanges) as traffic:
            config = shop.config.model_copy(update=changes | {"learn": [*shop.config.learn, traffic]})
            self._run = Run(replace(shop.api, downloads=0), config, sources=[planner], probes=False)
            report = await self._run.execute()
        shop.summary.requests += report.requests
        if report.stop_reason in _ENDINGS:
            raise Stop(report.stop_reason, f"The run ended early: {report.stop_reason.replace('_', ' ')}.")
        shop.summary.stop_reason = report.stop_reason
        failed = [f"  {result.operation}: {result.reason}" for result in report.operations if not result.succeeded]
        shop.summary.notes = [
            *(["No valid request succeeded for:", *failed] if failed else []),
            *(f"Not tried: {gap}." for gap in report.not_checked),
        ]
        return planner.scenarios, {finding.id: finding for finding in report.bugs}

    def _affordable(self, scenarios: list[Scenario], findings: dict[str, Finding]) -> list[Scenario]:
        """As many as can be run twice within --max-requests."""

        def cost(scenario: Scenario) -> int:
            return sum(1 + bool(step.creates) for step in scenario.steps)

        if (left := self._shop.requests_left) is None:
            return scenarios
        fixed = [*self._scenarios, *(finding.scenario for finding in (self._findings | findings).values())]
        room, chosen = left // 2 - 4 - sum(map(cost, fixed)), []
        for scenario in scenarios:
            if cost(scenario) <= room:
                room -= cost(scenario)
                chosen.append(scenario)
        self._dropped["not_run"] += len(scenarios) - len(chosen)
        return chosen

    def _verify(self, scenarios: list[Scenario], findings: dict[str, Finding]) -> None:
        """Run until the same tests have held twice in a row, the last time with nothing else beside them."""
        shop, suite = self._shop, self._shop.suite
        renderer = Renderer(suite.format, shop.credentials.logins, shop.target.url)
        if isinstance(suite, JavaSuite):
            renderer = replace(renderer, framework="testng" if suite.testng else "junit")
        for number in range(_MOST_RUNS):
            rendered = self._apart(renderer.suite(scenarios, findings.values(), compact=False))
            if not rendered.tests:
                return
            files = shop.credentials.supply(rendered.files, shop.out, sign_up=True)
            self._write(files)
            recording = shop.record(self._run_alone)
            results = _by_test(recording, rendered.tests)
            known = {_key(finding.scenario) for finding in findings.values()}
            # Java has no expected failures of its own: there they pass, or are skipped.
            bad = {
                _key(scenario): results.get(name)
                for name, scenario in rendered.tests.items()
                if name not in results
                or results[name].verdict not in ("passed", "xfailed", *["skipped"] * (_key(scenario) in known))
            }
            for result in bad.values():
                kind = "wrong_expectations" if result and result.verdict == "failed" else "runtime_errors"
                self._dropped["unstable" if number else kind] += 1
            written = {_key(scenario) for scenario in rendered.tests.values()} - bad.keys()
            self._dropped["not_run"] += len(rendered.left_out)
            scenarios = [scenario for scenario in scenarios if _key(scenario) in written]
            findings = {key: finding for key, finding in findings.items() if _key(finding.scenario) in written}
            if number and not bad:
                self._scenarios, self._findings, self._files = scenarios, findings, files
                names = {_key(scenario): name for name, scenario in rendered.tests.items()}
                shop.summary.contradictions = {
                    names[_key(f.scenario)]: f"{f.operation}: {f.summary}" for f in findings.values()
                }
                shop.summary.known = sum(finding.status == "known" for finding in findings.values())
                shop.summary.tests["passed"], shop.summary.tests["xfailed"] = len(scenarios), len(findings)
                for exchange in recording.exchanges:
                    shop.coverage.add(exchange)
                return
        self._dropped["unstable"] += max(0, len(scenarios) + len(findings) - len(self._scenarios) - len(self._findings))

    def _apart(self, rendered: Suite) -> Suite:
        """pytest refuses two modules of one name, so a new one gives way to the suite's."""
        taken = {path.name for path in self._shop.suite.files}
        for old in taken & rendered.files.keys():
            names = (f"{old.removesuffix('.py')}_more{number or ''}.py" for number in count())
            new = next(name for name in names if name not in taken)
            rendered.files[new] = rendered.files.pop(old)
            rendered.tests = {name.replace(f"{old}::", f"{new}::"): test for name, test in rendered.tests.items()}
        return rendered

    def _run_alone(self, env: Mapping[str, str], limits: Limits) -> Finished:
        return self._shop.suite.run_alone(self._shop.out, env, limits)

    def _write(self, files: dict[str, str]) -> None:
        self._shop.clear()
        for name, text in files.items():
            write_text(self._shop.out / name, text)


@contextmanager
def _as_har(exchanges: list[Exchange]) -> Iterator[str]:
    """Discovery learns from the suite's traffic as from any recording."""
    with TemporaryDirectory(prefix="restwright-") as scratch:
        path = Path(scratch, "suite.har")
        with path.open("w", encoding="utf-8") as file:
            har = HarWriter(lambda text: print(text, end="", file=file))
            for exchange in exchanges:
                har.add(exchange)
            har.finish()
        yield str(path)


def _key(scenario: Scenario) -> int:
    """The renderer may give a scenario a better title, but leaves it its steps."""
    return id(scenario.steps)


def _by_test(recording: Recording, tests: dict[str, Scenario]) -> dict[str, Result]:
    """The results under the renderer's names: `test_pets.py::test_name` or `PetsTest#name`."""
    found = {}
    for result in recording.finished.results:
        home = result.id.partition("::")[0].rpartition("/")[2]
        found[f"{home}::{result.name}"] = found[f"{home.rpartition('.')[2]}#{result.name}"] = result
    if found.keys().isdisjoint(tests):
        tail = "\n".join(recording.finished.output.strip().splitlines()[-15:])
        raise RestwrightError(
            f"The new tests could not be run:\n{tail}",
            "They need pytest, requests and jsonschema, or for Java, Maven. --runner names another tool.",
        )
    return found
