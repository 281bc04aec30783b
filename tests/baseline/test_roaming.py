"""What a recording reaches when it explores: lists, late states, edge values, and requests sent at once."""

import pytest

from restwright import baseline
from restwright.reports.text import contrast
from tests.baseline.explored import assert_unchanged, explored, found, with_sequences
from tests.baseline.support import diff
from tests.baseline.workshop import CrowdedWorkshop, Workshop

START = "POST /repairs/{id}/start"


def recorded():
    return explored(Workshop, 900)


def report_on(*switches):
    return diff(Workshop(*switches), recorded()).report


def burst():
    """The baseline, cut down to a new repair that is started several times at once."""
    for sequence in baseline.loads(recorded()).sequences:
        for one in sequence:
            if one.step.copies > 1 and one.step.operation == START and one.succeeded:
                creations = [earlier for earlier in sequence if earlier.step.name in one.step.needs()]
                return with_sequences(recorded(), [[*creations, one]])
    raise AssertionError("No start was sent several times at once.")


def test_a_fresh_instance_shows_no_change_and_is_left_clean():
    service = Workshop()
    assert_unchanged(diff(service, recorded()).report)
    assert service.repairs == {}


@pytest.mark.parametrize("first_id", [1, 7_000_001])
def test_the_key_in_a_location_header_is_no_change(first_id):
    assert_unchanged(diff(Workshop(first_id=first_id), recorded()).report)


@pytest.mark.parametrize("switch", ["location-path", "location-key"])
def test_a_location_header_that_points_elsewhere_shows(switch):
    [finding] = report_on(switch).findings
    assert (finding.check, finding.subject.rpartition(".")[2]) == ("changed-value", "location")


@pytest.mark.parametrize(
    ("switch", "check", "parameters"),
    [
        ("filter", "changed-list", {"kind"}),
        ("filter-pair", "changed-list", {"kind", "urgent"}),
        ("sort", "changed-order", {"sort"}),
        ("paging", "changed-list", {"offset"}),
    ],
)
def test_a_broken_list_query_shows(switch, check, parameters):
    report = report_on(switch)
    assert {operation for _, operation in found(report)} == {"GET /repairs"}
    [finding] = [finding for finding in report.findings if finding.check == check]
    query = finding.scenario.steps[-1]
    assert parameters <= {*query.query, query.pages and query.pages.parameter}


def test_a_fault_in_the_last_state_of_a_workflow_shows():
    report = report_on("paid-restarts")
    assert found(report) == [("now-accepted", START)]
    actions = [step.operation.rpartition("/")[2] for step in report.findings[0].scenario.steps]
    assert actions[-4:] == ["start", "finish", "pay", "start"]


def test_a_refusal_of_the_largest_number_shows():
    report = report_on("most-hours")
    assert found(report) == [("now-refused", "POST /repairs")]
    assert report.findings[0].scenario.steps[-1].body["hours"] == 500


def test_a_cut_in_the_longest_text_shows():
    [finding] = report_on("longest-title").findings
    assert (finding.check, finding.subject) == ("changed-value", "title")


def test_a_locked_service_shows_no_change_under_requests_sent_at_once():
    service = CrowdedWorkshop()
    assert_unchanged(diff(service, burst()).report)
    assert sorted(request.status for request in service.log if request.operation == START) == [200, 409, 409, 409]


def test_a_lost_lock_shows():
    report = diff(CrowdedWorkshop("no-lock"), burst()).report
    assert found(report) == [("changed-status", START)]
    assert contrast(report.findings[0]).endswith("was 1, is now 4")


def test_an_exported_suite_ends_before_requests_sent_at_once():
    [scenario] = baseline.scenarios_of(baseline.loads(burst()))
    assert [step.operation for step in scenario.steps] == ["POST /repairs"]
    steps = [step for scenario in baseline.scenarios_of(baseline.loads(recorded())) for step in scenario.steps]
    assert {step.copies for step in steps if step.operation == START} == {1}
