"""Running an exported suite with its real test runner."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from restwright.scenario import Finding


class Results(dict):
    """By test id: passed, expected (a known bug that showed), skipped or failed."""

    output = ""

    def having(self, result):
        return sorted(name for name, found in self.items() if found == result)


def run_suite(folder, environment, *options):
    folder = Path(folder).resolve()
    is_java = (folder / "pom.xml").exists()
    if is_java and not shutil.which("mvn"):
        pytest.skip("Maven is not installed; see .ci/install.d/maven.sh")
    shutil.rmtree(folder / "target/surefire-reports", ignore_errors=True)
    python = [sys.executable, "-m", "pytest", "-q", "--junitxml=target/surefire-reports/TEST-all.xml"]
    done = subprocess.run(
        [*(["mvn", "-B", "-ntp", "test"] if is_java else python), *options],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )
    results = Results()
    results.output = done.stdout + done.stderr
    for report in folder.glob("target/surefire-reports/TEST-*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            module, name = case.get("classname").rpartition(".")[2], case.get("name")
            results[f"{module}#{name}" if is_java else f"{module}.py::{name}"] = _result(case)
    assert results, results.output[-6000:]
    return results


def _result(case):
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if (skipped := case.find("skipped")) is None:
        return "passed"
    said = ElementTree.tostring(skipped, encoding="unicode")
    return "expected" if "pytest.xfail" in said or "Known bug" in said else "skipped"


def finding(scenario, summary="It is wrong."):
    operation = scenario.steps[-1].operation
    return Finding("3f9a1c", "wrong", "bug", "consistency", "probe", "new", operation, [], summary, scenario)
