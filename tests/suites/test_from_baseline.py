"""`restwright export` of a baseline, from a recording to a suite that runs."""

from pathlib import Path

import pytest

from restwright import baseline
from tests.baseline.billing import Billing
from tests.baseline.support import recorded
from tests.services.server import USERS
from tests.suites.tools import run_suite
from tests.support.cli import restwright

ROLES = ["FIRST_USER_AUTHORIZATION", "SECOND_USER_AUTHORIZATION"]
CREDENTIALS = {name: user["headers"]["Authorization"] for name, user in zip(ROLES, USERS.values(), strict=False)}


def export(*options):
    Path("baseline.json").write_text(recorded())
    done = restwright("export", "baseline.json", "--out", "suite", *options)
    assert (done.returncode, done.stderr) == (0, "")


def run_against(service, *options):
    with service:
        return run_suite("suite", CREDENTIALS | {"API_URL": service.url}, *options)


def test_it_passes_in_parallel_on_other_data_and_shows_each_regression():
    export()
    service = Billing(customers=30)
    results = run_against(service, "-p", "xdist.plugin", "-n", "3")
    assert not results.having("failed"), results.output
    assert 0 < len(results.having("skipped")) < 5  # a list of 30 that cannot be paged may have been cut off
    assert (len(service.customers), service.settings) == (30, {"currency": "EUR"})
    faulty = run_against(Billing("tax", "term", "plan-price"), "--tb=line")
    assert [said for said in ("tax is", "due is") if said not in faulty.output] == []
    assert any(name.startswith("test_plans.py") for name in faulty.having("failed")), faulty.output


def test_it_runs_with_maven():
    export("--format", "restassured")
    results = run_against(Billing(customers=3))
    assert set(results.values()) == {"passed"}, results.output


@pytest.mark.parametrize("seed_data", [True, False])
def test_records_that_the_api_cannot_write_are_checked_unless_that_is_declined(seed_data):
    scenarios = baseline.scenarios_of(baseline.loads(recorded()), seed_data=seed_data)
    steps = [step for scenario in scenarios for step in scenario.steps if step.operation == "GET /plans"]
    assert any("'basic'" in check.expect for step in steps for check in step.checks) is seed_data
    assert any(scenario.title.startswith("POST /invoices/{id}/issue gives the status issued") for scenario in scenarios)
