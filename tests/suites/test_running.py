"""Reading the results of pytest, Maven and Gradle."""

import sys
from pathlib import Path

import pytest

from restwright.suites.running import run_build, run_pytest

SUBTESTS = """
import os, pytest

@pytest.mark.parametrize("text", ["a::b"])
def test_plain(text): pass
def test_one_fails(subtests):
    for number in range(3):
        with subtests.test(): assert number != 1
def test_cut_off(subtests):
    for number in range(3):
        with subtests.test(): pass
    os._exit(0)
"""
# Gradle calls every exception a failure, and reports each repetition of a test as a case.
REPORT = """<testsuite>
<testcase classname="a.T" name="repeated()"><failure type="org.opentest4j.AssertionFailedError"/></testcase>
<testcase classname="a.T" name="repeated()"/>
<testcase classname="a.T" name="several()"><failure type="org.opentest4j.MultipleFailuresError"/></testcase>
<testcase classname="a.T" name="thrown()"><failure type="org.example.ResourceFailureException"/></testcase>
<testcase classname="a.T" name="flaky(String)[1]"><flakyFailure type="java.lang.AssertionError"/></testcase>
</testsuite>"""


def verdicts(finished):
    return {result.name: result.verdict for result in finished.results}


def test_subtests_count_towards_their_test_in_any_folder():
    Path("api (old)").mkdir()
    Path("api (old)/test_it.py").write_text(SUBTESTS)
    expected = {"test_plain": "passed", "test_one_fails": "failed", "test_cut_off": "error"}
    assert verdicts(run_pytest([], Path())) == expected


@pytest.mark.parametrize("options", ["-p no:cacheprovider --strict-config", "-x", "-n 1"])
def test_the_options_of_a_project_do_not_hide_results(options, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")  # `-n` is a plugin's
    Path("pytest.ini").write_text(f"[pytest]\naddopts = {options}")
    Path("test_it.py").write_text("def test_a(): assert 0\ndef test_b(): pass")
    assert verdicts(run_pytest([], Path())) == {"test_a": "failed", "test_b": "passed"}
    assert not Path(".pytest_cache").exists()


def test_a_build_reports_assertions_apart_from_errors_and_hides_no_failure():
    Path("TEST-stale.xml").write_text('<testsuite><testcase classname="a.T" name="stale"/></testsuite>')
    finished = run_build([sys.executable, "-c", f"open('TEST-a.T.xml', 'w').write({REPORT!r})"], Path())
    assert verdicts(finished) == {"repeated": "failed", "several": "failed", "thrown": "error", "flaky": "passed"}
