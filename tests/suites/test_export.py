"""`restwright export`, from a run against the demo service to a suite that runs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests
import yaml

from restwright import demo
from restwright.scenario import Check, Report, Scenario, Step
from tests.suites.tools import finding, run_suite
from tests.support.cli import restwright, run_demo, write_demo_config

CREDENTIALS = {f"{name.upper()}_AUTHORIZATION": user["headers"]["Authorization"] for name, user in demo.USERS.items()}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, faults in (("correct", ()), ("faulty", demo.FAULTS)):
            with demo.serve(faults) as service:
                run_demo(service).save(f"{name}.json")
    return folder


def export(report, *options):
    write_demo_config()
    done = restwright("export", report, "--out", "suite", *options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def run_against(service, *options):
    return run_suite("suite", CREDENTIALS | {"API_URL": service.url}, *options)


def small_report(*scenarios, findings=(), users=()):
    Report(1, 1, "done", [], [], list(findings), users=list(users), passed=list(scenarios)).save("report.json")
    return "report.json"


def test_a_suite_passes_twice_in_any_order_and_leaves_nothing_behind(reports, correct_demo):
    export(reports / "correct.json")
    first = run_against(correct_demo)
    again = run_against(correct_demo, *reversed(first), "--import-mode=importlib")
    assert set(first.values()) == {"passed"}, first.output
    assert again == first
    assert not correct_demo.house.bookings


def test_a_suite_from_the_correct_service_catches_later_faults(reports):
    export(reports / "correct.json")
    for fault in demo.FAULTS[:2]:
        with demo.serve([fault]) as service:
            assert run_against(service, "-x", "--tb=no").having("failed"), fault


def test_bugs_are_expected_failures_until_they_are_fixed(reports, faulty_demo, correct_demo):
    bugs = len(Report.load(reports / "faulty.json").bugs)
    assert f"{bugs} of them expected to fail" in export(reports / "faulty.json")
    results = run_against(faulty_demo)
    assert (len(results.having("expected")), results.having("failed")) == (bugs, []), results.output
    fixed = run_against(correct_demo, *results.having("expected"))
    assert fixed.output.count("[XPASS(strict)]") >= bugs
    assert set(fixed.values()) == {"failed"}


@pytest.mark.parametrize(("format", "only"), [("pytest", "-kschema_says"), ("restassured", "-Dtest=*#*SchemaSays")])
def test_answers_are_checked_against_the_schemas_of_the_document(reports, correct_demo, format, only):
    document = yaml.safe_load(requests.get(correct_demo.document).text)
    document["components"]["schemas"]["Room"]["required"].append("floor")
    Path("stricter.json").write_text(json.dumps(document))
    export(reports / "correct.json", "--format", format, "--schemas", "stricter.json")
    results = run_against(correct_demo, only)
    assert {("room" in name.lower(), result) for name, result in results.items()} == {
        (True, "failed"),
        (False, "passed"),
    }
    assert re.search(r"'floor' (is a required property|not found)", results.output)


def test_the_python_is_formatted_and_passes_a_linter(reports, faulty_demo):
    export(reports / "faulty.json", "--schemas", faulty_demo.document)
    for check in (["format", "--check"], ["check", "--select", "E4,E7,E9,F,I,B"]):
        done = subprocess.run(
            [sys.executable, "-m", "ruff", *check, "--isolated", "suite"], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout


def test_a_testng_project_runs_with_maven(reports, faulty_demo):
    said = export(reports / "faulty.json", "--format", "restassured", "--framework", "testng", "--package", "org.x.api")
    tests, bugs = map(int, re.search(r"Wrote (\d+) tests to suite, (\d+)", said).groups())
    results = run_against(faulty_demo)
    assert (len(results.having("passed")), len(results.having("expected"))) == (tests - bugs, bugs), results.output
    assert Path("suite/src/test/java/org/x/api/ApiTest.java").exists()


def test_the_config_names_the_variables_and_they_need_not_be_set():
    Path("restwright.toml").write_text(
        'url = "${URL}"\nusers.ann.bearer = "${ANN_TOKEN}"\nusers.bo.bearer = "plain-secret"\ntls.verify = false'
    )
    report = small_report(Scenario("It works", [Step("x", "GET /pets", status=200)]), users=["ann", "bo"])
    done = restwright("export", report, "--out", "suite")
    assert "ANN_TOKEN=... BO_BEARER=... API_VERIFY=false pytest suite" in done.stdout
    assert json.loads(Path("suite/api.json").read_text())["users"] == {
        "ann": {"headers": {"Authorization": "Bearer ${ANN_TOKEN}"}},
        "bo": {"headers": {"Authorization": "Bearer ${BO_BEARER}"}},
    }
    results = run_suite("suite", {"API_URL": "http://127.0.0.1:1"})
    assert "Set the environment variable ANN_TOKEN." in results.output


def test_exporting_again_says_which_tests_go_and_keeps_those_of_a_broken_operation():
    def export_again(*titles, options=()):
        scenarios = [Scenario(title, [Step("x", f"GET /{title.split()[0]}", status=200)]) for title in titles]
        return restwright("export", small_report(*scenarios), "--out", "suite", *options)

    export_again("pets work", "vets work")
    assert "namely test_pets.py::test_pets_work." in export_again("pets are listed", "vets work").stdout
    refused = export_again("pets are listed")
    assert (refused.returncode, "GET /vets" in refused.stderr, Path("suite/test_vets.py").exists()) == (2, True, True)
    assert "test_vets_work" in export_again("pets are listed", options=["--force"]).stdout


def test_a_question_is_exported_only_when_it_is_named():
    question = finding(Scenario("It is right", [Step("x", "GET /pets", checks=[Check("c", "x.ok")])]))
    question.severity = "question"
    report = small_report(findings=[question])
    refused = restwright("export", report, "--out", "suite")
    assert (refused.returncode, Path("suite").exists()) == (3, False)
    assert (
        "Wrote 1 test to suite, 1 of them"
        in restwright("export", report, "--out", "suite", "--finding", question.id).stdout
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--format", "restassured", "--package", "a.class"], "not a Java package"),
        (["--finding", "nope"], "no finding nope"),
        (["--config", "absent.toml"], "Cannot read the config"),
        (["--schemas", "absent.yaml"], "absent.yaml"),
        (["--out", "report.json"], "is a file"),
    ],
)
def test_bad_usage_is_explained(options, said):
    done = restwright(
        "export", small_report(Scenario("It works", [Step("x", "GET /pets")])), "--out", "suite", *options
    )
    assert (done.returncode, said in done.stderr, Path("suite").exists()) == (2, True, False), done.stderr
